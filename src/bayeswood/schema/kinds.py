"""The kinds of column. Each reads, prints, rounds and describes its own values."""

import math
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, Literal

from bayeswood.base.numerals import numeral
from bayeswood.base.phrases import Message
from bayeswood.cells.clock import DAY_SECONDS, clock_readings, clock_text, part_of_day
from bayeswood.cells.dates import date_readings, date_text, days_of, time_in
from bayeswood.cells.numbers import limit_readings, number_readings

End = Literal["above", "at_least", "up_to", "below"]
_ROUNDING = 9e-16  # a few of a double's last bits, and less than a step in the 15th digit


class Kind:
    """`name` is what JSON calls it, and `noun` what a person does.

    A kind that `has_levels` is coded by them. One that `is_quantity` is held as numbers, and can be
    cut into bins; if it `is_moment`, people do not write it as a number. One that `is_text` is held
    as strings, and read by its words.
    """

    name: str
    noun: Message
    has_levels = is_quantity = is_moment = is_text = False

    def __reduce__(self) -> str:
        return next(name for name, each in globals().items() if each is self)


class Category(Kind):
    name, noun, has_levels = "nominal", Message("nominal"), True


class Text(Kind):
    name, noun, is_text = "text", Message("text"), True


class Quantity(Kind):
    """Plain numbers. `wanted` says what its cells should be, and `sort` what their texts are."""

    name, noun, is_quantity = "numeric", Message("numeric"), True
    wanted: Message = Message("numbers")
    sort: Literal["number", "date", "time"] = "number"

    def readings(self, text: str) -> tuple[float, float]:
        """What a text means, read in the usual way and in the other; NaN where it cannot be."""
        found = number_readings(text)
        return limit_readings(text) if math.isnan(found[0]) and math.isnan(found[1]) else found

    def of_object(self, value: Any) -> float | None:
        """The number for one of Python's own values of this kind, such as a date."""
        return None

    def text(self, number: float) -> str:
        """With every digit that it has."""
        return repr(float(number) + 0.0).removesuffix(".0")

    def plain(self, number: float) -> float | str:
        """As JSON has it."""
        return self.text(number) if self.is_moment else float(number)

    def short_text(self, number: float, digits: int = 10) -> str:
        return self.text(number) if self.is_moment else f"{number:z.{digits}g}"

    def card_text(self, number: float) -> str:
        """Every digit that matters, with its thousands parted. A year gets no comma."""
        if self.is_moment:
            return self.text(number)
        exact = Decimal(repr(number + 0.0)).normalize()
        if abs(exact.adjusted()) > 15:
            return repr(number)
        return numeral(f"{exact:,f}", number) if abs(number) >= 10_000 else f"{exact:f}"

    def cut_text(self, cut: float, goes_up: bool) -> tuple[str, bool]:
        """A cut as it is printed, and whether the printed value is in the bin above.

        Halfway from 5.6 to 5.7 is 5.6499999999999995, which leaves 5.65 above it. So that bin is
        printed as `< 5.65`, and any value of up to 15 digits falls where the model puts it.
        """
        return self._as_near(float(f"{cut:.12g}"), cut, goes_up)

    def end_text(self, end: End, number: float) -> Message:
        """One end of a range, in words."""
        x = self.card_text(number)
        match end:
            case "above":
                return Message("after {x}", x=x) if self.is_moment else Message("over {x}", x=x)
            case "below":
                return Message("before {x}", x=x) if self.is_moment else Message("under {x}", x=x)
        return Message("from {x}", x=x) if end == "at_least" else Message("up to {x}", x=x)

    def round_between(self, low: float, high: float) -> float:
        """A round cut that parts two values. It goes with the higher if the kind `is_moment`."""
        return roundest(low, high)

    def _as_near(self, short: float, cut: float, goes_up: bool) -> tuple[str, bool]:
        if short == cut or not math.isclose(short, cut, rel_tol=_ROUNDING):
            return self.text(cut), goes_up
        return self.text(short), short > cut


class Date(Quantity):
    """Its numbers are days since 1970-01-01."""

    name, noun, is_moment = "date", Message("date"), True
    wanted, sort = Message("dates such as 2024-01-31"), "date"

    def readings(self, text: str) -> tuple[float, float]:
        return date_readings(text)

    def of_object(self, value: Any) -> float | None:
        return days_of(value) if isinstance(value, date) else None

    def text(self, number: float) -> str:
        return date_text(number)

    def cut_text(self, cut: float, goes_up: bool) -> tuple[str, bool]:
        return self.text(math.ceil(cut) if goes_up else cut), goes_up

    def round_between(self, low: float, high: float) -> float:
        return _first_day(low, high)


class TimeOfDay(Quantity):
    """Its numbers are parts of a day: noon is 0.5."""

    name, noun, is_moment = "time", Message("time of day"), True
    wanted, sort = Message("times such as 09:30"), "time"

    def readings(self, text: str) -> tuple[float, float]:
        return clock_readings(time_in(text) or text)

    def of_object(self, value: Any) -> float | None:
        if isinstance(value, timedelta):  # as a workbook gives a time
            return value.total_seconds() / DAY_SECONDS
        value = value.time() if isinstance(value, datetime) else value
        return part_of_day(value) if isinstance(value, time) else None

    def text(self, number: float) -> str:
        return clock_text(number)

    def cut_text(self, cut: float, goes_up: bool) -> tuple[str, bool]:
        if not abs(cut) < 1e9:
            return super().cut_text(cut, goes_up)
        short = round(cut * DAY_SECONDS) / DAY_SECONDS
        if not math.isclose(short, cut, rel_tol=_ROUNDING):
            return self.text(math.floor(cut * DAY_SECONDS) / DAY_SECONDS), False
        return self._as_near(short, cut, goes_up)

    def round_between(self, low: float, high: float) -> float:
        return _round_time(low, high)


CATEGORY, NUMBER, DATE, TIME_OF_DAY = Category(), Quantity(), Date(), TimeOfDay()
TEXT = Text()
KINDS = {kind.name: kind for kind in (TEXT, CATEGORY, NUMBER, DATE, TIME_OF_DAY)}


def roundest(low: float, high: float) -> float:
    """The number from `low` up to, but not, `high` that is a multiple of the largest 1, 5 or 10."""
    if low <= 0 < high:
        return 0.0
    start, end = Decimal(repr(low)), Decimal(repr(high))
    top = max(start.adjusted(), end.adjusted())
    for unit in (Decimal(n).scaleb(power) for power in range(top, top - 18, -1) for n in (1, 0.5)):
        first, last = math.ceil(start / unit), math.ceil(end / unit) - 1
        if first <= last and low <= (cut := float((first + last) // 2 * unit)) < high:
            return cut
    return low


def _first_day(low: float, high: float) -> float:
    """The start of a year or of a month that is after `low` and not after `high`; else `high`."""
    try:
        day = date.fromisoformat(date_text(high))
    except ValueError:
        return high
    starts = (days_of(day.replace(month=month, day=1)) for month in (1, day.month))
    return next((start for start in starts if start > low), high)


def _round_time(low: float, high: float) -> float:
    """The roundest time that is after `low` and not after `high`, to the second."""
    last = round(high * DAY_SECONDS)
    times = (last // step * step / DAY_SECONDS for step in (21_600, 3600, 1800, 900, 300, 60))
    return next((time for time in times if time > low), last / DAY_SECONDS)
