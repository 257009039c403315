"""Excel and OpenDocument workbooks."""

import codecs
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from bayeswood.base.messages import BayeswoodError, note, quiet, unknown, warn
from bayeswood.base.phrases import Message, Remedy, listed
from bayeswood.cells.limits import check_sheet, check_unpacked
from bayeswood.cells.raw import Raw
from bayeswood.cells.values import as_level, folded
from bayeswood.formats.grids.body import Header, Row, is_blank
from bayeswood.formats.grids.grid import (
    HEAD_ROWS,
    body_of,
    coded,
    filler_in,
    filler_signs,
    header_of,
)
from bayeswood.formats.packing import ZIP_MAGIC, glance, unpacked
from bayeswood.formats.reader import Reader, Request
from bayeswood.formats.spreadsheets import markup
from bayeswood.formats.spreadsheets.formulas import uncalculated_columns
from bayeswood.formats.spreadsheets.merged_cells import MergedRange, filled, merged_in
from bayeswood.formats.text import delimited

SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def _reader(path: Path, request: Request) -> Reader:
    """Excel opens text and web pages, so many systems export those under a workbook's name."""
    start = glance(path, 1024)[0] if path.is_file() else b""
    is_wide = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if is_wide or not (start.startswith(ZIP_MAGIC) or b"\0" in start):
        if start.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"<"):
            return Reader(path, request, markup)
        if b"\n" in start or b"\r" in start or len(start) == 1024:
            return delimited.READER(path, request)
    return Reader(path, request)


READER = _reader


def read(path: Path, request: Request) -> Raw:
    """One sheet's rows, as text: a typed number and a stored one then mean the same."""
    from python_calamine import CalamineError, CalamineWorkbook

    content = unpacked(path)
    try:
        with path.open("rb") if isinstance(content, str) else content as file:
            check_size(file, path)
            file.seek(0)
            with CalamineWorkbook.from_filelike(file) as book:
                sheet, others = _chosen(book, request.options.sheet, path)
                if others:
                    _check_choice(book, sheet, others, request, path)
            merged, uncalculated = merged_in(sheet, file), uncalculated_columns(file, sheet.name)
    except (CalamineError, zipfile.BadZipFile, zlib.error, NotImplementedError) as error:
        if _has_password(path):
            raise BayeswoodError(
                "{path} is protected by a password. Open it, and save a copy that has none.",
                path=path,
            ) from None
        raise BayeswoodError(
            "Cannot read {path} as a workbook ({error}). Save it again; if it is really text, end "
            "its name in .csv.",
            path=path,
            error=error,
        ) from None
    source = Message("sheet {name!r} of {path}", name=sheet.name, path=path)
    header = _header(sheet, merged, request, source)
    ids = [place for place, name in enumerate(header.names) if name in request.verbatim]
    table, lines = coded(body_of(filled(_rows(sheet, ids), merged, header), header, source), header)
    places = (_column_number(letters.encode()) - 1 - sheet.start[1] for letters in uncalculated)
    if names := [header.names[at] for at in places if 0 <= at < len(header.names)]:
        warn(
            "The formulas in {names} were never calculated, so their values are not in {path}. "
            "Open the workbook and save it, so that they are calculated.",
            names=listed(names),
            path=path,
        )
    facts = {"format": "spreadsheet", "sheet": sheet.name, "header_row": header.line}
    table = table.drop_columns(filler_in([filler_signs(table, header)], header))
    return Raw(
        table, facts, True, None, lambda row: Message("row {n}", n=lines[row]), **header.roles
    )


def sheet_names(path: Path) -> list[str]:
    """The names that `sheet` takes; none if the workbook cannot be read."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        content = unpacked(path)
        with path.open("rb") if isinstance(content, str) else content as file:
            check_size(file, path)
            file.seek(0)
            with CalamineWorkbook.from_filelike(file) as book:
                return list(book.sheet_names)
    except (
        ValueError,
        OSError,
        CalamineError,
        zipfile.BadZipFile,
        zlib.error,
        NotImplementedError,
    ):
        return []


def sheet_of(book: Any, name: str, with_ranges: bool = False) -> Any:
    """A sheet and, if they are wanted and the library knows them, its merged ranges."""
    from python_calamine import MergedCellsNotSupported

    try:
        return book.get_sheet_by_name(name, load_merged_cells=with_ranges)
    except MergedCellsNotSupported:  # OpenDocument, whatever the file is called
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _has_password(path: Path) -> bool:
    """The library tells only if it goes by the file's ending, and not by its content."""
    from python_calamine import CalamineError, CalamineWorkbook, PasswordError

    try:
        CalamineWorkbook.from_path(path).close()
    except CalamineError as error:
        return isinstance(error, PasswordError)
    return False


def _head(rows: Iterator[Row], request: Request) -> list[Row]:
    most = HEAD_ROWS + (request.options.header_row or 0)
    return list(islice((row for row in rows if not is_blank(row[1])), most))


def _header(sheet: Any, merged: list[MergedRange], request: Request, source: str) -> Header:
    """If some names are merged over two rows, the others are in the lower of them."""
    head = _head(filled(_rows(sheet), merged, None), request)
    if merged and request.options.header_row is None:
        with quiet():
            line = header_of(head, request, source).line
        line = max([line, *(each.lines[-1] for each in merged if line in each.lines)])
        request = request._replace(options=replace(request.options, header_row=line))
    return header_of(head, request, source)


def _check_choice(book: Any, sheet: Any, others: list[str], request: Request, path: Path) -> None:
    """Refuse the first of several sheets if it lacks the columns that are wanted."""
    wanted = list(request.expected or filter(None, [request.target]))

    def has_them(sheet: Any) -> bool:
        try:
            with quiet():
                names = header_of(_head(_rows(sheet), request), request, "").names
        except BayeswoodError:
            return False
        return not set(map(folded, names)).isdisjoint(map(folded, wanted))

    if wanted and not has_them(sheet):
        for name in (name for name in others if has_them(sheet_of(book, name))):
            raise BayeswoodError(
                "The first sheet of {path}, {name!r}, has no column {wanted!r}, but the sheet "
                "{other_name!r} has. Choose it with {sheet}.",
                path=path,
                name=sheet.name,
                wanted=wanted[0],
                other_name=name,
                sheet=Remedy("sheet", name),
            )
    if not wanted and sheet.width == 1:
        warn(
            "The first sheet of {path}, {name!r}, has only one column, and may be a cover. To "
            "read another sheet, use {sheet}.",
            path=path,
            name=sheet.name,
            sheet=Remedy("sheet", others[0]),
        )
    note(
        "{path} also has {others}. Choose a sheet with {sheet}.",
        path=path,
        others=listed(others),
        sheet=Remedy("sheet", others[0]),
    )


def check_size(file: Any, path: Path) -> None:
    """The library fills in the whole rectangle that a sheet's cells span, so measure it first."""
    if not zipfile.is_zipfile(file):
        return
    with zipfile.ZipFile(file) as archive:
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


def _chosen(book: Any, wanted: str | int | None, path: Path) -> tuple[Any, list[str]]:
    """The sheet and, if the user did not choose it, the names of the others."""
    from python_calamine import SheetVisibleEnum

    names = book.sheet_names
    if wanted is not None:
        by_number = {str(number): name for number, name in enumerate(names, 1)}
        name = str(wanted) if str(wanted) in names else by_number.get(str(wanted))
        if name is None:
            raise unknown(Message("sheet"), wanted, names)
        return sheet_of(book, name, with_ranges=True), []
    for about in book.sheets_metadata:
        if about.visible == SheetVisibleEnum.Visible:
            sheet = sheet_of(book, about.name, with_ranges=True)
            if sheet.height:
                return sheet, [name for name in names if name != about.name]
    raise BayeswoodError("{path} is empty.", path=path)


def _rows(sheet: Any, ids: Sequence[int] = ()) -> Iterator[Row]:
    if sheet.height:
        for number, cells in enumerate(sheet.iter_rows(), 1):
            texts = [cell if type(cell) is str else _text(cell) for cell in cells]
            for place in (place for place in ids if place < len(cells)):
                texts[place] = str(as_level(cells[place]))
            yield number, texts


def _text(cell: Any) -> str:
    text = str(as_level(cell))
    # A stored 1.234 is in no doubt, and a fourth decimal says so.
    return (
        text + "0" if type(cell) is float and re.fullmatch(r"-?[1-9]\d?\d?\.\d{3}", text) else text
    )
