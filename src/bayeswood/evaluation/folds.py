"""Dealing rows to folds. A fold of -1 marks a row that is only trained on."""

import heapq

import numpy as np

from bayeswood.base.arrays import Indices, Ints
from bayeswood.kernels.weka_shuffle import group_by_class, shuffle


def weka_folds(labels: Ints, n_folds: int, seed: int) -> Indices:
    """Each row's test fold, as Weka's stratified cross-validation deals them."""
    folds = np.empty(len(labels), np.intp)
    folds[_stratified(labels, seed)] = np.arange(len(labels)) % n_folds
    return folds


def group_folds(groups: Indices, labels: Ints, n_folds: int, seed: int) -> Indices:
    """Each row's test fold, with a group's rows together.

    The groups come in Weka's order, each under the class of its first row, and each joins the
    smallest fold. So groups of one row get Weka's folds.
    """
    _, first_rows, sizes = np.unique(groups, return_index=True, return_counts=True)
    order = _stratified(labels[first_rows], seed)
    fold_of = np.empty(len(order), np.intp)
    by_size = [(0, fold) for fold in range(n_folds)]
    for group, size in zip(order.tolist(), sizes[order].tolist(), strict=True):
        filled, fold = by_size[0]
        fold_of[group] = fold
        heapq.heapreplace(by_size, (filled + size, fold))
    return fold_of[groups]


def split_fold(groups: Indices, percentage: float, seed: int) -> Indices:
    """Fold 0 for the rows past the first `percentage`, after Weka's shuffle of the groups."""
    sizes = np.bincount(groups)
    order = _shuffled(len(sizes), seed)
    middles = np.cumsum(sizes[order]) - sizes[order] / 2
    fold_of = np.empty(len(order), np.intp)
    fold_of[order] = np.where(middles <= len(groups) * percentage / 100, -1, 0)
    return fold_of[groups]


def _shuffled(size: int, seed: int) -> Indices:
    order = np.arange(size, dtype=np.intp)
    shuffle(order, seed)
    return order


def _stratified(labels: Ints, seed: int) -> Indices:
    order = _shuffled(len(labels), seed)
    group_by_class(order, labels)
    return order
