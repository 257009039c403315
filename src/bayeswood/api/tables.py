"""A result's tables as a file: as printed for a document, or as numbers for a spreadsheet."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from bayeswood.base.display import Grid, Numeral, Shown
from bayeswood.base.files import FileKind, PathLike, ending_of, writing
from bayeswood.base.markup import as_latex, as_markdown
from bayeswood.base.messages import note
from bayeswood.cells import arrow
from bayeswood.formats.writers import write_sheets, write_table

_DOCUMENTS = {".md": as_markdown, ".tex": as_latex}
TABLES_FILE = FileKind("tables", (".csv", ".tsv", ".xlsx", *_DOCUMENTS), needs_ending=True)
_SHEET_NAME_LENGTH = 31  # Excel's limit


class Tabled(Shown):
    """Gives a class that lists its `_blocks` the public method that writes them to a file."""

    def _sheets(self) -> Sequence[Grid]:
        """The tables for a spreadsheet, the main one first. By default, those that are printed."""
        return [block for block in self._blocks() if isinstance(block, Grid)]

    def save(self, path: PathLike) -> None:
        """Write the tables: `.md` or `.tex` as printed, `.xlsx` unrounded, `.csv` the main one."""
        TABLES_FILE.check(path)
        suffix = ending_of(path)
        if suffix in _DOCUMENTS:
            with writing(path) as file:
                file.write(_DOCUMENTS[suffix](self._blocks()).encode(errors="replace"))
            return
        grids = self._sheets()
        if suffix == ".xlsx":
            sheets = {
                _sheet_name(place, grid): [grid.header, *map(_values, grid.rows)]
                for place, grid in enumerate(grids, 1)
            }
            with writing(path) as file:
                write_sheets(sheets, file)
            return
        write_table(_arrow_table(grids[0]), path)
        if len(grids) > 1:
            note(f"{path} has the first of {len(grids)} tables. An .xlsx file has them all.")


def _values(cells: Sequence[str]) -> list[str | float | None]:
    return [cell.value if isinstance(cell, Numeral) else cell or None for cell in cells]


def _sheet_name(place: int, grid: Grid) -> str:
    """The number keeps the names apart; Excel refuses most signs."""
    words = re.findall(r"\w+", grid.title or grid.header[0])
    return " ".join([str(place), *words])[:_SHEET_NAME_LENGTH].rstrip()


def _arrow_table(grid: Grid) -> pa.Table:
    def column(place: int) -> pa.Array:
        values = _values([row[place] for row in grid.rows])
        nulls = np.array([value is None for value in values], bool)
        if any(isinstance(value, str) for value in values):
            return arrow.from_texts(list(map(str, values)), nulls)
        return arrow.from_numpy(np.array(values, np.float64), nulls)

    return pa.table(list(map(column, range(len(grid.header)))), names=list(grid.header))
