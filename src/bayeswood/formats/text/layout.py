"""The layout of delimited text, worked out from its first lines."""

import importlib.util
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain, islice, tee
from types import ModuleType
from typing import NamedTuple

from bayeswood.base.messages import BayeswoodError, warn
from bayeswood.base.phrases import Remedy
from bayeswood.cells.limits import MOST_LINE_BYTES, check_columns
from bayeswood.cells.numbers import is_number
from bayeswood.cells.values import MISSING_AMONG_NUMBERS, folded
from bayeswood.formats.grids.body import Header, Row, is_blank
from bayeswood.formats.grids.grid import HEAD_ROWS, header_of
from bayeswood.formats.reader import Request
from bayeswood.formats.text.decoding import Text

# In order of preference: a comma that splits every line as evenly as another may be a decimal one.
DELIMITERS = {"\t": "tab", ";": "semicolon", "|": "bar", ",": "comma"}
NAMES = DELIMITERS | {" ": "space"}
_END = "\0"  # no text holds it
_WRAPPED = re.compile(r'="([^"]*)"')
_HEAD_CHARACTERS = 2_000_000


class Layout(NamedTuple):
    """How lines are split, and the header. `head` has the first rows below it."""

    delimiter: str
    spaced: bool
    header: Header
    head: list[list[str]]


def layout_of(text: Text, request: Request) -> Layout:
    """The layout that the options give or, where they are silent, that the head shows."""
    lines = _first_lines(text, HEAD_ROWS + (request.options.header_row or 0))
    delimiter = _given(request.options.delimiter)
    if lines and (declared := re.fullmatch(r"sep=(.)\s*", lines[0])):  # a hint that Excel reads
        delimiter, lines[0] = delimiter or declared[1], "\n"
    delimiter = delimiter or _unless_spaces(_likely_delimiter(lines), lines, request, text.name)
    joined = "".join(lines)
    spaced = 2 * joined.count(f"{delimiter} ") > joined.count(delimiter)
    spaced |= delimiter == " " or bool(re.search(rf'{re.escape(delimiter)} +"[^"\n]+"', joined))
    head = _head(lines, delimiter, spaced)
    check_columns(max((len(cells) for _, cells in head), default=0), text.name)
    header = header_of(head, request, text.name)
    return Layout(delimiter, spaced, header, [cells for line, cells in head if line > header.end])


def _first_lines(text: Text, most: int) -> list[str]:
    lines, size = [], 0
    for line in text.lines():
        lines.append(line)
        size += len(line)
        most -= bool(line.strip(" \r\n\t;|,"))
        if not most or size > _HEAD_CHARACTERS:
            break
    return lines


def _given(delimiter: str | None) -> str | None:
    by_name = {name: mark for mark, name in NAMES.items()} | {"\\t": "\t"}
    delimiter = by_name.get(delimiter or "", delimiter)
    if delimiter is not None and not (re.fullmatch(r"[\t -~]", delimiter) and delimiter != '"'):
        raise BayeswoodError(
            "The delimiter must be one character, as in {delimiter}, or 'tab'.",
            delimiter=Remedy("delimiter", ";"),
        )
    return delimiter


def _likely_delimiter(lines: list[str]) -> str | None:
    def evenness(delimiter: str) -> int:
        widths = Counter(len(cells) for _, cells in _head(lines, delimiter, spaced=True))
        common = max((rows for width, rows in widths.items() if width > 1), default=0)
        return common + widths.total() - widths[1] if 3 * common > widths[1] else 0

    joined = "".join(lines)
    scores = {delimiter: evenness(delimiter) for delimiter in DELIMITERS if delimiter in joined}
    return max(scores, key=scores.__getitem__) if any(scores.values()) else None


def _unless_spaces(delimiter: str | None, lines: list[str], request: Request, source: str) -> str:
    """Spaces are in most text, so they separate the values only where they plainly do."""
    rows = [cells for _, cells in _head(lines[:50], " ", spaced=True)]
    width, even = (Counter(map(len, reversed(rows))).most_common(1) or [(0, 0)])[0]
    has_row_names = width > 1 and len(rows[0]) == width - 1 and (width > 2 or lines[0][0] == '"')
    uneven = len(rows) - even - has_row_names
    known = set(map(folded, request.expected or ()))
    if width < 2 or len(rows) < 2 or uneven > len(rows) // 5 or folded(lines[0]) in known:
        return delimiter or ","
    numeric = _numeric_columns(rows)
    if delimiter:
        gain = numeric - _numeric_columns(
            [cells for _, cells in _head(lines[:50], delimiter, True)]
        )
        return " " if not uneven and gain > (delimiter in lines[0]) else delimiter
    if numeric or width > 2 or lines[0][0] == '"' or known.issuperset(map(folded, rows[0])):
        return " "
    warn(
        "{source} was read as one column, though each line has two words. If spaces separate its "
        "values, use {delimiter}.",
        source=source,
        delimiter=Remedy("delimiter", "space"),
    )
    return ","


def _numeric_columns(rows: list[list[str]]) -> int:
    columns = (set(cells) - MISSING_AMONG_NUMBERS for cells in zip(*rows[1:][-5:], strict=False))
    return sum(bool(texts) and all(map(is_number, texts)) for texts in columns)


def _head(lines: list[str], delimiter: str, spaced: bool) -> list[Row]:
    return [row for row in _split(lines, delimiter, spaced) if not is_blank(row[1])]


@cache
def _parser() -> ModuleType:
    """A copy of the `csv` module's parser, since its limit on a field's size is set per module."""
    spec = importlib.util.find_spec("_csv")
    assert spec is not None and spec.loader is not None
    parser = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(parser)
    parser.field_size_limit(2 * MOST_LINE_BYTES)
    return parser


def _split(lines: Iterable[str], delimiter: str, spaced: bool) -> Iterator[Row]:
    if delimiter == " ":  # columns are lined up with any run of spaces and tabs
        lines = (re.sub(r"(?<! ) +(?=[\r\n])", "", line.replace("\t", " ")) for line in lines)
    reader = _parser().reader(lines, delimiter=delimiter, skipinitialspace=spaced)
    return ((reader.line_num, _unwrapped(cells)) for cells in reader)


def _unwrapped(cells: list[str]) -> list[str]:
    """An export that is meant for Excel writes ="007", to keep it from making a number of that."""
    if '="' not in "".join(cells):
        return cells
    return [match[1] if (match := _WRAPPED.fullmatch(cell)) else cell for cell in cells]


def rows_of(text: Text, layout: Layout) -> Iterator[Row]:
    """Every row below the header, blank or not."""
    skipped, last = layout.header.end, 0
    lines, again = tee(chain(islice(text.lines(), skipped, None), [_END]))
    warned = False
    try:
        for line, cells in _split(lines, layout.delimiter, layout.spaced):
            if cells and cells[-1].endswith(_END):
                if cells == [_END]:
                    return
                break
            if line == last + 1:
                next(again)
            elif _joins_rows(list(islice(again, line - last)), layout, skipped + last + 1, text):
                if not warned:
                    warn(
                        "Quotation marks make one row of lines {skipped} to {other_skipped} of "
                        "{name}, though each looks like a row. If they are stray marks, remove "
                        "them all.",
                        skipped=skipped + last + 1,
                        other_skipped=skipped + line,
                        name=text.name,
                    )
                warned = True
            last = line
            yield skipped + line, cells
    except _parser().Error:  # a value past the limit on size
        pass
    raise BayeswoodError(
        "A quotation mark in line {skipped} of {name} is never closed. Close it or remove it.",
        skipped=skipped + last + 1,
        name=text.name,
    )


def _joins_rows(lines: list[str], layout: Layout, first: int, text: Text) -> bool:
    """Whether each line of one row could be a row itself. Quotes that do not pair are refused."""
    delimiter, marks = layout.delimiter, len(layout.header.names) - 1
    try:
        next(
            _parser().reader(
                lines, delimiter=delimiter, skipinitialspace=layout.spaced, strict=True
            )
        )
    except _parser().Error:
        if any(delimiter in line for line in lines[1:-1]) or lines[0].count(delimiter) >= marks:
            raise BayeswoodError(
                "A quotation mark in line {first} of {name} is not closed, so it swallows the "
                "rows down to line {other_first}. Close it or remove it.",
                first=first,
                name=text.name,
                other_first=first + len(lines) - 1,
            ) from None
    return marks > 0 and all(line.count(delimiter) == marks for line in lines if line.strip())
