"""Tables of tinted cells: heat maps of points, and the confusion matrix."""

from collections.abc import Sequence

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.base.language import Language
from bayeswood.documents.fitting import width_of, wrapped
from bayeswood.report.classes import NEUTRAL, Classes
from bayeswood.report.drawings.axes import Ticks
from bayeswood.report.drawings.canvas import INK, RULE, SMALL, Canvas
from bayeswood.report.model.heat_maps import HeatMap

_LABEL = 150
_DEEPEST = 0.55  # the opacity of the strongest cell, through which its number can still be read


def heat_map(chart: HeatMap, classes: Classes, words: Language) -> Canvas:
    title = f"{chart.down.name} × {chart.across.name}"
    canvas = Canvas(title + (f"; {': '.join(chart.third)}" if chart.third else ""))
    n_down, n_across = chart.points.shape
    wide = max(
        min(280 / n_across, 64), 10 if chart.across.is_scale else 26 if n_across < 20 else 14
    )
    tall = max(min(260 / n_down, 28), 8 if chart.down.is_scale else 15)
    has_numbers = wide >= 26 and tall >= 15
    for (row, column), value in np.ndenumerate(chart.points):
        x, y, text = column * wide, row * tall, words.number(value, 0)
        fill = classes.colours[chart.winner if value > 0 else chart.loser]
        opacity = 0.03 + _DEEPEST * abs(value) / chart.strongest
        canvas.rect(x, y, wide, tall, "" if has_numbers else text, fill=fill, opacity=opacity)
        if has_numbers:
            canvas.text(text, x + wide / 2, y + tall / 2, size=SMALL, anchor="middle")
        elif value < -0.5:  # in grey, the two colours look alike
            canvas.rect(x + wide / 2 - 2, y + tall / 2 - 0.5, 4, 1)
    axes = chart.down, chart.across
    _frame(canvas, axes[0].ticks, axes[1].ticks, wide, tall, axes[0].name, axes[1].name)
    ends = (chart.winner, chart.points.max(), "+"), (chart.loser, -chart.points.min(), "−")
    canvas.legend(
        (
            classes.colours[code],
            sign
            + " "
            + words.say(
                "up to {n} for “{label}”", n=words.number(end, 0), label=classes.labels[code]
            ),
        )
        for code, end, sign in ends
        if end > 0
    )
    if any(axis.is_scale for axis in axes):
        canvas.note(words.say("Each bin has one cell, however wide its range."))
    for name, n_shown, n_all in chart.partial:
        canvas.note(
            words.say(
                "{name}: {n} of its {all} values are shown.",
                name=name,
                n=n_shown,
                all=words.amount(n_all),
            )
        )
    canvas.heading(canvas.title)
    return canvas


def confusion(weights: Floats, labels: Sequence[str], words: Language) -> Canvas:
    """A row for each true class, tinted by its shares. The right answers are framed."""
    canvas = Canvas(words.say("Confusion matrix"))
    texts = [[words.amount(weight) if weight else "" for weight in row] for row in weights]
    widest = max(width_of(text, SMALL) for row in texts for text in row)
    wide = max(widest + 5, min(300 / len(labels), 80), 15)
    tall = max(min(200 / len(labels), 36), 18)
    for (row, column), weight in np.ndenumerate(weights):
        x, y = column * wide, row * tall
        if weight:
            opacity = _DEEPEST * (weight / weights[row].sum()) ** 0.7
            canvas.rect(x, y, wide, tall, fill=NEUTRAL, opacity=opacity)
        if row == column:
            canvas.rect(x, y, wide, tall, fill="none", stroke=INK)
        text = texts[row][column] or ("0" if len(labels) <= 8 else "")
        canvas.text(text, x + wide / 2, y + tall / 2, size=SMALL, anchor="middle")
    ticks = [(k + 0.5, label) for k, label in enumerate(labels)]
    _frame(canvas, ticks, ticks, wide, tall, words.say("True class"), words.say("Predicted"))
    return canvas


def _frame(
    canvas: Canvas, down: Ticks, across: Ticks, wide: float, tall: float, y_label: str, x_label: str
) -> None:
    """Label the cells that are drawn. A tick's place is counted in cells."""
    right, bottom = canvas.right, canvas.bottom
    canvas.rect(0, 0, right, bottom, fill="none", stroke=RULE, stroke_width=0.5)
    for place, label in down:
        canvas.text(label, -5, place * tall, size=SMALL, anchor="end", width=_LABEL)
    left = canvas.left - 12
    room = wide * min(np.diff([place for place, _ in across]), default=1)
    is_level = all(width_of(label, SMALL) <= room - 4 for _, label in across)
    angle, anchor = (0, "middle") if is_level else (-45 if room >= 20 else -90, "end")
    for place, label in across:
        y = bottom + (10 if is_level else 7)
        canvas.text(label, place * wide, y, size=SMALL, anchor=anchor, angle=angle, width=_LABEL)
    lines = wrapped(x_label, max(right, 160), most=3)
    canvas.lines(lines, right / 2, canvas.bottom + 4, anchor="middle")
    for number, line in enumerate(reversed(wrapped(y_label, max(bottom, 110), most=3))):
        canvas.text(line, left - 15 * number, bottom / 2, anchor="middle", angle=-90)
