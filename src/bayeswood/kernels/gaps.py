"""Splitting rows' missing cells into gaps, which are independent given the cells that are known.

A gap is the missing cells of one row that the network's tables link together. Its shape is its
nodes and those tables. Gaps of one shape, amid the same known values, are the same gap.
"""

import cython
import numpy as np
from cython import Py_ssize_t
from cython.cimports.bayeswood.kernels.buffers import Buffer
from cython.cimports.libc.string import memcmp, memcpy

KNOWN = cython.declare(cython.int, 0)
BARREN = cython.declare(cython.int, 1)  # missing with all its descendants, so its table sums to 1
WAITING = cython.declare(cython.int, 2)
TAKEN = cython.declare(cython.int, 3)


@cython.final
@cython.cclass
class Keys:
    """Numbers the different sequences of integers, in the order in which they first come."""

    words: Buffer
    starts: Buffer
    slots: Buffer  # open addressing: a key's number plus 1, or 0
    count: Py_ssize_t

    def __init__(self) -> None:
        self.words, self.starts, self.slots = Buffer(), Buffer(), Buffer()
        self.starts.extend(cython.sizeof(Py_ssize_t))
        self.slots.extend(256 * cython.sizeof(cython.int))

    def arrays(self) -> tuple:
        """All the keys, end to end, and where each starts."""
        return self.words.as_array(np.int32), self.starts.as_array(np.intp)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def slot_of(self, key: cython.p_int, length: Py_ssize_t) -> cython.p_int:
        """The slot that holds the key, or else the empty one for it."""
        slots: cython.p_int = cython.cast(cython.p_int, self.slots.data)
        words: cython.p_int = cython.cast(cython.p_int, self.words.data)
        starts: cython.p_Py_ssize_t = cython.cast(cython.p_Py_ssize_t, self.starts.data)
        mask: cython.size_t = self.slots.used // cython.sizeof(cython.int) - 1
        odd: cython.ulonglong = 0x9E3779B97F4A7C15
        mixed: cython.ulonglong = 1
        place: Py_ssize_t
        for place in range(length):
            mixed = (mixed + key[place]) * odd
            mixed ^= mixed >> 32
        place = mixed & mask
        while slots[place]:
            start: Py_ssize_t = starts[slots[place] - 1]
            if starts[slots[place]] - start == length and not memcmp(
                words + start, key, length * cython.sizeof(cython.int)
            ):
                break
            place = (place + 1) & mask
        return slots + place

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def number(self, key: cython.p_int, length: Py_ssize_t) -> cython.int:
        slot: cython.p_int = self.slot_of(key, length)
        if slot[0]:
            return slot[0] - 1
        size: cython.size_t = length * cython.sizeof(cython.int)
        self.words.reserve(size)
        memcpy(self.words.data + self.words.used - size, key, size)
        self.starts.reserve(cython.sizeof(Py_ssize_t))
        starts: cython.p_Py_ssize_t = cython.cast(cython.p_Py_ssize_t, self.starts.data)
        starts[self.count + 1] = starts[self.count] + length
        self.count += 1
        slot[0] = cython.cast(cython.int, self.count)
        each: cython.int
        size = self.slots.used
        if 2 * self.count * cython.sizeof(cython.int) > size:
            self.slots.used = 0
            self.slots.extend(4 * size)
            for each in range(self.count):
                key = cython.cast(cython.p_int, self.words.data) + starts[each]
                self.slot_of(key, starts[each + 1] - starts[each])[0] = each + 1
        return cython.cast(cython.int, self.count - 1)


def find_gaps(codes: cython.const[cython.int][:, ::1], layout, target: Py_ssize_t) -> tuple:
    """The shapes, the gaps, and a (row, gap) for each time that one occurs.

    `codes` is (nodes, rows). With a `target` that is not -1, only the gap around it is found, as
    if it were missing. A shape is [number of nodes, nodes..., tables...], and a gap is
    [shape, the cell of each of those tables at which its missing nodes have their first state].
    """
    sizes: cython.const[Py_ssize_t][::1] = layout.sizes
    order: cython.const[Py_ssize_t][::1] = layout.order
    member_starts: cython.const[Py_ssize_t][::1] = layout.member_starts
    members: cython.const[Py_ssize_t][::1] = layout.members
    strides: cython.const[Py_ssize_t][::1] = layout.strides
    holder_starts: cython.const[Py_ssize_t][::1] = layout.holder_starts
    holders: cython.const[Py_ssize_t][::1] = layout.holders
    n_nodes: Py_ssize_t = sizes.shape[0]
    status: cython.int[::1] = np.empty(n_nodes, np.int32)
    last_row: Py_ssize_t[::1] = np.full(n_nodes, -1, np.intp)  # in which each table was taken
    shape: cython.int[::1] = np.empty(2 * n_nodes + 1, np.int32)
    tables: cython.int[::1] = np.empty(n_nodes, np.int32)
    gap: cython.int[::1] = np.empty(n_nodes + 1, np.int32)
    shapes: Keys = Keys()
    gaps: Keys = Keys()
    found: Buffer = Buffer()
    row: Py_ssize_t
    first: Py_ssize_t
    place: Py_ssize_t
    held: Py_ssize_t
    node: Py_ssize_t
    with cython.nogil:
        for row in range(codes.shape[1]):
            for place in range(n_nodes - 1, -1, -1):
                node = order[place]
                status[node] = BARREN if codes[node, row] == sizes[node] else KNOWN
                if node == target:
                    status[node] = WAITING
                elif status[node] == BARREN:
                    for held in range(holder_starts[node], holder_starts[node + 1]):
                        if status[holders[held]] != BARREN:
                            status[node] = WAITING
                            break
            for first in range(max(target, 0), n_nodes if target < 0 else target + 1):
                if status[first] != WAITING:
                    continue
                status[first], shape[1] = TAKEN, cython.cast(cython.int, first)
                n_taken: cython.int = 1
                n_done: cython.int = 0
                n_tables: cython.int = 0
                while n_done < n_taken:
                    n_done += 1
                    node = shape[n_done]
                    for held in range(holder_starts[node], holder_starts[node + 1]):
                        table: Py_ssize_t = holders[held]
                        if status[table] == BARREN or last_row[table] == row:
                            continue
                        last_row[table] = row
                        cell: Py_ssize_t = 0
                        for place in range(member_starts[table], member_starts[table + 1]):
                            member: Py_ssize_t = members[place]
                            if status[member] == KNOWN:
                                cell += strides[place] * codes[member, row]
                            elif status[member] == WAITING:
                                n_taken += 1
                                status[member] = TAKEN
                                shape[n_taken] = cython.cast(cython.int, member)
                        tables[n_tables] = cython.cast(cython.int, table)
                        n_tables += 1
                        gap[n_tables] = cython.cast(cython.int, cell)
                shape[0] = n_taken
                for place in range(n_tables):
                    shape[1 + n_taken + place] = tables[place]
                gap[0] = shapes.number(cython.address(shape[0]), 1 + n_taken + n_tables)
                found.reserve(2 * cython.sizeof(cython.int))
                pair: cython.p_int = cython.cast(cython.p_int, found.data + found.used) - 2
                pair[0] = cython.cast(cython.int, row)
                pair[1] = gaps.number(cython.address(gap[0]), 1 + n_tables)
    return shapes.arrays(), gaps.arrays(), found.as_array(np.int32).reshape(-1, 2)
