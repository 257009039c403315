import io
import json
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss, roc_auc_score
from support import EXAMPLES, run

import bayeswood as bw
from bayeswood import BayeswoodError, BayeswoodWarning, network

CLINIC = network.read(EXAMPLES / "clinic.bif")
IRIS = pd.read_csv(EXAMPLES / "iris.csv")


def blanked(frame, share):
    return frame.mask(np.random.default_rng(0).random(frame.shape) < share)


VISITS = blanked(CLINIC.sample(400).to_pandas().astype(object), 0.3)


def queried(net, frame, target, **options):
    rows = (row.dropna().to_dict() for _, row in frame.drop(columns=target).iterrows())
    return np.array([[*net.query(target, row, **options).values()] for row in rows])


@pytest.mark.parametrize("seed", range(4))
def test_every_node_equals_a_query_for_each_row(random_network, seed):
    net, _ = random_network(seed, zeros=0.3 * (seed % 2))
    frame = blanked(net.sample(25).to_pandas().astype(object), 0.5)
    for node in net.nodes:
        expected = queried(net, frame, node)
        assert net.predict_proba(frame, node) == pytest.approx(expected)
        chosen = [net.states[node].index(state) for state in net.predict(frame, node)]
        assert expected[range(25), chosen] == pytest.approx(expected.max(axis=1))


def test_an_absent_column_is_unobserved_and_a_misspelt_one_is_named():
    expected = CLINIC.predict_proba(VISITS.assign(fever=None), "flu")
    for rows, options in [
        (VISITS.drop(columns=["fever", "flu"]), {}),
        (VISITS, {"ignore": "fever"}),
    ]:
        assert CLINIC.predict_proba(rows, "flu", **options) == pytest.approx(expected)
    with pytest.warns(BayeswoodWarning, match="lacks 'fever'.* has 'fiebre'"):
        CLINIC.predict(VISITS.rename(columns={"fever": "fiebre"}), "flu")
    for rows, options in [(IRIS, {}), (VISITS.drop(columns="age"), {"strict": True})]:
        with pytest.raises(BayeswoodError, match="lacks 'age'"):
            CLINIC.predict(rows, "flu", **options)
    with pytest.raises(BayeswoodError, match="Did you mean 'flu'"):
        CLINIC.predict(VISITS, "flue")
    assert CLINIC.predict_proba(CLINIC.sample(0), "flu").shape == (0, 2)


def test_an_impossible_row_gets_the_prior():
    tables = {"a": [0.3, 0.7], "b": {"x": [1, 0], "y": [1, 0]}}
    net = network.build({"a": ["x", "y"], "b": ["u", "v"]}, "a -> b", tables)
    with pytest.warns(BayeswoodWarning, match="prior was given to 1 row"):
        assert net.predict_proba([{"b": "v"}], "a")[0] == pytest.approx([0.3, 0.7])


def test_a_row_that_is_too_wide_is_refused_or_sampled():
    rows = pd.DataFrame([dict.fromkeys(CLINIC.nodes) | {"cough": "yes"}])
    with pytest.raises(BayeswoodError, match="samples=100000"):
        CLINIC.predict(rows, "flu", max_cells=4)
    found = CLINIC.predict_proba(rows, "flu", max_cells=4, samples=50_000)
    assert found == pytest.approx(queried(CLINIC, rows, "flu"), abs=0.02)


@pytest.mark.filterwarnings("ignore:No directed path")
def test_an_intervention_overrides_its_column():
    done, rows = CLINIC.do({"flu": "no"}), VISITS[:20]
    expected = queried(done, rows.drop(columns="flu"), "bronchitis")
    assert done.predict_proba(rows, "bronchitis") == pytest.approx(expected)


def test_a_gaussian_node_gets_its_mean_and_sd():
    numbers = IRIS.drop(columns="class")
    net, rows = network.learn(numbers, gaussian=True), blanked(numbers[:30], 0.4)
    found = net.predict_table(rows, "petal_width").to_pandas()
    assert found.to_numpy() == pytest.approx(queried(net, rows, "petal_width"))
    assert net.predict(rows, "petal_width") == pytest.approx(found["prediction"])
    with pytest.raises(BayeswoodError, match="no states. Use predict"):
        net.predict_proba(rows, "petal_width")


def test_the_command_in_batches(tmp_path):
    rows = pd.concat([VISITS] * 10).assign(visit=range(4000))
    rows.to_csv(path := tmp_path / "rows.csv", index=False)
    start = ["network", "predict", EXAMPLES / "clinic.bif", path]
    result = run(*start, "flu", "--id", "visit", "--memory", "50kB")
    assert "in batches" in result.stderr
    found = pd.read_csv(io.StringIO(result.stdout))
    assert [*found] == ["visit", "prediction", "p_no", "p_yes"]
    assert found[["p_no", "p_yes"]].to_numpy() == pytest.approx(CLINIC.predict_proba(rows, "flu"))
    assert json.loads(run(*start, "-t", "flu", "--json").stdout)[0].keys() == {*found} - {"visit"}
    assert "Name one node" in run(*start).stderr


def test_validate_takes_a_network_and_a_node(tmp_path):
    rows = VISITS.dropna(subset="flu")
    chances, is_ill = CLINIC.predict_proba(rows, "flu")[:, 1], rows["flu"] == "yes"
    CLINIC.save(tmp_path / "net.json")
    for given in (CLINIC, EXAMPLES / "clinic.bif", tmp_path / "net.json"):
        checked = bw.validate(given, rows, target="flu", by="age", reference=VISITS)
        assert checked.gini == pytest.approx(2 * roc_auc_score(is_ill, chances) - 1)
        assert checked.log_loss == pytest.approx(log_loss(is_ill, chances))
        assert checked.psi.keys() == {*CLINIC.nodes} - {"flu"} and not checked.problems
    with pytest.raises(BayeswoodError, match="Name one, as in target="):
        bw.validate(CLINIC, rows)
    with pytest.raises(BayeswoodError, match="no points, so cutoff"):
        bw.validate(CLINIC, rows, target="flu", cutoff=500)
    with pytest.raises(BayeswoodError, match="predicts 'class', not 'flu'"):
        bw.validate(bw.fit(IRIS, "class", "nb"), IRIS, target="flu")


def test_validate_bins_the_numbers_of_a_binned_node(tmp_path):
    net = network.learn(IRIS, cuts={"petal_width": [1.0, 1.7]}, search="hill-climbing")
    net.save(tmp_path / "net.json")
    bins = np.array(net.states["petal_width"])[np.searchsorted([1.0, 1.7], IRIS["petal_width"])]
    given = [tmp_path / "net.json", EXAMPLES / "iris.csv", "-t", "petal_width"]
    found = json.loads(run("validate", *given, "--json", "--report", tmp_path / "r.html").stdout)
    assert found["accuracy"] == pytest.approx((net.predict(IRIS, "petal_width") == bins).mean())


def test_the_command_writes_wherever_a_classifiers_does(tmp_path):
    rows = VISITS.head(3).assign(day=pd.to_datetime(["2024-01-31", "2024-02-01", "2024-02-02"]))
    rows.to_parquet(visits := tmp_path / "visits.parquet")
    command = ("network", "predict", EXAMPLES / "clinic.bif", visits, "flu", "--id", "day")
    printed = json.loads(run(*command, "--json").stdout)
    assert [row["day"][:10] for row in printed] == ["2024-01-31", "2024-02-01", "2024-02-02"]
    assert run(*command, "-o", tmp_path / "out.db", "--output-table", "scored").exit_code == 0
    with closing(sqlite3.connect(tmp_path / "out.db")) as database:
        stored = database.execute("SELECT p_no, p_yes FROM scored").fetchall()
    expected = queried(CLINIC, VISITS.head(3), "flu")[:, np.argsort(CLINIC.states["flu"])]
    np.testing.assert_allclose(stored, expected)
