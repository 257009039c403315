"""PC-stable (Colombo and Maathuis, 2014): an equivalence class from tests of independence."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, combinations, groupby, islice
from typing import TypeAlias

import numpy as np

from bayeswood.base.arrays import Floats, Indices
from bayeswood.base.phrases import Message
from bayeswood.base.work import check_cancelled, parallel_map, progress
from bayeswood.networks.dag import Arc, arcs_of, members
from bayeswood.networks.structure.constraints import Constraints
from bayeswood.networks.structure.equivalence import Pattern

Given: TypeAlias = tuple[int, ...]
Test: TypeAlias = tuple[int, ...]  # the nodes that are given, and then the two that are tested
# The p-value of each test, all of one length; NaN for any that cannot be made.
PValues: TypeAlias = Callable[[Indices], Floats]

_TESTS_AT_ONCE = 1024


def pc_stable(
    p_values: PValues, constraints: Constraints, significance: float, max_given: int | None
) -> tuple[Pattern, list[Arc]]:
    """The pattern, and the edges that it leaves undirected because the tests disagree on them."""
    adjacent, separators = _skeleton(p_values, constraints, significance, max_given)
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

    middles: dict[Arc, list[int]] = {}
    for middle, around in enumerate(pattern.adjacent):
        for ends in combinations(members(around), 2):
            if ends in separators:
                middles.setdefault(ends, []).append(middle)
    known = {ends: separators[ends] for ends in middles}
    surest = _surest_separators(p_values, known, pattern.adjacent, max_given)
    # A collider is in no set that separates its ends.
    wanted = {
        (end, middle)
        for ends, between in middles.items()
        for middle in between
        if middle not in surest[ends]
        for end in ends
    }
    disputed = set()
    for parent, child in sorted(wanted):
        undecided = pattern.undirected[child] >> parent & 1
        if undecided and ((child, parent) in wanted or not pattern.orient(parent, child)):
            disputed.add((min(parent, child), max(parent, child)))
    return pattern, sorted(pattern.propagate(frozenset(disputed)))


def _surest_separators(
    p_values: PValues, known: dict[Arc, list[Given]], adjacent: list[int], max_given: int | None
) -> dict[Arc, Given]:
    """Tests are noisy, so try each pair's `known` sets, and nearby ones of up to a node more."""
    most = {ends: len(sets[0]) + 1 for ends, sets in known.items()}
    largest = max(most.values(), default=0)
    sizes = range(1 + (largest if max_given is None else min(largest, max_given)))
    tests = chain(
        (given + ends for ends in sorted(known, key=most.__getitem__) for given in known[ends]),
        (
            given + ends
            for size in sizes
            for ends in known
            if size <= most[ends]
            for given in _subsets(adjacent, *ends, size)
        ),
    )
    surest: dict[Test, tuple[float, Given]] = {}
    for test, p in _tested(p_values, tests, 0.0):
        if test[-2:] not in surest or p > surest[test[-2:]][0]:
            surest[test[-2:]] = p, test[:-2]
    return {ends: surest[ends][1] for ends in known}


def _tested(p_values: PValues, tests: Iterable[Test], least: float) -> Iterator[tuple[Test, float]]:
    """The tests whose p-value is at least `least`. Many are made at once, without the GIL."""
    for length, alike in groupby(tests, len):
        while batch := list(islice(alike, _TESTS_AT_ONCE)):
            check_cancelled()
            found = p_values(np.fromiter(chain.from_iterable(batch), np.intp).reshape(-1, length))
            for place in np.flatnonzero(found >= least).tolist():
                yield batch[place], found[place]


def _skeleton(
    p_values: PValues, constraints: Constraints, significance: float, max_given: int | None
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

    def separating(size: int, part: list[Arc]) -> list[Test]:
        tests = (given + ends for ends in part for given in _subsets(adjacent, *ends, size))
        found = [test for test, _ in _tested(p_values, tests, significance)]
        advance(len(part))
        return found

    separators: dict[Arc, list[Given]] = {}
    size = 0
    while edges and (max_given is None or size <= max_given):
        parts = [edges[start : start + 64] for start in range(0, len(edges), 64)]
        with progress(Message("Testing, given {size}", size=size), len(edges)) as advance:
            results = parallel_map(partial(separating, size), parts, 1000 * len(edges))
        # Edges go only once the level is done, so the order of the columns does not matter.
        for *given, a, b in chain.from_iterable(results):
            separators.setdefault((a, b), []).append(tuple(given))
            adjacent[a] &= ~(1 << b)
            adjacent[b] &= ~(1 << a)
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
