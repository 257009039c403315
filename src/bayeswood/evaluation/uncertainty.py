"""How much of a result may be noise."""

from collections.abc import Callable

import numpy as np

from bayeswood.base.arrays import Floats, Mask
from bayeswood.evaluation import influence
from bayeswood.evaluation.cross_validation import Totals, groups_tested
from bayeswood.evaluation.plan import Plan
from bayeswood.metrics.intervals import kish_size, two_sided
from bayeswood.metrics.roc import RocArea


def effective_size(plan: Plan, totals: Totals) -> float:
    """How many independent cases the tested rows are worth. Repeats add none."""
    weight, right = totals.by_fold.sum(axis=1)
    return _size(plan, weight, right, totals.squared_weights, totals.by_group)


def size_of_share(plan: Plan, is_counted: Mask, is_hit: Mask) -> float:
    """The same for some of the listed predictions, of which a share is a hit."""
    weights = plan.weights * is_counted
    sums, by_group = (weights, weights * is_hit), np.zeros((2, 0))
    if plan.grouping.is_grouped:
        groups, n_groups = groups_tested(plan)
        by_group = np.array([np.bincount(groups, each, n_groups)[:n_groups] for each in sums])
    return _size(plan, weights.sum(), sums[1].sum(), (weights**2).sum(), by_group)


def size_behind(plan: Plan, influences: Callable[[], Floats]) -> float:
    """The same for a figure on which the listed predictions have these influences."""
    size = float(plan.weights.sum()) / plan.options.repeats
    if plan.is_by_case:
        return size
    own = influences()
    variance, n_units = influence.spread(plan, influence.mean_influences(plan, own))
    if n_units <= 1 or not variance:
        return min(size, n_units)
    return min(size, float(np.average(own**2, weights=plan.weights)) / variance)


def _size(plan: Plan, weight: float, right: float, squared: float, by_group: Floats) -> float:
    is_survey = plan.held.roles.survey_weight is not None
    size = (kish_size(weight, squared) if is_survey else weight) / plan.options.repeats
    if plan.grouping.is_grouped:
        (weights, rights), share = by_group, right / weight
        n_groups = float(np.count_nonzero(weights))
        spread = ((rights - share * weights) ** 2).sum() / weight**2
        if plan.grouping.has_counts:  # each case in no group is one of its own, in every repeat
            loose, hits = weight - weights.sum(), right - rights.sum()
            squares = hits * (1 - share) ** 2 + (loose - hits) * share**2
            spread += squares * plan.options.repeats / weight**2
            n_groups += loose / plan.options.repeats
        if n_groups == 1 or share in (0, 1):
            size = min(size, n_groups)
        elif spread:
            size = min(size, share * (1 - share) / spread * (n_groups - 1) / n_groups)
    return float(size)


def area_interval(plan: Plan, probabilities: Floats, area: float) -> tuple[float, float]:
    """DeLong's 95% interval for the mean ROC area, widened for groups and survey weights."""
    variance, size = influence.spread(plan, influence.area_influences(plan, probabilities))
    return RocArea(area, variance, min(size, np.sort(influence.class_sizes(plan))[-2])).interval


def paired_t(plan: Plan, gaps: Floats, mean: float, n_predictions: int) -> float:
    """The p-value of the `mean` gap of all the predictions, of which `gaps` are the listed ones."""
    variance, size = influence.spread(plan, influence.mean_influences(plan, gaps))
    if size <= 1:
        return 1.0
    if not plan.grouping.is_grouped:  # a sample has only part of each group, so it stands as it is
        variance *= len(gaps) / n_predictions
    return two_sided(mean, variance * size / (size - 1), size - 1)
