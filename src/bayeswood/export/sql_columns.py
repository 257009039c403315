"""The SQL that turns a raw value into a code or a number, whatever its column's type.

No test of a value's type is common to the engines, so a value is judged by its text. A number is
still cast from the value itself, as SQLite's text of it has only 15 digits.
"""

import re
import unicodedata
from collections.abc import Mapping
from itertools import accumulate

from bayeswood.export import sql_text as sql
from bayeswood.export.attributes import Attribute, for_ascii_folding
from bayeswood.export.sql_text import DOUBLE, case, number, string

_DIGITS = "0123456789"
_DAYS_BEFORE_MONTH = list(accumulate((0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30)))
_DAYS_BEFORE_1970 = 719528
INFINITIES = [sign + word for sign in ("", "-") for word in ("inf", "Inf", "infinity", "Infinity")]


def is_decimal(text: str) -> str:
    """A test that trimmed `text` is a plain number, without regular expressions."""
    return (
        f"(LTRIM(RTRIM(LTRIM({text}, '+-'), '{_DIGITS}'), '.{_DIGITS}') "
        "IN ('', 'e', 'E', 'e+', 'E+', 'e-', 'E-')\n"
        f"  AND {_starts_with_digit(text)} AND {text} NOT LIKE '%.%.%'\n"
        f"  AND RTRIM({text}, 'eE+-') = {text})"
    )


def _starts_with_digit(text: str) -> str:
    return f"SUBSTR(LTRIM({text}, ' +-.'), 1, 1) BETWEEN '0' AND '9'"


def _within(x: str, low: float, high: float) -> str:
    return (
        f"{x} = {number(low)}" if low == high else f"{x} BETWEEN {number(low)} AND {number(high)}"
    )


class Reader:
    """One attribute's columns in each step of the query: as given, read, and coded."""

    def __init__(self, place: int, attribute: Attribute) -> None:
        self._attribute, self._column = for_ascii_folding(attribute), attribute.column
        plain = unicodedata.normalize("NFKD", self._column.name).encode("ascii", "ignore").decode()
        self.alias = "_".join([f"a{place}", *re.findall("[a-z0-9]+", plain.lower())])[:40]
        self._text = f"CAST({self.alias} AS TEXT)"
        self._trimmed = f"TRIM({self._text})"
        self._level_text = f"LOWER({self._trimmed})" if self._column.fold else self._text

    def given(self) -> str:
        return f"t.{sql.name(self._column.name)} AS {self.alias}"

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
            return self._unless_missing(self._number())
        texts = {
            string(t): levels[code] for t, code in self._attribute.texts.items() if code in levels
        }
        is_plain = not (self._column.fold or self._attribute.numbers or others_matter)
        if is_plain and all(text == level for text, level in texts.items()):
            return self._text
        return self._level(self._level_text, self._level_number(), levels, None)

    def text_to_check(self) -> str | None:
        """The value's text, if it has to be a number or mean missing."""
        if self._attribute.kind == "levels":
            return None
        excuses = [f"WHEN {test} THEN NULL" for test, _ in self._other_forms()]
        return case("", [*excuses, f"ELSE {self._trimmed}"]) if excuses else self._trimmed

    def coded(self, missing: str) -> str:
        """The code, which is `missing` for a missing value; or the number, if it is not binned."""
        if self._attribute.kind == "levels":
            codes = {code: str(code) for code in range(self._column.size)}
            return self._level(self.alias, f"{self.alias}_number", codes, missing)
        x = self.alias
        if self._attribute.kind == "number":
            return self._unless_missing(x)
        tests = (_within(x, *ends) for ends in self._attribute.missing_ranges)
        lines = [f"WHEN {test} THEN {missing}" for test in (f"{x} IS NULL", *tests)]
        lines += [f"WHEN {x} = {number(n)} THEN {c}" for n, c in self._attribute.numbers.items()]
        for code, cut in enumerate(self._column.cuts or ()):
            below = "<" if cut in self._column.cuts_going_up else "<="
            lines.append(f"WHEN {x} {below} {number(cut)} THEN {code}")
        return case("", [*lines, f"ELSE {self._column.n_bins - 1}"])

    def _unless_missing(self, x: str) -> str:
        ranges = self._attribute.missing_ranges
        for code in (low for low, high in ranges if low == high):
            x = f"NULLIF({x}, {number(code)})"
        lines = [f"WHEN {_within(x, low, high)} THEN NULL" for low, high in ranges if low != high]
        return case("", [*lines, f"ELSE {x}"]) if lines else x

    def _level(self, text: str, x: str, results: Mapping[int, str], otherwise: str | None) -> str:
        """The result for the level that is found by its `text`, or else by its number `x`."""
        numbers, texts = self._attribute.numbers, self._attribute.texts
        numbers = {float(f"{key:.15g}"): code for key, code in numbers.items()} | numbers
        spelt = self._folded if self._column.fold else string
        by_number = [(number(key), code) for key, code in numbers.items() if code in results]
        # A text must be caught even if it has no result, or it could be found by its number.
        by_text = [(spelt(key), code) for key, code in texts.items() if code in results or numbers]
        for operand, keys in ((x, by_number), (text, by_text)):
            lines = dict.fromkeys(f"WHEN {k} THEN {results.get(code, 'NULL')}" for k, code in keys)
            if lines:
                otherwise = case(operand, [*lines, *[f"ELSE {otherwise}"] * bool(otherwise)])
        return otherwise or "NULL"

    def _level_number(self) -> str:
        lines = [
            f"WHEN {is_decimal(self._trimmed)}\n  THEN CAST({self._trimmed} AS {DOUBLE})",
            f"WHEN LOWER({self._trimmed}) IN ('true', 'verdadero') THEN 1",
            f"WHEN LOWER({self._trimmed}) IN ('false', 'falso') THEN 0",
        ]
        return case("", lines)

    @staticmethod
    def _folded(text: str) -> str:
        """Engines differ in which letters they lower, so each lowers these for itself."""
        text = text.strip(" ")
        return string(text.lower()) if text.isascii() else f"LOWER({string(text)})"

    def _number(self) -> str:
        # A DATE or a TIME has no cast to numbers.
        value = self._trimmed if self._column.date or self._column.clock else self.alias
        return case(
            "",
            [
                *(f"WHEN {test} THEN {result}" for test, result in self._other_forms()),
                f"WHEN {_starts_with_digit(self._text)}\n  THEN CAST({value} AS {DOUBLE})",
                f"WHEN {self._text} LIKE '%-_nf%' THEN {number(float('-inf'))}",
                f"WHEN {self._text} LIKE '%nf%' THEN {number(float('inf'))}",  # inf, Infinity
            ],
        )

    def _other_forms(self) -> list[tuple[str, str]]:
        """Tests for the texts that only this column takes, each with what it then stands for."""
        forms = []
        if texts := self._attribute.missing_texts:
            listed = ", ".join(map(self._folded, texts))
            forms.append((f"LOWER({self._trimmed}) IN ({listed})", "NULL"))
        if self._column.date:
            forms.append(_date(self._trimmed))
        if self._column.clock:
            forms += [_time(self._trimmed, digits) for digits in (1, 2, 3)]
        return forms


def _time(text: str, digits: int) -> tuple[str, str]:
    """A test for a time whose hour has so many digits, and the part of a day that it is."""
    hours, minutes = f"SUBSTR({text}, 1, {digits})", f"SUBSTR({text}, {digits + 2}, 2)"
    seconds, start = f"SUBSTR({text}, {digits + 5}, 2)", "_" * digits
    test = (
        f"({text} LIKE '{start}:__' OR {text} LIKE '{start}:__:__%')\n"
        f"  AND LTRIM({hours} || {minutes} || {seconds}, '{_DIGITS}') = ''\n"
        f"  AND LTRIM(SUBSTR({text}, {digits + 7}), '.Z+-:{_DIGITS}') = ''"
    )
    return test, (
        f"(3600 * CAST({hours} AS {DOUBLE}) + 60 * CAST({minutes} AS INTEGER)\n"
        f"  + CAST('0' || {seconds} AS INTEGER)) / 86400"
    )


def _date(text: str) -> tuple[str, str]:
    """A test for an ISO date, and its days since 1970. The engines share no date arithmetic."""
    month, day = f"SUBSTR({text}, 6, 2)", f"SUBSTR({text}, 9, 2)"
    test = (
        f"{text} LIKE '____-__-__%'\n  AND {month} BETWEEN '01' AND '12'"
        f"\n  AND {day} BETWEEN '01' AND '31'"
    )
    year = f"CAST(SUBSTR({text}, 1, 4) AS {DOUBLE})"
    leap_year = f"({year} - CASE WHEN {month} < '03' THEN 1 ELSE 0 END)"
    months = " ".join(f"WHEN '{n:02}' THEN {days}" for n, days in enumerate(_DAYS_BEFORE_MONTH, 1))
    return test, (
        f"365 * {year} + CAST({day} AS INTEGER) - {_DAYS_BEFORE_1970}\n"
        f"  + FLOOR({leap_year} / 4)\n  - FLOOR({leap_year} / 100)\n  + FLOOR({leap_year} / 400)\n"
        f"  + CASE {month} {months} END"
    )
