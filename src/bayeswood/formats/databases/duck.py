"""DuckDB, whose rows come and go as Arrow."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa

from bayeswood.base.files import CONFINED
from bayeswood.base.messages import BayeswoodError
from bayeswood.formats.databases.connection import BATCH_CELLS, Connection, Name
from bayeswood.formats.reader import Request

# Any other type, such as a list, is read as DuckDB's own text of it, which exported SQL compares.
_NATIVE = {
    *("boolean", "varchar", "enum", "blob", "float", "double", "decimal", "interval", "null"),
    *("tinyint", "smallint", "integer", "bigint", "utinyint", "usmallint", "uinteger", "ubigint"),
    *("date", "time", "time_ns", "timestamp", "timestamp_s", "timestamp_ms", "timestamp_ns"),
    *("timestamp with time zone", "timestamptz_ns"),
}
_VERY_LONG = ("hugeint", "uhugeint", "bignum")  # numbers that Arrow's decimals may not hold


class Duck(Connection):
    """A file, or the caller's connection or relation."""

    backend = "duckdb"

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
            yield
            return
        # A view can name any file.
        config: dict[str, Any] = {"enable_external_access": False} if CONFINED.get() else {}
        opened = self._library.connect(self._given, read_only=not self._to_write, config=config)
        with closing(opened) as self._connection:
            self._connection.begin()
            yield
            self._connection.commit()

    def tables(self) -> list[str]:
        return self._column("SHOW TABLES")

    def schemas(self) -> list[str]:
        return self._column("SELECT schema_name FROM information_schema.schemata")

    def has(self, name: Name) -> bool:
        within = "SELECT table_name FROM information_schema.tables WHERE table_schema = ?"
        tables = self._column(within, name[0]) if name[1:] else self.tables()
        return name[-1].lower() in map(str.lower, tables)

    def _column(self, query: str, *values: str) -> list[Any]:
        return [row[0] for row in self._connection.execute(query, values).fetchall()]

    def batches(self, request: Request) -> Iterator[pa.Table]:
        if not isinstance(self._given, self._library.DuckDBPyRelation):
            return super().batches(request)
        if request.options.table or request.options.query:
            raise BayeswoodError("A relation has its rows already. Leave out table and query.")
        return self._rows(self._given, request)

    def selected(self, query: str, request: Request) -> Iterator[pa.Table]:
        kinds = [statement.type for statement in self._connection.extract_statements(query)]
        if kinds != [self._library.StatementType.SELECT]:
            raise BayeswoodError("The query must be one SELECT.")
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
