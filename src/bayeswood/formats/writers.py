"""Writing a table of results as CSV, Parquet or an Excel workbook."""

import io
import math
import os
import re
import stat
import sys
import tempfile
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa

from bayeswood.base.files import FileKind, PathLike, ending_of, writing
from bayeswood.base.messages import BayeswoodError, warn
from bayeswood.base.phrases import Message, listed
from bayeswood.cells import arrow
from bayeswood.cells.ids import spelt_out

# A sign alone, a signed number or a telephone number can do nothing in a spreadsheet.
_FORMULA = r"^\s*(?:[=@].|[+-].*[A-Za-z][\w.]*\s*\(|[+-].*[|!]|[+-]\d+[+*/^])"
_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARACTERS = 1_048_576, 16_384, 32_767
_ROWS_AT_ONCE, _BYTES_AT_ONCE = 50_000, 1 << 20


_ROW_GROUP_BYTES = 30_000_000  # the writer keeps a kilobyte for each column of each group
Write = Callable[[pa.Table], None]


@contextmanager
def csv_writer(file: BinaryIO, delimiter: str = ",") -> Iterator[Write]:
    """Writes batches as CSV. Text that a spreadsheet would run as a formula gets an apostrophe,
    except in a pipe, which feeds a program.
    """
    from pyarrow import csv

    defused: dict[str, None] = {}
    started, is_pipe = False, _is_pipe(file)

    def text_of(table: pa.Table, header: bool) -> pa.Buffer:
        names, columns = table.column_names, list(map(spelt_out, table.columns))
        if not is_pipe:
            names = [f"'{name}" if re.match(_FORMULA, name) else name for name in names]
            columns = [_defused(*each, defused) for each in zip(columns, names, strict=True)]
        text = pa.BufferOutputStream()
        how = csv.WriteOptions(include_header=header, delimiter=delimiter)
        csv.write_csv(pa.table(columns, names=names), text, how)
        return text.getvalue()

    def write(table: pa.Table) -> None:
        nonlocal started
        for start in range(0, max(table.num_rows, 1), _ROWS_AT_ONCE):
            file.write(text_of(table.slice(start, _ROWS_AT_ONCE), not started))
            started = True

    yield write
    for name in defused:
        warn(
            "Column {name!r} has text that a spreadsheet would run as a formula, so an apostrophe "
            "was put before it. An .xlsx or .parquet file keeps such text unchanged.",
            name=name,
        )


@contextmanager
def _csv_file_writer(file: BinaryIO, delimiter: str = ",") -> Iterator[Write]:
    """Excel reads UTF-8 only after a byte-order mark, so a file that is not ASCII gets one."""
    with csv_writer(file, delimiter) as write:
        yield write
    file.flush()
    if (path := Path(file.name)).is_file():  # a pipe feeds a program
        with path.open("r+b") as saved:
            if not all(map(bytes.isascii, iter(lambda: saved.read(_BYTES_AT_ONCE), b""))):
                _prepend(BOM_UTF8, saved)


def _is_pipe(file: BinaryIO) -> bool:
    try:
        mode = os.fstat(file.fileno()).st_mode
    except (OSError, AttributeError):  # it is in memory
        return False
    return stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode)


def _prepend(start: bytes, file: BinaryIO) -> None:
    for place in reversed(range(0, file.seek(0, io.SEEK_END), _BYTES_AT_ONCE)):
        file.seek(place)
        piece = file.read(_BYTES_AT_ONCE)
        file.seek(place + len(start))
        file.write(piece)
    file.seek(0)
    file.write(start)


def _defused(cells: pa.ChunkedArray, name: str, defused: dict[str, None]) -> pa.ChunkedArray:
    if not arrow.holds_text(cells.type):
        return cells
    from pyarrow import compute

    cells = cells.cast(pa.large_string())
    if not compute.any(compute.match_substring_regex(cells, _FORMULA)).as_py():
        return cells
    defused[name] = None
    return compute.replace_substring_regex(cells, _FORMULA, r"'\0", max_replacements=1)


@contextmanager
def _parquet_writer(file: BinaryIO) -> Iterator[Write]:
    from pyarrow.parquet import ParquetWriter

    opened: list[ParquetWriter] = []
    held: list[pa.Table] = []

    def write(table: pa.Table | None) -> None:
        held.extend([] if table is None else [table])
        if held and (table is None or sum(each.nbytes for each in held) > _ROW_GROUP_BYTES):
            if not opened:
                coded = [f.name for f in held[0].schema if not pa.types.is_floating(f.type)]
                opened.append(
                    stack.enter_context(ParquetWriter(file, held[0].schema, use_dictionary=coded))
                )
            opened[0].write_table(pa.concat_tables(held))
            held.clear()

    with ExitStack() as stack:
        yield write
        write(None)


@contextmanager
def _excel_writer(file: BinaryIO) -> Iterator[Write]:
    batches: list[pa.Table] = []

    def write(table: pa.Table) -> None:
        batches.append(table)
        n_rows = sum(map(len, batches))
        if n_rows >= _SHEET_ROWS or table.num_columns > _SHEET_COLUMNS:
            raise BayeswoodError(
                "An Excel sheet holds {sheet_rows:,} rows and {sheet_columns:,} columns, and this "
                "table has at least {n_rows:,} and {num_columns:,}. Write .csv or .parquet.",
                sheet_rows=_SHEET_ROWS - 1,
                sheet_columns=_SHEET_COLUMNS,
                n_rows=n_rows,
                num_columns=table.num_columns,
            )

    yield write
    write_sheets({"Sheet1": _rows_of(pa.concat_tables(batches))}, file)


def plain_table(table: pa.Table) -> pa.Table:
    """The table with only numbers, truth values and text, as JSON and Excel have."""
    return pa.table(list(map(spelt_out, table.columns)), names=table.column_names)


def _rows_of(table: pa.Table) -> Iterator[Sequence[object]]:
    yield table.column_names
    for batch in plain_table(table).to_batches(10_000):
        yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)


def write_sheets(sheets: Mapping[str, Iterable[Sequence[object]]], file: BinaryIO) -> None:
    """An Excel workbook with the rows of each named sheet. A sheet's first row is its header."""

    def put(sheet: Any, row: int, place: int, value: object) -> None:
        # Excel keeps 15 digits of a number, so a longer id must be text.
        if isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e15:
            sheet.write_number(row, place, value)
        elif len(text := str(value)) > _CELL_CHARACTERS:
            raise BayeswoodError("{value} is too long for Excel. Write .csv.", value=listed([text]))
        elif value is not None and not (isinstance(value, float) and math.isnan(value)):
            sheet.write_string(row, place, text)

    with workbook(file, constant_memory=True) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            sheet.freeze_panes(1, 0)
            for row, cells in enumerate(rows):
                for place, value in enumerate(cells):
                    put(sheet, row, place, value)


@contextmanager
def workbook(file: BinaryIO, **options: Any) -> Iterator[Any]:
    """An XlsxWriter workbook, written to `file` if the block ends well. It leaves no other file."""
    import xlsxwriter

    packed = io.BytesIO()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        book = xlsxwriter.Workbook(packed, {"tmpdir": scratch, "use_zip64": True, **options})
        try:
            yield book
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            failure = OSError(*error.args[0].args)
        else:
            file.write(packed.getbuffer())
            return
    raise failure  # out here it does not keep the half-made archive alive past its buffer


@contextmanager
def _gzip_writer(file: BinaryIO, delimiter: str = ",") -> Iterator[Write]:
    import gzip

    packed: Any
    with (
        gzip.GzipFile("", "wb", 6, file, mtime=0) as packed,
        csv_writer(packed, delimiter) as write,
    ):
        yield write


_WRITERS: dict[str, Callable[[BinaryIO], AbstractContextManager[Write]]] = {
    ".csv": _csv_file_writer,
    ".xlsx": _excel_writer,
    **dict.fromkeys((".parquet", ".pq"), _parquet_writer),
    ".tsv": partial(_csv_file_writer, delimiter="\t"),
    ".txt": _csv_file_writer,
    **dict.fromkeys((".csv.gz", ".txt.gz", ".gz"), _gzip_writer),
    ".tsv.gz": partial(_gzip_writer, delimiter="\t"),
}
TABLE_FILE = FileKind(Message("a table"), tuple(_WRITERS))


@contextmanager
def table_writer(path: PathLike | None) -> Iterator[Write]:
    """Writes batches, all or none, in the format that `path` names; by default CSV.

    With no path, the CSV goes to standard output.
    """
    if path is None:
        with csv_writer(sys.stdout.buffer) as write:
            yield write
        return
    writer = _WRITERS.get(ending_of(path), _csv_file_writer)
    with writing(path, TABLE_FILE) as file, writer(file) as write:
        yield write


def write_table(table: pa.Table, path: PathLike | None) -> None:
    """Write the table as `table_writer` does."""
    with table_writer(path) as write:
        write(table)
