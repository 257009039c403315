"""Cuts moved to round numbers nearby."""

import numpy as np

from bayeswood.schema.columns import Column
from bayeswood.schema.table import Table
from bayeswood.stats.binning.unsupervised import weight_by_value

_SLACK = 0.1  # of the smaller of its two bins, which a cut may move by


def with_rounded_cuts(column: Column, table: Table) -> Column:
    """The binned column, with bins of about the same sizes and one kind of bracket."""
    values, weights = weight_by_value(table.real_numbers(column.name), table.weights)
    below, cuts = weights.cumsum(), np.array(column.cuts or ())
    gaps = np.searchsorted(values, cuts, "right") - 1
    sizes = np.diff([0, *below[gaps], weights.sum()])
    rounded = []
    for cut, gap, slack in zip(cuts, gaps, _SLACK * np.minimum(sizes[:-1], sizes[1:]), strict=True):
        near = np.flatnonzero(np.abs(below[:-1] - below[gap]) <= slack)
        ends = float(values[near[0]]), float(values[near[-1] + 1])
        rounded.append(column.quantity.round_between(*ends) if np.isfinite(ends).all() else cut)
    rising = sorted(set(rounded))
    return column.binned(rising, rising if column.kind.is_moment else ())
