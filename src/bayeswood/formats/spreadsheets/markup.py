"""A web page's table, or Excel 2003's XML, which many systems export under the name .xls."""

from html.parser import HTMLParser
from pathlib import Path

from bayeswood.base.phrases import Message
from bayeswood.cells.limits import check_columns
from bayeswood.cells.raw import Raw
from bayeswood.formats.grids.body import is_blank
from bayeswood.formats.grids.grid import (
    HEAD_ROWS,
    body_of,
    coded,
    filler_in,
    filler_signs,
    header_of,
)
from bayeswood.formats.reader import Request
from bayeswood.formats.text.decoding import Text


class _Tables(HTMLParser):
    """The rows of each table. A cell that spans rows is in each of them."""

    def __init__(self, source: str) -> None:
        super().__init__()
        self.tables, self._source = list[list[list[str]]](), source
        self._row: list[str] = []
        self._spanning: dict[int, tuple[str, int]] = {}  # by place: a text, and its rows to come
        self._cell: list[str] | None = None
        self._across = self._down = 1

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        tag = tag.removeprefix("ss:")
        if tag == "table":
            self.tables.append([])
            self._spanning = {}
        elif tag in ("tr", "row") and self.tables:
            self._end_row()
            self.tables[-1].append(self._row)
        elif tag in ("td", "th", "cell"):
            self._end_cell()
            numbers = {k: int(v) for k, v in attrs if v and v.isdecimal() and len(v) < 7}
            self._across = numbers.get("colspan", 1 + numbers.get("ss:mergeacross", 0))
            self._down = numbers.get("rowspan", 1 + numbers.get("ss:mergedown", 0))
            self._skip_to(numbers.get("ss:index", 1) - 1)
            self._cell = []
        elif tag == "br":
            self.handle_data(" ")

    def handle_endtag(self, tag: str) -> None:
        tag = tag.removeprefix("ss:")
        if tag in ("td", "th", "cell", "data"):
            self._end_cell()
        elif tag in ("tr", "row", "table"):
            self._end_row()

    def handle_data(self, data: str) -> None:
        if self._cell is not None:
            self._cell.append(data)

    def _skip_to(self, place: int) -> None:
        while (at := len(self._row)) < place or at in self._spanning:
            text, rows = self._spanning.pop(at, ("", 1))
            self._row.append(text)
            if rows > 1:
                self._spanning[at] = text, rows - 1
        check_columns(len(self._row), self._source)

    def _end_cell(self) -> None:
        if self._cell is not None:
            text, self._cell = " ".join("".join(self._cell).split()), None
            if self._down > 1:
                self._spanning[len(self._row)] = text, self._down - 1
            self._row += [text, *[""] * (self._across - 1)]

    def _end_row(self) -> None:
        self._end_cell()
        if self._row:
            self._skip_to(max(self._spanning, default=-1) + 1)
        self._row = []


def read(path: Path, request: Request) -> Raw:
    """The table with the most rows, since a page may lay out its title in another."""
    text, parser = Text(path, request.options.encoding), _Tables(str(path))
    for block in text.blocks():
        parser.feed(block.decode())
    table = max(parser.tables, key=len, default=[])
    width = max(map(len, table), default=0)
    rows = [(line, cells + [""] * (width - len(cells))) for line, cells in enumerate(table, 1)]
    head = [row for row in rows if not is_blank(row[1])]
    header = header_of(head[: HEAD_ROWS + (request.options.header_row or 0)], request, text.name)
    cells, lines = coded(body_of(rows, header, text.name), header)
    cells = cells.drop_columns(filler_in([filler_signs(cells, header)], header))
    facts = {
        "format": "spreadsheet",
        "encoding": text.encoding or "utf-8",
        "header_row": header.line,
    }
    return Raw(cells, facts, True, place=lambda row: Message("row {n}", n=lines[row]))
