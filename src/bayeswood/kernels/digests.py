"""The hashes that a table's digest adds up. `bayeswood.models.saving.digest` says what it is."""

import cython
from cython import Py_ssize_t, double, uint
from cython.cimports.libc.string import memcpy

GAP = 2**32 - 1


def fill_bits(values: cython.const[double][::1], bits: uint[::1]) -> None:
    """The bits of each number in single precision, or `GAP` where that is not finite."""
    row: Py_ssize_t
    short: cython.float
    own: uint = 0
    exponent: uint = 0x7F800000
    with cython.nogil:
        for row in range(values.shape[0]):
            short = cython.cast(cython.float, values[row])
            memcpy(cython.address(own), cython.address(short), 4)
            own &= 0 - cython.cast(uint, own << 1 != 0)  # one pattern for the two zeros
            bits[row] = own | (0 - cython.cast(uint, own & exponent == exponent))


def sum_of_hashes(
    bits: cython.const[uint][::1],
    labels: cython.const[cython.int][::1],
    class_bits: cython.const[uint][::1],
) -> int:
    """Over the rows, a hash of 16 bits of each one's value and class. The sum wraps round."""
    row: Py_ssize_t
    own: uint
    total: uint = 0
    first: uint = 0x85EBCA6B  # MurmurHash3's factors
    second: uint = 0xC2B2AE35
    with cython.nogil:
        for row in range(bits.shape[0]):
            own = bits[row] + class_bits[labels[row]]
            own = (own ^ own >> 15) * first
            own = (own ^ own >> 15) * second
            total += own >> 16
    return total
