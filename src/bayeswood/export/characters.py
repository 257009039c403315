"""What the token rule needs of Unicode, for a back end whose own tables may be older or absent."""

import unicodedata
from functools import cache
from itertools import chain, groupby

# Outside these there are only unassigned and private code points.
_ASSIGNED = (range(0x34000), range(0xE0000, 0xE0200))
SPACES = "".join(letter for letter in map(chr, range(0x3001)) if letter.isspace())
LETTER, MARK, SIGN = 1, 2, 3  # any other character, 0, only separates
_KINDS = {"L": LETTER, "N": LETTER, "M": MARK, "P": SIGN, "S": SIGN}


@cache
def kind_runs() -> list[tuple[int, int]]:
    """The first code point of each run of one kind, and that kind."""
    runs = groupby(chain(*_ASSIGNED), lambda c: _KINDS.get(unicodedata.category(chr(c))[0], 0))
    return [(next(points), kind) for kind, points in runs]


@cache
def lower_cases() -> dict[int, int]:
    """Each code point that the rule changes, and what it becomes."""
    lowered = ((point, ord(chr(point).lower()[0])) for point in _ASSIGNED[0])
    return {point: lower for point, lower in lowered if lower != point} | {ord("ς"): ord("σ")}


@cache
def combining_classes() -> dict[int, int]:
    """Those that are not 0."""
    return {point: own for point in _ASSIGNED[0] if (own := unicodedata.combining(chr(point)))}


@cache
def decompositions() -> list[tuple[int, int, int, bool]]:
    """Each code point that has parts: its first, its second or 0, and whether NFC rejoins them."""
    found = []
    for letter in map(chr, _ASSIGNED[0]):
        parts = unicodedata.decomposition(letter)
        if parts and not parts.startswith("<") and not "가" <= letter <= "힣":
            first, second, *_ = (int(part, 16) for part in (*parts.split(), "0"))
            found.append((ord(letter), first, second, unicodedata.is_normalized("NFC", letter)))
    return found
