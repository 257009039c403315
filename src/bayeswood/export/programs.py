"""Exports to the programming languages: the model's constants, and a scorer from a template."""

from importlib.resources import files
from typing import Any

from jinja2 import Environment, StrictUndefined

from bayeswood.data.values import MISSING_TEXTS
from bayeswood.export import constants, syntax
from bayeswood.export.constants import Series
from bayeswood.export.outline import Outline
from bayeswood.export.text import comment_text
from bayeswood.models.predictor import TIE

_SYNTAX = {
    "python": syntax.Python(),
    "javascript": syntax.JavaScript(),
    "csharp": syntax.CSharp(),
    "c": syntax.C(),
}


def program(outline: Outline, language: str) -> str:
    """The source file of the model."""
    spelling = _SYNTAX[language]
    environment = Environment(
        line_statement_prefix="%%", keep_trailing_newline=True, undefined=StrictUndefined
    )
    environment.filters["spelt"] = spelling.spell
    template = files(__package__).joinpath("templates", f"{language}.jinja").read_text("utf-8")
    return environment.from_string(template).render(
        title=comment_text(outline.title),
        is_tree=bool(outline.nodes),
        classes=Series("string", [_label(each, language) for each in outline.classes]),
        attributes=constants.attributes_of(outline),
        nodes=constants.nodes_of(outline, explained=language == "javascript"),
        members=constants.members_of(outline),
        prior=Series("double", outline.prior),
        missing_texts=Series("string", MISSING_TEXTS),
        tie=TIE,
    )


def _label(label: Any, language: str) -> Any:
    """Python's labels keep their type. Elsewhere they are text, as in `bayeswood predict`."""
    return label if language == "python" else str(label)
