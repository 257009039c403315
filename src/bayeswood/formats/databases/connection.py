"""What reading and writing need of any database."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any

import pyarrow as pa

from bayeswood.base.messages import BayeswoodError, as_typed, listed, unknown
from bayeswood.formats.frames import from_columns
from bayeswood.formats.reader import Request

BATCH_CELLS = 500_000
Name = tuple[str, ...]  # a table's, after that of its schema if one was given


class Connection:
    """A subclass for each library. Nothing is reached until it is `opened`."""

    backend: str
    errors: tuple[type[Exception], ...]
    most_name_bytes: int | None = None
    undoes_tables = True  # a rollback undoes CREATE and DROP

    def __init__(self, given: Any, to_write: bool) -> None:
        self._given, self._to_write = given, to_write

    def opened(self) -> AbstractContextManager[None]:
        """To write, the block is one transaction. To read, it commits nothing."""
        raise NotImplementedError

    def tables(self) -> list[str]:
        """The tables and views that need no schema's name."""
        raise NotImplementedError

    def schemas(self) -> list[str]:
        raise NotImplementedError

    def has(self, name: Name) -> bool:
        """Whether there is such a table or view."""
        raise NotImplementedError

    def selected(self, query: str, request: Request) -> Iterator[pa.Table]:
        """The rows of a query, in at least one batch. Each has its own types."""
        raise NotImplementedError

    def execute(self, statement: str) -> None:
        raise NotImplementedError

    def create(self, name: Name, rows: pa.Table) -> None:
        """Make an empty table for such rows."""
        raise NotImplementedError

    def insert(self, name: Name, rows: pa.Table) -> None:
        raise NotImplementedError

    def reason(self, error: Exception) -> str:
        """The cause of one of its `errors`, and a remedy."""
        return f"{first_line(error)}. Check the file and any SQL."

    def quoted(self, *name: str) -> str:
        return ".".join('"' + part.replace('"', '""') + '"' for part in name)

    def name_of(self, typed: str) -> Name:
        """A dot follows a schema's name, unless it is part of a table's."""
        schema, dot, within = typed.partition(".")
        is_within = dot and not self.has((typed,)) and schema in self.schemas()
        return (schema, within) if is_within else (typed,)

    def batches(self, request: Request) -> Iterator[pa.Table]:
        """The rows of the request's table or query, or of the only table."""
        table, query = request.options.table, request.options.query
        if table and query:
            raise BayeswoodError("Give either a table or a query, not both.")
        return self.selected(query or f"SELECT * FROM {self.quoted(*self._found(table))}", request)

    def _found(self, typed: str | None) -> Name:
        if typed and self.has(name := self.name_of(typed)):
            return name
        names = self.tables()
        if typed:
            raise unknown("table", typed, names)
        if len(names) != 1:
            raise BayeswoodError(
                f"Say what to read with {as_typed('table', 'NAME')} or {as_typed('query', 'SQL')}. "
                f"The database has {listed(names, 25) or 'no tables'}."
            )
        return (names[0],)


def first_line(error: object) -> str:
    """The rest of a driver's message quotes the statement and its values."""
    return str(error).strip().partition("\n")[0].rstrip(".")


def fetched(cursor: Any, names: Sequence[str], request: Request) -> Iterator[pa.Table]:
    """A cursor's rows, in at least one batch."""
    size, is_first = BATCH_CELLS // max(len(names), 1) + 1, True
    while (rows := cursor.fetchmany(size)) or is_first:
        columns: Iterable[Any] = zip(*rows, strict=True) if rows else [()] * len(names)
        yield from_columns(list(zip(names, columns, strict=True)), request.verbatim)
        is_first = False


def rows_of(table: pa.Table) -> Iterator[tuple[Any, ...]]:
    """The table as a driver takes it."""
    for batch in table.to_batches(BATCH_CELLS // table.num_columns + 1):
        yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)
