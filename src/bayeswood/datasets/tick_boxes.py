"""Columns of one value and blanks. They can say nothing unless their blanks are a level."""

from collections import Counter
from functools import partial

import numpy as np
import pyarrow as pa
from msgspec.structs import replace

from bayeswood.base.phrases import Message
from bayeswood.cells import arrow
from bayeswood.cells.notes import notes_of
from bayeswood.cells.values import Level, MissingCodes, as_code, as_level
from bayeswood.datasets.dataset import Dataset
from bayeswood.schema.columns import BLANK, Column, Schema
from bayeswood.schema.interpretation import facts_of
from bayeswood.schema.roles import roles_of
from bayeswood.schema.table import Table

_DECLARING_MISSING = ("ARFF", "C4.5")  # these formats have no blanks: their ? means unknown
_FIRST_LOOK = 64

Tally = Counter[Level | None]


def tick_boxes(dataset: Dataset, held: Table, is_sample: bool) -> dict[str, Column]:
    """Each tick box as a column of two levels. `held` has the dataset's rows, or a sample.

    A column in which some values are declared missing is none, since those must stay missing.
    """
    rows = dataset.synopsis
    likely = [column for column in held.schema.attributes if _is_likely(held, column, is_sample)]
    if not likely or facts_of(rows).get("format") in _DECLARING_MISSING:
        return {}
    tallies = {column.name: Tally() for column in likely}

    def add(more: dict[str, Tally]) -> None:
        for name, tally in more.items():
            tallies[name].update(tally)

    dataset.each(Message("Checking"), Schema(()), partial(_tallies, list(tallies)), add)
    found = {}
    for column in likely:
        tally, notes = tallies[column.name], notes_of(rows.field(column.name))
        values = [value for value in tally if value is not None]
        if len(values) != 1 or None not in tally or notes.missing or notes.missing_ranges:
            continue
        (value,) = values
        if value == "" or value in MissingCodes(column.missing):
            continue
        if column.kind.is_quantity and (
            column.name in roles_of(rows).numeric or not _is_code(value, tally[value])
        ):
            continue
        labels = (dict(notes.labels).get(value, ""), BLANK)
        found[column.name] = replace(
            column, levels=(value, ""), level_labels=labels, ordered=False, tick_box=True
        )
    return found


def _is_likely(held: Table, column: Column, is_sample: bool) -> bool:
    values = held.arrays[column.name]
    if column.kind.has_levels:
        return column.size == 1 and (is_sample or bool(values.any()))
    if (
        column.kind.is_text
        or column.kind.is_moment
        or column.duration
        or column.units
        or column.money
    ):
        return False
    for some in (values[:_FIRST_LOOK], values):  # a few rows nearly always settle it
        if np.fmin.reduce(some) < np.fmax.reduce(some):
            return False
    return is_sample or bool(np.isnan(values).any())


def _is_code(value: Level, n_rows: int) -> bool:
    """Surveys mark an option with 1 or with its number. Anything else is a sparse quantity."""
    code = as_code(value)
    return code == 1 or (isinstance(code, int) and code > 0 and n_rows > 1)


def _tallies(names: list[str], rows: pa.Table, table: Table, start: int) -> dict[str, Tally]:
    found = {name: Tally() for name in names}
    for name, tally in found.items():
        values, places = arrow.distinct(rows[name], name)
        uses = np.bincount(places, minlength=len(values) + 1).tolist()
        for level, n_rows in zip([*map(as_level, values), None], uses, strict=True):
            if n_rows:
                tally[level] += n_rows
    return found
