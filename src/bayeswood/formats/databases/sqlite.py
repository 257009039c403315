"""SQLite, through the standard library."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import pyarrow as pa

from bayeswood.base.messages import BayeswoodError
from bayeswood.cells.ids import spelt_out
from bayeswood.formats.databases.connection import Connection, Name, fetched, rows_of
from bayeswood.formats.reader import Request


class Sqlite(Connection):
    """A file, or the caller's connection."""

    backend, errors = "sqlite", (sqlite3.Error, OverflowError)

    @contextmanager
    def opened(self) -> Iterator[None]:
        if isinstance(self._given, sqlite3.Connection):
            self._connection = self._given
            with only_reading(self._given):
                yield
            return
        with closing(sqlite3.connect(self._given, isolation_level=None)) as self._connection:
            self.execute("BEGIN IMMEDIATE" if self._to_write else "PRAGMA query_only = ON")
            yield
            self._connection.commit()

    def tables(self) -> list[str]:
        return self._column(
            "SELECT name FROM (SELECT * FROM sqlite_master UNION SELECT * FROM sqlite_temp_master)"
            " WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*' ORDER BY name"
        )

    def schemas(self) -> list[str]:
        return self._column("SELECT name FROM pragma_database_list")

    def has(self, name: Name) -> bool:
        marks = ", ".join("?" * len(name))
        return bool(self._column(f"SELECT name FROM pragma_table_info({marks})", *name[::-1]))

    def _column(self, query: str, *values: str) -> list[Any]:
        return [row[0] for row in _cursor(self._connection).execute(query, values)]

    def selected(self, query: str, request: Request) -> Iterator[pa.Table]:
        with closing(_cursor(self._connection)) as cursor:
            if not cursor.execute(query).description:
                raise BayeswoodError("The query gives no rows. It must be a SELECT.")
            yield from fetched(cursor, [each[0] for each in cursor.description], request)

    def execute(self, statement: str) -> None:
        self._connection.execute(statement)

    def create(self, name: Name, rows: pa.Table) -> None:
        columns = (f"{self.quoted(field.name)} {_type(field.type)}" for field in rows.schema)
        self.execute(f"CREATE TABLE {self.quoted(*name)} ({', '.join(columns)})")

    def insert(self, name: Name, rows: pa.Table) -> None:
        columns = [spelt_out(c) if _type(c.type) == "TEXT" else c for c in rows.columns]
        columns = [c.cast(pa.string()) if c.type == pa.uint64() else c for c in columns]
        names, marks = map(self.quoted, rows.column_names), "?" * len(columns)
        self._connection.executemany(
            f"INSERT INTO {self.quoted(*name)} ({', '.join(names)}) VALUES ({', '.join(marks)})",
            rows_of(pa.table(columns, rows.column_names)),
        )


CONNECTION = Sqlite


@contextmanager
def only_reading(connection: Any) -> Iterator[None]:
    """Refuse any change inside the block, since the driver would commit some at once."""
    (before,) = _cursor(connection).execute("PRAGMA query_only").fetchone()
    was_in_transaction = connection.in_transaction
    connection.execute("PRAGMA query_only = ON")
    try:
        yield
    finally:
        if connection.in_transaction and not was_in_transaction:
            connection.rollback()
        connection.execute(f"PRAGMA query_only = {before}")


def _cursor(connection: Any) -> Any:
    cursor = connection.cursor()
    cursor.row_factory = None  # the caller's may give dicts
    return cursor


def _type(kind: pa.DataType) -> str:
    if (pa.types.is_integer(kind) and kind != pa.uint64()) or pa.types.is_boolean(kind):
        return "INTEGER"
    return "REAL" if pa.types.is_floating(kind) else "BLOB" if kind == pa.binary() else "TEXT"
