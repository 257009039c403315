"""The product of tables of logarithms, with some axes summed or maximised out."""

import cython
import numpy as np
from cython import Py_ssize_t, double
from cython.cimports.libc.math import INFINITY, exp, log
from cython.cimports.libc.stdlib import calloc, free

from cython.cimports.cpython.buffer import (  # isort: skip
    PyBUF_STRIDES,
    PyBuffer_Release,
    PyObject_GetBuffer,
)


def contract(factors: list, kept: tuple, maximise: cython.bint):
    """The table over the names `kept`, each of which is in some factor's scope.

    A factor has a `scope` of distinct names and a float64 `log_table`, of any layout. The product
    is never stored, so only the result takes memory.
    """
    axes: dict = {name: axis for axis, name in enumerate(kept)}
    for factor in factors:
        for name in factor.scope:
            if name not in axes:
                axes[name] = len(axes)
    n_factors: Py_ssize_t = len(factors)
    n_axes: Py_ssize_t = len(axes)
    n_kept: Py_ssize_t = len(kept)
    place: Py_ssize_t
    own: Py_ssize_t
    axis: Py_ssize_t
    view = cython.declare(cython.Py_buffer)
    sizes: cython.p_Py_ssize_t = cython.cast(
        cython.p_Py_ssize_t,
        calloc((n_axes + 1) * (n_factors + 2), cython.sizeof(Py_ssize_t)),
    )
    cells: cython.pp_char = cython.cast(
        cython.pp_char, calloc(n_factors + 1, cython.sizeof(cython.p_char))
    )
    try:
        if not sizes or not cells:
            raise MemoryError
        strides: cython.p_Py_ssize_t = sizes + 2 * (n_axes + 1)
        for place in range(n_factors):
            scope: tuple = factors[place].scope
            # The factor keeps its table alive after the view is released.
            PyObject_GetBuffer(factors[place].log_table, cython.address(view), PyBUF_STRIDES)
            cells[place] = cython.cast(cython.p_char, view.buf)
            for own in range(view.ndim):
                axis = axes[scope[own]]
                sizes[axis] = view.shape[own]
                strides[axis * n_factors + place] = view.strides[own]
            PyBuffer_Release(cython.address(view))
        result = np.empty([sizes[axis] for axis in range(n_kept)])
        PyObject_GetBuffer(result, cython.address(view), PyBUF_STRIDES)
        with cython.nogil:
            fill(
                cython.cast(cython.p_double, view.buf),
                cells,
                n_factors,
                sizes,
                strides,
                n_axes,
                n_kept,
                maximise,
            )
        PyBuffer_Release(cython.address(view))
        return result
    finally:
        free(sizes)
        free(cells)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def fill(
    out: cython.p_double,
    cells: cython.pp_char,
    n_factors: Py_ssize_t,
    sizes: cython.p_Py_ssize_t,
    strides: cython.p_Py_ssize_t,
    n_axes: Py_ssize_t,
    n_kept: Py_ssize_t,
    maximise: cython.bint,
) -> cython.void:
    """Walk all combinations like an odometer, whose digits follow `sizes` and start as zeros."""
    digits: cython.p_Py_ssize_t = sizes + n_axes + 1
    place: Py_ssize_t
    axis: Py_ssize_t
    value: double
    top: double = -INFINITY
    total: double = 1  # the sum so far, as a multiple of exp(top)
    while True:
        value = 0
        for place in range(n_factors):
            value += cython.cast(cython.p_double, cells[place])[0]
        if maximise or top == -INFINITY:
            top = max(top, value)
        elif value > top:
            total = total * exp(top - value) + 1
            top = value
        elif value > -INFINITY:
            total += exp(value - top)
        axis = n_axes - 1
        while axis >= 0 and digits[axis] == sizes[axis] - 1:
            for place in range(n_factors):
                cells[place] -= strides[axis * n_factors + place] * digits[axis]
            digits[axis] = 0
            axis -= 1
        if axis < n_kept:
            out[0] = top if total == 1 else top + log(total)
            out += 1
            top, total = -INFINITY, 1
            if axis < 0:
                return
        digits[axis] += 1
        for place in range(n_factors):
            cells[place] += strides[axis * n_factors + place]
