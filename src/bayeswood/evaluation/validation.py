"""Carrying out a plan. Everything that is learnt, cuts and selection too, is learnt in a fold."""

from collections.abc import Callable

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.base.messages import quiet
from bayeswood.base.work import parallel_map, progress
from bayeswood.data.table import Table
from bayeswood.evaluation.protocol import Plan
from bayeswood.models.predictor import Predictor


def validate(
    label: str, fit: Callable[[Table], Predictor], plan: Plan
) -> tuple[Floats, list[list[str]]]:
    """The probabilities of the plan's predictions, and the attributes of each fold's model."""
    table = plan.training.table
    probabilities = np.zeros((len(plan.tested), len(plan.classes)))

    def test_fold(fold: int) -> list[str]:
        places = np.flatnonzero(plan.folds == fold)
        rows = plan.tested[places]
        with quiet():
            model = fit(plan.trained_without(rows))
            answers = model.probabilities(plan.held.table.take(rows))
        probabilities[places, : answers.shape[1]] = answers
        advance(1)
        return list(model.schema.places)

    with progress(f"Evaluating {label}", plan.n_folds) as advance:
        # A lone fit stays in this thread, where it can share out its own work.
        cells = len(table) * len(table.schema.columns) * plan.n_folds if plan.n_folds > 1 else 0
        return probabilities, parallel_map(test_fold, range(plan.n_folds), cells)
