"""Ranking a column of numbers by sorting plain integers, which NumPy does much faster than rows.

A key has a row's number in its low `row_bits`, and the leading bits of its value above them.
"""

import cython
from cython import double, ulonglong
from cython.cimports.libc.string import memcpy


def pack(numbers: cython.const[double][::1], row_bits: cython.int, keys: ulonglong[::1]) -> None:
    """Fill `keys`. They sort as the numbers do, NaN last, but for numbers that are very close."""
    one: ulonglong = 1
    bits: ulonglong = 0
    number: double
    row: cython.Py_ssize_t
    with cython.nogil:
        for row in range(numbers.shape[0]):
            number = numbers[row] + 0.0  # -0 becomes 0
            memcpy(cython.address(bits), cython.address(number), 8)
            bits ^= (0 - (bits >> 63)) | one << 63
            bits |= 0 - cython.cast(ulonglong, number != number)
            keys[row] = bits >> row_bits << row_bits | row


def rank_values(
    numbers: cython.const[double][::1],
    row_bits: cython.int,
    keys: cython.const[ulonglong][::1],
    ranks: cython.int[::1],
    values: double[::1],
) -> int:
    """From sorted keys, find the distinct `values` and each row's rank among them.

    Returns how many values there are, or -1 if the keys have left some numbers out of order.
    """
    one: ulonglong = 1
    mask: ulonglong = (one << row_bits) - 1
    size: cython.int = 0
    known: cython.Py_ssize_t = keys.shape[0]
    falls: cython.bint = False
    last: double = 0
    number: double
    i: cython.Py_ssize_t
    with cython.nogil:
        for i in range(keys.shape[0]):  # alone in its loop, a scattered read does not stall
            values[i] = numbers[keys[i] & mask] + 0.0
        while known and values[known - 1] != values[known - 1]:
            known -= 1
        for i in range(known):
            number = values[i]
            falls |= (i > 0) & (number < last)
            values[size] = number
            size += (i == 0) | (number != last)
            ranks[keys[i] & mask] = size - 1
            last = number
        for i in range(known, keys.shape[0]):
            ranks[keys[i] & mask] = size
    return -1 if falls else size
