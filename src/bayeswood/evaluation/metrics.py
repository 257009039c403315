"""Figures of merit. A figure that has no definition is None."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from bayeswood.base.arrays import Floats, Indices, Ints, Mask, Sums
from bayeswood.base.options import option
from bayeswood.kernels.counts import add_counts
from bayeswood.kernels.tally import add_predictions
from bayeswood.models.predictor import TIE, most_probable
from bayeswood.stats.roc import Z_95

CALIBRATION_BINS = 10
_LEAST_PROBABILITY = 1e-15  # keeps the log loss finite

Metric = Literal["accuracy", "log_loss", "roc_auc"]


@dataclass(frozen=True)
class MetricOptions:
    """What methods are judged by."""

    metric: Metric = option(
        "accuracy",
        "The figure that ranks methods and is tested: accuracy, log_loss or roc_auc. With a rare "
        "class, use one of the last two.",
    )


def merit(metric: Metric, figure: float) -> float:
    """The figure, or a gap in it, such that more is better and equal figures tie."""
    return round(-figure if metric == "log_loss" else figure, 12)


def ratio(top: float, bottom: float) -> float | None:
    return float(top / bottom) if bottom else None


class CalibrationBin(NamedTuple):
    """Predictions of about one probability: their weight, their mean, and the share come true."""

    weight: float
    predicted: float
    observed: float


@dataclass(frozen=True, eq=False)
class Tally(Sums):
    """Weighted sums over predictions.

    `confusion` is true class by predicted class. `bins` has shape (3, CALIBRATION_BINS): the
    weight, and its sums of the stated probability and of the outcome.
    """

    confusion: Floats
    total_log_loss: float
    squared_error: float
    bins: Floats

    @property
    def weight(self) -> float:
        return float(self.confusion.sum())

    @property
    def accuracy(self) -> float:
        return min(float(self.confusion.trace()) / self.weight, 1.0)

    @property
    def baseline(self) -> float:
        return float(self.confusion.sum(axis=1).max()) / self.weight

    @property
    def kappa(self) -> float | None:
        by_chance = np.outer(self.confusion.sum(axis=1), self.confusion.sum(axis=0)) / self.weight
        wrong = ~np.eye(len(by_chance), dtype=bool)
        errors = ratio(self.confusion[wrong].sum(), by_chance[wrong].sum())
        return None if errors is None else 1 - errors

    @property
    def log_loss(self) -> float:
        return self.total_log_loss / self.weight

    @property
    def brier(self) -> float:
        # With two classes the custom is to count the error of one of them.
        return self.squared_error / self.weight / (2 if len(self.confusion) == 2 else 1)

    @property
    def precision(self) -> list[float | None]:
        return list(map(ratio, self.confusion.diagonal(), self.confusion.sum(axis=0)))

    @property
    def recall(self) -> list[float | None]:
        return list(map(ratio, self.confusion.diagonal(), self.confusion.sum(axis=1)))

    @property
    def f1(self) -> list[float | None]:
        totals = self.confusion.sum(axis=0) + self.confusion.sum(axis=1)
        return list(map(ratio, 2 * self.confusion.diagonal(), totals))

    @property
    def calibration(self) -> list[CalibrationBin]:
        return _calibration(self.bins)

    @property
    def calibration_error(self) -> float:
        return float(np.abs(self.bins[1] - self.bins[2]).sum()) / self.weight


def log_losses(labels: Ints, probabilities: Floats) -> Floats:
    """Minus the natural logarithm of the probability of each row's true class."""
    return -np.log(np.clip(probabilities[np.arange(len(labels)), labels], _LEAST_PROBABILITY, 1))


def tally(labels: Ints, probabilities: Floats, weights: Floats) -> Tally:
    """The sums over some predictions. A row whose label is past the last class is left out."""
    confusion, bins = np.zeros((probabilities.shape[1],) * 2), np.zeros((3, CALIBRATION_BINS))
    log_loss, squared_error = add_predictions(
        np.ascontiguousarray(labels, np.int32),
        np.ascontiguousarray(probabilities, np.float64),
        np.ascontiguousarray(weights, np.float64),
        TIE,
        _LEAST_PROBABILITY,
        np.linspace(0, 1, CALIBRATION_BINS + 1)[1:-1],
        confusion,
        bins,
    )
    return Tally(confusion, log_loss, squared_error, bins)


def calibration_bands(labels: Ints, probabilities: Floats, weights: Floats) -> list[CalibrationBin]:
    """Bands of about equal weight, from low to high. Equal probabilities stay in one band."""
    stated, came_true = _forecasts(labels, probabilities, most_probable(probabilities))
    ranks = np.unique(stated.round(12), return_inverse=True)[1]
    sizes = np.bincount(ranks, weights)
    middles = (np.cumsum(sizes) - sizes / 2) / sizes.sum()
    bands = np.minimum(middles * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(np.intp)
    return _calibration(_bin_sums(bands[ranks], stated, came_true, weights))


def _forecasts(labels: Ints, probabilities: Floats, predicted: Indices) -> tuple[Floats, Mask]:
    """Calibration follows the second of two classes; otherwise, the predicted class."""
    followed = np.ones_like(predicted) if probabilities.shape[1] == 2 else predicted
    return probabilities[np.arange(len(labels)), followed], labels == followed


def _bin_sums(places: Indices, stated: Floats, came_true: Mask, weights: Floats) -> Floats:
    sums = (weights, weights * stated, weights * came_true)
    return np.array([np.bincount(places, each, CALIBRATION_BINS) for each in sums])


def _calibration(sums: Floats) -> list[CalibrationBin]:
    return [CalibrationBin(w, p / w, o / w) for w, p, o in sums.T.tolist() if w]


def crossed(
    labels: Ints | Indices, answers: Ints | Indices, weights: Floats, shape: tuple[int, int]
) -> Floats:
    """The weight of each true class and answer."""
    cells = np.zeros(shape)
    rows, columns = (np.ascontiguousarray(codes, np.int32) for codes in (labels, answers))
    add_counts(rows, columns, np.ascontiguousarray(weights, np.float64), cells)
    return cells


def wilson_interval(share: float, size: float) -> tuple[float, float]:
    """Wilson's (1927) 95% interval for a share of `size` independent cases."""
    pull = Z_95**2 / size
    middle = (share + pull / 2) / (1 + pull)
    half = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return max(min(middle - half, share), 0.0), min(max(middle + half, share), 1.0)


class ThresholdCurve(NamedTuple):
    """The weight of a class's rows, and of the others, above each threshold from high to low."""

    hits: Floats
    false_alarms: Floats

    @property
    def roc_area(self) -> float | None:
        pairs = self.hits[-1] * self.false_alarms[-1]
        return ratio(float(np.trapezoid(self.hits, self.false_alarms)), pairs)

    @property
    def average_precision(self) -> float | None:
        precision = self.hits[1:] / (self.hits + self.false_alarms)[1:]
        return ratio((np.diff(self.hits) * precision).sum(), self.hits[-1])


def curve(in_class: Mask, scores: Floats, weights: Floats) -> ThresholdCurve:
    """Rows with equal scores pass a threshold together. The curve starts from no rows."""
    order = np.argsort(-scores)
    ends = np.append(np.flatnonzero(np.diff(scores[order])), len(order) - 1)
    weights, in_class = weights[order], in_class[order]
    return ThresholdCurve(
        *(np.append(0, np.cumsum(weights * each)[ends]) for each in (in_class, ~in_class))
    )
