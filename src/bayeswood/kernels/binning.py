"""Placing cuts of equal frequency, and putting numbers in their bins."""

import cython
import numpy as np
from cython import Py_ssize_t, double
from cython.cimports.libc.math import INFINITY

Bin = cython.fused_type(cython.int, double)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def find_bins(
    values: cython.p_const_double,
    n_rows: Py_ssize_t,
    edges: cython.p_const_double,
    n_edges: Py_ssize_t,
    bins: cython.pointer[Bin],
) -> cython.void:
    row: Py_ssize_t
    low: Py_ssize_t
    size: Py_ssize_t
    half: Py_ssize_t
    value: double
    few = cython.declare(double[15])
    # These searches take the same steps for every value, so no branch is mispredicted.
    if n_edges <= 15:
        for low in range(15):
            few[low] = edges[low] if low < n_edges else INFINITY
        for row in range(n_rows):
            value = values[row]
            low = 8 * (few[7] < value)
            low += 4 * (few[low + 3] < value)
            low += 2 * (few[low + 1] < value)
            low += few[low] < value
            bins[row] = low if value == value else n_edges + 1
    else:
        for row in range(n_rows):
            value = values[row]
            low = 0
            size = n_edges + 1
            while size > 1:
                half = size // 2
                low += half * (edges[low + half - 1] < value)
                size -= half
            bins[row] = low if value == value else n_edges + 1


def assign_bins(
    values: cython.const[double][::1], edges: cython.const[double][::1], bins: cython.int[::1]
) -> None:
    """Number each value's bin. A value on an edge goes below it; NaN goes after the last bin."""
    if values.shape[0]:
        first: cython.p_const_double = cython.address(edges[0]) if edges.shape[0] else cython.NULL
        into: cython.p_int = cython.address(bins[0])
        with cython.nogil:
            find_bins(cython.address(values[0]), values.shape[0], first, edges.shape[0], into)


Source = cython.struct(
    codes=cython.p_const_int,
    numbers=cython.p_const_double,
    edges=cython.p_const_double,
    n_edges=Py_ssize_t,
)


def fill_cells(columns: list, start: Py_ssize_t, cells: double[:, ::1]) -> None:
    """Fill `cells`, of shape (columns, rows) and not empty, with the rows from `start` on.

    A column is its codes or numbers, and the edges of its bins or None. They are all done in one
    call, since threads that often swap the GIL spend their time waiting for it.
    """
    column: Py_ssize_t
    row: Py_ssize_t
    codes: cython.const[cython.int][::1]
    numbers: cython.const[double][::1]
    into: cython.p_double
    room = bytearray(len(columns) * cython.sizeof(Source))
    sources = cython.cast(cython.pointer[Source], cython.cast(cython.p_char, room))
    source: cython.pointer[Source] = sources
    for values, edges in columns:
        if values.dtype == np.int32:
            codes = values
            source.codes = cython.address(codes[start])
        else:
            numbers = values
            source.numbers = cython.address(numbers[start])
        source.n_edges = -1 if edges is None else len(edges)
        if source.n_edges > 0:
            numbers = edges
            source.edges = cython.address(numbers[0])
        source += 1
    with cython.nogil:
        for column in range(cells.shape[0]):
            source, into = sources + column, cython.address(cells[column, 0])
            if source.codes:
                for row in range(cells.shape[1]):
                    into[row] = source.codes[row]
            elif source.n_edges < 0:
                for row in range(cells.shape[1]):
                    into[row] = source.numbers[row]
            else:
                find_bins(source.numbers, cells.shape[1], source.edges, source.n_edges, into)


def count_runs(rising: double[::1], lengths: double[::1]) -> int:
    """Move each distinct value to the front, note how often it came, and return how many differ."""
    row: Py_ssize_t
    last: Py_ssize_t = 0
    length: Py_ssize_t = 0
    is_new: Py_ssize_t
    value: double
    before: double
    if not rising.shape[0]:
        return 0
    with cython.nogil:
        before = rising[0]
        for row in range(rising.shape[0]):  # with no branch, since runs end at random
            value = rising[row]
            is_new = value != before
            last += is_new
            length = (length & (is_new - 1)) + 1
            rising[last], lengths[last], before = value, length, value
    return last + 1


def equal_frequency_gaps(
    weights: cython.const[double][::1], bins: cython.int, gaps: Py_ssize_t[::1]
) -> int:
    """Weka's equal-frequency cuts, from the weight of each distinct value in rising order.

    Gap `i` lies between values `i` and `i + 1`. Fills `gaps` and returns how many it holds.
    """
    gap: Py_ssize_t
    made: Py_ssize_t = 0
    fallback: Py_ssize_t = -1
    fallback_size: double = 0
    size: double = 0
    above: double = 0
    target: double
    tie: double
    with cython.nogil:
        for gap in range(weights.shape[0]):
            above += weights[gap]
        target = above / bins
        tie = above * 1e-12  # so that rounding in fractional weights does not settle a tie
        for gap in range(weights.shape[0] - 1):
            if made == bins - 1:
                break
            size += weights[gap]
            above -= weights[gap]
            if size < target - tie:
                fallback, fallback_size = gap, size
                continue
            if fallback >= 0 and target - fallback_size < size - target - tie:
                gaps[made] = fallback
                size -= fallback_size
                fallback, fallback_size = gap, size
            else:
                gaps[made] = gap
                size = 0
                fallback = -1
            made += 1
            target = (above + size) / (bins - made)
        if made < bins - 1 and fallback >= 0:
            gaps[made] = fallback
            made += 1
    return made
