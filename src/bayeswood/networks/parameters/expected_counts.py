"""The counts that a network's tables are made from, with EM's for the cells that are missing."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.base.messages import warn
from bayeswood.base.phrases import Message, Remedy, listed
from bayeswood.base.work import progress
from bayeswood.models.factors.junction import end_to_end
from bayeswood.networks.node_rows import NodeRows, Scopes
from bayeswood.networks.parameters import em
from bayeswood.networks.parameters.flat_tables import FlatTables
from bayeswood.networks.rows import distinct_rows
from bayeswood.schema.table import Table

_TOLERANCE = 1e-6
_ROUGH = 1e-3  # enough for a sample that only gives the start


def expected_counts(
    rows: NodeRows,
    scopes: Scopes,
    priors: Sequence[Floats | float],
    guesses: Sequence[Floats] | None,
    max_cells: int,
) -> list[Floats]:
    """Each family's counts over all the rows, once EM has converged under the `priors`.

    It starts from the rows in which a family is known or, if there are none, from its `guesses`.
    """
    layout = FlatTables([column.size for column in rows.schema.columns], scopes)
    tables = rows.counts(scopes)
    known = end_to_end(tables)
    prior = end_to_end(
        [np.broadcast_to(p, shape) for p, shape in zip(priors, layout.shapes, strict=True)]
    )
    weights = known + prior
    for own, table, guess in zip(layout.tables(weights), tables, guesses or (), strict=False):
        if not table.any():
            own[...] = guess
    start = layout.conditionals(weights + 1e-3)  # a probability of 0 could never rise
    if hidden := np.flatnonzero(rows.n_missing == rows.source.n_rows).tolist():
        start = _with_ties_broken(layout, scopes, start, hidden, rows.source.seed)
        warn(
            "Every value of {hidden} is missing, so what its states mean rests on the tables that "
            "EM started from.",
            hidden=listed(rows.schema.names[node] for node in hidden),
        )
    gaps: Callable[[Floats], em.Expected]
    gaps = em.Gaps(layout, rows.coded, max_cells, rows.source.budget // 4)
    if rows.source.is_sampled:
        counts = end_to_end([rows.coded.counts(scope) for scope in scopes]) + prior + 1e-3
        start = em.converged(em.iterates(layout, counts, gaps, start), _ROUGH).better
        gaps = partial(_over_all_rows, rows, layout, max_cells)
    with progress(Message("Fitting by EM"), 1) as advance:
        found = em.converged(em.iterates(layout, known + prior, gaps, start), _TOLERANCE, advance)
    if found.change > _ROUGH / 10:
        warn(
            "EM did not settle, so the known cells say little about some of the tables. Use a "
            "stronger prior, such as {alpha}, or leave out the emptiest columns.",
            alpha=Remedy("alpha", 5),
        )
    if found.expected.too_wide:
        share = found.expected.too_wide / rows.source.class_weights().sum()
        warn(
            "Exact inference is too large for {share:.3g}% of the rows, which lack many linked "
            "cells. For those cells EM fell back on counting only what is known, which can bias "
            "their tables. Raise max_cells, or give the nodes fewer parents.",
            share=100 * share,
        )
    return layout.tables(known + found.expected.counts)


def _with_ties_broken(
    layout: FlatTables, scopes: Scopes, start: Floats, hidden: Sequence[int], seed: int
) -> Floats:
    """States of a hidden node that its children cannot tell apart are a saddle point of EM."""
    chances, random = np.exp(start), np.random.RandomState(seed)
    pairs = list(zip(scopes, layout.tables(chances), strict=True))
    for node in hidden:
        children = [
            np.moveaxis(t, [*scope].index(node), 0) for scope, t in pairs if node in scope[:-1]
        ]
        if not children:
            continue
        states = np.hstack([table.reshape(len(table), -1) for table in children]).round(9)
        if len(np.unique(states, axis=0)) < len(states):
            for table in children:
                table *= np.exp(random.normal(0, 0.5, table.shape))
    return start if np.array_equal(chances, np.exp(start)) else layout.conditionals(chances)


def _over_all_rows(rows: NodeRows, layout: FlatTables, max_cells: int, logs: Floats) -> em.Expected:
    return em.Expected(*rows.total(partial(_of_batch, layout, max_cells, logs)))


def _of_batch(layout: FlatTables, max_cells: int, logs: Floats, table: Table) -> list[Any]:
    return list(em.Gaps(layout, distinct_rows(table), max_cells, 0)(logs))
