"""The conditions of a rule table: an oblivious tree, which asks every row the same questions."""

import cython
import numpy as np
from cython import Py_ssize_t, double
from cython.cimports.libc.string import memset

Codes = cython.typedef(cython.pointer[cython.const[cython.uchar]])


def best_conditions(
    codes: cython.const[cython.uchar][:, ::1],
    sizes: cython.const[Py_ssize_t][::1],
    n_bins: cython.const[Py_ssize_t][::1],
    offered: cython.const[Py_ssize_t][:, ::1],
    errors: cython.const[double][:, ::1],
    damping: double,
):
    """A condition for each row of `offered`, chosen in turn, as (attribute, code).

    `codes` is (attributes, rows), and `errors` has each row's residuals and then its variances.
    A code below the attribute's `n_bins` asks for that bin or a lower one; any other, for itself.
    """
    depth: Py_ssize_t = offered.shape[0]
    n_rows: Py_ssize_t = codes.shape[1]
    width: Py_ssize_t = errors.shape[1]
    most: Py_ssize_t = np.max(sizes)
    cells: cython.int[::1] = np.zeros(n_rows, np.int32)
    sums: double[::1] = np.empty((1 << (depth - 1)) * most * width)
    totals: double[:, ::1] = np.empty((1 << (depth - 1), width))
    scratch: double[::1] = np.empty(width)
    gains: double[::1] = np.empty(most)
    chosen: Py_ssize_t[:, ::1] = np.zeros((depth, 2), np.intp)
    level: Py_ssize_t
    turn: Py_ssize_t
    row: Py_ssize_t
    cell: Py_ssize_t
    code: Py_ssize_t
    with cython.nogil:
        values: cython.p_const_double = cython.address(errors[0, 0])
        into: cython.p_double = cython.address(sums[0])
        for level in range(depth):
            n_cells: Py_ssize_t = 1 << level
            column: Codes = cython.address(codes[0, 0])
            memset(cython.address(totals[0, 0]), 0, n_cells * width * cython.sizeof(double))
            for row in range(n_rows):
                for code in range(width):
                    totals[cells[row], code] += errors[row, code]
            best: double = -1
            for turn in range(offered.shape[1]):
                place: Py_ssize_t = offered[level, turn]
                size: Py_ssize_t = sizes[place]
                column = cython.address(codes[place, 0])
                memset(into, 0, n_cells * size * width * cython.sizeof(double))
                if width == 2:  # with a constant width the inner loop unrolls
                    _add(cython.address(cells[0]), column, values, into, n_rows, size, 2)
                else:
                    _add(cython.address(cells[0]), column, values, into, n_rows, size, width)
                memset(cython.address(gains[0]), 0, size * cython.sizeof(double))
                for cell in range(n_cells):
                    _add_gains(
                        into + cell * size * width,
                        cython.address(totals[cell, 0]),
                        cython.address(scratch[0]),
                        cython.address(gains[0]),
                        size,
                        n_bins[place],
                        width // 2,
                        damping,
                    )
                for code in range(size):
                    if gains[code] > best + 1e-9:  # rounding must not decide a tie
                        best = gains[code]
                        chosen[level, 0], chosen[level, 1] = place, code
            column = cython.address(codes[chosen[level, 0], 0])
            code = chosen[level, 1]
            lowest: Py_ssize_t = 0 if code < n_bins[chosen[level, 0]] else code
            for row in range(n_rows):
                cells[row] = 2 * cells[row] + ((column[row] >= lowest) & (column[row] <= code))
    return np.asarray(chosen)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _add(
    cells: cython.p_int,
    codes: Codes,
    errors: cython.p_const_double,
    sums: cython.p_double,
    n_rows: Py_ssize_t,
    size: Py_ssize_t,
    width: Py_ssize_t,
) -> cython.void:
    row: Py_ssize_t
    k: Py_ssize_t
    first: double
    second: double
    for row in range(n_rows):
        into: cython.p_double = sums + (cells[row] * size + codes[row]) * width
        for k in range(width // 2):
            first = into[2 * k] + errors[2 * k]
            second = into[2 * k + 1] + errors[2 * k + 1]
            into[2 * k], into[2 * k + 1] = first, second
        errors += width


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _add_gains(
    sums: cython.p_double,
    total: cython.p_double,
    met: cython.p_double,
    gains: cython.p_double,
    size: Py_ssize_t,
    n_bins: Py_ssize_t,
    n_logits: Py_ssize_t,
    damping: double,
) -> cython.void:
    """Add to each code's gain what a Newton step gains on both sides of it, in one cell."""
    code: Py_ssize_t
    k: Py_ssize_t
    gain: double = 0
    for code in range(size):
        own: cython.p_double = sums + 2 * code * n_logits
        starts: cython.bint = code == 0 or code >= n_bins
        if starts:
            memset(met, 0, 2 * n_logits * cython.sizeof(double))
        if starts or own[n_logits] != 0:
            gain = 0
            for k in range(n_logits):
                met[k] += own[k]
                met[n_logits + k] += own[n_logits + k]
                inside: double = met[n_logits + k] + damping
                outside: double = total[n_logits + k] - met[n_logits + k] + damping
                rest: double = total[k] - met[k]
                gain += (met[k] * met[k] * outside + rest * rest * inside) / (inside * outside)
        gains[code] += gain
