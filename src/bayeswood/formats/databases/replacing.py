"""Putting new rows in a table that exists, and keeping all that is attached to it."""

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

import pyarrow as pa

from bayeswood.base.messages import BayeswoodError
from bayeswood.base.phrases import listed
from bayeswood.formats.databases.connection import Connection
from bayeswood.formats.databases.existing import Existing, Name, Referrer


def spare_name() -> str:
    """For a table that lasts only while the rows are written."""
    return f"bw_{os.urandom(8).hex()}"


def can_drop(table: Existing) -> bool:
    """Whether it has only rows to lose, so that a new table can take its place."""
    return not (table.is_view or table.attached or table.referrers or table.cascades)


@contextmanager
def emptied(
    connection: Connection, name: Name, table: Existing, schema: pa.Schema
) -> Iterator[Name]:
    """Where to insert the rows that are to be the table's only ones after the block."""
    _check(connection, name, table, schema)
    connection.see_every_row()
    referrers = [each for each in table.referrers if _has_rows(connection, each)]
    if not referrers:
        connection.execute(f"DELETE FROM {connection.quoted(*name)}")
        yield name
        return
    # A row that another table refers to is updated: deleting it would fail, or would cascade.
    own = {connection.folded(column): column for column in schema.names}
    keys = {frozenset(map(connection.folded, each.key)) for each in referrers}
    if len(keys) > 1 or len(table.columns) > len(own):
        raise _referred_to(name, referrers[0])
    key = [own[column] for column in keys.pop()]
    yield (stage := new_stage(connection, name, schema.names))
    columns = ", ".join(map(connection.quoted, key))
    connection.execute(f"CREATE UNIQUE INDEX {spare_name()} ON {stage[0]} ({columns})")
    for each in (each for each in referrers if _has_rows(connection, each, stage)):
        raise _referred_to(name, each)
    _merge(connection, name, stage, schema.names, key)


def new_stage(connection: Connection, name: Name, columns: Sequence[str]) -> Name:
    """An empty table with the types of these columns, which ends with the connection."""
    stage, listing = spare_name(), ", ".join(map(connection.quoted, columns))
    none = f"SELECT {listing} FROM {connection.quoted(*name)} LIMIT 0"
    connection.execute(f"CREATE TEMPORARY TABLE {stage} AS {none}")
    return (stage,)


def copy_rows(
    connection: Connection, name: Name, stage: Name, columns: Sequence[str], where: str = "TRUE"
) -> None:
    """Add the stage's rows to the table."""
    listing = ", ".join(map(connection.quoted, columns))
    connection.execute(
        f"INSERT INTO {connection.quoted(*name)} ({listing})"
        f" SELECT {listing} FROM {stage[0]} WHERE {where}"
    )


def _check(connection: Connection, name: Name, table: Existing, schema: pa.Schema) -> None:
    if table.is_view:
        raise BayeswoodError(
            "{name!r} is a view, and is not replaced. Name another table.", name=name[-1]
        )
    old = {connection.folded(column.name): column for column in table.columns}
    differing = []
    for field in schema:
        column = old.pop(connection.folded(field.name), None)
        if column is None or (column.is_whole and pa.types.is_floating(field.type)):
            differing.append(field.name)
    differing += [column.name for column in old.values() if not column.fills_itself]
    attached = _listed([*table.attached, *(("REFERENCES", r.table[-1]) for r in table.referrers)])
    if differing:
        raise BayeswoodError(
            "The table {name!r} and the new rows differ in the columns {differing}, and a new "
            "table would lose its grants, keys or other parts: {attached}. Name another table, or "
            "alter this one.",
            name=name[-1],
            differing=listed(differing),
            attached=attached,
        )
    if table.cascades:
        raise BayeswoodError(
            "Emptying the table {name!r} would delete other rows too, through {cascades}. Name "
            "another table.",
            name=name[-1],
            cascades=_listed(table.cascades),
        )
    if not table.undoes_rows:
        raise BayeswoodError(
            "The table {name!r} has no transactions, so a failure would lose its rows, and a new "
            "table would lose {attached}. Name another table, or change this one to InnoDB.",
            name=name[-1],
            attached=attached,
        )


def _listed(things: Collection[Sequence[str]]) -> str:
    return listed(dict.fromkeys(" ".join(filter(None, thing)) for thing in things))


def _referred_to(name: Name, referrer: Referrer) -> BayeswoodError:
    return BayeswoodError(
        "A foreign key of {table!r} refers to rows of {name!r} that would be deleted. Name "
        "another table, or first remove the rows that refer to them.",
        table=referrer.table[-1],
        name=name[-1],
    )


def _has_rows(connection: Connection, referrer: Referrer, not_in: Name = ()) -> bool:
    """Whether any row refers to the table, or to a key that the stage `not_in` lacks."""
    table = connection.quoted(*referrer.table)
    tests = [f"{table}.{connection.quoted(column)} IS NOT NULL" for column in referrer.columns]
    if not_in:
        equal = _equal(connection, referrer.table, referrer.columns, not_in, referrer.key)
        tests.append(f"NOT EXISTS (SELECT 1 FROM {not_in[0]} WHERE {equal})")
    return bool(connection.rows(f"SELECT 1 FROM {table} WHERE {' AND '.join(tests)} LIMIT 1"))


def _equal(
    connection: Connection, one: Name, columns: Sequence[str], other: Name, key: Sequence[str]
) -> str:
    pairs = zip(columns, key, strict=True)
    quoted = connection.quoted
    return " AND ".join(f"{quoted(*one, a)} = {quoted(*other, b)}" for a, b in pairs)


def _merge(
    connection: Connection, name: Name, stage: Name, columns: Sequence[str], key: Sequence[str]
) -> None:
    quoted, table, (new,) = connection.quoted, connection.quoted(*name), stage
    equal = _equal(connection, name, key, stage, key)
    connection.execute(f"DELETE FROM {table} WHERE NOT EXISTS (SELECT 1 FROM {new} WHERE {equal})")
    prefix = name if connection.joins_in_update else ()
    changes = ", ".join(f"{quoted(*prefix, c)} = {quoted(new, c)}" for c in columns if c not in key)
    if changes and connection.joins_in_update:
        connection.execute(f"UPDATE {table}, {new} SET {changes} WHERE {equal}")
    elif changes:
        connection.execute(f"UPDATE {table} SET {changes} FROM {new} WHERE {equal}")
    is_new = f"NOT EXISTS (SELECT 1 FROM {table} WHERE {equal})"
    copy_rows(connection, name, stage, columns, is_new)
