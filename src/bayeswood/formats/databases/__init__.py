"""Databases: SQLite and DuckDB through their own modules, and any other through SQLAlchemy.

No message here shows a URL.
"""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

from bayeswood.base.files import is_url, reading
from bayeswood.base.messages import BayeswoodError
from bayeswood.formats.databases.connection import Connection

FILE_ENDINGS = (".sqlite", ".sqlite3", ".db", ".duckdb")
_FILE_URL = re.compile(r"(sqlite|duckdb)(?:\+pysqlite)?:///(?!:memory:$)([^?]+)")
# What a program may hold: the module here that takes it, by its library and its classes.
_HELD = {
    "sqlite": ("sqlite3", "Connection"),
    "duck": ("duckdb", "DuckDBPyConnection", "DuckDBPyRelation"),
    "alchemy": ("sqlalchemy", "Engine", "Connection"),
}


def is_database(data: Any) -> bool:
    """Whether `data` is a database's URL, a connection, an engine or a relation."""
    return is_url(data) or _holder(data) is not None


def _holder(data: Any) -> str | None:
    # A caller who holds a connection has already imported its library.
    for module, (library, *classes) in _HELD.items():
        if any(isinstance(data, getattr(sys.modules.get(library), name, ())) for name in classes):
            return module
    return None


def file_of(given: Any) -> Path | None:
    """The file that a path or a URL names, if the database is one."""
    if not is_database(given):
        return Path(given).expanduser()
    found = _FILE_URL.fullmatch(str(given).strip()) if is_url(given) else None
    return found and Path(found[2]).expanduser()


@contextmanager
def connected(given: Any, to_write: bool = False) -> Iterator[Connection]:
    """An open connection. The driver's errors inside the block become messages.

    One that the caller opened is left open, and as it was.
    """
    module = _holder(given) or "alchemy"
    if path := file_of(given):
        if not to_write:
            with reading(path):  # the engine would create a file that is not there
                pass
        module, given = "duck" if _is_duck(given, path) else "sqlite", path
    connection: Connection = import_module(f"{__name__}.{module}").CONNECTION(given, to_write)
    try:
        with connection.opened():
            yield connection
    except connection.errors as error:
        verb = "write to" if to_write else "read from"
        raise BayeswoodError(f"Cannot {verb} the database: {connection.reason(error)}") from None


def _is_duck(given: Any, path: Path) -> bool:
    """Both engines' files may end in .db."""
    if path.is_file() and path.stat().st_size:
        with reading(path), path.open("rb") as file:
            return file.read(12)[8:] == b"DUCK"
    return str(given).lstrip().startswith("duckdb:") or path.suffix.lower() == ".duckdb"
