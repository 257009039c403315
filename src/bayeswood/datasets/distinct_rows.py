"""The different rows of a source, and how often each comes.

A random sample of rows seldom has both a row and its copy. So of rows that go in batches, those
with the lowest hashes are kept (a bottom-k sketch), each with the count of all its copies.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from bayeswood.base.arrays import Floats, Indices, sorted_set
from bayeswood.datasets.source import Cases, Source
from bayeswood.schema.table import Table, stacked
from bayeswood.stats.copies import row_hashes

_MOST_CELLS, _MOST_ROWS, _LEAST_ROWS = 2_000_000, 50_000, 1000
_CLASS_BITS = 16  # the lowest of a hash, so that rows which differ only in class stay neighbours


@dataclass(frozen=True, eq=False)
class DistinctRows:
    """Rows in the order of their `hashes`. The table's weights are the sums over their copies.

    `n_rows` is how many rows each stands for. `are_whole` says that every weight is a whole number.
    """

    hashes: Indices
    table: Table
    n_rows: Floats
    are_whole: bool
    most: int | None

    @property
    def share(self) -> float:
        """About what share of all the different rows these are."""
        return (self.last + 2**63 + 1) / 2**64

    @property
    def n_cells(self) -> int:
        """How many differ in their attributes."""
        return len(sorted_set(self.hashes >> _CLASS_BITS))

    @property
    def last(self) -> int:
        """The hash up to which no row was left out."""
        return int(self.hashes[-1]) if len(self.hashes) == self.most else 2**63 - 1

    def __add__(self, other: "DistinctRows") -> "DistinctRows":
        return _merged(
            np.append(self.hashes, other.hashes),
            stacked([self.table, other.table]),
            np.append(self.n_rows, other.n_rows),
            self.are_whole and other.are_whole,
            self.most,
        )


def distinct_rows(source: Source) -> DistinctRows:
    """All of them if the rows are in memory; otherwise a limited number, from one pass."""
    most = min(max(_MOST_CELLS // len(source.schema.columns), _LEAST_ROWS), _MOST_ROWS)
    return source.total_of_cases(partial(_of_batch, most if source.is_sampled else None))[0]


def labelled_hashes(table: Table) -> Indices:
    """Equal for rows that agree in every attribute and in the class."""
    hashes = row_hashes(table, list(table.schema.places))
    if table.schema.target is None:
        return hashes
    return hashes >> _CLASS_BITS << _CLASS_BITS | table.labels


def _of_batch(most: int | None, cases: Cases) -> list[DistinctRows]:
    table = cases.table
    are_whole = not (table.weights % 1).any()
    return [_merged(labelled_hashes(table), table, np.ones(len(table)), are_whole, most)]


def _merged(
    hashes: Indices, table: Table, n_rows: Floats, are_whole: bool, most: int | None
) -> DistinctRows:
    hashes, first, places = np.unique(hashes, True, True)
    weights, n_rows = (
        np.bincount(places, each).astype(np.float64)[:most] for each in (table.weights, n_rows)
    )
    kept = Table(table.schema, table.take(first[:most]).arrays, weights)
    return DistinctRows(hashes[:most], kept, n_rows, are_whole, most)
