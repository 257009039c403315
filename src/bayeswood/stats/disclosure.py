"""Disclosure control: which levels and numbers of the rows a model or a report may hold.

docs/privacy.md states the rule.
"""

import math
from collections.abc import Collection, Iterator
from datetime import date
from itertools import chain, count, islice

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.cells.clock import DAY_SECONDS
from bayeswood.cells.dates import date_text, days_of
from bayeswood.cells.values import Level
from bayeswood.schema.columns import Column
from bayeswood.schema.table import Table

LEAST_ROWS = 3  # what fewer rows have may point to a person
FEW_LEVELS = 50  # a list of no more is taken for categories, which name nobody
_SLACK = 0.01  # the share of the rows by which a quantile may move to reach a round number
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
    """A column's known values in `rising` order, and the round numbers that may stand for them.

    With no `weights`, each weighs 1. A weight of 1 is `rows_per_weight` rows, or is no count if 0.
    """

    def __init__(
        self, column: Column, rising: Floats, weights: Floats | None, rows_per_weight: float
    ) -> None:
        self._column, self.rising, self._rows_per_weight = column, rising, rows_per_weight
        self._reached = None if weights is None else np.append(0, weights.cumsum())

    def median(self) -> float:
        """The value at which half of the weight is reached."""
        return self._at(self._weight_of(len(self.rising)) / 2)

    def is_rare(self, value: float) -> bool:
        """Whether it is the value of some rows, but of too few."""
        first, end = self.rising.searchsorted((value, math.nextafter(value, math.inf))).tolist()
        weight = self._weight_of(end) - self._weight_of(first)
        return 0 < max(end - first, weight * self._rows_per_weight) < LEAST_ROWS

    def span(self) -> tuple[float, float]:
        """The least and the greatest value, each rounded outwards if it is rare."""
        ends = float(self.rising[0]), float(self.rising[-1])
        beyond = math.nextafter(ends[0], -math.inf), math.nextafter(ends[1], math.inf)
        low, high = (
            _rounded_out(past, ends[1] - ends[0], sign, self._column)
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
        offered = chain(_round_moments(value, self._column), _round_numbers(value, high - low))
        return next((cut for cut in offered if low < cut < high and not self.is_rare(cut)), value)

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
    months = 12 if width > 5 * 365 else 1
    if column and column.date and (day := _calendar_start(end, months, sign)) is not None:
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


def _calendar_start(days: float, step: int, sign: int) -> float | None:
    """The first day of the period of `step` months that holds a day, or of the next period."""
    try:
        day = date.fromisoformat(date_text(math.floor(days))[:10])
        months = ((day.year * 12 + day.month - 1) // step + (sign > 0)) * step
        return days_of(date(months // 12, months % 12 + 1, 1))
    except (ValueError, OverflowError):
        return None


def _round_moments(near: float, column: Column) -> Iterator[float]:
    """The last days of years and months, or the round times of day, on each side of one."""
    if column.date:
        starts = (_calendar_start(near, months, side) for months in (12, 1) for side in (-1, 1))
        yield from (start - 1 for start in starts if start is not None)
    if column.clock and 0 <= near < 1:
        for step in (_HOUR, 900, 300, 60, 1):
            last = near * DAY_SECONDS // step * step
            yield from (last / DAY_SECONDS, (last + step) / DAY_SECONDS)


def _round_numbers(near: float, reach: float) -> Iterator[float]:
    """Numbers on each side of one, the roundest first, from about `reach` away."""
    for digit, power in islice(_units(10 * reach), 24) if 1e-290 < reach < 1e290 else ():
        times = math.floor(near / _multiple(1, digit, power))
        yield from (_multiple(times, digit, power), _multiple(times + 1, digit, power))


def _units(size: float) -> Iterator[tuple[int, int]]:
    """Falling units such as 5, 2, 1 and 0.5, each as a digit and a power of ten."""
    powers = count(math.floor(math.log10(size)), -1)
    return ((digit, power) for power in powers for digit in (5, 2, 1))


def _multiple(times: int, digit: int, power: int) -> float:
    return float(f"{times * digit}e{power}")  # 0.3, where 3 * 0.1 is not
