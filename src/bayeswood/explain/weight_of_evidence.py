"""The detailed form of a classic scorecard: counts, weight of evidence and information value."""

import textwrap
from typing import Any, NamedTuple

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.base.display import Block, Grid, amount, number
from bayeswood.explain.card_bins import Bins
from bayeswood.models.card import Clause
from bayeswood.models.card_text import CardText
from bayeswood.models.card_words import name_text
from bayeswood.schema.columns import Column

_RANGE_WIDTH = 48
_IF_EMPTY = 0.5  # added to both counts of a range that lacks a class, which has no finite ratio


class Range(NamedTuple):
    """`points` and the training `counts` are by class."""

    text: str
    points: tuple[float, ...]
    counts: Floats


class Characteristic:
    """An attribute's ranges. Each class is set against all the others.

    `woe` has shape (ranges, classes), and is NaN where there are no rows to tell.
    """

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
                "points": plain(each.points),
                "counts": each.counts.tolist(),
                "weight_of_evidence": plain(woe),
            }
            for each, woe in zip(self.ranges, self.woe.tolist(), strict=True)
        ]
        return {
            "attribute": self.column.name,
            "information_value": plain(self.information_value.tolist()),
            "ranges": ranges,
        }


def characteristics(card: CardText) -> list[Characteristic]:
    """One for each attribute of a card that has neither slopes nor rules."""
    return [Characteristic(c, _ranges(card, c), card.scale.good) for c in card.schema.attributes]


def _ranges(card: CardText, column: Column) -> list[Range]:
    """The attribute's lines, and one range of 0 points for all the values that they leave."""
    lines = [line for line in card.lines if line.attributes == (column.name,)]
    bins = Bins(column, lines)
    met = np.array([bins.times(card.schema, line) for line in lines]).reshape(-1, len(bins.cells))
    by_first_bin = {
        int(own.argmax()): Range(card.condition(line.clauses[0]), line.points, line.counts[1])
        for line, own in zip(lines, met, strict=True)
    }
    if left := np.flatnonzero(~met.any(axis=0)).tolist():
        clauses = [bins.clauses[place] for place in left]
        if not column.is_numeric:
            codes = tuple(code for clause in clauses for code in clause.codes)
            missing = [clause for clause in clauses if clause.missing]
            clauses = [Clause(column.name, codes)] * bool(codes) + missing
        everyone = card.lines[0].counts[1]
        counts = everyone - sum(line.counts[1] for line in lines)
        counts[counts < 1e-12 * everyone] = 0  # what is left of subtracting weights
        text = "; ".join(card.condition(clause) or "any number" for clause in clauses)
        by_first_bin[left[0]] = Range(text, (0,) * len(counts), counts)
    return [by_first_bin[place] for place in sorted(by_first_bin)]


def detail_blocks(card: CardText) -> list[Block]:
    """The card, with a row for every range."""
    good, labels = card.scale.good, card.classes
    shown = list(range(len(labels))) if good is None else [good]

    def heads(name: str) -> list[str]:
        return [f"{name}({labels[k]})" if good is None else name for k in shown]

    start = card.lines[0]
    header = ["attribute", "range", *heads("points"), *(f"n({label})" for label in labels)]
    header += [*heads("WoE"), *heads("IV")]
    rows = [[card.line(start), "", *(str(start.points[k]) for k in shown)]]
    rows[0] += map(amount, start.counts[1])
    for found in characteristics(card):
        for each, woe in zip(found.ranges, found.woe, strict=True):
            is_first = each is found.ranges[0]
            *above, last = textwrap.wrap(each.text, _RANGE_WIDTH, subsequent_indent="  ")
            name = name_text(found.column) * is_first
            rows += [[name * (not place), text] for place, text in enumerate(above)]
            row = [name * (not above), last]
            row += (f"{each.points[k]:+}" if each.points[k] else "0" for k in shown)
            row += map(amount, each.counts)
            row += ("" if np.isnan(woe[k]) else number(woe[k]) for k in shown)
            rows.append(row + [number(found.information_value[k]) for k in shown] * is_first)
    sides = ("the class", "the others") if good is None else (labels[good], labels[1 - good])
    legend = (
        "WoE, the weight of evidence, is ln(the range's share of {} / its share of {}).\n"
        "IV, the information value, is the sum of WoE times the difference of those shares."
    ).format(*sides)
    grid = Grid(header, [row + [""] * (len(header) - len(row)) for row in rows], "", 2)
    return ["\n".join(card.instructions()), grid, "\n".join([*card.notes(), legend])]
