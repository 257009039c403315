import itertools
import logging

import numpy as np
import pandas as pd
import pytest
from support import EXAMPLES, run

import bayeswood as bw
from bayeswood import BayeswoodError, BayeswoodWarning, network
from bayeswood.models.factors.junction import end_to_end
from bayeswood.networks.parameters import em
from bayeswood.networks.parameters.flat_tables import FlatTables
from bayeswood.networks.rows import CodedRows
from bayeswood.networks.structure.posterior_draws import completions

CLINIC = network.read(EXAMPLES / "clinic.bif")


def with_gaps(net, n_rows, share, seed=0):
    frame = net.sample(n_rows, seed).to_pandas().astype(object)
    return frame.mask(np.random.default_rng(seed).random(frame.shape) < share)


def cells(net):
    return np.exp(end_to_end([factor.log_table for factor in net._network.factors]))


def coded(net, frame, weights):
    sizes = [len(net.states[node]) for node in net.nodes]
    codes = [pd.Categorical(frame[node], net.states[node]).codes for node in net.nodes]
    codes = np.array(codes) % (np.array(sizes)[:, None] + 1)
    scopes = [[*map(net.nodes.index, [*net.parents(node), node])] for node in net.nodes]
    return FlatTables(sizes, scopes), CodedRows(codes.astype(np.int32), np.array(sizes), weights)


def enumerated(net, joint, rows):
    """Every complete row, with the weight that the posteriors give it; and the log-likelihood."""
    every = coded(net, pd.DataFrame([row for row, _ in joint]), np.array([p for _, p in joint]))[1]
    fits = ((rows.codes[:, :, None] == every.codes[:, None]) | rows.missing[:, :, None]).all(axis=0)
    chances = fits * every.weights
    shares = chances / chances.sum(axis=1, keepdims=True)
    return every._replace(weights=rows.weights @ shares), rows.weights @ np.log(chances.sum(axis=1))


@pytest.mark.parametrize("seed", range(8))
def test_the_likelihood_equals_enumeration_and_never_falls(random_network, seed):
    net, joint = random_network(seed, zeros=0.3 * (seed % 2))
    layout, rows = coded(net, with_gaps(net, 200, 0.5), np.random.default_rng(0).random(200) + 0.1)
    known = end_to_end([rows.counts(scope) for scope in layout.scopes])
    gaps = em.Gaps(layout, rows, 10**6, budget=seed // 2 % 2 * 10**6)
    first = next(em.iterates(layout, known, gaps, cells(net)))
    assert first.penalised == pytest.approx(enumerated(net, joint, rows)[1])
    for prior in (0, 0.5):
        steps = em.iterates(layout, known + prior, gaps, layout.conditionals(known + 1))
        values = [step.penalised for step in itertools.islice(steps, 40)]
        assert np.diff(values).min() > -1e-9 and values[-1] > values[0]


@pytest.mark.parametrize("seed", range(3))
def test_the_tables_are_a_fixed_point_of_textbook_em(random_network, seed):
    truth, joint = random_network(seed, 6)
    frame = with_gaps(truth, 300, 0.4).assign(w=np.random.default_rng(0).random(300) * 3)
    net = network.fit(frame, truth, weight="w", alpha=0.5)
    layout, rows = coded(net, frame, frame["w"].to_numpy())
    every, _ = enumerated(net, [(row, net.probability(row)) for row, _ in joint], rows)
    counts = end_to_end([every.counts(scope) for scope in layout.scopes])
    assert cells(net) == pytest.approx(layout.conditionals(counts + 0.5), abs=1e-5)


@pytest.mark.parametrize("max_cells", [10**6, 4], ids=["exact", "gibbs"])
def test_completed_rows_follow_the_posterior(random_network, max_cells):
    net, joint = random_network(1, 5, fewest_states=2)
    layout, rows = coded(net, with_gaps(net, 30, 0.5), np.full(30, 1000.0))
    gaps = em.Gaps(layout, rows, max_cells, 10**6)
    assert gaps.trees(0).too_wide.any() == (max_cells == 4)
    filled = completions(gaps, np.log(cells(net)), 1, np.random.RandomState(0))
    expected = enumerated(net, joint, rows)[0].counts(range(5))
    # A count of random draws varies by at most its square root.
    assert (abs(filled.counts(range(5)) - expected) <= 4 * expected**0.5 + 1e-6).all()


def test_the_tables_equal_pyagrums(tmp_path):
    gum = pytest.importorskip("pyagrum")
    frame = with_gaps(CLINIC, 100, 0.2)
    frame.to_csv(tmp_path / "gaps.csv", index=False, na_rep="?")
    template = gum.loadBN(str(EXAMPLES / "clinic.bif"))
    learner = gum.BNLearner(str(tmp_path / "gaps.csv"), template, ["?"])
    learner.setNumberOfThreads(1)
    learner.useSmoothingPrior(1).useEMWithDiffCriterion(1e-5, 0.0)
    theirs, ours = learner.learnParameters(template.dag()), network.fit(frame, CLINIC)
    for node in CLINIC.nodes:
        table = ours.table(node) if ours.parents(node) else {(): ours.table(node)}
        for key, line in table.items():
            expected = theirs.cpt(node)[dict(zip(ours.parents(node), key, strict=True))]
            assert [*line.values()] == pytest.approx(expected.tolist(), abs=1e-3)


@pytest.fixture(scope="module")
def untested():
    """Four in five of those with no symptom were never tested for the disease."""
    rng = np.random.default_rng(0)
    ill = rng.random(20_000) < 0.5
    symptom = rng.random(20_000) < np.where(ill, 0.9, 0.1)
    frame = pd.DataFrame(np.where([ill, symptom], "yes", "no").T, columns=["disease", "symptom"])
    return frame.assign(disease=frame["disease"].mask(~symptom & (rng.random(20_000) < 0.8)))


def test_it_recovers_the_truth_under_values_missing_at_random(untested, caplog):
    n_missing = untested["disease"].isna().sum()
    with caplog.at_level(logging.INFO, "bayeswood"):
        nets = [network.fit(untested, "disease -> symptom"), network.learn(untested)]
    assert caplog.text.count(f"Missing: {n_missing:,} of the 40,000 cells") == 2
    for net in nets:
        assert net.query("disease")["yes"] == pytest.approx(0.5, abs=0.015)
        assert net.query("symptom", {"disease": "no"})["yes"] == pytest.approx(0.1, abs=0.01)
        share = (untested["symptom"] == "yes").mean()
        assert net.query("symptom")["yes"] == pytest.approx(share, abs=1e-3)
        assert f"{n_missing:,} missing cells" in str(net)
    assert network.fit(untested, "disease -> symptom", em=False).query("disease")["yes"] > 0.75


def test_above_the_memory_budget_every_row_still_counts(untested, tmp_path):
    untested.to_csv(path := tmp_path / "rows.csv", index=False)
    whole = network.fit(path, "disease -> symptom")
    batched = network.fit(path, "disease -> symptom", memory="100kB")
    assert cells(batched) == pytest.approx(cells(whole), abs=1e-5)
    result = run("network", "learn", path, "--memory", "100kB")
    assert "structure are learnt from a random sample" in result.stderr
    assert f"Missing: {untested['disease'].isna().sum():,} of" in result.stderr
    assert "EM" not in run("network", "learn", path, "--no-em").output


def test_a_gap_that_is_too_wide_is_counted_where_known():
    frame = with_gaps(CLINIC, 2000, 0.4)
    with pytest.warns(BayeswoodWarning, match=r"too large for [\d.]+% of the rows"):
        net = network.fit(frame, CLINIC, max_cells=12)
    assert net.query("cough") == pytest.approx(CLINIC.query("cough"), abs=0.05)


def test_a_node_that_is_never_seen_starts_from_the_given_tables():
    frame = CLINIC.sample(5000).to_pandas().assign(bronchitis=None)
    with pytest.warns(BayeswoodWarning, match="Every value of 'bronchitis' is missing"):
        net = network.fit(frame, CLINIC)
    expected = CLINIC.query("wheeze", {"smokes": "yes", "cough": "yes"})
    found = net.query("wheeze", {"smokes": "yes", "cough": "yes"})
    assert found == pytest.approx(expected, abs=0.06)


def test_a_node_with_very_many_children_does_not_underflow():
    names = [f"x{n}" for n in range(700)]
    net = network.build(
        {n: ["a", "b"] for n in ["hub", *names]},
        [("hub", name) for name in names],
        {"hub": [0.5, 0.5]} | {name: {"a": [0.1, 0.9], "b": [0.9, 0.1]} for name in names},
    )
    row = dict(zip(names, "ab" * 349 + "aa", strict=True))
    assert net.predict_proba([row], "hub")[0] == pytest.approx([1 / 82, 81 / 82])


@pytest.mark.parametrize("search", ["orders", "hill-climbing", "tabu", "b", "k2"])
def test_structural_em_obeys_the_constraints(search):
    known = {"required": "wheeze -> smokes", "forbidden": "* -> age", "max_parents": 1}
    order = ["wheeze", "smokes"]
    net = network.learn(with_gaps(CLINIC, 1500, 0.2), search=search, order=order, **known)
    assert ("wheeze", "smokes") in net.arcs and not net.parents("age") and len(net.arcs) > 2
    assert max(len(net.parents(node)) for node in net.nodes) == 1


def test_the_classifier_does_not_use_em():
    frame = with_gaps(CLINIC, 2000, 0.2).dropna(subset="flu")
    known = {"required": CLINIC.arcs, "max_parents": 2, "score": "bic"}
    model, net = bw.fit(frame, "flu", "network", **known), network.fit(frame, CLINIC, em=False)
    row = CLINIC.sample(1).drop_columns("flu").to_pylist()[0]
    assert model.predict_one(row) == pytest.approx(net.query("flu", row))


def test_gaussian_em_equals_the_closed_form_for_one_incomplete_column():
    # Anderson (1957): regress on the complete rows, and take x's moments from all of them.
    rng = np.random.default_rng(0)
    x = rng.normal(5, 2, 2000)
    frame = pd.DataFrame({"x": x, "y": np.where(x > 5.5, np.nan, rng.normal(1 + 3 * x))})
    slope, intercept = np.polyfit(*frame.dropna().to_numpy().T, 1)
    net = network.learn(frame, gaussian=True)
    assert net.query("x") == pytest.approx({"mean": x.mean(), "sd": x.std()})
    assert net.query("y")["mean"] == pytest.approx(intercept + slope * x.mean(), abs=1e-4)
    with pytest.warns(BayeswoodWarning, match="Left out"):
        assert network.learn(frame, gaussian=True, em=False).query("x")["mean"] < 4.5
    with pytest.raises(BayeswoodError, match="No row has both 'y' and 'z'"):
        network.learn(frame.assign(z=np.where(x > 5.5, x**2, np.nan)), gaussian=True)
