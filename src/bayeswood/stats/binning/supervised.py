"""Cuts that follow the class: Fayyad and Irani's MDL, Kerber's ChiMerge and Holte's 1R."""

import math
from typing import NamedTuple

import numpy as np

from bayeswood.base.arrays import Floats, Indices
from bayeswood.base.messages import BayeswoodError, as_typed
from bayeswood.base.work import cancel_flag, check_cancelled
from bayeswood.kernels.supervised_cuts import chi_merge, one_r_buckets, running_entropy
from bayeswood.schema.table import Table
from bayeswood.stats.binning.unsupervised import midpoints
from bayeswood.stats.counts import MOST_CELLS
from bayeswood.stats.information import entropy

ONE_R_BUCKET = 6  # Holte's, and Weka's default
_TIE = 1e-12  # in bits per row


class _Groups(NamedTuple):
    """Class weights in rising groups of values, from `lows` to `highs`, without the empty cells.

    Group `g` holds the entries from `starts[g]` up to `starts[g + 1]`.
    """

    lows: Floats
    highs: Floats
    starts: Indices
    labels: Indices
    weights: Floats
    n_classes: int

    @property
    def owners(self) -> Indices:
        """The group of each entry."""
        return np.repeat(np.arange(len(self.lows)), np.diff(self.starts))

    def cuts(self, opening: Indices) -> Floats:
        """The cuts just below the groups `opening`."""
        return midpoints(self.highs[opening - 1], self.lows[opening])

    def class_weights(self, first: int, end: int) -> Floats:
        entries = slice(self.starts[first], self.starts[end])
        return np.bincount(self.labels[entries], self.weights[entries]).astype(np.float64)


def _entries(
    owners: Indices, labels: Indices, weights: Floats, n_classes: int
) -> tuple[Indices, Indices, Floats, int]:
    cells, places = np.unique(owners * n_classes + labels, return_inverse=True)
    starts = np.append(np.flatnonzero(np.diff(cells // n_classes, prepend=-1)), len(cells))
    return starts, cells % n_classes, np.bincount(places, weights).astype(np.float64), n_classes


def _by_value(table: Table, name: str) -> _Groups:
    values = table.numbers(name)
    known = ~np.isnan(values)
    distinct, owners = np.unique(values[known], return_inverse=True)
    labels, n_classes = table.labels[known].astype(np.intp), len(table.schema.classes)
    return _Groups(distinct, distinct, *_entries(owners, labels, table.weights[known], n_classes))


def _with_pure_runs_joined(groups: _Groups) -> _Groups:
    """The best cut never falls inside a run of one class (Fayyad and Irani, 1992)."""
    only = np.where(np.diff(groups.starts) == 1, groups.labels[groups.starts[:-1]], -1)
    opens = (np.diff(only, prepend=-1) != 0) | (only < 0)
    runs = (np.cumsum(opens) - 1)[groups.owners]
    entries = _entries(runs, groups.labels, groups.weights, groups.n_classes)
    return _Groups(groups.lows[opens], groups.highs[np.roll(opens, -1)], *entries)


def mdl(table: Table, name: str) -> Floats:
    """Cut where the entropy falls most, again and again, while the gain pays for the cut."""
    groups = _with_pure_runs_joined(_by_value(table, name))
    opening: list[int] = []
    waiting = [(0, len(groups.lows))]
    while waiting:
        check_cancelled()
        first, end = waiting.pop()
        if end - first > 1 and (middle := _mdl_split(groups, first, end)):
            opening.append(middle)
            waiting += [(first, middle), (middle, end)]
    return groups.cuts(np.array(sorted(opening), np.intp))


def _mdl_split(groups: _Groups, first: int, end: int) -> int | None:
    starts = groups.starts[first : end + 1]
    below, above = np.empty((2, end - first))
    for backwards, bits in enumerate((below, above)):
        totals, terms = np.zeros((2, groups.n_classes))
        running_entropy(starts, groups.labels, groups.weights, backwards, totals, terms, bits)
    whole = groups.class_weights(first, end)
    n = float(whole.sum())
    left_over = (below[:-1] + above[1:]) / n
    middle = first + 1 + int(np.argmax(left_over <= left_over.min() + _TIE))
    sides = groups.class_weights(first, middle), groups.class_weights(middle, end)
    gain = entropy(whole) - left_over.min()
    cost = math.log2(max(n - 1, 1)) + math.log2(3 ** int(np.count_nonzero(whole)) - 2)
    cost += sum(np.count_nonzero(side) * entropy(side) for side in sides)
    cost -= np.count_nonzero(whole) * entropy(whole)
    return middle if gain > max(cost / n, _TIE) else None


def one_r(table: Table, name: str) -> Floats:
    """Cut where the majority class changes, once it has `ONE_R_BUCKET` rows."""
    groups = _by_value(table, name)
    majority, bucket = np.full(len(groups.lows), -1, np.intp), np.zeros(groups.n_classes)
    one_r_buckets(groups.starts, groups.labels, groups.weights, ONE_R_BUCKET, bucket, majority)
    ends = np.flatnonzero(majority >= 0)
    return groups.cuts(ends[:-1][np.diff(majority[ends]) != 0] + 1)


def chimerge(table: Table, name: str, significance: float) -> Floats:
    """Merge the most alike neighbours until a chi-square test tells every pair apart."""
    from scipy.special import chdtri

    groups = _by_value(table, name)
    size, n_classes = len(groups.lows), groups.n_classes
    if size < 2 or n_classes < 2:
        return np.empty(0)
    if size * n_classes > MOST_CELLS:
        raise BayeswoodError(
            f"ChiMerge would need {size * n_classes:,} cells for the {size:,} values of {name!r}, "
            f"and the limit is {MOST_CELLS:,}. Round that column, or use "
            f"{as_typed('binning', 'mdl', of_method=True)}."
        )
    counts = np.zeros((size, n_classes))
    counts[groups.owners, groups.labels] = groups.weights
    leaves, places = 1 << (size - 1).bit_length(), np.arange(size, dtype=np.intp)
    least = np.full(2 * leaves, np.inf)
    threshold = min(chdtri(n_classes - 1, significance), np.finfo(float).max)
    chi_merge(counts, threshold, places - 1, places + 1, least, cancel_flag())
    check_cancelled()
    return groups.cuts(np.flatnonzero(np.isfinite(least[leaves:])))
