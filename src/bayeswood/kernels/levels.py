"""A node's tally of a coded column, level by level, for the rules that group levels."""
# The structs are declared in levels.pxd.
# ruff: noqa: F821

import cython
from cython.cimports.libc.stdlib import qsort


def find_levels(entries, count, levels):
    """Fill `levels`, in the order of their codes; return how many there are."""
    n_levels: cython.int = 0
    i: cython.int
    for i in range(count):
        if i == 0 or entries[i].rank != entries[i - 1].rank:
            levels[n_levels].rank, levels[n_levels].start = entries[i].rank, i
            levels[n_levels].weight, levels[n_levels].group = 0, 0
            n_levels += 1
        levels[n_levels - 1].weight += entries[i].weight
        levels[n_levels - 1].end = i + 1
    return n_levels


def sort_levels(levels, count):
    """By key, and then by code, so that the order is the same with any C library."""
    qsort(levels, count, cython.sizeof(Level), compare)


def pool_levels(levels, count, most):
    """Put sorted levels in at most `most` groups, each narrow in key and in number of levels.

    Equal keys stay together. Returns the number of groups.
    """
    steps: cython.longlong = (most - 1) // 2
    span: cython.double = levels[count - 1].key - levels[0].key
    step: cython.int
    last: cython.int = -1
    n_groups: cython.int = 0
    i: cython.int
    for i in range(count):
        step = i * steps // count
        if span > 0:
            step += cython.cast(cython.int, steps * (levels[i].key - levels[0].key) / span)
        if i == 0 or (step != last and levels[i].key != levels[i - 1].key):
            n_groups, last = n_groups + 1, step
        levels[i].group = n_groups - 1
    return n_groups


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def compare(one: cython.p_const_void, other: cython.p_const_void) -> cython.int:
    a: cython.pointer[Level] = cython.cast(cython.pointer[Level], one)
    b: cython.pointer[Level] = cython.cast(cython.pointer[Level], other)
    if a.key != b.key:
        return 1 if a.key > b.key else -1
    return a.rank - b.rank
