"""PC-stable (Colombo and Maathuis, 2014): an equivalence class from tests of independence."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import combinations
from typing import TypeAlias

from bayeswood.base.phrases import Message
from bayeswood.base.work import check_cancelled, parallel_map, progress
from bayeswood.networks.dag import Arc, arcs_of, members
from bayeswood.networks.structure.constraints import Constraints
from bayeswood.networks.structure.equivalence import Pattern

Given: TypeAlias = tuple[int, ...]
# The p-value of two nodes' independence, given others; None if the test cannot be made.
PValue: TypeAlias = Callable[[int, int, Given], float | None]


def pc_stable(
    p_value: PValue, constraints: Constraints, significance: float, max_given: int | None
) -> tuple[Pattern, list[Arc]]:
    """The pattern, and the edges that it leaves undirected because the tests disagree on them."""
    adjacent, separators = _skeleton(p_value, constraints, significance, max_given)
    pattern = Pattern([0] * len(adjacent), adjacent)
    for parent, child in arcs_of(constraints.required):
        pattern.orient(parent, child)
    for edge in pattern.edges:
        for parent, child in (edge, edge[::-1]):
            if not constraints.allowed[parent, child] and not pattern.orient(parent, child):
                # One way is forbidden, and the other closes a cycle.
                adjacent[parent] &= ~(1 << child)
                adjacent[child] &= ~(1 << parent)
                pattern = Pattern(pattern.parents, adjacent)

    @cache
    def best_separator(a: int, b: int) -> Given:
        """A collider is in no set that separates its ends. Of noisy tests, ask the surest."""
        most = len(separators[a, b][0]) + 1
        sizes = range(most + 1 if max_given is None else min(most, max_given) + 1)
        nearby = (given for size in sizes for given in _subsets(pattern.adjacent, a, b, size))
        return max([*separators[a, b], *nearby], key=lambda given: p_value(a, b, given) or 0)

    wanted = {
        (end, middle)
        for middle, around in enumerate(pattern.adjacent)
        for ends in combinations(members(around), 2)
        if ends in separators and middle not in best_separator(*ends)
        for end in ends
    }
    disputed = set()
    for parent, child in sorted(wanted):
        undecided = pattern.undirected[child] >> parent & 1
        if undecided and ((child, parent) in wanted or not pattern.orient(parent, child)):
            disputed.add((min(parent, child), max(parent, child)))
    return pattern, sorted(pattern.propagate(frozenset(disputed)))


def _skeleton(
    p_value: PValue, constraints: Constraints, significance: float, max_given: int | None
) -> tuple[list[int], dict[Arc, list[Given]]]:
    """Each node's neighbours, and all the smallest sets found to separate each other pair."""
    allowed, required = constraints.allowed, constraints.required
    adjacent = [0] * constraints.n_nodes
    edges = []
    for a, b in combinations(range(constraints.n_nodes), 2):
        if allowed[a, b] or allowed[b, a]:
            adjacent[a] |= 1 << b
            adjacent[b] |= 1 << a
            if not (required[a] >> b & 1 or required[b] >> a & 1):
                edges.append((a, b))

    def separating(size: int, part: list[Arc]) -> list[list[Given]]:
        found = []
        for a, b in part:
            check_cancelled()
            tested = ((given, p_value(a, b, given)) for given in _subsets(adjacent, a, b, size))
            found.append([given for given, p in tested if p is not None and p >= significance])
        advance(len(part))
        return found

    separators: dict[Arc, list[Given]] = {}
    size = 0
    while edges and (max_given is None or size <= max_given):
        parts = [edges[start : start + 64] for start in range(0, len(edges), 64)]
        with progress(Message("Testing, given {size}", size=size), len(edges)) as advance:
            results = parallel_map(partial(separating, size), parts, 1000 * len(edges))
        # Edges go only once the level is done, so the order of the columns does not matter.
        for (a, b), found in zip(edges, (each for part in results for each in part), strict=True):
            if found:
                separators[a, b] = found
                adjacent[a] ^= 1 << b
                adjacent[b] ^= 1 << a
        size += 1
        edges = [
            edge
            for edge in edges
            if edge not in separators and max(adjacent[end].bit_count() for end in edge) > size
        ]
    return adjacent, separators


def _subsets(adjacent: list[int], a: int, b: int, size: int) -> Iterator[Given]:
    """Each set of `size` other neighbours of `a`, or of `b`, once."""
    if not size:
        yield ()
        return
    yield from combinations(members(adjacent[a] & ~(1 << b)), size)
    for given in combinations(members(adjacent[b] & ~(1 << a)), size):
        if not all(adjacent[a] >> node & 1 for node in given):
            yield given
