"""The estimators take texts, and sparse matrices."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from support import EXAMPLES

import bayeswood
from bayeswood.estimators import C45Classifier, Discretizer, NaiveBayesClassifier, TreeSelector


@pytest.mark.parametrize("form", [list, np.array, pd.Series, pd.DataFrame])
def test_a_column_of_text(form):
    rows = pd.read_csv(EXAMPLES / "tickets.csv")[["message", "team"]]
    expected = bayeswood.fit(rows, "team", method="nb").predict_proba(rows)
    X = form(rows.message)
    assert_allclose(NaiveBayesClassifier().fit(X, rows.team).predict_proba(X), expected)


def test_a_few_documents_are_text():
    X, y = ["free a", "free b", "free c", "work d", "work e", "work f"], [1, 1, 1, 0, 0, 0]
    assert NaiveBayesClassifier().fit(X, y).predict(["so free", "at work"]).tolist() == [1, 0]


@pytest.mark.parametrize("form", [sparse.csr_matrix, sparse.coo_array])
def test_an_entry_that_is_left_out_is_0(form):
    dense = np.random.default_rng(0).poisson(0.7, (80, 4))
    y = dense[:, 0] > 0
    for make, answer in ((C45Classifier, "predict_proba"), (Discretizer, "transform")):
        found, expected = (getattr(make().fit(X, y), answer)(X) for X in (form(dense), dense))
        assert_allclose(found, expected)
    assert TreeSelector().fit(form(dense), y).get_support().tolist() == [True, False, False, False]


def test_a_matrix_too_large_to_fill_in_is_refused():
    with pytest.raises(bayeswood.BayeswoodError, match="100,000 rows by 50,000 columns"):
        C45Classifier().fit(sparse.csr_array((100_000, 50_000)), np.arange(100_000) % 2)
