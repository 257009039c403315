"""The tokeniser: from texts to numbered tokens, and from those to sets of words and pairs.

`cells/words.py` states the rule. Numbers follow the order of first appearance, never a hash.
"""

import unicodedata

import cython
import numpy as np
from cython import Py_ssize_t, uint, ulonglong
from cython.cimports.bayeswood.kernels.buffers import Buffer
from cython.cimports.cpython.unicode import (
    PyUnicode_DATA,
    PyUnicode_FromKindAndData,
    PyUnicode_KIND,
)
from cython.cimports.libc.string import memset

_MIXER = cython.declare(ulonglong, 0x9E3779B97F4A7C15)
# It differs in each process, so that no choice of words can make a table slow.
_SEED = cython.declare(ulonglong, hash("tokens") % 2**64)
_LONG = cython.declare(ulonglong, 0x8000000000000000)
_GAP = cython.declare(uint, 1)
_LETTER = cython.declare(uint, 2)
_MARK = cython.declare(uint, 3)
_SIGN = cython.declare(uint, 4)
# Each character's lower case, and its class in the last three bits. 0 until it is first met.
_CHARACTERS = cython.declare(uint[0x110000])

Text = cython.struct(data=cython.p_void, length=Py_ssize_t, width=cython.int)
Slot = cython.struct(key=ulonglong, number=Py_ssize_t)  # numbers start at 1, and 0 is empty


@cython.cfunc
@cython.with_gil
def classified(code: uint) -> uint:
    character = chr(code)
    group = unicodedata.category(character)[0]
    lower: uint = ord(character.lower()[0].replace("ς", "σ"))
    kind: uint = {"L": _LETTER, "N": _LETTER, "M": _MARK, "P": _SIGN, "S": _SIGN}.get(group, _GAP)
    _CHARACTERS[code] = lower << 3 | kind
    return _CHARACTERS[code]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def character_at(text: Text, place: Py_ssize_t) -> uint:
    if text.width == 1:
        return cython.cast(cython.p_uchar, text.data)[place]
    if text.width == 2:
        return cython.cast(cython.p_ushort, text.data)[place]
    return cython.cast(cython.p_uint, text.data)[place]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def mixed(word: ulonglong) -> ulonglong:
    word *= _MIXER
    return word ^ (word >> 32)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def home_of(key: ulonglong) -> ulonglong:
    return mixed(mixed(key ^ _SEED))


@cython.cfunc
def located(texts: list) -> Buffer:
    """Where the characters of each text are. They stay there while the list lives."""
    found: Buffer = Buffer()
    found.reserve(len(texts) * cython.sizeof(Text))
    into = cython.cast(cython.pointer[Text], found.data)
    row: Py_ssize_t
    text: str
    for row in range(len(texts)):
        text = texts[row]
        into[row].length = len(text)
        into[row].data, into[row].width = PyUnicode_DATA(text), PyUnicode_KIND(text)
    return found


def hash_texts(texts: list, hashes: ulonglong[::1]) -> None:
    """A hash of each text, the same in every process."""
    places: Buffer = located(texts)
    each = cython.cast(cython.pointer[Text], places.data)
    row: Py_ssize_t
    place: Py_ssize_t
    total: ulonglong
    with cython.nogil:
        for row in range(hashes.shape[0]):
            total = 1
            for place in range(each[row].length):
                total = mixed(total + character_at(each[row], place))
            hashes[row] = total


@cython.final
@cython.cclass
class KeyNumbers:
    """Numbers 64-bit keys in the order in which they come."""

    table: Buffer
    listed: Buffer
    mask: ulonglong
    size: Py_ssize_t

    def __init__(self, keys: cython.const[ulonglong][::1] = None) -> None:
        self.table, self.listed, self.mask = Buffer(), Buffer(), 255
        self.table.extend(256 * cython.sizeof(Slot))
        place: Py_ssize_t
        for place in range(0 if keys is None else keys.shape[0]):
            self.number(keys[place], True)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def slot(self, key: ulonglong) -> cython.pointer[Slot]:
        slots = cython.cast(cython.pointer[Slot], self.table.data)
        place: ulonglong = home_of(key) & self.mask
        while slots[place].number and slots[place].key != key:
            place = (place + 1) & self.mask
        return slots + place

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-2, check=False)
    def number(self, key: ulonglong, grows: cython.bint) -> cython.int:
        """-1 for a new key, unless the table `grows`."""
        found = self.slot(key)
        if found.number or not grows:
            return found.number - 1
        self.listed.reserve(8)
        cython.cast(cython.p_ulonglong, self.listed.data)[self.size] = key
        self.size += 1
        found.key, found.number = key, self.size
        if cython.cast(ulonglong, 2 * self.size) > self.mask:
            self.enlarge()
        return self.size - 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def enlarge(self) -> cython.int:
        self.mask, self.table.used = 2 * self.mask + 1, 0
        self.table.extend((self.mask + 1) * cython.sizeof(Slot))
        keys = cython.cast(cython.p_ulonglong, self.listed.data)
        place: Py_ssize_t
        for place in range(self.size):
            found = self.slot(keys[place])
            found.key, found.number = keys[place], place + 1
        return 0

    def keys(self):
        return self.listed.as_array(np.uint64)

    def word_sets(
        self,
        starts: cython.const[Py_ssize_t][::1],
        tokens: cython.const[cython.int][::1],
        grows: cython.bint,
    ):
        """Each row's different words, as starts and numbers. A token of -1 is in no word.

        A token's key is its number times 2**32. A pair's adds 1 and the second token's number.
        """
        row: Py_ssize_t
        place: Py_ssize_t
        count: Py_ssize_t = 0
        key: ulonglong
        word: cython.int
        mask: uint
        at: uint
        is_pair: cython.int
        met: cython.p_int
        room: Buffer = Buffer()
        found = np.empty(2 * tokens.shape[0], np.int32)
        words: cython.int[::1] = found
        ends: Py_ssize_t[::1] = np.zeros(starts.shape[0], np.intp)
        with cython.nogil:
            for row in range(starts.shape[0] - 1):
                mask = 63
                while mask < 6 * (starts[row + 1] - starts[row]):
                    mask = 2 * mask + 1
                room.used = 0
                room.reserve(4 * (mask + 1))
                met = cython.cast(cython.p_int, room.data)
                memset(met, -1, room.used)
                # With no branch between them, these reads all wait for memory at once.
                slots = cython.cast(cython.pointer[Slot], self.table.data)
                for place in range(starts[row], starts[row + 1] - 1):
                    key = (cython.cast(ulonglong, tokens[place]) << 32) + tokens[place + 1] + 1
                    ends[row + 1] += slots[home_of(key) & self.mask].number
                for place in range(starts[row], starts[row + 1]):
                    if tokens[place] < 0:
                        continue
                    key = cython.cast(ulonglong, tokens[place]) << 32
                    for is_pair in range(2):
                        if is_pair:
                            if place + 1 == starts[row + 1] or tokens[place + 1] < 0:
                                break
                            key += tokens[place + 1] + 1
                        word = self.number(key, grows)
                        at = mixed(word ^ _SEED) & mask
                        while met[at] >= 0 and met[at] != word:
                            at = (at + 1) & mask
                        if word >= 0 and met[at] < 0:
                            met[at] = words[count] = word
                            count += 1
                ends[row + 1] = count
        return np.asarray(ends), found[:count]


@cython.final
@cython.cclass
class TokenNumbers:
    """Numbers tokens in the order in which they come. Threads may share one that does not grow."""

    hashes: KeyNumbers
    characters: Buffer
    ends: Buffer

    def __init__(self) -> None:
        self.hashes, self.characters, self.ends = KeyNumbers(), Buffer(), Buffer()
        self.ends.extend(cython.sizeof(Py_ssize_t))

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-2, check=False)
    def number(
        self, token: cython.p_uint, length: Py_ssize_t, key: ulonglong, grows: cython.bint
    ) -> cython.int:
        """`key` is the token itself, seven bits to a character, or `_LONG` if that does not fit."""
        place: Py_ssize_t
        differ: uint
        stored: cython.p_uint
        if key == _LONG:
            key = _SEED
            for place in range(length):
                key = mixed(key + token[place])
            key = _LONG | key >> 2
        while True:
            known: Py_ssize_t = self.hashes.size
            found: cython.int = self.hashes.number(key, grows)
            if found < 0 or (key < _LONG and found != known):
                return found
            if found == known:
                self.characters.reserve(4 * length)
                self.ends.reserve(cython.sizeof(Py_ssize_t))
            ends = cython.cast(cython.pointer[Py_ssize_t], self.ends.data)
            stored = cython.cast(cython.p_uint, self.characters.data) + ends[found]
            if found == known:
                ends[found + 1] = ends[found] + length
                for place in range(length):
                    stored[place] = token[place]
                return found
            if ends[found + 1] - ends[found] == length:
                differ = 0
                for place in range(length):
                    differ |= stored[place] ^ token[place]
                if not differ:
                    return found
            key += 1  # another token has this hash

    def tokens(self, texts: list, grows: cython.bint):
        """Each text's tokens, as starts and numbers. A new one is -1, unless the table `grows`."""
        places: Buffer = located(texts)
        each = cython.cast(cython.pointer[Text], places.data)
        found: Buffer = Buffer()
        room: Buffer = Buffer()
        starts: Py_ssize_t[::1] = np.zeros(len(texts) + 1, np.intp)
        row: Py_ssize_t
        place: Py_ssize_t
        length: Py_ssize_t
        count: Py_ssize_t = 0
        code: uint
        entry: uint
        kind: uint
        bits: uint
        key: ulonglong
        text: Text
        with cython.nogil:
            for row in range(starts.shape[0] - 1):
                text, room.used = each[row], 0
                room.reserve(4 * text.length)
                found.reserve(4 * text.length)
                token = cython.cast(cython.p_uint, room.data)
                into = cython.cast(cython.p_int, found.data)
                length, key, bits = 0, 0, 0
                for place in range(text.length + 1):
                    code = character_at(text, place) if place < text.length else 32
                    entry = _CHARACTERS[code]
                    if not entry:
                        entry = classified(code)
                    code, kind = entry >> 3, entry & 7
                    if kind == _LETTER or (kind == _MARK and length):
                        token[length], key, bits = code, key << 7 | code, bits | code
                        length += 1
                        continue
                    if length:
                        key = key if length <= 9 and bits < 128 else _LONG
                        into[count] = self.number(token, length, key, grows)
                        count += 1
                        length, key, bits = 0, 0, 0
                    if kind == _SIGN:
                        token[0] = code
                        into[count] = self.number(token, 1, code if code < 128 else _LONG, grows)
                        count += 1
                starts[row + 1], found.used = count, 4 * count
        return np.asarray(starts), found.as_array(np.int32)

    def spellings(self) -> list:
        """The tokens, in the order of their numbers."""
        ends = cython.cast(cython.pointer[Py_ssize_t], self.ends.data)
        stored = cython.cast(cython.p_uint, self.characters.data)
        found = []
        place: Py_ssize_t
        for place in range(self.hashes.size):
            length: Py_ssize_t = ends[place + 1] - ends[place]
            found.append(PyUnicode_FromKindAndData(4, stored + ends[place], length))
        return found
