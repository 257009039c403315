"""Ridge logistic regressions along a path of penalties, each with its Bayesian evidence."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from bayeswood.base.arrays import Floats
from bayeswood.kernels.newton import Features, inverse_factors
from bayeswood.stats.logistic import LogisticRegression, gram

Vector = npt.NDArray[np.float32]

# A gap's indicator is as large as a standardised column of two equal halves. Two levels then
# differ by as much as those halves.
GAP_SIZE, LEVEL_SIZE = 2.0, 2**0.5
_FREE = 1e-9  # the constant's penalty, which keeps the Hessian invertible
_HOPELESS = 6.0  # a fall in the log evidence, after which smaller penalties are not tried
_MOST_ROUNDS = 30


class RidgeFit(NamedTuple):
    """`weights` has shape (logits, 1 + columns), the constant first. `evidence` is its logarithm.

    `factors` are the inverse Cholesky factors of each logit's Hessian.
    """

    penalty: float
    weights: Floats
    evidence: float
    factors: Floats


def ridge_path(
    columns: Sequence[Vector],
    targets: Floats,
    row_weights: Floats,
    penalties: Iterable[float],
    enough: float,
    offsets: Floats | float = 0.0,
    start: Floats | None = None,
) -> Iterator[RidgeFit]:
    """The fit at each of the falling `penalties`, to within `enough` in loss, while they promise.

    The evidence is Laplace's approximation (MacKay, 1992), so it needs no folds.
    """
    size = 1 + len(columns)
    features = Features([np.ones(len(row_weights), np.float32), *columns])
    weights, grams, best = np.zeros((len(targets), size)), None, -np.inf
    if start is not None:
        weights = start
    elif not np.ndim(offsets):
        rates = np.average(targets, axis=1, weights=row_weights)
        logs = np.log(rates / (1 - rates) if len(rates) == 1 else rates)
        weights[:, 0] = logs if len(rates) == 1 else logs - logs.mean()
    for penalty in penalties:
        ridge = np.append(_FREE, np.full(len(columns), max(penalty, _FREE)))
        fit = LogisticRegression(features, targets, row_weights, ridge, weights, offsets)
        grams = _grams(fit) if grams is None else grams
        for _ in range(_MOST_ROUNDS):
            loss, before = fit.loss, fit.variances
            fit.descend(inverse_factors(grams, ridge), enough)
            if loss - fit.loss <= enough:
                break
            grams = _grams(fit)
            if np.abs(fit.variances - before).sum() < before.sum() / 4:
                break  # the Hessian steered well throughout
        weights, factors = fit.weights, inverse_factors(grams, ridge)
        occam = np.log(factors.diagonal(axis1=1, axis2=2)[:, 1:] * np.sqrt(ridge[1:])).sum()
        yield RidgeFit(penalty, weights, evidence := float(occam) - fit.loss, factors)
        if evidence < (best := max(best, evidence)) - _HOPELESS:
            return


def _grams(fit: LogisticRegression) -> Floats:
    return np.array([gram(fit.matrix, len(fit.ridge), own) for own in fit.variances])


def indicators(labels: npt.NDArray[np.int32], present: npt.NDArray[np.intp]) -> Floats:
    """The targets of a regression on rows of these classes, shape (logits, rows)."""
    return (labels == (present[1:] if len(present) == 2 else present)[:, None]).astype(np.float64)
