"""The call to the library that each kind of task stands for, and the options that it takes."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

import bayeswood as bw
from bayeswood.api.models.fit import fitted_of
from bayeswood.api.models.predictions import PredictOptions, write_predictions
from bayeswood.api.networks import fit
from bayeswood.api.reports import Report
from bayeswood.api.results.evaluation import CLINICAL_OPTIONS, EVALUATION_OPTIONS, EvaluatedFit
from bayeswood.api.results.preview import Preview, first_of, preview
from bayeswood.api.results.validation import ValidateOptions
from bayeswood.app.jobs import OF_TABLE, Job, Task, TaskKind
from bayeswood.base.messages import BayeswoodError, quiet, unknown
from bayeswood.base.options import Option, choices, declared, option
from bayeswood.base.phrases import Message
from bayeswood.base.work import Seed
from bayeswood.cells.raw import ReadOptions
from bayeswood.methods import learner_of
from bayeswood.metrics.risks import RiskOptions
from bayeswood.networks.learner import LearnOptions
from bayeswood.schema.roles import Roles

Options = dict[str, Option]


@dataclass(frozen=True)
class _Grouping:
    by: str | None = option(None, "Repeat the figures for each value of this column.")


CLASSES: dict[TaskKind, tuple[Any, ...]] = {
    "read": (Roles, ReadOptions),
    "compare": (*EVALUATION_OPTIONS, *CLINICAL_OPTIONS, Seed),
    "network": (LearnOptions, Seed),
    "score": (PredictOptions, ReadOptions),
    "validate": (_Grouping, ValidateOptions, RiskOptions, ReadOptions),
}
# These can name a file or a database that the person did not hand over.
_NOT_OFFERED = ("query", "test")
# Nor can an arc be a file here.
_HELP = {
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


def options_of(kind: TaskKind, methods: Iterable[str] = ()) -> Options:
    """A task's own options. One on a table also has those with which the table was read."""
    if kind == "fit":
        return offered(*(learner_of(method).options for method in methods), Seed)
    return offered(*CLASSES.get(kind, ()))


def all_options(task: Task) -> dict[str, Any]:
    """The keywords of the library's call."""
    of_table = task.parent.task.options if task.kind in OF_TABLE and task.parent else {}
    return {**of_table, **task.options}


class Scored(NamedTuple):
    """Predictions, kept at `path` as an Arrow stream until a format is chosen."""

    path: Path
    n_rows: int
    first_rows: pa.Table


def work(job: Job, lang: str) -> Any:
    """The result of a job. Its report is made too, while the page still shows progress."""
    task, options = job.task, all_options(job.task)
    _check_arcs(options)
    job.result = _WORK[task.kind](job, task, options)
    if hasattr(job.result, "report"):
        report_of(job, lang)
    return job.result


def _check_arcs(options: Mapping[str, Any]) -> None:
    """The library would take any other text for the name of a file, and read it."""
    if (start := options.get("start", STARTS[0])) not in STARTS:
        raise unknown(Message("start"), start, STARTS)
    for name in ("required", "forbidden"):
        for text in (text for text in options.get(name, ()) if "->" not in str(text)):
            raise BayeswoodError(
                "{name}: {text!r} is not an arc. Write it as 'parent -> child'.",
                name=name,
                text=text,
            )


def report_of(job: Job, lang: str) -> Report:
    if lang not in job.reports:
        with quiet():
            job.reports[lang] = job.result.report(lang=lang)
    return job.reports[lang]


def model_job(job: Job) -> Job | None:
    """The job whose model this one has or uses."""
    parent = job.task.parent
    return job if job.kind in ("fit", "open") else parent and model_job(parent)


def model_of(job: Job) -> bw.Model:
    source = model_job(job)
    assert source is not None
    return source.result.model if source.kind == "fit" else source.result


def _read(job: Job, task: Task, options: Mapping[str, Any]) -> Preview:
    return preview(task.file, options)


def _fit(job: Job, task: Task, options: Mapping[str, Any]) -> EvaluatedFit:
    tested = EvaluatedFit(task.file, task.target or "", task.methods[0], options)
    if tested.model.method == "card":
        job.show_early(tested.model)
    _ = tested.evaluation
    return tested


def _compare(job: Job, task: Task, options: Mapping[str, Any]) -> bw.Comparison:
    if not task.methods:
        raise BayeswoodError("Tick the methods to compare.")
    return bw.compare(task.file, task.target or "", task.methods, **options)


def _score(job: Job, task: Task, options: Mapping[str, Any]) -> Scored:
    path, n_rows = job.folder / "predictions.arrows", 0
    stream: Any = None
    first_rows: Any = None

    def write(batch: pa.Table) -> None:
        nonlocal stream, first_rows, n_rows
        if stream is None:
            stream = stack.enter_context(pa.ipc.new_stream(file, batch.schema))
            first_rows = first_of(batch)
        stream.write_table(batch)
        n_rows += len(batch)

    with path.open("wb") as file, ExitStack() as stack:
        write_predictions(fitted_of(model_of(job)), task.file, False, options, write)
    return Scored(path, n_rows, first_rows)


_WORK: dict[TaskKind, Callable[[Job, Task, Mapping[str, Any]], Any]] = {
    "read": _read,
    "open": lambda job, task, options: bw.load(task.file),
    "fit": _fit,
    "compare": _compare,
    "network": lambda job, task, options: fit.learn(task.file, **options),
    "score": _score,
    "validate": lambda job, task, options: bw.validate(model_of(job), task.file, **options),
}
