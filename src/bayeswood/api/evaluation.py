"""`evaluate` and `compare`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from bayeswood.api.figures import Drawn
from bayeswood.api.job import SHARED_OPTIONS, job_of
from bayeswood.api.model import Model
from bayeswood.api.reports import Report, Reported, result_figures, runs_report
from bayeswood.api.runs import Run, file_name
from bayeswood.api.tables import Tabled
from bayeswood.base.display import Block, Grid
from bayeswood.base.messages import BayeswoodError, quiet, unknown
from bayeswood.base.options import declared, parse
from bayeswood.base.work import using_threads
from bayeswood.evaluation.cross_validation import Outcome, cross_validate
from bayeswood.evaluation.held_out import held_source
from bayeswood.evaluation.plan import Plan, plan_for_test, plan_within
from bayeswood.evaluation.protocol import DEFAULT_FOLDS, ProtocolOptions, kind_of
from bayeswood.evaluation.results import Result, Results
from bayeswood.evaluation.sheets import comparison_sheets, evaluation_sheets
from bayeswood.evaluation.text import comparison_blocks, evaluation_blocks
from bayeswood.methods import COMPARED, DEFAULT, learner_of
from bayeswood.models.decisions import DecisionOptions, cost_matrix
from bayeswood.report import Drawings

_MOST_ROWS_FOR_FOLDS = 200_000  # beyond, one split is as sure, at a tenth of the work
Entries = Mapping[str, tuple[str, Mapping[str, Any]]]

EVALUATION_OPTIONS = (ProtocolOptions, DecisionOptions)


class Evaluation(Reported, Drawn, Tabled, Result):
    """A method's results on held-out rows. Every figure honours the rows' weights.

    `probabilities`, `folds` and `rows` have one entry for each prediction, in input order, repeat
    after repeat; for rows that went in batches, they cover a sample. `method` is the method's name
    and `classes` the order of the probability columns. `attributes_by_fold` lists what each fold's
    model used, and `n_attributes` is their mean number. A figure that has no definition is None.
    """

    def __init__(self, run: Run, plan: Plan, outcome: Outcome, deciding: DecisionOptions) -> None:
        super().__init__(run.method, plan, outcome, deciding)
        self._run = run

    @cached_property
    def model(self) -> Model:
        """The method fitted on all the training rows, which is what a report describes."""
        return Model(self._run.fit())

    def _blocks(self) -> list[Block]:
        return evaluation_blocks(self)

    def _drawings(self, lang: str) -> Drawings:
        yield from result_figures(self, lang)
        yield from self.model._drawings(lang)

    def _sheets(self) -> list[Grid]:
        return evaluation_sheets(self)

    def _report(self, lang: str) -> Report:
        return runs_report("evaluate", {self.method: self._run}, self.model._fitted, self, lang)


class Comparison(Reported, Drawn, Tabled, Results[Evaluation]):
    """The evaluation of each method on the same folds, by its label."""

    def _blocks(self) -> list[Block]:
        return comparison_blocks(self)

    def _drawings(self, lang: str) -> Drawings:
        return result_figures(self, lang)

    def _sheets(self) -> list[Grid]:
        return comparison_sheets(self)

    def _report(self, lang: str) -> Report:
        return runs_report("compare", {k: each._run for k, each in self.items()}, None, self, lang)


def evaluate(
    data: Any,
    target: str,
    method: str = DEFAULT,
    *,
    folds: Any = None,
    test: Any = None,
    **options: Any,
) -> Evaluation:
    """Test a method on rows that it did not learn from. It takes the options of `fit`.

    `folds` is a number (by default 10), for the folds that Weka makes with the same `seed`, or a
    fold for each row. In their place give `leave_one_out=True`, `split=66` or a `test` table.
    `repeats` repeats the folds or split, and `group` names a column whose rows stay together.
    With `min_confidence`, `min_margin` or `costs`, the decisions are judged too.
    """
    return compare(data, target, [method], folds=folds, test=test, **options)[method]


def compare(
    data: Any,
    target: str,
    methods: Sequence[str] | Entries = COMPARED,
    *,
    folds: Any = None,
    test: Any = None,
    **options: Any,
) -> Comparison:
    """Evaluate several methods on the same folds, and test their differences.

    `methods` is a list of names, or `{label: (method, options)}`. A method's option given as a
    keyword applies to each method that has it. The other options are those of `evaluate`.
    """
    entries = _entries(methods)
    shared = {name for each in (*SHARED_OPTIONS, *EVALUATION_OPTIONS) for name in declared(each)}
    offered = {name for m, _ in entries.values() for name in declared(learner_of(m).options)}
    for name in sorted(options.keys() - shared - offered):
        raise unknown("option", name, sorted({*shared, *offered}))
    if np.isscalar(folds):
        options["folds"], folds = folds, None
    job, (protocol, deciding) = job_of(
        {name: value for name, value in options.items() if name in shared}, *EVALUATION_OPTIONS
    )
    methods_and_options = {
        label: (method, _options_of(method, options, own))
        for label, (method, own) in entries.items()
    }
    protocol = replace(protocol, test=file_name(test))
    objects = {"folds": folds is not None, "test": test is not None and protocol.test is None}
    in_memory = tuple(name for name, is_object in objects.items() if is_object)
    kind = kind_of(protocol, folds is not None, test is not None)
    with using_threads(job.run.threads):
        source = job.source(data, target, group=protocol.group)
        if test is None:
            plan = plan_within(kind, protocol, source, folds)
        else:
            held = replace(job, roles=source.roles).dataset(test, target, source.schema)
            plan = plan_for_test(protocol, source, held_source(held, source.schema, source.seed))
        cost_matrix(source.schema, deciding)  # refuses wrong costs before the work
        runs = {
            label: Run(job, source, file_name(data), *each, (protocol, deciding), in_memory)
            for label, each in methods_and_options.items()
        }
        for run in runs.values():
            run.sample_size()
        return _compared(runs, plan, deciding)


class Trial(Reported):
    """`fit`, with a report that also says how the method does on held-out rows."""

    def __init__(self, data: Any, target: str, method: str, options: Mapping[str, Any]) -> None:
        job, (method_options,) = job_of(options, learner_of(method).options)
        with using_threads(job.run.threads):
            self._run = Run(job, job.source(data, target), file_name(data), method, method_options)
        self.model = Model(self._run.fit())

    @cached_property
    def evaluation(self) -> Evaluation | None:
        """It takes many times as long as the model. One row alone has none."""
        run, n_rows = self._run, self._run.source.n_rows
        if n_rows < 2:
            return None
        folds = ProtocolOptions(folds=min(DEFAULT_FOLDS, n_rows))
        protocol = folds if n_rows <= _MOST_ROWS_FOR_FOLDS else ProtocolOptions(split=80)
        with using_threads(run.job.run.threads):
            with quiet():  # the user asked for no folds, and the page tells of rare classes
                plan = plan_within(kind_of(protocol), protocol, run.source)
            return _compared({run.method: run}, plan, DecisionOptions())[run.method]

    def _report(self, lang: str) -> Report:
        runs = {self._run.method: self._run}
        return runs_report("fit", runs, self.model._fitted, self.evaluation, lang)


def _compared(runs: Mapping[str, Run], plan: Plan, deciding: DecisionOptions) -> Comparison:
    learners = {label: (learner_of(run.method), run.options) for label, run in runs.items()}
    outcomes = cross_validate(learners, plan, deciding)
    pairs = zip(runs.items(), outcomes, strict=True)
    return Comparison({label: Evaluation(run, plan, own, deciding) for (label, run), own in pairs})


def _entries(methods: Sequence[str] | Entries) -> Entries:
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
