"""From probabilities to a decision, which may be to leave the row undetermined."""

from dataclasses import dataclass
from typing import Annotated, Any

import msgspec
import numpy as np

from bayeswood.base.arrays import Floats, Indices
from bayeswood.base.messages import BayeswoodError, warn
from bayeswood.base.options import option
from bayeswood.base.phrases import Remedy, listed
from bayeswood.cards.model.scale import Scale
from bayeswood.models.predictor import TIE, most_probable
from bayeswood.schema.columns import Schema
from bayeswood.schema.finders import class_code

UNDETERMINED = -1

Probability = Annotated[float, msgspec.Meta(ge=0, le=1)]
Cost = Annotated[float, msgspec.Meta(ge=-1e100, le=1e100)]


@dataclass(frozen=True)
class DecisionOptions:
    """When to abstain, and what each mistake costs."""

    min_confidence: Probability | None = option(
        None, "Leave a row undetermined if its top probability is below this."
    )
    min_margin: Probability | None = option(
        None, "Leave a row undetermined if its top probability leads the next by less than this."
    )
    costs: dict[Any, dict[Any, Cost]] | list[list[Cost]] | None = option(
        None,
        'Take the cheapest decision. {"bad": {"good": 5}} makes it cost 5 to call a bad row good; '
        "other mistakes cost 1. Or a matrix, with a row for each true class.",
    )


def warn_of_probability(cutoff: float | None, scale: Scale) -> None:
    """Say if a cut-off on points may have been meant as one on a probability."""
    if 0 < (cutoff or 0) < 1 and scale.points >= 100:
        warn(
            "{cutoff} looks like a probability, but it is taken as a score in points. "
            "validate's cut-offs give the score for each probability.",
            cutoff=Remedy("cutoff", cutoff),
        )


def cost_matrix(schema: Schema, options: DecisionOptions) -> Floats:
    """The cost of each (true class, decision). A mistake that is not listed costs 1."""
    n_classes = len(schema.classes)
    if isinstance(options.costs, list):
        if [len(row) for row in options.costs] != [n_classes] * n_classes:
            raise BayeswoodError(
                "The cost matrix needs {n_classes} rows (true classes) of {n_classes} costs "
                "(decisions), in the order {classes}.",
                n_classes=n_classes,
                classes=listed(schema.classes),
            )
        return np.array(options.costs, np.float64)
    matrix = 1 - np.eye(n_classes)
    for true, row in (options.costs or {}).items():
        for decided, cost in row.items():
            matrix[class_code(schema, true), class_code(schema, decided)] = cost
    return matrix


def decide(probabilities: Floats, schema: Schema, options: DecisionOptions) -> Indices:
    """The class decided for each row, or `UNDETERMINED`. The first class wins a tie."""
    if options.costs is None:
        decisions = most_probable(probabilities)
    else:
        costs = cost_matrix(schema, options)
        decisions = most_probable(probabilities @ (-costs / (np.abs(costs).max() or 1)))
    if options.min_confidence or options.min_margin:
        ranked = np.sort(probabilities, axis=1)
        top = ranked[:, -1] + TIE
        margin = top - ranked[:, -2] if ranked.shape[1] > 1 else top
        unsure = (top < (options.min_confidence or 0)) | (margin < (options.min_margin or 0))
        decisions[unsure] = UNDETERMINED
    return decisions
