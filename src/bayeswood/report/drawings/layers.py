"""Where the nodes of a directed graph go: in layers, top down (Sugiyama, Tagawa and Toda, 1981).

An arc that skips layers gets a narrow slot of its own in each, so it never runs behind a node.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np

from bayeswood.report.drawings.canvas import PAGE_WIDTH

Arc: TypeAlias = tuple[str, str]
_Slot: TypeAlias = str | tuple[Arc, int]  # a node, or an arc's passage through a layer

_GAP, _PASSAGE = 12, 9
_SWEEPS = 8


class Placement(NamedTuple):
    """The `layer` and centre `x` of each node. `routes` has an arc's x in each layer it skips.

    The nodes of a layer are all of one tier, or of none.
    """

    layer: dict[str, int]
    x: dict[str, float]
    routes: dict[Arc, list[float]]


def layout(
    parents: Mapping[str, Sequence[str]],
    widths: Mapping[str, float],
    pages: float = 1,
    tiers: Sequence[Sequence[str]] = (),
) -> Placement:
    """Place nodes of these widths, so many `pages` across unless there are very many."""
    room = pages * max(PAGE_WIDTH, 9 * math.sqrt(sum(widths.values()) + _GAP * len(widths)))
    layer = _layers_in_tiers(parents, widths, room, tiers)
    rows: list[list[_Slot]] = [[] for _ in range(max(layer.values()) + 1)]
    above: dict[_Slot, list[_Slot]] = defaultdict(list)
    below: dict[_Slot, list[_Slot]] = defaultdict(list)
    passages: dict[Arc, list[_Slot]] = {}
    for node, given in parents.items():
        rows[layer[node]].append(node)
        for parent in given:
            passages[parent, node] = []
            for depth in range(layer[parent] + 1, layer[node]):
                rows[depth].append(((parent, node), depth))
                passages[parent, node].append(rows[depth][-1])
            for upper, lower in pairwise([parent, *passages[parent, node], node]):
                above[lower].append(upper)
                below[upper].append(lower)
    sizes = {s: widths[s] + _GAP if isinstance(s, str) else _PASSAGE for row in rows for s in row}
    x = _places(_ordered(rows, above, below), above, below, sizes, room)
    routes = {arc: [x[slot] for slot in slots] for arc, slots in passages.items()}
    return Placement(layer, {node: x[node] for node in parents}, routes)


def _layers_in_tiers(
    parents: Mapping[str, Sequence[str]],
    widths: Mapping[str, float],
    room: float,
    tiers: Sequence[Sequence[str]],
) -> dict[str, int]:
    """An unseen node stands between each tier and the next."""
    chained, sizes = {node: [*own] for node, own in parents.items()}, dict(widths)
    for number, (earlier, later) in enumerate(pairwise(tiers)):
        between = f"{max(parents)} {number}"  # it sorts after every name, so it is none of them
        chained[between], sizes[between] = [*earlier], 0
        for node in later:
            chained[node].append(between)
    try:
        depths = _layers(chained, sizes, room)
    except CycleError:  # a path leads back through a node of no tier
        depths = _layers(parents, widths, room)
    tier_of = {node: number for number, tier in enumerate(tiers) for node in tier}
    keys = {node: (depths[node], tier_of.get(node, -1)) for node in parents}
    ranks = {key: rank for rank, key in enumerate(sorted({*keys.values()}))}
    return {node: ranks[key] for node, key in keys.items()}


def _layers(
    parents: Mapping[str, Sequence[str]], widths: Mapping[str, float], room: float
) -> dict[str, int]:
    """Each node goes in the first layer below its parents that has room for it."""
    order = list(TopologicalSorter(parents).static_order())
    children: dict[str, list[str]] = {node: [] for node in order}
    for node in order:
        for parent in parents[node]:
            children[parent].append(node)
    height: dict[str, int] = {}
    for node in reversed(order):
        height[node] = max((height[child] + 1 for child in children[node]), default=0)
    layer: dict[str, int] = {}
    used: dict[int, float] = defaultdict(float)

    def settle(node: str, depth: int) -> None:
        layer[node] = depth
        used[depth] += widths[node] + _GAP

    def is_full(depth: int, node: str) -> bool:
        return used[depth] > 0 and used[depth] + widths[node] + _GAP > 0.85 * room

    for node in sorted(order, key=lambda node: -height[node]):  # long chains must not wait
        depth = max((layer[parent] + 1 for parent in parents[node]), default=0)
        while is_full(depth, node):
            depth += 1
        settle(node, depth)
    for node in reversed(order):  # moving down to its children shortens more arcs than it stretches
        if len(children[node]) > len(parents[node]):
            lowest = min(layer[child] for child in children[node]) - 1
            free = (d for d in range(lowest, layer[node], -1) if not is_full(d, node))
            used[layer[node]] -= widths[node] + _GAP
            settle(node, next(free, layer[node]))
    return layer


def _ordered(
    rows: list[list[_Slot]], above: Mapping[_Slot, list[_Slot]], below: Mapping[_Slot, list[_Slot]]
) -> list[list[_Slot]]:
    """Sort each layer by the mean place of its neighbours, down and up; keep the best order."""
    place = {slot: (k + 0.5) / len(row) for row in rows for k, slot in enumerate(row)}
    best, fewest = rows, math.inf
    for sweep in range(2 * _SWEEPS):
        near, step = (below, -1) if sweep % 2 else (above, 1)
        for row in rows[::step]:
            wanted = {slot: _mean(place, near[slot] or [slot]) for slot in row}
            row.sort(key=wanted.__getitem__)
            place.update((slot, (k + 0.5) / len(row)) for k, slot in enumerate(row))
        ends = ([(place[slot], place[to]) for slot in row for to in below[slot]] for row in rows)
        if (n_crossings := sum(map(_crossings, ends))) < fewest:
            best, fewest = [list(row) for row in rows], n_crossings
    return best


def _crossings(arcs: list[tuple[float, float]]) -> int:
    starts, ends = np.array(arcs).reshape(-1, 2).T
    return int(((starts[:, None] < starts) & (ends[:, None] > ends)).sum())


def _places(
    rows: list[list[_Slot]],
    above: Mapping[_Slot, list[_Slot]],
    below: Mapping[_Slot, list[_Slot]],
    sizes: Mapping[_Slot, float],
    room: float,
) -> dict[_Slot, float]:
    """Draw each slot towards its neighbours, as far as the order and the room allow."""
    room = max(room, *(sum(sizes[slot] for slot in row) for row in rows))
    x = dict.fromkeys(sizes, room / 2)
    for sweep in range(4 * _SWEEPS):
        for row in rows[:: -1 if sweep % 2 else 1]:
            wanted = [_mean(x, above[slot] + below[slot] or [slot]) for slot in row]
            x.update(zip(row, packed(wanted, [sizes[slot] for slot in row], room), strict=True))
    return x


def packed(wanted: Sequence[float], sizes: Sequence[float], room: float) -> list[float]:
    """The centres nearest to `wanted` at which things keep their order, apart, within the room."""
    tight = np.cumsum(sizes) - np.array(sizes) / 2
    shifts = np.clip(_rising((wanted - tight).tolist()), 0, room - sum(sizes))
    return list(tight + shifts)


def _rising(values: list[float]) -> list[float]:
    """The nearest sequence that never falls, by pooling adjacent violators."""
    pools: list[tuple[float, int]] = []
    for total in values:
        size = 1
        while pools and pools[-1][0] / pools[-1][1] > total / size:
            more, n_more = pools.pop()
            total, size = total + more, size + n_more
        pools.append((total, size))
    return [total / size for total, size in pools for _ in range(size)]


def _mean(values: Mapping[_Slot, float], slots: Sequence[_Slot]) -> float:
    return sum(values[slot] for slot in slots) / len(slots)
