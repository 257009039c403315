"""The tables over two or three attributes, as grids of points."""

from typing import NamedTuple

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.explain.evidence import bounded
from bayeswood.models.factor import Factor
from bayeswood.models.factor_model import FactorModel
from bayeswood.report.classes import Classes, points
from bayeswood.report.effects import cell_weights, seen_codes
from bayeswood.report.labels import every_nth, number_label, spread_out, value_labels
from bayeswood.schema.columns import Column
from bayeswood.stats.counts import Counts

_MOST_PAIRS, _MOST_TRIPLES, _MOST_SLICES = 8, 2, 4
_MOST_LEVELS, _MOST_BINS, _MOST_BIN_LABELS = 14, 32, 6
_MOST_SPECIAL = 4
_FULL_COLOUR = 10.0  # points, at the least, so that a weak table looks weak


class Axis(NamedTuple):
    """The `codes` that are shown, their `labels`, and `ticks`: (place in cells, text)."""

    name: str
    codes: list[int]
    labels: list[str]
    ticks: list[tuple[float, str]]


class HeatMap(NamedTuple):
    """`points` favour `winner` over `loser`. A triple has a map for some values of a third."""

    down: Axis
    across: Axis
    points: Floats
    strongest: float
    winner: int
    loser: int
    third: tuple[str, str] | None
    is_partial: bool


def heat_maps(model: FactorModel, classes: Classes, missing: str) -> tuple[list[HeatMap], int]:
    """The maps of the strongest tables, and how many tables are left out."""
    factors: dict[frozenset[str], Factor] = {}
    for term in (term for member in model.members for term in member):
        if isinstance(term, Factor) and len(term.attributes) > 1 and len(classes.ranked) > 1:
            factors.setdefault(frozenset(term.attributes), term)
    contrasts = {term.scope: _contrast(model, term, classes) for term in factors.values()}
    ranked = sorted(factors.values(), key=lambda term: -contrasts[term.scope][0])
    ranked = [term for term in ranked if contrasts[term.scope][0] > 0]
    shown = [
        *[term for term in ranked if len(term.attributes) == 2][:_MOST_PAIRS],
        *[term for term in ranked if len(term.attributes) == 3][:_MOST_TRIPLES],
    ]
    maps = [each for t in shown for each in _maps(model, t, *contrasts[t.scope][1:], missing)]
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
    model: FactorModel, factor: Factor, winner: int, loser: int, missing: str
) -> list[HeatMap]:
    table, names = points(factor.log_table, winner, loser), factor.attributes
    counts = Counts(names, cell_weights(model, factor))
    if_missing = missing if factor.given is None else None
    axes = [_axis(model.schema[n], counts.marginal((n,)).weights, if_missing) for n in names]
    if not all(axis.codes for axis in axes):
        return []
    is_partial = any({*seen_codes(model, axis.name).tolist()} - {*axis.codes} for axis in axes)
    table = table[np.ix_(*(axis.codes for axis in axes))]
    # The smallest axis of a triple is sliced, and the longest labels go down the side.
    sliced = [int(np.argmin(table.shape))] if len(axes) == 3 else []
    plane = sorted(
        (place for place in range(len(axes)) if place not in sliced),
        key=lambda place: -max(len(text) for _, text in axes[place].ticks),
    )
    table, strongest = table.transpose([*sliced, *plane]), max(np.abs(table).max(), _FULL_COLOUR)
    down, across = (axes[place] for place in plane)
    if not sliced:
        return [HeatMap(down, across, table, strongest, winner, loser, None, is_partial)]
    third = axes[sliced[0]]
    return [
        HeatMap(
            down,
            across,
            table[k],
            strongest,
            winner,
            loser,
            (third.name, third.labels[k]),
            is_partial,
        )
        for k in spread_out(len(table), _MOST_SLICES if len(table) <= _MOST_SLICES else 2)
    ]


def _axis(column: Column, weights: Floats, missing: str | None) -> Axis:
    labels = value_labels(column)
    if column.cuts:
        # Each special code has a label, so its cell must be as wide as a level's.
        special = [(n, code) for n, code in column.special_codes.items() if weights[code]]
        special = sorted(special, key=lambda each: -weights[each[1]])[:_MOST_SPECIAL]
        codes = spread_out(column.n_bins, _MOST_LEVELS - len(special) if special else _MOST_BINS)
        ticks = [
            (k + 1.0, number_label(column, column.cuts[codes[k]]))
            for k in every_nth(len(codes) - 1, _MOST_BIN_LABELS)
        ]
        for number, code in sorted(special):
            ticks.append((len(codes) + 0.5, f"={number_label(column, number)}"))
            codes.append(code)
    else:
        commonest = np.argsort(-weights[:-1], kind="stable")[:_MOST_LEVELS]
        codes = sorted(commonest[weights[commonest] > 0].tolist())
        ticks = [(k + 0.5, labels[code]) for k, code in enumerate(codes)]
    if missing is not None and weights[-1]:
        if len(codes) > _MOST_LEVELS and column.cuts:
            ticks.pop()  # it would touch the next label
        ticks.append((len(codes) + 0.5, missing))
        codes, labels = [*codes, column.size], [*labels, missing]
    return Axis(column.name, codes, [labels[code] for code in codes], ticks)
