"""Rows that can be gone through any number of times, in one partition or in many."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import pyarrow as pa

from bayeswood.base.work import progress
from bayeswood.datasets.partitions import Partitions
from bayeswood.datasets.stores import R, Receive
from bayeswood.datasets.synopsis import Meanings, Synopsis
from bayeswood.formats.reader import CELL_BYTES
from bayeswood.schema.coder import Unseen, coded
from bayeswood.schema.columns import Schema
from bayeswood.schema.table import Table

# Given some rows, their codes, and the number of rows before them. It must pickle.
Work = Callable[[pa.Table, Table, int], R]

LEAST_SAMPLE = 1000
SAMPLE_SHARE = 1 / 4  # of the budget; the rest is for the learner and the batches
_SLICE_SHARE = 1 / 16
_LEAST_SLICE_BYTES = 16_000_000


class Dataset:
    """Rows whose text has been given its meaning, in many partitions, on disk or on a cluster.

    `synopsis` has every column, with its roles, and each value that bears on its type and levels.
    """

    memory_needed: float | None = None  # the budget at which they would be held, if that is known
    unread: frozenset[str] = frozenset()  # columns of which the synopsis says nothing
    is_in_order = True  # its rows come in the order in which the user sees them

    def __init__(self, partitions: Partitions, synopsis: Synopsis, budget: int) -> None:
        self.synopsis, self.n_rows, self.budget = synopsis.rows, partitions.n_rows, budget
        self._partitions, self._about, self.unread = partitions, synopsis, synopsis.unread

    def unseen(self, schema: Schema) -> Unseen:
        """The levels that `schema` lacks. Whatever else is wrong with the cells is raised."""
        return coded(self.synopsis, schema, self._about.uses)[1]

    def each(
        self, label: str, schema: Schema, work: Work[R], receive: Receive[R], width: int = 1
    ) -> None:
        """One pass, in order, in slices with room for `width` numbers a row."""
        on_batch = partial(_on_batch, self._about.meanings, schema, work)
        self._partitions.each(label, on_batch, receive, self._slice_rows(width))

    def most_held(self, n_columns: int) -> int:
        """How many rows a sample may have."""
        return max(int(SAMPLE_SHARE * self.budget / CELL_BYTES / max(n_columns, 1)), LEAST_SAMPLE)

    def _slice_rows(self, width: int) -> int:
        return int(max(self.budget * _SLICE_SHARE, _LEAST_SLICE_BYTES) / 8 / width) + 1


class InMemory(Dataset):
    """One partition, which is its own synopsis, and so is coded only once."""

    def __init__(self, rows: pa.Table, budget: int) -> None:
        self.synopsis, self.n_rows, self.budget = rows, rows.num_rows, budget
        self._last: Any = None

    def unseen(self, schema: Schema) -> Unseen:
        return self._coded(schema)[1]

    def each(
        self, label: str, schema: Schema, work: Work[R], receive: Receive[R], width: int = 1
    ) -> None:
        table, step = self._coded(schema)[0], self._slice_rows(width)
        if width == 1 or step >= self.n_rows:
            receive(work(self.synopsis, table, 0))
            return
        with progress(label, self.n_rows) as advance:
            for start in range(0, self.n_rows, step):
                rows = self.synopsis.slice(start, step)
                receive(work(rows, table.take(slice(start, start + step)), start))
                advance(len(rows))

    def most_held(self, n_columns: int) -> int:
        return sys.maxsize

    def _coded(self, schema: Schema) -> tuple[Table, Unseen]:
        if self._last is None or self._last[0].schema is not schema:
            self._last = coded(self.synopsis, schema)
        return self._last


def _on_batch(meanings: Meanings, schema: Schema, work: Work[R], batch: pa.Table, start: int) -> R:
    rows = meanings.given_to(batch)
    return work(rows, coded(rows, schema)[0], start)
