"""Disclosure control: which levels and numbers of the rows a model or a report may hold.

docs/privacy.md states the rule.
"""

import math
from collections.abc import Collection, Iterator
from datetime import date
from itertools import count

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.cells.clock import DAY_SECONDS
from bayeswood.cells.dates import date_text, days_of
from bayeswood.cells.values import Level
from bayeswood.schema.columns import Column

LEAST_ROWS = 3  # what fewer rows have may point to a person
FEW_LEVELS = 50  # a list of no more is taken for categories, which name nobody
_SLACK = 0.01  # the share of the rows by which a quantile may move to reach a round number
_HOUR = 3600


def is_many_valued(column: Column) -> bool:
    """Whether the column's rare levels are to be pooled."""
    return column.pooled or len(column.levels or ()) > FEW_LEVELS


def are_counts(weights: Floats, is_survey: bool) -> bool:
    """Whether each weight is that many rows. If not, a row is one row whatever it weighs."""
    return not is_survey and bool((weights == np.rint(weights)).all())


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
    """A column's known values in `rising` order, and the round numbers that may stand for them.

    With no `weights`, each weighs 1. A weight of 1 is `rows_per_weight` rows, or is no count if 0.
    """

    def __init__(self, rising: Floats, weights: Floats | None, rows_per_weight: float) -> None:
        self.rising, self._rows_per_weight = rising, rows_per_weight
        self._reached = None if weights is None else np.append(0, weights.cumsum())

    def median(self) -> float:
        """The value at which half of the weight is reached."""
        return self._at(self._weight_of(len(self.rising)) / 2)

    def is_rare(self, value: float) -> bool:
        """Whether it is the value of some rows, but of too few."""
        first, end = self.rising.searchsorted((value, math.nextafter(value, math.inf))).tolist()
        weight = self._weight_of(end) - self._weight_of(first)
        return 0 < max(end - first, weight * self._rows_per_weight) < LEAST_ROWS

    def span(self, column: Column) -> tuple[float, float]:
        """The least and the greatest value, each rounded outwards if it is rare."""
        ends = float(self.rising[0]), float(self.rising[-1])
        beyond = math.nextafter(ends[0], -math.inf), math.nextafter(ends[1], math.inf)
        low, high = (
            _rounded_out(past, ends[1] - ends[0], sign, column)
            if end and self.is_rare(end)
            else end
            for end, past, sign in zip(ends, beyond, (-1, 1), strict=True)
        )
        return low, high

    def round_cut(self, value: float, above: float = -math.inf, below: float = math.inf) -> float:
        """A cut at about `value` that is no rare value. It stays `above` one and `below` another.

        If `below` is the very next value, no row changes sides.
        """
        if not self.is_rare(value):
            return value
        end = int(self.rising.searchsorted(value, "right"))
        low, high = value, float(self.rising[min(end, len(self.rising) - 1)])
        if high < below:
            reached, slack = self._weight_of(end), _SLACK * self._weight_of(len(self.rising))
            low = min(max(self._at(reached - slack), above), value)
            high = max(min(self._at(reached + slack), below), high)
        found = (cut for cut in _between(low, high, value) if not self.is_rare(cut))
        return next(found, value)

    def _weight_of(self, n_first: int) -> float:
        return n_first if self._reached is None else float(self._reached[n_first])

    def _at(self, weight: float) -> float:
        if self._reached is None:
            place = math.ceil(weight)
        else:
            place = int(self._reached.searchsorted(weight))
        return float(self.rising[min(max(place, 1), len(self.rising)) - 1])


def outwards(low: float, high: float) -> tuple[float, float]:
    """A range with round ends that holds this one. A single value stays as it is."""
    if low == high:
        return low, high
    return _rounded_out(low, high - low, -1, None), _rounded_out(high, high - low, 1, None)


def _rounded_out(end: float, width: float, sign: int, column: Column | None) -> float:
    """The first round number from `end` on, upwards or downwards by `sign`. It never passes 0."""
    if column and column.date and (day := _calendar_end(end, width, sign)) is not None:
        return day
    if column and column.clock and 0 <= end < 1:
        hours = sign * math.ceil(sign * end * DAY_SECONDS / _HOUR + 1e-9)
        return max(min(hours * _HOUR, DAY_SECONDS - 1) / DAY_SECONDS, end if sign > 0 else 0)
    size = min(width, max(abs(end), width / 50)) / 10 or abs(end) / 10
    if not 1e-300 < size < 1e300:
        return end
    digit, power = next(unit for unit in _units(size) if _multiple(1, *unit) <= size * 1.001)
    times = math.floor(sign * end / _multiple(1, digit, power))
    beyond = (_multiple(sign * n, digit, power) for n in range(times, times + 3))
    return next((number for number in beyond if sign * number >= sign * end), end)


def _calendar_end(end: float, width: float, sign: int) -> float | None:
    """The first day of a month, or of a year if the dates cover several."""
    try:
        day = date.fromisoformat(date_text(math.floor(end))[:10])
        step = 12 if width > 5 * 365 else 1
        months = ((day.year * 12 + day.month - 1) // step + (sign > 0)) * step
        return days_of(date(months // 12, months % 12 + 1, 1))
    except (ValueError, OverflowError):
        return None


def _between(low: float, high: float, near: float) -> Iterator[float]:
    """Numbers strictly between two, the roundest first."""
    if not 1e-300 < high - low < 1e300:
        return
    for (digit, power), _ in zip(_units(10 * (high - low)), range(24), strict=False):
        times = math.floor(near / _multiple(1, digit, power))
        for n in (times, times + 1):
            if low < (number := _multiple(n, digit, power)) < high:
                yield number


def _units(size: float) -> Iterator[tuple[int, int]]:
    """Falling units such as 5, 2, 1 and 0.5, each as a digit and a power of ten."""
    powers = count(math.floor(math.log10(size)), -1)
    return ((digit, power) for power in powers for digit in (5, 2, 1))


def _multiple(times: int, digit: int, power: int) -> float:
    return float(f"{times * digit}e{power}")  # 0.3, where 3 * 0.1 is not
