"""Hunt's scheme for growing a tree: split a node as a `SplitRule` says, then its children."""

import cython
import numpy as np
from cython import double, p_double
from cython.cimports.bayeswood.kernels.buffers import Buffer
from cython.cimports.bayeswood.kernels.nodes import (
    Columns,
    Node,
    NodeView,
    Route,
    Split,
    SplitRule,
    Sprout,
    new_node,
)
from cython.cimports.bayeswood.kernels.tree_partition import Branch, Move, hand_down, note_ranks
from cython.cimports.libc.stdlib import free
from cython.cimports.libc.string import memcpy, memset

TOLERANCE = cython.declare(double, 1e-6)

# One grown node. Its fields are those of `RECORD`.
Record = cython.struct(
    column=cython.int,
    low=cython.int,
    high=cython.int,
    first_child=cython.int,
    n_children=cython.int,
    first_route=cython.int,
    n_routes=cython.int,
)
RECORD = np.dtype(
    [
        (name, np.intc)
        for name in (
            "column",
            "low",
            "high",
            "first_child",
            "n_children",
            "first_route",
            "n_routes",
        )
    ]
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
    most_nodes: cython.Py_ssize_t
    records: Buffer
    class_weights: Buffer
    routes: Buffer
    waiting: Buffer
    branches: Buffer
    routed: cython.int[::1]  # the branch of each code, while a split with routes is made
    moves: Buffer

    def __init__(self, columns: Columns, rule: SplitRule, least_weight, most_depth, most_nodes):
        self.columns, self.rule = columns, rule
        self.least_weight, self.most_depth, self.most_nodes = least_weight, most_depth, most_nodes
        self.routed = np.full(columns.most_levels + 1, -1, np.intc)
        self.records, self.class_weights, self.routes = Buffer(), Buffer(), Buffer()
        self.waiting, self.branches, self.moves = Buffer(), Buffer(), Buffer()

    def __dealloc__(self):
        while self.waiting is not None and self.waiting.used:
            free(self.pop())

    def grow(self, sprout: Sprout, large: cython.int, cancel: cython.const[cython.uchar][::1]):
        """Grow `sprout`, leaving descendants with more than `large` rows for other threads.

        Returns the records, class weights and routes of the nodes, numbered from 0 for the sprout,
        and a list of (number, sprout) for those that were left. Past `most_nodes` it raises
        OverflowError.
        """
        node: cython.pointer[Node] = sprout.node
        later: Sprout
        self.view = NodeView(self.columns, node.size + 1)
        self.moves.reserve(node.size * cython.sizeof(Move))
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
        routes = self.routes.as_array(np.intc).reshape(-1, 2)
        return self.records.as_array(RECORD), weights, routes, left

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
        if first + count > cython.cast(cython.size_t, self.most_nodes):
            raise OverflowError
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
        split.low, split.high, split.n_routes = -1, -1, 0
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
        record.first_route, record.n_routes = (
            self.routes.used // cython.sizeof(Route),
            split.n_routes,
        )
        i: cython.int
        if split.n_routes:
            size: cython.size_t = split.n_routes * cython.sizeof(Route)
            self.routes.reserve(size)
            memcpy(self.routes.data + self.routes.used - size, split.routes, size)
        for i in range(split.n_routes):
            self.routed[split.routes[i].rank] = split.routes[i].branch

        self.branches.used = 0
        self.branches.extend(split.n_branches * cython.sizeof(Branch))
        n_shared: cython.int = self.assign_branches(node, cython.address(split), first_child)
        for i in range(split.n_routes):
            self.routed[split.routes[i].rank] = -1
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
        moves: cython.pointer[Move] = cython.cast(cython.pointer[Move], self.moves.data)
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
        note_ranks(self.columns, node, split.column, moves)
        for place in range(node.size):
            rank = moves[place].branch
            if split.n_routes:
                branch = self.routed[rank]
            elif rank == missing:
                branch = -1
            else:
                branch = rank > split.low if split.low >= 0 else rank
            moves[place].branch = branch
            if branch < 0:
                moves[place].place = n_shared
                n_shared += 1
                shared[node.labels[place]] += node.weights[place]
            else:
                moves[place].place = branches[branch].known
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
        before: cython.size_t = self.waiting.used
        child: cython.pointer[Node]
        branch: cython.int
        size: cython.int
        for branch in range(n_branches):
            if self.may_split(self.weights_of(first_child + branch), node.depth + 1):
                size = branches[branch].known + (n_shared if branches[branch].share > 0 else 0)
                child = new_node(size, self.columns)
                if not child:
                    raise MemoryError
                self.push(child)
                child.number, child.depth = first_child + branch, node.depth + 1
                child.whole = node.whole and not n_shared
                branches[branch].node = child
        if self.waiting.used > before:
            moves: cython.pointer[Move] = cython.cast(cython.pointer[Move], self.moves.data)
            hand_down(self.columns, node, moves, branches, n_branches)
        return 0
