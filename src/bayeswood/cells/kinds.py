"""Deciding what a column of text holds, from its distinct texts alone.

A number or a date can be read in two *ways*: way 0 has a decimal point, or the day first; way 1
has a decimal comma, or the month first.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import compress
from math import isnan
from typing import Literal, NamedTuple

import numpy as np

from bayeswood.base.arrays import Floats, Mask
from bayeswood.cells.clock import clock_readings
from bayeswood.cells.dates import are_dates, date_readings, is_date_in_digits, is_terse
from bayeswood.cells.numbers import limit_readings, number_readings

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
    limits: tuple[int, ...] = ()  # the places of texts such as <0.5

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
    texts: Sequence[str], among: Sequence[TextKind] = ("number", "date", "time"), terse: bool = True
) -> ParsedTexts:
    """The first kind that fits these trimmed texts, but for a few strays. None is missing.

    Unless `terse`, months and digits such as 20240131 make no column of dates.
    """
    glance = texts[:: len(texts) // _FIRST_LOOK + 1]
    if "date" in among and 2 * sum(map(is_date_in_digits, glance)) > len(glance):
        among = sorted(among, key=lambda kind: kind != "date")
    for kind in among:
        parsed = parse_as(glance, kind)
        if 2 * parsed.strays.sum() > max(len(glance), 2 * _FEW_WORDS):
            continue
        parsed = parse_as(texts, kind) if len(glance) < len(texts) else parsed
        words = int(parsed.strays.sum())
        read = len(texts) - words
        if not np.isfinite(parsed.readings).any() or (kind == "time" and _mix_units(texts)):
            continue
        if _are_bands(parsed) or (kind == "date" and _only_resemble_dates(texts, parsed, terse)):
            continue
        if read and (not words or (read > FEW_VALUES and words <= max(_FEW_WORDS, read / 5))):
            return parsed
    return ParsedTexts("text", np.empty((0, 2)))


def _are_bands(parsed: ParsedTexts) -> bool:
    """Whether limits have too few measurements beside them, as in <=50K, >50K or 0, 1, 2, 3+."""
    if not parsed.limits:
        return False
    exact = np.delete(parsed.values(0), parsed.limits)
    exact = exact[np.isfinite(exact)]
    return len(exact) <= FEW_VALUES and int(np.count_nonzero(exact % 1)) < 3


def _only_resemble_dates(texts: Sequence[str], parsed: ParsedTexts, terse: bool) -> bool:
    are_strays = parsed.strays.tolist()
    read = [text for text, is_stray in zip(texts, are_strays, strict=True) if not is_stray]
    if not all(map(is_terse, read)):
        return False
    return not (terse and are_dates(read, list(compress(texts, are_strays))))


def are_codes(texts: Sequence[str]) -> bool:
    """Whether some whole numbers differ only in zeros in front, or in digits that a float loses."""
    digits = {text for text in texts if text.isascii() and text.isdigit() and text.strip("0")}
    return len(set(map(float, digits))) < len(digits)


def _mix_units(times: Sequence[str]) -> bool:
    """Whether 59:30 stands beside 1:02:10, and so is not hours and minutes."""
    has_seconds = any(text.count(":") == 2 for text in times)
    return has_seconds and any(map(_MINUTES_AND_SECONDS.fullmatch, times))


def parse_as(texts: Sequence[str], kind: TextKind) -> ParsedTexts:
    """The texts read as a kind that is already known."""
    readings = np.array(list(map(_READINGS[kind], texts)), np.float64).reshape(-1, 2)
    limits = []
    for at in np.flatnonzero(np.isnan(readings).all(axis=1)).tolist() if kind == "number" else ():
        if _INFINITE.fullmatch(texts[at]):
            readings[at] = -np.inf if texts[at][0] == "-" else np.inf
        elif not all(map(isnan, beyond := limit_readings(texts[at]))):
            readings[at] = beyond
            limits.append(at)
    like_codes = kind == "number" and bool(_LIKE_A_CODE.search("\n".join(texts)))
    return ParsedTexts(kind, readings, like_codes, tuple(limits))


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
