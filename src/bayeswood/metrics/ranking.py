"""Rows in the order of their scores, and the bands and cut-offs that are read off that order."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from bayeswood.base.arrays import Floats, Ints, sorted_set
from bayeswood.cards.model.scale import Scale
from bayeswood.metrics.intervals import ratio
from bayeswood.metrics.roc import ThresholdCurve, threshold_curve
from bayeswood.metrics.tally import crossed, equal_bands

OTHER, EVENT, UNKNOWN = range(3)  # a row's outcome
N_BANDS, N_CUTOFFS = 10, 20
_DROPPED_BITS = 13  # of the odds, as a float32: what is left is right to a thousandth
_TINY = 1e-300


@dataclass(frozen=True, eq=False)
class Ranking:
    """Sums at each of the rising `keys`, which are the scores, or else their rounded odds.

    `sums` has the weight of each outcome, then the weighted scores, and then, for survey weights,
    the squared weights of each outcome.
    """

    keys: Floats
    sums: Floats
    is_rounded: bool

    def __add__(self, other: "Ranking") -> "Ranking":
        both = np.append(self.keys, other.keys)
        order = both.argsort(kind="stable")  # which merges two sorted runs in one pass
        starts = np.flatnonzero(np.append(True, np.diff(both[order])))
        keys, sums = both[order[starts]], np.hstack([self.sums, other.sums]).take(order, axis=1)
        sums = np.add.reduceat(sums, starts, axis=1)
        return Ranking(keys, sums, self.is_rounded)

    def __truediv__(self, mean_weight: float) -> "Ranking":
        powers = np.where(np.arange(len(self.sums)) < 4, 1, 2)[:, None]
        return Ranking(self.keys, self.sums / mean_weight**powers, self.is_rounded)

    @cached_property
    def scores(self) -> Floats:
        """The probability of the event at each key."""
        if not self.is_rounded:
            return self.keys
        return np.minimum(self.sums[3] / self.sums[:3].sum(axis=0), 1)

    @property
    def counts(self) -> Floats:
        """The weights of the two known outcomes, as `roc` takes them."""
        return self.sums[:2]

    @property
    def squares(self) -> Floats | None:
        return self.sums[4:6] if len(self.sums) > 4 else None

    @cached_property
    def has_outcomes(self) -> bool:
        return bool(self.counts.any())

    @cached_property
    def weights(self) -> Floats:
        """Of the rows whose outcome is known; if there are none, of all the rows."""
        return self.counts.sum(axis=0) if self.has_outcomes else self.sums[UNKNOWN]

    def curve(self) -> ThresholdCurve:
        return threshold_curve(self.counts)


def ranking_of(
    scores: Floats, outcomes: Ints, weights: Floats, is_rounded: bool, is_survey: bool
) -> Ranking:
    """Rounding bounds the size of the result, and needs no sorting."""
    keys: Any = scores
    if is_rounded:
        # The leading bits of a positive float rise with its logarithm.
        with np.errstate(divide="ignore"):
            odds = np.divide(scores, 1 - scores, out=np.empty(len(scores), np.float32))
        keys = np.abs(odds, out=odds).view(np.int32)
        keys >>= _DROPPED_BITS
    if is_rounded and (size := int(keys.max() - (first := keys.min())) + 1) < 4 * len(keys):
        keys, places = first + np.arange(size), keys - first
    else:
        keys, places = np.unique(keys, return_inverse=True)

    def by_outcome(values: Floats) -> Floats:
        return crossed(outcomes, places, values, (3, len(keys)))

    parts = [by_outcome(weights), by_outcome(weights * scores).sum(axis=0)]
    sums = np.vstack([*parts, by_outcome(weights**2)] if is_survey else parts)
    used = sums[:3].any(axis=0)
    return Ranking(keys[used], sums[:, used], is_rounded)


def _log_odds(probabilities: Floats) -> Floats:
    return np.log(np.maximum(probabilities, _TINY) / np.maximum(1 - probabilities, 2**-54))


class Band(NamedTuple):
    """Rows whose probabilities run from `low` to `high`, and whose scores, if any, likewise.

    `predicted` is their mean probability, and `observed` the share for which it came true.
    """

    low: float
    high: float
    lowest_score: int | None
    highest_score: int | None
    rows: float
    predicted: float
    observed: float | None


class Cutoff(NamedTuple):
    """Accepting rows with at least `score`, or at most this `probability` of the bad class.

    Where points are for the bad class, as on a risk score, it is the rows below `score`.
    `bad_rate` is among the accepted rows, `bad_declined` is a share of all the bad rows, and `cost`
    is the mean over all the rows.
    """

    score: float | None
    probability: float
    accepted: float
    predicted_bad_rate: float
    bad_rate: float | None
    bad_declined: float | None
    cost: float | None


class CutPoints:
    """A ranking where it can be cut: between whole points of a `scale`, or else between scores.

    It can be cut at the `cutoff` too. The points rise with the event if they `are_for_event`.
    """

    def __init__(
        self,
        ranking: Ranking,
        scale: Scale | None,
        cutoff: float | None = None,
        are_for_event: bool = False,
    ) -> None:
        self._cutoff, self._are_for_event = cutoff, are_for_event
        used = ranking.weights > 0
        scores, weights = ranking.scores[used], ranking.weights[used]
        self._has_outcomes, self._points = ranking.has_outcomes, None
        starts = np.arange(len(scores))
        if scale is not None:
            log_odds = _log_odds(scores) if are_for_event else -_log_odds(scores)
            exact = scale.points + (log_odds - math.log(scale.odds)) / scale.unit
            # A card's points are whole, and come back from its probabilities a hair off.
            points = np.floor(exact := exact.round(5))
            if self._cutoff is not None:
                points[(points < self._cutoff) & (exact >= self._cutoff)] = self._cutoff
            starts = np.flatnonzero(np.diff(points, prepend=np.inf))
            self._points = points[starts]
        self._lows, self._highs = scores[starts], scores[np.append(starts[1:], len(scores)) - 1]
        sums = [weights, weights * scores, ranking.sums[EVENT, used]]
        self._sums: Floats = np.add.reduceat(sums, starts, axis=1)

    def bands(self) -> list[Band]:
        """Of about equal weight, from the lowest probability up. Ties stay in one band."""
        sizes = self._sums[0]
        numbers = equal_bands(sizes, N_BANDS)
        starts = np.flatnonzero(np.diff(numbers, prepend=-1))
        ends, sums = np.append(starts[1:], len(sizes)) - 1, np.add.reduceat(self._sums, starts, 1)
        return [
            Band(
                float(self._lows[first]),
                float(self._highs[last]),
                self._score(first if self._are_for_event else last),
                self._score(last if self._are_for_event else first),
                rows,
                stated / rows,
                events / rows if self._has_outcomes else None,
            )
            for first, last, (rows, stated, events) in zip(
                starts.tolist(), ends.tolist(), sums.T.tolist(), strict=True
            )
        ]

    def cutoffs(self, costs: Floats | None) -> list[Cutoff]:
        """About every twentieth of the rows, the cheapest of all, and the cutoff.

        `costs` has a row for a good and for a bad case, and a column for accepting and declining.
        """
        rows, stated, bad = np.cumsum(self._sums, axis=1)
        wanted = rows[-1] * (np.arange(1, N_CUTOFFS + 1) / N_CUTOFFS - 1e-12)
        places, cost = np.searchsorted(rows, wanted), None
        if costs is not None and self._has_outcomes:
            accepted = np.stack([rows - bad, bad])
            cost = (costs[:, 0] @ accepted + costs[:, 1] @ (accepted[:, -1:] - accepted)) / rows[-1]
            places = np.append(places, cost.argmin())
        asked: dict[int, float] = {}
        cutoff, points = self._cutoff, self._points
        if cutoff is not None and points is not None:
            last = int(np.count_nonzero((points >= cutoff) != self._are_for_event)) - 1
            if last >= 0:
                asked[last], places = cutoff if cutoff % 1 else int(cutoff), np.append(places, last)
        return [
            Cutoff(
                asked.get(at, self._limit(at)),
                float(self._highs[at]),
                float(rows[at] / rows[-1]),
                float(stated[at] / rows[at]),
                float(bad[at] / rows[at]) if self._has_outcomes else None,
                ratio(bad[-1] - bad[at], bad[-1]),
                None if cost is None else float(cost[at]),
            )
            for at in sorted_set(places)
        ]

    def _limit(self, place: int) -> int | None:
        score = self._score(place)
        return score + 1 if score is not None and self._are_for_event else score

    def _score(self, place: int) -> int | None:
        return None if self._points is None else math.floor(self._points[place])
