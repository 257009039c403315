"""How much of a result may be noise."""

import math
from typing import Literal, NamedTuple

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.evaluation.cross_validation import Outcome, Totals
from bayeswood.evaluation.plan import Plan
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


def effective_size(plan: Plan, totals: Totals) -> float:
    """How many independent cases the tested rows are worth. Repeats add none."""
    weight, right = totals.by_fold.sum(axis=1)
    size = weight / plan.options.repeats
    if plan.held.roles.survey_weight is not None:
        size *= weight / totals.squared_weights  # Kish's formula
    if plan.options.group is not None:
        (weights, rights), share = totals.by_group, right / weight
        n_groups, spread = (
            np.count_nonzero(weights),
            ((rights - share * weights) ** 2).sum() / weight**2,
        )
        if n_groups == 1 or share in (0, 1):
            size = min(size, n_groups)
        elif spread:
            size = min(size, share * (1 - share) / spread * (n_groups - 1) / n_groups)
    return float(size)


def difference(plan: Plan, one: Outcome, other: Outcome) -> Difference:
    """Test the gap between two methods that made the same plan's predictions."""
    (weights, right), totals = one.totals.by_fold, one.totals
    (won, won_squares), (lost, lost_squares) = (
        totals.only_right[other.place],
        other.totals.only_right[one.place],
    )
    gap = float((won - lost) / weights.sum())
    if plan.n_folds > 1 and plan.kind != "leave-one-out":
        n_tested = totals.n_rows / plan.n_folds
        gaps, overlap = (
            (right - other.totals.by_fold[1]) / weights,
            n_tested / (plan.training.n_rows - n_tested),
        )
        return Difference(gap, _corrected_t(gaps, overlap), "corrected resampled t-test")
    if plan.is_by_case:  # McNemar's test is then exact; otherwise it goes by the normal curve
        p_value = min(1.0, 2 * sign_test(max(won, lost), min(won, lost))) if won or lost else 1.0
        return Difference(gap, p_value, "McNemar")
    spread = won_squares + lost_squares
    if plan.options.group is not None:
        spread = ((totals.by_group[1] - other.totals.by_group[1]) ** 2).sum()
    return Difference(
        gap, math.erfc(abs(won - lost) / math.sqrt(2 * spread)) if spread else 1.0, "McNemar"
    )


def _corrected_t(gaps: Floats, tested_per_trained: float) -> float:
    """Nadeau and Bengio's (2003) test, which allows for the folds sharing their training rows."""
    from scipy.special import stdtr

    error = math.sqrt((1 / len(gaps) + tested_per_trained) * gaps.var(ddof=1))
    if not error:
        return 0.0 if gaps.any() else 1.0
    return 2 * float(stdtr(len(gaps) - 1, -abs(gaps.mean()) / error))
