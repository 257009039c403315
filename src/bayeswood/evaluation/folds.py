"""Which rows are tested together."""

from typing import Any

import numpy as np

from bayeswood.base.arrays import Indices, Ints
from bayeswood.base.messages import BayeswoodError, as_typed, counted, listed, warn
from bayeswood.data.training import Training
from bayeswood.kernels.shuffling import group_by_class, shuffle


def weka_folds(labels: Ints, n_folds: int, seed: int) -> Indices:
    """Each row's test fold, as Weka's stratified cross-validation deals them."""
    order = np.arange(len(labels), dtype=np.intp)
    shuffle(order, seed)
    group_by_class(order, labels)
    folds = np.empty_like(order)
    folds[order] = np.arange(len(labels)) % n_folds
    return folds


def folds_of(training: Training, folds: Any, seed: int) -> Indices:
    """Each training row's test fold, from a number of folds or a fold for each input row."""
    table, given = training.table, np.asarray(folds)
    if given.dtype.kind not in "iu" or given.shape not in ((), training.kept.shape):
        raise BayeswoodError(
            "folds must be a whole number, or one whole number for each of the "
            f"{counted(len(training.kept), 'row')}."
        )
    if given.ndim:
        numbers = np.unique(given[training.kept], return_inverse=True)[1]
        if not numbers.any():
            raise BayeswoodError("Every row is in the same fold. Give at least two folds.")
        return numbers
    if not 2 <= folds <= len(table):
        raise BayeswoodError(
            f"Cannot make {counted(int(folds), 'fold')} of {counted(len(table), 'row')}. There "
            f"must be at least 2, and no more than the rows, as in {as_typed('folds', 2)}."
        )
    sizes = np.bincount(table.labels)
    rare = [table.schema.classes[label] for label in np.flatnonzero((sizes > 0) & (sizes < folds))]
    if rare:
        warn(f"There are fewer rows than the {folds} folds, so some have none, of {listed(rare)}.")
    return weka_folds(table.labels, int(folds), seed)
