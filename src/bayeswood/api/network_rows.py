"""From the user's data to the rows of a network's nodes."""

from typing import Any

import numpy as np
import pyarrow as pa
from msgspec.structs import replace

from bayeswood.api.job import Job
from bayeswood.base.arrays import Floats, Ints
from bayeswood.base.messages import BayeswoodError, as_typed, counted, listed, note, warn
from bayeswood.data import arrow, reading
from bayeswood.data.encoding import encode, holds_numbers
from bayeswood.data.roles import Roles, roles_of, with_roles
from bayeswood.data.schema import Column, Schema
from bayeswood.data.table import Table
from bayeswood.data.training import training_table
from bayeswood.data.values import as_code
from bayeswood.graphs.discrete import states_of
from bayeswood.stats.binning import BinningOptions, binned_schema

MOST_CODES = 10


def new_rows(job: Job, data: Any, target: str | None, binning: BinningOptions | None) -> Table:
    """Every column as a node: with states, or as numbers if there is no `binning`."""
    training = job.training(data, target)
    table, roles = training.table, training.roles
    if empty := [c.name for c in table.schema.columns if _is_empty(table, c)]:
        warn(f"Left out {listed(empty)}, in which every value is missing.")
        table = table.under(table.schema.select(set(table.schema.places) - {*empty}))
    if not table.schema.columns:
        raise BayeswoodError("The table has no column to make a node of.")
    if binning is None:
        if nominal := [c.name for c in table.schema.columns if not c.is_numeric]:
            raise BayeswoodError(
                f"A Gaussian network takes only numbers, and there are categories in "
                f"{listed(nominal)}. Use {as_typed('ignore', nominal[0])}, or leave out gaussian."
            )
        return table
    quantities = {*roles.numeric, *(binning.cuts or ()), *(binning.special or ())}
    table = _with_codes_as_states(table, quantities)
    if many := [c.name for c in table.schema.columns if c.size > max(len(table) / 2, 20)]:
        warn(
            f"Most rows have their own value in {listed(many)}. If that is an identifier, use "
            f"{as_typed('id', many[0])}."
        )
    return table.under(binned_schema(table, binning))


def _is_empty(table: Table, column: Column) -> bool:
    values = table.arrays[column.name]
    missing = np.isnan if column.is_numeric else lambda codes: codes == column.size
    return bool(missing(values[0]) and missing(values).all())


def _with_codes_as_states(table: Table, quantities: set[str]) -> Table:
    """A column of a few whole numbers, such as 0 and 1, has those numbers as its states."""
    columns, arrays = {}, dict(table.arrays)
    for column in table.schema.columns:
        if column.is_numeric and column.name not in quantities and not column.date:
            found = _few_whole_numbers(arrays[column.name])
            if found is not None:
                columns[column.name] = replace(column, levels=tuple(map(int, found)))
                arrays[column.name] = np.searchsorted(found, arrays[column.name]).astype(np.int32)
    if columns:
        note(f"The few whole numbers in {listed(columns)} are taken as states.")
    return Table(table.schema.replacing(columns), arrays, table.weights)


def _few_whole_numbers(values: Floats) -> Floats | None:
    if len(np.unique(values[:1000])) > MOST_CODES + 1:
        return None
    found = np.unique(values[~np.isnan(values)])
    is_whole = (found == np.rint(found)) & (abs(found) < 2**53)
    return found if len(found) <= MOST_CODES and is_whole.all() else None


def rows_under(job: Job, data: Any, schema: Schema, strict: bool) -> Table:
    """The rows of a network's own nodes, matched by name, and its states, matched by value."""
    # A binned node's column holds numbers or, as in a sample, the labels of its bins.
    settled = Schema(tuple(column for column in schema.columns if column.cuts is None))
    rows = reading.read(data, job.reading, job.roles, settled)
    roles = roles_of(rows)
    job.roles.check(rows.column_names)
    table = encode(rows, Schema(tuple(_as_in(rows, roles, c) for c in schema.columns)), strict)
    if not len(table):
        raise BayeswoodError("The table has no rows. It needs at least one below its header.")
    if roles.weight_column is not None:
        weighing = Roles(roles.weight, roles.survey_weight, missing=roles.missing)
        weighed = training_table(with_roles(rows.select([roles.weight_column]), weighing), None)
        table = Table(table.schema, table.take(weighed.kept).arrays, weighed.table.weights)
    for column in table.schema.columns:
        if not column.is_coded and np.isinf(table.numbers(column.name)).any():
            raise BayeswoodError(f"Column {column.name!r} has an infinite value. Correct it.")
    return table


def _as_in(rows: pa.Table, roles: Roles, column: Column) -> Column:
    name = column.name
    if column.cuts is not None and name in rows.column_names and not holds_numbers(rows[name].type):
        values, _ = arrow.distinct(rows[name])
        if not {*column.labels}.isdisjoint(values):
            return Column(name, column.labels)
    if codes := tuple(map(as_code, roles.missing_in(name))):
        return replace(column, missing=(*column.missing, *codes))
    return column


def complete_rows(table: Table) -> Table:
    """The rows in which nothing is missing, with a warning if that is not all of them."""
    complete = np.ones(len(table), bool)
    for column in table.schema.columns:
        if column.is_coded:
            complete &= table.codes(column.name) < column.size
        else:
            complete &= ~np.isnan(table.numbers(column.name))
    if not complete.any():
        raise BayeswoodError(
            "Every row has a missing value, and this needs complete rows. Leave out the emptiest "
            "columns, or fill them in."
        )
    if complete.all():
        return table
    warn(f"Left out {counted(int((~complete).sum()), 'row')} with a missing value.")
    return table.take(complete)


def states_column(column: Column, codes: Ints) -> pa.Array:
    """The codes as an Arrow column that declares the node's states."""
    states = states_of(column)
    if all(type(state) is int and abs(state) < 2**63 for state in states):
        return arrow.from_codes(codes, arrow.from_numpy(np.array(states, np.int64)))
    return arrow.from_codes(codes, arrow.from_texts([str(state) for state in states]))
