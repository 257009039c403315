"""A sum of terms as rulers of points (after Možina, Demšar, Kattan and Zupan, 2004)."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bayeswood.base.language import Language
from bayeswood.models.factors.factor import Factor
from bayeswood.models.factors.factor_model import FactorModel, Scoped, Unbinned
from bayeswood.models.factors.linear import Linear
from bayeswood.models.predictor import Predictor
from bayeswood.report.classes import POINTS_PER_NAT, points
from bayeswood.report.labels import number_label, value_labels
from bayeswood.report.model.effects import cell_weights, density_range, merged_bins, seen_codes

MOST_RULERS = 40
_MOST_POINTS = 400  # odds of a million to one; a value beyond is drawn at the end
_PROBABILITIES = (0.01, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.99)


class Mark(NamedTuple):
    """One value, at `x` from 0 to 1. If no training row has it, only the table of points does."""

    label: str
    points: float
    is_seen: bool
    x: float = 0


class Ruler(NamedTuple):
    """One attribute's term: every value in order, and last the missing one."""

    name: str
    marks: list[Mark]


class Nomogram(NamedTuple):
    """`scale` is (points, x); `totals` is (probability, total points, x).

    It leaves out `n_combinations` terms over several attributes. If it `has_curves`, some rulers
    have a sample of the numbers of an attribute that is not binned.
    """

    winner: int
    loser: int
    rulers: list[Ruler]
    n_combinations: int
    is_cut: bool
    has_curves: bool
    scale: list[tuple[int, float]]
    totals: list[tuple[float, float, float]]


def has_nomogram(model: Predictor) -> bool:
    """Whether the model is one sum in which no attribute's table depends on another attribute."""
    return (
        isinstance(model, FactorModel)
        and len(model.members) == 1
        and not model.word_tables
        and not model.lines  # a card is on paper already
        and any(len(term.attributes) == 1 for term in model.members[0])
        and not any(set(term.given or ()) & set(term.attributes) for term in model.members[0])
    )


def nomogram(
    model: FactorModel, winner: int, loser: int, ranked: Sequence[str], words: Language
) -> Nomogram:
    """The odds of `winner` against `loser`, with the attributes in the order of `ranked`."""
    base, tables = 0.0, {}
    for term in model.scoped[0]:
        if len(term.attributes) == 1:
            tables[term.attributes[0]] = _marks(model, term, winner, loser, words)
        elif not term.attributes and isinstance(term, Factor):
            base += float(points(term.log_table, winner, loser))
    names = [name for name in ranked if any(mark.is_seen for mark in tables.get(name, ()))]
    drawn = (mark for name in names[:MOST_RULERS] for mark in tables[name] if mark.is_seen)
    shown = np.array([-1, 1, *(mark.points for mark in drawn)])
    is_cut = bool(np.abs(shown).max() > _MOST_POINTS)
    shown = shown.clip(-_MOST_POINTS, _MOST_POINTS)
    step = next(each for each in (1, 2, 5, 10, 20, 50, 100) if np.ptp(shown) <= 12 * each)
    low, high = math.floor(shown.min() / step) * step, math.ceil(shown.max() / step) * step

    def placed(mark: Mark) -> Mark:
        return mark._replace(x=(min(max(mark.points, low), high) - low) / (high - low))

    logits = [math.log(p / (1 - p)) for p in _PROBABILITIES]
    return Nomogram(
        winner,
        loser,
        [Ruler(model.schema[name].shown, list(map(placed, tables[name]))) for name in names],
        sum(len(term.attributes) > 1 for term in model.members[0]),
        is_cut,
        any(isinstance(term, Unbinned) for term in model.members[0]),
        [(value, (value - low) / (high - low)) for value in range(low, high + 1, step)],
        [
            (p, POINTS_PER_NAT * logit - base, (1 + logit / logits[-1]) / 2)
            for p, logit in zip(_PROBABILITIES, logits, strict=True)
        ],
    )


def _marks(
    model: FactorModel, term: Scoped, winner: int, loser: int, words: Language
) -> list[Mark]:
    column, missing = model.schema[term.attributes[0]], words.say("(missing)")
    if isinstance(term, Unbinned):
        values = density_range(term, 40)
        found = points(term.log_values(values), winner, loser).tolist()
        marks = [Mark(number_label(column, v), p, True) for v, p in zip(values, found, strict=True)]
        (gap,) = points(term.log_values(np.array([np.nan])), winner, loser).tolist()
        return [*marks, Mark(missing, gap, isinstance(term, Linear) and term.missing_share > 0)]
    table, is_seen = points(term.log_table, winner, loser), np.zeros(column.size + 1, bool)
    is_seen[seen_codes(model, column.name)] = True
    is_seen[-1] = term.given is None and cell_weights(model, term)[-1] > 0
    column, starts = merged_bins(column, table.round())
    rows = zip(
        [*value_labels(column, words), missing],
        table[starts].tolist(),
        np.logical_or.reduceat(is_seen, starts).tolist(),
        strict=True,
    )
    return [Mark(*row) for row in rows]
