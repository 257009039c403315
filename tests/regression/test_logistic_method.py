"""The method logistic, against statsmodels and scikit-learn."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import bayeswood as bw

pytestmark = pytest.mark.filterwarnings("ignore:Check column", "ignore:cov_type not fully")
NUMBERS = ["age", "income", "dose"]
FORMULA = "died ~ age + income + dose + ward"


def patients(n_rows=400, seed=0, n_classes=2):
    random = np.random.default_rng(seed)
    rows = pd.DataFrame(
        {
            "age": random.integers(20, 90, n_rows),
            "income": random.lognormal(10, 0.5, n_rows).round(),
            "dose": random.normal(size=n_rows).round(2),
            "ward": random.choice(list("abc"), n_rows),
        }
    )
    score = (rows["age"] - 60) / 20 - rows["income"] / 4e4 + (rows["ward"] == "c")
    return rows.assign(
        died=np.digitize(score + random.logistic(size=n_rows), [0, 1][: n_classes - 1])
    )


def ratios_of(model):
    return model.to_dict()["odds_ratios"]


def figures(model, of_class=1):
    """Each coefficient and its standard error, in statsmodels' order and for one unit."""
    records = [each for each in ratios_of(model) if each["class"] == of_class]
    found = {}
    for each in (each for each in records if each["standard_error"]):
        words = each["value"].replace(",", "").split()
        step = float(words[1]) if words[0] == "each" else 1
        name = each["attribute"] or "Intercept"
        name = name if words[0] in ("each", "intercept") else f"{name}[T.{each['value']}]"
        found[name] = [each["coefficient"] / step, each["standard_error"] / step]
    return pd.DataFrame(found, index=["coefficient", "error"]).T


def assert_same(found, coefficients, errors):
    # The columns are held in single precision.
    assert_allclose(found.loc[coefficients.index], np.c_[coefficients, errors], rtol=1e-5)


def test_with_no_ridge_it_is_statsmodels(tmp_path):
    rows = patients()
    bw.fit(rows, "died", "logistic", ridge=0).save(tmp_path / "m.json")
    model, peer = bw.load(tmp_path / "m.json"), smf.logit(FORMULA, rows).fit(disp=0)
    assert_same(figures(model), peer.params, peer.bse)
    assert_allclose(model.predict_proba(rows)[:, 1], peer.predict(rows), atol=1e-7)
    low, high = np.exp(peer.conf_int().loc["ward[T.c]"])
    assert f"{low:.3f} to {high:.3f}" in str(model) and "each 10,000 more" in str(model)
    turned = bw.fit(rows, "died", "logistic", ridge=0, event=0)
    assert_same(figures(turned, 0), -peer.params, peer.bse)


def test_three_classes():
    rows = patients(n_classes=3)
    model, peer = bw.fit(rows, "died", "logistic", ridge=0), smf.mnlogit(FORMULA, rows).fit(disp=0)
    for code in (1, 2):
        assert_same(figures(model, code), peer.params[code - 1], peer.bse[code - 1])


@pytest.mark.parametrize("role", ["weight", "survey_weight"])
def test_weights_are_rows_and_survey_weights_get_the_sandwich(role):
    rows = patients().assign(w=np.arange(400) % 4 + 1)
    how = {"freq_weights" if role == "weight" else "var_weights": rows["w"]}
    peer = smf.glm(FORMULA, rows, family=sm.families.Binomial(), **how)
    peer = peer.fit(cov_type="nonrobust" if role == "weight" else "HC0")
    model = bw.fit(rows, "died", "logistic", ridge=0, **{role: "w"})
    assert_same(figures(model), peer.params, peer.bse)


def test_a_gap_is_the_mean_and_an_indicator():
    rows = patients()
    rows["dose"] = rows["dose"].mask(np.arange(400) % 7 == 0)
    filled = rows.assign(gap=rows["dose"].isna() * 1, dose=rows["dose"].fillna(rows["dose"].mean()))
    peer = smf.logit(FORMULA + " + gap", filled).fit(disp=0)
    model = bw.fit(rows, "died", "logistic", ridge=0)
    assert_same(figures(model).rename({"dose[T.(missing)]": "gap"}), peer.params, peer.bse)


@pytest.mark.parametrize(("n_classes", "n_noise"), [(2, 0), (3, 0), (2, 150)])
def test_a_given_ridge_is_scikit_learns(n_classes, n_noise):
    rows = patients(60, n_classes=n_classes)
    noise = pd.DataFrame(np.random.default_rng(1).normal(size=(60, n_noise))).add_prefix("x")
    numbers = rows[NUMBERS].join(noise)
    peer = make_pipeline(StandardScaler(), LogisticRegression(C=1 / 4, tol=1e-10, max_iter=999))
    expected = peer.fit(numbers, rows["died"]).predict_proba(numbers[::-1] * 1.1)
    model = bw.fit(numbers.join(rows["died"]), "died", "logistic", ridge=4)
    assert_allclose(model.predict_proba(numbers[::-1] * 1.1), expected, atol=1e-5)


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_the_chosen_ridge_does_as_well_as_cross_validation():
    noise = pd.DataFrame(np.random.default_rng(1).normal(size=(3200, 20))).add_prefix("x")
    rows = patients(3200).drop(columns="ward").join(noise)
    x, y = rows.drop(columns="died"), rows["died"]
    peer = make_pipeline(StandardScaler(), LogisticRegressionCV(scoring="neg_log_loss"))
    models = bw.fit(rows[:200], "died", "logistic"), peer.fit(x[:200], y[:200])
    own, theirs = (log_loss(y[200:], model.predict_proba(x[200:])) for model in models)
    assert own < theirs + 0.005


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (lambda r: r["died"] * 3 + r["dose"] / 10, "separated by 'more':"),
        (lambda r: np.where((r["died"] == 1) & (r["age"] > 86), "z", "a"), "by 'more is z':"),
        (lambda r: (r["died"] == 1) * r["dose"].clip(1), "separated by 'more':"),
        (lambda r: 2 * r["age"] - r["dose"], "'more' follows exactly from the columns before"),
    ],
    ids=["wholly", "one level", "but for ties", "collinear"],
)
def test_what_has_no_odds_ratio_is_refused_and_a_ridge_mends_it(more, message):
    rows = patients().assign(more=more)
    with pytest.raises(bw.BayeswoodError, match=f"{message}.*ridge='auto'"):
        bw.fit(rows, "died", "logistic", ridge=0)
    ratios = ratios_of(bw.fit(rows, "died", "logistic"))
    assert all(abs(each["coefficient"]) < 30 for each in ratios)


def test_rescaling_multiplies_the_log_odds():
    rows = patients()
    shrunk = bw.fit(rows[["age", "died"]], "died", "logistic", ridge=500)
    expected = smf.logit("died ~ age", rows).fit(disp=0).predict(rows)
    found = shrunk.recalibrate(rows, rescale=True).predict_proba(rows)[:, 1]
    assert_allclose(found, expected, atol=1e-5)


def test_an_infinity_among_the_rows_is_just_past_the_finite_values():
    rows = patients(100)
    rows["dose"] = rows["dose"].mask(rows.index % 30 == 1, np.inf)
    model = bw.fit(rows, "died", "logistic")
    beyond = [model.predict_one({"dose": dose}) for dose in (1e3, np.inf)]
    assert beyond[0] == beyond[1] and 0.01 < beyond[0][1] < 0.99
