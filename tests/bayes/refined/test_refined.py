"""Refined naive Bayes, on tables whose true probabilities are known."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support import EXAMPLES, SETS, data_set, run

import bayeswood as bw
from bayeswood.api.job import job_of
from bayeswood.base.work import using_threads
from bayeswood.bayes.refined import rounds
from bayeswood.bayes.refined.rounds import RefinedOptions, refined_naive_bayes
from bayeswood.datasets.source import Source


def drawn(logit, n_rows=3000, n_columns=6, seed=0):
    """Normal columns x0, x1, ... and a class `y` whose log odds are `logit` of them."""
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(n_columns, n_rows))
    frame = pd.DataFrame(values.T).add_prefix("x")
    return frame.assign(y=logit(values) + rng.logistic(size=n_rows) > 0)


def additive(x):
    return 1.5 * x[0] - np.abs(x[1]) * 2 + 1


def interacting(x):
    return x[0] + 2 * np.sign(x[1] * x[2]) + 1.5 * np.sign(x[3] * x[4])


def rare(x):
    return 1.5 * x[0] + np.abs(x[1]) - 6


def regret(model, logit, n_columns=6, change=lambda rows: rows):
    """The expected log loss on new rows, less that of the true probabilities."""
    rows = drawn(logit, 5000, n_columns, seed=99)
    true = 1 / (1 + np.exp(-logit(rows.drop(columns="y").to_numpy().T)))
    true = np.column_stack([1 - true, true])
    return (true * np.log(true / model.predict_proba(change(rows)))).sum(axis=1).mean()


def source_of(frame):
    return Source.of(job_of({})[0].source(frame, "y").rows(), seed=1)


def predictor_of(frame, **options):
    return refined_naive_bayes(source_of(frame), RefinedOptions(**options))


def interactions(predictor):
    return {f.attributes for f in predictor.scoped[0] if len(f.attributes) > 1}


def test_it_is_the_default_and_is_compared():
    rows = drawn(additive, 300)
    assert bw.fit(rows, "y").method == "refined-nb"
    assert "refined-nb" in bw.compare(rows, "y", folds=2)


@pytest.mark.parametrize(("logit", "most"), [(additive, 0.01), (interacting, 0.06)])
def test_it_comes_close_to_the_true_probabilities(logit, most):
    assert regret(bw.fit(drawn(logit), "y"), logit) < most


def test_it_finds_pairs_of_which_neither_attribute_says_anything_alone():
    assert {("x1", "x2"), ("x3", "x4")} <= interactions(predictor_of(drawn(interacting)))


def test_it_finds_a_triple_that_extends_a_pair():
    def logit(x):
        signs = np.sign(x)
        return signs[0] * signs[1] * (1 + 1.5 * signs[2]) + signs[2] * signs[3]

    assert ("x0", "x1", "x2") in interactions(predictor_of(drawn(logit)))


def test_it_weighs_the_difference_of_correlated_attributes():
    def mixed(rows):
        return rows.assign(x1=rows["x0"] * 3 + rows["x1"])

    model = bw.fit(mixed(drawn(lambda x: x[1])), "y", max_interactions=0)
    assert regret(model, lambda x: x[1], change=mixed) < 0.03  # the prior's is 0.094


@pytest.mark.parametrize("noise", [0, 0.01])
def test_copies_of_a_column_are_left_out(noise):
    rng = np.random.default_rng(1)
    rows = drawn(interacting).assign(x3=lambda t: (t["x3"] // 0.7).map("n{}".format))
    copies = {f"number{n}": rows["x0"] + rng.normal(0, noise, len(rows)) for n in range(5)}
    for n in range(5):
        copies[f"text{n}"] = rows["x3"].mask(rng.random(len(rows)) < noise, "n0.0")
    plain, copied = bw.fit(rows, "y"), bw.fit(rows.assign(**copies), "y")
    assert copied.attributes == plain.attributes
    assert_allclose(copied.predict_proba(rows), plain.predict_proba(rows), atol=0.01)


@pytest.mark.filterwarnings("ignore:No attribute")
@pytest.mark.parametrize("survey", [False, True])
def test_noise_is_not_learnt(survey):
    """With survey weights, this fails if any of a row's weight is left in its own cell."""
    kept, regrets = [], []
    for seed in range(8):
        rows = drawn(lambda x: 0 * x[0], 1000, 20, seed)
        rows["w"] = np.random.default_rng(seed).lognormal(size=len(rows)) if survey else 1
        model = bw.fit(rows, "y", survey_weight="w")
        kept.append(len(model.attributes))
        regrets.append(regret(model, lambda x: 0 * x[0], 20))
    assert np.mean(kept) < 1 and np.mean(regrets) < 0.005


@pytest.mark.filterwarnings("ignore::bayeswood.BayeswoodWarning")
def test_a_level_for_every_row_is_dropped_and_many_real_levels_are_used():
    rng = np.random.default_rng(2)
    village = rng.integers(0, 2000, 20_000)
    rows = pd.DataFrame({"folio": np.arange(20_000), "village": village}).map("n{}".format)
    rows["y"] = 2 * rng.normal(size=2000)[village] + rng.logistic(size=20_000) > 0
    assert bw.fit(rows, "y").attributes == ["village"]


def test_a_toy_table_gives_the_prior_and_points_to_nb(tmp_path):
    rows = pd.DataFrame({"x": list("ababababab"), "y": list("ppppppqqqq")})
    with pytest.warns(bw.BayeswoodWarning, match="No attribute .* try method='nb'"):
        model = bw.fit(rows, "y")
    assert model.attributes == []
    assert_allclose(model.predict_proba(rows), [[0.6, 0.4]] * 10, atol=1e-5)
    rows.to_csv(tmp_path / "toy.csv", index=False)
    assert "--method nb" in run("fit", tmp_path / "toy.csv", "--target", "y").stderr


def test_limits_keep_the_strongest_attributes_and_interactions():
    rows = drawn(interacting)
    assert interactions(predictor_of(rows, max_interactions=0)) == set()
    assert interactions(predictor_of(rows, max_interactions=1)) == {("x1", "x2")}
    assert bw.fit(rows, "y", max_attributes=3).attributes == ["x0", "x1", "x2"]
    assert bw.fit(rows, "y", max_attributes=1, max_interactions=0).attributes == ["x0"]


def test_cuts_are_the_users_own_or_one_per_value():
    rows = drawn(additive).assign(x1=lambda t: t["x1"].round())
    model = bw.fit(rows, "y", cuts={"x0": [-1, "<0", 1]})
    assert model.cuts["x0"] == [-1, 0, 1]
    assert model.cuts["x1"] == [value + 0.5 for value in sorted(set(rows["x1"]))[:-1]]
    with pytest.raises(bw.BayeswoodError, match="no column 'x9'"):
        bw.fit(rows, "y", cuts={"x9": [0]})


@pytest.mark.parametrize("bins", [2, 5, 300])
def test_the_number_of_bins(bins):
    model = bw.fit(drawn(additive), "y", bins=bins)
    assert len(model.cuts["x0"]) == bins - 1


@pytest.mark.parametrize("scale", [1e-300, 1e300])
def test_units_do_not_matter(scale):
    rows = drawn(additive, 500)
    scaled = rows.assign(x0=rows["x0"] * scale)
    expected = bw.fit(rows, "y").predict_proba(rows)
    assert_allclose(bw.fit(scaled, "y").predict_proba(scaled), expected, atol=1e-5)


def test_a_missing_value_is_evidence_if_it_was_in_training():
    rows = drawn(additive)
    rows.loc[rows["y"] & (rows.index % 3 == 0), "x5"] = np.nan
    assert bw.fit(rows, "y").predict_one({"x0": 0, "x1": 1})[True] > 0.9


def test_tables_are_centred_and_interactions_hold_no_main_effect():
    rows = drawn(interacting).assign(x2=lambda t: t["x2"] + t["x1"] / 3)
    model = predictor_of(rows.assign(y=rows["y"] * (1 + (rows["x5"] > 0))))
    assert interactions(model)
    for factor in model.scoped[0][1:]:
        weights = model.counts_by_scope[factor.scope].weights.sum(axis=-1, keepdims=True)
        assert weights.sum() == len(rows)
        assert_allclose(factor.log_table.sum(axis=-1), 0, atol=1e-5)
        axes = set(range(len(factor.attributes)))
        weighted = factor.log_table * weights
        assert_allclose(weighted.sum(axis=tuple(axes)) / len(rows), 0, atol=1e-5)
        for axis in axes:
            assert not factor.log_table.take(-1, axis).any()  # no value was ever missing
            if others := tuple(axes - {axis}):
                assert (abs(weighted.sum(others)) <= 1e-3 * weights.sum(others)).all()


def test_a_declared_class_with_no_rows_is_improbable_and_changes_nothing():
    rows = drawn(additive, 500).astype({"y": str})
    declared = rows.assign(y=pd.Categorical(rows["y"], ["False", "never", "True"]))
    probabilities = bw.fit(declared, "y").predict_proba(rows)
    assert probabilities[:, 1].max() < 0.001
    assert_allclose(probabilities[:, ::2], bw.fit(rows, "y").predict_proba(rows), atol=0.001)


def test_rows_outside_the_sample_still_improve_the_tables(monkeypatch):
    monkeypatch.setattr(rounds, "MOST_ROWS", 1500)
    rows = drawn(interacting, 30_000)
    few = regret(bw.fit(rows[:1500], "y"), interacting)
    assert regret(bw.fit(rows, "y"), interacting) < 0.7 * few


def test_a_sample_keeps_a_rare_class_and_its_true_share(monkeypatch):
    monkeypatch.setattr(rounds, "MOST_ROWS", 2000)
    rows = drawn(rare, 30_000)
    model = bw.fit(rows, "y")
    assert model.predict_proba(rows)[:, 1].mean() == pytest.approx(rows["y"].mean(), rel=0.1)
    assert regret(model, rare) < 0.002


def test_many_columns():
    model = bw.fit(drawn(additive, 1000, 400), "y")
    assert {"x0", "x1"} <= {*model.attributes} and regret(model, additive, 400) < 0.06


def test_many_classes():
    rng = np.random.default_rng(3)
    labels, centres = rng.integers(0, 50, 3000), 3 * rng.normal(size=(50, 4))
    values = centres[labels] + rng.normal(size=(3000, 4))
    rows = pd.DataFrame(values).add_prefix("x").assign(y=labels)
    best = ((values[:, None] - centres) ** 2).sum(axis=2).argmin(axis=1) == labels
    ours = bw.fit(rows[:2000], "y").predict(rows) == labels
    assert ours[2000:].mean() > best[2000:].mean() - 0.06


def test_threads_change_nothing_when_the_work_is_split():
    rows = drawn(interacting, 60_000)
    tables = []
    for threads in (1, 3):
        with using_threads(threads):
            tables.append([factor.log_table.tobytes() for factor in predictor_of(rows).members[0]])
    assert tables[0] == tables[1]


def test_it_beats_naive_bayes_on_dependent_attributes():
    rows = bw.read(EXAMPLES / "breast-cancer.csv")
    results = bw.compare(rows, rows.column_names[-1], ["refined-nb", "nb"], folds=5)
    assert results["refined-nb"].log_loss < results["nb"].log_loss / 3


@pytest.mark.filterwarnings("ignore::bayeswood.BayeswoodWarning")
def test_mean_accuracy_on_the_reference_sets():
    """Weka's naive Bayes on 10 bins has 80.9% on the same folds."""
    tables = [bw.read(data_set(name)) for name in SETS]
    assert np.mean([bw.evaluate(t, t.column_names[-1]).accuracy for t in tables]) >= 0.85
