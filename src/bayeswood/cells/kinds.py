"""Deciding what a column of text holds, from its distinct texts alone.

A number or a date can be read in two *ways*: way 0 has a decimal point, or the day first; way 1
has a decimal comma, or the month first.
"""

import re
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import numpy as np

from bayeswood.base.arrays import Floats, Mask
from bayeswood.cells.clock import clock_readings
from bayeswood.cells.dates import date_readings
from bayeswood.cells.numbers import number_readings

TextKind = Literal["number", "date", "time", "text"]
FEW_VALUES = 10  # so few numbers beside a word may well be categories, as in 0, 1, 2, 3+
_FEW_WORDS = 5
_FIRST_LOOK = 100
_READINGS = {"number": number_readings, "date": date_readings, "time": clock_readings}
_OPTION = r"(?:1?[1-9]|[12]0|0|77|88|9[6-9])"  # the last are for "none" and "other"
_OPTIONS = re.compile(rf"{_OPTION}(?:,{_OPTION})*")
_INFINITE = re.compile(r"(?i)[+-]?(?:inf(?:inity)?|∞)")
_MINUTES_AND_SECONDS = re.compile(r"(?:2[5-9]|[3-5][0-9]):[0-9]{2}")
_LIKE_A_CODE = re.compile(r"^(?:0[0-9]+|[0-9]{16,})$", re.MULTILINE)


class ParsedTexts(NamedTuple):
    """A column's kind, and each text's two readings as that kind, shape (texts, 2)."""

    kind: TextKind
    readings: Floats
    like_codes: bool = False  # some have zeros in front, or more digits than a float holds

    @property
    def strays(self) -> Mask:
        """The texts that cannot be read."""
        return np.isnan(self.readings[:, 0]) & np.isnan(self.readings[:, 1])

    @property
    def ambiguous(self) -> Mask:
        """The texts whose two readings differ."""
        first, second = self.readings.T
        return (first < second) | (first > second)

    @property
    def ways(self) -> set[int]:
        """Each way that is the only one in which some text can be read."""
        unread = np.isnan(self.readings)
        return {way for way in (0, 1) if (unread[:, 1 - way] & ~unread[:, way]).any()}

    def values(self, way: int) -> Floats:
        """Each text read in that way or, where it cannot be, in the other."""
        chosen = self.readings[:, way]
        return np.where(np.isnan(chosen), self.readings[:, 1 - way], chosen)


def parse_texts(
    texts: Sequence[str], among: Sequence[TextKind] = ("number", "date", "time")
) -> ParsedTexts:
    """The first kind that fits these trimmed texts, but for a few strays. None is missing."""
    for kind in among:
        glance = texts[:: len(texts) // _FIRST_LOOK + 1]
        parsed = parse_as(glance, kind)
        if 2 * parsed.strays.sum() > max(len(glance), 2 * _FEW_WORDS):
            continue
        parsed = parse_as(texts, kind) if len(glance) < len(texts) else parsed
        words = int(parsed.strays.sum())
        read = len(texts) - words
        if not np.isfinite(parsed.readings).any() or (kind == "time" and _mix_units(texts)):
            continue
        if read and (not words or (read > FEW_VALUES and words <= max(_FEW_WORDS, read / 5))):
            return parsed
    return ParsedTexts("text", np.empty((0, 2)))


def _mix_units(times: Sequence[str]) -> bool:
    """Whether 59:30 stands beside 1:02:10, and so is not hours and minutes."""
    has_seconds = any(text.count(":") == 2 for text in times)
    return has_seconds and any(map(_MINUTES_AND_SECONDS.fullmatch, times))


def parse_as(texts: Sequence[str], kind: TextKind) -> ParsedTexts:
    """The texts read as a kind that is already known."""
    readings = np.array(list(map(_READINGS[kind], texts)), np.float64).reshape(-1, 2)
    for at in np.flatnonzero(np.isnan(readings).all(axis=1)).tolist() if kind == "number" else ():
        if _INFINITE.fullmatch(texts[at]):
            readings[at] = -np.inf if texts[at][0] == "-" else np.inf
    return ParsedTexts(
        kind, readings, kind == "number" and bool(_LIKE_A_CODE.search("\n".join(texts)))
    )


def like_lists(texts: Sequence[str]) -> bool:
    """Whether trimmed texts such as 1,3 may be the options ticked in a survey, and not decimals."""
    if not all(map(_OPTIONS.fullmatch, texts)):
        return False
    lists = [list(map(int, text.split(","))) for text in texts if "," in text]
    if any(len(set(options)) < len(options) or 0 in options for options in lists):
        return False
    if any(len(options) > 2 for options in lists):
        return True
    if all(options[1] == 5 for options in lists):  # halves
        return False
    alone = {int(text) for text in texts if "," not in text}
    return all(a < b for a, b in lists) or all(alone.issuperset(options) for options in lists)


def shared_way(each_parsed: Iterable[ParsedTexts], kind: TextKind) -> int | None:
    """The way that the columns of a kind show, if some show one and none shows the other."""
    ways = {way for parsed in each_parsed if parsed.kind == kind for way in parsed.ways}
    return ways.pop() if len(ways) == 1 else None
