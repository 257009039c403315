"""Any database that SQLAlchemy reaches."""

import re
from collections.abc import Hashable, Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext
from typing import Any
from urllib.parse import quote, quote_plus

import pyarrow as pa

from bayeswood.base.extras import importing_extra
from bayeswood.base.files import is_url
from bayeswood.base.messages import BayeswoodError, without_passwords
from bayeswood.base.phrases import Message, joined
from bayeswood.cells.ids import spelt_out
from bayeswood.formats.databases.connection import HIDDEN, Connection, fetched, first_line, rows_of
from bayeswood.formats.databases.existing import Existing, ExistingColumn, Name
from bayeswood.formats.databases.sqlite import Sqlite, only_reading
from bayeswood.formats.databases.statements import Lexis, tables_named, tokens
from bayeswood.formats.reader import Request

_ESCAPING = ("bigquery", "clickhouse", "databricks", "hive", "redshift", "snowflake")
_URL_FORM = Message(
    "The database's URL must look like postgresql://user:password@host/name or sqlite:///file.db, "
    "and not like a JDBC, ODBC or libpq string. In a password, write @ as %40."
)


class Alchemy(Connection):
    """A URL, or the caller's engine or connection."""

    def __init__(self, given: Any, to_write: bool) -> None:
        super().__init__(given, to_write)
        if isinstance(given, str):
            _check_form(given)
        with importing_extra("sql"):
            import sqlalchemy
        self._library: Any = sqlalchemy
        self._url = _checked(given) if is_url(given) else given.engine.url
        self.backend, self.errors = self._url.get_backend_name(), (sqlalchemy.exc.SQLAlchemyError,)
        self._made: set[Name] = set()

    @contextmanager
    def opened(self) -> Iterator[None]:
        with ExitStack() as stack:
            self._connection = connection = self._given
            if not isinstance(connection, self._library.Connection):
                self._connection = connection = stack.enter_context(self._connect())
            if not (is_in_transaction := connection.in_transaction()):
                stack.callback(connection.rollback)
            if not self._to_write:
                stack.enter_context(self._only_reading(is_in_transaction))
            elif self.backend == "sqlite":
                self.execute("BEGIN IMMEDIATE")  # its driver begins none before CREATE
            self.dialect = self._session_dialect()
            dialect = connection.dialect
            self.most_name_bytes = dialect.max_identifier_length if self.undoes_tables else 64
            yield
            if self._to_write:
                connection.commit()

    def _session_dialect(self) -> Lexis:
        return Lexis(self.backend, "'" if self.backend in _ESCAPING else "")

    @contextmanager
    def _only_reading(self, is_in_transaction: bool) -> Iterator[None]:
        """The engine's read-only mode, where one is known."""
        with only_reading(self._driver) if self.backend == "sqlite" else nullcontext():
            yield

    @contextmanager
    def _undone_after(self, is_in_transaction: bool) -> Iterator[None]:
        """Leave the caller's own transaction as it was, even after an error."""
        savepoint = self._connection.begin_nested() if is_in_transaction else None
        try:
            yield
        finally:
            if savepoint:
                savepoint.rollback()

    @property
    def _driver(self) -> Any:
        return self._connection.connection.dbapi_connection

    def _connect(self) -> Any:
        try:
            if not is_url(self._given):
                return self._given.connect()
            pool = self._library.NullPool
            return self._library.create_engine(self._url, poolclass=pool).connect()
        except (ImportError, TypeError, ValueError) as error:
            raise BayeswoodError(
                "Cannot reach the database: {reason}", reason=self.reason(error)
            ) from None

    def reason(self, error: Exception) -> str:
        text, url = str(getattr(error, "orig", None) or error), self._url
        secrets = [url.password, *(v for k, v in url.query.items() if re.search("(?i)pass|pwd", k))]
        for secret in map(str, filter(None, secrets)):
            for spelling in (secret, quote(secret, safe=""), quote_plus(secret)):
                text = text.replace(spelling, "***")
        remedy = (
            Message("Install its driver")
            if isinstance(error, ImportError)
            else Message("Check the URL and SQL")
        )
        return joined([without_passwords(first_line(text)), ". ", remedy, "."])

    def tables(self) -> list[str]:
        inspector = self._library.inspect(self._connection)
        return [*inspector.get_table_names(), *inspector.get_view_names()]

    def schemas(self) -> list[str]:
        return self._library.inspect(self._connection).get_schema_names()

    def has(self, name: Name) -> bool:
        return self._library.inspect(self._connection).has_table(*name[::-1])

    def quoted(self, *name: str) -> str:
        preparer = self._connection.dialect.identifier_preparer
        text = ".".join(map(preparer.quote, name))
        # It doubles each % for a driver that is given parameters, and these statements have none.
        return text.replace("%%", "%") if "%%" in preparer.quote("%") else text

    def selected(self, query: str, request: Request) -> Iterator[pa.Table]:
        with closing(self._streamed(query)) as result:
            yield from fetched(result, list(result.keys()), request)

    def _streamed(self, query: str) -> Any:
        streams = self._selects(query) and self._connection.dialect.supports_server_side_cursors
        return self._run(query, streams)

    def _selects(self, query: str) -> bool:
        """A cursor on the server, or a subquery, cannot be made of SHOW or DESCRIBE."""
        first = next(token for token in tokens(query, self.dialect) if token.kind == "word")
        return first.written.lower() in ("select", "with", "table", "values")

    def tables_read(self, query: str) -> set[Hashable]:
        if self.backend == "sqlite":
            return Sqlite.around(self._driver).tables_read(query)
        names, stored = self._behind(query)
        return {self._identity(*name) for name in names} | {HIDDEN for sql in stored if not sql}

    def _behind(self, query: str) -> tuple[set[Name], list[str]]:
        """What a query names, through any views and routines, and the code of those."""
        definitions, found = self._definitions(), set[Name]()
        waiting = [(query, self._connection.dialect.default_schema_name or "")]
        for sql, within in waiting:
            for schema, name in tables_named(sql, self.dialect, within):
                found.add((schema, name))
                if (text := definitions.pop((schema.lower(), name.lower()), None)) is not None:
                    waiting.append((text, schema))
        return found, [sql for sql, _ in waiting[1:]]

    def _identity(self, schema: str, table: str) -> Hashable:
        """The host is left out, since nothing tells which of its names are one."""
        return (self.backend, str(self._url.database).lower(), schema.lower(), table.lower())

    def _definitions(self) -> dict[Name, str]:
        """The text of each view or routine, by its name in lower case; empty if it is not told."""
        inspector, found = self._library.inspect(self._connection), dict[Name, str]()
        for schema in self.schemas():
            for view in inspector.get_view_names(schema):
                found[schema.lower(), view.lower()] = ""
        return found

    def existing(self, name: Name) -> Existing:
        if self.backend == "sqlite":
            return Sqlite.around(self._driver).existing(name)
        views = self._library.inspect(self._connection).get_view_names(*name[:-1])
        # Nothing tells whether it has grants, so it is never dropped.
        is_view = name[-1].lower() in map(str.lower, views)
        return Existing(self._columns(name), is_view, [("GRANT", "")])

    def _columns(self, name: Name) -> list[ExistingColumn]:
        def column(found: dict[str, Any]) -> ExistingColumn:
            fills = (found.get(key) for key in ("default", "identity", "computed", "autoincrement"))
            return ExistingColumn(found["name"], str(found["type"]), any(fills))

        return list(map(column, self._library.inspect(self._connection).get_columns(*name[::-1])))

    def rows(self, query: str, *values: Any) -> list[Any]:
        """The values stand for `:p0`, `:p1` and so on."""
        if not values:
            return self._run(query).all()
        bound = {f"p{place}": value for place, value in enumerate(values)}
        return self._connection.execute(self._library.text(query), bound).all()

    def rollback(self) -> None:
        self._connection.rollback()

    def _run(self, statement: str, streams: bool = False) -> Any:
        how = {"no_parameters": True, "stream_results": streams}
        return self._connection.exec_driver_sql(statement, execution_options=how)

    def execute(self, statement: str) -> None:
        self._run(statement)

    def create(self, name: Name, rows: pa.Table) -> None:
        self._made.add(name)
        self._table(name, rows.schema).create(self._connection)

    def insert(self, name: Name, rows: pa.Table) -> None:
        table = self._table(name, rows.schema)
        columns = [c if self._type(c.type) else spelt_out(c) for c in rows.columns]
        keys = table.columns.keys()
        if records := [dict(zip(keys, r, strict=True)) for r in rows_of(pa.table(columns, keys))]:
            self._connection.execute(table.insert(), records)

    def _table(self, name: Name, schema: pa.Schema) -> Any:
        sql = self._library

        def kind(field: pa.Field) -> Any:
            # PostgreSQL converts a text to the type that a column has only if it is sent with none.
            is_untyped = self.backend == "postgresql" and name not in self._made
            return self._type(field.type) or (None if is_untyped else sql.UnicodeText())

        columns = (sql.Column(f.name, kind(f), key=f"c{n}") for n, f in enumerate(schema))
        within = name[0] if name[1:] else None
        charsets = {"mysql_charset": "utf8mb4", "mariadb_charset": "utf8mb4"}
        return sql.Table(name[-1], sql.MetaData(), *columns, schema=within, **charsets)

    def _type(self, kind: pa.DataType) -> Any:
        """The type that holds such values exactly; or None, for text."""
        sql, types = self._library, pa.types
        if (types.is_integer(kind) and kind != pa.uint64()) or types.is_floating(kind):
            return sql.BigInteger() if types.is_integer(kind) else sql.Double()
        if self.backend != "sqlite" and (types.is_decimal(kind) or kind == pa.uint64()):
            return sql.Numeric(getattr(kind, "precision", 20), getattr(kind, "scale", 0))
        if self.backend == "postgresql" and types.is_timestamp(kind) and kind.unit != "ns":
            return sql.DateTime(timezone=kind.tz is not None)
        if self.backend == "postgresql" and kind == pa.uuid():
            return sql.Uuid()
        plain = {pa.bool_(): sql.Boolean(), pa.date32(): sql.Date(), pa.binary(): sql.LargeBinary()}
        return next((own for arrow_type, own in plain.items() if kind == arrow_type), None)


CONNECTION = Alchemy


def _check_form(given: str) -> None:
    if re.match(r"\s*(https?|ftp|s3|gs|file):", given):
        raise BayeswoodError("Files are not fetched from a URL. Download it, and give its path.")
    if not re.match(r"\s*[\w+]+://", given):
        raise BayeswoodError(_URL_FORM)


def _checked(given: Any) -> Any:
    import sqlalchemy

    try:
        url = sqlalchemy.make_url(given.strip() if isinstance(given, str) else given)
    except (sqlalchemy.exc.ArgumentError, ValueError):
        url = None
    # With a bare @ in the password, the rest of it would be taken for the host, and be shown.
    if url is None or "@" in (url.host or "") or (url.password and "@" in (url.database or "")):
        raise BayeswoodError(_URL_FORM)
    return url
