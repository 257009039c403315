"""Sums over the cells of a grid, and the leave-one-out features that are made from them.

A feature has shape (logits, rows). `own` is the weight that each row takes out of its own cell.
"""

import cython
import numpy as np
from cython import Py_ssize_t, double
from cython.cimports.libc.math import log, sqrt
from cython.cimports.libc.string import memset


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _add_rows(
    cells: cython.pointer[cython.const[cython.int]],
    values: cython.pointer[cython.const[double]],
    sums: cython.p_double,
    n_rows: Py_ssize_t,
    width: Py_ssize_t,
) -> cython.void:
    row: Py_ssize_t
    k: Py_ssize_t
    first: double
    second: double
    for row in range(n_rows):
        cell: cython.p_double = sums + cells[row] * width
        # Reading two before writing either lets the compiler add them in one instruction.
        for k in range(width // 2):
            first = cell[2 * k] + values[2 * k]
            second = cell[2 * k + 1] + values[2 * k + 1]
            cell[2 * k], cell[2 * k + 1] = first, second
        if width % 2:
            cell[width - 1] += values[width - 1]
        values += width


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _add(
    cells: cython.pointer[cython.const[cython.int]],
    values: cython.pointer[cython.const[double]],
    sums: cython.p_double,
    n_rows: Py_ssize_t,
    width: Py_ssize_t,
) -> cython.void:
    # With a constant width the inner loop unrolls. These are the widths of two and three classes.
    if width == 2:
        _add_rows(cells, values, sums, n_rows, 2)
    elif width == 3:
        _add_rows(cells, values, sums, n_rows, 3)
    elif width == 6:
        _add_rows(cells, values, sums, n_rows, 6)
    elif width == 9:
        _add_rows(cells, values, sums, n_rows, 9)
    else:
        _add_rows(cells, values, sums, n_rows, width)


def add_sums(
    cells: cython.const[cython.int][::1], values: cython.const[double][:, ::1], sums: double[:, ::1]
) -> None:
    """Add each row of `values` to the row of `sums` that is its cell."""
    with cython.nogil:
        _add(
            cython.address(cells[0]),
            cython.address(values[0, 0]),
            cython.address(sums[0, 0]),
            cells.shape[0],
            values.shape[1],
        )


def screen(
    codes: cython.const[cython.int][:, ::1],
    sizes: cython.const[Py_ssize_t][::1],
    scopes: cython.const[Py_ssize_t][:, ::1],
    values: cython.const[double][:, ::1],
    damping: double,
):
    """For each scope, how far the residuals agree within its cells, in standard deviations.

    A scope is some rows of `codes`. `values` has three blocks of columns, each with one per
    logit: residuals, variances and squared residuals.
    """
    n_rows: Py_ssize_t = codes.shape[1]
    width: Py_ssize_t = values.shape[1]
    n_logits: Py_ssize_t = width // 3
    n_cells: Py_ssize_t[::1] = np.asarray(sizes)[np.asarray(scopes)].prod(axis=1)
    sums: double[:, ::1] = np.empty((np.max(n_cells), width))
    buffer: cython.int[::1] = np.empty(n_rows, np.int32)
    cells: cython.p_int = cython.address(buffer[0])
    scores: double[::1] = np.zeros(scopes.shape[0])
    column: cython.pointer[cython.const[cython.int]]
    size: cython.int
    scope: Py_ssize_t
    axis: Py_ssize_t
    row: Py_ssize_t
    k: Py_ssize_t
    with cython.nogil:
        for scope in range(scopes.shape[0]):
            memset(cells, 0, n_rows * cython.sizeof(cython.int))
            for axis in range(scopes.shape[1]):
                column = cython.address(codes[scopes[scope, axis], 0])
                size = cython.cast(cython.int, sizes[scopes[scope, axis]])
                for row in range(n_rows):
                    cells[row] = cells[row] * size + column[row]
            memset(cython.address(sums[0, 0]), 0, n_cells[scope] * width * cython.sizeof(double))
            _add(cells, cython.address(values[0, 0]), cython.address(sums[0, 0]), n_rows, width)
            agreement: double = 0
            spread: double = 0
            for row in range(n_cells[scope]):
                for k in range(n_logits):
                    share: double = 1 / (sums[row, n_logits + k] + damping)
                    agreement += (sums[row, k] * sums[row, k] - sums[row, 2 * n_logits + k]) * share
                    share *= sums[row, n_logits + k]
                    spread += share * share
            if spread > 0:
                scores[scope] = agreement / sqrt(2 * n_logits * spread)
    return np.asarray(scores)


def kernel_smooth(
    values: cython.const[double][:, :, ::1], kernel_weights: cython.const[double][:, ::1]
):
    """`values` with each place of the middle axis replaced by a weighted sum of them all."""
    result: double[:, :, ::1] = np.zeros_like(values)
    inner: Py_ssize_t = values.shape[2]
    outer: Py_ssize_t
    a: Py_ssize_t
    b: Py_ssize_t
    k: Py_ssize_t
    with cython.nogil:
        for outer in range(values.shape[0]):
            for a in range(values.shape[1]):
                into: cython.p_double = cython.address(result[outer, a, 0])
                for b in range(values.shape[1]):
                    near: double = kernel_weights[a, b]
                    if near:
                        for k in range(inner):
                            into[k] += near * values[outer, b, k]
    return np.asarray(result)


def naive_feature(
    cells: cython.const[cython.int][::1],
    labels: cython.const[cython.int][::1],
    own: cython.const[double][::1],
    counts: cython.const[double][:, ::1],
    totals: cython.const[double][::1],
    damping: double,
    feature: cython.float[:, ::1],
) -> None:
    """Each row's log(count / class share + damping) without that row, centred over the classes."""
    n_classes: Py_ssize_t = totals.shape[0]
    logs: double[::1] = np.empty(n_classes)
    everything: double = np.sum(totals) + n_classes / 2.0
    row: Py_ssize_t
    k: Py_ssize_t
    with cython.nogil:
        for row in range(cells.shape[0]):
            mean: double = 0
            for k in range(n_classes):
                out: double = own[row] * (labels[row] == k)
                share: double = (max(totals[k] - out, 0.0) + 0.5) / (everything - own[row])
                logs[k] = log(max(counts[cells[row], k] - out, 0.0) / share + damping)
                mean += logs[k]
            if feature.shape[0] == 1:
                feature[0, row] = logs[1] - logs[0]
            else:
                for k in range(n_classes):
                    feature[k, row] = logs[k] - mean / n_classes


def correction_feature(
    cells: cython.const[cython.int][::1],
    sums: cython.const[double][:, ::1],
    scales: cython.const[double][::1],
    owned: cython.const[double][:, ::1],
    damping: double,
    feature: cython.float[:, ::1],
) -> None:
    """Each row's z (G - z r) / (H - z z v + damping), where z is the scale of its cell.

    `sums` has each cell's G and then H for every logit, and `owned` each row's own r and then v.
    """
    n_logits: Py_ssize_t = feature.shape[0]
    row: Py_ssize_t
    k: Py_ssize_t
    with cython.nogil:
        for row in range(cells.shape[0]):
            cell: Py_ssize_t = cells[row]
            z: double = scales[cell]
            for k in range(n_logits):
                others: double = sums[cell, n_logits + k] - z * z * owned[row, n_logits + k]
                feature[k, row] = z * (sums[cell, k] - z * owned[row, k]) / (abs(others) + damping)


def evidence(
    feature: cython.const[cython.float][:, ::1],
    weighted: cython.const[double][:, ::1],
    probabilities: cython.const[double][:, ::1],
    squared_weights: cython.const[double][::1],
) -> float:
    """The score test of a feature: its agreement with the residuals, in standard deviations.

    `weighted` has each row's weighted residuals and then variances.
    """
    n_logits: Py_ssize_t = feature.shape[0]
    centres: double[::1] = np.zeros(n_logits)
    totals: double[::1] = np.full(n_logits, 1e-300)
    agreement: double = 0
    variance: double = 0
    row: Py_ssize_t
    k: Py_ssize_t
    with cython.nogil:
        for row in range(feature.shape[1]):
            for k in range(n_logits):
                centres[k] += weighted[row, n_logits + k] * feature[k, row]
                totals[k] += weighted[row, n_logits + k]
        for k in range(n_logits):
            centres[k] /= totals[k]
        for row in range(feature.shape[1]):
            mean: double = 0
            square: double = 0
            for k in range(n_logits):
                value: double = feature[k, row] - centres[k]
                agreement += weighted[row, k] * value
                mean += probabilities[row, k] * value
                square += probabilities[row, k] * value * value
            variance += squared_weights[row] * (square - mean * mean)
    return agreement / sqrt(variance) if variance > 1e-12 else 0.0
