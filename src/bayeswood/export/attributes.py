"""How an export turns a raw value into a code or a number: `data.values`, as tables."""

import math
import string
import unicodedata
from collections.abc import Iterator
from typing import Literal, NamedTuple

from bayeswood.cells.values import MISSING_AMONG_NUMBERS, Level, MissingCodes
from bayeswood.schema.columns import Column
from bayeswood.schema.finders import LevelFinder, missing_codes_of

MISSING_TEXTS = sorted(MISSING_AMONG_NUMBERS)
_EXACT_INTEGERS = 2**53  # from here on a double cannot tell neighbours apart
_MOST_CODES = 1000
_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)


class Attribute(NamedTuple):
    """A column that a model reads.

    A level's code is in `texts`, under the value itself or, if the column folds, the value folded;
    or else in `numbers`, under the number that the value spells. In any other column, a value is
    missing if it is in `missing_ranges`, or folded in `missing_texts`. A binned column has the
    codes of its special numbers in `numbers`. A pooled column lists its missing values in `texts`
    and `numbers` too, since any value that is in neither is its last level.

    A text, and a column that asks for its words, have the text's missing values.
    """

    column: Column
    kind: Literal["levels", "bins", "number", "text"]
    texts: dict[str, int]
    numbers: dict[float, int]
    missing_texts: list[str]
    missing_ranges: list[tuple[float, float]]


def attribute_of(column: Column) -> Attribute:
    """The tables come from the library's own finders, so that the two cannot differ."""
    if (source := column.source or column).kind.is_text:
        codes = MissingCodes(source.missing, source.missing_ranges)
        ranges = [(float(low), float(high)) for low, high in codes.ranges]
        answers = {str(level): code for code, level in enumerate(column.levels or ())}
        return Attribute(
            column, "levels" if answers else "text", answers, {}, sorted(codes.texts), ranges
        )
    if column.kind.is_quantity:
        missing = missing_codes_of(column)
        ranges = [(float(low), float(high)) for low, high in missing.ranges]
        kind: Literal["bins", "number"] = "bins" if column.is_coded else "number"
        return Attribute(column, kind, {}, column.special_codes, sorted(missing.texts), ranges)
    finder = LevelFinder(column)
    texts: dict[str, int] = {}
    numbers: dict[float, int] = {}
    gaps = dict.fromkeys(_missing_keys(column, finder) if column.pooled else (), column.size)
    for key, code in sorted((gaps | finder.loose).items(), key=lambda item: item[1]):
        if isinstance(key, str) or abs(key) >= _EXACT_INTEGERS:
            texts[str(key)] = code
        if not isinstance(key, str) and abs(key) < 1e308 and float(key) == key:
            numbers[float(key)] = finder.exact.get(key, code)
    for level, code in finder.exact.items():
        # Languages differ in how they fold what is not plain ASCII, so that is also given as is.
        if isinstance(level, str) and not (
            level.isascii() and level == level.strip() and finder.loose[finder.key(level)] == code
        ):
            texts[level] = code
    return Attribute(column, "levels", texts, numbers, [], [])


def _missing_keys(column: Column, finder: LevelFinder) -> Iterator[Level]:
    """A range of missing codes is listed by its whole numbers, as far as they may be codes."""
    yield from finder.missing_keys
    yield from map(finder.key, column.missing)
    for low, high in column.missing_ranges:
        nearest = min(max(low, 0), high)
        first, last = max(low, nearest - _MOST_CODES), min(high, nearest + _MOST_CODES)
        yield from range(math.ceil(first), math.floor(last) + 1)


def for_ascii_folding(attribute: Attribute) -> Attribute:
    """With more spellings of each text, for a language that can only fold the letters A to Z."""
    texts = attribute.texts
    if attribute.column.fold:
        texts = {each: code for text, code in texts.items() for each in _spellings(text)} | texts
    missing = sorted({each for text in attribute.missing_texts for each in _spellings(text)})
    return attribute._replace(texts=texts, missing_texts=missing)


def _spellings(text: str) -> list[str]:
    cases = (text, text.lower(), text.upper(), text.title(), text.capitalize())
    return [text.replace(" ", "\u00a0").translate(_ASCII_LOWER)] + [
        unicodedata.normalize(form, each).translate(_ASCII_LOWER)
        for form in ("NFC", "NFD")
        for each in cases
        if each.lower() == text.lower()  # not so for the SS of an upper-case ß
    ]
