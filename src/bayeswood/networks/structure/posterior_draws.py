"""Completing rows by drawing their missing cells from the posterior, several times each."""

import numpy as np

from bayeswood.base.arrays import Floats, Indices
from bayeswood.base.work import parallel_map
from bayeswood.networks.dag import set_of
from bayeswood.networks.inference.samples import states_at
from bayeswood.networks.parameters.em import Gaps
from bayeswood.networks.parameters.flat_tables import FlatTables
from bayeswood.networks.rows import CodedRows
from bayeswood.networks.structure.completion import redraw

_MOST_ADDED_ROWS, _MOST_ADDED_CELLS = 200_000, 10_000_000
_SWEEPS = 10


def completions(gaps: Gaps, logs: Floats, draws: int, rng: np.random.RandomState) -> CodedRows:
    """The rows under the tables `logs`, each up to `draws` times for each unit of its weight.

    The draws are exact, but for gaps that are too wide, which are left to Gibbs sampling.
    """
    rows, layout = gaps.rows, gaps.layout
    graph = [set_of(scope[:-1]) for scope in layout.scopes]
    is_gappy = rows.missing.any(axis=0)
    most = min(_MOST_ADDED_ROWS, _MOST_ADDED_CELLS / len(graph))
    rate = min(draws, most / rows.weights[is_gappy].sum())
    seeds = rng.randint(2**31 - 1, size=len(gaps.blocks))

    def of(block: int) -> CodedRows:
        trees, own = gaps.trees(block), gaps.blocks[block]
        rng = np.random.RandomState(seeds[block])
        copies = np.rint(rows.weights[own] * rate).clip(1).astype(np.intp)
        firsts, origins = np.cumsum([0, *copies.tolist()]), np.repeat(np.arange(len(own)), copies)
        filled = rows.take(own[origins])
        holes = [np.flatnonzero(missing) for missing in filled.missing]
        chances = _stratified(holes, origins, firsts, rng)
        trees.draw(logs, firsts, chances, filled.codes)
        _draw_rest(filled, layout, np.exp(logs), chances)
        if trees.too_wide.any():
            holes = [each[trees.too_wide[origins[each]]] for each in holes]
            for _ in range(_SWEEPS):
                redraw(filled, graph, layout.tables(logs), holes, rng)
        shared = filled._replace(weights=filled.weights / copies[origins])
        return shared.distinct()

    found = parallel_map(of, range(len(seeds)), rows.codes.size)
    parts = [rows.take(np.flatnonzero(~is_gappy)), *found]
    codes = np.concatenate([part.codes for part in parts], axis=1)
    weights = np.concatenate([part.weights for part in parts])
    return CodedRows(codes, rows.sizes, weights)


def _stratified(
    holes: list[Indices], origins: Indices, firsts: Indices, rng: np.random.RandomState
) -> Floats:
    """A number from 0 to 1 for each hole. Those of a row's copies are spread evenly.

    This is a Latin hypercube, whose counts vary less than those of independent draws.
    """
    chances = np.zeros((len(holes), len(origins)))
    for node, hole in enumerate(holes):
        rows, noise = origins[hole], rng.random_sample((2, len(hole)))
        shuffled = hole[np.argsort(rows + noise[0] / 2, kind="stable")]
        chances[node, shuffled] = (hole - firsts[rows] + noise[1]) / np.diff(firsts)[rows]
    return chances


def _draw_rest(rows: CodedRows, layout: FlatTables, cells: Floats, chances: Floats) -> None:
    """Draw each cell that is still missing, given its parents."""
    tables = layout.tables(cells)
    for node in layout.order.tolist():
        hole = np.flatnonzero(rows.codes[node] == rows.sizes[node])
        lines = np.zeros(len(hole), np.intp)
        for parent in layout.scopes[node][:-1]:
            lines = lines * rows.sizes[parent] + rows.codes[parent, hole]
        table = tables[node].reshape(-1, rows.sizes[node])
        rows.codes[node, hole] = states_at(table, lines, chances[node, hole])
