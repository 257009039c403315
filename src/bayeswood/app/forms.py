"""Fields made from the declarations of options, and the options that a form sends back."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

from msgspec import inspect
from starlette.datastructures import ImmutableMultiDict

from bayeswood.base.options import Option, choices
from bayeswood.formats.reader import format_of
from bayeswood.report.recipe import typed

Form = ImmutableMultiDict[str, str]

# Other options are labelled by their names.
LABELS = {
    "delimiter": "Separator",
    "decimal": "Decimal mark",
    "fold_levels": "Merge levels spelt alike",
    "not_missing": "Not missing",
    "id": "Identifier",
    "ignore": "Leave out",
    "nominal": "Categories",
    "numeric": "Numbers",
    "missing": "Missing codes",
    "weight": "Frequency weight",
    "cutoff": "Cut-off",
    "start": "Starting graph",
    "required": "Required arcs",
    "forbidden": "Forbidden arcs",
    "special": "Special codes",
    "sql_keep": "Columns to copy",
    "sql_table": "SQL table",
    "good": "Good class",
    "by": "By group",
    "method": "Method",
    "em": "EM",
}
# The words for values that would say little as they are typed.
WORDS = {
    "true": "yes",
    "false": "no",
    ".": "point",
    ",": "comma",
    ";": "semicolon",
    "tab": "tab",
    "|": "bar",
    " ": "space",
    "dmy": "day first",
    "mdy": "month first",
    "ymd": "year first",
}
DELIMITERS = (",", ";", "tab", "|", " ")
_WRITTEN = ("delimited", "spreadsheet")
_FORMATS_WITH = {
    "sheet": ("spreadsheet",),
    "table": ("sql",),
    "delimiter": ("delimited",),
    "encoding": ("delimited", "arff", "c45", "json_lines", "labelled"),
    **dict.fromkeys(("decimal", "header_row", "fold_levels", "not_missing"), _WRITTEN),
}


class Field(NamedTuple):
    """`value` and `default` are as typed. The `choices` of a text are only suggestions."""

    name: str
    help: str
    kind: Literal["choice", "number", "lines", "text"]
    choices: list[str]
    value: str
    default: str

    @property
    def label(self) -> str:
        return label_of(self.name)


def label_of(name: str) -> str:
    return LABELS.get(name) or name.replace("_", " ").capitalize()


def fields_of(options: Mapping[str, Option], values: Mapping[str, Any]) -> dict[str, Field]:
    """A field for each option, by name, holding any of the `values`."""
    return {name: _field(option, values.get(name)) for name, option in options.items()}


def _field(option: Option, value: Any) -> Field:
    texts, words = (_as_typed(value), _as_typed(option.default)), choices(option.type)
    info = inspect.type_info(option.type)
    kinds = {type(part) for part in getattr(info, "types", [info])} - {inspect.NoneType}
    if kinds == {inspect.BoolType}:
        return Field(option.name, option.help, "choice", ["true", "false"], *texts)
    if kinds == {inspect.LiteralType} or option.name in ("delimiter", "start"):
        return Field(option.name, option.help, "choice", words or [*DELIMITERS], *texts)
    if kinds <= {inspect.IntType, inspect.FloatType}:
        return Field(option.name, option.help, "number", [], *texts)
    kind: Any = "lines" if kinds == {inspect.VarTupleType} else "text"
    return Field(option.name, option.help, kind, words, *texts)


def _as_typed(value: Any) -> str:
    if isinstance(value, list | tuple):
        return "\n".join(map(typed, value))
    return "" if value is None else typed(value)


def values_in(form: Form, options: Mapping[str, Option]) -> dict[str, Any]:
    """What was filled in, as text: the library reads it as it reads flags."""
    values: dict[str, Any] = {}
    for name, field in fields_of(options, {}).items():
        text = form.get(name, "")
        text = text if field.kind == "choice" or name == "sheet" else text.strip()
        if text and text != field.default:
            lines = [line.strip() for line in text.splitlines() if line.strip()]
            values[name] = lines if field.kind == "lines" else text
    return values


def applies_to(path: Path, name: str) -> bool:
    """Whether a reading option can make a difference to this file."""
    kind = format_of(path).__name__.rpartition(".")[2]
    return kind in _FORMATS_WITH.get(name, (kind,))


def blamed(error: str, names: Iterable[str], given: Iterable[str] = ()) -> str | None:
    """The field beside which a message belongs: the first that it names, if possible a `given` one.

    Many options are also plain words, or are only proposed, so any other must be its subject.
    """
    places, given = {}, set(given)
    for name in names:
        ending = r"\b" if name in given else r"(:| cannot be)"
        if found := re.search(rf"(?<![\w']){name}{ending}", error):
            places[name] = (name not in given, found.start())
    return min(places, key=places.__getitem__, default=None)


def chosen(form: Form, key: str, names: list[str]) -> list[str]:
    """Columns are sent by their places, since a browser rewrites the line ends in a name."""
    by_place = {str(place): name for place, name in enumerate(names)}
    return [by_place[place] for place in form.getlist(key) if place in by_place]
