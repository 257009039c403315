"""Sending training rows down a grown tree, depth first, as C4.5's pruning does.

Nothing here recurses, since a tree can be as deep as its table is long.
"""
# The structs are declared in descending.pxd.
# ruff: noqa: F821

import cython
from cython import double
from cython.cimports.libc.string import memcpy, memset

TOLERANCE = cython.declare(double, 1e-6)


@cython.cclass
class Descent:
    """A stack of visits to nodes, each with its rows. The tree may change between visits.

    A numeric test sends ranks up to `cut[node]` to its first branch. `rows` are those that
    `divide` gave for a subtree, or empty for all rows.
    """

    def __init__(self, columns, tree, cut, complete, rows: cython.const[cython.uchar][::1]):
        self.columns, self.cut, self.complete = columns, cut, complete
        self.column, self.first_child = tree.column, tree.first_child
        self.n_children = tree.n_children
        self.rows, self.visits, self.parts = Buffer(), Buffer(), Buffer()
        self.spare_rows, self.taken = Buffer(), Buffer()
        i: cython.int
        with cython.nogil:
            if rows.shape[0]:
                self.rows.reserve(rows.shape[0])
                memcpy(self.rows.data, cython.address(rows[0]), rows.shape[0])
            else:
                self.rows.reserve(self.columns.n_rows * cython.sizeof(Row))
                for i in range(self.columns.n_rows):
                    self.row(i)[0] = Row(i, self.columns.labels[i], self.columns.weights[i])

    def divide(self, node: cython.int) -> list:
        """(child, its rows) for each child of `node` that is not a leaf."""
        branch: cython.int
        size: cython.Py_ssize_t
        start: cython.Py_ssize_t
        with cython.nogil:
            self.push(node, 0, self.n_rows())
            self.sort_by_branch()
        children = []
        for branch in range(self.n_children[node]):
            if self.n_children[self.first_child[node] + branch]:
                self.push_child(branch)
                start, size = self.top().start, self.top().size
                rows = cython.cast(cython.p_char, self.row(start))[: size * cython.sizeof(Row)]
                self.pop()
                children.append((self.first_child[node] + branch, rows))
        self.pop()
        return children

    def find_branches(self):
        """The branch of each of the top visit's rows; for a missing value, one past the last."""
        node: cython.int = self.top().node
        size: cython.Py_ssize_t = self.top().size
        self.taken.used = 0
        self.taken.reserve(size * 4)
        taken: cython.p_int = cython.cast(cython.p_int, self.taken.data)
        rows: cython.pointer[Row] = self.row(self.top().start)
        ranks: cython.p_const_int = cython.address(self.columns.ranks[self.column[node], 0])
        cut: cython.int = self.cut[node]
        missing: cython.int = self.columns.sizes[self.column[node]]
        i: cython.Py_ssize_t
        for i in range(size):
            taken[i] = ranks[rows[i].row]
        for i in range(size if cut >= 0 else 0):
            taken[i] = (taken[i] > cut) + (taken[i] == missing)
        return taken

    def push_others(self, branch):
        """Visit a child with a copy of the rows that take the other branches."""
        taken: cython.p_int = self.find_branches()
        visit: cython.pointer[Visit] = self.top()
        start: cython.Py_ssize_t = self.n_rows()
        self.rows.reserve(visit.size * cython.sizeof(Row))
        rows: cython.pointer[Row] = self.row(visit.start)
        others: cython.pointer[Row] = self.row(start)
        size: cython.Py_ssize_t = 0
        i: cython.Py_ssize_t
        for i in range(visit.size):
            others[size] = rows[i]
            size += taken[i] != branch
        return self.push(self.first_child[visit.node] + branch, start, size)

    def sort_by_branch(self):
        """Reorder the top visit's rows by branch, the missing last, and note each part."""
        visit: cython.pointer[Visit] = self.top()
        node: cython.int = visit.node
        n_branches: cython.int = self.n_children[node]
        size: cython.Py_ssize_t = visit.size
        self.parts.extend((n_branches + 1) * cython.sizeof(Part))
        self.spare_rows.used = 0
        self.spare_rows.reserve(size * cython.sizeof(Row))
        parts: cython.pointer[Part] = self.part(visit.first_part)
        rows: cython.pointer[Row] = self.row(visit.start)
        spare: cython.pointer[Row] = cython.cast(cython.pointer[Row], self.spare_rows.data)
        taken: cython.p_int = self.find_branches()
        i: cython.Py_ssize_t
        branch: cython.int
        visit.next_branch = 0
        if self.complete and n_branches == 2:  # the usual case, in one pass with no tests
            left: cython.Py_ssize_t = 0
            row: Row
            for i in range(size):
                row = rows[i]
                rows[left], spare[i - left] = row, row
                left += not taken[i]
            memcpy(rows + left, spare, (size - left) * cython.sizeof(Row))
            parts[0].start, parts[0].size = visit.start, left
            parts[1].start, parts[1].size = visit.start + left, size - left
            return 0
        if n_branches == 2:
            sort_in_three(rows, size, taken, spare, parts)
        else:
            sort_in_many(rows, size, taken, spare, parts, n_branches + 1)
        known: double = 0
        for branch in range(n_branches + 1):
            parts[branch].start += visit.start
            known += parts[branch].share if branch < n_branches else 0
        for branch in range(n_branches):
            parts[branch].share = (
                parts[branch].share / known if known >= TOLERANCE else 1.0 / n_branches
            )
        return 0

    def push_child(self, branch):
        """Visit a child. It works on its part in place, or on a copy if it shares missing rows."""
        visit: cython.pointer[Visit] = self.top()
        child: cython.int = self.first_child[visit.node] + branch
        part: Part = self.part(visit.first_part + branch)[0]
        missing: Part = self.part(visit.first_part + self.n_children[visit.node])[0]
        start: cython.Py_ssize_t = visit.rows_mark
        i: cython.Py_ssize_t
        self.rows.used = start * cython.sizeof(Row)
        if not missing.size or part.share <= TOLERANCE:
            return self.push(child, part.start, part.size)
        self.rows.reserve((part.size + missing.size) * cython.sizeof(Row))
        memcpy(self.row(start), self.row(part.start), part.size * cython.sizeof(Row))
        shared: cython.pointer[Row] = self.row(start + part.size)
        memcpy(shared, self.row(missing.start), missing.size * cython.sizeof(Row))
        for i in range(missing.size):
            shared[i].weight *= part.share
        return self.push(child, start, part.size + missing.size)

    def push(self, node, start, size):
        self.visits.reserve(cython.sizeof(Visit))
        visit: cython.pointer[Visit] = self.top()
        visit.node, visit.next_branch, visit.start, visit.size = node, -1, start, size
        visit.first_part = self.parts.used // cython.sizeof(Part)
        visit.rows_mark = self.n_rows()
        return 0

    def restart(self):
        self.top().next_branch = -1
        self.parts.used = self.top().first_part * cython.sizeof(Part)

    def pop(self):
        self.restart()
        self.visits.used -= cython.sizeof(Visit)

    def top(self):
        return cython.cast(cython.pointer[Visit], self.visits.data + self.visits.used) - 1

    def depth(self):
        return self.visits.used // cython.sizeof(Visit)

    def n_rows(self):
        return self.rows.used // cython.sizeof(Row)

    def row(self, place):
        return cython.cast(cython.pointer[Row], self.rows.data) + place

    def part(self, place):
        return cython.cast(cython.pointer[Part], self.parts.data) + place

    def count_rows(self, class_weights):
        """The class weights of the top visit's rows."""
        rows: cython.pointer[Row] = self.row(self.top().start)
        i: cython.Py_ssize_t
        memset(class_weights, 0, self.columns.n_classes * 8)
        for i in range(self.top().size):
            class_weights[rows[i].label] += rows[i].weight


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def sort_in_many(
    rows: cython.pointer[Row],
    size: cython.Py_ssize_t,
    taken: cython.p_int,
    spare: cython.pointer[Row],
    parts: cython.pointer[Part],
    n_parts: cython.int,
) -> cython.void:
    """A counting sort. Each part gets its start among these rows, and its weight as `share`."""
    i: cython.Py_ssize_t
    end: cython.Py_ssize_t = 0
    for i in range(size):
        spare[i] = rows[i]
        parts[taken[i]].size += 1
        parts[taken[i]].share += rows[i].weight
    for i in range(n_parts):
        end += parts[i].size
        parts[i].start = end
    for i in range(size - 1, -1, -1):
        parts[taken[i]].start -= 1
        rows[parts[taken[i]].start] = spare[i]


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def sort_in_three(
    rows: cython.pointer[Row],
    size: cython.Py_ssize_t,
    taken: cython.p_int,
    spare: cython.pointer[Row],
    parts: cython.pointer[Part],
) -> cython.void:
    """`sort_in_many` for a threshold, in one pass with no tests. The missing wait at the end."""
    i: cython.Py_ssize_t
    left: cython.Py_ssize_t = 0
    right: cython.Py_ssize_t = 0
    total: double
    row: Row
    for i in range(size):
        row = rows[i]
        rows[left], spare[right], spare[size - 1 - (i - left - right)] = row, row, row
        left += taken[i] == 0
        right += taken[i] == 1
    memcpy(rows + left, spare, right * cython.sizeof(Row))
    for i in range(size - left - right):
        rows[left + right + i] = spare[size - 1 - i]
    parts[0].start, parts[1].start, parts[2].start = 0, left, left + right
    parts[0].size, parts[1].size, parts[2].size = left, right, size - left - right
    part: cython.int
    for part in range(3):
        total = 0
        for i in range(parts[part].start, parts[part].start + parts[part].size):
            total += rows[i].weight
        parts[part].share = total
