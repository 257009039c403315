"""Exports to the programming languages: the model's constants, and a scorer from a template."""

from typing import Any

from bayeswood.export import constants, normal, syntax
from bayeswood.export.attributes import MISSING_TEXTS, for_ascii_folding
from bayeswood.export.constants import Series
from bayeswood.export.outline import outline_of
from bayeswood.export.text import rendered
from bayeswood.models.file import Fitted

_SYNTAX = {
    "python": syntax.Python(),
    "javascript": syntax.JavaScript(),
    "csharp": syntax.CSharp(),
    "c": syntax.C(),
}


def write(fitted: Fitted, language: str, options: Any) -> str:
    """The source file of the model. C and C# name what they declare after `name`."""
    outline, spelling, name = outline_of(fitted), _SYNTAX[language], options.name
    attributes = outline.attributes
    if language == "c":
        attributes = list(map(for_ascii_folding, attributes))

    def spelt(value: Any, depth: int = 0) -> str:
        return spelling.spell(value).replace("\n", "\n" + spelling.step * depth)

    # Python's labels keep their type. Elsewhere they are text, as in `bayeswood predict`.
    labels = outline.classes if language == "python" else list(map(str, outline.classes))
    return rendered(
        language,
        outline,
        {"spelt": spelt, "array": syntax.C().array},
        name=name,
        class_name="".join(word[:1].upper() + word[1:] for word in name.split("_")),
        classes=Series("string", labels),
        attributes=constants.attributes_of(attributes),
        nodes=constants.nodes_of(outline.nodes, explained=language == "javascript"),
        members=constants.members_of(outline.members),
        prior=Series("double", outline.prior),
        origin=Series("double", outline.card.origin if outline.card else []),
        has_dates=any(each.column.date for each in attributes),
        has_times=any(each.column.clock for each in attributes),
        has_commas=any(each.column.decimal_comma for each in attributes),
        missing_texts=Series("string", MISSING_TEXTS),
        tail_coefficients=Series("double", normal.COEFFICIENTS),
    )
