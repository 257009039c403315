"""The rows of a tree's node, and what a split rule sees of them.

A column with few values is counted into a histogram at each node. Any other is sorted once, and
its order is handed down from parent to child. Either way a rule sees the same `Entry` list.
"""
# The structs are declared in nodes.pxd.
# ruff: noqa: F821

import cython
import numpy as np
from cython import double, p_double, p_int
from cython.cimports.libc.math import floor
from cython.cimports.libc.stdlib import free, malloc
from cython.cimports.libc.string import memset

MOST_HISTOGRAM_VALUES = 127


def rank_values(
    numbers: cython.const[double][::1],
    order: cython.int[::1],
    ranks: cython.int[::1],
    values: double[::1],
) -> int:
    """From an `order` that sorts `numbers`, NaN last, find the distinct `values` and each rank.

    Returns how many values there are. Equal values are left in row order, so that sums of
    fractional weights do not depend on which sorting routine this processor gets.
    """
    starts: cython.int[::1] = np.empty(order.shape[0] + 1, np.intc)
    size: cython.int = 0
    known: cython.int = 0
    row: cython.int
    with cython.nogil:
        while known < order.shape[0] and numbers[order[known]] == numbers[order[known]]:
            values[size], starts[size] = numbers[order[known]] + 0.0, known
            size += known == 0 or values[size] != values[size - 1]
            ranks[order[known]] = size - 1
            known += 1
        starts[size] = known
        for row in range(known, order.shape[0]):
            ranks[order[row]] = size
        for row in range(order.shape[0]):
            order[starts[ranks[row]]] = row
            starts[ranks[row]] += 1
    return size


@cython.cclass
class Columns:
    """The training rows, as ranks of shape (columns, rows).

    A rank is a code, or a number's place among its column's distinct `values`, which start at
    `first_value[column]`. The rank `sizes[column]` means missing.
    """

    def __init__(self, ranks, sizes, numeric, values, first_value, labels, weights, n_classes):
        self.ranks, self.sizes, self.numeric = ranks, sizes, numeric
        self.values, self.first_value = values, first_value
        self.labels, self.weights = labels, weights
        self.n_columns, self.n_rows = ranks.shape
        self.n_classes = n_classes
        self.most_levels = sizes[numeric == 0].max(initial=0)
        # With many classes a histogram is mostly empty cells, and sorting is cheaper.
        small = (sizes <= MOST_HISTOGRAM_VALUES) & (sizes.astype(np.int64) * n_classes <= 1024)
        self.is_small = small.astype(np.uint8)
        self.n_small = small.sum()
        self.n_sorted = self.n_columns - self.n_small
        self.slot = (np.where(small, small.cumsum(), (~small).cumsum()) - 1).astype(np.intc)
        cells = np.cumsum([0, *(sizes[small] + 1)]) * n_classes
        self.first_cell = cells.astype(np.intc)
        self.n_cells = cells[self.n_small]
        self.small_ranks = np.empty((self.n_rows, self.n_small), np.uint8)
        row: cython.Py_ssize_t
        column: cython.int
        with cython.nogil:
            for column in range(self.n_columns):
                if self.is_small[column]:
                    for row in range(self.n_rows):
                        self.small_ranks[row, self.slot[column]] = self.ranks[column, row]


@cython.cclass
class NodeView:
    """The node that a rule is to split: its `weight`, `class_weights`, and each column's tally.

    The first `n_present` numbers in `present` are the classes that it has.
    """

    def __init__(self, columns: Columns, most_rows: cython.Py_ssize_t):
        self.columns = columns
        self.class_weights = np.zeros(columns.n_classes)
        self.present = np.zeros(columns.n_classes + 1, np.intc)
        self.histogram = np.zeros(columns.n_cells + 1)
        self.entries = cython.cast(cython.pointer[Entry], malloc(most_rows * cython.sizeof(Entry)))
        if not self.entries:
            raise MemoryError

    def __dealloc__(self):
        free(self.entries)

    def look_at(self, node):
        place: cython.int
        slot: cython.int
        n_small: cython.int = self.columns.n_small
        n_classes: cython.int = self.columns.n_classes
        first_cell: p_int = cython.address(self.columns.first_cell[0])
        of_label: p_double
        ranks: cython.p_uchar
        weight: double
        self.node = node
        self.weight, self.n_present = 0, 0
        memset(cython.address(self.class_weights[0]), 0, n_classes * 8)
        memset(cython.address(self.histogram[0]), 0, self.columns.n_cells * 8)
        for place in range(node.size):
            weight = node.weights[place]
            self.class_weights[node.labels[place]] += weight
            if n_small:
                of_label = cython.address(self.histogram[node.labels[place]])
                ranks = cython.address(self.columns.small_ranks[node.rows[place], 0])
                for slot in range(n_small):
                    of_label[first_cell[slot] + ranks[slot] * n_classes] += weight
        for slot in range(n_classes):
            self.weight += self.class_weights[slot]
            self.present[self.n_present] = slot
            self.n_present += self.class_weights[slot] > 0

    def tally(self, column, with_missing):
        """Fill `entries` with the column's values in rising order; return how many."""
        size: cython.int = self.columns.sizes[column] + with_missing
        slot: cython.Py_ssize_t = self.columns.slot[column]
        entries: cython.pointer[Entry] = self.entries
        node: cython.pointer[Node] = self.node
        count: cython.int = 0
        rank: cython.int
        label: cython.int
        i: cython.int
        n_present: cython.int = self.n_present
        present: p_int = cython.address(self.present[0])
        if self.columns.is_small[column]:
            cell: p_double = cython.address(self.histogram[self.columns.first_cell[slot]])
            for rank in range(size):
                for i in range(n_present):
                    label = present[i]
                    entries[count].rank = rank
                    entries[count].label = label
                    entries[count].weight = cell[label]
                    count += cell[label] > 0
                cell += self.columns.n_classes
            return count
        keys: cython.pointer[Key] = node.keys + slot * node.size
        while count < node.size and keys[count].rank < size:
            entries[count].rank = keys[count].rank
            entries[count].label = node.labels[keys[count].place]
            entries[count].weight = node.weights[keys[count].place]
            count += 1
        return count


@cython.cclass
class SplitRule:
    """What distinguishes one kind of tree. An instance serves one thread at a time."""

    def choose(self, view, split):
        """Fill in `split` and return true, or return false to leave the node a leaf."""
        return False


def new_node(size, n_sorted):
    """A node and its arrays in one block, to be released with `free`; NULL without memory."""
    node: cython.pointer[Node] = cython.cast(
        cython.pointer[Node], malloc(cython.sizeof(Node) + size * (16 + 8 * n_sorted))
    )
    if node:
        node.size = cython.cast(cython.int, size)
        node.weights = cython.cast(p_double, node + 1)
        node.rows = cython.cast(p_int, node.weights + size)
        node.labels = node.rows + size
        node.keys = cython.cast(cython.pointer[Key], node.labels + size)
    return node


@cython.cclass
class Sprout:
    """A node that is still to be grown, with its rows."""

    def __dealloc__(self):
        free(self.node)

    @property
    def size(self) -> int:
        return self.node.size

    def set_order(self, columns: Columns, column: cython.int, order: cython.const[cython.int][::1]):
        """Give the root its rows in the order of a column's ranks."""
        place: cython.Py_ssize_t = columns.slot[column]
        keys: cython.pointer[Key] = self.node.keys + place * self.node.size
        with cython.nogil:
            for place in range(self.node.size):
                keys[place].place = order[place]
                keys[place].rank = columns.ranks[column, order[place]]


def root_of(columns: Columns) -> Sprout:
    """The node that holds every row. It needs `set_order` for each column that `needs_order`."""
    sprout: Sprout = Sprout()
    node: cython.pointer[Node] = new_node(columns.n_rows, columns.n_sorted)
    if not node:
        raise MemoryError
    sprout.node = node
    node.number, node.depth, node.whole = 0, 0, True
    row: cython.int
    with cython.nogil:
        for row in range(columns.n_rows):
            node.rows[row] = row
            node.labels[row] = columns.labels[row]
            node.weights[row] = columns.weights[row]
            node.whole &= floor(node.weights[row]) == node.weights[row]
    return sprout


def needs_order(columns: Columns, column: cython.int) -> bool:
    """Whether the column is kept sorted."""
    return not columns.is_small[column]
