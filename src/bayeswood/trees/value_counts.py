"""Counting the classes for each value of a tree's attributes, which its nodes do not tell."""

import numpy as np
from msgspec.structs import replace

from bayeswood.base.work import parallel_map
from bayeswood.models.trees.tree import Tree, ValueCounts
from bayeswood.schema.columns import Column, Schema
from bayeswood.schema.table import Table
from bayeswood.stats.counts import count
from bayeswood.stats.disclosure import LEAST_ROWS

_MOST_CUTS = 15  # more would draw noise


def with_value_counts(tree: Tree, rows: Table) -> Tree:
    """The tree, with the counts of the `rows` that it was grown on."""
    columns = tree.schema.attributes
    found = parallel_map(lambda c: _counted(tree, c, rows), columns, len(rows) * len(columns))
    return replace(tree, value_counts=dict(zip(tree.schema.places, found, strict=True)))


def _counted(tree: Tree, column: Column, rows: Table) -> ValueCounts:
    """Numbers are cut only where the tree cuts them, so no further value of a row is kept."""
    target = tree.schema.class_column
    if not column.is_coded:
        from_root = tree.threshold[tree.column == tree.schema.places[column.name]]
        column = column.binned(sorted(list(dict.fromkeys(from_root.tolist()))[:_MOST_CUTS]))
    table = rows.under(Schema((column, target), target.name))
    weights, cuts = count(table, (column.name, target.name)).known, []
    if column.kind.is_quantity:
        # A bin of too few rows joins the next.
        sizes, starts = weights[: column.n_bins].sum(axis=1), [0]
        for end, cut in enumerate(column.cuts or (), 1):
            if min(sizes[starts[-1] : end].sum(), sizes[end:].sum()) >= LEAST_ROWS:
                starts.append(end)
                cuts.append(cut)
        weights = np.add.reduceat(weights, [*starts, *range(column.n_bins, column.size)])
    is_kept = weights.sum(axis=1, keepdims=True) >= LEAST_ROWS
    return ValueCounts(np.where(is_kept, weights, 0.0), tuple(cuts))
