"""All that a page shows of an evaluation, or of several side by side."""

from functools import cached_property
from typing import Any

import numpy as np

from bayeswood.base.phrases import Message
from bayeswood.evaluation.comparison import Results, standings_of
from bayeswood.evaluation.results import Result, result_facts
from bayeswood.metrics.performance import Performance, performance_facts
from bayeswood.report.classes import NEUTRAL, Classes, colour, weight_notes
from bayeswood.report.evaluation import curve_view

_MOST_CLASSES = 30  # in a confusion matrix


class ResultView:
    """`classes` are the training rows', if they are also the evaluation's, so colours agree."""

    def __init__(self, result: Performance, classes: Classes | None = None) -> None:
        self.result, self.facts = result, performance_facts(result)
        labels, weights = self.facts.labels, result.confusion.sum(1)
        self.classes = classes if classes and classes.labels == labels else Classes(labels, weights)
        self.shown: list[int] = sorted(np.argsort(-weights, kind="stable")[:_MOST_CLASSES].tolist())

    @property
    def what_is_counted(self) -> list[str]:
        """What the cells of the confusion matrix are, if they are not plain counts of rows."""
        notes = weight_notes(self.facts.roles)
        if self.facts.repeats > 1:
            notes.append(Message("Each cell is the mean of {n} repeats.", n=self.facts.repeats))
        return notes

    @cached_property
    def _series(self) -> list[curve_view.Trace]:
        classes = self.classes
        return [
            curve_view.Trace(self.result, code, classes.labels[code], classes.colours[code])
            for code in (classes.ranked if classes.followed is None else [classes.followed])
        ]

    @cached_property
    def curves(self) -> tuple[list[curve_view.PlotLine], list[curve_view.PlotLine]]:
        return curve_view.curves(self._series)

    @property
    def calibration(self) -> list[curve_view.PlotLine]:
        series = self._series[0]
        return curve_view.calibration(
            [series._replace(label="", colour=NEUTRAL) if self.classes.followed is None else series]
        )


def evaluation_view(result: Result) -> ResultView:
    """With the classes in the colours that the model's drawings give them."""
    training = result_facts(result).plan.training
    return ResultView(
        result, Classes(training.schema.class_column.labels, training.class_weights())
    )


class ComparisonView:
    """The methods, the best first. With many classes, a method's curve is their mean."""

    def __init__(self, results: Results[Any]) -> None:
        self.results = results
        self.standings = standings_of(results)
        ranked = self.standings[-1].ranked
        self.views = {label: ResultView(results[label]) for label in ranked}
        self.colours = {label: colour(place) for place, label in enumerate(ranked)}
        self.best = self.views[results.best]

    @cached_property
    def _series(self) -> list[curve_view.Trace]:
        followed = self.best.classes.followed or 0
        return [
            curve_view.Trace(self.results[k], followed, k, own) for k, own in self.colours.items()
        ]

    @property
    def calibration(self) -> list[curve_view.PlotLine]:
        return curve_view.calibration(self._series)

    @cached_property
    def curves(self) -> tuple[list[curve_view.PlotLine], list[curve_view.PlotLine]]:
        if self.best.classes.followed is None:
            return self._means(0), self._means(1)
        return curve_view.curves(self._series)

    def _means(self, kind: int) -> list[curve_view.PlotLine]:
        return [
            curve_view.mean_line(view.curves[kind], label, self.colours[label])
            for label, view in self.views.items()
            if view.curves[kind]
        ]
