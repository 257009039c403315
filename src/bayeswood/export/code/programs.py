"""Exports to the programming languages: the model's constants, and a scorer from a template."""

import re
from typing import Any

from bayeswood.base.messages import warn
from bayeswood.export import normal
from bayeswood.export.attributes import MISSING_TEXTS, for_ascii_folding
from bayeswood.export.code import constants, syntax
from bayeswood.export.code.constants import Series
from bayeswood.export.decision import Decision, value_labels, with_cutoff
from bayeswood.export.outline import outline_of
from bayeswood.export.text import rendered
from bayeswood.models.saving.file import Fitted
from bayeswood.schema.kinds import DATE, TIME_OF_DAY

_SYNTAX = {
    "python": syntax.Python(),
    "javascript": syntax.JavaScript(),
    "csharp": syntax.CSharp(),
    "c": syntax.C(),
}
_MOST_COMBINATIONS = 1_000_000  # of missing values, in one step of summing them out
_NUMBER_BYTES = 40  # room for the text of any number, date or time
_CLASS = "\0"  # stands in for the C# class's name, until it is known what else the file names
# In C#, a member of the class; or a type or namespace of the library, which the class would hide.
_MEMBER = re.compile(
    r"(?m)^    (?:public|static|sealed|enum|const) [^=({\n]*?(\w+)(?:<T>)? ?(?:[=({]|$)"
)
_LIBRARY = {
    *("Array", "StringBuilder", "ThreadStatic"),
    *("Convert", "CultureInfo", "DBNull", "DateTime", "DateTimeOffset", "DateTimeStyles"),
    *("Enumerable", "FormatException", "IFormattable", "Math", "NumberStyles", "Regex", "System"),
}


def write(fitted: Fitted, language: str, options: Any, decision: Decision | None) -> str:
    """The source file of the model. C and C# name what they declare after `name`."""
    outline = with_cutoff(outline_of(fitted), decision)
    spelling, name = _SYNTAX[language], options.name
    attributes = outline.attributes
    if language == "c":
        attributes = list(map(for_ascii_folding, attributes))

    def spelt(value: Any, depth: int = 0) -> str:
        return spelling.spell(value).replace("\n", "\n" + spelling.step * depth)

    # Python's labels keep their type. Elsewhere they are text, as in `bayeswood predict`.
    labels = outline.classes if language == "python" else list(map(str, outline.classes))
    reasons: dict[str, Any] = {}
    if decision and decision.most:
        texts = (f"{a.column.name} = {x}" for a in attributes for x in value_labels(a.column))
        reasons = {
            "counted": constants.counted_of(decision, attributes),
            "each": constants.reasons_of(decision),
            "most_bytes": max((len(text.encode()) for text in texts), default=0) + _NUMBER_BYTES,
        }
    has_text = bool(fitted.predictor.schema.inputs.texts)
    source = rendered(
        language,
        outline,
        {"spelt": spelt, "array": syntax.C().array},
        name=name,
        decision=decision,
        has_cutoff=bool(decision and decision.has_cutoff),
        reasons=reasons,
        class_name=_CLASS,
        classes=Series("string", labels),
        attributes=constants.attributes_of(attributes),
        nodes=constants.nodes_of(outline.nodes, explained=language == "javascript"),
        members=constants.members_of(outline.members, bool(outline.arcs)),
        most_terms=max(map(len, outline.members), default=0),
        most_combinations=_MOST_COMBINATIONS,
        prior=Series("double", outline.prior),
        origin=Series("double", outline.card.origin if outline.card else []),
        token_rule=constants.token_rule(language == "csharp") if has_text else None,
        has_dates=any(each.column.kind is DATE for each in attributes),
        has_times=any(each.column.kind is TIME_OF_DAY for each in attributes),
        has_commas=any(each.column.decimal_comma for each in attributes),
        missing_texts=Series("string", MISSING_TEXTS),
        tail_coefficients=Series("double", normal.COEFFICIENTS),
    )
    return source.replace(_CLASS, _class_name(name, source)) if language == "csharp" else source


def _class_name(name: str, source: str) -> str:
    wanted = "".join(word[:1].upper() + word[1:] for word in name.split("_"))
    if wanted not in {*_LIBRARY, *_MEMBER.findall(source)}:
        return wanted
    warn(
        "The class is named {wanted}Model, since its own code has another use for {wanted}.",
        wanted=wanted,
    )
    return f"{wanted}Model"
