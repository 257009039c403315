"""Filling in the templates."""

from functools import cache
from typing import Any
from urllib.parse import quote

import jinja2

from bayeswood.evaluation.comparison import Results
from bayeswood.evaluation.plan import Plan
from bayeswood.evaluation.results import Result
from bayeswood.models.file import Fitted
from bayeswood.report import file_stem, labels, network_view, validation_view
from bayeswood.report.checks import checks_of
from bayeswood.report.classes import POINTS_PER_NAT, POINTS_TO_DOUBLE
from bayeswood.report.language import Language
from bayeswood.report.model_figures import model_drawings
from bayeswood.report.model_view import MOST_EFFECTS, ModelView
from bayeswood.report.recipe import Recipe, typed
from bayeswood.report.result_figures import comparison_drawings, result_drawings
from bayeswood.report.result_view import ComparisonView, ResultView
from bayeswood.report.validation_figures import validation_drawings
from bayeswood.validation.problems import LEAST_CASES
from bayeswood.validation.review import Review


def page(
    lang: str,
    version: str,
    recipe: Recipe,
    fitted: Fitted | None,
    results: Result | Results[Any] | None,
) -> str:
    """A whole HTML document."""
    checks = None if results is None else checks_of(_plan_of(results))
    return _render("page", lang, fitted, results, recipe=recipe, version=version, checks=checks)


def fragment(fitted: Fitted | None, results: Result | Results[Any] | None) -> str:
    """The same views for a notebook's cell, with no script."""
    return _render("notebook", "en", fitted, results)


def network_page(lang: str, version: str, view: network_view.NetworkView, doubts: Any) -> str:
    """The document about a network. Its intervention may rest on the arcs in `doubts`."""
    limits = {"MOST_NODES": network_view.MOST_NODES, "MOST_CELLS": network_view.MOST_CELLS}
    template = _environment(lang)[1].get_template("network.html")
    return template.render(view=view, version=version, doubts=doubts, **limits)


def validation_page(
    lang: str, version: str, review: Review, data: str | None, reference: str | None
) -> str:
    """The document about a validation. `data` and `reference` are names, where there are any."""
    language, environment = _environment(lang)
    view = validation_view.ValidationView(review, language)
    return environment.get_template("validation.html").render(
        view=view,
        drawings=dict(validation_drawings(view)),
        version=version,
        data=data,
        reference=reference,
        LEAST_CASES=LEAST_CASES,
        MOST_CELLS=validation_view.MOST_CELLS,
        MOST_COLUMNS=validation_view.MOST_COLUMNS,
    )


def _render(
    template: str,
    lang: str,
    fitted: Fitted | None,
    results: Result | Results[Any] | None,
    **more: Any,
) -> str:
    language, environment = _environment(lang)
    plan = None if results is None else _plan_of(results)
    rows = None if plan is None else plan.training.rows()
    model = fitted and ModelView(fitted, rows, language)
    classes = model.classes if model else None
    return environment.get_template(f"{template}.html").render(
        model=model,
        drawings=dict(model_drawings(model)) if model else {},
        tested=ResultView(results, classes) if isinstance(results, Result) else None,
        compared=ComparisonView(results) if isinstance(results, Results) else None,
        plan=plan,
        **more,
    )


def _plan_of(results: Result | Results[Any]) -> Plan:
    return (results[results.best] if isinstance(results, Results) else results)._plan


def _svg_address(svg: str) -> str:
    """The drawing as an address that holds it, so that a link to it needs no script or server."""
    return "data:image/svg+xml," + quote(svg, safe=" =/,:;()'")


def compile_templates(lang: str) -> None:
    """Spare a later page that work."""
    environment = _environment(lang)[1]
    for name in environment.list_templates(["html"]):
        environment.get_template(name)


@cache
def _environment(lang: str) -> tuple[Language, jinja2.Environment]:
    return (language := Language(lang)), environment_for(language)


def environment_for(language: Language) -> jinja2.Environment:
    """The templates, with their filters and words in a language."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("bayeswood.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        amount=language.amount,
        number=language.number,
        percent=language.percent,
        listing=language.listing,
        clipped=labels.clipped,
        titled=labels.titled,
        width_of=labels.width_of,
        typed=typed,
        file_stem=file_stem,
        svg_address=_svg_address,
    )
    environment.globals.update(
        _=language.say,
        count=language.count,
        lang=language.code,
        words=language,
        zip=zip,
        result_figures=lambda view: dict(result_drawings(view, language)),
        comparison_figures=lambda view: dict(comparison_drawings(view, language)),
        MOST_EFFECTS=MOST_EFFECTS,
        POINTS_PER_NAT=POINTS_PER_NAT,
        POINTS_TO_DOUBLE=POINTS_TO_DOUBLE,
    )
    return environment
