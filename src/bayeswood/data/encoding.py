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
from bayeswood.data.schema import Column, Schema
from bayeswood.data.table import Table
from bayeswood.data.values import LevelFinder, as_number

# For each column with levels that the schema lacks: those levels, and how many rows have them.
Unseen = dict[str, tuple[list[Any], int]]


def encode(rows: pa.Table, schema: Schema, strict: bool = False) -> Table:
    """The rows under `schema`, all of weight 1. Columns are matched by name, levels by value."""
    present = set(rows.column_names)
    absent = [column.name for column in schema.columns if column.name not in present]
    if absent:
        hint = unknown("column", absent[0], [n for n in rows.column_names if n not in schema])
        raise BayeswoodError(f"The data lacks {listed(absent)}, which the model needs. {hint}")
    unseen: Unseen = {}

    def convert(column: Column) -> npt.NDArray[Any]:
        if column.is_numeric:
            return numbers_of(rows[column.name], column.name)
        return _codes_of(rows[column.name], column, unseen)

    arrays = parallel_map(convert, schema.columns, rows.num_rows * len(schema.columns))
    names = [column.name for column in schema.columns]
    _report_unseen({name: unseen[name] for name in names if name in unseen}, strict)
    return Table(schema, dict(zip(names, arrays, strict=True)), np.ones(rows.num_rows))


def holds_numbers(kind: pa.DataType) -> bool:
    """Whether columns of this Arrow type are numbers."""
    return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)


def numbers_of(cells: pa.ChunkedArray, name: str) -> Floats:
    """The column as float64, with NaN where it is missing."""
    if holds_numbers(cells.type):
        return arrow.to_numpy(cells, np.float64, np.nan)
    values, places = arrow.distinct(cells)
    return np.array([*(_number_in(name, value) for value in values), np.nan])[places]


def _number_in(name: str, value: Any) -> float:
    try:
        return as_number(value)
    except ValueError:
        raise BayeswoodError(
            f"Column {name!r} should hold numbers, but it has {value!r}. Correct that value, "
            f"or leave it empty; to learn from it as categories, use {as_typed('nominal', name)}."
        ) from None


def _codes_of(cells: pa.ChunkedArray, column: Column, unseen: Unseen) -> Ints:
    values, places = arrow.distinct(cells)
    finder = LevelFinder(column.levels or ())
    found = [finder.find(value) for value in values]
    if None in found:
        rows = np.bincount(places, minlength=len(values))
        new = [place for place, code in enumerate(found) if code is None and rows[place]]
        if new:
            unseen[column.name] = ([values[place] for place in new], int(rows[new].sum()))
    codes = [column.size if code is None else code for code in [*found, None]]
    return np.array(codes, np.int32).take(places)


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
                None if column.levels is None else LevelFinder(column.levels),
                column.edges.tolist() if column.cuts is not None else None,
            )
            for column in schema.attributes
        ]

    def cells(self, row: Mapping[str, Any], strict: bool) -> Floats:
        """Shape (attributes, 1). An absent key is a missing value."""
        cells: list[float] = []
        unseen: Unseen = {}
        for name, finder, edges in self._columns:
            value = row.get(name)
            if finder is not None:
                code = finder.exact.get(value) if type(value) is str else None
                if code is None and (code := finder.find(value)) is None:
                    code, unseen[name] = len(finder.exact), ([value], 1)
                cells.append(code)
                continue
            number = value if type(value) is float else _number_in(name, value)
            if edges is None:
                cells.append(number)
            else:
                cells.append(bisect_left(edges, number) if number == number else len(edges) + 1)
        _report_unseen(unseen, strict)
        return np.array(cells, np.float64).reshape(-1, 1)
