"""CART's choice of a binary test (see docs/trees.md)."""

import cython
import numpy as np
from cython import double, p_double
from cython.cimports.bayeswood.kernels.buffers import Buffer
from cython.cimports.bayeswood.kernels.levels import Level, find_levels, sort_levels
from cython.cimports.bayeswood.kernels.nodes import (
    Columns,
    Entry,
    NodeView,
    Route,
    Split,
    SplitRule,
)

TIE = cython.declare(double, 1e-12)
LEVELS_TRIED_IN_FULL = cython.declare(cython.int, 12)
MOST_ORDERS = cython.declare(cython.int, 8)

# The rows whose value is known, parted in two. `squares` sum the squared class weights.
Sides = cython.struct(
    known=double, squares=double, left=double, left_squares=double, right_squares=double
)


@cython.final
@cython.cclass
class Gini(SplitRule):
    """The threshold or set of levels that removes most impurity, even if that is none.

    Weights are taken as shares of the node's, so that their squares stay in range.
    """

    columns: Columns
    min_leaf: double
    least: double
    best: double  # the gain to beat
    sides: Sides
    totals: double[::1]
    lefts: double[::1]
    memory: Buffer
    levels: cython.pointer[Level]
    routes: cython.pointer[Route]

    def __init__(self, columns: Columns, min_leaf: double):
        self.columns, self.min_leaf = columns, min_leaf
        self.totals, self.lefts = np.zeros((2, columns.n_classes))
        self.memory = Buffer()
        self.memory.reserve(columns.most_levels * (cython.sizeof(Level) + cython.sizeof(Route)))
        self.levels = cython.cast(cython.pointer[Level], self.memory.data)
        self.routes = cython.cast(cython.pointer[Route], self.levels + columns.most_levels)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def choose(self, view: NodeView, split: cython.pointer[Split]) -> cython.bint:
        column: cython.int
        count: cython.int
        before: double
        self.best, self.least = -1, self.min_leaf * (1 - 1e-9) / view.weight
        for column in range(self.columns.n_columns):
            count = view.tally(column, False)
            if count < 2 or view.entries[0].rank == view.entries[count - 1].rank:
                continue
            before = self.best
            self.count_known(view, count)
            if self.columns.numeric[column]:
                self.try_thresholds(view, count, split)
            else:
                self.try_subsets(view, count, split)
            if self.best > before:
                split.column = column
        split.n_branches = 2
        return self.best > -1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def count_known(self, view: NodeView, count: cython.int) -> cython.void:
        i: cython.int
        scale: double = 1 / view.weight
        for i in range(view.n_present):
            self.totals[view.present[i]] = 0
        for i in range(count):
            view.entries[i].weight *= scale
            self.totals[view.entries[i].label] += view.entries[i].weight

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def start_all_right(self, view: NodeView) -> cython.void:
        i: cython.int
        total: double
        self.sides = Sides(0, 0, 0, 0, 0)
        for i in range(view.n_present):
            total = self.totals[view.present[i]]
            self.lefts[view.present[i]] = 0
            self.sides.known += total
            self.sides.squares += total * total
        self.sides.right_squares = self.sides.squares

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def move_left(self, label: cython.int, weight: double) -> cython.void:
        left: p_double = cython.address(self.lefts[label])
        self.sides.left_squares += weight * (weight + 2 * left[0])
        self.sides.right_squares += weight * (weight - 2 * (self.totals[label] - left[0]))
        self.sides.left += weight
        left[0] += weight

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def move_level(self, view: NodeView, level: cython.int, sign: double) -> cython.void:
        i: cython.int
        for i in range(self.levels[level].start, self.levels[level].end):
            self.move_left(view.entries[i].label, sign * view.entries[i].weight)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def is_best(self) -> cython.bint:
        """Whether the sides, as they now are, make the best test so far."""
        left: double = self.sides.left
        right: double = self.sides.known - left
        if left < self.least or right < self.least:
            return False
        # Rounding must not let a light side look purer than pure.
        gain: double = min(self.sides.left_squares / left, left)
        gain += min(self.sides.right_squares / right, right)
        gain -= self.sides.squares / self.sides.known
        if gain <= self.best + TIE:
            return False
        self.best = gain
        return True

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def try_thresholds(
        self, view: NodeView, count: cython.int, split: cython.pointer[Split]
    ) -> cython.void:
        entries: cython.pointer[Entry] = view.entries
        i: cython.int
        self.start_all_right(view)
        for i in range(count - 1):
            self.move_left(entries[i].label, entries[i].weight)
            if entries[i].rank != entries[i + 1].rank and self.is_best():
                split.low, split.high, split.n_routes = entries[i].rank, entries[i + 1].rank, 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def try_subsets(
        self, view: NodeView, count: cython.int, split: cython.pointer[Split]
    ) -> cython.void:
        n_levels: cython.int = find_levels(view.entries, count, self.levels)
        if view.n_present > 2 and n_levels <= LEVELS_TRIED_IN_FULL:
            self.try_every_subset(view, n_levels, split)
            return
        # With two classes the best subset is a run of the levels, sorted by one class's share.
        label: cython.int = -1
        for _ in range(1 if view.n_present == 2 else min(view.n_present, MOST_ORDERS)):
            label = next_heaviest(view, label)
            self.try_runs(view, n_levels, label, split)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def try_every_subset(
        self, view: NodeView, n_levels: cython.int, split: cython.pointer[Split]
    ) -> cython.void:
        """In the order of a Gray code, so that each step moves one level."""
        step: cython.int
        level: cython.int
        subset: cython.int = 0
        best: cython.int = 0
        self.start_all_right(view)
        for step in range(1, 1 << (n_levels - 1)):
            level = 0
            while not step >> level & 1:
                level += 1
            subset ^= 1 << level
            self.move_level(view, level, 1 if subset >> level & 1 else -1)
            if self.is_best():
                best = subset
        if best:
            for level in range(n_levels):
                self.levels[level].group = best >> level & 1
            self.keep_groups(n_levels, split)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def try_runs(
        self, view: NodeView, n_levels: cython.int, label: cython.int, split: cython.pointer[Split]
    ) -> cython.void:
        level: cython.int
        i: cython.int
        weight: double
        best: cython.int = -1
        for level in range(n_levels):
            weight = 0
            for i in range(self.levels[level].start, self.levels[level].end):
                weight += view.entries[i].weight if view.entries[i].label == label else 0
            # The coarse key keeps equal shares equal, in whatever order they were added up.
            self.levels[level].key = (
                cython.cast(cython.float, weight / self.levels[level].weight) if weight else 0
            )
        sort_levels(self.levels, n_levels)
        self.start_all_right(view)
        for level in range(n_levels - 1):
            self.move_level(view, level, 1)
            if self.is_best():
                best = level
        if best >= 0:
            for level in range(n_levels):
                self.levels[level].group = level > best
            self.keep_groups(n_levels, split)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def keep_groups(self, n_levels: cython.int, split: cython.pointer[Split]) -> cython.void:
        """The group that has the first level becomes the first branch."""
        first: cython.int = 0
        i: cython.int
        for i in range(n_levels):
            if self.levels[i].rank < self.levels[first].rank:
                first = i
        for i in range(n_levels):
            self.routes[i].rank = self.levels[i].rank
            self.routes[i].branch = self.levels[i].group != self.levels[first].group
        split.low, split.high, split.n_routes, split.routes = -1, -1, n_levels, self.routes


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def next_heaviest(view: NodeView, last: cython.int) -> cython.int:
    """The class after `last`, by falling weight and then by number. The first is after -1."""
    weights: p_double = cython.address(view.class_weights[0])
    best: cython.int = -1
    label: cython.int
    i: cython.int
    for i in range(view.n_present):
        label = view.present[i]
        if (
            last < 0
            or weights[label] < weights[last]
            or (weights[label] == weights[last] and label > last)
        ):
            if best < 0 or weights[label] > weights[best]:
                best = label
    return best
