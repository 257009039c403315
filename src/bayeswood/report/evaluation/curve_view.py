"""Lines in the unit square: ROC, precision-recall and calibration."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.metrics.performance import Performance, performance_facts

_RESOLUTION = 150  # points kept for each unit of a curve's length


class PlotLine(NamedTuple):
    """`sizes`, if given, puts a dot of that radius on each point."""

    label: str
    colour: str
    points: list[tuple[float, float]]
    figure: float | None = None
    sizes: Sequence[float] = ()


class Trace(NamedTuple):
    """One class under one evaluation, and how its lines are named and coloured."""

    result: Performance
    code: int
    label: str
    colour: str


def curves(series: Sequence[Trace]) -> tuple[list[PlotLine], list[PlotLine]]:
    """The ROC and precision-recall curves of those series for which they are defined."""
    roc, precision_recall = [], []
    for result, code, label, colour in series:
        curve = performance_facts(result).curve(code)
        if (area := curve.roc_area) is not None:
            hits, false_alarms = curve
            recall, precision = hits / hits[-1], hits[1:] / (hits + false_alarms)[1:]
            roc.append(
                PlotLine(label, colour, thinned(false_alarms / false_alarms[-1], recall), area)
            )
            steps = thinned(recall.repeat(2)[1:-1], precision.repeat(2))
            precision_recall.append(PlotLine(label, colour, steps, curve.average_precision))
    return roc, precision_recall


def mean_line(lines: Sequence[PlotLine], label: str, colour: str) -> PlotLine:
    """The mean height of curves at each place across, whose area is the mean of their areas."""
    xs = np.linspace(0, 1, 4 * _RESOLUTION + 1)
    ys = np.mean([np.interp(xs, *np.array(line.points).T) for line in lines], axis=0)
    start = (0.0, float(np.mean([line.points[0][1] for line in lines])))
    area = sum(line.figure or 0 for line in lines) / len(lines)
    return PlotLine(label, colour, [start, *thinned(xs, ys)], area)


def calibration(series: Sequence[Trace]) -> list[PlotLine]:
    """With two classes, of the series' own; otherwise, of each row's predicted class."""
    lines = []
    for result, code, label, colour in series:
        weights, *both = np.array(result.calibration_bands).T
        if len(result.classes) == 2 and code == 0:
            both = [1 - each for each in both]
        sizes = (2 + 5 * np.sqrt(weights / weights.max())).tolist()
        error = float(np.average(abs(both[0] - both[1]), weights=weights))
        lines.append(PlotLine(label, colour, _pairs(*both), error, sizes))
    return lines


def thinned(xs: Floats, ys: Floats) -> list[tuple[float, float]]:
    """Without the points that are too close to the one before to be seen."""
    cells = np.floor(np.stack([xs, ys]) * _RESOLUTION)
    kept = np.append(True, np.diff(cells).any(axis=0))
    kept[-1] = True
    return _pairs(xs[kept], ys[kept])


def _pairs(xs: Floats, ys: Floats) -> list[tuple[float, float]]:
    return list(zip(xs.tolist(), ys.tolist(), strict=True))
