"""PostgreSQL. Its own types are read so that the library and exported SQL see the same values."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import closing, contextmanager
from itertools import count
from types import SimpleNamespace
from typing import Any

import pyarrow as pa

from bayeswood.cells.notes import Notes, field_of
from bayeswood.formats.databases.alchemy import Alchemy
from bayeswood.formats.databases.existing import Existing, ExistingColumn, Name, Referrer, deletes
from bayeswood.formats.databases.statements import Lexis
from bayeswood.formats.reader import Request

# The numbers of types in `pg_type`, which never change.
_CHARACTER, _MONEY = 1042, 790
_NATIVE = {
    *(16, 17, 25, _CHARACTER, 1043, 2950),  # boolean, bytea, text, char, varchar, uuid
    *(20, 21, 23, 700, 701, 1700),  # the numbers
    *(1082, 1083, 1114, 1184, 1186),  # date, time, the timestamps, interval
}
_ATTACHED = """SELECT kind, name FROM pg_class c, LATERAL (
    SELECT 'GRANT', '' WHERE relacl IS NOT NULL OR EXISTS (
        SELECT FROM pg_attribute WHERE attrelid = c.oid AND attacl IS NOT NULL)
    UNION SELECT 'ROW LEVEL SECURITY', '' WHERE relrowsecurity
    UNION SELECT 'OWNER', pg_get_userbyid(relowner) WHERE pg_get_userbyid(relowner) <> current_user
    UNION SELECT 'COMMENT', '' FROM pg_description WHERE objoid = c.oid
    UNION SELECT 'SECURITY LABEL', '' FROM pg_seclabel WHERE objoid = c.oid
    UNION SELECT 'NOT NULL', attname FROM pg_attribute
        WHERE attrelid = c.oid AND attnum > 0 AND attnotnull
    UNION SELECT 'PARTITION', '' WHERE relkind <> 'r'
        OR EXISTS (SELECT FROM pg_inherits WHERE inhrelid = c.oid)
    UNION SELECT CASE WHEN o.identity LIKE '"_RETURN" %' THEN 'VIEW' ELSE upper(o.type) END,
        replace(o.identity, '"_RETURN" on ', '')
        FROM pg_depend, pg_identify_object(classid, objid, 0) o
        WHERE refclassid = 'pg_class'::regclass AND refobjid = c.oid AND deptype <> 'i'
) AS found (kind, name) WHERE c.oid = :p0 ORDER BY 1, 2"""
_ON_DELETE = """SELECT 'TRIGGER', tgname, prosrc FROM pg_trigger JOIN pg_proc p ON p.oid = tgfoid
    WHERE tgrelid = :p0 AND tgtype & 8 <> 0 AND tgenabled <> 'D' AND NOT tgisinternal
UNION SELECT 'RULE', rulename, NULL FROM pg_rewrite WHERE ev_class = :p0 AND ev_type = '4'
UNION SELECT 'INHERITS', relname, NULL FROM pg_inherits JOIN pg_class c ON c.oid = inhrelid
    WHERE inhparent = :p0 AND NOT relispartition"""
_REFERRERS = """SELECT nspname, relname, array_agg(a.attname::text), array_agg(b.attname::text)
FROM pg_constraint k JOIN pg_class c ON c.oid = conrelid
    JOIN pg_namespace n ON n.oid = relnamespace
    CROSS JOIN unnest(conkey, confkey) AS pair (own, other)
    JOIN pg_attribute a ON (a.attrelid, a.attnum) = (conrelid, own)
    JOIN pg_attribute b ON (b.attrelid, b.attnum) = (confrelid, other)
WHERE conrelid <> :p0 AND (confrelid = :p0
    OR confrelid IN (SELECT relid FROM pg_partition_tree(CAST(:p0 AS bigint)::oid)))
GROUP BY k.oid, 1, 2"""
_CURSORS = count()


class Postgres(Alchemy):
    """A URL, or the caller's engine or connection."""

    def _session_dialect(self) -> Lexis:
        ((is_standard,),) = self.rows("SELECT current_setting('standard_conforming_strings')")
        return Lexis(self.backend, "" if is_standard == "on" else "'")

    @contextmanager
    def _only_reading(self, is_in_transaction: bool) -> Iterator[None]:
        if not getattr(self._driver, "autocommit", False):
            with self._undone_after(is_in_transaction):
                self.execute("SET TRANSACTION READ ONLY")
                yield
            return
        # The caller may have sent a BEGIN of their own.
        has_begun = getattr(getattr(self._driver, "info", None), "transaction_status", 0)
        self.execute("SAVEPOINT bayeswood" if has_begun else "BEGIN")
        try:
            self.execute("SET TRANSACTION READ ONLY")
            yield
        finally:
            if not self._connection.invalidated:
                self.execute("ROLLBACK TO bayeswood" if has_begun else "ROLLBACK")

    def selected(self, query: str, request: Request) -> Iterator[pa.Table]:
        amounts: set[str] = set()
        if self._selects(query):
            query, amounts = _as_exports_see_it(query, request, self._run, self.quoted)
        for table in super().selected(query, request):
            for place, name in enumerate(table.column_names):
                if name in amounts:
                    field = field_of(name, table.column(place), Notes(money=True))
                    table = table.set_column(place, field, table.column(place))
            yield table

    def _streamed(self, query: str) -> Any:
        """In autocommit mode psycopg2 makes no cursor on the server, even after our BEGIN."""
        if not (getattr(self._driver, "autocommit", False) and self._selects(query)):
            return super()._streamed(query)
        name = f"bayeswood_{next(_CURSORS)}"
        self.execute(f"DECLARE {name} NO SCROLL CURSOR FOR {query}")  # the rollback closes it
        empty = self._run(f"FETCH 0 FROM {name}")
        return SimpleNamespace(
            keys=empty.keys,
            close=empty.close,
            fetchmany=lambda size: self.rows(f"FETCH {size} FROM {name}"),
        )

    def tables_read(self, query: str) -> set[Hashable]:
        """Each stays locked until the transaction ends, even one that a function read."""
        ((is_told,),) = self.rows("SELECT has_function_privilege('pg_control_system()', 'execute')")
        # A replica has the identifier of its primary, and the same numbers for tables.
        server = "(SELECT system_identifier FROM pg_control_system())" if is_told else "0"
        locked = self.rows(
            f"SELECT {server}, database, relation FROM pg_locks"
            " JOIN pg_class c ON c.oid = relation WHERE pid = pg_backend_pid()"
            " AND relnamespace <> 'pg_catalog'::regnamespace AND relkind IN ('r', 'p', 'f', 'v')"
        )
        return set(map(tuple, locked))

    def tables_behind(self, name: Name) -> set[Hashable]:
        self.execute(f"LOCK TABLE {self.quoted(*name)} IN ROW EXCLUSIVE MODE")  # and its partitions
        return super().tables_behind(name)

    def existing(self, name: Name) -> Existing:
        ((own, kind),) = self.rows(
            "SELECT oid::bigint, relkind::text FROM pg_class WHERE oid = to_regclass(:p0)",
            self.quoted(*name),
        )
        columns = self.rows(
            "SELECT attname, format_type(atttypid, atttypmod), atthasdef OR attidentity <> ''"
            " FROM pg_attribute WHERE attrelid = :p0 AND attnum > 0 AND NOT attisdropped",
            own,
        )
        on_delete = self.rows(_ON_DELETE, own)
        return Existing(
            [ExistingColumn(*each) for each in columns],
            kind in ("v", "m"),
            self.rows(_ATTACHED, own),
            [Referrer(tuple(row[:2]), *row[2:]) for row in self.rows(_REFERRERS, own)],
            [row[:2] for row in on_delete if row[2] is None or deletes(row[2])],
        )

    def see_every_row(self) -> None:
        self.execute("SET LOCAL row_security = off")

    def folded(self, column: str) -> str:
        return column


CONNECTION = Postgres


def _as_exports_see_it(
    query: str, request: Request, run: Callable[[str], Any], quoted: Callable[[str], str]
) -> tuple[str, set[str]]:
    """The query, with the server's text in place of a value that each driver spells its own way.

    Columns of `money` are cast to numbers unless they are levels, and their names are also given.
    """
    inner = f"(\n{query}\n) AS given"
    with closing(run(f"SELECT * FROM {inner} LIMIT 0")) as empty:
        columns = [(each[0], each[1]) for each in empty.cursor.description]

    def is_cast(name: str, kind: int) -> bool:
        # A cast drops the padding of char(n), which a model that was fitted elsewhere never saw.
        if kind == _CHARACTER and name not in request.verbatim:
            levels = (request.expected or {}).get(name)
            return bool(levels) and not any(str(level).endswith(" ") for level in levels or ())
        return kind not in _NATIVE

    if not any(is_cast(*column) for column in columns):
        return query, set()
    levelled = {name for name, levels in (request.expected or {}).items() if levels}
    levelled |= {*request.codes, *request.verbatim, request.target or ""}
    amounts = {name for name, kind in columns if kind == _MONEY} - levelled
    types = {name: "NUMERIC" if name in amounts else "TEXT" for name, _ in columns}
    places = [f"c{place}" for place in range(len(columns))]
    selected = (
        f"{f'CAST({place} AS {types[name]})' if is_cast(name, kind) else place} AS {quoted(name)}"
        for place, (name, kind) in zip(places, columns, strict=True)
    )
    return f"SELECT {', '.join(selected)} FROM {inner} ({', '.join(places)})", amounts
