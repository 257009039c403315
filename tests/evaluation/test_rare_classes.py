"""Judging by log loss or ROC area, against SciPy, scikit-learn and DeLong's own formulas."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics as peer
from support import EXAMPLES, run

import bayeswood as bw

METHODS = {"empty": ("c45", {"min_leaf": 5000}), "nb": ("nb", {"bins": 4})}
RIVALS = {"coarse": ("nb", {"bins": 2}), "nb": ("nb", {"bins": 4})}


@pytest.fixture(scope="module")
def loans():
    """About 5% are bad, and no loan is more likely bad than good."""
    random = np.random.default_rng(0)
    x = random.normal(size=(2000, 2))
    is_bad = random.random(2000) < 1 / (1 + np.exp(3.4 - x @ [0.8, 0.5]))
    return pd.DataFrame({"a": x[:, 0], "b": x[:, 1], "y": np.where(is_bad, "bad", "good")})


def summary(result, lang="en"):
    found = re.search(r'<div id="summary">(.*?)</div>', result.report(lang=lang).html, re.S)
    return " ".join(re.sub(r"<[^>]*>", "", found[1]).split())


def predictions(results, loans):
    is_good = loans.y.to_numpy()[results["nb"].rows] == "good"
    return is_good, *(each.probabilities[:, 1] for each in results.values())


def test_accuracy_keeps_its_meaning_and_is_said_to_tell_little(loans):
    results = bw.compare(loans, "y", METHODS)
    accuracy, p_value, test = results.difference("nb", "empty")
    assert (results.best, accuracy, p_value, test) == ("empty", 0, 1, "corrected resampled t-test")
    keys = ["label", "accuracy", "p_value", "test", "significant"]
    assert list(results.to_dict()["differences"][0]) == keys
    for text in (str(results), summary(results), str(results["nb"]), summary(results["nb"])):
        assert "Accuracy says little here" in text
        assert "most accurate" not in text and "cannot be told apart" not in text
    assert re.match(r"On unseen rows, nb ranked .* over empty is more than noise", summary(results))
    assert re.search(
        r"ROC area.* is clearly better than chance.* was right", summary(results["nb"])
    )
    assert "La exactitud dice poco aquí" in summary(results["nb"], "es")


def mean_area(truth, both):
    """The last bit can break a tie in one class's column and not in the other's."""
    return peer.roc_auc_score(np.c_[~truth, truth], both)


@pytest.mark.parametrize(
    ("metric", "figure"), [("roc_auc", mean_area), ("log_loss", peer.log_loss)]
)
def test_folds_get_the_corrected_t_test_of_the_metric(loans, metric, figure):
    results = bw.compare(loans, "y", METHODS, metric=metric, folds=4, repeats=2)
    truth, (empty, nb) = predictions(results, loans)[0], (r.probabilities for r in results.values())
    folds = (results["nb"].folds == fold for fold in range(8))
    gaps = [figure(truth[own], nb[own]) - figure(truth[own], empty[own]) for own in folds]
    t = stats.ttest_1samp(gaps, 0).statistic / np.sqrt(1 + 8 / 3)
    found = results.difference("nb", "empty")
    assert (results.best, found.significant, found.accuracy) == ("nb", True, 0)
    assert found.p_value == pytest.approx(2 * stats.t.sf(abs(t), 7))
    assert found.gap == pytest.approx(figure(truth, nb) - figure(truth, empty))
    assert [each.beats_baseline for each in results.values()] == [False, True]
    assert summary(results).startswith("On unseen rows, nb ")
    assert re.search(r"(is|:) clearly better", summary(results["nb"]))


def test_one_split_gets_the_paired_t_test_of_log_loss(loans):
    results = bw.compare(loans, "y", RIVALS, metric="log_loss", split=50)
    truth, *both = predictions(results, loans)
    expected = stats.ttest_rel(*(np.log(np.where(truth, p, 1 - p)) for p in both)).pvalue
    assert results.difference("nb", "coarse")[1:] == (pytest.approx(expected), "paired t-test")
    shares = np.full(len(truth), truth.mean())
    assert results["nb"].baseline_log_loss == pytest.approx(peer.log_loss(truth, shares))


def test_one_split_gets_delongs_test_of_the_roc_area(loans):
    results = bw.compare(loans, "y", RIVALS, metric="roc_auc", split=50)
    truth, *both = predictions(results, loans)
    coarse, nb = ((np.sign(p[truth, None] - p[~truth]) + 1) / 2 for p in both)

    def error(pairs):
        return np.sqrt(sum(stats.sem(pairs.mean(axis=axis)) ** 2 for axis in (0, 1)))

    expected = 2 * stats.norm.sf(abs((nb - coarse).mean()) / error(nb - coarse))
    assert results.difference("nb", "coarse")[1:] == (pytest.approx(expected), "DeLong")
    area = nb.mean()
    logits = stats.norm.interval(0.95, stats.logistic.ppf(area), error(nb) / area / (1 - area))
    assert results["nb"].mean_roc_auc_interval == pytest.approx(stats.logistic.cdf(logits))


@pytest.mark.filterwarnings("ignore::bayeswood.BayeswoodWarning")
@pytest.mark.parametrize("metric", ["log_loss", "roc_auc"])
def test_a_weight_is_so_many_cases_and_a_survey_weight_adds_none(loans, metric):
    def p_value(test, **role):
        results = bw.compare(
            loans[:1000].assign(w=1), "y", RIVALS, test=test, metric=metric, **role
        )
        return results.difference("nb", "coarse").p_value

    later = loans[1000:].assign(w=2)
    assert p_value(later, weight="w") == pytest.approx(p_value(pd.concat([later] * 2), ignore="w"))
    assert p_value(later, survey_weight="w") == pytest.approx(p_value(later, ignore="w"))


def test_repeats_do_not_narrow_the_interval_of_the_area():
    once, often = (bw.evaluate(EXAMPLES / "iris.csv", "class", "nb", repeats=n) for n in (1, 5))
    widths = [np.ptp(each.mean_roc_auc_interval) for each in (once, often)]
    assert widths[1] == pytest.approx(widths[0], rel=0.25)  # as independent rows, 0.45 of it


def test_calibration_bands_are_tenths_of_the_rows(loans):
    result = bw.evaluate(loans, "y", "nb", density="gaussian")
    order = np.argsort(result.probabilities[:, 1])
    columns = result.probabilities[:, 1], loans.y.to_numpy()
    tenths = (each[order].reshape(10, -1) for each in columns)
    expected = [(200, p.mean(), (y == "good").mean()) for p, y in zip(*tenths, strict=True)]
    assert np.array(result.calibration_bands) == pytest.approx(np.array(expected))
    assert result.calibration[-1].weight > 1500


def test_a_tie_is_called_a_tie():
    twins = {"one": ("nb", {}), "two": ("nb", {}), "stump": ("c45", {"min_leaf": 100})}
    results = bw.compare(EXAMPLES / "wine.csv", "class", twins, folds=3)
    assert "Against one, tied in accuracy with two" in str(results)
    assert re.match(r".*one and two tied .* The lead over stump is more", summary(results))
    assert "most accurate" not in str(results) + summary(results)


def test_the_flag_and_its_mistakes(loans, tmp_path):
    loans.to_csv(path := tmp_path / "loans.csv", index=False)
    arguments = ["compare", path, "-t", "y", "-m", "c45", "-m", "nb", "--folds", 3, "--metric"]
    printed = json.loads(run(*arguments, "roc_auc", "--json").stdout)
    assert (printed["metric"], printed["best"]) == ("roc_auc", "nb")
    assert printed["differences"][0]["gap"] < -0.1
    assert "Did you mean 'log_loss'" in run(*arguments, "logloss").stderr
    with pytest.raises(bw.BayeswoodError, match="one class, so there is no ROC area"):
        bw.evaluate(loans, "y", "nb", test=loans[loans.y == "good"], metric="roc_auc")
