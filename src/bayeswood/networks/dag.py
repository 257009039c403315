"""Directed graphs. A set of nodes is an integer with a bit for each; a graph lists parent sets."""

import heapq
from collections.abc import Iterable, Sequence
from typing import TypeAlias

from bayeswood.base.messages import BayeswoodError
from bayeswood.base.phrases import Message

Graph: TypeAlias = list[int]
Arc: TypeAlias = tuple[int, int]


def members(nodes: int) -> list[int]:
    """The nodes of a set, in rising order."""
    found = []
    while nodes:
        lowest = nodes & -nodes
        found.append(lowest.bit_length() - 1)
        nodes ^= lowest
    return found


def set_of(nodes: Iterable[int]) -> int:
    """The set that holds these nodes."""
    return sum(1 << node for node in set(nodes))


def graph_of(n_nodes: int, arcs: Iterable[Arc]) -> Graph:
    """The graph with these (parent, child) arcs."""
    graph = [0] * n_nodes
    for parent, child in arcs:
        graph[child] |= 1 << parent
    return graph


def arcs_of(graph: Graph) -> list[Arc]:
    """Every (parent, child), by child and then by parent."""
    return [(parent, child) for child, parents in enumerate(graph) for parent in members(parents)]


def children_of(graph: Graph) -> Graph:
    """The graph with every arc turned round, which lists each node's children."""
    return graph_of(len(graph), ((child, parent) for parent, child in arcs_of(graph)))


def parents_first(graph: Graph) -> list[int]:
    """The nodes, each after its parents and otherwise lowest first, as far as cycles allow."""
    children = children_of(graph)
    waiting = [parents.bit_count() for parents in graph]
    ready = [node for node, parents in enumerate(graph) if not parents]
    order = []
    while ready:
        order.append(heapq.heappop(ready))
        for child in members(children[order[-1]]):
            waiting[child] -= 1
            if not waiting[child]:
                heapq.heappush(ready, child)
    return order


def cycle_in(graph: Graph) -> list[int]:
    """The nodes along one cycle, with the first repeated at the end; empty if there is none."""
    stuck = (1 << len(graph)) - 1 - set_of(parents_first(graph))
    if not stuck:
        return []
    path: dict[int, int] = {}
    node = members(stuck)[0]
    while node not in path:
        path[node] = len(path)
        node = members(graph[node] & stuck)[0]
    return [node, *reversed(list(path)[path[node] :])]


_ARCS = Message("The arcs")


def refuse_cycle(graph: Graph, names: Sequence[str], what: str = _ARCS) -> None:
    """Raise the error that shows a cycle, if there is one."""
    if cycle := cycle_in(graph):
        path = " -> ".join(names[node] for node in cycle)
        raise BayeswoodError(
            "{what} form a cycle: {path}. Remove or reverse one of them.", what=what, path=path
        )


def with_ancestors(graph: Graph, nodes: int) -> int:
    """The nodes and all their ancestors."""
    new = nodes
    while new:
        node = new.bit_length() - 1
        new = (new ^ (1 << node)) | (graph[node] & ~nodes)
        nodes |= new
    return nodes


def markov_blanket(graph: Graph, node: int) -> int:
    """The node's parents, its children and their other parents."""
    blanket = graph[node]
    for child, parents in enumerate(graph):
        if parents >> node & 1:
            blanket |= parents | 1 << child
    return blanket & ~(1 << node)


def d_separated(graph: Graph, these: int, those: int, given: int) -> bool:
    """Whether `given` separates the two sets in the moral graph of all their ancestors."""
    neighbours = [0] * len(graph)
    for node in members(with_ancestors(graph, these | those | given)):
        family = (graph[node] | 1 << node) & ~given
        for member in members(family):
            neighbours[member] |= family
    return not with_ancestors(neighbours, these & ~given) & those
