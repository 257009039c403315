"""The figures of a validation, against scikit-learn, SciPy and sums by hand."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import ks_2samp, norm
from sklearn.metrics import log_loss, roc_auc_score
from support import EXAMPLES

import bayeswood as bw
from bayeswood.methods import NAMES
from bayeswood.metrics.kolmogorov_smirnov import separation
from bayeswood.metrics.roc import roc_area, score_counts
from bayeswood.validation import totals

COSTS = {"bad": {"good": 6}}
SHARED = (
    *("accuracy", "accuracy_interval", "baseline", "kappa", "log_loss", "brier", "confusion"),
    *("calibration", "calibration_error", "mean_roc_auc", "precision", "recall", "pr_auc"),
    *("roc_auc", "coverage", "decided_accuracy", "cost", "total_cost"),
)


def risks(model, rows):
    return model.predict_proba(rows)[:, model.classes.index("bad")]


def assert_same(one, other, tolerance=1e-9):
    """Nested figures, to rounding."""
    if isinstance(one, dict):
        assert one.keys() == other.keys()
        one, other = list(one.values()), [other[key] for key in one]
    if isinstance(one, list | tuple | np.ndarray):
        for pair in zip(one, other, strict=True):
            assert_same(*pair, tolerance)
    elif isinstance(other, float):
        assert one == pytest.approx(other, rel=tolerance, abs=tolerance)
    else:
        assert one == other


@pytest.mark.parametrize("method", NAMES)
def test_gini_and_ks_of_every_method(method, earlier, later):
    binned = [
        f.assign(income=f["income"] // 15000, ratio=f["ratio"] // 0.2) for f in (earlier, later)
    ]
    model, rows = bw.fit(binned[0][:400], "y", method), binned[1][:300]
    found, risk, bad = bw.validate(model, rows), risks(model, rows), rows["y"] == "bad"
    assert found.good == "good" and found.problems == []
    assert found.gini == pytest.approx(2 * roc_auc_score(bad, risk) - 1)
    assert found.ks == pytest.approx(ks_2samp(risk[bad], risk[~bad], method="asymp").statistic)
    assert found.gini_interval[0] <= found.gini <= found.gini_interval[1]
    assert found.ks_interval[0] <= found.ks <= found.ks_interval[1]
    assert list(found.psi) == model.attributes and 0 <= found.score_psi < 0.25
    assert str(found) and json.dumps(found.to_dict(), allow_nan=False)


@pytest.mark.parametrize("role", [None, "weight", "survey_weight"])
@pytest.mark.parametrize("target", ["y", "home"])
def test_the_figures_are_those_of_a_test_table(role, target, loans, later):
    options, rows = {role: "w"} if role else {}, loans(600, 2)
    deciding = {"min_confidence": 0.5} if target == "home" else {"costs": COSTS}
    expected = bw.evaluate(rows, target, "nb", test=later, **options, **deciding)
    found = bw.validate(expected.model, later, **deciding)
    for name in SHARED:
        assert_same(getattr(found, name), getattr(expected, name))
    assert (found.gini is None) == (found.cutoffs == []) == (target == "home")


def test_a_frequency_is_that_many_rows(card, later):
    repeated = later.loc[later.index.repeat(later["w"])]
    weighted, plain = (
        bw.validate(card, rows, costs=COSTS, **more).to_dict()
        for rows, more in [(later, {"weight": "w"}), (repeated, {})]
    )
    assert weighted["n_rows"] == (later["w"] > 0).sum()
    assert_same(weighted | {"n_rows": 0, "n_labelled": 0}, plain | {"n_rows": 0, "n_labelled": 0})


def test_survey_weights_widen_the_intervals_whatever_their_scale(model, later):
    found, scaled = (
        bw.validate(model, later.assign(w=later["w"] ** 3 * k), survey_weight="w") for k in (1, 900)
    )
    assert_same(found.to_dict(), scaled.to_dict())
    area = roc_auc_score(later["y"] == "bad", risks(model, later), sample_weight=later["w"] ** 3)
    assert found.gini == pytest.approx(2 * area - 1)
    plain = bw.validate(model, later[later["w"] > 0])
    for name in ("gini_interval", "ks_interval"):
        assert np.diff(getattr(found, name)) > 1.2 * np.diff(getattr(plain, name))


@pytest.mark.parametrize("name", ["model", "card"])
def test_bands_and_cutoffs_by_hand(name, later, request):
    model = request.getfixturevalue(name)
    found, risk, bad = (
        bw.validate(model, later, costs=COSTS),
        risks(model, later),
        later["y"] == "bad",
    )
    assert sum(band.rows for band in found.bands) == len(later)
    for band in found.bands:
        inside = (band.low <= risk) & (risk <= band.high)
        assert_allclose(band[4:], [inside.sum(), risk[inside].mean(), bad[inside].mean()])
    if name == "model":
        assert [band.rows for band in found.bands] == [120] * 10

    def cost(accepted):
        return (6 * (bad & accepted).sum() + (~bad & ~accepted).sum()) / len(later)

    for cut in found.cutoffs:
        accepted = risk <= cut.probability
        by_hand = accepted.mean(), risk[accepted].mean(), bad[accepted].mean()
        assert_allclose(cut[2:], [*by_hand, 1 - accepted[bad].mean(), cost(accepted)], atol=1e-12)
    cheapest = min(cost(risk <= each) for each in np.unique(risk)[:: 1 if name == "card" else 7])
    assert min(cut.cost for cut in found.cutoffs) <= cheapest + 1e-12


@pytest.mark.parametrize("scale", [{}, {"points": 100, "points_to_double": 7}, {"good": "bad"}])
def test_a_cutoff_accepts_what_decide_would(scale, card, earlier, later):
    for model in (card, bw.fit(earlier, "y", "nb")):
        found = bw.validate(model, later, **scale)
        if model is card and "good" in scale:  # a card keeps the totals of its page
            continue
        scores = model.scorecard(**scale).score(later)
        for cut in found.cutoffs:
            assert (scores >= cut.score).mean() == pytest.approx(cut.accepted)
        cut = found.cutoffs[3]
        assert bw.validate(model, later, cutoff=cut.score, **scale).accepted == cut.accepted


def test_a_group_has_the_figures_of_its_own_rows(card, later):
    options = {"cutoff": 540, "costs": COSTS}
    found = bw.validate(card, later, by="region", **options)
    assert list(found.groups) == ["Isles", "North", "South"]
    for value, rows in later.groupby("region"):
        group, accepted = found.groups[value], card.decide(rows, cutoff=540) == "good"
        alone, bad = bw.validate(card, rows, **options).to_dict(), rows["y"] == "bad"
        assert_same(group.to_dict(), {key: alone[key] for key in group.to_dict()})
        by_hand = accepted.mean(), (accepted == bad).mean(), 1 - accepted[~bad].mean()
        assert_allclose([group.accepted, group.error_rate, group.good_declined], by_hand)
        assert group.small == (value == "Isles")
    assert "Isles *" in str(found) and "North *" not in str(found)


def test_groups_as_people_type_them(card, later, tmp_path):
    spellings = np.resize(["North", "north ", "", "NA", "007", "12"], len(later))
    later.assign(region=spellings).to_csv(path := tmp_path / "later.csv", index=False)
    groups = bw.validate(card, path, by="region").groups
    assert {k: g.n_rows for k, g in groups.items()} == {
        12: 200,
        "007": 200,
        "North": 400,
        None: 400,
    }
    with pytest.raises(bw.BayeswoodError, match="more than 1,000 groups"):
        bw.validate(card, later, by="ratio")
    with pytest.raises(bw.BayeswoodError, match="a model or its file, and then the data"):
        bw.validate(later, card)
    with pytest.raises(bw.BayeswoodError, match="Did you mean 'region'"):
        bw.validate(card, later, by="regoin")


def test_rows_whose_class_is_not_yet_known(card, later):
    for rows in (later.drop(columns="y"), later.assign(y=None)):
        found = bw.validate(card, rows, by="region")
        assert found.gini is found.ks is found.accuracy is found.bands[0].observed is None
        assert found.accepted == (card.predict(later) == "good").mean()
        assert found.psi == bw.validate(card, later).psi and "Gini" not in str(found)
    partly = later.assign(y=later["y"].where(later["region"] != "South"))
    with pytest.warns(bw.BayeswoodWarning, match="missing in 4.. rows"):
        found = bw.validate(card, partly, by="region")
    assert found.gini == bw.validate(card, partly.dropna()).gini
    assert found.groups["South"].gini is None and found.groups["South"].score_psi > 0


@pytest.mark.filterwarnings("ignore:Training never saw the class")
def test_a_class_that_the_model_does_not_know_is_a_problem(card, later):
    some = later.assign(y=later["y"].where(later.index >= 50, "fraud"))
    found = bw.validate(card, some)
    said = "Training never saw the class 'fraud', found in 50 of the rows. Gini, KS,"
    assert found.to_dict()["problems"][0].startswith(said)
    assert said in str(found) and "No drift found" not in str(found)
    assert (
        "fraud" in found.report(lang="es").html.partition('id="problems"')[2].partition("</ul>")[0]
    )
    known = bw.validate(card, later[50:])
    assert (found.ks, found.bad_rate, found.bands) == (known.ks, known.bad_rate, known.bands)
    assert found.cutoffs == known.cutoffs
    assert found.accuracy == pytest.approx(known.accuracy * (1 - 50 / len(later)))


@pytest.mark.filterwarnings("ignore:Training never saw the class")
def test_odd_classes(card, later):
    assert bw.validate(card, later.assign(y="good")).gini is None
    with pytest.raises(bw.BayeswoodError, match="has 0, 1, and the model's classes are 'bad'"):
        bw.validate(card, later.assign(y=(later["y"] == "bad") * 1))
    some = later.assign(y=later["y"].where(later.index >= 50, "fraud"))
    found = bw.validate(card, some)
    # The same terms are added, in another order.
    assert found.gini == pytest.approx(bw.validate(card, later[50:]).gini, abs=1e-14)
    assert found.confusion[2].sum() == 50
    assert found.report().html
    one = bw.validate(
        bw.fit(EXAMPLES / "iris.csv", "class", "c45"), bw.read(EXAMPLES / "iris.csv")[:1]
    )
    assert one.accuracy == 1 and one.problems == [] and one.report().html


@pytest.mark.parametrize("limit", [250_000, 1000], ids=["exact", "rounded"])
def test_rows_in_batches_give_the_same(limit, model, loans, tmp_path, monkeypatch):
    monkeypatch.setattr(totals, "MOST_EXACT_ROWS", limit)
    monkeypatch.setattr(totals, "_BINNED_ROWS", 900)
    monkeypatch.setattr("bayeswood.datasets.inputs.BATCH_CELLS", 6000)
    rows = loans(5000, 3)
    rows.to_parquet(path := tmp_path / "rows.parquet", row_group_size=1100)
    found, spilled = (bw.validate(model, path, by="region", **more) for more in ({}, {"memory": 1}))
    monkeypatch.setattr(totals, "_BLOCK_ROWS", 700)
    for other in (
        spilled,
        bw.validate(model, rows, by="region"),
        pickle.loads(pickle.dumps(found)),
    ):
        assert_same(found.to_dict(), other.to_dict())
    risk, bad = risks(model, rows), rows["y"] == "bad"
    assert found.log_loss == pytest.approx(log_loss(bad, risk))
    # Rounding the odds to a thousandth makes a few neighbours tie.
    assert found.gini == pytest.approx(2 * roc_auc_score(bad, risk) - 1, abs=2e-5)
    assert found.ks == pytest.approx(ks_2samp(risk[bad], risk[~bad], method="asymp")[0], abs=2e-3)


def test_a_dask_frame(card, later):
    import dask.dataframe as dd

    found = bw.validate(card, dd.from_pandas(pd.DataFrame(later), npartitions=3), by="region")
    assert_same(found.to_dict(), bw.validate(card, later, by="region").to_dict())


def test_the_intervals_cover_the_truth():
    """Normal scores one deviation apart. benchmarks/validation.py tries real models."""
    rng, held, trials = np.random.default_rng(0), np.zeros(2), 2000
    area, ks = norm.cdf(0.5**0.5), 2 * norm.cdf(0.5) - 1
    for _ in range(trials):
        bad = rng.random(500) < 0.25
        counts = score_counts(bad, rng.normal(size=500) + bad, np.ones(500))
        ends = roc_area(counts).interval, separation(counts).interval
        held += [low <= x <= high for x, (low, high) in zip((area, ks), ends, strict=True)]
    assert_allclose(held / trials, 0.95, atol=0.02)
