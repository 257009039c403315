"""The cells that attributes are cut into, and the rows on which weights are fitted."""

import hashlib
from collections.abc import Sequence
from functools import cached_property
from typing import TypeAlias

import numpy as np

from bayeswood.base.arrays import Floats, Indices, Ints
from bayeswood.base.options import Names
from bayeswood.base.work import parallel_map
from bayeswood.datasets.source import draws
from bayeswood.kernels.binning import equal_frequency_gaps
from bayeswood.kernels.cell_sums import kernel_smooth
from bayeswood.schema.columns import Column, Schema
from bayeswood.schema.table import Table
from bayeswood.stats.binning.unsupervised import clipped, midpoints, weight_by_value
from bayeswood.stats.copies import row_hashes
from bayeswood.stats.ridge import indicators

MOST_SMOOTHED = 256  # if a user asks for more bins, they are treated as levels

Scope: TypeAlias = tuple[int, ...]  # rising places among the attributes


def balanced_rows(table: Table, most: int, seed: int) -> Indices | slice:
    """At most `most` rows. Only the larger classes are thinned, so that a rare one stays whole."""
    if len(table) <= most:
        return slice(None)
    sizes = np.sort(np.bincount(table.labels))
    limit = ((most - sizes.cumsum() + sizes) // np.arange(len(sizes), 0, -1)).max()
    shuffled = np.random.RandomState(seed).permutation(len(table))
    labels = table.labels[shuffled]
    return np.sort(np.concatenate([shuffled[labels == code][:limit] for code in range(len(sizes))]))


def with_bins(table: Table, schema: Schema, bins: int) -> Schema:
    """`schema` with cuts for each numeric column that has none."""

    def cut(column: Column) -> Column:
        values, weights = weight_by_value(table.real_numbers(column.name), table.weights)
        gaps = _gaps(weights, bins)
        below, above = values[gaps], values[gaps + 1]
        cuts = np.asarray(midpoints(below, above))
        short = np.array([float(f"{cut:.14g}") for cut in cuts])  # 0.285, not 0.28500000000000003
        return column.binned(np.where((below <= short) & (short < above), short, cuts))

    uncut = [column for column in schema.attributes if not column.is_coded]
    return schema.replacing({c.name: c for c in parallel_map(cut, uncut, len(table) * len(uncut))})


def _gaps(weights: Floats, bins: int) -> Indices:
    """After which values to cut: after all if there are few, otherwise into equal weights."""
    if len(weights) <= bins:
        return np.arange(len(weights) - 1)
    gaps = np.empty(bins, np.intp)
    # Rounding keeps a tie a tie when survey weights come on another scale.
    return gaps[: equal_frequency_gaps(weights.round(9), bins, gaps)]


def cells_of(table: Table, names: Names) -> Ints:
    """Each row's place in the flattened grid of these attributes."""
    cells = table.codes(names[0])
    for name in names[1:]:
        cells = cells * (table.schema[name].size + 1) + table.codes(name)
    return cells


class Axis:
    """One attribute's cells: its levels or bins, any special codes, and then the missing cell.

    Like the missing cell, a special code has no rank and no neighbours.
    """

    def __init__(self, table: Table, column: Column) -> None:
        self.name, self.size = column.name, column.size + 1
        self.is_quantity, self.n_bins = column.kind.is_quantity, column.n_bins
        self.is_ordered = 2 < column.n_bins <= MOST_SMOOTHED
        self.codes = table.codes(column.name)
        self.weights = np.bincount(self.codes, table.weights, self.size).astype(np.float64)
        self._kernel_weights: dict[float, Floats] = {}
        if self.is_quantity:
            known = self.weights[: self.n_bins]
            self.ranks = (known.cumsum() - known / 2) / (known.sum() or 1)
            values = clipped(table.real_numbers(column.name))
            values /= np.abs(values).max() or 1  # so that no square overflows
            sums = np.bincount(self.codes, table.weights * values, self.size)[: self.n_bins]
            self.line = self.standardised(sums / np.where(known > 0, known, 1))

    def standardised(self, values: Floats) -> Floats:
        """A value per bin, brought to mean 0 and variance 1 over the rows; empty cells get 0."""
        known = self.weights[: self.n_bins]
        shares = known / (known.sum() or 1)
        centred = np.where(shares > 0, values - (shares * values).sum(), 0)
        spread = np.sqrt((shares * centred**2).sum())
        scaled = centred / spread if spread > 1e-14 else 0 * centred
        return np.append(scaled, np.zeros(self.size - self.n_bins))

    def kernel_weights(self, width: float) -> Floats:
        """How much of each cell is added to each other when smoothing; 1 for a cell itself."""
        if width not in self._kernel_weights:
            places = (self.ranks + (np.arange(self.n_bins) + 0.5) / self.n_bins) / 2
            distances = np.abs(places[:, None] - places) / width
            kernel_weights, bins = np.eye(self.size), slice(self.n_bins)
            kernel_weights[bins, bins] = np.exp(-(distances**2) / 2) * (distances < 4.4)
            self._kernel_weights[width] = kernel_weights
        return self._kernel_weights[width]

    def coarse(self, bins: int) -> Ints:
        """Each cell's code when the bins are merged into at most `bins`. Levels stay apart."""
        cells = np.arange(self.size, dtype=np.int32)
        if not self.is_quantity:
            return cells
        gaps = np.append(_gaps(self.weights[: self.n_bins], bins), cells[self.n_bins - 1 : -1])
        return np.searchsorted(gaps, cells).astype(np.int32)


def kernel_smoothed(sums: Floats, axes: Sequence[Axis], width: float) -> Floats:
    """`sums`, of shape (cells, any), with each cell given a share of its neighbours."""
    result, outer = sums, 1
    for axis in axes:
        if axis.is_ordered:
            result = kernel_smooth(result.reshape(outer, axis.size, -1), axis.kernel_weights(width))
        outer *= axis.size
    return result.reshape(sums.shape)


class Sample:
    """Binned rows, out of a source whose classes weigh `totals`.

    `own` and `units` are as in `Independent`, and `totals` is in those units. `base_rates` is what
    the odds of each class are multiplied by in the end, to give them their weights back.
    Only the `present` classes take part, and `labels` numbers those from 0.
    Two classes share one logit, which belongs to the second; more have one each. `targets`
    has the shape (logits, rows).
    """

    def __init__(self, table: Table, totals: Floats, own: Floats, units: Floats) -> None:
        self.own, self.units, self.base_rates = own, units, units / units.max()
        present = np.flatnonzero(totals)
        self.table, self.totals, self.present, self.weights = table, totals, present, table.weights
        self.labels = np.searchsorted(present, table.labels).astype(np.int32)
        self.logits = present[1:] if len(present) == 2 else present
        self.targets = indicators(table.labels, present)
        sampled = np.bincount(self.labels, self.weights, len(present))
        sampled = np.where(sampled > 0, sampled, np.minimum(totals[present], 0.5))
        self.log_prior = self.as_logits(np.log(sampled))
        # Thinning some classes shifts the scores by a constant, and changes nothing else.
        self.shift = self.log_prior - self.as_logits(np.log(totals[present]))
        columns = table.schema.attributes
        self.axes = parallel_map(lambda c: Axis(table, c), columns, len(table) * len(columns))

    @cached_property
    def draws(self) -> Floats:
        """A number from 0 up to 1 for each row, which does not depend on the order of the rows."""
        return draws(0, 0, row_hashes(self.table, self.names(tuple(self.distinct))))

    def as_logits(self, scores: Floats) -> Floats:
        """Scores of the present classes, on the last axis, as logits."""
        if len(self.present) == 2:
            return np.diff(scores)
        return scores - scores.mean(axis=-1, keepdims=True)

    @cached_property
    def distinct(self) -> list[int]:
        """The places of the attributes that vary and do not repeat an earlier one."""
        first: dict[tuple[bool, bytes], int] = {}
        for place, axis in enumerate(self.axes):
            if np.count_nonzero(axis.weights) > 1:
                first.setdefault((axis.is_ordered, hashlib.sha256(axis.codes.data).digest()), place)
        return list(first.values())

    def names(self, scope: Scope) -> Names:
        return tuple(self.axes[place].name for place in scope)

    def shape(self, scope: Scope) -> tuple[int, ...]:
        return tuple(self.axes[place].size for place in scope)
