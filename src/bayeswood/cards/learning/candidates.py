"""An attribute as the search sees it: a few bins, and the lines that could be written on it."""

from bisect import bisect_left
from collections.abc import Collection, Iterator
from functools import cached_property
from itertools import combinations
from typing import Any, NamedTuple

import msgspec
import numpy as np
import numpy.typing as npt

from bayeswood.base.arrays import Floats, Mask, sorted_set
from bayeswood.cards.learning.round_numbers import FEW_VALUES, round_steps, with_round_cuts
from bayeswood.cards.model.conditions import Condition, Slope
from bayeswood.schema.columns import Column, Schema
from bayeswood.schema.kinds import TIME_OF_DAY, roundest
from bayeswood.schema.table import Table
from bayeswood.stats.binning.unsupervised import bounded, weight_by_value

BinCodes = npt.NDArray[np.uint8]
BinSet = frozenset[int]

MOST_CUTS = 50
MOST_LEVELS = 100  # the rarer ones get no points
MOST_IN_GROUP = 8
LONGEST_GROUP = 64  # in characters
MOST_STEPS = 200
RANGE_CHARGE = 1.1
_CHARGE_PER_LEVEL = 0.04


class BinCondition(NamedTuple):
    """Some bins of the attribute at `place`."""

    place: int
    bins: BinSet


class Ramp(NamedTuple):
    """A slope that has no steps yet. It rises from 0 at `low` to 1 at `high`."""

    place: int
    low: float
    high: float


class Feature(msgspec.Struct, frozen=True, dict=True):
    """What a line multiplies its points by. With no conditions and no ramp, it is the constant."""

    conditions: tuple[BinCondition, ...] = ()
    ramp: Ramp | None = None

    @cached_property
    def places(self) -> tuple[int, ...]:
        return (self.ramp.place,) if self.ramp else tuple(c.place for c in self.conditions)


class BinnedAttribute:
    """Its first `n_plain` bins are ranges or levels, and the last is for a missing value.

    Between them come a numeric attribute's special codes, or one bin for a nominal one's rare
    levels. `shares` is the part of the training rows in each. A missing value and a special code
    are `neutral`: they get the attribute's average points, unless they have a line of their own.
    """

    is_ordered = True

    def __init__(self, place: int, column: Column, n_plain: int, size: int, rows: Table) -> None:
        self.place, self.column, self.n_plain, self.size = place, column, n_plain, size
        self.plain, self.missing = frozenset(range(n_plain)), size - 1
        self.neutral = frozenset(range(self.missing - len(column.special), size))
        self.bins = self.bins_of(rows)
        self.shares = np.bincount(self.bins, rows.weights, size) / rows.weights.sum()
        below = self.shares[:n_plain].cumsum() - self.shares[:n_plain] / 2
        self.ranks = np.append(below / (self.share(self.plain) or 1), [0.5] * (size - n_plain))

    def bins_of(self, table: Table) -> BinCodes:
        raise NotImplementedError

    def clause(self, bins: BinSet) -> Condition:
        raise NotImplementedError

    def groups(self, means: Floats) -> list[BinSet]:
        """The conditions on offer. `means` is the mean target of each bin, (bins, classes)."""
        lower = [frozenset(range(cut)) for cut in range(1, self.n_plain)]
        return [*(self.plain - bins for bins in lower), *lower, *self._neutral_groups()]

    def _neutral_groups(self) -> list[BinSet]:
        return [frozenset([code]) for code in sorted(self.neutral)]

    def unknown(self, feature: Feature) -> Mask:
        """The bins where a feature counts as its mean: the neutral ones that it does not name."""
        named = (bins for place, bins in feature.conditions if place == self.place)
        return self.marks(self.neutral.difference(*named))

    def parents(self) -> list[BinSet]:
        """Conditions that a rule may start from even if no line has them: the quartiles."""
        cuts = np.searchsorted(self.ranks[: self.n_plain], [0.25, 0.5, 0.75])
        return [frozenset(range(cut)) for cut in sorted_set(cuts.clip(1, self.n_plain - 1))]

    def charge(self, bins: BinSet) -> float:
        """What a gain is divided by, for the effort of reading the condition; inf if too great."""
        plain = bins & self.plain
        if plain and max(plain) - min(plain) >= len(plain):
            return np.inf
        return RANGE_CHARGE if plain and not self.rise(bins) else 1.0

    def rise(self, bins: BinSet) -> int:
        """1 if a condition turns true as the value rises, -1 if it turns false, or 0."""
        return (self.n_plain - 1 in bins) - (0 in bins)

    def share(self, bins: Collection[int]) -> float:
        return float(self.shares[sorted(bins)].sum())

    def marks(self, bins: Collection[int]) -> Mask:
        marks = np.zeros(self.size, bool)
        marks[list(bins)] = True
        return marks

    def atoms(self, groups: Collection[BinSet]) -> list[BinSet]:
        """The bins that the same groups hold, and so get the same points. Each is a printed row."""
        atoms: dict[tuple[bool, ...], set[int]] = {}
        for code in range(self.size):
            atoms.setdefault(tuple(code in bins for bins in groups), set()).add(code)
        return list(map(frozenset, atoms.values()))


class Numbers(BinnedAttribute):
    """A numeric attribute. If the user gave it `cuts`, it has no others, and so no slopes."""

    def __init__(self, place: int, column: Column, rows: Table) -> None:
        values, self._weights = weight_by_value(rows.real_numbers(column.name), rows.weights)
        self._values, self._finite = bounded(values), values[np.isfinite(values)]
        self._is_free = column.cuts is None
        if column.cuts is None:
            column = with_round_cuts(column, self._values, self._weights)
        elif len(column.cuts) > MOST_CUTS:
            between = sorted_set(np.searchsorted(column.edges, self._values[:-1]))
            between = between[between < len(column.cuts)]
            kept = [column.cuts[at] for at in between[:: len(between) // MOST_CUTS + 1]]
            column = column.binned(kept, [cut for cut in column.cuts_going_up if cut in kept])
        self.cuts = column.cuts or ()
        super().__init__(place, column, len(self.cuts) + 1, column.size + 1, rows)

    def bins_of(self, table: Table) -> BinCodes:
        return table.under(Schema((self.column,))).codes(self.column.name).astype(np.uint8)

    def clause(self, bins: BinSet) -> Condition:
        ends: dict[str, Any] = {}
        going_up = self.column.cuts_going_up
        if plain := bins & self.plain:
            if first := min(plain):
                ends["at_least" if self.cuts[first - 1] in going_up else "above"] = self.cuts[
                    first - 1
                ]
            if (last := max(plain)) < len(self.cuts):
                ends["below" if self.cuts[last] in going_up else "up_to"] = self.cuts[last]
        elif self.missing not in bins:
            ends["special"] = self.column.special[min(bins) - self.n_plain]
        return Condition(self.column.name, missing=self.missing in bins, **ends)

    def ramps(self) -> list[Ramp]:
        values = self._finite  # what sets infinity apart is a range, not a steep slope
        if not self._is_free or len(values) < 3 or np.abs(values).max() > 1e100:
            return []
        if (
            self.column.kind is TIME_OF_DAY
        ):  # no round step of hours or minutes is an exact part of a day
            return []
        low, high = values[[0, -1]].tolist()
        knots = [cut for cut in self.cuts if low <= cut <= high]
        if len(values) <= FEW_VALUES:
            first, last = np.diff(values)[[0, -1]].tolist()
            ends = -roundest(-low, first / 2 - low), roundest(high, high + last / 2)
            knots = sorted({*knots, *(end + 0.0 for end in ends)})
        knots = sorted({*knots[:: 1 + (len(knots) > 14)], *knots[-1:]})
        return [Ramp(self.place, low, high) for low, high in combinations(knots, 2)]

    def cuts_along(self, ramp: Ramp) -> Mask:
        """Which cuts are within a ramp, at its ends, or next to them."""
        within = np.array([ramp.low <= cut <= ramp.high for cut in self.cuts], bool)
        return within | np.append(within[1:], False) | np.append(False, within[:-1])

    def heights(self, ramp: Ramp, values: Floats | None = None) -> Floats:
        """The ramp at some values, or at the mean of each bin. It is 0 for a neutral one."""
        values = self._means if values is None else values
        heights = np.where(np.isnan(values), ramp.low, values).clip(ramp.low, ramp.high)
        for code in self.column.special:
            heights[values == code] = ramp.low
        return (heights - ramp.low) / (ramp.high - ramp.low)

    @cached_property
    def _means(self) -> Floats:
        bins = np.searchsorted(self.column.edges, self._values)
        weights = np.bincount(bins, self._weights, self.size)
        sums = np.bincount(bins, self._weights * self._values, self.size)
        means = np.divide(sums, weights, np.full(self.size, np.nan), where=weights > 0)
        means[self.n_plain : self.missing] = self.column.special
        return means

    def slopes(self, ramp: Ramp, least: float) -> list[Slope]:
        """The ways to give a ramp round steps, of which the first has a share of `least`."""
        whole, span = not (self._values % 1).any(), ramp.high - ramp.low
        above = np.append(self._weights[::-1].cumsum()[::-1], 0)
        above *= self.share(self.plain) / above[0]
        slopes = []
        for step in round_steps(span, MOST_STEPS, whole):
            slope = Slope(self.column.name, ramp.low, step, int(span / step + 1e-9))
            if slope.is_exact and above[bisect_left(self._values, slope.edge(1))] >= least:
                slopes.append(slope)
        return slopes


class Levels(BinnedAttribute):
    """A nominal attribute. `order` has its codes in rising order, if they have one."""

    def __init__(self, place: int, column: Column, rows: Table, order: tuple[int, ...]) -> None:
        weights = np.bincount(rows.codes(column.name), rows.weights, column.size + 1)[:-1].round(9)
        common = np.argsort(-weights, kind="stable")[: min(np.count_nonzero(weights), MOST_LEVELS)]
        self.is_ordered = bool(order)
        self._codes = order or tuple(sorted(common.tolist()))
        n_plain, self._lengths = len(self._codes), [len(column.labels[c]) + 2 for c in self._codes]
        self._bin_of = np.full(column.size + 1, n_plain, np.uint8)
        self._bin_of[[*self._codes, -1]] = [*range(n_plain), n_plain + 1]
        super().__init__(place, column, n_plain, n_plain + 2, rows)

    def bins_of(self, table: Table) -> BinCodes:
        return self._bin_of[table.codes(self.column.name)]

    def clause(self, bins: BinSet) -> Condition:
        codes = tuple(self._codes[code] for code in sorted(bins & self.plain))
        return Condition(self.column.name, codes, missing=self.missing in bins)

    def groups(self, means: Floats) -> list[BinSet]:
        if self.is_ordered:
            return super().groups(means)
        found = dict.fromkeys(map(frozenset, self._groups(means)))
        return [*(bins for bins in found if self.charge(bins) < np.inf), *self._neutral_groups()]

    def _groups(self, means: Floats) -> Iterator[Collection[int]]:
        """All the small groups, and the runs of levels in the order of each class's mean."""
        bins = np.flatnonzero(self.marks(self.plain) & (self.shares > 0))
        for size in range(1, 6 if len(bins) <= 7 else 3 if len(bins) <= 20 else 2):
            yield from combinations(bins.tolist(), size)
        if not len(bins):
            return
        for k in np.argsort(-means[bins].std(axis=0).round(9), kind="stable")[:5]:
            order = bins[np.argsort(means[bins, k].round(9), kind="stable")].tolist()
            for size in range(2, MOST_IN_GROUP + 1):
                yield from (order[at : at + size] for at in range(len(order) - size + 1))

    def parents(self) -> list[BinSet]:
        if self.is_ordered:
            return super().parents()
        common = np.argsort(-self.shares[: self.n_plain].round(9), kind="stable")[:6]
        return [frozenset([code]) for code in common.tolist()]

    def charge(self, bins: BinSet) -> float:
        length = sum(map(self._lengths.__getitem__, bins & self.plain))
        is_long = len(bins) > MOST_IN_GROUP or (len(bins) > 1 and length > LONGEST_GROUP)
        charge = super().charge(bins) if self.is_ordered else np.inf if is_long else 1.0
        return charge * (1 + _CHARGE_PER_LEVEL * (len(bins) - 1))
