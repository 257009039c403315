"""Single-precision numbers as the decimals that they are printed as."""

import cython
import numpy as np
from cython import Py_ssize_t, double
from cython.cimports.libc.math import fabs
from cython.cimports.libc.string import memcpy

# Between these sizes every power of ten that is needed is exact, so one division rounds correctly.
LEAST, GREATEST = 1e-13, 1e22
# By binary exponent, the power that keeps six digits at most. So few never name two numbers.
_FIRST_POWERS = (5 - np.floor((np.arange(256) - 126) * np.log10(2))).astype(np.int32)


def widen(values: cython.const[cython.float][::1], out: double[::1]) -> Py_ssize_t:
    """Each value's shortest decimal. Those of other sizes are only copied, and are counted."""
    row: Py_ssize_t
    left: Py_ssize_t = 0
    power: cython.int
    first: cython.int
    bits: cython.uint = 0
    whole: double = 1.5 * 2.0**52  # adding it and taking it away rounds to a whole number
    value: double
    decimal: double
    least: double = LEAST
    greatest: double = GREATEST
    tens = cython.declare(double[23])
    firsts: cython.const[cython.int][::1] = _FIRST_POWERS
    with cython.nogil:
        tens[0] = 1
        for power in range(1, 23):
            tens[power] = 10 * tens[power - 1]
        for row in range(values.shape[0]):
            value = values[row]
            out[row] = value
            if not least <= fabs(value) < greatest:
                left += value != 0 and value - value == 0
                continue
            memcpy(cython.address(bits), cython.address(values[row]), 4)
            first = firsts[(bits >> 23) & 255]
            for power in range(first, min(first + 5, 23)):
                if power >= 0:
                    decimal = (value * tens[power] + whole - whole) / tens[power]
                else:
                    decimal = (value / tens[-power] + whole - whole) * tens[-power]
                if cython.cast(cython.float, decimal) == values[row]:
                    out[row] = decimal
                    break
    return left
