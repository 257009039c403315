"""From a table and the user's options to a graph."""

from copy import copy
from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from bayeswood.base.arrays import Floats, Indices
from bayeswood.base.messages import BayeswoodError, warn
from bayeswood.base.options import AtLeastOne, AtLeastZero, Names, option
from bayeswood.base.phrases import Message, Remedy, counted
from bayeswood.base.shared_options import SignificanceOptions
from bayeswood.kernels.families import Rows
from bayeswood.kernels.family_scores import FamilyScores
from bayeswood.models.factors.junction import LARGEST_TABLE
from bayeswood.networks.dag import Arc, Graph, graph_of, members, with_ancestors
from bayeswood.networks.gaussian import Covariance
from bayeswood.networks.rows import CodedRows
from bayeswood.networks.structure import greedy
from bayeswood.networks.structure.completion import completed
from bayeswood.networks.structure.constraints import (
    Arcs,
    ConstraintOptions,
    Constraints,
    numbered,
    place_of,
)
from bayeswood.networks.structure.equivalence import Pattern
from bayeswood.networks.structure.family_scores import count_scores, gaussian_scores
from bayeswood.networks.structure.orders import order_search
from bayeswood.networks.structure.pc import PValues, pc_stable
from bayeswood.networks.structure.structural_em import structural_em
from bayeswood.schema.columns import Schema
from bayeswood.stats.independence import TestName, count_tests
from bayeswood.stats.scores import Score


@dataclass(frozen=True)
class GraphOptions(SignificanceOptions, ConstraintOptions, Score):
    """How a graph is found."""

    search: Literal["orders", "hill-climbing", "tabu", "b", "k2", "pc"] = option(
        "orders", "How the graph is found: orders, hill-climbing, tabu, b, k2 or pc."
    )
    start: Literal["empty", "naive-bayes"] | Arcs = option(
        "empty", "The graph that the search starts from: empty, naive-bayes, or your own."
    )
    restarts: AtLeastZero = option(20, "Times that the orders search shakes up its best order.")
    tabu_length: AtLeastOne = option(20, "Moves for which tabu search leaves a changed arc alone.")
    independence_test: TestName = option(
        "g2-adjusted", "The test of the pc search: g2 or chi2, with or without -adjusted."
    )
    max_given: AtLeastZero | None = option(None, "Most nodes that a test of pc is given.")

    def __post_init__(self) -> None:
        if self.search in ("k2", "pc") and self.start != "empty":
            raise BayeswoodError(
                "The {search} search has no starting graph. Give its arcs as required, or choose "
                "another search.",
                search=self.search,
            )
        if self.search == "pc" and self.max_parents is not None:
            raise BayeswoodError(
                "The pc search cannot limit parents. Leave out max_parents, or choose another "
                "search."
            )


class Structure(NamedTuple):
    """A graph over the `names`. PC also gives its `pattern` and `conflicts`.

    A search by score gives the arcs that are `reversible`.
    """

    graph: Graph
    names: Names
    pattern: Pattern | None = None
    conflicts: tuple[Arc, ...] = ()
    reversible: tuple[Arc, ...] = ()

    @property
    def families(self) -> list[Names]:
        return families_of(self.graph, self.names)


def families_of(graph: Graph, names: Names) -> list[Names]:
    """Each node's parents in table order, and then itself."""
    return [tuple(names[n] for n in (*members(up), node)) for node, up in enumerate(graph)]


class GraphSearch:
    """The user's search over the nodes of `schema`, ready for any rows.

    A classifier's tables also have places for missing values.
    """

    def __init__(
        self, schema: Schema, options: GraphOptions, target: str | None, classifier: bool = False
    ) -> None:
        # A column with no levels is a constant.
        sizes = [max(c.size, 1) + classifier if c.is_coded else 1 for c in schema.columns]
        exempt = schema.names.index(target) if classifier else None
        self.constraints = Constraints(schema.names, sizes, options, exempt)
        self._options, self._start = options, _start(self.constraints, options, target)

    def shuffled(self, rng: np.random.RandomState) -> "GraphSearch":
        """The same search, but that a tie between new arcs goes by a random order of the nodes."""
        search = copy(self)
        search.constraints = copy(self.constraints)
        search.constraints.ranks = np.argsort(rng.permutation(self.constraints.n_nodes))
        return search

    def of_rows(self, rows: CodedRows, seed: int, em: bool = False) -> Structure:
        """The structure of coded rows."""
        options, constraints = self._options, self.constraints
        rows = rows._replace(sizes=rows.sizes.clip(1))
        if options.search == "pc":
            return _by_tests(partial(_count_p_values, rows, options), constraints, options)
        if not (em and rows.missing.any()):
            return self.of_scores(count_scores(completed(rows, constraints, seed), options), seed)

        def again(filled: CodedRows, graph: Graph, in_full: bool) -> Graph:
            start = self._start if options.search == "b" else graph  # b cannot drop an arc
            restarts = options.restarts if in_full else 0
            return self._best(count_scores(filled, options), start, restarts, seed)

        graph = structural_em(
            rows, constraints, self._start, again, options, options.max_cells, seed
        )
        return self._structure(graph)

    def of_covariance(self, covariance: Covariance, seed: int) -> Structure:
        """The structure of numeric rows."""
        if self._options.search == "pc":
            return _by_tests(covariance.p_values, self.constraints, self._options)
        return self.of_scores(gaussian_scores(covariance, self._options), seed)

    def of_scores(self, scores: FamilyScores, seed: int) -> Structure:
        """The structure that any search but PC finds."""
        return self._structure(self._best(scores, self._start, self._options.restarts, seed))

    def _best(self, scores: FamilyScores, start: Graph, restarts: int, seed: int) -> Graph:
        constraints = self.constraints
        match self._options.search:
            case "k2":
                return greedy.k2(scores, constraints)
            case "b":
                return greedy.algorithm_b(scores, constraints, start)
            case "hill-climbing":
                return greedy.hill_climb(scores, constraints, start)
            case "tabu":
                return greedy.tabu(scores, constraints, start, self._options.tabu_length)
        return order_search(scores, constraints, start, restarts, seed)

    def _structure(self, graph: Graph) -> Structure:
        reversible = tuple(self.constraints.reversible(graph))
        return Structure(graph, self.constraints.names, reversible=reversible)


def _start(constraints: Constraints, options: GraphOptions, target: str | None) -> Graph:
    graph = list(constraints.required)
    if options.start == "naive-bayes":
        if target is None:
            raise BayeswoodError(
                "A naive Bayes start needs a class. Name it, as in {target}.",
                target=Remedy("target", "class"),
            )
        root = place_of(target, constraints.places)
        above = with_ancestors(graph, 1 << root)
        for child, parents in enumerate(graph):
            if not above >> child & 1 and root in constraints.candidates(child, parents):
                graph[child] |= 1 << root
    elif options.start != "empty":
        given = graph_of(len(graph), numbered(options.start, constraints.places))
        graph = [a | b for a, b in zip(graph, given, strict=True)]
        constraints.check(graph, Message("starting"))
    return graph


def _count_p_values(rows: CodedRows, options: GraphOptions, scopes: Indices) -> Floats:
    fits = rows.sizes[scopes].prod(axis=1, dtype=float) <= min(options.max_cells, LARGEST_TABLE)
    p_values = np.full(len(scopes), np.nan)
    p_values[fits] = count_tests(Rows(*rows), rows.sizes, scopes[fits], options.independence_test)
    return p_values


def _by_tests(p_values: PValues, constraints: Constraints, options: GraphOptions) -> Structure:
    pattern, conflicts = pc_stable(p_values, constraints, options.significance, options.max_given)
    names = constraints.names
    if conflicts:
        edges = ", ".join(f"{names[a]} -- {names[b]}" for a, b in conflicts[:8])
        warn(
            "The tests disagree on the direction of {edge}, left undirected: {edges}{value}",
            edge=counted(len(conflicts), "edge", "edges"),
            edges=edges,
            value=", ..." if len(conflicts) > 8 else ".",
        )
    graph = pattern.extension()
    constraints.check(graph, Message("learnt"))
    return Structure(graph, names, pattern, tuple(conflicts))
