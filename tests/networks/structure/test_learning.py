import itertools
import math
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from support import EXAMPLES, data_set, reference, shared

import bayeswood as bw
from bayeswood import BayeswoodError, BayeswoodWarning, network
from bayeswood.api.job import job_of
from bayeswood.networks import dag
from bayeswood.networks.rows import distinct_rows
from bayeswood.networks.structure.constraints import ConstraintOptions, Constraints
from bayeswood.networks.structure.equivalence import pattern_of
from bayeswood.networks.structure.pc import pc_stable
from bayeswood.stats.independence import count_test

CLINIC = network.read(EXAMPLES / "clinic.bif")
VISITS = CLINIC.sample(20_000)
SEARCHES = ["orders", "hill-climbing", "tabu", "b", "k2", "pc"]
FILES = {"asia": "networks/asia.csv", "alarm": "networks/alarm.csv.gz"}
pytestmark = pytest.mark.filterwarnings("ignore:The tests disagree")


def benchmark(name):
    net = network.read(shared(f"networks/{name}.bif"))
    return net, bw.read(shared(FILES[name])), reference(f"networks/{name}.structure")


@pytest.mark.parametrize("name", FILES)
def test_scores_classes_and_tests_equal_bnlearn(name):
    net, data, expected = benchmark(name)
    truth = expected["true_graph"]
    for key, parts in truth["scores_by_node"].items():
        score, _, size = key.partition("_")
        found = net.node_scores(data, score, equivalent_sample_size=size or 1)
        assert found == pytest.approx(parts, abs=1e-6)
    assert net.n_parameters == truth["n_parameters"]
    assert {*net.equivalence_class.arcs} == {*map(tuple, truth["cpdag"]["arcs"])}
    table = job_of({})[0].source(data, None).rows()
    rows, places = distinct_rows(table), table.schema.places
    for case in expected["ci_tests"]:
        counts = rows.counts([places[n] for n in (*case["given"], case["x"], case["y"])])
        for test, key in [("g2", "g2"), ("chi2", "chi2"), ("g2-adjusted", "g2_adjusted_df")]:
            assert count_test(counts, test)._asdict() == pytest.approx(case[key], abs=1e-8)


@pytest.mark.parametrize("name", ["asia", "breast-cancer", "contact-lenses", "vote"])
def test_k2_equals_weka(name):
    case = reference("networks/k2")["datasets"][name]
    data = bw.read(shared(FILES[name]) if name in FILES else data_set(name)).drop_null()
    for run in case["runs"]:
        limits = {"order": case["order"], "max_parents": run["max_parents"]}
        net = network.learn(data, search="k2", score="bdj", **limits)
        assert {*net.arcs} == {*map(tuple, run["arcs"])}
        assert net.score(data, "bdj") == pytest.approx(run["log_score"])


@pytest.mark.parametrize("name", FILES)
def test_the_plain_searches_reach_bnlearn(name):
    truth, data, expected = benchmark(name)
    learned = expected["learned"]
    for search, key in [("hill-climbing", "hc_bic"), ("tabu", "tabu_bic")]:
        net = network.learn(data, search=search)
        assert net.score(data) >= learned[key]["scores"]["bic"] - 1e-6
        assert net.distance(truth) <= learned[key]["shd"]
    for level in (0.05, 0.01):
        net = network.learn(data, search="pc", significance=level, independence_test="g2")
        assert net.distance(truth) <= learned[f"pc_stable_g2_{level}"]["shd"]


@pytest.mark.parametrize("seed", [None, 11])
def test_the_default_search_recovers_alarm(seed):
    truth, data, _ = benchmark("alarm")
    data = data if seed is None else truth.sample(20_000, seed)
    net = network.learn(data)
    assert net.score(data) >= truth.score(data) and net.distance(truth) <= 8


def test_the_default_search_recovers_the_clinic_even_with_gaps():
    assert network.learn(VISITS).distance(CLINIC) == 0
    frame = VISITS.to_pandas()
    net = network.learn(frame.mask(np.random.default_rng(0).random(frame.shape) < 0.15))
    assert net.distance(CLINIC) == 0
    assert net.table("fever")["yes",] == pytest.approx(CLINIC.table("fever")["yes",], abs=0.03)


def test_no_single_change_improves_on_hill_climbing(random_network):
    data = random_network(5, 5, fewest_states=2)[0].sample(3000)
    net = network.learn(data, search="hill-climbing")
    best = net.score(data)
    for a, b in itertools.permutations(net.nodes, 2):
        rest = [arc for arc in net.arcs if {*arc} != {a, b}]
        for arcs in (rest, [*rest, (a, b)]):
            if not dag.cycle_in(dag.graph_of(5, [(int(x[1]), int(y[1])) for x, y in arcs])):
                assert network.fit(data, arcs).score(data) <= best + 1e-6


@pytest.mark.parametrize("search", SEARCHES)
def test_every_search_obeys_the_constraints(search):
    limit = {} if search == "pc" else {"max_parents": 1}
    net = network.learn(
        VISITS,
        search=search,
        required=[("wheeze", "smokes")],
        forbidden=["* -> age", "flu -> fever", "fever -> flu"],
        order=["cough", "flu"],
        **limit,
    )
    assert ("wheeze", "smokes") in net.arcs and not net.parents("age") and len(net.arcs) > 3
    assert {("flu", "fever"), ("fever", "flu"), ("flu", "cough")}.isdisjoint(net.arcs)
    assert not limit or max(len(net.parents(node)) for node in net.nodes) == 1


@pytest.mark.parametrize("search", SEARCHES[:-1])
def test_a_search_keeps_to_the_size_limit(search):
    net = network.learn(VISITS, search=search, score="loglik", max_cells=12)
    families = [[*net.parents(node), node] for node in net.nodes]
    assert max(math.prod(len(net.states[n]) for n in family) for family in families) == 12


def test_starting_graphs():
    naive = network.learn(VISITS, search="b", start="naive-bayes", target="flu")
    assert len(naive.children("flu")) == 7
    for start in (CLINIC, CLINIC.arcs, EXAMPLES / "clinic.bif"):
        assert {*network.learn(VISITS, search="hill-climbing", start=start).arcs} == {*CLINIC.arcs}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"required": "flu -> cough -> age -> flu"}, "cycle: age -> flu -> cough -> age"),
        ({"required": "flu -> age", "forbidden": "* -> age"}, "flu -> age is also forbidden"),
        ({"required": "flu -> age", "order": ["age", "flu"]}, "against the order"),
        ({"required": ["flu -> age", "cough -> age"], "max_parents": 1}, "'age' 2 parents"),
        ({"required": "fever -> age", "max_cells": 8}, "'age', given 'fever', would have 9 cells"),
        ({"forbidden": "flue -> age"}, "Did you mean 'flu'"),
        ({"required": ("flu", "age")}, "not an arc"),
        ({"start": "naive-bayes"}, "needs a class"),
        ({"search": "hillclimbing"}, "Did you mean 'hill-climbing'"),
        ({"gaussian": True}, "only numbers"),
        ({"parameters": "frequency", "alpha": 2}, "alpha is for laplace"),
    ],
)
def test_contradictions(options, message):
    with pytest.raises(BayeswoodError, match=message):
        network.learn(VISITS, **options)


def random_graph(seed, n_nodes):
    rng = np.random.default_rng(seed)
    pairs = itertools.combinations(rng.permutation(n_nodes).tolist(), 2)
    graph = dag.graph_of(n_nodes, [pair for pair in pairs if rng.random() < 0.4])
    names = tuple(map(str, range(n_nodes)))
    return graph, Constraints(names, [2] * n_nodes, ConstraintOptions(), None)


def colliders(graph):
    return {
        (a, b, child)
        for child, parents in enumerate(graph)
        for a, b in itertools.combinations(dag.members(parents), 2)
        if not (graph[a] >> b & 1 or graph[b] >> a & 1)
    }


@pytest.mark.parametrize("seed", range(30))
def test_pc_with_a_perfect_test_finds_the_true_class(seed):
    graph, constraints = random_graph(seed, 6)
    arcs = dag.arcs_of(graph)
    compelled = set(arcs)
    for ranks in itertools.permutations(range(6)):
        turned = [(a, b) if ranks[a] < ranks[b] else (b, a) for a, b in arcs]
        if colliders(dag.graph_of(6, turned)) == colliders(graph):
            compelled &= set(turned)

    def oracle(tests):
        sets = ((1 << a, 1 << b, dag.set_of(given)) for *given, a, b in tests.tolist())
        return np.array([float(dag.d_separated(graph, *each)) for each in sets])

    pattern, conflicts = pc_stable(oracle, constraints, 0.05, None)
    assert set(dag.arcs_of(pattern.parents)) == compelled and not conflicts
    assert pattern == pattern_of(graph) == pattern_of(pattern.extension())


def test_pc_with_random_answers_makes_no_cycle_and_reports_conflicts():
    reported = 0
    for seed in range(60):
        rng, (_, constraints) = np.random.default_rng(seed), random_graph(seed, 9)
        pattern, conflicts = pc_stable(
            lambda tests, r=rng: r.random(len(tests)) ** 25, constraints, 0.05, None
        )
        assert not dag.cycle_in(pattern.extension()) and {*conflicts} <= {*pattern.edges}
        reported += len(conflicts)
    assert reported


def test_the_three_kinds_of_parameters_with_weights_and_gaps():
    rows = pd.DataFrame({"a": [*"xxxy", None], "b": [*"uuv", None, "v"], "w": [1, 2, 1, 4, 9]})

    def line(**options):
        net = network.fit(rows, "a -> b", weight="w", em=False, **options)
        return net.table("a")["x"], net.table("b")["x",]["u"], net.table("b")["y",]["u"]

    assert line(parameters="frequency") == pytest.approx((4 / 8, 3 / 4, 0.5))
    assert line() == pytest.approx((5 / 10, 4 / 6, 0.5))
    assert line(parameters="dirichlet", equivalent_sample_size=8)[1] == pytest.approx(5 / 8)
    tables = {"a": [0.8, 0.2], "b": {"x": [0.5, 0.5], "y": {"u": 0.1, "v": 0.9}}}
    expert = network.build({"a": ["x", "y"], "b": ["v", "u"]}, "a -> b", tables)
    assert line(expert=expert, equivalent_sample_size=10) == pytest.approx((12 / 18, 7 / 12, 0.1))


def test_weights_equal_repeated_rows():
    frame = VISITS[:2000].to_pandas()
    frame = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.05)
    times = np.random.default_rng(1).integers(0, 4, len(frame))
    weighted = network.learn(frame.assign(w=times), weight="w")
    repeated = network.learn(frame.loc[frame.index.repeat(times)])
    assert [*map(weighted.table, frame)] == [*map(repeated.table, frame)]


def test_numbers_become_states_or_bins(tmp_path):
    rng = np.random.default_rng(0)
    code = rng.integers(0, 2, 500)
    frame = pd.DataFrame({"code": code, "x": rng.normal(3 * code), "blank": np.nan})
    with pytest.warns(BayeswoodWarning, match="Left out 'blank'"):
        net = network.learn(frame, cuts={"x": [1.5]})
    assert net.states == {"code": [0, 1], "x": ["<= 1.5", "> 1.5"]}
    assert net.query("code", {"x": 1.5}) == net.query("code", {"x": "<= 1.5"})
    assert net.query("code", {"x": "2"})[1] > 0.85
    assert net.query("code", {"x": math.nan}) == net.query("code")
    net.sample(500).to_pandas().to_csv(tmp_path / "drawn.csv", index=False)
    assert network.fit(tmp_path / "drawn.csv", net).query("code", {"x": 2})[1] > 0.85
    assert "code" in network.learn(frame, numeric="code", ignore="blank").cuts


def test_same_network_in_any_process_on_any_number_of_threads(tmp_path):
    script = (
        "import sys, bayeswood\n"
        "assert 'bayeswood.networks' not in sys.modules\n"
        "from bayeswood import network\n"
        f"for s in {SEARCHES}:\n"
        f"    net = network.learn({str(EXAMPLES / 'wine.csv')!r}, search=s, threads=sys.argv[1])\n"
        "    print(net, net.posteriors({'class': 1}), net.most_probable(), net.sample(3))"
    )
    outputs = [
        subprocess.check_output(
            [sys.executable, "-Wignore", "-c", script, n],
            env=os.environ | {"PYTHONHASHSEED": n},
        )
        for n in "13"
    ]
    assert outputs[0] == outputs[1]


def test_the_classifier_gives_the_networks_posterior():
    known = {"required": CLINIC.arcs, "score": "bic"}
    model, net = bw.fit(VISITS, "flu", "network", **known), network.learn(VISITS, **known)
    assert model.attributes == net.markov_blanket("flu") == CLINIC.markov_blanket("flu")
    for row in VISITS[:20].drop_columns("flu").to_pylist():
        assert model.predict_one(row) == pytest.approx(net.query("flu", row))
    assert bw.fit(VISITS, "flu", "network", prior="uniform").predict_one({})["yes"] == 0.5


def linear_rows(n_rows=4000):
    rng = np.random.default_rng(0)
    a, b = rng.normal(5, 2, n_rows), rng.normal(size=n_rows)
    c = 1 + 2 * a - 3 * b + rng.normal(size=n_rows)
    return pd.DataFrame({"a": a, "b": b, "c": c, "d": 1e4 * (c + rng.normal(0, 3, n_rows))})


@pytest.mark.parametrize("search", ["orders", "k2", "pc"])
def test_gaussian_structure_and_least_squares(search):
    rows = linear_rows()
    net = network.learn(rows, gaussian=True, search=search, significance=0.01)
    assert net.arcs == [("a", "c"), ("b", "c"), ("c", "d")]
    solution, (squares,), *_ = np.linalg.lstsq(rows[["a", "b"]].assign(one=1), rows["c"])
    found = net.table("c")
    assert [*found["coefficients"].values(), found["intercept"]] == pytest.approx(solution)
    fit = -2000 * math.log(2 * math.pi * math.e * squares / 4000)
    assert net.node_scores(rows)["c"] == pytest.approx(fit - 2 * math.log(4000))


def test_gaussian_conditioning_equals_the_textbook_formula(tmp_path):
    from scipy.stats import multivariate_normal

    rows = linear_rows()
    network.fit(rows, list(itertools.combinations("abcd", 2)), gaussian=True).save(
        tmp_path / "g.json"
    )
    net = network.read(tmp_path / "g.json")
    mean, cov, seen = rows.mean().to_numpy(), np.cov(rows.T, ddof=0), {"c": 9.0, "d": 7e4}
    gain = cov[:2, 2:] @ np.linalg.inv(cov[2:, 2:])
    found = net.query(["a", "b"], seen)
    assert found["mean"] == pytest.approx(mean[:2] + gain @ ([9, 7e4] - mean[2:]))
    assert np.array(found["covariance"]) == pytest.approx(cov[:2, :2] - gain @ cov[2:, :2])
    expected = multivariate_normal(mean[2:], cov[2:, 2:]).logpdf([9, 7e4])
    assert net.log_probability(seen) == pytest.approx(expected)
    assert [*net.most_probable(seen).values()] == pytest.approx(found["mean"])
    assert net.query("a") == pytest.approx({"mean": mean[0], "sd": cov[0, 0] ** 0.5})
    assert net.sample(20_000).to_pandas().std().tolist() == pytest.approx(rows.std().tolist(), 0.03)
    with pytest.raises(BayeswoodError, match="Save it as .json"):
        net.save(tmp_path / "g.bif")


def test_gaussian_columns_that_are_exact_functions_of_others():
    rows = linear_rows(200).assign(e=lambda r: r.a + r.b, f=lambda r: r.a)
    net = network.learn(rows, gaussian=True)
    assert net.query("e", {"a": 1, "b": 2})["mean"] == pytest.approx(3, abs=1e-4)
