"""Single-precision numbers as the decimals that they are printed as."""

import cython
from cython import Py_ssize_t, double
from cython.cimports.libc.math import fabs, floor, frexp, rint

# Between these sizes every power of ten that is needed is exact, so one division rounds correctly.
LEAST, GREATEST = 1e-13, 1e22


def widen(values: cython.const[cython.float][::1], out: double[::1]) -> Py_ssize_t:
    """Each value's shortest decimal. Those of other sizes are only copied, and are counted."""
    row: Py_ssize_t
    left: Py_ssize_t = 0
    power: cython.int
    first: cython.int
    exponent: cython.int = 0
    value: double
    decimal: double
    least: double = LEAST
    greatest: double = GREATEST
    tens = cython.declare(double[23])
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
            frexp(value, cython.address(exponent))
            # Decimals of six digits lie further apart than these numbers, and nine always do.
            first = 5 - cython.cast(cython.int, floor(exponent * 0.30102999566398120))
            for power in range(first, min(first + 5, 23)):
                if power >= 0:
                    decimal = rint(value * tens[power]) / tens[power]
                else:
                    decimal = rint(value / tens[-power]) * tens[-power]
                if cython.cast(cython.float, decimal) == values[row]:
                    out[row] = decimal
                    break
    return left
