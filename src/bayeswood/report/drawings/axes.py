"""A frame with two axes, and lines of data in it."""

import math
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from bayeswood.documents.fitting import width_of, wrapped
from bayeswood.report.drawings.canvas import GRID, RULE, SMALL, SOFT, Canvas, Pen, Point

Ticks: TypeAlias = Sequence[tuple[float, str]]  # a place from 0 to 1, and its label

PERCENTS = [(k / 4, f"{25 * k}%") for k in range(5)]
HALVES = PERCENTS[::2]
_MARKERS_PER_LINE = 3


class Axes(NamedTuple):
    """The unit square, drawn on a canvas with its top left corner at the origin."""

    canvas: Canvas
    width: float
    height: float

    def at(self, x: float, y: float) -> Point:
        """Where a point of the unit square is on the canvas."""
        return x * self.width, (1 - y) * self.height

    def frame(self, across: Ticks, up: Ticks, x_label: str = "", y_label: str = "") -> None:
        """Grid lines and their labels. A label that would touch the one before is left out."""
        canvas, end = self.canvas, -math.inf
        for place, label in up:
            canvas.line([self.at(0, place), self.at(1, place)], GRID)
            canvas.text(label, -6, self.at(0, place)[1], size=SMALL, anchor="end", fill=SOFT)
        for place, label in across:
            x, half = place * self.width, width_of(label, SMALL) / 2
            if x - half > end:
                canvas.line([(x, 0), (x, self.height + 4)], GRID)
                canvas.text(label, x, self.height + 14, size=SMALL, anchor="middle", fill=SOFT)
                end = x + half + 6
        canvas.line([self.at(0, 1), self.at(0, 0), self.at(1, 0)])
        left = -max((width_of(label, SMALL) for _, label in up), default=0) - 18
        lines = wrapped(x_label, self.width + 20, most=2)
        canvas.lines(lines, self.width / 2, self.height + 24, anchor="middle")
        for number, line in enumerate(reversed(wrapped(y_label, self.height + 20, most=2))):
            canvas.text(line, left - 15 * number, self.height / 2, anchor="middle", angle=-90)

    def guide(self, start: Point, end: Point) -> None:
        """A thin dashed line to judge the data by."""
        self.canvas.line([self.at(*start), self.at(*end)], RULE, stroke_dasharray="3 3")

    def plot(self, points: Sequence[Point], pen: Pen, sizes: Sequence[float] = ()) -> None:
        """A line, with a marker of each of `sizes` on its points, or else a few along its way."""
        placed = [self.at(*point) for point in points]
        self.canvas.curve(placed, pen)
        if len(sizes):
            for (x, y), size in zip(placed, sizes, strict=True):
                self.canvas.marker(x, y, pen, size)
            return
        xs, ys = np.array(placed).T
        way = np.append(0, np.hypot(np.diff(xs), np.diff(ys)).cumsum())
        # Each pen starts elsewhere, so that the markers of lines that coincide can all be seen.
        start = (0.5 + 0.382 * pen.number) % 1
        for at in (start + np.arange(_MARKERS_PER_LINE)) / _MARKERS_PER_LINE * way[-1]:
            self.canvas.marker(np.interp(at, way, xs), np.interp(at, way, ys), pen)


def round_numbers(low: float, high: float, most: int) -> list[float]:
    """Round numbers that span `low` to `high`, in about `most` equal steps or fewer."""
    least = (high - low) / most or abs(low) / most or 1
    unit = 10.0 ** math.floor(math.log10(least))
    step = next(each * unit for each in (1, 2, 5, 10) if each * unit >= least * (1 - 1e-9))
    first = math.floor(low / step + 1e-9)
    return [k * step for k in range(first, max(math.ceil(high / step - 1e-9), first + 1) + 1)]
