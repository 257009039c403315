"""Tests chosen by entropy: ID3's, and C4.5's with J48's tolerances and ties (see docs/trees.md).

Gains are worked out as weight times nats, from sums of w ln w.
"""

import cython
import numpy as np
from cython import double
from cython.cimports.bayeswood.kernels.nodes import Columns, Entry, NodeView, Split, SplitRule
from cython.cimports.libc.math import log

TOLERANCE = cython.declare(double, 1e-6)
LEAST_GAP = cython.declare(double, 1e-5)
LN2 = cython.declare(double, 0.6931471805599453)
TABLE_SIZE = cython.declare(cython.int, 1 << 15)
N_LOG_N = cython.declare(double[32768])


@cython.cfunc
def fill_table() -> cython.void:
    n: cython.int
    for n in range(1, TABLE_SIZE):
        N_LOG_N[n] = n * log(n)


fill_table()


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def w_log_w(weight: double, whole: cython.bint) -> double:
    if whole and weight < TABLE_SIZE:
        return N_LOG_N[cython.cast(cython.int, weight)]
    return weight * log(weight) if weight >= TOLERANCE else 0


Test = cython.struct(valid=cython.bint, gain=double, ratio=double, low=cython.int, high=cython.int)

Tally = cython.struct(  # of one class, among the rows whose value is known
    total=double,
    inverse=double,
    left=double,
    term=double,  # w ln w of both sides, when it was last worked out
    stale=cython.bint,
)


@cython.cclass
class InformationGain(SplitRule):
    """The test with the best gain."""

    columns: Columns
    min_leaf: double
    guarded: cython.bint  # thresholds face C4.5's least gap, least side and MDL correction
    crowded: cython.const[cython.uchar][::1]
    memory: cython.uchar[::1]
    tests: cython.pointer[Test]
    classes: cython.pointer[Tally]
    stale: cython.int[::1]

    def __init__(self, columns: Columns, min_leaf: double):
        self.columns, self.min_leaf = columns, min_leaf
        size: cython.size_t = columns.n_columns * cython.sizeof(Test)
        self.memory = np.zeros(size + columns.n_classes * cython.sizeof(Tally), np.uint8)
        self.tests = cython.cast(cython.pointer[Test], cython.address(self.memory[0]))
        self.classes = cython.cast(cython.pointer[Tally], self.tests + columns.n_columns)
        self.stale = np.zeros(columns.n_classes + 1, np.intc)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def choose(self, view: NodeView, split: cython.pointer[Split]) -> cython.bint:
        column: cython.int
        count: cython.int
        test: cython.pointer[Test]
        for column in range(self.columns.n_columns):
            test = self.tests + column
            test.valid, test.low, test.high = False, -1, -1
            count = view.tally(column, False)
            if count < 2 or view.entries[0].rank == view.entries[count - 1].rank:
                continue
            if self.columns.numeric[column]:
                self.try_threshold(view, column, count, test)
            else:
                self.try_levels(view, count, test)
        column = self.best_column()
        if column < 0:
            return False
        test = self.tests + column
        split.column, split.low, split.high = column, test.low, test.high
        split.n_branches = 2 if self.columns.numeric[column] else self.columns.sizes[column]
        return True

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def best_column(self) -> cython.int:
        column: cython.int
        best: cython.int = -1
        best_gain: double = 0
        for column in range(self.columns.n_columns):
            if self.tests[column].valid and self.tests[column].gain - best_gain > TOLERANCE:
                best, best_gain = column, self.tests[column].gain
        return best

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def count_known(self, view: NodeView, count: cython.int) -> double:
        """Start `classes` for the tallied column; return the weight whose value is known."""
        classes: cython.pointer[Tally] = self.classes
        known: double = 0
        i: cython.int
        j: cython.int
        for j in range(view.n_present):
            i = view.present[j]
            classes[i].total = view.class_weights[i] if count == view.node.size else 0
        if count != view.node.size:
            for i in range(count):
                classes[view.entries[i].label].total += view.entries[i].weight
        for j in range(view.n_present):
            i = view.present[j]
            known += classes[i].total
            classes[i].left, classes[i].stale = 0, False
            classes[i].term = w_log_w(classes[i].total, view.node.whole)
        return known

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def try_levels(
        self, view: NodeView, count: cython.int, test: cython.pointer[Test]
    ) -> cython.void:
        entries: cython.pointer[Entry] = view.entries
        classes: cython.pointer[Tally] = self.classes
        whole: cython.bint = view.node.whole
        known: double = self.count_known(view, count)
        cell_terms: double = 0
        branch_terms: double = 0
        n_large: cython.int = 0
        start: cython.int = 0
        end: cython.int
        i: cython.int
        j: cython.int
        weight: double
        while start < count:
            end, weight = start, 0
            while end < count and entries[end].rank == entries[start].rank:
                classes[entries[end].label].left += entries[end].weight
                weight += entries[end].weight
                end += 1
            for i in range(start, end):
                cell_terms += w_log_w(classes[entries[i].label].left, whole)
                classes[entries[i].label].left = 0
            branch_terms += w_log_w(weight, whole)
            n_large += weight > self.min_leaf - TOLERANCE
            start = end
        if n_large < 2:
            return
        gain: double = w_log_w(known, whole) + cell_terms - branch_terms
        for j in range(view.n_present):
            i = view.present[j]
            gain -= classes[i].term
        gain /= view.weight * LN2
        test.valid = True
        test.gain = 0 if abs(gain * known) < TOLERANCE else gain
        test.ratio = gain_ratio(test.gain, view.weight, known, branch_terms, whole)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def try_threshold(
        self, view: NodeView, column: cython.int, count: cython.int, test: cython.pointer[Test]
    ) -> cython.void:
        entries: cython.pointer[Entry] = view.entries
        classes: cython.pointer[Tally] = self.classes
        stale: cython.p_int = cython.address(self.stale[0])
        whole: cython.bint = view.node.whole
        known: double = self.count_known(view, count)
        least: double = 0.1 * known / self.columns.n_classes
        if not self.guarded or least - self.min_leaf < TOLERANCE:
            least = self.min_leaf
        elif least - 25 > TOLERANCE:
            least = 25
        least -= TOLERANCE
        values: cython.p_const_double = cython.NULL
        if self.guarded and self.crowded[column]:
            values = cython.address(self.columns.values[self.columns.first_value[column]])

        i: cython.int
        j: cython.int
        tally: cython.pointer[Tally]
        for j in range(view.n_present):
            i = view.present[j]
            classes[i].inverse = 1 / classes[i].total if classes[i].total > 0 else 0
        known_term: double = w_log_w(known, whole)
        inverse_known: double = 1 / known
        margin: double = TOLERANCE * view.weight * LN2
        to_beat: double = margin
        best: double = 0
        best_at: cython.int = -1
        best_left: double = 0
        n_candidates: cython.int = 0
        n_stale: cython.int = 0
        class_terms: double = 0  # the change in the sum of `term` since the start
        squares: double = 0  # the sum over the classes of left² / total
        left: double = 0
        right: double
        weight: double
        term: double
        gain: double
        for i in range(count - 1):
            tally, weight = classes + entries[i].label, entries[i].weight
            squares += weight * (2 * tally.left + weight) * tally.inverse
            tally.left += weight
            left += weight
            stale[n_stale] = entries[i].label
            n_stale += not tally.stale
            tally.stale = True
            if entries[i].rank == entries[i + 1].rank or left <= least:
                continue
            right = known - left
            if right <= least:
                break
            if values and not values[entries[i].rank] + LEAST_GAP < values[entries[i + 1].rank]:
                continue
            n_candidates += 1
            # The gain is at most Pearson's chi-square, which needs no logarithm. Comparing it
            # with `best` rather than `to_beat` leaves the margin as room for rounding.
            if (squares - left * left * inverse_known) * known * known < best * left * right:
                continue
            for j in range(n_stale):
                tally = classes + stale[j]
                term = w_log_w(tally.left, whole) + w_log_w(tally.total - tally.left, whole)
                class_terms += term - tally.term
                tally.term, tally.stale = term, False
            n_stale = 0
            gain = known_term + class_terms - w_log_w(left, whole) - w_log_w(right, whole)
            if gain > to_beat:
                best, best_at, best_left, to_beat = gain, i, left, gain + margin
        if best_at < 0:
            return
        test.gain = (best - self.guarded * log(n_candidates)) / (view.weight * LN2)
        if test.gain > TOLERANCE:
            test.valid, test.low, test.high = True, entries[best_at].rank, entries[best_at + 1].rank
            term = w_log_w(best_left, whole) + w_log_w(known - best_left, whole)
            test.ratio = gain_ratio(test.gain, view.weight, known, term, whole)


@cython.final
@cython.cclass
class GainRatio(InformationGain):
    """The test with the best gain ratio among those with at least average gain.

    `averaged` marks the columns that count in that average, and `crowded` the numeric columns
    in which some neighbouring values are too close to be parted.
    """

    averaged: cython.const[cython.uchar][::1]

    def __init__(self, columns: Columns, min_leaf: double, averaged, crowded):
        super().__init__(columns, min_leaf)
        self.guarded, self.averaged, self.crowded = True, averaged, crowded

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def best_column(self) -> cython.int:
        column: cython.int
        test: cython.pointer[Test]
        total_gain: double = 0
        n_averaged: cython.int = 0
        for column in range(self.columns.n_columns):
            if self.tests[column].valid and self.averaged[column]:
                total_gain += self.tests[column].gain
                n_averaged += 1
        best: cython.int = -1
        best_ratio: double = 0
        for column in range(self.columns.n_columns if n_averaged else 0):
            test = self.tests + column
            if test.valid and test.gain >= total_gain / n_averaged - 1e-3:
                if test.ratio - best_ratio > TOLERANCE:
                    best, best_ratio = column, test.ratio
        return best


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def gain_ratio(
    gain: double, weight: double, known: double, branch_terms: double, whole: cython.bint
) -> double:
    """The gain over the split information, in which the unknown weight is one more branch."""
    bits: double = (w_log_w(weight, whole) - branch_terms - w_log_w(weight - known, whole)) / LN2
    return gain * weight / bits if bits >= TOLERANCE else 0
