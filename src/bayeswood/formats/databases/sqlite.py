"""SQLite, through the standard library."""

import sqlite3
from collections.abc import Hashable, Iterator
from contextlib import closing, contextmanager
from itertools import groupby
from pathlib import Path
from typing import Any

import pyarrow as pa

from bayeswood.base.files import identity_of
from bayeswood.cells.ids import spelt_out
from bayeswood.formats.databases.connection import Connection, fetched, rows_of
from bayeswood.formats.databases.existing import Existing, ExistingColumn, Name, Referrer, deletes
from bayeswood.formats.databases.statements import Lexis, names_in, tokens
from bayeswood.formats.reader import Request

_CONSTRAINTS = {"PRIMARY", "UNIQUE", "CHECK", "REFERENCES", "DEFAULT", "NULL", "COLLATE", "AS"}
_CONSTRAINTS |= {"STRICT", "VIRTUAL"}


class Sqlite(Connection):
    """A file, or the caller's connection."""

    backend, errors = "sqlite", (sqlite3.Error, OverflowError)
    dialect = Lexis("sqlite")

    @contextmanager
    def opened(self) -> Iterator[None]:
        if isinstance(self._given, sqlite3.Connection):
            self._connection = self._given
            with only_reading(self._given):
                yield
            return
        with closing(sqlite3.connect(self._given, isolation_level=None)) as self._connection:
            if not self._to_write:
                with only_reading(self._connection):
                    yield
                return
            self.execute("BEGIN IMMEDIATE")
            yield
            self._connection.commit()

    @classmethod
    def around(cls, connection: Any) -> "Sqlite":
        """For asking about a connection that another library manages."""
        own = cls(connection, to_write=False)
        own._connection = connection
        return own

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
        return [row[0] for row in self.rows(query, *values)]

    def rows(self, query: str, *values: Any) -> list[Any]:
        return _cursor(self._connection).execute(query, values).fetchall()

    def tables_read(self, query: str) -> set[Hashable]:
        def note(action: int, table: str | None, *_: str | None) -> int:
            if action == sqlite3.SQLITE_READ and table:
                names.add(table)
            return sqlite3.SQLITE_OK

        # The authorizer is not told of a join by USING, nor the program of a virtual table.
        names: set[str] = set()
        self._connection.set_authorizer(note)
        try:
            program = self.rows(f"EXPLAIN {query}")
        finally:
            self._connection.set_authorizer(None)
        pages = {step[3] for step in program if step[1] in ("OpenRead", "ReopenIdx")}
        stored = self.rows("SELECT rootpage, tbl_name FROM sqlite_master")
        names.update(table for page, table in stored if page in pages)
        (file,) = self._column("SELECT file FROM pragma_database_list WHERE name = 'main'")
        return {(identity_of(Path(file)), table.lower()) for table in names}

    def existing(self, name: Name) -> Existing:
        own, is_view, attached, cascades = name[-1].lower(), False, [], []
        referrers: list[Referrer] = []
        for kind, each, table, sql in self.rows(
            "SELECT upper(type), name, lower(tbl_name), sql FROM sqlite_master WHERE sql NOT NULL"
        ):
            words = [token.written.upper() for token in tokens(sql, self.dialect)]
            if each.lower() == own and kind in ("TABLE", "VIEW"):
                is_view = kind == "VIEW"
                attached += [("CONSTRAINT", word) for word in words if word in _CONSTRAINTS]
            elif kind == "TABLE":
                referrers += self._referrers(each, own)
            elif table == own or (kind != "INDEX" and own in names_in(sql, self.dialect)):
                attached.append((kind, each))
                on_delete = kind == "TRIGGER" and "DELETE" in words[: words.index("ON")]
                if table == own and on_delete and deletes(sql):
                    cascades.append((kind, each))
        columns = self.rows(
            "SELECT name, dflt_value NOT NULL OR hidden OR (pk AND type LIKE 'integer')"
            " FROM pragma_table_xinfo(?)",
            own,
        )
        # It rounds nothing, whatever a column's type.
        untyped = [ExistingColumn(column, "", bool(fills)) for column, fills in columns]
        return Existing(untyped, is_view, attached, referrers, cascades)

    def _referrers(self, table: str, to: str) -> Iterator[Referrer]:
        found = self.rows(
            'SELECT id, "from", coalesce("to", (SELECT name FROM pragma_table_info(?)'
            " WHERE pk = seq + 1), '') FROM pragma_foreign_key_list(?)"
            ' WHERE "table" = ? COLLATE NOCASE ORDER BY id, seq',
            *(to, table, to),
        )
        for _, rows in groupby(found, lambda row: row[0]):
            yield Referrer((table,), *zip(*(row[1:] for row in rows), strict=True))

    def selected(self, query: str, request: Request) -> Iterator[pa.Table]:
        with closing(_cursor(self._connection)) as cursor:
            cursor.execute(query)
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
    # That still lets ATTACH and VACUUM INTO make a file.
    most_attached = connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
    try:
        yield
    finally:
        if connection.in_transaction and not was_in_transaction:
            connection.rollback()
        connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, most_attached)
        connection.execute(f"PRAGMA query_only = {before}")


def _cursor(connection: Any) -> Any:
    cursor = connection.cursor()
    cursor.row_factory = None  # the caller's may give dicts
    return cursor


def _type(kind: pa.DataType) -> str:
    if (pa.types.is_integer(kind) and kind != pa.uint64()) or pa.types.is_boolean(kind):
        return "INTEGER"
    return "REAL" if pa.types.is_floating(kind) else "BLOB" if kind == pa.binary() else "TEXT"
