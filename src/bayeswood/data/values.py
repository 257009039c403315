"""What one cell means, whichever route it came by."""

import math
from collections.abc import Iterable
from typing import Any

from bayeswood.data.schema import Level

MISSING_TEXTS = ("", "?", "NA", "N/A", "NaN", "nan", "NULL", "null")


def as_level(value: Any) -> Level | None:
    """`value` as a level, or None if it is missing.

    A whole float is an integer, since frames turn integers into floats to hold a missing value.
    """
    if hasattr(value, "item"):
        value = value.item()
    if isinstance(value, float):
        if math.isfinite(value):
            return int(value) if value.is_integer() and abs(value) < 2**53 else value
        return None if math.isnan(value) else str(value)
    return value if value is None or isinstance(value, str | int) else str(value)


def as_number(value: Any) -> float:
    """`value` as a number, NaN if it is missing. Raises ValueError if it is neither."""
    if value is None or (isinstance(value, str) and value.strip() in MISSING_TEXTS):
        return math.nan
    try:
        return float(value)
    except (TypeError, OverflowError):
        raise ValueError(value) from None


def in_order(levels: Iterable[Level]) -> list[Level]:
    """Levels that have no declared order: numbers by value, then text by code point."""
    return sorted(levels, key=lambda level: (isinstance(level, str), level))


class LevelFinder:
    """Finds a value among levels. The number 1 and the texts "1" and "1.0" are one value."""

    def __init__(self, levels: Iterable[Level]) -> None:
        self.exact = {level: code for code, level in enumerate(levels)}
        self._loose = {_loose_key(level): code for level, code in reversed(self.exact.items())}

    def find(self, value: Any) -> int | None:
        """The value's code: one past the last level if it is missing, None if it is unseen."""
        level = as_level(value)
        if level is None:
            return len(self.exact)
        code = self.exact.get(level)
        if code is None:
            code = self._loose.get(_loose_key(level))
        if code is None and level in MISSING_TEXTS:
            return len(self.exact)
        return code


def _loose_key(level: Level) -> Level | None:
    if not isinstance(level, str):
        return level
    if level.lower() in ("true", "false"):
        return level.lower() == "true"
    try:
        return int(level)
    except ValueError:
        try:
            return as_level(float(level))
        except ValueError:
            return level
