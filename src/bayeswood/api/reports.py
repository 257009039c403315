"""Reports, as users ask for them."""

from collections.abc import Mapping
from dataclasses import replace
from html import escape
from typing import Any

from bayeswood.api.runs import Run
from bayeswood.base.files import FileKind, PathLike, writing
from bayeswood.base.options import as_dict
from bayeswood.base.version import VERSION
from bayeswood.base.work import RunOptions
from bayeswood.methods import learner_of
from bayeswood.models.file import Fitted
from bayeswood.report import Drawings
from bayeswood.report.recipe import Entry, Recipe, changed
from bayeswood.schema.roles import Roles

REPORT_FILE = FileKind("a report", (".html", ".htm"))


class Report:
    """One HTML page that needs no network. A notebook shows it whole, with its form."""

    def __init__(self, html: str, recipe: Recipe | None = None) -> None:
        self.html, self._recipe = html, recipe

    def save(self, path: PathLike) -> None:
        """Write the page."""
        with writing(path, REPORT_FILE) as file:
            file.write(self.html.encode(errors="replace"))

    def _repr_html_(self) -> str:
        frame = 'title="Report" style="width:100%;height:800px;border:0"'
        frame += ' sandbox="allow-scripts allow-downloads"'
        return f'<iframe {frame} srcdoc="{escape(self.html)}"></iframe>'

    def __repr__(self) -> str:
        return f"<bayeswood report: {len(self.html):,} characters of HTML>"


class Reported:
    """Gives a class that can make its `_report` the public method, and a notebook form."""

    _report: Any

    def report(self, path: PathLike | None = None, *, lang: str = "en") -> Report:
        """One HTML page, in English or with `lang="es"` in Spanish; written to `path` if given."""
        made = self._report(lang)
        if path is not None:
            made.save(path)
        return made

    def _repr_html_(self) -> str:
        return fragment(None, self)


def fragment(fitted: Fitted | None, results: Any) -> str:
    """The views of the page, for a notebook's cell."""
    from bayeswood.report import page

    return page.fragment(fitted, results)


def model_figures(fitted: Fitted, lang: str) -> Drawings:
    """The drawings of a model."""
    from bayeswood.report.language import Language
    from bayeswood.report.model_figures import model_drawings
    from bayeswood.report.model_view import ModelView

    return model_drawings(ModelView(fitted, None, Language(lang)))


def result_figures(results: Any, lang: str) -> Drawings:
    """The drawings of an evaluation, or of a comparison."""
    from bayeswood.evaluation.comparison import Results
    from bayeswood.report.language import Language
    from bayeswood.report.result_figures import comparison_drawings, result_drawings
    from bayeswood.report.result_view import ComparisonView, ResultView

    if isinstance(results, Results):
        return comparison_drawings(ComparisonView(results), Language(lang))
    return result_drawings(ResultView(results), Language(lang))


def _page(lang: str, recipe: Recipe, fitted: Fitted | None, results: Any) -> Report:
    from bayeswood.report import page  # it loads the template engine

    return Report(page.page(lang, VERSION, recipe, fitted, results), recipe)


def model_report(fitted: Fitted, lang: str) -> Report:
    """The page about a model alone."""
    settings = changed(learner_of(fitted.method).options, fitted.options)
    options = changed(Roles, as_dict(fitted.roles)) | changed(RunOptions, {"seed": fitted.seed})
    entries = {fitted.method: Entry(fitted.method, settings)}
    target = fitted.predictor.schema.class_column.name
    if fitted.edits:
        entries, options = {}, {"edits": "EDITED.xlsx"} | options
    return _page(lang, Recipe("fit", None, target, entries, options), fitted, None)


def runs_report(
    command: str, runs: Mapping[str, Run], fitted: Fitted | None, results: Any, lang: str
) -> Report:
    """The page about what a command made of its runs."""

    def own(options: Any) -> dict[str, Any]:
        return changed(type(options), as_dict(options))

    entries = {label: Entry(run.method, own(run.options)) for label, run in runs.items()}
    run = next(iter(runs.values()))
    options = (
        own(run.source.roles)
        | own(run.job.reading)
        | own(replace(run.job.run, threads=None, scheduler=None))
    )
    for each in run.more_options:
        options |= own(each)
    target = run.source.schema.class_column.name
    recipe = Recipe(command, run.data_name, target, entries, options, run.in_memory)
    return _page(lang, recipe, fitted, results)
