"""What a blank or a special code earns if no line was learnt for it: the average points."""

from collections.abc import Iterator, Sequence

import numpy as np
import numpy.typing as npt
from msgspec.structs import replace

from bayeswood.base.arrays import Floats, Mask
from bayeswood.cards.model.conditions import Condition, Slope
from bayeswood.cards.model.lines import Line
from bayeswood.schema.columns import Schema


def mean_of_known(values: npt.NDArray[np.floating], weights: Floats, is_unknown: Mask) -> float:
    """What a feature counts as in the rows that do not tell. It is 0 there until then."""
    known = weights[~is_unknown].sum()
    return float((weights * values).sum() / known) if known else 0.0


def average_lines(schema: Schema, lines: Sequence[Line]) -> Iterator[Line]:
    """A line, as yet without points, for each blank and special code that no line names."""
    n_classes = len(schema.classes)
    for name in dict.fromkeys(name for line in lines for name in line.attributes):
        parts = [part for line in lines for part in line.parts if part.attribute == name]
        named = {part.special for part in parts if isinstance(part, Condition)}
        left = [Condition(name, special=code) for code in schema[name].special if code not in named]
        if not any(p.if_missing if isinstance(p, Slope) else p.missing for p in parts):
            left.append(Condition(name, missing=True))
        for clause in left:
            yield Line((0,) * n_classes, np.zeros((2, n_classes)), (clause,), is_average=True)


def averaged(lines: Sequence[Line]) -> list[Line]:
    """The lines, which have their counts. The average ones get the mean points of the other rows.

    Those are the points of all the lines that name the attribute, rules too.
    """

    def mean(name: str) -> tuple[int, ...]:
        weight, total = lines[0].counts.sum(), np.zeros(len(lines[0].points))
        for line in (line for line in lines if name in line.attributes):
            times = np.arange(len(line.counts)) @ line.counts.sum(axis=1)
            if line.is_average:
                weight -= times
            else:
                total += times * np.array(line.points)
        # Rounded twice, so that the order of the sums cannot decide a half.
        return tuple(map(int, (total / max(weight, 1e-300)).round(6).round()))

    return [replace(x, points=mean(x.attributes[0])) if x.is_average else x for x in lines]


def without_idle_averages(lines: Sequence[Line]) -> list[Line]:
    """An average of no points needs no line."""
    return [line for line in lines if any(line.points) or not line.is_average]
