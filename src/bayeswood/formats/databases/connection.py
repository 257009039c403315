"""What reading and writing need of any database."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing
from contextvars import ContextVar
from typing import Any, NamedTuple

import pyarrow as pa

from bayeswood.base.messages import BayeswoodError, unknown
from bayeswood.base.phrases import Message, Remedy, listed
from bayeswood.formats.databases.existing import Existing, Name
from bayeswood.formats.databases.statements import Lexis, reading_statement, without_literals
from bayeswood.formats.frames import from_columns
from bayeswood.formats.reader import Request

BATCH_CELLS = 500_000
HIDDEN = "hidden"  # among the tables that a query reads, for those that the server does not tell


class Input(NamedTuple):
    """The tables that a query has read, as `tables_read` gives them, and the columns it gave."""

    tables: set[Hashable]
    columns: Sequence[str]


# A writer that may change a table puts a list here, to learn what its job reads.
INPUTS: ContextVar[list[Input] | None] = ContextVar("inputs", default=None)


class Connection:
    """A subclass for each library. Nothing is reached until it is `opened`."""

    backend: str
    dialect: Lexis
    errors: tuple[type[Exception], ...]
    most_name_bytes: int | None = None
    undoes_tables = True  # a rollback undoes CREATE and DROP
    joins_in_update = False  # it has no UPDATE ... FROM

    def __init__(self, given: Any, to_write: bool) -> None:
        self._given, self._to_write = given, to_write

    def opened(self) -> AbstractContextManager[None]:
        """To write, the block is one transaction. To read, the engine refuses any change."""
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

    def tables_read(self, query: str) -> set[Hashable]:
        """The tables behind a query that has just run, through any views.

        A table is the same value by whatever address and name it was reached.
        """
        raise NotImplementedError

    def tables_behind(self, name: Name) -> set[Hashable]:
        """The table itself as `tables_read` gives it, or those that a view shows."""
        return self.tables_read(f"SELECT * FROM {self.quoted(*name)}")

    def existing(self, name: Name) -> Existing:
        raise NotImplementedError

    def rows(self, query: str, *values: Any) -> list[Any]:
        """The answer to a small query of our own."""
        raise NotImplementedError

    def execute(self, statement: str) -> None:
        raise NotImplementedError

    def create(self, name: Name, rows: pa.Table) -> None:
        """Make an empty table for such rows."""
        raise NotImplementedError

    def insert(self, name: Name, rows: pa.Table) -> None:
        raise NotImplementedError

    def rollback(self) -> None:
        """Needed only where a rollback does not undo tables."""
        raise NotImplementedError

    def see_every_row(self) -> None:
        """From here on, fail rather than pass over rows that a policy hides."""

    def folded(self, column: str) -> str:
        """A column's name as the engine compares it."""
        return column.lower()

    def reason(self, error: Exception) -> str:
        """The cause of one of its `errors`, and a remedy."""
        return Message("{reason}. Check the file and any SQL.", reason=first_line(error))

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
        if query:
            return self._noted(reading_statement(query, self.dialect), request)
        return self._noted(f"SELECT * FROM {self.quoted(*self._found(table))}", request)

    def _noted(self, query: str, request: Request) -> Iterator[pa.Table]:
        batches: Any = self.selected(query, request)
        names: list[str] = []
        with closing(batches):
            for batch in batches:
                names = names or self._shown_names(batch.column_names, query, request)
                yield batch if names == batch.column_names else batch.rename_columns(names)
        if (inputs := INPUTS.get()) is not None:
            inputs.append(Input(self.tables_read(query), names))

    def _shown_names(self, names: list[str], query: str, request: Request) -> list[str]:
        """A column keeps a name by which the user or a model knows it."""
        known = {request.target, request.weight, *request.codes, *(request.expected or ())}
        plain = without_literals(names, query, self.dialect)
        return [old if old in known else new for old, new in zip(names, plain, strict=True)]

    def _found(self, typed: str | None) -> Name:
        if typed and self.has(name := self.name_of(typed)):
            return name
        names = self.tables()
        if typed:
            raise unknown(Message("table"), typed, names)
        if len(names) != 1:
            raise BayeswoodError(
                "Say what to read with {table} or {query}. The database has {names}.",
                table=Remedy("table", "NAME"),
                query=Remedy("query", "SQL"),
                names=listed(names, 25) or Message("no tables"),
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
