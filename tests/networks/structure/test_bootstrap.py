import json
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from support import EXAMPLES, run

from bayeswood import BayeswoodError, network
from bayeswood.networks.dag import arcs_of
from bayeswood.networks.structure.bootstrap import Votes, averaged
from bayeswood.networks.structure.constraints import ConstraintOptions, Constraints

CLINIC = network.read(EXAMPLES / "clinic.bif")
VISITS = CLINIC.sample(20_000)
QUICK = {"search": "hill-climbing", "repeats": 10}


def test_the_average_is_the_true_class_and_keeps_its_strengths(tmp_path):
    arcs = network.bootstrap(VISITS, repeats=10, restarts=2)
    net = arcs.average()
    assert net.distance(CLINIC) == 0 and net.arcs == arcs.average(arcs.threshold).arcs
    assert arcs.strengths["flu", "cough"] == arcs.strengths["cough", "flu"] == 1
    assert (arcs.directions["flu", "cough"], arcs.directions["cough", "flu"]) == (1, 0)
    assert arcs.directions["age", "vaccinated"] == pytest.approx(0.5, abs=0.1)
    assert arcs.strengths["smokes", "fever"] == 0
    assert net.table("cough") == network.fit(VISITS, net.arcs).table("cough")
    net.save(tmp_path / "net.json")
    assert ("flu", "cough", 1.0) in network.read(tmp_path / "net.json")._stored.strengths
    with pytest.raises(BayeswoodError, match="Did you mean 'flu'"):
        arcs.strengths["flue", "cough"]


def test_a_strength_is_the_share_of_plain_resamples_with_the_arc():
    counts = pd.DataFrame({"a": [*"xxyy"], "b": [*"uvuv"], "n": [60, 40, 42, 58]})
    tables = np.random.default_rng(0).multinomial(200, counts["n"] / 200, 20_000).reshape(-1, 2, 2)
    apart = tables.sum(axis=1)[:, None] * tables.sum(axis=2)[:, :, None] / 200
    expected = ((tables * np.log(tables / apart)).sum(axis=(1, 2)) > np.log(200) / 2).mean()
    rows = counts.loc[counts.index.repeat(counts["n"])].assign(n=7.5)
    found = [
        network.bootstrap(data, 150, search="hill-climbing", **role).strengths["a", "b"]
        for data, role in [
            (rows, {"ignore": "n"}),
            (counts, {"weight": "n"}),
            (rows, {"survey_weight": "n"}),
        ]
    ]
    assert found[0] == found[1]
    assert found == pytest.approx([expected] * 3, abs=0.12)  # three standard errors


def test_it_follows_the_seed_and_not_the_threads():
    found = [
        network.bootstrap(VISITS[:500], seed=seed, threads=threads, **QUICK).to_dict()
        for seed, threads in [(1, 1), (1, 3), (2, 1)]
    ]
    assert found[0] == found[1] != found[2]


def test_tiers_settle_a_direction():
    tiers = [["age", "smokes"], ["*"]]
    arcs = network.bootstrap(VISITS, tiers=tiers, required="age -> smokes", **QUICK)
    assert arcs.directions["age", "vaccinated"] == arcs.directions["age", "smokes"] == 1
    assert {("age", "vaccinated"), ("age", "smokes")} <= {*arcs.average(1).arcs}


def test_gaps_pc_and_gaussian_networks():
    frame = VISITS[:2000].to_pandas()
    frame = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.03)
    for search in ("tabu", "pc"):
        arcs = network.bootstrap(frame, 3, search=search)
        assert arcs.strengths["flu", "fever"] == 1 and "Fitted by EM" in str(arcs.average(1))
    flowers = network.bootstrap(EXAMPLES / "iris.csv", ignore="class", gaussian=True, **QUICK)
    assert flowers.strengths["petal_length", "petal_width"] == 1
    assert flowers.average().query("petal_width")["mean"] == pytest.approx(1.199, abs=1e-3)


def average_of(directed, undirected=(), **options):
    both = {arc: n for (a, b), n in dict(undirected).items() for arc in [(a, b), (b, a)]}
    constraints = Constraints(("a", "b", "c"), [2] * 3, ConstraintOptions(**options), None)
    graph, left_out = averaged(Votes(10, Counter(directed), Counter(both)), constraints, 0.5)
    return {*arcs_of(graph)}, left_out


def test_the_weakest_arc_gives_way_to_a_cycle_or_a_limit():
    assert average_of({(0, 1): 9, (1, 2): 6, (2, 0): 8}) == ({(0, 1), (2, 0)}, [(1, 2)])
    assert average_of({(0, 2): 9, (1, 2): 6}, max_parents=1) == ({(0, 2)}, [(1, 2)])


def test_slight_majorities_make_no_collider():
    assert average_of({(0, 1): 2, (2, 1): 1}, {(0, 1): 8, (1, 2): 9}) == ({(0, 1), (1, 2)}, [])


def test_the_estimated_threshold_gives_the_nearest_step_function():
    counts = [0, 1, 1, 2, 4, 7, 9, 10, 10]
    votes = Votes(10, Counter({(0, n + 1): c for n, c in enumerate(counts) if c}), Counter())
    strengths, grid = np.array(counts) / 10, np.linspace(0, 1, 1000, endpoint=False)
    below = (strengths <= grid[:, None]).mean(axis=1)
    noise = min(range(10), key=lambda n: abs(below - n / 9).sum())
    assert (strengths < votes.threshold()).sum() == noise


def test_the_command(tmp_path):
    start = ["network", "bootstrap", EXAMPLES / "clinic.csv", "--repeats", 4, "--search", "tabu"]
    result = run(*start, "-o", tmp_path / "net.json", "--arcs", tmp_path / "arcs.csv")
    assert "estimated threshold" in result.stdout
    found = json.loads(run(*start, "--json").stdout)
    assert pd.read_csv(tmp_path / "arcs.csv").to_dict("records") == found["arcs"]
    assert [*map(list, network.read(tmp_path / "net.json").arcs)] == found["network"]["arcs"]
    assert "threshold" in run(*start, "--threshold", 2).stderr


@pytest.mark.filterwarnings("ignore:Left out 1 row")
@pytest.mark.parametrize("how", ["plain", "expert", "gaussian"])
def test_rows_that_share_an_id_are_drawn_together(how):
    """Against the share of resamples of people in which the arc gains more than BIC's price."""
    cells = np.repeat(np.arange(4), [30, 20, 20, 30])
    people = pd.DataFrame({"who": range(100), "a": cells // 2, "b": cells % 2})
    rows = pd.concat([people] * 10, ignore_index=True)
    tables = np.random.default_rng(0).multinomial(100, [0.3, 0.2, 0.2, 0.3], 20_000) * 10
    tables = tables.reshape(-1, 2, 2)
    apart = tables.sum(axis=1)[:, None] * tables.sum(axis=2)[:, :, None] / 1000
    expected = ((tables * np.log(tables / apart)).sum(axis=(1, 2)) > np.log(1000) / 2).mean()
    options = {}
    if how == "expert":
        options = {"expert": network.fit(people[["a", "b"]], [])}
    if how == "gaussian":  # whose gain is nearly the same, at so weak a correlation
        rows.loc[1000], options = [100, np.nan, 1], {"gaussian": True, "em": False}
    found = network.bootstrap(rows, 200, id="who", search="hill-climbing", score="bic", **options)
    assert found.strengths["a", "b"] == pytest.approx(expected, abs=0.07)  # by row it would be 1
