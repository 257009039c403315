"""Text whose values are separated by commas, semicolons, tabs or bars.

Python's reader defines the result and finds the line of any fault. Arrow's, which is many times
faster, takes over when the file is large and regular.
"""

import re
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import pyarrow as pa

from bayeswood.base.work import check_cancelled, parallel_map, progress, thread_count
from bayeswood.data.kinds import shared_way, survey_of
from bayeswood.data.numbers import PLAIN
from bayeswood.data.readers import Raw, Request
from bayeswood.data.readers.grid import gathered, without_filler
from bayeswood.data.readers.layout import DELIMITERS, Layout, layout_of, rows_of
from bayeswood.data.readers.text import Text
from bayeswood.data.values import MISSING_AMONG_NUMBERS

SMALL_BYTES = 100_000
_CODED_TEXT = pa.dictionary(pa.int32(), pa.string())
_MOST_RETRIES = 3
_MOST_BLOCKS_IN_A_VALUE = 8

Types = dict[str, pa.DataType]


class _Irregular(Exception):
    """The text is more than Arrow's reader can be trusted with."""


def read(path: Path, request: Request) -> Raw:
    """The file's rows. Columns of plain numbers may be converted already; the rest are text."""
    text = Text(path, request.options.encoding)
    layout = layout_of(text, request)
    decimal = request.options.decimal or _decimal_shown(layout, request)
    raw = None
    if text.size > SMALL_BYTES:
        with suppress(_Irregular):
            raw = Raw(_with_arrow(text, layout, request, decimal), {})
    if raw is None:
        table, lines = gathered(rows_of(text, layout), layout.header, text.name)
        raw = Raw(table, {}, place=lambda row: f"line {lines[row]}")
    facts = {
        "format": "delimited text",
        "encoding": text.encoding or "utf-8",
        "delimiter": DELIMITERS.get(layout.delimiter, layout.delimiter),
        "header_row": layout.header.line,
    }
    return Raw(without_filler(raw.table, layout.header), facts, True, decimal, raw.place)


def _head_columns(layout: Layout) -> Iterator[tuple[str, list[str]]]:
    rows = [cells for cells in layout.head if len(cells) == len(layout.header.names)]
    for name, cells in zip(layout.header.names, zip(*rows, strict=True), strict=False):
        yield name, list(set(map(str.strip, cells)) - MISSING_AMONG_NUMBERS)


def _decimal_shown(layout: Layout, request: Request) -> str | None:
    codes = {*request.roles.id, *request.roles.ignore, *request.roles.nominal}
    surveys = (survey_of(texts) for name, texts in _head_columns(layout) if name not in codes)
    way = shared_way(surveys, "number")
    return None if way is None else ".,"[way]


def _types(layout: Layout, request: Request, decimal: str | None) -> Types:
    """Numbers for the columns whose head is plainly so. A later surprise makes Arrow fail."""
    roles, schema = request.roles, request.schema
    types = dict.fromkeys(layout.header.names, _CODED_TEXT) | dict.fromkeys(roles.id, pa.string())
    as_text = {*roles.id, *roles.nominal, *request.as_text}
    if schema:
        as_text |= {c.name for c in schema.columns if c.date or not c.is_numeric}
    swap = str.maketrans(",.", ".,") if decimal == "," else {}
    for name, texts in _head_columns(layout):
        plain = all(PLAIN.fullmatch(text.translate(swap)) for text in texts)
        if name in as_text or not texts or not plain or survey_of(texts).like_codes:
            continue
        if decimal or layout.delimiter == ",":
            types[name] = pa.float64()
        elif "." not in "".join(texts):  # while the mark is unknown, 1.234 must not pass
            types[name] = pa.int64()
    return types


def _with_arrow(text: Text, layout: Layout, request: Request, decimal: str | None) -> pa.Table:
    types = _types(layout, request, decimal)
    nulls = sorted(MISSING_AMONG_NUMBERS - set(request.options.not_missing))
    for attempt in range(_MOST_RETRIES + 2):
        try:
            return _parsed(text, layout, types, nulls, decimal or ".")
        except pa.ArrowInvalid as error:
            if not (column := re.match(r"In CSV column #(\d+)", str(error))):
                break
            names = layout.header.names
            surprises = [names[int(column[1])]] if attempt < _MOST_RETRIES else names
            types |= dict.fromkeys(surprises, _CODED_TEXT)
    raise _Irregular


def _parsed(text: Text, layout: Layout, types: Types, nulls: list[str], decimal: str) -> pa.Table:
    from pyarrow import csv

    convert = csv.ConvertOptions(
        column_types=types, null_values=nulls, decimal_point=decimal, check_utf8=False
    )
    mark = layout.delimiter.encode()
    blank_line = re.compile(rb'(?m)^(?:[ \t\r%s]|"")*\n' % re.escape(mark))

    def parse(block: bytes) -> pa.Table:
        how = csv.ReadOptions(
            column_names=layout.header.names, use_threads=False, block_size=len(block) + 1
        )
        split = csv.ParseOptions(delimiter=layout.delimiter, newlines_in_values=b'"' in block)
        return csv.read_csv(pa.BufferReader(block or b"\n"), how, split, convert)

    def table_of(block: bytes) -> pa.Table:
        if layout.spaced:
            if b'"' in block or mark == b" ":
                raise _Irregular
            block = block.replace(mark + b" ", mark)
        failure = None
        try:
            table = parse(block)
            if not all(map(_may_hold_blank, table.columns)):
                return table
        except pa.ArrowInvalid as error:
            failure = error
        without_blank_lines = blank_line.sub(b"", block)
        if len(without_blank_lines) < len(block):
            if b'"' in block or _has_foot(block, mark):
                raise _Irregular
            return parse(without_blank_lines)
        if failure:
            raise failure
        return table

    blocks, lock = enumerate(_row_blocks(text, layout)), threading.Lock()
    tables: dict[int, pa.Table] = {}

    def work(_: int) -> None:
        while True:
            check_cancelled()
            with lock:
                number, block = next(blocks, (0, None))
            if block is None:
                return
            tables[number] = table_of(block)
            advance(len(block))

    with progress("Reading", text.size) as advance:
        parallel_map(work, range(thread_count()))
    return pa.concat_tables([tables[number] for number in sorted(tables)])


def _has_foot(block: bytes, mark: bytes) -> bool:
    """Whether the last line has a first value and no other."""
    last = block.rstrip(b" \r\n" + mark).rpartition(b"\n")[2]
    return mark not in last


def _may_hold_blank(column: pa.ChunkedArray) -> bool:
    if column.type == _CODED_TEXT:
        return any(not t.strip() for c in column.chunks for t in c.dictionary.to_pylist())
    return column.null_count > 0 or column.type == pa.string()


def _row_blocks(text: Text, layout: Layout) -> Iterator[bytes]:
    """The text below the header, in blocks that never end inside quotation marks."""
    held: list[bytes] = []
    quotes = 0
    for number, block in enumerate(text.blocks()):
        if not number:
            above = re.match(rb"(?:[^\r\n]*+(?>\r\n?|\n)){%d}" % layout.header.line, block)
            if not above or b"\n" not in block:
                raise _Irregular
            block = block[above.end() :]
        held.append(block)
        quotes += block.count(b'"') if b'"' in block else 0
        if quotes % 2 == 0:
            yield b"".join(held)
            held = []
        elif len(held) > _MOST_BLOCKS_IN_A_VALUE:
            break
    if held:
        raise _Irregular
