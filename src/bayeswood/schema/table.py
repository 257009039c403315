"""Rows in the form that learners and models work on."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from itertools import repeat
from typing import Any, TypeVar

import numpy as np
import numpy.typing as npt

from bayeswood.base.arrays import Floats, Indices, Ints, Mask
from bayeswood.kernels.binning import assign_bins, fill_cells
from bayeswood.schema.columns import Column, Schema

T = TypeVar("T")


class Table:
    """Weighted rows under a schema. It is never changed, so threads and caches can share it.

    `arrays` holds int32 codes for each nominal column and float64 numbers for each numeric one,
    binned or not. A missing value is the code `column.size`, or NaN.
    """

    def __init__(
        self, schema: Schema, arrays: Mapping[str, npt.NDArray[Any]], weights: Floats
    ) -> None:
        self.schema = schema
        self.arrays = {column.name: arrays[column.name] for column in schema.columns}
        self.weights = weights
        self._bins: dict[str, Ints] = {}
        self._learnt: dict[Hashable, Any] = {}

    def __len__(self) -> int:
        return len(self.weights)

    def numbers(self, name: str) -> Floats:
        """The values of a numeric column."""
        return self.arrays[name]

    def real_numbers(self, name: str) -> Floats:
        """The values of a numeric column, with NaN in place of its special codes."""
        values, special = self.arrays[name], self.schema[name].special
        return np.where(np.isin(values, special), np.nan, values) if special else values

    def codes(self, name: str) -> Ints:
        """The codes of a nominal or binned column."""
        column = self.schema[name]
        if column.kind.has_levels:
            return self.arrays[name]
        if name not in self._bins:
            self._bins[name] = bins_of(self.arrays[name], column)
        return self._bins[name]

    @property
    def labels(self) -> Ints:
        """The code of each row's class."""
        return self.codes(self.schema.class_column.name)

    def remembered(self, key: Hashable, learn: Callable[[], T]) -> T:
        """What `learn` makes of these rows, worked out once for all the methods that ask.

        `key` must hold every option that bears on it.
        """
        if key not in self._learnt:
            self._learnt[key] = learn()
        learnt: T = self._learnt[key]
        return learnt

    def under(self, schema: Schema) -> "Table":
        """The same rows under a schema derived from this one: fewer columns, or other cuts.

        It may also pool some of the levels.
        """
        if schema is self.schema:
            return self
        pooled = {
            c.name: _pooled_codes(self.schema[c.name], c)[self.arrays[c.name]]
            for c in schema.columns
            if c.pooled and c.levels != self.schema[c.name].levels
        }
        return Table(schema, self.arrays | pooled if pooled else self.arrays, self.weights)

    def take(self, rows: Indices | Mask | slice) -> "Table":
        """Some of the rows."""
        arrays = {name: np.ascontiguousarray(array[rows]) for name, array in self.arrays.items()}
        return Table(self.schema, arrays, np.ascontiguousarray(self.weights[rows]))

    def cells(self, rows: slice = slice(None)) -> Floats:
        """What a model scores, shape (attributes, rows): codes where coded, otherwise numbers."""
        chosen = range(len(self))[rows]
        assert chosen.step == 1
        cells = np.empty((len(self.schema.attributes), len(chosen)))
        if cells.size:
            columns = [
                (self.arrays[c.name], c.edges if c.kind.is_quantity and c.is_coded else None)
                for c in self.schema.attributes
            ]
            fill_cells(columns, chosen.start, cells)
            for place, column in enumerate(self.schema.attributes):
                if column.special:
                    _set_special(self.arrays[column.name][rows], column, cells[place])
        return cells


def _pooled_codes(column: Column, pooled: Column) -> Ints:
    """The code in `pooled` of each code of `column`, the one for missing included."""
    code_of = {level: code for code, level in enumerate(pooled.own_levels)}
    codes = map(code_of.get, column.levels or (), repeat(pooled.size - 1))
    return np.array([*codes, pooled.size], np.int32)


def stacked(tables: Sequence[Table]) -> Table:
    """A copy of the rows of all the tables, which have one schema."""
    arrays = {name: np.concatenate([t.arrays[name] for t in tables]) for name in tables[0].arrays}
    return Table(tables[0].schema, arrays, np.concatenate([table.weights for table in tables]))


def bins_of(values: Floats, column: Column) -> Ints:
    """The code of each number in a binned column."""
    assert column.is_coded
    bins = np.empty(len(values), np.int32)
    assign_bins(values, column.edges, bins)
    _set_special(values, column, bins)
    return bins


def _set_special(values: Floats, column: Column, codes: Ints | Floats) -> None:
    """Correct `codes`, which the cuts alone gave, for the column's special codes."""
    if column.special_codes:
        codes[np.isnan(values)] = column.size
        for number, code in column.special_codes.items():
            codes[values == number] = code
