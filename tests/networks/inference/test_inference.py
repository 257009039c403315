import itertools
import math

import numpy as np
import pytest
from support import EXAMPLES, reference, shared

from bayeswood import BayeswoodError, BayeswoodWarning, network

CLINIC = network.read(EXAMPLES / "clinic.bif")


def mass(joint, values):
    return sum(p for row, p in joint if values.items() <= row.items())


@pytest.mark.parametrize("name", ["asia", "alarm", "child", "insurance"])
def test_reference_posteriors(name):
    net = network.read(shared(f"networks/{name}.bif"))
    for case in reference(f"networks/{name}.inference")["queries"]:
        target, evidence = case["target"], case["evidence"]
        assert net.query(target, evidence) == pytest.approx(case["posterior"], abs=1e-6)
        assert net.posteriors(evidence)[target] == pytest.approx(case["posterior"], abs=1e-6)
        assert net.probability(evidence) == pytest.approx(case["evidence_probability"], rel=1e-6)


@pytest.mark.parametrize("seed", range(40))
def test_inference_equals_enumeration(random_network, seed):
    net, joint = random_network(seed, zeros=0.3 * (seed % 2))
    rng = np.random.default_rng(seed)
    seen = rng.permutation(net.nodes)[: seed % 4].tolist()
    evidence = {node: str(rng.choice(net.states[node])) for node in seen}
    total = mass(joint, evidence)
    assert net.probability(evidence) == pytest.approx(total, abs=1e-12)
    if not total:
        for ask in (net.posteriors, net.most_probable, lambda e: net.query("n0", e)):
            with pytest.raises(BayeswoodError, match="impossible"):
                ask(evidence)
        return
    agreeing = [(row, p / total) for row, p in joint if evidence.items() <= row.items()]
    for node, together in net.posteriors(evidence).items():
        expected = {state: mass(agreeing, {node: state}) for state in net.states[node]}
        assert together == pytest.approx(expected, abs=1e-12)
        assert net.query(node, evidence) == pytest.approx(expected, abs=1e-12)
    for (a, b), p in net.query(["n5", "n2"], evidence).items():
        assert p == pytest.approx(mass(agreeing, {"n5": a, "n2": b}), abs=1e-12)
    assert mass(agreeing, net.most_probable(evidence)) == pytest.approx(max(p for _, p in agreeing))


@pytest.mark.parametrize("seed", range(6))
def test_d_separation_and_blankets_are_the_independences(random_network, seed):
    net, _ = random_network(seed, 6, fewest_states=2)
    for a, b in itertools.combinations(net.nodes, 2):
        others = [node for node in net.nodes if node not in (a, b)]
        for given in (others[:0], others[:1], others[2:], others):
            found = net.query([a, b], dict.fromkeys(given, "a"))
            table = np.reshape(list(found.values()), (len(net.states[a]), -1))
            independent = abs(table - np.outer(table.sum(1), table.sum(0))).max() < 1e-13
            assert net.d_separated(a, b, given) == independent
        assert (b in net.markov_blanket(a)) != net.d_separated(a, b, others)


def test_thousands_of_observations():
    leaves = [f"x{i}" for i in range(3001)]
    net = network.build(
        {node: [0, 1] for node in ["y", *leaves]},
        [("y", leaf) for leaf in leaves],
        {"y": [0.5, 0.5]} | {leaf: [[0.9, 0.1], [0.1, 0.9]] for leaf in leaves},
    )
    # The first half all but rules out a state that the second half brings back.
    evidence = {leaf: int(place >= 1500) for place, leaf in enumerate(leaves)}
    assert net.query("y", evidence) == pytest.approx({0: 0.1, 1: 0.9})
    assert net.log_probability(evidence) == pytest.approx(1500 * math.log(0.09) + math.log(0.5))
    assert net.most_probable(evidence) == {"y": 1}
    assert net.posteriors({"x0": 1})["x7"][1] == pytest.approx(0.82)


def test_a_network_too_wide_is_refused_and_then_estimated():
    roots = [f"r{i}" for i in range(30)]
    pairs = {f"{a}{b}": (a, b) for a, b in itertools.combinations(roots, 2)}
    net = network.build(
        {node: [0, 1] for node in [*roots, *pairs]},
        [(root, child) for child, ends in pairs.items() for root in ends],
        {node: [0.7, 0.3] if node in roots else [[0.5, 0.5]] * 4 for node in [*roots, *pairs]},
    )
    evidence = dict.fromkeys(pairs, 1)
    with pytest.raises(BayeswoodError, match="1,073,741,824 cells.*samples="):
        net.query("r0", evidence)
    assert net.query("r0", evidence, samples=10_000)[1] == pytest.approx(0.3, abs=0.02)
    assert net.posteriors()["r0"][1] == pytest.approx(0.3)  # each node needs only its ancestors


def test_likelihood_weighting_and_sampling_agree_with_exact_answers():
    evidence = {"cough": "yes", "age": "old"}
    for target in ("flu", ["flu", "wheeze"]):
        estimate = CLINIC.query(target, evidence, samples=400_000, seed=3)
        assert estimate == pytest.approx(CLINIC.query(target, evidence), abs=0.005)
    exact = CLINIC.probability(evidence)
    assert CLINIC.probability(evidence, samples=100_000) == pytest.approx(exact, rel=0.02)
    rows = CLINIC.sample(30_000, seed=0)
    assert rows == CLINIC.sample(30_000, seed=0) != CLINIC.sample(30_000, seed=1)
    assert network.fit(rows, []).query("fever") == pytest.approx(CLINIC.query("fever"), abs=0.01)
    assert CLINIC.sample(0).num_rows == 0
    with pytest.warns(BayeswoodWarning, match="worth only"):
        CLINIC.query("flu", evidence, samples=20)


def test_an_impossible_state_is_never_drawn(random_network):
    net, joint = random_network(1, zeros=0.5)
    possible = {tuple(row.values()) for row, p in joint if p}
    assert {tuple(row.values()) for row in net.sample(3000).to_pylist()} <= possible


@pytest.mark.parametrize(
    ("target", "evidence", "message"),
    [
        ("flue", {}, "no node 'flue'. Did you mean 'flu'"),
        ("flu", {"fevr": "high"}, "Did you mean 'fever'"),
        ("flu", {"fever": "hihg"}, "Node 'fever'.*Did you mean 'high'"),
        ("flu", {"fever": [["high", "mild"]]}, "one state"),
        ("flu", {"fever": []}, "rules out every state"),
        ("flu", {"fever": ["high", None]}, "None is not a state"),
        ("flu", {"cough": {"yes": 0, "no": 0}}, "rules out every state"),
        ("flu", {"cough": {"yes": 0.8}}, "no likelihood for 'no'"),
        ("flu", {"cough": {"yes": -1, "no": 1}}, "cough=yes must be a number, 0 or more"),
        ("flu", {"cough": {"yes": "often", "no": 1}}, "must be a number"),
        ("flu", {"cough": {"yes": 1, "YES": 2, "no": 1}}, "two likelihoods|no state 'YES'"),
        ("flu", "fever=high", "as a dict"),
        (["flu", "flu"], {}, "once each"),
    ],
)
def test_a_wrong_question(target, evidence, message):
    with pytest.raises(BayeswoodError, match=message):
        CLINIC.query(target, evidence)
