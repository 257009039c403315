"""A risk score's figures at each total, and its optimism where there is nothing to learn."""

import numpy as np
import pandas as pd
import pytest
from support import EXAMPLES

import bayeswood as bw

WARD, LATER = (pd.read_csv(EXAMPLES / f"{name}.csv") for name in ("ward", "ward-later"))
OPTIONS = {"id": "patient", "ignore": "old_score", "lines": 4}


@pytest.mark.parametrize("event", ["yes", "no"])
def test_each_total_is_judged_as_a_pencil_would(event):
    tested = bw.evaluate(WARD, "died", "risk-score", test=LATER, event=event, **OPTIONS)
    updated = tested.model.recalibrate(rate=0.4)
    totals, is_event = updated.scorecard().score(LATER), (LATER.died == event).to_numpy()
    for result, model in (tested, tested.model), (bw.validate(updated, LATER), updated):
        lines = result.to_dict()["at_totals"]
        risks = model.predict_proba(LATER)[:, model.classes.index(event)]
        assert [line["total"] for line in lines] == sorted({*totals})
        for line in lines:
            is_positive = totals >= line["total"]
            assert line["risk"] == pytest.approx(risks[totals == line["total"]][0])
            assert line["sensitivity"] == pytest.approx(is_positive[is_event].mean())
            assert line["ppv"] == pytest.approx(is_event[is_positive].mean())
        assert "At each total of the score" in str(result)


@pytest.mark.parametrize("seed", range(2))
def test_with_shuffled_labels_the_corrected_area_is_that_of_chance(seed):
    rows = WARD[:300].assign(died=np.random.default_rng(seed).permutation(WARD.died[:300]))
    result = bw.evaluate(rows, "died", "risk-score", id="patient", folds=2, bootstrap=10)
    assert result.corrected["roc_auc"] == pytest.approx(0.5, abs=0.06)
    assert "corrected by 10 resamples" in str(result)
