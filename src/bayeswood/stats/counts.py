"""Weights of rows, tabulated over a family of coded columns."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import chain

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.base.messages import BayeswoodError
from bayeswood.base.options import Names
from bayeswood.base.phrases import listed
from bayeswood.base.work import SMALL_WORK, parallel_map
from bayeswood.kernels.counts import add_counts
from bayeswood.schema.columns import Saved, Schema
from bayeswood.schema.table import Table

MOST_CELLS = 50_000_000


class Counts(Saved, frozen=True, eq=False):
    """`weights` has one axis per column of `scope`, whose last place counts the missing values."""

    scope: Names
    weights: Floats

    def __add__(self, other: "Counts") -> "Counts":
        assert self.scope == other.scope
        return Counts(self.scope, self.weights + other.weights)

    def __sub__(self, other: "Counts") -> "Counts":
        assert self.scope == other.scope
        return Counts(self.scope, self.weights - other.weights)

    @property
    def known(self) -> Floats:
        """The weights of the rows in which no column of the scope is missing."""
        return self.weights[(slice(-1),) * len(self.scope)]

    def marginal(self, scope: Names) -> "Counts":
        """The counts over `scope`, in that order, with the other columns summed out."""
        axes = [self.scope.index(name) for name in scope]
        others = [axis for axis in range(len(self.scope)) if axis not in axes]
        weights = self.weights.transpose(axes + others)
        return Counts(scope, weights.sum(axis=tuple(range(len(axes), weights.ndim))))


def shape_of(schema: Schema, scope: Names) -> tuple[int, ...]:
    """The shape of the counts over `scope`."""
    return tuple(schema[name].size + 1 for name in scope)


def count(table: Table, scope: Names) -> Counts:
    """Count the table's rows over `scope`."""
    shape = shape_of(table.schema, scope)
    if math.prod(shape) > MOST_CELLS:
        raise BayeswoodError(
            "A table over {scope} would have {cells:,} cells, and the limit is {most:,}. Leave "
            "out a column that has many levels, or use fewer bins.",
            scope=listed(scope),
            cells=math.prod(shape),
            most=MOST_CELLS,
        )
    cells = table.codes(scope[0]) if len(scope) > 1 else np.zeros(len(table), np.int32)
    for name, size in zip(scope[1:-1], shape[1:-1], strict=True):
        cells = cells * size + table.codes(name)
    weights = np.zeros(shape)
    add_counts(cells, table.codes(scope[-1]), table.weights, weights.reshape(-1, shape[-1]))
    return Counts(scope, weights)


def count_all(schema: Schema, scopes: Sequence[Names], table: Table) -> list[Counts]:
    """Count the table's rows, binned as `schema` says, over each scope."""
    binned, uses = table.under(schema), Counter(chain(*scopes))

    def counted(scope: Names) -> Counts:
        numeric = [name for name in scope if schema[name].kind.is_quantity]
        if binned is not table and len(table) > SMALL_WORK and {uses[n] for n in numeric} == {1}:
            # A table keeps its bins, and these are needed no more.
            return count(binned.under(Schema(tuple(schema[name] for name in scope))), scope)
        return count(binned, scope)

    return parallel_map(counted, scopes, len(table) * len(scopes))
