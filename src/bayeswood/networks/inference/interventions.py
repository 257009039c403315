"""Setting nodes from outside (Pearl's do-operator), and which directions its answers rest on."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

from msgspec.structs import replace

from bayeswood.base.messages import warn
from bayeswood.base.phrases import Message, Remedy, alternatives
from bayeswood.networks.dag import (
    children_of,
    d_separated,
    graph_of,
    members,
    set_of,
    with_ancestors,
)
from bayeswood.networks.files.native import Pairs, Stored

ASSUMPTION = Message(
    "do() assumes that each arc points from cause to effect, and that no cause of two or more "
    "nodes is missing from the network."
)
_MOST_LISTED = 6


class Answer(NamedTuple):
    """What was `found`, and for each set node, those asked about to which it has `no_path`."""

    found: Any
    no_path: dict[str, list[str]]

    @property
    def statements(self) -> list[Message]:
        return [
            Message(
                "No directed path leads from {node} to {targets}, so in this graph the effect is 0 "
                "by construction.",
                node=node,
                targets=alternatives(targets),
            )
            for node, targets in self.no_path.items()
        ]


class Intervention(NamedTuple):
    """A network as it was, and the state's code or the number that each set node was given."""

    before: Stored
    values: Mapping[str, Any]

    def after(self) -> Stored:
        """The network in which each set node has no parents, and only its one value."""
        before = self.before

        def kept(arcs: Iterable[Any]) -> Any:
            return tuple(arc for arc in arcs if arc[1] not in self.values)

        return replace(
            before,
            network=before.network.fixing(self.values),
            undirected=before.undirected and kept(before.undirected),
            conflicts=kept(before.conflicts),
            strengths=kept(before.strengths),
            reversible=kept(before.reversible),
        )

    def doubts(self, targets: Iterable[str], observed: Collection[str]) -> Pairs:
        """The arcs of unknown direction that the targets' answer, given `observed`, may rest on.

        The answer is the same in every graph that fits as well, unless a path that may be causal
        leaves a set node by such an arc (Perković, 2020). A set node that might as well have been
        observed is treated so (rule 2 of the do-calculus).
        """
        network, unknown = self.before.network, self.before.of_unknown_direction
        places, graph = network.places, network.graph
        done = set_of(places[name] for name in self.values)
        given = set_of(places[name] for name in observed) & ~done
        asked = set_of(places[name] for name in targets) & ~done & ~given
        loose = graph_of(len(graph), ((places[a], places[b]) for a, b in unknown))
        edges = [up | down for up, down in zip(loose, children_of(loose), strict=True)]

        def exits(node: int) -> int:
            """The neighbours by an undirected edge through which `node` may act on the answer."""
            barred = done | graph[node] & ~edges[node]
            may_cause = [(up | edge) & ~barred for up, edge in zip(graph, edges, strict=True)]
            return edges[node] & with_ancestors(may_cause, (asked | given) & ~barred)

        def is_as_if_seen(node: int) -> bool:
            others = done & ~(1 << node)
            cut = [
                0 if others >> child & 1 else up & ~(1 << node & ~edges[child])
                for child, up in enumerate(graph)
            ]
            return d_separated(cut, 1 << node, asked, others | given)

        while asked:
            open_ends = {node: ends for node in members(done) if (ends := exits(node))}
            seen = next(filter(is_as_if_seen, open_ends), None)
            if seen is None:
                return tuple(
                    (a, b)
                    for a, b in unknown
                    if any(
                        open_ends.get(places[x], 0) >> places[y] & 1 for x, y in [(a, b), (b, a)]
                    )
                )
            done, given = done & ~(1 << seen), given | 1 << seen
        return ()

    def unreached(self, targets: Collection[str], observed: Iterable[str]) -> dict[str, list[str]]:
        """For each set node, the targets whose answer the graph does not let it change."""
        after = self.after().network
        places, children, found = after.places, children_of(after.graph), {}
        seen = set_of(places[name] for name in observed if name not in self.values)
        for name in self.values:
            reached = with_ancestors(children, 1 << places[name])
            beyond = [t for t in targets if t not in self.values and not reached >> places[t] & 1]
            if beyond and not reached & seen:
                found[name] = beyond
        return found

    def warn_of_doubts(self, targets: Iterable[str], observed: Collection[str]) -> None:
        if not (doubts := self.doubts(targets, observed)):
            return
        arcs = [f"{a} -> {b}" for a, b in doubts]
        shown = ", ".join(arcs[:_MOST_LISTED]) + (", ..." if len(arcs) > _MOST_LISTED else "")
        warn(
            "This answer rests on the direction of {shown}, which the data could not tell. If you "
            "know it, learn again with tiers or with {required} (or its reverse).",
            shown=shown,
            required=Remedy("required", arcs[0]),
        )
