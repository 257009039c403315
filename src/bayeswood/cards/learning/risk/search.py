"""The choice of a risk score's items and of their whole points.

A beam search and swaps (as in FasterRisk: Liu, Zhong, Li, Seltzer and Rudin, 2022), but on the
quadratic that the log loss is near the last fit, so that no candidate needs a regression.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.base.work import check_cancelled
from bayeswood.cards.learning.risk.items import Items
from bayeswood.kernels.newton import inverse_factor
from bayeswood.stats.ridge import ridge_path

BEAM = 6
RIDGE = 1.0
LEAST_GAIN, LEAST_GAIN_PER_ROW = 0.05, 2e-4  # in log loss, for an item to be worth asking
POINT_CHARGE = 0.02  # as a share of that: smaller numbers are easier to add
_ROUNDS = 4
_ENOUGH = 1e-7  # in log loss per row

Chosen = tuple[int, ...]  # rising places among the items


class _Fit(NamedTuple):
    """`worth` is what the items gain less what they are charged. `offers` is that of each other."""

    chosen: Chosen
    weights: Floats
    worth: float
    offers: Floats


class _Quadratic:
    """The log loss near some log odds of the rows, with the constant fitted."""

    def __init__(self, items: Items, scores: Floats, prices: Floats) -> None:
        self._items, self._prices = items, prices
        risks = (1 + np.tanh(scores.clip(-15, 15) / 2)) / 2
        self._variances = items.weights * risks * (1 - risks)
        self._total, self._sums = self._variances.sum(), items.sums(self._variances)
        pulls = self._variances * scores + items.weights * (items.risks - risks)
        self.slopes = items.sums(pulls) - self._sums * pulls.sum() / self._total
        self._diagonal = self._sums * (1 - self._sums / self._total) + RIDGE
        self.products, self.fit = cache(self._products), cache(self._fit)

    def _products(self, item: int) -> Floats:
        shared = self._items.sums(self._variances, self._items.holds(item))
        return shared - self._sums * self._sums[item] / self._total

    def _fit(self, chosen: Chosen) -> _Fit:
        at = list(chosen)
        products = np.array(list(map(self.products, at))).reshape(len(at), len(self.slopes))
        factor = inverse_factor(np.ascontiguousarray(products[:, at]) + RIDGE * np.eye(len(at)))
        basis = np.einsum("ab,bc->ac", factor, products)
        along = np.einsum("ab,b->a", factor, self.slopes[at])
        left = self.slopes - np.einsum("a,ac->c", along, basis)
        room = np.maximum(self._diagonal - np.einsum("ac,ac->c", basis, basis), RIDGE)
        offers = left * np.abs(left) / room / 2 - self._prices
        for item in chosen:
            offers[self._items.clashes(item)] = -np.inf
        worth = float((along**2).sum() / 2 - self._prices[at].sum())
        weights = np.einsum("ab,a->b", factor, along)
        return _Fit(chosen, weights, round(worth, 7), offers.round(7))


class ScoreSearch:
    """Each attribute at the `kept` places gets an item."""

    def __init__(self, items: Items, kept: Collection[int]) -> None:
        self._items, self._kept, n_rows = items, kept, float(items.weights.sum())
        self._least = max(LEAST_GAIN, LEAST_GAIN_PER_ROW * n_rows)
        self._prices = self._least * items.charges**4
        self._exact = cache(self._exact_fit)

    def gain(self, chosen: Chosen) -> float:
        """By how much the items lower the log loss of the soft labels."""
        return self._exact(())[0] - self._exact(chosen)[0]

    def best(self, most: int) -> Chosen:
        """Each round searches near the fit of the round before."""
        found: list[Chosen] = []
        for _ in range(_ROUNDS):
            near = self._near(found[-1] if found else ())
            starts = [self._beam(near, most), *map(near.fit, found[-1:])]
            fits = [self._swapped(near, fit, most) for fit in starts]
            if (chosen := max(fits, key=lambda fit: fit.worth).chosen) in found:
                break
            found.append(chosen)
        return max(found, key=lambda c: round(self.gain(c) - self._prices[list(c)].sum(), 7))

    def points(self, chosen: Chosen, most: int) -> list[int]:
        """The best rounding of the weights at any scale, then moved by single points."""
        near, at = self._near(chosen), list(chosen)
        products = np.array([near.products(item)[at] for item in at]) + RIDGE * np.eye(len(at))
        floors = np.zeros(len(at))
        weights = near.fit(chosen).weights
        for place in self._kept:
            floors[np.where(self._items.places[at] == place, weights, -np.inf).argmax()] = 1

        def best_of(tried: Floats) -> Floats:
            tried = tried.round().clip(floors, most)
            spreads = np.einsum("ta,ta->t", np.einsum("tb,ab->ta", tried, products), tried)
            along = np.einsum("ta,a->t", tried, near.slopes[at])
            worths = along * np.abs(along) / np.maximum(spreads, 1e-300) / 2
            worths -= POINT_CHARGE * self._least * tried.sum(axis=1)
            return tried[worths.round(7).argmax()]

        tops = np.arange(1, most + 0.5, max(0.1, most / 200))[:, None] + 1e-6
        points = best_of(tops * weights / max(weights.max(), 1e-9))
        moves = np.vstack([np.zeros(len(at)), np.eye(len(at)), -np.eye(len(at))])
        while ((moved := best_of(points + moves)) != points).any():
            points = moved
        whole = points.astype(np.int64)
        return (whole // max(np.gcd.reduce(whole), 1)).tolist()

    def _near(self, chosen: Chosen) -> _Quadratic:
        return _Quadratic(self._items, self._exact(chosen)[1], self._prices)

    def _exact_fit(self, chosen: Chosen) -> tuple[float, Floats]:
        """The log loss, and the log odds of each row."""
        items = self._items
        columns = [items.holds(item).astype(np.float32) for item in chosen]
        enough = _ENOUGH * items.weights.sum()
        (fit,) = ridge_path(columns, items.risks[None], items.weights, [RIDGE], enough)
        scores = np.einsum("c,cn->n", fit.weights[0], [np.ones(len(items.risks)), *columns])
        losses = np.logaddexp(0, scores) - items.risks * scores
        return float((items.weights * losses).sum()), scores

    def _beam(self, near: _Quadratic, most: int) -> _Fit:
        beam = [near.fit(())]
        for place in self._kept:
            offers = np.where(self._items.places == place, beam[0].offers, -np.inf)
            beam = [near.fit(_with(beam[0].chosen, int(offers.argmax())))]
        best = beam[0]
        for _ in range(most - len(self._kept)):
            check_cancelled()
            larger = [each for fit in beam for each in self._extensions(fit)]
            if not (beam := self._first_sound(near, larger, BEAM)):
                break
            best = max(best, beam[0], key=lambda fit: fit.worth)
        return best

    def _swapped(self, near: _Quadratic, fit: _Fit, most: int) -> _Fit:
        """Drop, swap or add one item while that helps."""
        while True:
            fewer = [near.fit(tuple(i for i in fit.chosen if i != item)) for item in fit.chosen]
            tried = [(each.worth, each.chosen) for each in fewer]
            for each in [*fewer, fit] if len(fit.chosen) < most else fewer:
                tried += self._extensions(each)
            better = self._first_sound(near, [t for t in tried if t[0] > fit.worth + 1e-5], 1)
            if not better:
                return fit
            (fit,) = better

    def _extensions(self, fit: _Fit) -> Iterator[tuple[float, Chosen]]:
        """With the best item of each of the best attributes, and what that would be worth."""
        order = np.argsort(-fit.offers, kind="stable")
        firsts = np.sort(np.unique(self._items.places[order], return_index=True)[1])
        for item in order[firsts[:BEAM]].tolist():
            if fit.offers[item] > -self._least:
                yield round(fit.worth + fit.offers[item], 6), _with(fit.chosen, item)

    def _first_sound(
        self, near: _Quadratic, tried: Iterable[tuple[float, Chosen]], n_wanted: int
    ) -> list[_Fit]:
        """The best in which every kept attribute has an item, and every other item adds risk."""
        found: list[_Fit] = []
        for chosen in dict.fromkeys(chosen for _, chosen in sorted(tried, reverse=True)):
            places = self._items.places[list(chosen)].tolist()
            if len(found) < n_wanted and {*self._kept} <= {*places}:
                fit = near.fit(chosen)
                falling = (p for p, weight in zip(places, fit.weights, strict=True) if weight <= 0)
                if all(place in self._kept and places.count(place) == 1 for place in falling):
                    found.append(fit)
        return found


def _with(chosen: Sequence[int], item: int) -> Chosen:
    return tuple(sorted((*chosen, item)))
