"""The SQL that turns a raw value into a code or a number, whatever its column's type.

No test of a value's type is common to the engines, so a value is judged by its text. A number is
still cast from the value itself, as SQLite's text of it has only 15 digits.
"""

import re
import unicodedata
from itertools import accumulate

from bayeswood.export import sql_text as sql
from bayeswood.export.attributes import Attribute, for_ascii_folding
from bayeswood.export.sql_text import DOUBLE, case, commented, number, string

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


class Reader:
    """One attribute's columns in each step of the query: as given, read, and coded."""

    def __init__(self, place: int, attribute: Attribute) -> None:
        self._attribute, self._column = for_ascii_folding(attribute), attribute.column
        plain = unicodedata.normalize("NFKD", self._column.name).encode("ascii", "ignore").decode()
        self.alias = "_".join([f"a{place}", *re.findall("[a-z0-9]+", plain.lower())])[:40]
        self._text = f"CAST({self.alias} AS TEXT)"
        self._trimmed = f"TRIM({self._text})"

    def given(self) -> str:
        return f"t.{sql.name(self._column.name)} AS {self.alias}"

    def read(self) -> list[str]:
        """A level's text, its number, or both; for any other column the number."""
        if self._attribute.kind != "levels":
            return [f"{self._number()} AS {self.alias}"]
        columns = []
        if self._attribute.texts:
            text = f"LOWER({self._trimmed})" if self._column.fold else self._text
            columns.append(f"{text} AS {self.alias}")
        if self._attribute.numbers:
            lines = [
                f"WHEN {is_decimal(self._trimmed)}\n  THEN CAST({self._trimmed} AS {DOUBLE})",
                f"WHEN LOWER({self._trimmed}) IN ('true', 'verdadero') THEN 1",
                f"WHEN LOWER({self._trimmed}) IN ('false', 'falso') THEN 0",
            ]
            columns.append(f"{case('', lines)} AS {self.alias}_number")
        return columns

    def text_to_check(self) -> str | None:
        """The value's text, if it has to be a number or mean missing."""
        if self._attribute.kind == "levels":
            return None
        excuses = [f"WHEN {test} THEN NULL" for test, _ in self._other_forms()]
        return case("", [*excuses, f"ELSE {self._trimmed}"]) if excuses else self._trimmed

    def coded(self, missing: str) -> str:
        """The code, which is `missing` for a missing value; or the number, if it is not binned."""
        if self._attribute.kind == "levels":
            return self._level(missing)
        x, ranges = self.alias, self._attribute.missing_ranges
        tests = [
            f"{x} = {number(low)}"
            if low == high
            else f"{x} BETWEEN {number(low)} AND {number(high)}"
            for low, high in ranges
        ]
        if self._attribute.kind == "number":
            return case("", [*(f"WHEN {t} THEN NULL" for t in tests), f"ELSE {x}"]) if tests else x
        lines = [f"WHEN {test} THEN {missing}" for test in (f"{x} IS NULL", *tests)]
        lines += [f"WHEN {x} = {number(n)} THEN {c}" for n, c in self._attribute.numbers.items()]
        for code, cut in enumerate(self._column.cuts or ()):
            below = "<" if cut in self._column.cuts_going_up else "<="
            lines.append(f"WHEN {x} {below} {number(cut)} THEN {code}")
        return case("", [*lines, f"ELSE {self._column.n_bins - 1}"])

    def _level(self, otherwise: str) -> str:
        if numbers := self._attribute.numbers:
            numbers = {float(f"{key:.15g}"): code for key, code in numbers.items()} | numbers
            lines = [f"WHEN {number(key)} THEN {code}" for key, code in numbers.items()]
            otherwise = case(f"{self.alias}_number", [*lines, f"ELSE {otherwise}"])
        if texts := self._attribute.texts:
            keys = map(self._folded if self._column.fold else string, texts)
            lines = [f"WHEN {k} THEN {code}" for k, code in zip(keys, texts.values(), strict=True)]
            otherwise = case(self.alias, [*lines, f"ELSE {otherwise}"])
        return otherwise

    @staticmethod
    def _folded(text: str) -> str:
        """Engines differ in which letters they lower, so each lowers these for itself."""
        text = text.strip(" ")
        return string(text.lower()) if text.isascii() else f"LOWER({string(text)})"

    def _number(self) -> str:
        value = self._trimmed if self._column.date else self.alias  # a DATE has no cast to numbers
        return case(
            "",
            [
                *(f"WHEN {test} THEN {result}" for test, result in self._other_forms()),
                f"WHEN {_starts_with_digit(self._text)}\n  THEN CAST({value} AS {DOUBLE})",
                f"WHEN {self._text} LIKE '%-_nf%' THEN {number(float('-inf'))}",
                commented(f"WHEN {self._text} LIKE '%nf%' THEN {number(float('inf'))}", "infinity"),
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
        return forms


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
