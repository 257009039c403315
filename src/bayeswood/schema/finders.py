"""Finding what a value stands for in a column, and widening a column by those that it lacks."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

from msgspec.structs import replace

from bayeswood.base.messages import BayeswoodError, unknown
from bayeswood.base.phrases import Message, Remedy, listed
from bayeswood.cells.dates import EXCEL_1970, date_readings, date_text, digits_of, is_date_in_digits
from bayeswood.cells.units import without_unit
from bayeswood.cells.values import (
    MISSING_AMONG_NUMBERS,
    MISSING_TEXTS,
    TRUTHS,
    Level,
    MissingCodes,
    as_code,
    as_level,
    as_python,
    folded,
    in_order,
)
from bayeswood.schema.columns import Column, Schema
from bayeswood.schema.kinds import DATE


class LevelFinder:
    """Finds a value among a column's levels.

    It tries the value itself, then the number that it spells or the text folded, then the labels.
    `exact` holds the first of those tables and `loose` the others; in both, True is 1.
    """

    def __init__(self, column: Column | Iterable[Level]) -> None:
        if not isinstance(column, Column):
            column = Column("", tuple(column))
        self._fold, self._missing = column.fold, MissingCodes(column.missing, column.missing_ranges)
        self.exact = {level: code for code, level in enumerate(column.levels or ())}
        self._labels, self._aliases = column.level_labels, column.aliases
        self._blank = self.exact[""] if column.tick_box else None
        self._other = column.size - 1 if column.pooled else None

    @cached_property
    def missing_keys(self) -> list[Level]:
        """The `key` of each usual spelling of a missing value."""
        return list(dict.fromkeys(map(self.key, MISSING_TEXTS)))

    @cached_property
    def loose(self) -> dict[Level, int]:
        uses = Counter(self._labels)
        by_label = {self.key(t): code for code, t in enumerate(self._labels) if t and uses[t] == 1}
        aliases = {
            alias: self.exact[level] for alias, level in self._aliases if level in self.exact
        }
        # A database's char(n) may come without its padding.
        aliases |= {
            k.rstrip(" "): n for k, n in self.exact.items() if isinstance(k, str) and k[-1:] == " "
        }
        own = {self.key(level): code for level, code in reversed(self.exact.items())}
        return self._blanks() | aliases | by_label | own

    def _blanks(self) -> dict[Level, int]:
        """The spellings of a tick box's blank."""
        if self._blank is None:
            return {}
        is_text = all(isinstance(level, str) for level in self.exact)
        texts = sorted(MISSING_TEXTS if is_text else MISSING_AMONG_NUMBERS)
        return {self.key(text): self._blank for text in texts if text not in self._missing}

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
        if code is None and self._fold and isinstance(level, str):
            code = self.exact.get(level.strip())  # by its number, " 042" could be found as 0042
        if code is None:
            code = self.loose.get(self.key(level))
        if code is None and (level in self._missing or str(level).strip() in MISSING_TEXTS):
            return len(self.exact)
        return code

    def code(self, value: Any) -> int | None:
        """What `find` gives, but a column that pools its rare levels knows every value.

        In a tick box, no value is the blank level.
        """
        if self._blank is not None and as_level(value) is None:
            return self._blank
        if (code := self.find(value)) is not None or self._other is None:
            return code
        is_missing = self._fold and isinstance(value, str) and folded(value) in self.missing_keys
        return len(self.exact) if is_missing else self._other


def missing_codes_of(column: Column) -> MissingCodes:
    """The codes of a quantity. One that is a date stands for its day, however that is written."""
    ranges = list(column.missing_ranges)
    if column.kind is DATE:
        readings = (date_readings(str(code).strip()) for code in column.missing)
        days = (each[column.date == "mdy"] for each in readings)
        ranges += [(day, day) for day in days if day == day]
    return MissingCodes(column.missing, ranges)


class NumberFinder:
    """Finds the number that a value stands for in a numeric column."""

    def __init__(self, column: Column) -> None:
        self._column, self._missing = column, missing_codes_of(column)
        self._kind, self.missing_ranges = column.quantity, self._missing.ranges
        self.takes_floats = not (self.missing_ranges or column.kind is DATE)  # as they are

    def find(self, value: Any) -> float:
        """The number, or NaN if the value is missing. Anything else is the user's error."""
        plain = value if type(value) in (int, float, str) else as_python(value)
        if plain is None:
            return math.nan
        try:
            if isinstance(plain, str):
                number = self._in_text(plain.strip())
            elif (own := self._kind.of_object(plain)) is not None:
                number = own
            else:
                number = float(plain)
                if self._kind is DATE and number == number:
                    number = self._in_digits(number)
        except BayeswoodError:
            raise
        except (TypeError, ValueError, OverflowError):
            if self._column.units:
                raise BayeswoodError(not_in_unit(self._column, listed([value]))) from None
            name = self._column.name
            wanted = self._kind.wanted
            raise BayeswoodError(
                "Column {name!r} should hold {wanted}, but it has {value}. Correct that value or "
                "leave it empty, or fit with {missing}.",
                name=name,
                wanted=wanted,
                value=listed([value]),
                missing=Remedy("missing", f"{name}={value}"),
            ) from None
        for low, high in self.missing_ranges:
            if low <= number <= high:
                return math.nan
        return number

    def _in_digits(self, number: float) -> float:
        """A bare number is no date, unless it spells one, as 20240131 does."""
        if number not in self._missing and not is_date_in_digits(digits_of(number)):
            self.check_days(number)
        return self._in_text(digits_of(number))

    def check_days(self, number: float) -> None:
        """Refuse a number that is given for a date, if it is likely to count from another day."""
        if EXCEL_1970 <= number < math.inf:  # as days since 1970, it would be after 2040
            raise BayeswoodError(
                "Column {column!r} should hold dates, but it has the number {number:.15g}, which "
                "may be Excel's serial number for {date}. Give it dates, such as 2024-01-31.",
                column=self._column.name,
                number=number,
                date=date_text(number - EXCEL_1970),
            )

    def _in_text(self, text: str) -> float:
        if text in MISSING_AMONG_NUMBERS or text in self._missing:
            return math.nan
        if self._column.units:
            text = without_unit(text, self._column.units)
        usual, other = self._kind.readings(text)
        order = self._column.date
        if order == "ymd" and abs(usual - other) > 0:
            raise ValueError(text)
        swap = order == "mdy" if order else self._column.decimal_comma
        for number in (other, usual) if swap else (usual, other):
            if number == number:
                return number
        if self._kind.is_moment:
            raise ValueError(text)
        if text.lower() in TRUTHS:
            return float(TRUTHS[text.lower()])
        if text.lstrip("+-").lower() not in ("inf", "infinity", "∞"):
            raise ValueError(text)
        return float(text.replace("∞", "inf"))


def not_in_unit(column: Column, cells: str) -> str:
    """What to say of `cells` that are not numbers in the column's unit."""
    return Message(
        "Column {column!r} should hold numbers in {units!r}, but it has {cells}. Convert such "
        "values to that unit, or leave them empty.",
        column=column.name,
        units=column.units[-1],
        cells=cells,
    )


def widened(column: Column, values: Iterable[Any], labels: Mapping[Level, str] = {}) -> Column:
    """The nominal column, with a level for each of `values` that it lacks.

    Sorted levels stay sorted, as one fit on all the rows would have them; otherwise the new
    ones come last. An ordered column stays so only if its levels are rising numbers, since nothing
    else says where a new one belongs.
    """
    levels, finder = list(column.own_levels), LevelFinder(column)
    are_numbers = bool(levels) and not any(isinstance(level, str) for level in levels)
    new: dict[Level, Level] = {}
    for level in map(as_level, values):
        if level is not None and finder.find(level) is None:
            new.setdefault(finder.key(level), as_code(level) if are_numbers else level)
    if not new:
        return column
    united = [*levels, *new.values()]
    if is_sorted := levels == in_order(levels):
        united = in_order(united)
    label_of = {**labels, **dict(zip(levels, column.level_labels, strict=False))}
    shown = tuple(label_of.get(level, "") for level in united)
    ordered = column.ordered and is_sorted and not any(isinstance(level, str) for level in united)
    shown = shown if any(shown) else ()
    wider = replace(column, levels=tuple(united), level_labels=shown, ordered=ordered, pooled=False)
    return wider.pooling(range(wider.size)) if column.pooled else wider


def class_code(schema: Schema, label: Any) -> int:
    """The place among the classes of a label that the user gave."""
    code = LevelFinder(schema.class_column).find(label)
    if code is None or code == len(schema.classes):
        raise unknown(Message("class"), label, schema.class_column.labels)
    return code
