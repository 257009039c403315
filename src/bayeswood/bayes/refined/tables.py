"""From weighted pieces to the factors that a person reads."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np

from bayeswood.base.arrays import Floats, Indices
from bayeswood.bayes.refined.grid import Sample, Scope
from bayeswood.bayes.refined.pieces import Piece
from bayeswood.bayes.refined.rules import BoostedTable
from bayeswood.datasets.source import Source
from bayeswood.models.factors.factor import Factor
from bayeswood.models.factors.factor_model import FactorModel
from bayeswood.models.factors.rule_table import RuleTable
from bayeswood.stats.counts import Counts

DECIMALS = 6  # more would only lengthen the model file
_MOST_SWEEPS, _RULE_SWEEPS = 200, 4


def collapse(sample: Sample, pieces: Iterable[Piece], biases: Floats) -> dict[Scope, Floats]:
    """One table per scope, with an axis per attribute and one for the logits. () is the bias."""
    tables: dict[Scope, Floats] = {(): biases - sample.shift}
    for piece in pieces:
        for scope, own in (piece.members or {piece.scope: piece.table}).items():
            table = (own * piece.weights).reshape(*sample.shape(scope), -1)
            tables[scope] = tables.get(scope, 0) + table
    return tables


class _Grouped(NamedTuple):
    """Rules over one scope, as in `RuleTable`. `table` ends with an axis for the logits."""

    groups: list[Indices]
    table: Floats
    rows: Floats


def as_model(
    sample: Sample,
    tables: Mapping[Scope, Floats],
    counts: Iterable[Counts] = (),
    rules: Iterable[tuple[Scope, _Grouped]] = (),
) -> FactorModel:
    """The sum of the tables."""
    target, totals = sample.table.schema.class_column.name, sample.totals

    def by_class(table: Floats) -> Floats:
        scores = np.zeros((*table.shape[:-1], len(totals)))
        scores[..., sample.logits] = table
        scores[..., sample.present] -= scores[..., sample.present].mean(axis=-1, keepdims=True)
        if table.ndim == 1:  # a class with no rows is taken to have half a row
            scores[totals == 0] = np.log(0.5 / max(totals.sum(), 1))
            scores -= scores.mean()
        return scores.round(DECIMALS) + 0.0

    terms: list[Factor | RuleTable] = [
        Factor((*sample.names(scope), target), by_class(table)) for scope, table in tables.items()
    ]
    for scope, (groups, table, rows) in rules:
        places, shares = tuple(tuple(each.tolist()) for each in groups), rows / rows.sum()
        names = (*sample.names(scope), target)
        terms.append(RuleTable(names, places, by_class(table), shares.round(DECIMALS)))
    schema = sample.table.schema.select(name for term in terms for name in term.scope)
    prior = (totals + 0.5) * sample.base_rates
    return FactorModel(schema, (tuple(terms),), prior / prior.sum(), tuple(counts))


def summed_model(
    sample: Sample, tables: Mapping[Scope, Floats], rules: Iterable[BoostedTable]
) -> FactorModel:
    """The sum at the weighted base rates, for its answers alone."""
    return as_model(sample, _at_base_rates(sample, tables), (), _by_scope(sample, rules).items())


def _at_base_rates(sample: Sample, tables: Mapping[Scope, Floats]) -> dict[Scope, Floats]:
    return {**tables, (): tables[()] + sample.as_logits(np.log(sample.base_rates[sample.present]))}


def readable_model(
    source: Source, sample: Sample, tables: Mapping[Scope, Floats], rules: Iterable[BoostedTable]
) -> FactorModel:
    """The sum at the weighted base rates, rearranged so that each table averages zero.

    A table of several attributes keeps only what they cannot say alone. A value that no training
    row had, such as a missing one in a complete column, scores zero: that of an average row.
    """
    schema, n_logits = sample.table.schema, len(sample.logits)
    tables = _at_base_rates(sample, tables)
    singles = {(place,) for scope in tables for place in scope}
    scopes = sorted({*tables, *singles}, key=lambda scope: (len(scope), scope))
    counts = source.counts(schema, [(*sample.names(s), schema.class_column.name) for s in scopes])
    rows = {s: c.weights[..., :-1].sum(axis=-1) for s, c in zip(scopes, counts, strict=True)}
    result = {s: np.zeros((*sample.shape(s), n_logits)) + tables.get(s, 0) for s in scopes}

    def purify(
        scope: Scope, table: Floats, rows: Floats, groups: Sequence[Any], sweeps: int
    ) -> None:
        if len(scope) > 1:
            for axis, effect in enumerate(_main_effects(table, rows, sweeps)):
                result[(scope[axis],)] += effect[groups[axis]]
                table -= np.expand_dims(effect, [a for a in range(len(scope)) if a != axis])
        mean = np.average(table.reshape(-1, n_logits), axis=0, weights=rows.ravel())
        table -= mean
        result[()] += mean

    grouped = _by_scope(sample, rules)
    for scope, (groups, table, own_rows) in list(grouped.items()):
        if scope in result:  # no two terms have one scope
            result[scope] += grouped.pop(scope).table[np.ix_(*groups)]
        else:
            purify(scope, table, own_rows, groups, _RULE_SWEEPS)
    for scope in reversed(scopes[1:]):
        purify(scope, result[scope], rows[scope], [slice(None)] * len(scope), _MOST_SWEEPS)
        for axis, place in enumerate(scope):
            result[scope].swapaxes(0, axis)[rows[(place,)] == 0] = 0
    return as_model(sample, result, counts, grouped.items())


def _by_scope(sample: Sample, rules: Iterable[BoostedTable]) -> dict[Scope, _Grouped]:
    """An axis for each attribute in place of each condition, in the order of their first use."""
    alike: dict[Scope, list[BoostedTable]] = defaultdict(list)
    for each in rules:
        alike[tuple(dict.fromkeys(place for place, _ in each.conditions))].append(each)
    sampled = np.bincount(sample.labels, sample.weights)[sample.labels]
    weights = sample.weights / sampled * (sample.totals * sample.base_rates)[sample.table.labels]

    def grouped(scope: Scope) -> _Grouped:
        groups, firsts, cells = [], [], np.zeros(len(weights), np.intp)
        for place in scope:
            tests = [met for own in alike[scope] for at, met in own.conditions if at == place]
            numbers: dict[tuple[bool, ...], int] = {}
            groups.append(
                np.array([numbers.setdefault(k, len(numbers)) for k in zip(*tests, strict=True)])
            )
            firsts.append(np.unique(groups[-1], return_index=True)[1])
            cells *= len(numbers)
            cells += groups[-1].take(sample.axes[place].codes)
        codes = dict(zip(scope, np.ix_(*firsts), strict=True))
        table = np.sum(
            [
                own.steps[tuple(met[codes[place]].astype(np.intp) for place, met in own.conditions)]
                for own in alike[scope]
            ],
            axis=0,
        )
        rows = np.bincount(cells, weights, math.prod(table.shape[:-1])).astype(np.float64)
        return _Grouped(groups, table, rows.reshape(table.shape[:-1]))

    return {scope: grouped(scope) for scope in alike}


def _main_effects(table: Floats, rows: Floats, sweeps: int) -> list[Floats]:
    """The tables of one attribute each whose sum is nearest to `table` over `rows`: backfitting."""
    axes = "abcdefgh"[: rows.ndim]
    weights = {a: np.maximum(np.einsum(f"{axes}->{a}", rows), 1e-300)[:, None] for a in axes}
    means = {a: np.einsum(f"{axes}k,{axes}->{a}k", table, rows) / weights[a] for a in axes}
    shares = {
        (a, b): np.einsum(f"{axes}->{a}{b}", rows) / weights[a] for a, b in permutations(axes, 2)
    }
    effects = {a: np.zeros_like(means[a]) for a in axes}
    for _ in range(sweeps):
        before = effects["b"]
        for a in axes:
            others = (np.einsum("ab,bk->ak", shares[a, b], effects[b]) for b in axes if b != a)
            effects[a] = means[a] - sum(others)
        if np.abs(effects["b"] - before).max() < 1e-4:
            break
    return list(effects.values())
