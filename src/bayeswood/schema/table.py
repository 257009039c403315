"""Rows in the form that learners and models work on."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import lru_cache
from itertools import repeat
from typing import Any, TypeVar

import numpy as np
import numpy.typing as npt

from bayeswood.base.arrays import Floats, Indices, Ints, Mask
from bayeswood.cells.words import Texts, Vocabulary
from bayeswood.kernels.binning import assign_bins, fill_cells
from bayeswood.schema.columns import Column, Schema

T = TypeVar("T")


class Cells(np.ndarray):
    """Cells of which some stand for texts. Such a cell is a place in its column's `texts`."""

    texts: Mapping[int, Texts]

    def __array_finalize__(self, original: Any) -> None:
        self.texts = getattr(original, "texts", {})


def with_texts(cells: Floats, texts: Mapping[int, Texts]) -> Floats:
    """The cells, with the texts of the attributes at some places."""
    if not texts:
        return cells
    cells[list(texts)] = np.arange(cells.shape[1])
    carrier = cells.view(Cells)
    carrier.texts = texts
    return carrier


def texts_in(cells: Floats, place: int) -> Texts:
    """The texts that one attribute's cells stand for. NaN is the missing text."""
    texts, is_known = np.full(cells.shape[1], "", object), ~np.isnan(cells[place])
    if is_known.any():
        assert isinstance(cells, Cells)
        texts[is_known] = cells.texts[place][cells[place, is_known].astype(np.intp)]
    return texts


class Table:
    """Weighted rows under a schema. It is never changed, so threads and caches can share it.

    `arrays` holds int32 codes for each nominal column and float64 numbers for each numeric one,
    binned or not; and strings for a text column. A missing value is the code `column.size`, NaN, or
    the empty string.
    """

    def __init__(
        self, schema: Schema, arrays: Mapping[str, npt.NDArray[Any]], weights: Floats
    ) -> None:
        self.schema = schema
        self.arrays = {column.name: arrays[column.name] for column in schema.columns}
        self.weights = weights
        self._bins: dict[str, Ints] = {}
        self._learnt: dict[Hashable, Any] = {}

    def __len__(self) -> int:
        return len(self.weights)

    def numbers(self, name: str) -> Floats:
        """The values of a numeric column."""
        return self.arrays[name]

    def texts(self, name: str) -> Texts:
        """The values of a text column."""
        return self.arrays[name]

    def real_numbers(self, name: str) -> Floats:
        """The values of a numeric column, with NaN in place of its special codes."""
        values, special = self.arrays[name], self.schema[name].special
        return np.where(np.isin(values, special), np.nan, values) if special else values

    def codes(self, name: str) -> Ints:
        """The codes of a nominal or binned column."""
        column = self.schema[name]
        if column.kind.has_levels:
            return self.arrays[name]
        if name not in self._bins:
            self._bins[name] = bins_of(self.arrays[name], column)
        return self._bins[name]

    @property
    def labels(self) -> Ints:
        """The code of each row's class."""
        return self.codes(self.schema.class_column.name)

    def remembered(self, key: Hashable, learn: Callable[[], T]) -> T:
        """What `learn` makes of these rows, worked out once for all the methods that ask.

        `key` must hold every option that bears on it.
        """
        if key not in self._learnt:
            self._learnt[key] = learn()
        learnt: T = self._learnt[key]
        return learnt

    def under(self, schema: Schema) -> "Table":
        """The same rows under a schema derived from this one: fewer columns, or other cuts.

        It may also pool some of the levels, or ask for words of a text column.
        """
        if schema is self.schema:
            return self
        pooled = {
            c.name: _pooled_codes(self.schema[c.name], c)[self.arrays[c.name]]
            for c in schema.columns
            if c.pooled and c.levels != self.schema[c.name].levels
        }
        made = pooled | word_codes(self.arrays, schema)
        return Table(schema, self.arrays | made if made else self.arrays, self.weights)

    def take(self, rows: Indices | Mask | slice) -> "Table":
        """Some of the rows."""
        arrays = {name: np.ascontiguousarray(array[rows]) for name, array in self.arrays.items()}
        return Table(self.schema, arrays, np.ascontiguousarray(self.weights[rows]))

    def cells(self, rows: slice = slice(None)) -> Floats:
        """What a model scores, shape (attributes, rows): codes where coded, otherwise numbers."""
        chosen = range(len(self))[rows]
        assert chosen.step == 1
        cells = np.empty((len(self.schema.attributes), len(chosen)))
        if cells.size:
            arrays = self.arrays | {c.name: self.weights for c in self.schema.texts}  # as filler
            columns = [
                (arrays[c.name], c.edges if c.kind.is_quantity and c.is_coded else None)
                for c in self.schema.attributes
            ]
            fill_cells(columns, chosen.start, cells)
            for place, column in enumerate(self.schema.attributes):
                if column.special:
                    _set_special(self.arrays[column.name][rows], column, cells[place])
        places = self.schema.places
        return with_texts(
            cells, {places[c.name]: self.texts(c.name)[rows] for c in self.schema.texts}
        )


def word_codes(arrays: Mapping[str, npt.NDArray[Any]], schema: Schema) -> dict[str, Ints]:
    """The codes of those columns that ask for words and that `arrays` lacks, from their texts."""
    found = {}
    for text in schema.inputs.texts:
        if asking := [c for c in schema.columns if c.source == text and c.name not in arrays]:
            vocabulary, members = _asked(tuple(column.words for column in asking))
            sets, is_missing = vocabulary.sets(arrays[text.name]), ~arrays[text.name].astype(bool)
            rows = np.repeat(np.arange(sets.n_rows), np.diff(sets.starts))
            for column, is_member in zip(asking, members, strict=True):
                found[column.name] = codes = is_missing * np.int32(column.size)
                codes[rows[is_member[sets.words]]] = 1
    return found


@lru_cache(16)
def _asked(lists: tuple[tuple[str, ...], ...]) -> tuple[Vocabulary, list[Mask]]:
    """All the words of some lists, and which of them each list has."""
    words = sorted({word for own in lists for word in own})
    return Vocabulary(words), [np.array([word in own for word in words], bool) for own in lists]


def blank_values(column: Column, n_rows: int) -> npt.NDArray[Any]:
    """A column's array for rows in which it is missing."""
    if column.kind.has_levels:
        return np.full(n_rows, column.size, np.int32)
    return np.full(n_rows, "", object) if column.kind.is_text else np.full(n_rows, np.nan)


def _pooled_codes(column: Column, pooled: Column) -> Ints:
    """The code in `pooled` of each code of `column`, the one for missing included."""
    code_of = {level: code for code, level in enumerate(pooled.own_levels)}
    codes = map(code_of.get, column.levels or (), repeat(pooled.size - 1))
    return np.array([*codes, pooled.size], np.int32)


def stacked(tables: Sequence[Table]) -> Table:
    """A copy of the rows of all the tables, which have one schema."""
    arrays = {name: np.concatenate([t.arrays[name] for t in tables]) for name in tables[0].arrays}
    return Table(tables[0].schema, arrays, np.concatenate([table.weights for table in tables]))


def bins_of(values: Floats, column: Column) -> Ints:
    """The code of each number in a binned column."""
    assert column.is_coded
    bins = np.empty(len(values), np.int32)
    assign_bins(values, column.edges, bins)
    _set_special(values, column, bins)
    return bins


def _set_special(values: Floats, column: Column, codes: Ints | Floats) -> None:
    """Correct `codes`, which the cuts alone gave, for the column's special codes."""
    if column.special_codes:
        codes[np.isnan(values)] = column.size
        for number, code in column.special_codes.items():
            codes[values == number] = code
