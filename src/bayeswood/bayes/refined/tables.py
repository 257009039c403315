"""From weighted pieces to the factors that a person reads."""

from collections.abc import Iterable, Mapping
from itertools import permutations

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.bayes.refined.grid import Sample, Scope
from bayeswood.bayes.refined.pieces import Piece
from bayeswood.datasets.source import Source
from bayeswood.models.factor import Factor
from bayeswood.models.factor_model import FactorModel
from bayeswood.stats.counts import Counts

DECIMALS = 6  # more would only lengthen the model file
_MOST_SWEEPS = 200


def collapse(sample: Sample, pieces: Iterable[Piece], biases: Floats) -> dict[Scope, Floats]:
    """One table per scope, with an axis per attribute and one for the logits. () is the bias."""
    tables: dict[Scope, Floats] = {(): biases - sample.shift}
    for piece in pieces:
        table = (piece.table * piece.weights).reshape(*sample.shape(piece.scope), -1)
        tables[piece.scope] = tables.get(piece.scope, 0) + table
    return tables


def as_model(
    sample: Sample, tables: Mapping[Scope, Floats], counts: Iterable[Counts] = ()
) -> FactorModel:
    """The sum of the tables."""
    target, totals = sample.table.schema.class_column.name, sample.totals
    factors = []
    for scope, table in tables.items():
        scores = np.zeros((*table.shape[:-1], len(totals)))
        scores[..., sample.logits] = table
        scores[..., sample.present] -= scores[..., sample.present].mean(axis=-1, keepdims=True)
        if not scope:  # a class with no rows is taken to have half a row
            scores[totals == 0] = np.log(0.5 / max(totals.sum(), 1))
            scores -= scores.mean()
        factors.append(Factor((*sample.names(scope), target), scores.round(DECIMALS) + 0.0))
    schema = sample.table.schema.select(name for factor in factors for name in factor.scope)
    prior = (totals + 0.5) / (totals + 0.5).sum()
    return FactorModel(schema, (tuple(factors),), prior, tuple(counts))


def readable_model(source: Source, sample: Sample, tables: Mapping[Scope, Floats]) -> FactorModel:
    """The same sum, rearranged so that each table averages zero over the training rows.

    A pair or triple keeps only what its attributes cannot say alone. A value that no training row
    had, such as a missing one in a complete column, scores zero: that of an average row.
    """
    schema, n_logits = sample.table.schema, len(sample.logits)
    singles = {(place,) for scope in tables for place in scope}
    scopes = sorted({*tables, *singles}, key=lambda scope: (len(scope), scope))
    counts = source.counts(schema, [(*sample.names(s), schema.class_column.name) for s in scopes])
    rows = {s: c.weights[..., :-1].sum(axis=-1) for s, c in zip(scopes, counts, strict=True)}
    result = {s: np.zeros((*sample.shape(s), n_logits)) + tables.get(s, 0) for s in scopes}
    for scope in reversed(scopes[1:]):
        table = result[scope]
        if len(scope) > 1:
            for axis, effect in enumerate(_main_effects(table, rows[scope])):
                result[(scope[axis],)] += effect
                table -= np.expand_dims(effect, [a for a in range(len(scope)) if a != axis])
        mean = np.average(table.reshape(-1, n_logits), axis=0, weights=rows[scope].ravel())
        table -= mean
        result[()] += mean
        for axis, place in enumerate(scope):
            table.swapaxes(0, axis)[rows[(place,)] == 0] = 0
    return as_model(sample, result, counts)


def _main_effects(table: Floats, rows: Floats) -> list[Floats]:
    """The tables of one attribute each whose sum is nearest to `table` over `rows`: backfitting."""
    axes = "abc"[: rows.ndim]
    weights = {a: np.maximum(np.einsum(f"{axes}->{a}", rows), 1e-300)[:, None] for a in axes}
    means = {a: np.einsum(f"{axes}k,{axes}->{a}k", table, rows) / weights[a] for a in axes}
    shares = {
        (a, b): np.einsum(f"{axes}->{a}{b}", rows) / weights[a] for a, b in permutations(axes, 2)
    }
    effects = {a: np.zeros_like(means[a]) for a in axes}
    for _ in range(_MOST_SWEEPS):
        before = effects["b"]
        for a in axes:
            others = (np.einsum("ab,bk->ak", shares[a, b], effects[b]) for b in axes if b != a)
            effects[a] = means[a] - sum(others)
        if np.abs(effects["b"] - before).max() < 1e-4:
            break
    return list(effects.values())
