"""The weights of the pieces: a logistic regression with a ridge and floors."""

from collections.abc import Sequence

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.bayes.refined.grid import Sample
from bayeswood.bayes.refined.pieces import Piece
from bayeswood.kernels.newton import Features
from bayeswood.stats.logistic import LogisticRegression

RIDGE = 1.0
LEAST_GAIN = 5e-5  # in log loss per row
MOST_SWEEPS = 50


def fit_weights(sample: Sample, pieces: Sequence[Piece], biases: Floats) -> Floats:
    """Improve the pieces' weights and `biases` in place. Returns the scores, (logits, rows).

    Each logit takes a Newton step in turn, so the cost grows with the classes, not their square.
    """
    weights = np.column_stack([biases, *(piece.weights for piece in pieces)])
    ones = np.ones(len(sample.table), np.float32)
    floors = np.array([-np.inf, *(-np.inf if piece.signed else 0 for piece in pieces)])
    ridge = np.append(0.0, np.full(len(pieces), RIDGE))
    logits = [
        LogisticRegression(
            Features([ones, *(piece.feature[k] for piece in pieces)]),
            sample.targets[k : k + 1],
            sample.weights,
            ridge,
            weights[k : k + 1],
        )
        for k in range(len(weights))
    ]
    enough = LEAST_GAIN * sample.weights.sum()
    for _ in range(MOST_SWEEPS):
        if _sweep(logits, floors, enough / len(logits), sample.draws) < enough:
            break
    weights = np.vstack([logit.weights for logit in logits])
    biases[:] = weights[:, 0]
    for piece, fitted in zip(pieces, weights.T[1:], strict=True):
        piece.weights = fitted.copy()
    return np.vstack([logit.own_scores for logit in logits])


def _sweep(
    logits: Sequence[LogisticRegression], floors: Floats, enough: float, draws: Floats
) -> float:
    """Step each logit against its rivals as they then stand. Returns the fall in the loss."""
    if len(logits) == 1:
        return logits[0].step_above(floors, enough, draws)
    scores = np.vstack([logit.own_scores for logit in logits])
    top = scores.max(axis=0)
    later = np.exp(scores - top)[::-1].cumsum(axis=0)[::-1]
    earlier, gain = np.full(len(top), 1e-300), 0.0
    for k, logit in enumerate(logits):
        rivals = earlier + later[k + 1] if k + 1 < len(logits) else earlier
        logit.set_offsets(-(top + np.log(rivals)))
        gain += logit.step_above(floors, enough, draws)
        earlier += np.exp(np.minimum(logit.own_scores[0] - top, 600))
    return gain
