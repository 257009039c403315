"""Dealing rows to folds. A fold of -1 marks a row that is only trained on."""

import heapq
from typing import NamedTuple

import numpy as np

from bayeswood.base.arrays import Floats, Indices, Ints
from bayeswood.datasets.source import draws
from bayeswood.kernels.weka_shuffle import group_by_class, shuffle

_ONE_BY_ONE = 50  # cases of a row; the folds of more are counted by the normal curve


class Parts(NamedTuple):
    """The weight that some rows have in some folds."""

    rows: Indices
    folds: Indices
    weights: Floats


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


def cases_in(weights: Floats) -> Floats:
    """How many cases each row of counts is. They share its weight equally."""
    return np.maximum(np.rint(weights), 1)


def counted_parts(rows: Indices, folds: Indices) -> Parts:
    """From the row and the fold of each case. What is only trained on is left out."""
    width = max(int(folds.max(initial=0)), 0) + 1
    cells, counts = np.unique((rows * width + folds)[folds >= 0], return_counts=True)
    return Parts(cells // width, cells % width, counts.astype(np.float64))


def drawn_parts(keys: Indices, weights: Floats, edges: Floats, seed: int) -> Parts:
    """Each row's cases, shared out by a multinomial draw that depends only on its key.

    A fold's chance is the distance from its edge to the next, or to 1.
    """
    counts = cases_in(weights)
    few = np.flatnonzero(counts <= _ONE_BY_ONE)
    sizes = counts[few].astype(np.intp)
    rows = np.repeat(few, sizes)
    cases = (
        keys[rows] * _ONE_BY_ONE + np.arange(len(rows)) - np.repeat(sizes.cumsum() - sizes, sizes)
    )
    parts = [counted_parts(rows, np.searchsorted(edges, draws(seed, 1, cases), "right") - 1)]
    many = np.flatnonzero(counts > _ONE_BY_ONE)
    left, room = counts[many], 1.0
    for fold, chance in enumerate(np.diff(edges, append=1)):
        one, other = (draws(seed, 1, ~(2 * (keys[many] * len(edges) + fold) + k)) for k in (0, 1))
        normal = np.sqrt(-2 * np.log1p(-one)) * np.cos(2 * np.pi * other)  # Box and Muller's
        share = min(chance / room, 1)
        taken = np.rint(left * share + normal * np.sqrt(left * share * (1 - share))).clip(0, left)
        parts.append(Parts(many[taken > 0], np.full((taken > 0).sum(), fold), taken[taken > 0]))
        left, room = left - taken, room - chance
    rows, folds, n_cases = map(np.concatenate, zip(*parts, strict=True))
    order = np.lexsort((folds, rows))
    return Parts(rows[order], folds[order], (n_cases * (weights / counts)[rows])[order])


def _shuffled(size: int, seed: int) -> Indices:
    order = np.arange(size, dtype=np.intp)
    shuffle(order, seed)
    return order


def _stratified(labels: Ints, seed: int) -> Indices:
    order = _shuffled(len(labels), seed)
    group_by_class(order, labels)
    return order
