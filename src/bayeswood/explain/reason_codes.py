"""The code and the sentence that a user gives to each attribute, for when it is a reason."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from bayeswood.base.messages import BayeswoodError, quiet, warn
from bayeswood.base.options import Names, option
from bayeswood.base.phrases import Remedy, listed
from bayeswood.cells.raw import ReadOptions
from bayeswood.models.saving.file import Fitted
from bayeswood.schema.interpretation import Reading
from bayeswood.schema.roles import Roles

_HEADINGS = (
    ("attribute", "atributo"),
    ("code", "código", "codigo"),
    ("sentence", "text", "frase", "texto"),
)


@dataclass(frozen=True)
class CodeOptions:
    """How reasons are worded."""

    reason_codes: str | None = option(
        None, "File with the columns attribute, code and sentence, which each reason then has."
    )


class ReasonCode(NamedTuple):
    """What an applicant is told."""

    code: str
    text: str


ReasonCodes = dict[str, ReasonCode]


def read_reason_codes(data: Any, fitted: Fitted) -> ReasonCodes | None:
    """An entry for each of the model's attributes, from a file or a frame; None without one."""
    if data is None:
        return None
    from bayeswood.datasets.inputs import read_whole, source_name

    source, schema = source_name(data), fitted.predictor.schema
    with quiet():
        names = _columns(read_whole(data, Reading(ReadOptions(), Roles())).column_names, source)
    table = read_whole(data, Reading(ReadOptions(), Roles(id=names)))  # so that 007 stays 007
    known = {*schema.places, *fitted.offered}
    trimmed = {name.strip(): name for name in known}
    given: ReasonCodes = {}
    for cells in zip(*(table[name].to_pylist() for name in names), strict=True):
        name, code, text = ("" if cell is None else str(cell).strip() for cell in cells)
        if not (name or code or text):
            continue
        if not (name and code and text):
            raise BayeswoodError(
                "In {source}, the row of {name!r} has an empty cell. Give each row an attribute, "
                "a code and a sentence.",
                source=source,
                name=name or code or text,
            )
        if (name := trimmed.get(name, name)) in given:
            raise BayeswoodError(
                "{source} has two rows for {name!r}. Give each attribute one code.",
                source=source,
                name=name,
            )
        given[name] = ReasonCode(code, text)
    if strange := [name for name in given if name not in known]:
        warn(
            "{source} has codes for {names}, which the model does not know. Check the spelling.",
            source=source,
            names=listed(strange),
        )
    if absent := [name for name in schema.places if name not in given]:
        warn(
            "{source} has no row for {names}, so the name stands for the code and the sentence.",
            source=source,
            names=listed(absent),
        )
    return {
        column.name: given.get(column.name, ReasonCode(column.name, column.title or column.name))
        for column in schema.attributes
    }


def check_has_reasons(most: int, data: Any) -> None:
    """Refuse codes that nothing would use."""
    if data is not None and not most:
        raise BayeswoodError(
            "Reason codes go with reasons. Say how many, as in {reasons}.",
            reasons=Remedy("reasons", 4),
        )


def _columns(present: list[str], source: str) -> Names:
    """They are known by their headings or, in a table of three, by their order."""
    found = [
        next((name for name in present if name.strip().lower() in headings), None)
        for headings in _HEADINGS
    ]
    others = [name for name in present if name not in found]
    if None in found and len(present) != len(_HEADINGS):
        raise BayeswoodError(
            "Reason codes need the columns attribute, code and sentence, and {source} has "
            "{names}. Name them so in its first row.",
            source=source,
            names=listed(present),
        )
    return tuple(name or others.pop(0) for name in found)
