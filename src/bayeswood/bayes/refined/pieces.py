"""The tables that a model is a weighted sum of."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
import numpy.typing as npt

from bayeswood.base.arrays import Floats
from bayeswood.base.work import parallel_map
from bayeswood.bayes.refined.grid import Sample, Scope, cells_of, kernel_smoothed
from bayeswood.bayes.refined.residuals import Residuals
from bayeswood.kernels.cell_sums import add_sums, correction_feature, evidence, naive_feature

DAMPING = 3.0  # pulls a cell with few rows towards no effect
NAIVE_WIDTH = 0.15
# The bandwidths of the corrections, as a share of an attribute's range, by the size of their scope.
WIDTHS = {1: (0.03, 0.15), 2: (0.03, 0.15), 3: (0.08,)}
TREND_SCALE = 0.7  # the smaller, the harder the ridge pulls on a trend
_PARTS = 4


@dataclass(eq=False)
class Piece:
    """A `table` of shape (cells, logits), with a weight for each logit.

    `feature`, of shape (logits, rows), is what each row of the sample would look up in the table
    if that row had not helped to make it. The weights are fitted on it, and only those of a
    `signed` piece may be negative. A pool has no scope, and is the sum of its `members`' tables.
    """

    scope: Scope
    table: Floats
    feature: npt.NDArray[np.float32]
    signed: bool = False
    members: dict[Scope, Floats] = field(default_factory=dict)
    weights: Floats = field(init=False)

    def __post_init__(self) -> None:
        self.weights = np.zeros(len(self.feature))

    def evidence(self, residuals: Residuals) -> float:
        """How well the feature agrees with the residuals, in standard deviations."""
        return evidence(
            self.feature, residuals.weighted, residuals.probabilities, residuals.squared_weights
        )


def naive_piece(sample: Sample, place: int, counts: Floats) -> Piece:
    """An attribute's naive Bayes table, from its `counts` of shape (cells, classes)."""
    axis, totals = sample.axes[place], counts.sum(axis=0)
    counts = kernel_smoothed(np.ascontiguousarray(counts), [axis], NAIVE_WIDTH)
    logs = np.log(counts / ((totals + 0.5) / (totals + 0.5).sum()) + DAMPING)
    feature = _blank_feature(sample)
    naive_feature(axis.codes, sample.labels, sample.own, counts, totals, DAMPING, feature)
    return Piece((place,), sample.as_logits(logs), feature)


def pooled(sample: Sample, make: Callable[[Scope], list[Piece]], scopes: Sequence[Scope]) -> Piece:
    """The pieces of all these scopes as one, so that they pass one test and share a weight."""

    def summed(start: int) -> Piece:
        pool = Piece((), np.zeros(1), np.zeros_like(_blank_feature(sample)))
        for scope in scopes[start::_PARTS]:
            (piece,) = make(scope)
            pool.feature += piece.feature
            pool.members[scope] = piece.table
        return pool

    first, *others = parallel_map(summed, range(_PARTS), len(scopes) * len(sample.table))
    for other in others:
        first.feature += other.feature
        first.members |= other.members
    return first


def corrections(
    sample: Sample, residuals: Residuals, scope: Scope, elsewhere: Floats | None
) -> list[Piece]:
    """Tables of one Newton step per cell. `elsewhere` sums the errors outside the sample."""
    axes = [sample.axes[place] for place in scope]
    cells, n_logits = cells_of(sample.table, sample.names(scope)), len(sample.logits)
    n_cells = math.prod(sample.shape(scope))
    sums = np.zeros((n_cells, 2 * n_logits)) if elsewhere is None else elsewhere
    add_sums(cells, residuals.weighted, sums)

    def piece(pooled: Floats, scales: Floats) -> Piece:
        feature = _blank_feature(sample)
        correction_feature(cells, pooled, scales, residuals.owned, DAMPING, feature)
        steps = pooled[:, :n_logits] / (np.abs(pooled[:, n_logits:]) + DAMPING)
        return Piece(scope, scales[:, None] * steps, feature)

    widths = WIDTHS[len(scope)][: None if any(axis.is_ordered for axis in axes) else 1]
    pieces = [piece(kernel_smoothed(sums, axes, width), np.ones(n_cells)) for width in widths]
    if len(scope) == 1 and axes[0].is_quantity:
        line = axes[0].line
        moments = (sums * line[:, None] ** np.repeat([1, 2], n_logits)).sum(axis=0)
        pieces.append(piece(np.tile(moments, (n_cells, 1)), line))
    return pieces


def trend(sample: Sample, place: int) -> Piece:
    """A numeric attribute's rank. It is not made from the classes, so nothing is left out.

    With free signs, the trends of correlated attributes can weigh the difference between them.
    """
    axis, n_logits = sample.axes[place], len(sample.logits)
    ranks = TREND_SCALE * axis.standardised(axis.ranks)
    feature = ranks.astype(np.float32).take(axis.codes)
    shared = np.broadcast_to(feature, (n_logits, len(feature)))
    return Piece((place,), ranks[:, None], shared, signed=True)


def _blank_feature(sample: Sample) -> npt.NDArray[np.float32]:
    return np.empty((len(sample.logits), len(sample.table)), np.float32)
