"""Searches that change one arc at a time. `kernels/arc_search.py` makes the moves."""

from collections.abc import Callable

import numpy as np

from bayeswood.base.arrays import Indices
from bayeswood.base.phrases import Message
from bayeswood.base.work import cancel_flag, interruptibly, parallel_map, thread_count
from bayeswood.kernels.arc_search import Climber
from bayeswood.kernels.family_scores import FamilyScores
from bayeswood.networks.dag import Graph, parents_first, refuse_cycle
from bayeswood.networks.structure.constraints import Constraints


def k2(scores: FamilyScores, constraints: Constraints) -> Graph:
    """Cooper and Herskovits (1992): each node takes the best earlier node, while that helps."""
    before = constraints.precedence
    refuse_cycle(before, constraints.names, Message("The order, the tiers and the required arcs"))
    ranks = np.argsort(parents_first(before))
    limits = constraints.limits_within(ranks < ranks[:, None])
    climber = Climber(scores, limits, constraints.required, ranks, add_only=True)
    _share_nodes(climber.score, scores)
    _share_nodes(climber.grow, scores)
    return climber.graph()


def algorithm_b(scores: FamilyScores, constraints: Constraints, start: Graph) -> Graph:
    """Buntine (1991): add the best arc, while that helps."""
    return _climbed(scores, constraints, start, add_only=True).graph()


def hill_climb(scores: FamilyScores, constraints: Constraints, start: Graph) -> Graph:
    """Add, delete or reverse the best arc, while that helps."""
    return _climbed(scores, constraints, start).graph()


def tabu(scores: FamilyScores, constraints: Constraints, start: Graph, length: int) -> Graph:
    """Climb, then go on by the best moves that leave the last `length` changed pairs alone."""
    climber = _climbed(scores, constraints, start)
    interruptibly(lambda: climber.wander(length, cancel_flag()))
    return climber.graph()


def _climbed(
    scores: FamilyScores, constraints: Constraints, start: Graph, add_only: bool = False
) -> Climber:
    climber = Climber(scores, constraints.limits, start, constraints.ranks, add_only)
    _share_nodes(climber.score, scores)
    interruptibly(lambda: climber.climb(cancel_flag()))
    return climber


def _share_nodes(kernel: Callable[[Indices, bytearray], None], scores: FamilyScores) -> None:
    """Run the kernel on all the nodes, with one share of them for each thread."""
    n_shares = min(thread_count(), scores.n_nodes)
    shares = (np.arange(first, scores.n_nodes, n_shares) for first in range(n_shares))
    parallel_map(lambda share: kernel(share, cancel_flag()), shares)
