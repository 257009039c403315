"""Prediction. `cells` is (columns, rows): a coded column holds codes, any other its numbers."""

import cython
from cython import double
from cython.cimports.libc.math import INFINITY, exp
from cython.cimports.libc.stdlib import free, malloc


@cython.cclass
class Lookups:
    """Tables that are looked up by coded columns and summed.

    Table `t` starts at row `offsets[t]` of `tables`, and is indexed by the `columns` and
    `strides` from `axes[t]` up to `axes[t + 1]`. With `parts`, a code adds the item of
    `parts` that is so far past the stride, and not so many strides.
    """

    tables: cython.const[double][:, ::1]
    offsets: cython.const[cython.Py_ssize_t][::1]
    axes: cython.const[cython.Py_ssize_t][::1]
    columns: cython.const[cython.Py_ssize_t][::1]
    strides: cython.const[cython.Py_ssize_t][::1]
    parts: cython.const[cython.int][::1]
    has_parts: cython.bint

    def __init__(self, tables, offsets, axes, columns, strides, parts=None) -> None:
        self.parts, self.has_parts = parts, parts is not None
        self.tables = tables
        self.offsets = offsets
        self.axes = axes
        self.columns = columns
        self.strides = strides

    def add_to(self, cells: cython.const[double][:, ::1], scores: double[:, ::1]) -> None:
        """Add every table's entry for each row to `scores`, of shape (rows, classes)."""
        block: cython.Py_ssize_t
        start: cython.Py_ssize_t
        n_rows: cython.Py_ssize_t
        table: cython.Py_ssize_t
        n_tables: cython.Py_ssize_t
        sums: cython.p_double
        entries = cython.declare(cython.p_const_double[4])
        places = cython.declare(cython.int[1024])
        one: cython.Py_ssize_t
        with cython.nogil:
            for block in range((scores.shape[0] + 255) // 256):
                start = block * 256
                n_rows = min(256, scores.shape[0] - start)
                sums = cython.address(scores[start, 0])
                table = 0
                while table < self.offsets.shape[0]:
                    n_tables = 4 if table + 4 <= self.offsets.shape[0] else 1
                    for one in range(n_tables):
                        self.find_places(table + one, cells, start, n_rows, places + 256 * one)
                        entries[one] = cython.address(self.tables[self.offsets[table + one], 0])
                    table += n_tables
                    # With constant sizes, the compiler unrolls the inner loops.
                    if n_tables == 1:
                        add_entries(entries, 1, places, sums, n_rows, scores.shape[1])
                    elif scores.shape[1] == 2:
                        add_entries(entries, 4, places, sums, n_rows, 2)
                    elif scores.shape[1] == 3:
                        add_entries(entries, 4, places, sums, n_rows, 3)
                    else:
                        add_entries(entries, 4, places, sums, n_rows, scores.shape[1])

    @cython.cfunc
    @cython.inline
    @cython.final
    @cython.nogil
    @cython.exceptval(check=False)
    def find_places(
        self,
        table: cython.Py_ssize_t,
        cells: cython.const[double][:, ::1],
        start: cython.Py_ssize_t,
        n_rows: cython.Py_ssize_t,
        places: cython.p_int,
    ) -> cython.void:
        """Each row's entry in one table."""
        row: cython.Py_ssize_t
        axis: cython.Py_ssize_t
        stride: cython.int
        codes: cython.p_const_double
        for row in range(n_rows):
            places[row] = 0
        for axis in range(self.axes[table], self.axes[table + 1]):
            stride = cython.cast(cython.int, self.strides[axis])
            codes = cython.address(cells[self.columns[axis], start])
            if self.has_parts:
                own: cython.p_const_int = cython.address(self.parts[stride])
                for row in range(n_rows):
                    places[row] += own[cython.cast(cython.int, codes[row])]
            else:
                for row in range(n_rows):
                    places[row] += cython.cast(cython.int, stride * codes[row])


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def add_entries(
    tables: cython.pointer[cython.p_const_double],
    n_tables: cython.Py_ssize_t,
    places: cython.p_const_int,
    scores: cython.p_double,
    n_rows: cython.Py_ssize_t,
    n_classes: cython.Py_ssize_t,
) -> cython.void:
    """A score is fetched and stored once for all the tables, which are still added in order."""
    row: cython.Py_ssize_t
    k: cython.Py_ssize_t
    one: cython.Py_ssize_t
    score: double
    entries = cython.declare(cython.p_const_double[4])
    for row in range(n_rows):
        for one in range(n_tables):
            entries[one] = tables[one] + places[256 * one + row] * n_classes
        for k in range(n_classes):
            score = scores[row * n_classes + k]
            for one in range(n_tables):
                score += entries[one][k]
            scores[row * n_classes + k] = score


def normalise(scores: double[:, ::1], fallback: cython.const[double][::1]) -> int:
    """Turn log scores into probabilities, in place.

    A row that is impossible under every class gets `fallback`. Returns the number of those.
    """
    row: cython.Py_ssize_t
    k: cython.Py_ssize_t
    best: cython.Py_ssize_t
    other: cython.Py_ssize_t
    impossible: cython.Py_ssize_t = 0
    top: double
    total: double
    with cython.nogil:
        for row in range(scores.shape[0]):
            top, best = -INFINITY, 0
            for k in range(scores.shape[1]):
                best += (k - best) * (scores[row, k] > top)
                top = max(top, scores[row, k])
            if top == -INFINITY:
                impossible += 1
                for k in range(scores.shape[1]):
                    scores[row, k] = fallback[k]
                continue
            # exp has a branch for 0, which the processor could not foresee.
            for other in range(scores.shape[1] - 1):
                k = other + (other >= best)
                scores[row, k] = exp(scores[row, k] - top)
            scores[row, best] = scores[row, best] - top + 1
            total = 0
            for k in range(scores.shape[1]):
                total += scores[row, k]
            for k in range(scores.shape[1]):
                scores[row, k] /= total
    return impossible


@cython.cclass
class Router:
    """Sends rows down a tree, whose arrays are described in `bayeswood.models.trees.tree`.

    `sizes` is each column's number of codes, or -1 for a column of numbers. `shares` is each
    node's part of its parent's weight, and `answers` the probabilities that it gives as a leaf.
    """

    column: cython.const[cython.int][::1]
    threshold: cython.const[double][::1]
    first_child: cython.const[cython.int][::1]
    n_children: cython.const[cython.int][::1]
    first_route: cython.const[cython.int][::1]
    routes: cython.const[cython.int][::1]
    sizes: cython.const[cython.int][::1]
    shares: cython.const[double][::1]
    answers: cython.const[double][:, ::1]

    def __init__(self, tree, sizes, shares, answers) -> None:
        self.column = tree.column
        self.threshold = tree.threshold
        self.first_child = tree.first_child
        self.n_children = tree.n_children
        self.first_route = tree.first_route
        self.routes = tree.routes
        self.sizes = sizes
        self.shares = shares
        self.answers = answers

    @cython.cfunc
    @cython.inline
    @cython.final
    @cython.nogil
    @cython.exceptval(check=False)
    def branch(self, node: cython.int, value: double) -> cython.int:
        """The branch that `value` takes, or -1 to share the row among all."""
        size: cython.int = self.sizes[self.column[node]]
        if size < 0:
            return value > self.threshold[node] if value == value else -1
        code: cython.int = cython.cast(cython.int, value)
        if self.first_route[node] >= 0:
            return self.routes[self.first_route[node] + code]
        return code if code < size else -1

    @cython.cfunc
    @cython.final
    @cython.nogil
    @cython.exceptval(check=False)
    def walk(
        self,
        first_cell: cython.p_const_double,
        stride: cython.Py_ssize_t,
        nodes: cython.p_int,
        weights: cython.p_double,
    ) -> cython.int:
        """Put the leaves that one row reaches, and its share in each, first in the two arrays.

        Returns their number. The nodes still to visit are stacked at the arrays' far end.
        """
        end: cython.int = cython.cast(cython.int, self.column.shape[0])
        top: cython.int = end
        found: cython.int = 0
        node: cython.int = 0
        weight: double = 1
        branch: cython.int
        child: cython.int
        while True:
            if self.column[node] < 0:
                nodes[found], weights[found] = node, weight
                found += 1
            else:
                branch = self.branch(node, first_cell[self.column[node] * stride])
                if branch >= 0:
                    node = self.first_child[node] + branch
                    continue
                for branch in range(self.n_children[node] - 1, -1, -1):
                    child = self.first_child[node] + branch
                    if self.shares[child] > 0:
                        top -= 1
                        nodes[top], weights[top] = child, weight * self.shares[child]
            if top == end:
                return found
            node, weight = nodes[top], weights[top]
            top += 1

    def mix(
        self, cells: cython.const[double][:, ::1], probabilities: double[:, ::1], reached=None
    ) -> None:
        """Add each row's answer to `probabilities`.

        If a list `reached` is given, it gets a list of (leaf, share) for each row.
        """
        row: cython.Py_ssize_t
        k: cython.Py_ssize_t
        leaf: cython.int
        found: cython.int
        record: cython.bint = reached is not None
        n_nodes: cython.Py_ssize_t = self.column.shape[0]
        first: cython.p_const_double = cython.NULL
        weights: cython.p_double = cython.cast(cython.p_double, malloc(n_nodes * 12))
        if not weights:
            raise MemoryError
        nodes: cython.p_int = cython.cast(cython.p_int, weights + n_nodes)
        try:
            with cython.nogil:
                for row in range(probabilities.shape[0]):
                    if cells.shape[0]:
                        first = cython.address(cells[0, row])
                    found = self.walk(first, cells.shape[1], nodes, weights)
                    for leaf in range(found):
                        for k in range(probabilities.shape[1]):
                            probabilities[row, k] += weights[leaf] * self.answers[nodes[leaf], k]
                    if record:
                        with cython.gil:
                            reached.append([(nodes[leaf], weights[leaf]) for leaf in range(found)])
        finally:
            free(weights)
