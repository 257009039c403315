"""Counting and recoding."""

import cython
from cython import double


def add_counts(
    cells: cython.const[cython.int][::1],
    codes: cython.const[cython.int][::1],
    weights: cython.const[double][::1],
    counts: double[:, ::1],
) -> None:
    """Add each row's weight to counts[cell, code]."""
    if cells.shape[0]:
        with cython.nogil:
            scatter(
                cython.address(cells[0]),
                cython.address(codes[0]),
                cython.address(weights[0]),
                cells.shape[0],
                cython.address(counts[0, 0]),
                counts.shape[1],
            )


def scatter(cells, codes, weights, n_rows, counts, width):
    """`add_counts` for other kernels. `counts` has fewer than 2 ** 32 cells.

    Finding the places first is three times as fast on a processor that will not read ahead of a
    store whose address is still unknown, as on many cloud machines.
    """
    places = cython.declare(cython.uint[256])
    block: cython.Py_ssize_t
    row: cython.Py_ssize_t
    size: cython.Py_ssize_t
    four: cython.Py_ssize_t
    one: cython.Py_ssize_t
    at = cython.declare(cython.size_t[4])
    amounts = cython.declare(double[4])
    for block in range((n_rows + 255) // 256):
        size = min(256, n_rows - 256 * block)
        for row in range(size):
            places[row] = cells[row] * cython.cast(cython.uint, width) + codes[row]
        for four in range(size // 4):  # reading four rows before any store doubles the speed
            for one in range(4):
                at[one], amounts[one] = places[4 * four + one], weights[4 * four + one]
            for one in range(4):
                counts[at[one]] += amounts[one]
        for row in range(size - size % 4, size):
            counts[places[row]] += weights[row]
        cells, codes, weights = cells + size, codes + size, weights + size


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
