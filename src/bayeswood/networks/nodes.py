"""What every kind of network has: named nodes and their parents."""

from collections.abc import Sequence
from functools import cached_property

from bayeswood.base.options import Names
from bayeswood.networks.dag import Graph, members, parents_first, refuse_cycle, set_of
from bayeswood.schema.columns import Saved, Schema


class Nodes(Saved, frozen=True, eq=False, tag_field="kind"):
    """A network's nodes are the columns of its schema."""

    schema: Schema

    @property
    def families(self) -> Sequence[Names]:
        """For each node, its parents and then itself."""
        raise NotImplementedError

    def check_graph(self) -> None:
        """Refuse families that do not make one acyclic graph over the nodes."""
        if self.schema.target is not None or not self.names:
            raise ValueError("a network has some nodes, and no target")
        if [family[-1:] for family in self.families] != [(name,) for name in self.names]:
            raise ValueError("there is not one table for each node, in order")
        for family in self.families:
            if len(set(family)) < len(family) or not self.places.keys() >= set(family):
                raise ValueError(f"the parents of {family[-1]!r} are not other nodes, once each")
        refuse_cycle(self.graph, self.names)

    @property
    def names(self) -> Names:
        return self.schema.names

    @property
    def places(self) -> dict[str, int]:
        return self.schema.places

    @cached_property
    def graph(self) -> Graph:
        return [set_of(self.places[name] for name in family[:-1]) for family in self.families]

    @cached_property
    def order(self) -> list[int]:
        """Each node after its parents."""
        return parents_first(self.graph)

    def named(self, nodes: int) -> list[str]:
        """The names of a set of nodes, in table order."""
        return [self.names[node] for node in members(nodes)]
