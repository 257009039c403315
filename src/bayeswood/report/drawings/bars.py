"""Labelled rows of bars, or of estimates with their intervals."""

from collections.abc import Callable, Sequence

from bayeswood.documents.fitting import width_of, wrapped
from bayeswood.report.classes import NEUTRAL
from bayeswood.report.drawings.axes import round_numbers
from bayeswood.report.drawings.canvas import GRID, LEADING, SMALL, SOFT, Canvas, Pen

BAR = 13  # its thickness


def row_labels(canvas: Canvas, labels: Sequence[str], width: float, gap: float = 5) -> list[float]:
    """Write labels in a column that ends just left of x = 0. Gives each one's middle y."""
    middles, top = [], 0.0
    for label in labels:
        end = canvas.lines(wrapped(label, width, most=3), -8, top, anchor="end")
        middles.append((top + end) / 2)
        top = end + gap
    return middles


def bar_chart(title: str, rows: Sequence[tuple[str, float, str]], x_label: str = "") -> Canvas:
    """A bar for each (label, size, the size in words). No size is below zero."""
    canvas, length = Canvas(title), 220
    most = max(size for _, size, _ in rows) or 1
    middles = row_labels(canvas, [label for label, _, _ in rows], 200)
    for y, (_, size, words) in zip(middles, rows, strict=True):
        canvas.rect(0, y - BAR / 2, length * size / most, BAR, fill=NEUTRAL)
        canvas.text(words, length * size / most + 6, y, size=SMALL, fill=SOFT)
    canvas.line([(0, -2), (0, canvas.bottom + 2)])
    canvas.lines(wrapped(x_label, length + 40), 0, canvas.bottom + 5)
    return canvas


def interval_chart(
    title: str,
    rows: Sequence[tuple[str, float, float, float]],
    number: Callable[[float], str],
    x_label: str,
    reference: float | None = None,
) -> Canvas:
    """A dot and a whisker for each (label, estimate, low, high). `number` writes a value.

    A line marks the `reference`, such as no effect.
    """
    canvas, length = Canvas(title), 340
    ends = [end for row in rows for end in (*row[2:], reference) if end is not None]
    ticks = round_numbers(min(ends), max(ends), 5)
    middles = row_labels(canvas, [row[0] for row in rows], 200, gap=9)
    bottom = canvas.bottom + 6

    def x_of(value: float) -> float:
        return 8 + length * (value - ticks[0]) / (ticks[-1] - ticks[0])

    for tick in ticks:
        canvas.line([(x_of(tick), -4), (x_of(tick), bottom)], GRID)
        canvas.text(number(tick), x_of(tick), bottom + 10, size=SMALL, anchor="middle", fill=SOFT)
    if reference is not None:
        canvas.line([(x_of(reference), -4), (x_of(reference), bottom)], SOFT)
    right = length + 22 + max(width_of(number(row[1])) for row in rows)
    for y, (_, estimate, low, high) in zip(middles, rows, strict=True):
        canvas.curve([(x_of(low), y), (x_of(high), y)], Pen(NEUTRAL))
        canvas.marker(x_of(estimate), y, Pen(NEUTRAL), 5)
        canvas.text(number(estimate), right, y, anchor="end")
    canvas.lines(wrapped(x_label, length), 8 + length / 2, bottom + 16 * LEADING, anchor="middle")
    return canvas
