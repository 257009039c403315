"""How decisions fare when they may abstain or follow costs."""

from dataclasses import dataclass

import numpy as np

from bayeswood.base.arrays import Floats, Ints
from bayeswood.data.schema import Schema
from bayeswood.evaluation.metrics import crossed, ratio
from bayeswood.evaluation.protocol import Plan
from bayeswood.models.decisions import UNDETERMINED, DecisionOptions, cost_matrix, decide


@dataclass(frozen=True, eq=False)
class Decided:
    """`weights` is true class by decision, with a last column for the undetermined rows."""

    weights: Floats
    costs: Floats

    @property
    def coverage(self) -> float:
        return 1 - float(self.weights[:, -1].sum() / self.weights.sum())

    @property
    def accuracy(self) -> float | None:
        return ratio(self.weights[:, :-1].trace(), self.weights[:, :-1].sum())

    @property
    def total_cost(self) -> float:
        return float((self.weights[:, :-1] * self.costs).sum())

    @property
    def cost(self) -> float | None:
        return ratio(self.total_cost, self.weights[:, :-1].sum())


def decided(plan: Plan, probabilities: Floats, options: DecisionOptions) -> Decided:
    """The decisions on a plan's predictions; with repeats, their mean."""
    weights = plan.weights / plan.options.repeats
    return decided_among(plan.training.table.schema, plan.labels, probabilities, weights, options)


def decided_among(
    schema: Schema, labels: Ints, probabilities: Floats, weights: Floats, options: DecisionOptions
) -> Decided:
    """Decide among the schema's classes. Any decision on a row of another class costs 1."""
    n_known, n_classes = len(schema.classes), probabilities.shape[1]
    decisions = decide(probabilities[:, :n_known], schema, options)
    decisions = np.where(decisions == UNDETERMINED, n_known, decisions)
    costs = np.ones((n_classes, n_known))
    costs[:n_known] = cost_matrix(schema, options)
    return Decided(crossed(labels, decisions, weights, (n_classes, n_known + 1)), costs)
