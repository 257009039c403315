"""Passing messages in the trees of `junction_cliques`, for the gaps of `gaps`."""

import cython
import numpy as np
from cython import Py_ssize_t, double
from cython.cimports.libc.math import INFINITY, exp, log

HEAD = cython.declare(Py_ssize_t, 4)


@cython.final
@cython.cclass
class Messages:
    """`logs` is all the tables, end to end, and then room for the cells of one tree.

    After `collect`, a clique's cells hold its last node's probabilities given its other nodes.
    """

    sizes: cython.const[Py_ssize_t][::1]
    table_starts: cython.const[Py_ssize_t][::1]
    shapes: cython.const[cython.int][::1]
    shape_starts: cython.const[Py_ssize_t][::1]
    gaps: cython.const[cython.int][::1]
    gap_starts: cython.const[Py_ssize_t][::1]
    trees: cython.const[cython.int][::1]
    tree_starts: cython.const[Py_ssize_t][::1]
    cancel: cython.const[cython.uchar][::1]
    logs: double[::1]
    room: Py_ssize_t  # where the tree's cells start in `logs`
    cliques: Py_ssize_t[::1]  # where each of the present tree's starts in `trees`
    n_cliques: Py_ssize_t
    origins: Py_ssize_t[::1]  # in `logs`, of each table of the present gap
    at: Py_ssize_t[::1]  # in `logs`, of each input's present line
    digits: Py_ssize_t[::1]

    def __init__(self, layout, shapes, gaps, trees, logs, cancel) -> None:
        self.sizes, self.table_starts = layout.sizes, layout.table_starts
        self.shapes, self.shape_starts = shapes
        self.gaps, self.gap_starts = gaps
        self.trees, self.tree_starts = trees
        self.logs, self.room, self.cancel = logs, layout.table_starts[len(layout.sizes)], cancel
        self.cliques, self.origins, self.at, self.digits = np.zeros(
            (4, 2 * len(layout.sizes)), np.intp
        )

    def expect(
        self,
        chosen: cython.const[Py_ssize_t][::1],
        weights: cython.const[double][::1],
        counts: double[::1],
    ) -> float:
        """Add the gaps' expected counts, laid out as `logs`. Returns their log-likelihood."""
        place: Py_ssize_t
        total: double = 0
        with cython.nogil:
            for place in range(chosen.shape[0]):
                if self.cancel[0]:
                    break
                total += weights[place] * self.collect(chosen[place])
                self.distribute(weights[place], cython.address(counts[0]))
        return total

    def roots(self, chosen: cython.const[Py_ssize_t][::1], out: double[:, ::1]) -> None:
        """Add the log of the sum over each gap's states, for each state of its root."""
        place: Py_ssize_t
        source: Py_ssize_t
        state: Py_ssize_t
        with cython.nogil:
            for place in range(chosen.shape[0]):
                if self.cancel[0]:
                    break
                self.collect(chosen[place])
                # The root's own cells are probabilities, in which a small one has become 0.
                root: cython.p_const_int = cython.address(
                    self.trees[self.cliques[self.n_cliques - 1]]
                )
                self.first_line(root)
                for source in range(root[1]):
                    stride: Py_ssize_t = root[HEAD + 2 + 2 * source]
                    for state in range(out.shape[1]):
                        out[place, state] += self.logs[self.at[source] + state * stride]

    def draw(
        self,
        found: cython.const[cython.int][:, ::1],
        firsts: cython.const[Py_ssize_t][::1],
        chances: cython.const[double][:, ::1],
        codes: cython.int[:, ::1],
    ) -> None:
        """Draw each (row, gap), which are sorted by gap, from its posterior into `codes`.

        A row's copies there are `firsts[row]` up to `firsts[row + 1]`. `chances` has a number
        from 0 to 1 for each of `codes`.
        """
        place: Py_ssize_t
        step: Py_ssize_t
        copy: Py_ssize_t
        axis: Py_ssize_t
        with cython.nogil:
            for place in range(found.shape[0]):
                if self.cancel[0]:
                    break
                if not place or found[place, 1] != found[place - 1, 1]:
                    self.collect(found[place, 1])
                for step in range(self.n_cliques - 1, -1, -1):
                    clique: cython.p_const_int = cython.address(self.trees[self.cliques[step]])
                    node: Py_ssize_t = clique[HEAD + clique[0] - 1]
                    for copy in range(firsts[found[place, 0]], firsts[found[place, 0] + 1]):
                        cell: Py_ssize_t = 0
                        for axis in range(HEAD, HEAD + clique[0] - 1):
                            cell = cell * self.sizes[clique[axis]] + codes[clique[axis], copy]
                        cell = self.room + clique[2] + cell * self.sizes[node]
                        left: double = chances[node, copy] - self.logs[cell]
                        state: cython.int = 0
                        while left >= 0 and state < self.sizes[node] - 1:
                            state += 1
                            left -= self.logs[cell + state]
                        codes[node, copy] = state

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def collect(self, gap: Py_ssize_t) -> double:
        """From the leaves to the root. Returns the log of the sum over all the gap's states."""
        key: cython.p_const_int = cython.address(self.gaps[self.gap_starts[gap]])
        shape: cython.p_const_int = cython.address(self.shapes[self.shape_starts[key[0]]])
        logs: cython.p_double = cython.address(self.logs[0])
        start: Py_ssize_t = self.tree_starts[key[0]]
        message: cython.p_double = logs
        place: Py_ssize_t
        step: Py_ssize_t
        state: Py_ssize_t
        for place in range(self.gap_starts[gap + 1] - self.gap_starts[gap] - 1):
            self.origins[place] = self.table_starts[shape[1 + shape[0] + place]] + key[1 + place]
        self.n_cliques = shape[0]
        for step in range(self.n_cliques):
            self.cliques[step] = start
            clique: cython.p_const_int = cython.address(self.trees[start])
            width: Py_ssize_t = clique[0] + 1
            inputs: cython.p_const_int = clique + HEAD + clique[0]
            size: Py_ssize_t = self.sizes[clique[HEAD + clique[0] - 1]]
            line: cython.p_double = logs + self.room + clique[2]
            message = logs + self.room + clique[3]
            start += HEAD + clique[0] + clique[1] * width
            self.first_line(clique)
            while True:
                top: double = -INFINITY
                for state in range(size):
                    value: double = 0
                    for place in range(clique[1]):
                        value += logs[self.at[place] + state * inputs[place * width + clique[0]]]
                    line[state], top = value, max(top, value)
                total: double = 0
                for state in range(size):
                    value = line[state]
                    line[state] = exp(value - top) if value < top else top > -INFINITY
                    total += line[state]
                if total:
                    for state in range(size):
                        line[state] /= total
                message[0] = top + log(total) if total else top
                if not self.next_line(clique):
                    break
                line += size
                message += 1
        return message[0]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def distribute(self, weight: double, counts: cython.p_double) -> cython.void:
        """From the root to the leaves: share out the weight among each clique's inputs.

        A message's cells in `counts` get the posterior of its nodes, and are left as zeros.
        """
        place: Py_ssize_t
        step: Py_ssize_t
        state: Py_ssize_t
        counts[self.room + self.trees[self.cliques[self.n_cliques - 1] + 3]] = weight
        for step in range(self.n_cliques - 1, -1, -1):
            clique: cython.p_const_int = cython.address(self.trees[self.cliques[step]])
            width: Py_ssize_t = clique[0] + 1
            inputs: cython.p_const_int = clique + HEAD + clique[0]
            size: Py_ssize_t = self.sizes[clique[HEAD + clique[0] - 1]]
            line: cython.p_double = cython.address(self.logs[self.room + clique[2]])
            message: cython.p_double = counts + self.room + clique[3]
            self.first_line(clique)
            while True:
                for state in range(size):
                    share: double = message[0] * line[state]
                    for place in range(clique[1]):
                        counts[self.at[place] + state * inputs[place * width + clique[0]]] += share
                message[0] = 0
                if not self.next_line(clique):
                    break
                line += size
                message += 1

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def first_line(self, clique: cython.p_const_int) -> cython.void:
        place: Py_ssize_t
        for place in range(clique[1]):
            source: cython.int = clique[HEAD + clique[0] + place * (clique[0] + 1)]
            self.at[place] = self.origins[source] if source >= 0 else self.room - 1 - source

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def next_line(self, clique: cython.p_const_int) -> cython.bint:
        """Turn the axes but the last like an odometer. False when it comes round to zeros."""
        axis: Py_ssize_t
        place: Py_ssize_t
        strides: cython.p_const_int = clique + HEAD + clique[0] + 1
        for axis in range(clique[0] - 2, -1, -1):
            turn: Py_ssize_t = 1
            if self.digits[axis] == self.sizes[clique[HEAD + axis]] - 1:
                turn = -self.digits[axis]
            self.digits[axis] += turn
            for place in range(clique[1]):
                self.at[place] += turn * strides[place * (clique[0] + 1) + axis]
            if turn == 1:
                return True
        return False
