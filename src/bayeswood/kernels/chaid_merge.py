"""CHAID's choice of a test (see docs/trees.md). P-values are held as logarithms."""

import cython
import numpy as np
from cython import double, p_double
from cython.cimports.bayeswood.kernels.buffers import Buffer
from cython.cimports.bayeswood.kernels.levels import Level, find_levels, pool_levels, sort_levels
from cython.cimports.bayeswood.kernels.nodes import Columns, NodeView, Route, Split, SplitRule
from cython.cimports.libc.math import INFINITY, erfc, exp, log, log1p, sqrt

MOST_GROUPS = cython.declare(cython.int, 128)  # that are compared pair by pair
TIE = cython.declare(double, 1e-10)
ROOT_PI = cython.declare(double, 1.772453850905516)
PARTITIONS = cython.declare(double[129][129])  # Stirling's numbers of the second kind


@cython.cfunc
def fill_partitions() -> cython.void:
    n: cython.int
    k: cython.int
    PARTITIONS[0][0] = 1
    for n in range(1, MOST_GROUPS + 1):
        for k in range(1, n + 1):
            PARTITIONS[n][k] = k * PARTITIONS[n - 1][k] + PARTITIONS[n - 1][k - 1]


fill_partitions()


@cython.ccall
@cython.nogil
@cython.exceptval(check=False)
def log_p_value(chi_square: double, freedom: cython.longlong) -> double:
    """The logarithm of the chi-square distribution's upper tail, from its finite series."""
    if freedom < 1 or not chi_square > 0:
        return 0
    half: double = chi_square / 2
    total: double = 0
    term: double = 1
    order: double = 0
    scale: double = -half
    if freedom % 2:
        term, order = 2 * sqrt(half) / ROOT_PI, 0.5
        if half < 600:
            total = erfc(sqrt(half)) * exp(half)
        else:
            total = (1 - 0.5 / half + 0.75 / half / half) / (ROOT_PI * sqrt(half))
    for _ in range(freedom // 2):
        total += term
        if total > 1e4:
            scale, term, total = scale + log(total), term / total, 1
        order += 1
        term *= half / order
    return min(scale + log(total), 0)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def log_floating_groupings(bins: cython.int, floating: cython.int, groups: cython.int) -> double:
    """The bins are cut into runs, and then each floating level joins a group or opens one."""
    ways = cython.declare(double[129])  # their logarithms, by the number of groups
    joins: double
    high: double
    k: cython.int
    ways[0] = -INFINITY if bins else 0
    ways[1] = 0 if bins else -INFINITY
    for k in range(2, groups + 1):
        ways[k] = ways[k - 1] + log((bins - k + 1.0) / (k - 1)) if k <= bins else -INFINITY
    for _ in range(floating):
        for k in range(groups, 0, -1):
            joins = ways[k] + log(k)
            high = max(joins, ways[k - 1])
            if high > -INFINITY:
                ways[k] = high + log1p(exp(min(joins, ways[k - 1]) - high))
        ways[0] = -INFINITY
    return ways[groups]


@cython.ccall
@cython.nogil
@cython.exceptval(check=False)
def log_groupings(
    levels: cython.int, groups: cython.int, ordered: cython.bint, floating: cython.int
) -> double:
    """Bonferroni's multiplier. The `floating` levels of an `ordered` column may join any group."""
    ways: double = 0
    i: cython.int
    if ordered and floating > 1:
        return log_floating_groupings(levels - floating, floating, groups)
    if ordered:
        for i in range(1, groups):
            ways += log((levels - i) / cython.cast(double, i))
        if floating:
            ways += log((groups - 1.0 + groups * (levels - 1.0 * groups)) / (levels - 1))
    elif levels <= MOST_GROUPS:
        ways = log(PARTITIONS[levels][groups])
    else:  # an upper bound, which is close when the groups are few
        for i in range(1, groups + 1):
            ways -= log(i)
        ways += levels * log(groups)
    return ways


@cython.final
@cython.cclass
class Merging(SplitRule):
    """Merges each column's levels until they all differ; takes the most significant column.

    A group keeps the number of the earliest that is in it; `live` lists them in order.
    """

    columns: Columns
    n_bins: cython.const[cython.int][::1]  # each column's codes that are in order, if any
    min_leaf: double
    log_significance: double
    bonferroni: cython.bint
    memory: Buffer
    levels: cython.pointer[Level]
    routes: cython.pointer[Route]
    counts: double[:, ::1]  # by group and class
    weights: double[::1]
    likeness: double[:, ::1]  # the log p-value of two groups, the earlier first
    joined: cython.int[::1]  # the group that each first group is now in
    live: cython.int[::1]
    n_live: cython.int
    n_first: cython.int  # groups before any merged
    in_order: cython.bint  # only neighbours may merge
    floating: cython.int  # but groups from here on, of special codes and missing, merge with any

    def __init__(self, columns: Columns, n_bins, min_leaf, significance, bonferroni):
        self.columns, self.n_bins, self.min_leaf = columns, n_bins, min_leaf * (1 - 1e-9)
        self.log_significance, self.bonferroni = log(significance), bonferroni
        room: cython.size_t = columns.most_levels + 1
        self.memory = Buffer()
        self.memory.reserve(room * (cython.sizeof(Level) + cython.sizeof(Route)))
        self.levels = cython.cast(cython.pointer[Level], self.memory.data)
        self.routes = cython.cast(cython.pointer[Route], self.levels + room)
        self.counts = np.zeros((MOST_GROUPS, columns.n_classes))
        self.weights = np.zeros(MOST_GROUPS)
        self.likeness = np.zeros((MOST_GROUPS, MOST_GROUPS))
        self.joined, self.live = np.zeros((2, MOST_GROUPS), np.intc)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def choose(self, view: NodeView, split: cython.pointer[Split]) -> cython.bint:
        column: cython.int
        n_levels: cython.int
        n_floating: cython.int
        floats_from: cython.int
        log_p: double
        best: double = self.log_significance
        for column in range(self.columns.n_columns):
            n_levels = find_levels(view.entries, view.tally(column, True), self.levels)
            if n_levels < 2:
                continue
            self.in_order = self.n_bins[column] > 0
            floats_from = self.n_bins[column] if self.in_order else self.columns.sizes[column]
            n_floating = 0
            while (
                n_floating < n_levels and self.levels[n_levels - 1 - n_floating].rank >= floats_from
            ):
                n_floating += 1
            self.start_groups(view, n_levels, n_floating)
            while self.n_live > 1 and (self.merge_closest(view, -1) or self.merge_lightest(view)):
                pass
            if self.n_live < 2:
                continue
            log_p = self.significance_of_groups(view)
            if self.bonferroni:
                log_p += log_groupings(n_levels, self.n_live, self.in_order, n_floating)
            if log_p < best * (1 + TIE):
                best = log_p
                self.keep_groups(column, n_levels, split)
        return split.n_routes > 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def start_groups(
        self, view: NodeView, n_levels: cython.int, n_floating: cython.int
    ) -> cython.void:
        """A group for each level; of too many levels, a group for each run of similar ones."""
        level: cython.pointer[Level]
        i: cython.int
        j: cython.int
        n_known: cython.int = n_levels - n_floating
        n_groups: cython.int = n_known
        for i in range(n_known):
            self.levels[i].group, self.levels[i].key = i, i
        if n_levels > MOST_GROUPS:
            if not self.in_order:
                self.sort_by_majority(view, n_known)
            n_groups = pool_levels(self.levels, n_known, MOST_GROUPS - max(n_floating, 1))
        for i in range(n_floating):
            self.levels[n_known + i].group = n_groups + i
        self.n_live = self.n_first = n_groups + n_floating
        self.floating = n_groups
        for i in range(self.n_live):
            self.live[i], self.joined[i], self.weights[i] = i, i, 0
            for j in range(view.n_present):
                self.counts[i, view.present[j]] = 0
        for i in range(n_levels):
            level = self.levels + i
            self.weights[level.group] += level.weight
            for j in range(level.start, level.end):
                self.counts[level.group, view.entries[j].label] += view.entries[j].weight
        for i in range(self.n_live):
            for j in range(i + 1, self.n_live):
                self.compare(view, i, j)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def sort_by_majority(self, view: NodeView, n_levels: cython.int) -> cython.void:
        """Sort the levels by their majority class, and then by its share."""
        tally: p_double = cython.address(self.counts[0, 0])
        level: cython.pointer[Level]
        i: cython.int
        j: cython.int
        top: cython.int
        share: cython.float
        for i in range(n_levels):
            level = self.levels + i
            top = view.entries[level.start].label
            for j in range(level.start, level.end):
                tally[view.entries[j].label] += view.entries[j].weight
            for j in range(level.start, level.end):
                if tally[view.entries[j].label] > tally[top] or (
                    tally[view.entries[j].label] == tally[top] and view.entries[j].label < top
                ):
                    top = view.entries[j].label
            share = tally[top] / level.weight
            # Every other class runs backwards, so that two classes make one unbroken scale.
            level.key = 2.0 * top + (share if top % 2 else 1 - share)
            for j in range(level.start, level.end):
                tally[view.entries[j].label] = 0
        sort_levels(self.levels, n_levels)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def compare(self, view: NodeView, first: cython.int, second: cython.int) -> cython.void:
        """Test two places in `live` against each other, over the classes that they have."""
        a: cython.int = self.live[first]
        b: cython.int = self.live[second]
        if self.in_order and second != first + 1 and b < self.floating:
            self.likeness[a, b] = -INFINITY
            return
        chi_square: double = 0
        freedom: cython.int = -1
        total: double = self.weights[a] + self.weights[b]
        both: double
        gap: double
        i: cython.int
        label: cython.int
        for i in range(view.n_present):
            label = view.present[i]
            both = self.counts[a, label] + self.counts[b, label]
            if both > 0:
                gap = (
                    self.counts[a, label] / self.weights[a]
                    - self.counts[b, label] / self.weights[b]
                )
                chi_square += gap * gap * (self.weights[a] / both) * (self.weights[b] / total)
                freedom += 1
        self.likeness[a, b] = log_p_value(chi_square * total, freedom)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def merge_lightest(self, view: NodeView) -> cython.bint:
        lightest: cython.int = 0
        i: cython.int
        for i in range(self.n_live):
            if self.weights[self.live[i]] < self.weights[self.live[lightest]] * (1 - TIE):
                lightest = i
        return self.weights[self.live[lightest]] < self.min_leaf and self.merge_closest(
            view, lightest
        )

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def merge_closest(self, view: NodeView, forced: cython.int) -> cython.bint:
        """Merge the most alike pair unless it differs; or the `forced` place and its closest."""
        best: double = -INFINITY
        first: cython.int = -1
        second: cython.int = -1
        i: cython.int
        j: cython.int
        for i in range(self.n_live):
            for j in range(i + 1, self.n_live):
                if self.likeness[self.live[i], self.live[j]] > best + TIE:
                    if forced < 0 or i == forced or j == forced:
                        best, first, second = self.likeness[self.live[i], self.live[j]], i, j
        if first < 0 or (forced < 0 and best < self.log_significance):
            return False

        kept: cython.int = self.live[first]
        gone: cython.int = self.live[second]
        self.weights[kept] += self.weights[gone]
        for i in range(view.n_present):
            self.counts[kept, view.present[i]] += self.counts[gone, view.present[i]]
        self.joined[gone] = kept
        self.n_live -= 1
        for i in range(second, self.n_live):
            self.live[i] = self.live[i + 1]
        for i in range(self.n_live):
            if i != first:
                self.compare(view, min(i, first), max(i, first))
        return True

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def significance_of_groups(self, view: NodeView) -> double:
        chi_square: double = 0
        share: double
        gap: double
        i: cython.int
        j: cython.int
        group: cython.int
        for j in range(view.n_present):
            share = view.class_weights[view.present[j]] / view.weight
            for i in range(self.n_live if share > 0 else 0):
                group = self.live[i]
                gap = self.counts[group, view.present[j]] / self.weights[group] - share
                chi_square += gap * gap / share * self.weights[group]
        freedom: cython.longlong = view.n_present - 1
        return log_p_value(chi_square, freedom * (self.n_live - 1))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def keep_groups(
        self, column: cython.int, n_levels: cython.int, split: cython.pointer[Split]
    ) -> cython.void:
        """Route the levels. A bin that no row here has goes with the bin below, or the first."""
        i: cython.int
        rank: cython.int
        end: cython.int
        n_branches: cython.int = 0
        n_bins: cython.int = self.n_bins[column]
        for i in range(self.n_first):  # a group only ever joins an earlier one
            if self.joined[i] == i:
                self.joined[i] = n_branches
                n_branches += 1
            else:
                self.joined[i] = self.joined[self.joined[i]]
        split.column, split.n_branches = column, n_branches
        split.routes, split.n_routes = self.routes, 0
        for i in range(n_levels):
            rank, end = self.levels[i].rank, self.levels[i].rank + 1
            if rank < n_bins:
                rank = rank if i else 0
                end = min(self.levels[i + 1].rank, n_bins) if i + 1 < n_levels else n_bins
            while rank < end:
                self.routes[split.n_routes] = Route(rank, self.joined[self.levels[i].group])
                split.n_routes += 1
                rank += 1
