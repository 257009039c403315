"""`evaluate` and `compare`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from bayeswood.api.fitting import sample_size_of
from bayeswood.api.job import SHARED_OPTIONS, job_of
from bayeswood.api.model import Model
from bayeswood.api.planning import AnyPlan, planned
from bayeswood.api.reported import Reported
from bayeswood.api.runs import Run, file_name
from bayeswood.base.messages import BayeswoodError, unknown
from bayeswood.base.options import declared, parse
from bayeswood.base.work import using_threads
from bayeswood.evaluation import results
from bayeswood.evaluation.protocol import (
    Plan,
    ProtocolOptions,
)
from bayeswood.evaluation.validation import validate
from bayeswood.methods import COMPARED, DEFAULT, learner_of
from bayeswood.models.decisions import DecisionOptions, cost_matrix

Entries = Mapping[str, tuple[str, Mapping[str, Any]]]

EVALUATION_OPTIONS = (ProtocolOptions, DecisionOptions)


class Evaluation(Reported, results.Evaluation):
    """A method's results on held-out rows. Every figure honours the rows' weights.

    `probabilities`, `folds` and `rows` have one entry for each prediction, in input order, repeat
    after repeat; for rows that went in batches, they cover a sample. `method` is the method's name
    and `classes` the order of the probability columns. `attributes_by_fold` lists what each fold's
    model used, and `n_attributes` is their mean number. A figure that has no definition is None.
    """

    def __init__(self, label: str, run: Run, plan: AnyPlan, deciding: DecisionOptions) -> None:
        if isinstance(plan, Plan):
            super().__init__(run.method, plan, *validate(label, run.learn, plan), deciding)
        else:
            sampled, probabilities, used, totals = plan.validate(label, run.learn_from, deciding)
            super().__init__(run.method, sampled, probabilities, used, deciding, totals)
        self._run = run

    @cached_property
    def model(self) -> Model:
        """The method fitted on all the training rows, which is what a report describes."""
        return self._run.fit()


class Comparison(Reported, results.Comparison[Evaluation]):
    """The evaluation of each method on the same folds, by its label."""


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
    with using_threads(job.run.threads):
        plan, source, training = planned(job, data, target, protocol, folds, test, len(entries))
        cost_matrix(source.schema, deciding)  # refuses wrong costs before the work
        runs = {
            label: Run(
                job, source, training, file_name(data), *each, (protocol, deciding), in_memory
            )
            for label, each in methods_and_options.items()
        }
        for run in runs.values():
            sample_size_of(source, run.method)
        return Comparison({k: Evaluation(k, run, plan, deciding) for k, run in runs.items()})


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
