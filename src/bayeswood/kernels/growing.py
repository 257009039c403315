"""Hunt's scheme for growing a tree: split a node as a `SplitRule` says, then its children.

A column with few values is counted into a histogram at each node. Any other is sorted once, and
its order is handed down from parent to child. Either way a rule sees the same `Entry` list.
"""

import cython
import numpy as np
from cython import double, p_double, p_int
from cython.cimports.bayeswood.kernels.buffers import Buffer
from cython.cimports.libc.math import floor
from cython.cimports.libc.stdlib import free, malloc
from cython.cimports.libc.string import memcpy, memset

TOLERANCE = cython.declare(double, 1e-6)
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
    """The node that a rule is to split: its `weight`, `class_weights`, and each column's tally."""

    def __init__(self, columns: Columns, most_rows: cython.Py_ssize_t):
        self.columns = columns
        self.class_weights = np.zeros(columns.n_classes)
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
        self.weight = 0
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

    def tally(self, column):
        """Fill `entries` with the column's known values in rising order; return how many."""
        size: cython.int = self.columns.sizes[column]
        slot: cython.Py_ssize_t = self.columns.slot[column]
        entries: cython.pointer[Entry] = self.entries
        node: cython.pointer[Node] = self.node
        count: cython.int = 0
        rank: cython.int
        label: cython.int
        if self.columns.is_small[column]:
            cell: p_double = cython.address(self.histogram[self.columns.first_cell[slot]])
            for rank in range(size):
                for label in range(self.columns.n_classes):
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


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def new_node(size: cython.Py_ssize_t, n_sorted: cython.Py_ssize_t) -> cython.pointer[Node]:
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

    node: cython.pointer[Node]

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


# One grown node. Its fields are those of `RECORD`.
Record = cython.struct(
    column=cython.int,
    low=cython.int,
    high=cython.int,
    first_child=cython.int,
    n_children=cython.int,
    first_route=cython.int,
)
RECORD = np.dtype(
    [
        (name, np.intc)
        for name in ("column", "low", "high", "first_child", "n_children", "first_route")
    ]
)

Branch = cython.struct(
    known=cython.int,  # rows whose value leads here
    weight=double,
    share=double,  # of each row whose value is missing
    node=cython.p_void,  # NULL if the branch ends in a leaf
    keys=cython.p_void,  # where the next key goes
)


@cython.final
@cython.cclass
class Grower:
    """Grows the subtree of one sprout. A node with no children has `n_children` 0."""

    columns: Columns
    rule: SplitRule
    view: NodeView
    least_weight: double
    most_depth: cython.int
    records: Buffer
    class_weights: Buffer
    routes: Buffer
    waiting: Buffer
    branches: Buffer
    taken: cython.int[::1]  # for each row of the node being split, its branch
    moved: cython.int[::1]  # and its place among the rows of that branch

    def __init__(self, columns: Columns, rule: SplitRule, least_weight: double, most_depth: int):
        self.columns, self.rule = columns, rule
        self.least_weight, self.most_depth = least_weight, most_depth
        self.records, self.class_weights, self.routes = Buffer(), Buffer(), Buffer()
        self.waiting, self.branches = Buffer(), Buffer()

    def __dealloc__(self):
        while self.waiting is not None and self.waiting.used:
            free(self.pop())

    def grow(self, sprout: Sprout, large: cython.int, cancel: cython.const[cython.uchar][::1]):
        """Grow `sprout`, leaving descendants with more than `large` rows for other threads.

        Returns the records, class weights and routes of the nodes, numbered from 0 for the sprout,
        and a list of (number, sprout) for those that were left.
        """
        node: cython.pointer[Node] = sprout.node
        later: Sprout
        self.view = NodeView(self.columns, node.size + 1)
        self.taken = np.empty(node.size + 1, np.intc)
        self.moved = np.empty(node.size + 1, np.intc)
        node.number = 0
        self.add_nodes(1)
        left = []
        first: cython.bint = True
        self.push(node)
        sprout.node = cython.NULL
        with cython.nogil:
            while self.waiting.used and not cancel[0]:
                node = self.pop()
                if node.size > large and not first:
                    with cython.gil:
                        later = Sprout()
                        later.node = node
                        left.append((node.number, later))
                    continue
                first = False
                try:
                    self.grow_node(node)
                finally:
                    free(node)
        weights = self.class_weights.as_array(np.float64).reshape(-1, self.columns.n_classes)
        return self.records.as_array(RECORD), weights, self.routes.as_array(np.intc), left

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def push(self, node: cython.pointer[Node]) -> cython.int:
        self.waiting.extend(cython.sizeof(cython.p_void))
        (cython.cast(cython.pp_void, self.waiting.data + self.waiting.used) - 1)[0] = node
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def pop(self) -> cython.pointer[Node]:
        self.waiting.used -= cython.sizeof(cython.p_void)
        top: cython.pp_void = cython.cast(cython.pp_void, self.waiting.data + self.waiting.used)
        return cython.cast(cython.pointer[Node], top[0])

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def add_nodes(self, count: cython.size_t) -> cython.int:
        """Append `count` leaves; return the number of the first."""
        first: cython.int = self.records.used // cython.sizeof(Record)
        self.records.extend(count * cython.sizeof(Record))
        self.class_weights.extend(count * self.columns.n_classes * 8)
        return first

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def weights_of(self, number: cython.Py_ssize_t) -> p_double:
        return cython.cast(p_double, self.class_weights.data) + number * self.columns.n_classes

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def may_split(self, class_weights: p_double, depth: cython.int) -> cython.bint:
        total: double = 0
        most: double = 0
        label: cython.int
        for label in range(self.columns.n_classes):
            total += class_weights[label]
            most = max(most, class_weights[label])
        return (
            depth < self.most_depth
            and total > self.least_weight - TOLERANCE
            and total - most >= TOLERANCE
        )

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def grow_node(self, node: cython.pointer[Node]) -> cython.int:
        split = cython.declare(Split)
        split.low, split.high, split.routes = -1, -1, cython.NULL
        self.view.look_at(node)
        own: p_double = cython.address(self.view.class_weights[0])
        memcpy(self.weights_of(node.number), own, self.columns.n_classes * 8)
        if not self.may_split(own, node.depth):
            return 0
        if not self.rule.choose(self.view, cython.address(split)):
            return 0

        first_child: cython.int = self.add_nodes(split.n_branches)
        record: cython.pointer[Record] = cython.cast(cython.pointer[Record], self.records.data)
        record += node.number
        record.column, record.low, record.high = split.column, split.low, split.high
        record.first_child, record.n_children = first_child, split.n_branches
        record.first_route = -1
        if split.routes:
            size: cython.size_t = (self.columns.sizes[split.column] + 1) * 4
            record.first_route = self.routes.used // 4
            self.routes.extend(size)
            memcpy(self.routes.data + self.routes.used - size, split.routes, size)

        self.branches.used = 0
        self.branches.extend(split.n_branches * cython.sizeof(Branch))
        n_shared: cython.int = self.assign_branches(node, cython.address(split), first_child)
        self.make_children(node, split.n_branches, first_child, n_shared)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def assign_branches(
        self, node: cython.pointer[Node], split: cython.pointer[Split], first_child: cython.int
    ) -> cython.int:
        """Find each row's branch and each child's class weights; return the rows to be shared."""
        branches: cython.pointer[Branch] = cython.cast(cython.pointer[Branch], self.branches.data)
        ranks: cython.p_const_int = cython.address(self.columns.ranks[split.column, 0])
        missing: cython.int = self.columns.sizes[split.column]
        n_classes: cython.Py_ssize_t = self.columns.n_classes
        children: p_double = self.weights_of(first_child)
        shared: p_double = cython.address(self.view.class_weights[0])  # free once the rule is done
        n_shared: cython.int = 0
        known: double = 0
        place: cython.int
        rank: cython.int
        branch: cython.int
        label: cython.int
        memset(shared, 0, n_classes * 8)
        for place in range(node.size):
            rank = ranks[node.rows[place]]
            if split.routes:
                branch = split.routes[rank]
            elif rank == missing:
                branch = -1
            else:
                branch = rank > split.low if split.low >= 0 else rank
            self.taken[place] = branch
            if branch < 0:
                self.moved[place] = n_shared
                n_shared += 1
                shared[node.labels[place]] += node.weights[place]
            else:
                self.moved[place] = branches[branch].known
                branches[branch].known += 1
                children[branch * n_classes + node.labels[place]] += node.weights[place]
        if not n_shared:
            return 0
        for branch in range(split.n_branches):
            for label in range(n_classes):
                branches[branch].weight += children[branch * n_classes + label]
            known += branches[branch].weight
        for branch in range(split.n_branches):
            if branches[branch].weight > TOLERANCE * known:
                branches[branch].share = branches[branch].weight / known
                for label in range(n_classes):
                    children[branch * n_classes + label] += branches[branch].share * shared[label]
        return n_shared

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def make_children(
        self,
        node: cython.pointer[Node],
        n_branches: cython.int,
        first_child: cython.int,
        n_shared: cython.int,
    ) -> cython.int:
        """Hand the rows down to the children that may be split in their turn."""
        branches: cython.pointer[Branch] = cython.cast(cython.pointer[Branch], self.branches.data)
        before: cython.size_t = self.waiting.used // cython.sizeof(cython.p_void)
        child: cython.pointer[Node]
        branch: cython.int
        size: cython.int
        for branch in range(n_branches):
            if self.may_split(self.weights_of(first_child + branch), node.depth + 1):
                size = branches[branch].known + (n_shared if branches[branch].share > 0 else 0)
                child = new_node(size, self.columns.n_sorted)
                if not child:
                    raise MemoryError
                self.push(child)
                child.number, child.depth = first_child + branch, node.depth + 1
                child.whole = node.whole and not n_shared
                branches[branch].node = child
        n_open: cython.int = self.waiting.used // cython.sizeof(cython.p_void) - before
        if n_open:
            opened: cython.pp_void = cython.cast(cython.pp_void, self.waiting.data) + before
            self.hand_down(node, opened, n_open, first_child)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def hand_down(
        self,
        node: cython.pointer[Node],
        children: cython.pp_void,
        n_children: cython.int,
        first_child: cython.int,
    ) -> cython.void:
        """Copy rows and keys to `children`. In each, the shared rows come after its own."""
        branches: cython.pointer[Branch] = cython.cast(cython.pointer[Branch], self.branches.data)
        taken: p_int = cython.address(self.taken[0])
        moved: p_int = cython.address(self.moved[0])
        branch: cython.pointer[Branch]
        child: cython.pointer[Node]
        keys: cython.pointer[Key]
        key: cython.pointer[Key]
        slot: cython.Py_ssize_t
        place: cython.int
        i: cython.int
        j: cython.int
        for place in range(node.size):
            if taken[place] >= 0:
                child = cython.cast(cython.pointer[Node], branches[taken[place]].node)
                if child:
                    copy_row(node, place, child, moved[place], 1)
                continue
            for j in range(n_children):
                child = cython.cast(cython.pointer[Node], children[j])
                branch = branches + (child.number - first_child)
                if branch.share > 0:
                    copy_row(node, place, child, branch.known + moved[place], branch.share)

        for slot in range(self.columns.n_sorted):
            for j in range(n_children):
                child = cython.cast(cython.pointer[Node], children[j])
                branches[child.number - first_child].keys = child.keys + slot * child.size
            keys = node.keys + slot * node.size
            for i in range(node.size):
                place = keys[i].place
                if taken[place] >= 0:
                    branch = branches + taken[place]
                    if branch.keys:
                        key = cython.cast(cython.pointer[Key], branch.keys)
                        key.rank, key.place = keys[i].rank, moved[place]
                        branch.keys = key + 1
                    continue
                for j in range(n_children):
                    child = cython.cast(cython.pointer[Node], children[j])
                    branch = branches + (child.number - first_child)
                    if branch.share > 0:
                        key = cython.cast(cython.pointer[Key], branch.keys)
                        key.rank, key.place = keys[i].rank, branch.known + moved[place]
                        branch.keys = key + 1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def copy_row(
    parent: cython.pointer[Node],
    place: cython.int,
    child: cython.pointer[Node],
    to: cython.int,
    share: double,
) -> cython.void:
    child.rows[to] = parent.rows[place]
    child.labels[to] = parent.labels[place]
    child.weights[to] = parent.weights[place] * share
