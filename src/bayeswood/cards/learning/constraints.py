"""What a card's lines must obey: `monotone`, `min_share`, `keep`, and legibility."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import lru_cache

import numpy as np

from bayeswood.base.arrays import Floats, Mask
from bayeswood.base.messages import BayeswoodError
from bayeswood.base.phrases import Remedy
from bayeswood.cards.learning.candidates import (
    BinnedAttribute,
    Feature,
    Numbers,
    Ramp,
)
from bayeswood.cards.learning.trends import Trends
from bayeswood.kernels.newton import Features
from bayeswood.schema.table import Table

TWIN_CORRELATION = 0.98  # of ranks
_ROUNDING = 1e-9


class CardConstraints:
    """`signs` says which way the one logit may move along each attribute; 0 is either.

    A line rests on a share of `least` or more of the `pool`. The attributes at `kept` need one.
    """

    def __init__(
        self,
        attributes: Sequence[BinnedAttribute],
        pool: Table,
        least: float,
        signs: Mapping[int, int],
        kept: Collection[int],
        trends: Trends,
    ) -> None:
        self.attributes, self.signs, self.kept, self.trends = attributes, signs, kept, trends
        self.least = max(least - _ROUNDING, _ROUNDING)
        self._shares = pool.weights / pool.weights.sum()
        self._twins = self._find_twins()
        self.is_possible = lru_cache(None)(self._is_possible)

    def sign(self, feature: Feature) -> int | None:
        """The sign that a feature's weight must have; 0 if either will do, None if neither."""
        if feature.ramp:
            return self.signs.get(feature.ramp.place, 0)
        signs = {
            self.signs.get(place, 0) * self.attributes[place].rise(bins)
            for place, bins in feature.conditions
        } - {0}
        return None if len(signs) > 1 else sum(signs)

    def required(self, features: Collection[Feature]) -> set[Feature]:
        """Each line that is the only one of a kept attribute."""
        own = ([f for f in features if f.places == (place,)] for place in self.kept)
        return {lines[0] for lines in own if len(lines) == 1}

    def is_uninformed(self, feature: Feature, features: Collection[Feature]) -> bool:
        """Whether the line names an attribute that says nothing alone, and is not kept."""
        return not all(
            place in self.kept or self.trends.is_informative(place, [feature, *features])
            for place in feature.places
        )

    def sawteeth(self, weights: Mapping[Feature, Floats]) -> Iterator[tuple[Feature, Feature]]:
        """Each step, and a slope that it meets and undoes."""
        for slope, ramp in ((f, f.ramp) for f in weights if f.ramp):
            attribute = self.attributes[ramp.place]
            assert isinstance(attribute, Numbers)
            for step in (f for f in weights if f.conditions and f.places == slope.places):
                marks = attribute.marks(step.conditions[0].bins)[: attribute.n_plain]
                rises = np.diff(marks.astype(int))[attribute.cuts_along(ramp)]
                if (rises * (weights[step] * weights[slope]).sum() < 0).any():
                    yield step, slope

    def barred(self, features: Collection[Feature]) -> Mask:
        """The attributes that nearly repeat one that the card has, and are not on it."""
        used = [place for feature in features for place in feature.places]
        barred = np.logical_or.reduce(self._twins[used])
        barred[[*used, *self.kept]] = False
        return barred

    def allowed_groups(self, place: int, marks: Mask, features: Collection[Feature]) -> Mask:
        """Which conditions, (conditions, bins), would add exactly one row, of enough weight."""
        attribute = self.attributes[place]
        groups = [f.conditions[0].bins for f in features if f.places == (place,) and not f.ramp]
        allowed, splits = np.ones(len(marks), bool), np.zeros(len(marks), int)
        for bins in groups:  # groups that nest, or stay apart, print as one row each
            shared = marks[:, sorted(bins)].sum(axis=1)
            allowed &= (shared == 0) | (shared == len(bins)) | (shared == marks.sum(axis=1))
        is_neutral = marks[:, sorted(attribute.neutral)].any(axis=1, keepdims=True)
        for atom in attribute.atoms(groups):
            shares = attribute.shares * attribute.marks(atom)
            # A range or a group must set real values apart: a neutral one is on neither side.
            rest = ~marks & (is_neutral | ~attribute.marks(attribute.neutral))
            inside, outside = (np.einsum("cb,b->c", side, shares) for side in (marks, rest))
            splits += (inside > 0) & (outside > 0)
            allowed &= (np.minimum(inside, outside) >= self.least) | (inside * outside == 0)
        return allowed & (splits == 1)

    def _is_possible(self, feature: Feature) -> bool:
        """The tests that are too slow to make of every candidate."""
        if feature.ramp:
            attribute = self.attributes[feature.ramp.place]
            return isinstance(attribute, Numbers) and bool(
                attribute.slopes(feature.ramp, self.least)
            )
        if len(feature.conditions) == 1:
            return True
        met = [
            self.attributes[p].marks(bins)[self.attributes[p].bins]
            for p, bins in feature.conditions
        ]
        are_twins = self._twins[np.ix_(feature.places, feature.places)].any()
        return not are_twins and self._shares[np.all(met, axis=0)].sum() >= self.least

    def _find_twins(self) -> Mask:
        ranks = [a.ranks * a.is_ordered for a in self.attributes]
        centred = (
            (each - (each * a.shares).sum()).astype(np.float32)[a.bins]
            for each, a in zip(ranks, self.attributes, strict=True)
        )
        products = Features(centred).gram(self._shares, 0, len(self._shares))
        squares = products.diagonal() + _ROUNDING
        twins = products**2 > TWIN_CORRELATION**2 * squares[:, None] * squares
        return twins & ~np.eye(len(twins), dtype=bool)


def no_line_for(attribute: BinnedAttribute, least: float) -> BayeswoodError:
    """The error for a kept attribute that no line can be written on."""
    name, rest = attribute.column.name, 1 - attribute.shares.max()
    if rest < _ROUNDING:
        return BayeswoodError(
            "keep cannot hold for {name!r}: every row has the same value, or lies between the "
            "same two of its cuts. Leave it out of keep, or change its cuts.",
            name=name,
        )
    return BayeswoodError(
        "keep and min_share cannot both hold for {name!r}: no line on it has {least:.2%} of "
        "the rows on each side. Leave it out of keep, or allow less, as in {min_share}.",
        name=name,
        least=least,
        min_share=Remedy("min_share", 0, of_method=True),
    )


def allowed_ramps(ends: Floats, ramps: Collection[Ramp]) -> Mask:
    """Which `ends`, shape (2, ramps), lie clear of the `ramps`, or would cut one of them in two."""
    low, high = ends
    allowed = np.ones(len(low), bool)
    for ramp in ramps:
        allowed &= (
            (high <= ramp.low) | (low >= ramp.high) | ((low == ramp.low) & (high < ramp.high))
        )
    return allowed
