"""Numbers that carry a unit, such as 12 kg and 36 months."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from bayeswood.cells.numbers import is_number
from bayeswood.cells.values import skeleton

_WORD = r"[^\W\d_]+"
_NUMBER = r"(?:[<>≤≥]=? ?)?[-+\u2212]?[0-9.,][0-9.,'\s]*"
_BARE = rf"{_NUMBER}(?:[eE][+-]?[0-9]+)?"
_MEASURE = re.compile(
    rf"({_NUMBER})(?<!\s)(\s*)((?:° ?)?{_WORD}(?:[ /.]{_WORD}){{0,2}}[23]?\.?)",
)
# Any other letters that touch the number, or that stand alone, may make a code: 12A, 3rd, 4 B.
_SYMBOL = (
    r"[mhgl]|(?i:[kmµμ]g|kgs|grs?|lbs?|oz|[kcm]m|mts|[kc]?m[23²³]|ft|ml|cc|hrs?|mins?|ms|secs?|seg"
    r"|yrs?|(?:year|month|week|day|hour|año|día|hora|kilo)s?|mes(?:es)?|km/h|mph|mmhg|mg/dl|bpm"
    r"|kcal|kwh?|hp|[kmgt]b|[kmg]?hz|[°º] ?[cf])\.?"
)
_ORDINAL_OR_DATE = (
    r"(?i)(?:st|nd|rd|th|er|[rdtmvn][oa]|bis|[ap]\.? ?m|(?:de )?(?:jan|ene|feb|mar|a[pb]r|may|jun"
    r"|jul|aug|ago|sep|oct|nov|d[ei]c)(?:r?uary|r?ero|ch|zo|il|i?o|e|y|u?st|sto|t|t?i?emb(?:er|re)"
    r"|ober|ubre)?)\b"
)
_CASE_MATTERS = r"[mM](?:Wh?|V|J|Pa|Hz)|[MGT][bB](?:ps|/s)"  # milli or mega; bits
_SINGULARS = {"children": "child", "feet": "foot", "people": "person", "veces": "vez"}
_LONGEST = 60


def units_in(texts: Iterable[str]) -> tuple[str, ...]:
    """The spellings of the unit of these trimmed texts; none, unless all the numbers have one.

    Zero needs no unit, and texts that are no numbers are passed over.
    """
    units: dict[str, None] = {}
    for text in texts:
        if len(text) > _LONGEST or not (match := _MEASURE.fullmatch(text)):
            if text.strip("0.,") and is_number(text):
                return ()
            continue
        _, gap, unit = match.groups()
        if not ((gap and len(unit) > 1) or re.fullmatch(_SYMBOL, unit) or (gap and unit in "Ls")):
            return ()
        if unit not in units:
            is_other = bool(units) and not any(is_same_unit(unit, seen) for seen in units)
            if is_other or is_number(text) or re.match(_ORDINAL_OR_DATE, unit):
                return ()
            units[unit] = None
    return tuple(sorted(units))


def without_unit(text: str, units: Sequence[str]) -> str:
    """Trimmed `text` less its unit. It is empty if it is a number in another unit, as $12 is."""
    match = _MEASURE.fullmatch(text) if len(text) <= _LONGEST else None
    if match and any(is_same_unit(match[3], unit) for unit in units):
        return match[1]
    return "" if is_number(text) and not re.fullmatch(_BARE, text) else text


@lru_cache(maxsize=1024)
def is_same_unit(one: str, other: str) -> bool:
    """Whether two units differ only in case, accents, a final dot, or as singular and plural."""
    if re.fullmatch(_CASE_MATTERS, one) and re.fullmatch(_CASE_MATTERS, other):
        return one == other
    first, second = (skeleton(unit.replace("º", "°")).split() for unit in (one, other))
    return len(first) == len(second) and all(map(_is_same_word, first, second))


def _is_same_word(one: str, other: str) -> bool:
    short, long = sorted((_SINGULARS.get(word, word) for word in (one, other)), key=len)
    return short == long or (len(short) > 1 and long in (f"{short}s", f"{short}es"))  # not m, ms
