"""Logistic regression with a ridge, on hard or soft targets.

Two classes share one logit, which belongs to the second; more have one each. The Hessian is taken
one logit at a time, so the cost grows with the classes and not with their square. Every sum is in
a fixed order, so the weights are the same on any number of threads.
"""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.base.work import check_cancelled, parallel_map
from bayeswood.kernels.log_loss import loss_and_derivatives
from bayeswood.kernels.newton import Features, bounded_step

_MOST_STEPS, _MOST_SHRINKS = 40, 30
_WORK_PER_PART = 1_500_000
_LEAST_HESSIAN_ROWS, _HESSIAN_ROWS_PER_WEIGHT = 3000, 30


class LogisticRegression:
    """`weights`, of shape (logits, features), whose `own_scores` are added to fixed `offsets`.

    `targets` and scores have shape (logits, rows). `ridge` is the penalty of each feature. A row's
    `errors` are its weight times t - p, and its `variances` its weight times p (1 - p).
    """

    def __init__(
        self,
        features: Features,
        targets: Floats,
        row_weights: Floats,
        ridge: Floats,
        weights: Floats,
        offsets: Floats | float = 0.0,
    ) -> None:
        self.matrix, self.targets, self.row_weights = features, targets, row_weights
        self.ridge, self.offsets, self.n_logits = ridge, offsets, len(weights)
        self._hessian: Floats | None = None
        self._move(weights, self.combination(weights))

    def set_offsets(self, offsets: Floats | float) -> None:
        self.offsets = offsets
        self._move(self.weights, self.own_scores)

    def combination(self, weights: Floats) -> Floats:
        """The scores that some weights give."""
        n_rows = len(self.row_weights)
        work = int(np.count_nonzero(weights)) * n_rows
        return _joined(partial(self.matrix.combination, weights), n_rows, work)

    def gradient(self) -> Floats:
        size = len(self.ridge)
        products = _joined(
            partial(self.matrix.products, self.errors), size, size * self.errors.size
        )
        return self.ridge * self.weights - products

    def descend(self, factors: Floats, enough: float) -> Floats:
        """L-BFGS, until a step would gain less than `enough`. Returns the last gradient.

        It starts from Hessians that are given as the inverses of their Cholesky `factors`.
        """
        history: list[tuple[Floats, Floats, float]] = []
        gradient = self.gradient()
        for _ in range(_MOST_STEPS):
            step = -_quasi_newton(gradient, history, factors)
            if self.n_logits > 1:  # a shift of every class changes nothing but the penalty
                step -= (self.weights + step).mean(axis=0)
            if -(step * gradient).sum() / 2 < enough:
                break
            step, _ = self.take(step, 3)
            before, gradient = gradient, self.gradient()
            if (curvature := float((step * (gradient - before)).sum())) > 0:
                history.append((step, gradient - before, curvature))
        return gradient

    def step_above(self, floors: Floats, enough: float, draws: Floats) -> float:
        """One Newton step of a single logit, whose weights stay at or above `floors`.

        Returns by how much the loss fell. `draws` has a uniform number for each row.
        """
        loss, size = self.loss, len(self.ridge)
        if self._hessian is None:
            sampled = _sampled(self.variances[0], size, draws)
            self._hessian = gram(self.matrix, size, sampled) + np.diag(self.ridge + 1e-6)
        lowest = floors - self.weights[0]
        step, expected = bounded_step(self._hessian, self.gradient()[0], lowest, enough / 1000)
        _, was_shrunk = self.take(step[None], 2, is_sure=expected < enough / 1000)
        gain = loss - self.loss
        # The Hessian is the costly part, so it is kept while it foretells the gain.
        if was_shrunk or abs(gain - expected) > 0.1 * expected + enough / 10:
            self._hessian = None
        return gain

    def take(self, step: Floats, divisor: int, is_sure: bool = False) -> tuple[Floats, bool]:
        """Divide the step until the loss falls. Returns the step, and whether it was divided."""
        check_cancelled()
        weights, scores, loss = self.weights, self.own_scores, self.loss
        change = self.combination(step)
        for n_shrinks in range(_MOST_SHRINKS):
            self._move(weights + step, scores + change)
            if self.loss <= loss or is_sure:
                return step, n_shrinks > 0
            step, change = step / divisor, change / divisor
        self._move(weights, scores)
        return 0 * step, True

    def _move(self, weights: Floats, own_scores: Floats) -> None:
        self.weights, self.own_scores = weights, own_scores
        self.scores = own_scores + self.offsets
        loss, errors, variances = loss_and_derivatives(self.scores, self.targets, self.row_weights)
        self.errors: Floats = errors
        self.variances: Floats = variances
        self.loss = float(loss + (self.ridge * weights**2).sum() / 2)


def risk_of(log_odds: Floats) -> Floats:
    """The logistic function, which never overflows."""
    return np.exp(-np.logaddexp(0, -log_odds))


def solved(factors: Floats, vectors: Floats) -> Floats:
    """Each logit's vector times the inverse of its Hessian."""
    return np.einsum("kab,ka->kb", factors, np.einsum("kab,kb->ka", factors, vectors))


def gram(features: Features, size: int, weights: Floats) -> Floats:
    """The products of every two of the `size` features, under the rows' weights."""
    work = size**2 * np.count_nonzero(weights) / 8
    return np.sum(_in_parts(partial(features.gram, weights), len(weights), work), axis=0)


def _sampled(variances: Floats, n_weights: int, draws: Floats) -> Floats:
    """Weights for a Hessian that only steers, and so needs only some of many rows."""
    wanted = max(_LEAST_HESSIAN_ROWS, _HESSIAN_ROWS_PER_WEIGHT * n_weights)
    if len(variances) <= wanted:
        return variances
    least = variances.sum() / wanted
    return np.where(variances > least * draws, np.maximum(variances, least), 0)


def _joined(function: Callable[[int, int], Floats], length: int, work: float) -> Floats:
    parts = _in_parts(function, length, work)
    return np.concatenate(parts, axis=1) if parts[1:] else parts[0]


def _in_parts(function: Callable[[int, int], Floats], length: int, work: float) -> list[Floats]:
    """`function` of consecutive ranges. They depend on the work alone, never on the threads."""
    n_parts = min(2 * int(work / 2 / _WORK_PER_PART), 8, length)
    if n_parts < 2:
        return [function(0, length)]
    ends = [length * part // n_parts for part in range(n_parts + 1)]
    return parallel_map(lambda part: function(*part), pairwise(ends))


def _quasi_newton(
    gradient: Floats, history: list[tuple[Floats, Floats, float]], factors: Floats
) -> Floats:
    """The two-loop recursion (Nocedal, 1980)."""
    shares = []
    for step, change, curvature in reversed(history):
        shares.append((step * gradient).sum() / curvature)
        gradient = gradient - shares[-1] * change
    direction = solved(factors, gradient)
    for (step, change, curvature), share in zip(history, reversed(shares), strict=True):
        direction += (share - (change * direction).sum() / curvature) * step
    return direction
