"""Tables from rows with missing cells, by expectation-maximisation (EM).

It maximises the penalised likelihood: the log-likelihood of the cells that are known, plus each
table cell's logarithm times the prior's count for it. All tables are end to end, as in
`FlatTables`.
"""

import math
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.base.work import Advance, parallel_map
from bayeswood.models.factors.junction import ROWS_PER_BLOCK, JunctionTrees
from bayeswood.networks.parameters.flat_tables import FlatTables
from bayeswood.networks.rows import CodedRows

_MOST_STEPS = 500


class Expected(NamedTuple):
    """The gaps' expected counts, their log-likelihood, and the weight of rows with one too wide."""

    counts: Floats
    log_likelihood: float
    too_wide: float


class Gaps:
    """The E step for rows in memory. Their trees are kept while they take under `budget` bytes."""

    def __init__(self, layout: FlatTables, rows: CodedRows, max_cells: int, budget: int) -> None:
        self.layout, self._max_cells = layout, max_cells
        gappy = np.flatnonzero(rows.missing.any(axis=0))
        self.rows, self._kept = rows, dict[int, JunctionTrees]()
        self.blocks = np.array_split(gappy, len(gappy) // ROWS_PER_BLOCK + 1)
        self._allowance = budget / len(self.blocks)

    def trees(self, block: int) -> JunctionTrees:
        """The trees of the rows `blocks[block]`."""
        trees = self._kept.get(block)
        if trees is None:
            codes = self.rows.codes.take(self.blocks[block], axis=1)
            trees = JunctionTrees(self.layout, codes, self._max_cells)
            if trees.n_bytes <= self._allowance:
                self._kept[block] = trees
        return trees

    def __call__(self, logs: Floats) -> Expected:
        def of(block: int) -> Expected:
            trees, weights = self.trees(block), self.rows.weights[self.blocks[block]]
            return Expected(*trees.expected(logs, weights), float(weights[trees.too_wide].sum()))

        parts = parallel_map(of, range(len(self.blocks)), self.rows.codes.size)
        return Expected._make(map(sum, zip(*parts, strict=True)))


class Iterate(NamedTuple):
    """Some tables, their penalised likelihood, and the E step and M step that follow."""

    tables: Floats
    penalised: float
    expected: Expected
    better: Floats

    @property
    def change(self) -> float:
        return float(abs(self.better - self.tables).max())


def logs_of(tables: Floats) -> Floats:
    """The logarithms, of which some may be minus infinity."""
    with np.errstate(divide="ignore"):
        return np.log(tables)


def iterates(
    layout: FlatTables, counts: Floats, gaps: Callable[[Floats], Expected], start: Floats
) -> Iterator[Iterate]:
    """Ever better tables. `counts` are the prior's, and the rows' where a whole family is known.

    Every two steps are extrapolated, as in SQUAREM (Varadhan and Roland, 2008), and the leap is
    kept only if the penalised likelihood does not fall.
    """
    filled = counts > 0

    def step(tables: Floats) -> Iterate:
        logs = logs_of(tables)
        expected = gaps(logs)
        penalised = float((counts[filled] * logs[filled]).sum()) + expected.log_likelihood
        better = layout.conditionals(counts + expected.counts)
        return Iterate(tables, penalised, expected, better)

    first, longest = step(start), 4.0
    while True:
        yield first
        yield (second := step(first.better))
        slope = second.tables - first.tables
        bend = second.better - second.tables - slope
        length = float(np.square(slope).sum() / max(np.square(bend).sum(), 1e-300)) ** 0.5
        length = min(max(length, 1), longest)
        leap = first.tables + 2 * length * slope + length**2 * bend
        # A probability that reached 0 could never rise again.
        third = step(layout.conditionals(np.maximum(leap, second.better / 10)))
        if third.penalised >= second.penalised:
            yield third
            first, longest = step(third.better), max(longest, 4 * length)
        else:
            first, longest = step(second.better), max(length / 4, 1)


def converged(
    steps: Iterator[Iterate], tolerance: float, advance: Advance = lambda _: None
) -> Iterate:
    """The first that a step changes by under `tolerance`, or else the last that is tried."""
    shown = 0.0
    for found in islice(steps, _MOST_STEPS):
        if found.change < tolerance:
            break
        done = max(shown, math.log(found.change, tolerance))
        advance(done - shown)
        shown = done
    return found
