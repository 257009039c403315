"""How much of a result may be noise."""

import math
from typing import Literal, NamedTuple

import numpy as np

from bayeswood.base.arrays import Floats, Mask
from bayeswood.evaluation.protocol import Plan
from bayeswood.stats.independence import sign_test

SIGNIFICANCE = 0.05


class Difference(NamedTuple):
    """One method's accuracy less another's, and the two-sided chance of such a gap by noise."""

    accuracy: float
    p_value: float
    test: Literal["McNemar", "corrected resampled t-test"]

    @property
    def significant(self) -> bool:
        return self.p_value < SIGNIFICANCE


def effective_size(plan: Plan, correct: Mask) -> float:
    """How many independent cases the tested rows are worth. Repeats add none."""
    weights, repeats = plan.weights, plan.options.repeats
    size = weights.sum() / repeats
    if plan.held.roles.survey_weight is not None:
        size = weights.sum() ** 2 / (weights**2).sum() / repeats  # Kish's formula
    if plan.groups is not None:
        share = np.average(correct, weights=weights)
        groups = plan.groups[plan.tested]
        n_groups = np.count_nonzero(np.bincount(groups))
        spread = (np.bincount(groups, weights * (correct - share)) ** 2).sum() / weights.sum() ** 2
        if n_groups == 1 or correct.all() or not correct.any():
            size = min(size, n_groups)
        elif spread:
            size = min(size, share * (1 - share) / spread * (n_groups - 1) / n_groups)
    return float(size)


def difference(plan: Plan, correct: Mask, other: Mask) -> Difference:
    """Test the gap between two methods that made the same plan's predictions."""
    gains = plan.weights * (correct.astype(float) - other)
    gap = float(gains.sum() / plan.weights.sum())
    if plan.n_folds == 1 or plan.kind == "leave-one-out":
        return Difference(gap, _mcnemar(plan, gains), "McNemar")
    by_fold = np.bincount(plan.folds, gains) / np.bincount(plan.folds, plan.weights)
    n_tested = len(plan.tested) / plan.n_folds
    overlap = n_tested / (len(plan.training.table) - n_tested)
    return Difference(gap, _corrected_t(by_fold, overlap), "corrected resampled t-test")


def _mcnemar(plan: Plan, gains: Floats) -> float:
    """Exact for independent cases; by the normal curve for groups and for survey weights."""
    if plan.units is not None:
        spread = (np.bincount(plan.units, gains) ** 2).sum()
        return math.erfc(abs(gains.sum()) / math.sqrt(2 * spread)) if spread else 1.0
    fewer, more = sorted([gains[gains > 0].sum(), -gains[gains < 0].sum()])
    return min(1.0, 2 * sign_test(more, fewer)) if more else 1.0


def _corrected_t(gaps: Floats, tested_per_trained: float) -> float:
    """Nadeau and Bengio's (2003) test, which allows for the folds sharing their training rows."""
    from scipy.special import stdtr

    error = math.sqrt((1 / len(gaps) + tested_per_trained) * gaps.var(ddof=1))
    if not error:
        return 0.0 if gaps.any() else 1.0
    return 2 * float(stdtr(len(gaps) - 1, -abs(gaps.mean()) / error))
