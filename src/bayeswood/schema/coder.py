"""The one coder: from Arrow columns or a single row to codes and numbers, under a known schema."""

from bisect import bisect_left
from collections.abc import Mapping
from typing import Any

import numpy as np
import numpy.typing as npt
import pyarrow as pa

from bayeswood.base.arrays import Floats, Ints
from bayeswood.base.messages import BayeswoodError, unknown, warn
from bayeswood.base.phrases import Message, Remedy, counted, joined, listed
from bayeswood.base.work import QUICK_CELLS, parallel_map
from bayeswood.cells import arrow
from bayeswood.cells.dates import digits_of, is_date_in_digits
from bayeswood.cells.limits import MOST_WEIGHT
from bayeswood.cells.notes import notes_of
from bayeswood.cells.raw import Uses
from bayeswood.cells.values import MissingCodes
from bayeswood.cells.words import Texts, as_texts
from bayeswood.schema.columns import Column, Schema
from bayeswood.schema.finders import LevelFinder, NumberFinder
from bayeswood.schema.kinds import DATE
from bayeswood.schema.table import Table, with_texts, word_codes

# For each column with levels that the schema lacks: those levels, and how many rows have them.
Unseen = dict[str, tuple[list[Any], int]]


def coded(rows: pa.Table, schema: Schema, uses: Mapping[str, Uses] = {}) -> tuple[Table, Unseen]:
    """The rows under `schema`, all of weight 1. Columns are matched by name, levels by value.

    A column with `uses` lists each of its values once. The table may share memory with `rows`,
    and so with the user's frame: copy it to keep it.
    """
    if schema.inputs is not schema:
        table, found = coded(rows, schema.inputs, uses)
        return table.under(schema), found
    present = set(rows.column_names)
    if absent := [name for name in schema.names if name not in present]:
        hint = unknown(
            Message("column"), absent[0], [n for n in rows.column_names if n not in schema]
        )
        raise BayeswoodError(
            "The data lacks {absent}, which the model needs. {hint}",
            absent=listed(absent),
            hint=hint,
        )
    unseen: Unseen = {}

    def convert(column: Column) -> npt.NDArray[Any]:
        if column.kind.is_text:
            return texts_of(rows[column.name], column)
        if column.kind.is_quantity:
            return numbers_of(rows[column.name], column)
        return _codes_of(rows, column, uses.get(column.name), unseen)

    n_texts = sum(map(arrow.holds_text, rows.schema.types))
    cells = rows.num_rows * (n_texts + len(schema.columns) / QUICK_CELLS)
    arrays = parallel_map(convert, schema.columns, cells)
    table = Table(schema, dict(zip(schema.names, arrays, strict=True)), np.ones(rows.num_rows))
    return table, {name: unseen[name] for name in schema.names if name in unseen}


def numbers_of(cells: pa.ChunkedArray, column: Column) -> Floats:
    """The cells of a numeric column as float64, with NaN where they are missing."""
    finder = NumberFinder(column)
    if arrow.holds_dates(cells.type) and column.kind is DATE:
        return _without_missing(arrow.days(cells), finder)
    if not arrow.holds_numbers(cells.type):
        values, places = arrow.distinct(cells, column.name)
        used = np.bincount(places, minlength=len(values)).tolist()
        found = [finder.find(v) if n else np.nan for v, n in zip(values, used, strict=False)]
        return np.array([*found, np.nan])[places]
    numbers = _without_missing(arrow.to_numpy(cells, np.float64, np.nan), finder)
    if column.kind is DATE:
        different, rows = np.unique(numbers, return_inverse=True)
        if any(is_date_in_digits(digits_of(number)) for number in different.tolist()):
            return np.array(list(map(finder.find, different.tolist())))[rows]
        finder.check_days(numbers.max(initial=0, where=np.isfinite(numbers)))
    return numbers


def _without_missing(numbers: Floats, finder: NumberFinder) -> Floats:
    for low, high in finder.missing_ranges:
        numbers = np.where((low <= numbers) & (numbers <= high), np.nan, numbers)
    return numbers


def texts_of(cells: pa.ChunkedArray, column: Column) -> Texts:
    """The cells of a text column."""
    missing = MissingCodes(column.missing, column.missing_ranges)
    if arrow.holds_text(cells.type):
        return as_texts(cells.to_pylist(), missing)
    values, places = arrow.distinct(cells, column.name)
    return as_texts([*values, None], missing)[places]


def weights_of(rows: pa.Table, column: Column, start: int) -> Floats:
    """The weights, unless one is not usable. `start` rows come before these."""
    weights = numbers_of(rows[column.name], column)
    for row in np.flatnonzero(~((weights >= 0) & (weights <= MOST_WEIGHT)))[:1]:
        value = "missing" if np.isnan(weights[row]) else weights[row]
        raise BayeswoodError(
            "The weight {column!r} is {value} in row {start}. Every weight must be a finite "
            "number from 0 to {most:g}.",
            column=column.name,
            value=value,
            start=start + row + 1,
            most=MOST_WEIGHT,
        )
    return weights


def _codes_of(rows: pa.Table, column: Column, uses: Uses | None, unseen: Unseen) -> Ints:
    values, places = arrow.distinct(rows[column.name], column.name)
    finder = LevelFinder(column)
    found = [finder.code(value) for value in values]
    if (None in found or column.pooled) and (labels := notes_of(rows.field(column.name)).labels):
        label_of = dict(labels)
        for place, value in enumerate(values):  # the model may have learnt from the labels
            if value in label_of and finder.find(value) is None:
                found[place] = finder.code(label_of[value])
    if None in found:
        weights = uses.rows if uses else None
        n_rows = np.bincount(places[: len(uses.rows) if uses else None], weights, len(values))
        if new := [place for place, code in enumerate(found) if code is None and n_rows[place]]:
            unseen[column.name] = ([values[place] for place in new], int(n_rows[new].sum()))
    is_text_blank = column.fold and "" in finder.exact and not column.tick_box
    if is_text_blank and (n_nulls := rows[column.name].null_count):
        # The blanks of a text file were a level, and a frame of it has nulls in their place.
        others, n_others = unseen.get(column.name, ([], 0))
        unseen |= {} if uses else {column.name: ([*others, None], n_others + n_nulls)}
    codes = [column.size if code is None else code for code in [*found, finder.code(None)]]
    return arrow.recoded(places, codes, in_place=places.flags.owndata)


def report_unseen(unseen: Unseen, strict: bool) -> None:
    """Warn of the levels, or refuse them."""
    if not unseen:
        return
    each = (
        Message(
            "{values} in column {name!r} ({rows})",
            values=listed(values, 5),
            name=name,
            rows=counted(rows, "row", "rows"),
        )
        for name, (values, rows) in unseen.items()
    )
    found = joined(each, "; ")
    if strict:
        raise BayeswoodError(
            "Values not seen in training: {found}. Correct them, or leave out {strict} to treat "
            "them as missing.",
            found=found,
            strict=Remedy("strict"),
        )
    warn("Values not seen in training are treated as missing: {found}.", found=found)


class RowCoder:
    """The cells that `coded` would give, for one row, without the cost of building a table."""

    def __init__(self, schema: Schema) -> None:
        self._columns = [
            (
                column.name,
                NumberFinder(column) if column.kind.is_quantity else LevelFinder(column),
                column.edges.tolist() if column.cuts is not None else None,
                column.special_codes,
            )
            for column in schema.attributes
            if not (column.source or column.kind.is_text)
        ]
        self._schema = schema
        self._texts = {
            c.name: MissingCodes(c.missing, c.missing_ranges) for c in schema.inputs.texts
        }

    def cells(self, row: Mapping[str, Any], strict: bool) -> Floats:
        """Shape (attributes, 1). An absent key is a missing value."""
        cells: list[float] = []
        unseen: Unseen = {}
        for name, finder, edges, special in self._columns:
            value = row.get(name)
            if isinstance(finder, LevelFinder):
                code = finder.exact.get(value) if type(value) is str else None
                if code is None and (code := finder.code(value)) is None:
                    code, unseen[name] = len(finder.exact), ([value], 1)
                cells.append(code)
                continue
            plain = type(value) is float and finder.takes_floats
            number: Any = value if plain else finder.find(value)
            if edges is None:
                cells.append(number)
            elif number in special:
                cells.append(special[number])
            elif number == number:
                cells.append(bisect_left(edges, number))
            else:
                cells.append(len(edges) + 1 + len(special))
        report_unseen(unseen, strict)
        if self._texts:
            return self._with_words(row, cells)
        return np.array(cells, np.float64).reshape(-1, 1)

    def _with_words(self, row: Mapping[str, Any], others: list[float]) -> Floats:
        schema, rest = self._schema, iter(others)
        texts = {name: as_texts([row.get(name)], own) for name, own in self._texts.items()}
        codes = word_codes(texts, schema)
        cells = [
            codes[c.name][0] if c.source else 0 if c.kind.is_text else next(rest)
            for c in schema.attributes
        ]
        own = {schema.places[column.name]: texts[column.name] for column in schema.texts}
        return with_texts(np.array(cells, np.float64).reshape(-1, 1), own)
