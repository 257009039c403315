"""A table in the form that the tree kernels work on."""

import numpy as np

from bayeswood.base.arrays import Floats, Ints
from bayeswood.base.work import parallel_map
from bayeswood.kernels.binning import assign_bins
from bayeswood.kernels.hash_tables import sum_by_number
from bayeswood.kernels.nodes import Columns, Sprout, is_sorted, root_of
from bayeswood.kernels.ranks import pack, rank_values
from bayeswood.schema.table import Table

_QUICKLY_SORTED = 20_000  # rows


class Ranked:
    """Each attribute as whole numbers: its codes, or the ranks of its numbers among `values`."""

    def __init__(self, table: Table) -> None:
        self.table = table
        attributes = table.schema.attributes
        self.n_cells = len(table) * len(attributes)
        self.ranks = np.empty((len(attributes), len(table)), np.int32)
        self.has_missing = np.zeros(len(attributes), bool)
        self._orders: dict[int, Ints] = {}
        self.values = parallel_map(self._rank, range(len(attributes)), self.n_cells)
        self.has_thresholds = np.array([not column.is_coded for column in attributes], bool)
        self.sizes = np.array(
            [
                c.size if c.is_coded else len(v)
                for c, v in zip(attributes, self.values, strict=True)
            ],
            np.int32,
        )
        self.all_values = np.concatenate([*self.values, [0.0]])
        self.first_value = np.cumsum([0, *map(len, self.values)], dtype=np.intp)
        self.values = np.split(self.all_values, self.first_value[1:])[:-1]  # views, to save memory
        self.columns = Columns(
            self.ranks,
            self.sizes,
            self.has_thresholds.view(np.uint8),
            self.all_values,
            self.first_value,
            table.labels,
            table.weights,
            len(table.schema.classes),
        )

    def _rank(self, place: int) -> Floats:
        """Fill in a column's ranks, note its order if it will be needed, and return its values."""
        column, ranks = self.table.schema.attributes[place], self.ranks[place]
        n_classes = len(self.table.schema.classes)
        if column.is_coded:
            ranks[:] = self.table.codes(column.name)
            size, values = column.size, np.empty(0)
            if is_sorted(size, n_classes):
                keys = ranks.astype(np.int64) << 32 | np.arange(len(ranks))
                self._orders[place] = np.sort(keys).astype(np.int32)
        elif len(values := self._few_values(column.name)):
            assign_bins(self.table.numbers(column.name), values[:-1], ranks)
            size = len(values)
        else:
            values, order = _rank_numbers(self.table.numbers(column.name), ranks)
            if is_sorted(size := len(values), n_classes):
                self._orders[place] = order
        self.has_missing[place] = ranks.max() == size
        return values

    def _few_values(self, name: str) -> Floats:
        """A long column's distinct values, if they are so few that its rows need no sorting."""
        table = self.table
        found = len(table) > _QUICKLY_SORTED and sum_by_number(table.numbers(name), table.weights)
        if not found or is_sorted(len(found[0]), len(table.schema.classes)):
            return np.empty(0)
        return np.sort(found[0])

    def root(self) -> Sprout:
        """A node with all the rows. It can be asked for once."""
        root = root_of(self.columns)

        def fill(place: int | None) -> None:
            if place is None:
                root.set_rows(self.columns)
            else:
                root.set_order(self.columns, place, self._orders.pop(place))

        parallel_map(fill, [None, *self._orders], self.n_cells)
        return root


def _rank_numbers(numbers: Floats, ranks: Ints) -> tuple[Floats, Ints]:
    """Fill `ranks`; return the distinct values and the rows in rising order, equals by row."""
    row_bits = len(numbers).bit_length()
    row_mask = np.uint32(2**row_bits - 1)
    keys, values = np.empty(len(numbers), np.uint64), np.empty(len(numbers))
    pack(numbers, row_bits, keys)
    keys.sort()
    size = rank_values(numbers, row_bits, keys, ranks, values)
    if size < 0:  # a stable sort is quick on what is nearly sorted
        keys = keys[np.argsort(numbers[keys & row_mask], kind="stable")]
        size = rank_values(numbers, row_bits, keys, ranks, values)
    return values[:size].copy(), (keys.astype(np.uint32) & row_mask).view(np.int32)
