"""Rules of several conditions: a last round, which boosts small tables on the model's errors."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bayeswood.base.arrays import Floats, Indices, Mask
from bayeswood.base.work import check_cancelled
from bayeswood.bayes.refined.grid import Sample
from bayeswood.bayes.refined.residuals import Residuals
from bayeswood.datasets.source import draws
from bayeswood.kernels.cell_sums import add_sums
from bayeswood.kernels.rule_search import best_conditions

CONDITIONS = 6
DAMPING = 1.0
ROWS_PER_TABLE = 30
HANDOVER = 0.025  # of the earlier rounds' scores, what a whole Newton step may take over
MOST_HANDOVER_COST = 0.5  # as a share of what the table gains
LEAST_GAIN, LEAST_FIRST_GAIN = 5e-5, 2e-4  # in leave-one-out log loss per row
MOST_ATTRIBUTES = 60
MOST_CODES = 256
SEARCHED_ROWS = 4000
OFFERED_SHARE = 0.6  # of the attributes, for each condition
_MOST_CHANCE = 0.7


class Pace(NamedTuple):
    """Each table takes a `step` of Newton's. So many in a row may gain too little: `patience`."""

    most_tables: int
    step: float
    patience: int


THOROUGH, BRIEF = Pace(100, 0.2, 12), Pace(20, 0.4, 4)


class CellTest(NamedTuple):
    """An attribute's place, and for each of its cells whether it meets the condition."""

    place: int
    met: Mask


class BoostedTable(NamedTuple):
    """`steps` has an axis for each condition, not met and then met, and one for the logits."""

    conditions: tuple[CellTest, ...]
    steps: Floats


def boosted_rules(
    sample: Sample, scores: Floats, ranked: Sequence[int], seed: int, pace: Pace
) -> tuple[list[BoostedTable], float]:
    """Tables over the first attributes of `ranked`, and the share of `scores` that they replace."""
    places = sorted([p for p in ranked if sample.axes[p].size <= MOST_CODES][:MOST_ATTRIBUTES])
    if len(places) < 3:
        return [], 0
    search, total = _Search(sample, places, seed), sample.weights.sum()
    handover = HANDOVER * pace.step
    handed_over, scores = handover * (scores - sample.log_prior[:, None]), scores.copy()
    residuals, found, failures, share = Residuals(sample, scores), list[BoostedTable](), 0, 0.0
    most = min(pace.most_tables, round(total / ROWS_PER_TABLE))
    while len(found) < most and failures < min(pace.patience, 3 + len(found) // 2):
        check_cancelled()
        conditions, cells = search.conditions(residuals), np.zeros(len(sample.weights), np.int32)
        for place, met in conditions:
            cells *= 2
            cells += met.take(sample.axes[place].codes)
        sums = np.zeros((2**CONDITIONS, 3 * len(scores)))
        add_sums(cells, residuals.screened, sums)
        errors, variances, own = np.hsplit(sums, 3)
        steps = pace.step * errors / (variances + DAMPING)
        # The part of a cell's agreement that is each row's with itself does not count.
        gains = pace.step * (errors**2 - own) / (variances + DAMPING) - variances * steps**2 / 2
        if round(gains.sum() / total, 10) < (LEAST_GAIN if found else LEAST_FIRST_GAIN):
            failures += 1
            continue
        found.append(BoostedTable(conditions, steps.reshape(*[2] * CONDITIONS, -1)))
        scores += steps.T.take(cells, axis=1)
        # Two models err less together than either alone, if the rules can do the tables' work.
        cost = np.einsum("kn,kn,n->", residuals.errors, handed_over, sample.weights)
        if round(cost / gains.sum(), 8) < MOST_HANDOVER_COST:
            scores -= handed_over
            share += handover
        residuals, failures = Residuals(sample, scores), 0
    return found, share


class _Search:
    """Finds conditions on a new sample of the rows and of the attributes each time."""

    def __init__(self, sample: Sample, places: Sequence[int], seed: int) -> None:
        self._places, self._axes = places, [sample.axes[place] for place in places]
        self._weights, self._seed, self._turn = sample.weights, seed, 0
        self._codes = np.array([axis.codes for axis in self._axes], np.uint8)
        self._sizes = np.array([axis.size for axis in self._axes], np.intp)
        self._n_bins = np.array([axis.n_bins * axis.is_quantity for axis in self._axes], np.intp)
        self._random = np.random.RandomState(seed)
        self._keys = np.zeros(len(sample.weights), np.int64)  # equal rows share every draw
        for codes in self._codes:
            self._keys *= 1_000_003
            self._keys += codes

    def conditions(self, residuals: Residuals) -> tuple[CellTest, ...]:
        rows, chances = self._rows(residuals)
        shuffled = self._random.random_sample((CONDITIONS, len(self._axes))).argsort(axis=1)
        offered = np.sort(shuffled[:, : max(round(OFFERED_SHARE * len(self._axes)), 2)])
        errors = (
            residuals.screened[rows, : 2 * len(residuals.errors)]
            * (_MOST_CHANCE / chances[rows])[:, None]
        )
        codes = self._codes.take(rows, axis=1)
        best = best_conditions(codes, self._sizes, self._n_bins, offered, errors, DAMPING)
        return tuple(self._condition(*each) for each in best.tolist())

    def _rows(self, residuals: Residuals) -> tuple[Indices, Floats]:
        """Some rows, and the chance that each had. One that is in doubt or wrong is likelier."""
        self._turn += 1
        weights, deviations = self._weights, np.sqrt(residuals.variances.sum(axis=0))
        sizes = weights * (np.abs(residuals.errors).sum(axis=0) + deviations / 2) + 1e-12
        wanted = min(SEARCHED_ROWS, weights.sum() / 2)
        chances = np.minimum(sizes / weights * (wanted / sizes.sum()), _MOST_CHANCE)
        luck = draws(self._seed, self._turn, self._keys) / chances
        return np.flatnonzero(luck <= max(luck.min(), 1)), chances

    def _condition(self, number: int, code: int) -> CellTest:
        axis, every = self._axes[number], np.arange(self._sizes[number])
        met = (every <= code) if code < self._n_bins[number] else (every == code)
        if not axis.weights[-1]:  # a value that training never saw goes with most of the rows
            met[-1] = axis.weights[met].sum() > axis.weights.sum() * (0.5 + 1e-9)
        return CellTest(self._places[number], met)
