"""What a search must respect: the user's arcs, an order of nodes, and limits on size."""

import math
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, TypeAlias, TypeVar

import numpy as np

from bayeswood.base.arrays import Indices, Mask
from bayeswood.base.messages import BayeswoodError, unknown
from bayeswood.base.options import AtLeastZero, Names, option
from bayeswood.base.phrases import Message, counted, listed
from bayeswood.base.shared_options import CellLimit, max_parents_option
from bayeswood.kernels.parent_limits import ParentLimits
from bayeswood.models.factors.junction import LARGEST_TABLE
from bayeswood.networks.arc_tables import ANY, arcs_in, is_table
from bayeswood.networks.dag import Arc, Graph, arcs_of, graph_of, members, refuse_cycle, set_of
from bayeswood.networks.structure.equivalence import pattern_of

T = TypeVar("T")
Arcs: TypeAlias = tuple[str | tuple[str, str], ...]

MOST_PARENTS = 30


@dataclass(frozen=True)
class ConstraintOptions(CellLimit):
    """What is known beforehand."""

    required: Arcs = option(
        (), "An arc that the network must have, such as 'smokes -> cough', or a table of arcs."
    )
    forbidden: Arcs = option(
        (), "An arc that it must not have, or a table of them; * is any node, as in '* -> age'."
    )
    tiers: tuple[str | Names, ...] = option(
        (), "The nodes of a tier, such as age,sex, causes first: no arc leads to an earlier tier."
    )
    order: Names = option((), "Nodes in order, causes first: no arc leads to an earlier one.")
    max_parents: AtLeastZero | None = max_parents_option(None)


def place_of(name: Any, places: Mapping[str, T]) -> T:
    """What `places` holds for the node that the user named."""
    if not isinstance(name, str) or name not in places:
        raise unknown(Message("node"), name, places)
    return places[name]


def ends_of(arcs: Any, nodes: Collection[str]) -> list[tuple[str, str]]:
    """The names in arcs that are pairs, tables or texts: 'a -> b', a chain, or a table's file."""
    if is_table(arcs):
        return arcs_in(arcs, nodes)
    pairs: list[tuple[str, str]] = []
    for arc in arcs if isinstance(arcs, Iterable) and not isinstance(arcs, str) else [arcs]:
        if isinstance(arc, str) and "->" not in arc:
            pairs += arcs_in(arc, nodes)
            continue
        ends = re.split(r"\s*->\s*", arc.strip()) if isinstance(arc, str) else arc
        if not isinstance(ends, tuple | list) or len(ends) < 2:
            raise BayeswoodError(
                "{arc!r} is not an arc. Write each arc as 'parent -> child', or in Python give a "
                "list of (parent, child) pairs.",
                arc=arc,
            )
        pairs += [(ends[step - 1], ends[step]) for step in range(1, len(ends))]
    return pairs


def numbered(arcs: Any, places: Mapping[str, int]) -> list[Arc]:
    """The user's arcs, by the numbers of their nodes."""
    return [(place_of(a, places), place_of(b, places)) for a, b in ends_of(arcs, places)]


def _tiers(tiers: Iterable[str | Names], places: Mapping[str, int]) -> list[list[int]]:
    """The nodes of each tier. `*` stands for all those that no tier names."""
    named = [_split(tier, places) if isinstance(tier, str) else tier for tier in tiers]
    seen: set[str] = set()
    for name in (name for tier in named for name in tier):
        if name in seen:
            raise BayeswoodError(
                "The tiers name {name!r} twice. Put each node in one tier.", name=name
            )
        seen.add(name)
    rest = [place for name, place in places.items() if name not in seen]
    return [
        [
            node
            for name in tier
            for node in (rest if name == ANY not in places else [place_of(name, places)])
        ]
        for tier in named
    ]


def _split(text: str, nodes: Collection[str]) -> Names:
    """The names between commas. A node's own name may hold commas."""
    pieces, names = text.split(","), []
    most = 1 + max(name.count(",") for name in nodes)
    while pieces:
        joined = [",".join(pieces[:end]).strip() for end in range(1, min(most, len(pieces)) + 1)]
        last = max((end for end, name in enumerate(joined) if name in nodes), default=0)
        names.append(joined[last])
        del pieces[: last + 1]
    return tuple(filter(None, names))


def families_from(arcs: Any, names: Names) -> list[Names]:
    """Each node's parents, in the order of the user's arcs, and then itself."""
    pairs = list(dict.fromkeys(numbered(arcs, {name: place for place, name in enumerate(names)})))
    refuse_cycle(graph_of(len(names), pairs), names)
    parents: list[list[str]] = [[] for _ in names]
    for parent, child in pairs:
        parents[child].append(names[parent])
    return [(*own, name) for own, name in zip(parents, names, strict=True)]


def check_table(node: str, parents: Sequence[str], sizes: Iterable[int], max_cells: int) -> None:
    """Refuse, before it is made, a table with axes of `sizes` that is over the limit."""
    if len(parents) > MOST_PARENTS:
        raise BayeswoodError(
            "Node {node!r} has {n:,} parents ({parents}), and the limit is {most}. Give it fewer.",
            node=node,
            n=len(parents),
            parents=listed(parents),
            most=MOST_PARENTS,
        )
    cells, limit = math.prod(sizes), min(max_cells, LARGEST_TABLE)
    if cells > limit:
        given = (
            Message(", given {parents},", parents=listed(parents, MOST_PARENTS)) if parents else ""
        )
        raise BayeswoodError(
            "The table of {node!r}{given} would have {cells:,} cells, and the limit is {limit:,}. "
            "Give it fewer parents or states, or raise max_cells.",
            node=node,
            given=given,
            cells=cells,
            limit=limit,
        )


class Constraints:
    """The options, by node number. `sizes` are the lengths of the nodes' axes in a table.

    The node `exempt`, a classifier's class, does not count towards `max_parents`.
    """

    def __init__(
        self, names: Names, sizes: Sequence[int], options: ConstraintOptions, exempt: int | None
    ) -> None:
        self.names, self.n_nodes = names, len(names)
        self.places = {name: place for place, name in enumerate(names)}
        self._sizes = np.array(sizes, np.intp)
        self._options, self._exempt = options, exempt
        self.required = graph_of(len(names), numbered(options.required, self.places))
        self.order = [place_of(name, self.places) for name in options.order]
        if len(set(self.order)) < len(self.order):
            raise BayeswoodError("The order names a node twice. Name each once.")
        self.allowed = ~np.eye(len(names), dtype=bool)  # by child, then parent
        for parent, child in ends_of(options.forbidden, self.places):
            self.allowed[self._matching(child), self._matching(parent)] = False
        for rank, node in enumerate(self.order):
            self.allowed[node, self.order[rank:]] = False
        self.tiers = [tier for tier in _tiers(options.tiers, self.places) if tier]
        earlier: list[int] = []
        for tier in self.tiers:
            self.allowed[np.ix_(earlier, tier)] = False
            earlier += tier
        self.check(self.required, Message("required"))
        self.limits = self.limits_within(True)
        self.ranks = np.arange(len(names))  # of parents whose new arcs tie, the lowest wins

    @property
    def named_tiers(self) -> tuple[Names, ...]:
        return tuple(tuple(self.names[node] for node in tier) for tier in self.tiers)

    @property
    def precedence(self) -> Graph:
        """For each node, those that the order, the tiers or a required arc put just before it."""
        before = list(self.required)
        for ranks in ([[node] for node in self.order], self.tiers):
            for earlier, later in pairwise(ranks):
                nodes = set_of(earlier)
                for node in later:
                    before[node] |= nodes
        return before

    def reversible(self, graph: Graph) -> list[Arc]:
        """The arcs that point the other way in some graph that fits as well and is allowed."""
        pattern = pattern_of(graph)
        loose = [(a, b) for a, b in arcs_of(graph) if pattern.undirected[a] >> b & 1]
        known = [(a, b) for a, b in loose if self.required[b] >> a & 1 or not self.allowed[a, b]]
        if known:
            for arc in known:
                pattern.orient(*arc)
            pattern.propagate()
        return [(a, b) for a, b in loose if pattern.undirected[a] >> b & 1]

    def _matching(self, name: str) -> int | slice:
        return slice(None) if name == ANY not in self.places else place_of(name, self.places)

    def _counted(self, parents: int) -> int:
        return (parents if self._exempt is None else parents & ~(1 << self._exempt)).bit_count()

    def check(self, graph: Graph, kind: str) -> None:
        """Refuse a graph of the user's that breaks a constraint."""
        names, most = self.names, self._options.max_parents
        refuse_cycle(graph, names, Message("The {kind} arcs", kind=kind))
        for parent, child in arcs_of(graph):
            if not self.allowed[child, parent]:
                ranked = [node for node in self.order if node in (parent, child)]
                fault = (
                    Message("against the order")
                    if ranked == [child, parent]
                    else Message("forbidden")
                )
                rank = {node: rank for rank, tier in enumerate(self.tiers) for node in tier}
                if rank.get(parent, -1) > rank.get(child, len(rank)):
                    fault = Message("against the tiers")
                raise BayeswoodError(
                    "The {kind} arc {parent} -> {child} is also {fault}. Drop one of the two.",
                    kind=kind,
                    parent=names[parent],
                    child=names[child],
                    fault=fault,
                )
        for child, parents in enumerate(graph):
            if most is not None and self._counted(parents) > most:
                raise BayeswoodError(
                    "The {kind} arcs give {node!r} {parents}, but max_parents is {most}. Raise "
                    "it, or drop an arc.",
                    kind=kind,
                    node=names[child],
                    parents=counted(self._counted(parents), "parent", "parents"),
                    most=most,
                )
            sizes = self._sizes[[*members(parents), child]].tolist()
            given = [names[parent] for parent in members(parents)]
            check_table(names[child], given, sizes, self._options.max_cells)

    def limits_within(self, mask: Mask | bool) -> ParentLimits:
        """The constraints as a kernel, with only the arcs of `mask`, by child and then parent."""
        required = np.zeros_like(self.allowed)
        for parent, child in arcs_of(self.required):
            required[child, parent] = True
        most = self._options.max_parents
        return ParentLimits(
            self.allowed & mask,
            required,
            self._sizes,
            min(self._options.max_cells, LARGEST_TABLE),
            MOST_PARENTS,
            MOST_PARENTS if most is None else most,
            -1 if self._exempt is None else self._exempt,
        )

    def candidates(self, child: int, parents: int) -> Indices:
        """The nodes that may join `parents`, cycles aside."""
        return self.limits.candidates(np.array([*members(parents), child], np.intp))
