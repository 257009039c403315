"""Exact inference for many rows at once, on junction trees over only their missing cells.

What a row knows cuts the network apart, so its trees are small even where the network's own would
not fit in memory. Each shape of gap is compiled once, and each different gap is worked out once.
"""

import math
from collections.abc import Sequence

import numpy as np

from bayeswood.base.arrays import Floats, Indices, Ints, Mask
from bayeswood.base.work import cancel_flag, check_cancelled
from bayeswood.kernels.gaps import find_gaps
from bayeswood.kernels.junction_cliques import Compiler
from bayeswood.kernels.junction_messages import Messages
from bayeswood.kernels.prediction import normalise

LARGEST_TABLE = 2**30  # the kernels number a table's cells with 32-bit integers
ROWS_PER_BLOCK = 16_384  # enough for many rows to share a gap, and few enough to share out
_CELLS_PER_ROW = 5_000


class TableLayout:
    """A network's tables, end to end in one array. Each node's has it and its parents in its scope.

    A table's `members` are the nodes of its scope, and a node's `holders` the tables that have it.
    In `order`, parents come first.
    """

    def __init__(
        self, sizes: Sequence[int], scopes: Sequence[Sequence[int]], order: Sequence[int]
    ) -> None:
        self.scopes, self.sizes = [list(scope) for scope in scopes], np.array(sizes, np.intp)
        self.shapes = shapes = [[sizes[node] for node in scope] for scope in scopes]
        self.order = np.array(order, np.intp)
        self.table_starts = _starts([math.prod(shape) for shape in shapes])
        self.member_starts = _starts([len(scope) for scope in scopes])
        self.members = np.array([node for scope in scopes for node in scope], np.intp)
        self.strides = np.array(
            [math.prod(shape[axis + 1 :]) for shape in shapes for axis in range(len(shape))],
            np.intp,
        )
        tables = np.repeat(np.arange(len(scopes), dtype=np.intp), np.diff(self.member_starts))
        self.holders = tables[np.argsort(self.members, kind="stable")]
        self.holder_starts = _starts(np.bincount(self.members).tolist())


def end_to_end(tables: Sequence[Floats]) -> Floats:
    """The tables as a `TableLayout` has them."""
    return np.concatenate([table.ravel() for table in tables])


def _starts(lengths: list[int]) -> Indices:
    return np.cumsum([0, *lengths], dtype=np.intp)


class JunctionTrees:
    """The trees for some rows, whose `codes` are (nodes, rows); or only those around a `target`.

    A gap is left out if its tree would pass `max_cells`. Learning goes through the trees many
    times, so there the largest also go once all together pass 20 times that, and an allowance for
    each row. `too_wide` marks the rows that have such a gap.
    """

    def __init__(self, layout: TableLayout, codes: Ints, max_cells: int, target: int = -1) -> None:
        self._layout, self._target = layout, target
        self._shapes, self._gaps, found = find_gaps(np.ascontiguousarray(codes), layout, target)
        limit = min(max_cells, LARGEST_TABLE // 2)
        shapes, starts = self._shapes
        *self._trees, cells = Compiler(layout).trees(shapes, starts, target, limit, cancel_flag())
        check_cancelled()
        cells = cells[self._gaps[0][self._gaps[1][:-1]]]
        fits = cells >= 0
        if target < 0:
            rising = np.sort(cells[fits])
            over = rising[rising.cumsum() > 20 * limit + _CELLS_PER_ROW * codes.shape[1]]
            fits &= cells < over.min(initial=2 * LARGEST_TABLE)
        self._chosen, self._room = np.flatnonzero(fits), int(cells[fits].max(initial=0))
        self.n_cells = int(cells[fits].sum())  # the work of one pass
        self._found = found[fits[found[:, 1]]]
        self._places = (fits.cumsum() - 1)[self._found[:, 1]]  # among the chosen
        self.too_wide: Mask = np.zeros(codes.shape[1], bool)
        self.too_wide[found[~fits[found[:, 1]], 0]] = True

    @property
    def n_bytes(self) -> int:
        arrays = (*self._shapes, *self._gaps, *self._trees, self._found, self._places)
        return sum(array.nbytes for array in arrays)

    def _messages(self, logs: Floats) -> Messages:
        cells = np.concatenate([logs, np.empty(self._room)])
        return Messages(self._layout, self._shapes, self._gaps, self._trees, cells, cancel_flag())

    def expected(self, logs: Floats, weights: Floats) -> tuple[Floats, float]:
        """What the gaps add to the counts under the tables `logs`, and to the log-likelihood."""
        counts = np.zeros(len(logs) + self._room)
        shared = np.bincount(self._places, weights[self._found[:, 0]]).astype(np.float64)
        log_likelihood = self._messages(logs).expect(self._chosen, shared, counts)
        check_cancelled()
        return counts[: len(logs)], log_likelihood

    def log_joints(self, logs: Floats) -> Floats:
        """Of each state of the target with what is known around it, shape (rows, states).

        They are -inf for a row that is too wide.
        """
        n_states = self._layout.sizes[self._target]
        shared = np.zeros((len(self._chosen), n_states))
        self._messages(logs).roots(self._chosen, shared)
        check_cancelled()
        result = np.full((len(self.too_wide), n_states), -np.inf)
        result[self._found[:, 0]] = shared[self._places]
        return result

    def posteriors(self, logs: Floats) -> Floats:
        """The target's, shape (rows, states); zeros for a row that is impossible or too wide."""
        result = self.log_joints(logs)
        normalise(result, np.zeros(result.shape[1]))
        return result

    def draw(self, logs: Floats, firsts: Indices, chances: Floats, codes: Ints) -> None:
        """Fill the gaps in `codes`, where a row's copies are `firsts[row]` to `firsts[row + 1]`.

        There is one of `chances` for each code. A missing cell with no known descendant is in no
        gap, and stays missing.
        """
        by_gap = self._found[np.argsort(self._places, kind="stable")]
        self._messages(logs).draw(by_gap, firsts, chances, codes)
        check_cancelled()
