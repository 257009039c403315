"""The figures of a study, by name."""

from functools import partial
from typing import Any

from bayeswood.base.language import Language
from bayeswood.base.phrases import capitalised, listing
from bayeswood.evaluation.study import StudyResults, study_facts
from bayeswood.report import Drawings
from bayeswood.report.drawings.bars import bar_chart, interval_chart
from bayeswood.report.drawings.canvas import Canvas, tiled
from bayeswood.report.evaluation.figures import comparison_drawings
from bayeswood.report.evaluation.performance import METRIC_NAMES
from bayeswood.report.evaluation.view import ComparisonView


def study_drawings(study: StudyResults[Any], words: Language) -> Drawings:
    yield "means", partial(_means, study, words)
    if len(study.mean_ranks) > 1:
        yield "ranks", partial(_ranks, study, words)
    for table, results in study.items():
        for name, draw in comparison_drawings(ComparisonView(results), words):
            yield f"{table}-{name}", draw


def _means(study: StudyResults[Any], words: Language) -> Canvas:
    metric = words.text(capitalised(METRIC_NAMES[study.metric]))
    number = words.percent if study.metric == "accuracy" else words.number
    most = float("inf") if study.metric == "log_loss" else 1
    panels = []
    for table in study:
        rows = [
            (label, mean, max(mean - (deviation or 0), 0), min(mean + (deviation or 0), most))
            for label, (mean, deviation, *_) in study.cells[table].items()
            if mean is not None
        ]
        panels.append(interval_chart(table, rows, number, ""))
        panels[-1].heading(table)
    canvas = tiled(metric, panels)
    canvas.note(
        words.say(
            "{metric}: the mean, and one standard deviation of the folds to each side.",
            metric=metric,
        )
    )
    if failed := [table for table, errors in study_facts(study).errors.items() if errors]:
        canvas.note(words.say("What failed on {tables} is left out.", tables=listing(failed)))
    return canvas


def _ranks(study: StudyResults[Any], words: Language) -> Canvas:
    ranked = sorted(study.mean_ranks.items(), key=lambda pair: pair[1])
    rows = [(label, rank, words.number(rank, 2)) for label, rank in ranked]
    return bar_chart(
        words.say("Mean rank"), rows, words.say("Mean rank over the tables; 1 is best")
    )
