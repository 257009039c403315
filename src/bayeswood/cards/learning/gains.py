"""How much each line that could be added would lower the loss."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache, lru_cache, reduce
from itertools import chain
from typing import NamedTuple

import numpy as np

from bayeswood.base.arrays import Floats, Mask
from bayeswood.base.work import parallel_map
from bayeswood.cards.learning.averages import mean_of_known
from bayeswood.cards.learning.candidates import (
    MOST_IN_GROUP,
    RANGE_CHARGE,
    BinCodes,
    BinCondition,
    BinSet,
    Feature,
    Numbers,
)
from bayeswood.cards.learning.constraints import CardConstraints, allowed_ramps
from bayeswood.cards.learning.distillation import SoftLabels
from bayeswood.cards.learning.options import CardOptions
from bayeswood.cards.learning.regression import RIDGE, LogisticFit, Values, ridge_of
from bayeswood.kernels.card_gains import (
    best_splits,
    candidate_sums,
    histograms,
    masked_sums,
)

RULE_CHARGE = 1.2  # for each condition after the first
RULE_TOLL = 0.4  # in log loss over all the rows: a rule must do more than a plain line
LEAST_NOVELTY = 0.1  # of a rule's variance; one that others nearly repeat would cancel with them
SCREENED = 8  # attributes whose conditions are extended in one step
NEW_SPLITS = 30
KEPT_RULES = 40
_SHRINKAGE = 5.0  # rows that pull a level's mean target towards the overall one


class CandidateLine(NamedTuple):
    """A feature, and its gain after the charge for its length, and the way its weight would go."""

    gain: float
    feature: Feature
    way: float


class Terms(NamedTuple):
    """What a feature is held to. Its gain is divided by `charge`, for the effort of reading it."""

    ridge: float
    charge: float
    sign: int | None


class _Singles:
    """The lines on one attribute alone: its conditions, then its ramps."""

    def __init__(
        self, constraints: CardConstraints, place: int, means: Floats, slopes: bool
    ) -> None:
        self._constraints, self._place = constraints, place
        attribute = constraints.attributes[place]
        groups = attribute.groups(means)
        self._marks = np.array(list(map(attribute.marks, groups))).reshape(-1, attribute.size)
        self.features = [Feature((BinCondition(place, bins),)) for bins in groups]
        self.heights, ramps = self._marks.astype(float), []
        if slopes and isinstance(attribute, Numbers) and (ramps := attribute.ramps()):
            self.heights = np.vstack([self.heights, *map(attribute.heights, ramps)])
            self.features += [Feature(ramp=ramp) for ramp in ramps]
        if attribute.share(attribute.neutral):
            for feature, heights in zip(self.features, self.heights, strict=True):
                unknown = attribute.unknown(feature)
                heights[unknown] = mean_of_known(heights, attribute.shares, unknown)
        self._ends = np.array([(ramp.low, ramp.high) for ramp in ramps]).reshape(-1, 2).T
        self.allowed = lru_cache(4)(self._allowed)

    def _allowed(self, features: frozenset[Feature]) -> Mask:
        groups = self._constraints.allowed_groups(self._place, self._marks, features)
        return np.append(groups, allowed_ramps(self._ends, [f.ramp for f in features if f.ramp]))


class Candidates:
    """Every line on one attribute, and a changing shortlist of rules.

    A feature f gains (Σ g f)² / 2 (d + ridge), where d is the part of Σ h f² that the features in
    use do not explain: the Schur complement of their Hessian.
    """

    def __init__(
        self, soft_labels: SoftLabels, constraints: CardConstraints, options: CardOptions
    ) -> None:
        self._constraints, self._max_conditions = constraints, options.max_conditions
        self._attributes = attributes = constraints.attributes
        self._bins = np.array([attribute.bins_of(soft_labels.rows) for attribute in attributes])
        self._offsets = np.cumsum([0, *(attribute.size for attribute in attributes)], dtype=np.intp)
        self._weights = soft_labels.rows.weights
        self._no_groups = np.zeros(len(soft_labels.rows), np.uint8)
        self._n_logits = len(soft_labels.targets) if len(soft_labels.targets) > 2 else 1
        self._singles = [
            _Singles(constraints, place, self._mean_targets(soft_labels, place), options.slopes)
            for place in range(len(attributes))
        ]
        self._features = [feature for singles in self._singles for feature in singles.features]
        self._places = np.arange(len(attributes)).repeat([len(s.features) for s in self._singles])
        self._charge = cache(lambda place, bins: attributes[place].charge(bins))
        self.terms = cache(self._terms_of)
        self._terms = self._all_terms(self._features)
        entries = [np.nonzero(singles.heights) for singles in self._singles]
        self._matrix = (
            np.cumsum([0, *np.concatenate([(s.heights != 0).sum(1) for s in self._singles])]),
            np.concatenate(
                [bins + at for (_, bins), at in zip(entries, self._offsets, strict=False)]
            ),
            np.concatenate([s.heights[at] for s, at in zip(self._singles, entries, strict=True)]),
        )
        self._rules: list[Feature] = []
        self._turn = 0
        self._family = lru_cache(500)(self._family_of)
        self._meets = lru_cache(2000)(self._meeting)

    def values(self, feature: Feature) -> Values:
        """A feature on the softly labelled rows. A ramp is taken at the mean of each bin."""
        if feature.ramp is None:
            return self.completed(feature, self.met(feature))[0]
        attribute = self._attributes[feature.ramp.place]
        assert isinstance(attribute, Numbers)
        heights = attribute.heights(feature.ramp).astype(np.float32)
        return self.completed(feature, heights[self._bins[attribute.place]])[0]

    def met(self, feature: Feature) -> Values:
        """1 for each row that meets all the conditions."""
        return self._mask(feature).astype(np.float32)

    def completed(self, feature: Feature, values: Values) -> tuple[Values, dict[int, float]]:
        """The values, with their mean added for each neutral bin; and those means, by place."""
        result, means = values, {}
        for attribute in (self._attributes[place] for place in feature.places):
            if attribute.share(attribute.neutral):
                unknown = attribute.unknown(feature)[self._bins[attribute.place]]
                means[attribute.place] = mean = mean_of_known(values, self._weights, unknown)
                result = result + np.float32(mean) * unknown
        return result, means

    def _terms_of(self, feature: Feature) -> Terms:
        charge = RULE_CHARGE ** (len(feature.places) - 1)
        for place, bins in feature.conditions:
            attribute = self._attributes[place]
            is_list_in_rule = len(feature.places) > 1 and not attribute.is_ordered
            charge *= self._charge(place, bins) ** (1 + is_list_in_rule)
        return Terms(ridge_of(feature, self._n_logits), charge, self._constraints.sign(feature))

    def offers(
        self, fit: LogisticFit, only: int | None = None, thorough: bool = False
    ) -> Iterator[CandidateLine]:
        """The lines that may be added, best first. `only` asks for any on that one attribute."""
        barred = self._constraints.barred(fit.features)
        # A list of words is as much as one line can hold.
        are_lists = [len(each.column.words) > 1 for each in self._constraints.attributes]
        residuals, rules = fit.residuals(), []
        if only is None:
            rules = self._shortlist(fit, residuals, barred | are_lists, thorough)
        masks = np.array(list(map(self._mask, rules)), np.uint8).reshape(-1, len(self._weights))
        sums = np.array(
            parallel_map(
                lambda k: self._sums(fit, k, residuals[k], masks),
                range(fit.n_logits),
                (fit.n_logits > 1) * self._bins.size,
            )
        )
        slopes, squares, explained = sums.swapaxes(0, 1)
        ridges, charges, signs = np.hstack([self._terms, self._all_terms(rules)])
        new = (squares - explained).clip(0)
        gains = (slopes**2 / (new + ridges)).sum(axis=0) / 2 / charges
        gains[len(self._places) :] -= RULE_TOLL
        allowed = np.ones(len(gains), bool)
        own = defaultdict(set)
        for feature in fit.features:
            own[feature.places].add(feature)
        allowed[: len(self._places)] = ~barred[self._places] & np.concatenate(
            [each.allowed(frozenset(own[place,])) for place, each in enumerate(self._singles)]
        )
        if only is not None:
            allowed &= self._places == only
            gains = np.where(signs * slopes[0] < 0, -gains, gains)
        else:
            allowed &= signs * slopes[0] >= 0
            spread = (squares * (1 - squares / fit.hessians.grams[:, 0, :1])).sum(axis=0)
            allowed[len(self._places) :] &= (new.sum(axis=0) > LEAST_NOVELTY * spread)[
                len(self._places) :
            ]
        # Rounded, gains that differ only by the order of their sums tie, and the first wins.
        ranked = np.flatnonzero(allowed)[np.argsort(-_rounded(gains[allowed]), kind="stable")]
        features = self._features + rules
        if rules:
            self._rules = [features[at] for at in ranked[ranked >= len(self._places)][:KEPT_RULES]]
        return (CandidateLine(float(gains[at]), features[at], slopes[0, at]) for at in ranked)

    def _sums(self, fit: LogisticFit, k: int, residuals: Floats, masks: BinCodes) -> Floats:
        values = fit.matrix.weighted_rows(residuals, fit.hessians.variances[k])
        by_bin = histograms(self._bins, self._offsets, self._no_groups, 1, values)[0]
        each = np.arange(len(masks) + 1)
        return np.hstack(
            [
                candidate_sums(*self._matrix, by_bin, fit.factors[k]),
                candidate_sums(
                    each, each, np.ones(len(each)), masked_sums(masks, values), fit.factors[k]
                ),
            ]
        )

    def _all_terms(self, features: Sequence[Feature]) -> Floats:
        return np.fromiter(chain.from_iterable(map(self.terms, features)), float).reshape(-1, 3).T

    def _mean_targets(self, soft_labels: SoftLabels, place: int) -> Floats:
        bins, size, weights = (
            self._bins[place],
            self._attributes[place].size,
            soft_labels.rows.weights,
        )
        sums = np.array(
            [np.bincount(bins, weights * t, size) for t in soft_labels.targets[-self._n_logits :]]
        )
        overall = sums.sum(axis=1, keepdims=True) / weights.sum()
        return ((sums + _SHRINKAGE * overall) / (np.bincount(bins, weights, size) + _SHRINKAGE)).T

    def _meeting(self, condition: BinCondition) -> Mask:
        marks = self._attributes[condition.place].marks(condition.bins)
        return marks.take(self._bins[condition.place])

    def _mask(self, feature: Feature) -> Mask:
        return reduce(np.logical_and, map(self._meets, feature.conditions))

    def _shortlist(
        self, fit: LogisticFit, residuals: Floats, barred: Mask, thorough: bool
    ) -> list[Feature]:
        """The best rules of the last step, and the best splits inside some parents."""
        if self._max_conditions == 1:
            return []
        n_logits, weights = fit.n_logits, fit.soft_labels.rows.weights
        values = np.zeros((len(weights), n_logits // 2 * 4 + 4), np.float32)
        values[:, : 2 * n_logits + 1] = np.vstack([residuals, fit.hessians.variances, weights]).T
        least = self._constraints.least * weights.sum()
        n_plain = np.array([a.n_plain for a in self._attributes], np.intp) * ~barred
        is_ordered = np.array([a.is_ordered for a in self._attributes], np.uint8)
        is_free = np.array([a.place not in self._constraints.signs for a in self._attributes])

        def screen(family: "_Family") -> tuple[Floats, np.ndarray]:
            sums = histograms(
                self._bins, self._offsets, family.groups, family.members.shape[1], values
            )
            own = n_plain.copy()
            own[[place for place, _ in family.parents[0]]] = 0
            return best_splits(
                sums,
                family.members,
                self._offsets,
                own,
                is_ordered,
                is_ordered * is_free,
                RANGE_CHARGE,
                n_logits,
                RIDGE,
                least,
                MOST_IN_GROUP,
            )

        families = list(self._families(fit.features, barred, thorough))
        found = parallel_map(screen, families, len(families) * self._bins.size * n_logits / 20)
        rules = list(self._rules)
        if found:
            parents = [parent for family in families for parent in family.parents]
            gains, sides = (np.concatenate(parts) for parts in zip(*found, strict=True))
            best = np.argsort(-_rounded(gains), axis=None, kind="stable")[
                : NEW_SPLITS * (1 + thorough)
            ]
            for parent, place in (
                divmod(at, len(n_plain)) for at in best[gains.flat[best] > 0].tolist()
            ):
                side = sides[parent, self._offsets[place] : self._offsets[place + 1]]
                for bins in self._with_opposites(place, [frozenset(np.flatnonzero(side).tolist())]):
                    both = sorted(
                        [*parents[parent], BinCondition(place, bins)], key=lambda c: c.place
                    )
                    rules.append(Feature(tuple(both)))
        return [
            rule
            for rule in dict.fromkeys(rules)
            if rule not in fit.columns
            and not any(barred[place] for place in rule.places)
            and self.terms(rule).sign is not None
        ]

    def _with_opposites(self, place: int, groups: Iterable[BinSet]) -> list[BinSet]:
        """Those of the groups and their opposites that a rule can name."""
        attribute = self._attributes[place]
        both = dict.fromkeys(side for bins in groups for side in (bins, attribute.plain - bins))
        return [
            bins
            for bins in both
            if bins and bins < attribute.plain and self._charge(place, bins) < np.inf
        ]

    def _families(
        self, features: Collection[Feature], barred: Mask, thorough: bool
    ) -> Iterator["_Family"]:
        """The attributes take turns as parents, and those of the newest line always do."""
        places = np.flatnonzero(~barred).tolist()
        if not thorough and len(places) > SCREENED:
            turns = [places[(self._turn + at) % len(places)] for at in range(SCREENED)]
            places, self._turn = sorted({*turns, *list(features)[-1].places}), self._turn + SCREENED
        conditions = [condition for feature in features for condition in feature.conditions]
        for place in places:
            own = tuple(bins for at, bins in conditions if at == place)
            yield from self._family(place, own)
        for rule in (f for f in features if 1 < len(f.conditions) < self._max_conditions):
            yield _Family(
                [rule.conditions], self._mask(rule).view(np.uint8), np.array([[0, 1]], np.uint8)
            )

    def _family_of(self, place: int, in_use: tuple[BinSet, ...]) -> list["_Family"]:
        attribute = self._attributes[place]
        if not (parents := self._with_opposites(place, [*in_use, *attribute.parents()])):
            return []
        atoms, groups = attribute.atoms(parents), np.empty(attribute.size, np.uint8)
        for number, atom in enumerate(atoms):
            groups[list(atom)] = number
        return [
            _Family(
                [(BinCondition(place, bins),) for bins in parents],
                groups.take(self._bins[place]),
                np.array([[atom <= bins for atom in atoms] for bins in parents], np.uint8),
            )
        ]


class _Family(NamedTuple):
    """Parents that one pass serves. Each row is in a group, and each parent has some `members`."""

    parents: list[tuple[BinCondition, ...]]
    groups: np.ndarray
    members: np.ndarray


def _rounded(gains: Floats) -> Floats:
    return (gains / (np.abs(gains).max(initial=0) or 1)).round(5)
