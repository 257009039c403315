"""Fitting text into drawings."""

import unicodedata

import numpy as np

from bayeswood.cells.dates import date_text
from bayeswood.schema.columns import Column

_NARROW, _WIDE = " .,:;'|!()[]fijlrtI-", "mwMW@%"


def width_of(text: str) -> float:
    """About how many pixels the text takes at 12 pixels high."""
    return sum(map(_letter_width, text))


def _letter_width(letter: str) -> float:
    if letter in _WIDE or unicodedata.east_asian_width(letter) in "WF":
        return 11.5
    return 3.8 if letter in _NARROW else 8.4 if letter.isupper() else 6.8


def clipped(text: str, width: float) -> str:
    """The text, without its middle if it is wider than `width`. Similar names differ at the end."""
    kept = int(width / 3)
    if len(text) <= kept and width_of(text) <= width:
        return text
    while True:
        short = f"{text[: kept - kept // 3]}…{text[len(text) - kept // 3 :]}"
        if kept <= 1 or width_of(short) <= width:
            return short
        kept -= 1


def with_signs(test: str) -> str:
    """A test or bin with `≤` for its leading `<=`."""
    return {"<=": "≤", ">=": "≥"}.get(test[:2], test[:2]) + test[2:]


def value_labels(column: Column) -> list[str]:
    """The label of each level or bin."""
    return list(map(with_signs, column.labels) if column.is_numeric else column.labels)


def number_label(column: Column, value: float) -> str:
    """A value of a numeric column, short enough for an axis."""
    if column.date:
        return date_text(value)
    return f"{value:.0f}" if 1000 <= abs(value) < 1e9 else f"{value:z.4g}"


def every_nth(size: int, most: int) -> range:
    """At most `most` of the places below `size`, at equal steps, for the ticks of an axis."""
    step = max(-(-size // most), 1)
    return range((size - 1) % step // 2, size, step)


def spread_out(size: int, most: int) -> list[int]:
    """At most `most` of the places below `size`, evenly spaced, with both ends."""
    return np.linspace(0, size - 1, min(size, most)).round().astype(int).tolist()
