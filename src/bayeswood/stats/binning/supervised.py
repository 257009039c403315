"""Cuts that follow the class: Fayyad and Irani's MDL, Kerber's ChiMerge and Holte's 1R."""

from typing import NamedTuple

import numpy as np

from bayeswood.base.arrays import Floats, Indices
from bayeswood.base.messages import BayeswoodError
from bayeswood.base.phrases import Remedy
from bayeswood.base.work import cancel_flag, check_cancelled
from bayeswood.kernels.supervised_cuts import chi_merge, group_rows, mdl_openings, one_r_buckets
from bayeswood.schema.table import Table
from bayeswood.stats.binning.unsupervised import midpoints
from bayeswood.stats.counts import MOST_CELLS

ONE_R_BUCKET = 6  # Holte's, and Weka's default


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


def _by_value(table: Table, name: str, joins_runs: bool = False) -> _Groups:
    """A group for each known value; with `joins_runs`, for each run of values of one class."""
    values, n_classes = table.numbers(name), len(table.schema.classes)
    order = np.argsort(values)[: np.count_nonzero(values == values)]
    lows, highs, weights = np.empty((3, len(order) + 1))
    starts, labels = np.empty((2, len(order) + 1), np.intp)
    rows, entry_of = (
        (values[order], table.labels[order], table.weights[order]),
        np.full(n_classes, -1, np.intp),
    )
    size = group_rows(*rows, joins_runs, entry_of, lows, highs, starts, labels, weights)
    entries = slice(starts[size])
    return _Groups(
        lows[:size], highs[:size], starts[: size + 1], labels[entries], weights[entries], n_classes
    )


def mdl(table: Table, name: str) -> Floats:
    """Cut where the entropy falls most, again and again, while the gain pays for the cut."""
    # The best cut never falls inside a run of one class (Fayyad and Irani, 1992).
    groups = _by_value(table, name, joins_runs=True)
    opens, by_class = np.zeros(len(groups.lows), np.uint8), np.zeros((groups.n_classes, 2))
    below, above = np.empty((2, len(opens), 3))
    mdl_openings(
        groups.starts, groups.labels, groups.weights, by_class, below, above, opens, cancel_flag()
    )
    check_cancelled()
    return groups.cuts(opens.nonzero()[0])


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
            "ChiMerge would need {size:,} cells for the {n_values:,} values of {name!r}, and the "
            "limit is {most:,}. Round that column, or use {binning}.",
            size=size * n_classes,
            n_values=size,
            name=name,
            most=MOST_CELLS,
            binning=Remedy("binning", "mdl", of_method=True),
        )
    counts = np.zeros((size, n_classes))
    counts[groups.owners, groups.labels] = groups.weights
    leaves, places = 1 << (size - 1).bit_length(), np.arange(size, dtype=np.intp)
    least = np.full(2 * leaves, np.inf)
    threshold = min(chdtri(n_classes - 1, significance), np.finfo(float).max)
    chi_merge(counts, threshold, places - 1, places + 1, least, cancel_flag())
    check_cancelled()
    return groups.cuts(np.flatnonzero(np.isfinite(least[leaves:])))
