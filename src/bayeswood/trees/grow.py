"""The one grower. A kind of tree passes in its split rule, then prunes the draft as it likes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt

from bayeswood.base.arrays import Floats, Indices, Ints
from bayeswood.base.messages import BayeswoodError, warn
from bayeswood.base.phrases import Message, Remedy
from bayeswood.base.work import cancel_flag, check_cancelled, progress, run_tasks
from bayeswood.kernels.nodes import SplitRule, Sprout
from bayeswood.kernels.tree_grower import RECORD, Grower
from bayeswood.models.trees.tree import Tree
from bayeswood.schema.columns import Schema
from bayeswood.stats.binning.unsupervised import midpoints
from bayeswood.trees.ranks import Ranked

_TASKS = 48  # about how many subtrees the threads share
_LEAST_TASK_ROWS = 2000
MOST_NUMBERS = 50_000_000  # in a tree, unless the table itself has more cells
_NUMBERS_PER_NODE = 4  # besides its class weights


@dataclass
class Draft:
    """A tree that may be changed in place. The arrays mean what they do in `Tree`.

    Setting a node's `n_children` to 0 makes it a leaf. Children come after their parent.
    `routes` holds pairs of code and branch, `n_routes` to a node: only the codes that reached it.
    """

    schema: Schema
    column: Ints
    threshold: Floats
    first_child: Ints
    n_children: Ints
    first_route: Ints
    n_routes: Ints
    routes: Ints
    class_weights: Floats

    def reachable(self) -> Indices:
        """The nodes that are still in the tree, breadth first."""
        levels = [np.zeros(1, np.intp)]
        while len(levels[-1]):
            levels.append(_runs(self.first_child[levels[-1]], self.n_children[levels[-1]]))
        return np.concatenate(levels)

    def tree(self) -> Tree:
        """The finished tree, without the nodes, routes and attributes that it no longer uses."""
        nodes = self.reachable()
        is_test = self.n_children[nodes] > 0
        column = self.column[nodes]
        used = np.flatnonzero(np.bincount(column[is_test]))  # np.unique would import numpy.ma
        return Tree(
            self.schema.select(self.schema.attributes[place].name for place in used),
            np.where(is_test, np.searchsorted(used, column), -1).astype(np.int32),
            np.where(is_test, self.threshold[nodes], 0.0),
            self.n_children[nodes],
            *self._full_routes(nodes),
            self.class_weights[nodes],
        )

    def _full_routes(self, nodes: Indices) -> tuple[Ints, Ints]:
        """`first_route` and `routes` as a `Tree` has them, with an entry for every code."""
        if not len(self.routes):
            return np.full(len(nodes), -1, np.int32), np.empty(0, np.int32)
        given = np.where(self.n_children[nodes] > 0, self.n_routes[nodes], 0)
        lengths = np.zeros(len(nodes), np.intp)
        columns = self.column[nodes[given > 0]]
        lengths[given > 0] = [self.schema.attributes[place].size + 1 for place in columns]
        if lengths.sum() > MOST_NUMBERS:
            raise _too_large(self.schema)
        starts = lengths.cumsum() - lengths
        routes = np.full(lengths.sum(), -1, np.int32)
        codes, branches = self.routes[_runs(self.first_route[nodes], given)].T
        routes[starts.repeat(given) + codes] = branches
        return np.where(given > 0, starts, -1).astype(np.int32), routes


def _too_large(schema: Schema) -> BayeswoodError:
    widest = max(schema.columns, key=lambda column: column.size)
    return BayeswoodError(
        "The tree would hold more than {most:,} numbers. Limit it, as with {max_depth} or a "
        "larger min_leaf, or use columns with fewer levels: {name!r} has {size:,}.",
        most=MOST_NUMBERS,
        max_depth=Remedy("max_depth", 4, of_method=True),
        name=widest.name,
        size=widest.size,
    )


def _runs(starts: Ints, lengths: Ints) -> Indices:
    """The numbers of each run `start .. start + length`, one run after another."""
    ends = lengths.cumsum(dtype=np.intp)
    return np.arange(lengths.sum()) + (starts - (ends - lengths)).repeat(lengths)


class _Piece(NamedTuple):
    """A subtree grown by one task. `stem` is the piece and the node there that it replaces."""

    stem: "tuple[_Piece, int] | None"
    records: npt.NDArray[Any]
    class_weights: Floats
    routes: Ints


def grow(
    ranked: Ranked, make_rule: Callable[[], SplitRule], least_weight: float, max_depth: int | None
) -> Draft:
    """Split every node that is impure and weighs `least_weight`, while the rule finds a test.

    A threshold lies halfway between the node's values on either side.
    """
    n_rows = len(ranked.table)
    large = max(n_rows // _TASKS, _LEAST_TASK_ROWS)
    most_depth = n_rows if max_depth is None else max_depth
    most_nodes = max(MOST_NUMBERS, ranked.n_cells) // (ranked.columns.n_classes + _NUMBERS_PER_NODE)
    room = most_nodes
    pieces: list[_Piece] = []
    Task = tuple[tuple[_Piece, int] | None, Sprout]

    def grow_piece(task: Task) -> list[Task]:
        nonlocal room
        stem, sprout = task
        size = sprout.size
        grower = Grower(ranked.columns, make_rule(), least_weight, most_depth, max(room, 0))
        try:
            records, class_weights, routes, left = grower.grow(sprout, large, cancel_flag())
        except OverflowError:
            raise _too_large(ranked.table.schema) from None
        check_cancelled()
        piece = _Piece(stem, records, class_weights, routes)
        pieces.append(piece)
        room -= len(records)
        advance(size - sum(later.size for _, later in left))
        return [((piece, number), later) for number, later in left]

    if n_rows >= least_weight > (total := ranked.table.weights.sum()):
        warn(
            "The weights add up to only {total:.3g}, too little to split, so the tree is one "
            "leaf. If they are not counts of rows, give them as {survey_weight}.",
            total=total,
            survey_weight=Remedy("survey_weight", "COLUMN"),
        )
    with progress(Message("Growing the tree"), n_rows) as advance:
        first: Task = (None, ranked.root())
        run_tasks(grow_piece, [first], ranked.n_cells)
    if sum(len(piece.records) for piece in pieces) > most_nodes:  # threads shared the last room
        raise _too_large(ranked.table.schema)
    return _joined(pieces, ranked)


def _joined(pieces: list[_Piece], ranked: Ranked) -> Draft:
    """One draft from the pieces, each of which comes after the one that it stems from."""
    # Plain integers are joined much faster than records.
    records = np.concatenate([piece.records.view(np.intc) for piece in pieces]).view(RECORD)
    first_node: dict[int, int] = {}
    n_nodes = n_routes = 0
    for piece in pieces:
        first_node[id(piece)] = n_nodes
        own = records[n_nodes : n_nodes + len(piece.records)]
        own["first_child"] += n_nodes
        own["first_route"] += n_routes
        if piece.stem is not None:
            records[first_node[id(piece.stem[0])] + piece.stem[1]] = own[0]
        n_nodes, n_routes = n_nodes + len(own), n_routes + len(piece.routes)

    threshold = np.zeros(n_nodes)
    numeric = np.flatnonzero((records["n_children"] > 0) & (records["low"] >= 0))
    start = ranked.first_value[records["column"][numeric]]
    low, high = (ranked.all_values[start + records[side][numeric]] for side in ("low", "high"))
    threshold[numeric] = midpoints(low, high)
    return Draft(
        ranked.table.schema,
        records["column"].copy(),
        threshold,
        records["first_child"].copy(),
        records["n_children"].copy(),
        records["first_route"].copy(),
        records["n_routes"].copy(),
        np.concatenate([piece.routes for piece in pieces]),
        np.concatenate([piece.class_weights for piece in pieces]),
    )
