"""Excel and OpenDocument workbooks."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from bayeswood.base.messages import BayeswoodError, as_typed, listed, note, unknown
from bayeswood.cells.limits import check_sheet, check_unpacked
from bayeswood.cells.raw import Raw
from bayeswood.cells.values import as_level
from bayeswood.formats.body import Row, is_blank
from bayeswood.formats.grid import HEAD_ROWS, body_of, coded, filler_in, filler_signs, header_of
from bayeswood.formats.reader import Request

SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def read(path: Path, request: Request) -> Raw:
    """One sheet's rows, as text: a typed number and a stored one then mean the same."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        _check_size(path)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            name, sheet = _chosen(book, request.options.sheet, path)
    except (CalamineError, zipfile.BadZipFile, zlib.error, NotImplementedError) as error:
        raise BayeswoodError(
            f"Cannot read {path} as a workbook ({error}). Save it again, with no password; "
            "if it is really text, end its name in .csv."
        ) from None
    source = f"sheet {name!r} of {path}"
    filled = (row for row in _rows(sheet) if not is_blank(row[1]))
    head = list(islice(filled, HEAD_ROWS + (request.options.header_row or 0)))
    header = header_of(head, request, source)
    table, lines = coded(body_of(_rows(sheet), header, source), header)
    facts = {"format": "spreadsheet", "sheet": name, "header_row": header.line}
    table = table.drop_columns(filler_in([filler_signs(table, header)], header))
    return Raw(table, facts, True, place=lambda row: f"row {lines[row]}")


def _check_size(path: Path) -> None:
    """The library fills in the whole rectangle that a sheet's cells span, so measure it first."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        check_unpacked(sum(member.file_size for member in members), path.stat().st_size, path)
        for member in members:
            if re.fullmatch(r"xl/worksheets/[^/]*\.xml", member.filename):
                columns, rows = 1, 0
                with archive.open(member) as stream:
                    while piece := stream.read(1 << 22):
                        for letters in set(re.findall(rb' r="([A-Z]{1,7})[0-9]+"[^/>]*>', piece)):
                            columns = max(columns, _column_number(letters))
                        rows = max([rows, *map(int, re.findall(rb' r="([0-9]{1,9})"', piece))])
                if rows * columns > member.file_size:
                    check_sheet(rows, columns, path)


def _column_number(letters: bytes) -> int:
    return sum(26**place * (letter - 64) for place, letter in enumerate(reversed(letters)))


def _chosen(book: Any, wanted: str | int | None, path: Path) -> tuple[str, Any]:
    from python_calamine import SheetVisibleEnum

    names = book.sheet_names
    if wanted is not None:
        by_number = {str(number): name for number, name in enumerate(names, 1)}
        name = str(wanted) if str(wanted) in names else by_number.get(str(wanted))
        if name is None:
            raise unknown("sheet", wanted, names)
        return name, book.get_sheet_by_name(name)
    for about in book.sheets_metadata:
        if about.visible == SheetVisibleEnum.Visible:
            sheet = book.get_sheet_by_name(about.name)
            if sheet.height:
                if others := [name for name in names if name != about.name]:
                    hint = as_typed("sheet", others[0])
                    note(f"{path} also has {listed(others)}. Choose a sheet with {hint}.")
                return about.name, sheet
    raise BayeswoodError(f"{path} is empty.")


def _rows(sheet: Any) -> Iterator[Row]:
    if sheet.height:
        for number, cells in enumerate(sheet.iter_rows(), 1):
            yield number, [cell if type(cell) is str else _text(cell) for cell in cells]


def _text(cell: Any) -> str:
    text = str(as_level(cell))
    # A stored 1.234 is in no doubt, and a fourth decimal says so.
    return (
        text + "0" if type(cell) is float and re.fullmatch(r"-?[1-9]\d?\d?\.\d{3}", text) else text
    )
