"""Text whose values are separated by commas, semicolons, tabs, bars or spaces.

Python's reader defines the result and finds the line of any fault. Arrow's, in `text_blocks`, is
many times faster, and takes over when the file is large and regular.
"""

import codecs
import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from bayeswood.base.phrases import Message
from bayeswood.cells.dates import is_date_in_digits
from bayeswood.cells.kinds import ParsedTexts, like_lists, parse_texts, shared_way
from bayeswood.cells.numbers import PLAIN
from bayeswood.cells.raw import Raw, data_row
from bayeswood.cells.values import MISSING_AMONG_NUMBERS
from bayeswood.formats.grids.grid import body_of, coded, filler_in, filler_signs
from bayeswood.formats.grids.subtotals import may_be_subtotal
from bayeswood.formats.packing import ZIP_MAGIC, glance
from bayeswood.formats.reader import (
    CELL_BYTES,
    Batch,
    Part,
    Reader,
    Request,
    RereadNeeded,
    formats,
    known_format,
    reading_table,
    suffix_of,
)
from bayeswood.formats.text.blocks import (
    CODED_TEXT,
    IrregularText,
    NotNumbers,
    Types,
    below_header,
    ends_in_blank,
    parsed,
    row_blocks,
)
from bayeswood.formats.text.decoding import Text, detected_encoding
from bayeswood.formats.text.layout import NAMES, Layout, layout_of, rows_of

SUFFIXES = (".csv", ".tsv", ".txt", "")
SMALL_BYTES = 100_000
PARTITION_BYTES = 1 << 25
_WORKBOOK_OPENINGS = (ZIP_MAGIC, b"\xd0\xcf\x11\xe0")
_MOST_RETRIES = 3
_GLANCE_BYTES = 1 << 18
_SWAPPED_MARKS = str.maketrans(",.", ".,")

_HeadColumn = tuple[str, list[str], ParsedTexts]  # its name, and the texts of its first rows


class _NotAscii(RereadNeeded):
    """A range of the file showed its encoding, which is the argument."""


class Delimited(Reader):
    """A file, and how it is to be parsed. That changes as its blocks turn out to need."""

    def __init__(self, path: Path, request: Request, text: Text) -> None:
        super().__init__(path, request)
        self._text = text
        layout = layout_of(self._text, request)
        head = list(_head_columns(layout))
        self._decimal = request.options.decimal or _decimal_shown(head, request)
        self._layout, self.size = layout._replace(head=[]), self._text.size
        self._is_small = self.size <= SMALL_BYTES and request.alone  # so its types hardly matter
        self._types = _types(layout, [] if self._is_small else head, request, self._decimal)
        # Totals that stand above their rows show at no block's end.
        self._is_regular, self._retries = not any(map(may_be_subtotal, layout.head[:1])), 0
        self._runs: list[tuple[int, int]] = []  # the row and line that start consecutive lines

    def memory_needed(self) -> float:
        if self._text.is_piped:
            return 0
        text, used = glance(self.path, _GLANCE_BYTES)
        cells = text.count(b"\n") + max(map(text.count, b",;\t|"))
        return max(CELL_BYTES * cells, 2 * len(text)) * self.size / max(used, 1)

    def parts(self, most_cells: int | None) -> Iterator[Part]:
        if not self._is_regular or self._is_small:
            yield from self._rows(most_cells)
            return
        done, parser = 0, self._parser()
        for block in row_blocks(self._text, self._layout):
            size, done = self._text.position - done, self._text.position
            yield partial(parser, block, size)

    def shared_parts(self) -> Iterator[Part]:
        if not (self._is_regular and self._text.is_plain()):
            return super().shared_parts()
        how = (self._text.encoding, self._layout, self._parser(), self.path.resolve())
        starts = range(0, self.size, PARTITION_BYTES)
        return (partial(_range, *how, at, min(PARTITION_BYTES, self.size - at)) for at in starts)

    def adapt(self, reread: RereadNeeded) -> None:
        if isinstance(reread, _NotAscii):
            self._text.encoding = reread.args[0]
        elif isinstance(reread, NotNumbers) and self._types[reread.args[0]] != CODED_TEXT:
            self._retries += 1
            names = reread.args if self._retries <= _MOST_RETRIES else self._layout.header.names
            self._types |= dict.fromkeys(names, CODED_TEXT)
        else:
            self._is_regular = False

    def filler(self, signs: Sequence[Any]) -> list[str]:
        return filler_in([each for each in signs if each is not None], self._layout.header)

    def raw(self, table: pa.Table) -> Raw:
        facts = {
            "format": "delimited text",
            "encoding": self._text.encoding or "utf-8",
            "delimiter": NAMES.get(self._layout.delimiter, self._layout.delimiter),
            "header_row": self._layout.header.line,
        }
        return Raw(table, facts, True, self._decimal, self._place, **self._layout.header.roles)

    def _place(self, row: int) -> str:
        if not self._runs:
            return data_row(row)
        first, line = self._runs[bisect_right(self._runs, (row + 1,)) - 1]
        return Message("line {n}", n=line + row - first)

    def _parser(self) -> Callable[[bytes, int], Batch]:
        nulls = sorted(MISSING_AMONG_NUMBERS - set(self.request.options.not_missing))
        # While the mark is unknown, 1.234 must not pass. Arrow's integers would let 0x1F through.
        mark = self._decimal or ("." if self._layout.delimiter == "," else "\x01")
        parse = partial(parsed, self._layout, dict(self._types), nulls, mark)
        return partial(_block, parse, self._layout)

    def _rows(self, most_cells: int | None) -> Iterator[Part]:
        header, text = self._layout.header, self._text
        body = body_of(rows_of(text, self._layout), header, text.name)
        most = most_cells and most_cells // len(header.names) + 1
        self._runs, n_rows, done = [], 0, 0
        while True:
            table, lines = coded(islice(body, most), header)
            starts = np.flatnonzero(np.diff(lines, prepend=-1) != 1).tolist()
            self._runs += [(n_rows + start, lines[start]) for start in starts]
            n_rows, size, done = n_rows + len(table), text.position - done, text.position
            yield partial(_batch, table, self._layout, size)
            if len(table) != most:
                return


def _reader(path: Path, request: Request) -> Reader:
    """Text whose name does not say what it is may open as another format does."""
    if path.is_file() and glance(path, 8)[0].startswith(_WORKBOOK_OPENINGS):
        return Reader(path, request, known_format(".xlsx"))
    text = Text(path, request.options.encoding, request.piped)
    request = request._replace(piped=text.piped)
    if suffix_of(path) not in SUFFIXES[:-1]:
        start = next(text.blocks(), b"")
        for format in formats():
            if hasattr(format, "OPENING") and re.match(format.OPENING, start):
                return Reader(path, request, format)
    return Delimited(path, request, text)


READER = _reader


def _batch(table: pa.Table, layout: Layout, size: int) -> Batch:
    return Batch(table, size, filler_signs(table, layout.header) if len(table) else None)


def _block(parse: Callable[[bytes], pa.Table], layout: Layout, block: bytes, size: int) -> Batch:
    return _batch(parse(block), layout, size)


def _range(
    encoding: str | None,
    layout: Layout,
    parser: Callable[[bytes, int], Batch],
    path: Path,
    start: int,
    size: int,
) -> Batch:
    """A line belongs to the range of bytes in which it starts."""
    with reading_table(path), path.open("rb") as file:
        if start:
            file.seek(start - 1)
            file.readline()
        block = file.read(max(start + size - file.tell(), 0))
        if block and not block.endswith(b"\n"):
            block = (block + file.readline()).removesuffix(b"\x1a").removesuffix(b"\n") + b"\n"
        if layout.header.scored and ends_in_blank(block, layout) and file.read(1):
            raise IrregularText  # no range would know that rows follow the blank one
    if not block.isascii():
        if encoding is None:
            raise _NotAscii(found) if (found := detected_encoding(block)) else IrregularText
        try:
            block = block.decode(encoding).encode().removeprefix(codecs.BOM_UTF8)
        except UnicodeError:
            raise IrregularText from None
    if (b'"' in block and block.count(b'"') % 2) or b"\0" in block:  # it ends inside a value
        raise IrregularText
    return parser(block if start else below_header(block, layout), size)


def _head_columns(layout: Layout) -> Iterator[_HeadColumn]:
    rows = [cells for cells in layout.head if len(cells) == len(layout.header.names)]
    for name, cells in zip(layout.header.names, zip(*rows, strict=True), strict=False):
        texts = list(set(map(str.strip, cells)) - MISSING_AMONG_NUMBERS)
        yield name, texts, parse_texts(texts)


def _decimal_shown(head: list[_HeadColumn], request: Request) -> str | None:
    voting = (
        read for name, texts, read in head if name not in request.codes and not like_lists(texts)
    )
    way = shared_way(voting, "number")
    return None if way is None else ".,"[way]


def _types(layout: Layout, head: list[_HeadColumn], request: Request, decimal: str | None) -> Types:
    """Numbers for the columns whose head is plainly so. Anything else later makes Arrow fail."""
    types = dict.fromkeys(layout.header.names, CODED_TEXT)
    types |= dict.fromkeys(request.verbatim, pa.string())
    for name, texts, read in head:
        pointed = (text.translate(_SWAPPED_MARKS) for text in texts) if decimal == "," else texts
        plain = all(map(PLAIN.fullmatch, pointed))
        if name in request.as_text or not texts or not plain or read.like_codes:
            continue
        if like_lists(texts) or name in layout.header.roles.get("nominal", ()):
            continue
        if 2 * sum(map(is_date_in_digits, texts)) > len(texts):
            continue
        if decimal or layout.delimiter == "," or "." not in "".join(texts):
            types[name] = pa.float64()
    return types
