"""A workbook as cells that know their addresses, for one that is a form and not a table."""

import zipfile
import zlib
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

from bayeswood.base.messages import BayeswoodError
from bayeswood.cells.values import as_level
from bayeswood.formats.spreadsheets.formulas import sheet_members
from bayeswood.formats.spreadsheets.spreadsheet import check_size, sheet_of


class SheetCell(NamedTuple):
    """`row` counts from 1, `column` from 0. An error, or a formula with no result, `is_broken`."""

    sheet: str
    row: int
    column: int
    value: Any
    is_broken: bool = False

    @property
    def text(self) -> str:
        level = as_level(self.value)
        return "" if level is None else str(level).strip()

    def error(self, message: str) -> BayeswoodError:
        """The message, after the cell's place."""
        address = _address(self.row, self.column)
        return BayeswoodError(
            "Sheet {sheet!r}, cell {address}: {message}",
            sheet=self.sheet,
            address=address,
            message=message,
        )


def sheets_of(path: Path) -> dict[str, list[list[SheetCell]]]:
    """The rows of every sheet, from A1 on. Those of one sheet are of one length."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with path.open("rb") as file:
            check_size(file, path)
            broken = _broken_cells(file)
            file.seek(0)
            with CalamineWorkbook.from_filelike(file) as book:
                sheets = (sheet_of(book, name) for name in book.sheet_names)
                values = {sheet.name: sheet.to_python(skip_empty_area=False) for sheet in sheets}
    except (CalamineError, zipfile.BadZipFile, zlib.error, ElementTree.ParseError, KeyError) as why:
        raise BayeswoodError(
            "Cannot read {path} as a workbook ({why}). Save it again as .xlsx, with no password.",
            path=path,
            why=why,
        ) from None
    return {
        name: [
            [
                SheetCell(name, row, column, value, (name, _address(row, column)) in broken)
                for column, value in enumerate(cells)
            ]
            for row, cells in enumerate(rows, 1)
        ]
        for name, rows in values.items()
    }


def _address(row: int, column: int) -> str:
    from xlsxwriter.utility import xl_rowcol_to_cell

    return xl_rowcol_to_cell(row - 1, column)


def _broken_cells(file: Any) -> set[tuple[str, str]]:
    """By sheet and address. The library reads them as empty."""
    if not zipfile.is_zipfile(file):
        return set()
    with zipfile.ZipFile(file) as archive:
        return {
            (sheet, cell.get("r", ""))
            for sheet, member in sheet_members(archive).items()
            for cell in ElementTree.fromstring(archive.read(member)).findall(".//{*}c")
            if cell.get("t") == "e"
            or (
                cell.find("{*}f") is not None
                and cell.get("t") != "str"
                and not cell.findtext("{*}v")
            )
        }
