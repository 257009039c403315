"""Writing a table of results into a database, all or none."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import Any, Literal

import pyarrow as pa

from bayeswood.base.files import check_writable, ending_of, is_url
from bayeswood.base.messages import BayeswoodError, as_typed
from bayeswood.base.options import option
from bayeswood.formats.databases import FILE_ENDINGS, connected, file_of
from bayeswood.formats.databases.connection import Connection, Name
from bayeswood.formats.databases.names import MYSQL_UNFIT, fitting_names


@dataclass(frozen=True)
class OutputTable:
    """Where in a database the rows go."""

    output_table: str | None = option(
        None, "Table to write, as NAME or SCHEMA.NAME, if the output is a database's URL or file."
    )
    if_exists: Literal["fail", "replace", "append"] = option(
        "fail", "What to do if there is such a table: fail, replace or append."
    )


def names_database(output: str) -> bool:
    """Whether an output is a database's URL or file."""
    return is_url(output) or ending_of(output) in FILE_ENDINGS


@contextmanager
def database_writer(given: Any, options: OutputTable) -> Iterator[Callable[[pa.Table], None]]:
    """Writes batches in one transaction, which begins with the first of them.

    The database is tried at once, and is then free, since the rows may be about to come from it.
    """
    if not options.output_table:
        raise BayeswoodError(f"Name the table to write, with {as_typed('output_table', 'NAME')}.")
    with ExitStack() as stack:
        path = file_of(given)
        if path:
            check_writable(path)
        if path and not path.exists():
            stack.push(lambda failure, *_: path.unlink(missing_ok=True) if failure else None)
        with connected(given, to_write=True) as connection:
            _destination(connection, options)
        begun: list[Callable[[pa.Table], None]] = []

        def write(rows: pa.Table) -> None:
            if not begun:
                connection = stack.enter_context(connected(given, to_write=True))
                begun.append(stack.enter_context(_table_writer(connection, options, rows)))
            begun[0](rows)

        yield write


def _destination(connection: Connection, options: OutputTable) -> tuple[Name, bool]:
    """The table's name, and whether it exists."""
    name = connection.name_of(options.output_table or "")
    if (exists := connection.has(name)) and options.if_exists == "fail":
        raise BayeswoodError(
            f"The database already has a table {options.output_table!r}. Name another, or use "
            f"{as_typed('if_exists', 'replace')} or {as_typed('if_exists', 'append')}."
        )
    return name, exists


@contextmanager
def _table_writer(
    connection: Connection, options: OutputTable, first: pa.Table
) -> Iterator[Callable[[pa.Table], None]]:
    name, exists = _destination(connection, options)
    limits = connection.most_name_bytes, connection.backend != "postgresql"
    unfit = "" if connection.undoes_tables else MYSQL_UNFIT
    columns = fitting_names(first.column_names, "The database", *limits, unfit)
    with ExitStack() as stack:
        if not (exists and options.if_exists == "append"):
            if not connection.undoes_tables:
                name = stack.enter_context(_draft(connection, name, exists))
            elif exists:
                connection.execute(f"DROP TABLE {connection.quoted(*name)}")
            connection.create(name, first.rename_columns(columns))
        yield lambda rows: connection.insert(name, rows.rename_columns(columns))


@contextmanager
def _draft(connection: Connection, name: Name, exists: bool) -> Iterator[Name]:
    """MySQL commits CREATE and DROP at once, but it can swap two tables in one step."""
    draft, old = ((*name[:-1], f"bw_{os.urandom(8).hex()}") for _ in range(2))
    moves = [(name, old)] * exists + [(draft, name)]
    try:
        yield draft
        each = (f"{connection.quoted(*start)} TO {connection.quoted(*end)}" for start, end in moves)
        connection.execute(f"RENAME TABLE {', '.join(each)}")
    finally:
        for spare in (draft, old):
            with suppress(*connection.errors):
                connection.execute(f"DROP TABLE IF EXISTS {connection.quoted(*spare)}")
