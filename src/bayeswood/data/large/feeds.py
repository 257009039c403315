"""Inputs as a sequence of parts, each of which can be read apart from the others."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from bayeswood.base.arrays import Indices
from bayeswood.data.readers import Raw, Request
from bayeswood.data.readers.body import Header
from bayeswood.data.readers.delimited import (
    CODED_TEXT,
    SMALL_BYTES,
    Delimited,
    Irregular,
    Surprise,
    row_blocks,
)
from bayeswood.data.readers.grid import FillerSigns, body_of, coded, filler_in, filler_signs
from bayeswood.data.readers.layout import rows_of
from bayeswood.data.reading import reading_table

BATCH_CELLS = 600_000


class Origin(NamedTuple):
    """Where a batch came from. `size` is its share of `Feed.size`.

    `lines`, if they are known, has shape (2, runs): the row and the line at which each run of
    consecutive lines starts.
    """

    file: int = 0
    size: float = 0
    lines: Indices | None = None
    filler: FillerSigns | None = None


Batch = tuple[pa.Table, Origin]
Part = Callable[[], Batch]


class Again(Exception):
    """The parts must be read anew. The arguments are a file's number and its trouble."""


class Feed:
    """Batches from a source that is gone through once, such as a query."""

    paths: Sequence[Path] = ()
    size: float = 0  # of all the parts, if it is known
    written = False

    def __init__(self, tables: Iterable[pa.Table], facts: Mapping[str, Any]) -> None:
        self._tables, self._facts = tables, facts

    def parts(self) -> Iterator[Any]:
        """Each `Part`, in order."""
        return (ready(table, Origin()) for table in self._tables)

    def adapt(self, again: Again) -> None:
        """Make parts that do not meet this trouble."""
        raise again

    def filler(self, file: int, origins: Sequence[Origin]) -> list[str]:
        """The columns of a file that are not data."""
        return []

    def raw(self, table: pa.Table) -> Raw:
        """The table, with what is known about how the input was read."""
        files = {"files": len(self.paths)} if len(self.paths) > 1 else {}
        return Raw(table, {**self._facts, **files}, self.written)


def ready(table: pa.Table, origin: Origin) -> Part:
    """A part that has been read already."""
    return lambda: (table, origin)


class ParquetFeed(Feed):
    """Parquet files."""

    def __init__(self, paths: Sequence[Path]) -> None:
        from bayeswood.data.readers.parquet import FACTS

        super().__init__((), FACTS)
        self.paths, self.size = paths, len(paths)

    def parts(self) -> Iterator[Part]:
        from pyarrow.parquet import ParquetFile

        from bayeswood.data.readers.parquet import checked_columns

        for number, path in enumerate(self.paths):
            # Left to itself, Arrow would hold a whole row group, which may be the whole file.
            with (
                reading_table(path),
                ParquetFile(path, buffer_size=65536, pre_buffer=False) as file,
            ):
                names, n_rows = checked_columns(file, path), file.metadata.num_rows
                if not n_rows:
                    yield ready(file.read(names), Origin(number, 1))
                for batch in file.iter_batches(BATCH_CELLS // len(names) + 1, columns=names):
                    table = pa.Table.from_batches([batch])
                    yield ready(table, Origin(number, len(table) / n_rows))


class TextFeed(Feed):
    """Files of delimited text."""

    written = True
    least_for_arrow = SMALL_BYTES

    def __init__(self, paths: Sequence[Path], request: Request) -> None:
        self.paths, self.files = paths, list[Delimited]()
        for path in paths:
            with reading_table(path):
                self.files.append(file := Delimited(path, request))
            file.layout = file.layout._replace(head=[])
        self.size = sum(file.text.size for file in self.files)
        for file in self.files:
            file.regular = self.size > self.least_for_arrow
        self._agree()

    def _agree(self) -> None:
        """A column that is text in one file is text in all, so that it gets one meaning."""
        types: dict[str, set[pa.DataType]] = {}
        for file in self.files:
            for name, kind in file.types.items():
                types.setdefault(name, set()).add(kind if file.regular else CODED_TEXT)
        for file in self.files:
            file.types |= {name: CODED_TEXT for name in file.types if len(types[name]) > 1}

    def parts(self) -> Iterator[Part]:
        for number, file in enumerate(self.files):
            with reading_table(self.paths[number]):
                try:
                    yield from (self._blocks if file.regular else self._rows)(number, file)
                except Irregular as trouble:
                    raise Again(number, trouble) from None

    def _blocks(self, number: int, file: Delimited) -> Iterator[Part]:
        done = 0
        for block in row_blocks(file.text, file.layout):
            origin, done = Origin(number, file.text.position - done), file.text.position
            yield partial(parsed, file.parser, file.layout.header, origin, block)

    def _rows(self, number: int, file: Delimited) -> Iterator[Part]:
        header, done = file.layout.header, 0
        body = body_of(rows_of(file.text, file.layout), header, file.text.name)
        most = BATCH_CELLS // len(header.names) + 1
        while True:
            table, numbers = coded(islice(body, most), header)
            lines = np.asarray(numbers, np.intp)
            runs = np.flatnonzero(np.diff(lines, prepend=-1) != 1)
            size, done = file.text.position - done, file.text.position
            signs = filler_signs(table, header) if len(table) else None
            yield ready(table, Origin(number, size, np.stack([runs, lines[runs]]), signs))
            if len(table) < most:
                return

    def adapt(self, again: Again) -> None:
        number, trouble = again.args
        self.files[number].adapt(trouble)
        self._agree()

    def filler(self, file: int, origins: Sequence[Origin]) -> list[str]:
        signs = [origin.filler for origin in origins if origin.filler is not None]
        return filler_in(signs, self.files[file].layout.header)

    def raw(self, table: pa.Table) -> Raw:
        self._facts = self.files[0].facts
        marks = {file.decimal for file in self.files} - {None}
        return super().raw(table)._replace(decimal=marks.pop() if len(marks) == 1 else None)


def parsed(
    parser: Callable[[bytes], pa.Table], header: Header, origin: Origin, block: bytes
) -> Batch:
    """A block of text as a batch."""
    try:
        table = parser(block)
    except (Irregular, Surprise) as trouble:
        raise Again(origin.file, trouble) from None
    return table, origin._replace(filler=filler_signs(table, header) if len(table) else None)
