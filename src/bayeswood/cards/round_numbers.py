"""Cuts and steps that are easy to read and to work with."""

import math
from datetime import date
from decimal import Decimal

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.cells.clock import DAY_SECONDS
from bayeswood.cells.dates import date_text, days_of
from bayeswood.schema.columns import Column

FEW_VALUES = 24
_QUANTILES = np.array([0.005, 0.015, *np.linspace(0.035, 0.965, FEW_VALUES), 0.985, 0.995])


def with_round_cuts(column: Column, values: Floats, weights: Floats) -> Column:
    """The column, cut between its quantiles. Its distinct `values` rise, and have `weights`."""
    if len(values) > FEW_VALUES:
        # A value that most rows have, such as 0, must leave some cuts for the others.
        for _ in range(3):
            weights = np.minimum(weights, weights.sum() / FEW_VALUES * 2)
        shares = (weights.cumsum() / weights.sum()).round(9)
        values = np.unique(values[np.searchsorted(shares, _QUANTILES)])
    gaps = list(zip(values[:-1].tolist(), values[1:].tolist(), strict=True))
    if column.date:
        days = [_first_day(low, high) for low, high in gaps]
        return column.binned(days, days)
    if column.clock:
        times = sorted({_round_time(low, high) for low, high in gaps})
        return column.binned(times, times)
    return column.binned(roundest(low, high) for low, high in gaps)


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


def round_steps(span: float, most: int, whole: bool) -> list[float]:
    """The round steps, largest first, of which from 2 to `most` fit in `span`."""
    top = Decimal(repr(span)).adjusted()
    sizes = ("5", "2.5", "2", "1")
    steps = (float(Decimal(n).scaleb(power)) for power in range(top, top - 4, -1) for n in sizes)
    return [s for s in steps if 2 <= span / s + 1e-9 <= most + 0.5 and not (whole and s % 1)]
