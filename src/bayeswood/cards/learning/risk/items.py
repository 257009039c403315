"""The conditions that a risk score may have as items. Each can only add to the risk."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain

import numpy as np

from bayeswood.base.arrays import Floats, Mask
from bayeswood.cards.learning.candidates import BinCondition, BinnedAttribute, BinSet, Levels
from bayeswood.cards.learning.distillation import SoftLabels

_ROUNDING = 1e-9


class Items:
    """`conditions` each hold, and fail, in a share of `least` of the training rows.

    None goes against its attribute's one of the `signs`. `risks` are the soft labels of the event.
    """

    def __init__(
        self,
        attributes: Sequence[BinnedAttribute],
        soft_labels: SoftLabels,
        event: int,
        signs: Mapping[int, int],
        least: float,
    ) -> None:
        self.attributes, self.event, self.least = attributes, event, least
        rows = soft_labels.rows
        self.risks, self.weights = soft_labels.targets[event], rows.weights
        self._starts = np.cumsum([0, *(a.size for a in attributes)])
        self._bins = np.column_stack([a.bins_of(rows) for a in attributes]) + self._starts[:-1]
        sums = self._bin_sums(self.risks * self.weights)
        means = sums / np.maximum(self._bin_sums(self.weights), 1e-300)
        least = max(least - _ROUNDING, _ROUNDING)
        self.conditions = [
            BinCondition(a.place, bins)
            for a, own in zip(attributes, np.split(means, self._starts[1:-1]), strict=True)
            for bins in dict.fromkeys(_offered(a, own))
            if least <= a.share(bins) <= 1 - least and signs.get(a.place, 0) * a.rise(bins) >= 0
        ]
        self.places = np.array([place for place, _ in self.conditions], np.intp)
        self.charges = np.array([attributes[p].charge(bins) for p, bins in self.conditions])
        members = [sorted(self._starts[p] + code for code in bins) for p, bins in self.conditions]
        self._members = np.array([*chain(*members)], np.intp)
        self._firsts = np.cumsum([0, *map(len, members)])[:-1]
        self._clashes: dict[int, Mask] = {}

    def holds(self, item: int) -> Mask:
        """For each row."""
        place, bins = self.conditions[item]
        return self.attributes[place].marks(bins)[self._bins[:, place] - self._starts[place]]

    def sums(self, values: Floats, rows: Mask | slice = slice(None)) -> Floats:
        """For each item, the sum of the `values` over those of the `rows` in which it holds."""
        return np.add.reduceat(self._bin_sums(values, rows)[self._members], self._firsts)

    def clashes(self, item: int) -> Mask:
        """The items that would not read well beside this one: all but steps, and what is apart."""
        if item not in self._clashes:
            place, own = self.conditions[item]
            clashes = self._clashes[item] = self.places == place
            attribute = self.attributes[place]
            for other in np.flatnonzero(clashes):
                bins = self.conditions[other].bins
                is_step = attribute.is_ordered and (own < bins or bins < own)
                is_step &= own & attribute.plain != bins & attribute.plain
                is_all = attribute.plain <= own | bins
                clashes[other] = is_all or not (is_step or own.isdisjoint(bins))
        return self._clashes[item]

    def _bin_sums(self, values: Floats, rows: Mask | slice = slice(None)) -> Floats:
        each = values[rows].repeat(len(self.attributes))
        return np.bincount(self._bins[rows].ravel(), each, self._starts[-1]).astype(np.float64)


def _offered(attribute: BinnedAttribute, means: Floats) -> Iterator[BinSet]:
    """The card's conditions and their opposites; and each with a missing value, if any row is."""
    plain, missing = attribute.plain, frozenset([attribute.missing])
    groups = [bins & plain for bins in attribute.groups(means[:, None])]
    if not attribute.is_ordered:
        seen = frozenset(code for code in plain if attribute.shares[code])
        groups += [seen - bins for bins in groups]
    ways = [frozenset[int](), *([missing] if attribute.share(missing) else [])]
    for bins in (bins | more for more in ways for bins in [*groups, plain] if bins):
        if attribute.charge(bins) < np.inf and (isinstance(attribute, Levels) or plain - bins):
            yield bins
    yield missing
    if not isinstance(attribute, Levels):
        yield from (frozenset([code]) for code in range(attribute.n_plain, attribute.missing))
