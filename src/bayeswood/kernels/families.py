"""Counting and scoring a node with its parents. `codes` has shape (columns, rows)."""

import cython
from cython import Py_ssize_t, double
from cython.cimports.libc.math import lgamma, log

BLOCK = cython.declare(Py_ssize_t, 1024)  # rows whose cells are worked out at a time


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def find_cells(
    codes: cython.const[cython.int][:, ::1],
    sizes: cython.const[Py_ssize_t][::1],
    scope: cython.const[Py_ssize_t][::1],
    first: Py_ssize_t,
    n_rows: Py_ssize_t,
    cells: cython.p_int,
) -> cython.void:
    """The cell of each of `n_rows` rows from `first`; negative where a value is missing."""
    axis: Py_ssize_t
    row: Py_ssize_t
    size: cython.int
    column: cython.p_const_int
    for row in range(n_rows):
        cells[row] = 0
    for axis in range(scope.shape[0]):
        size = cython.cast(cython.int, sizes[scope[axis]])
        column = cython.address(codes[scope[axis], first])
        for row in range(n_rows):
            cells[row] = (cells[row] * size + column[row]) | -(
                (cells[row] < 0) | (column[row] == size)
            )


def tabulate(
    codes: cython.const[cython.int][:, ::1],
    sizes: cython.const[Py_ssize_t][::1],
    weights: cython.const[double][::1],
    scope: cython.const[Py_ssize_t][::1],
    counts: double[::1],
) -> None:
    """Add to `counts`, a flat table over `scope`, the rows in which none of it is missing."""
    cells = cython.declare(cython.int[1024])
    first: Py_ssize_t = 0
    n_rows: Py_ssize_t
    row: Py_ssize_t
    with cython.nogil:
        while first < weights.shape[0]:
            n_rows = min(BLOCK, weights.shape[0] - first)
            find_cells(codes, sizes, scope, first, n_rows, cells)
            for row in range(n_rows):
                if cells[row] >= 0:
                    counts[cells[row]] += weights[first + row]
            first += n_rows


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def line_score(
    counts: cython.p_const_double, n_states: Py_ssize_t, stride: Py_ssize_t, pseudo: double
) -> double:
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


def list_unusual(
    codes: cython.const[cython.int][:, ::1],
    usual: cython.const[Py_ssize_t][::1],
    offsets: cython.const[Py_ssize_t][::1],
    entries: cython.int[::1],
) -> None:
    """List, row after row, the slots of the values that are not their column's `usual` one.

    A value's slot is its column's offset plus its code. `entries` needs one spare place.
    """
    row: Py_ssize_t
    column: Py_ssize_t
    used: Py_ssize_t = 0
    with cython.nogil:
        for row in range(codes.shape[1]):
            for column in range(codes.shape[0]):
                entries[used] = cython.cast(cython.int, offsets[column] + codes[column, row])
                used += codes[column, row] != usual[column]


@cython.cclass
class Extensions:
    """Scores a family with each other column as one more parent, in one pass over complete rows.

    Only the unusual values are counted, and only in the rows outside the family's fullest cell:
    all the rest follows by subtraction. Row `r` has `entries[starts[r]:starts[r + 1]]`.
    `marginals` holds the weight of each slot, and then the total weight.
    """

    codes: cython.const[cython.int][:, ::1]
    sizes: cython.const[Py_ssize_t][::1]
    weights: cython.const[double][::1]
    usual: cython.const[Py_ssize_t][::1]
    offsets: cython.const[Py_ssize_t][::1]
    starts: cython.const[Py_ssize_t][::1]
    entries: cython.const[cython.int][::1]
    marginals: cython.const[double][::1]

    def __init__(self, codes, sizes, weights, usual, offsets, starts, entries, marginals) -> None:
        self.codes = codes
        self.sizes = sizes
        self.weights = weights
        self.usual = usual
        self.offsets = offsets
        self.starts = starts
        self.entries = entries
        self.marginals = marginals

    def count(self, scope: cython.const[Py_ssize_t][::1], counts: double[:, ::1]) -> None:
        """Fill `counts`, zeros of shape (cells of `scope`, slots + 1), but for the usual values."""
        cells = cython.declare(cython.int[1024])
        chosen = cython.declare(cython.int[1024])
        total: Py_ssize_t = counts.shape[1] - 1
        first: Py_ssize_t = 0
        fullest: Py_ssize_t = 0
        n_rows: Py_ssize_t
        n_chosen: Py_ssize_t
        row: Py_ssize_t
        place: Py_ssize_t
        entry: Py_ssize_t
        weight: double
        line: cython.p_double
        rest: cython.p_double
        entries: cython.p_const_int = cython.address(self.entries[0])
        with cython.nogil:
            fullest = self.guess_fullest(scope, counts)
            while first < self.weights.shape[0]:
                n_rows = min(BLOCK, self.weights.shape[0] - first)
                find_cells(self.codes, self.sizes, scope, first, n_rows, cells)
                n_chosen = 0
                for row in range(n_rows):
                    chosen[n_chosen] = cython.cast(cython.int, row)
                    n_chosen += (cells[row] != fullest) & (self.weights[first + row] > 0)
                for place in range(n_chosen):
                    line = cython.address(counts[cells[chosen[place]], 0])
                    row = first + chosen[place]
                    weight = self.weights[row]
                    line[total] += weight
                    for entry in range(self.starts[row], self.starts[row + 1]):
                        line[entries[entry]] += weight
                first += n_rows
            rest = cython.address(counts[fullest, 0])
            for entry in range(total + 1):
                rest[entry] = self.marginals[entry]
            for place in range(counts.shape[0]):
                if place != fullest and counts[place, total]:
                    for entry in range(total + 1):
                        rest[entry] -= counts[place, entry]
            for entry in range(total + 1):
                rest[entry] = without_noise(rest[entry], self.marginals[total])

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def guess_fullest(
        self, scope: cython.const[Py_ssize_t][::1], scratch: double[:, ::1]
    ) -> Py_ssize_t:
        """The commonest cell among some evenly spread rows. `scratch` is left as zeros."""
        cells = cython.declare(cython.int[64])
        place: Py_ssize_t
        fullest: Py_ssize_t = 0
        for place in range(64):
            row: Py_ssize_t = place * self.weights.shape[0] // 64
            find_cells(self.codes, self.sizes, scope, row, 1, cython.address(cells[place]))
            scratch[cells[place], 0] += 1
            if scratch[cells[place], 0] > scratch[fullest, 0]:
                fullest = cells[place]
        for place in range(64):
            scratch[cells[place], 0] = 0
        return fullest

    def score(
        self,
        counts: double[:, ::1],
        n_states: Py_ssize_t,
        candidates: cython.const[Py_ssize_t][::1],
        pseudos: cython.const[double][::1],
        scores: double[::1],
    ) -> None:
        """Add each candidate's `table_score` to `scores`, from `count` with the node last."""
        width: Py_ssize_t = counts.shape[1]
        combination: Py_ssize_t
        place: Py_ssize_t
        state: Py_ssize_t
        slot: Py_ssize_t
        column: Py_ssize_t
        left: double
        block: cython.p_double
        with cython.nogil:
            for combination in range(counts.shape[0] // n_states):
                block = cython.address(counts[combination * n_states, 0])
                left = 0
                for state in range(n_states):
                    left += block[state * width + width - 1]
                if not left:
                    continue
                for place in range(candidates.shape[0]):
                    column = candidates[place]
                    for state in range(n_states):
                        left = block[state * width + width - 1]
                        block[state * width + self.offsets[column] + self.usual[column]] = 0
                        for slot in range(self.offsets[column], self.offsets[column + 1]):
                            left -= block[state * width + slot]
                        block[state * width + self.offsets[column] + self.usual[column]] = (
                            without_noise(left, self.marginals[width - 1])
                        )
                    for slot in range(self.offsets[column], self.offsets[column + 1]):
                        scores[place] += line_score(block + slot, n_states, width, pseudos[place])


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def without_noise(difference: double, total: double) -> double:
    """Subtracting fractional weights leaves a trace where there should be nothing."""
    return difference if difference > 1e-13 * total else 0


def dependence(
    counts: cython.const[double][:, :, ::1], pearson: cython.bint, margins: double[::1]
) -> tuple:
    """G², or Pearson's statistic, of (strata, rows, columns), and the adjusted degrees of freedom.

    `margins` is scratch, with a place for each row and each column.
    """
    n_rows: Py_ssize_t = counts.shape[1]
    n_columns: Py_ssize_t = counts.shape[2]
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
    with cython.nogil:
        for stratum in range(counts.shape[0]):
            total = 0
            for row in range(n_rows + n_columns):
                margins[row] = 0
            for row in range(n_rows):
                for column in range(n_columns):
                    margins[row] += counts[stratum, row, column]
                    margins[n_rows + column] += counts[stratum, row, column]
                total += margins[row]
            if not total:
                continue
            filled_rows = filled_columns = 0
            for column in range(n_columns):
                filled_columns += margins[n_rows + column] > 0
            for row in range(n_rows):
                filled_rows += margins[row] > 0
                for column in range(n_columns):
                    seen = counts[stratum, row, column]
                    expected = margins[row] * margins[n_rows + column] / total
                    if pearson and expected > 0:
                        statistic += (seen - expected) * (seen - expected) / expected
                    elif seen > 0 and expected > 0:
                        statistic += 2 * seen * log(seen / expected)
            freedom += (filled_rows - 1) * (filled_columns - 1)
    return max(statistic, 0.0), freedom
