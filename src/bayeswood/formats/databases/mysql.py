"""MySQL and MariaDB."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from datetime import datetime, time, timedelta
from functools import cached_property
from itertools import groupby
from typing import Any

import pyarrow as pa

from bayeswood.formats.databases.alchemy import Alchemy
from bayeswood.formats.databases.connection import fetched
from bayeswood.formats.databases.existing import Existing, Name, Referrer, deletes
from bayeswood.formats.databases.statements import Lexis, check_stored, tokens
from bayeswood.formats.frames import array_of, as_type
from bayeswood.formats.reader import Request

_FLOAT, _TIME, _BIT = 4, 11, 16  # the protocol's numbers for these types
_TRUTHS = {b"\0": False, b"\1": True, None: None}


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
        with closing(self._streamed(query)) as result:
            names, described = list(result.keys()), result.cursor.description
            if not (any(column[1] == _FLOAT for column in described) and self._selects(query)):
                yield from _batches(result, names, described, request)
                return
        with closing(self._streamed(self._with_whole_floats(query, described))) as result:
            yield from _batches(result, names, described, request)

    def _with_whole_floats(self, query: str, described: Sequence[Any]) -> str:
        """The server sends only six digits of a FLOAT, but all those of a DOUBLE."""
        depth, words = 0, set()
        for token in tokens(query, self.dialect):
            depth += (token.written == "(") - (token.written == ")")
            if not depth:
                words.add(token.written.lower())
        # A subquery keeps its order only if it has a limit.
        needs_limit = "order" in words and not words & {"limit", "fetch"}
        limit = f"LIMIT {2**63 - 1}" if needs_limit else ""
        names = ", ".join(f"c{n}" for n in range(len(described)))
        columns = ", ".join(
            f"c{n} + 0e0" if column[1] == _FLOAT else f"c{n}" for n, column in enumerate(described)
        )
        return f"WITH bw_rows ({names}) AS ({query}\n{limit}) SELECT {columns} FROM bw_rows"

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


def _batches(
    result: Any, names: list[str], described: Sequence[Any], request: Request
) -> Iterator[pa.Table]:
    """A FLOAT is of single precision, a BIT(1) is a truth value, and a TIME is a time of day."""
    for table in fetched(result, names, request):
        for place, (_, kind, _, size, *_) in enumerate(described):
            cells = table.column(place)
            if kind == _FLOAT and cells.type == pa.float64():
                cells = as_type(cells.cast(pa.float32()), pa.float64())  # the shortest decimals
            elif kind == _BIT and size in (1, None) and cells.type == pa.binary():
                bits = cells.to_pylist()
                if {*bits} <= _TRUTHS.keys():
                    cells = pa.array(map(_TRUTHS.get, bits), pa.bool_())
            elif kind == _TIME and pa.types.is_duration(cells.type):
                cells = array_of([_as_time(each) for each in cells.to_pylist()])
            else:
                continue
            table = table.set_column(place, names[place], cells)
        yield table


def _as_time(span: timedelta | None) -> time | str | None:
    """One that does not fall within a day is text, such as 125:15:00."""
    if span is None:
        return None
    if not span.days:
        return (datetime.min + span).time()
    minutes, seconds = divmod(int(abs(span).total_seconds()), 60)
    return f"{'-' if span.days < 0 else ''}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
