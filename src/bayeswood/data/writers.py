"""Writing a table of results as CSV, Parquet or an Excel workbook."""

import io
import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa

from bayeswood.base.files import PathLike, writing
from bayeswood.base.messages import BayeswoodError, listed, warn
from bayeswood.data import arrow
from bayeswood.data.readers import FORMATS

# A sign alone, a signed number or a telephone number can do nothing in a spreadsheet.
_FORMULA = r"^\s*(?:[=@].|[+-].*[A-Za-z][\w.]*\s*\(|[+-].*[|!]|[+-]\d+[+*/^])"
_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARACTERS = 1_048_576, 16_384, 32_767


def write_csv(table: pa.Table, file: BinaryIO, delimiter: str = ",") -> None:
    """Write UTF-8 CSV. Text that a spreadsheet would run as a formula gets an apostrophe first."""
    from pyarrow import csv

    names = [f"'{name}" if re.match(_FORMULA, name) else name for name in table.column_names]
    columns = list(map(_defused, table.columns, names))
    try:
        csv.write_csv(pa.table(columns, names=names), file, csv.WriteOptions(delimiter=delimiter))
    except pa.ArrowInvalid as error:
        raise BayeswoodError(f"Cannot write CSV ({error}). Write a .parquet file.") from None


def _defused(cells: pa.ChunkedArray, name: str) -> pa.ChunkedArray:
    if not arrow.holds_text(getattr(cells.type, "value_type", cells.type)):
        return cells
    from pyarrow import compute

    cells = cells.cast(pa.large_string())
    if not compute.any(compute.match_substring_regex(cells, _FORMULA)).as_py():
        return cells
    warn(
        f"Column {name!r} has text that a spreadsheet would run as a formula, so an apostrophe "
        "was put before it. An .xlsx or .parquet file keeps such text unchanged."
    )
    return compute.replace_substring_regex(cells, _FORMULA, r"'\0", max_replacements=1)


def _write_parquet(table: pa.Table, file: BinaryIO) -> None:
    from pyarrow import parquet

    parquet.write_table(table, file)


def _write_excel(table: pa.Table, file: BinaryIO) -> None:
    import xlsxwriter

    if table.num_rows >= _SHEET_ROWS or table.num_columns > _SHEET_COLUMNS:
        raise BayeswoodError(
            f"An Excel sheet holds {_SHEET_ROWS - 1:,} rows and {_SHEET_COLUMNS:,} columns, and "
            f"this table has {table.num_rows:,} and {table.num_columns:,}. Write .csv or .parquet."
        )
    packed = io.BytesIO()  # so that a full disk is the usual OSError
    with xlsxwriter.Workbook(packed, {"constant_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)

        def put(row: int, place: int, value: object) -> None:
            # Excel keeps 15 digits of a number, so a longer id must be text.
            if isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e15:
                sheet.write_number(row, place, value)
            elif len(text := str(value)) > _CELL_CHARACTERS:
                raise BayeswoodError(f"{listed([text])} is too long for Excel. Write .csv.")
            elif value is not None and not (isinstance(value, float) and math.isnan(value)):
                sheet.write_string(row, place, text)

        for place, name in enumerate(table.column_names):
            put(0, place, name)
        batches = ([c.to_pylist() for c in batch.columns] for batch in table.to_batches(10_000))
        rows = (cells for columns in batches for cells in zip(*columns, strict=True))
        for row, cells in enumerate(rows, 1):
            for place, value in enumerate(cells):
                put(row, place, value)
    file.write(packed.getbuffer())


def _write_gzip(table: pa.Table, file: BinaryIO) -> None:
    import gzip

    with gzip.GzipFile("", "wb", 6, file, mtime=0) as packed:
        write_csv(table, packed)  # type: ignore[arg-type]


_WRITERS: dict[str, Callable[[pa.Table, BinaryIO], None]] = {
    ".tsv": lambda table, file: write_csv(table, file, "\t"),
    ".gz": _write_gzip,
    ".parquet": _write_parquet,
    ".pq": _write_parquet,
    ".xlsx": _write_excel,
}


def write_table(table: pa.Table, path: PathLike) -> None:
    """Write the table, whole or not at all, in the format that `path` names; by default CSV."""
    suffix = Path(path).suffix.lower()
    if suffix not in _WRITERS and suffix in FORMATS:
        raise BayeswoodError(f"Cannot write {suffix} files. Use .csv, .parquet or .xlsx.")
    with writing(path) as file:
        _WRITERS.get(suffix, write_csv)(table, file)
