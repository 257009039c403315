"""The different values of a column that has few. For one that has many, these give up early."""

import cython
import numpy as np
from cython import Py_ssize_t, double, ulonglong
from cython.cimports.libc.string import memcmp, memcpy, memset

# A table has 65,536 slots, so that an unsigned short wraps round it, and is at most a quarter full.
_MOST_VALUES = cython.declare(cython.int, 16384)
_MOST_IN_2048 = cython.declare(cython.int, 1925)  # the different ones in 2,048 draws from so many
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


@cython.cclass
class WordNumbers:
    """Numbers 64-bit words in the order in which they come."""

    slots: cython.short[65536]
    seen: ulonglong[16384]
    found: cython.short

    def __init__(self) -> None:
        memset(self.slots, -1, cython.sizeof(self.slots))

    @cython.cfunc
    @cython.inline
    @cython.final
    @cython.nogil
    @cython.exceptval(check=False)
    def number(self, word: ulonglong) -> cython.int:
        """-1 if there are too many words."""
        slot: cython.ushort = slot_of(word)
        probes: cython.int = 0
        while self.slots[slot] >= 0 and self.seen[self.slots[slot]] != word:
            slot += 1
            probes += 1
        if self.slots[slot] < 0:
            if self.found == _MOST_VALUES or probes > _MOST_PROBES:
                return -1
            self.slots[slot], self.seen[self.found] = self.found, word
            self.found += 1
        return self.slots[slot]


def sum_by_number(values: cython.const[double][::1], weights: cython.const[double][::1]):
    """The known values as they come, and the weight of each; or None if there are too many."""
    block: Py_ssize_t
    row: Py_ssize_t
    size: Py_ssize_t
    value: double
    places = cython.declare(cython.int[256])
    numbers: WordNumbers = WordNumbers()
    totals: double[::1] = np.zeros(_MOST_VALUES)
    with cython.nogil:
        for block in range((values.shape[0] + 255) // 256):  # in two steps, as `scatter` explains
            size = min(256, values.shape[0] - 256 * block)
            for row in range(size):
                value = values[256 * block + row] + 0.0  # which makes one of the two zeros
                places[row] = numbers.number(word_at(cython.address(value)))
                if places[row] < 0:
                    with cython.gil:
                        return None
            if block == 7 and numbers.found > _MOST_IN_2048:
                with cython.gil:
                    return None
            for row in range(size):
                totals[places[row]] += weights[256 * block + row]
    distinct = np.frombuffer(cython.cast(cython.p_char, numbers.seen)[: 8 * numbers.found])
    known = distinct == distinct
    return distinct[known], np.asarray(totals)[: numbers.found][known]


def number_objects(objects, places: cython.int[::1]) -> list | None:
    """The different objects of a contiguous array, by identity; None if there are too many."""
    row: Py_ssize_t
    known: cython.int
    place: cython.int
    firsts: Py_ssize_t[::1] = np.empty(_MOST_VALUES, np.intp)
    numbers: WordNumbers = WordNumbers()
    # Cython has no read-only view of objects, and a frame's columns may be read-only.
    address: cython.size_t = objects.ctypes.data
    identities: cython.p_size_t = cython.cast(cython.p_size_t, address)
    with cython.nogil:
        for row in range(places.shape[0]):
            known = numbers.found
            place = numbers.number(identities[row])
            if place < 0:
                with cython.gil:
                    return None
            if place == known:
                firsts[place] = row
            places[row] = place
    return objects[np.asarray(firsts)[: numbers.found]].tolist()


# A text of up to 16 bytes is told from any other by its length and these two words.
Text = cython.struct(head=ulonglong, tail=ulonglong, length=Py_ssize_t, start=cython.p_const_uchar)
Offset = cython.fused_type(cython.int, cython.longlong)
_MASK = cython.declare(cython.uchar[32], [255] * 16 + [0] * 16)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def text_at(start: cython.p_const_uchar, length: Py_ssize_t, room: Py_ssize_t) -> Text:
    """`room` bytes may be read. Masking 16 of them takes no branch on a short text's length."""
    text: Text = Text(0, 0, length, start)
    padded = cython.declare(cython.uchar[16])
    place: Py_ssize_t = 8
    if length > 16:
        text.head, text.tail = word_at(start), word_at(start + length - 8)
        while place < length - 8:
            text.head = mixed(text.head) + word_at(start + place)
            place += 8
    else:
        if room < 16:
            memset(padded, 0, 16)
            if length:
                memcpy(padded, start, length)
            start = padded
        text.head = word_at(start) & word_at(_MASK + 16 - length)
        text.tail = word_at(start + 8) & word_at(_MASK + 24 - length)
    return text


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def same(a: cython.pointer[Text], b: cython.pointer[Text]) -> cython.bint:
    if a.head != b.head or a.tail != b.tail or a.length != b.length:
        return False
    return a.length <= 16 or memcmp(a.start, b.start, a.length) == 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def first_slot(text: Text) -> cython.ushort:
    """Quicker than `slot_of`, since neither product waits for the other."""
    other: ulonglong = 0xBF58476D1CE4E5B9
    return cython.cast(
        cython.ushort, (text.head * _MIXER + (text.tail + text.length) * other) >> 48
    )


@cython.cclass
class TextNumbers:
    """Numbers texts in the order in which they come. It points into them, so they must be kept."""

    slots: cython.short[65536]
    seen: cython.pointer[Text]
    room: object  # for `seen`; an array in the class would be filled with zeros first
    found: cython.short

    def __init__(self) -> None:
        self.room = np.empty(_MOST_VALUES * cython.sizeof(Text), np.uint8)
        room: cython.uchar[::1] = self.room
        self.seen = cython.cast(cython.pointer[Text], cython.address(room[0]))
        memset(self.slots, -1, cython.sizeof(self.slots))

    def texts(self) -> tuple:
        """Those that have come, as Arrow holds them: their offsets, and their bytes."""
        code: cython.int
        offsets: cython.longlong[::1] = np.zeros(self.found + 1, np.longlong)
        for code in range(self.found):
            offsets[code + 1] = offsets[code] + self.seen[code].length
        data = bytearray(offsets[self.found])
        into: cython.p_char = data
        for code in range(self.found):
            if self.seen[code].length:
                memcpy(into + offsets[code], self.seen[code].start, self.seen[code].length)
        return np.asarray(offsets), data

    def number(
        self,
        data: cython.const[cython.uchar][::1],
        offsets: cython.const[Offset][::1],
        places: cython.int[::1],
    ) -> bool:
        """Fill the `places` that are not negative. Returns False if there are too many texts."""
        row: Py_ssize_t
        start: Py_ssize_t
        length: Py_ssize_t
        place: cython.int = 0
        first: cython.p_const_uchar = cython.address(data[0]) if data.shape[0] else cython.NULL
        with cython.nogil:
            for row in range(places.shape[0]):
                if places[row] >= 0:
                    start = offsets[row]
                    length = offsets[row + 1] - start
                    places[row] = place = self.place_of(
                        first + start, length, data.shape[0] - start
                    )
                    if place < 0:
                        break
        return place >= 0

    def number_views(
        self,
        views: cython.const[cython.int][:, ::1],
        addresses: cython.const[cython.size_t][::1],
        places: cython.int[::1],
    ) -> bool:
        """`number`, for Arrow's string views into the buffers at `addresses`.

        A view is a length, then a text of up to 12 bytes, or else its start, buffer and offset.
        """
        row: Py_ssize_t
        room: Py_ssize_t
        start: cython.p_const_uchar
        place: cython.int = 0
        with cython.nogil:
            for row in range(places.shape[0]):
                if places[row] >= 0:
                    start = cython.cast(cython.p_const_uchar, cython.address(views[row, 1]))
                    room = 16 * (places.shape[0] - row) - 4
                    if views[row, 0] > 12:
                        start = cython.cast(cython.p_const_uchar, addresses[views[row, 2]])
                        start, room = start + views[row, 3], views[row, 0]
                    places[row] = place = self.place_of(start, views[row, 0], room)
                    if place < 0:
                        break
        return place >= 0

    @cython.cfunc
    @cython.inline
    @cython.final
    @cython.nogil
    @cython.exceptval(check=False)
    def place_of(
        self, start: cython.p_const_uchar, length: Py_ssize_t, room: Py_ssize_t
    ) -> cython.int:
        """-1 if there are too many texts. A short one is nearly always in its first slot."""
        text: Text
        place: cython.int
        if length <= 16 <= room:
            text = text_at(start, length, room)
            place = self.slots[first_slot(text)]
            if place >= 0 and same(cython.address(text), self.seen + place):
                return place
        return self.search(start, length, room)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def search(
        self, start: cython.p_const_uchar, length: Py_ssize_t, room: Py_ssize_t
    ) -> cython.int:
        text: Text = text_at(start, length, room)
        slot: cython.ushort = first_slot(text)
        probes: cython.int = 0
        while self.slots[slot] >= 0:
            if same(self.seen + self.slots[slot], cython.address(text)):
                return self.slots[slot]
            slot += 1
            probes += 1
        if self.found == _MOST_VALUES or probes > _MOST_PROBES:
            return -1
        self.slots[slot], self.seen[self.found] = self.found, text
        self.found += 1
        return self.slots[slot]
