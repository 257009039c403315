"""Random samples that are the same for weighted rows as for repeated ones, in any order."""

from collections.abc import Iterator

import numpy as np

from bayeswood.schema.table import Table


def samples_by_weight(table: Table, fraction: float, seed: int) -> Iterator[Table]:
    """Endless samples, each of `fraction` of the table's weight, rounded up or down.

    The distinct rows are laid end to end in a random order, each as long as its weight, and a
    unit is taken at even steps. On distinct rows of weight 1 that is a simple random sample.
    """
    distinct = distinct_rows(table)
    random = np.random.RandomState(seed)
    while True:
        order = random.permutation(len(distinct))
        ends = np.floor(distinct.weights[order].cumsum() * fraction + random.random_sample())
        units = np.empty(len(distinct))
        units[order] = np.diff(ends, prepend=0)
        yield Table(distinct.schema, distinct.arrays, units).take(units > 0)


def distinct_rows(table: Table) -> Table:
    """Each different row once, with the weight of all its copies, in an order set by its values."""
    # Rows are compared as bytes, so every NaN must have the same ones, and so must 0 and -0.
    keys = np.empty((len(table), len(table.arrays)), "<f8")
    for place, column in enumerate(table.schema.columns):
        array = table.arrays[column.name]
        keys[:, place] = np.where(np.isnan(array), np.nan, array + 0.0)
        for rank, code in enumerate(column.special, 1):  # which number a code is must not matter
            keys[array == code, place] = np.finfo(float).min / rank
    as_bytes = keys.view(f"V{keys.shape[1] * keys.itemsize}").ravel()
    _, first, copy_of = np.unique(as_bytes, return_index=True, return_inverse=True)
    weights = np.bincount(copy_of, table.weights).astype(np.float64)
    return Table(table.schema, table.take(first).arrays, weights)
