"""The different values of a column that has few. For one that has many, these give up early."""

import cython
import numpy as np
from cython import Py_ssize_t, double, ulonglong
from cython.cimports.libc.string import memcmp, memcpy, memset

# A table has 65,536 slots, so that an unsigned short wraps round it, and is at most a quarter full.
_MOST_VALUES = cython.declare(cython.int, 16384)
_MOST_PROBES = cython.declare(cython.int, 64)  # so that no choice of values can make it slow
_MIXER = cython.declare(ulonglong, 0x9E3779B97F4A7C15)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def word_at(place: cython.p_const_void) -> ulonglong:
    word: ulonglong = 0
    memcpy(cython.address(word), place, 8)
    return word


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def mixed(word: ulonglong) -> ulonglong:
    return (word ^ (word >> 32)) * _MIXER


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def slot_of(word: ulonglong) -> cython.ushort:
    return cython.cast(cython.ushort, mixed(word) >> 48)


def sum_by_number(values: cython.const[double][::1], weights: cython.const[double][::1]):
    """The known values as they come, and the weight of each; or None if there are too many."""
    row: Py_ssize_t
    slot: cython.ushort
    probes: cython.int
    value: double
    found: cython.short = 0
    slots: cython.short[::1] = np.full(65536, -1, np.short)
    distinct: double[::1] = np.empty(_MOST_VALUES)
    totals: double[::1] = np.empty(_MOST_VALUES)
    with cython.nogil:
        for row in range(values.shape[0]):
            value = values[row] + 0.0  # which makes one of the two zeros
            if value != value:
                continue
            slot = slot_of(word_at(cython.address(value)))
            probes = 0
            while slots[slot] >= 0 and distinct[slots[slot]] != value:
                slot += 1
                probes += 1
            if slots[slot] < 0:
                if found == _MOST_VALUES or probes > _MOST_PROBES:
                    with cython.gil:
                        return None
                slots[slot], distinct[found], totals[found] = found, value, 0
                found += 1
            totals[slots[slot]] += weights[row]
    return np.array(distinct[:found]), np.array(totals[:found])


# A text of up to 16 bytes is told from any other by its length and these two words.
Text = cython.struct(head=ulonglong, tail=ulonglong, length=Py_ssize_t, start=cython.p_const_uchar)
Offset = cython.fused_type(cython.int, cython.longlong)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def text_at(start: cython.p_const_uchar, length: Py_ssize_t) -> Text:
    text: Text = Text(0, 0, length, start)
    first: cython.uint = 0
    last: cython.uint = 0
    place: Py_ssize_t = 8
    if length >= 8:
        text.head, text.tail = word_at(start), word_at(start + length - 8)
        while place < length - 8:
            text.head = mixed(text.head) + word_at(start + place)
            place += 8
    elif length >= 4:
        memcpy(cython.address(first), start, 4)
        memcpy(cython.address(last), start + length - 4, 4)
        text.head, text.tail = first, last
    elif length:
        text.head = start[0] | start[length >> 1] << 8 | start[length - 1] << 16
    return text


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def same(a: cython.pointer[Text], b: cython.pointer[Text]) -> cython.bint:
    if a.head != b.head or a.tail != b.tail or a.length != b.length:
        return False
    return a.length <= 16 or memcmp(a.start, b.start, a.length) == 0


@cython.cclass
class TextNumbers:
    """Numbers texts in the order in which they come. It points into them, so they must be kept."""

    slots: cython.short[65536]
    seen: Text[16384]
    found: cython.short

    def __init__(self) -> None:
        memset(self.slots, -1, cython.sizeof(self.slots))

    def texts(self) -> list[str]:
        """Those that have come."""
        code: cython.int
        return [
            self.seen[code].start[: self.seen[code].length].decode() for code in range(self.found)
        ]

    def number(
        self,
        data: cython.const[cython.uchar][::1],
        offsets: cython.const[Offset][::1],
        places: cython.int[::1],
    ) -> bool:
        """Fill the `places` that are not negative. Returns False if there are too many texts."""
        row: Py_ssize_t
        slot: cython.ushort
        probes: cython.int
        text: Text
        slots: cython.p_short = self.slots
        first: cython.p_const_uchar = cython.address(data[0]) if data.shape[0] else cython.NULL
        with cython.nogil:
            for row in range(places.shape[0]):
                if places[row] < 0:
                    continue
                text = text_at(first + offsets[row], offsets[row + 1] - offsets[row])
                slot = slot_of(mixed(text.head) + text.tail + text.length)
                probes = 0
                while slots[slot] >= 0 and not same(self.seen + slots[slot], cython.address(text)):
                    slot += 1
                    probes += 1
                if slots[slot] < 0:
                    if self.found == _MOST_VALUES or probes > _MOST_PROBES:
                        with cython.gil:
                            return False
                    slots[slot], self.seen[self.found] = self.found, text
                    self.found += 1
                places[row] = slots[slot]
        return True
