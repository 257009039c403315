"""Random numbers that are found by their place: SplitMix64 (Steele, Lea and Flood, 2014)."""

import cython
from cython import double, ulonglong


def fill_draws(
    keys: cython.const[cython.Py_ssize_t][::1], start: ulonglong, draws: double[::1]
) -> None:
    """For each key, the output at that place after the state `start`, from 0 up to 1."""
    step: ulonglong = 0x9E3779B97F4A7C15
    first: ulonglong = 0xBF58476D1CE4E5B9
    second: ulonglong = 0x94D049BB133111EB
    unit: double = 2.0**-53
    state: ulonglong
    row: cython.Py_ssize_t
    with cython.nogil:
        for row in range(keys.shape[0]):
            state = (cython.cast(ulonglong, keys[row]) + 1) * step + start
            state = (state ^ (state >> 30)) * first
            state = (state ^ (state >> 27)) * second
            draws[row] = cython.cast(cython.longlong, (state ^ (state >> 31)) >> 11) * unit
