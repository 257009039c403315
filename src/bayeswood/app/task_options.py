"""The options that each kind of task takes."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from bayeswood.api.models.predictions import PredictOptions
from bayeswood.api.results.experiment import CLINICAL_OPTIONS, EVALUATION_OPTIONS
from bayeswood.api.results.validation import ValidateOptions
from bayeswood.app.jobs import OF_TABLE, Task, TaskKind
from bayeswood.base.options import Fraction, Option, as_dict, choices, declared, option, parse
from bayeswood.base.phrases import Message
from bayeswood.base.work import Seed
from bayeswood.cells.raw import ReadOptions
from bayeswood.methods import learner_of
from bayeswood.metrics.risks import RiskOptions
from bayeswood.networks.effects.analysis import EffectOptions
from bayeswood.networks.learner import LearnOptions
from bayeswood.networks.structure.bootstrap import BootstrapOptions
from bayeswood.report.recipe import changed
from bayeswood.schema.roles import Roles

Options = dict[str, Option]


@dataclass(frozen=True)
class Grouping:
    by: str | None = option(None, "Repeat the figures for each value of this column.")


@dataclass(frozen=True)
class Deciding:
    cutoff: int | float | None = option(None, "Decide the later rows at this score.")


@dataclass(frozen=True)
class _Class:
    target: str | None = option(
        None, "A class, for a naive Bayes start or a binning that follows it"
    )


@dataclass(frozen=True)
class _Question:
    exposure: str | None = option(None, "The possible cause.")
    outcome: str | None = option(None, "What it may change.")


@dataclass(frozen=True)
class Population:
    rate: Fraction | dict[str, float] | None = option(
        None, "The population's share of the bad class, such as 0.04, in place of a file."
    )
    rescale: bool = option(False, "With a file, refit the scale too.")


CLASSES: dict[TaskKind, tuple[Any, ...]] = {
    "read": (Roles, ReadOptions),
    "compare": (*EVALUATION_OPTIONS, *CLINICAL_OPTIONS, Seed),
    "network": (_Class, LearnOptions, Seed),
    "strengths": (BootstrapOptions, _Class, LearnOptions, Seed),
    "effect": (_Question, EffectOptions),
    "score": (PredictOptions, ReadOptions),
    "validate": (Grouping, ValidateOptions, RiskOptions, ReadOptions),
    "recalibrate": (Population, Roles, ReadOptions),
    "develop": (Grouping, Deciding),
    "refit": (Roles, ReadOptions),
}
# These can name a file or a database that the person did not hand over.
_NOT_OFFERED = ("query", "test")
# Nor can an arc be a file here, and a choice is shown in words.
_HELP = {
    "metric": Message("The figure that ranks the methods. With a rare class, avoid accuracy."),
    "start": Message("The graph that the search starts from."),
    "required": Message("Arcs that the network must have, such as smokes -> cough."),
    "forbidden": Message("Arcs that it must not have; * is any node, as in * -> age."),
}


def offered(*classes: Any) -> Options:
    """The options of the classes that a form may hold."""
    return {
        name: own._replace(help=_HELP.get(name, own.help))
        for each in classes
        for name, own in declared(each).items()
        if name not in _NOT_OFFERED
    }


STARTS = choices(declared(LearnOptions)["start"].type)
READING = offered(ReadOptions)
OF_DATA = offered(Roles, ReadOptions)
TESTING = {
    name: own
    for name, own in offered(*EVALUATION_OPTIONS, *CLINICAL_OPTIONS).items()
    if name != "score_columns"
}


def options_of(kind: TaskKind, methods: Iterable[str] = ()) -> Options:
    """A task's own options. One on a table also has those with which the table was read."""
    if kind == "fit":
        return offered(*(learner_of(method).options for method in methods), Seed) | TESTING
    return offered(*CLASSES.get(kind, ()))


def typed(options: Mapping[str, Any], *classes: Any) -> dict[str, Any]:
    """The options of those classes that are not the defaults, as values and not as text."""
    given = {name: options[name] for name in offered(*classes) if name in options}
    parsed = (changed(type(each), as_dict(each)) for each in parse(given, *classes))
    return {name: value for own in parsed for name, value in own.items()}


def table_options(task: Task) -> Mapping[str, Any]:
    return task.parent.task.options if task.kind in OF_TABLE and task.parent else {}


def keywords_of(task: Task) -> dict[str, Any]:
    """The keywords of the library's call."""
    return {**table_options(task), **task.options}


def testing_of(task: Task) -> dict[str, Any]:
    """Those of a fit's options that only say how it is tested."""
    own = declared(learner_of(task.methods[0]).options)
    return {k: v for k, v in task.options.items() if k in TESTING and k not in own}


def fit_options(task: Task) -> dict[str, Any]:
    """The others. A column that groups the folds is no attribute."""
    testing = testing_of(task)
    options = {k: v for k, v in keywords_of(task).items() if k not in testing}
    (roles,) = parse({k: v for k, v in options.items() if k in declared(Roles)}, Roles)
    if "group" in testing and testing["group"] not in roles.set_aside:
        options["ignore"] = [*roles.ignore, testing["group"]]
    return options
