"""A card in words. Whoever follows them with a pencil gets the model's own answer."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.base.phrases import Message, joined
from bayeswood.cards.model.conditions import Condition
from bayeswood.cards.model.lines import Line
from bayeswood.cards.model.scale import Scale
from bayeswood.cards.model.words import label_text, name_text
from bayeswood.schema.columns import Column, Schema
from bayeswood.schema.good_class import Favoured, favoured_class
from bayeswood.schema.kinds import NUMBER

_LONGEST_ZERO_ROW = 160
_MOST_TOTALS = 13


class Row(NamedTuple):
    """One row of the page. `subject` is an attribute, or empty for the start and for a rule.

    `number` is its line's place in the card; a row of no points, which is there for clarity, has
    none. `weights` are those of the training rows that it applies to, by class.
    """

    subject: str
    text: str
    points: tuple[int, ...]
    weights: Floats
    number: int | None


class CardText:
    """The phrases of a card."""

    def __init__(self, schema: Schema, lines: Sequence[Line], scale: Scale) -> None:
        self.schema, self.lines, self.scale = schema, lines, scale
        self.classes = [label_text(label) for label in schema.class_column.labels]

    def rows(self) -> list[Row]:
        """The start, then the lines in their order."""
        rows = []
        for number, line in enumerate(self.lines):
            weights = line.counts[1:].sum(axis=0)
            if len(line.attributes) != 1:
                rows.append(Row("", self.line(line), line.points, weights, number))
                continue
            column = self.schema[line.attributes[0]]
            text = line.parts[0].text(column)
            if line.clauses and line.clauses[0].missing and column.kind.has_levels:
                rows += self._other_levels(column)
            rows.append(Row(name_text(column), text, line.points, weights, number))
        return rows

    def line(self, line: Line) -> str:
        """A line's conditions, with its attributes named."""
        listed = {each.attributes for each in self.lines} - {line.attributes}
        return line.describe(self.schema, listed)

    def instructions(self) -> list[str]:
        """How to get from a case to its probabilities."""
        scale, target = self.scale, name_text(self.schema.class_column)
        double = NUMBER.card_text(scale.points_to_double)
        if scale.good is None:
            return [
                Message("For each class, add the points of every line that applies."),
                Message(
                    "The highest total wins; a lead of {n} points makes a class twice as likely.",
                    n=double,
                ),
            ]
        adding = Message("Add the points of every line that applies.")
        if favoured_class(self.schema, self.lines[0].counts[1]) != Favoured(scale.good, True):
            adding = Message(
                "Add the points of every line that applies. They are points for {label}.",
                label=self.classes[scale.good],
            )
        return [
            adding,
            Message(
                "At {points} points the odds of {target} = {good} are {odds} to 1; "
                "every {n} more double them.",
                points=NUMBER.card_text(scale.points),
                target=target,
                good=self.classes[scale.good],
                odds=NUMBER.card_text(scale.odds),
                n=double,
            ),
        ]

    def notes(self) -> list[str]:
        """What a missing value or a special code gets."""
        notes: list[str] = [Message("A missing value gets no points, unless a line says so.")]
        filled: dict[str, float] = {}
        for slope in (line.slope for line in self.lines if line.slope and line.slope.if_missing):
            filled[slope.attribute] = slope.edge(slope.if_missing)  # they rise along the card
        if filled:
            columns = [(self.schema[name], value) for name, value in filled.items()]
            values = joined(
                (joined([name_text(c, False), " = ", c.quantity.card_text(x)]) for c, x in columns),
                "; ",
            )
            notes.append(
                Message('In "each full" lines, count a missing value as: {values}.', values=values)
            )
        if any(column.special for column in self.schema.attributes):
            notes.append(Message("A special code meets only the lines that name it."))
        return notes

    def chances(self) -> list[tuple[int, float]]:
        """For two classes: some round totals, and the probability of the other class at each."""
        scale = self.scale
        assert scale.good is not None
        start, *reach = (line.points[scale.good] * line.most_times for line in self.lines)
        even = scale.points - math.log(scale.odds) / scale.unit
        low, high = (start + sum(side(points, 0) for points in reach) for side in (min, max))
        totals = self.lines[0].counts[1] + 0.5
        usual = even + math.log(totals[scale.good] / totals[1 - scale.good]) / scale.unit
        spare = 3.5 / scale.unit  # log odds beyond the even and the usual, which few rows pass
        ends = np.clip([min(even, usual) - spare, max(even, usual) + spare], low, high)
        sizes = (size * 10**power for power in range(13) for size in (1, 2, 5))
        step = next(s for s in sizes if ends[1] // s - ends[0] // s <= _MOST_TOTALS)
        shown = range(math.ceil(ends[0] / step) * step, int(ends[1]) + 1, step)
        return [(total, (1 - math.tanh((total - even) * scale.unit / 2)) / 2) for total in shown]

    def condition(self, clause: Condition) -> str:
        """What a clause asks for, without its attribute's name."""
        return clause.text(self.schema[clause.attribute])

    def _other_levels(self, column: Column) -> list[Row]:
        """An unseen level counts as missing, so the reader must be told which ones were seen."""
        own = [line for line in self.lines if line.attributes == (column.name,)]
        named = {code for line in own for code in line.clauses[0].codes}
        others = tuple(code for code in range(column.size) if code not in named)
        if not others:
            return []
        text = self.condition(Condition(column.name, others))
        if len(text) > _LONGEST_ZERO_ROW:
            text = Message("any other level of the training rows")
        weights = (self.lines[0].counts[1] - sum(line.counts[1] for line in own)).clip(0)
        return [Row(name_text(column), text, (0,) * len(weights), weights, None)]


def share_text(share: float) -> str:
    """A percentage that is 0 or 100 only if the share is."""
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 - 1e-9 else f"{share:.0%}"


def chance_text(chance: float) -> str:
    """A probability, with the decimals that it needs near either end."""
    rarer = min(chance, 1 - chance)
    return f"{chance:.{0 if rarer >= 0.095 else 1 if rarer >= 0.00095 else 3}%}"
