"""Reports, as users ask for them. Importing this module loads the template engine."""

from collections.abc import Mapping
from dataclasses import replace
from html import escape
from typing import Any

import bayeswood
from bayeswood.api.evaluating import Comparison, Evaluation
from bayeswood.api.job import job_of
from bayeswood.api.model import Model
from bayeswood.api.planning import within
from bayeswood.api.runs import Run, file_name
from bayeswood.base.display import as_html
from bayeswood.base.files import PathLike, writing
from bayeswood.base.messages import quiet
from bayeswood.base.options import as_dict
from bayeswood.base.work import RunOptions, using_threads
from bayeswood.data.roles import Roles
from bayeswood.evaluation.protocol import DEFAULT_FOLDS, ProtocolOptions, kind_of
from bayeswood.methods import learner_of
from bayeswood.models.decisions import DecisionOptions
from bayeswood.models.file import Fitted
from bayeswood.report import page
from bayeswood.report.recipe import Entry, Recipe, changed

_MOST_ROWS_FOR_FOLDS = 200_000  # beyond, one split is as sure, at a tenth of the work


class Report:
    """One HTML page that needs no network. A notebook shows it whole, with its form."""

    def __init__(self, html: str) -> None:
        self.html = html

    def save(self, path: PathLike) -> None:
        """Write the page."""
        with writing(path) as file:
            file.write(self.html.encode(errors="replace"))

    def _repr_html_(self) -> str:
        frame = 'title="Report" sandbox="allow-scripts" style="width:100%;height:800px;border:0"'
        return f'<iframe {frame} srcdoc="{escape(self.html)}"></iframe>'

    def __repr__(self) -> str:
        return f"<bayeswood report: {len(self.html):,} characters of HTML>"


def report(subject: Model | Evaluation | Comparison, path: PathLike | None, lang: str) -> Report:
    """The page about a model, an evaluation or a comparison; written to `path` if one is given."""
    if isinstance(subject, Model):
        made = _page(lang, _recipe_of_model(subject._fitted), subject._fitted, None)
    elif isinstance(subject, Evaluation):
        recipe = _recipe_of_runs("evaluate", {subject.method: subject._run})
        made = _page(lang, recipe, subject.model._fitted, subject)
    else:
        recipe = _recipe_of_runs("compare", {label: each._run for label, each in subject.items()})
        made = _page(lang, recipe, None, subject)
    if path is not None:
        made.save(path)
    return made


def fit_with_report(
    data: Any, target: str, method: str, lang: str, options: Mapping[str, Any]
) -> tuple[Model, Report]:
    """`fit`, and a page that also says how the method does on held-out rows."""
    job, (method_options,) = job_of(options, learner_of(method).options)
    with using_threads(job.run.threads):
        run = Run(job, *job.source(data, target), file_name(data), method, method_options)
        model, n_rows = run.fit(), run.source.n_rows
        result = None
        if n_rows > 1:
            folds = ProtocolOptions(folds=min(DEFAULT_FOLDS, n_rows))
            protocol = folds if n_rows <= _MOST_ROWS_FOR_FOLDS else ProtocolOptions(split=80)
            with quiet():  # the user asked for no folds, and the page tells of rare classes
                plan = within(kind_of(protocol), protocol, run.source, run.training)
            result = Evaluation(method, run, plan, DecisionOptions())
    return model, _page(lang, _recipe_of_runs("fit", {method: run}), model._fitted, result)


def notebook_html(subject: Model | Evaluation | Comparison) -> str:
    """The views of the page, for a notebook's cell; and the printed form, folded away."""
    if not isinstance(subject, Model):
        return page.fragment(None, subject)
    printed = f"<details><summary>As printed</summary>{as_html(subject._blocks())}</details>"
    return page.fragment(subject._fitted, None) + printed


def _page(
    lang: str, recipe: Recipe, fitted: Fitted | None, results: Evaluation | Comparison | None
) -> Report:
    return Report(page.page(lang, bayeswood.__version__, recipe, fitted, results))


def _recipe_of_model(fitted: Fitted) -> Recipe:
    settings = changed(learner_of(fitted.method).options, fitted.options)
    options = changed(Roles, as_dict(fitted.roles)) | changed(RunOptions, {"seed": fitted.seed})
    entries = {fitted.method: Entry(fitted.method, settings)}
    return Recipe("fit", None, fitted.predictor.schema.class_column.name, entries, options)


def _recipe_of_runs(command: str, runs: Mapping[str, Run]) -> Recipe:
    def own(options: Any) -> dict[str, Any]:
        return changed(type(options), as_dict(options))

    entries = {label: Entry(run.method, own(run.options)) for label, run in runs.items()}
    run = next(iter(runs.values()))
    options = (
        own(run.training.roles)
        | own(run.job.reading)
        | own(replace(run.job.run, threads=None, scheduler=None))
    )
    for each in run.more_options:
        options |= own(each)
    target = run.training.table.schema.class_column.name
    return Recipe(command, run.data_name, target, entries, options, run.in_memory)
