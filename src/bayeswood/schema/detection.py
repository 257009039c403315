"""Working out a table's schema: which columns are numbers, and the levels of the others."""

from functools import partial

import pyarrow as pa
from msgspec.structs import replace

from bayeswood.base.messages import BayeswoodError, unknown
from bayeswood.base.phrases import Message, Remedy
from bayeswood.base.work import QUICK_CELLS, parallel_map
from bayeswood.cells import arrow
from bayeswood.cells.limits import MOST_CLASSES, MOST_LEVELS
from bayeswood.cells.notes import notes_of
from bayeswood.cells.values import MissingCodes, as_code, as_level, in_order
from bayeswood.cells.words import TOKEN_RULE
from bayeswood.schema.columns import Column, Schema
from bayeswood.schema.finders import widened
from bayeswood.schema.roles import Roles, roles_of

NO_ROWS = Message("The table has no rows. It needs at least one below its header.")


def schema_of(
    rows: pa.Table, roles: Roles, target: str | None, n_rows: int, like: Schema | None = None
) -> Schema:
    """The attributes and the target of an input of `n_rows`, whose every value is in `rows`.

    With `like`, the columns are that model's, widened by any new levels.
    """
    present = set(rows.column_names)
    if roles.weight_column not in (None, *present):
        raise unknown(Message("weight column"), roles.weight_column, rows.column_names)
    if target is not None and target not in present:
        raise unknown(Message("column"), target, rows.column_names)
    if target in {*roles.set_aside, *roles.numeric, *roles.text}:
        raise BayeswoodError(
            "Column {target!r} is the target, so it cannot have another role.", target=target
        )
    if not n_rows:
        raise BayeswoodError(NO_ROWS)
    if like is None:
        set_aside = roles.set_aside
        names = [name for name in rows.column_names if name not in set_aside]
        convert = partial(learnable_column, rows, roles=roles, target=target)
        n_uncoded = sum(not pa.types.is_dictionary(kind) for kind in rows.schema.types)
        columns = parallel_map(convert, names, rows.num_rows * n_uncoded // QUICK_CELLS)
    else:
        columns = [
            widened(column, arrow.distinct_values(rows[column.name], column.name))
            if column.kind.has_levels and column.name in present
            else replace(column, cuts=None, cuts_going_up=())
            for column in like.columns
        ]
    for column in (column for column in columns if column.name == target):
        check_classes(column)
    return Schema(tuple(columns), target)


def check_classes(target: Column) -> None:
    """Refuse a target that has no classes, or too many."""
    if not target.size:
        raise BayeswoodError("The target {name!r} is missing in every row.", name=target.name)
    if target.size > MOST_CLASSES:
        raise BayeswoodError(
            "The target {name!r} has {size:,} different values, and the limit is {most:,} "
            "classes. Group the values, or choose a column of categories.",
            name=target.name,
            size=target.size,
            most=MOST_CLASSES,
        )


def declared_in(rows: pa.Table) -> frozenset[str]:
    """The columns whose levels the user or the file declared."""
    declared = (
        f.name for f in rows.schema if pa.types.is_dictionary(f.type) and not notes_of(f).written
    )
    return frozenset({*declared, *roles_of(rows).nominal})


def learnable_column(rows: pa.Table, name: str, roles: Roles, target: str | None) -> Column:
    """`column_of`, refusing a column that cannot be learnt from as it stands."""
    if name not in (*roles.nominal, *roles.text, target) and (
        problem := notes_of(rows.field(name)).problem
    ):
        raise BayeswoodError(problem)
    column = column_of(rows, name, roles, target)
    if column.size > MOST_LEVELS and name != target:
        raise BayeswoodError(
            "Column {name!r} has {size:,} different values, and the limit is {most:,} levels. If "
            "it identifies the rows, use {id}.",
            name=name,
            size=column.size,
            most=MOST_LEVELS,
            id=Remedy("id", name),
        )
    return column


def bare_column(rows: pa.Table, name: str, roles: Roles) -> Column:
    """A column's label and missing codes."""
    notes = notes_of(rows.field(name))
    missing = tuple(dict.fromkeys(map(as_code, [*notes.missing, *roles.missing_in(name)])))
    return Column(name, title=notes.title, missing=missing, missing_ranges=notes.missing_ranges)


def column_of(rows: pa.Table, name: str, roles: Roles, target: str | None) -> Column:
    """One column's place in the schema."""
    cells, notes, column = rows[name], notes_of(rows.field(name)), bare_column(rows, name, roles)
    if name in roles.text or (notes.prose and name != target and roles.may_be_text(name)):
        return replace(column, token_rule=TOKEN_RULE)
    date = notes.date or "ymd" if arrow.holds_dates(cells.type) and not notes.clock else None
    clock = notes.clock or pa.types.is_time(cells.type)
    quantity = notes.numeric or date or clock or arrow.holds_numbers(cells.type)
    if name in (*roles.numeric, roles.weight_column) or (
        quantity and name not in (*roles.nominal, target)
    ):
        column = replace(column, date=date, clock=clock, duration=notes.duration)
        return replace(
            column, decimal_comma=notes.decimal_comma, units=notes.units, money=notes.money
        )
    missing = MissingCodes(column.missing, column.missing_ranges)
    found = map(as_level, arrow.distinct_values(cells, name))
    levels = list(
        dict.fromkeys(level for level in found if level is not None and level not in missing)
    )
    if notes.written or not pa.types.is_dictionary(cells.type):
        levels = in_order(levels)
    label_of = dict(notes.labels)
    labels = tuple(label_of.get(level, "") for level in levels) if label_of else ()
    return replace(
        column,
        levels=tuple(levels),
        level_labels=labels if any(labels) else (),
        fold=notes.fold,
        # A labelled file lists its unlabelled codes last, which may be out of their order.
        ordered=arrow.is_ordered(cells) or (notes.ordered and levels == in_order(levels)),
    )
