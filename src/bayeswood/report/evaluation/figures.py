"""The figures of an evaluation, and of a comparison, by name."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from bayeswood.base.language import Language
from bayeswood.base.phrases import sentences
from bayeswood.report import Drawings
from bayeswood.report.classes import NEUTRAL, Classes, colour
from bayeswood.report.drawings import curves
from bayeswood.report.drawings.bars import interval_chart
from bayeswood.report.drawings.canvas import Canvas
from bayeswood.report.drawings.grid import confusion
from bayeswood.report.evaluation import curve_view
from bayeswood.report.evaluation.view import ComparisonView, ResultView

_MOST_LINES = 5  # classes that can be told apart in one plot


def result_drawings(view: ResultView, words: Language) -> Drawings:
    classes = view.classes
    for name, draw, lines in zip(_NAMES, _PLOTS, view.curves, strict=True):
        if len(lines) > _MOST_LINES:
            mean = curve_view.mean_line(lines, words.say("mean of the classes"), NEUTRAL)
            yield name, partial(draw, [mean], "", words, lines)
        elif lines:
            yield name, partial(draw, lines, "", words)
    yield "calibration", partial(curves.calibration, view.calibration, _followed(classes), words)
    yield from _decision_curve({view.result.method: view}, {view.result.method: colour(0)}, words)
    yield "confusion", partial(confusion_drawing, view, words)
    yield from _by_class({view.result.method: view}, {view.result.method: NEUTRAL}, words)


def comparison_drawings(view: ComparisonView, words: Language) -> Drawings:
    yield "accuracy", partial(_accuracy, view, words)
    followed = _followed(view.best.classes)
    for name, draw, lines in zip(_NAMES, _PLOTS, view.curves, strict=True):
        if lines:
            yield name, partial(draw, lines, followed or words.say("mean of the classes"), words)
    yield "calibration", partial(curves.calibration, view.calibration, followed, words)
    yield from _decision_curve(view.views, view.colours, words)
    yield from _by_class(view.views, view.colours, words)


_NAMES, _PLOTS = ("roc", "precision-recall"), (curves.roc, curves.precision_recall)


def _followed(classes: Classes) -> str:
    return "" if classes.followed is None else classes.labels[classes.followed]


def confusion_drawing(view: ResultView, words: Language) -> Canvas:
    labels, weights = view.classes.labels, view.result.confusion
    square = np.pad(weights, [(0, 0), (0, len(weights) - weights.shape[1])])
    canvas = confusion(
        square[np.ix_(view.shown, view.shown)], [labels[k] for k in view.shown], words
    )
    if view.what_is_counted:
        canvas.note(words.text(sentences(*view.what_is_counted)))
    if len(view.shown) < len(labels):
        canvas.note(words.say("Only the {n} commonest classes are shown.", n=len(view.shown)))
    canvas.heading(canvas.title)
    return canvas


def _accuracy(view: ComparisonView, words: Language) -> Canvas:
    rows = [(k, v.result.accuracy, *v.result.accuracy_interval) for k, v in view.views.items()]
    label = words.say("Accuracy, with its 95% interval")
    return interval_chart(words.say("Accuracy"), rows, words.percent, label)


def _decision_curve(
    views: Mapping[str, ResultView], colours: Mapping[str, str], words: Language
) -> Drawings:
    first = next(iter(views.values()))
    event, marks = first.facts.risk.event, first.facts.risk.thresholds
    if event is None or first.result.roc_auc[first.result.classes[event]] is None:
        return

    def drawn() -> Canvas:
        lines = [(label, colours[label], view.facts.risks(event)) for label, view in views.items()]
        return curves.decision_curve(lines, first.facts.labels[event], marks, words)

    yield "decision-curve", drawn


def _by_class(
    views: Mapping[str, ResultView], colours: Mapping[str, str], words: Language
) -> Drawings:
    """With more than two classes, the methods' ROC curves for each against the rest."""
    first = next(iter(views.values()))
    labels, areas = first.classes.labels, list(first.result.roc_auc.values())
    codes = [code for code, area in enumerate(areas) if area is not None]
    if len(labels) <= 2 or not codes:
        return

    def lines(code: int) -> Sequence[curve_view.PlotLine]:
        series = [curve_view.Trace(view.result, code, k, colours[k]) for k, view in views.items()]
        return curve_view.curves(series)[0]

    def panels() -> Canvas:
        shown = [code for code in codes if code in first.shown] or codes[:1]
        canvas = curves.roc_panels([(labels[code], lines(code)) for code in shown], words)
        if len(shown) < len(codes):
            canvas.note(words.say("Only the {n} commonest classes are shown.", n=len(shown)))
        return canvas

    yield "rocs", panels
    for code in codes:
        yield f"roc-{labels[code]}", partial(lambda k: curves.roc(lines(k), labels[k], words), code)
