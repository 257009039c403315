"""Counting and binning."""

import cython
from cython import double
from cython.cimports.libc.math import INFINITY


def add_counts(
    cells: cython.const[cython.int][::1],
    codes: cython.const[cython.int][::1],
    weights: cython.const[double][::1],
    counts: double[:, ::1],
) -> None:
    """Add each row's weight to counts[cell, code]."""
    row: cython.Py_ssize_t
    with cython.nogil:
        for row in range(cells.shape[0]):
            counts[cells[row], codes[row]] += weights[row]


def assign_bins(
    values: cython.const[double][::1], edges: cython.const[double][::1], bins: cython.int[::1]
) -> None:
    """Number each value's bin. A value on an edge goes below it; NaN goes after the last bin."""
    row: cython.Py_ssize_t
    low: cython.size_t
    size: cython.size_t
    half: cython.size_t
    value: double
    n_edges: cython.size_t = edges.shape[0]
    few = cython.declare(double[15])
    with cython.nogil:
        # These searches take the same steps for every value, so no branch is mispredicted.
        if n_edges <= 15:
            for low in range(15):
                few[low] = edges[low] if low < n_edges else INFINITY
            for row in range(values.shape[0]):
                value = values[row]
                low = 8 * (few[7] < value)
                low += 4 * (few[low + 3] < value)
                low += 2 * (few[low + 1] < value)
                low += few[low] < value
                bins[row] = low if value == value else n_edges + 1
        else:
            for row in range(values.shape[0]):
                value = values[row]
                low = 0
                size = n_edges + 1
                while size > 1:
                    half = size // 2
                    low += half * (edges[low + half - 1] < value)
                    size -= half
                bins[row] = low if value == value else n_edges + 1


def recode(
    codes: cython.const[cython.int][::1],
    new_codes: cython.const[cython.int][::1],
    result: cython.int[::1],
) -> None:
    """`new_codes[codes]`, with the last for a code out of range. `result` may be `codes`."""
    row: cython.Py_ssize_t
    last: cython.uint = cython.cast(cython.uint, new_codes.shape[0] - 1)
    with cython.nogil:
        for row in range(codes.shape[0]):
            result[row] = new_codes[min(cython.cast(cython.uint, codes[row]), last)]


def equal_frequency_gaps(
    weights: cython.const[double][::1], bins: cython.int, gaps: cython.Py_ssize_t[::1]
) -> int:
    """Weka's equal-frequency cuts, from the weight of each distinct value in rising order.

    Gap `i` lies between values `i` and `i + 1`. Fills `gaps` and returns how many it holds.
    """
    gap: cython.Py_ssize_t
    made: cython.Py_ssize_t = 0
    fallback: cython.Py_ssize_t = -1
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
