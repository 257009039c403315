"""The results of testing methods on held-out rows, and how runs become them."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from bayeswood.api.figures import Drawn
from bayeswood.api.models.fit import run_of
from bayeswood.api.models.model import Model
from bayeswood.api.reports import Reported
from bayeswood.api.runs import Run, recipe_of
from bayeswood.api.tables import Tabled
from bayeswood.base.language import Language
from bayeswood.base.messages import quiet
from bayeswood.base.options import Names
from bayeswood.base.phrases import Message
from bayeswood.base.work import progress, using_threads
from bayeswood.documents.blocks import Document
from bayeswood.evaluation.comparison import Results
from bayeswood.evaluation.cross_validation import Entrant, Fits, Outcome, fit_folds, outcomes_of
from bayeswood.evaluation.plan import Plan, unasked_plan
from bayeswood.evaluation.protocol import ProtocolOptions
from bayeswood.evaluation.results import Result
from bayeswood.methods import learner_of
from bayeswood.metrics.choice import Metric, MetricOptions
from bayeswood.metrics.risks import RiskOptions, RiskSetting, Total, risk_setting, totals_on
from bayeswood.models.decisions import DecisionOptions
from bayeswood.report import Drawings
from bayeswood.report.recipe import Recipe

_MOST_ROWS_FOR_FOLDS = 200_000  # beyond, one split is as sure, at a tenth of the work


class Evaluation(Reported, Drawn, Tabled, Result):
    """A method's results on held-out rows. Every figure honours the rows' weights.

    `probabilities`, `folds`, `rows` and `weights` have one entry for each prediction, in input
    order, repeat after repeat; a row of counts has one for each fold that tests some of it. For
    rows that went in batches, they cover a sample. `method` is the method's name
    and `classes` the order of the probability columns. `attributes_by_fold` lists what each fold's
    model used, and `n_attributes` is their mean number. `metric` is what it is judged by. A figure
    that has no definition is None.
    """

    def __init__(
        self,
        run: Run,
        plan: Plan,
        outcome: Outcome,
        deciding: DecisionOptions,
        metric: Metric,
        risk: RiskSetting,
    ) -> None:
        if run.method == "risk-score":
            risk = risk._replace(totals=self._score_totals)
        super().__init__(
            run.method, plan, outcome, deciding, metric, risk, tuple(run.source.schema.places)
        )
        self._run = run

    @cached_property
    def model(self) -> Model:
        """The method fitted on all the training rows, which is what a report describes."""
        return Model(self._run.fit())

    def _score_totals(self) -> list[Total]:
        """Those that `model` gives the tested rows."""
        with quiet():
            card = self.model.scorecard()
        totals = np.unique(card._scores(self._plan.held.rows())).tolist()
        return totals_on(card._points.scale, totals, self._risk.event)

    def _document(self, command: str = "evaluate") -> Document:
        from bayeswood.report.evaluation.document import evaluation_document

        recipe = recipe_of(command, {self.method: self._run})
        return evaluation_document(self, lambda: self.model._fitted, recipe)

    def _drawings(self, language: Language) -> Drawings:
        from bayeswood.report.evaluation.figures import result_drawings
        from bayeswood.report.evaluation.view import evaluation_view

        yield from result_drawings(evaluation_view(self), language)
        yield from self.model._drawings(language)


class Comparison(Reported, Drawn, Tabled, Results[Evaluation]):
    """The evaluation of each method on the same folds, by its label."""

    _score_columns: Names = ()

    def _document(self) -> Document:
        from bayeswood.report.evaluation.comparison import comparison_document

        return comparison_document(self, recipe_for(self))

    def _drawings(self, language: Language) -> Drawings:
        from bayeswood.report.evaluation.figures import comparison_drawings
        from bayeswood.report.evaluation.view import ComparisonView

        return comparison_drawings(ComparisonView(self), language)


class EvaluatedFit(Reported):
    """A fit whose report also says how the method does on held-out rows."""

    def __init__(self, data: Any, target: str, method: str, options: Mapping[str, Any]) -> None:
        self._run = run_of(data, target, method, options, is_evaluated=True)
        self.model = Model(self._run.fit())

    @cached_property
    def evaluation(self) -> Evaluation | None:
        """It takes many times as long as the model. One case alone has none."""
        run, n_rows = self._run, self._run.source.n_rows
        protocol = ProtocolOptions(split=None if n_rows <= _MOST_ROWS_FOR_FOLDS else 80)
        with using_threads(run.job.run.threads):
            with quiet():  # the user asked for no folds, and the page tells of rare classes
                plan = unasked_plan(protocol, run.source)
            if plan is None:
                return None
            runs = {run.method: run}
            judged = DecisionOptions(), MetricOptions().metric, RiskOptions()
            result = comparison_of(runs, fits_of(runs, plan), plan, *judged)[run.method]
        result.model = self.model  # or its figures would fit it again
        return result

    def _document(self) -> Document:
        return self.evaluation._document("fit") if self.evaluation else self.model._document()


def recipe_for(result: Comparison | EvaluatedFit) -> Recipe:
    """How to repeat it."""
    if isinstance(result, Comparison):
        scores = result._score_columns
        recipe = recipe_of(
            "compare", {k: each._run for k, each in result.items() if k not in scores}
        )
        return (
            replace(recipe, options=recipe.options | {"score_columns": scores})
            if scores
            else recipe
        )
    return recipe_of("fit", {result._run.method: result._run})


def fits_of(runs: Mapping[str, Run], plan: Plan) -> dict[str, Fits]:
    """Each run's fits on the folds, with a bar of progress."""
    with progress(
        Message("Evaluating {methods}", methods=", ".join(runs)[:40]), plan.n_folds * len(runs)
    ) as advance:
        return fit_folds(learners_of(runs), plan, advance)


def learners_of(runs: Mapping[str, Run]) -> dict[str, Entrant]:
    """Each run's learner, and the options of its folds."""
    return {
        label: Entrant(learner_of(run.method), run.fold_options(), tuple(run.source.schema.places))
        for label, run in runs.items()
    }


def comparison_of(
    runs: Mapping[str, Run],
    fits: Mapping[str, Fits],
    plan: Plan,
    deciding: DecisionOptions,
    metric: Metric,
    wanted: RiskOptions,
) -> Comparison:
    """The evaluation of each run that has fits."""
    if wanted.event is None:  # a method's own event is that of the whole comparison
        named = (getattr(run.options, "event", None) for run in runs.values())
        wanted = replace(wanted, event=next((each for each in named if each is not None), None))
    risk = risk_setting(plan.training.schema, plan.training.class_weights(), wanted)
    pairs = zip(fits, outcomes_of(list(fits.values()), plan, deciding), strict=True)
    return Comparison(
        {k: Evaluation(runs[k], plan, own, deciding, metric, risk) for k, own in pairs}
    )
