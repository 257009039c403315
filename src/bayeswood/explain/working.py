"""One row's explanation, and how it prints."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np

from bayeswood.base.numerals import amount, number, percent
from bayeswood.base.phrases import Message, all_of, counted, joined
from bayeswood.cells.values import Level
from bayeswood.documents.blocks import Block, Document, Paragraph, ResultTable
from bayeswood.documents.shown import Shown
from bayeswood.explain.evidence import bounded, value_text

ByClass = dict[Level, float]
CardPoints = int | dict[Level, int]  # one number with two classes
_MOST_PRINTED = 12  # paths of a tree
_MOST_RULES = 3
_MOST_WORDS, _LONGEST_TEXT = 10, 40


@dataclass(frozen=True)
class Contribution:
    """What one term adds to each class's log score.

    `bins` names the bin of each binned value. A term that is a smoothed count also has the
    training `counts`, and the (numerator, denominator) of its `fractions`. A line of a card has
    the `points` that the row gets from it, and how many `times` it applies. A table of rules has
    the conditions of the `rule` that the row meets, one for each attribute. A table whose
    missing parents are `summed_out` gives the probability given all that is known before it.
    A text has the log scores of each of its `words` that the model knows, strongest first.
    """

    name: str
    attributes: list[str]
    bins: dict[str, str]
    log_scores: ByClass
    counts: ByClass | None = None
    fractions: dict[Level, tuple[float, float]] | None = None
    points: CardPoints | None = None
    times: int | None = None
    rule: list[str] | None = None
    summed_out: list[str] | None = None
    words: dict[str, ByClass] | None = None


@dataclass(frozen=True)
class Member:
    """A sum of terms. The prediction is the members' `probabilities`, averaged by `weight`."""

    weight: float
    terms: list[Contribution]
    log_scores: ByClass
    probabilities: ByClass


@dataclass(frozen=True)
class Path:
    """The way to one leaf. The prediction is the paths' `probabilities`, averaged by `weight`."""

    weight: float
    tests: list[str]
    counts: ByClass
    probabilities: ByClass


@dataclass(frozen=True, repr=False)
class Working(Shown):
    """Why one row, counted from 1, gets its prediction: by `members`, or for a tree by `paths`.

    `class_labels` is how the classes are shown, which differs where they are labelled codes.
    `rule` holds the conditions under which a local model was fitted, if one was. `score` is
    the total on a card.
    """

    row: int
    prediction: Level
    probabilities: ByClass
    class_labels: list[str]
    values: dict[str, str | float | None]
    members: list[Member]
    paths: list[Path]
    rule: tuple[str, ...] = ()
    score: CardPoints | None = None

    @property
    def terms(self) -> list[Contribution]:
        """The terms of a model that is a single sum; otherwise none."""
        return self.members[0].terms if len(self.members) == 1 else []

    def to_dict(self) -> dict[str, Any]:
        """The working as JSON has it: labels as text, and None for the logarithm of 0."""
        return msgspec.json.decode(
            msgspec.json.encode(_with_text_keys(msgspec.to_builtins(self, enc_hook=str)))
        )

    def _document(self) -> Document:
        return Document(self._blocks())

    def _blocks(self) -> list[Block]:
        chance = percent(self.probabilities[self.prediction])
        label = self.class_labels[list(self.probabilities).index(self.prediction)]
        blocks: list[Block] = [
            Message(
                "Row {row}: {label}, with probability {chance}",
                row=self.row,
                label=label,
                chance=chance,
            )
        ]
        if self.rule:
            blocks.append(Message("From the training rows in which {rule}", rule=all_of(self.rule)))
        if self.paths:
            return [*blocks, *self._path_blocks()]
        if self.score is not None:
            return [*blocks, self._card_table()]
        terms = (term for member in self.members for term in member.terms)
        if summed := dict.fromkeys(name for term in terms for name in term.summed_out or ()):
            blocks.append(
                Message(
                    "Missing, and summed out of all the tables together: {names}",
                    names=", ".join(summed),
                )
            )
        if len(self.members) > 1:
            return [*blocks, self._member_table()]
        if any(term.fractions for term in self.terms):
            blocks += self._textbook_blocks()
        return [*blocks, self._term_table(), *(self._word_table(t) for t in self.terms if t.words)]

    def _values_text(self, term: Contribution) -> str:
        def shown(name: str) -> str:
            value = value_text(self.values[name])
            if term.words is not None and self.values[name]:
                value = " ".join(value.split())
                return value if len(value) <= _LONGEST_TEXT else f"{value[:_LONGEST_TEXT]}..."
            return joined([value, ": ", term.bins[name]]) if name in term.bins else value

        return joined(map(shown, term.attributes), ", ")

    def _term_table(self) -> ResultTable:
        def spread(term: Contribution) -> float:
            high, low = max(term.log_scores.values()), min(term.log_scores.values())
            return math.inf if not term.attributes else high - low if high > low else 0

        ranked = sorted(self.terms, key=spread, reverse=True)
        lines = [
            [term.name, self._values_text(term), *_numbers(term.log_scores.values())]
            for term in ranked
            if term.rule is None
        ]
        lines += self._rule_lines([term for term in ranked if term.rule is not None])
        lines.append([Message("sum"), "", *_numbers(self.members[0].log_scores.values())])
        lines.append([Message("probability"), "", *_numbers(self.probabilities.values())])
        return ResultTable(
            [Message("term"), Message("value"), *self.class_labels],
            lines,
            Message("Log scores, strongest first"),
            2,
        )

    def _word_table(self, term: Contribution) -> ResultTable:
        def centred(scores: Iterable[float]) -> list[str]:
            finite = bounded(np.array([*scores]))
            return _numbers(finite - finite.mean())

        words = list((term.words or {}).items())
        lines = [[word, *centred(scores.values())] for word, scores in words[:_MOST_WORDS]]
        if rest := words[_MOST_WORDS:]:
            totals = (sum(scores[label] for _, scores in rest) for label in self.probabilities)
            lines.append([counted(len(rest), "weaker word", "weaker words"), *centred(totals)])
        caption = Message("Words of {name}: log scores less their mean", name=term.attributes[0])
        return ResultTable([Message("word"), *self.class_labels], lines, caption)

    def _rule_lines(self, rules: list[Contribution]) -> list[list[str]]:
        """A line for each condition of the first few rules, and one for all the others."""
        lines = []
        for term in rules[:_MOST_RULES]:
            scores = _numbers(term.log_scores.values())
            for place, condition in enumerate(term.rule or ()):
                name = term.attributes[place]
                value = joined([value_text(self.values[name]), ": ", condition])
                word = Message("and") if place else Message("if")
                lines.append([joined([word, " ", name]), value, *scores])
                scores = [""] * len(scores)
        if rest := rules[_MOST_RULES:]:
            totals = (sum(term.log_scores[label] for term in rest) for label in self.probabilities)
            lines.append([counted(len(rest), "weaker rule", "weaker rules"), "", *_numbers(totals)])
        return lines

    def _card_table(self) -> ResultTable:
        def cells(points: CardPoints | None, signed: bool) -> list[str]:
            each = points.values() if isinstance(points, dict) else [points]
            return [f"{p:+d}" if p and signed else str(p) for p in each]

        def values(term: Contribution) -> str:
            if (term.times or 0) > 1:
                return Message("{value} ({n} steps)", value=self._values_text(term), n=term.times)
            return self._values_text(term)

        lines = [
            [term.name, values(term), *cells(term.points, bool(term.attributes))]
            for term in self.terms
            if term.times
        ]
        lines.append([Message("total"), "", *cells(self.score, False)])
        chances = _numbers(self.probabilities.values())
        if isinstance(self.score, dict):
            lines.append([Message("probability"), "", *chances])
            return ResultTable(
                [Message("line"), Message("value"), *self.class_labels], lines, "", 2
            )
        for label, chance in zip(self.class_labels, chances, strict=True):
            lines.append([Message("probability of {label}", label=label), "", chance])
        return ResultTable([Message("line"), Message("value"), Message("points")], lines, "", 2)

    def _textbook_blocks(self) -> list[Block]:
        def factors(term: Contribution) -> list[str]:
            is_blank = all(self.values[name] is None for name in term.attributes)
            if term.attributes and is_blank and not term.summed_out:
                return [Message("skipped")] * len(self.probabilities)
            if term.fractions is None:
                return list(map(_from_log, term.log_scores.values()))
            return [f"{amount(top)}/{amount(total)}" for top, total in term.fractions.values()]

        def counts(term: Contribution) -> str:
            return ", ".join(map(amount, (term.counts or {}).values()))

        logs = list(self.members[0].log_scores.values())
        lines = [[t.name, self._values_text(t), counts(t), *factors(t)] for t in self.terms]
        lines.append([Message("product"), "", "", *map(_from_log, logs)])
        if max(logs) == -math.inf:
            step = Message("every product is 0, so the prior decides")
        else:
            total = max(logs) + math.log(sum(math.exp(each - max(logs)) for each in logs))
            step = Message("divided by their sum, {total}", total=_from_log(total))
        lines.append([step, "", "", *_numbers(self.probabilities.values())])
        return [
            ResultTable(
                [Message("factor"), Message("value"), Message("counts"), *self.class_labels],
                lines,
                "",
                3,
            )
        ]

    def _member_table(self) -> ResultTable:
        def shared(member: Member) -> str:
            scopes = [set(term.attributes) for term in member.terms if term.attributes]
            return ", ".join(sorted(set.intersection(*scopes))) if scopes else ""

        lines = [
            [str(place), shared(member), *_numbers([member.weight, *member.probabilities.values()])]
            for place, member in enumerate(self.members, 1)
        ]
        lines.append([Message("average"), "", "", *_numbers(self.probabilities.values())])
        return ResultTable(
            [Message("member"), Message("built on"), Message("weight"), *self.class_labels],
            lines,
            "",
            2,
        )

    def _path_blocks(self) -> list[Block]:
        def text(path: Path) -> Paragraph:
            counts = zip(self.class_labels, path.counts.values(), strict=True)
            rows = ", ".join(f"{label} ({amount(n)})" for label, n in counts if n)
            leaf = (
                Message("training rows: {rows}", rows=rows)
                if rows
                else Message("no training rows, so its parent decides")
            )
            share = (
                [Message("With weight {weight}:", weight=number(path.weight))]
                if len(self.paths) > 1
                else []
            )
            return Paragraph(
                [*share, *(joined(["  ", test]) for test in path.tests), joined(["  -> ", leaf])]
            )

        blocks: list[Block] = list(map(text, self.paths[:_MOST_PRINTED]))
        if len(self.paths) > 1:
            blocks.insert(
                0,
                Message(
                    "A value is missing, so the row is shared among {n} paths.", n=len(self.paths)
                ),
            )
        if len(self.paths) > _MOST_PRINTED:
            blocks.append(
                Message("... and {n:,} lighter paths.", n=len(self.paths) - _MOST_PRINTED)
            )
        return [
            *blocks,
            ResultTable(
                ["", *self.class_labels],
                [[Message("probability"), *_numbers(self.probabilities.values())]],
            ),
        ]


def _numbers(values: Iterable[float]) -> list[str]:
    return list(map(number, values))


def _from_log(log: float) -> str:
    """exp(log) to four digits, even where it is too small for a float."""
    if abs(log) < 700 or log == -math.inf:
        return f"{math.exp(log):.4g}"
    exponent, rest = divmod(log / math.log(10), 1)
    return f"{10**rest:.4g}e{exponent:+.0f}"


def _with_text_keys(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _with_text_keys(item) for key, item in value.items()}
    return list(map(_with_text_keys, value)) if isinstance(value, list | tuple) else value
