import json
import math

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from numpy.testing import assert_allclose
from sklearn.tree import DecisionTreeClassifier
from support import EXAMPLES, run

import bayeswood as bw

LENSES = EXAMPLES / "lentes.csv"
CANCER = EXAMPLES / "breast-cancer.csv"
PATIENT = {
    "Edad": "Joven",
    "Padecimiento": "Hipermétrope",
    "Astigmatismo": "Si",
    "Lagrimeo": "reducido",
}


def test_textbook_working_is_the_published_one():
    working = bw.fit(LENSES, "Tipo de lente", "nb").explain(PATIENT)[0]
    assert [term.fractions["Ninguno"] for term in working.terms] == [
        (16, 27), (5, 18), (9, 17), (9, 17), (13, 17)
    ]  # fmt: skip
    assert working.terms[1].counts == {"Duro": 2, "Ninguno": 4, "Suave": 2}
    text = str(working)
    assert "Ninguno, with probability 88.36%" in text
    assert "0.03528" in text and "divided by their sum, 0.03993" in text


def test_a_product_too_small_for_a_float_still_prints():
    rng = np.random.default_rng(0)
    wide = pd.DataFrame(rng.normal(size=(100, 500))).add_prefix("x").assign(y=[0, 1] * 50)
    working = bw.fit(wide, "y", "nb").explain(wide)[0]
    exponent = math.floor(working.members[0].log_scores[0] / math.log(10))
    assert exponent < -400 and f"e{exponent}" in str(working)


def test_a_missing_value_shares_the_row_among_paths():
    model = bw.fit(LENSES, "Tipo de lente", "c45")
    (path,) = model.explain(PATIENT)[0].paths
    assert (path.tests, path.weight) == (["Lagrimeo = reducido"], 1)
    paths = model.explain({**PATIENT, "Lagrimeo": None})[0].paths
    assert [path.weight for path in paths] == [0.5, 0.5]  # 12 patients on either side
    assert paths[0].tests[0] == "Lagrimeo = normal" and len(paths[0].tests) > 1


def test_a_row_that_every_class_rules_out():
    rows = [{"a": "x", "b": "x", "y": 1}, {"a": "z", "b": "z", "y": 2}]
    with pytest.warns(bw.BayeswoodWarning, match="prior was given"):
        working = bw.fit(rows, "y", "nb", alpha=0).explain({"a": "x", "b": "z"})[0]
    assert "the prior decides" in str(working)
    assert working.to_dict()["members"][0]["log_scores"] == {"1": None, "2": None}


def planted(n_rows=2000):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(n_rows, 3)), columns=["noise", "weak", "strong"])
    risk = 2 * frame["strong"] + frame["weak"] + rng.logistic(size=n_rows)
    return frame.assign(y=np.where(risk > 1, "bad", "good"))


@pytest.mark.parametrize(
    ("method", "options"), [("nb", {}), ("nb", {"density": "kernel"}), ("c45", {})]
)
def test_importance_finds_the_planted_order(method, options):
    shares = bw.fit(planted(), "y", method, **options).importance().shares
    assert list(shares)[:2] == [("strong",), ("weak",)]
    assert sum(shares.values()) == pytest.approx(1)


def test_importance_of_a_tree_is_scikit_learns():
    rows = pd.read_csv(EXAMPLES / "iris.csv")[["petal_width", "sepal_width", "class"]]
    peer = DecisionTreeClassifier(criterion="entropy", max_depth=2).fit(
        rows.iloc[:, :2], rows["class"]
    )
    ours = bw.fit(rows, "class", "c45", max_depth=2).importance()
    assert ours.shares == {("petal_width",): pytest.approx(peer.feature_importances_[0])}
    assert ours.dropped == ["sepal_width"]


def test_reasons_are_the_terms_that_most_favour_the_prediction(tmp_path):
    model = bw.fit(CANCER, "class", "nb")
    model.save(tmp_path / "m.json")
    scored = json.loads(
        run("predict", tmp_path / "m.json", CANCER, "--reasons", 3, "--json").stdout
    )
    for row, working in zip(scored[:30], model.explain(CANCER)[:30], strict=True):
        other = ({*model.classes} - {row["prediction"]}).pop()
        support = {
            t.attributes[0]: t.log_scores[row["prediction"]] - t.log_scores[other]
            for t in working.terms[1:]
        }
        best = sorted(support, key=support.get, reverse=True)[:3]
        assert [row[f"reason_{n}"] for n in (1, 2, 3)] == [
            f"{name} = {working.values[name]:.12g}" for name in best
        ]


def test_a_trees_reasons_are_the_tests_that_the_row_answered(tmp_path):
    bw.fit(LENSES, "Tipo de lente", "c45").save(tmp_path / "m.json")
    scored = json.loads(
        run("predict", tmp_path / "m.json", LENSES, "--reasons", 2, "--json").stdout
    )
    assert (scored[0]["reason_1"], scored[0]["reason_2"]) == ("Lagrimeo = reducido", "")


def test_scorecard_points_are_the_odds_on_the_given_scale():
    rows = planted()
    model = bw.fit(rows, "y", "nb")
    card = model.scorecard(good="good", points=500, odds=10, points_to_double=25)
    points = card.base + sum(
        table[np.searchsorted(model.cuts[name], rows[name])]
        for (name,), table in card.tables.items()
    )
    bad, good = model.predict_proba(rows).T
    assert_allclose(points, 500 + 25 * np.log2(good / bad / 10))


def test_scorecard_prints_one_line_for_neighbouring_bins_with_equal_points():
    rows = [{"x": x, "y": "good" if x < 30 else "bad"} for x in range(40)]
    text = str(bw.fit(rows, "y", "nb", bins=4).scorecard())
    assert [line.split("  ")[0] for line in text.splitlines()[-3:]] == [
        "<= 29.5",
        "> 29.5",
        "(missing)",
    ]


@pytest.mark.parametrize(
    ("data", "method", "cause"),
    [(EXAMPLES / "iris.csv", "nb", "two classes"), (CANCER, "c45", "one sum of tables")],
)
def test_scorecard_refusals(data, method, cause):
    with pytest.raises(bw.BayeswoodError, match=cause):
        bw.fit(data, "class", method).scorecard()


def test_labelled_classes_and_dates_are_shown_as_people_know_them(tmp_path):
    days = pd.date_range("2024-01-01", periods=20).date
    frame = pd.DataFrame({"visit": days, "poor": [1] * 10 + [2] * 10})
    path = tmp_path / "visits.sav"
    pyreadstat.write_sav(frame, path, variable_value_labels={"poor": {1: "Sí", 2: "No"}})
    tree, naive = (bw.fit(path, "poor", method) for method in ("c45", "nb"))
    assert str(tree).startswith("visit <= 2024-01-10: Sí")
    assert str(tree.rules()).startswith("IF visit <= 2024-01-10 THEN poor = Sí")
    text = str(naive.explain(path)[0])
    assert text.startswith("Row 1: Sí") and "2024-01-01" in text
    assert "poor = No" in str(naive.scorecard(good="No"))
    assert set(naive.decide(path, costs={"Sí": {"No": 99}})) == {1}
