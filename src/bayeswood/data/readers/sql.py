"""A table or query of a database, through SQLAlchemy. No message here shows the URL."""

import re
from pathlib import Path
from typing import Any
from urllib.parse import quote, quote_plus

import pyarrow as pa

from bayeswood.base.files import reading
from bayeswood.base.messages import BayeswoodError, as_typed, listed, unknown
from bayeswood.data.readers import Raw, ReadOptions, Request
from bayeswood.data.readers.frames import from_columns

try:
    import sqlalchemy
except ImportError:
    raise BayeswoodError("To read a database, run: pip install 'bayeswood[sql]'") from None

_BATCH_ROWS = 50_000


def read(path: Path, request: Request) -> Raw:
    """Rows from a SQLite file."""
    return read_url(sqlalchemy.URL.create("sqlite", database=str(path)), request)


def read_url(given: Any, request: Request) -> Raw:
    """Rows from the database at a URL. Nothing is committed."""
    url = _checked(given)
    if request.options.table and request.options.query:
        raise BayeswoodError("Give either a table or a query, not both.")
    try:
        engine = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool)
        with engine.connect() as connection:
            table = _fetched(connection, request.options)
    except BayeswoodError:
        raise
    except (sqlalchemy.exc.SQLAlchemyError, ImportError, TypeError, ValueError) as error:
        reason = _without_secrets(str(getattr(error, "orig", None) or error), url)
        remedy = "Install its driver" if isinstance(error, ImportError) else "Check the URL and SQL"
    else:
        return Raw(table, {"format": url.get_backend_name()})
    # Raised out here, it holds no link to the driver's error, which may quote the password.
    raise BayeswoodError(f"Cannot read from the database: {reason}. {remedy}.")


def _checked(given: Any) -> Any:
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


def _fetched(connection: Any, options: ReadOptions) -> pa.Table:
    if options.query:
        if connection.dialect.name == "sqlite":  # its driver would commit some statements at once
            connection.exec_driver_sql("PRAGMA query_only = ON")
        result = connection.execution_options(no_parameters=True).exec_driver_sql(options.query)
    else:
        everything = sqlalchemy.select(sqlalchemy.text("*"))
        result = connection.execute(everything.select_from(_table(connection, options.table)))
    columns: list[tuple[str, list[Any]]] = [(name, []) for name in list(result.keys())]
    for batch in result.partitions(_BATCH_ROWS):
        for (_, values), more in zip(columns, zip(*batch, strict=True), strict=True):
            values.extend(more)
    return from_columns(columns)


def _table(connection: Any, name: str | None) -> Any:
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
