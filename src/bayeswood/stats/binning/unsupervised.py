"""Cuts that do not look at the class, placed as Weka's Discretize filter places them."""

import math
import sys

import numpy as np

from bayeswood.base.arrays import Floats, sorted_set
from bayeswood.kernels.binning import count_runs, equal_frequency_gaps
from bayeswood.kernels.hash_tables import sum_by_number

_QUICKLY_SORTED = 2000  # so few values are in order before a hash table is even cleared


def equal_width(values: Floats, bins: int) -> Floats:
    """Cuts at equal steps between the least and the greatest finite value."""
    known = values[np.isfinite(values)]
    if not len(known):
        return np.empty(0)
    low, high = float(known.min()), float(known.max())
    width = (high - low) / bins if high - low < np.inf else high / bins - low / bins
    cuts = sorted_set(low + np.arange(1, bins) * width)
    return cuts[cuts < high]


def equal_frequency(values: Floats, weights: Floats, bins: int) -> Floats:
    """Cuts halfway between distinct values, for bins of about equal weight. Not quantiles."""
    distinct, totals = weight_by_value(values, weights)
    gaps = np.empty(bins, np.intp)
    gaps = gaps[: equal_frequency_gaps(totals, bins, gaps)]
    return midpoints(distinct[gaps], distinct[gaps + 1])


def weight_by_value(values: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The distinct known values in rising order, and the weight of each."""
    if len(values) > _QUICKLY_SORTED and (few := sum_by_number(values, weights)):
        order = np.argsort(few[0])
        return few[0][order], few[1][order]
    if (weights == 1).all():  # sorting values is several times faster than sorting rows
        return rows_by_value(values)
    distinct, places = np.unique(values + 0.0, return_inverse=True)
    n_known = int(np.searchsorted(distinct, np.nan))
    return distinct[:n_known], np.bincount(places, weights)[:n_known].astype(np.float64)


def rows_by_value(values: Floats) -> tuple[Floats, Floats]:
    """The distinct known values in rising order, and how many rows have each."""
    rising, totals = values + 0.0, np.empty(len(values))  # a copy, with one of the two zeros
    rising.sort()
    n_known = count_runs(rising[: rising.searchsorted(np.nan)], totals)
    return rising[:n_known], totals[:n_known]


def midpoints(low: Floats, high: Floats) -> Floats:
    """Halfway from `low` to `high`, or `low` where no number lies between them.

    There is no halfway to infinity, so a round number parts it from its finite neighbour.
    """
    with np.errstate(invalid="ignore"):
        middle = low / 2 + high / 2  # the same as (low + high) / 2, but it cannot overflow
    cuts = np.where((low <= middle) & (middle < high), middle, low)
    for at in np.flatnonzero(~np.isfinite(middle)):
        cuts[at] = _past(low[at]) if high[at] == np.inf else 0 - _past(-high[at])
    return cuts


def bounded(rising: Floats) -> Floats:
    """Distinct rising values, with a round number beyond the others in place of each infinity."""
    if not len(rising) or np.isfinite(rising[[0, -1]]).all():
        return rising
    finite = rising[np.isfinite(rising)]
    largest = min(2 * _past(np.abs(finite).max(initial=0)), sys.float_info.max)
    return rising.clip(-largest, largest)


def clipped(values: Floats) -> Floats:
    """For sums and products: an infinity is the extreme finite value, and a missing value is 0."""
    if (is_finite := np.isfinite(values)).all():
        return values.copy()
    finite = values[is_finite]
    low, high = (finite.min(), finite.max()) if len(finite) else (0, 0)
    return np.nan_to_num(values, neginf=low, posinf=high)


def _past(value: float) -> float:
    """The first of 0 and the powers of ten that is above a value."""
    if value <= 0:
        return float(value == 0)
    return min(float(f"1e{math.floor(math.log10(value)) + 1}"), sys.float_info.max)
