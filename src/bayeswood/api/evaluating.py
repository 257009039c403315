"""`evaluate` and `compare`."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from bayeswood.api.job import SHARED_OPTIONS, job_of
from bayeswood.base.messages import BayeswoodError, unknown
from bayeswood.base.options import declared, parse
from bayeswood.base.work import using_threads
from bayeswood.data.table import Table
from bayeswood.engines.source import MemorySource
from bayeswood.evaluation.folds import folds_of
from bayeswood.evaluation.results import Comparison, Evaluation
from bayeswood.evaluation.validation import cross_validate
from bayeswood.methods import COMPARED, DEFAULT, learner_of
from bayeswood.models.predictor import Predictor

Entries = Mapping[str, tuple[str, Mapping[str, Any]]]


def evaluate(
    data: Any, target: str, method: str = DEFAULT, *, folds: Any = 10, **options: Any
) -> Evaluation:
    """Cross-validate a method. It takes the options of `fit`.

    `folds` is a number, for the folds that Weka makes with the same `seed`, or a fold for each row.
    """
    return compare(data, target, [method], folds=folds, **options)[method]


def compare(
    data: Any,
    target: str,
    methods: Sequence[str] | Entries = COMPARED,
    *,
    folds: Any = 10,
    **options: Any,
) -> Comparison:
    """Cross-validate several methods on the same folds.

    `methods` is a list of names, or `{label: (method, options)}`. A method's option given as a
    keyword applies to each method that has it.
    """
    entries = _entries(methods)
    shared = {name for each in SHARED_OPTIONS for name in declared(each)}
    offered = {name for m, _ in entries.values() for name in declared(learner_of(m).options)}
    for name in options.keys() - shared - offered:
        raise unknown("option", name, sorted({*shared, *offered, "folds"}))
    job, _ = job_of({name: value for name, value in options.items() if name in shared})
    fits = {
        label: partial(_fit, method, _options_of(method, options, own), job.run.seed)
        for label, (method, own) in entries.items()
    }
    with using_threads(job.run.threads):
        training = job.training(data, target)
        numbers = folds_of(training, folds, job.run.seed)
        return Comparison(
            {
                label: cross_validate(entries[label][0], fit, training.table, numbers)
                for label, fit in fits.items()
            }
        )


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


def _fit(method: str, options: Any, seed: int, table: Table) -> Predictor:
    return learner_of(method).learn(MemorySource(table, seed), options)
