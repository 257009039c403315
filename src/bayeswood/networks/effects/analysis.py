"""From a table's rows to an effect: who is exposed, who has the event, and what gaps cost."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bayeswood.base.arrays import Floats, Mask, sorted_set
from bayeswood.base.messages import BayeswoodError, unknown
from bayeswood.base.options import Names, option
from bayeswood.base.phrases import Message, Remedy, listed
from bayeswood.cells.values import Level
from bayeswood.networks.effects.covariates import Terms, is_known, terms_of
from bayeswood.networks.effects.doubly_robust import (
    Contrast,
    Sampling,
    contrast,
    probabilities,
)
from bayeswood.schema.columns import Column, Schema
from bayeswood.schema.finders import LevelFinder
from bayeswood.schema.good_class import event_class, yes_level
from bayeswood.schema.table import Table

_LEAST_CASES, _LEAST_CASES_PER_TERM = 5, 3
_LEAST_CHANCE_OF_BEING_COMPLETE = 0.05


class Side(NamedTuple):
    """One level of a column, set against all its others."""

    column: Column
    code: int

    @property
    def level(self) -> Level:
        return (self.column.levels or ())[self.code]

    @property
    def label(self) -> str:
        return self.column.labels[self.code]

    @property
    def others(self) -> list[str]:
        return [label for code, label in enumerate(self.column.labels) if code != self.code]


class Analysis(NamedTuple):
    """`event` is None for a numeric outcome. The crude figures are of the `n_compared` rows that
    have an exposure and an outcome, and the adjusted ones of the `n_complete` that have no gap.
    """

    exposed: Side
    outcome: Column
    event: Side | None
    covariates: list[Column]
    crude: Contrast
    adjusted: Contrast
    n_rows: int
    n_compared: int
    n_complete: int
    gaps: dict[str, int]
    n_exposed: int
    fewest_events: float | None


def analysis_of(
    table: Table,
    sampling: Sampling,
    names: tuple[str, str],
    levels: tuple[Level | None, Level | None],
    covariates: Sequence[str],
    earlier: Sequence[str],
) -> Analysis:
    """`names` and `levels` are the exposure's and the outcome's. `earlier` columns, which the
    exposure does not cause, may tell why rows have gaps.
    """
    schema, weights = table.schema, table.weights
    for column in (c for c in schema.columns if not (c.kind.has_levels or c.kind.is_quantity)):
        raise BayeswoodError(
            "Column {name!r} is free text. If it holds categories, use {nominal}.",
            name=column.name,
            nominal=Remedy("nominal", column.name),
        )
    known = {column.name: is_known(table, column) for column in schema.columns}
    compared = known[names[0]] & known[names[1]]
    complete = np.all([compared, *(known[name] for name in covariates)], axis=0)
    side, exposed = _exposed(table, schema[names[0]], levels[0])
    event, outcome = _outcome(table, schema[names[1]], levels[1])
    gaps = {name: int(n) for name in (*names, *covariates) if (n := (~known[name]).sum())}
    counts = np.ones(len(table)) if sampling.counts is None else sampling.counts
    arms = [complete & exposed, complete & ~exposed]
    if (fewest := min(counts[arm].sum() for arm in arms)) < _LEAST_CASES:
        raise BayeswoodError(
            "An effect needs at least {least} exposed and {least} unexposed cases with no gap, "
            "and one side has {n:g}.",
            least=_LEAST_CASES,
            n=fewest,
        )
    if not np.ptp(outcome[complete].astype(np.float64)):
        raise BayeswoodError("{name!r} has the same value in every row.", name=names[1])
    if sampling.clusters is not None and len(sorted_set(sampling.clusters[complete])) < 2:
        raise BayeswoodError("All the rows are in one group, so there is no interval.")
    terms = terms_of(table.take(complete), (schema[name] for name in covariates))
    if counts[complete].sum() < _LEAST_CASES_PER_TERM * len(terms.straight):
        raise BayeswoodError(
            "{n:g} cases with no gap are too few to adjust for {terms} numbers and levels. Adjust "
            "for fewer.",
            n=counts[complete].sum(),
            terms=len(terms.straight),
        )
    restored = weights
    if not complete.all():
        whole = [k for k in dict.fromkeys((names[0], *covariates, *earlier)) if known[k].all()]
        telling = terms_of(table, (schema[name] for name in whole))
        chances = probabilities(telling.afforded(counts[~complete].sum()), complete, weights)
        restored = weights / np.maximum(chances, _LEAST_CHANCE_OF_BEING_COMPLETE * chances.mean())

    def on(rows: Mask, own: Terms, by: Floats) -> Contrast:
        by = by[rows] * (counts[rows].sum() / by[rows].sum())
        return contrast(own, exposed[rows], outcome[rows], by, sampling.take(rows))

    crude = on(compared, Terms([], []), weights)
    sizes = [counts[arm & (outcome == happened)].sum() for arm in arms for happened in (0, 1)]
    return Analysis(
        side,
        schema[names[1]],
        event,
        [schema[name] for name in covariates],
        crude,
        on(complete, terms, restored) if covariates else crude,
        len(table),
        int(compared.sum()),
        int(complete.sum()),
        gaps,
        int((compared & exposed).sum()),
        float(min(sizes)) if event else None,
    )


def _as_levels(table: Table, column: Column) -> tuple[Column, np.ndarray] | None:
    """The column with its codes, if it has levels or is two numbers."""
    if not column.kind.is_quantity:
        return column, table.codes(column.name)
    numbers = table.real_numbers(column.name)
    if len(values := sorted_set(numbers[np.isfinite(numbers)])) > 2:
        return None
    levels = tuple(int(v) if v.is_integer() else v for v in values.tolist())
    return Column(column.name, levels, title=column.title), np.searchsorted(values, numbers)


def _code_of(column: Column, level: Level) -> int:
    code = LevelFinder(column).find(level)
    if code is None or code == column.size:
        raise unknown(Message("level"), level, column.labels)
    return code


def _exposed(table: Table, column: Column, named: Level | None) -> tuple[Side, Mask]:
    if (found := _as_levels(table, column)) is None:
        raise BayeswoodError(
            "The exposure {name!r} is a number of many values. Make a column that says who is "
            "exposed.",
            name=column.name,
        )
    column, codes = found
    code = yes_level(column) if named is None else _code_of(column, named)
    if code is None:
        raise BayeswoodError(
            "Which of {levels} is the exposed? Name it, as in {exposed}.",
            levels=listed(column.labels),
            exposed=Remedy("exposed", (*column.labels, "")[0]),
        )
    return Side(column, code), codes == code


def _outcome(
    table: Table, column: Column, named: Level | None
) -> tuple[Side | None, Floats | Mask]:
    if (found := _as_levels(table, column)) is None:
        if named is not None:
            raise BayeswoodError(
                "{name!r} is a number, so its means are compared. Leave out {event}.",
                name=column.name,
                event=Remedy("event", named),
            )
        return None, table.real_numbers(column.name)
    column, codes = found
    if named is not None:
        code: int | None = _code_of(column, named)
    elif column.size == 2:
        sizes = np.bincount(codes, table.weights, 2)[:2].astype(np.float64)
        code = event_class(Schema((column,), column.name), sizes)
    else:
        code = yes_level(column) if column.size > 1 else 0
    if code is None:
        raise BayeswoodError(
            "Which of {levels} is the event? Name it, as in {event}.",
            levels=listed(column.labels),
            event=Remedy("event", column.labels[0]),
        )
    return Side(column, code), codes == code


@dataclass(frozen=True)
class EffectOptions:
    """What is compared."""

    adjust: Names = option((), "Column to adjust for.")
    exposed: Level | None = option(None, "Level of the exposed; by default yes, true or 1.")
    event: Level | None = option(
        None, "Outcome whose risk is given; by default yes, else the bad one, else the rarer."
    )
    group: str | None = option(None, "Column of clusters, such as a clinic or a household.")
