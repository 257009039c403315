"""Writing a table of results."""

from typing import BinaryIO

import pyarrow as pa
from pyarrow import csv

from bayeswood.base.files import PathLike, writing


def write_csv(table: pa.Table, file: BinaryIO) -> None:
    """Write the table as UTF-8 CSV."""
    csv.write_csv(table, file)


def write_table(table: pa.Table, path: PathLike) -> None:
    """Write the table to `path`, whole or not at all."""
    with writing(path) as file:
        write_csv(table, file)
