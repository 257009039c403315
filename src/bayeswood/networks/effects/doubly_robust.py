"""The mean outcome if all were exposed, and if none were.

The outcome is regressed with each row weighted by the inverse of its chance of the exposure that it
had, and the predictions are averaged (Kang and Schafer, 2007). That is right if either model is.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bayeswood.base.arrays import Floats, Indices, Mask
from bayeswood.networks.effects.covariates import Terms
from bayeswood.stats.logistic import risk_of
from bayeswood.stats.ridge import ridge_path

# A normal prior with a deviation of 5 on each term, which only keeps a perfect split finite.
_RIDGE, _FREE = 0.04, 1e-9
_EXPOSURE_SIZE = 100.0  # so large a term is all but free of the ridge
_MOST_ODDS = 100.0  # times the overall odds of exposure; past that no weight grows
_POOR_ODDS = 20.0
_CASES_PER_INTERACTION = 15
_MOST_LEVERAGE = 0.5


class Sampling(NamedTuple):
    """How rows were drawn. Those of one cluster, if there are any, came together.

    A row stands for `counts` separate cases, or for one.
    """

    counts: Floats | None
    clusters: Indices | None

    def take(self, rows: Mask) -> "Sampling":
        counts, clusters = self
        return Sampling(
            None if counts is None else counts[rows], None if clusters is None else clusters[rows]
        )

    def margin(self, influence: Floats) -> float:
        """Half the width of a 95% interval, from each row's part in the estimate's error."""
        from scipy.special import stdtrit

        if self.clusters is not None:
            parts = np.bincount(np.unique(self.clusters, return_inverse=True)[1], influence)
            squares, n = (parts**2).sum(), float(len(parts))
        else:
            counts = np.ones(len(influence)) if self.counts is None else self.counts
            squares, n = (influence**2 / counts).sum(), float(counts.sum())
        return float(stdtrit(n - 1, 0.975) * np.sqrt(squares * n / (n - 1)))


class Contrast(NamedTuple):
    """The means of the exposed and of the others. A ratio needs both to be above 0."""

    exposed: float
    unexposed: float
    difference: float
    difference_interval: tuple[float, float]
    ratio: float | None
    ratio_interval: tuple[float, float] | None
    poor_overlap: float  # the share of the cases with hardly any like them on the other side


def probabilities(terms: Sequence[Floats], happened: Mask, weights: Floats) -> Floats:
    """Each row's chance, by logistic regression."""
    return risk_of(_design(terms, len(weights)) @ _logistic(terms, happened, weights))


def contrast(
    terms: Terms, exposed: Mask, outcome: Floats | Mask, weights: Floats, sampling: Sampling
) -> Contrast:
    """A boolean `outcome` gives risks. With no terms, this is the crude comparison.

    The intervals are the sandwich of both models' equations, with residuals scaled as in HC3.
    """
    n_rows, total, is_risk = len(weights), weights.sum(), outcome.dtype == bool
    n_cases = _cases(weights, sampling, exposed)
    causes = terms.afforded(n_cases)
    x, log_odds = _design(causes, n_rows), np.log(weights[exposed].sum() / weights[~exposed].sum())
    fitted = x @ _logistic(causes, exposed, weights) - log_odds
    chance, limit = risk_of(fitted + log_odds), np.log(_MOST_ODDS)
    odds_against = np.exp(np.where(exposed, -1, 1) * (fitted.clip(-limit, limit) + log_odds))
    balanced = weights * (1 + odds_against)
    rebalancing = weights * np.where(exposed, -1, 1) * odds_against * (np.abs(fitted) < limit)

    n_telling = _cases(weights, sampling, outcome.astype(bool)) if is_risk else 2 * n_cases
    main = terms.afforded(n_telling)
    is_crossed = min(n_cases, n_telling) >= _CASES_PER_INTERACTION * (
        len(main) + len(terms.straight)
    )
    crossed = terms.straight if is_crossed else []

    def terms_if(marks: Floats) -> list[Floats]:
        return [_EXPOSURE_SIZE * marks, *main, *(marks * each for each in crossed)]

    own = terms_if(exposed.astype(np.float64))
    z = _design(own, n_rows)
    if is_risk:
        slopes = _logistic(own, outcome.astype(bool), balanced)
    else:
        slopes = np.linalg.solve(_hessian(z, balanced), z.T @ (balanced * outcome))

    def predicted(design: Floats) -> tuple[Floats, Floats]:
        """The mean outcomes, and their derivatives by the linear predictor."""
        if not is_risk:
            return design @ slopes, np.ones(n_rows)
        return (risks := risk_of(design @ slopes)), risks * (1 - risks)

    expected, gain = predicted(z)
    inverse = np.linalg.inv(_hessian(z, balanced * gain))
    leverage = balanced * gain * ((z @ inverse) * z).sum(axis=1)
    leverage /= 1 if sampling.counts is None else sampling.counts
    errors = outcome - expected
    scaled_errors = errors / (1 - leverage.clip(0, _MOST_LEVERAGE))
    of_exposure = _hessian(x, weights * chance * (1 - chance))

    def mean_if(mark: float) -> tuple[float, Floats]:
        values, gains = predicted(design := _design(terms_if(np.full(n_rows, mark)), n_rows))
        mean = float(weights @ values / total)
        pull = z @ (inverse @ (design.T @ (weights * gains))) / total
        through_chance = x @ np.linalg.solve(of_exposure, x.T @ (rebalancing * errors * pull))
        influence = weights * (values - mean) / total + balanced * scaled_errors * pull
        return mean, influence + weights * (exposed - chance) * through_chance

    (one, of_one), (other, of_other) = mean_if(1.0), mean_if(0.0)
    difference, margin = one - other, sampling.margin(of_one - of_other)
    ends, ratio, ratio_ends = (difference - margin, difference + margin), None, None
    if is_risk:
        ends = max(ends[0], -1.0), min(ends[1], 1.0)
    if is_risk and outcome[exposed].any() and outcome[~exposed].any():
        ratio, factor = one / other, np.exp(sampling.margin(of_one / one - of_other / other))
        ratio_ends = float(ratio / factor), float(ratio * factor)
    poor = float(weights[np.abs(fitted) > np.log(_POOR_ODDS)].sum() / total)
    return Contrast(one, other, difference, ends, ratio, ratio_ends, poor)


def _cases(weights: Floats, sampling: Sampling, side: Mask) -> float:
    """Those on the smaller side."""
    counts = np.ones(len(weights)) if sampling.counts is None else sampling.counts
    return float(min(counts[side].sum(), counts[~side].sum()))


def _design(terms: Sequence[Floats], n_rows: int) -> Floats:
    return np.column_stack([np.ones(n_rows), *terms])


def _hessian(design: Floats, scales: Floats) -> Floats:
    ridge = np.append(_FREE, np.full(design.shape[1] - 1, _RIDGE))
    return np.asarray(design.T @ (design * scales[:, None]) + np.diag(ridge))


def _logistic(terms: Sequence[Floats], happened: Mask, weights: Floats) -> Floats:
    columns, targets = [t.astype(np.float32) for t in terms], happened[None].astype(np.float64)
    return np.asarray(next(ridge_path(columns, targets, weights, [_RIDGE], 1e-9)).weights[0])
