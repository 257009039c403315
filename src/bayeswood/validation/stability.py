"""Later rows counted in the cells of a profile, and the population stability index."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from bayeswood.base.arrays import Floats, Indices, Ints, Mask
from bayeswood.cells import arrow
from bayeswood.models.saving.profile import Distribution, Profile, weights_in
from bayeswood.schema.coder import Unseen
from bayeswood.schema.columns import Column
from bayeswood.schema.finders import LevelFinder
from bayeswood.schema.table import Table

Rows = Indices | slice

_EMPTY_CELL = 0.5  # cases; Haldane's correction, which keeps the logarithm finite
_MOST_LISTED = 1000  # unseen levels that are known at a glance; the rest are looked up


@dataclass(frozen=True, eq=False)
class CellCounts:
    """The `weights` of later rows in the cells of a `Distribution`.

    Of those in its bins, `below` and `above` are outside its span. Of those that count as missing,
    `new` have a level that the model never saw.
    """

    weights: Floats
    below: float = 0.0
    above: float = 0.0
    new: float = 0.0

    def __add__(self, other: "CellCounts") -> "CellCounts":
        outside = self.below + other.below, self.above + other.above
        return CellCounts(self.weights + other.weights, *outside, self.new + other.new)


def cell_counts(
    values: Floats | Ints,
    column: Column,
    earlier: Distribution,
    weights: Floats,
    is_new: Mask | None = None,
) -> CellCounts:
    """Count the values of one of the model's columns."""
    if earlier.span is None:
        new = 0.0 if is_new is None else float(weights[is_new].sum())
        found = weights_in(earlier.values(values), earlier.column(column), weights)
        return CellCounts(found, new=new)
    if earlier.infinite:
        values = np.where(np.isinf(values), np.clip(values, *earlier.span), values)
    # One search serves both: the span's ends are two more cuts, whose bins are then added back.
    cuts, (low, high) = earlier.cuts or (), earlier.span
    finer = np.array(sorted({*cuts, math.nextafter(low, -math.inf), high}))
    counts = weights_in(values, column.binned(finer), weights)
    tops, bins = np.append(finer, np.inf), counts[: len(finer) + 1]
    return CellCounts(
        np.append(np.bincount(np.searchsorted(cuts, tops), bins), counts[len(bins) :]),
        float(bins[tops < low].sum()),
        float(bins[tops > high].sum()),
    )


def new_in(rows: pa.Table, table: Table, unseen: Unseen) -> dict[str, Mask]:
    """For each column with `unseen` levels, the rows that have one."""

    def mask(column: Column) -> Mask:
        is_new = table.codes(column.name) == column.size  # as is the code of a missing value
        cells = rows[column.name].take(arrow.from_numpy(suspects := np.flatnonzero(is_new)))
        if pa.types.is_dictionary(cells.type):  # it would list the levels that these rows lack
            cells = cells.cast(cells.type.value_type)
        values, places = arrow.distinct(cells, column.name)
        listed, find = set(unseen[column.name][0][:_MOST_LISTED]), LevelFinder(column).find
        unknown = (value in listed or find(value) is None for value in values)
        is_new[suspects] = np.array([*unknown, False])[places]
        return is_new

    return {name: mask(table.schema[name]) for name in unseen}


def spread_sample(size: int, n_rows: int, start: int, length: int) -> Rows:
    """One row from each of `size` equal stretches of all: those of the `length` from `start` on."""
    if n_rows <= size:
        return slice(None)
    step = n_rows / size
    stretches = np.arange(int(start / step), min(int((start + length) / step) + 1, size))
    # Multiples of the golden ratio fall in with no period that the rows may have.
    places = ((stretches + stretches * 0.6180339887498949 % 1) * step).astype(np.intp) - start
    return places[(places >= 0) & (places < length)]


def attribute_counts(
    profile: Profile, table: Table, new: dict[str, Mask], rows: Rows, for_numbers: Rows
) -> dict[str, CellCounts]:
    """Count each profiled attribute in some `rows`; numbers, which take longer, maybe in fewer."""
    columns = [column for column in table.schema.attributes if column.name in profile.attributes]
    weights = [np.ascontiguousarray(table.weights[each]) for each in (rows, for_numbers)]

    def count(column: Column) -> CellCounts:
        name, own = column.name, for_numbers if column.kind.is_quantity else rows
        values, earlier = np.ascontiguousarray(table.arrays[name][own]), profile.attributes[name]
        is_new = new[name][own] if name in new else None
        return cell_counts(values, column, earlier, weights[column.kind.is_quantity], is_new)

    return {column.name: count(column) for column in columns}


def added(found: dict[str, CellCounts], more: dict[str, CellCounts]) -> dict[str, CellCounts]:
    """The counts of two batches. The first may be empty."""
    return {name: found[name] + each if found else each for name, each in more.items()}


def stability_index(then: Floats, now: Floats) -> float:
    """The sum of (q - p) ln(q / p) over the cells' shares, given the cases in each."""
    p, q = then / then.sum(), now / now.sum()
    # An empty cell gets half a case, but no greater share than the cell has on the other side.
    p, q = (
        np.where(p > 0, p, np.minimum(_EMPTY_CELL / then.sum(), q / 2)),
        np.where(q > 0, q, np.minimum(_EMPTY_CELL / now.sum(), p / 2)),
    )
    used = (p > 0) & (q > 0)
    return float(((q - p)[used] * (np.log(q[used]) - np.log(p[used]))).sum())


def chance_index(then: Floats, now: Floats) -> float:
    """The mean index of two samples of these sizes from one population, by the chi-squared law."""
    return float((np.count_nonzero(then + now) - 1) * (1 / then.sum() + 1 / now.sum()))


class Shift(NamedTuple):
    """A column in the profile and in later rows, and the independent cases that each is worth.

    Those have been divided by the `design_effect` of an id that repeats.
    """

    known: Column
    earlier: Distribution
    found: CellCounts
    n_then: float
    n_now: float
    design_effect: float = 1.0

    @property
    def column(self) -> Column:
        """The column whose codes are the cells."""
        return self.earlier.column(self.known)

    @property
    def shares(self) -> tuple[Floats, Floats]:
        """Of each cell, then and now."""
        then = np.array(self.earlier.weights)
        return then / then.sum(), self.found.weights / self.found.weights.sum()

    @property
    def cases(self) -> tuple[Floats, Floats]:
        """In each cell, then and now."""
        then, now = self.shares
        return then * self.n_then, now * self.n_now

    @property
    def psi(self) -> float:
        then, now = self.cases
        return stability_index(then * self.design_effect, now * self.design_effect)

    @property
    def by_chance(self) -> float:
        return chance_index(*self.cases)

    def share_of(self, weight: float) -> float:
        """Of the later rows."""
        return min(weight / float(self.found.weights.sum()), 1.0)
