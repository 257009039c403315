"""The document of a table's description."""

from typing import Any

from bayeswood.base.numerals import interval, numeral
from bayeswood.base.phrases import Message, Remedy, counted, joined, listed, sentences, transformed
from bayeswood.documents.blocks import Block, Document, Paragraph, ResultTable
from bayeswood.schema.interpretation import facts_text, format_name
from bayeswood.schema.kinds import KINDS

_SHOWN_WIDTH = 44
_TYPES = {name: kind.noun for name, kind in KINDS.items()}
_TYPES |= {"unreadable": Message("unreadable"), "not read": Message("not read")}
_ROLES = {
    "target": Message("target"),
    "weight": Message("weight"),
    "survey_weight": Message("survey weight"),
    "id": Message("id"),
    "ignore": Message("ignore"),
}


def description_document(summary: dict[str, Any]) -> Document:
    """`summary` is as JSON has it."""
    columns, facts = summary["columns"], dict(summary["reading"])
    lines = [
        joined(
            [counted(summary["n_rows"], "row", "rows"), counted(len(columns), "column", "columns")],
            ", ",
        )
    ]
    if facts:
        form = Message("Read as {format}", format=format_name(facts.pop("format")))
        lines.append(joined(filter(None, [form, facts_text(facts)]), ", "))
    labels = {
        Message("column"): [c["name"] for c in columns],
        Message("label"): [_cut(c["label"]) for c in columns],
        Message("type"): [_TYPES[c["type"]] for c in columns],
        Message("role"): [_ROLES.get(c["role"], "") for c in columns],
        Message("values"): [transformed(_values_text(c), _cut) for c in columns],
    }
    information = [_share_text(c["information_share"]) for c in columns]
    shares = {
        Message("missing"): [_share_text(c["missing_share"]) for c in columns],
        Message("information"): information,
    }
    shown = {heading: cells for heading, cells in (labels | shares).items() if any(cells)}
    table = ResultTable(
        list(shown),
        list(zip(*shown.values(), strict=True)),
        labels=len(shown.keys() & labels.keys()),
    )
    blocks: list[Block] = [Paragraph(lines, "lines"), table]
    if any(information):
        blocks.append(
            Message(
                "Information is the share of the doubt about {target} that a column removes by "
                "itself.",
                target=summary["target"],
            )
        )
    blocks += [_words_text(c, summary["target"]) for c in columns if "words" in c]
    if size := summary.get("sample_size"):
        blocks.append(
            Message(
                "Information and warnings are from a sample of {rows}.",
                rows=counted(size, "row", "rows"),
            )
        )
    if declared := [sentences(c["name"], codes) for c in columns if (codes := _codes_text(c))]:
        blocks.append(Message("Declared missing: {codes}", codes=joined(declared, "; ")))
    if warnings := [joined(["- ", each["text"]]) for each in summary["warnings"]]:
        blocks.append(Paragraph([Message("Warnings"), *warnings], "lines"))
    return Document(blocks)


def _words_text(column: dict[str, Any], target: str | None) -> Paragraph:
    name, words = column["name"], listed(column["words"], len(column["words"]))
    decided = Message(
        "Column {name!r} is read as free text, by its words. If it holds categories, use "
        "{nominal}.",
        name=name,
        nominal=Remedy("nominal", name),
    )
    if not column["words"]:
        return Paragraph([decided])
    if target is None:
        return Paragraph([decided, Message("Its commonest words are {words}.", words=words)])
    return Paragraph([decided, Message("Its most telling words are {words}.", words=words)])


def _values_text(column: dict[str, Any]) -> str:
    if "levels" in column:
        labels = joined((level["label"] for level in column["levels"][:_SHOWN_WIDTH]), ", ")
        return (
            joined([numeral(f"{column['n_levels']:,}", column["n_levels"]), ": ", labels])
            if labels
            else ""
        )
    ends = column.get("range")
    return interval(ends, _end_text) if ends else ""


def _end_text(end: float | str) -> str:
    return end if isinstance(end, str) else f"{end:.10g}"


def _codes_text(column: dict[str, Any]) -> str:
    spans = (interval(ends, _end_text) for ends in column.get("missing_ranges", ()))
    return joined([*map(str, column.get("missing_codes", ())), *spans], ", ")


def _share_text(share: float | None) -> str:
    return "" if share is None else "<0.1%" if 0 < share < 0.0005 else f"{share:.1%}"


def _cut(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _SHOWN_WIDTH else text[: _SHOWN_WIDTH - 3] + "..."
