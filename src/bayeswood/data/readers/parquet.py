"""Parquet files."""

from pathlib import Path

from pyarrow.parquet import ParquetFile

from bayeswood.data.limits import check_cells, check_columns, check_unpacked
from bayeswood.data.readers import Raw, Request

FACTS = {"format": "Parquet"}


def read(path: Path, request: Request) -> Raw:
    """The file's rows, with the types that it declares."""
    with ParquetFile(path) as file:
        about, names = file.metadata, checked_columns(file, path)
        if about.num_rows * about.num_columns > 100 * path.stat().st_size:  # runs of one value
            check_cells(about.num_rows, about.num_columns, path)
        return Raw(file.read(names), FACTS)


def checked_columns(file: ParquetFile, path: Path) -> list[str]:
    """The columns that hold data, unless the file is past a limit."""
    about = file.metadata
    check_columns(about.num_columns, path)
    groups = map(about.row_group, range(about.num_row_groups))
    check_unpacked(sum(group.total_byte_size for group in groups), path.stat().st_size, path)
    # pandas stores the labels of its rows under this name, and they are not data.
    return [n for n in file.schema_arrow.names if not n.startswith("__index_level_")]
