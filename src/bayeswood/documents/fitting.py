"""Fitting text into a width, as a page or a drawing sets it."""

import re
import unicodedata
from functools import cache
from itertools import accumulate

# The widths of Arial, which Helvetica and Liberation Sans share, in thousandths of the size.
_LETTERS = {
    222: "ijl'‘’",
    278: " !,./:;I[\\]ft|·\u00a0\u202f",
    333: "()-`r{}¡“”",
    400: '"*°',
    500: "Jcksvxyz^",
    556: "#$0123456789?L_abdeghnopqu«»≤≥–",
    584: "+<=>~−×",
    611: "FTZ¿",
    667: "&ABEKPSVXY",
    722: "CDHNRUw",
    778: "GOQ",
    833: "Mm",
    889: "%",
    1000: "@W…—→",
}


_WIDTHS = {letter: width / 1000 for width, letters in _LETTERS.items() for letter in letters}


_BOLD = 1.08


_NARROWEST = min(_WIDTHS.values())


def width_of(text: str, size: float = 12, bold: bool = False) -> float:
    """How many pixels the text takes at a size."""
    return sum(map(_letter_width, text)) * size * (_BOLD if bold else 1)


@cache
def _letter_width(letter: str) -> float:
    if unicodedata.combining(letter):
        return 0
    if unicodedata.east_asian_width(letter) in "WF":
        return 1
    unaccented = unicodedata.normalize("NFD", letter)[0]
    return _WIDTHS.get(unaccented, 0.7 if letter.isupper() else 0.58)


def clipped(text: str, width: float, size: float = 12, bold: bool = False) -> str:
    """The text, without its middle if it is wider than `width`. Similar names differ at the end."""
    kept = int(width / size / _NARROWEST) + 1
    if len(text) <= kept and width_of(text, size, bold) <= width + 1e-6:
        return text
    kept = min(kept, len(text) - 1)
    while True:
        short = f"{text[: kept - kept // 3]}…{text[len(text) - kept // 3 :]}"
        if kept <= 1 or width_of(short, size, bold) <= width:
            return short
        kept -= 1


def wrapped(
    text: str, width: float, size: float = 12, bold: bool = False, most: int = 40
) -> list[str]:
    """The text in lines of that width, broken after spaces, hyphens and underscores if it can be.

    The last of `most` lines is clipped.
    """
    lines: list[str] = []
    rest = " ".join(filter(None, re.split(r"[ \t\r\n]", text)))
    while len(lines) < most - 1:
        ends = accumulate(width_of(letter, size, bold) for letter in rest)
        n_fitting = next((n for n, end in enumerate(ends) if end > width + 1e-6), len(rest))
        if n_fitting == len(rest):
            break
        breaks = re.finditer(r"(?= )|(?<=\w[-_/])", rest[: n_fitting + 1])
        cut = max((at.end() for at in breaks if at.end() <= n_fitting), default=0)
        cut = cut or max(n_fitting, 1)
        lines, rest = [*lines, rest[:cut]], rest[cut:].lstrip(" ")
    return [*lines, clipped(rest, width, size, bold)]
