"""The choice of a card's lines: a floating forward search, which also drops and joins lines."""

from collections.abc import Iterable, Iterator
from itertools import permutations
from typing import NamedTuple

from bayeswood.base.work import Advance
from bayeswood.cards.learning.candidates import Feature, Ramp
from bayeswood.cards.learning.constraints import CardConstraints, no_line_for
from bayeswood.cards.learning.gains import CandidateLine, Candidates
from bayeswood.cards.learning.regression import ROUGH, LogisticFit

LEAST_GAIN = 0.15  # in log loss, over all the rows
LEAST_GAIN_PER_ROW = 1e-4
# A line that a reader would doubt must gain this much: one that goes against its attribute's own
# trend or undoes a slope, and one on an attribute with no information value.
CONTRARY_GAIN, CONTRARY_GAIN_PER_ROW, UNINFORMED_GAIN = 8.0, 5e-4, 5.0
OVERSHOOT = 5  # lines past the limit, from which the search comes back
# Scoring every candidate is the costly step, so one scoring may add several lines (Minoux, 1978):
# those that promise this share of the best one's gain, while they keep so much of their promise.
MOST_AT_ONCE, NEAR_BEST, KEPT_PROMISE = 4, 0.5, 0.6
_LEAST_COST = 0.85  # a removal seldom costs less than this share of its estimate


class _Removal(NamedTuple):
    """`gone` give way to `new`, which is one fewer, and the loss should rise by `cost`."""

    cost: float
    gone: tuple[Feature, ...]
    new: tuple[Feature, ...] = ()


def least_gain(fit: LogisticFit) -> float:
    """What a line must gain to be worth reading."""
    return max(LEAST_GAIN, LEAST_GAIN_PER_ROW * float(fit.soft_labels.rows.weights.sum()))


class CardSearch:
    """`best` holds the best fit seen with each number of lines."""

    def __init__(
        self, start: LogisticFit, candidates: Candidates, constraints: CardConstraints
    ) -> None:
        self._candidates, self._constraints = candidates, constraints
        self._least, self._failed = least_gain(start), set[Feature]()
        n_rows = float(start.soft_labels.rows.weights.sum())
        self._contrary_gain = max(CONTRARY_GAIN, CONTRARY_GAIN_PER_ROW * n_rows)
        fit = start
        for place in constraints.kept:
            if all(feature.places != (place,) for feature in fit.features):
                offers = candidates.offers(fit, only=place)
                offer = next((o for o in offers if constraints.is_possible(o.feature)), None)
                if offer is None:
                    raise no_line_for(constraints.attributes[place], constraints.least)
                fit = self._with(fit, offer.feature)
        self.best = {_size(fit): fit}

    def run(self, lines: int, advance: Advance) -> None:
        """Search up to `lines`, and call `advance` with each share of the work that is done."""
        (fit,) = self.best.values()
        most, done = lines + OVERSHOOT, 0
        for step in range(4 * most):
            if _size(fit) >= most or not (offers := self._offers(fit, thorough=step == 0)):
                break
            fit = self._extended(fit, offers, most)
            advance(max(_size(fit) - done, 0) / most)
            done = max(done, _size(fit))
        for size in range(max(self.best), lines, -1):
            if size in self.best and (smaller := self._without_one(self.best[size])):
                self._record(smaller)

    def _extended(self, scored: LogisticFit, offers: list[CandidateLine], most: int) -> LogisticFit:
        """The fit with the first of its offers that gains, and those after it that still hold."""
        others = iter(offers)
        for first in others:
            fit = self._with(scored, first.feature)
            if (gain := scored.loss - fit.loss) >= self._least / 2:
                break
            self._failed.add(first.feature)
        else:
            return scored
        fit, kept = self._pruned(fit), KEPT_PROMISE * min(gain / first.gain, 1)
        for promise, feature, _ in others:
            is_stale = self._constraints.barred(fit.features)
            is_stale[[at for f in {*fit.features} ^ {*scored.features} for at in f.places]] = True
            if _size(fit) < most and not is_stale[list(feature.places)].any():
                larger = self._with(fit, feature)
                if fit.loss - larger.loss < max(kept * promise, self._least / 2):
                    break
                fit = self._pruned(larger)
        return fit

    def _pruned(self, fit: LogisticFit) -> LogisticFit:
        """Lines leave for as long as that gives the best fit of its size."""
        self._record(fit)
        while (smaller := self._without_one(fit, promising=True)) and self._record(smaller):
            fit = smaller
        return fit

    def _offers(self, fit: LogisticFit, thorough: bool) -> list[CandidateLine]:
        """The best line, and those on other attributes that come near it."""
        found: list[CandidateLine] = []
        least, taken = self._least, set[int]()
        for offer in self._candidates.offers(fit, thorough=thorough):
            feature = offer.feature
            if offer.gain < least or len(found) == MOST_AT_ONCE:
                break
            if (
                taken.isdisjoint(feature.places)
                and not self._is_doubtful(fit, feature, offer.way, offer.gain)
                and feature not in self._failed
                and self._constraints.is_possible(feature)
            ):
                found.append(offer)
                taken.update(feature.places)
                least = max(least, NEAR_BEST * offer.gain)
        return found if found or thorough else self._offers(fit, True)

    def _is_doubtful(self, fit: LogisticFit, feature: Feature, way: float, gain: float) -> bool:
        """Whether the line gains too little for how odd it looks."""
        is_free = not self._candidates.terms(feature).sign  # or the user chose its way
        if (
            is_free
            and gain < self._contrary_gain
            and self._constraints.trends.is_opposed(feature, way, fit.features)
        ):
            return True
        return gain < UNINFORMED_GAIN and self._constraints.is_uninformed(feature, fit.features)

    def _record(self, fit: LogisticFit) -> bool:
        is_best = self._beats(fit.loss, _size(fit))
        if is_best:
            self.best[_size(fit)] = fit
        return is_best

    def _beats(self, loss: float, size: int) -> bool:
        return size not in self.best or loss < self.best[size].loss - self._least

    def _with(self, fit: LogisticFit, feature: Feature) -> LogisticFit:
        """A ramp that starts where another does cuts it in two, so that slopes never overlap."""
        new = feature.ramp
        for old in (each.ramp for each in fit.features if each.ramp):
            if new and old[:2] == new[:2]:
                rest = Feature(ramp=old._replace(low=new.high))
                if not self._constraints.is_possible(rest):
                    return fit
                return self._changed(fit, [Feature(ramp=old)], [feature, rest])
        return self._changed(fit, (), [feature])

    def _changed(
        self, fit: LogisticFit, gone: Iterable[Feature], new: Iterable[Feature]
    ) -> LogisticFit:
        """The refit. Lines that are then forbidden or doubtful leave, one at a time."""
        columns = dict(fit.columns)
        for feature in gone:
            del columns[feature]
        columns |= {feature: self._candidates.values(feature) for feature in new}
        fit = fit.refitted(columns, tolerance=ROUGH)
        unwanted = next(self._unwanted(fit), None)
        return fit if unwanted is None else self._changed(fit, [unwanted], ())

    def _unwanted(self, fit: LogisticFit) -> Iterator[Feature]:
        weights = dict(zip(fit.features, fit.weights.T, strict=True))
        required = self._constraints.required(fit.features)
        free = [f for f in fit.features[1:] if f not in required]
        yield from (f for f in free if weights[f][0] * (self._candidates.terms(f).sign or 0) < 0)
        gains = dict(zip(fit.features, fit.gains.round(6).tolist(), strict=True))
        teeth = {min(pair, key=gains.__getitem__) for pair in self._constraints.sawteeth(weights)}
        for feature in sorted(free, key=gains.__getitem__):
            is_tooth = feature in teeth and gains[feature] < self._contrary_gain
            if is_tooth or self._is_doubtful(fit, feature, weights[feature][0], gains[feature]):
                yield feature

    def _without_one(self, fit: LogisticFit, promising: bool = False) -> LogisticFit | None:
        """The fit less its weakest line; if `promising`, only if it may be the best of its size."""
        removals = sorted(self._removals(fit), key=lambda each: round(each.cost / self._least, 4))
        for removal in removals:
            least_cost = _LEAST_COST * fit.coupling * removal.cost
            if promising and not self._beats(fit.loss + least_cost, _size(fit) - 1):
                return None
            if not (promising and removal.gone == (fit.features[-1],)):
                return self._changed(fit, removal.gone, removal.new)
        return None

    def _removals(self, fit: LogisticFit) -> Iterator[_Removal]:
        """Each line that may go, and each two slopes that may become one."""
        weights, covariances = fit.weights, fit.covariances
        required = self._constraints.required(fit.features)
        for feature, cost in zip(fit.features[1:], fit.gains[1:].tolist(), strict=True):
            if feature not in required:
                yield _Removal(cost / self._candidates.terms(feature).charge, (feature,))
        ramps = [(at, feature.ramp) for at, feature in enumerate(fit.features) if feature.ramp]
        for (a, first), (b, second) in permutations(ramps, 2):
            if (first.place, first.high) == (second.place, second.low):
                joined = Feature(ramp=Ramp(first.place, first.low, second.high))
                ratio = (first.high - first.low) / (second.high - second.low)
                variances = covariances[:, a, a] + ratio * (
                    ratio * covariances[:, b, b] - 2 * covariances[:, a, b]
                )
                cost = ((weights[:, a] - ratio * weights[:, b]) ** 2 / variances).sum() / 2
                if self._constraints.is_possible(joined):
                    yield _Removal(float(cost), (fit.features[a], fit.features[b]), (joined,))


def _size(fit: LogisticFit) -> int:
    return len(fit.features) - 1
