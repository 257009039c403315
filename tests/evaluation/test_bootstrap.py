"""Harrell's optimism, against the slow obvious version; and how often attributes are chosen."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import brier_score_loss, roc_auc_score
from support import EXAMPLES

import bayeswood as bw

WARD = pd.read_csv(EXAMPLES / "ward.csv")
SIGNS = WARD[["sex", "admission", "confused", "diabetes", "old_score", "died"]].astype(str)
SIGNS = SIGNS.assign(old=WARD.age > 75, low=WARD.systolic <= 100, fast=WARD.breaths > 22)


def figures(model, rows):
    truth, risks = rows.died == "yes", model.predict_proba(rows)[:, 1]
    return np.array([roc_auc_score(truth, risks), brier_score_loss(truth, risks)])


@pytest.mark.parametrize("method", ["nb", "nb-c45"])
def test_optimism_equals_that_of_fits_on_rows_written_out(method):
    options, n_rows, gaps, used = {"nominal": "old_score"}, len(SIGNS), [], []
    for number in range(6):
        times = np.random.RandomState([1, number]).multinomial(n_rows, np.ones(n_rows) / n_rows)
        drawn = SIGNS.iloc[np.repeat(np.arange(n_rows), times)]
        model = bw.fit(drawn, "died", method, **options)
        gaps.append(figures(model, drawn) - figures(model, SIGNS))
        used += model.attributes
    result = bw.evaluate(SIGNS, "died", method, bootstrap=6, **options)
    optimism, names = np.mean(gaps, axis=0), ("roc_auc", "brier")
    assert [result.optimism[name] for name in names] == pytest.approx(optimism)
    corrected = figures(result.model, SIGNS) - optimism
    assert [result.corrected[name] for name in names] == pytest.approx(corrected)
    assert result.selection == {name: used.count(name) / 6 for name in SIGNS.columns.drop("died")}
    assert result.to_dict()["corrected"] == result.corrected


def test_without_resamples_selection_is_of_the_folds():
    result = bw.evaluate(WARD, "died", "forward-nb", id="patient", folds=4)
    assert (result.optimism, result.corrected) == (None, None)
    assert len(result.selection) == 10
    for name, share in result.selection.items():
        assert share == sum(name in used for used in result.attributes_by_fold) / 4


@pytest.mark.parametrize("held_out", [{}, {"test": WARD}])
def test_a_patients_rows_are_drawn_together(held_out):
    """Drawn apart, nearly every patient would be in each resample, and nothing would seem new."""

    def optimism(rows):
        result = bw.evaluate(rows, "died", "nb", id="patient", bootstrap=15, **held_out)
        return result.optimism["roc_auc"]

    assert optimism(pd.concat([WARD] * 5)) > 0.8 * optimism(WARD) > 0.02


def test_counts_are_drawn_one_by_one_and_survey_weights_with_their_rows():
    counts = (30 * SIGNS.drop(columns="old_score").value_counts()).rename("w").reset_index()

    def optimism(**role):
        result = bw.evaluate(counts, "died", "nb", bootstrap=10, group_copies=False, **role)
        return result.optimism["roc_auc"]

    assert optimism(weight="w") < optimism(survey_weight="w") / 3


def test_threads_do_not_change_it():
    one, two = (
        bw.evaluate(WARD, "died", "c45", id="patient", bootstrap=20, threads=n) for n in (1, 2)
    )
    assert one.corrected == two.corrected


def test_rows_in_batches_are_refused(tmp_path):
    pd.concat([WARD.drop(columns="patient")] * 40).to_csv(tmp_path / "many.csv", index=False)
    with pytest.raises(bw.BayeswoodError, match="bootstrap needs all the rows in memory"):
        bw.evaluate(tmp_path / "many.csv", "died", "nb", bootstrap=5, memory="1MB")
