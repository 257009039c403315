"""What one cell is as a level or a missing value, whichever route it came by."""

import math
import re
import unicodedata
from collections.abc import Iterable
from datetime import datetime, time, timedelta
from decimal import Decimal
from typing import Any, TypeAlias

import numpy as np

from bayeswood.cells.numbers import PLAIN

Level: TypeAlias = str | int | float | bool

MISSING_TEXTS = (
    *("", "?", ".", "NA", "na", "N/A", "n/a", "N.A.", "n.a.", "#N/A", "<NA>", "NaN", "nan", "NAN"),
    *("NaT", "NULL", "Null", "null", "#NULL!", "\\N", "N/D", "n/d", "#N/D", "S/D", "s/d"),
    # Excel's error values, in English and Spanish. In a workbook they are read as empty cells.
    *("#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#SPILL!", "#CALC!", "#¡DIV/0!"),
    *("#¡VALOR!", "#¡REF!", "#¿NOMBRE?", "#¡NUM!", "#¡NULO!", "#¡DESBORDAMIENTO!", "#¡CALC!"),
)
# Among categories, these may well be levels.
MISSING_AMONG_NUMBERS = frozenset({*MISSING_TEXTS, "-", "--", "–", "—", "..", "None", "none"})
TRUTHS = {"true": 1, "false": 0, "verdadero": 1, "falso": 0}
_BYTES = re.compile(r"""b(['"])(?:[ -\[\]-~]|\\x[0-9a-f]{2}|\\[\\'nrt])*\1""")
_UNSEEN_MARKS = re.compile("[\u0300-\u036f\u00ad\u200b-\u200f\u2060\ufeff]")
_GAPS = re.compile(r"\s+|(?<=[a-z])[_-](?=[a-z])")


def as_level(value: Any) -> Level | None:
    """`value` as a level, or None if it is missing.

    A whole float is an integer, since frames turn integers into floats to hold a missing value.
    """
    if type(value) is str:
        return value
    value = value if type(value) is float else as_python(value)
    if isinstance(value, float):
        if math.isfinite(value):
            return int(value) if value.is_integer() and abs(value) < 2**53 else value
        return None if math.isnan(value) else str(value)
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    return value if value is None or isinstance(value, str | int) else str(value)


def as_python(value: Any) -> Any:
    """A value of NumPy, pandas or a database as a plain one."""
    if type(value).__name__ in ("NAType", "NaTType"):  # pandas's missing values
        return None
    if type(value).__name__ in ("float32", "float16"):  # 0.3, and not 0.30000001192092896
        return float(str(value))
    if type(value).__name__ == "Period":
        return value.start_time
    if type(value).__name__ == "datetime64":
        return value.astype("datetime64[s]").item()
    if type(value).__name__ == "timedelta64":
        value = value.astype("timedelta64[us]").item()
    if isinstance(value, timedelta):
        return value / timedelta(days=1)
    if isinstance(value, Decimal):
        return int(value) if value.is_finite() and value == int(value) else float(value)
    return value.item() if getattr(value, "ndim", None) == 0 else value


def bytes_in(level: str) -> bytes | None:
    """The bytes that a level stands for, if it is how `as_level` spells some."""
    if not _BYTES.fullmatch(level):
        return None
    return level[2:-1].encode().decode("unicode_escape").encode("latin-1")


def as_printed(number: float) -> float:
    """The decimal that a number stood for, if it has plainly been widened from single precision."""
    if len(repr(number)) < 14 or number % 1 == 0 or float(np.float32(number)) != number:
        return number
    return float(str(np.float32(number)))


def folded(text: str) -> str:
    """`text` without what does not tell levels apart in a text file."""
    return unicodedata.normalize("NFC", text.strip()).lower().replace("\u00a0", " ")


def skeleton(text: str) -> str:
    """`folded`, and also without accents, wide letters, doubled spaces or outer punctuation."""
    text = _UNSEEN_MARKS.sub("", unicodedata.normalize("NFKD", text)).casefold()
    text = _GAPS.sub(" ", text.replace("’", "'").replace("–", "-"))
    return text.lstrip(" '\"“").rstrip(" .,;:!'\"”")


def as_code(level: Level) -> Level:
    """The number that a text spells plainly, as "1.0" and "true" spell 1; otherwise the text."""
    if not isinstance(level, str):
        return int(level) if level == int(level) and abs(level) < 2**53 else level
    text = level.strip()
    if len(text) < 300 and PLAIN.fullmatch(text) and math.isfinite(number := float(text)):
        return int(text) if text.lstrip("+-").isdigit() else as_code(number)
    return TRUTHS.get(text.lower(), level)


def in_order(levels: Iterable[Level]) -> list[Level]:
    """Levels that have no declared order: numbers by value, then text by code point."""
    return sorted(levels, key=lambda level: (isinstance(level, str), level))


class MissingCodes:
    """The values that were declared missing in a column. Text is compared folded."""

    def __init__(
        self, missing: Iterable[Level], ranges: Iterable[tuple[float, float]] = ()
    ) -> None:
        codes = [as_code(code) for code in missing]
        self.texts = {folded(code) for code in codes if isinstance(code, str)}
        self.ranges = [*ranges, *((c, c) for c in codes if not isinstance(c, str))]

    def __contains__(self, level: Level | None) -> bool:
        if level is None or not (self.texts or self.ranges):
            return level is None
        code = as_code(level) if isinstance(level, str) else level
        if isinstance(code, str):
            return folded(code) in self.texts
        return any(low <= code <= high for low, high in self.ranges)
