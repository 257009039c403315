"""Coded rows, classified by a model of their own counts with each row left out in turn."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from bayeswood.base.arrays import Floats, Indices, Ints, Mask
from bayeswood.base.work import cancel_flag, check_cancelled
from bayeswood.kernels.leave_one_out import LeftOut
from bayeswood.models.factors.smoothing import Smoothing
from bayeswood.schema.table import Table

SAME_WEIGHT = 1e-11  # as a share of all the rows: sums this close differ only by rounding


class LabelledRows(NamedTuple):
    """`codes` has shape (attributes, rows)."""

    codes: Ints
    labels: Ints
    weights: Floats

    def take(self, rows: Indices) -> "LabelledRows":
        return LabelledRows(self.codes.take(rows, axis=1), self.labels[rows], self.weights[rows])


def rows_of(table: Table) -> LabelledRows:
    """The rows of a table whose attributes are all coded."""
    codes = np.empty((len(table.schema.attributes), len(table)), np.int32)
    for name, place in table.schema.places.items():
        codes[place] = table.codes(name)
    return LabelledRows(codes, table.labels, table.weights)


def prior_line(smoothing: Smoothing, n_classes: int) -> Floats:
    """Two rows: a class's prior is proportional to the first plus the second times its weight."""
    if isinstance(smoothing.prior, tuple):
        return np.array([smoothing.prior, np.zeros(n_classes)])
    added = smoothing.alpha if smoothing.prior == "smoothed" else 0.0
    return np.array([[added], [1.0]]).repeat(n_classes, axis=1)


def packed(families: Iterable[tuple[Sequence[int], int]]) -> Ints:
    """For `Scorer.add_terms`: each family's attributes, parents first, and how many are parents."""
    parts = ((len(places), n_parents, *places) for places, n_parents in families)
    return np.fromiter(chain.from_iterable(parts), np.int32)


class Scorer:
    """Leaves out one unit of a row's weight, or all if it has less, as repeating the row would."""

    def __init__(
        self, rows: LabelledRows, sizes: Ints, smoothing: Smoothing, prior: Floats
    ) -> None:
        self._shape = (len(rows.labels), prior.shape[1])
        self._kernel = LeftOut(
            rows.codes, sizes, rows.labels, rows.weights, prior, smoothing.alpha, smoothing.k or 0
        )

    def add_terms(self, families: Ints, scores: Floats | None = None) -> Floats:
        """Add the families' log probabilities to `scores`, of shape (rows, classes), or to 0."""
        scores = np.zeros(self._shape) if scores is None else scores
        self._kernel.add_terms(families, scores, cancel_flag())
        check_cancelled()
        return scores

    def judge(self, scores: Floats) -> tuple[float, Mask]:
        """The weight of the rows that `scores` and the prior get right, and which they are."""
        right = np.empty(len(scores), np.uint8)
        return self._kernel.judge(scores, right), right.view(bool)
