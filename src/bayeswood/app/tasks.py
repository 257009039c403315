"""The call to the library that each kind of task stands for."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import pyarrow as pa

import bayeswood as bw
from bayeswood.api.file_kinds import check_can_be_table
from bayeswood.api.models.fit import fitted_of
from bayeswood.api.models.predictions import write_predictions
from bayeswood.api.networks import fit
from bayeswood.api.networks.bootstrap import bootstrap
from bayeswood.api.networks.effect import effect
from bayeswood.api.reports import REPORT_LANGUAGE
from bayeswood.api.results.evaluation import EvaluatedFit
from bayeswood.api.results.preview import Preview, first_of, preview
from bayeswood.app.choices import for_columns
from bayeswood.app.forms import PageLanguage
from bayeswood.app.jobs import MODELS, OF_TABLE, Job, Task, TaskKind
from bayeswood.app.task_options import (
    READING,
    STARTS,
    Deciding,
    Grouping,
    Population,
    fit_options,
    keywords_of,
    testing_of,
    typed,
)
from bayeswood.base.language import SPOKEN, Language
from bayeswood.base.messages import BayeswoodError, holding, quiet, unknown, warn
from bayeswood.base.numerals import percent
from bayeswood.base.phrases import Message, counted, joined, listed
from bayeswood.evaluation.results import result_facts


class Scored(NamedTuple):
    """Predictions, kept at `path` as an Arrow stream until a format is chosen."""

    path: Path
    n_rows: int
    first_rows: pa.Table


class Outcome(NamedTuple):
    """A run's result, by what can be done with it. `figures` are those that are set side by side.

    `split` is that of a fit which had too many rows for folds.
    """

    headline: str
    reported: Any = None
    tabled: Any = None
    drawn: tuple[Any, ...] = ()
    model: Any = None
    network: Any = None
    evaluation: Any = None
    scored: Scored | None = None
    figures: Mapping[str, Any] = {}
    split: float | None = None


def work(job: Job) -> Any:
    """The result of a job. Its page is made too, while progress is still shown."""
    task, options = job.task, keywords_of(job.task)
    _check_arcs(options)
    if task.kind not in (*OF_TABLE, "open", "open-network", "edits") and "rate" not in options:
        check_can_be_table(task.file)
    result = _WORK[task.kind](job, task, options)
    if isinstance(result, Outcome) and result.reported is not None:
        _page(job, result, job.lang)
    return result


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


def has_page(job: Job) -> bool:
    if job.state != "done" or not job.run_number:
        return False
    return "report-en.html" in job.record.files if job.record else job.result.reported is not None


def page_of(job: Job, lang: str) -> str:
    """A run's report, with its advice in the app's words."""
    if job.record:
        return str(job.result.file(f"report-{lang}.html").decode(errors="replace"))
    return _page(job, job.result, lang)


def _page(job: Job, outcome: Outcome, lang: str) -> str:
    if (key := (id(outcome), lang)) not in job.pages:
        with quiet(), holding(REPORT_LANGUAGE, PageLanguage):
            job.pages[key] = outcome.reported.report(lang=lang).html
    return job.pages[key]


def model_job(job: Job) -> Job | None:
    """The job whose model this one has or uses."""
    parent = job.task.parent
    return job if job.kind in MODELS else parent and model_job(parent)


def _model(task: Task) -> bw.Model:
    assert task.parent is not None
    model: bw.Model = task.parent.result.model
    return model


def _reading(options: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name in READING}


def _read(job: Job, task: Task, options: Mapping[str, Any]) -> Preview:
    """Corrections hold for the columns that are still there."""
    earlier, reading = job.earlier, _reading(options)
    while earlier and earlier.state != "done":
        earlier = earlier.earlier
    gone: list[str] = []
    if earlier and reading != _reading(earlier.task.options) and reading != options:
        with quiet():
            options, gone = for_columns(options, _names(preview(task.file, reading)))
        job.task = replace(task, options=options)
    found = preview(task.file, options)
    job.choices.table = dict(options)
    if (target := job.choices.target) is not None and target not in _names(found):
        job.choices.target, gone = None, list(dict.fromkeys([*gone, target]))
    if gone:
        warn(
            "Read this way, the file has no {names}, so what you chose for that is dropped.",
            names=listed(gone, 50),
        )
    return found


def _names(found: Preview) -> list[str]:
    return [about["name"] for about in found.summary["columns"]]


def _untested(model: bw.Model, headline: str = "") -> Outcome:
    name = Message("{method} for {target}", method=model.method, target=model.target)
    return Outcome(headline or name, model, drawn=(model,), model=model)


def _fit(job: Job, task: Task, options: Mapping[str, Any]) -> Outcome:
    asked, is_own_way = (task.file, task.target or "", task.methods[0]), bool(testing_of(task))
    fitted = None if is_own_way else EvaluatedFit(*asked, options)
    model = fitted.model if fitted else bw.fit(*asked, **fit_options(task))
    if model.method in ("card", "risk-score"):
        job.show_early(_untested(model, Message("Not measured")))
    tested = fitted.evaluation if fitted else bw.evaluate(*asked, **options)
    if tested is None:
        return _untested(model, Message("Not measured"))
    size = len(model.attributes)
    names = ("accuracy", "accuracy_interval", "baseline", "mean_roc_auc", "log_loss")
    figures = {name: getattr(tested, name) for name in names} | {"n_attributes": size}
    return Outcome(
        joined([_right(tested.accuracy), counted(size, "attribute", "attributes")], " · "),
        *(fitted or tested, tested, (model, tested), model),
        evaluation=tested,
        figures=msgspec.to_builtins(figures, enc_hook=float),
        split=result_facts(tested).plan.options.split,
    )


def _right(share: float) -> str:
    return Message("{share} right", share=percent(share))


def _compare(job: Job, task: Task, options: Mapping[str, Any]) -> Outcome:
    if not task.methods:
        raise BayeswoodError("Tick the methods to compare.")
    assert job.chosen is not None
    entries = {name: (name, job.chosen.settings.get(name, {})) for name in task.methods}
    for _, own in entries.values():
        _check_arcs(own)
    found = bw.compare(task.file, task.target or "", entries, **options)
    leader = Message("{method} leads", method=found.best)
    return Outcome(
        joined([leader, _right(found[found.best].accuracy)], " · "), found, found, (found,)
    )


def _of_network(network: Any, tabled: Any = None) -> Outcome:
    headline = counted(len(network.arcs), "arc", "arcs")
    return Outcome(headline, network, tabled, (network,), network=network)


def _strengths(job: Job, task: Task, options: Mapping[str, Any]) -> Outcome:
    found = bootstrap(task.file, **options)
    return _of_network(found.average(), found)


def _effect(job: Job, task: Task, options: Mapping[str, Any]) -> Outcome:
    rest = dict(options)
    pair = rest.pop("exposure", ""), rest.pop("outcome", "")
    graph = task.basis.result.network if task.basis else None
    found = effect(task.file, *pair, graph=graph, **rest)
    return Outcome(" → ".join(pair), found, found, (found,))


def _of_validation(found: Any, reported: Any, model: bw.Model) -> Outcome:
    headline = counted(len(found.problems), "problem", "problems")
    return Outcome(headline, reported, found, (found,), model)


def _validate(job: Job, task: Task, options: Mapping[str, Any]) -> Outcome:
    found = bw.validate(_model(task), task.file, **options)
    return _of_validation(found, found, _model(task))


def _develop(job: Job, task: Task, options: Mapping[str, Any]) -> Outcome:
    assert task.parent is not None and task.basis is not None
    first = task.parent.task
    given = fit_options(first) | typed(options, Grouping, Deciding)
    model: Any = bw.fit(
        task.basis.task.file, first.target, first.methods[0], test=task.file, **given
    )
    return _of_validation(model.validation, model, model)


def _recalibrate(job: Job, task: Task, options: Mapping[str, Any]) -> Outcome:
    given = {**options, **typed(options, Population)}
    has_rows = task.parent and task.file is not task.parent.task.file
    return _untested(_model(task).recalibrate(task.file if has_rows else None, **given))


def _refit(job: Job, task: Task, options: Mapping[str, Any]) -> Outcome:
    assert task.parent is not None
    return _untested(bw.fit(task.file, edits=task.parent.task.file, **options))


def _traceable(job: Job, task: Task) -> Mapping[str, Any]:
    """A scoring's options, with what ties each prediction to its row and names its class."""
    fitted, options = fitted_of(_model(task)), dict(task.options)
    with quiet():
        found = preview(task.file, _reading(options))
    job.columns = _names(found)
    if not options.get("id") and not {*fitted.roles.id} & {*job.columns}:
        likely = [
            each["column"]
            for each in found.summary["warnings"]
            if each["kind"] == "identifier" and each["column"] not in _model(task).attributes
        ]
        options |= {"id": likely} if likely else {"with_row": "true"}
    if fitted.predictor.schema.class_column.level_labels:
        options["with_label"] = "true"
    job.task = replace(task, options=options)
    return options


def _score(job: Job, task: Task, options: Mapping[str, Any]) -> Outcome:
    path, n_rows, model = job.folder / "predictions.arrows", 0, _model(task)
    stream: Any = None
    first_rows: Any = None

    def write(batch: pa.Table) -> None:
        nonlocal stream, first_rows, n_rows
        if stream is None:
            stream = stack.enter_context(pa.ipc.new_stream(file, batch.schema))
            first_rows = first_of(batch)
        stream.write_table(batch)
        n_rows += len(batch)

    with path.open("wb") as file, ExitStack() as stack, holding(SPOKEN, Language(job.lang)):
        write_predictions(fitted_of(model), task.file, False, _traceable(job, task), write)
    scored = Scored(path, n_rows, first_rows)
    return Outcome(counted(n_rows, "row", "rows"), model=model, scored=scored)


_WORK: dict[TaskKind, Callable[[Job, Task, Mapping[str, Any]], Any]] = {
    "read": _read,
    "edits": lambda job, task, options: None,
    "open": lambda job, task, options: _untested(bw.load(task.file)),
    "open-network": lambda job, task, options: _of_network(fit.read(task.file)),
    "fit": _fit,
    "refit": _refit,
    "recalibrate": _recalibrate,
    "compare": _compare,
    "network": lambda job, task, options: _of_network(fit.learn(task.file, **options)),
    "strengths": _strengths,
    "effect": _effect,
    "score": _score,
    "validate": _validate,
    "develop": _develop,
}
