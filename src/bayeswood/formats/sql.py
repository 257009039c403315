"""A table or query of a database, through SQLAlchemy. No message here shows the URL."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote, quote_plus

import pyarrow as pa

from bayeswood.base.files import reading
from bayeswood.base.messages import BayeswoodError, as_typed, listed, unknown
from bayeswood.cells.raw import Raw, ReadOptions
from bayeswood.formats.frames import from_columns
from bayeswood.formats.reader import Batch, Part, Reader, Request

SUFFIXES = (".sqlite", ".sqlite3", ".db")
_BATCH_CELLS = 500_000
_SELECTS = re.compile(r"(?i)(?:\s|\(|--.*\n|/\*(?s:.*?)\*/)*+(?:select|with|table|values)\b")


class Database(Reader):
    """The rows at a URL, or in a SQLite file. Each batch has its own types."""

    size = 0

    def __init__(self, given: Any, request: Request) -> None:
        try:
            import sqlalchemy
        except ImportError:
            raise BayeswoodError(
                'To read a database, run in the source folder: pip install ".[sql]"'
            ) from None
        is_file = isinstance(given, Path)
        super().__init__(given if is_file else None, request)  # type: ignore[arg-type]
        self._url = _checked(
            sqlalchemy.URL.create("sqlite", database=str(given)) if is_file else given
        )

    def memory_needed(self) -> None:
        return None

    def parts(self, most_cells: int | None) -> Iterator[Part]:
        return (partial(Batch, table) for table in _batches(self._url, self.request))

    def raw(self, table: pa.Table) -> Raw:
        return Raw(table, {"format": self._url.get_backend_name()})


READER = Database


def _batches(url: Any, request: Request) -> Iterator[pa.Table]:
    """At least one. Nothing is committed."""
    import sqlalchemy

    if request.options.table and request.options.query:
        raise BayeswoodError("Give either a table or a query, not both.")
    try:
        engine = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool)
        with engine.connect() as connection:
            yield from _fetched(connection, request.options)
    except BayeswoodError:
        raise
    except (sqlalchemy.exc.SQLAlchemyError, ImportError, TypeError, ValueError) as error:
        reason = _without_secrets(str(getattr(error, "orig", None) or error), url)
        remedy = "Install its driver" if isinstance(error, ImportError) else "Check the URL and SQL"
    else:
        return
    # Raised out here, it holds no link to the driver's error, which may quote the password.
    raise BayeswoodError(f"Cannot read from the database: {reason}. {remedy}.")


def _checked(given: Any) -> Any:
    import sqlalchemy

    if re.match(r"\s*(https?|ftp|s3|gs|file):", str(given)):
        raise BayeswoodError("Files are not fetched from a URL. Download it, and give its path.")
    try:
        url = sqlalchemy.make_url(given)
    except (sqlalchemy.exc.ArgumentError, ValueError):
        url = None
    # With a bare @ in the password, the rest of it would be taken for the host, and be shown.
    if url is None or "@" in (url.host or "") or (url.password and "@" in (url.database or "")):
        raise BayeswoodError(
            "The database's URL must look like postgresql://user:password@host/name or "
            "sqlite:///file.db. In a password, write @ as %40."
        )
    is_file = url.get_backend_name() == "sqlite" and "uri" not in url.query
    if is_file and url.database and url.database != ":memory:":
        with reading(url.database):  # SQLite would create a file that is not there
            pass
    return url


def _without_secrets(text: str, url: Any) -> str:
    secrets = [url.password, *(v for k, v in url.query.items() if re.search("(?i)pass|pwd", k))]
    for secret in map(str, filter(None, secrets)):
        for spelling in (secret, quote(secret, safe=""), quote_plus(secret)):
            text = text.replace(spelling, "***")
    return text.strip().partition("\n")[0].rstrip(".")


def _fetched(connection: Any, options: ReadOptions) -> Iterator[pa.Table]:
    import sqlalchemy

    streaming = connection.dialect.supports_server_side_cursors
    if options.query:
        if connection.dialect.name == "sqlite":  # its driver would commit some statements at once
            connection.exec_driver_sql("PRAGMA query_only = ON")
        # A cursor on the server can only be declared for a query that selects.
        streaming &= bool(_SELECTS.match(options.query))
        connection.execution_options(no_parameters=True, stream_results=streaming)
        result = connection.exec_driver_sql(options.query)
    else:
        everything = sqlalchemy.select(sqlalchemy.text("*"))
        everything = everything.select_from(_table(connection, options.table))
        result = connection.execute(everything.execution_options(stream_results=streaming))
    names, batch = list(result.keys()), None
    for batch in result.partitions(_BATCH_CELLS // max(len(names), 1) + 1):
        yield from_columns(list(zip(names, zip(*batch, strict=True), strict=True)))
    if batch is None:
        yield from_columns([(name, []) for name in names])


def _table(connection: Any, name: str | None) -> Any:
    import sqlalchemy

    inspector = sqlalchemy.inspect(connection)
    names = [*inspector.get_table_names(), *inspector.get_view_names()]
    if name is None and len(names) != 1:
        raise BayeswoodError(
            f"Say what to read with {as_typed('table', 'NAME')} or {as_typed('query', 'SQL')}. "
            f"The database has {listed(names, 25) or 'no tables'}."
        )
    name = name or names[0]
    if inspector.has_table(name):
        return sqlalchemy.table(name)
    schema, _, within = name.partition(".")
    if schema in inspector.get_schema_names() and inspector.has_table(within, schema):
        return sqlalchemy.table(within, schema=schema)
    raise unknown("table", name, names)
