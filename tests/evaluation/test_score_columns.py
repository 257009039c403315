"""An existing score as a rival."""

import json
import shlex

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from support import EXAMPLES, run

import bayeswood as bw
from bayeswood.api.results.evaluation import recipe_for

WARD = pd.read_csv(EXAMPLES / "ward.csv")


def compared(rows=WARD, **options):
    return bw.compare(
        rows, "died", ["nb"], id="patient", **{"score_columns": ["old_score"]} | options
    )


def test_it_is_a_regression_inside_each_fold():
    rival, design = compared()["old_score"], sm.add_constant(WARD.old_score)
    for fold in range(10):
        tested = rival.folds == fold
        fit = sm.Logit((WARD.died == "yes")[~tested], design[~tested]).fit(disp=False)
        assert rival.probabilities[tested, 1] == pytest.approx(
            fit.predict(design[tested]), abs=1e-3
        )
    assert rival.model.attributes == ["old_score"]


@pytest.mark.parametrize(
    "options",
    [{}, {"ignore": "old_score"}, {"test": EXAMPLES / "ward-later.csv"}, {"bootstrap": 3}],
)
def test_no_method_learns_from_it(options):
    beside = compared(**options)["nb"]
    alone = bw.evaluate(WARD, "died", "nb", id="patient", **options | {"ignore": "old_score"})
    assert beside.to_dict() == alone.to_dict()
    assert "old_score" not in beside.model.attributes


@pytest.mark.filterwarnings("ignore::bayeswood.BayeswoodWarning")
def test_rows_in_batches(tmp_path):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"score": rng.normal(size=30_000), "noise": rng.normal(size=30_000)})
    rows.assign(y=rows.score + rng.normal(size=30_000) > 0).to_csv(tmp_path / "a.csv", index=False)
    results = bw.compare(
        tmp_path / "a.csv", "y", "nb", score_columns="score", memory="1MB", folds=2
    )
    assert len(results["score"].rows) < 30_000
    # Two normals of equal spread have the same sign three times in four.
    assert [each.accuracy for each in results.values()] == pytest.approx([0.5, 0.75], abs=0.015)
    assert results["score"].calibration_slope == pytest.approx(1, abs=0.1)


@pytest.mark.filterwarnings("ignore::bayeswood.BayeswoodWarning")
def test_a_score_may_have_gaps_run_backwards_or_be_perfect():
    rows = WARD.assign(backwards=-WARD.old_score, perfect=(WARD.died == "yes") * 100 + WARD.age / 9)
    results = compared(rows, score_columns=["old_score", "backwards", "urea", "perfect"])
    assert results["backwards"].log_loss == pytest.approx(results["old_score"].log_loss)
    assert results["urea"].mean_roc_auc > 0.55
    assert results["perfect"].mean_roc_auc == pytest.approx(1)


@pytest.mark.parametrize(
    ("name", "told"),
    [
        ("apache", "apache"),
        ("died", "another role"),
        ("patient", "another role"),
        ("sex", "numbers"),
    ],
)
def test_what_is_no_score_is_refused(name, told):
    with pytest.raises(bw.BayeswoodError, match=told):
        compared(score_columns=name)


def test_the_reports_command_repeats_it(monkeypatch):
    monkeypatch.chdir(EXAMPLES)
    options = {"score_columns": "old_score", "event": "no", "risk_thresholds": [0.8], "folds": 3}
    results = bw.compare("ward.csv", "died", ["nb", "logistic"], id="patient", **options)
    again = run(*shlex.split(recipe_for(results).shell)[1:], "--json")
    assert json.loads(again.stdout) == json.loads(json.dumps(results.to_dict()))
    assert (results["old_score"].event, again.stderr) == ("no", "")
