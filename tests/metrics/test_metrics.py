"""The figures, against scikit-learn and SciPy."""

import json

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics as peer
from sklearn.calibration import calibration_curve
from support import EXAMPLES, run

import bayeswood as bw
from bayeswood.metrics.tally import tally


def survey(n_classes, n_rows=300):
    random = np.random.default_rng(n_classes)
    labels = random.integers(n_classes, size=n_rows)
    return [
        {
            "x": float(label + random.normal()),
            "z": "abc"[(label + random.integers(2)) % 3],
            "w": float(random.uniform(0.2, 1.8)),
            "y": int(label),
        }
        for label in labels
    ]


@pytest.mark.parametrize("method", ["nb", "c45"])  # a tree's probabilities have ties and zeros
@pytest.mark.parametrize("role", ["ignore", "weight", "survey_weight"])
@pytest.mark.parametrize("n_classes", [2, 4])
def test_figures_equal_scikit_learns(method, role, n_classes):
    rows = survey(n_classes)
    result = bw.evaluate(rows, "y", method, **{role: "w"})
    truth, p = np.array([row["y"] for row in rows]), result.probabilities
    weights = np.array([1.0 if role == "ignore" else row["w"] for row in rows])
    weighted = {"sample_weight": weights / weights.mean() if role == "survey_weight" else weights}
    said = p.round(10).argmax(axis=1)

    assert result.accuracy == pytest.approx(peer.accuracy_score(truth, said, **weighted))
    assert result.baseline == pytest.approx(np.bincount(truth, weights).max() / weights.sum())
    assert result.kappa == pytest.approx(peer.cohen_kappa_score(truth, said, **weighted))
    assert result.confusion == pytest.approx(peer.confusion_matrix(truth, said, **weighted))
    floored = np.maximum(p, 1e-15)
    assert result.log_loss == pytest.approx(peer.log_loss(truth, floored, **weighted))
    assert result.brier == pytest.approx(peer.brier_score_loss(truth, p, **weighted))
    expected = peer.precision_recall_fscore_support(truth, said, **weighted)
    for ours, theirs in zip((result.precision, result.recall, result.f1), expected, strict=False):
        assert list(ours.values()) == pytest.approx(theirs)
    for k in range(n_classes):
        scored = (truth == k, p[:, k])
        assert result.roc_auc[k] == pytest.approx(peer.roc_auc_score(*scored, **weighted))
        assert result.pr_auc[k] == pytest.approx(peer.average_precision_score(*scored, **weighted))


@pytest.mark.parametrize("n_classes", [2, 4])
def test_calibration_equals_scikit_learns(n_classes):
    rows = survey(n_classes)
    result = bw.evaluate(rows, "y", "nb", ignore="w")
    truth, p = np.array([row["y"] for row in rows]), result.probabilities
    event = (truth, p[:, 1]) if n_classes == 2 else (truth == p.argmax(axis=1), p.max(axis=1))
    observed, predicted = calibration_curve(*event, n_bins=10)
    weights, our_predicted, our_observed = np.array(result.calibration).T
    assert our_predicted == pytest.approx(predicted)
    assert our_observed == pytest.approx(observed)
    gap = np.average(abs(observed - predicted), weights=weights)
    assert result.calibration_error == pytest.approx(gap)


def test_the_interval_is_wilsons():
    result = bw.evaluate(EXAMPLES / "iris.csv", "class", "c45")
    expected = stats.binomtest(round(150 * result.accuracy), 150).proportion_ci(method="wilson")
    assert result.accuracy_interval == pytest.approx(tuple(expected))


def test_tallies_of_batches_add_up():
    random = np.random.default_rng(0)
    rows = random.integers(3, size=50), random.dirichlet([1, 1, 1], 50), random.random(50)
    whole = tally(*rows)
    added = tally(*(each[:20] for each in rows)) + tally(*(each[20:] for each in rows))
    for name in ("accuracy", "kappa", "log_loss", "brier", "f1", "calibration_error"):
        assert getattr(added, name) == pytest.approx(getattr(whole, name))


def test_undefined_figures_are_not_zero(tmp_path):
    path = tmp_path / "rare.arff"
    rows = ["a,yes"] * 12 + ["b,no"] * 12 + ["a,rare"]
    header = "@relation r\n@attribute x {a,b}\n@attribute y {yes,no,rare,never}\n@data\n"
    path.write_text(header + "\n".join(rows))
    with pytest.warns(bw.BayeswoodWarning, match="fewer rows of 'rare' than the 10 folds"):
        result = bw.evaluate(path, "y", "nb")
    assert result.probabilities.shape == (25, 4)
    assert (result.precision["rare"], result.recall["rare"]) == (None, 0)
    for figure in (result.precision, result.recall, result.f1, result.roc_auc, result.pr_auc):
        assert figure["never"] is None
    assert str(result).splitlines()[-1].split() == ["never", *["undefined"] * 5]
    printed = json.loads(run("evaluate", path, "-t", "y", "-m", "nb", "--json").stdout)
    assert printed["recall"] == dict(zip(printed["classes"], [1, 1, 0, None], strict=True))


def test_one_class_has_no_kappa_or_roc_area():
    result = bw.evaluate([{"x": x, "y": "same"} for x in range(12)], "y", "nb")
    assert (result.accuracy, result.kappa, result.mean_roc_auc) == (1, None, None)
    assert "undefined" in str(result)


def test_coverage_and_cost_follow_the_decisions():
    rows = survey(2)
    truth, weights = (np.array([row[name] for row in rows]) for name in "yw")
    result = bw.evaluate(rows, "y", "nb", weight="w", min_confidence=0.6, costs={1: {0: 5}})
    p = result.probabilities
    sure, decision = p.max(axis=1) >= 0.6, (5 * p[:, 1] > p[:, 0]).astype(int)
    costs = np.array([[0, 1], [5, 0]])[truth, decision]
    assert 0 < result.coverage < 1
    assert result.coverage == pytest.approx(np.average(sure, weights=weights))
    right = np.average(decision == truth, weights=weights * sure)
    assert result.decided_accuracy == pytest.approx(right)
    assert result.cost == pytest.approx(np.average(costs, weights=weights * sure))
    assert result.total_cost == pytest.approx((costs * weights)[sure].sum())
    assert "undetermined" in str(result)


def test_with_no_row_decided_their_accuracy_is_undefined():
    results = bw.compare(survey(2), "y", ["nb"], min_confidence=1)
    assert (results["nb"].coverage, results["nb"].decided_accuracy) == (0, None)
    assert "undefined" in str(results)
