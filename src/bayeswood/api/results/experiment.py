"""`evaluate` and `compare`: which methods are tested, and how."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol, Unpack

import numpy as np

from bayeswood.api.job import SHARED_OPTIONS, job_of
from bayeswood.api.keywords import EvaluateKeywords
from bayeswood.api.results.evaluation import (
    Comparison,
    Evaluation,
    comparison_of,
    fits_of,
    learners_of,
)
from bayeswood.api.runs import Run, file_name
from bayeswood.base.messages import BayeswoodError, unknown
from bayeswood.base.options import Names, declared, option, parse
from bayeswood.base.phrases import Message, Remedy
from bayeswood.base.work import using_threads
from bayeswood.datasets.rare_levels import with_rare_pooled
from bayeswood.datasets.source import Source
from bayeswood.evaluation.bootstrap import OptimismOptions, bootstrapped, check_bootstrap
from bayeswood.evaluation.cross_validation import Fits
from bayeswood.evaluation.grouping import grouping_of
from bayeswood.evaluation.held_out import held_source
from bayeswood.evaluation.plan import Plan, plan_for_test, plan_within
from bayeswood.evaluation.protocol import ProtocolOptions, kind_of
from bayeswood.methods import COMPARED, DEFAULT, learner_of
from bayeswood.metrics.choice import MetricOptions
from bayeswood.metrics.performance import performance_facts
from bayeswood.metrics.risks import RiskOptions, risk_setting
from bayeswood.models.decisions import DecisionOptions, cost_matrix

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
        return experiment.compared(runs, fits_of(runs, plan), plan)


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
        results = comparison_of(runs, fits, plan, self.deciding, self.judging.metric, self.risk)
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
