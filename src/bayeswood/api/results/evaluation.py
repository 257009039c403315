"""`evaluate` and `compare`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol, Unpack

import numpy as np

from bayeswood.api.figures import Drawn
from bayeswood.api.job import SHARED_OPTIONS, job_of
from bayeswood.api.keywords import EvaluateKeywords
from bayeswood.api.models.fit import run_of
from bayeswood.api.models.model import Model
from bayeswood.api.reports import Reported
from bayeswood.api.runs import Run, file_name, recipe_of
from bayeswood.api.tables import Tabled
from bayeswood.base.language import Language
from bayeswood.base.messages import BayeswoodError, quiet, unknown
from bayeswood.base.options import Names, declared, option, parse
from bayeswood.base.phrases import Message, Remedy
from bayeswood.base.work import progress, using_threads
from bayeswood.datasets.rare_levels import with_rare_pooled
from bayeswood.datasets.source import Source
from bayeswood.documents.blocks import Document
from bayeswood.evaluation.bootstrap import OptimismOptions, bootstrapped, check_bootstrap
from bayeswood.evaluation.comparison import Results
from bayeswood.evaluation.cross_validation import Entrant, Fits, Outcome, fit_folds, outcomes_of
from bayeswood.evaluation.grouping import grouping_of
from bayeswood.evaluation.held_out import held_source
from bayeswood.evaluation.plan import Plan, plan_for_test, plan_within, unasked_plan
from bayeswood.evaluation.protocol import ProtocolOptions, kind_of
from bayeswood.evaluation.results import Result
from bayeswood.methods import COMPARED, DEFAULT, learner_of
from bayeswood.metrics.choice import Metric, MetricOptions
from bayeswood.metrics.performance import performance_facts
from bayeswood.metrics.risks import RiskOptions, RiskSetting, Total, risk_setting, totals_on
from bayeswood.models.decisions import DecisionOptions, cost_matrix
from bayeswood.report import Drawings
from bayeswood.report.recipe import Recipe

_MOST_ROWS_FOR_FOLDS = 200_000  # beyond, one split is as sure, at a tenth of the work
Entries = Mapping[str, tuple[str, Mapping[str, Any]]]

EVALUATION_OPTIONS = (ProtocolOptions, MetricOptions, DecisionOptions)
# A score's risk is a plain regression on it. This ridge only keeps a perfect score's slope finite.
_SCORE_ENTRY = ("logistic", {"ridge": 0.001})


@dataclass(frozen=True)
class RivalOptions:
    """Scores that exist already."""

    score_columns: Names = option(
        (), "Column with an existing score, to compare as a rival. No method learns from it."
    )


CLINICAL_OPTIONS = (RiskOptions, OptimismOptions, RivalOptions)  # which a study does not take


class _Array(Protocol):
    def __array__(self) -> Any: ...


_Folds = int | list[Any] | tuple[Any, ...] | _Array | None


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


def evaluate(
    data: Any,
    target: str,
    method: str = DEFAULT,
    *,
    folds: _Folds = None,
    test: Any = None,
    **options: Unpack[EvaluateKeywords],
) -> Evaluation:
    """Test a method on rows that it did not learn from. It takes the options of `fit`.

    `folds` is a number (by default 10), for the folds that Weka makes with the same `seed`, or a
    fold for each row. In their place give `leave_one_out=True`, `split=66` or a `test` table.
    `repeats` repeats the folds or split. Rows that share an `id`, and copies that are not chance,
    stay together; `group` names another column for that, and `group_copies` settles it for equal
    rows. `metric` is `accuracy`, `log_loss` or `roc_auc`.
    With `min_confidence`, `min_margin` or `costs`, the decisions are judged too.

    `event` is the class whose risk is judged, and `risk_thresholds` are risks at which the result
    shows `at_threshold`. `bootstrap=200` repeats the whole fit on so many resamples, for
    `optimism`, `corrected` and `selection`.
    """
    if options.get("score_columns"):
        raise BayeswoodError("An existing score is a rival to a method. Use compare.")
    return compare(data, target, [method], folds=folds, test=test, **options)[method]


def compare(
    data: Any,
    target: str,
    methods: Sequence[str] | Entries = COMPARED,
    *,
    folds: _Folds = None,
    test: Any = None,
    **options: Unpack[EvaluateKeywords],
) -> Comparison:
    """Evaluate several methods on the same folds, and test their differences.

    `methods` is a list of names, or `{label: (method, options)}`. A method's option given as a
    keyword applies to each method that has it. `score_columns` are existing scores, which become
    rivals under their own names. The other options are those of `evaluate`.
    """
    experiment = Experiment(entries_of(methods), folds, test, options, CLINICAL_OPTIONS)
    with using_threads(experiment.job.run.threads):
        runs, plan = experiment.on(data, target)
        for run in runs.values():
            run.sample_size()
        return experiment.compared(runs, _fits(runs, plan), plan)


class Experiment:
    """Labelled methods, and how they are to be tested. Every option is checked before any data."""

    def __init__(
        self,
        entries: Entries,
        folds: Any,
        test: Any,
        options: Mapping[str, Any],
        more: Sequence[type] = (),
    ) -> None:
        shared = {
            name
            for each in (*SHARED_OPTIONS, *EVALUATION_OPTIONS, *more)
            for name in declared(each)
        }
        offered = {name for m, _ in entries.values() for name in declared(learner_of(m).options)}
        for name in sorted(options.keys() - shared - offered):
            raise unknown(Message("option"), name, sorted({*shared, *offered}))
        if np.isscalar(folds):
            options, folds = {**options, "folds": folds}, None
        self.job, (protocol, self.judging, self.deciding, self.risk, self.optimism, rivals) = (
            job_of(
                {name: value for name, value in options.items() if name in shared},
                *EVALUATION_OPTIONS,
                *CLINICAL_OPTIONS,
            )
        )
        self._scores: Names = tuple(dict.fromkeys(rivals.score_columns))
        for name in (name for name in self._scores if name in entries):
            raise BayeswoodError(
                "The score {name!r} has the label of a method. Rename one of them.", name=name
            )
        self.methods = {
            label: (method, _options_of(method, options, own))
            for label, (method, own) in entries.items()
        }
        self.protocol: ProtocolOptions = replace(protocol, test=file_name(test))
        self._kind = kind_of(self.protocol, folds is not None, test is not None)
        self._folds, self._test = folds, test

    def on(self, data: Any, target: str) -> tuple[dict[str, Run], Plan]:
        """Each method's run on a table, and the plan that they share."""
        job, protocol, folds, test = self.job, self.protocol, self._folds, self._test
        is_dealt = test is None and folds is None
        ignored = tuple(name for name in job.roles.ignore if name not in self._scores)
        job = replace(job, roles=replace(job.roles, ignore=ignored))
        marks_ids = is_dealt or bool(self.optimism.bootstrap)
        source = job.source(data, target, None, protocol.group, self.methods.values(), marks_ids)
        _check_scores(source, self._scores)
        risk_setting(source.schema, source.class_weights(), self.risk)  # refuses a wrong event
        if self.optimism.bootstrap:
            check_bootstrap(source)
        if test is None:
            plan = plan_within(self._kind, protocol, source, folds)
        else:
            known = with_rare_pooled(source).schema
            held = replace(job, roles=source.roles).dataset(test, target, known)
            plan = plan_for_test(protocol, source, held_source(held, known, source.seed))
        cost_matrix(source.schema, self.deciding)  # refuses wrong costs before the work
        if self.judging.metric == "roc_auc" and np.ptp(plan.truth[0]) == 0:
            raise BayeswoodError(
                "All the tested rows have one class, so there is no ROC area. Test on more rows, "
                "or use {metric}.",
                metric=Remedy("metric", "log_loss"),
            )
        objects = {"folds": folds is not None, "test": test is not None and protocol.test is None}
        in_memory = tuple(name for name, is_object in objects.items() if is_object)
        more = (protocol, self.judging, self.deciding, self.risk, self.optimism)
        rest = _without(source, self._scores)
        entrants = {label: (rest, *each) for label, each in self.methods.items()}
        for name in self._scores:
            alone = _without(source, tuple(each for each in source.schema.places if each != name))
            entrants[name] = (
                alone,
                _SCORE_ENTRY[0],
                _options_of(_SCORE_ENTRY[0], {}, _SCORE_ENTRY[1]),
            )
        return {
            label: Run(job, rows, file_name(data), method, options, more, in_memory)
            for label, (rows, method, options) in entrants.items()
        }, plan

    def compared(self, runs: Mapping[str, Run], fits: Mapping[str, Fits], plan: Plan) -> Comparison:
        """The comparison of those runs that have been fitted."""
        results = _compared(runs, fits, plan, self.deciding, self.judging.metric, self.risk)
        results._score_columns = self._scores
        if n_resamples := self.optimism.bootstrap:
            grouping = plan.grouping
            if self._test is not None or self._folds is not None:  # no rows were dealt
                grouping = grouping_of(plan.training, self.protocol)
            keys = grouping.source.held.keys if grouping.is_grouped else None
            for label, entrant in learners_of(runs).items():
                source, event = runs[label].source, performance_facts(results[label]).risk.event
                results[label]._bootstrap = bootstrapped(
                    label, entrant, source, keys, event, n_resamples
                )
        return results


def _check_scores(source: Source, names: Names) -> None:
    schema = source.schema
    for name in names:
        if name == schema.target or name in source.roles.set_aside:
            raise BayeswoodError(
                "Column {name!r} has another role, so it cannot be a score.", name=name
            )
        if name not in schema:
            raise unknown(Message("column"), name, list(schema.places))
        if not schema[name].kind.is_quantity:
            raise BayeswoodError(
                "The score {name!r} is not a column of numbers. If it has codes for missing "
                "values, declare them, as in {missing}.",
                name=name,
                missing=Remedy("missing", f"{name}=unknown"),
            )


def _without(source: Source, names: Names) -> Source:
    """As if those attributes had been ignored."""
    if not names:
        return source
    kept = source.schema.select(name for name in source.schema.places if name not in names)
    roles = replace(source.roles, ignore=(*source.roles.ignore, *names))
    return replace(source.under(kept), roles=roles)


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
            result = _compared(runs, _fits(runs, plan), plan, *judged)[run.method]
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


def _fits(runs: Mapping[str, Run], plan: Plan) -> dict[str, Fits]:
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


def _compared(
    runs: Mapping[str, Run],
    fits: Mapping[str, Fits],
    plan: Plan,
    deciding: DecisionOptions,
    metric: Metric,
    wanted: RiskOptions,
) -> Comparison:
    if wanted.event is None:  # a method's own event is that of the whole comparison
        named = (getattr(run.options, "event", None) for run in runs.values())
        wanted = replace(wanted, event=next((each for each in named if each is not None), None))
    risk = risk_setting(plan.training.schema, plan.training.class_weights(), wanted)
    pairs = zip(fits, outcomes_of(list(fits.values()), plan, deciding), strict=True)
    return Comparison(
        {k: Evaluation(runs[k], plan, own, deciding, metric, risk) for k, own in pairs}
    )


def entries_of(methods: Sequence[str] | Entries) -> Entries:
    """`methods` in its long form."""
    if not isinstance(methods, Mapping):
        methods = {
            name: (name, {}) for name in ([methods] if isinstance(methods, str) else methods)
        }
    for entry in methods.values() or [None]:
        match entry:
            case (str(), Mapping()):
                pass
            case _:
                raise BayeswoodError(
                    "methods must be a list of names, or {label: (method, options)}."
                )
    return methods


def _options_of(method: str, common: Mapping[str, Any], own: Mapping[str, Any]) -> Any:
    options_class = learner_of(method).options
    applicable = {name: common[name] for name in declared(options_class) if name in common}
    return parse({**applicable, **own}, options_class)[0]
