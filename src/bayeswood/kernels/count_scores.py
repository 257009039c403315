"""The scores of families, from the counts of complete, coded rows."""

import cython
import numpy as np
from cython import Py_ssize_t, double, p_double
from cython.cimports.bayeswood.kernels.families import Rows, line_score, zeroed, zeros
from cython.cimports.bayeswood.kernels.family_scores import Family, FamilyScores
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.stdlib import free

BLOCK = cython.declare(Py_ssize_t, 1024)  # rows whose cells are worked out at a time
MOST_CELLS_IN_ONE_PASS = cython.declare(Py_ssize_t, 4_000_000)

Counted = cython.struct(family=cython.pointer[Family], counts=p_double)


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


@cython.final
@cython.cclass
class CountScores(FamilyScores):
    """Scores a family with each other column as one more parent, in one pass over the rows.

    Only the unusual values are counted, and only in the rows outside the family's fullest cell:
    all the rest follows by subtraction. Row `r` has `entries[starts[r]:starts[r + 1]]`.
    A Dirichlet prior has the weight `per_table`, and `per_cell` more in each cell.
    """

    rows: Rows
    usual: cython.const[Py_ssize_t][::1]
    offsets: cython.const[Py_ssize_t][::1]
    starts: cython.const[Py_ssize_t][::1]
    entries: cython.const[cython.int][::1]
    marginals: double[::1]  # the weight of each slot, and then the total weight
    per_table: double
    per_cell: double
    # A search next asks about the family that it has just extended, and it less a parent.
    latest: cython.pointer[Counted]  # by child

    def __init__(self, rows: Rows, lists, total_weight, price, prior) -> None:
        column: Py_ssize_t
        super().__init__(len(rows.sizes), total_weight, price)
        self.rows = rows
        self.usual, self.offsets, self.starts, self.entries = lists
        self.per_table, self.per_cell = prior
        self.latest = cython.cast(
            cython.pointer[Counted], zeroed(self.n_nodes, cython.sizeof(Counted))
        )
        self.marginals = np.zeros(self.offsets[self.n_nodes] + 1)
        self.marginals[self.offsets[self.n_nodes]] = total_weight
        with cython.nogil:
            for column in range(self.n_nodes):
                rows.count(
                    cython.address(column), 1, cython.address(self.marginals[self.offsets[column]])
                )

    def __dealloc__(self):
        child: Py_ssize_t
        if self.latest:
            for child in range(self.n_nodes):
                free(self.latest[child].counts)
            free(self.latest)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def compute(self, family: cython.pointer[Family]) -> cython.int:
        cells: Py_ssize_t = self.rows.n_cells(family.scope, family.n_parents + 1)
        n_states: Py_ssize_t = self.rows.sizes[family.child]
        counts: p_double = zeros(cells)
        fit: double = 0
        line: Py_ssize_t
        if not self.sum_latest(family, counts):
            self.rows.count(family.scope, family.n_parents + 1, counts)
        for line in range(cells // n_states):
            fit += line_score(counts + line * n_states, n_states, 1, self.pseudo_count(cells))
        free(counts)
        family.score = fit - self.price * (cells - cells // n_states)
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def pseudo_count(self, cells: double) -> double:
        return self.per_table / cells + self.per_cell

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def sum_latest(self, family: cython.pointer[Family], counts: p_double) -> cython.bint:
        """Fill `counts` from the child's latest, if those have all of the family's nodes."""
        latest: Counted = self.latest[family.child]
        strides = cython.declare(Py_ssize_t[32])  # in `counts`, for each axis of the latest
        states = cython.declare(Py_ssize_t[32])
        own_axis: Py_ssize_t = family.n_parents
        stride: Py_ssize_t = 1
        target: Py_ssize_t = 0
        axis: Py_ssize_t
        cell: Py_ssize_t
        if not latest.family:
            return False
        scope: cython.pointer[Py_ssize_t] = latest.family.scope
        for axis in range(latest.family.n_parents, -1, -1):
            strides[axis] = states[axis] = 0
            if own_axis >= 0 and family.scope[own_axis] == scope[axis]:
                strides[axis] = stride
                stride *= self.rows.sizes[scope[axis]]
                own_axis -= 1
        if own_axis >= 0:
            return False
        for cell in range(self.rows.n_cells(scope, latest.family.n_parents + 1)):
            counts[target] += latest.counts[cell]
            for axis in range(latest.family.n_parents, -1, -1):
                states[axis] += 1
                target += strides[axis]
                if states[axis] < self.rows.sizes[scope[axis]]:
                    break
                target -= strides[axis] * states[axis]
                states[axis] = 0
        return True

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def extend(self, family: cython.pointer[Family], scores: p_double) -> cython.int:
        cells: Py_ssize_t = self.rows.n_cells(family.scope, family.n_parents + 1)
        width: Py_ssize_t = self.marginals.shape[0]
        latest: cython.pointer[Counted] = self.latest + family.child
        n_candidates: Py_ssize_t = 0
        node: Py_ssize_t
        cell: Py_ssize_t
        for node in range(self.n_nodes):
            n_candidates += scores[node] != -INFINITY
        if n_candidates < 2 or cells * (width - 1) > MOST_CELLS_IN_ONE_PASS:
            return 0
        own: p_double = zeros(cells)
        free(latest.counts)
        latest.family, latest.counts = cython.NULL, own
        counts: p_double = zeros(cells * width)
        self.count(family, cells, counts)
        for cell in range(cells):
            own[cell] = counts[cell * width + width - 1]
        latest.family = family
        self.score(counts, cells, self.rows.sizes[family.child], scores)
        free(counts)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def count(
        self, family: cython.pointer[Family], n_cells: Py_ssize_t, counts: p_double
    ) -> cython.void:
        """Fill `counts`, zeros of shape (`n_cells`, slots + 1), but for the usual values."""
        cells = cython.declare(cython.int[1024])
        chosen = cython.declare(cython.int[1024])
        width: Py_ssize_t = self.marginals.shape[0]
        total: Py_ssize_t = width - 1
        fullest: Py_ssize_t = self.guess_fullest(family, counts)
        first: Py_ssize_t = 0
        n_rows: Py_ssize_t
        n_chosen: Py_ssize_t
        row: Py_ssize_t
        place: Py_ssize_t
        entry: Py_ssize_t
        weight: double
        line: p_double
        weights: cython.p_const_double = cython.address(self.rows.weights[0])
        entries: cython.p_const_int = cython.address(self.entries[0])
        while first < self.rows.weights.shape[0]:
            n_rows = min(BLOCK, self.rows.weights.shape[0] - first)
            self.rows.find_cells(family.scope, family.n_parents + 1, first, n_rows, cells)
            n_chosen = 0
            for row in range(n_rows):
                chosen[n_chosen] = cython.cast(cython.int, row)
                n_chosen += (cells[row] != fullest) & (weights[first + row] > 0)
            for place in range(n_chosen):
                line = counts + cells[chosen[place]] * width
                row = first + chosen[place]
                weight = weights[row]
                line[total] += weight
                for entry in range(self.starts[row], self.starts[row + 1]):
                    line[entries[entry]] += weight
            first += n_rows
        rest: p_double = counts + fullest * width
        for entry in range(width):
            rest[entry] = self.marginals[entry]
        for place in range(n_cells):
            line = counts + place * width
            if place != fullest and line[total]:
                for entry in range(width):
                    rest[entry] -= line[entry]
        for entry in range(width):
            rest[entry] = without_noise(rest[entry], self.total_weight)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def guess_fullest(self, family: cython.pointer[Family], scratch: p_double) -> Py_ssize_t:
        """The commonest cell among some evenly spread rows. `scratch` is left as zeros."""
        cells = cython.declare(cython.int[64])
        place: Py_ssize_t
        fullest: Py_ssize_t = 0
        for place in range(64):
            row: Py_ssize_t = place * self.rows.weights.shape[0] // 64
            self.rows.find_cells(
                family.scope, family.n_parents + 1, row, 1, cython.address(cells[place])
            )
            scratch[cells[place]] += 1
            if scratch[cells[place]] > scratch[fullest]:
                fullest = cells[place]
        for place in range(64):
            scratch[cells[place]] = 0
        return fullest

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def score(
        self, counts: p_double, n_cells: Py_ssize_t, n_states: Py_ssize_t, scores: p_double
    ) -> cython.void:
        """Each candidate's score, from what `count` has filled."""
        width: Py_ssize_t = self.marginals.shape[0]
        cell_price: double = self.price * (1.0 / n_states - 1)
        combination: Py_ssize_t
        state: Py_ssize_t
        slot: Py_ssize_t
        column: Py_ssize_t
        usual: Py_ssize_t
        left: double
        pseudo: double
        block: p_double
        for column in range(self.n_nodes):
            if scores[column] != -INFINITY:
                scores[column] = self.rows.sizes[column] * n_cells * cell_price
        for combination in range(n_cells // n_states):
            block = counts + combination * n_states * width
            left = 0
            for state in range(n_states):
                left += block[state * width + width - 1]
            if not left:
                continue
            for column in range(self.n_nodes):
                if scores[column] == -INFINITY:
                    continue
                usual = self.offsets[column] + self.usual[column]
                for state in range(n_states):
                    left = block[state * width + width - 1]
                    block[state * width + usual] = 0
                    for slot in range(self.offsets[column], self.offsets[column + 1]):
                        left -= block[state * width + slot]
                    block[state * width + usual] = without_noise(left, self.total_weight)
                pseudo = self.pseudo_count(self.rows.sizes[column] * n_cells)
                for slot in range(self.offsets[column], self.offsets[column + 1]):
                    scores[column] += line_score(block + slot, n_states, width, pseudo)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def without_noise(difference: double, total: double) -> double:
    """Subtracting fractional weights leaves a trace where there should be nothing."""
    return difference if difference > 1e-13 * total else 0
