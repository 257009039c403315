"""A table or query of a database."""

from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from bayeswood.cells.raw import Raw
from bayeswood.formats.databases import FILE_ENDINGS, connected
from bayeswood.formats.reader import Batch, Part, Reader, Request

SUFFIXES = FILE_ENDINGS


class Database(Reader):
    """The rows at a URL, in a file or behind a connection. Each batch has its own types."""

    size = 0

    def __init__(self, given: Any, request: Request) -> None:
        super().__init__(given if isinstance(given, Path) else None, request)  # type: ignore[arg-type]
        self._given, self._backend = given, ""

    def memory_needed(self) -> None:
        return None

    def parts(self, most_cells: int | None) -> Iterator[Part]:
        with connected(self._given) as connection:
            self._backend = connection.backend
            batches: Any = connection.batches(self.request)
            with closing(batches):
                yield from (partial(Batch, table) for table in batches)

    def raw(self, table: pa.Table) -> Raw:
        return Raw(table, {"format": self._backend})


READER = Database
