"""Parquet files."""

from pathlib import Path

import pyarrow as pa
from pyarrow.parquet import ParquetFile

from bayeswood.data.readers import Request


def read(path: Path, request: Request) -> pa.Table:
    """The file's rows, with the types that it declares."""
    with ParquetFile(path) as file:
        return file.read()
