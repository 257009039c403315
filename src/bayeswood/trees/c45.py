"""C4.5, as Weka's J48 builds it."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Annotated

import msgspec
import numpy as np

from bayeswood.base.arrays import Floats, Indices, Ints, row_maxima
from bayeswood.base.options import Positive, declared, option
from bayeswood.base.work import cancel_flag, check_cancelled, parallel_map
from bayeswood.kernels.gain_ratio import GainRatio
from bayeswood.kernels.tree_cost_pruning import cut_back
from bayeswood.kernels.tree_descent import Descent
from bayeswood.kernels.tree_error_pruning import Pruner
from bayeswood.models.trees.tree import Tree
from bayeswood.schema.table import Table
from bayeswood.stats.binning.unsupervised import midpoints
from bayeswood.trees.grow import Draft, grow
from bayeswood.trees.options import TreeOptions, min_leaf_option
from bayeswood.trees.ranks import Ranked

_MANY_VALUED = 0.3  # levels per training row, from which an attribute's gain is not averaged
_LEAST_GAP = 1e-5  # between two values that a threshold may part
_PRUNING_TASKS = 8
_ALL_ROWS = b""


@dataclass(frozen=True)
class C45Options(TreeOptions):
    """The options of a C4.5 tree."""

    pruning_confidence: Annotated[float, msgspec.Meta(ge=1e-9, le=0.5)] = option(
        0.25, "Smaller values prune more (J48's -C)."
    )
    min_leaf: Positive | None = min_leaf_option(2)
    prune: bool = option(True, "Whether to prune the tree.")
    subtree_raising: bool = option(
        True, "Whether pruning may replace a node by its largest branch."
    )


def c45_tree(table: Table, options: C45Options) -> Tree:
    """Grow, collapse and prune. A binned column is treated as nominal."""
    key = (c45_tree, *(getattr(options, name) for name in declared(C45Options)))
    return table.remembered(key, lambda: _grown_and_pruned(table, options))


def _grown_and_pruned(table: Table, options: C45Options) -> Tree:
    ranked, min_leaf = Ranked(table), options.least_branch(table)
    many_valued = ~ranked.has_thresholds & (
        ranked.sizes > _MANY_VALUED * table.weights.sum() - 1e-6
    )
    averaged = (~many_valued | many_valued.all()).astype(np.uint8)
    crowded = np.array([(v[:-1] + _LEAST_GAP >= v[1:]).any() for v in ranked.values], np.uint8)
    draft = grow(
        ranked,
        lambda: GainRatio(ranked.columns, min_leaf, averaged, crowded),
        2 * min_leaf,
        options.max_depth,
    )
    weights = draft.class_weights.sum(axis=1)
    errors = weights - row_maxima(draft.class_weights)
    cut_back(draft.first_child, draft.n_children, errors, slack=1e-3, as_grown=True)

    # J48 moves each threshold down to a value of the whole training set.
    cut = np.full(len(draft.column), -1, np.int32)
    for values, nodes in _numeric_tests(draft, ranked):
        cut[nodes] = np.searchsorted(values, draft.threshold[nodes], side="right") - 1
    if options.prune:
        _prune(draft, weights, ranked, cut, options)
    draft.threshold[:] = 0
    for values, nodes in _numeric_tests(draft, ranked):
        lowest = midpoints(values[:1], values[1:2]) if values[0] == -np.inf else values[:1]
        draft.threshold[nodes] = np.maximum(values[cut[nodes]], lowest)
    return draft.tree()


def _numeric_tests(draft: Draft, ranked: Ranked) -> list[tuple[Floats, Indices]]:
    """For each numeric column that is tested, its distinct values and the nodes that test it."""
    tests = np.flatnonzero(draft.n_children)
    tested = draft.column[tests]
    return [
        (ranked.values[c], tests[tested == c])
        for c in np.flatnonzero(np.bincount(tested))
        if ranked.has_thresholds[c]
    ]


def _prune(draft: Draft, weights: Floats, ranked: Ranked, cut: Ints, options: C45Options) -> None:
    estimates = np.full(len(cut), -1.0)
    z = NormalDist().inv_cdf(1 - options.pruning_confidence)
    complete = not ranked.has_missing[draft.column[draft.n_children > 0]].any()

    def descent(rows: bytes) -> Descent:
        return Descent(ranked.columns, draft, cut, complete, rows)

    def prune(subtree: tuple[int, bytes]) -> None:
        node, rows = subtree
        confidence, raising = options.pruning_confidence, options.subtree_raising
        pruner = Pruner(descent(rows), draft.class_weights, estimates, confidence, z, raising)
        pruner.prune(node, cancel_flag())
        check_cancelled()

    # Threads take the subtrees below the largest nodes, which then follow in one piece.
    large = weights[0] / _PRUNING_TASKS if ranked.n_cells > 200_000 else np.inf
    subtrees: list[tuple[int, bytes]] = []
    dividing: list[tuple[int, bytes]] = [(0, _ALL_ROWS)] if weights[0] > large else []
    while dividing:
        node, rows = dividing.pop()
        for child in descent(rows).divide(node) if draft.n_children[node] else ():
            (dividing if weights[child[0]] > large else subtrees).append(child)
    parallel_map(prune, sorted(subtrees, key=lambda each: -weights[each[0]]), ranked.n_cells)
    parallel_map(prune, [(0, _ALL_ROWS)], ranked.n_cells)
