"""How much of each class a model was taught with."""

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.models.factors.factor_model import FactorModel
from bayeswood.models.factors.lazy_rules import LazyRules
from bayeswood.models.trees.tree import Tree


def class_weights_of(model: FactorModel | Tree | LazyRules) -> Floats:
    """The training weight of each class; their shares, if the model keeps no counts."""
    if isinstance(model, Tree):
        return model.class_weights[0]
    if isinstance(model, LazyRules):
        return np.bincount(model.labels, model.weights, len(model.schema.classes)).astype(float)
    if model.lines and model.lines[0].counts[1].any():
        return model.lines[0].counts[1]
    counts = model.counts[0].weights[..., :-1] if model.counts else model.prior
    return counts.reshape(-1, len(model.prior)).sum(axis=0)
