"""A network's tables in one array, as EM and the junction trees work on them."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.models.factors.junction import TableLayout
from bayeswood.networks.dag import parents_first, set_of


class FlatTables(TableLayout):
    """A scope is a node's parents and then itself, so each line of a table adds up to 1."""

    def __init__(self, sizes: Sequence[int], scopes: Sequence[Sequence[int]]) -> None:
        super().__init__(sizes, scopes, parents_first([set_of(scope[:-1]) for scope in scopes]))
        self._line_sizes = np.repeat(self.sizes, np.diff(self.table_starts) // self.sizes)
        self._line_starts = self._line_sizes.cumsum() - self._line_sizes

    def tables(self, cells: Floats) -> list[Floats]:
        """The array as one table for each node."""
        spans = zip(pairwise(self.table_starts.tolist()), self.shapes, strict=True)
        return [cells[start:end].reshape(shape) for (start, end), shape in spans]

    def conditionals(self, weights: Floats) -> Floats:
        """Each line of each table in proportion to `weights`; uniform where there are none."""
        totals = np.repeat(np.add.reduceat(weights, self._line_starts), self._line_sizes)
        uniform = np.repeat(1 / self._line_sizes, self._line_sizes)
        return np.divide(weights, totals, out=uniform, where=totals > 0)
