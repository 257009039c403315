"""Special codes in what is done with a model. The laws of fitting are in test_laws.py."""

import numpy as np
import pytest
from methods.test_laws import NEW, SPECIAL, TRAIN, households, with_codes
from numpy.testing import assert_allclose, assert_array_equal
from support import run

import bayeswood as bw
from bayeswood import network
from bayeswood.estimators import Discretizer

pytestmark = pytest.mark.filterwarnings("ignore::bayeswood.BayeswoodWarning")
ROWS = with_codes(TRAIN)
CUTS = {"income": [0.5, 2], "size": [3], "luck": []}


def naive_bayes(rows, **options):
    return bw.fit(rows, "welfare", "nb", **{"cuts": CUTS, "special": SPECIAL} | options)


def test_updating_and_merging_equal_one_fit():
    first, expected = naive_bayes(ROWS[:100]), naive_bayes(ROWS).predict_proba(ROWS)
    assert_allclose(first.update(ROWS[100:]).predict_proba(ROWS), expected)
    assert_allclose(bw.merge(first, bw.fit(ROWS[100:], like=first)).predict_proba(ROWS), expected)
    with pytest.raises(bw.BayeswoodError, match="the special codes of 'income' differ"):
        bw.merge(first, naive_bayes(ROWS, special={"income": [-8, 1]}))


def test_streamed_rows(tmp_path):
    rows, path = with_codes(households(3000)), tmp_path / "rows.csv"
    rows.to_csv(path, index=False)
    streamed = naive_bayes(path, memory="10kB")
    assert streamed.to_dict()["sample_size"] == 1000
    expected = naive_bayes(rows).predict_proba(rows)
    assert_array_equal(streamed.predict_proba(path, memory="10kB"), expected)
    refined = bw.fit(path, "welfare", special=SPECIAL, memory="10kB")
    assert (
        refined.predict_one({"income": 1})["low"]
        > 0.9
        > refined.predict_one({"income": 1.01})["low"]
    )


@pytest.mark.parametrize("density", ["gaussian", {"income": "kernel"}])
def test_a_density_has_no_place_for_them(density):
    with pytest.raises(bw.BayeswoodError, match="'income' has both special codes and a density"):
        bw.fit(ROWS, "welfare", "nb", density=density, special=SPECIAL)


@pytest.mark.parametrize("binning", ["equal-frequency", "equal-width", "mdl", "chimerge", "1r"])
def test_cuts_come_from_the_real_values(binning):
    real = ROWS[~ROWS["income"].isin([-9, 1])]
    model = bw.fit(ROWS, "welfare", "nb", binning=binning, special=SPECIAL)
    assert model.cuts["income"] == bw.fit(real, "welfare", "nb", binning=binning).cuts["income"]


@pytest.mark.parametrize("method", ["nb", "refined-nb"])
def test_a_column_of_nothing_but_codes(method):
    rows = {"x": [-9, -8] * 50, "y": ["a", "b"] * 50}
    model = bw.fit(rows, "y", method, special={"x": [-9, -8]})
    assert model.predict(rows).tolist() == rows["y"]
    assert "any real value" in str(model.scorecard())


def test_each_has_its_own_line_even_when_the_points_are_equal():
    rows = {"x": [1, 2, 3, 7, 8] * 2, "y": [0] * 5 + [1] * 5}
    model = bw.fit(rows, "y", "nb", special={"x": [8, 7]})
    for text in (str(model), str(model.scorecard())):
        assert 0 < text.index("special code 7") < text.index("special code 8")
    assert "special code 8" in str(model.explain({"x": 8}))


def test_the_report_keeps_them_off_the_curve(tmp_path):
    bw.fit(ROWS, "welfare", special=SPECIAL).report(tmp_path / "report.html")
    assert "With special code -9: " in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_the_command_line(tmp_path):
    ROWS.to_csv(tmp_path / "rows.csv", index=False)
    setting, path = 'special={"income": [-9, 1]}', tmp_path / "model.json"
    run("fit", tmp_path / "rows.csv", "-t", "welfare", "-m", "nb", "--set", setting, "-o", path)
    expected = bw.fit(ROWS, "welfare", "nb", special=SPECIAL).predict_proba(NEW)
    assert_allclose(bw.load(path).predict_proba(NEW), expected)


def test_the_discretizer_numbers_them_after_the_bins():
    numbers = np.array([[-9], [1], [2], [3], [4], [5], [np.nan]])
    bins = Discretizer(bins=2, special={"x0": [3, -9]}).fit_transform(numbers)
    assert_array_equal(bins.ravel(), [2, 0, 0, 3, 1, 1, np.nan])


@pytest.mark.parametrize("suffix", ["json", "bif", "xmlbif"])
def test_they_are_states_of_a_network(suffix, tmp_path):
    rows = {"x": [-9, 1, 2, 3, 3, 4, 5], "y": list("abbaabb")}
    fitted = network.fit(rows, [("x", "y")], bins=2, special={"x": [3, -9]}, parameters="frequency")
    fitted.save(tmp_path / f"net.{suffix}")
    net = network.read(tmp_path / f"net.{suffix}")
    assert net.states["x"] == ["<= 2", "> 2", "special code -9", "special code 3"]
    assert [net.query("y", {"x": x})["a"] for x in (3, 2.9, "special code -9")] == [1, 0, 1]
    with pytest.raises(bw.BayeswoodError, match="a Gaussian network has none"):
        network.learn({"x": rows["x"]}, gaussian=True, special={"x": -9})
