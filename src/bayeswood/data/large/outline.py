"""A large table in small: each column's different values, once.

A column's type and levels depend on those alone, so the code that reads a table in memory decides
them from the outline, with the same results and the same messages.
"""

from collections.abc import Collection
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from bayeswood.base.arrays import Indices
from bayeswood.base.messages import BayeswoodError, as_typed
from bayeswood.data import arrow
from bayeswood.data.encoding import holds_dates, holds_numbers
from bayeswood.data.kinds import Kind, survey_as, survey_of
from bayeswood.data.large.batches import Batches
from bayeswood.data.limits import MOST_LEVELS
from bayeswood.data.readers import Request, Uses
from bayeswood.data.readers.frames import array_of
from bayeswood.data.reading import understood
from bayeswood.data.roles import roles_of
from bayeswood.data.values import MISSING_AMONG_NUMBERS

MOST_NUMBER_TEXTS = 100_000  # past this, only the texts that may change the verdict are listed

# A batch's values, their uses, their first rows, and whether they are declared to rise.
Found = tuple[list[Any], Indices, Indices, bool]


class Outline:
    """`rows` is what `reading.read` gives, but each column lists its `values` and then nulls.

    Columns that are stored as numbers or dates, and those that are not read, list nothing.
    """

    def __init__(self, batches: Batches, request: Request, target: str | None, source: str) -> None:
        self.batches = batches
        roles, known = request.roles.over(roles_of(batches.schema)), request.schema
        if known:
            wanted = {*known.places, target, roles.weight_column}
            nominal = {column.name for column in known.columns if not column.is_numeric}
        else:
            wanted = set(batches.schema.names) - {*roles.id, *roles.ignore}
            nominal = set(roles.nominal)
        nominal |= {target} if target else set()
        self._lists = {
            field.name: _Values(field.name in nominal)
            for field in batches.schema
            if field.name in wanted
            and (
                field.name in nominal or not (holds_numbers(field.type) or holds_dates(field.type))
            )
        }
        if self._lists:
            batches.each("Finding the levels", partial(_found_in, list(self._lists)), self._add)
        self.values = {name: list(each.places) for name, each in self._lists.items()}
        self.uses = {name: each.uses() for name, each in self._lists.items()}
        length = max([1, *map(len, self.values.values())])
        ordered = {name for name, each in self._lists.items() if each.ordered}
        columns = [
            _column(self.values.get(f.name, []), f.type, length, f.name in ordered)
            for f in batches.schema
        ]
        fields = [f.with_type(c.type) for f, c in zip(batches.schema, columns, strict=True)]
        table = pa.Table.from_arrays(columns, schema=pa.schema(fields, batches.schema.metadata))
        raw = batches.feed.raw(table)._replace(place=batches.place, uses=self.uses)
        self.rows = understood(raw, request, source)

    def _add(self, found: dict[str, Found]) -> None:
        for name, each in found.items():
            self._lists[name].add(*each)

    def check_levels(self, name: str) -> None:
        """Refuse to take a column for categories if its values were too many to list."""
        if name in self._lists and not self._lists[name].whole:
            raise BayeswoodError(
                f"Column {name!r} has too many different values to be categories. If it "
                f"identifies the rows, use {as_typed('id', name)}; if it holds quantities, "
                f"{as_typed('numeric', name)}."
            )


def _found_in(names: Collection[str], table: pa.Table, start: int) -> dict[str, Found]:
    found, rows = {}, np.arange(start, start + table.num_rows)
    for name in names:
        with suppress(BayeswoodError):  # its type is refused again in the outline
            values, codes = arrow.distinct(table[name], name)
            places = codes.astype(np.intp)
            first = np.full(len(values) + 1, start)
            first[places[::-1]] = rows[::-1]
            uses = np.bincount(places, minlength=len(first))
            found[name] = values, uses[:-1], first[:-1], arrow.is_ordered(table[name])
    return found


class _Values:
    """A column's different values so far, in order of first appearance."""

    def __init__(self, nominal: bool) -> None:
        self.places: dict[Any, int] = {}
        self.whole = True
        self.ordered = True  # every batch declares the same rising levels
        self._rows, self._first = list[int](), list[int]()
        self._may_be_numbers = not nominal
        self._kind: Kind = "text"
        self._shapes: set[tuple[bool, ...]] = set()

    def uses(self) -> Uses:
        return Uses(np.array(self._rows, np.intp), np.array(self._first, np.intp))

    def add(self, values: list[Any], uses: Indices, first: Indices, ordered: bool) -> None:
        if self.ordered:
            self.ordered = ordered and (not values or not self.places or values == [*self.places])
        new = []
        for value, rows, row in zip(values, uses.tolist(), first.tolist(), strict=True):
            if (place := self.places.get(value)) is not None:
                self._rows[place] += rows
            elif value is not None and value == value:
                new.append((value, rows, row))
        if self._kind != "text":
            new = self._telling(new)
        if len(self.places) > MOST_LEVELS + len(MISSING_AMONG_NUMBERS):
            new, self.whole = [], False
        for value, rows, row in new:
            self.places[value] = len(self._rows)
            self._rows.append(rows)
            self._first.append(row)
        if self._may_be_numbers and len(self.places) > MOST_NUMBER_TEXTS:
            self._may_be_numbers = False
            if all(isinstance(value, str) for value in self.places):
                self._kind = survey_of([value.strip() for value in self.places]).kind

    def _telling(self, new: list[tuple[Any, int, int]]) -> list[tuple[Any, int, int]]:
        """The texts that are not of the column's kind, and the first of each shape of the rest."""
        texts = [value.strip() for value, _, _ in new]
        survey = survey_as(texts, self._kind)
        shapes = np.column_stack([np.isnan(survey.readings), survey.ambiguous]).tolist()
        kept = []
        for entry, text, (*unread, ambiguous) in zip(new, texts, shapes, strict=True):
            shape = (*unread, ambiguous, "," in text)
            if all(unread) or shape not in self._shapes:
                kept.append(entry)
                self._shapes.add(shape)
        self.whole &= len(kept) == len(new)
        return kept


def _column(values: list[Any], kind: pa.DataType, length: int, ordered: bool) -> pa.ChunkedArray:
    if not values and not pa.types.is_dictionary(kind):
        return pa.chunked_array([pa.nulls(length, kind)])
    if not values:
        cells = pa.nulls(0, kind.value_type)
    elif set(map(type, values)) <= {str, int, float, bool}:
        cells = array_of(values)
    else:
        cells = pa.array(values)
    if pa.types.is_dictionary(kind):
        codes = np.minimum(np.arange(length, dtype=np.int32), len(values))
        return pa.chunked_array([arrow.from_codes(codes, cells, ordered)])
    return pa.chunked_array([cells, pa.nulls(length - len(values), cells.type)])
