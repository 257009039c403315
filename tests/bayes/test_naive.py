"""Naive Bayes and NB-C4.5 against the two published examples and scikit-learn."""

import json
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.naive_bayes import CategoricalNB
from support import EXAMPLES, FIXTURES

import bayeswood as bw
from bayeswood.models.factors.factor import Factor
from bayeswood.report.model.tables import factor_blocks
from bayeswood.schema.columns import Column, Schema

PUBLISHED = json.loads((FIXTURES / "published.json").read_text(encoding="utf-8"))
LENTES = PUBLISHED["lentes"]
QUERY = {"occupation": "education", "dominance": "right", "height": 72.0}


def occupations(**options):
    options = {"cuts": {"height": [64, "<71"]}} | options
    return bw.fit(EXAMPLES / "occupations.csv", "sex", "nb", **options)


def lentes(method="nb"):
    return bw.fit(EXAMPLES / "lentes.csv", LENTES["target"], method)


@pytest.mark.parametrize(
    ("case", "options"),
    [
        ("none", {"alpha": 0}),
        ("article", {"smoothing_k": "attributes", "prior": "empirical"}),
        ("article", {"smoothing_k": 3, "prior": {"male": 0.6, "female": 0.4}}),
        ("laplace_raw_prior", {"prior": "empirical"}),
        ("laplace", {}),
    ],
)
def test_the_occupations_example(case, options):
    expected = PUBLISHED["occupations"]["cases"][case]
    found = occupations(**options).predict_one(QUERY)
    assert found == pytest.approx(expected["posterior"], abs=1e-12)
    if "published_posterior" in expected:
        assert {label: round(p, 4) for label, p in found.items()} == expected["published_posterior"]


def test_every_row_of_the_lenses_example():
    model = lentes()
    order = [model.classes.index(label) for label in LENTES["classes"]]
    found = model.predict_proba(EXAMPLES / "lentes.csv")[:, order]
    assert_allclose(found, [row["posterior"] for row in LENTES["rows"]], atol=1e-12)
    assert found.max(axis=1).round(3).tolist()[:23] == [r["published"] for r in LENTES["rows"][:23]]
    assert list(model.predict(EXAMPLES / "lentes.csv")) == [r["predicted"] for r in LENTES["rows"]]


def test_the_printed_tables_are_those_of_the_lenses_example():
    model = lentes()
    tables = {block.splitlines()[0]: block.splitlines()[3:] for block in str(model).split("\n\n")}

    def words(fractions):
        ordered = [fractions[LENTES["classes"].index(label)] for label in model.classes]
        counts = [str(int(each.split("/")[0]) - 1) for each in ordered]
        return counts + [w for f in ordered for w in (f, "=", f"{float(Fraction(f)):.4f}")]

    assert tables["P(Tipo de lente)"][0].split() == words(LENTES["prior"])
    for name, levels in LENTES["conditionals"].items():
        printed = {
            line.split()[0]: line.split()[1:] for line in tables[f"P({name} | Tipo de lente)"]
        }
        assert printed == {level: words(fractions) for level, fractions in levels.items()}


def test_a_long_table_keeps_its_heaviest_lines():
    towns = [f"t{n % 250:03}" for n in range(1000)] + ["t249"]
    text = str(bw.fit(pd.DataFrame({"town": towns, "y": np.arange(1001) % 3}), "y", "nb"))
    assert text.endswith("... and 50 more lines, in the model file.")
    assert "t249" in text and "t248" not in text


def test_a_score_of_two_attributes_prints_without_its_zeros():
    schema = Schema(tuple(Column(name, ("p", "q")) for name in "aby"), "y")
    table = np.zeros((3, 3, 2))
    table[1, 0, 1] = 0.5
    grid, closing = factor_blocks(schema, Factor(("a", "b", "y"), table), None, None)
    assert grid.rows == [["q", "p", "0.0000", "0.5000"]]
    assert closing == "Every other combination scores 0."


@pytest.mark.parametrize(
    ("cuts", "bins"), [([64, "<71"], [0, 2]), ([64, 71], [0, 1]), (["<64", "<=71"], [1, 1])]
)
def test_a_value_on_a_cut_goes_to_the_side_asked_for(cuts, bins):
    model = occupations(cuts={"height": cuts})
    rows = [QUERY | {"height": height} for height in (60.0, 67.0, 75.0, 64.0, 71.0)]
    found = model.predict_proba(rows)
    assert len(np.unique(found[:3, 0])) == 3 and model.cuts == {"height": [64, 71]}
    assert_allclose(found[3:], found[bins])
    assert_allclose([list(model.predict_one(row).values()) for row in rows], found)


@pytest.mark.parametrize(
    ("prior", "male"),
    [("smoothed", 25 / 42), ("empirical", 0.6), ("uniform", 0.5), ({"male": 1, "female": 3}, 0.25)],
)
def test_a_row_with_no_values_gets_the_prior(prior, male):
    assert occupations(prior=prior).predict_one({})["male"] == pytest.approx(male)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"prior": {"male": 1}}, "no probability for 'female'"),
        ({"prior": {"male": 1, "femal": 1}}, "Did you mean 'female'"),
        ({"prior": {"male": 0, "female": 0}}, "zero for every class"),
        ({"prior": {"male": -1, "female": 2}}, "prior cannot be"),
        ({"alpha": -1}, "alpha cannot be"),
        ({"cuts": {"height": [71, 64]}}, "rising numbers"),
        ({"cuts": {"height": ["tall"]}}, "rising numbers"),
        ({"cuts": {"heigth": [64]}}, "Did you mean 'height'"),
        ({"cuts": {"occupation": [1]}}, "not numeric"),
        ({"binning": "mld"}, "Did you mean 'mdl'"),
    ],
)
def test_a_mistaken_option_is_named(options, message):
    with pytest.raises(bw.BayeswoodError, match=message):
        occupations(**options)


def test_a_row_that_every_class_rules_out_gets_the_prior():
    rows = [{"a": "p", "b": "p", "y": "one"}] * 3 + [{"a": "q", "b": "q", "y": "two"}]
    model = bw.fit(rows, "y", "nb", alpha=0)
    assert model.predict_one({"a": "q"}) == {"one": 0, "two": 1}
    with pytest.warns(bw.BayeswoodWarning, match="prior was given to 1 row"):
        assert_allclose(
            model.predict_proba([{"a": "p", "b": "q"}, rows[0]]), [[0.75, 0.25], [1, 0]]
        )


def test_probabilities_are_those_of_scikit_learn_even_on_thousands_of_attributes():
    rng = np.random.default_rng(0)
    codes, labels = rng.integers(0, 3, (120, 2000)), np.arange(120) % 3
    codes[:3] = [[0], [1], [2]]
    weights = rng.uniform(0.5, 2, 100)
    frame = pd.DataFrame(np.array(["p", "q", "r"], object)[codes], dtype=object).add_prefix("x")
    training = frame[:100].assign(y=labels[:100], w=weights)
    model = bw.fit(training, "y", "nb", weight="w", alpha=0.25, prior="empirical")
    peer = CategoricalNB(alpha=0.25).fit(codes[:100], labels[:100], weights)
    assert peer.predict_joint_log_proba(codes).max() < -750  # a plain product would be 0
    assert_allclose(model.predict_proba(frame), peer.predict_proba(codes), atol=1e-9)


def test_nb_c45_is_naive_bayes_on_the_attributes_of_the_tree_that_it_prints():
    model, data = lentes("nb-c45"), EXAMPLES / "lentes.csv"
    plain = bw.fit(data, LENTES["target"], "nb", ignore="Edad")
    assert_allclose(model.predict_proba(data), plain.predict_proba(data))
    assert "Kept: Padecimiento, Astigmatismo, Lagrimeo\nDropped: Edad" in str(model)
    assert f"The tree that chose the attributes:\n\n{lentes('c45')}\n\n" in str(model)
    assert str(model).endswith(str(plain)[str(plain).index("P(Tipo de lente)") :])


def test_the_prior_decides_when_the_tree_is_one_leaf():
    rows = [{"x": x, "y": y} for x in "pq" for y in ["no", "no", "no", "yes"]]
    model = bw.fit(rows, "y", "nb-c45")
    assert model.attributes == [] and "none, so the prior decides" in str(model)
    assert_allclose(model.predict_proba(rows), [[0.7, 0.3]] * 8)


def test_the_only_class_that_has_rows_gets_all_of_the_prior():
    rows = pd.DataFrame({"x": ["p", "q"], "y": pd.Categorical(["b", "b"], ["a", "b"])})
    with pytest.warns(bw.BayeswoodWarning, match="Every row has the class"):
        model = bw.fit(rows, "y", "nb", prior="uniform")
    assert_allclose(model.predict_proba(rows), [[0, 1]] * 2)
