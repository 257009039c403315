"""Whether a test table holds training rows, beyond those that repeat by chance."""

import math

import numpy as np

from bayeswood.base.arrays import Floats, Mask
from bayeswood.datasets.distinct_rows import DistinctRows, distinct_rows
from bayeswood.datasets.source import Source
from bayeswood.evaluation.grouping import uses_of
from bayeswood.stats.copies import copies_among

_LEAST_SHARE = 0.05  # of the test rows
_CLEAR = 4.0  # standard deviations
_LEAST_DISTINCT = 3  # two tables of fewer different rows may well be equal by chance


def training_share(training: Source, test: Source) -> float:
    """The share of the test rows that equal a training row, or 0 if chance explains them.

    By Good and Turing's estimate, a fresh row equals one of those that the training table has once
    as often as a training row is one of a pair. Common rows match anyway, and are no evidence.
    """
    pooled = training.schema.replacing({c.name: c for c in test.schema.attributes if c.pooled})
    own, other = distinct_rows(training.under(pooled)), distinct_rows(test)
    last = min(own.last, other.last)
    is_judged = other.hashes <= last
    hashes, tested = other.hashes[is_judged], other.n_rows[is_judged]
    is_seen = np.isin(hashes, own.hashes, assume_unique=True)
    if not is_seen.any():
        return 0.0
    share = float(tested[is_seen].sum() / tested.sum())
    uses = uses_of(training, own)
    is_same = np.array_equal(own.hashes, other.hashes) and (uses == uses_of(test, other)).all()
    if is_same and len(hashes) >= _LEAST_DISTINCT:
        return share
    times = _observations(own, uses)[own.hashes <= last]
    is_single: Mask = np.isin(hashes, own.hashes[own.hashes <= last][times == 1], True)
    rate = (2 * np.count_nonzero(times == 2) + 1) / times.sum()  # no pair yet is not no chance
    expected = rate * _observations(other, uses_of(test, other))[is_judged].sum()
    expected = min(expected, np.count_nonzero(times == 1))
    is_clear = is_single.sum() >= 2 * expected + _CLEAR * math.sqrt(expected + 1)
    is_large = tested[is_single].sum() / tested.sum() - rate >= _LEAST_SHARE
    return share if is_clear and is_large else 0.0


def _observations(distinct: DistinctRows, uses: Floats) -> Floats:
    """How often each row would come if nothing had been copied."""
    copies = copies_among(distinct.table, uses, distinct.share)
    if copies is None:
        return uses
    return np.where(copies.rare, 1, np.maximum(np.rint(uses / uses[copies.rare].mean()), 1))
