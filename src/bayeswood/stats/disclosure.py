"""Disclosure control: which levels and numbers of the rows a model or a report may hold.

docs/privacy.md states the rule.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator
from datetime import date
from typing import Any

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.cells.clock import DAY_SECONDS
from bayeswood.cells.dates import date_text, days_of
from bayeswood.cells.values import Level
from bayeswood.schema.columns import Column
from bayeswood.schema.kinds import DATE, TIME_OF_DAY
from bayeswood.schema.table import Table

LEAST_ROWS = 3  # what fewer rows have may point to a person
FEW_LEVELS = 50  # a list of no more is taken for categories, which name nobody
_SLACK = 0.01  # the share of the rows by which a quantile may move to reach a round number
_OFF_CENTRE = math.pi / 6.4  # about a half, with digits that no row's value shares
_HOUR = 3600


def is_many_valued(column: Column) -> bool:
    """Whether the column's rare levels are to be pooled."""
    return column.pooled or len(column.levels or ()) > FEW_LEVELS


def are_counts(table: Table, is_survey: bool) -> bool:
    """Whether each weight is that many rows. If not, a row is one row whatever it weighs.

    Weights that follow from the class alone weigh a sample back, and count nobody.
    """
    weights = table.weights
    if is_survey or weights.min() == weights.max():
        return not is_survey and float(weights[0]).is_integer()
    if (weights != np.rint(weights)).any():
        return False
    if table.schema.target is None:
        return True
    by_class = np.zeros(table.schema.class_column.size + 1)
    by_class[table.labels] = weights
    return bool((by_class[table.labels] != weights).any())


def without_rare(column: Column, n_rows: Floats, kept: Collection[Level] = ()) -> Column:
    """The column with its rare levels pooled, but for those `kept`. Each level has `n_rows`."""
    if not is_many_valued(column):
        return column
    is_kept = n_rows[: column.size] >= LEAST_ROWS
    if kept:
        is_kept |= np.array(list(map(set(kept).__contains__, column.levels or ())))
    if is_kept[: len(column.own_levels)].all():
        return column
    return column.pooling(np.flatnonzero(is_kept).tolist())


class SortedValues:
    """A column's finite values in `rising` order, and the round numbers that may stand for them.

    With no `weights`, each weighs 1. A weight of 1 is `rows_per_weight` rows, or is no count if 0.
    """

    def __init__(
        self, column: Column, rising: Floats, weights: Floats | None, rows_per_weight: float
    ) -> None:
        self._column, self._rows_per_weight = column, rows_per_weight
        # One value at a time, a memory view is several times quicker to search than an array.
        self.rising: Any = np.ascontiguousarray(rising).data
        self._reached: Any = range(len(rising) + 1)
        if weights is not None:
            self._reached = np.append(0, weights.cumsum()).data

    def median(self) -> float:
        """The value at which half of the weight is reached."""
        return self._at(self._reached[-1] / 2)

    def is_rare(self, value: float) -> bool:
        """Whether it is the value of some rows, but of too few."""
        return self._is_rare(value, bisect_right(self.rising, value))

    def span(self) -> tuple[float, float]:
        """The least and the greatest value, each rounded outwards if it is rare."""
        low, high = self.rising[0], self.rising[-1]
        width = high - low
        if low and self.is_rare(low):
            low = _rounded_out(math.nextafter(low, -math.inf), width, -1, self._column)
        if high and self.is_rare(high):
            high = _rounded_out(math.nextafter(high, math.inf), width, 1, self._column)
        return low, high

    def round_cut(self, value: float, above: float = -math.inf, below: float = math.inf) -> float:
        """A cut at about `value` that is no rare value. It stays `above` one and `below` another.

        If `below` is the very next value, no row changes sides.
        """
        rising, end = self.rising, bisect_right(self.rising, value)
        if end == len(rising) or not self._is_rare(value, end):
            return value
        low, high = value, rising[end]
        if high < below:
            reached, slack = self._reached[end], _SLACK * self._reached[-1]
            low = min(max(self._at(reached - slack), above), value)
            high = max(min(self._at(reached + slack), below), high)
        for cut in _round_numbers(low, high, self._column):
            if low < cut < high and not self.is_rare(cut):
                return cut
        return value

    def _is_rare(self, value: float, end: int) -> bool:
        """The values before `end` are those up to `value`."""
        if not end or self.rising[end - 1] != value:
            return False
        first = bisect_left(self.rising, value, max(end - LEAST_ROWS, 0), end)
        weight: float = self._reached[end] - self._reached[first]
        return end - first < LEAST_ROWS and weight * self._rows_per_weight < LEAST_ROWS

    def _at(self, weight: float) -> float:
        is_counted = isinstance(self._reached, range)
        n_first = math.ceil(weight) if is_counted else bisect_left(self._reached, weight)
        value: float = self.rising[min(max(n_first, 1), len(self.rising)) - 1]
        return value


def outwards(low: float, high: float) -> tuple[float, float]:
    """A range with round ends that holds this one. A single value stays as it is."""
    if low == high:
        return low, high
    return _rounded_out(low, high - low, -1, None), _rounded_out(high, high - low, 1, None)


def _rounded_out(end: float, width: float, sign: int, column: Column | None) -> float:
    """The first round number from `end` on, upwards or downwards by `sign`. It never passes 0."""
    months = 12 if width > 5 * 365 else 1
    if column and column.kind is DATE and (day := _calendar_start(end, months, sign)) is not None:
        return day
    if column and column.kind is TIME_OF_DAY and 0 <= end < 1:
        hours = sign * math.ceil(sign * end * DAY_SECONDS / _HOUR + 1e-9)
        return max(min(hours * _HOUR, DAY_SECONDS - 1) / DAY_SECONDS, end if sign > 0 else 0)
    size = min(width, max(abs(end), width / 50)) / 10 or abs(end) / 10
    if not 1e-300 < size < 1e300:
        return end
    power = math.floor(math.log10(size))
    digit = 5 if size >= 5 * 10.0**power else 2 if size >= 2 * 10.0**power else 1
    times = math.floor(sign * end / (digit * 10.0**power))
    for n in range(times, times + 3):
        if (number := float(f"{n * digit}e{power}")) >= sign * end:  # 0.3, where 3 * 0.1 is not
            return sign * number + 0.0
    return end


def _calendar_start(days: float, step: int, sign: int) -> float | None:
    """The first day of the period of `step` months that holds a day, or of the next period."""
    try:
        day = date.fromisoformat(date_text(math.floor(days))[:10])
        months = ((day.year * 12 + day.month - 1) // step + (sign > 0)) * step
        return days_of(date(months // 12, months % 12 + 1, 1))
    except (ValueError, OverflowError):
        return None


def _round_numbers(low: float, high: float, column: Column) -> Iterator[float]:
    """Numbers near the middle of two, the roundest first. A date is the last of a year or month."""
    if not 1e-290 < high - low < 1e290:
        return
    near = low + (high - low) * _OFF_CENTRE
    if column.kind is DATE:
        starts = (_calendar_start(near, months, side) for months in (12, 1) for side in (-1, 1))
        yield from (start - 1 for start in starts if start is not None)
    if column.kind is TIME_OF_DAY and 0 <= near < 1:
        yield from (round(near * DAY_SECONDS / s) * s / DAY_SECONDS for s in (_HOUR, 900, 60, 1))
    first = -math.ceil(math.log10(high - low))
    for digits in range(first, first + 8):
        yield round(near, digits) + 0.0
