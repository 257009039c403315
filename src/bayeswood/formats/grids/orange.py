"""The headers of Orange: types and roles in two more lines, or as letters before each name."""

import re
from typing import Any, NamedTuple

from bayeswood.cells.numbers import is_number
from bayeswood.formats.grids.body import Row

_TYPES = {"continuous": "C", "discrete": "D", "string": "S", "text": "S", "time": "T"}
_TYPES |= {letter.lower(): letter for letter in _TYPES.values()}
_ROLES = {"class": "c", "meta": "m", "ignore": "i", "weight": "w"}
_ROLES |= {letter: letter for letter in _ROLES.values()}
_FLAGGED = re.compile(r"([cmiw][CDST]?|[CDST][cmiw]?)#(\S.*)")


class Declaration(NamedTuple):
    """The names, Orange's letters for each column, and the last line of the header."""

    names: list[str]
    letters: list[str]
    end: int

    def roles(self, names: list[str], target: str | None) -> dict[str, Any]:
        """As fields of `Raw`, for the columns under their final `names`."""
        own = {n: set(letters) for n, letters in zip(names, self.letters, strict=False)}
        own.pop(target or "", None)
        return {
            "nominal": tuple(n for n in own if "D" in own[n] and own[n].isdisjoint("miwc")),
            "unusable": tuple(n for n in own if not own[n].isdisjoint("miS")),
            "weight": next((n for n in own if "w" in own[n]), None),
        }


def declaration_in(line: int, names: list[str], below: list[Row]) -> Declaration | None:
    """What the header in this line declares, if it is Orange's."""
    flagged = [_FLAGGED.fullmatch(name.strip()) for name in names]
    if sum(map(bool, flagged)) > 1 or any(m and len(m[1]) > 1 for m in flagged):
        bare = [m[2] if m else name for m, name in zip(flagged, names, strict=True)]
        return Declaration(bare, [m[1] if m else "" for m in flagged], line)
    rows = dict(below[:2])
    if len(below) < 2:
        return None
    types, roles = ([cell.strip() for cell in rows.get(line + n, [])] for n in (1, 2))
    words = [[word for word in cell.split() if "=" not in word] for cell in roles]
    are_types = all(text in _TYPES or not text or " " in text for text in types)
    if not (are_types and any(map(_TYPES.get, types)) and len(types) <= len(names)):
        return None
    if not all(word in _ROLES for own in words for word in own):
        return None
    # Single letters may be data, unless they head numbers or leave most roles blank.
    first = next((cells for at, cells in below if at > line + 2), [])
    is_spelt = any(text in _TYPES and len(text) > 1 for text in types) and (
        any(words) or {"continuous", "discrete"}.issuperset(types)
    )
    heads_numbers = any(a in _TYPES and is_number(b) for a, b in zip(types, first, strict=False))
    if not (
        is_spelt or "class" in roles or heads_numbers or sum(map(bool, words)) == 1 < len(names) - 1
    ):
        return None
    types += [""] * (len(names) - len(types))
    words += [[]] * (len(names) - len(words))
    letters = [
        _TYPES.get(text, "D" if text else "") + "".join(map(_ROLES.__getitem__, own))
        for text, own in zip(types, words, strict=False)
    ]
    return Declaration(names, letters, line + 2)
