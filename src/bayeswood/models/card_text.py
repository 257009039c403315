"""A card in words. Whoever follows them with a pencil gets the model's own answer."""

import math
import textwrap
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.models.card import Clause, Line, Scale
from bayeswood.models.card_words import (
    Say,
    label_text,
    name_text,
    number_text,
    value_text,
)
from bayeswood.models.good_class import Favoured, favoured_class
from bayeswood.schema.columns import Column, Schema

WIDTH = 120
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
    """The phrases of a card, in the language that `say` speaks."""

    def __init__(
        self, schema: Schema, lines: Sequence[Line], scale: Scale, say: Say = str.format
    ) -> None:
        self.schema, self.lines, self.scale, self._say = schema, lines, scale, say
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
            text = line.parts[0].text(column, self._say)
            if line.clauses and line.clauses[0].missing and not column.is_numeric:
                rows += self._other_levels(column)
            rows.append(Row(name_text(column), text, line.points, weights, number))
        return rows

    def line(self, line: Line) -> str:
        """A line's conditions, with its attributes named."""
        listed = {each.attributes for each in self.lines} - {line.attributes}
        return line.describe(self.schema, self._say, listed)

    def instructions(self) -> list[str]:
        """How to get from a case to its probabilities."""
        scale, target = self.scale, name_text(self.schema.class_column)
        double = number_text(scale.points_to_double)
        if scale.good is None:
            return [
                self._say("For each class, add the points of every line that applies."),
                self._say(
                    "The highest total wins; a lead of {n} points makes a class twice as likely.",
                    n=double,
                ),
            ]
        adding = self._say("Add the points of every line that applies.")
        if favoured_class(self.schema, self.lines[0].counts[1]) != Favoured(scale.good, True):
            adding = self._say(
                "Add the points of every line that applies. They are points for {label}.",
                label=self.classes[scale.good],
            )
        return [
            adding,
            self._say(
                "At {points} points the odds of {target} = {good} are {odds} to 1; "
                "every {n} more double them.",
                points=number_text(scale.points),
                target=target,
                good=self.classes[scale.good],
                odds=number_text(scale.odds),
                n=double,
            ),
        ]

    def notes(self) -> list[str]:
        """What a missing value or a special code gets."""
        notes = [self._say("A missing value gets no points, unless a line says so.")]
        filled: dict[str, float] = {}
        for slope in (line.slope for line in self.lines if line.slope and line.slope.if_missing):
            filled[slope.attribute] = slope.edge(slope.if_missing)  # they rise along the card
        if filled:
            values = "; ".join(
                f"{name_text(self.schema[name], False)} = {value_text(self.schema[name], value)}"
                for name, value in filled.items()
            )
            notes.append(
                self._say(
                    'In "each full" lines, count a missing value as: {values}.', values=values
                )
            )
        if any(column.special for column in self.schema.attributes):
            notes.append(self._say("A special code meets only the lines that name it."))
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

    def condition(self, clause: Clause) -> str:
        """What a clause asks for, without its attribute's name."""
        return clause.text(self.schema[clause.attribute], self._say)

    def _other_levels(self, column: Column) -> list[Row]:
        """An unseen level counts as missing, so the reader must be told which ones were seen."""
        own = [line for line in self.lines if line.attributes == (column.name,)]
        named = {code for line in own for code in line.clauses[0].codes}
        others = tuple(code for code in range(column.size) if code not in named)
        if not others:
            return []
        text = self.condition(Clause(column.name, others))
        if len(text) > _LONGEST_ZERO_ROW:
            text = self._say("any other level of the training rows")
        weights = (self.lines[0].counts[1] - sum(line.counts[1] for line in own)).clip(0)
        return [Row(name_text(column), text, (0,) * len(weights), weights, None)]


def share_text(share: float) -> str:
    """A percentage that is 0 or 100 only if the share is."""
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 - 1e-9 else f"{share:.0%}"


def chance_text(chance: float) -> str:
    """A probability, with the decimals that it needs near either end."""
    rarer = min(chance, 1 - chance)
    return f"{chance:.{0 if rarer >= 0.095 else 1 if rarer >= 0.00095 else 3}%}"


def card_blocks(card: CardText) -> list[str]:
    """The page, at most `WIDTH` characters wide unless the classes are too many."""
    good, heads, legend = card.scale.good, card.classes, []
    rows = card.rows()
    if good is None:
        cells = [_cells(row, rows[0], heads, None) for row in rows]
        if _room([*heads, "rows", "mostly"], cells, 2) < 64:
            heads = [_letters(code) for code in range(len(heads))]
            named = "; ".join(map(" = ".join, zip(heads, card.classes, strict=True)))
            legend = [f"Classes: {named}."]
        header = [*heads, "rows", "mostly"]
    else:
        header = ["points", "rows", textwrap.shorten(heads[1 - good], 24, placeholder="...")]
    cells = [_cells(row, rows[0], heads, good) for row in rows]
    blocks = [
        _paragraphs([*card.instructions(), *legend]),
        _table(header, rows, cells),
        _paragraphs([" ".join(card.notes())]),
    ]
    if good is not None and len(chances := card.chances()) > 1:
        columns = [("total", header[2]), *((str(t), chance_text(p)) for t, p in chances)]
        sides = (
            columns[0][side].ljust(max(map(len, columns[0])))
            + "".join(pair[side].rjust(max(map(len, pair)) + 2) for pair in columns[1:])
            for side in (0, 1)
        )
        blocks.append("\n".join(sides))
    return blocks


def _cells(row: Row, start: Row, classes: Sequence[str], good: int | None) -> list[str]:
    points = row.points if good is None else [row.points[good]]
    signed = [str(p) if row is start or not p else f"{p:+}" for p in points]
    weight = float(row.weights.sum())
    shown = int(row.weights.argmax()) if good is None else 1 - good
    rate = share_text(row.weights[shown] / weight) if weight else ""
    if good is None and rate:
        rate = f"{classes[shown]} {rate:>3}"
    return [*signed, share_text(weight / (start.weights.sum() or 1)), rate]


def _widths(header: Sequence[str], cells: Sequence[Sequence[str]]) -> list[int]:
    return [max(map(len, column)) for column in zip(header, *cells, strict=True)]


def _room(header: Sequence[str], cells: Sequence[Sequence[str]], gap: int) -> int:
    """The characters that are left for the conditions."""
    return WIDTH - sum(_widths(header, cells)) - gap * len(header)


def _table(header: Sequence[str], rows: Sequence[Row], cells: Sequence[Sequence[str]]) -> str:
    gap = 2 if _room(header, cells, 2) >= 64 else 1
    room, widths = max(_room(header, cells, gap), 40), _widths(header, cells)
    indent = max((len(row.subject) for row in rows), default=0) + 2
    longest = max((len(row.text) for row in rows if row.subject), default=0)
    aligned = indent + min(longest, 42) <= room
    texts = []
    for before, row in zip([rows[0], *rows], rows, strict=False):
        first, later = "", "    "
        if row.subject and aligned:
            first = ("" if row.subject == before.subject else row.subject).ljust(indent)
            later = " " * (indent + 2)
        text = f"{row.subject}: {row.text}" if row.subject and not aligned else row.text
        texts.append(_wrapped(text, room, first, later))
    width = max(len(part) for parts in texts for part in parts)

    def filled(text: str, values: Sequence[str]) -> str:
        right = (value.rjust(size + gap) for value, size in zip(values, widths, strict=True))
        return (text.ljust(width) + "".join(right)).rstrip()

    lines = [filled("", header)]
    for parts, values in zip(texts, cells, strict=True):
        lines += [*parts[:-1], filled(parts[-1], values)]
    return "\n".join(lines)


def _wrapped(text: str, width: int, first: str = "", later: str = "") -> list[str]:
    return textwrap.wrap(
        text, width, initial_indent=first, subsequent_indent=later, break_on_hyphens=False
    )


def _paragraphs(texts: Sequence[str]) -> str:
    return "\n".join(line for text in texts for line in _wrapped(text, WIDTH))


def _letters(number: int) -> str:
    """A, B, ... Z, AA, as a spreadsheet names its columns."""
    return (_letters(number // 26 - 1) if number >= 26 else "") + chr(ord("A") + number % 26)
