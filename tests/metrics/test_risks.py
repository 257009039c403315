"""Calibration slope and intercept, MCC and the figures at a threshold, against outside values."""

import json

import numpy as np
import openpyxl
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit
from sklearn import metrics as peer
from statsmodels.stats.proportion import proportion_confint
from support import EXAMPLES, run

import bayeswood as bw
from bayeswood.metrics.risks import risks_of

WARD = pd.read_csv(EXAMPLES / "ward.csv").drop(columns="patient")
LATER = pd.read_csv(EXAMPLES / "ward-later.csv").drop(columns="patient")
SHARES = ("sensitivity", "specificity", "ppv", "npv")


def fits(is_event, risks, weights):
    """For the slope, and for the intercept with the slope held at 1."""
    y, x, how = is_event * 1.0, logit(risks), {"family": sm.families.Binomial()}
    slope = sm.GLM(y, sm.add_constant(x), freq_weights=weights, **how).fit()
    return slope, sm.GLM(y, np.ones(len(y)), offset=x, freq_weights=weights, **how).fit()


def line(*rows):
    return [fit.params[-1] for fit in fits(*rows)]


def judged(way, rows, **options):
    """A result on those rows, and their probabilities."""
    if way == "evaluate":
        result = bw.evaluate(rows, "died", "nb", **options)
        return result, result.probabilities
    model = bw.fit(LATER, "died", "nb")
    return bw.validate(model, rows, **options), model.predict_proba(rows)


both_ways = pytest.mark.parametrize("way", ["evaluate", "validate"])


@both_ways
@pytest.mark.parametrize("role", [None, "weight", "survey_weight"])
@pytest.mark.parametrize("event", [None, "no"])
def test_figures_equal_statsmodels_and_scikit_learns(way, role, event):
    weights = np.random.default_rng(0).uniform(0.5, 3, len(WARD)) if role else np.ones(len(WARD))
    rows = WARD.assign(w=weights) if role else WARD
    result, chances = judged(way, rows, event=event, **({role: "w"} if role else {}))
    is_event, risks = (WARD.died == (event or "yes")).to_numpy(), chances[:, int(event is None)]
    assert result.event == (event or "yes")
    found = result.calibration_slope, result.calibration_intercept
    assert found == pytest.approx(line(is_event, risks, weights), abs=1e-6)
    if role != "survey_weight":
        slope, intercept = (fit.conf_int()[-1] for fit in fits(is_event, risks, weights))
        assert result.calibration_slope_interval == pytest.approx(slope, abs=1e-5)
        assert result.calibration_intercept_interval == pytest.approx(intercept, abs=1e-5)
    mcc = peer.matthews_corrcoef(is_event, risks > 0.5, sample_weight=weights)
    assert result.mcc == pytest.approx(mcc)
    for threshold in 0.2, float(risks[7]):  # a risk on the threshold is positive
        at, is_positive = result.at_threshold(threshold), risks >= threshold
        among = is_event, ~is_event, is_positive, ~is_positive
        for name, counted in zip(SHARES, among, strict=True):
            own = weights[counted]
            share = np.average((is_event == is_positive)[counted], weights=own)
            size = own.sum() ** 2 / (own**2).sum() if role == "survey_weight" else own.sum()
            assert getattr(at, name) == pytest.approx(share)
            ends = proportion_confint(share * size, size, method="wilson")
            assert getattr(at, f"{name}_interval") == pytest.approx(ends)
        gains = is_positive * np.where(is_event, 1, -threshold / (1 - threshold))
        assert at.net_benefit == pytest.approx(np.average(gains, weights=weights))


def test_net_benefit_equals_dcurves():
    """dcurves 1.1.7 gave these. It is not imported, since it holds pandas back at version 2."""
    rng = np.random.RandomState(0)
    risks = rng.beta(1, 3, 500).round(2)
    found = risks_of(rng.random_sample(500) < risks, risks, np.ones(500))
    expected = [0.2281052632, 0.1931111111, 0.1073333333, 0.024, 0.014]
    assert found.net_benefits(np.array([0.05, 0.1, 0.25, 0.5, 0.8])) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("n_rows", "slope", "shift"), [(60_000, 0.7, -1), (300, 0.05, 0), (300, 6, 0), (300, -1, -3)]
)
def test_the_line_is_found_for_many_rows_and_for_bad_risks(n_rows, slope, shift):
    rng = np.random.default_rng(1)
    log_odds = rng.normal(0, 2 / abs(slope) ** 0.5, n_rows)
    is_event, weights = rng.random(n_rows) < expit(shift + slope * log_odds), np.ones(n_rows)
    found = risks_of(is_event, expit(log_odds), weights)
    expected = line(is_event, expit(log_odds), weights)
    assert (found.calibration_slope.value, found.calibration_intercept.value) == pytest.approx(
        expected, 1e-4
    )


@pytest.mark.parametrize("risks", [[0.3, 0.3, 0.3, 0.3], [0, 0, 1, 1], [0.1, 0.2, 0.2, 0.9]])
def test_risks_that_do_not_overlap_have_no_slope(risks):
    found = risks_of(np.array([False, False, True, True]), np.array(risks, float), np.ones(4))
    assert found.calibration_slope is None
    assert np.isfinite(found.calibration_intercept.interval(4)).all()


@both_ways
def test_copies_of_a_patient_do_not_narrow_the_intervals(way):
    rows = WARD.assign(patient=range(len(WARD)))
    model = bw.fit(rows, "died", "nb", id="patient")

    def width(table):
        if way == "validate":
            result = bw.validate(model, table)
        else:
            result = bw.evaluate(table, "died", "logistic", id="patient", repeats=2, ridge=1)
        ends = result.calibration_slope_interval, result.calibration_intercept_interval
        return np.ptp([result.at_threshold(0.2).sensitivity_interval, *ends], axis=1)

    assert width(pd.concat([rows] * 4)) == pytest.approx(width(rows), rel=0.1)


def test_more_classes_need_a_named_event():
    wine = EXAMPLES / "wine.csv"
    result = bw.evaluate(wine, "class", "c45")
    truth = pd.read_csv(wine)["class"]
    assert result.mcc == pytest.approx(
        peer.matthews_corrcoef(truth, result.probabilities.argmax(axis=1) + 1)
    )
    assert result.calibration_slope is None
    assert "decision-curve" not in result.figure_names
    recall = peer.recall_score(truth == 2, result.probabilities[:, 1] >= 0.3)
    assert result.at_threshold(0.3, event=2).sensitivity == pytest.approx(recall)
    named = bw.validate(result.model, wine, event=2, risk_thresholds=0.3)
    assert "decision-curve" in named.figure_names
    for wrong in (
        lambda: result.at_threshold(0.3),
        lambda: bw.evaluate(wine, "class", "nb", risk_thresholds=[0.3]),
    ):
        with pytest.raises(bw.BayeswoodError, match="Name the class"):
            wrong()


@pytest.mark.parametrize("threshold", [20, -0.1, "high", float("nan")])
def test_a_threshold_is_a_risk(threshold):
    with pytest.raises(bw.BayeswoodError, match="from 0 to 1"):
        bw.evaluate(WARD, "died", "nb").at_threshold(threshold)
    with pytest.raises(bw.BayeswoodError, match="risk_thresholds"):
        bw.evaluate(WARD, "died", "nb", risk_thresholds=[threshold])


@pytest.mark.parametrize("command", ["evaluate", "compare", "validate"])
def test_every_command_shows_its_thresholds_and_draws_the_curve(command, tmp_path):
    words = [EXAMPLES / "ward.csv", "-t", "died", "-m", "nb", "--id", "patient"]
    if command == "validate":
        run("fit", *words, "-o", tmp_path / "model.json")
        words = [tmp_path / "model.json", EXAMPLES / "ward-later.csv"]
    words = [command, *words, "--risk-threshold", "0.125", "--risk-threshold", "0.1"]
    plain = json.loads(run(*words, "--json").stdout)
    first, second = (plain["results"][0] if command == "compare" else plain)["at_thresholds"]
    assert (first["threshold"], second["threshold"]) == (0.1, 0.125)
    low, high = second["sensitivity_interval"]
    cell = f"{second['sensitivity']:.0%} ({100 * low:.0f} to {100 * high:.0f})"
    assert f"12.5%  {cell}" in run(*words, "--report", tmp_path / "page.html").stdout
    assert "decision-curve" in (tmp_path / "page.html").read_text("utf-8")
    run(*words, "-o", tmp_path / "tables.xlsx")
    (sheet,) = (s for s in openpyxl.load_workbook(tmp_path / "tables.xlsx") if "Thr" in s.title)
    header, _, last = sheet.values
    assert last[header.index("sensitivity_low")] == pytest.approx(low)


def test_rows_in_batches_give_the_same_validation():
    model, rows = bw.fit(WARD, "died", "nb"), pd.concat([LATER] * 40)
    whole, streamed = bw.validate(model, rows), bw.validate(model, rows, memory="1MB")
    assert streamed.calibration_slope == pytest.approx(whole.calibration_slope)
    assert streamed.at_threshold(0.2).ppv == pytest.approx(whole.at_threshold(0.2).ppv)
