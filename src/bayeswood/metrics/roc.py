"""The area under a ROC curve, and its variance by DeLong, DeLong and Clarke-Pearson (1988).

`counts` has shape (2, n_scores): the weight of the other rows, then of the class's rows, at each
score from low to high. Rows with equal scores, or in one narrow bin of scores, are ties.
"""

import math
from typing import NamedTuple

import numpy as np

from bayeswood.base.arrays import Floats, Indices, Mask
from bayeswood.metrics.intervals import Z_95, ratio


class RocArea(NamedTuple):
    """`size` is how many independent cases the smaller class is worth."""

    area: float
    variance: float
    size: float

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% interval. It is made on the logit scale, so it stays between 0 and 1."""
        if self.size <= 1:
            return 0.0, 1.0
        if self.area in (0, 1):  # no variance can be seen: Wilson's bound for the smaller class
            reach = Z_95**2 / (self.size + Z_95**2)
            return max(self.area - reach, 0.0), min(self.area + reach, 1.0)
        logit = math.log(self.area / (1 - self.area))
        half = Z_95 * math.sqrt(self.variance) / (self.area * (1 - self.area))
        low, high = ((1 + math.tanh(end / 2)) / 2 for end in (logit - half, logit + half))
        return min(low, self.area), max(high, self.area)


def score_cells(in_class: Mask, scores: Floats) -> tuple[Indices, int]:
    """Each row's place in the flattened `counts`, and the number of different scores."""
    distinct, places = np.unique(scores, return_inverse=True)
    return places + len(distinct) * in_class, len(distinct)


def score_counts(in_class: Mask, scores: Floats, weights: Floats) -> Floats:
    """The `counts` of some rows."""
    cells, n_scores = score_cells(in_class, scores)
    return np.bincount(cells, weights, 2 * n_scores).astype(np.float64).reshape(2, n_scores)


def placements(counts: Floats) -> Floats:
    """For a row in each cell, the share of the opposite class that it is rightly ranked against.

    A tie counts half. The mean over either class is the area. Both classes must have weight.
    """
    totals = np.cumsum(counts, axis=1)
    below = (totals - counts / 2) / totals[:, -1:]
    return np.stack([1 - below[1], below[0]])


def roc_area(counts: Floats, squares: Floats | None = None) -> RocArea | None:
    """The area and its variance; None unless both classes have weight. Gini is 2 * area - 1.

    A unit of weight is one case. For survey weights give `squares`, the counts of their squares.
    """
    totals = counts.sum(axis=1)
    if not totals.all():
        return None
    squares = counts if squares is None else squares
    placed, sizes = placements(counts), totals**2 / squares.sum(axis=1)
    area = min(max(float(np.average(placed[1], weights=counts[1])), 0.0), 1.0)
    if sizes.min() <= 1:
        return RocArea(area, math.inf, float(sizes.min()))
    spreads = (squares * (placed - area) ** 2).sum(axis=1) / totals**2
    return RocArea(area, float((spreads * sizes / (sizes - 1)).sum()), float(sizes.min()))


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


def threshold_curve(counts: Floats) -> ThresholdCurve:
    """Rows with equal scores pass a threshold together. The curve starts from no rows."""
    others, own = counts[:, counts.any(axis=0)][:, ::-1]
    return ThresholdCurve(np.append(0, own.cumsum()), np.append(0, others.cumsum()))
