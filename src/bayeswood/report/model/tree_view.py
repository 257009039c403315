"""A tree in words, whole or cut down to its heaviest parts."""

import heapq
import sys
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.base.language import Language
from bayeswood.models.trees.branch_tests import branch_tests
from bayeswood.models.trees.text import majority
from bayeswood.models.trees.tree import Tree


class Limits(NamedTuple):
    ends: int
    depth: int
    branches: int


WHOLE = Limits(sys.maxsize, sys.maxsize, sys.maxsize)
OUTLINE = Limits(ends=2000, depth=60, branches=300)


@dataclass
class Branch:
    """A node that is shown, or the stand-in for `n_merged` light siblings.

    `when` is the test on the attribute `asked` that leads to it, and `asks` is the attribute that
    it tests. `n_below` counts the nodes beneath it.
    """

    node: int
    depth: int
    asked: str | None
    when: str
    asks: str | None
    class_weights: Floats
    answer: int
    confidence: float
    n_below: int
    n_merged: int = 0
    children: list["Branch"] = field(default_factory=list)

    @property
    def is_leaf(self) -> bool:
        return self.asks is None and not self.n_merged


class TreeView(NamedTuple):
    """`branches` lists all that are shown, the root first; `n_ends` of them have no children."""

    branches: list[Branch]
    n_ends: int
    is_whole: bool


def tree_view(tree: Tree, limits: Limits, words: Language) -> TreeView:
    """Open the heaviest nodes first, while the limits allow."""
    answers, n_below = majority(tree.deciding_weights), [0] * len(tree.column)
    for node, parent in reversed(list(enumerate(tree.parent.tolist()))[1:]):
        n_below[parent] += n_below[node] + 1

    def branch(node: int, depth: int, asked: str | None, when: str) -> Branch:
        asks = tree.schema.attributes[tree.column[node]].shown if tree.n_children[node] else None
        answer = int(answers[node])
        confidence = float(tree.answers[node, answer])
        weights = tree.class_weights[node]
        return Branch(node, depth, asked, when, asks, weights, answer, confidence, n_below[node])

    def children_of(parent: Branch) -> list[Branch]:
        nodes, depth = np.array(tree.children(parent.node)), parent.depth + 1
        n_kept = len(nodes) if len(nodes) <= limits.branches else limits.branches - 1
        heaviest = np.argsort(-tree.weights[nodes], kind="stable")
        tests = [words.text(test.brief()) for test in branch_tests(tree, parent.node)]
        children = [
            branch(int(nodes[k]), depth, parent.asks, tests[k]) for k in sorted(heaviest[:n_kept])
        ]
        if len(rest := nodes[heaviest[n_kept:]]):
            weights = tree.class_weights[rest].sum(axis=0)
            children.append(
                Branch(parent.node, depth, parent.asks, "", None, weights, 0, 0, 0, len(rest))
            )
        return children

    branches, n_ends = [branch(0, 0, None, "")], 1
    waiting = [(0.0, 0)]
    while waiting:
        parent = branches[heapq.heappop(waiting)[1]]
        added = min(int(tree.n_children[parent.node]), limits.branches) - 1
        if (
            parent.asks is not None
            and parent.depth < limits.depth
            and n_ends + added <= limits.ends
        ):
            parent.children, n_ends = children_of(parent), n_ends + added
            for child in parent.children:
                heapq.heappush(waiting, (-child.class_weights.sum(), len(branches)))
                branches.append(child)
    n_shown = sum(not each.n_merged for each in branches)
    return TreeView(branches, n_ends, n_shown == len(tree.column))
