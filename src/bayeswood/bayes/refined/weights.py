"""The weights of the pieces: a logistic regression with a ridge and floors."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.base.work import check_cancelled, parallel_map
from bayeswood.bayes.refined.grid import Sample
from bayeswood.bayes.refined.pieces import Piece
from bayeswood.kernels.newton import Features, bounded_step

RIDGE = 1.0
LEAST_GAIN = 5e-5  # in log loss per row
MOST_SWEEPS = 50
_WORK_PER_PART = 1_500_000
_LEAST_CURVATURE_ROWS, _CURVATURE_ROWS_PER_WEIGHT = 5000, 40


def fit_weights(sample: Sample, pieces: Sequence[Piece], biases: Floats) -> Floats:
    """Improve the pieces' weights and `biases` in place. Returns the scores, (logits, rows).

    Each logit takes a Newton step in turn, so the cost grows with the classes, not their square.
    """
    weights = np.column_stack([biases, *(piece.weights for piece in pieces)])
    ones = np.ones(len(sample.table), np.float32)
    floors = np.array([-np.inf, *(-np.inf if piece.signed else 0 for piece in pieces)])
    logits = [
        _Logit(sample, code, Features([ones, *(p.feature[k] for p in pieces)]), weights[k], floors)
        for k, code in enumerate(sample.logits)
    ]
    enough = LEAST_GAIN * sample.weights.sum()
    for _ in range(MOST_SWEEPS):
        if _sweep(logits, enough / len(logits)) < enough:
            break
    biases[:] = weights[:, 0]
    for piece, fitted in zip(pieces, weights.T[1:], strict=True):
        piece.weights = fitted.copy()
    return np.array([logit.scores for logit in logits])


def _sweep(logits: Sequence["_Logit"], enough: float) -> float:
    """Step each logit against its rivals as they then stand. Returns the fall in the loss."""
    if len(logits) == 1:
        return logits[0].step(0.0, enough)
    scores = np.array([logit.scores for logit in logits])
    top = scores.max(axis=0)
    later = np.exp(scores - top)[::-1].cumsum(axis=0)[::-1]
    earlier, gain = np.full(len(top), 1e-300), 0.0
    for k, logit in enumerate(logits):
        rivals = earlier + later[k + 1] if k + 1 < len(logits) else earlier
        gain += logit.step(top + np.log(rivals), enough)
        earlier += np.exp(np.minimum(logit.scores - top, 600))
    return gain


class _Logit:
    """One class against the rest. The first of its `weights` is the bias, which is free."""

    def __init__(
        self, sample: Sample, code: int, features: Features, weights: Floats, floors: Floats
    ) -> None:
        self.features, self.weights, self.row_weights = features, weights, sample.weights
        self.sample = sample
        self.signs = np.where(sample.table.labels == code, -1.0, 1.0)
        self.floors, self.ridge = floors, np.append(0.0, np.full(len(weights) - 1, RIDGE))
        self.scores = self._combination(weights)
        self.curvature: Floats | None = None

    def step(self, rivals: Floats | float, enough: float) -> float:
        """Take a Newton step, halved until the loss falls. Returns by how much it fell."""
        check_cancelled()
        ridge = self.ridge

        def loss_at(negative_margins: Floats, weights: Floats) -> tuple[float, Floats]:
            odds = np.exp(-np.abs(negative_margins))
            losses = self.row_weights * (np.maximum(negative_margins, 0) + np.log1p(odds))
            return losses.sum() + (ridge * weights**2).sum() / 2, odds

        negative_margins = self.signs * (self.scores - rivals)
        loss, odds = loss_at(negative_margins, self.weights)
        errors = (
            self.row_weights * self.signs * np.where(negative_margins > 0, 1, odds) / (1 + odds)
        )
        slope = self._products(errors) + ridge * self.weights
        if self.curvature is None:
            scales = self._sampled(self.row_weights * odds / (1 + odds) ** 2)
            self.curvature = gram(self.features, len(ridge), scales) + np.diag(ridge + 1e-6)
        lowest = self.floors - self.weights
        step, expected = bounded_step(self.curvature, slope, lowest, enough / 1000)
        change = self._combination(step)
        for halvings in range(30):
            gain = loss - loss_at(negative_margins + self.signs * change, self.weights + step)[0]
            if gain >= 0 or expected < enough / 1000:
                self.weights += step
                self.scores += change
                # The curvature is the costly part, so it is kept while it foretells the gain.
                if halvings or abs(gain - expected) > 0.1 * expected + enough / 10:
                    self.curvature = None
                return gain
            step, change = step / 2, change / 2
        return 0.0

    def _sampled(self, variances: Floats) -> Floats:
        """Scales for the curvature, which only steers, and so needs only some of many rows."""
        wanted = max(_LEAST_CURVATURE_ROWS, _CURVATURE_ROWS_PER_WEIGHT * len(self.weights))
        if len(variances) <= wanted:
            return np.sqrt(variances)
        least = variances.sum() / wanted
        is_taken = variances > least * self.sample.draws
        return np.sqrt(np.maximum(variances, least) * is_taken)

    def _products(self, values: Floats) -> Floats:
        size = len(self.weights)
        products = partial(self.features.products, values)
        return np.concatenate(_in_parts(products, size, size * len(values)))

    def _combination(self, weights: Floats) -> Floats:
        n_rows = len(self.signs)
        combination = partial(self.features.combination, weights)
        return np.concatenate(_in_parts(combination, n_rows, (weights != 0).sum() * n_rows))


def gram(features: Features, size: int, scales: Floats) -> Floats:
    """The products of every two of the `size` features, with each row multiplied by its scale."""
    work = size**2 * np.count_nonzero(scales) / 8
    return np.sum(_in_parts(partial(features.gram, scales), len(scales), work), axis=0)


def _in_parts(function: Callable[[int, int], Floats], length: int, work: float) -> list[Floats]:
    """`function` of consecutive ranges. They depend on the work alone, never on the threads."""
    n_parts = min(2 * int(work / 2 / _WORK_PER_PART), 8, length)
    if n_parts < 2:
        return [function(0, length)]
    ends = [length * part // n_parts for part in range(n_parts + 1)]
    return parallel_map(lambda part: function(*part), pairwise(ends))
