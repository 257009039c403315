"""Handing the rows of a node that has been split down to its children."""
# The structs are declared in handing.pxd.
# ruff: noqa: F821

import cython
from cython import double
from cython.cimports.libc.string import memcpy


def note_ranks(columns, node, column, moves):
    """Put each row's rank in the column where its branch will be."""
    slot: cython.Py_ssize_t = columns.slot[column]
    i: cython.Py_ssize_t
    if columns.is_small[column]:
        for i in range(node.size):
            moves[i].branch = node.small_ranks[i * columns.small_width + slot]
    else:
        for i in range(slot * node.size, (slot + 1) * node.size):
            moves[node.keys[i].place].branch = node.keys[i].rank


def hand_down(columns, node, moves, branches, n_branches):
    """Copy rows and keys to the branches' nodes. In each, the shared rows come after its own."""
    width: cython.Py_ssize_t = columns.small_width
    sharing: cython.pointer[Branch] = cython.NULL
    branch: cython.pointer[Branch]
    unwanted = cython.declare(Key)  # writing a leaf's keys here is cheaper than testing for it
    keys: cython.pointer[Key]
    key: cython.pointer[Key]
    move: Move
    slot: cython.Py_ssize_t
    i: cython.int
    for i in range(n_branches):
        branch = branches + i
        branch.step = branch.node != cython.NULL
        branch.keys = branch.node.keys if branch.node else cython.address(unwanted)
        if branch.node and branch.share > 0:
            branch.next_sharing, sharing = sharing, branch

    for i in range(node.size):
        move = moves[i]
        if move.branch >= 0:
            if branches[move.branch].node:
                copy_row(node, i, branches[move.branch].node, move.place, 1, width)
            continue
        branch = sharing
        while branch:
            copy_row(node, i, branch.node, branch.known + move.place, branch.share, width)
            branch = branch.next_sharing

    # A child's keys for one column end just where those for the next begin.
    for slot in range(columns.n_sorted):
        keys = node.keys + slot * node.size
        for i in range(node.size):
            move = moves[keys[i].place]
            if move.branch >= 0:
                branch = branches + move.branch
                key = branch.keys
                branch.keys = key + branch.step
                key.rank, key.place = keys[i].rank, move.place
                continue
            branch = sharing
            while branch:
                branch.keys.rank, branch.keys.place = keys[i].rank, branch.known + move.place
                branch.keys += 1
                branch = branch.next_sharing


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def copy_row(
    parent: cython.pointer[Node],
    place: cython.Py_ssize_t,
    child: cython.pointer[Node],
    to: cython.Py_ssize_t,
    share: double,
    width: cython.Py_ssize_t,
) -> cython.void:
    child.labels[to] = parent.labels[place]
    child.weights[to] = parent.weights[place] * share
    source: cython.p_uchar = parent.small_ranks + place * width
    target: cython.p_uchar = child.small_ranks + to * width
    word: cython.Py_ssize_t
    for word in range(0, width, 8):
        memcpy(target + word, source + word, 8)
