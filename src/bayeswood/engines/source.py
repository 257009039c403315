"""A learner's view of the rows. It never learns where they are."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Protocol, TypeVar

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.base.options import Names
from bayeswood.data.schema import Schema
from bayeswood.data.table import Table
from bayeswood.stats.counts import Counts, count_all


class Addable(Protocol):
    def __add__(self, other: Any, /) -> Any: ...


A = TypeVar("A", bound=Addable)


class Source(ABC):
    """Training rows under a schema with no cuts. Each has a class and a weight above zero."""

    schema: Schema
    n_rows: int
    seed: int
    memory_needed: float = 0  # the budget at which `rows` would give them all

    @abstractmethod
    def total(self, measure: Callable[[Table], list[A]]) -> list[A]:
        """What `measure` gives for every row: its results for the batches, added item by item.

        `measure` must pickle, since it may be sent to where the rows are.
        """

    @abstractmethod
    def rows(self) -> Table:
        """All rows if they fit in memory; otherwise a seeded sample of the whole input."""

    def class_weights(self) -> Floats:
        """The weight of each class, among all the rows."""
        return self.counts(self.schema, [(self.schema.class_column.name,)])[0].known

    def sample(self, most: int) -> Table:
        """At most `most` rows, chosen by the seed, in their original order."""
        rows = self.rows()
        if len(rows) <= most:
            return rows
        chosen = np.random.RandomState(self.seed).permutation(len(rows))[:most]
        return rows.take(np.sort(chosen))

    def counts(self, schema: Schema, scopes: Sequence[Names]) -> list[Counts]:
        """Every row, binned as `schema` says, counted over each scope."""
        return self.total(partial(count_all, schema, scopes))


class MemorySource(Source):
    """A table that is in memory."""

    def __init__(self, table: Table, seed: int) -> None:
        self.schema, self.n_rows, self.seed = table.schema, len(table), seed
        self._table = table

    def total(self, measure: Callable[[Table], list[A]]) -> list[A]:
        return measure(self._table)

    def rows(self) -> Table:
        return self._table
