"""The bins that the lines of a card cut an attribute into."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.models.card import Clause, Line, line_kernel
from bayeswood.schema.columns import Column, Schema


def card_cuts(schema: Schema, lines: Sequence[Line]) -> dict[str, list[float]]:
    """For each numeric attribute, the ends that its conditions and slopes name."""
    ends: dict[str, set[float]] = {name: set() for name in schema.places}
    for line in lines:
        for clause in line.clauses:
            ends[clause.attribute].update(clause.ends.values())
        if slope := line.slope:
            ends[slope.attribute].update((slope.low, slope.high))
    return {name: sorted(own) for name, own in ends.items() if schema[name].is_numeric}


class Bins:
    """No line tells apart two values of a bin.

    `clauses` name the `n_real` levels or ranges, then the special codes, then a missing value.
    `cells` holds a value of each, as `Table.cells` would.
    """

    def __init__(self, column: Column, lines: Iterable[Line]) -> None:
        name, self.column = column.name, column
        if column.is_numeric:
            real = list(_ranges(name, lines))
            special = [Clause(name, special=code) for code in column.special]
            cells = [*(_inside(each, column) for each in real), *column.special, math.nan]
        else:
            real, special = [Clause(name, (code,)) for code in range(column.size)], []
            cells = list(range(column.size + 1))
        self.n_real = len(real)
        self.clauses = [*real, *special, Clause(name, missing=True)]
        self.cells: Floats = np.array(cells, np.float64)

    @property
    def attainable(self) -> Floats:
        """The cells of the real values that a row could have.

        Where every cut is whole the values may well be, and then none is over 4 and under 5.
        """
        real, cells = self.clauses[: self.n_real], self.cells[: self.n_real]
        if any(end % 1 for clause in real for end in clause.ends.values()):
            return cells
        spans = (clause.span or (0, 0) for clause in real)
        return cells[np.array([np.ceil(low) <= high for low, high in spans], bool)]

    def times(self, schema: Schema, line: Line) -> Floats:
        """What each bin makes of the line's condition or slope on this attribute."""
        name = self.column.name
        own = tuple(clause for clause in line.clauses if clause.attribute == name)
        part = Line(line.points, line.counts, own, line.slope)
        times: Floats = line_kernel(schema.select([name]), [part]).times(self.cells[None])[0]
        return times


def _ranges(name: str, lines: Iterable[Line]) -> Iterator[Clause]:
    cuts: set[tuple[float, bool]] = set()  # with whether a value on the cut is in the lower bin
    for line in lines:
        for clause in (each for each in line.clauses if each.attribute == name):
            cuts.update((end, side in ("above", "up_to")) for side, end in clause.ends.items())
        if (slope := line.slope) and slope.attribute == name:
            cuts.update((slope.edge(n + 1), False) for n in range(slope.n_steps))
    for low, high in pairwise([None, *sorted(cuts), None]):
        ends: dict[str, Any] = {"above" if low[1] else "at_least": low[0]} if low else {}
        ends |= {"up_to" if high[1] else "below": high[0]} if high else {}
        yield Clause(name, **ends)


def _inside(clause: Clause, column: Column) -> float:
    """A number in the range that is no special code, if it has one."""
    low, high = clause.span or (0.0, math.inf)
    value, other_end = (low, high) if math.isfinite(low) else (high, low)
    while value in column.special and value != other_end:
        value = math.nextafter(value, other_end)
    return value
