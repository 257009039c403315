"""DuckDB, whose rows come and go as Arrow."""

import glob
import json
import os
import re
from collections.abc import Hashable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa

from bayeswood.base.files import CONFINED, identity_of, spare
from bayeswood.base.messages import BayeswoodError
from bayeswood.formats.databases.connection import BATCH_CELLS, Connection
from bayeswood.formats.databases.existing import Existing, ExistingColumn, Name, Referrer
from bayeswood.formats.databases.statements import Lexis, check_stored, names_in, tokens
from bayeswood.formats.reader import Request

# Any other type, such as a list, is read as DuckDB's own text of it, which exported SQL compares.
_NATIVE = {
    *("boolean", "varchar", "enum", "blob", "float", "double", "decimal", "interval", "null"),
    *("tinyint", "smallint", "integer", "bigint", "utinyint", "usmallint", "uinteger", "ubigint"),
    *("date", "time", "time_ns", "timestamp", "timestamp_s", "timestamp_ms", "timestamp_ns"),
    *("timestamp with time zone", "timestamptz_ns"),
}
_VIEWS = "SELECT view_name, sql, schema_name FROM duckdb_views() WHERE NOT internal"
_VERY_LONG = ("hugeint", "uhugeint", "bignum")  # numbers that Arrow's decimals may not hold


class Duck(Connection):
    """A file, or the caller's connection or relation."""

    backend, dialect = "duckdb", Lexis("duckdb")

    def __init__(self, given: Any, to_write: bool) -> None:
        super().__init__(given, to_write)
        try:
            import duckdb
        except ImportError:
            raise BayeswoodError("To open a DuckDB file, run: pip install duckdb") from None
        self._library, self.errors = duckdb, (duckdb.Error,)

    @contextmanager
    def opened(self) -> Iterator[None]:
        self._connection: Any = self._given
        if not isinstance(self._given, Path):
            with self._only_reading():
                yield
            return
        # A view can name any file.
        config: dict[str, Any] = {"enable_external_access": False} if CONFINED.get() else {}
        opened = self._library.connect(self._given, read_only=not self._to_write, config=config)
        with closing(opened) as self._connection:
            self._connection.begin()
            yield
            self._connection.commit()

    @contextmanager
    def _only_reading(self) -> Iterator[None]:
        """A transaction that the caller has begun keeps its mode, and so does a relation."""
        now = "SELECT txid_current()"
        is_relation = isinstance(self._given, self._library.DuckDBPyRelation)
        if is_relation or self.rows(now) == self.rows(now):
            yield
            return
        self.execute("BEGIN TRANSACTION READ ONLY")
        try:
            yield
        finally:
            self._connection.rollback()

    def tables(self) -> list[str]:
        return self._column("SHOW TABLES")

    def schemas(self) -> list[str]:
        return self._column("SELECT schema_name FROM information_schema.schemata")

    def has(self, name: Name) -> bool:
        within = "SELECT table_name FROM information_schema.tables WHERE table_schema = ?"
        tables = self._column(within, name[0]) if name[1:] else self.tables()
        return name[-1].lower() in map(str.lower, tables)

    def _column(self, query: str, *values: str) -> list[Any]:
        return [row[0] for row in self.rows(query, *values)]

    def rows(self, query: str, *values: Any) -> list[Any]:
        return self._connection.execute(query, values).fetchall()

    def tables_read(self, query: str) -> set[Hashable]:
        def note(step: dict[str, Any]) -> None:
            if isinstance(table := step.get("Table"), str):
                scanned.append(table)

        scanned: list[str] = []
        self.execute("SET explain_output = 'all'")  # the first plan is not optimised
        # A PIVOT that finds its own columns is two statements, and has no one plan.
        if len(self._connection.extract_statements(query)) > 1:
            stored = self.rows("SELECT schema_name, table_name FROM duckdb_tables()")
            named = {name for sql in self._behind(query) for name in names_in(sql, self.dialect)}
            scanned = [self.quoted(*name) for name in stored if name[1].lower() in named]
        else:
            json.loads(self.rows(f"EXPLAIN (FORMAT JSON) {query}")[0][1], object_hook=note)
        file = identity_of(self._given)
        parts = ("".join(t.value for t in tokens(name, self.dialect)) for name in scanned)
        (catalog,) = self._column("SELECT current_database()")
        return {(file, name.lower().removeprefix(f"{catalog.lower()}.")) for name in parts}

    def _behind(self, query: str) -> list[str]:
        """The query, and the text of each view that it may use."""
        found, unused = [query], self.rows(_VIEWS)
        for sql in found:
            names = names_in(sql, self.dialect)
            found += [text for name, text, _ in unused if name.lower() in names]
            unused = [view for view in unused if view[0].lower() not in names]
        return found

    def _spare_files(self, behind: list[str]) -> None:
        """A query can read files: their names are among its own, or those of a view."""
        for sql in behind:
            found = [token for token in tokens(sql, self.dialect) if token.kind != "comment"]
            names = {token.value for token in found if token.kind in ("text", "name")}
            triples = zip(found, found[1:], found[2:], strict=False)
            names |= {f"{a.value}.{b.value}" for a, dot, b in triples if dot.written == "."}
            for name in filter(re.compile(r"\.[A-Za-z]").search, names):
                pattern = os.path.expanduser(name)  # noqa: PTH111
                for file in glob.iglob(pattern, recursive=True):  # noqa: PTH207
                    spare(Path(file))

    def existing(self, name: Name) -> Existing:
        schema = name[0] if name[1:] else "main"
        own = "database_name = current_database() AND lower(schema_name) = $1"
        own, values = f"{own} AND lower(table_name) = $2", (schema.lower(), name[-1].lower())
        columns = self.rows(
            f"SELECT column_name, data_type, column_default IS NOT NULL FROM duckdb_columns()"
            f" WHERE {own}",
            *values,
        )
        attached = self.rows(
            f"SELECT constraint_type, '' FROM duckdb_constraints() WHERE {own}"
            f" UNION ALL SELECT 'INDEX', index_name FROM duckdb_indexes() WHERE {own}"
            f" UNION ALL SELECT 'COMMENT', '' FROM duckdb_tables() WHERE {own} AND comment <> ''"
            f" UNION ALL SELECT if(comment <> '', 'COMMENT', 'DEFAULT'), column_name"
            f" FROM duckdb_columns() WHERE {own} AND (comment <> '' OR column_default <> '')",
            *values,
        )
        for view, sql, within in self.rows(_VIEWS):
            names = names_in(sql, self.dialect)
            if values[1] in names and values[0] in (*names, within.lower(), "main"):
                attached.append(("VIEW", view))
        keys = self.rows(
            "SELECT table_name, constraint_column_names, referenced_column_names"
            " FROM duckdb_constraints() WHERE lower(schema_name) = $1"
            " AND lower(referenced_table) = $2 AND lower(table_name) <> $2",
            *values,
        )
        referrers = [Referrer((schema, table), *sides) for table, *sides in keys]
        is_view = not self.rows(f"SELECT 1 FROM duckdb_tables() WHERE {own}", *values)
        return Existing([ExistingColumn(*each) for each in columns], is_view, attached, referrers)

    def batches(self, request: Request) -> Iterator[pa.Table]:
        if not isinstance(self._given, self._library.DuckDBPyRelation):
            return super().batches(request)
        if request.options.table or request.options.query:
            raise BayeswoodError("A relation has its rows already. Leave out table and query.")
        return self._rows(self._given, request)

    def selected(self, query: str, request: Request) -> Iterator[pa.Table]:
        behind = self._behind(query)
        for sql in behind[1:]:  # the caller's open transaction would let a view write
            check_stored(sql, self.dialect)
        self._spare_files(behind)
        return self._rows(self._connection.sql(query), request)

    def _rows(self, relation: Any, request: Request) -> Iterator[pa.Table]:
        def column(place: int, name: str, kind: str) -> str:
            if kind in _NATIVE:
                return f"#{place}"
            is_number = kind in _VERY_LONG and name not in request.as_text | {request.target}
            return f"CAST(#{place} AS {'DOUBLE' if is_number else 'VARCHAR'})"

        names = relation.columns
        typed = enumerate(zip(names, relation.types, strict=True), 1)
        relation = relation.project(", ".join(column(n, name, t.id) for n, (name, t) in typed))
        stream = pa.RecordBatchReader.from_stream(relation)
        size, table = BATCH_CELLS // len(names) + 1, None
        for batch in stream:
            for start in range(0, len(batch), size):
                yield (table := pa.table(batch.slice(start, size).columns, names))
        if table is None:
            yield stream.schema.empty_table().rename_columns(names)

    def execute(self, statement: str) -> None:
        self._connection.execute(statement)

    def create(self, name: Name, rows: pa.Table) -> None:
        self._connection.register("bw_rows", rows)
        self.execute(f"CREATE TABLE {self.quoted(*name)} AS FROM bw_rows LIMIT 0")

    def insert(self, name: Name, rows: pa.Table) -> None:
        self._connection.register("bw_rows", rows)
        self.execute(f"INSERT INTO {self.quoted(*name)} BY NAME FROM bw_rows")


CONNECTION = Duck
