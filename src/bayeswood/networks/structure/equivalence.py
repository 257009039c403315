"""Graphs that state the same independences, drawn as one graph with some edges undirected."""

from dataclasses import dataclass

from bayeswood.kernels.meek_rules import compelled
from bayeswood.networks.dag import Arc, Graph, arcs_of, children_of, members, with_ancestors


@dataclass
class Pattern:
    """For each node, its parents and the nodes joined to it by an undirected edge."""

    parents: Graph
    undirected: list[int]

    def __post_init__(self) -> None:
        self.adjacent = [
            a | b | c
            for a, b, c in zip(
                self.parents, children_of(self.parents), self.undirected, strict=True
            )
        ]

    @property
    def edges(self) -> list[Arc]:
        """Each undirected edge once."""
        return sorted((a, b) for a, b in arcs_of(self.undirected) if a < b)

    def orient(self, parent: int, child: int) -> bool:
        """Direct an undirected edge, unless that closes a cycle. Returns whether it was done."""
        if with_ancestors(self.parents, 1 << parent) >> child & 1:
            return False
        self.undirected[parent] &= ~(1 << child)
        self.undirected[child] &= ~(1 << parent)
        self.parents[child] |= 1 << parent
        return True

    def propagate(self, disputed: frozenset[Arc] = frozenset()) -> set[Arc]:
        """Direct every edge that Meek's rules decide, but for the `disputed` ones.

        Returns those, and the edges that the rules direct both ways or into a cycle.
        """
        conflicts = set(disputed)
        while True:
            arcs = set(compelled(self.parents, self.undirected))
            edges = sorted({(a, b) if a < b else (b, a) for a, b in arcs} - conflicts)
            if not edges:
                return conflicts
            for a, b in edges:
                arc = (a, b) if (a, b) in arcs else (b, a)
                if arc[::-1] in arcs or not self.orient(*arc):
                    conflicts.add((a, b))

    def extension(self) -> Graph:
        """An acyclic graph with these arcs and edges, and no new collider if that can be had.

        Dor and Tarsi (1992): take away a node that may be a sink, again and again.
        """
        graph, children = list(self.parents), children_of(self.parents)
        left = (1 << len(graph)) - 1

        def new_colliders(node: int) -> int:
            around = self.adjacent[node] & left
            return sum(
                (around & ~self.adjacent[other]).bit_count() - 1
                for other in members(self.undirected[node] & left)
            )

        while left:
            sinks = [node for node in reversed(members(left)) if not children[node] & left]
            sink = next((n for n in sinks if not new_colliders(n)), None)
            sink = min(sinks, key=new_colliders) if sink is None else sink
            left ^= 1 << sink
            graph[sink] |= self.undirected[sink] & left
        return graph


def pattern_of(graph: Graph) -> Pattern:
    """The graph's equivalence class: an arc stays directed if every member has it."""
    skeleton = [up | down for up, down in zip(graph, children_of(graph), strict=True)]
    pattern = Pattern([0] * len(graph), skeleton)
    for parent, child in arcs_of(graph):
        if graph[child] & ~pattern.adjacent[parent] & ~(1 << parent):
            pattern.orient(parent, child)
    pattern.propagate()
    return pattern
