"""MySQL and MariaDB."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import groupby
from typing import Any

import pyarrow as pa

from bayeswood.formats.databases.alchemy import Alchemy
from bayeswood.formats.databases.existing import Existing, Name, Referrer, deletes
from bayeswood.formats.databases.statements import Lexis, check_stored
from bayeswood.formats.reader import Request


class MySql(Alchemy):
    """A URL, or the caller's engine or connection."""

    undoes_tables, joins_in_update = False, True

    def _session_dialect(self) -> Lexis:
        ((mode,),) = self.rows("SELECT @@session.sql_mode")
        escaping = "'" if "ANSI_QUOTES" in mode else "'\""
        return Lexis("mysql", "" if "NO_BACKSLASH_ESCAPES" in mode else escaping)

    @contextmanager
    def _only_reading(self, is_in_transaction: bool) -> Iterator[None]:
        # START TRANSACTION READ ONLY would still let a statement run that commits by itself.
        modes = self.rows(
            "SHOW SESSION VARIABLES WHERE Variable_name"
            " IN ('tx_read_only', 'transaction_read_only') AND Value = 'ON'"
        )
        # A transaction that has begun keeps its mode.
        self._may_write = is_in_transaction and not self._autocommits()
        with self._undone_after(self._may_write):
            self.execute("SET SESSION TRANSACTION READ ONLY")
            if not is_in_transaction:
                self._connection.rollback()
            try:
                yield
            finally:
                if not modes and not self._connection.invalidated:
                    self.execute("SET SESSION TRANSACTION READ WRITE")

    def selected(self, query: str, request: Request) -> Iterator[pa.Table]:
        for sql in self._behind(query)[1] if self._may_write else ():
            check_stored(sql, self.dialect)  # a savepoint does not undo a sequence, nor MyISAM
        return super().selected(query, request)

    def _autocommits(self) -> bool:
        return bool(self.rows("SELECT @@autocommit")[0][0])

    @cached_property
    def _server(self) -> Any:
        return self.rows("SELECT @@lower_case_table_names, @@hostname, @@port, @@datadir")[0]

    def _identity(self, schema: str, table: str) -> Hashable:
        folds, *server = self._server
        return (*server, *((schema.lower(), table.lower()) if folds else (schema, table)))

    def _definitions(self) -> dict[Name, str]:
        found = self.rows(
            "SELECT table_schema, table_name, view_definition FROM information_schema.views"
        )
        with suppress(*self.errors):  # a server with no system tables has no routines
            found += self.rows(
                "SELECT routine_schema, routine_name, routine_definition"
                " FROM information_schema.routines"
            )
        definitions: dict[Name, str] = {}
        for schema, name, sql in found:
            key = (schema.lower(), name.lower())
            definitions[key] = f"{definitions[key]};{sql}" if key in definitions else sql or ""
        return definitions

    def _constraints(self, name: Name) -> Iterator[tuple[str, str]]:
        inspector, table = self._library.inspect(self._connection), name[::-1]
        if inspector.get_pk_constraint(*table)["constrained_columns"]:
            yield "PRIMARY KEY", ""
        yield from (("INDEX", each["name"]) for each in inspector.get_indexes(*table))
        for each in (*inspector.get_foreign_keys(*table), *inspector.get_check_constraints(*table)):
            yield "CONSTRAINT", each["name"]
        for column in inspector.get_columns(*table):
            if not column["nullable"] or any(map(column.get, ("default", "computed", "comment"))):
                yield "COLUMN", column["name"]

    def existing(self, name: Name) -> Existing:
        own = (name[0] if name[1:] else self._connection.dialect.default_schema_name, name[-1])
        ((kind, undoes, comment),) = self.rows(
            "SELECT table_type, transactions, table_comment FROM information_schema.tables"
            " LEFT JOIN information_schema.engines USING (engine)"
            " WHERE table_schema = :p0 AND table_name = :p1",
            *own,
        )
        if kind == "VIEW":
            return Existing(self._columns(name), True, ())
        triggers = self.rows(
            "SELECT trigger_name, event_manipulation, action_statement"
            " FROM information_schema.triggers"
            " WHERE event_object_schema = :p0 AND event_object_table = :p1",
            *own,
        )
        keys = self.rows(
            "SELECT table_schema, table_name, constraint_name, column_name, referenced_column_name"
            " FROM information_schema.key_column_usage"
            " WHERE referenced_table_schema = :p0 AND referenced_table_name = :p1"
            " ORDER BY 1, 2, 3, ordinal_position",
            *own,
        )
        referrers = []
        for (schema, table, _), rows in groupby(keys, lambda row: tuple(row[:3])):
            if (schema, table) != own:
                sides = zip(*(row[3:] for row in rows), strict=True)
                referrers.append(Referrer((schema, table), *sides))
        views = self.rows(
            "SELECT 'VIEW', table_name FROM information_schema.views"
            " WHERE LOCATE(:p0, view_definition)",
            ".".join("`" + part.replace("`", "``") + "`" for part in own),
        )
        # Grants go by the table's name, and so outlast it.
        attached = [*self._constraints(name), *views, *(("TRIGGER", t[0]) for t in triggers)]
        if comment or kind != "BASE TABLE":
            attached.append(("COMMENT", "") if comment else (kind, ""))
        cascades = [("TRIGGER", n) for n, on, body in triggers if on == "DELETE" and deletes(body)]
        return Existing(self._columns(name), False, attached, referrers, cascades, undoes == "YES")


CONNECTION = MySql
