"""Binning, naive Bayes and NB-C4.5 against Weka 3.9.7."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import NUMERIC_SETS, SETS, data_set, reference

import bayeswood as bw


def fit(name, method, **options):
    rows = bw.read(data_set(name))
    return rows, bw.fit(rows, rows.column_names[-1], method, **options)


def assert_same_cuts(cuts, expected):
    for column in expected:
        assert_allclose(cuts[column], expected[column], atol=1e-9, rtol=0, err_msg=column)


@pytest.mark.parametrize(
    ("binning", "key"),
    [
        ("equal-width", "equal_width_10"),
        ("equal-frequency", "equal_frequency_10"),
        ("mdl", "mdl"),
        ("1r", "one_r_6"),
    ],
)
@pytest.mark.parametrize("name", NUMERIC_SETS)
def test_cuts(name, binning, key):
    expected = reference(f"discretize/{name}")[key]
    cuts = fit(name, "nb", binning=binning)[1].cuts
    assert list(cuts) == list(expected)
    assert_same_cuts(cuts, expected)


@pytest.mark.parametrize("significance", [0.1, 0.05, 0.01])
@pytest.mark.parametrize("name", ["iris", "wine"])
def test_chimerge_cuts_are_those_of_r(name, significance):
    expected = reference(f"discretize/{name}")["chimerge"][f"alpha_{significance}"]
    cuts = fit(name, "nb", binning="chimerge", significance=significance)[1].cuts
    assert list(cuts) == list(expected)
    assert_same_cuts(cuts, expected)


@pytest.mark.parametrize("name", SETS)
def test_probabilities(name):
    expected = reference(f"naive_bayes/{name}")
    rows, model = fit(name, "nb")
    assert_allclose(
        model.predict_proba(rows)[expected["rows"]], expected["proba"], atol=1e-9, rtol=0
    )


@pytest.mark.parametrize(("tree_on", "key"), [("raw", "tree_first"), ("bins", "discretize_first")])
@pytest.mark.parametrize("name", SETS)
def test_selected_attributes(name, tree_on, key):
    expected = reference(f"nb_c45/{name}")["selected_on_all_rows"][key]
    assert fit(name, "nb-c45", tree_on=tree_on)[1].attributes == expected


@pytest.mark.parametrize("name", NUMERIC_SETS)
def test_probabilities_on_raw_numbers(name):
    expected = reference(f"naive_bayes/{name}")
    rows, model = fit(name, "nb", density="weka")
    found = model.predict_proba(rows)[expected["rows"]]
    assert_allclose(found, expected["proba_weka_numeric"], atol=1e-9, rtol=0)


@pytest.mark.filterwarnings("ignore:There are fewer rows of")
@pytest.mark.parametrize("name", NUMERIC_SETS)
def test_correct_rows_per_fold(name):
    rows, expected = bw.read(data_set(name)), reference(f"nb_c45/{name}")["cv"]
    methods = {
        "weka_naive_bayes": ("nb", {"density": "weka"}),
        "nb_mdl": ("nb", {"binning": "mdl"}),
    }
    for label, result in bw.compare(rows, rows.column_names[-1], methods).items():
        assert result.correct_by_fold == expected[label]["correct_by_fold"], label


@pytest.mark.parametrize("name", ["iris", "wine"])
def test_normal_curves_are_those_of_scikit_learn(name):
    expected = reference(f"naive_bayes/{name}")["sklearn_gaussian"]
    curves = fit(name, "nb", density="gaussian")[1]._predictor.members[0][1:]
    assert_allclose(np.vstack([each.means for each in curves]).T, expected["mean"], rtol=1e-12)
    # scikit-learn adds to every variance a share of the widest column's, which depends on units.
    variances = np.vstack([each.deviations for each in curves]).T ** 2 + expected["epsilon"]
    assert_allclose(variances, expected["variance"], rtol=1e-12)


@pytest.mark.parametrize(
    "name", ["contact-lenses", "weather.nominal", "vote", "breast-cancer", "soybean"]
)
def test_tan_is_that_of_bnlearn(name):
    expected = reference("networks/tan")["datasets"][name]
    rows = bw.read(data_set(name)).drop_null()
    assert rows.num_rows == expected["n_rows"]
    model = bw.fit(rows, expected["target"], "tan", alpha=0)._predictor
    arcs = [list(term.attributes) for term in model.members[0] if len(term.attributes) == 2]
    likelihood = 0
    for term in model.members[0]:
        counts = model.counts_by_scope[term.scope].known
        likelihood += (
            counts[counts > 0] @ term.log_table[tuple(map(slice, counts.shape))][counts > 0]
        )
    assert likelihood == pytest.approx(expected["loglik"], abs=1e-8)
    assert len(arcs) == len(expected["arcs"])
    if name != "soybean":  # where several trees are equally good
        assert sorted(arcs) == sorted(expected["arcs"])
