"""All that a page shows of an evaluation, or of several side by side."""

from functools import cached_property
from typing import Any

import numpy as np

from bayeswood.evaluation.comparison import Results
from bayeswood.evaluation.performance import Performance
from bayeswood.report import curve_view
from bayeswood.report.classes import NEUTRAL, Classes, colour, weight_notes
from bayeswood.report.language import Language

_MOST_CLASSES = 30  # in a confusion matrix


class ResultView:
    """`classes` are the model's, if they are also the evaluation's, so that colours agree."""

    def __init__(self, result: Performance, classes: Classes | None = None) -> None:
        self.result = result
        labels, weights = result._class_names, result.confusion.sum(1)
        self.classes = classes if classes and classes.labels == labels else Classes(labels, weights)
        self.commonest = result._commonest
        self.shown: list[int] = sorted(np.argsort(-weights, kind="stable")[:_MOST_CLASSES].tolist())

    @property
    def verdict(self) -> str:
        """Where the baseline lies against the interval of the accuracy."""
        low, high = self.result.accuracy_interval
        baseline = self.result.baseline
        return "better" if low > baseline else "worse" if high < baseline else "unclear"

    def what_is_counted(self, words: Language) -> str:
        """What the cells of the confusion matrix are, if they are not plain counts of rows."""
        notes = weight_notes(self.result._roles, words)
        if self.result._repeats > 1:
            notes.append(words.say("Each cell is the mean of {n} repeats.", n=self.result._repeats))
        return " ".join(notes)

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


class ComparisonView:
    """The methods, the best first. With many classes, a method's curve is their mean."""

    def __init__(self, results: Results[Any]) -> None:
        self.results = results
        ranked, self.standings = results._standing.ranked, results._standings
        self.views = {label: ResultView(results[label]) for label in ranked}
        self.colours = {label: colour(place) for place, label in enumerate(ranked)}
        self.best = self.views[results.best]
        ends = [end for each in results.values() for end in each.accuracy_interval]
        self.span = min(ends), max(ends)

        followed = self.best.classes.followed
        series = [curve_view.Trace(results[k], followed or 0, k, self.colours[k]) for k in ranked]
        self.calibration = curve_view.calibration(series)
        self.curves = (
            curve_view.curves(series) if followed is not None else (self._means(0), self._means(1))
        )

    def _means(self, kind: int) -> list[curve_view.PlotLine]:
        return [
            curve_view.mean_line(view.curves[kind], label, self.colours[label])
            for label, view in self.views.items()
            if view.curves[kind]
        ]
