"""Attributes that say nearly the same. Left alone, they crowd out those that say something else."""

from collections.abc import Sequence

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.bayes.refined.grid import Axis, Sample
from bayeswood.kernels.newton import Features
from bayeswood.stats.binning.unsupervised import clipped
from bayeswood.stats.logistic import gram

TWIN_CORRELATION = 0.99  # of ranks
COPY_CORRELATION = 0.999  # of numbers
COPY_AGREEMENT = 0.95  # of levels, as Cohen's kappa


def twins(sample: Sample, ranked: Sequence[int]) -> dict[int, int]:
    """For each attribute, the first that puts the rows in nearly the same order, or the reverse."""
    twin_of = {place: place for place in ranked}
    numeric = [place for place in ranked if sample.axes[place].is_quantity]
    axes = [sample.axes[place] for place in numeric]
    ranks = [axis.standardised(axis.ranks).take(axis.codes) for axis in axes]
    for later, earlier in _correlated(sample, ranks, TWIN_CORRELATION)[::-1]:
        twin_of[numeric[later]] = numeric[earlier]
    return twin_of


def near_copies(sample: Sample, ranked: Sequence[int]) -> set[int]:
    """The attributes that repeat an earlier one of `ranked`, but for a little noise."""
    numeric = [place for place in ranked if sample.axes[place].is_quantity]
    nominal = [place for place in ranked if not sample.axes[place].is_quantity]
    numbers = [_numbers(sample, sample.axes[place]) for place in numeric]
    copies = {numeric[later] for later, _ in _correlated(sample, numbers, COPY_CORRELATION)}
    axes = [sample.axes[place] for place in nominal]
    # Codes that agree must correlate, which is quicker to find for every two.
    for later, earlier in _correlated(sample, [axis.codes.astype(float) for axis in axes], 0.8):
        if nominal[later] not in copies and _agree(axes[later], axes[earlier], sample.weights):
            copies.add(nominal[later])
    return copies


def _numbers(sample: Sample, axis: Axis) -> Floats:
    numbers = clipped(sample.table.real_numbers(axis.name))
    return numbers / (np.abs(numbers).max() or 1)


def _agree(one: Axis, other: Axis, weights: Floats) -> bool:
    if one.size != other.size:
        return False
    by_chance = weights.sum() - (one.weights * other.weights).sum() / weights.sum()
    return weights[one.codes != other.codes].sum() < (1 - COPY_AGREEMENT) * by_chance


def _correlated(sample: Sample, columns: Sequence[Floats], least: float) -> list[list[int]]:
    """Each [later, earlier] two columns whose correlation is beyond `least`, in rising order."""
    if len(columns) < 2:
        return []
    shares = sample.weights / sample.weights.sum()
    centred = Features((each - (shares * each).sum()).astype(np.float32) for each in columns)
    products = gram(centred, len(columns), shares)
    squares = products.diagonal()
    return np.argwhere(np.tril(products**2 > least**2 * squares[:, None] * squares, -1)).tolist()
