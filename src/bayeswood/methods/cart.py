"""CART (Breiman, Friedman, Olshen and Stone, 1984)."""

import math
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from bayeswood.base.arrays import Floats
from bayeswood.base.options import NonNegative, Positive, option
from bayeswood.base.phrases import Message
from bayeswood.datasets.source import Source
from bayeswood.kernels.gini import Gini
from bayeswood.kernels.tree_cost_pruning import cut_back
from bayeswood.methods import Learner
from bayeswood.models.trees.tree import Tree
from bayeswood.trees.grow import grow
from bayeswood.trees.options import TreeOptions, min_leaf_option
from bayeswood.trees.ranks import Ranked


@dataclass(frozen=True)
class Options(TreeOptions):
    min_leaf: Positive | None = min_leaf_option(1)
    cost_complexity: NonNegative | None = option(
        None,
        "The Gini impurity that each leaf must save (scikit-learn's ccp_alpha); larger values "
        "prune more. By default it is set from the number of rows and the classes.",
    )


def learn(source: Source, options: Options) -> Tree:
    ranked = Ranked(table := source.rows())
    least, total = options.least_branch(table), float(table.weights.sum())
    if options.cost_complexity is None:
        price = _gain_by_chance(np.bincount(table.labels, table.weights).astype(float))
    else:
        price = options.cost_complexity * total
    draft = grow(ranked, lambda: Gini(ranked.columns, least), 2 * least, options.max_depth)
    if price:
        costs = _impurity(draft.class_weights) + price
        cut_back(draft.first_child, draft.n_children, costs, slack=0, as_grown=False)
    return replace(draft.tree(), halfway=True)


def _impurity(class_weights: Floats) -> Floats:
    """Gini's impurity times the weight, for each row of class weights."""
    totals = class_weights.sum(axis=-1, keepdims=True)
    return (class_weights * (1 - class_weights / totals)).sum(axis=-1)


def _gain_by_chance(class_weights: Floats) -> float:
    """About the most impurity that a search through useless tests would remove."""
    total, freedom = float(class_weights.sum()), max(int(np.count_nonzero(class_weights)) - 1, 1)
    return float(_impurity(class_weights)) / total * math.log1p(total) / math.sqrt(freedom)


LEARNER = Learner(
    Message("A CART tree: binary tests by Gini impurity, pruned by cost and complexity."),
    Options,
    learn,
    needs="sample",
)
