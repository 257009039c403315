"""Scores, cut-offs and reasons in batches are those in memory."""

import pytest
from numpy.testing import assert_array_equal

import bayeswood as bw
from bayeswood.api.models.predictions import write_predictions

pytestmark = pytest.mark.filterwarnings("ignore::bayeswood.BayeswoodWarning")


@pytest.mark.parametrize("method", ["card", "nb"])
def test_scores_in_batches(method, survey, tmp_path):
    rows, path = survey[:-1], tmp_path / "rows.csv"
    rows.to_csv(path, index=False)
    model = bw.fit(rows, "y", method)
    assert_array_equal(model.scorecard().score(path, memory=1), model.scorecard().score(rows))
    assert_array_equal(model.decide(path, cutoff=490, memory=1), model.decide(rows, cutoff=490))
    options, batches = {"cutoff": 490, "reasons": 2}, []
    write_predictions(model._fitted, path, False, options | {"memory": 1}, batches.append)
    expected = model.predict_table(rows, **options).to_pylist()
    assert len(batches) > 1 and [row for each in batches for row in each.to_pylist()] == expected
