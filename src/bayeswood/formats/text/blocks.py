"""Blocks of delimited text through Arrow's reader, which gives up on whatever is irregular."""

import re
from collections.abc import Callable, Iterator

import numpy as np
import pyarrow as pa

from bayeswood.cells import arrow
from bayeswood.cells.numbers import is_number
from bayeswood.cells.values import MISSING_AMONG_NUMBERS
from bayeswood.formats.grids.body import may_label_a_total
from bayeswood.formats.reader import RereadNeeded
from bayeswood.formats.text.decoding import Text
from bayeswood.formats.text.layout import Layout

CODED_TEXT = pa.dictionary(pa.int32(), pa.string())
_FOOT_BYTES = 65_536
# Arrow goes over a piece once for each column, which is quicker while it is in the cache.
_PIECE_BYTES, _PIECE_BYTES_PER_COLUMN = 1 << 18, 1 << 13
_MOST_BLOCKS_IN_A_VALUE = 8

Types = dict[str, pa.DataType]


class IrregularText(RereadNeeded):
    """The text is more than Arrow's reader can be trusted with."""


class NotNumbers(RereadNeeded):
    """A column that began with plain numbers has something else. The argument is its name."""


def parsed(layout: Layout, types: Types, nulls: list[str], decimal: str, block: bytes) -> pa.Table:
    """One of `row_blocks`, as columns of the given types."""
    from pyarrow import csv

    is_quoted = b'"' in block
    if is_quoted and _has_wrapped_cells(block, layout):
        raise IrregularText
    plain = {name: pa.string() if kind == CODED_TEXT else kind for name, kind in types.items()}
    convert = csv.ConvertOptions(
        column_types=plain, null_values=nulls, decimal_point=decimal, check_utf8=False
    )

    def parse(block: bytes) -> pa.Table:
        size = len(block) + 1 if is_quoted else _piece_bytes(block, len(types))
        how = csv.ReadOptions(column_names=layout.header.names, use_threads=False, block_size=size)
        split = csv.ParseOptions(delimiter=layout.delimiter, newlines_in_values=is_quoted)
        found = csv.read_csv(pa.BufferReader(block or b"\n"), how, split, convert).combine_chunks()
        columns = [
            arrow.coded_text(cells) if types[name] == CODED_TEXT else cells
            for name, cells in zip(found.column_names, found.columns, strict=True)
        ]
        return pa.Table.from_arrays(columns, found.column_names)

    try:
        table = _without_blank_rows(parse, block, layout)
    except pa.ArrowInvalid as error:
        if column := re.match(r"In CSV column #(\d+)", str(error)):
            raise NotNumbers(layout.header.names[int(column[1])]) from None
        raise IrregularText from None
    if (
        _may_end_in_totals(block, layout)
        or _may_repeat_header(table, block, layout)
        or (is_quoted and _may_join_rows(table, block, layout))
        or (layout.header.scored and _may_have_gaps(table, block, layout))
    ):
        raise IrregularText
    return table


def _has_wrapped_cells(block: bytes, layout: Layout) -> bool:
    """Whether a cell may be written as ="007"."""
    if b"=" not in block:
        return False
    starts = (b"\n", layout.delimiter.encode(), layout.delimiter.encode() + b" ")
    forms = (b'="', b'"=""')
    return block.startswith(forms) or any(a + b in block for a in starts for b in forms)


def _piece_bytes(block: bytes, n_columns: int) -> int:
    """How much Arrow is to parse at a time. It needs the end of a line in every piece."""
    size = max(_PIECE_BYTES, _PIECE_BYTES_PER_COLUMN * n_columns)
    fits = all(block.find(b"\n", at, at + size) >= 0 for at in range(0, len(block), size))
    return size if fits else len(block) + 1


def _may_end_in_totals(block: bytes, layout: Layout) -> bool:
    lines = block[-_FOOT_BYTES:].rstrip(b" \r\n" + layout.delimiter.encode()).rsplit(b"\n", 5)[-5:]
    texts = (line.decode(errors="replace").replace('"', "") for line in lines)
    for cells in (text.split(layout.delimiter) for text in texts):
        label, *rest = list(filter(None, map(str.strip, cells))) or [""]
        # Splitting so roughly may cut a quoted number in pieces, but each still has a digit.
        if may_label_a_total(label) and not any(
            cell.isalpha() and cell not in MISSING_AMONG_NUMBERS for cell in rest
        ):
            return True
    return False


def _may_repeat_header(table: pa.Table, block: bytes, layout: Layout) -> bool:
    written = layout.header.written[1:]
    pairs = list(zip(written, table.columns[1:], strict=True))
    numeric = (name for name, column in pairs if column.type not in (CODED_TEXT, pa.string()))
    if not all(is_number(name) or name in MISSING_AMONG_NUMBERS for name in numeric):
        return False
    levels = [
        (name, c.chunks[0].dictionary) for name, c in pairs if c.type == CODED_TEXT and len(c)
    ]
    levels.sort(key=lambda pair: len(pair[1]))
    if not all(name in texts.to_pylist() for name, texts in levels):
        return False
    cells = (b'"?%s"?' % re.escape(name.replace('"', '""').encode()) for name in written)
    mark = re.escape(layout.delimiter.encode()) + b" *"
    return any(written) and bool(re.search(mark + mark.join(cells), block))


def _may_join_rows(table: pa.Table, block: bytes, layout: Layout) -> bool:
    """Whether a value with line breaks has as many delimiters as a row."""
    if _line_count(block) <= table.num_rows:
        return False
    texts = (column for column in table.columns if column.type in (CODED_TEXT, pa.string()))
    return any(
        "\n" in text and text.count(layout.delimiter) >= table.num_columns - 1
        for column in texts
        for text in arrow.distinct_values(column)
    )


def _may_have_gaps(table: pa.Table, block: bytes, layout: Layout) -> bool:
    """Whether a blank line has a row after it."""
    if _line_count(block) <= table.num_rows:
        return False
    mark = layout.delimiter.encode()
    return bool(_blank_line(mark).search(block.rstrip(b" \t\r\n" + mark)))


def _line_count(block: bytes) -> int:
    breaks = np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n"))
    return int(breaks) + (not block.endswith(b"\n"))


def _blank_line(mark: bytes) -> re.Pattern[bytes]:
    return re.compile(rb'(?m)^(?:[ \t\r%s]|"")*\n' % re.escape(mark))


def _without_blank_rows(
    parse: Callable[[bytes], pa.Table], block: bytes, layout: Layout
) -> pa.Table:
    mark = layout.delimiter.encode()
    if layout.spaced:
        if b'"' in block or mark == b" ":
            raise IrregularText
        block = block.replace(mark + b" ", mark)
    failure = None
    try:
        table = parse(block)
        if not all(map(_may_hold_blank, table.columns)):
            return table
    except pa.ArrowInvalid as error:
        failure = error
    without_blank_lines = _blank_line(mark).sub(b"", block)
    if len(without_blank_lines) < len(block):
        if b'"' in block or _has_foot(block, mark):
            raise IrregularText
        return parse(without_blank_lines)
    if failure:
        raise failure
    return table


def _has_foot(block: bytes, mark: bytes) -> bool:
    """Whether the last line has a first value and no other."""
    last = block.rstrip(b" \r\n" + mark).rpartition(b"\n")[2]
    return mark not in last


def _may_hold_blank(column: pa.ChunkedArray) -> bool:
    if column.type == CODED_TEXT:
        return any(not t.strip() for c in column.chunks for t in c.dictionary.to_pylist())
    return column.null_count > 0 or column.type == pa.string()


def below_header(block: bytes, layout: Layout) -> bytes:
    """The first block of the text, from where its rows start."""
    above = re.match(rb"(?:[^\r\n]*+(?>\r\n?|\n)){%d}" % layout.header.end, block)
    if not above or b"\n" not in block:
        raise IrregularText
    return block[above.end() :]


def ends_in_blank(block: bytes, layout: Layout) -> bool:
    """Whether the block's last line has nothing but separators, spaces and empty quotes."""
    last = block[block.rfind(b"\n", 0, -1) + 1 :]
    return bool(_blank_line(layout.delimiter.encode()).match(last))


def row_blocks(text: Text, layout: Layout) -> Iterator[bytes]:
    """The text below the header, in blocks that never end inside quotation marks."""
    held: list[bytes] = []
    quotes, after_blank = 0, False
    spaces = b" \t\r\n" + layout.delimiter.encode()
    for number, block in enumerate(text.blocks()):
        if not number:
            block = below_header(block, layout)
        if layout.header.scored and block:  # a gap between two blocks shows in neither
            if after_blank and block.strip(spaces):
                raise IrregularText
            after_blank = ends_in_blank(block, layout)
        held.append(block)
        quotes += block.count(b'"') if b'"' in block else 0
        if quotes % 2 == 0:
            yield b"".join(held)
            held = []
        elif len(held) > _MOST_BLOCKS_IN_A_VALUE:
            break
    if held:
        raise IrregularText
