"""Splitting rows by the values of a column, which need not be in the model."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from bayeswood.base.arrays import Indices
from bayeswood.base.messages import BayeswoodError
from bayeswood.base.phrases import Remedy
from bayeswood.cells import arrow
from bayeswood.cells.values import (
    MISSING_TEXTS,
    Level,
    MissingCodes,
    as_code,
    as_level,
    folded,
)
from bayeswood.schema.columns import Column

MOST_GROUPS = 1000
_MOST_CELLS = 10_000_000  # in all the groups' confusion matrices


class Grouper(NamedTuple):
    """Values are one group if they differ only as the levels that reading merges do."""

    column: Column
    fold: bool
    n_classes: int

    def split(self, rows: pa.Table) -> Iterator[tuple[Level | None, Level | None, Indices]]:
        """Each group's key, its first spelling in sorted order, and its rows. None is missing."""
        values, places = arrow.distinct(rows[self.column.name], self.column.name)
        used = np.flatnonzero(np.bincount(places, minlength=len(values) + 1)).tolist()
        self.check(len(used) // 10)  # before the work of naming them, whatever their spellings
        missing = MissingCodes(self.column.missing, self.column.missing_ranges)
        levels = {at: self._level(values[at] if at < len(values) else None, missing) for at in used}
        spellings: dict[Level | None, Level | None] = {}
        for level in sorted(levels.values(), key=str):
            spellings.setdefault(self.key(level), level)
        self.check(len(spellings))
        number_of = {key: number for number, key in enumerate(spellings)}
        numbers = np.zeros(len(values) + 1, np.int16)
        numbers[used] = [number_of[self.key(level)] for level in levels.values()]
        numbers = numbers[places]
        ends = np.cumsum(np.bincount(numbers))[:-1]
        parts = np.split(np.argsort(numbers, kind="stable"), ends)
        yield from zip(spellings, spellings.values(), parts, strict=True)

    def check(self, n_groups: int) -> None:
        """Refuse too many groups."""
        if n_groups > (most := min(MOST_GROUPS, max(_MOST_CELLS // self.n_classes**2, 10))):
            raise BayeswoodError(
                "{by} makes more than {most:,} groups. Choose a column with fewer values, such as "
                "the month in place of the day.",
                by=Remedy("by", self.column.name),
                most=most,
            )

    def _level(self, value: object, missing: MissingCodes) -> Level | None:
        level = as_level(value)
        if isinstance(level, str):
            level = level.strip() if self.fold else level
            if level.strip() in MISSING_TEXTS and level not in (self.column.levels or ()):
                return None
            # 2024 is one group whether it came as text or as a number; 007 keeps its zeros.
            level = code if str(code := as_code(level)) == level else level
        return None if level in missing else level

    def key(self, level: Level | None) -> Level | None:
        """What all the spellings of a group share."""
        return folded(level) if self.fold and isinstance(level, str) else level
