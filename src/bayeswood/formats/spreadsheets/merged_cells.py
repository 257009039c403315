"""A sheet's merged cells. A file keeps the value in the first cell of each range alone."""

import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from bayeswood.formats.grids.body import Header, Row, is_blank, may_label_a_total

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


class MergedRange(NamedTuple):
    """The lines and the places in a row that a range covers."""

    lines: range
    places: range


def merged_in(sheet: Any, file: Any) -> list[MergedRange]:
    """The ranges of a sheet. The library knows those of every format but OpenDocument."""
    from python_calamine import MergedCellsNotSupported

    try:
        corners = sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        with zipfile.ZipFile(file) as archive:
            has_any = b"-spanned" in archive.read("content.xml")
            corners = (
                [*_in_open_document(archive.open("content.xml"), sheet.name)] if has_any else []
            )
    first = sheet.start[1] if sheet.start else 0
    return [
        MergedRange(
            range(top + 1, bottom + 2), range(left - first, min(right - first + 1, sheet.width))
        )
        for (top, left), (bottom, right) in corners
        if 0 <= left - first < sheet.width
    ]


def _in_open_document(content: Any, name: str) -> Iterator[Any]:
    from xml.etree.ElementTree import iterparse

    def number(element: Any, what: str) -> int:
        return max(int(element.get(f"{_TABLE}number-{what}", 1)), 1)  # pandas writes spans of 0

    row, is_wanted = 0, False
    for event, element in iterparse(content, ("start", "end")):
        if element.tag == f"{_TABLE}table" and event == "start":
            row, is_wanted = 0, element.get(f"{_TABLE}name") == name
        elif element.tag == f"{_TABLE}table-row" and event == "end":
            column = 0
            for cell in element if is_wanted else ():
                down, across = number(cell, "rows-spanned"), number(cell, "columns-spanned")
                if down * across > 1:
                    yield (row, column), (row + down - 1, column + across - 1)
                column += number(cell, "columns-repeated")
            row += number(element, "rows-repeated")
            element.clear()


def filled(
    rows: Iterable[Row], ranges: Sequence[MergedRange], header: Header | None
) -> Iterator[Row]:
    """The rows with each value copied down its range and, given the header, across it too.

    A title, a note or the label of a total is not copied across, nor is anything into a column
    that has no name. A value of its own ends a range: those that pandas writes in `.ods` overrun.
    """
    starting, held = defaultdict(list), dict[int, tuple[str, int]]()
    for merged in ranges:
        starting[merged.lines.start].append(merged)
    for line, cells in rows:
        held = {at: value for at, value in held.items() if not cells[at]}
        for merged in starting.get(line, ()):
            first, *others = merged.places
            text, end = cells[first], merged.lines.stop
            held[first] = text, end
            is_alone = is_blank(cells[:first]) and is_blank(cells[first + 1 :])
            if header and not (is_alone or may_label_a_total(text.strip())):
                named = (at for at in others if header.names[at] not in header.unnamed)
                held |= {at: (text, end) for at in named if not cells[at]}
        if held := {at: value for at, value in held.items() if line < value[1]}:
            cells = [held[at][0] if at in held else cell for at, cell in enumerate(cells)]
        yield line, cells
