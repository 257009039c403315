"""What a card's page says, row by row. The print and the HTML page only lay it out."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.base.language import Language
from bayeswood.base.phrases import Message, alternatives, joined, sentences
from bayeswood.cards.explaining.totals import chances
from bayeswood.cards.model.bins import Bins
from bayeswood.cards.model.conditions import Condition
from bayeswood.cards.model.lines import Line
from bayeswood.cards.model.text import CardText, share_text
from bayeswood.cards.model.words import name_text
from bayeswood.schema.columns import Column

_LONGEST_LIST, _LONGEST_NEEDED_LIST = 140, 400  # characters, of the levels that get 0 points


class Row(NamedTuple):
    """`subject` is empty for the start and for a rule; the row `opens` if that above has another.

    `share` is that of the training rows that it applies to, and `rate` is that of the class `of`
    among them. `number` is its line's place in the card; a row of 0 points has none.
    """

    subject: str
    opens: bool
    text: str
    points: list[str]
    share: str
    of: int
    rate: str
    number: int | None


class Page(NamedTuple):
    """All in one language. `chances` has totals, each with the probability of the other class."""

    instructions: list[str]
    rows: list[Row]
    notes: str
    chances: list[tuple[str, str]]


class _Entry(NamedTuple):
    """`weights` are those of the training rows that it applies to, by class."""

    subject: str
    text: str
    points: tuple[int, ...]
    weights: Floats
    number: int | None = None


def page_of(card: CardText, language: Language, is_brief: bool) -> Page:
    """If it `is_brief`, what gets 0 points is said below the table, where it takes less room."""
    aside = [line for line in card.lines if _is_aside(card, line)]
    entries: list[_Entry] = []
    zeros: list[str] = []
    numbered = [(number, line) for number, line in enumerate(card.lines) if line not in aside]
    for column in (None, *card.schema.attributes):
        names = () if column is None else (column.name,)
        own = [(number, line) for number, line in numbered if line.attributes == names]
        found = [_entry(card, number, line, is_brief) for number, line in own]
        zero = column and not column.source and _zero_entry(card, column, [line for _, line in own])
        if column and zero and (not card.scale.is_risk or _scores_unlisted(card, column)):
            if not is_brief:
                found.insert(*zero)
            elif column.kind.has_levels:
                zeros.append(joined([name_text(column, not own), " = ", zero[1].text]))
        entries += found
    entries += [_entry(card, number, x, is_brief) for number, x in numbered if x.attributes[1:]]
    notes = _zero_notes(zeros) if is_brief else []
    gaps = [line for line in aside if line.clauses[0].missing]
    notes += card.notes({line.attributes[0] for line in gaps})
    notes += _gap_notes(card, gaps)
    notes += _code_notes(card, [line for line in aside if line not in gaps])
    if aside and card.scale.good is None:
        notes.append(Message("Slashes part the classes, in the table's order."))
    notes.append(_legend(card))
    words = language.text
    return Page(
        list(map(words, card.instructions())),
        [
            _row(card, entry, above, entries[0], language)
            for entry, above in zip(entries, [entries[0], *entries], strict=False)
            if entry is not entries[0] or not card.scale.is_risk or not entries[1:]
        ],
        words(sentences(*notes)),
        [(words(total), words(chance)) for total, chance in chances(card)],
    )


def _legend(card: CardText) -> str:
    if card.scale.good is None:
        return Message(
            "The last two columns give a line's share of the training rows, and their commonest "
            "class."
        )
    return Message(
        "The last two columns give a line's share of the training rows, and their rate of {label}.",
        label=card.classes[card.scale.followed],
    )


def _is_aside(card: CardText, line: Line) -> bool:
    """Whether it is for a gap or a code of which nothing was learnt. Those go in the notes."""
    if len(line.clauses) != 1 or (line.counts[1].any() and not line.is_average):
        return False
    clause = line.clauses[0]
    is_plain = not (clause.codes or clause.ends or card.schema[clause.attribute].tick_box)
    return is_plain and clause.missing == (clause.special is None)


def _entry(card: CardText, number: int, line: Line, is_brief: bool) -> _Entry:
    weights = line.counts[1:].sum(axis=0)
    if len(line.attributes) != 1 or card.schema[line.attributes[0]].source:
        return _Entry("", card.line(line), line.points, weights, number)
    column = card.schema[line.attributes[0]]
    text = line.parts[0].text(column)
    if line.slope and not is_brief and not column.two_values:
        high = column.quantity.card_text(line.slope.high)
        if not (column.whole and (line.slope.low, line.slope.step) == (0, 1)):
            text = Message("{steps} (reached at {high})", steps=text, high=high)
    return _Entry(name_text(column), text, line.points, weights, number)


def _zero_entry(card: CardText, column: Column, own: Sequence[Line]) -> tuple[int, _Entry] | None:
    """The values that none of the attribute's `own` rows name, and their place among those."""
    clauses = [line.clauses[0] for line in own if line.clauses]
    found = (_zero_levels if column.kind.has_levels else _zero_range)(card, column, own, clauses)
    if found is None:
        return None
    everyone = card.lines[0].counts[1]
    named = (x for x in card.lines if x.attributes == (column.name,) and x.clauses)
    weights = everyone - sum(line.counts[1] for line in named)
    weights[weights < 1e-12 * everyone] = 0  # what is left of subtracting weights
    return found[0], _Entry(name_text(column), found[1], (0,) * len(weights), weights)


def _scores_unlisted(card: CardText, column: Column) -> bool:
    """Whether a level that training never saw meets some line."""
    asked = [c for line in card.lines for c in line.clauses if c.attribute == column.name]
    is_met = (column.size - 1 in c.codes if column.pooled else c.missing for c in asked)
    return column.kind.has_levels and any(is_met)


def _zero_levels(
    card: CardText, column: Column, own: Sequence[Line], clauses: Sequence[Condition]
) -> tuple[int, str] | None:
    """Where a level that training never saw has points, the reader must be told which it saw."""
    is_needed = _scores_unlisted(card, column)
    named = {code for clause in clauses for code in clause.codes}
    codes = tuple(code for code in range(column.size) if code not in named)
    if not codes or not (own or is_needed):
        return None
    text = card.condition(Condition(column.name, codes, missing=not _has_gap_line(card, column)))
    if len(text) > _LONGEST_LIST and not is_needed:
        text = Message("any other value")
    elif len(text) > _LONGEST_NEEDED_LIST:
        text = Message("any other level of the model's file")
    return sum(bool(clause.codes) and not clause.missing for clause in clauses), text


def _zero_range(
    card: CardText, column: Column, own: Sequence[Line], clauses: Sequence[Condition]
) -> tuple[int, str] | None:
    """Slopes have a count for every number, so they alone leave none out."""
    slopes = [line.slope for line in own if line.slope]
    if not own or (slopes and not any(clause.ends for clause in clauses)):
        return None
    bins = Bins(column, [line for line in own if line.clauses])
    left = [c for c, cell in bins.real if not any(x.times(column, cell) for x in clauses)]
    if not left:
        return None
    on_own_line = [line.clauses[0] for line in card.lines if len(line.clauses) == 1]
    coded = [c for c in on_own_line if c.attribute == column.name and c.special is not None]
    has_gap_line, is_filled = _has_gap_line(card, column), any(s.if_missing for s in slopes)
    is_only_a_range = len(coded) == len(column.special) and (has_gap_line or not is_filled)
    if left[1:] or (span := left[0].span) is None or not is_only_a_range:
        return len(own), Message("any other value")
    text = card.condition(Condition(column.name, missing=not has_gap_line, **left[0].ends))  # type: ignore[arg-type]
    return len(slopes) + sum(bool(c.ends and c.span and c.span < span) for c in clauses), text


def _has_gap_line(card: CardText, column: Column) -> bool:
    own = (line for line in card.lines if line.attributes == (column.name,))
    return any(clause.missing for line in own for clause in line.clauses)


def _zero_notes(zeros: Sequence[str]) -> list[str]:
    named = [Message("These get 0 points: {levels}.", levels=joined(zeros, "; "))] if zeros else []
    return [*named, Message("A number that meets no line gets 0 points.")]


def _gap_notes(card: CardText, gaps: Sequence[Line]) -> list[str]:
    """What each attribute earns when it is missing, with what its slopes then give."""
    earned: dict[str, Floats] = {}
    for line in gaps:
        earned[line.attributes[0]] = np.add(line.points, earned.get(line.attributes[0], 0.0))
    for line in card.lines:
        if (slope := line.slope) and slope.attribute in earned:
            earned[slope.attribute] += np.multiply(line.points, slope.if_missing)

    def listing(columns: Sequence[Column]) -> str:
        each = (
            joined([name_text(c, False), " ", _in_prose(card, earned[c.name])]) for c in columns
        )
        return joined(each, "; ")

    # An unseen level counts as missing, except where it is pooled.
    columns = [card.schema[name] for name in earned]
    has_unseen = any(column.kind.has_levels and not column.pooled for column in columns)
    wide = [column for column in columns if has_unseen and not column.pooled]
    notes: list[str] = []
    if wide:
        notes.append(
            Message(
                "For a missing value, or a level that this page does not name, add these points: "
                "{points}.",
                points=listing(wide),
            )
        )
    if rest := [column for column in columns if column not in wide]:
        notes.append(
            Message("For a missing value, add these points: {points}.", points=listing(rest))
        )
    return notes


def _code_notes(card: CardText, lines: Sequence[Line]) -> list[str]:
    each = []
    for (name, points), alike in groupby(lines, lambda line: (line.attributes[0], line.points)):
        column = card.schema[name]
        codes = alternatives(column.quantity.card_text(x.clauses[0].special or 0) for x in alike)
        each.append(joined([name_text(column, False), " (", codes, ") ", _in_prose(card, points)]))
    told = Message("For a special code, add these points: {points}.", points=joined(each, "; "))
    return [told] if each else []


def _in_prose(card: CardText, points: Sequence[int] | Floats) -> str:
    """With several classes, those of each in the table's order."""
    return "/".join(_signed(card, np.round(points, 4).tolist(), "+"))


def _signed(card: CardText, points: Sequence[float], plus: str) -> list[str]:
    shown = points if card.scale.good is None else [points[card.scale.good]]
    return [f"{each:{plus}.14g}" if each else "0" for each in shown]


def _row(card: CardText, entry: _Entry, above: _Entry, start: _Entry, language: Language) -> Row:
    good, weight = card.scale.good, float(entry.weights.sum())
    of = int(entry.weights.argmax()) if good is None else card.scale.followed
    return Row(
        entry.subject,
        entry.subject != above.subject or not entry.subject,
        language.text(entry.text),
        _signed(card, entry.points, "" if entry is start else "+"),
        share_text(weight / (start.weights.sum() or 1)),
        of,
        share_text(entry.weights[of] / weight) if weight else "",
        entry.number,
    )
