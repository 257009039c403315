"""Databases: SQLite and DuckDB through their own modules, and any other through SQLAlchemy.

No message here shows a URL.
"""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote, urlsplit

from bayeswood.base.files import ending_of, is_url, reading, spare
from bayeswood.base.messages import BayeswoodError
from bayeswood.base.phrases import Message

if TYPE_CHECKING:  # imported when used, to keep start-up short
    from bayeswood.formats.databases.connection import Connection

FILE_ENDINGS = (".sqlite", ".sqlite3", ".db", ".duckdb")
_FILE_URL = re.compile(r"(?:sqlite|duckdb)(?:\+\w+)?://[^/]*/([^?]+)(\?.*)?")
_OWN_MODULE = re.compile(r"(?:sqlite|duckdb)(?:\+pysqlite)?:///[^?]+")  # it needs no SQLAlchemy
_SERVERS = {"postgresql": "postgres", "mysql": "mysql", "mariadb": "mysql"}
# What a program may hold: the module here that takes it, by its library and its classes.
_HELD = {
    "sqlite": ("sqlite3", "Connection"),
    "duck": ("duckdb", "DuckDBPyConnection", "DuckDBPyRelation"),
    "alchemy": ("sqlalchemy", "Engine", "Connection"),
}


def is_database(data: Any) -> bool:
    """Whether `data` is a database's URL, a connection, an engine or a relation."""
    return is_url(data) or _holder(data) is not None


def names_database(output: str) -> bool:
    """Whether an output is a database's URL or file."""
    return is_url(output) or ending_of(output) in FILE_ENDINGS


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
    if not (found := _FILE_URL.fullmatch(_address(given))) or "mode=memory" in (found[2] or ""):
        return None
    name = found[1] if _OWN_MODULE.fullmatch(found[0]) else unquote(found[1])
    if name.startswith("file:") and "uri=" in (found[2] or ""):
        from urllib.request import url2pathname

        name = url2pathname(urlsplit(name).path)
    return None if name.startswith(":memory:") else Path(name).expanduser()


def _address(given: Any) -> str:
    """The URL, of an engine too. A connection has none: it is open already."""
    return str(given if is_url(given) else getattr(given, "url", "")).strip()


def module_of(given: Any) -> str:
    """The module here that opens a database."""
    module, path = _holder(given) or "alchemy", file_of(given)
    if path and (
        not is_database(given) or (is_url(given) and _OWN_MODULE.fullmatch(_address(given)))
    ):
        return "duck" if _is_duck(given, path) else "sqlite"
    if module != "alchemy":
        return module
    backend = re.split("[+:]", _address(getattr(given, "engine", given)))[0]
    return _SERVERS.get(backend, module)


@contextmanager
def connected(given: Any, to_write: bool = False) -> Iterator["Connection"]:
    """An open connection. The driver's errors inside the block become messages.

    One that the caller opened is left open, and as it was.
    """
    if (path := file_of(given)) and not to_write:
        with reading(path):  # the engine would create a file that is not there
            spare(path)
    if (module := module_of(given)) in ("sqlite", "duck"):
        given = path or given
    connection: Connection = import_module(f"{__name__}.{module}").CONNECTION(given, to_write)
    try:
        with connection.opened():
            yield connection
    except connection.errors as error:
        verb = Message("write to") if to_write else Message("read from")
        raise BayeswoodError(
            "Cannot {verb} the database: {reason}", verb=verb, reason=connection.reason(error)
        ) from None


def _is_duck(given: Any, path: Path) -> bool:
    """Both engines' files may end in .db."""
    if path.is_file() and path.stat().st_size:
        with reading(path), path.open("rb") as file:
            return file.read(12)[8:] == b"DUCK"
    return str(given).lstrip().startswith("duckdb:") or path.suffix.lower() == ".duckdb"
