"""Sums over predictions, and the figures that follow. One that has no definition is None."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bayeswood.base.arrays import Floats, Indices, Ints, Mask, Sums
from bayeswood.kernels.counts import add_counts
from bayeswood.kernels.tally import add_predictions
from bayeswood.metrics.intervals import ratio
from bayeswood.models.predictor import TIE, most_probable

CALIBRATION_BINS = 10
LEAST_PROBABILITY = 1e-15  # keeps the log loss finite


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
    def mcc(self) -> float:
        """It is 0 if the classes or the answers are all the same, which is its limit there."""
        shares = self.confusion / self.weight
        true, said, wrong = shares.sum(axis=1), shares.sum(axis=0), ~np.eye(len(shares), dtype=bool)
        spread = np.sqrt(np.outer(true, true)[wrong].sum() * np.outer(said, said)[wrong].sum())
        return ratio(np.outer(true, said)[wrong].sum() - shares[wrong].sum(), spread) or 0.0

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
    return -np.log(np.clip(probabilities[np.arange(len(labels)), labels], LEAST_PROBABILITY, 1))


def tally(labels: Ints, probabilities: Floats, weights: Floats) -> Tally:
    """The sums over some predictions. A row whose label is past the last class is left out."""
    confusion, bins = np.zeros((probabilities.shape[1],) * 2), np.zeros((3, CALIBRATION_BINS))
    log_loss, squared_error = add_predictions(
        np.ascontiguousarray(labels, np.int32),
        np.ascontiguousarray(probabilities, np.float64),
        np.ascontiguousarray(weights, np.float64),
        TIE,
        LEAST_PROBABILITY,
        np.linspace(0, 1, CALIBRATION_BINS + 1)[1:-1],
        confusion,
        bins,
    )
    return Tally(confusion, log_loss, squared_error, bins)


def calibration_bands(labels: Ints, probabilities: Floats, weights: Floats) -> list[CalibrationBin]:
    """Bands of about equal weight, from low to high. Equal probabilities stay in one band."""
    stated, came_true = _forecasts(labels, probabilities, most_probable(probabilities))
    ranks = np.unique(stated.round(12), return_inverse=True)[1]
    bands = equal_bands(np.bincount(ranks, weights).astype(np.float64), CALIBRATION_BINS)
    return _calibration(_bin_sums(bands[ranks], stated, came_true, weights))


def equal_bands(sizes: Floats, n_bands: int) -> Indices:
    """The band of each of some rising scores, whose rows weigh `sizes`."""
    middles = (np.cumsum(sizes) - sizes / 2) / sizes.sum()
    return np.minimum(middles * n_bands, n_bands - 1).astype(np.intp)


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
