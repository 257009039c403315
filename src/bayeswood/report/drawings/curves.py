"""ROC, precision-recall, calibration and decision curves, or any other lines in the unit square."""

from collections.abc import Sequence

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.base.language import Language
from bayeswood.documents.fitting import wrapped
from bayeswood.metrics.risks import Risks
from bayeswood.report.drawings.axes import HALVES, PERCENTS, Axes, Ticks, round_numbers
from bayeswood.report.drawings.canvas import Canvas, Pen, Point, tiled
from bayeswood.report.evaluation.curve_view import PlotLine

_SIDE, _SMALL_SIDE = 240, 104
_FAINT, _ALL, _NONE = "#b4bcc5", "#8a949f", "#30363d"
_THRESHOLDS = 100  # steps of a decision curve


def square(
    title: str,
    x_label: str,
    y_label: str,
    lines: Sequence[PlotLine],
    legend: Sequence[str],
    *,
    diagonal: bool = True,
    behind: Sequence[PlotLine] = (),
    ticks: Ticks = PERCENTS,
) -> Canvas:
    """`legend` has the words for each line. Lines `behind` are faint, and have none."""
    canvas = Canvas(title)
    axes = Axes(canvas, _SIDE, _SIDE)
    axes.frame(ticks, ticks, x_label, y_label)
    for line in behind:
        canvas.line([axes.at(*point) for point in line.points], _FAINT)
    canvas.legend(zip(_draw(axes, lines, diagonal), legend, strict=True))
    canvas.heading(title)
    return canvas


def _draw(axes: Axes, lines: Sequence[PlotLine], diagonal: bool) -> list[Pen]:
    if diagonal:
        axes.guide((0, 0), (1, 1))
    pens = [Pen(line.colour, number) for number, line in enumerate(lines)]
    for line, pen in reversed(list(zip(lines, pens, strict=True))):
        axes.plot(line.points, pen, line.sizes)
    return pens


def roc(
    lines: Sequence[PlotLine], about: str, words: Language, behind: Sequence[PlotLine] = ()
) -> Canvas:
    """`about` says which class the lines follow, if the legend does not."""
    title = ": ".join(filter(None, [words.say("ROC curve"), about]))
    labels = words.say("False alarms among the other cases"), words.say("Cases found")
    legend = _legend(lines, words.say("area"), words)
    return _explained(square(title, *labels, lines, legend, behind=behind), behind, words)


def precision_recall(
    lines: Sequence[PlotLine], about: str, words: Language, behind: Sequence[PlotLine] = ()
) -> Canvas:
    title = ": ".join(filter(None, [words.say("Precision and recall"), about]))
    labels = words.say("Cases found"), words.say("Answers that are right")
    legend = _legend(lines, words.say("area"), words)
    canvas = square(title, *labels, lines, legend, diagonal=False, behind=behind)
    return _explained(canvas, behind, words)


def calibration(lines: Sequence[PlotLine], about: str, words: Language) -> Canvas:
    """Without a class that it is `about`, it is of each row's answer."""
    title = ": ".join(filter(None, [words.say("Calibration"), about]))
    given = words.say("Probability given") if about else words.say("Probability of the answer")
    legend = _legend(lines, words.say("error"), words)
    # The bands of a rare class all lie near zero, so the axes end where the bands do.
    marks = round_numbers(0, max(max(point) for line in lines for point in line.points) or 1, 5)
    end, ticks = marks[-1], [(mark / marks[-1], f"{100 * mark:.3g}%") for mark in marks]
    lines = [each._replace(points=[(x / end, y / end) for x, y in each.points]) for each in lines]
    return square(title, given, words.say("How often it was true"), lines, legend, ticks=ticks)


def decision_curve(
    methods: Sequence[tuple[str, str, Risks]], about: str, marks: Sequence[float], words: Language
) -> Canvas:
    """Each method's label, colour and risks, against treating all and treating none.

    The thresholds end where hardly a row reaches them, or else past the last of the `marks`.
    """
    rate = methods[0][2].rate
    highest = max(rate, *marks, *(_nearly_highest(risks) for *_, risks in methods))
    across, up = round_numbers(0, min(1.1 * highest, 1), 5), round_numbers(-rate / 6, rate, 7)
    thresholds = np.linspace(0, min(across[-1], 0.99), _THRESHOLDS + 1)
    lines = [(label, colour, risks.net_benefits(thresholds)) for label, colour, risks in methods]
    lines += [
        (words.say("treat all"), _ALL, rate - (1 - rate) * thresholds / (1 - thresholds)),
        (words.say("treat none"), _NONE, np.zeros(len(thresholds))),
    ]
    axes = Axes(Canvas(f"{words.say('Decision curve')}: {about}"), _SIDE, _SIDE)
    axes.frame(
        [(mark / across[-1], f"{100 * mark:.3g}%") for mark in across],
        [((mark - up[0]) / (up[-1] - up[0]), f"{mark:.3g}".replace("-", "−")) for mark in up],
        words.say("Risk threshold"),
        words.say("Net benefit"),
    )
    for mark in marks:
        axes.guide((mark / across[-1], 0), (mark / across[-1], 1))
    pens = [Pen(colour, number) for number, (_, colour, _) in enumerate(lines)]
    for pen, (*_, benefits) in reversed(list(zip(pens, lines, strict=True))):
        for part in _above_floor(thresholds / across[-1], (benefits - up[0]) / (up[-1] - up[0])):
            axes.plot(part, pen)
    axes.canvas.legend(zip(pens, (label for label, *_ in lines), strict=True))
    axes.canvas.heading(axes.canvas.title)
    return axes.canvas


def _nearly_highest(risks: Risks) -> float:
    below = risks.counts.sum(axis=0).cumsum()
    return float(risks.risks[np.searchsorted(below, 0.99 * below[-1])])


def _above_floor(xs: Floats, ys: Floats) -> list[list[Point]]:
    """The parts of a line that are in the plot. It starts there."""
    parts: list[list[Point]] = [[(xs[0], ys[0])]]
    for x0, y0, x1, y1 in zip(xs, ys, xs[1:], ys[1:], strict=False):
        if (y0 < 0) != (y1 < 0):
            if y0 < 0:
                parts.append([])
            parts[-1].append((x0 + (x1 - x0) * y0 / (y0 - y1), 0.0))
        if y1 >= 0:
            parts[-1].append((x1, y1))
    return parts


def roc_panels(by_class: Sequence[tuple[str, Sequence[PlotLine]]], words: Language) -> Canvas:
    """A small plot for each (class, its lines). Every class has the same methods, in one order."""
    panels, width = [], _SMALL_SIDE + 45
    heads = [wrapped(label, width, bold=True, most=3) for label, _ in by_class]
    for (label, lines), head in zip(by_class, heads, strict=True):
        axes = Axes(Canvas(label), _SMALL_SIDE, _SMALL_SIDE)
        axes.frame(HALVES, HALVES)
        pens = _draw(axes, lines, True)
        areas = " · ".join(words.number(line.figure) for line in lines)
        axes.canvas.note(f"{words.say('area')} {areas}", width)
        axes.canvas.lines(head, axes.canvas.left, -10 - 15 * len(head), bold=True)
        axes.canvas.hold([(0, -10 - 15 * max(map(len, heads)))])  # so that the plots line up
        panels.append(axes.canvas)
    canvas = tiled(words.say("ROC curve of each class against the rest"), panels)
    canvas.legend(zip(pens, (line.label for line in lines), strict=True))
    canvas.note(words.say("Across: false alarms among the other cases. Up: cases found."))
    canvas.heading(canvas.title)
    return canvas


def _legend(lines: Sequence[PlotLine], figure: str, words: Language) -> list[str]:
    named = ((line.label, f"{figure} {words.number(line.figure)}") for line in lines)
    return [": ".join(filter(None, parts)) for parts in named]


def _explained(canvas: Canvas, behind: Sequence[PlotLine], words: Language) -> Canvas:
    if behind:
        canvas.note(words.say("Each faint line is one of {n} classes.", n=len(behind)))
    return canvas
