"""What each attribute says by itself, in the rows' classes. A reader checks lines against it."""

from collections.abc import Collection, Sequence
from functools import cache

import numpy as np

from bayeswood.base.arrays import Floats, Indices
from bayeswood.cards.learning.candidates import BinnedAttribute, Feature, Numbers
from bayeswood.schema.table import Table

LEAST_INFORMATION = 0.02  # the customary information value below which an attribute is useless
CLEAR_TREND = 3.0  # standard errors
_MOST_TURN = 0.2  # of a steady attribute's whole rise, between two of its quintiles


class Trends:
    """With two classes, `z` is the test of a trend in the second along each attribute's ranks.

    `steady` is its sign, where it is clear and does not turn; otherwise 0.
    """

    def __init__(
        self, attributes: Sequence[BinnedAttribute], rows: Table, present: Indices
    ) -> None:
        self._attributes, n = attributes, len(rows.schema.classes)
        cells = (a.bins_of(rows).astype(np.intp) * n + rows.labels for a in attributes)
        self._counts: list[Floats] = [
            np.bincount(own, rows.weights, a.size * n).reshape(-1, n)[:, present].astype(float)
            for a, own in zip(attributes, cells, strict=True)
        ]
        found = [_trend(a, counts) for a, counts in zip(attributes, self._counts, strict=True)]
        self.z, self.steady = [z for z, _ in found], [sign for _, sign in found]
        self._information = cache(self._information_of)

    def is_opposed(self, feature: Feature, weight: float, features: Collection[Feature]) -> bool:
        """Whether a line goes against steady trends.

        A rule may temper an attribute that has lines of its own, but not be its only, wrong, way.
        """
        if feature.ramp:
            return weight * self.steady[feature.ramp.place] < 0
        lined, ways = {each.places for each in features}, []
        for place, bins in feature.conditions:
            attribute = self._attributes[place]
            if self.steady[place] and bins <= attribute.plain:
                way = np.sign(weight) * self.steady[place] * attribute.rise(bins)
                # A range with two ends goes against the trend at one of them.
                if way <= 0 and (len(feature.places) == 1 or (place,) not in lined):
                    return True
                ways.append(way)
        return bool(sum(ways) < 0)

    def is_informative(self, place: int, features: Collection[Feature]) -> bool:
        """Whether the attribute has some information value, in the ranges that the lines make."""
        return self._information(place, frozenset(f for f in features if place in f.places))

    def _information_of(self, place: int, features: frozenset[Feature]) -> bool:
        attribute = self._attributes[place]
        groups = [bins for f in features for at, bins in f.conditions if at == place]
        for ramp in (f.ramp for f in features if f.ramp):
            assert isinstance(attribute, Numbers)
            heights = attribute.heights(ramp)[: attribute.n_plain]
            groups += [frozenset(np.flatnonzero(heights > h).tolist()) for h in (1 / 3, 2 / 3)]
        atoms = attribute.atoms([*groups, attribute.neutral])
        own = np.array([self._counts[place][sorted(bins)].sum(axis=0) for bins in atoms])
        own = own[own.any(axis=1)]
        others = own.sum(axis=1, keepdims=True) - own
        shares, rest = ((each + 0.5) / (each + 0.5).sum(axis=0) for each in (own, others))
        return bool(((shares - rest) * np.log(shares / rest)).sum(0).max() >= LEAST_INFORMATION)


def _trend(attribute: BinnedAttribute, counts: Floats) -> tuple[float, int]:
    """The Cochran-Armitage test, and the sign of a steady trend."""
    counts, ranks = counts[: attribute.n_plain], attribute.ranks[: attribute.n_plain]
    if not attribute.is_ordered or counts.shape[1] != 2 or not counts.sum(axis=0).all():
        return 0.0, 0
    sizes, rate = counts.sum(axis=1), counts[:, 1].sum() / counts.sum()
    centred = ranks - np.average(ranks, weights=sizes)
    variance = rate * (1 - rate) * (sizes * centred**2).sum()
    z = round(float((counts[:, 1] * centred).sum() / np.sqrt(variance + 1e-12)), 6)
    quintiles = (ranks * 5).round(6).astype(np.intp).clip(max=4)
    seconds, sizes = (np.bincount(quintiles, each) for each in (counts[:, 1], sizes))
    rates = np.sign(z) * seconds[sizes > 0] / sizes[sizes > 0]
    turn = (np.maximum.accumulate(rates) - rates).max()
    is_steady = abs(z) > CLEAR_TREND and turn <= _MOST_TURN * np.ptp(rates)
    return z, int(np.sign(z)) if is_steady else 0
