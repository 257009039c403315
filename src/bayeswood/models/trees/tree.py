"""Every decision tree, as flat arrays."""

from functools import cached_property

import numpy as np

from bayeswood.base.arrays import Floats, Ints
from bayeswood.kernels.prediction import Router
from bayeswood.models.predictor import Predictor
from bayeswood.schema.columns import Column, Saved


class ValueCounts(Saved, frozen=True, eq=False):
    """The training weight of each class, shape (values, classes); 0 where too few rows have one.

    The values are an attribute's levels, or its bins at `cuts` and then its special codes.
    """

    weights: Floats
    cuts: tuple[float, ...] = ()

    def column(self, known: Column) -> Column:
        """The tree's column, with the codes that `weights` follow."""
        if not known.kind.is_quantity:
            return known
        return known.binned(self.cuts, [cut for cut in known.cuts_going_up if cut in self.cuts])


class Tree(Predictor, frozen=True, eq=False, tag="tree"):
    """Nodes are numbered breadth first from the root, so a node's children are consecutive.

    `column` is the place in `schema.attributes` of the one that a node tests, or -1 in a leaf.
    On a column of numbers, values up to `threshold` take the first of two branches. On a coded
    column there is one branch per code, unless `first_route` is not -1: then a code takes the
    branch `routes[first_route + code]`, and the code for missing has an entry too. A value with
    no branch (missing, or the route -1) is shared among the branches by their training weights.
    """

    column: Ints
    threshold: Floats
    n_children: Ints
    first_route: Ints
    routes: Ints
    class_weights: Floats
    halfway: bool = False  # its thresholds lie between the rows' values, and not on them
    value_counts: dict[str, ValueCounts] | None = None  # by attribute; they are only drawn

    def __post_init__(self) -> None:
        n_nodes = self.column.size
        per_node = (self.column, self.threshold, self.n_children, self.first_route)
        if not n_nodes or any(array.shape != (n_nodes,) for array in per_node):
            raise ValueError("the tree's arrays differ in length")
        if self.schema.target is None or self.routes.ndim != 1:
            raise ValueError("the tree has no target, or no list of routes")
        if self.class_weights.shape != (n_nodes, len(self.schema.classes)):
            raise ValueError("the tree's class weights have the wrong shape")
        if not ((self.class_weights >= 0) & (self.class_weights < 1e300)).all():
            raise ValueError("the tree has a weight out of range")
        if not np.isfinite(self.threshold).all():
            raise ValueError("the tree has a threshold out of range")
        tests = np.flatnonzero(self.n_children)
        if (
            self.n_children.min() < 0
            or self.n_children.sum(dtype=np.int64) != n_nodes - 1
            or (self.first_child[tests] <= tests).any()
            or not np.array_equal(tests, np.flatnonzero(self.column != -1))
            or not ((self.column >= -1) & (self.column < len(self._sizes))).all()
            or not (self.weights[[0, *tests]] > 0).all()
        ):
            raise ValueError("the tree's nodes do not form a tree")
        self._check_branches(tests.astype(np.int32))
        for name, counts in (self.value_counts or {}).items():
            size = counts.column(self.schema[name]).size if name in self.schema.places else -1
            is_in_range = ((counts.weights >= 0) & (counts.weights < 1e300)).all()
            if counts.weights.shape != (size, len(self.schema.classes)) or not is_in_range:
                raise ValueError(f"the counts of {name!r} do not fit that column")

    def _check_branches(self, tests: Ints) -> None:
        sizes, routed = self._sizes[self.column[tests]], self.first_route[tests] != -1
        valid = (self.n_children[tests] == np.where(sizes < 0, 2, sizes))[~routed].all()
        for node, size in zip(tests[routed], sizes[routed], strict=True):
            start = int(self.first_route[node])
            routes = self.routes[start : start + int(size) + 1]
            valid &= size >= 0 and start >= 0 and len(routes) == size + 1
            valid &= ((routes >= -1) & (routes < self.n_children[node])).all()
        if not valid or not (np.add.reduceat(self.weights, self.first_child[tests]) > 0).all():
            raise ValueError("a test's branches do not match its column")

    @cached_property
    def _sizes(self) -> Ints:
        return np.array([c.size if c.is_coded else -1 for c in self.schema.attributes], np.int32)

    @cached_property
    def first_child(self) -> Ints:
        return (np.cumsum(self.n_children) - self.n_children + 1).astype(np.int32)

    @cached_property
    def parent(self) -> Ints:
        """Each node's parent. The root is its own."""
        nodes = np.arange(len(self.column), dtype=np.int32)
        return np.concatenate([nodes[:1], nodes.repeat(self.n_children)])

    @cached_property
    def weights(self) -> Floats:
        """The training weight that reached each node."""
        return self.class_weights.sum(axis=1)

    @cached_property
    def deciding_weights(self) -> Floats:
        """The class weights that each node answers with: its parent's if no row reached it."""
        reached = self.weights > 0
        return self.class_weights[np.where(reached, np.arange(len(reached)), self.parent)]

    @cached_property
    def answers(self) -> Floats:
        """The probabilities that each node gives as a leaf, shape (nodes, classes)."""
        return self.deciding_weights / self.deciding_weights.sum(axis=1, keepdims=True)

    @property
    def n_leaves(self) -> int:
        return int((self.n_children == 0).sum())

    def children(self, node: int) -> range:
        """The nodes at the ends of a node's branches."""
        return range(self.first_child[node], self.first_child[node] + self.n_children[node])

    @cached_property
    def router(self) -> Router:
        among_siblings = np.bincount(self.parent[1:], self.weights[1:], len(self.weights))
        shares = np.append(1.0, self.weights[1:] / among_siblings[self.parent[1:]])
        return Router(self, self._sizes, shares, self.answers)

    def score(self, cells: Floats, out: Floats) -> int:
        self.router.mix(cells, out)
        return 0
