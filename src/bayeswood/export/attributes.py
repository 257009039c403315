"""How an export turns a raw value into a code or a number: `data.values`, as tables."""

from contextlib import suppress
from typing import Literal, NamedTuple

from bayeswood.data.schema import Column
from bayeswood.data.values import LevelFinder

EXACT_INTEGERS = 2**53  # past this a double cannot tell neighbours apart, so they go as text


class Attribute(NamedTuple):
    """Of the kind `levels`, a value gets its code from `texts` or else, as a number, `numbers`."""

    column: Column
    kind: Literal["levels", "bins", "number"]
    texts: dict[str, int]
    numbers: dict[float, int]


def attribute_of(column: Column) -> Attribute:
    """The library's own finder gives each code, so that the two cannot differ."""
    if column.levels is None:
        return Attribute(column, "bins" if column.is_coded else "number", {}, {})
    finder = LevelFinder(column.levels)
    texts: dict[str, int] = {}
    numbers: dict[float, int] = {}
    for code, level in enumerate(column.levels):
        if isinstance(level, str) or abs(level) >= EXACT_INTEGERS:
            texts[str(level)] = code
        with suppress(ValueError, OverflowError):
            number = float({"true": 1, "false": 0}.get(str(level).lower(), level))
            if abs(number) < float("inf") and (found := finder.find(number)) is not None:
                numbers[number] = found
    return Attribute(column, "levels", texts, numbers)
