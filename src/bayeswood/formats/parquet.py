"""Parquet files."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from bayeswood.cells.limits import check_cells, check_columns, check_unpacked
from bayeswood.cells.raw import Raw
from bayeswood.formats.frames import is_index
from bayeswood.formats.packing import unpacked
from bayeswood.formats.reader import CELL_BYTES, Batch, Part, Reader, Request, reading_table

SUFFIXES = (".parquet", ".pq")


class Parquet(Reader):
    """The file's rows, with the types that it declares."""

    def __init__(self, path: Path, request: Request) -> None:
        super().__init__(path, request)
        with _opened(path) as file:
            self._about = about = file.metadata
            self._names = [name for name in file.schema_arrow.names if not is_index(name)]
        self.size = max(about.num_rows, 1)
        check_columns(about.num_columns, path)
        groups = map(about.row_group, range(about.num_row_groups))
        check_unpacked(sum(group.total_byte_size for group in groups), path.stat().st_size, path)

    def memory_needed(self) -> float:
        return max(CELL_BYTES * self._about.num_rows * self._about.num_columns, 1)

    def parts(self, most_cells: int | None) -> Iterator[Part]:
        about = self._about
        if most_cells is None or not about.num_rows:
            if about.num_rows * about.num_columns > 100 * self.path.stat().st_size:  # long runs
                check_cells(about.num_rows, about.num_columns, self.path)
            with _opened(self.path) as file:
                yield partial(Batch, file.read(self._names), self.size)
            return
        # Left to itself, Arrow would hold a whole row group, which may be the whole file.
        with _opened(self.path, buffer_size=65536, pre_buffer=False) as file:
            for batch in file.iter_batches(most_cells // len(self._names) + 1, columns=self._names):
                yield partial(Batch, pa.Table.from_batches([batch]), len(batch))

    def shared_parts(self) -> Iterator[Part]:
        groups = [[group] for group in range(self._about.num_row_groups)] or [[]]
        return (partial(_row_groups, self.path.resolve(), each, self._names) for each in groups)

    def raw(self, table: pa.Table) -> Raw:
        return Raw(table, {"format": "Parquet"})


READER = Parquet


def _opened(path: Path, **how: Any) -> Any:
    from pyarrow.parquet import ParquetFile

    # As nanoseconds, which is the default, the dates that Spark and Hive write end in 2262.
    return ParquetFile(unpacked(path), coerce_int96_timestamp_unit="us", **how)


def _row_groups(path: Path, groups: list[int], names: list[str]) -> Batch:
    with reading_table(path), _opened(path) as file:
        return Batch(table := file.read_row_groups(groups, names, use_threads=False), len(table))
