"""Numeric attributes that are not binned."""

import json
from typing import get_args

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats
from sklearn.naive_bayes import GaussianNB

import bayeswood as bw
from bayeswood.models.factors.density import Distribution
from bayeswood.schema.coder import coded

every_density = pytest.mark.parametrize("density", get_args(Distribution))


def clinic(n_rows=300, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.integers(0, 3, n_rows)
    dose = rng.normal(20 + 2 * y, 1 + y)
    return pd.DataFrame({"dose": dose, "visits": rng.poisson(1 + y) * 1.0, "y": y})


ROWS, NEW = clinic(), clinic(50, seed=1)
COLUMNS = ["dose", "visits"]


def fit(rows=ROWS, density="gaussian", **options):
    return bw.fit(rows, "y", "nb", density=density, **options)


def posterior(name, log_density, rows=ROWS):
    by_class = [values.to_numpy() for _, values in rows.groupby("y")[name]]
    scores = [np.log(len(v) + 1) + log_density(v, NEW[name].to_numpy()) for v in by_class]
    return special.softmax(np.transpose(scores), axis=1)


def test_gaussian_is_scikit_learns():
    peer = GaussianNB(var_smoothing=0).fit(ROWS[COLUMNS], ROWS["y"])
    found = fit(prior="empirical").predict_proba(NEW)
    assert_allclose(found, peer.predict_proba(NEW[COLUMNS]), atol=1e-12)


def test_poisson_is_scipys():
    expected = posterior("visits", lambda seen, x: stats.poisson.logpmf(x, seen.mean()))
    assert_allclose(fit(density="poisson", ignore="dose").predict_proba(NEW), expected)


# Past 50 distinct values, neighbours are pooled and the curve is only close.
@pytest.mark.parametrize(("name", "tolerance"), [("visits", 1e-12), ("dose", 0.01)])
def test_kernel_is_a_normal_curve_on_every_row(name, tolerance):
    def log_density(seen, x):
        width = seen.std() * len(seen) ** -0.2
        return np.log(stats.norm.pdf(x[:, None], seen, width).mean(axis=1))

    found = fit(ROWS[[name, "y"]], "kernel").predict_proba(NEW)
    assert_allclose(found, posterior(name, log_density), atol=tolerance)


def test_kernel_separates_two_humps_from_one_and_stays_small(tmp_path):
    rng = np.random.default_rng(0)
    y = np.arange(20_000) % 2
    humps = rng.choice([-1, 1], len(y)) + rng.normal(0, 0.1, len(y))
    rows = pd.DataFrame({"x": np.where(y, humps, rng.normal(size=len(y))), "y": y})
    model = fit(rows, "kernel")
    assert (model.predict(rows) == y).mean() > 0.8 > 0.6 > (fit(rows).predict(rows) == y).mean()
    model.save(tmp_path / "model.json")
    assert (tmp_path / "model.json").stat().st_size < 20_000


@pytest.mark.parametrize("density", ["gaussian", "kernel", "weka"])
@pytest.mark.parametrize("factor", [2.0**-700, 1e-9, 1e9, 2.0**700])
def test_the_units_of_one_column_do_not_matter(density, factor):
    rows = ROWS.assign(visits=ROWS["visits"].where(ROWS["y"] > 0, 0))  # constant in one class
    scaled, new = (each.assign(dose=each["dose"] * factor) for each in (rows, NEW))
    expected = fit(rows, density).predict_proba(NEW)
    assert_allclose(fit(scaled, density).predict_proba(new), expected, atol=1e-9)


@every_density
@pytest.mark.parametrize("value", [0, 0.1, 1e15, np.nan])
@pytest.mark.filterwarnings("ignore:These rows are unlike the training rows")
def test_a_column_that_never_varied_favours_no_class(density, value):
    model = fit(ROWS.assign(same=value), density, numeric="same")
    expected = fit(ROWS, density).predict_proba(NEW)
    for other in (value, 7.0):
        if density != "poisson" or value < 1e15:  # its score is too large to leave room for others
            assert_allclose(model.predict_proba(NEW.assign(same=other)), expected, atol=1e-9)
    assert "same" in str(model)


@every_density
@pytest.mark.filterwarnings("ignore:Check column")
def test_a_column_that_is_constant_in_each_class_decides(density):
    rows = ROWS.assign(code=ROWS["y"] * 100)
    assert_array_equal(fit(rows, density).predict(rows), rows["y"])


@every_density
@pytest.mark.filterwarnings("ignore:The prior was given")
def test_wild_values_and_a_class_with_no_values_get_an_answer(density):
    model = fit(ROWS.assign(dose=ROWS["dose"].where(ROWS["y"] > 0)), density)
    wild = [{"dose": x, "visits": 1} for x in (-1e308, -1, 0, 20, 1e30, 1e308, np.inf)]
    assert_allclose(model.predict_proba(wild).sum(axis=1), 1)


@every_density
@pytest.mark.filterwarnings("ignore:These rows are unlike the training rows")
def test_a_missing_value_is_skipped(density):
    found = fit(ROWS, density).predict_proba(NEW.assign(dose=np.nan))
    assert_allclose(found, fit(ROWS, density, ignore="dose").predict_proba(NEW))


@every_density
def test_weights_saving_and_single_rows(density, tmp_path):
    times = np.arange(len(ROWS)) % 3
    model = fit(ROWS.assign(w=times), density, weight="w")
    expected = fit(ROWS.loc[ROWS.index.repeat(times)], density).predict_proba(NEW)
    model.save(tmp_path / "model.json")
    copy = bw.load(tmp_path / "model.json")
    assert str(copy) == str(model)
    assert_allclose(copy.predict_proba(NEW), expected, atol=1e-12)
    one_by_one = [list(copy.predict_one(row).values()) for row in NEW.to_dict("records")]
    assert_allclose(one_by_one, expected, atol=1e-12)


@pytest.mark.parametrize(
    ("method", "options"),
    [*(("nb", {"density": {"visits": d}}) for d in get_args(Distribution)), ("aode", {})],
)
def test_a_model_remade_from_added_tallies_is_the_model_of_all_the_rows(method, options):
    more = clinic(100, seed=2).assign(visits=ROWS["visits"][:100])  # no new values, so no new step
    options = options | {"cuts": {"dose": [20, 23]} | ({} if options else {"visits": [1]})}
    first = bw.fit(ROWS, "y", method, **options)._predictor
    table = coded(bw.read(more), first.schema)[0]
    assert first.is_made_of_counts
    added = [a + b for a, b in zip(first.tallies, first.tally(first.schema)(table), strict=True)]
    remade = first.with_counts(added, first.schema, first.smoothing)
    whole = bw.fit(pd.concat([ROWS, more]), "y", method, **options)
    assert_allclose(remade.probabilities(table), whole.predict_proba(more), atol=1e-12)
    assert_allclose(remade.prior, whole._predictor.prior)


@every_density
def test_typical_values_have_the_mean_of_each_class(density):
    curve = fit(ROWS, {"visits": density})._predictor.members[0][-1]
    values, shares = curve.typical()
    assert (np.diff(values) > 0).all()
    assert_allclose(values @ shares, ROWS.groupby("y")["visits"].mean(), atol=0.1)


def test_columns_with_no_density_or_with_cuts_are_binned():
    assert list(fit(density={"visits": "poisson"}).cuts) == ["dose"]
    assert fit(cuts={"visits": [1]}).cuts == {"visits": [1]}
    assert bw.fit(ROWS, "y", "nb-c45", density="kernel").cuts == {}


def test_the_printed_curve():
    rows = [{"x": x, "y": y} for x, y in [(1, "a"), (3, "a"), (10, "b"), (None, "b"), (15, "b")]]
    assert str(fit(rows)).endswith(
        "P(x | y): normal\n"
        "x                   a     b\n"
        "------------------  -  ----\n"
        "n                   2     2\n"
        "mean                2  12.5\n"
        "standard deviation  1   2.5"
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"density": "gausian"}, "Did you mean 'gaussian'"),
        ({"density": {"dose": "gausian"}}, "gausian"),
        ({"density": {"dos": "kernel"}}, "Did you mean 'dose'"),
        ({"density": {"y": "kernel"}}, "'y' is not numeric"),
        ({"density": {"dose": "kernel"}, "cuts": {"dose": [1]}}, "both cuts and a density"),
        ({"density": "poisson"}, "'change' has the value -2"),
    ],
)
def test_a_mistaken_density_is_named(options, message):
    with pytest.raises(bw.BayeswoodError, match=message):
        fit(ROWS.assign(change=ROWS["visits"] - 2), **options)


@pytest.mark.parametrize(
    "damage",
    [
        {"scope": ["y", "y"]},
        {"scope": ["absent", "y"]},
        {"distribution": "weka"},
        {"means": {"shape": [1, 2], "values": [1, 2]}},
        {"deviations": {"shape": [1, 3], "values": [1, 0, 1]}},
        {name: {"shape": [1, 1], "values": [1]} for name in ("shares", "means", "deviations")},
    ],
)
def test_a_damaged_density_is_refused(damage, tmp_path):
    path = tmp_path / "model.json"
    fit().save(path)
    stored = json.loads(path.read_text())
    stored["model"]["predictor"]["members"][0][1].update(damage)
    path.write_text(json.dumps(stored))
    with pytest.raises(bw.BayeswoodError, match="damaged"):
        bw.load(path)
