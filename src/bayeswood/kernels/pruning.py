"""C4.5's error-based pruning, with J48's tolerances (see docs/trees.md).

It changes a tree's arrays in place: a node becomes a leaf when its `n_children` is set to 0.
Nothing here recurses, since a tree can be as deep as its table is long.
"""

import cython
import numpy as np
from cython import double, p_double
from cython.cimports.bayeswood.kernels.buffers import Buffer
from cython.cimports.bayeswood.kernels.nodes import Columns
from cython.cimports.libc.math import pow, sqrt
from cython.cimports.libc.string import memcpy, memset

TOLERANCE = cython.declare(double, 1e-6)
SLACK = cython.declare(double, 0.1 + 1e-6)  # estimated errors that a simpler tree may add

Row = cython.struct(row=cython.int, label=cython.int, weight=double)

Visit = cython.struct(
    node=cython.int,
    next_branch=cython.int,  # -1 until the rows have been sorted by branch
    start=cython.Py_ssize_t,  # the node's rows, in `Pruner.rows`
    size=cython.Py_ssize_t,
    first_part=cython.Py_ssize_t,  # its branches, in `Pruner.parts`
    rows_mark=cython.Py_ssize_t,  # how many rows were in use once its own were in place
)

Part = cython.struct(start=cython.Py_ssize_t, size=cython.Py_ssize_t, share=double)


@cython.final
@cython.cclass
class Pruner:
    """Prunes subtrees from the bottom up. Pruners on several threads may share one tree.

    A numeric test sends ranks up to `cut[node]` to its first branch. `estimates` receives each
    pruned subtree's estimated errors, and is negative for one that is still to be pruned.
    """

    columns: Columns
    column: cython.int[::1]
    cut: cython.int[::1]
    first_child: cython.int[::1]
    n_children: cython.int[::1]
    class_weights: double[:, ::1]
    estimates: double[::1]
    confidence: double
    z: double
    raising: cython.bint
    complete: cython.bint  # no value is missing, so no share depends on which rows pass
    cancel: cython.const[cython.uchar][::1]
    rows: Buffer
    visits: Buffer
    parts: Buffer
    spare_rows: Buffer
    taken: Buffer
    tally: double[::1]

    def __init__(self, columns, tree, cut, estimates, confidence, z, raising, complete, cancel):
        self.columns, self.cut, self.estimates = columns, cut, estimates
        self.column, self.class_weights = tree.column, tree.class_weights
        self.first_child, self.n_children = tree.first_child, tree.n_children
        self.confidence, self.z, self.raising, self.complete = confidence, z, raising, complete
        self.cancel = cancel
        self.rows, self.visits, self.parts = Buffer(), Buffer(), Buffer()
        self.spare_rows, self.taken = Buffer(), Buffer()
        self.tally = np.zeros(self.columns.n_classes)

    def load(self, rows: cython.const[cython.uchar][::1]) -> None:
        """Take the rows of a subtree, as `divide` gave them, or all rows if `rows` is empty."""
        i: cython.int
        row: cython.pointer[Row]
        if rows.shape[0]:
            self.rows.reserve(rows.shape[0])
            memcpy(self.rows.data, cython.address(rows[0]), rows.shape[0])
            return
        self.rows.reserve(self.columns.n_rows * cython.sizeof(Row))
        for i in range(self.columns.n_rows):
            row = self.row(i)
            row.row, row.label, row.weight = i, self.columns.labels[i], self.columns.weights[i]

    def divide(self, node: cython.int) -> list:
        """(child, its rows) for each child of `node` that is not a leaf."""
        branch: cython.int
        size: cython.Py_ssize_t
        start: cython.Py_ssize_t
        with cython.nogil:
            self.push(node, 0, self.n_rows())
            self.sort_by_branch()
        children = []
        for branch in range(self.n_children[node]):
            if self.n_children[self.first_child[node] + branch]:
                self.push_child(branch)
                start, size = self.top().start, self.top().size
                rows = cython.cast(cython.p_char, self.row(start))[: size * cython.sizeof(Row)]
                self.pop()
                children.append((self.first_child[node] + branch, rows))
        self.pop()
        return children

    def prune(self, root: cython.int) -> None:
        """Prune the subtree that the loaded rows reach, skipping parts that are already done."""
        visit: cython.pointer[Visit]
        node: cython.int
        fresh_depth: cython.Py_ssize_t = -1  # below this depth the rows have changed by raising
        with cython.nogil:
            self.push(root, 0, self.n_rows())
            while self.visits.used and not self.cancel[0]:
                visit = self.top()
                node = visit.node
                if visit.next_branch < 0:
                    if fresh_depth >= 0:
                        self.count_rows(cython.address(self.class_weights[node, 0]))
                    if not self.n_children[node]:
                        self.estimates[node] = self.as_leaf(node)
                    elif fresh_depth >= 0 or self.wants_rows(node):
                        self.sort_by_branch()
                        continue
                    else:
                        visit.next_branch = self.n_children[node]
                        continue
                elif visit.next_branch < self.n_children[node]:
                    visit.next_branch += 1
                    if fresh_depth >= 0 or self.is_unpruned(node, visit.next_branch - 1):
                        self.push_child(visit.next_branch - 1)
                    continue
                elif self.decide(node):
                    if fresh_depth < 0:
                        fresh_depth = self.depth()
                    self.restart()
                    continue
                if fresh_depth == self.depth():
                    fresh_depth = -1
                self.pop()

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
            self.column[node], self.cut[node] = self.column[heaviest], self.cut[heaviest]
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
        base: cython.Py_ssize_t = self.depth()
        start: cython.Py_ssize_t = self.top().start
        size: cython.Py_ssize_t = self.top().size
        mark: cython.Py_ssize_t = self.n_rows()
        own: cython.int = heaviest - self.first_child[node]
        tally: p_double = cython.address(self.tally[0])
        visit: cython.pointer[Visit]
        errors: double = 0
        i: cython.Py_ssize_t
        if self.complete:  # its own rows stay where they are, so only the others are sent
            self.rows.reserve(size * cython.sizeof(Row))
            ranks: cython.p_const_int = cython.address(self.columns.ranks[self.column[node], 0])
            others: cython.Py_ssize_t = 0
            for i in range(start, start + size):
                self.row(mark + others)[0] = self.row(i)[0]
                others += self.branch_of(node, ranks[self.row(i).row]) != own
            start, size = mark, others
        self.push(heaviest, start, size)
        while self.depth() > base and not self.cancel[0]:
            visit = self.top()
            if self.complete and not visit.size:
                errors += self.estimates[visit.node]
            elif not self.n_children[visit.node]:
                self.count_rows(tally)
                if self.complete:
                    for i in range(self.columns.n_classes):
                        tally[i] += self.class_weights[visit.node, i]
                errors += self.estimate(tally)
            elif visit.next_branch < 0:
                self.sort_by_branch()
                continue
            elif visit.next_branch < self.n_children[visit.node]:
                visit.next_branch += 1
                self.push_child(visit.next_branch - 1)
                continue
            self.pop()
        self.rows.used = mark * cython.sizeof(Row)
        return errors

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def branch_of(self, node: cython.int, rank: cython.int) -> cython.int:
        """The branch of a rank. Missing values get the number after the last branch."""
        if self.cut[node] < 0:
            return rank
        return (rank > self.cut[node]) + (rank == self.columns.sizes[self.column[node]])

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def sort_by_branch(self) -> cython.int:
        """Reorder the top visit's rows by branch, the missing last, and note each part."""
        visit: cython.pointer[Visit] = self.top()
        node: cython.int = visit.node
        n_branches: cython.int = self.n_children[node]
        size: cython.Py_ssize_t = visit.size
        self.parts.extend((n_branches + 1) * cython.sizeof(Part))
        self.spare_rows.used, self.taken.used = 0, 0
        self.spare_rows.reserve(size * cython.sizeof(Row))
        self.taken.reserve(size * 4)
        parts: cython.pointer[Part] = self.part(visit.first_part)
        rows: cython.pointer[Row] = self.row(visit.start)
        spare: cython.pointer[Row] = cython.cast(cython.pointer[Row], self.spare_rows.data)
        taken: cython.p_int = cython.cast(cython.p_int, self.taken.data)
        ranks: cython.p_const_int = cython.address(self.columns.ranks[self.column[node], 0])
        i: cython.Py_ssize_t
        branch: cython.int
        for i in range(size):
            taken[i] = self.branch_of(node, ranks[rows[i].row])
        for i in range(size):
            spare[i] = rows[i]
            parts[taken[i]].size += 1
            parts[taken[i]].share += rows[i].weight
        known: double = 0
        end: cython.Py_ssize_t = visit.start
        for branch in range(n_branches + 1):
            end += parts[branch].size
            parts[branch].start = end
            known += parts[branch].share if branch < n_branches else 0
        rows = self.row(0)
        for i in range(size - 1, -1, -1):
            parts[taken[i]].start -= 1
            rows[parts[taken[i]].start] = spare[i]
        for branch in range(n_branches):
            parts[branch].share = (
                parts[branch].share / known if known >= TOLERANCE else 1.0 / n_branches
            )
        visit.next_branch = 0
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def push_child(self, branch: cython.int) -> cython.int:
        """Visit a child. It works on its part in place, or on a copy if it shares missing rows."""
        visit: cython.pointer[Visit] = self.top()
        child: cython.int = self.first_child[visit.node] + branch
        part: Part = self.part(visit.first_part + branch)[0]
        missing: Part = self.part(visit.first_part + self.n_children[visit.node])[0]
        start: cython.Py_ssize_t = visit.rows_mark
        i: cython.Py_ssize_t
        self.rows.used = start * cython.sizeof(Row)
        if not missing.size or part.share <= TOLERANCE:
            return self.push(child, part.start, part.size)
        self.rows.reserve((part.size + missing.size) * cython.sizeof(Row))
        memcpy(self.row(start), self.row(part.start), part.size * cython.sizeof(Row))
        shared: cython.pointer[Row] = self.row(start + part.size)
        memcpy(shared, self.row(missing.start), missing.size * cython.sizeof(Row))
        for i in range(missing.size):
            shared[i].weight *= part.share
        return self.push(child, start, part.size + missing.size)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def push(
        self, node: cython.int, start: cython.Py_ssize_t, size: cython.Py_ssize_t
    ) -> cython.int:
        self.visits.reserve(cython.sizeof(Visit))
        visit: cython.pointer[Visit] = self.top()
        visit.node, visit.next_branch, visit.start, visit.size = node, -1, start, size
        visit.first_part = self.parts.used // cython.sizeof(Part)
        visit.rows_mark = self.n_rows()
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def restart(self) -> cython.void:
        self.top().next_branch = -1
        self.parts.used = self.top().first_part * cython.sizeof(Part)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def pop(self) -> cython.void:
        self.restart()
        self.visits.used -= cython.sizeof(Visit)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def top(self) -> cython.pointer[Visit]:
        return cython.cast(cython.pointer[Visit], self.visits.data + self.visits.used) - 1

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def depth(self) -> cython.Py_ssize_t:
        return self.visits.used // cython.sizeof(Visit)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def n_rows(self) -> cython.Py_ssize_t:
        return self.rows.used // cython.sizeof(Row)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def row(self, place: cython.Py_ssize_t) -> cython.pointer[Row]:
        return cython.cast(cython.pointer[Row], self.rows.data) + place

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def part(self, place: cython.Py_ssize_t) -> cython.pointer[Part]:
        return cython.cast(cython.pointer[Part], self.parts.data) + place

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def count_rows(self, class_weights: p_double) -> cython.void:
        """The class weights of the top visit's rows."""
        rows: cython.pointer[Row] = self.row(self.top().start)
        i: cython.Py_ssize_t
        memset(class_weights, 0, self.columns.n_classes * 8)
        for i in range(self.top().size):
            class_weights[rows[i].label] += rows[i].weight

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def total(self, class_weights: p_double) -> double:
        weight: double = 0
        label: cython.int
        for label in range(self.columns.n_classes):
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
        for label in range(self.columns.n_classes):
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
