"""Counting, scoring and testing a node with its parents."""

import cython
import numpy as np
from cython import Py_ssize_t, double
from cython.cimports.libc.math import lgamma, log
from cython.cimports.libc.stdlib import calloc, free

BLOCK = cython.declare(Py_ssize_t, 1024)  # rows whose cells are worked out at a time


def zeroed(n_items, size):
    """Memory that the caller must free."""
    made: cython.p_void = calloc(max(n_items, 1), size)
    if not made:
        raise MemoryError
    return made


def zeros(size):
    return cython.cast(cython.p_double, zeroed(size, cython.sizeof(double)))


@cython.cclass
class Rows:
    """`codes` has shape (columns, rows). A column's size is its code for a missing value."""

    def __init__(self, codes, sizes, weights) -> None:
        self.codes, self.sizes, self.weights = codes, sizes, weights

    def n_cells(self, scope, n_axes):
        axis: Py_ssize_t
        cells: Py_ssize_t = 1
        for axis in range(n_axes):
            cells *= self.sizes[scope[axis]]
        return cells

    def find_cells(self, scope, n_axes, first, n_rows, cells):
        """The cell of each of `n_rows` rows from `first`; negative where a value is missing."""
        axis: Py_ssize_t
        row: Py_ssize_t
        size: cython.int
        column: cython.p_const_int
        for row in range(n_rows):
            cells[row] = 0
        for axis in range(n_axes):
            size = cython.cast(cython.int, self.sizes[scope[axis]])
            column = cython.address(self.codes[scope[axis], first])
            for row in range(n_rows):
                cells[row] = (cells[row] * size + column[row]) | -(
                    (cells[row] < 0) | (column[row] == size)
                )

    def count(self, scope, n_axes, counts):
        """Add to `counts`, a flat table over `scope`, the rows in which none of it is missing."""
        cells = cython.declare(cython.int[1024])
        first: Py_ssize_t = 0
        n_rows: Py_ssize_t
        row: Py_ssize_t
        while first < self.weights.shape[0]:
            n_rows = min(BLOCK, self.weights.shape[0] - first)
            self.find_cells(scope, n_axes, first, n_rows, cells)
            for row in range(n_rows):
                if cells[row] >= 0:
                    counts[cells[row]] += self.weights[first + row]
            first += n_rows

    def tabulate(self, scope: cython.const[Py_ssize_t][::1], counts: double[::1]) -> None:
        """`count`, for Python."""
        if counts.shape[0]:
            with cython.nogil:
                self.count(cython.address(scope[0]), scope.shape[0], cython.address(counts[0]))


def line_score(counts, n_states, stride, pseudo):
    """The score of a node's counts under one combination of its parents' states."""
    state: Py_ssize_t
    count: double
    total: double = 0
    score: double = 0
    filled: Py_ssize_t = 0
    for state in range(n_states):
        count = counts[state * stride]
        if count > 0:
            total += count
            filled += 1
            score += lgamma(count + pseudo) if pseudo else count * log(count)
    if not filled:
        return 0
    if not pseudo:
        return score - total * log(total)
    score -= filled * lgamma(pseudo)
    return score + lgamma(n_states * pseudo) - lgamma(total + n_states * pseudo)


def table_score(counts: cython.const[double][:, ::1], pseudo: double) -> float:
    """The log marginal likelihood under a Dirichlet prior of `pseudo` in every cell.

    If `pseudo` is 0, the greatest log-likelihood. `counts` is (combinations, states).
    """
    line: Py_ssize_t
    score: double = 0
    with cython.nogil:
        for line in range(counts.shape[0]):
            score += line_score(cython.address(counts[line, 0]), counts.shape[1], 1, pseudo)
    return score


def dependence(counts: cython.const[double][:, :, ::1], pearson: cython.bint) -> tuple:
    """G², or Pearson's statistic, of (strata, rows, columns), and its adjusted freedom."""
    margins: double[::1] = np.empty(counts.shape[1] + counts.shape[2])
    return dependence_in(
        cython.address(counts[0, 0, 0]),
        counts.shape[0],
        counts.shape[1],
        counts.shape[2],
        pearson,
        cython.address(margins[0]),
    )


def dependences(
    rows: Rows,
    scopes: cython.const[Py_ssize_t][:, ::1],
    pearson: cython.bint,
    cancel: cython.const[cython.uchar][::1],
) -> tuple:
    """The `dependence` of each scope's last two columns, given the others."""
    statistics, freedoms = np.zeros(len(scopes)), np.zeros(len(scopes))
    statistic: double[::1] = statistics
    freedom: double[::1] = freedoms
    n_axes: Py_ssize_t = scopes.shape[1]
    test: Py_ssize_t
    with cython.nogil:
        for test in range(scopes.shape[0]):
            if cancel[0]:
                break
            scope: cython.pointer[cython.const[Py_ssize_t]] = cython.address(scopes[test, 0])
            n_strata: Py_ssize_t = rows.n_cells(scope, n_axes - 2)
            n_rows: Py_ssize_t = rows.sizes[scope[n_axes - 2]]
            n_columns: Py_ssize_t = rows.sizes[scope[n_axes - 1]]
            margins: cython.p_double = zeros(n_rows + n_columns + n_strata * n_rows * n_columns)
            counts: cython.p_double = margins + n_rows + n_columns
            rows.count(scope, n_axes, counts)
            statistic[test], freedom[test] = dependence_in(
                counts, n_strata, n_rows, n_columns, pearson, margins
            )
            free(margins)
    return statistics, freedoms


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def dependence_in(
    counts: cython.p_const_double,
    n_strata: Py_ssize_t,
    n_rows: Py_ssize_t,
    n_columns: Py_ssize_t,
    pearson: cython.bint,
    margins: cython.p_double,
) -> tuple[double, Py_ssize_t]:
    """`margins` is scratch, with a place for each row and each column."""
    stratum: Py_ssize_t
    row: Py_ssize_t
    column: Py_ssize_t
    filled_rows: Py_ssize_t
    filled_columns: Py_ssize_t
    freedom: Py_ssize_t = 0
    statistic: double = 0
    total: double
    seen: double
    expected: double
    for stratum in range(n_strata):
        total = 0
        for row in range(n_rows + n_columns):
            margins[row] = 0
        for row in range(n_rows):
            for column in range(n_columns):
                margins[row] += counts[(stratum * n_rows + row) * n_columns + column]
                margins[n_rows + column] += counts[(stratum * n_rows + row) * n_columns + column]
            total += margins[row]
        if not total:
            continue
        filled_rows = filled_columns = 0
        for column in range(n_columns):
            filled_columns += margins[n_rows + column] > 0
        for row in range(n_rows):
            filled_rows += margins[row] > 0
            for column in range(n_columns):
                seen = counts[(stratum * n_rows + row) * n_columns + column]
                expected = margins[row] * margins[n_rows + column] / total
                if pearson and expected > 0:
                    statistic += (seen - expected) * (seen - expected) / expected
                elif seen > 0 and expected > 0:
                    statistic += 2 * seen * log(seen / expected)
        freedom += (filled_rows - 1) * (filled_columns - 1)
    return max(statistic, 0.0), freedom
