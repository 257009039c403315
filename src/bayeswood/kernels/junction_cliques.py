"""Compiling a junction tree for each shape of gap, by eliminating the smallest clique first.

A tree is its cliques, from the leaves to the root. A clique is these integers:

    its number of axes, its number of inputs, its first cell, its message's first cell;
    the node of each axis, of which the last is summed out;
    for each input, where it is and then its stride along each axis.

An input is a table, by its place in the shape, or else a message, as -1 less its first cell.
Cells are numbered within the tree.
"""

import cython
import numpy as np
from cython import Py_ssize_t, double
from cython.cimports.bayeswood.kernels.buffers import Buffer

HEAD = cython.declare(Py_ssize_t, 4)


@cython.final
@cython.cclass
class Compiler:
    """Nodes have their own numbers within the shape that is being compiled: their spots."""

    sizes: cython.const[Py_ssize_t][::1]
    member_starts: cython.const[Py_ssize_t][::1]
    members: cython.const[Py_ssize_t][::1]
    strides: cython.const[Py_ssize_t][::1]
    holder_starts: cython.const[Py_ssize_t][::1]
    holders: cython.const[Py_ssize_t][::1]
    spots: Py_ssize_t[::1]  # by node; -1 outside the shape
    axes: Py_ssize_t[::1]  # by node, within the present clique
    unused: Py_ssize_t[::1]  # by table, its place in the shape; -1 once a clique has it
    senders: Py_ssize_t[::1]  # by spot, where its clique starts, until its message is used
    costs: double[::1]  # by spot, the cells of the message that it would leave; -1 once it has
    links: Buffer  # by two spots, whether they share a table or message
    words: Buffer
    nodes: cython.p_const_int
    n_spots: Py_ssize_t

    def __init__(self, layout) -> None:
        self.sizes, self.strides = layout.sizes, layout.strides
        self.member_starts, self.members = layout.member_starts, layout.members
        self.holder_starts, self.holders = layout.holder_starts, layout.holders
        self.spots, self.axes, self.unused, self.senders = np.full(
            (4, len(layout.sizes)), -1, np.intp
        )
        self.costs = np.empty(len(layout.sizes))
        self.links, self.words = Buffer(), Buffer()

    def trees(
        self,
        shapes: cython.const[cython.int][::1],
        shape_starts: cython.const[Py_ssize_t][::1],
        root: Py_ssize_t,
        max_cells: double,
        cancel: cython.const[cython.uchar][::1],
    ) -> tuple:
        """The trees end to end, where each starts, and the cells of each; -1 if over the limit.

        The node `root`, unless it is -1, is left to the last clique.
        """
        starts: Py_ssize_t[::1] = np.zeros(shape_starts.shape[0], np.intp)
        cells: Py_ssize_t[::1] = np.full(shape_starts.shape[0] - 1, -1, np.intp)
        shape: Py_ssize_t
        place: Py_ssize_t
        with cython.nogil:
            for shape in range(cells.shape[0]):
                if cancel[0]:
                    break
                self.n_spots = shapes[shape_starts[shape]]
                self.nodes = cython.address(shapes[shape_starts[shape] + 1])
                tables: cython.p_const_int = self.nodes + self.n_spots
                n_tables: Py_ssize_t = shape_starts[shape + 1] - shape_starts[shape] - 1
                n_tables -= self.n_spots
                self.link(tables, n_tables)
                cells[shape] = self.eliminate_all(root, max_cells)
                if cells[shape] < 0:
                    self.words.used = starts[shape] * cython.sizeof(cython.int)
                starts[shape + 1] = self.words.used // cython.sizeof(cython.int)
                for place in range(self.n_spots):
                    self.spots[self.nodes[place]] = -1
                for place in range(n_tables):
                    self.unused[tables[place]] = -1
        return self.words.as_array(np.int32), np.asarray(starts), np.asarray(cells)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def link(self, tables: cython.p_const_int, n_tables: Py_ssize_t) -> cython.int:
        """Begin a shape with its moral graph."""
        place: Py_ssize_t
        one: Py_ssize_t
        other: Py_ssize_t
        self.links.used = 0
        self.links.extend(self.n_spots * self.n_spots)
        for place in range(self.n_spots):
            self.spots[self.nodes[place]], self.senders[place], self.costs[place] = place, -1, 0
        for place in range(n_tables):
            self.unused[tables[place]] = place
            end: Py_ssize_t = self.member_starts[tables[place] + 1]
            for one in range(self.member_starts[tables[place]], end):
                for other in range(one + 1, end):
                    self.join(self.members[one], self.members[other])
        for place in range(self.n_spots):
            self.measure(place)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def join(self, one: Py_ssize_t, other: Py_ssize_t) -> cython.void:
        if self.spots[one] >= 0 and self.spots[other] >= 0:
            self.links.data[self.spots[one] * self.n_spots + self.spots[other]] = 1
            self.links.data[self.spots[other] * self.n_spots + self.spots[one]] = 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def measure(self, spot: Py_ssize_t) -> cython.void:
        other: Py_ssize_t
        cells: double = 1
        for other in range(self.n_spots):
            if self.links.data[spot * self.n_spots + other] and self.costs[other] >= 0:
                cells *= self.sizes[self.nodes[other]]
        self.costs[spot] = cells

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-2)
    def eliminate_all(self, root: Py_ssize_t, max_cells: double) -> Py_ssize_t:
        """Write the cliques. Returns their cells and their messages', or -1 past the limit."""
        used: Py_ssize_t = 0
        total: double = 0
        left: Py_ssize_t
        spot: Py_ssize_t
        for left in range(self.n_spots, 0, -1):
            best: Py_ssize_t = -1
            for spot in range(self.n_spots):
                if self.costs[spot] >= 0 and (self.nodes[spot] != root or left == 1):
                    if best < 0 or self.costs[spot] < self.costs[best]:
                        best = spot
            total += self.costs[best] * self.sizes[self.nodes[best]]
            if total > max_cells:
                return -1
            lines: Py_ssize_t = cython.cast(Py_ssize_t, self.costs[best])
            self.eliminate(best, used + lines, used)
            used += lines * (self.sizes[self.nodes[best]] + 1)
        return used

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def eliminate(self, spot: Py_ssize_t, first: Py_ssize_t, message: Py_ssize_t) -> cython.int:
        """Write the node's clique, and link its neighbours to each other."""
        node: Py_ssize_t = self.nodes[spot]
        start: Py_ssize_t = self.append(HEAD)
        n_axes: cython.int = 0
        n_inputs: cython.int = 0
        other: Py_ssize_t
        place: Py_ssize_t
        line: cython.p_int
        self.costs[spot] = -1
        for other in range(self.n_spots):
            if self.links.data[spot * self.n_spots + other] and self.costs[other] >= 0:
                line = self.word(self.append(1))
                line[0], self.axes[self.nodes[other]] = self.nodes[other], n_axes
                n_axes += 1
        line = self.word(self.append(1))
        line[0], self.axes[node] = self.nodes[spot], n_axes
        n_axes += 1
        for other in range(self.holder_starts[node], self.holder_starts[node + 1]):
            table: Py_ssize_t = self.holders[other]
            if self.unused[table] >= 0:
                line = self.word(self.append(1 + n_axes))
                line[0], self.unused[table] = cython.cast(cython.int, self.unused[table]), -1
                n_inputs += 1
                for place in range(self.member_starts[table], self.member_starts[table + 1]):
                    if self.spots[self.members[place]] >= 0:
                        line[1 + self.axes[self.members[place]]] = self.strides[place]
        for other in range(self.n_spots):
            if self.senders[other] >= 0 and self.links.data[other * self.n_spots + spot]:
                line = self.word(self.append(1 + n_axes))
                sender: cython.p_int = self.word(self.senders[other])
                line[0], self.senders[other] = -1 - sender[3], -1
                n_inputs += 1
                stride: Py_ssize_t = 1
                for place in range(HEAD + sender[0] - 2, HEAD - 1, -1):
                    line[1 + self.axes[sender[place]]] = stride
                    stride *= self.sizes[sender[place]]
        line, self.senders[spot] = self.word(start), start
        line[0], line[1], line[2], line[3] = n_axes, n_inputs, first, message
        for place in range(HEAD, HEAD + n_axes - 1):
            for other in range(HEAD, place):
                self.join(line[place], line[other])
        for place in range(HEAD, HEAD + n_axes - 1):
            self.measure(self.spots[line[place]])
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def word(self, place: Py_ssize_t) -> cython.p_int:
        return cython.cast(cython.p_int, self.words.data) + place

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def append(self, count: Py_ssize_t) -> Py_ssize_t:
        """Add so many zeros, and return the place of the first."""
        self.words.extend(count * cython.sizeof(cython.int))
        return self.words.used // cython.sizeof(cython.int) - count
