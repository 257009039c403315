"""A table in the form that the tree kernels work on."""

import numpy as np

from bayeswood.base.arrays import Floats, Ints
from bayeswood.base.work import parallel_map
from bayeswood.data.table import Table
from bayeswood.kernels.nodes import Columns, Sprout, needs_order, rank_values, root_of


class Ranked:
    """Each attribute as whole numbers: its codes, or the ranks of its numbers among `values`."""

    def __init__(self, table: Table) -> None:
        self.table = table
        attributes = table.schema.attributes
        self.n_cells = len(table) * len(attributes)
        self.ranks = np.empty((len(attributes), len(table)), np.int32)
        self._orders: dict[int, Ints] = {}
        self.values = parallel_map(self._rank, range(len(attributes)), self.n_cells)
        self.is_numeric = np.array([not column.is_coded for column in attributes], bool)
        self.sizes = np.array(
            [
                c.size if c.is_coded else len(v)
                for c, v in zip(attributes, self.values, strict=True)
            ],
            np.int32,
        )
        self.columns = Columns(
            self.ranks,
            self.sizes,
            self.is_numeric.view(np.uint8),
            np.concatenate([*self.values, [0.0]]),
            np.cumsum([0, *map(len, self.values)], dtype=np.intp),
            table.labels,
            table.weights,
            len(table.schema.classes),
        )

    def _rank(self, place: int) -> Floats:
        column = self.table.schema.attributes[place]
        if column.is_coded:
            self.ranks[place] = self.table.codes(column.name)
            return np.empty(0)
        numbers = self.table.numbers(column.name)
        # NumPy's fast sort gives way to a slow one if it meets NaN.
        order = np.argsort(np.fmin(numbers, np.inf)).astype(np.int32)
        values = np.empty(len(numbers))
        size = rank_values(numbers, order, self.ranks[place], values)
        self._orders[place] = order
        return values[:size].copy()

    def root(self) -> Sprout:
        """A node with all the rows."""
        root = root_of(self.columns)

        def set_order(place: int) -> None:
            order = self._orders.pop(place, None)
            if needs_order(self.columns, place):
                if order is None:
                    order = np.argsort(self.ranks[place], kind="stable").astype(np.int32)
                root.set_order(self.columns, place, order)

        parallel_map(set_order, range(len(self.sizes)), self.n_cells)
        return root
