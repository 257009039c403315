"""Effects, against arithmetic on strata, statsmodels and a resampled spread."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from support import EXAMPLES, run

import bayeswood as bw
from bayeswood import network

COHORT = EXAMPLES / "cohort.csv"


def cohort(n_rows=3000, seed=0):
    """Treatment lowers the risk, and the old, who get it more often, are at more risk."""
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame({"age": rng.uniform(20, 80, n_rows), "zone": rng.choice([*"nsw"], n_rows)})
    old = ((rows.age - 50) / 15) ** 2 - 1 + 0.8 * (rows.zone == "s")
    rows["drug"] = (rng.random(n_rows) < expit(0.6 * old - 0.5)).astype(int)
    rows["died"] = np.where(rng.random(n_rows) < expit(old - 1.5 - rows.drug), "yes", "no")
    rows["kg"] = 4 * old + 2 * rows.drug + rng.normal(size=n_rows)
    return rows, (expit(old - 2.5) - expit(old - 1.5)).mean()


ROWS, TRUTH = cohort()


def figures(found):
    return [found.difference, *found.difference_interval, *found.ratio_interval]


def test_one_column_of_levels_gives_the_mean_over_its_strata():
    risks = ROWS.died.eq("yes").groupby([ROWS.drug, ROWS.zone]).mean()
    one, other = (risks[side] @ ROWS.zone.value_counts(normalize=True) for side in (1, 0))
    found = network.effect(ROWS, "drug", "died", adjust="zone")
    assert (found.difference, found.ratio) == pytest.approx((one - other, one / other), abs=2e-4)
    assert (found.exposed, found.event, found.adjusted_for) == (1, "yes", ["zone"])


def test_crude_figures_equal_those_of_statsmodels():
    formulas = pytest.importorskip("statsmodels.formula.api")
    rows = ROWS.assign(y=ROWS.died.eq("yes").astype(int), clinic=np.arange(len(ROWS)) // 20)
    found = network.effect(rows, "drug", "died", adjust=[])
    line = formulas.ols("y ~ drug", rows).fit(cov_type="HC3").conf_int().loc["drug"]
    logs = formulas.poisson("y ~ drug", rows).fit(cov_type="HC0", disp=0).conf_int().loc["drug"]
    assert found.crude_difference_interval == pytest.approx([*line], abs=5e-5)
    assert found.crude_ratio_interval == pytest.approx([*np.exp(logs)], rel=1e-3)
    clustered = formulas.ols("kg ~ drug", rows).fit(
        "pinv", "cluster", {"groups": rows.clinic}, True
    )
    means = network.effect(rows, "drug", "kg", adjust=[], group="clinic")
    assert means.difference_interval == pytest.approx([*clustered.conf_int().loc["drug"]], rel=2e-4)
    assert means.ratio is means.event is None


def test_a_number_that_confounds_along_a_curve_is_adjusted_away():
    found = network.effect(ROWS, "drug", "died", adjust=["age", "zone"])
    low, high = found.difference_interval
    assert low < TRUTH < high < found.crude_difference_interval[0]
    assert network.effect(ROWS, "drug", "kg", adjust=["age", "zone"]).difference == pytest.approx(
        2, abs=0.1
    )


def test_the_interval_is_as_wide_as_the_estimates_spread():
    found = [
        network.effect(cohort(600, seed)[0], "drug", "died", adjust=["age", "zone"])
        for seed in range(120)
    ]
    width = np.mean([np.ptp(each.difference_interval) for each in found])
    assert width / 3.92 == pytest.approx(np.std([each.difference for each in found]), rel=0.15)


def test_counts_equal_their_rows_and_survey_weights_have_no_scale():
    asked = {"exposure": "drug", "outcome": "died", "adjust": "zone"}
    counts = ROWS.groupby(["zone", "drug", "died"]).size().rename("n").reset_index()
    expected = figures(network.effect(ROWS, **asked))
    assert figures(network.effect(counts, weight="n", **asked)) == pytest.approx(expected, 1e-5)
    scaled = network.effect(ROWS.assign(w=250.0), survey_weight="w", **asked)
    assert figures(scaled) == pytest.approx(expected, 1e-5)


@pytest.mark.parametrize("role", ["group", "id"])
def test_copies_of_a_person_add_no_certainty(role):
    asked = {"exposure": "drug", "outcome": "died", "adjust": "zone"}
    thrice = pd.concat([ROWS.assign(person=range(len(ROWS)))] * 3)
    found = network.effect(thrice, **asked, **{role: "person"})
    assert figures(found) == pytest.approx(figures(network.effect(ROWS, **asked)), abs=1e-3)


def test_a_graph_keeps_a_cause_of_the_exposure_whose_arc_to_the_outcome_was_dropped():
    rows = pd.read_csv(COHORT)
    arcs = ["age -> illness", "illness -> breathless", "age -> quit", "illness -> quit"]
    net = network.fit(rows, [*arcs, "quit -> death", "quit -> weight_gain", "weight_gain -> death"])
    found = network.effect(rows, "quit", "death", graph=net)
    assert found.adjusted_for == ["age", "illness"]
    assert found.difference_interval[0] < -0.10 < found.difference_interval[1] < -0.05  # its truth
    assert (found.gaps, found.n_complete) == ({"illness": 1341}, rows.illness.count())
    assert "1,341 of 4,000 rows have a gap" in str(found)


def test_an_open_direction_and_poor_overlap_are_told():
    rows = pd.read_csv(COHORT)[["quit", "weight_gain"]].dropna()
    net = network.learn(rows)
    with pytest.warns(bw.BayeswoodWarning, match="rests on the direction"):
        network.effect(rows, *net.arcs[0], graph=net)
    apart = ROWS.assign(drug=ROWS.drug * (ROWS.zone != "w"))
    with pytest.warns(bw.BayeswoodWarning, match="do not overlap: 3[2-5]%"):
        found = network.effect(apart, "drug", "died", adjust="zone")
    assert "do not overlap" in found.report().html


@pytest.mark.parametrize(
    ("exposure", "outcome", "options", "cause"),
    [
        ("drug", "died", {"adjust": None}, "Say what to adjust for"),
        ("drug", "died", {"adjust": "died"}, "must differ"),
        ("drug", "died", {"adjust": "agee"}, "Did you mean 'age'"),
        ("drug", "died", {"id": "age"}, "another role"),
        ("kg", "died", {}, "many values"),
        ("zone", "died", {}, "exposed='n'"),
        ("drug", "zone", {}, "event='n'"),
        ("drug", "kg", {"event": 1}, "means are compared"),
        ("drug", "died", {"exposed": 2}, "no level"),
    ],
)
def test_a_mistake_is_named(exposure, outcome, options, cause):
    with pytest.raises(bw.BayeswoodError, match=cause):
        network.effect(ROWS, exposure, outcome, **{"adjust": "age"} | options)


def test_the_command_with_labels_weights_and_spanish(tmp_path):
    words = ["network", "effect", EXAMPLES / "hogares.sav", "area", "pobreza", "--exposed", "Rural"]
    words += ["--survey-weight", "factor", "--event", "Pobre", "--adjust", "region", "educacion"]
    printed = json.loads(run(*words, "--json", "--figures", tmp_path).stdout)
    assert printed["adjusted_for"] == ["region", "educacion"]
    assert f"{100 * printed['difference']:.3g}" in (tmp_path / "effect.svg").read_text("utf-8")
    text = run(*words, "--lang", "es", "--report", tmp_path / "efecto.docx").stdout
    assert "area = Rural" in text and "educacion (Nivel educativo)" in text
    assert re.search(rf"ajustada .* {100 * printed['difference']:.1f} ", text)
