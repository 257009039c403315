"""The SQL that turns a raw value into a code or a number, whatever its column's type.

A value is judged by its text. Only with a decimal comma does its type matter: 2.500 is two numbers.
"""

import math
import re
import unicodedata
from collections.abc import Mapping, Sequence

from bayeswood.cells.values import bytes_in, skeleton
from bayeswood.export.attributes import MISSING_TEXTS, Attribute, for_ascii_folding
from bayeswood.export.sql.dialects import PORTABLE, Dialect
from bayeswood.export.sql.text import case
from bayeswood.export.sql.times import (
    Form,
    counts_no_days,
    date_form,
    duration_form,
    is_no_part_of_day,
    time_form,
)
from bayeswood.export.sql.words import words_alias
from bayeswood.schema.kinds import TIME_OF_DAY

_INFINITIES = [sign + word for sign in ("", "-") for word in ("inf", "Inf", "infinity", "Infinity")]
NOT_DECIMALS = [*MISSING_TEXTS, "-nan", *_INFINITIES]  # the other texts that numbers may have
_DAY = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_MOMENT = re.compile(r"[0-9 -]*(?::[0-9]{2}){2}(\.[0-9]{6})?")
_MOST_SUBQUERIES = 40  # DuckDB takes half a minute to plan 200


def spaces_for(readers: "Sequence[SqlAttribute]", dialect: Dialect) -> list[str]:
    """The column of the first step that holds what is trimmed, if anything is."""
    return [f"{dialect.spaces} AS spaces"] if any(r.trims for r in readers) else []


class SqlAttribute:
    """One attribute's columns in each step of the query: as given, read, and coded."""

    def __init__(self, place: int, attribute: Attribute, dialect: Dialect) -> None:
        self._attribute, self._column = for_ascii_folding(attribute), attribute.column
        self.dialect, self._place, column = dialect, place, attribute.column
        self.trims = attribute.kind != "levels" or column.fold or bool(attribute.numbers)
        self._given = words_alias(place) if column.source else dialect.name(column.name)
        plain = unicodedata.normalize("NFKD", column.name).encode("ascii", "ignore").decode()
        self.alias = "_".join([f"a{place}", *re.findall("[a-z0-9]+", plain.lower())])[:40]
        are_days = bool(own := column.own_levels) and all(map(_DAY.fullmatch, map(str, own)))
        self._text = (dialect.moment_text if are_days else dialect.text.format)(self.alias)
        if column.tick_box:
            self._text = f"COALESCE({self._text}, '')"
        self._may_be_date = are_days or column.date is not None
        self._trimmed = dialect.trim.format(self._text, "spaces")
        if column.kind.is_moment:
            self._text = self._trimmed = self.alias
        text = f"LOWER({self._trimmed})" if column.fold else self._text
        self._level_text = self._exact(dialect.part(text, 1, 10) if are_days else text)

    def _exact(self, text: str) -> str:
        levels = [level for level in self._column.levels or () if isinstance(level, str)]
        look_alike = len({*map(skeleton, levels)}) < len(levels)
        if self.dialect is PORTABLE and (look_alike or self._place < _MOST_SUBQUERIES):
            # Only in a subquery does SQLite pass over the collation that the other two need.
            return f'(SELECT {text} COLLATE "C")'
        return self.dialect.exact.format(text)

    def given(self) -> str:
        value = f"t.{self._given}"
        dialect = self.dialect
        if self._may_be_date:
            value = dialect.in_iso_style(value)
        if self._column.kind.is_moment:  # its text is used many times, so it is trimmed here
            value = dialect.trim.format(dialect.moment_text(value), dialect.spaces)
        return f"{value} AS {self.alias}"

    def read(self) -> list[str]:
        """A level's text, its number, or both; for any other column the number."""
        if self._attribute.kind != "levels":
            return [f"{self._number()} AS {self.alias}"]
        columns = []
        if self._attribute.texts:
            columns.append(f"{self._level_text} AS {self.alias}")
        if self._attribute.numbers:
            columns.append(f"{self._level_number()} AS {self.alias}_number")
        return columns

    def value(self, levels: Mapping[int, str], others_matter: bool) -> str:
        """In one step: the number, or the literal that `levels` has for the level's code.

        Any other level is NULL if `others_matter`, and may else be left as it is.
        """
        if self._attribute.kind != "levels":
            return self.unless_missing(self._number())
        is_plain = not (self._column.fold or self._attribute.numbers or others_matter)
        is_plain = is_plain and not (self._column.pooled or self._column.tick_box)
        if is_plain and all(key == levels.get(code, key) for key, code in self._text_keys()):
            return self._level_text
        return self._level(self._level_text, self._level_number(), levels, None)

    def text_to_check(self) -> str | None:
        """The value's text, if it has to be a number or mean missing."""
        if self._attribute.kind == "levels":
            return None
        excuses = [f"WHEN {test} THEN NULL" for test, _ in self._other_forms()]
        if self._column.date is not None:
            excuses.append(f"WHEN {counts_no_days(self.dialect, self._trimmed)} THEN 'x'")
        if self._column.kind is TIME_OF_DAY:
            excuses.append(f"WHEN {is_no_part_of_day(self.dialect, self._trimmed)} THEN 'x'")
        return case("", [*excuses, f"ELSE {self._trimmed}"]) if excuses else self._trimmed

    def coded(self, missing: str) -> str:
        """The code, which is `missing` for a missing value; or the number, if it is not binned."""
        if self._attribute.kind == "levels":
            codes = {code: str(code) for code in range(self._column.size)}
            return self._level(self.alias, f"{self.alias}_number", codes, missing)
        x, number = self.alias, self.dialect.number
        if self._attribute.kind == "number":
            return self.unless_missing(x)
        tests = (self._within(x, *ends) for ends in self._attribute.missing_ranges)
        lines = [f"WHEN {test} THEN {missing}" for test in (f"{x} IS NULL", *tests)]
        lines += [f"WHEN {x} = {number(n)} THEN {c}" for n, c in self._attribute.numbers.items()]
        for code, cut in enumerate(self._column.cuts or ()):
            below = "<" if cut in self._column.cuts_going_up else "<="
            lines.append(f"WHEN {x} {below} {number(cut)} THEN {code}")
        return case("", [*lines, f"ELSE {self._column.n_bins - 1}"])

    def unless_missing(self, x: str) -> str:
        """The number, or NULL if it is a missing code."""
        ranges = self._attribute.missing_ranges
        for code in (low for low, high in ranges if low == high):
            x = f"NULLIF({x}, {self.dialect.number(code)})"
        lines = [f"WHEN {self._within(x, *ends)} THEN NULL" for ends in ranges if len({*ends}) > 1]
        return case("", [*lines, f"ELSE {x}"]) if lines else x

    def _within(self, x: str, low: float, high: float) -> str:
        start, end = map(self.dialect.number, (low, high))
        return f"{x} = {start}" if low == high else f"{x} BETWEEN {start} AND {end}"

    def _level(self, text: str, x: str, results: Mapping[int, str], otherwise: str | None) -> str:
        """The result for the level that is found by its `text`, or else by its number `x`."""
        numbers, size = self._attribute.numbers, self._column.size
        if self._column.pooled:  # every value must be told from those that are not listed
            results = dict.fromkeys(range(size), "NULL") | {**results, size: otherwise or "NULL"}
            if results[size - 1] != results[size]:
                lines = [f"WHEN {text} IS NULL THEN {results[size]}", f"ELSE {results[size - 1]}"]
                otherwise = case("", lines)
        numbers = {float(f"{key:.15g}"): code for key, code in numbers.items()} | numbers
        by_number = [
            (self.dialect.number(n), code) for n, code in numbers.items() if code in results
        ]
        # A text must be caught even if it has no result, or it could be found by its number.
        by_text = [(key, code) for key, code in self._text_keys() if code in results or numbers]
        for operand, keys in ((x, by_number), (text, by_text)):
            whens = dict.fromkeys(f"WHEN {k} THEN {results.get(code, 'NULL')}" for k, code in keys)
            if whens:
                otherwise = case(operand, [*whens, *([f"ELSE {otherwise}"] if otherwise else [])])
        return otherwise or "NULL"

    def _text_keys(self) -> list[tuple[str, int]]:
        """Each text that stands for a level, as a literal, with the level's code."""
        spelt, texts = (
            self._folded if self._column.fold else self.dialect.string,
            self._attribute.texts,
        )
        keys = [(spelt(text), code) for text, code in texts.items()]
        keys += [(key, code) for text, code in texts.items() for key in self._as_engines_have(text)]
        return [(self.dialect.exact_key.format(key), code) for key, code in keys]

    def _as_engines_have(self, text: str) -> list[str]:
        """Their texts of a value that Python prints in another way."""
        if _DAY.fullmatch(text) or _MOMENT.fullmatch(text):
            whole, _, fraction = (text if ":" in text else f"{text} 00:00:00").partition(".")
            fraction = fraction.rstrip("0")
            # MySQL pads the fraction of a second to its column's precision.
            padded = (fraction.ljust(n, "0") for n in (0, 3, 6))
            return [f"'{whole}{'.' if each else ''}{each}'" for each in padded]
        if (stored := bytes_in(text)) is None:
            return []
        in_duckdb = re.sub(
            rb"""[^ -~]|['"\\]""", lambda odd: b"\\x%02X" % odd[0][0], stored
        ).decode()
        return [f"CAST(X'{stored.hex()}' AS TEXT)", f"'\\x{stored.hex()}'", f"'{in_duckdb}'"]

    def _level_number(self) -> str:
        number = self.dialect.code_in(self.alias, self._trimmed)
        lines = [
            *self.dialect.bit_in(self._text),
            f"WHEN {self.dialect.is_decimal(self._trimmed)}\n  THEN {number}",
            f"WHEN LOWER({self._trimmed}) IN ('true', 'verdadero') THEN 1",
            f"WHEN LOWER({self._trimmed}) IN ('false', 'falso') THEN 0",
        ]
        return case("", lines)

    def _folded(self, text: str) -> str:
        """Engines differ in which letters they lower, so each lowers these for itself."""
        text, string = text.strip(), self.dialect.string
        return string(text.lower()) if text.isascii() else f"LOWER({string(text)})"

    def _number(self) -> str:
        column, dialect = self._column, self.dialect
        # These types have no cast to numbers.
        if column.kind.is_moment or column.duration or column.money:
            number = dialect.ungrouped(self._trimmed)
        else:
            number = dialect.number_in(self.alias, self._trimmed)
        return case(
            "",
            [
                *(f"WHEN {test} THEN {result}" for test, result in self._other_forms()),
                f"WHEN {dialect.may_be_decimal(self._trimmed)}\n  THEN {number}",
                f"WHEN {self._text} LIKE '%-_nf%' THEN {dialect.number(-math.inf)}",
                f"WHEN {self._text} LIKE '%nf%' THEN {dialect.number(math.inf)}",  # inf, Infinity
            ],
        )

    def _other_forms(self) -> list[Form]:
        """Tests for the texts that only this column takes, each with what it then stands for."""
        forms, column, text = [], self._column, self._trimmed
        if texts := self._attribute.missing_texts:
            forms.append((f"LOWER({text}) IN ({', '.join(map(self._folded, texts))})", "NULL"))
        if column.date is not None:
            orders = dict.fromkeys(("ymd", column.date))
            forms += [date_form(self.dialect, text, order) for order in orders]
        if column.kind is TIME_OF_DAY:
            forms += [time_form(self.dialect, text, digits) for digits in (1, 2, 3)]
        if column.duration:
            forms.append(duration_form(text))
        if column.decimal_comma:
            tests = self.dialect.is_text(self.alias), self.dialect.is_grouped(text, ",", ".")
            digits = f"REPLACE(REPLACE({text}, '.', ''), ',', '.')"
            forms.append(("\n  AND ".join(tests), self.dialect.parsed(digits)))
        for unit in column.units:
            forms.append(self._marked(unit, f"%{unit}", column.decimal_comma))
        if column.money:  # in any other locale's form it gets no answer
            forms.append(self._marked("$", "%$%.__", False))
        return forms

    def _marked(self, mark: str, pattern: str, decimal_comma: bool) -> Form:
        """A number that has `mark` once, where the LIKE `pattern` has it."""
        text, string = self._trimmed, self.dialect.string
        bare = self.dialect.trim.format(f"REPLACE({text}, {string(mark)}, '')", "spaces")
        decimal, thousands = (",", ".") if decimal_comma else (".", ",")
        tests = (
            f"{text} LIKE {string(pattern)} AND {text} NOT LIKE {string(f'%{mark}%{mark}%')}",
            self.dialect.is_grouped(bare, decimal, thousands),
        )
        digits = f"REPLACE(REPLACE({bare}, '{thousands}', ''), ',', '.')"
        return "\n  AND ".join(tests), self.dialect.parsed(digits)
