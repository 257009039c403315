"""Exact inference by variable elimination, in logarithms."""

import heapq
import math
from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeAlias

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.base.messages import BayeswoodError
from bayeswood.base.options import Names
from bayeswood.base.phrases import Message, Remedy, listed
from bayeswood.models.factors.factor import Factor, product
from bayeswood.networks.discrete import Discrete, Evidence, observed

Neighbours: TypeAlias = dict[str, set[str]]

_WORTH_A_BETTER_ORDER = 20_000  # cells; below this, planning takes longer than it saves


class TooWide(BayeswoodError):
    """Exact inference would pass the limit on a table."""


class _Step(NamedTuple):
    """Taking `node` out leaves a table over `rest`, after a walk over so many `cells`."""

    node: str
    rest: Names
    cells: int


class Impossible(BayeswoodError):
    """The evidence has probability 0."""


def impossible() -> Impossible:
    return Impossible(
        Message(
            "The evidence is impossible: the network gives it probability 0. Check its states, or "
            "fit the tables with an alpha above 0."
        )
    )


def check_joint(network: Discrete, targets: Names, max_cells: int) -> None:
    """Refuse a joint table that is over the limit."""
    shape = [network.sizes[name] for name in targets]
    if math.prod(shape) > max_cells or len(targets) > 32:
        raise BayeswoodError(
            "The joint table of {targets} would have {cells:,} cells, and the limit is "
            "{max_cells:,}. Ask about fewer nodes at a time.",
            targets=listed(targets),
            cells=math.prod(shape),
            max_cells=max_cells,
        )


def joint(network: Discrete, targets: Names, evidence: Evidence, max_cells: int) -> Floats:
    """The posterior of the targets, with one axis for each."""
    known = _known(network, evidence)
    free = tuple(name for name in targets if name not in known)
    factors = _factors(network, _ancestors(network, [*targets, *evidence]), evidence)
    linked = _linked(factors, free)
    may_rule_out = (n for n in factors if network.has_zero[n] or (n in evidence and n not in known))
    if any(node not in linked for node in may_rule_out):
        # The rest has no bearing on the answer, unless it makes the evidence impossible.
        rest = [factor for node, factor in factors.items() if node not in linked]
        try:
            if _sum_out(network, rest, (), max_cells) == -np.inf:
                raise impossible()
        except TooWide:
            pass
    table = _normalised(_sum_out(network, [factors[node] for node in linked], free, max_cells))
    if len(free) == len(targets):
        return table
    result = np.zeros([network.sizes[name] for name in targets])
    result[tuple(known.get(name, slice(None)) for name in targets)] = table
    return result


def log_evidence(network: Discrete, evidence: Evidence, max_cells: int) -> float:
    """The logarithm of the probability of the evidence."""
    factors = _factors(network, _ancestors(network, evidence), evidence)
    most = sum(float(each.max()) for each in evidence.values() if isinstance(each, np.ndarray))
    return min(float(_sum_out(network, list(factors.values()), (), max_cells)), float(most))


def marginals(
    network: Discrete, targets: Names, evidence: Evidence, max_cells: int
) -> list[Floats]:
    """The posterior of each target, from one pass up the tree of eliminations and one down."""
    known = _known(network, evidence)
    factors = list(_factors(network, _ancestors(network, [*targets, *evidence]), evidence).values())
    try:
        steps = _plan(network, factors, (), max_cells)
    except TooWide:  # one target needs less of the network than all do
        return [joint(network, (name,), evidence, max_cells) for name in targets]
    buckets, messages = _eliminate(factors, steps)
    if product(buckets[-1], ()).log_table == -np.inf:
        raise impossible()
    senders = {id(message): place for place, message in enumerate(messages)}
    found = {name: np.eye(1, network.sizes[name], code)[0] for name, code in known.items()}
    for step, bucket in zip(steps[::-1], buckets[-2::-1], strict=True):
        belief = [product(bucket, (*step.rest, step.node))]
        found[step.node] = _normalised(product(belief, (step.node,)).log_table)
        for message in bucket:
            if id(message) in senders:
                # Where the message is 0 so is the belief, and 0 / 0 counts as 0.
                down = product(belief, message.scope).log_table
                np.subtract(down, message.log_table, out=down, where=down > -np.inf)
                buckets[senders[id(message)]].append(Factor(message.scope, down))
    return [found[name] for name in targets]


def most_probable(network: Discrete, evidence: Evidence, max_cells: int) -> dict[str, int]:
    """The likeliest states of all nodes together. At a tie, a node takes its first state."""
    states = _known(network, evidence)
    factors = list(_factors(network, network.names, evidence).values())
    steps = _plan(network, factors, (), max_cells, can_sample=False)
    buckets, _ = _eliminate(factors, steps, maximise=True)
    if product(buckets[-1], ()).log_table == -np.inf:
        raise impossible()
    for step, bucket in zip(steps[::-1], buckets[-2::-1], strict=True):
        line = product([factor.observing(states) for factor in bucket], (step.node,))
        states[step.node] = int(line.log_table.argmax())
    return states


def cliques(network: Discrete, max_cells: int) -> list[Names] | None:
    """The cliques of a junction tree, or None if they have over `max_cells` in all.

    They come in order of elimination, and each ends with the node that it sums out.
    """
    try:
        steps = _plan(network, list(network.factors), (), max_cells)
    except TooWide:
        return None
    fits = sum(step.cells for step in steps) <= max_cells
    return [(*step.rest, step.node) for step in steps] if fits else None


def _known(network: Discrete, evidence: Evidence) -> dict[str, int]:
    """A node of one state is as good as observed."""
    return {**network.constants, **observed(evidence)}


def _ancestors(network: Discrete, names: Iterable[str]) -> list[str]:
    """The nodes and their ancestors, in table order. All other tables sum to 1."""
    places, families = network.places, network.families
    found = set(names)
    waiting = list(found)
    while waiting:
        for name in families[places[waiting.pop()]]:
            if name not in found:
                found.add(name)
                waiting.append(name)
    return sorted(found, key=places.__getitem__)


def _factors(network: Discrete, nodes: Iterable[str], evidence: Evidence) -> dict[str, Factor]:
    """Each node's table, times its likelihoods if it has any, at the states that are known."""
    known, factors = _known(network, evidence), {}
    for node in nodes:
        factor = network.factors[network.places[node]]
        if isinstance(log_likelihoods := evidence.get(node), np.ndarray):
            factor = Factor(factor.scope, factor.log_table + log_likelihoods)
        factors[node] = factor.observing(known)
    return factors


def _linked(factors: dict[str, Factor], targets: Names) -> dict[str, None]:
    """The nodes whose factors reach a target through unobserved nodes."""
    holders: dict[str, list[str]] = {}
    for node, factor in factors.items():
        for name in factor.scope:
            holders.setdefault(name, []).append(node)
    linked: dict[str, None] = {}
    waiting = list(targets)
    while waiting:
        for node in holders.pop(waiting.pop(), ()):
            if node not in linked:
                linked[node] = None
                waiting += factors[node].scope
    return linked


def _normalised(log_table: Floats) -> Floats:
    top = log_table.max()
    if top == -np.inf:
        raise impossible()
    table = np.exp(log_table - top)
    return table / table.sum()


def _sum_out(network: Discrete, factors: list[Factor], kept: Names, max_cells: int) -> Floats:
    buckets, _ = _eliminate(factors, _plan(network, factors, kept, max_cells))
    return product(buckets[-1], kept).log_table


def _eliminate(
    factors: list[Factor], steps: list[_Step], maximise: bool = False
) -> tuple[list[list[Factor]], list[Factor]]:
    """The factors that each step multiplied, then those left over; and each step's result."""
    last = len(steps)
    turn = {step.node: place for place, step in enumerate(steps)}
    buckets: list[list[Factor]] = [[] for _ in range(last + 1)]

    def file(factor: Factor) -> None:
        first = last
        for name in factor.scope:
            if turn.get(name, last) < first:
                first = turn[name]
        buckets[first].append(factor)

    for factor in factors:
        file(factor)
    messages = []
    for step, bucket in zip(steps, buckets, strict=False):
        messages.append(product(bucket, step.rest, maximise))
        file(messages[-1])
    return buckets, messages


def _plan(
    network: Discrete, factors: list[Factor], kept: Names, max_cells: int, can_sample: bool = True
) -> list[_Step]:
    """An order of elimination: the smallest table first or, if that is dear, the least fill."""
    size = network.sizes.__getitem__

    def cells(node: str, neighbours: Neighbours) -> int:
        around = neighbours[node]
        # A hub is not measured, or each of its thousands of neighbours would measure it again.
        return math.prod(map(size, around)) if len(around) < 64 else 2**64

    def fill(node: str, neighbours: Neighbours) -> int:
        around = neighbours[node]
        if (table := cells(node, neighbours)) > max_cells:
            return 2**200
        added = sum(size(a) * sum(map(size, around - neighbours[a])) for a in around)
        return (added - sum(size(a) ** 2 for a in around)) * 2**65 + table

    def work(steps: list[_Step]) -> float:
        return math.inf if steps and steps[-1].cells > max_cells else sum(s.cells for s in steps)

    steps = _greedy(network, factors, kept, cells, max_cells)
    if work(steps) > _WORTH_A_BETTER_ORDER:
        steps = min(steps, _greedy(network, factors, kept, fill, max_cells), key=work)
    if work(steps) == math.inf:
        node, rest, most = steps[-1]
        remedy = Message("Observe more, or raise max_cells.")
        if can_sample:
            remedy = Message(
                "Estimate the answer with {samples}, or raise max_cells.",
                samples=Remedy("samples", 100_000),
            )
        raise TooWide(
            Message(
                "An exact answer needs a table of {cells:,} cells, over {nodes}, and the limit is "
                "{limit:,}. {remedy}",
                cells=most,
                nodes=listed([node, *rest]),
                limit=max_cells,
                remedy=remedy,
            )
        )
    return steps


def _greedy(
    network: Discrete,
    factors: list[Factor],
    kept: Names,
    cost: Callable[[str, Neighbours], int],
    max_cells: int,
) -> list[_Step]:
    """Take out the cheapest node, again and again. It ends early at a step over the limit."""
    neighbours: Neighbours = {}
    for factor in factors:
        for name in factor.scope:
            neighbours.setdefault(name, set()).update(factor.scope)
    for name, around in neighbours.items():
        around.remove(name)
    costs = {name: cost(name, neighbours) for name in neighbours if name not in kept}
    queue = sorted(zip(costs.values(), costs, strict=True))
    size = network.sizes.__getitem__
    steps = []
    while costs:
        price, node = heapq.heappop(queue)
        if costs.get(node) != price:
            continue
        del costs[node]
        around = neighbours.pop(node)
        steps.append(_Step(node, tuple(sorted(around)), math.prod(map(size, around)) * size(node)))
        if steps[-1].cells > max_cells:
            break
        for name in around:
            neighbours[name] |= around
            neighbours[name] -= {name, node}
        for name in around:
            if name in costs:
                costs[name] = cost(name, neighbours)
                heapq.heappush(queue, (costs[name], name))
    return steps
