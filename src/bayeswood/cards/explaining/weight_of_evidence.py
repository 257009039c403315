"""A card's candidates in detail: counts, weight of evidence and information value."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.base.numerals import amount, number, percent
from bayeswood.base.phrases import Message, joined
from bayeswood.cards.explaining.candidates import why_left_out
from bayeswood.cards.model.bins import Bins
from bayeswood.cards.model.conditions import Condition
from bayeswood.cards.model.text import CardText
from bayeswood.cards.model.words import name_text
from bayeswood.documents.blocks import Block, Panel, Paragraph, ResultTable
from bayeswood.models.saving.candidates import Candidate
from bayeswood.models.saving.file import Fitted
from bayeswood.schema.columns import Column

_RANGE_WIDTH = 48
_IF_EMPTY = 0.5  # added to both counts of a range that lacks a class, which has no finite ratio


class Range(NamedTuple):
    """`points` and the training `counts` are by class. A decile has no points of its own."""

    text: str
    points: tuple[float, ...] | None
    counts: Floats


class Characteristic:
    """An attribute's ranges. Each class is set against all the others.

    `woe` has shape (ranges, classes), and is NaN where there are no rows to tell. `left_out`
    says why the card does not use it.
    """

    left_out: str | None = None

    def __init__(self, column: Column, ranges: list[Range], good: int | None) -> None:
        self.column, self.ranges, self._good = column, ranges, good
        own = np.array([each.counts for each in ranges])
        others = own.sum(axis=1, keepdims=True) - own
        is_told = (own + others > 0) & own.any(axis=0) & others.any(axis=0)
        added = _IF_EMPTY * ((own == 0) | (others == 0))
        shares, rest = (
            (counts + added) / np.where(is_told, counts.sum(axis=0), np.nan)
            for counts in (own, others)
        )
        self.woe = np.log(shares / rest)
        self.information_value = np.nansum((shares - rest) * self.woe, axis=0)

    def to_dict(self) -> dict[str, Any]:
        """With two classes a figure is the good one's; otherwise it is a list, by class."""

        def plain(values: Any) -> Any:
            each = [None if np.isnan(value) else value for value in values]
            return each if self._good is None else each[self._good]

        ranges = [
            {
                "range": each.text,
                "points": each.points and plain(each.points),
                "counts": each.counts.tolist(),
                "weight_of_evidence": plain(woe),
            }
            for each, woe in zip(self.ranges, self.woe.tolist(), strict=True)
            if each.counts.any()  # a line for what training never saw is no evidence
        ]
        return {
            "attribute": self.column.name,
            "information_value": plain(self.information_value.tolist()),
            "left_out": self.left_out and str(self.left_out),
            "ranges": ranges,
        }


def characteristics(card: CardText) -> list[Characteristic]:
    """One for each attribute of a card that has neither slopes nor rules."""
    return [Characteristic(c, _ranges(card, c), card.scale.good) for c in card.schema.attributes]


def all_characteristics(fitted: Fitted, card: CardText, is_classic: bool) -> list[Characteristic]:
    """One for each candidate. Those on a classic card have its ranges, and the rest deciles."""
    found = {each.column.name: each for each in (characteristics(card) if is_classic else ())}
    for candidate in fitted.candidates:
        if candidate.column.name not in found:
            own = Characteristic(candidate.column, _bins(candidate), card.scale.good)
            own.left_out = why_left_out(fitted, candidate, own.information_value[0])
            found[candidate.column.name] = own
    names = [*(each.column.name for each in fitted.candidates), *found]
    return [found[name] for name in dict.fromkeys(names)]


def _bins(candidate: Candidate) -> list[Range]:
    """Those that have rows."""
    column, name = candidate.column, candidate.column.name
    clauses = [Condition(name, (code,)) for code in range(column.size)]
    if column.kind.is_quantity:
        ends = pairwise([None, *(column.cuts or ()), None])
        clauses = [Condition(name, above=low, up_to=high) for low, high in ends]
        clauses += (Condition(name, special=code) for code in column.special)
    texts = [*(each.text(column) or Message("any number") for each in clauses), Message("missing")]
    pairs = zip(texts, candidate.counts, strict=True)
    return [Range(text, None, counts) for text, counts in pairs if counts.any()]


def _ranges(card: CardText, column: Column) -> list[Range]:
    """The attribute's lines, and one range of 0 points for all the values that they leave."""
    lines = [line for line in card.lines if line.attributes == (column.name,)]
    bins = Bins(column, lines)
    met = np.array([bins.times(line) for line in lines]).reshape(-1, len(bins.cells))
    by_first_bin = {
        int(own.argmax()): Range(card.condition(line.clauses[0]), line.points, line.counts[1])
        for line, own in zip(lines, met, strict=True)
    }
    if left := np.flatnonzero(~met.any(axis=0)).tolist():
        clauses = [bins.conditions[place] for place in left]
        if column.kind.has_levels:
            codes = tuple(code for clause in clauses for code in clause.codes)
            missing = [clause for clause in clauses if clause.missing]
            clauses = [Condition(column.name, codes), *missing] if codes else missing
        everyone = card.lines[0].counts[1]
        counts = everyone - sum(line.counts[1] for line in lines)
        counts[counts < 1e-12 * everyone] = 0  # what is left of subtracting weights
        text = joined((card.condition(each) or Message("any number") for each in clauses), "; ")
        by_first_bin[left[0]] = Range(text, (0,) * len(counts), counts)
    return [by_first_bin[place] for place in sorted(by_first_bin)]


def detail_blocks(card: CardText) -> list[Block]:
    """The card, with a row for every range."""
    good, labels = card.scale.good, card.classes
    shown = list(range(len(labels))) if good is None else [good]

    def heads(name: str) -> list[str]:
        return [joined([name, f"({labels[k]})"]) if good is None else name for k in shown]

    start = card.lines[0]
    header = [Message("attribute"), Message("range"), *heads(Message("points"))]
    header += [*(f"n({label})" for label in labels), *heads("WoE"), *heads("IV")]
    rows = [[card.line(start), "", *(str(start.points[k]) for k in shown)]]
    rows[0] += map(amount, start.counts[1])
    for found in characteristics(card):
        for each, woe in zip(found.ranges, found.woe, strict=True):
            is_first = each is found.ranges[0]
            row = [name_text(found.column) if is_first else "", each.text]
            points = each.points or ()
            row += (f"{points[k]:+}" if points[k] else "0" for k in shown)
            row += map(amount, each.counts)
            row += ("" if np.isnan(woe[k]) else number(woe[k]) for k in shown)
            rows.append(row + [number(found.information_value[k]) for k in shown if is_first])
    rows = [row + [""] * (len(header) - len(row)) for row in rows]
    table = ResultTable(header, rows, labels=2, wrap=_RANGE_WIDTH)
    return [Paragraph(card.instructions()), table, Paragraph([*card.notes(), *_legend(card)])]


def candidate_blocks(
    card: CardText, found: list[Characteristic], follows_detail: bool = False
) -> list[Block]:
    """A ranking of the candidates, and the ranges of each that no detailed card has shown."""
    if (good := card.scale.good) is None or not found:
        return []
    found = sorted(found, key=lambda each: -each.information_value[good])
    values = [number(each.information_value[good]) for each in found]
    ranking = [
        [name_text(each.column), each.left_out or Message("(on the card)"), value]
        for each, value in zip(found, values, strict=True)
    ]
    header = [Message("range"), *(f"n({label})" for label in card.classes)]
    header += [Message("rate of {label}", label=card.classes[card.scale.followed]), "WoE"]
    tables = [
        ResultTable(
            header,
            [
                [
                    own.text,
                    *map(amount, own.counts),
                    percent(own.counts[card.scale.followed] / own.counts.sum())
                    if own.counts.any()
                    else "",
                    "" if np.isnan(woe[good]) else number(woe[good]),
                ]
                for own, woe in zip(each.ranges, each.woe, strict=True)
            ],
            joined([name_text(each.column), ": IV ", value]),
            wrap=_RANGE_WIDTH,
        )
        for each, value in zip(found, values, strict=True)
        if not follows_detail or each.ranges[0].points is None
    ]
    heads = [Message("attribute"), Message("why it was left out"), "IV"]
    return [
        ResultTable(heads, ranking, Message("Candidates"), labels=2),
        Paragraph([] if follows_detail else _legend(card), "note"),
        Panel(tables, "columns"),
    ]


def _legend(card: CardText) -> list[str]:
    good, labels = card.scale.good, card.classes
    own, others = Message("the class"), Message("the others")
    return [
        Message(
            "WoE, the weight of evidence, is ln(the range's share of {own} / its share of "
            "{others}).",
            own=own if good is None else labels[good],
            others=others if good is None else labels[1 - good],
        ),
        Message(
            "IV, the information value, is the sum of WoE times the difference of those shares."
        ),
    ]
