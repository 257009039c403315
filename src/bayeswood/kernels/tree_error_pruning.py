"""C4.5's error-based pruning, with J48's tolerances (see docs/trees.md).

It changes a tree's arrays in place: a node becomes a leaf when its `n_children` is set to 0.
"""

import cython
import numpy as np
from cython import double, p_double
from cython.cimports.bayeswood.kernels.tree_descent import Descent, Row, Visit
from cython.cimports.libc.math import pow, sqrt

TOLERANCE = cython.declare(double, 1e-6)
SLACK = cython.declare(double, 0.1 + 1e-6)  # estimated errors that a simpler tree may add


@cython.final
@cython.cclass
class Pruner:
    """Prunes subtrees from the bottom up. Pruners on several threads may share one tree.

    `estimates` receives each pruned subtree's estimated errors, and is negative for one that is
    still to be pruned.
    """

    descent: Descent
    n_classes: cython.int
    first_child: cython.int[::1]
    n_children: cython.int[::1]
    class_weights: double[:, ::1]
    estimates: double[::1]
    confidence: double
    z: double
    raising: cython.bint
    cancel: cython.const[cython.uchar][::1]
    tally: double[::1]

    def __init__(self, descent: Descent, class_weights, estimates, confidence, z, raising):
        self.descent, self.n_classes = descent, descent.columns.n_classes
        self.first_child, self.n_children = descent.first_child, descent.n_children
        self.class_weights, self.estimates = class_weights, estimates
        self.confidence, self.z, self.raising = confidence, z, raising
        self.tally = np.zeros(self.n_classes)

    def prune(self, root: cython.int, cancel) -> None:
        """Prune the subtree that the descent's rows reach, skipping parts that are done."""
        self.cancel = cancel
        visit: cython.pointer[Visit]
        node: cython.int
        fresh_depth: cython.Py_ssize_t = -1  # below this depth the rows have changed by raising
        with cython.nogil:
            self.descent.push(root, 0, self.descent.n_rows())
            while self.descent.visits.used and not self.cancel[0]:
                visit = self.descent.top()
                node = visit.node
                if visit.next_branch < 0:
                    if fresh_depth >= 0:
                        self.descent.count_rows(cython.address(self.class_weights[node, 0]))
                    if not self.n_children[node]:
                        self.estimates[node] = self.as_leaf(node)
                    elif fresh_depth >= 0 or self.wants_rows(node):
                        self.descent.sort_by_branch()
                        continue
                    else:
                        visit.next_branch = self.n_children[node]
                        continue
                elif visit.next_branch < self.n_children[node]:
                    visit.next_branch += 1
                    if fresh_depth >= 0 or self.is_unpruned(node, visit.next_branch - 1):
                        self.descent.push_child(visit.next_branch - 1)
                    continue
                elif self.decide(node):
                    if fresh_depth < 0:
                        fresh_depth = self.descent.depth()
                    self.descent.restart()
                    continue
                if fresh_depth == self.descent.depth():
                    fresh_depth = -1
                self.descent.pop()

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def is_unpruned(self, node: cython.int, branch: cython.int) -> cython.bint:
        """Whether a child still needs its rows. A leaf is scored here, as it needs none."""
        child: cython.int = self.first_child[node] + branch
        if self.estimates[child] < 0 and not self.n_children[child]:
            self.estimates[child] = self.as_leaf(child)
        return self.estimates[child] < 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def wants_rows(self, node: cython.int) -> cython.bint:
        branch: cython.int
        for branch in range(self.n_children[node]):
            if self.is_unpruned(node, branch):
                return True
        return False

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def decide(self, node: cython.int) -> cython.int:
        """Keep the top visit's node, make it a leaf, or raise a branch (then return 1)."""
        child: cython.int
        heaviest: cython.int = self.first_child[node]
        most: double = 0
        weight: double
        as_tree: double = 0
        for child in range(self.first_child[node], self.first_child[node] + self.n_children[node]):
            as_tree += self.estimates[child]
            weight = self.total(cython.address(self.class_weights[child, 0]))
            if most - weight < TOLERANCE:
                heaviest, most = child, weight
        as_leaf: double = self.as_leaf(node)
        # Raising a leaf is the same as becoming one.
        may_raise: cython.bint = self.raising and self.n_children[heaviest] > 0
        raised: double = self.if_raised(node, heaviest) if may_raise else as_leaf
        if as_leaf < as_tree + SLACK and as_leaf < raised + SLACK:
            self.n_children[node] = 0
            self.estimates[node] = as_leaf
        elif may_raise and raised < as_tree + SLACK:
            self.descent.column[node] = self.descent.column[heaviest]
            self.descent.cut[node] = self.descent.cut[heaviest]
            self.first_child[node] = self.first_child[heaviest]
            self.n_children[node] = self.n_children[heaviest]
            return 1
        else:
            self.estimates[node] = as_tree
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def if_raised(self, node: cython.int, heaviest: cython.int) -> double:
        """The estimated errors of `heaviest` if all the rows of its parent went through it."""
        base: cython.Py_ssize_t = self.descent.depth()
        mark: cython.Py_ssize_t = self.descent.n_rows()
        tally: p_double = cython.address(self.tally[0])
        visit: cython.pointer[Visit]
        errors: double = 0
        i: cython.Py_ssize_t
        if self.descent.complete:  # its own rows stay where they are, so only the others are sent
            self.descent.push_others(heaviest - self.first_child[node])
        else:
            self.descent.push(heaviest, self.descent.top().start, self.descent.top().size)
        while self.descent.depth() > base and not self.cancel[0]:
            visit = self.descent.top()
            if self.descent.complete and not visit.size:
                errors += self.estimates[visit.node]
            elif not self.n_children[visit.node]:
                self.descent.count_rows(tally)
                if self.descent.complete:
                    for i in range(self.n_classes):
                        tally[i] += self.class_weights[visit.node, i]
                errors += self.estimate(tally)
            elif visit.next_branch < 0:
                self.descent.sort_by_branch()
                continue
            elif visit.next_branch < self.n_children[visit.node]:
                visit.next_branch += 1
                self.descent.push_child(visit.next_branch - 1)
                continue
            self.descent.pop()
        self.descent.rows.used = mark * cython.sizeof(Row)
        return errors

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def total(self, class_weights: p_double) -> double:
        weight: double = 0
        label: cython.int
        for label in range(self.n_classes):
            weight += class_weights[label]
        return weight

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def as_leaf(self, node: cython.int) -> double:
        return self.estimate(cython.address(self.class_weights[node, 0]))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def estimate(self, class_weights: p_double) -> double:
        """A leaf's training errors, plus the allowance for those it will make on new rows."""
        weight: double = self.total(class_weights)
        most: double = 0
        label: cython.int
        if weight < TOLERANCE:
            return 0
        for label in range(self.n_classes):
            if class_weights[label] - most > TOLERANCE:
                most = class_weights[label]
        errors: double = weight - most
        if errors >= 1:
            return errors + self.allowance(weight, errors)
        flawless: double = weight * (1 - pow(self.confidence, 1 / weight))
        return errors + flawless + errors * (self.allowance(weight, 1) - flawless)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def allowance(self, n: double, errors: double) -> double:
        """From the upper end of Wilson's interval, with a continuity correction."""
        if errors + 0.5 >= n:
            return max(n - errors, 0)
        f: double = (errors + 0.5) / n
        z: double = self.z
        spread: double = z * sqrt(f / n - f * f / n + z * z / (4 * n * n))
        return n * (f + z * z / (2 * n) + spread) / (1 + z * z / n) - errors
