"""Summing out the missing parents of a classifier whose tables make a network.

A table's place for a missing value is exact while nothing that is known depends on that value. Any
other row goes through a junction tree over its missing cells.
"""

from collections.abc import Sequence
from functools import cached_property
from graphlib import CycleError, TopologicalSorter

import numpy as np

from bayeswood.base.arrays import Floats, Ints, Mask
from bayeswood.base.messages import BayeswoodError
from bayeswood.base.options import Names
from bayeswood.base.phrases import Message, Remedy
from bayeswood.models.factors.factor import Factor
from bayeswood.models.factors.junction import JunctionTrees, TableLayout, end_to_end
from bayeswood.models.factors.smoothing import Smoothing
from bayeswood.models.factors.term import Term, TermSum
from bayeswood.schema.columns import Schema
from bayeswood.stats.counts import Counts, shape_of

MOST_CELLS_SUMMED = 20_000_000  # for one row; a thread holds them all, at 8 bytes each
_CODES_AT_ONCE = 1_000_000
_LEAST_ALPHA = 1e-9  # a table that is the same for every class must not rule a row out


class TooManyGaps(BayeswoodError):
    """Summing out a row's missing values would pass `MOST_CELLS_SUMMED`."""


def parents_of(schema: Schema, term: Term) -> Names:
    """The attributes that a term is conditional on. One with no levels is no parent or child."""
    if not isinstance(term, Factor) or not term.given:
        return ()
    if not any(schema[name].size for name in term.scope if name not in term.given):
        return ()
    return tuple(name for name in term.attributes if name in term.given and schema[name].size)


class MemberNetwork:
    """One member's terms, in which some attribute has a parent.

    A Markov blanket lacks the tables that are the same for every class, so a parent may have none.
    Those are `added`, from the model's counts. `places` has each node, the class too, with parents
    first, and the place of its table among the terms and then the added ones.
    """

    def __init__(
        self,
        schema: Schema,
        terms: Sequence[Term],
        counts: Sequence[Counts],
        smoothing: Smoothing | None,
    ) -> None:
        self._schema, self._n_terms, target = schema, len(terms), schema.class_column.name
        places: dict[str, int] = {}
        self._tables: dict[str, Factor] = {}
        for place, term in enumerate(terms):
            if isinstance(term, Factor) and term.given is not None:
                outcome = [name for name in term.scope if name not in term.given]
                if len(outcome) != 1 or outcome[0] in places:
                    raise ValueError(f"the table {term.describe(schema)} is not one node's own")
                if schema[outcome[0]].size:
                    places[outcome[0]], self._tables[outcome[0]] = place, term
        taken = set(places.values())
        self._others = [term for place, term in enumerate(terms) if place not in taken]
        graph = {node: parents_of(schema, table) for node, table in self._tables.items()}
        children = graph.keys() - {target}
        self.added: list[Factor] = []
        alpha = max(smoothing.alpha, _LEAST_ALPHA) if smoothing else 1
        wanted = [target, *(parent for parents in graph.values() for parent in parents)]
        for node in wanted:
            if node not in graph:
                places[node] = len(terms) + len(self.added)
                self._tables[node] = table = _table_of(schema, node, counts, alpha)
                self.added.append(table)
                graph[node] = parents_of(schema, table)
                wanted += graph[node]
        whole = {node: (*own, target) if node in children else own for node, own in graph.items()}
        try:
            self.places = {node: places[node] for node in TopologicalSorter(whole).static_order()}
        except CycleError:
            raise ValueError("the parents of the tables make a cycle") from None
        # Nodes are numbered in that order.
        self._numbers = numbers = {node: number for number, node in enumerate(self.places)}
        self._class = numbers[target]
        self._sizes = np.array([schema[node].size for node in numbers], np.int32)[:, None]
        self._columns = np.array([schema.places.get(node, 0) for node in numbers], np.intp)
        arcs = [(numbers[parent], numbers[node]) for node in graph for parent in graph[node]]
        self._parents, self._children = np.array(arcs, np.intp).T

    def correct(self, cells: Floats, missing: Mask, scores: Floats) -> None:
        """Replace the sum of the look-ups in each row that has a known child of a missing parent.

        `missing` is which of the `cells` are. `scores` has shape (rows, classes).
        """
        rows = np.flatnonzero(self._broken_arcs(missing[self._columns]).any(axis=0))
        if len(rows):
            cells = cells.take(rows, axis=1)
            exact = self._log_joints(self._codes(cells))
            self._other_sum.add_to(cells, exact)
            scores[rows] = exact

    def correct_terms(self, cells: Floats, scores: Floats) -> None:
        """The same for each term's own `scores`, of shape (terms and added, rows, classes).

        By the chain rule, a node with a missing parent gets its probability given what is known
        of the nodes before it. So the terms still add up to the prediction.
        """
        codes = self._codes(cells)
        arcs, rows = np.nonzero(self._broken_arcs(codes == self._sizes))
        nodes, rows = np.unique([self._children[arcs], rows], axis=1)
        # What comes before the class counts only through the class's own term.
        nodes, rows = nodes[nodes >= self._class], rows[nodes >= self._class]
        places, numbers = np.array([*self.places.values()]), np.arange(len(codes))[:, None]
        step = max(_CODES_AT_ONCE // len(codes), 1)
        for start in range(0, len(rows), step):
            node, row = nodes[start : start + step], rows[start : start + step]
            after = self._log_joints(np.where(numbers <= node, codes[:, row], self._sizes))
            before = self._log_joints(np.where(numbers < node, codes[:, row], self._sizes))
            is_class = node == self._class
            before[is_class] = np.logaddexp.reduce(before[is_class], axis=1, keepdims=True)
            before[np.isinf(before)] = 0  # an earlier term has ruled the class out
            scores[places[node], row] = after - before

    def _codes(self, cells: Floats) -> Ints:
        codes = np.zeros((len(self._columns), cells.shape[1]), np.int32)
        are_read = np.arange(len(codes)) != self._class
        codes[are_read] = cells[self._columns[are_read]]
        return codes

    def _broken_arcs(self, missing: Mask) -> Mask:
        """From a missing node to a known one, shape (arcs, rows). The class counts as known."""
        missing[self._class] = False
        return missing[self._parents] > missing[self._children]

    @cached_property
    def _other_sum(self) -> TermSum:
        return TermSum(self._schema, self._others, None)

    @cached_property
    def _flat(self) -> tuple[TableLayout, Floats]:
        """The tables without their places for missing values.

        Every one has the class, even an added one, so that all of a row's are in one tree.
        """
        scopes, tables = [], []
        for table in map(self._tables.__getitem__, self.places):
            known = (slice(-1) if name in self._numbers else -1 for name in table.attributes)
            tables.append(table.log_table[(*known, slice(None))])
            scopes.append([self._numbers[name] for name in table.scope if name in self._numbers])
        sizes = self._sizes.ravel().tolist()
        return TableLayout(sizes, scopes, range(len(sizes))), end_to_end(tables)

    def _log_joints(self, codes: Ints) -> Floats:
        layout, logs = self._flat
        trees = JunctionTrees(layout, codes, MOST_CELLS_SUMMED, self._class)
        if trees.too_wide.any():
            n_missing = int((codes[:, trees.too_wide.argmax()] == self._sizes[:, 0]).sum())
            raise TooManyGaps(
                Message(
                    "A row lacks {n_missing:,} values that depend on each other, and summing them "
                    "out would take over {most:,} cells. Fill some in or leave out such rows, or "
                    "fit with fewer bins, a lower max_parents or {method}.",
                    n_missing=n_missing,
                    most=MOST_CELLS_SUMMED,
                    method=Remedy("method", "tan"),
                )
            )
        return trees.log_joints(logs)


def _table_of(schema: Schema, node: str, counts: Sequence[Counts], alpha: float) -> Factor:
    """A node's table, the same for every class.

    Its parents are the other attributes of the last counts that end with it, if any do.
    """
    target = schema.class_column.name
    if node == target:
        return Factor((target,), np.zeros(len(schema.classes)), ())
    scope = (node, target)
    found = [each for each in counts if each.scope[-2:] == scope][-1:]
    found = found or [each.marginal(scope) for each in counts if node in each.scope]
    own = found[0] if found else Counts(scope, np.zeros(shape_of(schema, scope)))
    pooled = np.zeros_like(own.weights)
    pooled[..., :-1] = own.weights.sum(axis=-1, keepdims=True)
    return Smoothing(alpha).factor(Counts(own.scope, pooled), (*own.scope[:-2], target))
