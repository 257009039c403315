"""Logistic recalibration (Cox, 1958): one shift for each class, and one slope for them all.

`scores` are log probabilities, of shape (rows, classes).
"""

from collections.abc import Callable

import numpy as np

from bayeswood.base.arrays import Floats, Ints

_RULED_OUT = -700.0  # the log of the least double is a little lower
_LEAST_SLOPE = 1e-6


def fitted_shifts(scores: Floats, weights: Floats, shares: Floats) -> Floats:
    """What to add to each class's scores so that its mean probability is its share."""
    present, weights = shares > 0, weights / weights.sum()
    scores, wanted = scores[:, present], shares[present]

    def loss(shifts: Floats) -> tuple[float, Floats]:
        logs, probabilities = _softmax(scores + shifts)
        means = np.einsum("n,nk->k", weights, probabilities)
        return float((weights * logs).sum() - wanted @ shifts), means - wanted

    shifts = np.zeros(len(shares))
    shifts[present] = _least(loss, np.zeros(len(wanted)))
    return shifts


def fitted_slope(scores: Floats, labels: Ints, weights: Floats) -> float | None:
    """The likeliest multiplier of the scores, with free shifts. None unless finite and positive."""
    present, codes = np.unique(labels, return_inverse=True)
    scores = scores[:, present]
    own = scores[np.arange(len(codes)), codes]
    possible = own > _RULED_OUT  # no slope changes the loss of the other rows
    scores, codes, own = scores[possible], codes[possible], own[possible]
    weights = weights[possible] / weights[possible].sum()
    shares, mean = np.bincount(codes, weights, len(present)), (weights * own).sum()
    if np.count_nonzero(shares) < 2 or np.ptp(scores - scores[:, :1], axis=0).max() < 1e-9:
        return None

    def loss(parameters: Floats) -> tuple[float, Floats]:
        slope, shifts = parameters[0], parameters[1:]
        logs, probabilities = _softmax(slope * scores + shifts)
        expected = np.einsum("n,nk,nk->", weights, probabilities, scores)
        means = np.einsum("n,nk->k", weights, probabilities)
        value = (weights * logs).sum() - slope * mean - shares @ shifts
        return float(value), np.array([expected - mean, *(means - shares)])

    best = _least(loss, np.array([1.0, *np.zeros(len(present))]))
    # Where the scores part the classes, the loss only goes on falling as the slope grows.
    is_finite = loss(2 * best)[0] > loss(best)[0] + 1e-7
    return float(best[0]) if best[0] > _LEAST_SLOPE and is_finite else None


def _softmax(scores: Floats) -> tuple[Floats, Floats]:
    """The log of each row's sum of exponentials, and its probabilities."""
    logs = np.logaddexp.reduce(scores, axis=1)
    return logs, np.exp(scores - logs[:, None])


def _least(loss: Callable[[Floats], tuple[float, Floats]], start: Floats) -> Floats:
    from scipy.optimize import minimize

    return minimize(loss, start, jac=True, method="BFGS", options={"gtol": 1e-10}).x
