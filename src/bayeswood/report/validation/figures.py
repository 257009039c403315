"""The figures of a validation, by name."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from bayeswood.base.language import Language
from bayeswood.base.phrases import capitalised
from bayeswood.report import Drawings
from bayeswood.report.classes import colour
from bayeswood.report.drawings.axes import PERCENTS, Axes, round_numbers
from bayeswood.report.drawings.bars import bar_chart, interval_chart
from bayeswood.report.drawings.canvas import Canvas, Pen, Point
from bayeswood.report.evaluation.curve_view import thinned
from bayeswood.report.evaluation.figures import result_drawings
from bayeswood.report.validation.view import MOST_COLUMNS, ValidationView

_SIDE = 240


def validation_drawings(view: ValidationView, words: Language) -> Drawings:
    review = view.review
    if view.tested is not None:
        yield from result_drawings(view.tested, words)
    if review.ks is not None:
        yield "ks", partial(_separation, view, words)
    yield "bands", partial(_bands, view, words)
    if review.cutoffs:
        yield "cutoffs", partial(_cutoffs, view, words)
    if any(group.gini is not None for _, group in view.groups):
        yield "groups", partial(_groups, view, words)
    if view.shifts:
        yield "stability", partial(_stability, view, words)


def _separation(view: ValidationView, words: Language) -> Canvas:
    say, (bad, good) = words.say, view.facts.ranking.curve()
    declined, bad, good = (bad + good) / (bad + good)[-1], bad / bad[-1], good / good[-1]
    lines = {view.good: thinned(declined, good), view.bad: thinned(declined, bad)}
    axes = _plot(
        "KS", words.text(capitalised(view.headings["declined"])), say("Share of each class"), lines
    )
    peak = np.abs(bad - good).argmax()
    axes.guide((declined[peak], good[peak]), (declined[peak], bad[peak]))
    axes.canvas.heading(f"KS {words.number(view.review.ks)}")
    return axes.canvas


def _bands(view: ValidationView, words: Language) -> Canvas:
    say, bands = words.say, view.review.bands
    rows = np.array([band.rows for band in bands])
    middles = ((rows.cumsum() - rows / 2) / rows.sum()).tolist()
    rates = {
        say("Predicted rate"): [band.predicted for band in bands],
        say("Observed rate"): [band.observed for band in bands],
    }
    title = say("Score bands")
    x_label = say("Rows, from the lowest probability to the highest")
    y_label = (
        words.text(capitalised(view.headings["bad_rate"]))
        if view.bad
        else say("Answers that are right")
    )
    axes = _plot(title, x_label, y_label, _lines(middles, rates), dots=True)
    axes.canvas.heading(title)
    return axes.canvas


def _cutoffs(view: ValidationView, words: Language) -> Canvas:
    say, cutoffs = words.say, view.review.cutoffs
    rates = {
        say("Predicted rate"): [cutoff.predicted_bad_rate for cutoff in cutoffs],
        say("Observed rate"): [cutoff.bad_rate for cutoff in cutoffs],
    }
    lines, title = _lines([cutoff.accepted for cutoff in cutoffs], rates), say("Cut-offs")
    axes = _plot(
        title,
        words.text(capitalised(view.headings["accepted"])),
        words.text(capitalised(view.headings["among_accepted"])),
        lines,
        dots=True,
    )
    axes.canvas.heading(title)
    return axes.canvas


def _lines(xs: list[float], rates: Mapping[str, Any]) -> dict[str, list[Point]]:
    return {name: list(zip(xs, ys, strict=True)) for name, ys in rates.items() if None not in ys}


def _plot(
    title: str, x_label: str, y_label: str, lines: dict[str, list[Point]], dots: bool = False
) -> Axes:
    """Shares against shares. The upright axis ends just above the highest."""
    highest = max(y for points in lines.values() for _, y in points)
    ticks = round_numbers(0, max(highest, 1e-4), 5)
    axes = Axes(Canvas(title), _SIDE, _SIDE)
    axes.frame(PERCENTS, [(t / ticks[-1], f"{100 * t:.4g}%") for t in ticks], x_label, y_label)
    pens = [Pen(colour(number), number) for number in range(len(lines))]
    for pen, points in zip(pens, lines.values(), strict=True):
        axes.plot([(x, y / ticks[-1]) for x, y in points], pen, [3] * len(points) if dots else ())
    axes.canvas.legend(zip(pens, lines, strict=True))
    return axes


def _groups(view: ValidationView, words: Language) -> Canvas:
    ranked = [(name, group) for name, group in view.groups if group.gini is not None]
    least = sorted(group.n_rows for _, group in ranked)[-MOST_COLUMNS:][0]
    rows = [
        (
            words.text(name) + (" *" if group.small else ""),
            group.gini or 0.0,
            *(group.gini_interval or (0.0, 0.0)),
        )
        for name, group in ranked
        if group.n_rows >= least
    ][:MOST_COLUMNS]
    title = words.say("By {column}", column=view.by)
    canvas = interval_chart(
        title, rows, partial(words.number, digits=2), words.say("Gini, with its 95% interval")
    )
    if any(group.small for _, group in ranked):
        canvas.note(words.say("* A small group, whose figures are rough."))
    if len(rows) < len(ranked):
        canvas.note(words.say("Only the {n} largest are shown.", n=len(rows)))
    canvas.heading(title)
    return canvas


def _stability(view: ValidationView, words: Language) -> Canvas:
    shifts = view.shifts[:MOST_COLUMNS]
    rows = [(words.text(view.name(shift)), shift.psi, words.number(shift.psi)) for shift in shifts]
    canvas = bar_chart(words.say("Stability"), rows, words.say("Population stability index"))
    if len(shifts) < len(view.shifts):
        canvas.note(words.say("Only the {n} largest are shown.", n=len(rows)))
    canvas.heading(canvas.title)
    return canvas
