"""Evidence that is less than one state, and what is worth finding out next."""

import json
import math

import numpy as np
import pytest
from support import EXAMPLES, run

from bayeswood import BayeswoodError, network

FILE = EXAMPLES / "clinic.bif"
CLINIC = network.read(FILE)


def vague_case(random_network, seed):
    """A network, evidence of all three kinds, and every row weighed by it."""
    net, joint = random_network(seed, n_nodes=6, zeros=0.2, fewest_states=2)
    rng = np.random.default_rng(seed)
    likeliest = max(joint, key=lambda each: each[1])[0]
    one, some, soft = rng.permutation(net.nodes)[:3].tolist()
    evidence = {
        one: likeliest[one],
        some: {likeliest[some], "b"},
        soft: {state: 3 * rng.random() for state in net.states[soft]},
    }
    weighed = [
        (
            row,
            p
            * (row[one] == evidence[one])
            * (row[some] in evidence[some])
            * evidence[soft][row[soft]],
        )
        for row, p in joint
    ]
    return net, evidence, weighed


@pytest.mark.parametrize("seed", range(6))
def test_sets_and_likelihoods_equal_enumeration(random_network, seed):
    net, evidence, weighed = vague_case(random_network, seed)
    total = sum(p for _, p in weighed)
    assert net.probability(evidence) == pytest.approx(total)
    exact, sampled = net.posteriors(evidence), net.posteriors(evidence, samples=20_000)
    for node, states in net.states.items():
        expected = {s: sum(p for row, p in weighed if row[node] == s) / total for s in states}
        assert net.query(node, evidence) == pytest.approx(expected) == exact[node]
        assert sampled[node] == pytest.approx(expected, abs=0.03)
    assert net.probability(evidence, samples=20_000) == pytest.approx(total, rel=0.05)
    assert net.most_probable(evidence).items() <= max(weighed, key=lambda w: w[1])[0].items()


def test_a_set_that_cannot_hold_is_impossible_even_far_from_the_question():
    net = network.build({"a": [*"xyz"], "b": [0, 1]}, [], {"a": [1, 0, 0], "b": [0.5, 0.5]})
    with pytest.raises(BayeswoodError, match="impossible"):
        net.query("b", {"a": ["y", "z"]})


@pytest.mark.parametrize("seed", range(4))
def test_information_equals_enumeration(random_network, seed):
    net, evidence, weighed = vague_case(random_network, seed)
    target = next(node for node in net.nodes if node not in evidence)

    def entropy(*nodes):
        sums = {}
        for row, p in weighed:
            key = tuple(row[node] for node in nodes)
            sums[key] = sums.get(key, 0) + p / sum(p for _, p in weighed) if p else sums.get(key, 0)
        return -sum(p * math.log2(p) for p in sums.values() if p)

    found = net.most_informative(target, evidence)
    assert {*found} >= {*net.nodes} - {target, *evidence} and target not in found
    assert [*found.values()] == sorted(found.values(), reverse=True)
    for node, bits in found.items():
        assert bits == pytest.approx(
            entropy(node) + entropy(target) - entropy(node, target), abs=1e-9
        )


def test_gaussian_information_follows_the_correlation():
    rows = np.loadtxt(EXAMPLES / "iris.csv", delimiter=",", skiprows=1, usecols=(2, 3))
    net = network.fit([{"x": x, "y": y} for x, y in rows.tolist()], "x -> y", gaussian=True)
    expected = -math.log2(1 - np.corrcoef(rows.T)[0, 1] ** 2) / 2
    assert net.most_informative("x") == pytest.approx({"y": expected})
    with pytest.raises(BayeswoodError, match="already known"):
        net.most_informative("x", {"x": 1})
    with pytest.raises(BayeswoodError, match="Give one number"):
        net.query("x", {"y": [1, 2]})


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("high,mild", ["high", "mild"]),
        ("high | mild", ["high", "mild"]),
        ("high:0.8, mild:0.3,normal:0", {"high": 0.8, "mild": 0.3, "normal": 0}),
        ("high:0,8|mild:0,3|normal:0", {"high": 0.8, "mild": 0.3, "normal": 0}),
    ],
)
def test_typed_evidence(typed, meant):
    def answer(*more):
        asked = run("network", "query", FILE, "flu", "-e", f"fever={typed}", "--json", *more)
        return json.loads(asked.stdout)

    assert answer()["posteriors"]["flu"] == CLINIC.query("flu", {"fever": meant})
    expected = CLINIC.most_informative("flu", {"fever": meant})
    assert answer("--most-informative")["most_informative"] == {"flu": expected}
