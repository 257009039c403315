"""A validation's tables of how the rows have changed."""

from functools import partial
from typing import Any

from bayeswood.base.numerals import number, percent
from bayeswood.base.phrases import Message, joined, yes_or_no
from bayeswood.documents.blocks import (
    Block,
    Detail,
    Field,
    Panel,
    Paragraph,
    ResultTable,
    as_it_is,
    table_of,
)
from bayeswood.report.validation.view import MOST_CELLS, MOST_COLUMNS, ValidationView


def stability_blocks(view: ValidationView) -> list[Block]:
    if view.facts.check.profile is None:
        return []
    fields = [
        Field("column", Message("column"), as_it_is),
        Field("psi", "PSI", number),
        Field("by_chance", Message("by chance"), number),
        Field("problem", Message("problem?"), yes_or_no),
    ]
    lines = [
        {
            "column": Message("{name} (approximate)", name=view.name(shift))
            if shift.earlier.approximate
            else view.name(shift),
            "psi": shift.psi,
            "by_chance": shift.by_chance,
            "problem": view.has_problem(shift),
        }
        for shift in view.shifts
    ]
    told = Message(
        "The population stability index (PSI) is 0 when nothing has changed. Above 0.1 is a "
        "moderate shift and above 0.25 a major one, once what chance alone gives in samples of "
        "these sizes is taken off."
    )
    marked = [place for place, line in enumerate(lines) if line["problem"]]
    table = table_of(
        fields, lines, Message("Population stability"), name=Message("Stability"), marked=marked
    )
    blocks: list[Block] = [Detail(lambda _: [told]), table]
    if view.facts.has_score_moved_alone:
        alone = [
            Message("The score has moved though no attribute has."),
            Message(
                "The model may fit its training rows too closely, or the columns may combine in "
                "new ways."
            ),
            Message("To tell which, compare with rows that it did not learn from."),
        ]
        blocks.append(Paragraph(alone, "notice"))
    return blocks


def mean_point_blocks(view: ValidationView) -> list[Block]:
    """The parts of a card that moved its mean score most come first."""
    if not (parts := view.review.mean_points):
        return []
    schema, (start, *rest) = view.facts.check.model.schema, parts
    named: list[tuple[Any, ...]] = [
        (joined((schema[name].shown for name in each.attributes), " × "), *each[1:])
        for each in sorted(rest, key=lambda each: -abs(each.change))
    ]
    totals = map(sum, zip(*(each[1:] for each in parts), strict=True))
    named += [(Message("(start)"), *start[1:]), (Message("(mean score)"), *totals)]
    mean = partial(number, digits=2)
    fields = [
        Field("attributes", Message("attribute"), as_it_is),
        Field("before", Message("before"), mean),
        Field("now", Message("now"), mean),
        Field("change", Message("change"), mean),
    ]
    lines = [{f.key: value for f, value in zip(fields, each, strict=True)} for each in named]
    told = [Message("These are the points of the average row. They add up to the mean score.")]
    if any(each.attributes[1:] for each in rest):
        told.append(Message("Attributes joined by × stand for the rules on them."))
    return [table_of(fields, lines, Message("Mean points")), Paragraph(told, "note")]


def change_blocks(view: ValidationView) -> list[Block]:
    """Each column's values, before and now."""
    blocks: list[Block] = []
    limit = Message("At most {n} values are shown: those that moved most.", n=MOST_CELLS)
    for shift in view.shifts[:MOST_COLUMNS]:
        rows = [[each.label, percent(each.then), percent(each.now)] for each in view.cells(shift)]
        header = [view.cell_heading(shift), Message("before"), Message("now")]
        own: list[Block] = [
            ResultTable(header, rows),
            Paragraph([limit] if shift.column.size >= MOST_CELLS else [], "note"),
        ]
        blocks.append(Panel(own, summary=view.name(shift), is_open=view.has_problem(shift)))
    return blocks
