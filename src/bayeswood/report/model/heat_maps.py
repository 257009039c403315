"""The tables over two or three attributes, as grids of points."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.base.language import Language
from bayeswood.base.options import Names
from bayeswood.explain.evidence import bounded, subject_of
from bayeswood.models.factors.factor import Factor
from bayeswood.models.factors.factor_model import FactorModel
from bayeswood.report.classes import Classes, points
from bayeswood.report.labels import cut_label, every_nth, spread_out, value_labels
from bayeswood.report.model.effects import cell_weights, merged_bins
from bayeswood.schema.columns import Column
from bayeswood.stats.counts import Counts

_MOST_PAIRS, _MOST_TRIPLES, _MOST_SLICES = 8, 2, 4
_MOST_DOWN, _MOST_ACROSS = 50, 33
_MOST_NAMED_BINS, _MOST_BIN_LABELS = 12, 7
_FULL_COLOUR = 10.0  # points, at the least, so that a weak table looks weak


class HeatMapAxis(NamedTuple):
    """The `codes` that are shown, of `n_values`; their `labels`; and `ticks`: (place, text).

    If it `is_scale`, it has too many bins to name each, and the ticks are at some of their cuts.
    """

    name: str
    codes: list[int]
    n_values: int
    labels: list[str]
    ticks: list[tuple[float, str]]
    is_scale: bool


class HeatMap(NamedTuple):
    """`points` favour `winner` over `loser`. A triple has a map for some values of a third.

    `partial` has (attribute, values shown, all its values) wherever some are left out.
    """

    down: HeatMapAxis
    across: HeatMapAxis
    points: Floats
    strongest: float
    winner: int
    loser: int
    third: tuple[str, str] | None
    partial: list[tuple[str, int, int]]


def heat_maps(
    model: FactorModel, shares: Mapping[Names, float], classes: Classes, words: Language
) -> tuple[list[HeatMap], int]:
    """The maps of the tables with the largest `shares`, and how many tables are left out."""
    factors: dict[frozenset[str], Factor] = {}
    for term in (term for member in model.members for term in member):
        if isinstance(term, Factor) and len(term.attributes) > 1 and len(classes.ranked) > 1:
            factors.setdefault(frozenset(term.attributes), term)
    contrasts = {term.scope: _contrast(model, term, classes) for term in factors.values()}
    ranked = sorted(
        factors.values(), key=lambda t: (-shares.get(subject_of(t), 0), -contrasts[t.scope][0])
    )
    ranked = [term for term in ranked if contrasts[term.scope][0] > 0]
    shown = [
        *[term for term in ranked if len(term.attributes) == 2][:_MOST_PAIRS],
        *[term for term in ranked if len(term.attributes) == 3][:_MOST_TRIPLES],
    ]
    maps = [each for t in shown for each in _maps(model, t, *contrasts[t.scope][1:], words)]
    return maps, len(ranked) - len(shown)


def _contrast(model: FactorModel, factor: Factor, classes: Classes) -> tuple[float, int, int]:
    """How well the table tells apart the two classes that it tells apart best, and those two."""
    weights = cell_weights(model, factor).ravel()
    weights = weights / (weights.sum() or 1)
    codes = classes.ranked[:10]
    scores = bounded(factor.log_table.reshape(len(weights), -1)[:, codes])
    scores = scores - weights @ scores
    products = scores.T @ (scores * weights[:, None])
    spreads = products.diagonal() + products.diagonal()[:, None] - 2 * products
    spreads = np.tril(spreads * np.outer(classes.shares[codes], classes.shares[codes]), -1)
    winner, loser = divmod(int(spreads.argmax()), len(codes))
    return float(spreads.max()), codes[winner], codes[loser]


def _maps(
    model: FactorModel, factor: Factor, winner: int, loser: int, words: Language
) -> list[HeatMap]:
    table, names = points(factor.log_table, winner, loser), factor.attributes
    counts = Counts(names, cell_weights(model, factor))

    def axis(place: int, most: int) -> HeatMapAxis:
        column, starts = merged_bins(model.schema[names[place]], table.swapaxes(0, place).round())
        weights = np.add.reduceat(counts.marginal((names[place],)).weights, starts)
        weights[-1] *= factor.given is None  # a probability says nothing of a missing value
        found = _axis(column, weights, most, words)
        return found._replace(codes=starts[found.codes].tolist())

    # The attribute of most values goes down the side, and a triple's of fewest is sliced.
    sizes = [axis(place, _MOST_DOWN).n_values for place in range(len(names))]
    order = sorted(range(len(names)), key=lambda place: -sizes[place])
    axes = list(map(axis, order, (_MOST_DOWN, _MOST_ACROSS, _MOST_SLICES)))
    if not all(sizes):
        return []
    shown = table.transpose(order)[np.ix_(*(each.codes for each in axes))]
    partial = [(a.name, len(a.codes), a.n_values) for a in axes if len(a.codes) < a.n_values]
    strongest = max(np.abs(shown).max(), _FULL_COLOUR)
    whole = HeatMap(axes[0], axes[1], shown, strongest, winner, loser, None, partial)
    if len(axes) == 2:
        return [whole]
    slices = enumerate(axes[2].labels)
    return [whole._replace(points=shown[..., k], third=(axes[2].name, v)) for k, v in slices]


def _axis(column: Column, weights: Floats, most: int, words: Language) -> HeatMapAxis:
    """Past `most`, it keeps the commonest levels, or bins at equal steps."""
    labels = [*value_labels(column, words), words.say("(missing)")]
    others = np.flatnonzero(weights[column.n_bins :]) + column.n_bins
    n_values, room = column.n_bins + len(others), most - min(column.n_bins, most // 2)
    others = np.sort(others[np.argsort(-weights[others], kind="stable")[:room]])
    bins = spread_out(column.n_bins, most - len(others))
    # Cells that are named need more room than those of a scale.
    is_scale = len(bins) > _MOST_NAMED_BINS and len(others) <= 1
    codes = [*bins, *others.tolist()]
    ticks = [(k + 0.5, labels[code]) for k, code in enumerate(codes)]
    if is_scale:
        cuts = every_nth(len(bins) - 1 - len(others), _MOST_BIN_LABELS)
        ticks[: len(bins)] = [(k + 1, cut_label(column, column.edges[bins[k]])) for k in cuts]
    return HeatMapAxis(column.shown, codes, n_values, [labels[k] for k in codes], ticks, is_scale)
