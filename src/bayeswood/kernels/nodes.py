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
MOST_HISTOGRAM_CELLS = 1024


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
        small = ~is_sorted(sizes, n_classes)
        self.is_small = small.astype(np.uint8)
        self.n_small = small.sum()
        self.n_sorted = self.n_columns - self.n_small
        self.slot = (np.where(small, small.cumsum(), (~small).cumsum()) - 1).astype(np.intc)
        cells = np.cumsum([0, *(sizes[small] + 1)]) * n_classes
        self.first_cell = cells.astype(np.intc)
        self.n_cells = cells[self.n_small]
        self.small_width = (self.n_small + 7) // 8 * 8  # a row's ranks are copied as whole words


@cython.cclass
class NodeView:
    """The node that a rule is to split: its `weight`, `class_weights`, and each column's tally.

    The first `n_present` numbers in `present` are the classes that it has.
    """

    def __init__(self, columns: Columns, most_rows: cython.Py_ssize_t):
        self.columns = columns
        self.class_weights = np.zeros(columns.n_classes)
        self.present = np.zeros(columns.n_classes + 1, np.intc)
        self.histogram = np.zeros(columns.n_cells + columns.n_classes)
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
        ranks: cython.p_uchar = node.small_ranks
        weight: double
        self.node = node
        self.weight, self.n_present = 0, 0
        memset(cython.address(self.class_weights[0]), 0, n_classes * 8)
        memset(cython.address(self.histogram[0]), 0, self.columns.n_cells * 8)
        for place in range(node.size):
            weight = node.weights[place]
            self.class_weights[node.labels[place]] += weight
            of_label = cython.address(self.histogram[0]) + node.labels[place]
            for slot in range(n_small):
                of_label[first_cell[slot] + ranks[slot] * n_classes] += weight
            ranks += self.columns.small_width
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
        labels: p_int = node.labels
        weights: p_double = node.weights
        count = node.size
        while count and keys[count - 1].rank >= size:
            count -= 1
        for i in range(count):
            entries[i].rank = keys[i].rank
            entries[i].label = labels[keys[i].place]
            entries[i].weight = weights[keys[i].place]
        return count


@cython.cclass
class SplitRule:
    """What distinguishes one kind of tree. An instance serves one thread at a time."""

    def choose(self, view, split):
        """Fill in `split` and return true, or return false to leave the node a leaf."""
        return False


def new_node(size, columns):
    """A node and its arrays in one block, to be released with `free`; NULL without memory.

    It holds all that is known of its rows, so that growing never reaches into the whole table.
    """
    per_row: cython.size_t = 12 + cython.sizeof(Key) * columns.n_sorted + columns.small_width
    node: cython.pointer[Node] = cython.cast(
        cython.pointer[Node], malloc(cython.sizeof(Node) + size * per_row)
    )
    if node:
        node.size = cython.cast(cython.int, size)
        node.weights = cython.cast(p_double, node + 1)
        node.keys = cython.cast(cython.pointer[Key], node.weights + size)
        node.small_ranks = cython.cast(cython.p_uchar, node.keys + size * columns.n_sorted)
        node.labels = cython.cast(p_int, node.small_ranks + size * columns.small_width)
    return node


@cython.cclass
class Sprout:
    """A node that is still to be grown, with its rows."""

    def __dealloc__(self):
        free(self.node)

    @property
    def size(self) -> int:
        return self.node.size

    def set_rows(self, columns: Columns) -> None:
        """Give the root its weights, its labels and the columns that are not kept sorted."""
        node: cython.pointer[Node] = self.node
        width: cython.Py_ssize_t = columns.small_width
        start: cython.Py_ssize_t
        row: cython.Py_ssize_t
        column: cython.int
        to: cython.p_uchar
        ranks: cython.p_const_int
        with cython.nogil:
            for row in range(columns.n_rows):
                node.labels[row], node.weights[row] = columns.labels[row], columns.weights[row]
                node.whole &= floor(node.weights[row]) == node.weights[row]
            for start in range(0, columns.n_rows, 1024):  # a block stays in the cache
                for column in range(columns.n_columns):
                    if columns.is_small[column]:
                        to = node.small_ranks + columns.slot[column]
                        ranks = cython.address(columns.ranks[column, 0])
                        for row in range(start, min(start + 1024, columns.n_rows)):
                            to[row * width] = ranks[row]

    def set_order(self, columns: Columns, column: cython.int, order: cython.const[cython.int][::1]):
        """Give the root its rows in the order of a column's ranks."""
        place: cython.Py_ssize_t = columns.slot[column]
        keys: cython.pointer[Key] = self.node.keys + place * self.node.size
        with cython.nogil:
            for place in range(self.node.size):
                keys[place].place = order[place]
                keys[place].rank = columns.ranks[column, order[place]]


def root_of(columns: Columns) -> Sprout:
    """The node for every row. It needs `set_rows`, and `set_order` for each sorted column."""
    sprout: Sprout = Sprout()
    sprout.node = new_node(columns.n_rows, columns)
    if not sprout.node:
        raise MemoryError
    sprout.node.number, sprout.node.depth, sprout.node.whole = 0, 0, True
    return sprout


def is_sorted(sizes, n_classes):
    """Whether columns with these numbers of values are kept sorted."""
    # With many classes a histogram is mostly empty cells, and sorting is cheaper.
    return sizes > min(MOST_HISTOGRAM_VALUES, MOST_HISTOGRAM_CELLS // n_classes)
