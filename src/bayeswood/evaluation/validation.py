"""Cross-validation. Everything that is learnt, cuts and selection too, is learnt inside a fold."""

from collections.abc import Callable

import numpy as np

from bayeswood.base.arrays import Indices
from bayeswood.base.messages import quiet
from bayeswood.base.work import parallel_map, progress
from bayeswood.data.table import Table
from bayeswood.evaluation.results import Evaluation
from bayeswood.models.predictor import Predictor


def cross_validate(
    method: str, fit: Callable[[Table], Predictor], table: Table, folds: Indices
) -> Evaluation:
    """Test each fold with a model fitted on the others."""
    n_folds = int(folds.max()) + 1
    probabilities = np.empty((len(table), len(table.schema.classes)))

    def test_fold(fold: int) -> list[str]:
        tested = folds == fold
        with quiet():
            model = fit(table.take(~tested))
            probabilities[tested] = model.probabilities(table.take(tested))
        advance(1)
        return list(model.schema.places)

    with progress(f"Cross-validating {method}", n_folds) as advance:
        cells = len(table) * len(table.schema.columns) * n_folds
        attributes = parallel_map(test_fold, range(n_folds), cells)
    return Evaluation(method, table, folds, probabilities, attributes)
