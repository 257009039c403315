"""From Arrow columns or a single row to codes and numbers, under a schema that is already known."""

from bisect import bisect_left
from collections.abc import Mapping
from typing import Any

import numpy as np
import numpy.typing as npt
import pyarrow as pa

from bayeswood.base.arrays import Floats, Ints
from bayeswood.base.messages import BayeswoodError, as_typed, counted, listed, unknown, warn
from bayeswood.base.work import parallel_map
from bayeswood.data import arrow
from bayeswood.data.notes import notes_of
from bayeswood.data.schema import Column, Schema
from bayeswood.data.table import Table
from bayeswood.data.values import LevelFinder, NumberFinder

# For each column with levels that the schema lacks: those levels, and how many rows have them.
Unseen = dict[str, tuple[list[Any], int]]


def encode(rows: pa.Table, schema: Schema, strict: bool = False) -> Table:
    """The rows under `schema`, all of weight 1. Columns are matched by name, levels by value.

    The table may share memory with `rows`, and so with the user's frame: copy it to keep it.
    """
    present = set(rows.column_names)
    absent = [column.name for column in schema.columns if column.name not in present]
    if absent:
        hint = unknown("column", absent[0], [n for n in rows.column_names if n not in schema])
        raise BayeswoodError(f"The data lacks {listed(absent)}, which the model needs. {hint}")
    unseen: Unseen = {}

    def convert(column: Column) -> npt.NDArray[Any]:
        if column.is_numeric:
            return numbers_of(rows[column.name], column, may_share=True)
        return _codes_of(rows, column, unseen)

    arrays = parallel_map(convert, schema.columns, rows.num_rows * len(schema.columns))
    names = [column.name for column in schema.columns]
    _report_unseen({name: unseen[name] for name in names if name in unseen}, strict)
    return Table(schema, dict(zip(names, arrays, strict=True)), np.ones(rows.num_rows))


def holds_numbers(kind: pa.DataType) -> bool:
    """Whether columns of this Arrow type are numbers."""
    return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)


def holds_dates(kind: pa.DataType) -> bool:
    """Whether columns of this Arrow type are dates, with or without a time of day."""
    return pa.types.is_date(kind) or pa.types.is_timestamp(kind)


def numbers_of(cells: pa.ChunkedArray, column: Column | str, may_share: bool = False) -> Floats:
    """The cells of a numeric column as float64, with NaN where they are missing."""
    column = Column(column) if isinstance(column, str) else column
    finder = NumberFinder(column)
    if holds_dates(cells.type) and column.date:
        return arrow.days(cells)
    if not holds_numbers(cells.type):
        values, places = arrow.distinct(cells, column.name)
        used = np.bincount(places, minlength=len(values)).tolist()
        found = [finder.find(v) if n else np.nan for v, n in zip(values, used, strict=False)]
        return np.array([*found, np.nan])[places]
    numbers = arrow.to_numpy(cells, np.float64, np.nan)
    for low, high in finder.missing_ranges:
        numbers = np.where((low <= numbers) & (numbers <= high), np.nan, numbers)
    return numbers if may_share or numbers.flags.owndata else numbers.copy()


def _codes_of(rows: pa.Table, column: Column, unseen: Unseen) -> Ints:
    values, places = arrow.distinct(rows[column.name], column.name)
    finder = LevelFinder(column)
    found = [finder.find(value) for value in values]
    if None in found:
        label_of = dict(notes_of(rows.field(column.name)).labels)
        for place, value in enumerate(values):  # the model may have learnt from the labels
            if found[place] is None and value in label_of:
                found[place] = finder.find(label_of[value])
        uses = np.bincount(places, minlength=len(values))
        new = [place for place, code in enumerate(found) if code is None and uses[place]]
        if new:
            unseen[column.name] = ([values[place] for place in new], int(uses[new].sum()))
    codes = [column.size if code is None else code for code in [*found, None]]
    return arrow.recoded(places, codes, in_place=places.flags.owndata)


def _report_unseen(unseen: Unseen, strict: bool) -> None:
    if not unseen:
        return
    found = "; ".join(
        f"{listed(values, 5)} in column {name!r} ({counted(rows, 'row')})"
        for name, (values, rows) in unseen.items()
    )
    if strict:
        raise BayeswoodError(
            f"Values not seen in training: {found}. Correct them, or leave out "
            f"{as_typed('strict')} to treat them as missing."
        )
    warn(f"Values not seen in training are treated as missing: {found}.")


class RowEncoder:
    """`encode(...).cells()` for one row at a time, without the cost of building a table."""

    def __init__(self, schema: Schema) -> None:
        self._columns = [
            (
                column.name,
                NumberFinder(column) if column.is_numeric else LevelFinder(column),
                column.edges.tolist() if column.cuts is not None else None,
                column.special_codes,
            )
            for column in schema.attributes
        ]

    def cells(self, row: Mapping[str, Any], strict: bool) -> Floats:
        """Shape (attributes, 1). An absent key is a missing value."""
        cells: list[float] = []
        unseen: Unseen = {}
        for name, finder, edges, special in self._columns:
            value = row.get(name)
            if isinstance(finder, LevelFinder):
                code = finder.exact.get(value) if type(value) is str else None
                if code is None and (code := finder.find(value)) is None:
                    code, unseen[name] = len(finder.exact), ([value], 1)
                cells.append(code)
                continue
            plain = type(value) is float and not finder.missing_ranges
            number: Any = value if plain else finder.find(value)
            if edges is None:
                cells.append(number)
            elif number in special:
                cells.append(special[number])
            elif number == number:
                cells.append(bisect_left(edges, number))
            else:
                cells.append(len(edges) + 1 + len(special))
        _report_unseen(unseen, strict)
        return np.array(cells, np.float64).reshape(-1, 1)
