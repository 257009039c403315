"""Writing a table of results into a database, all or none."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import pyarrow as pa

from bayeswood.base.files import check_writable, draft_in, take_free_name
from bayeswood.base.messages import BayeswoodError, holding, quiet
from bayeswood.base.options import option
from bayeswood.base.phrases import Message, Remedy
from bayeswood.cells.raw import ReadOptions
from bayeswood.formats.databases import connected, file_of, module_of
from bayeswood.formats.databases.connection import HIDDEN, INPUTS, Connection, Input
from bayeswood.formats.databases.existing import Existing, Name
from bayeswood.formats.databases.names import MYSQL_UNFIT, fitting_names
from bayeswood.formats.databases.replacing import (
    can_drop,
    copy_rows,
    emptied,
    new_stage,
    spare_name,
)
from bayeswood.formats.reader import Request

Write = Callable[[pa.Table], None]


@dataclass(frozen=True)
class OutputTable:
    """Where in a database the rows go."""

    output_table: str | None = option(
        None, "Table to write, as NAME or SCHEMA.NAME, if the output is a database's URL or file."
    )
    if_exists: Literal["fail", "replace", "append"] = option(
        "fail", "What to do if there is such a table: fail, replace or append."
    )


@contextmanager
def database_writer(given: Any, options: OutputTable) -> Iterator[Write]:
    """Writes batches in one transaction, which begins with the first of them.

    The database is tried at once, and is then free, since the rows may be about to come from it.
    The tables that are read inside the block are not written over.
    """
    if not options.output_table:
        raise BayeswoodError(
            "Name the table to write, with {output_table}.",
            output_table=Remedy("output_table", "NAME"),
        )
    if path := file_of(given):
        check_writable(path)
    if not path or path.exists():
        with connected(given, to_write=True) as connection:
            _destination(connection, options)
    inputs: list[Input] = []
    begun: list[Write] = []

    def write(rows: pa.Table) -> None:
        if not begun and path and not path.exists():
            begun.append(stack.enter_context(_new_file(given, path, options, rows)))
        elif not begun:
            begun.append(stack.enter_context(_table_writer(given, options, rows, inputs)))
        begun[0](rows)

    with holding(INPUTS, None if options.if_exists == "fail" else inputs), ExitStack() as stack:
        yield write


@contextmanager
def _new_file(given: Any, path: Path, options: OutputTable, first: pa.Table) -> Iterator[Write]:
    """It gets its name only when it is whole, so a failure deletes no file that others may use."""
    final = path.resolve()
    with draft_in(final.parent, ".duckdb" if module_of(given) == "duck" else ".db") as draft:
        with _table_writer(draft, options, first) as write:
            yield write
        if take_free_name(draft, final):
            return
        # Another job has made the file meanwhile, so the table joins that job's.
        with quiet(), connected(draft) as made, _table_writer(given, options, first) as write:
            name = made.name_of(options.output_table or "")
            kept = frozenset(column.name for column in made.existing(name).columns)
            for rows in made.batches(Request(ReadOptions(table=options.output_table), kept, kept)):
                write(rows)


def _destination(connection: Connection, options: OutputTable) -> tuple[Name, bool]:
    """The table's name, and whether it exists."""
    name = connection.name_of(options.output_table or "")
    if (exists := connection.has(name)) and options.if_exists == "fail":
        raise BayeswoodError(
            "The database already has a table {output_table!r}. Name another, or use {if_exists} "
            "or {remedy}.",
            output_table=options.output_table,
            if_exists=Remedy("if_exists", "replace"),
            remedy=Remedy("if_exists", "append"),
        )
    return name, exists


@contextmanager
def _table_writer(
    given: Any, options: OutputTable, first: pa.Table, inputs: Sequence[Input] = ()
) -> Iterator[Write]:
    with connected(given, to_write=True) as connection:
        name, exists = _destination(connection, options)
        limits = connection.most_name_bytes, connection.backend != "postgresql"
        unfit = "" if connection.undoes_tables else MYSQL_UNFIT
        columns = fitting_names(first.column_names, Message("The database"), *limits, unfit)
        first, table = first.rename_columns(columns), connection.existing(name) if exists else None
        appends = options.if_exists == "append"
        if table and any(_is_read(connection, name, table, columns, i, appends) for i in inputs):
            raise BayeswoodError(
                "The input reads the table {output_table!r}, so it is not written over. Name "
                "another with {remedy}.",
                output_table=options.output_table,
                remedy=Remedy("output_table", "NAME"),
            )
        if table and appends:
            place = _appended(connection, name, table, columns)
        elif table and not can_drop(table):
            place = emptied(connection, name, table, first.schema)
        else:
            place = _made_anew(connection, name, exists, first)
        with place as into:
            yield lambda rows: connection.insert(into, rows.rename_columns(columns))


def _is_read(
    connection: Connection,
    name: Name,
    table: Existing,
    written: Sequence[str],
    read: Input,
    appends: bool,
) -> bool:
    """A query may look in a table of predictions for the rows still to do, and add to it."""
    others = {column.name.lower() for column in table.columns} - set(map(str.lower, written))
    holds_input = not others.isdisjoint(map(str.lower, read.columns))
    if appends and not holds_input:
        return False
    own = connection.tables_behind(name) - {HIDDEN}
    return not own.isdisjoint(read.tables) or (HIDDEN in read.tables and holds_input)


@contextmanager
def _appended(
    connection: Connection, name: Name, table: Existing, columns: Sequence[str]
) -> Iterator[Name]:
    """A table with no transactions gets its rows only once they are all there."""
    if table.undoes_rows:
        yield name
        return
    yield (stage := new_stage(connection, name, columns))
    copy_rows(connection, name, stage, columns)


@contextmanager
def _made_anew(connection: Connection, name: Name, exists: bool, first: pa.Table) -> Iterator[Name]:
    if connection.undoes_tables:
        if exists:
            connection.execute(f"DROP TABLE {connection.quoted(*name)}")
        connection.create(name, first)
        yield name
        return
    # MySQL commits CREATE and DROP at once, but it can swap two tables in one step.
    draft, old = ((*name[:-1], spare_name()) for _ in range(2))

    def rename(*moves: tuple[Name, Name]) -> None:
        each = (f"{connection.quoted(*start)} TO {connection.quoted(*end)}" for start, end in moves)
        connection.execute(f"RENAME TABLE {', '.join(each)}")

    try:
        connection.create(draft, first)
        yield draft
        if not exists:
            rename((draft, name))
            return
        rename((name, old), (draft, name))
        try:
            connection.execute(f"DROP TABLE {connection.quoted(*old)}")
        except connection.errors:  # as for a foreign key that this account is not shown
            rename((name, draft), (old, name))
            raise
    finally:
        with suppress(*connection.errors):
            connection.rollback()  # after Ctrl-C, this is what lets it connect again
            connection.execute(f"DROP TABLE IF EXISTS {connection.quoted(*draft)}")
