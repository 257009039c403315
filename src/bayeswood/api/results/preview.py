"""A first look at a table: its description, its first rows and the shape of each column."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from bayeswood.api.job import job_of
from bayeswood.api.results.description import described
from bayeswood.base.phrases import Message
from bayeswood.base.work import Cancelled, check_cancelled
from bayeswood.datasets.dataset import Dataset
from bayeswood.schema.columns import Column, Schema
from bayeswood.schema.table import Table

FIRST_ROWS = 8
MOST_BARS = 20


class Shape(NamedTuple):
    """A column as a learner has it. `bars` count its rows, by level, by value or by range."""

    column: Column
    bars: list[int]
    n_distinct: int


class Preview(NamedTuple):
    """`summary` is `describe`'s. Only the columns that can be learnt from have `shapes`."""

    summary: dict[str, Any]
    first_rows: pa.Table
    shapes: dict[str, Shape]


def preview(data: Any, options: Mapping[str, Any]) -> Preview:
    """It takes the options of `describe`, and parses the data once."""
    job, _ = job_of(options)
    dataset = job.dataset(data, None)
    description, rows = described(dataset, None, job.run.seed)
    shapes = {column.name: _shape(rows, column) for column in rows.schema.columns}
    return Preview(description.to_dict(), _first_rows(dataset), shapes)


def _shape(rows: Table, column: Column) -> Shape:
    check_cancelled()
    if column.kind.has_levels:
        uses = np.bincount(rows.codes(column.name), minlength=column.size + 1)[:-1]
        bars = uses if len(uses) <= MOST_BARS else np.sort(uses)[::-1][:MOST_BARS]
        return Shape(column, bars.tolist(), int(np.count_nonzero(uses)))
    if column.kind.is_text:
        return Shape(column, [], len({*rows.texts(column.name).tolist()} - {""}))
    numbers = rows.numbers(column.name)
    values, bars = np.unique(numbers[np.isfinite(numbers)], return_counts=True)
    if len(values) > MOST_BARS:
        halves = values / 2  # so that their range cannot overflow
        shares = (halves - halves[0]) / (halves[-1] - halves[0])
        places = np.minimum(shares * MOST_BARS, MOST_BARS - 1).astype(np.intp)
        bars = np.bincount(places, bars).astype(np.intp)
    return Shape(column, bars.tolist(), len(values))


def _first_rows(dataset: Dataset) -> pa.Table:
    found: list[pa.Table] = []

    def keep(rows: pa.Table) -> None:
        found.append(rows)
        raise Cancelled

    with suppress(Cancelled):
        dataset.each(
            Message("Reading"), Schema(()), lambda rows, table, start: first_of(rows), keep
        )
    check_cancelled()
    return found[0]


def first_of(rows: pa.Table) -> pa.Table:
    """A copy of the first rows, which does not keep the others in memory."""
    first = rows.slice(0, FIRST_ROWS)
    columns = [pa.concat_arrays(cells.chunks) if len(first) else cells for cells in first.columns]
    return pa.Table.from_arrays(columns, schema=rows.schema)
