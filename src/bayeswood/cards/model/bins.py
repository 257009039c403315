"""The bins that the lines of a card cut an attribute into."""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.cards.model.conditions import Condition, Cut, Slope
from bayeswood.cards.model.lines import Line
from bayeswood.schema.columns import Column, Schema


def card_cuts(schema: Schema, lines: Sequence[Line]) -> dict[str, list[float]]:
    """For each numeric attribute, the ends that its conditions and slopes name."""
    ends: dict[str, set[float]] = {name: set() for name in schema.places}
    for part in (part for line in lines for part in line.parts):
        own = (part.low, part.high) if isinstance(part, Slope) else part.ends.values()
        ends[part.attribute].update(own)
    return {name: sorted(own) for name, own in ends.items() if schema[name].kind.is_quantity}


class Bins:
    """No line tells apart two values of a bin.

    `conditions` name the `n_real` levels or ranges, then the special codes, then a missing value.
    `cells` holds a value of each, as `Table.cells` would.
    """

    def __init__(self, column: Column, lines: Iterable[Line]) -> None:
        name, self.column = column.name, column
        if column.kind.is_quantity:
            parts = (part for line in lines for part in line.parts if part.attribute == name)
            cuts = sorted({cut for part in parts for cut in part.cuts})
            real = [_between(name, *pair) for pair in pairwise([None, *cuts, None])]
            special = [Condition(name, special=code) for code in column.special]
            cells = [*(_inside(each, column) for each in real), *column.special, math.nan]
        else:
            real, special = [Condition(name, (code,)) for code in range(column.size)], []
            cells = list(range(column.size + 1))
        self.n_real = len(real)
        self.conditions = [*real, *special, Condition(name, missing=True)]
        self.cells: Floats = np.array(cells, np.float64)

    @property
    def real(self) -> list[tuple[Condition, float]]:
        """The levels, or the ranges that hold some real number, in order. Each has its cell."""
        pairs = zip(self.conditions[: self.n_real], self.cells.tolist(), strict=False)
        return [(c, cell) for c, cell in pairs if not c.ends or c.times(self.column, cell)]

    @property
    def attainable(self) -> Floats:
        """The cells of the real values that a row could have.

        Where every cut is whole the values may well be, and then none is over 4 and under 5.
        """
        real, cells = self.conditions[: self.n_real], self.cells[: self.n_real]
        if any(end % 1 for condition in real for end in condition.ends.values()):
            return cells
        spans = (condition.span or (0, 0) for condition in real)
        return cells[np.array([np.ceil(low) <= high for low, high in spans], bool)]

    def times(self, line: Line) -> Floats:
        """What each bin makes of the line's condition or slope on this attribute; 1 if none."""
        own = [part for part in line.parts if part.attribute == self.column.name]
        found = [own[0].times(self.column, cell) if own else 1 for cell in self.cells.tolist()]
        return np.array(found, np.float64)


def _between(name: str, low: Cut | None, high: Cut | None) -> Condition:
    ends: dict[str, Any] = {"above" if low.is_below else "at_least": low.value} if low else {}
    ends |= {"up_to" if high.is_below else "below": high.value} if high else {}
    return Condition(name, **ends)


def _inside(condition: Condition, column: Column) -> float:
    """A number in the range that is no special code, if it has one."""
    low, high = condition.span or (0.0, math.inf)
    value, other_end = (low, high) if math.isfinite(low) else (high, low)
    while value in column.special and value != other_end:
        value = math.nextafter(value, other_end)
    return value
