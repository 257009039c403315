"""A large table in small: each column's different values, once.

A column's type and levels depend on those alone, so the code that reads a table in memory decides
them from the synopsis, with the same results and the same messages.
"""

import sys
from collections.abc import Collection, Iterable
from contextlib import suppress
from datetime import date, time, timedelta
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from msgspec.structs import replace

from bayeswood.base.arrays import Indices
from bayeswood.base.messages import BayeswoodError
from bayeswood.base.options import Names
from bayeswood.base.phrases import Message, Remedy
from bayeswood.cells import arrow
from bayeswood.cells.arrow import holds_dates, holds_numbers
from bayeswood.cells.kinds import TextKind, parse_as, parse_texts
from bayeswood.cells.limits import MOST_LEVELS
from bayeswood.cells.notes import field_of, notes_of
from bayeswood.cells.prose import JUDGED_ROWS, holds_prose, holds_strings
from bayeswood.cells.raw import Uses
from bayeswood.cells.values import MISSING_AMONG_NUMBERS
from bayeswood.datasets.partitions import Partitions
from bayeswood.formats.frames import array_of
from bayeswood.schema.columns import Column
from bayeswood.schema.finders import NumberFinder
from bayeswood.schema.interpretation import Reading, understood
from bayeswood.schema.kinds import DATE, TIME_OF_DAY
from bayeswood.schema.roles import roles_of

MOST_NUMBER_TEXTS = 100_000  # past this, only the texts that may change the verdict are listed

# A batch's values, their uses, their first rows, and whether they are declared to rise.
Found = tuple[list[Any], Indices, Indices, bool]


class Meanings(NamedTuple):
    """What the synopsis made of each value that it changed.

    A column of numbers or dates with too many spellings to list has a `Column` that reads the rest.
    """

    changed: dict[str, tuple[dict[Any, Any], Column | None]]

    def given_to(self, batch: pa.Table) -> pa.Table:
        """The batch, as it would be if all the rows had been read together."""
        for name, (meaning_of, column) in self.changed.items():
            values, places = arrow.distinct(batch[name], name)
            read = partial(_read, column and NumberFinder(column), column)
            found = [meaning_of[value] if value in meaning_of else read(value) for value in values]
            cells, at = (
                arrow.from_codes(places, array_of(found)),
                batch.schema.get_field_index(name),
            )
            batch = batch.set_column(at, batch.field(at).with_type(cells.type), cells)
        return batch


def _read(finder: Any, column: Column | None, text: str) -> Any:
    if column is None:
        return text
    number = finder.find(text)
    if number != number:
        return None
    if column.kind is TIME_OF_DAY:
        return time.fromisoformat(column.text(number))
    return date(1970, 1, 1) + timedelta(number) if column.kind is DATE else number


class Synopsis:
    """`rows` is the table as it would be read whole, but each column lists its values, then nulls.

    Free text, columns that are stored as numbers or dates, and those that are `unread` list
    nothing; but timestamps list their first and last.
    """

    def __init__(
        self, batches: Partitions, reading: Reading, target: str | None, also: Names, source: str
    ) -> None:
        roles, known = reading.roles.over(roles_of(batches.schema)), reading.schema
        if known:
            wanted = {*known.inputs.places, target, roles.weight_column, *also}
            nominal = {column.name for column in known.columns if column.kind.has_levels}
        else:
            wanted = set(batches.schema.names) - {*roles.id, *roles.ignore}
            nominal = set(roles.nominal)
        nominal |= {target} if target else set()
        self.unread = frozenset(batches.schema.names) - wanted
        undecided = (n for n in batches.schema.names if n not in nominal and roles.may_be_text(n))
        prose = set() if known else _prose_in(batches, undecided)
        texts = {*prose, *roles.text, *(c.name for c in (known.inputs.texts if known else ()))}
        lists = {
            field.name: _Values(field.name in nominal)
            for field in batches.schema
            if field.name in wanted
            and field.name not in texts
            and (
                field.name in nominal or not (holds_numbers(field.type) or holds_dates(field.type))
            )
        }

        def add(found: tuple[dict[str, Found], dict[str, list[Any]]]) -> None:
            for name, each in found[0].items():
                lists[name].add(*each)
            for name, moments in found[1].items():
                both = sorted([*ends[name], *moments])
                ends[name] = both[:1] + both[-1:]

        stamped = [f.name for f in batches.schema if pa.types.is_timestamp(f.type) and not known]
        ends = {name: list[Any]() for name in stamped if name in wanted and name not in lists}
        if lists or ends:
            work = partial(_found_in, list(lists), list(ends))
            batches.each(Message("Finding the levels"), work, add, sys.maxsize)
        self.uses = {name: each.uses() for name, each in lists.items()}
        length, nothing = (
            max([2 if ends else 1, *(len(each.places) for each in lists.values())]),
            _Values(False),
        )
        columns = [
            pa.chunked_array([pa.array(ends[f.name], f.type), pa.nulls(length - 2, f.type)])
            if ends.get(f.name)
            else lists.get(f.name, nothing).column(f.type, length)
            for f in batches.schema
        ]
        fields = [f.with_type(c.type) for f, c in zip(batches.schema, columns, strict=True)]
        fields = [
            field_of(f.name, c, replace(notes_of(f), prose=True)) if f.name in prose else f
            for f, c in zip(fields, columns, strict=True)
        ]
        table = pa.Table.from_arrays(columns, schema=pa.schema(fields, batches.schema.metadata))
        self.rows = understood(batches.raw(table)._replace(uses=self.uses), reading, source)
        self.meanings = Meanings({})
        for name, each in lists.items():
            self._learn(name, each)

    def _learn(self, name: str, values: "_Values") -> None:
        cells, notes, column = self.rows[name], notes_of(self.rows.field(name)), None
        pairs = zip(values.places, cells.slice(0, len(values.places)).to_pylist(), strict=True)
        changed = {value: meaning for value, meaning in pairs if value != meaning}
        if not values.whole and cells.type in (pa.float64(), pa.date32()):
            order = notes.date or "ymd" if cells.type == pa.date32() else None
            column = Column(name, decimal_comma=notes.decimal_comma, date=order)
        elif not values.whole and pa.types.is_time(cells.type):
            column = Column(name, clock=True)
        elif not (values.whole or notes.numeric or notes.problem):
            problem = Message(
                "Column {name!r} has too many different values to be categories. If it identifies "
                "the rows, use {id}; if it holds quantities, {numeric}.",
                name=name,
                id=Remedy("id", name),
                numeric=Remedy("numeric", name),
            )
            field = field_of(name, cells, replace(notes, problem=problem))
            self.rows = self.rows.set_column(self.rows.schema.get_field_index(name), field, cells)
        if changed or column:
            self.meanings.changed[name] = changed, column


def _prose_in(batches: Partitions, names: Iterable[str]) -> set[str]:
    """Those of the columns whose first rows are free text, of which there is too much to list."""
    is_written = batches.raw(batches.schema.empty_table()).written
    strings = [name for name in names if holds_strings(batches.schema.field(name), is_written)]
    if not strings:
        return set()
    first = batches.head(strings, JUDGED_ROWS)
    return {name for name in strings if holds_prose(first[name], name)}


def _found_in(
    names: Collection[str], stamped: Collection[str], table: pa.Table, start: int
) -> tuple[dict[str, Found], dict[str, list[Any]]]:
    found, rows = {}, np.arange(start, start + table.num_rows)
    for name in names:
        with suppress(BayeswoodError):  # its type is refused again in the synopsis
            values, codes = arrow.distinct(table[name], name)
            places = codes.astype(np.intp)
            first = np.full(len(values) + 1, start)
            first[places[::-1]] = rows[::-1]
            uses = np.bincount(places, minlength=len(first))
            found[name] = values, uses[:-1], first[:-1], arrow.is_ordered(table[name])
    return found, {name: arrow.extremes(table[name]) for name in stamped}


class _Values:
    """A column's different values so far, in order of first appearance."""

    def __init__(self, nominal: bool) -> None:
        self.places: dict[Any, int] = {}
        self.whole = True
        self.ordered = True  # every batch declares the same rising levels
        self._rows, self._first = list[int](), list[int]()
        self._may_be_numbers = not nominal
        self._kind: TextKind = "text"
        self._shapes: set[tuple[Any, ...]] = set()

    def uses(self) -> Uses:
        return Uses(np.array(self._rows, np.intp), np.array(self._first, np.intp))

    def column(self, kind: pa.DataType, length: int) -> pa.ChunkedArray:
        """The values, and then nulls."""
        values = list(self.places)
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
            return pa.chunked_array([arrow.from_codes(codes, cells, self.ordered and bool(values))])
        return pa.chunked_array([cells, pa.nulls(length - len(values), cells.type)])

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
                self._kind = parse_texts([value.strip() for value in self.places]).kind

    def _telling(self, new: list[tuple[Any, int, int]]) -> list[tuple[Any, int, int]]:
        """The texts that are not of the column's kind, and the first of each shape of the rest."""
        texts = [value.strip() for value, _, _ in new]
        parsed = parse_as(texts, self._kind)
        shapes = np.column_stack([np.isnan(parsed.readings), parsed.ambiguous]).tolist()
        # Whether moments fall on one day or on several decides their kind.
        days = np.nan_to_num(parsed.values(0)) if self._kind == "date" else np.zeros(len(new))
        kept = []
        for entry, text, (*unread, ambiguous), day in zip(new, texts, shapes, days, strict=True):
            shape = (*unread, ambiguous, "," in text, day)
            if all(unread) or shape not in self._shapes:
                kept.append(entry)
                self._shapes.add(shape)
        self.whole &= len(kept) == len(new)
        return kept
