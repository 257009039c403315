"""Each listed prediction's influence on a figure, from which the figure's variance follows.

The figure's error is about the weighted sum of the influences. So those of two methods subtract
to give a paired test, and those of a group's rows, or of a row's repeats, add up.
"""

from typing import NamedTuple

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.evaluation.plan import Plan
from bayeswood.metrics.roc import placements, score_cells


class Spread(NamedTuple):
    """A figure's variance, and the number of independent cases or groups that it rests on."""

    variance: float
    size: float


def spread(plan: Plan, influences: Floats) -> Spread:
    """The variance of the figure on which the predictions have these influences."""
    weights = plan.truth[1]
    units = np.unique(plan.held.held.keys[plan.tested], return_inverse=True)[1]
    squares = np.bincount(units, weights * influences) ** 2
    cases = np.ones(len(squares))
    cases[units] = np.where(plan.are_cases, _tested_weights(plan), 1)[plan.tested]
    return Spread(float((squares / cases).sum()), float(cases.sum()))


def _tested_weights(plan: Plan) -> Floats:
    """How much of each row in memory was tested. Repeats add none."""
    weights = plan.held.rows().weights
    return np.minimum(np.bincount(plan.tested, plan.weights, len(weights)), weights)


def mean_influences(plan: Plan, values: Floats) -> Floats:
    """On the weighted mean of the values."""
    weights = plan.truth[1]
    return (values - np.average(values, weights=weights)) / weights.sum()


def class_sizes(plan: Plan) -> Floats:
    """How many cases of each class were tested. Repeats add none."""
    weights = _tested_weights(plan)
    cases = weights if plan.held.roles.survey_weight is None else weights > 0
    return np.bincount(plan.held.rows().labels, cases, len(plan.classes)).astype(np.float64)


def area_influences(plan: Plan, probabilities: Floats) -> Floats:
    """On the mean ROC area. With two classes and no groups, they give DeLong's variance."""
    (labels, weights), sizes = plan.truth, class_sizes(plan)
    codes = [1] if len(sizes) == 2 else np.flatnonzero(sizes).tolist()
    influences = np.zeros(len(labels))
    for code in codes:
        cells, n_scores = score_cells(labels == code, probabilities[:, code])
        counts = np.bincount(cells, weights, 2 * n_scores).astype(np.float64).reshape(2, -1)
        placed, sides = placements(counts), np.array([sizes.sum() - sizes[code], sizes[code]])
        scales = np.sqrt(sides / np.maximum(sides - 1, 1)) / counts.sum(axis=1)
        area = np.average(placed[1], weights=counts[1])
        influences += ((placed - area) * scales[:, None]).ravel()[cells]
    return influences / len(codes)
