"""Which attributes of a classifier depend on which."""

from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from bayeswood.base.options import Names
from bayeswood.models.factors.factor_model import FactorModel

_MOST_NODES = 60


class DependenceGraph(NamedTuple):
    """If `class_is_implied`, it is a parent of all and is not among the nodes."""

    parents: dict[str, list[str]]
    class_is_implied: bool
    n_more: int


def graph_of(model: FactorModel, ranked: Sequence[str]) -> DependenceGraph | None:
    """The first member's graph; None if it is naive. A large one keeps the first of `ranked`."""
    target = model.schema.class_column.name
    parents: dict[Names, Names] = {}
    for term in model.members[0]:
        if term.given is None:
            return None
        outcome = tuple(name for name in term.scope if name not in term.given)
        if len(outcome) > 1 and target in outcome:  # P(x, class) is P(class) P(x | class)
            parents[(target,)], parents[outcome[:-1]] = (), (target,)
        else:
            parents[outcome] = term.given
    implied = all(target in given for node, given in parents.items() if node != (target,))
    if implied := implied and not parents.get((target,)):
        parents.pop((target,), None)
    node_of = {name: node for node in parents for name in node}
    for name in model.schema.places.keys() & {n for given in parents.values() for n in given}:
        node_of.setdefault(name, (name,))
    nodes = list(dict.fromkeys(node_of[name] for name in (target, *ranked) if name in node_of))
    kept = nodes[:_MOST_NODES]
    above = {
        node: [node_of[name] for name in parents.get(node, ()) if node_of.get(name) in kept]
        for node in kept
    }
    if not any(above.values()) and all(len(node) == 1 for node in kept):
        return None
    try:
        TopologicalSorter(above).prepare()
    except CycleError:
        return None
    label = {node: " × ".join(model.schema[name].shown for name in node) for node in above}
    named = {label[node]: [label[p] for p in dict.fromkeys(given)] for node, given in above.items()}
    return DependenceGraph(named, implied, len(nodes) - len(kept))
