"""The default search, which moves nodes about in an order and lets each choose earlier parents.

One move can turn round a whole chain of arcs, which is what changing an arc at a time cannot do.
The moves, in `kernels/order_search.py`, are those of the best order score search (Andrews and
others, 2023).
"""

import numpy as np

from bayeswood.base.phrases import Message
from bayeswood.base.work import cancel_flag, check_cancelled, interruptibly, progress
from bayeswood.kernels.family_scores import FamilyScores
from bayeswood.kernels.order_search import Order
from bayeswood.networks.dag import Graph, parents_first
from bayeswood.networks.structure.constraints import Constraints
from bayeswood.networks.structure.greedy import hill_climb


def order_search(
    scores: FamilyScores, constraints: Constraints, start: Graph, restarts: int, seed: int
) -> Graph:
    """Improve hill climbing's order, and shake the best order and improve it `restarts` times.

    A last climb adds what taking parents greedily has missed. It is never worse than the first.
    """
    rng = np.random.RandomState(seed)
    # Sparse graphs finish well within this. It stops wide tables in which all columns are related.
    passes = (restarts + 10) * (constraints.n_nodes + 200)

    def of_best_order(nodes: list[int]) -> Graph:
        order = Order(scores, constraints.limits, constraints.required, passes, rng, cancel_flag())
        top, nodes, graph = order.improved(nodes, shaken=False)
        advance(1)
        for _ in range(restarts):
            check_cancelled()
            if order.passes_left <= 0:
                break
            trial = order.improved(nodes, shaken=True)
            if trial[0] >= top - scores.tolerance:
                top, nodes, graph = trial
            advance(1)
        return graph

    with progress(Message("Searching"), restarts + 3) as advance:
        climbed = hill_climb(scores, constraints, start)
        advance(1)
        ordered = interruptibly(lambda: of_best_order(parents_first(climbed)))
        found = hill_climb(scores, constraints, ordered)
    return found if scores.total(found) > scores.total(climbed) + scores.tolerance else climbed
