"""Whether one method is better than another, by the test that fits the metric and the plan."""

import math
from typing import Literal, NamedTuple

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.evaluation import influence
from bayeswood.evaluation.cross_validation import Outcome, Totals
from bayeswood.evaluation.plan import Plan
from bayeswood.evaluation.uncertainty import paired_t
from bayeswood.metrics.choice import Metric
from bayeswood.metrics.intervals import SIGNIFICANCE, two_sided
from bayeswood.metrics.roc import score_counts, threshold_curve
from bayeswood.metrics.tally import log_losses
from bayeswood.stats.independence import sign_test

Test = Literal["McNemar", "corrected resampled t-test", "paired t-test", "DeLong"]


class _Scores(NamedTuple):
    accuracy: float
    p_value: float
    test: Test


class Difference(_Scores):
    """`gap` is one method's `metric` less another's; `p_value` its two-sided chance by noise.

    `accuracy` is the gap in accuracy, whatever the metric. Programs unpack the tuple's three
    fields, so `metric` and `gap` are not among them.
    """

    metric: Metric
    gap: float

    @property
    def significant(self) -> bool:
        return self.p_value < SIGNIFICANCE

    def __repr__(self) -> str:
        return f"{super().__repr__()[:-1]}, metric={self.metric!r}, gap={self.gap!r})"


def by_fold(plan: Plan, outcome: Outcome, metric: Metric) -> Floats:
    """The metric in each fold. A fold that tests only one class has no ROC area, and gets NaN."""
    weights, right = outcome.totals.by_fold
    if metric != "roc_auc":
        return (right if metric == "accuracy" else outcome.totals.log_loss_by_fold) / weights
    labels, weights = plan.truth

    def area(rows: np.ndarray) -> float:
        own, probabilities = labels[rows], outcome.probabilities[rows]
        curves = (
            threshold_curve(score_counts(own == k, probabilities[:, k], weights[rows]))
            for k in set(own)
        )
        areas = [
            area for threshold_curve in curves if (area := threshold_curve.roc_area) is not None
        ]
        return sum(areas) / len(areas) if areas else math.nan

    ends = np.cumsum(np.bincount(plan.folds, minlength=plan.n_folds))[:-1]
    return np.array(list(map(area, np.split(np.argsort(plan.folds, kind="stable"), ends))))


def difference(plan: Plan, one: Outcome, other: Outcome, metric: Metric, gap: float) -> Difference:
    """Test the `gap` in a metric between two methods that made the same plan's predictions."""
    won, lost = one.totals.only_right[other.place, 0], other.totals.only_right[one.place, 0]
    accuracy = float((won - lost) / one.totals.by_fold[0].sum())
    found = Difference(accuracy, *_tested(plan, one, other, metric, gap))
    found.metric, found.gap = metric, accuracy if metric == "accuracy" else gap
    return found


def _tested(
    plan: Plan, one: Outcome, other: Outcome, metric: Metric, gap: float
) -> tuple[float, Test]:
    if plan.n_folds > 1 and plan.kind != "leave-one-out":
        gaps = by_fold(plan, one, metric) - by_fold(plan, other, metric)
        gaps = gaps[~np.isnan(gaps)].round(14)  # the order of a sum is no difference
        if len(gaps) > 1:
            # Pooled areas can rank two close methods against the folds' own. Neither is then ahead.
            is_torn = metric == "roc_auc" and gaps.mean() * gap < 0
            p_value = 1.0 if is_torn else _corrected_t(plan, gaps, one.totals)
            return p_value, "corrected resampled t-test"
    if metric == "accuracy":
        return _mcnemar(plan, one, other), "McNemar"
    if metric == "log_loss":
        ours, theirs = (log_losses(plan.truth[0], o.probabilities) for o in (one, other))
        return paired_t(plan, ours - theirs, gap, one.totals.n_predictions), "paired t-test"
    return _delong(plan, one, other, gap), "DeLong"


def _corrected_t(plan: Plan, gaps: Floats, totals: Totals) -> float:
    """Nadeau and Bengio's (2003) test, which allows for the folds sharing their training rows."""
    n_tested, n_all = totals.n_rows, float(plan.training.n_rows)
    if plan.grouping.has_counts:
        n_tested, n_all = totals.by_fold[0].sum(), plan.training.class_weights().sum()
    variance = (1 / len(gaps) + n_tested / (n_all * plan.n_folds - n_tested)) * gaps.var(ddof=1)
    return two_sided(gaps.mean(), variance, len(gaps) - 1)


def _mcnemar(plan: Plan, one: Outcome, other: Outcome) -> float:
    """Exact if every unit of weight is a case; otherwise it goes by the normal curve."""
    won, won_squares, won_loose = one.totals.only_right[other.place]
    lost, lost_squares, lost_loose = other.totals.only_right[one.place]
    if plan.is_by_case:
        return min(1.0, 2 * sign_test(max(won, lost), min(won, lost))) if won or lost else 1.0
    variance = won_squares + lost_squares
    if plan.grouping.is_grouped:
        variance = ((one.totals.by_group[1] - other.totals.by_group[1]) ** 2).sum()
        variance += won_loose + lost_loose
    return two_sided(won - lost, variance) if variance else 1.0


def _delong(plan: Plan, one: Outcome, other: Outcome, gap: float) -> float:
    ours, theirs = (influence.area_influences(plan, o.probabilities) for o in (one, other))
    variance, size = influence.spread(plan, ours - theirs)
    if min(size, np.sort(influence.class_sizes(plan))[-2]) <= 1:
        return 1.0
    if plan.grouping.is_grouped:
        return two_sided(gap, variance * size / (size - 1), size - 1)
    return two_sided(gap, variance)
