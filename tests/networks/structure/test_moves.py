"""The compiled searches, against slow and obvious versions."""

import itertools
import math

import numpy as np
import pytest

from bayeswood.api.job import job_of
from bayeswood.base.work import Cancelled, cancellable
from bayeswood.kernels.arc_search import Climber
from bayeswood.kernels.families import Rows
from bayeswood.kernels.order_search import Order
from bayeswood.networks import dag
from bayeswood.networks.gaussian import Covariance
from bayeswood.networks.rows import CodedRows
from bayeswood.networks.structure import greedy
from bayeswood.networks.structure.constraints import ConstraintOptions, Constraints
from bayeswood.networks.structure.family_scores import count_scores, gaussian_scores
from bayeswood.networks.structure.orders import order_search
from bayeswood.stats.independence import count_test, count_tests
from bayeswood.stats.scores import Score

NAMES = tuple("abcdef")
NODES = range(len(NAMES))
SIZES = np.array([2, 3, 1, 3, 2, 4])
FREE = Constraints(NAMES, SIZES, ConstraintOptions(), None)
BOUND = Constraints(
    NAMES,
    SIZES,
    ConstraintOptions(required=("f -> a",), forbidden=("* -> b",), max_parents=2, max_cells=30),
    None,
)


def related_rows(seed):
    rng, codes = np.random.default_rng(seed), np.zeros((6, 400), np.int32)
    for node in rng.permutation(6):
        causes = rng.integers(2, size=6) @ codes
        codes[node] = (causes // 2 + (rng.random(400) < 0.4)) % SIZES[node]
    return CodedRows(codes, SIZES, rng.gamma(2, 0.5, 400))


def family_score(rows, child, parents, score=Score()):  # noqa: B008
    return score.of(rows.counts([*dag.members(parents), child]), rows.weights.sum())


def gains_of(scores, graph):
    climber = Climber(scores, FREE.limits, graph, FREE.ranks, add_only=True)
    climber.score(np.arange(6), bytearray(1))
    return np.asarray(climber.additions)


def check_additions(scores, expected):
    for parents in (0, 0b001000, 0b101000):
        gains = gains_of(scores, [parents] * 3 + [0] * 3)
        for child, new in itertools.product(range(3), NODES):
            own = expected(child, parents)
            assert scores.of(child, parents) == pytest.approx(own, 1e-11)
            is_new = not (parents | 1 << child) >> new & 1
            larger = expected(child, parents | 1 << new) if is_new else -math.inf
            assert own + gains[child, new] == pytest.approx(larger, 1e-11, abs=1e-9)


@pytest.mark.parametrize("name", ["bic", "aic", "loglik", "k2", "bdeu"])
def test_scoring_all_additions_at_once_equals_scoring_each(name):
    rng, sizes, score = np.random.default_rng(0), np.array([2, 5, 1, 3, 4, 9]), Score(score=name)
    codes = (rng.random((6, 2500)) ** 3 * sizes[:, None]).astype(np.int32)
    rows = CodedRows(codes, sizes, rng.random(2500))
    check_additions(count_scores(rows, score), lambda *family: family_score(rows, *family, score))


def test_gaussian_scores_equal_least_squares():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(200, 6)) @ rng.normal(size=(6, 6))
    table = job_of({})[0].source(dict(zip(NAMES, values.T, strict=True)), None).rows()

    def aic(child, parents):
        design = np.column_stack([np.ones(200), values[:, dag.members(parents)]])
        variance = np.linalg.lstsq(design, values[:, child])[1][0] / 200
        return -100 * math.log(2 * math.pi * math.e * variance) - (parents.bit_count() + 2)

    check_additions(gaussian_scores(Covariance(table), Score(score="aic")), aic)


def may_have(constraints, child, parents):
    cells = SIZES[[*dag.members(parents), child]].prod()
    is_bound = (child == 0 and not parents >> 5 & 1) or (child == 1 and parents)
    return constraints is FREE or not (is_bound or parents.bit_count() > 2 or cells > 30)


def best_neighbour(rows, constraints, graph, barred=()):
    """The gain, the changed pair and the new graph, with ties in the documented order."""
    arcs = sorted(dag.arcs_of(graph))
    added = [[arc] for arc in itertools.permutations(NODES, 2) if arc not in arcs]
    best = (-math.inf, None, None)
    for move in [*added, *([arc] for arc in arcs), *([arc, arc[::-1]] for arc in arcs)]:
        new = dag.graph_of(6, {*arcs} ^ {*move})
        if {*move[0]} in barred or dag.cycle_in(new):
            continue
        if all(may_have(constraints, c, new[c]) for _, c in move):
            gain = sum(
                family_score(rows, c, new[c]) - family_score(rows, c, graph[c]) for _, c in move
            )
            if gain > best[0] + 1e-8:
                best = gain, {*move[0]}, new
    return best


@pytest.mark.parametrize("constraints", [FREE, BOUND])
@pytest.mark.parametrize("seed", range(8))
def test_climbing_and_tabu_make_the_best_move_at_each_step(seed, constraints):
    rows, graph = related_rows(seed), constraints.required
    scores = count_scores(rows, Score())
    while (move := best_neighbour(rows, constraints, graph))[0] > 1e-8:
        graph = move[2]
    assert greedy.hill_climb(scores, constraints, constraints.required) == graph
    best, changed, lead, idle = graph, [], 0, 0
    while idle < 20:
        move = best_neighbour(rows, constraints, graph)
        if lead + move[0] <= 1e-8:
            move = best_neighbour(rows, constraints, graph, changed[-2:])
        graph, changed, lead, idle = move[2], [*changed, move[1]], lead + move[0], idle + 1
        if lead > 1e-8:
            best, lead, idle = graph, 0, 0
    assert greedy.tabu(scores, constraints, constraints.required, 2) == best


@pytest.mark.parametrize("seed", range(8))
def test_no_move_of_one_node_improves_an_improved_order(seed):
    scores, rng = count_scores(related_rows(seed), Score()), np.random.RandomState(seed)

    def improved(nodes, passes, shaken=False):
        order = Order(scores, BOUND.limits, BOUND.required, passes, rng, bytearray(1))
        return order.improved(nodes, shaken)

    top, nodes, graph = improved([5, 4, 3, 2, 1, 0], 10_000, shaken=True)
    assert top == pytest.approx(scores.total(graph)) and top == improved(nodes, 0)[0]
    assert all(may_have(BOUND, *family) for family in enumerate(graph))
    nodes = nodes.tolist()
    assert all(nodes.index(a) < nodes.index(b) for a, b in dag.arcs_of(graph))
    for here, there in itertools.permutations(NODES, 2):
        moved = list(nodes)
        moved.insert(there, moved.pop(here))
        if moved.index(5) < moved.index(0):
            assert improved(moved, 0)[0] <= top + 1e-6


@pytest.mark.parametrize("test", ["g2", "chi2", "g2-adjusted", "chi2-adjusted"])
def test_many_tests_at_once_equal_each_alone(test):
    rows = related_rows(0)
    rows.codes[3, ::7] = SIZES[3]
    for length in (2, 3, 4):
        scopes = np.array(list(itertools.permutations(NODES, length)))
        expected = [count_test(rows.counts(scope), test).p_value for scope in scopes]
        assert count_tests(Rows(*rows), SIZES, scopes, test).tolist() == expected


def test_a_cancelled_search_makes_no_move_and_gives_no_graph():
    scores, stop = count_scores(related_rows(0), Score()), bytearray([1])
    climber = Climber(scores, FREE.limits, FREE.required, FREE.ranks, add_only=False)
    climber.score(np.arange(6), bytearray(1))
    climber.climb(stop)
    climber.wander(2**31 - 1, stop)
    assert not any(climber.graph())
    order = Order(scores, FREE.limits, FREE.required, 10_000, np.random.RandomState(1), stop)
    assert not any(order.improved(list(NODES), shaken=False)[2])
    with cancellable(stop), pytest.raises(Cancelled):
        order_search(scores, FREE, FREE.required, 2**31 - 1, 1)
