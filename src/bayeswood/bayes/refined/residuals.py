"""What a model still gets wrong, row by row and summed over cells."""

import math
from collections.abc import Sequence
from functools import cached_property, partial

import numpy as np

from bayeswood.base.arrays import Floats, Indices
from bayeswood.base.options import Names
from bayeswood.base.work import parallel_map
from bayeswood.bayes.refined.grid import Sample, cells_of
from bayeswood.kernels.cell_sums import add_sums
from bayeswood.kernels.log_loss import loss_and_derivatives
from bayeswood.models.predictor import Predictor
from bayeswood.schema.columns import Schema
from bayeswood.schema.table import Table
from bayeswood.stats.counts import shape_of

_CELLS_PER_BATCH = 4_000_000


class Residuals:
    """The sample's errors under its leave-one-out `scores`, of shape (logits, rows).

    `errors` and `variances` have that shape too, and are unweighted. All else is by row.
    """

    def __init__(self, sample: Sample, scores: Floats) -> None:
        self._sample, self.squared_weights = sample, sample.weights * sample.own
        _, errors, variances = loss_and_derivatives(
            scores, sample.targets, np.ones(scores.shape[1])
        )
        self.errors: Floats = errors
        self.variances: Floats = variances

    @cached_property
    def probabilities(self) -> Floats:
        return _by_row(self._sample.targets - self.errors)

    @cached_property
    def weighted(self) -> Floats:
        """Each row's weighted residuals, and then its variances."""
        return _by_row(self.errors * self._sample.weights, self.variances * self._sample.weights)

    @cached_property
    def owned(self) -> Floats:
        """The same, under the weight that a row takes out of its own cell."""
        return _by_row(self.errors * self._sample.own, self.variances * self._sample.own)

    @cached_property
    def screened(self) -> Floats:
        """Each row's weighted residuals, variances and squared residuals."""
        weights, squares = self._sample.weights, self.errors**2 * self.squared_weights
        return _by_row(self.errors * weights, self.variances * weights, squares)


def log_loss(sample: Sample, scores: Floats) -> float:
    """The sum over the rows, for `scores` of shape (logits, rows)."""
    return loss_and_derivatives(scores, sample.targets, sample.weights)[0]


def _by_row(*blocks: Floats) -> Floats:
    return np.ascontiguousarray(np.vstack(blocks).T)


def _errors(table: Table, logits: Indices, probabilities: Floats) -> Floats:
    """Shape (rows, 2 * logits): each row's residuals y - p, and then its variances p (1 - p)."""
    errors = np.empty((len(table), 2 * len(logits)))
    np.subtract(table.labels[:, None] == logits, probabilities, out=errors[:, : len(logits)])
    np.multiply(probabilities, 1 - probabilities, out=errors[:, len(logits) :])
    return errors


def error_sums(
    model: Predictor,
    logits: Indices,
    schema: Schema,
    scopes: Sequence[Names],
    table: Table,
    units: Floats | None = None,
) -> list[Floats]:
    """The weighted errors of `model` on the table, summed over the cells of each scope.

    The weights are first divided by the `units` of their classes.
    """
    sums = [np.zeros((math.prod(shape_of(schema, scope)), 2 * len(logits))) for scope in scopes]
    step = max(_CELLS_PER_BATCH // (len(schema.columns) + 4 * len(logits)), 100)

    def add(batch: Table, errors: Floats, place: int) -> None:
        add_sums(cells_of(batch, scopes[place]), errors, sums[place])

    for start in range(0, len(table), step):
        batch = table.under(schema).take(slice(start, start + step))
        weights = batch.weights if units is None else batch.weights / units[batch.labels]
        errors = _errors(batch, logits, model.probabilities(batch)[:, logits]) * weights[:, None]
        parallel_map(partial(add, batch, errors), range(len(scopes)), len(batch) * len(scopes))
    return sums
