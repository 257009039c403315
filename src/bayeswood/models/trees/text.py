"""A tree in the words of Weka's J48, but for a threshold that six decimals would misstate."""

import math
from functools import partial

import numpy as np

from bayeswood.base.arrays import Floats, Indices
from bayeswood.base.language import ENGLISH, Language
from bayeswood.base.phrases import Message
from bayeswood.documents.blocks import Block, Preformatted, ResultTable
from bayeswood.models.trees.branch_tests import branch_tests
from bayeswood.models.trees.tree import Tree

TOLERANCE = 1e-6  # J48 takes weights this close to be equal


def tree_text(tree: Tree, language: Language = ENGLISH) -> str:
    """One line per branch, depth first."""
    labels = majority(tree.deciding_weights)
    errors = (tree.weights - tree.class_weights[np.arange(len(labels)), labels]).tolist()
    classes, weights = tree.schema.class_column.labels, tree.weights.tolist()

    def outcome(node: int) -> str:
        if tree.n_children[node]:
            return ""
        wrong = f"/{_weight_text(errors[node])}" if errors[node] > TOLERANCE else ""
        return f": {classes[labels[node]]} ({_weight_text(weights[node])}{wrong})"

    def branches(node: int, depth: int) -> list[tuple[int, str, int]]:
        tests = map(language.text, branch_texts(tree, node))
        return [(c, t, depth) for c, t in zip(tree.children(node), tests, strict=True)][::-1]

    if not tree.n_children[0]:
        return outcome(0)
    lines = []
    waiting = branches(0, 0)
    while waiting:
        node, test, depth = waiting.pop()
        lines.append("|   " * depth + test + outcome(node))
        if tree.n_children[node]:
            waiting += branches(node, depth + 1)
    return "\n".join(lines)


def tree_blocks(tree: Tree) -> list[Block]:
    """J48's text and nothing else, so that the two can be compared; then any columns' labels."""
    labelled = [[c.name, c.title] for c in tree.schema.columns if c.shown != c.name]
    key = (
        [ResultTable([Message("column"), Message("label")], labelled, labels=2)] if labelled else []
    )
    return [Preformatted(partial(tree_text, tree)), *key]


def branch_texts(tree: Tree, node: int) -> list[str]:
    """What each branch of a node asks, such as `outlook = sunny` or `humidity <= 75`."""
    return [condition.text() for condition in branch_tests(tree, node)]


def majority(class_weights: Floats) -> Indices:
    """For each row of weights, the first class that no later one beats by the tolerance."""
    best = np.zeros(len(class_weights), np.intp)
    most = class_weights[:, 0]
    tolerance = TOLERANCE * min(1.0, class_weights.sum())  # or tiny weights would all be equal
    for label in range(1, class_weights.shape[1]):
        beats = class_weights[:, label] - most > tolerance
        best[beats] = label
        most = np.where(beats, class_weights[:, label], most)
    return best


def _weight_text(weight: float) -> str:
    return repr(math.floor(weight * 100 + 0.5) / 100)
