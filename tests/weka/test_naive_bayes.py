"""Binning, naive Bayes and NB-C4.5 against Weka 3.9.7."""

import pytest
from numpy.testing import assert_allclose
from support import NUMERIC_SETS, SETS, data_set, reference

import bayeswood as bw


def fit(name, method, **options):
    rows = bw.read(data_set(name))
    return rows, bw.fit(rows, rows.column_names[-1], method, **options)


@pytest.mark.parametrize("binning", ["equal-width", "equal-frequency"])
@pytest.mark.parametrize("name", NUMERIC_SETS)
def test_cuts(name, binning):
    expected = reference(f"discretize/{name}")[f"{binning.replace('-', '_')}_10"]
    cuts = fit(name, "nb", binning=binning)[1].cuts
    assert list(cuts) == list(expected)
    for column in cuts:
        assert_allclose(cuts[column], expected[column], atol=1e-9, rtol=0)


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
