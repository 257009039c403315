"""The reasons of a card of two classes, as data: `predict` evaluates it, and exports translate it.

A row's reasons are the attributes of greatest strength. One of no strength is no reason, and the
first in table order wins a tie. Strengths are whole points, so every language ranks them alike.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeGuard

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.cards.model.bins import Bins
from bayeswood.cards.model.conditions import Condition, Slope
from bayeswood.cards.model.lines import Line, line_kernel
from bayeswood.models.factors.factor_model import FactorModel
from bayeswood.models.saving.file import AnyPredictor
from bayeswood.schema.columns import Column, Schema

Parts = tuple[Condition | Slope, ...]


class Sum(NamedTuple):
    """`start`, plus each weight times the count of its parts: the product of their `times`."""

    start: int
    weights: dict[Parts, int]


class Strength(NamedTuple):
    """The greatest of `gains`; but 0 if there are `guards` and none of them is above 0."""

    gains: list[Sum]
    guards: Sequence[Sum] = ()


class CardReasons(NamedTuple):
    """The strength of each attribute: for a total `below` the cut-off, and for one that `reaches`
    it, which gives the class that the points are for.

    Codes and sentences are worded for the adverse decision, and only its rows get them. That is a
    decline, below the cut-off; but on a risk score it is the event, so `adverse_reaches`.
    """

    schema: Schema
    below: list[Strength]
    reaches: list[Strength]
    adverse_reaches: bool = False

    @property
    def counted(self) -> list[Parts]:
        """All the parts that have a weight."""
        sums = (s for each in (*self.below, *self.reaches) for s in (*each.gains, *each.guards))
        return list(dict.fromkeys(parts for each in sums for parts in each.weights))

    def measure(self, strengths: list[Strength]) -> Callable[[Floats], Floats]:
        """From `Table.cells` to the `strengths`, of shape (attributes, rows)."""
        places = {parts: place for place, parts in enumerate(self.counted)}
        kernel = line_kernel(self.schema, list(map(_line, [*places, ()])))

        def of(cells: Floats) -> Floats:
            counts = kernel.times(cells).astype(np.float64)

            def greatest(sums: Iterable[Sum]) -> Floats:
                totals = [
                    start + np.array([*weights.values()]) @ counts[[places[p] for p in weights]]
                    for start, weights in sums
                ]
                return np.max(totals, axis=0)

            found = np.zeros((len(strengths), cells.shape[1]))
            for place, (gains, guards) in enumerate(strengths):
                found[place] = np.where(
                    greatest(guards) > 0 if guards else True, greatest(gains), 0
                )
            return found

        return of


def is_card_of_two(model: AnyPredictor) -> TypeGuard[FactorModel]:
    """Whether the model has `card_reasons`."""
    return isinstance(model, FactorModel) and bool(model.scale and model.scale.good is not None)


def card_reasons(card: FactorModel) -> CardReasons:
    """A declined row's are what cost it most; an accepted row's, what lifts it above average.

    Those of a risk score are the items that hold.
    """
    assert card.scale is not None and card.scale.good is not None
    good, columns = card.scale.good, card.schema.attributes
    lines = [[line for line in card.lines if c.name in line.attributes] for c in columns]
    if card.scale.is_risk:
        held = [Strength([_sum(0, ((x.parts, x.points[good]) for x in own))]) for own in lines]
        return CardReasons(card.schema, held, held, adverse_reaches=True)
    below = [_shortfall(column, own, good) for column, own in zip(columns, lines, strict=True)]
    return CardReasons(card.schema, below, [_above_average(own, good) for own in lines])


def _line(parts: Parts) -> Line:
    """One that is only counted."""
    clauses = tuple(part for part in parts if isinstance(part, Condition))
    slope = next((part for part in parts if isinstance(part, Slope)), None)
    return Line((), np.zeros(0), clauses, slope)


def _sum(start: float, terms: Iterable[tuple[Sequence[Condition | Slope], int]]) -> Sum:
    weights: dict[Parts, int] = {}
    for parts, weight in terms:
        weights[(*parts,)] = weights.get((*parts,), 0) + weight
    return Sum(round(start), {parts: weight for parts, weight in weights.items() if weight})


def _above_average(lines: list[Line], good: int) -> Strength:
    """Which range of an attribute gets no points is only a matter of layout."""
    average = 0.0
    for line in lines:
        rows = line.counts.sum(axis=1)
        average += line.points[good] * (rows @ np.arange(len(rows))) / (rows.sum() or 1)
    return Strength([_sum(-average, ((line.parts, line.points[good]) for line in lines))])


def _shortfall(column: Column, lines: list[Line], good: int) -> Strength:
    """The points that the best real value would add, with the row's other values as they are.

    A value that is best on the attribute's own lines, such as a clean record, is no reason merely
    because some rule favours a worse one.
    """
    bins = Bins(column, lines)
    own, rules = [x for x in lines if len(x.parts) == 1], [x for x in lines if len(x.parts) > 1]
    times = np.array([bins.times(line) for line in (*own, *rules)]).reshape(-1, len(bins.cells))
    real = times[:, : bins.n_real][:, np.isin(bins.cells[: bins.n_real], bins.attainable)]
    best: dict[tuple[float, ...], float] = {}  # for each set of the rules that a value can meet
    for each in real.T.tolist():
        points = sum(line.points[good] * n for line, n in zip(own, each, strict=False))
        meets = tuple(each[len(own) :])
        best[meets] = max(points, best.get(meets, points))
    if not best:
        return Strength([Sum(0, {})])

    def gain(meets: tuple[float, ...]) -> Sum:
        had = [(line.parts, -line.points[good]) for line in lines]
        would_have = [
            ([part for part in rule.parts if part.attribute != column.name], rule.points[good])
            for rule, is_met in zip(rules, meets, strict=True)
            if is_met
        ]
        return _sum(best[meets], [*had, *would_have])

    top = max(best.values())
    if min(best.values()) == top:
        return Strength(list(map(gain, best)))
    own_gain = _sum(top, ((line.parts, -line.points[good]) for line in own))
    guards = [own_gain, *(gain(meets) for meets in best if best[meets] == top)]
    return Strength(list(map(gain, best)), guards)
