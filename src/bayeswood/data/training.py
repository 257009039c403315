"""From an Arrow table to the table that a learner sees: its schema is worked out here."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt
import pyarrow as pa
from msgspec.structs import replace

from bayeswood.base.arrays import Floats, Indices, Ints, Mask
from bayeswood.base.messages import BayeswoodError, as_typed, counted, unknown, warn
from bayeswood.base.work import parallel_map
from bayeswood.data import arrow
from bayeswood.data.encoding import encode, holds_dates, holds_numbers, numbers_of
from bayeswood.data.limits import MOST_CLASSES, MOST_LEVELS, MOST_WEIGHT
from bayeswood.data.notes import Notes, notes_of
from bayeswood.data.roles import Roles, roles_of
from bayeswood.data.schema import Column, Schema
from bayeswood.data.table import Table
from bayeswood.data.values import MissingCodes, as_code, as_level, in_order
from bayeswood.data.widening import widened


class Training(NamedTuple):
    """A table to learn from. `kept` marks the input's rows that have a class and some weight.

    `declared` names the columns whose levels the user or the file declared. If the table
    was drawn from batches, `numbers` has each row's place in the input, and `kept` says nothing.
    """

    table: Table
    roles: Roles
    kept: Mask
    mean_survey_weight: float | None = None
    declared: frozenset[str] = frozenset()
    numbers: Indices | None = None


def training_table(rows: pa.Table, target: str | None, like: Schema | None = None) -> Training:
    """The rows as a `Table`, with the roles that they carry applied.

    With `like`, the columns are that model's, widened by any new levels.
    """
    roles = roles_of(rows)
    converted = learnable_columns(rows, target, rows.num_rows, like)
    arrays = {column.name: array for column, array in converted}
    weights = np.ones(rows.num_rows)
    if (name := roles.weight_column) is not None:
        weights = checked_weights(learnable_column(rows, name, roles, None)[1], name)
    schema = schema_of([column for column, _ in converted], target)
    kept, unlabelled = weights > 0, 0
    if target is not None:
        labelled = arrays[target] < schema.class_column.size
        kept, unlabelled = kept & labelled, int((~labelled).sum())
    check_kept(int(kept.sum()), unlabelled, target)
    table = Table(schema, arrays, weights)
    if not kept.all():
        table = table.take(kept)
    mean = None
    if roles.survey_weight is not None:
        mean = float(table.weights.mean())
        table = Table(table.schema, table.arrays, table.weights / mean)
    return Training(table, roles, kept, mean, declared_in(rows))


def learnable_columns(
    rows: pa.Table, target: str | None, n_rows: int, like: Schema | None
) -> list[tuple[Column, npt.NDArray[Any]]]:
    """`learnable_column` of the attributes and the target of an input of `n_rows`."""
    roles = roles_of(rows)
    if roles.weight_column not in (None, *rows.column_names):
        raise unknown("weight column", roles.weight_column, rows.column_names)
    if target is not None and target not in rows.column_names:
        raise unknown("column", target, rows.column_names)
    if target in {*roles.set_aside, *roles.numeric}:
        raise BayeswoodError(f"Column {target!r} is the target, so it cannot have another role.")
    if not n_rows:
        raise BayeswoodError("The table has no rows. It needs at least one below its header.")
    if like is not None:
        return _columns_like(rows, like)
    set_aside = roles.set_aside
    names = [name for name in rows.column_names if name not in set_aside]
    convert = partial(learnable_column, rows, roles=roles, target=target)
    return parallel_map(convert, names, rows.num_rows * len(names))


def declared_in(rows: pa.Table) -> frozenset[str]:
    """The columns whose levels the user or the file declared."""
    declared = (
        f.name for f in rows.schema if pa.types.is_dictionary(f.type) and not notes_of(f).written
    )
    return frozenset({*declared, *roles_of(rows).nominal})


def _columns_like(rows: pa.Table, like: Schema) -> list[tuple[Column, npt.NDArray[Any]]]:
    present = set(rows.column_names)
    columns = tuple(
        widened(column, arrow.distinct(rows[column.name], column.name)[0])
        if not column.is_numeric and column.name in present
        else replace(column, cuts=None, cuts_going_up=(), special=())
        for column in like.columns
    )
    arrays = encode(rows, Schema(columns)).arrays
    for column in columns:
        if column.is_numeric:
            check_finite(arrays[column.name], column.name)
    return [(column, arrays[column.name]) for column in columns]


def learnable_column(
    rows: pa.Table, name: str, roles: Roles, target: str | None
) -> tuple[Column, npt.NDArray[Any]]:
    """`column_of`, refusing a column that cannot be learnt from as it stands."""
    if name not in (*roles.nominal, target) and (problem := notes_of(rows.field(name)).problem):
        raise BayeswoodError(problem)
    column, array = column_of(rows, name, roles, target)
    if column.is_numeric and name != roles.weight_column:
        check_finite(array, name)
    elif column.size > MOST_LEVELS and name != target:
        raise BayeswoodError(
            f"Column {name!r} has {column.size:,} different values, and the limit is "
            f"{MOST_LEVELS:,} levels. If it identifies the rows, use {as_typed('id', name)}."
        )
    return column, array


def column_of(
    rows: pa.Table, name: str, roles: Roles, target: str | None
) -> tuple[Column, npt.NDArray[Any]]:
    """One column's place in the schema, and its numbers or codes."""
    cells, notes = rows[name], notes_of(rows.field(name))
    declared = [*notes.missing, *roles.missing_in(name)]
    column = Column(
        name,
        title=notes.title,
        missing=tuple(dict.fromkeys(map(as_code, declared))),
        missing_ranges=notes.missing_ranges,
    )
    date = notes.date or "ymd" if holds_dates(cells.type) else None
    quantity = notes.numeric or date or holds_numbers(cells.type)
    if name in (*roles.numeric, roles.weight_column) or (
        quantity and name not in (*roles.nominal, target)
    ):
        column = replace(column, date=date, decimal_comma=notes.decimal_comma)
        return column, numbers_of(cells, column)
    return _nominal(cells, column, notes)


def _nominal(cells: pa.ChunkedArray, column: Column, notes: Notes) -> tuple[Column, Ints]:
    values, places = arrow.distinct(cells, column.name)
    is_missing = MissingCodes(column)
    found = [None if level in is_missing else level for level in map(as_level, values)]
    levels = list(dict.fromkeys(level for level in found if level is not None))
    if not pa.types.is_dictionary(cells.type):
        levels = in_order(levels)
    code_of = {level: code for code, level in enumerate([*levels, None])}
    codes = np.array([code_of[level] for level in [*found, None]], np.int32)
    label_of = dict(notes.labels)
    labels = tuple(label_of.get(level, "") for level in levels) if label_of else ()
    column = replace(
        column,
        levels=tuple(levels),
        level_labels=labels if any(labels) else (),
        fold=notes.fold,
        # A labelled file lists its unlabelled codes last, which may be out of their order.
        ordered=arrow.is_ordered(cells) or (notes.ordered and levels == in_order(levels)),
    )
    return column, arrow.recoded(places, codes)


def check_finite(numbers: Floats, name: str, start: int = 0) -> None:
    """Refuse an infinite number. `start` rows come before these."""
    infinite = np.flatnonzero(np.isinf(numbers))
    if len(infinite):
        raise BayeswoodError(
            f"Column {name!r} is infinite in row {start + infinite[0] + 1}. "
            "Correct that value, or leave it empty."
        )


def checked_weights(weights: Floats, name: str, start: int = 0) -> Floats:
    """The weights, unless one is not usable. `start` rows come before these."""
    wrong = np.flatnonzero(~((weights >= 0) & (weights <= MOST_WEIGHT)))
    if len(wrong):
        value = "missing" if np.isnan(weights[wrong[0]]) else weights[wrong[0]]
        raise BayeswoodError(
            f"The weight {name!r} is {value} in row {start + wrong[0] + 1}. "
            f"Every weight must be a finite number from 0 to {MOST_WEIGHT:g}."
        )
    return weights


def schema_of(columns: list[Column], target: str | None) -> Schema:
    """The schema, unless the target has no classes or too many."""
    for column in (column for column in columns if column.name == target):
        if not column.size:
            raise BayeswoodError(f"The target {target!r} is missing in every row.")
        if column.size > MOST_CLASSES:
            raise BayeswoodError(
                f"The target {target!r} has {column.size:,} different values, and the limit is "
                f"{MOST_CLASSES:,} classes. Group the values, or choose a column of categories."
            )
    return Schema(tuple(columns), target)


def check_kept(kept: int, unlabelled: int, target: str | None) -> None:
    """Warn of the rows that have no class, and refuse a table of which no row is kept."""
    if unlabelled:
        warn(f"Left out {counted(unlabelled, 'row')} in which the target {target!r} is missing.")
    if not kept:
        raise BayeswoodError("No row has both a class and a weight above zero.")
