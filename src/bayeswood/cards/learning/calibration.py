"""The last whole points are moved until a card's mean risk is the rate of its rows."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np
from msgspec.structs import replace

from bayeswood.base.arrays import Floats
from bayeswood.cards.model.lines import Line, line_kernel
from bayeswood.cards.model.scale import Scale
from bayeswood.datasets.source import Source
from bayeswood.schema.columns import Schema

_MOST_ROWS = 20_000
_MOST_GAP = 0.005  # between the two rates; half a point of the usual scale is within it
_COST_OF_GAP = 2.0  # in log loss per row


def calibrated(
    source: Source, schema: Schema, lines: Sequence[Line], scale: Scale, held: Collection[int] = ()
) -> list[Line]:
    """The start moves and, where a point of it is too coarse, so do some lines that are not `held`.

    An attribute has one line moved, by one point and never to or from 0, so no order is reversed.
    """
    good, totals, lines = scale.good, source.class_weights(), list(lines)
    rows = source.sample(_MOST_ROWS).under(schema)
    sampled = np.bincount(rows.labels, rows.weights, len(totals))
    if good is None or 0 in held or not sampled.all():
        return lines
    shares = rows.weights * (totals / totals.sum() / sampled)[rows.labels]
    is_good, rate = rows.labels == good, totals[good] / totals.sum()
    times = line_kernel(schema, lines).times(rows.cells())
    points = np.array([line.points[good] for line in lines], np.float64)

    def judged(scores: Floats) -> tuple[float, float]:
        """The cost of these totals, and the part of their gap that is not allowed."""
        logits = scores * scale.unit + scale.origin(2)[good]
        gap = max(abs((shares * (1 + np.tanh(logits / 2))).sum() / 2 - rate) - _MOST_GAP, 0)
        loss = (shares * np.logaddexp(0, np.where(is_good, -logits, logits))).sum()
        return round(loss + _COST_OF_GAP * gap, 9), round(gap, 9)

    def moves(free: Sequence[int]) -> Iterator[tuple[int, int, int]]:
        """A line, its change, and the change of the start."""
        yield from ((0, 0, sign * 2**power) for power in range(12) for sign in (-1, 1))
        for at in free:
            for change in (each for each in (-1, 1) if points[at] + each):
                back = -round(change * (shares * times[at]).sum())
                yield from ((at, change, back + more) for more in (-1, 0, 1))

    scores = np.einsum("lr,l->r", times, points)
    free = [at for at, line in enumerate(lines) if at and points[at] and not line.is_average]
    free = [at for at in free if at not in held]
    gap = judged(scores)[1]
    while gap:
        for movable in ([], free):  # the start alone, as long as that helps
            tried = ((judged(scores + m[1] * times[m[0]] + m[2]), m) for m in moves(movable))
            if nearer := [(verdict, move) for verdict, move in tried if verdict[1] < gap]:
                break
        else:
            break
        (_, gap), (at, change, shift) = min(nearer)
        points[at] += change
        points[0] += shift
        scores += change * times[at] + shift
        free = [
            other for other in free if {*lines[other].attributes}.isdisjoint(lines[at].attributes)
        ]
    return [
        replace(line, points=(0, int(own)) if good else (int(own), 0))
        for line, own in zip(lines, points, strict=True)
    ]
