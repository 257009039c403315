"""Tree-augmented naive Bayes (Friedman, Geiger and Goldszmidt, 1997)."""

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.base.phrases import Message
from bayeswood.bayes.augmented import (
    TIE,
    AugmentedOptions,
    augmented_model,
    binned_rows,
    first_best,
    pair_information,
)
from bayeswood.datasets.source import Source
from bayeswood.methods import Learner
from bayeswood.models.factors.factor_model import FactorModel


def learn(source: Source, options: AugmentedOptions) -> FactorModel:
    rows = binned_rows(source, options)
    names = list(rows.schema.places)
    tree = _spanning_forest(pair_information(rows, options.max_cells))
    parents = {names[child]: (names[parent],) for child, parent in tree.items()}
    return augmented_model(source, rows.schema, [parents], options)


def _spanning_forest(weights: Floats) -> dict[int, int]:
    """Each node's parent, by Prim's method from node 0. A node out of reach starts a new tree."""
    outside = np.arange(len(weights))
    best, nearest = np.full(len(weights), -np.inf), np.zeros(len(weights), np.intp)
    parents = {}
    while len(outside):
        node = int(outside[first_best(best[outside])])
        outside = outside[outside != node]
        if best[node] > -np.inf:
            parents[node] = int(nearest[node])
        nearer = weights[node] > best + TIE
        best[nearer], nearest[nearer] = weights[node, nearer], node
    return parents


LEARNER = Learner(
    Message("Naive Bayes with a tree of dependences among the attributes."),
    AugmentedOptions,
    learn,
    needs="counts",
)
