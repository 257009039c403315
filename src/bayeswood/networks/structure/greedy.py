"""Searches that change one arc at a time.

Among tied moves, an addition comes before a deletion and that before a reversal; then the arc
whose parent is first in the table; then the one whose child is.
"""

from collections import deque
from collections.abc import Iterable

import numpy as np

from bayeswood.base.arrays import Floats, Mask
from bayeswood.base.phrases import Message
from bayeswood.base.work import parallel_map
from bayeswood.networks.dag import Arc, Graph, arcs_of, members, parents_first, refuse_cycle
from bayeswood.networks.structure.constraints import Constraints
from bayeswood.networks.structure.family_scores import FamilyScores


def k2(scores: FamilyScores, constraints: Constraints) -> Graph:
    """Cooper and Herskovits (1992): each node takes the best earlier node, while that helps."""
    before = constraints.precedence
    refuse_cycle(before, constraints.names, Message("The order, the tiers and the required arcs"))
    ranks = np.argsort(parents_first(before))

    def parents_of(child: int) -> int:
        parents = constraints.required[child]
        while True:
            candidates = constraints.candidates(child, parents)
            candidates = candidates[ranks[candidates] < ranks[child]]
            candidates = candidates[np.argsort(ranks[candidates])]
            gains = scores.extended(child, parents, candidates) - scores.of(child, parents)
            if not (gains > scores.tolerance).any():
                return parents
            parents |= 1 << int(candidates[_first_best(gains, scores.tolerance)])

    return parallel_map(parents_of, range(constraints.n_nodes), scores.cells)


def _first_best(gains: Floats, tolerance: float) -> int:
    return int((gains >= gains.max() - tolerance).argmax())


class _Climber:
    """A graph, with the gain of adding or deleting each arc. Arrays are by parent, then child."""

    def __init__(self, scores: FamilyScores, constraints: Constraints, start: Graph) -> None:
        self.scores, self.constraints, self.graph = scores, constraints, list(start)
        n_nodes = len(start)
        self._gains = np.empty((n_nodes, n_nodes))
        self._present = np.zeros((n_nodes, n_nodes), bool)
        for arc in arcs_of(start):
            self._present[arc] = True
        parallel_map(self._rescore, range(n_nodes), scores.cells)
        self._leads_to = self._paths()

    def _rescore(self, child: int) -> None:
        parents, scores = self.graph[child], self.scores
        candidates = self.constraints.candidates(child, parents)
        column = np.full(len(self.graph), -np.inf)
        column[candidates] = scores.extended(child, parents, candidates)
        for parent in members(parents & ~self.constraints.required[child]):
            column[parent] = scores.of(child, parents ^ 1 << parent)
        self._gains[:, child] = column - scores.of(child, parents)

    def _paths(self) -> Mask:
        """By descendant, then ancestor."""
        paths = self._present.T.copy()
        for node in parents_first(self.graph):
            for parent in members(self.graph[node]):
                paths[node] |= paths[parent]
        return paths

    def best_move(self, add_only: bool, barred: Iterable[Arc] = ()) -> tuple[float, list[Arc]]:
        """The best gain, and the arcs to switch for it. No `barred` pair of nodes is touched."""
        gains = self._gains
        if barred:
            gains = gains.copy()
            for a, b in barred:
                gains[a, b] = gains[b, a] = -np.inf
        additions = np.where(self._present | self._leads_to, -np.inf, gains)
        ranked = self.constraints.ranked
        by_rank = additions if ranked is None else additions[ranked]
        parent, child = divmod(_first_best(by_rank.ravel(), self.scores.tolerance), len(gains))
        parent = parent if ranked is None else int(ranked[parent])
        best = (float(additions[parent, child]), [(parent, child)])
        parents, children = np.divmod(self._present.ravel().nonzero()[0], len(gains))
        if add_only or not len(parents):
            return best
        deletions = gains[parents, children]
        reversals = deletions + gains[children, parents]
        if max(deletions.max(), reversals.max()) <= best[0] + self.scores.tolerance:
            return best
        good = (reversals > best[0]).nonzero()[0]
        detours = self._leads_to[:, parents[good]] & self._present[:, children[good]]
        reversals[good[detours.any(axis=0)]] = -np.inf
        for moves in (deletions, reversals):
            place = _first_best(moves, self.scores.tolerance)
            if moves[place] > best[0] + self.scores.tolerance:
                arc = (int(parents[place]), int(children[place]))
                best = (float(moves[place]), [arc] if moves is deletions else [arc, arc[::-1]])
        return best

    def switch(self, arcs: list[Arc]) -> None:
        """Add each arc that is absent, and delete each that is present."""
        for parent, child in arcs:
            self.graph[child] ^= 1 << parent
            self._present[parent, child] ^= True
            self._rescore(child)
        parent, child = arcs[0]
        if self._present[parent, child]:
            below, above = self._leads_to[:, child].copy(), self._leads_to[parent].copy()
            below[child] = above[parent] = True
            self._leads_to[below] |= above
        else:
            self._leads_to = self._paths()

    def climb(self, add_only: bool = False) -> Graph:
        while (move := self.best_move(add_only))[0] > self.scores.tolerance:
            self.switch(move[1])
        return list(self.graph)


def algorithm_b(scores: FamilyScores, constraints: Constraints, start: Graph) -> Graph:
    """Buntine (1991): add the best arc, while that helps."""
    return _Climber(scores, constraints, start).climb(add_only=True)


def hill_climb(scores: FamilyScores, constraints: Constraints, start: Graph) -> Graph:
    """Add, delete or reverse the best arc, while that helps."""
    return _Climber(scores, constraints, start).climb()


def tabu(scores: FamilyScores, constraints: Constraints, start: Graph, length: int) -> Graph:
    """Climb, then go on by the best moves that leave the last `length` changed pairs alone.

    It stops after ten times `length` moves that find no better graph.
    """
    climber = _Climber(scores, constraints, start)
    best = climber.climb()
    recent: deque[Arc] = deque(maxlen=length)
    lead, idle = 0.0, 0
    while idle < 10 * length:
        gain, arcs = climber.best_move(False)
        if lead + gain <= scores.tolerance:  # a barred move is allowed if it sets a record
            gain, arcs = climber.best_move(False, recent)
        if gain == -np.inf:
            break
        climber.switch(arcs)
        recent.append(arcs[0])
        lead, idle = lead + gain, idle + 1
        if lead > scores.tolerance:
            best, lead, idle = list(climber.graph), 0.0, 0
    return best
