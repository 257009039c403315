"""What one cell means under a column of the schema, whichever route it came by."""

import math
import unicodedata
from collections import Counter
from collections.abc import Iterable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from bayeswood.base.messages import BayeswoodError, as_typed, listed
from bayeswood.data.dates import date_readings, days_of
from bayeswood.data.numbers import PLAIN, number_readings
from bayeswood.data.schema import Column, Level

MISSING_TEXTS = (
    *("", "?", ".", "NA", "na", "N/A", "n/a", "N.A.", "n.a.", "#N/A", "<NA>", "NaN", "nan", "NAN"),
    *("NaT", "NULL", "Null", "null", "#NULL!", "\\N", "N/D", "n/d", "#N/D", "S/D", "s/d"),
    # Excel's error values, in English and Spanish. In a workbook they are read as empty cells.
    *("#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#SPILL!", "#CALC!", "#¡DIV/0!"),
    *("#¡VALOR!", "#¡REF!", "#¿NOMBRE?", "#¡NUM!", "#¡NULO!", "#¡DESBORDAMIENTO!", "#¡CALC!"),
)
# Among categories, these may well be levels.
MISSING_AMONG_NUMBERS = frozenset({*MISSING_TEXTS, "-", "--", "–", "—", "..", "None", "none"})
TRUTHS = {"true": 1, "false": 0, "verdadero": 1, "falso": 0}


def as_level(value: Any) -> Level | None:
    """`value` as a level, or None if it is missing.

    A whole float is an integer, since frames turn integers into floats to hold a missing value.
    """
    if type(value) is str:
        return value
    value = _as_python(value)
    if isinstance(value, float):
        if math.isfinite(value):
            return int(value) if value.is_integer() and abs(value) < 2**53 else value
        return None if math.isnan(value) else str(value)
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    return value if value is None or isinstance(value, str | int) else str(value)


def _as_python(value: Any) -> Any:
    if type(value).__name__ in ("NAType", "NaTType"):  # pandas's missing values
        return None
    if type(value).__name__ == "datetime64":
        return value.astype("datetime64[s]").item()
    if type(value).__name__ == "timedelta64":
        value = value.astype("timedelta64[us]").item()
    if isinstance(value, timedelta):
        return value / timedelta(days=1)
    if isinstance(value, Decimal):
        return int(value) if value.is_finite() and value == int(value) else float(value)
    return value.item() if getattr(value, "ndim", None) == 0 else value


def folded(text: str) -> str:
    """`text` without what does not tell levels apart in a text file."""
    return unicodedata.normalize("NFC", text.strip()).lower().replace("\u00a0", " ")


def as_code(level: Level) -> Level:
    """The number that a text spells plainly, as "1.0" and "true" spell 1; otherwise the text."""
    if not isinstance(level, str):
        return int(level) if level == int(level) and abs(level) < 2**53 else level
    text = level.strip()
    if len(text) < 300 and PLAIN.fullmatch(text) and math.isfinite(number := float(text)):
        return int(text) if text.lstrip("+-").isdigit() else as_code(number)
    return TRUTHS.get(text.lower(), level)


def in_order(levels: Iterable[Level]) -> list[Level]:
    """Levels that have no declared order: numbers by value, then text by code point."""
    return sorted(levels, key=lambda level: (isinstance(level, str), level))


class MissingCodes:
    """The values that were declared missing in a column. Text is compared folded."""

    def __init__(self, column: Column) -> None:
        codes = [as_code(code) for code in column.missing]
        self.texts = {folded(code) for code in codes if isinstance(code, str)}
        self.ranges = [*column.missing_ranges, *((c, c) for c in codes if not isinstance(c, str))]

    def __contains__(self, level: Level | None) -> bool:
        if level is None or not (self.texts or self.ranges):
            return level is None
        code = as_code(level) if isinstance(level, str) else level
        if isinstance(code, str):
            return folded(code) in self.texts
        return any(low <= code <= high for low, high in self.ranges)


class LevelFinder:
    """Finds a value among a column's levels.

    It tries the value itself, then the number that it spells or the text folded, then the labels.
    `exact` holds the first of those tables and `loose` the others; in both, True is 1.
    """

    def __init__(self, column: Column | Iterable[Level]) -> None:
        if not isinstance(column, Column):
            column = Column("", tuple(column))
        self._fold, self._missing = column.fold, MissingCodes(column)
        self.exact = {level: code for code, level in enumerate(column.levels or ())}
        uses = Counter(column.level_labels)
        self.loose: dict[Level, int] = {
            self.key(label): code
            for code, label in enumerate(column.level_labels)
            if label and uses[label] == 1
        }
        self.loose |= {self.key(level): code for level, code in reversed(self.exact.items())}

    def key(self, level: Level) -> Level:
        """The form in which `loose` holds a value."""
        code = as_code(level)
        return folded(code) if self._fold and isinstance(code, str) else code

    def find(self, value: Any) -> int | None:
        """The value's code: one past the last level if it is missing, None if it is unseen."""
        level = as_level(value)
        if level is None:
            return len(self.exact)
        code = self.exact.get(level)
        if code is None:
            code = self.loose.get(self.key(level))
        if code is None and (level in self._missing or str(level).strip() in MISSING_TEXTS):
            return len(self.exact)
        return code


class NumberFinder:
    """Finds the number that a value stands for in a numeric column."""

    def __init__(self, column: Column) -> None:
        self._column, self._missing = column, MissingCodes(column)
        self.missing_ranges = self._missing.ranges

    def find(self, value: Any) -> float:
        """The number, or NaN if the value is missing. Anything else is the user's error."""
        plain = value if type(value) in (int, float, str) else _as_python(value)
        if plain is None:
            return math.nan
        try:
            if isinstance(plain, str):
                number = self._in_text(plain.strip())
            elif isinstance(plain, date) and self._column.date:
                return days_of(plain)
            else:
                number = float(plain)
        except (TypeError, ValueError, OverflowError):
            name = self._column.name
            wanted = "dates such as 2024-01-31" if self._column.date else "numbers"
            raise BayeswoodError(
                f"Column {name!r} should hold {wanted}, but it has {listed([value])}. Correct that "
                f"value or leave it empty, or fit with {as_typed('missing', f'{name}={value}')}."
            ) from None
        for low, high in self.missing_ranges:
            if low <= number <= high:
                return math.nan
        return number

    def _in_text(self, text: str) -> float:
        if text in MISSING_AMONG_NUMBERS or text in self._missing:
            return math.nan
        if self._column.date:
            usual, other = date_readings(text)
            swap = self._column.date == "mdy"
            if self._column.date == "ymd" and abs(usual - other) > 0:
                raise ValueError(text)
        else:
            usual, other = number_readings(text)
            swap = self._column.decimal_comma
        for number in (other, usual) if swap else (usual, other):
            if number == number:
                return number
        if self._column.date:
            raise ValueError(text)
        if text.lower() in TRUTHS:
            return float(TRUTHS[text.lower()])
        if text.lstrip("+-").lower() not in ("inf", "infinity"):
            raise ValueError(text)
        return float(text)
