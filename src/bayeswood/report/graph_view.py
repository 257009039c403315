"""Which attributes depend on which, laid out in layers."""

from collections import defaultdict
from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

import numpy as np

from bayeswood.base.options import Names
from bayeswood.models.factor_model import FactorModel
from bayeswood.report.labels import width_of

BOX_HEIGHT = 28
_MOST_NODES = 60


class Node(NamedTuple):
    """A box, by its centre."""

    label: str
    x: float
    y: float
    is_class: bool


class Graph(NamedTuple):
    """`arcs` are SVG paths. If `class_is_implied`, it is a parent of all and is not drawn."""

    nodes: list[Node]
    arcs: list[str]
    box_width: float
    width: float
    height: float
    class_is_implied: bool
    n_more: int


def graph_of(model: FactorModel, ranked: Sequence[str]) -> Graph | None:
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
        return _drawn(above, (target,), implied, len(nodes) - len(kept))
    except CycleError:
        return None


def _layers(above: dict[Names, list[Names]]) -> tuple[dict[Names, int], dict[Names, float]]:
    """Each node's layer, and its place along it. Under its lowest parent, a node forms a tree."""
    depth: dict[Names, int] = {}
    below: dict[Names | None, list[Names]] = defaultdict(list)
    for node in TopologicalSorter(above).static_order():
        lowest = max(above[node], key=depth.__getitem__, default=None)
        depth[node] = 0 if lowest is None else depth[lowest] + 1
        below[lowest].append(node)
    place: dict[Names, float] = {}
    layer = below[None]
    wanted = np.arange(len(layer), dtype=float)
    while layer:
        # As near to the wanted places as keeps the order and a step between neighbours.
        steps = np.arange(len(layer))
        pushed_on = np.maximum.accumulate(wanted - steps)
        pushed_back = np.minimum.accumulate((wanted - steps)[::-1])[::-1]
        place.update(zip(layer, ((pushed_on + pushed_back) / 2 + steps).tolist(), strict=True))
        wanted = np.array([place[node] for node in layer for _ in below[node]])
        layer = [child for node in layer for child in below[node]]
    least = min(place.values())
    return depth, {node: each - least for node, each in place.items()}


def _drawn(above: dict[Names, list[Names]], target: Names, implied: bool, n_more: int) -> Graph:
    depth, place = _layers(above)
    box = min(max(width_of(" × ".join(node)) for node in above), 170) + 18
    downward = (max(place.values()) + 1) * (box + 14) <= (max(depth.values()) + 1) * (box + 70)
    # Centres as complex numbers, so that one formula serves both directions.
    along, across = (68j, box + 14) if downward else (box + 70, 42j)
    corner = complex(box / 2 + 24, BOX_HEIGHT / 2 + 14)
    centre = {node: corner + depth[node] * along + place[node] * across for node in above}
    lead = 16j if downward else 16
    edge = BOX_HEIGHT / 2 * 1j if downward else box / 2

    def arc(parent: Names, child: Names) -> str:
        start, end = centre[parent] + edge, centre[child] - edge
        # An arc that skips layers bows, so as not to run behind the boxes in between.
        straight = depth[child] - depth[parent] > 1 and abs(place[child] - place[parent]) < 1
        bow = across * 0.75 if straight else 0
        bends = (start + lead + bow, end - lead + bow, end)
        return f"M{_point(start)} C{' '.join(map(_point, bends))}"

    return Graph(
        [Node(" × ".join(n), at.real, at.imag, n == target) for n, at in centre.items()],
        [arc(parent, child) for child in above for parent in dict.fromkeys(above[child])],
        box,
        max(at.real for at in centre.values()) + corner.real,
        max(at.imag for at in centre.values()) + corner.imag,
        implied,
        n_more,
    )


def _point(at: complex) -> str:
    return f"{at.real:.0f},{at.imag:.0f}"
