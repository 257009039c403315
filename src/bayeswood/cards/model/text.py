"""A card in words. Whoever follows them with a pencil gets the model's own answer."""

import math
from collections.abc import Container, Iterable, Mapping, Sequence

import numpy as np

from bayeswood.base.phrases import Message, alternatives, joined
from bayeswood.cards.model.conditions import Condition
from bayeswood.cards.model.lines import Line
from bayeswood.cards.model.scale import Scale
from bayeswood.cards.model.words import label_text, name_text
from bayeswood.schema.columns import Column, Schema
from bayeswood.schema.good_class import Favoured, favoured_class
from bayeswood.schema.kinds import NUMBER

WIDTH = 120  # characters, in a line of the printed page


class CardText:
    """The phrases of a card."""

    def __init__(self, schema: Schema, lines: Sequence[Line], scale: Scale) -> None:
        self.schema, self.lines, self.scale = schema, lines, scale
        self.classes = [label_text(label) for label in schema.class_column.labels]

    def line(self, line: Line) -> str:
        """A line's conditions, with its attributes named."""
        listed = {each.attributes for each in self.lines} - {line.attributes}
        return line.describe(self.schema, listed)

    def condition(self, clause: Condition) -> str:
        """What a clause asks for, without its attribute's name."""
        return clause.text(self.schema[clause.attribute])

    def instructions(self) -> list[str]:
        """How to get from a case to its answer and its probabilities."""
        scale, target = self.scale, name_text(self.schema.class_column)
        double = NUMBER.card_text(scale.points_to_double)
        if scale.good is None:
            return [
                Message("For each class, add the points of every line that applies."),
                Message("The class with the highest total wins; in a tie, the one further left."),
                Message(
                    "A lead of {n} points makes one class twice as likely as another.", n=double
                ),
            ]
        adding = Message("Add the points of every line that applies.")
        if scale.is_risk:
            adding = Message(
                "Risk of {target} = {event}. Start at 0, and add the points of each item that "
                "holds.",
                target=target,
                event=self.classes[scale.good],
            )
            if not self.lines[1:]:
                return [adding, Message("No item beats chance, so every case has the same risk.")]
        elif favoured_class(self.schema, self.lines[0].counts[1]) != Favoured(scale.good, True):
            adding = Message(
                "Add the points of every line that applies. They are points for {label}.",
                label=self.classes[scale.good],
            )
        return [
            adding,
            self._answer(scale.good),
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

    def notes(self, told: Container[str] = ()) -> list[str]:
        """How to read a case's values. What a gap earns is `told` elsewhere for some attributes."""
        columns, notes = self.schema.attributes, list[str]()
        if any(line.slope for line in self.lines):
            notes.append(
                Message('An "each" line counts whole steps only; a value may meet several lines.')
            )
        if any(column.two_values for column in columns):
            notes.append(Message("A number beyond an attribute's two values counts as the nearer."))
        if codes := _by_attributes({c: _numbers(c, c.special) for c in columns}):
            notes.append(
                Message("A special code ({codes}) meets no range and has no steps.", codes=codes)
            )
        if codes := _by_attributes({column: _missing_codes(column) for column in columns}):
            notes.append(Message("These count as missing: {codes}.", codes=codes))
        if any(column.pooled for column in columns):
            notes.append(
                Message(
                    "{other} means any level that this page does not name.",
                    other=Message("(other)"),
                )
            )
        notes.append(Message("A missing value gets no points, except where this page says so."))
        filled: dict[str, float] = {}
        for slope in (line.slope for line in self.lines if line.slope and line.slope.if_missing):
            filled[slope.attribute] = slope.edge(slope.if_missing)  # they rise along the card
        fills = [(self.schema[name], value) for name, value in filled.items() if name not in told]
        if fills:
            values = joined(
                (joined([name_text(c, False), " = ", c.quantity.card_text(x)]) for c, x in fills),
                "; ",
            )
            notes.append(Message('In "each" lines only, count it as: {values}.', values=values))
        return notes

    @property
    def even(self) -> float:
        """For two classes: the total at which the odds are even."""
        return self.scale.points - math.log(self.scale.odds) / self.scale.unit

    def _answer(self, good: int) -> str:
        labels = {"good": self.classes[good], "bad": self.classes[1 - good]}
        if any(points % 1 for line in self.lines for points in line.points):  # a rescaled view
            return Message(
                "With no cut-off, a total over {even} gives {good}, and one under it gives {bad}.",
                even=NUMBER.card_text(round(self.even, 4)),
                **labels,
            )
        least = self.scale.turning_total
        most = sum(max(line.points) * line.most_times for line in self.lines)
        if self.scale.is_risk and least > most:
            return Message("With no cut-off, every total gives {bad}.", bad=labels["bad"])
        return Message(
            "With no cut-off, a total of {least} or more gives {good}; {most} or less gives {bad}.",
            least=least,
            most=least - 1,
            **labels,
        )


def _numbers(column: Column, numbers: Iterable[float]) -> list[str]:
    return [column.quantity.card_text(float(number)) for number in numbers]


def _missing_codes(column: Column) -> list[str]:
    """Those that a reader would take for values."""
    if column.kind.has_levels:
        return [label_text(str(code)) for code in column.missing] if column.pooled else []
    numbers = np.array([column.quantity.readings(str(code))[0] for code in column.missing])
    ranges = [
        Condition(
            column.name,
            at_least=low if math.isfinite(low) else None,
            up_to=high if math.isfinite(high) else None,
        ).text(column)
        for low, high in column.missing_ranges
    ]
    return [*_numbers(column, np.unique(numbers[np.isfinite(numbers)])), *ranges]


def _by_attributes(codes: Mapping[Column, Sequence[str]]) -> str:
    """`-9 or -8 in age, income; 99 in term`, or nothing if no column has any."""
    sharing: dict[str, list[str]] = {}
    for column, own in codes.items():
        if own:
            sharing.setdefault(alternatives(own), []).append(name_text(column, False))
    each = (
        Message("{codes} in {names}", codes=own, names=joined(names, ", "))
        for own, names in sharing.items()
    )
    return joined(each, "; ")


def share_text(share: float) -> str:
    """A percentage that is 0 or 100 only if the share is."""
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 - 1e-9 else f"{share:.0%}"


def chance_text(chance: float) -> str:
    """A probability, with the decimals that it needs near either end."""
    rarer = min(chance, 1 - chance)
    if rarer < 1e-5:
        return "<0.001%" if chance < 0.5 else ">99.999%"
    return f"{chance:.{0 if rarer >= 0.095 else 1 if rarer >= 0.00095 else 3}%}"
