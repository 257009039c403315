"""Rows that repeat another row, and whether chance explains it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bayeswood.base.arrays import Floats, Indices, Ints, Mask, sorted_set
from bayeswood.kernels.tokens import hash_texts
from bayeswood.schema.table import Table

_BY_CHANCE = 0.02  # a row is rare if chance would give it fewer copies than this
_LEAST_COPIES, _LEAST_SHARE, _LEAST_SHARE_OF_RARE = 5, 0.02, 0.08
_UNLIKELY, _LEAST_SHARE_OF_UNLIKELY = 0.25, 0.6  # chance would repeat under a quarter of them
_LEAST_EXCESS = 4  # times as many copies as independent columns would give
_LEAST_RARE = 20  # a few rows with large weights are a table of counts
_MOST_JUDGED = 20_000
_LEAST_LACKED = 0.05  # of the other classes' rows
_LEAST_INFLATED = 3  # uses, of nine in ten of a class's different rows
_LEAST_CLASS_RATIO = 1.8  # of mean weights; a survey's design alone seldom parts classes so far
_BLOCKS = 4  # of neighbouring columns, so that the indicators of one variable mostly stay together


class Copies(NamedTuple):
    """Of `rows` rows, `copies` repeat an earlier one in every attribute and in the class.

    `rare` marks the different rows that were the evidence.
    """

    copies: int
    rows: int
    rare: Mask


def row_hashes(table: Table, names: Sequence[str]) -> Indices:
    """Equal for rows that agree in the columns, in whichever batch they come."""
    hashes = np.zeros(len(table), np.uint64)
    for name in names:
        values = table.arrays[name]
        if values.dtype == object:
            texts, values = values.tolist(), np.empty(len(values), np.uint64)
            hash_texts(texts, values)
        elif values.dtype.kind == "f":  # one pattern of bits for missing, and one for zero
            values = np.where(np.isnan(values), np.nan, values + 0.0).view(np.uint64)
        hashes += values.astype(np.uint64)
        for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):  # SplitMix64's
            hashes ^= hashes >> np.uint64(31)
            hashes *= np.uint64(factor)
    return hashes.view(np.intp)


def may_have_copies(hashes: Indices, uses: Floats) -> bool:
    """Whether enough rows repeat to be worth judging. It takes a fraction of the time."""
    ordered = np.sort(hashes)
    n_distinct = 1 + np.count_nonzero(ordered[1:] != ordered[:-1])
    return bool(uses.sum() - n_distinct >= max(_LEAST_COPIES, _LEAST_SHARE * uses.sum()))


def copies_among(distinct: Table, uses: Floats, share: float = 1.0) -> Copies | None:
    """The copies, if there are enough that chance does not explain to flatter an evaluation.

    Each row comes `uses` times, and these are a `share` of all the different rows. Chance repeats
    the common rows, so only copies of rare rows are evidence.
    """
    least = max(_LEAST_COPIES, _LEAST_SHARE * uses.sum())
    if (uses - 1).sum() < least:
        return None
    found = are_rare(distinct, uses, share)
    if (uses[found] - 1).sum() < max(least, _LEAST_SHARE_OF_RARE * uses[found].sum()):
        # Where few rows are so rare, it is still no chance if most of the unlikely ones repeat.
        once = np.ones(len(uses))
        found = are_rare(distinct, once, share, _UNLIKELY)
        repeats = uses[found] > 1
        if repeats.sum() < max(_LEAST_RARE, _LEAST_SHARE_OF_UNLIKELY * len(repeats)):
            return None
        if (uses[found] - 1).sum() < least:
            return None
    return Copies(round((uses - 1).sum() / share), round(uses.sum() / share), found)


def are_rare(
    distinct: Table, uses: Indices | Floats, share: float = 1.0, by_chance: float = _BY_CHANCE
) -> Mask:
    """Which of the different rows are unlikely value by value, and also have no near miss.

    Columns that depend on one another make a row far likelier than its values say. But then other
    rows differ from it in just one block of columns, or in just the class.
    """
    names, target = list(distinct.schema.places), distinct.schema.target
    n_rows = uses.sum()
    with_own, without_own = np.full((2, len(uses)), n_rows / share)
    for name in names:
        alike = _alike(distinct, [name], uses)
        with_own *= alike / n_rows
        without_own *= (alike - uses) / n_rows
    rare: Mask = (without_own < by_chance) & (with_own * _LEAST_EXCESS < uses)
    if not rare.any():
        return rare
    blocks = [
        names[k * len(names) // _BLOCKS : (k + 1) * len(names) // _BLOCKS] for k in range(_BLOCKS)
    ]
    for block in filter(None, [*blocks, [] if target is None else [target]]):
        rest = [name for name in distinct.schema.names if name not in block]
        near_misses = _alike(distinct, rest) - 1
        others = (_alike(distinct, block, uses) - uses) / n_rows
        rare &= near_misses * others < by_chance
    return rare


def are_measured(distinct: Table) -> Mask:
    """Which of the different rows alone have their number, in a column where that is usual."""
    found = np.zeros(len(distinct), bool)
    for column in distinct.schema.attributes:
        if column.kind.is_quantity:
            is_own = _alike(distinct, [column.name]) == 1
            if is_own.sum() >= max(_LEAST_RARE, len(distinct) / 2):
                found |= is_own
    return found


def _alike(table: Table, names: Sequence[str], uses: Indices | Floats | None = None) -> Floats:
    """For each row, the `uses` of all the rows that agree with it in the columns."""
    if len(names) == 1 and table.arrays[names[0]].dtype.kind == "i":
        places = table.arrays[names[0]]  # codes need no sorting
    else:
        places = np.unique(row_hashes(table, names), return_inverse=True)[1]
    return np.bincount(places, uses).astype(np.float64)[places]


class Independent(NamedTuple):
    """Rows in which copies count as one. A row's weight is divided by its class's of the `units`.

    `own` is the part of a row's weight that is one observation, and is left out as one. The units
    differ if the classes were weighed apart, which says much of their rates and nothing else.
    """

    table: Table
    own: Floats
    units: Floats

    @property
    def n_rows(self) -> float:
        return float((self.table.weights / self.own).sum())


def independent_rows(table: Table) -> Independent:
    """The table with each row once, if many repeat. Those that chance explains still count.

    A whole weight stands for that many rows. Other weights, such as a survey's, belong to one each.
    """
    weights, names = table.weights, table.schema.names
    uses = np.ones(len(table)) if (weights % 1).any() else weights
    share = min(_MOST_JUDGED / max(len(table), 1), 1)
    seen = np.flatnonzero(np.random.RandomState(0).random_sample(len(table)) < share)
    repeats = uses[seen].sum() - len(sorted_set(row_hashes(table.take(seen), names)))
    if repeats < max(_LEAST_COPIES, _LEAST_SHARE * share * uses[seen].sum()):
        return _in_units(table, uses)
    _, first, places = np.unique(row_hashes(table, names), True, True)
    uses, weights = (np.bincount(places, each).astype(np.float64) for each in (uses, weights))
    distinct = Table(table.schema, table.take(first).arrays, weights)
    uses /= _class_multiples(distinct, uses)[distinct.labels]
    uses = np.maximum(uses / _rough_multiples(distinct, uses)[distinct.labels], 1)
    judged = slice(_MOST_JUDGED)  # the order of the hashes is as good as random
    is_rare = are_rare(distinct.take(judged), uses[judged])
    rare = uses[judged][is_rare]
    if len(rare) < _LEAST_RARE or (rare - 1).sum() < _LEAST_SHARE_OF_RARE * rare.sum():
        return _in_units(distinct, uses)
    # A common row has been copied too, as often as the rare ones, and also repeats by chance.
    n_classes, labels = len(table.schema.classes), distinct.labels
    copies = class_means(labels[judged][is_rare], n_classes, rare)
    observations = np.maximum(uses / (rare.mean() if copies is None else copies[labels]), 1)
    observations[: len(is_rare)][is_rare] = 1
    return _in_units(distinct, observations, float(weights.sum() / observations.sum()))


def class_means(
    labels: Ints, n_classes: int, amounts: Floats, observations: Floats | None = None
) -> Floats | None:
    """Each class's amount per observation, if far apart. One with no rows has the least."""
    sizes = np.bincount(labels, observations, n_classes)
    present = sizes > 0
    means = np.bincount(labels, amounts, n_classes)[present] / sizes[present]
    if means.max() < _LEAST_CLASS_RATIO * means.min():
        return None
    result = np.full(n_classes, means.min())
    result[present] = means
    return result


def _in_units(table: Table, observations: Floats, unit: float = 1.0) -> Independent:
    """`unit` is the weight that is one observation, unless the classes were weighed apart."""
    n_classes = len(table.schema.classes)
    units = class_means(table.labels, n_classes, table.weights, observations)
    if units is None:
        units = np.full(n_classes, unit)
    elif unit == 1:  # what the lightest class weighs above 1 may still be counts
        units /= max(units.min(), 1)
    if (units != 1).any():
        table = Table(table.schema, table.arrays, table.weights / units[table.labels])
    return Independent(table, table.weights / observations, units)


def _rough_multiples(distinct: Table, uses: Floats) -> Floats:
    """As `_class_multiples`, where the rows of a class were repeated unevenly.

    If a class lacks rows that the others have, chance would also give it some just once or twice.
    """
    labels, n_classes = distinct.labels, len(distinct.schema.classes)
    multiples, means = np.ones(n_classes), class_means(labels, n_classes, uses)
    if means is None:
        return multiples
    is_shared = _alike(distinct, list(distinct.schema.places)) > 1
    fewest = np.ones(n_classes)
    for code in np.flatnonzero(np.bincount(labels) >= _LEAST_RARE):
        is_own = labels == code
        if (~is_shared[~is_own]).mean() >= _LEAST_LACKED:
            fewest[code] = np.quantile(uses[is_own], 0.1)
    is_inflated = fewest >= _LEAST_INFLATED
    # Classes that never meet may follow a rule, of which every copy is evidence.
    if is_inflated.any() and (fewest[labels] >= 2).all() and is_shared.any():
        return means
    return np.where(is_inflated, means / means.min(), multiples)


def _class_multiples(distinct: Table, uses: Floats) -> Floats:
    """How many times more often than the others each class was repeated whole."""
    divisors = np.zeros(len(distinct.schema.classes), np.int64)
    if uses.max() < 2**53:
        np.gcd.at(divisors, distinct.labels, uses.astype(np.int64))
    common = max(np.gcd.reduce(divisors), 1)
    has_many = np.bincount(distinct.labels, minlength=len(divisors)) >= _LEAST_RARE
    return np.where(has_many, np.maximum(divisors / common, 1), 1.0)
