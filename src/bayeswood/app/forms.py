"""Fields made from the declarations of options, and the options that a form sends back."""

import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

from msgspec import inspect
from starlette.datastructures import ImmutableMultiDict

from bayeswood.base.language import ENGLISH, Language
from bayeswood.base.options import Option, as_flag, choices, to_text
from bayeswood.base.phrases import Message, Phrase, Remedy, joined
from bayeswood.formats.reader import format_of
from bayeswood.schema.interpretation import FACT_WORDS

Form = ImmutableMultiDict[str, str]

# Other options are labelled by their names.
LABELS = {
    "delimiter": Message("Separator"),
    "decimal": Message("Decimal mark"),
    "fold_levels": Message("Merge levels spelt alike"),
    "not_missing": Message("Not missing"),
    "id": Message("Identifier"),
    "ignore": Message("Leave out"),
    "nominal": Message("Categories"),
    "numeric": Message("Numbers"),
    "missing": Message("Missing codes"),
    "weight": Message("Frequency weight"),
    "cutoff": Message("Cut-off"),
    "start": Message("Starting graph"),
    "required": Message("Required arcs"),
    "forbidden": Message("Forbidden arcs"),
    "special": Message("Special codes"),
    "sql_keep": Message("Columns to copy"),
    "sql_table": Message("SQL table"),
    "good": Message("Good class"),
    "by": Message("By group"),
    "method": Message("Method"),
    "em": Message("EM"),
    "target": Message("Column to predict"),
    "graph": Message("Network"),
    "text": Message("Text"),
    "adjust": Message("Adjust for"),
    "with_row": Message("Row numbers"),
    "with_label": Message("Class labels"),
}
# Options that have no control, since they name other files or the machine's resources.
_OF_COMMANDS = (
    "query",
    "test",
    "memory",
    "threads",
    "scheduler",
    "reference",
    "like",
    "expert",
    "strict",
    "reason_codes",
)
# A report's advice to run a command, by its template, and the app's in its place.
ADVICE = {
    "This page was made from the model alone, with no rows to test it on, so it cannot say "
    "how good the model is. To find out, run bayeswood evaluate with --report.": Message(
        "This model's accuracy has not been measured here. To find out, use the tab Validate."
    ),
    "For the strength of each arc, run bayeswood network bootstrap with --report.": Message(
        "For the strength of each arc, open its table and use the tab Arc strengths, under Network."
    ),
    "This network is too large to answer questions in a page, so here is the picture "
    "alone. The limits are {nodes} nodes and {cells} cells in the tables of exact "
    "inference. Ask it with bayeswood network query.": Message(
        "This network is too large to answer questions in a page. Only the command line can ask "
        "it: download it as network.json, and run bayeswood network query network.json."
    ),
}
# Choices that are words. The rest are names, such as bic.
CHOICES = {
    "accuracy": Message("accuracy"),
    "log_loss": Message("log loss"),
    "roc_auc": Message("ROC area"),
    "loglik": Message("log-likelihood"),
    "orders": Message("search over orders"),
    "hill-climbing": Message("hill climbing"),
    "tabu": Message("tabu search"),
    "empty": Message("no arcs"),
    "naive-bayes": Message("Naive Bayes"),
    "g2-adjusted": Message("g2, adjusted"),
    "chi2-adjusted": Message("chi2, adjusted"),
    "equal-frequency": Message("equal frequency"),
    "equal-width": Message("equal width"),
    "frequency": Message("frequency"),
    "levels": Message("levels"),
    "attributes": Message("attributes"),
    "smoothed": Message("smoothed"),
    "empirical": Message("empirical"),
    "uniform": Message("uniform"),
    "gaussian": Message("Gaussian"),
    "kernel": Message("kernel"),
    "raw": Message("raw values"),
    "bins": Message("bins"),
}
# The words for values that would say little as they are typed.
WORDS = {
    "true": Message("yes"),
    "false": Message("no"),
    ".": Message("point"),
    **FACT_WORDS,
    ";": Message("semicolon"),
    "|": Message("bar"),
    " ": Message("space"),
    "ymd": Message("year first"),
    **CHOICES,
}
NAMED_BY_USER = ("sheet", "target", "exposure", "outcome")  # choices that are never translated
DELIMITERS = (",", ";", "tab", "|", " ")
_WRITTEN = ("delimited", "spreadsheet")
_FORMATS_WITH = {
    "sheet": ("spreadsheet",),
    "table": ("sql",),
    "delimiter": ("delimited",),
    "encoding": ("delimited", "arff", "c45", "json_lines", "labelled"),
    **dict.fromkeys(("decimal", "header_row", "fold_levels", "not_missing"), _WRITTEN),
}


class FormField(NamedTuple):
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


class PageLanguage(Language):
    """In the app, advice names a control."""

    def __init__(self, code: str) -> None:
        super().__init__(code, typeset=True, word_remedy=self.control)

    def translation(self, template: str, sense: str = "") -> str:
        return super().translation(ADVICE.get(template, template), sense)

    def control(self, remedy: Remedy) -> str:
        name, value = remedy.option, remedy.value
        if name in _OF_COMMANDS:
            return self.say("{flag} (on the command line only)", flag=as_flag(remedy))
        if name in ("target", "graph"):  # their values are only examples
            return self.text(label_of(name))
        shown = to_text(value)
        if isinstance(value, dict):
            shown = "; ".join(f"{key}={to_text(own).strip('[]')}" for key, own in value.items())
        if isinstance(value, bool) or name in ("decimal", "delimiter", "date_order", "metric"):
            shown = WORDS.get(shown, shown)
        return self.text(joined([label_of(name), ": ", shown]))


def label_of(name: str) -> str:
    return LABELS.get(name) or Message(plain_label(name))


def plain_label(name: str) -> str:
    """The label of an option that has none of its own. The catalogue has one for each."""
    return name.replace("_", " ").capitalize()


def fields_of(options: Mapping[str, Option], values: Mapping[str, Any]) -> dict[str, FormField]:
    """A field for each option, by name, holding any of the `values`."""
    return {name: _field(option, values.get(name)) for name, option in options.items()}


def _field(option: Option, value: Any) -> FormField:
    texts, words = (_as_typed(value), _as_typed(option.default)), choices(option.type)
    info = inspect.type_info(option.type)
    kinds = {type(part) for part in getattr(info, "types", [info])} - {inspect.NoneType}
    if kinds == {inspect.BoolType}:
        return FormField(option.name, option.help, "choice", ["true", "false"], *texts)
    if kinds == {inspect.LiteralType} or option.name in ("delimiter", "start"):
        return FormField(option.name, option.help, "choice", words or [*DELIMITERS], *texts)
    if kinds <= {inspect.IntType, inspect.FloatType}:
        return FormField(option.name, option.help, "number", [], *texts)
    kind: Any = "lines" if kinds == {inspect.VarTupleType} else "text"
    return FormField(option.name, option.help, kind, words, *texts)


def _as_typed(value: Any) -> str:
    if isinstance(value, list | tuple):
        return "\n".join(map(to_text, value))
    return "" if value is None else to_text(value)


def values_in(form: Form, options: Mapping[str, Option]) -> dict[str, Any]:
    """What was filled in, as text: the library reads it as it reads flags."""
    values: dict[str, Any] = {}
    for name, field in fields_of(options, {}).items():
        sent = [text for text in form.getlist(name) if text]
        text = "\n".join(sent if field.kind == "lines" else sent[:1])
        text = text if field.kind == "choice" or name in NAMED_BY_USER else text.strip()
        if text and text != field.default:
            lines = [line.strip() for line in text.splitlines() if line.strip()]
            values[name] = lines if field.kind == "lines" else text
    return values


def applies_to(path: Path, name: str) -> bool:
    """Whether a reading option can make a difference to this file."""
    kind = format_of(path).__name__.rpartition(".")[2]
    return kind in _FORMATS_WITH.get(name, (kind,))


def blamed(
    error: str, option: str | None, names: Collection[str], given: Collection[str] = ()
) -> str | None:
    """The field beside which a message belongs: that of the `option` which it refuses, if any.

    Otherwise it is the first `given` one among the message's remedies, values and own words.
    """
    if option in names:
        return option
    named = (word for word in _named_in(error) if word in given and word in names)
    return next(named, None)


def _named_in(text: Any) -> Iterator[str]:
    if isinstance(text, Remedy):
        yield text.option
    elif isinstance(text, Message):
        yield from re.findall(r"(?<![\w{'])\w+", text.template)
        for value in text.values.values():
            yield from _named_in(value)
    elif isinstance(text, Phrase):
        for part in text.parts(ENGLISH):
            yield from _named_in(part)
    elif isinstance(text, str):
        yield text


def chosen(form: Form, key: str, names: list[str]) -> list[str]:
    """Columns are sent by their places, since a browser rewrites the line ends in a name."""
    by_place = {str(place): name for place, name in enumerate(names)}
    return [by_place[place] for place in form.getlist(key) if place in by_place]
