"""The default search, which moves nodes about in an order and lets each choose earlier parents.

One move can turn round a whole chain of arcs, which is what changing an arc at a time cannot do.
The moves are those of the best order score search (Andrews and others, 2023).
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from bayeswood.base.phrases import Message
from bayeswood.base.work import check_cancelled, progress
from bayeswood.networks.dag import Graph, children_of, markov_blanket, members, parents_first
from bayeswood.networks.structure.constraints import Constraints
from bayeswood.networks.structure.family_scores import FamilyScores
from bayeswood.networks.structure.greedy import hill_climb

_MOST_SHAKEN = 8


class _Choice(NamedTuple):
    """A node's parents. The choice stands until one of `watched` changes sides."""

    score: float
    parents: int
    watched: int


class _Chooser:
    """Takes the best parent on offer while that helps, then drops any that no longer helps.

    `passes_left` counts down with each pass over the rows.
    """

    def __init__(self, scores: FamilyScores, constraints: Constraints, passes: int) -> None:
        self._scores, self._constraints, self.passes_left = scores, constraints, passes
        self._ranked: list[dict[int, memoryview]] = [{} for _ in constraints.names]
        self._shrunk: list[dict[int, tuple[float, int]]] = [{} for _ in constraints.names]

    def choose(self, child: int, offered: int) -> _Choice:
        ranked = self._ranked[child]
        parents, watched = self._constraints.required[child], 0
        while True:
            if parents not in ranked:
                ranked[parents] = self._helpful(child, parents)
                self.passes_left -= 1
            for candidate in ranked[parents]:
                watched |= 1 << candidate
                if offered >> candidate & 1:
                    parents |= 1 << candidate
                    break
            else:
                break
        shrunk = self._shrunk[child]
        if parents not in shrunk:
            shrunk[parents] = self._shrink(child, parents)
        return _Choice(*shrunk[parents], watched)

    def _helpful(self, child: int, parents: int) -> memoryview:
        scores, candidates = self._scores, self._constraints.candidates(child, parents)
        gains = scores.extended(child, parents, candidates) - scores.of(child, parents)
        steps = np.rint(gains / scores.tolerance)
        best_first = np.argsort(-steps, kind="stable")[: np.count_nonzero(steps > 0)]
        return candidates[best_first].astype(np.int32).data

    def _shrink(self, child: int, parents: int) -> tuple[float, int]:
        scores = self._scores
        while True:
            best, top = parents, scores.of(child, parents)
            for parent in members(parents & ~self._constraints.required[child]):
                score = scores.of(child, parents ^ 1 << parent)
                if score > top + scores.tolerance:
                    best, top = parents ^ 1 << parent, score
            if best == parents:
                return top, parents
            parents = best


class _Order:
    """An order of the nodes, with each node's choice among those before it."""

    def __init__(self, chooser: _Chooser, required: Graph, nodes: list[int]) -> None:
        self._chooser, self.nodes = chooser, list(nodes)
        self._tied = [up | down for up, down in zip(required, children_of(required), strict=True)]
        self._before = [0] * len(nodes)
        for earlier, node in pairwise(nodes):
            self._before[node] = self._before[earlier] | 1 << earlier
        self._choices = [chooser.choose(*each) for each in enumerate(self._before)]

    @property
    def score(self) -> float:
        return sum(choice.score for choice in self._choices)

    @property
    def graph(self) -> Graph:
        return [choice.parents for choice in self._choices]

    def gains(self, node: int) -> dict[int, float]:
        """The gain of moving the node to each place that its required arcs allow."""
        choose, choices, before = self._chooser.choose, self._choices, self._before
        here, bit, tied = self.nodes.index(node), 1 << node, self._tied[node]
        gains = {here: 0.0}
        for places in (range(here - 1, -1, -1), range(here + 1, len(self.nodes))):
            own, offered, gain = choices[node], before[node], 0.0
            for place in places:
                other = self.nodes[place]
                if tied >> other & 1:
                    break
                offered ^= 1 << other
                if own.watched >> other & 1:
                    gain -= own.score
                    own = choose(node, offered)
                    gain += own.score
                if choices[other].watched & bit:
                    gain += choose(other, before[other] ^ bit).score - choices[other].score
                gains[place] = gain
        return gains

    def move(self, node: int, place: int) -> None:
        here = self.nodes.index(node)
        self.nodes.insert(place, self.nodes.pop(here))
        for other in self.nodes[min(here, place) : max(here, place) + 1]:
            if other != node:
                self._before[node] ^= 1 << other
                self._before[other] ^= 1 << node
                if self._choices[other].watched >> node & 1:
                    self._choices[other] = self._chooser.choose(other, self._before[other])
        self._choices[node] = self._chooser.choose(node, self._before[node])

    def improve(self, rng: np.random.RandomState, tolerance: float) -> None:
        """Move each node to one of its best places, until a whole round gains nothing."""
        improved = True
        while improved:
            improved = False
            for node in rng.permutation(len(self.nodes)).tolist():
                check_cancelled()
                if self._chooser.passes_left <= 0:
                    return
                gains = self.gains(node)
                top = max(gains.values())
                best = [place for place, gain in gains.items() if gain >= top - tolerance / 4]
                self.move(node, best[rng.randint(len(best))])
                improved |= top > tolerance

    def shake(self, rng: np.random.RandomState) -> None:
        """Send a random node and some of its Markov blanket to random places."""
        centre = rng.randint(len(self.nodes))
        around = rng.permutation(members(markov_blanket(self.graph, centre))).tolist()
        for node in [centre, *around[:_MOST_SHAKEN]]:
            places = list(self.gains(node))
            self.move(node, places[rng.randint(len(places))])


def order_search(
    scores: FamilyScores, constraints: Constraints, start: Graph, restarts: int, seed: int
) -> Graph:
    """Improve hill climbing's order, and shake the best order and improve it `restarts` times.

    A last climb adds what taking parents greedily has missed. It is never worse than the first.
    """
    rng = np.random.RandomState(seed)
    # Sparse graphs finish well within this. It stops wide tables in which all columns are related.
    chooser = _Chooser(scores, constraints, (restarts + 10) * (constraints.n_nodes + 200))
    with progress(Message("Searching"), restarts + 3) as advance:
        climbed = hill_climb(scores, constraints, start)
        advance(1)
        best = _Order(chooser, constraints.required, parents_first(climbed))
        best.improve(rng, scores.tolerance)
        advance(1)
        for _ in range(restarts):
            if chooser.passes_left <= 0:
                break
            trial = _Order(chooser, constraints.required, best.nodes)
            trial.shake(rng)
            trial.improve(rng, scores.tolerance)
            if trial.score >= best.score - scores.tolerance:
                best = trial
            advance(1)
        found = hill_climb(scores, constraints, best.graph)
    return found if scores.total(found) > scores.total(climbed) + scores.tolerance else climbed
