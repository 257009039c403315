"""The largest input that is accepted. docs/limits.md states these limits."""

from bayeswood.base.messages import BayeswoodError

MOST_CLASSES = 1000
MOST_COLUMNS = 100_000
MOST_LEVELS = 1_000_000
MOST_WEIGHT = 1e100
MOST_LINE_BYTES = 16_000_000
MOST_CELLS_FILLED_IN = 500_000_000  # of a sparse file, whose gaps take no room on disk
MOST_SPARSE_SHEET_CELLS = 50_000_000
# Tables pack about tenfold, so only a file that is both large and far denser is refused.
FREELY_UNPACKED_BYTES = 250_000_000
MOST_PACKING_RATIO = 200


def check_columns(count: int, source: object) -> None:
    """Refuse a table that is too wide."""
    if count > MOST_COLUMNS:
        raise BayeswoodError(
            "{source} has {count:,} columns, and the limit is {most:,}. Keep only the columns "
            "that you need, with one row for each case.",
            source=source,
            count=count,
            most=MOST_COLUMNS,
        )


def check_cells(rows: int, columns: int, source: object) -> None:
    """Refuse a sparse table that is too large once its gaps are filled in."""
    if rows * columns > MOST_CELLS_FILLED_IN:
        raise BayeswoodError(
            "{source} spans {rows:,} rows by {columns:,} columns, and the limit is {most:,} "
            "cells. Keep only the rows and columns that you need.",
            source=source,
            rows=rows,
            columns=columns,
            most=MOST_CELLS_FILLED_IN,
        )


def check_sheet(rows: int, columns: int, source: object) -> None:
    """Refuse a nearly empty sheet whose cells lie very far apart."""
    if rows * columns > MOST_SPARSE_SHEET_CELLS:
        raise BayeswoodError(
            "A sheet of {source} spans {rows:,} rows by {columns:,} columns, nearly all empty, "
            "and the limit is {most:,} cells. Delete the stray cells.",
            source=source,
            rows=rows,
            columns=columns,
            most=MOST_SPARSE_SHEET_CELLS,
        )


def check_unpacked(size: int, packed_size: int, source: object) -> None:
    """Refuse a compressed file that swells beyond reason."""
    if size > max(FREELY_UNPACKED_BYTES, MOST_PACKING_RATIO * packed_size):
        raise BayeswoodError(
            "{source} unpacks to over {freely_unpacked_bytes} MB and over {most} times its size, "
            "which is the limit. If it is a real table, save it as an uncompressed CSV.",
            source=source,
            freely_unpacked_bytes=FREELY_UNPACKED_BYTES // 10**6,
            most=MOST_PACKING_RATIO,
        )
