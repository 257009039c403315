"""From a batch to a `Table`, by the meanings that were settled on the outline."""

from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt
import pyarrow as pa
from msgspec.structs import replace

from bayeswood.base.messages import quiet
from bayeswood.data import arrow
from bayeswood.data.encoding import Unseen, _report_unseen, encode, numbers_of
from bayeswood.data.large.outline import Outline
from bayeswood.data.notes import notes_of
from bayeswood.data.roles import roles_of
from bayeswood.data.schema import Column, Schema
from bayeswood.data.table import Table
from bayeswood.data.training import (
    checked_weights,
    learnable_column,
    learnable_columns,
    schema_of,
)
from bayeswood.data.values import LevelFinder


class ColumnCoder(NamedTuple):
    """`code_of` has the code of each value that the input holds, if the column is nominal."""

    column: Column
    code_of: dict[Any, int] | None

    def __call__(self, batch: pa.Table) -> npt.NDArray[Any]:
        cells, missing = batch[self.column.name], self.column.size
        if self.code_of is None:
            return numbers_of(cells, self.column)
        values, places = arrow.distinct(cells, self.column.name)
        codes = [self.code_of.get(value, missing) for value in values]
        return np.array([*codes, missing], np.int32).take(places)


def column_coder(outline: Outline, column: Column, array: npt.NDArray[Any]) -> ColumnCoder:
    """The coder that gives the column's values in the outline the entries of `array`."""
    name = column.name
    if not column.is_numeric:
        outline.check_levels(name)
        values = outline.values.get(name, [])
        return ColumnCoder(column, dict(zip(values, array.tolist(), strict=False)))
    field = outline.rows.field(name)
    if name in outline.values and field.type in (pa.float64(), pa.date32()):
        notes = notes_of(field)  # how this input writes them, which may not be the model's way
        column = replace(column, decimal_comma=notes.decimal_comma, date=notes.date or column.date)
    return ColumnCoder(column, None)


class Coder(NamedTuple):
    """Gives each row of a batch its codes, numbers and weight."""

    schema: Schema
    columns: list[ColumnCoder]
    weight: ColumnCoder | None = None

    def __call__(self, batch: pa.Table, start: int) -> Table:
        arrays = {coder.column.name: coder(batch) for coder in self.columns}
        if self.weight is None:
            return Table(self.schema, arrays, np.ones(batch.num_rows))
        weights = checked_weights(self.weight(batch), self.weight.column.name, start)
        return Table(self.schema, arrays, weights)


def training_coder(outline: Outline, target: str | None, like: Schema | None = None) -> Coder:
    """The coder of rows to learn from, under the schema that they would have in memory."""
    rows, roles = outline.rows, roles_of(outline.rows)
    columns = learnable_columns(rows, target, outline.batches.n_rows, like)
    weight = None
    if roles.weight_column is not None:
        weight = column_coder(outline, *learnable_column(rows, roles.weight_column, roles, None))
    schema = schema_of([column for column, _ in columns], target)
    return Coder(schema, [column_coder(outline, *each) for each in columns], weight)


def scoring_coder(outline: Outline, schema: Schema, strict: bool = False) -> Coder:
    """The coder of the columns of a schema that is known, as `encode` matches them."""
    with quiet():  # it would count each unseen value once, not once for each row
        arrays = encode(outline.rows, schema).arrays
    unseen: Unseen = {}
    for column in (column for column in schema.columns if not column.is_numeric):
        cells, uses = outline.rows[column.name].to_pylist(), outline.uses[column.name].rows
        finder = LevelFinder(column)
        new = [at for at, n in enumerate(uses.tolist()) if n and finder.find(cells[at]) is None]
        if new:
            values = list(dict.fromkeys(cells[at] for at in new))
            is_text = notes_of(outline.rows.field(column.name)).written
            unseen[column.name] = (sorted(values) if is_text else values, int(uses[new].sum()))
    _report_unseen(unseen, strict)
    return Coder(schema, [column_coder(outline, c, arrays[c.name]) for c in schema.columns])
