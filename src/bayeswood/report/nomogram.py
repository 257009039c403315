"""A sum of terms as rulers of points (after Možina, Demšar, Kattan and Zupan, 2004)."""

import math
from typing import NamedTuple

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.models.card import Line
from bayeswood.models.density import Density
from bayeswood.models.factor import Factor
from bayeswood.models.factor_model import FactorModel
from bayeswood.models.predictor import Predictor
from bayeswood.report.classes import POINTS_PER_NAT, points
from bayeswood.report.effects import cell_weights, density_range, seen_codes
from bayeswood.report.labels import clipped, number_label, spread_out, value_labels, width_of

_WIDTH = 600  # of a ruler in pixels, when labels are fitted to it
_MOST_RULERS = 40
_MOST_MARKS = 60
_MOST_POINTS = 400  # odds of a million to one; a value beyond is drawn at the end
_PROBABILITIES = (0.01, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.99)


class Mark(NamedTuple):
    """One value, at `x` from 0 to 1. `side` is -1 or 1 for a label above or below; 0 for none."""

    label: str
    points: float
    x: float
    side: int


class Ruler(NamedTuple):
    """One attribute's term."""

    name: str
    marks: list[Mark]


class Nomogram(NamedTuple):
    """`scale` is (points, x); `totals` is (probability, total points, x).

    It leaves out `n_more` weak attributes, and `n_combinations` terms over several.
    """

    winner: int
    loser: int
    rulers: list[Ruler]
    n_more: int
    n_combinations: int
    is_cut: bool
    scale: list[tuple[int, float]]
    totals: list[tuple[float, float, float]]


def has_nomogram(model: Predictor) -> bool:
    """Whether the model is one sum in which no attribute's table depends on another attribute."""
    return (
        isinstance(model, FactorModel)
        and len(model.members) == 1
        and not model.lines  # a card is on paper already
        and any(len(term.attributes) == 1 for term in model.members[0])
        and not any(set(term.given or ()) & set(term.attributes) for term in model.members[0])
    )


def nomogram(model: FactorModel, winner: int, loser: int, missing: str) -> Nomogram:
    """The odds of `winner` against `loser`. `missing` is the label of a missing value."""
    base, tables = 0.0, {}
    for term in model.members[0]:
        assert not isinstance(term, Line)
        if len(term.attributes) == 1:
            tables[term.attributes[0]] = _marks(model, term, winner, loser, missing)
        elif not term.attributes and not isinstance(term, Density):
            base += float(points(term.log_table, winner, loser))
    ranked = sorted(
        (name for name in tables if len(tables[name][1])),
        key=lambda name: -np.ptp(tables[name][1]),
    )
    shown = np.concatenate([[-1, 1], *(tables[name][1] for name in ranked[:_MOST_RULERS])])
    is_cut = bool(np.abs(shown).max() > _MOST_POINTS)
    shown = shown.clip(-_MOST_POINTS, _MOST_POINTS)
    step = next(each for each in (1, 2, 5, 10, 20, 50, 100) if np.ptp(shown) <= 12 * each)
    low, high = math.floor(shown.min() / step) * step, math.ceil(shown.max() / step) * step

    def x_of(value: float) -> float:
        return (min(max(value, low), high) - low) / (high - low)

    logits = [math.log(p / (1 - p)) for p in _PROBABILITIES]
    return Nomogram(
        winner,
        loser,
        [
            _ruler(name, *tables[name], list(map(x_of, tables[name][1])))
            for name in ranked[:_MOST_RULERS]
        ],
        max(len(ranked) - _MOST_RULERS, 0),
        sum(len(term.attributes) > 1 for term in model.members[0]),
        is_cut,
        [(value, x_of(value)) for value in range(low, high + 1, step)],
        [
            (p, POINTS_PER_NAT * logit - base, (1 + logit / logits[-1]) / 2)
            for p, logit in zip(_PROBABILITIES, logits, strict=True)
        ],
    )


def _marks(
    model: FactorModel, term: Factor | Density, winner: int, loser: int, missing: str
) -> tuple[list[str], Floats]:
    column = model.schema[term.attributes[0]]
    if isinstance(term, Density):
        values = density_range(term, 40)
        labels = [number_label(column, value) for value in values]
        return labels, points(term.log_values(values), winner, loser)
    table = points(term.log_table, winner, loser)
    labels, codes = [*value_labels(column), missing], seen_codes(model, column.name).tolist()
    if term.given is None and cell_weights(model, term)[-1]:
        codes.append(column.size)
    return [labels[code] for code in codes], table[codes]


def _ruler(name: str, labels: list[str], values: Floats, xs: list[float]) -> Ruler:
    """Label the two ends first, and then whichever values have room."""
    order = np.argsort(values, kind="stable")[spread_out(len(values), _MOST_MARKS)].tolist()
    taken: dict[int, list[tuple[float, float]]] = {-1: [], 1: []}
    marks: list[Mark] = []
    for k in dict.fromkeys([order[0], order[-1], *order]):
        half = width_of(clipped(labels[k], 130)) * 0.46 / _WIDTH + 0.007
        free = (side for side in taken if all(abs(x - xs[k]) > h + half for x, h in taken[side]))
        # The second end goes below, so that the two stay apart even on a narrow page.
        if side := 1 if len(marks) == 1 else next(free, 0):
            taken[side].append((xs[k], half))
        marks.append(Mark(labels[k], float(values[k]), xs[k], side))
    return Ruler(name, marks)
