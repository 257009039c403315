"""Entropy and what derives from it, as functions of tables of weights. All are in bits."""

import numpy as np

from bayeswood.base.arrays import Floats


def n_log_n(weights: Floats) -> Floats:
    """Each weight times its logarithm; 0 for a weight of 0."""
    return weights * np.log2(np.where(weights > 0, weights, 1.0))


def total_entropy(weights: Floats) -> Floats:
    """The entropy along the last axis, times the weight along it."""
    return n_log_n(weights.sum(axis=-1)) - n_log_n(weights).sum(axis=-1)


def entropy(weights: Floats) -> float:
    """The entropy of all the table's cells, taken as one variable; 0 for an empty table."""
    return _per_row(total_entropy(weights.ravel()), weights)


def mutual_information(weights: Floats) -> float:
    """What the first two axes tell about each other, given any further axes.

    For weights of shape (branches, classes) this is the information gain of a test.
    """
    first_last = np.moveaxis(weights, 0, -1)
    before, after = total_entropy(first_last.sum(axis=0)), total_entropy(first_last)
    return _per_row(before.sum() - after.sum(), weights)


def gain_ratio(weights: Floats) -> float:
    """The gain over the entropy of the branches, from weights of shape (branches, classes)."""
    split = entropy(weights.sum(axis=1))
    return mutual_information(weights) / split if split > 1e-12 else 0.0


def _per_row(bits: Floats, weights: Floats) -> float:
    total = weights.sum()
    return max(float(bits / total), 0.0) if total > 0 else 0.0  # rounding can go below zero
