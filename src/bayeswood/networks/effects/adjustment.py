"""What to adjust for, by Pearl's back-door criterion."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from bayeswood.base.messages import BayeswoodError
from bayeswood.base.phrases import Remedy, listed
from bayeswood.networks.dag import (
    Arc,
    Graph,
    children_of,
    d_separated,
    graph_of,
    members,
    set_of,
    with_ancestors,
)


class Adjustment(NamedTuple):
    """`earlier` are all the measured nodes that the exposure does not cause.

    `doubts` are arcs of unknown direction on which the set depends.
    """

    nodes: list[str]
    earlier: list[str]
    doubts: list[tuple[str, str]]


def back_door(
    graph: Graph,
    names: Sequence[str],
    exposure: int,
    outcome: int,
    measured: Collection[str],
    unsettled: Iterable[Arc] = (),
) -> Adjustment:
    """Every measured cause of the exposure or of the outcome that the exposure does not cause.

    If any set closes the back doors, this one does (van der Zander and others, 2014). A smaller one
    would trust the search that dropped a weak arc.
    """
    ends, known = 1 << exposure | 1 << outcome, set_of(names.index(each) for each in measured)
    earlier = ~with_ancestors(children_of(graph), 1 << exposure) & ~ends
    causes = with_ancestors(graph, ends) & earlier
    named = {"exposure": names[exposure], "outcome": names[outcome]}
    if with_ancestors(graph, 1 << exposure) >> outcome & 1:
        raise BayeswoodError(
            "In this graph {outcome!r} is a cause of {exposure!r}, so it allows no adjustment. If "
            "the exposure came first, learn the graph with tiers, or name the columns to adjust "
            "for, as in {adjust}.",
            adjust=Remedy("adjust", "age"),
            **named,
        )
    cut = [parents & ~(1 << exposure) for parents in graph]
    if not d_separated(cut, 1 << exposure, 1 << outcome, causes & known):
        raise BayeswoodError(
            "This graph allows no adjustment: {exposure!r} and {outcome!r} have a common cause "
            "that the table's columns cannot make up for. It lacks {lacking}.",
            lacking=listed(names[node] for node in members(causes & ~known)),
            **named,
        )
    doubts = _doubts(graph, exposure, outcome, list(unsettled))
    return Adjustment(
        [names[node] for node in members(causes & known)],
        [names[node] for node in members(earlier & known)],
        [(names[parent], names[child]) for parent, child in doubts],
    )


def _doubts(graph: Graph, exposure: int, outcome: int, unsettled: list[Arc]) -> list[Arc]:
    """Those on a path that may lead from the exposure to the outcome or to one of its causes."""
    reversed_arcs = graph_of(len(graph), ((child, parent) for parent, child in unsettled))
    may_cause = [up | back for up, back in zip(graph, reversed_arcs, strict=True)]
    may_cause[exposure] = 0
    later = with_ancestors(children_of(may_cause), 1 << exposure)
    certain = with_ancestors(children_of(graph), 1 << exposure)
    on_path = later & with_ancestors(may_cause, 1 << outcome)
    causes = with_ancestors(graph, 1 << exposure | 1 << outcome) & ~certain

    def matters(parent: int, child: int) -> bool:
        if parent == exposure:  # turned round, it would make a confounder
            return bool(on_path >> child & 1)
        # Turned round, it would make an effect of the exposure of what is adjusted for.
        return bool(later >> child & 1 and causes >> parent & 1 and on_path >> parent & 1)

    return [arc for arc in unsettled if matters(*arc)]
