"""How much a column tells about the target, and whether that is too much to be true."""

import math
from collections.abc import Iterator

import numpy as np

from bayeswood.base.arrays import Floats, Ints, sorted_set
from bayeswood.cells.arrow import recoded
from bayeswood.kernels.counts import add_counts
from bayeswood.schema.columns import Column
from bayeswood.schema.table import Table, bins_of
from bayeswood.stats.binning.unsupervised import rows_by_value
from bayeswood.stats.findings.finding import Finding
from bayeswood.stats.information import entropy, mutual_information

_ENOUGH_ROWS = 30
_FEW_ROWS, _FIRST_LOOK = 500, 2000
_BINS = 50
_FEW_CODES = 100
_MANY_GROUPS = 25  # more than a numeric column's bins can be
_LEAK_SHARE = 0.98


def leak_in(table: Table, column: Column) -> Iterator[Finding]:
    """A finding, if the column gives the target away."""
    if table.schema.target is None or len(table) < _ENOUGH_ROWS:
        return
    # Each error leaves at least two bits unexplained, which nearly always settles it.
    most_bits = table.weights.sum() * math.log2(table.schema.class_column.size)
    most_errors = (1 - _LEAK_SHARE) * most_bits / 2
    if column.kind.is_quantity and _least_errors(table, column) > most_errors:
        return
    codes = _runs(table, column) if column.kind.is_quantity else table.codes(column.name)
    counts = _by_class(table, codes)
    if counts.sum() - counts.max(axis=1).sum() > most_errors:
        return
    # Many small groups are pure by chance.
    if np.count_nonzero(counts.any(axis=1)) > len(table) / 5:
        return
    if (share := information_share(table, codes)) >= _LEAK_SHARE:
        yield Finding("leak", column.name, {"share": share}, True)


def _least_errors(table: Table, column: Column) -> float:
    """A weight that the bins of `_runs` cannot but get wrong, from the first rows alone.

    Of two neighbours that differ in class, one is an error, unless a cut parts them.
    """
    labels = table.labels[np.argsort(table.numbers(column.name)[:_FIRST_LOOK])]
    n_pairs = np.count_nonzero(labels[:-1:2] != labels[1::2])
    most_cuts = 3 * _BINS + table.schema.class_column.size
    return float((n_pairs - most_cuts) * table.weights[:_FIRST_LOOK].min())


def _runs(table: Table, column: Column) -> Ints:
    """Bins whose cuts follow the class, if so few will do; otherwise bins of equal size."""
    values = table.numbers(column.name)
    for some in (values[:_FEW_ROWS], values):  # a few rows nearly always settle it
        order = np.argsort(some)[: np.count_nonzero(some == some)]
        changes = np.flatnonzero(np.diff(table.labels[order]))
        if len(changes) > table.schema.class_column.size:
            return binned(values, min(_BINS, len(table) // 10))
    return bins_of(values, Column("").binned(sorted_set(values[order][changes])))


def binned(values: Floats, bins: int) -> Ints:
    """Codes for about `bins` bins of equal size, and one more for the missing values.

    A value that would fill a bin has one to itself, and the other values share `bins` more.
    """
    distinct, uses = rows_by_value(values)
    heavy = np.flatnonzero(uses * bins > uses.sum())
    uses[heavy] = 0
    ends = [heavy, heavy[heavy > 0] - 1]
    if total := int(uses.sum()):
        ranks = (np.arange(1, bins) * total // bins - 1) % total
        ends.append(np.searchsorted(np.cumsum(uses), ranks, side="right"))
    return bins_of(values, Column("").binned(sorted_set(distinct[np.concatenate(ends)])))


def information_share(table: Table, codes: Ints) -> float:
    """The share of the target's entropy that `codes` removes. Missing is a value like another."""
    counts = _by_class(table, codes)
    total = float(entropy(counts.sum(axis=0)))
    return min(1.0, max(0.0, float(mutual_information(counts)) / total)) if total > 1e-12 else 0.0


def information_beyond_chance(table: Table, codes: Ints) -> float:
    """`information_share`; for many codes, less what they give when shuffled among the rows.

    Small groups are pure by chance, so an identifier would otherwise seem to tell everything.
    """
    share = information_share(table, codes)
    if np.count_nonzero(np.bincount(codes)) <= _MANY_GROUPS:
        return share
    return max(share - information_share(table, np.random.default_rng(0).permutation(codes)), 0.0)


def _by_class(table: Table, codes: Ints) -> Floats:
    """The weights, of shape (codes, classes). Of many codes, only the used ones have a row."""
    if codes.max() > _FEW_CODES:
        codes = recoded(codes, np.cumsum(np.bincount(codes) > 0) - 1)
    counts = np.zeros((codes.max() + 1, table.schema.class_column.size))
    add_counts(codes, table.labels, table.weights, counts)
    return counts
