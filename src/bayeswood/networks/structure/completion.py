"""Filling in missing values for a search, whose scores can only be compared on the same rows.

Climb on the filled rows, draw each missing value again given the rest of its row, and repeat.
The `network` classifier does this, and so does `learn` without EM.
"""

import numpy as np

from bayeswood.base.arrays import Floats, Indices
from bayeswood.networks.dag import Graph, children_of, members
from bayeswood.networks.inference.samples import draw
from bayeswood.networks.rows import CodedRows
from bayeswood.networks.structure.constraints import Constraints
from bayeswood.networks.structure.family_scores import count_scores
from bayeswood.networks.structure.greedy import hill_climb
from bayeswood.stats.scores import Score

_ROUNDS = 4
_SWEEPS = 3
_MOST_ADDED_ROWS = 200_000
_CELLS_PER_BLOCK = 1_000_000


def completed(rows: CodedRows, constraints: Constraints, seed: int) -> CodedRows:
    """The rows, with a value drawn for each that is missing."""
    incomplete = rows.missing.any(axis=0)
    if not incomplete.any():
        return rows
    # A row that stands for many gets many draws, or one accident would weigh as much as they all.
    share = min(1.0, _MOST_ADDED_ROWS / rows.weights[incomplete].sum())
    copies = np.maximum(np.rint(rows.weights * incomplete * share), 1).astype(np.intp)
    rows = rows._replace(weights=rows.weights / copies)
    rows = rows.take(np.repeat(np.arange(len(copies)), copies))
    gaps = [np.flatnonzero(missing) for missing in rows.missing]
    rng = np.random.RandomState(seed)
    for node, gap in enumerate(gaps):
        weights = rows.counts([node]) + 1e-9
        rows.codes[node, gap] = draw(weights[None], np.zeros(len(gap), np.intp), rng)
    for _ in range(_ROUNDS):
        graph = hill_climb(count_scores(rows, Score()), constraints, constraints.required)
        for _ in range(_SWEEPS):
            tables = [_log_shares(rows.counts([*members(up), n])) for n, up in enumerate(graph)]
            redraw(rows, graph, tables, gaps, rng)
    return rows


def redraw(
    rows: CodedRows,
    graph: Graph,
    tables: list[Floats],
    gaps: list[Indices],
    rng: np.random.RandomState,
) -> None:
    """One sweep of Gibbs sampling over the cells `gaps`, in place. `tables` are logarithms."""
    scopes = [[*members(parents), node] for node, parents in enumerate(graph)]
    for node, children in enumerate(children_of(graph)):
        states = np.arange(rows.sizes[node])
        step = _CELLS_PER_BLOCK // len(states) + 1
        for start in range(0, len(gaps[node]), step):
            gap = gaps[node][start : start + step]
            logs = np.zeros((len(gap), len(states)))
            for owner in (node, *members(children)):
                index = (states if n == node else rows.codes[n, gap, None] for n in scopes[owner])
                logs += tables[owner][tuple(index)]
            weights = np.exp(logs - logs.max(axis=1, keepdims=True))
            rows.codes[node, gap] = draw(weights, np.arange(len(gap)), rng)


def _log_shares(counts: Floats) -> Floats:
    counts = counts + 1 / counts.shape[-1]
    return np.log(counts / counts.sum(axis=-1, keepdims=True))
