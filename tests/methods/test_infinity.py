"""Infinity is beyond every finite value: in fitting, evaluating, scoring and every export."""

import numpy as np
import pandas as pd
import pytest
from export.interchange import FORMATS
from export.runners import DATABASES, PROGRAMS, run_jobs
from numpy.testing import assert_allclose, assert_array_equal

import bayeswood as bw
from bayeswood import network
from bayeswood.methods import NAMES

pytestmark = pytest.mark.filterwarnings(
    "error::RuntimeWarning", "ignore:.* holds the .* training rows"
)


def firms(n_rows=400):
    """Each infinity has one class. The finite values beside it and the gaps have the other."""
    random = np.random.default_rng(0)
    kind, finite = random.integers(0, 5, n_rows), random.uniform(-7, 7, n_rows).round(2)
    cover = np.choose(kind, [-np.inf, finite, finite, np.inf, np.nan])
    cover[(kind == 4) & (random.random(n_rows) < 0.7)] = 0.5
    failed = np.where(np.isinf(cover), "yes", "no")
    return pd.DataFrame({"cover": cover, "luck": random.random(n_rows).round(2), "failed": failed})


FIRMS = firms()
ROWS = [{"cover": cover, "luck": 0.5} for cover in (-np.inf, -3.0, 3.0, np.inf)]
CLASSES = ["yes", "no", "no", "yes"]


@pytest.mark.parametrize(
    ("method", "options"),
    [
        *((method, {}) for method in NAMES if method != "logistic"),  # a line cannot rise both ways
        *(("nb", {"binning": binning}) for binning in ("mdl", "chimerge", "1r", "equal-width")),
        *(("nb", {"density": density}) for density in ("gaussian", "kernel", "weka")),
        ("nb", {"cuts": {"cover": [-1e9, 1e9]}}),
    ],
    ids=str,
)
def test_a_saved_model_scores_infinity_as_it_learnt_it(method, options, tmp_path):
    bw.fit(FIRMS, "failed", method, **options).save(tmp_path / "m.json")
    model = bw.load(tmp_path / "m.json")
    assert model.predict(ROWS).tolist() == CLASSES
    # Unsupervised bins may put a tenth of the finite values with each infinity.
    assert (model.predict(FIRMS) == FIRMS["failed"]).mean() > 0.85
    assert str(model) and str(model.explain(ROWS))


def test_its_counts_are_those_of_a_huge_number():
    cuts = {"cover": [-5, 0, 5, 1e6], "luck": [0.5]}
    huge = FIRMS.replace({np.inf: 1e300, -np.inf: -1e300})
    one, other = (bw.fit(rows, "failed", "nb", cuts=cuts) for rows in (FIRMS, huge))
    assert_array_equal(one.predict_proba(FIRMS), other.predict_proba(huge))
    assert_array_equal(
        one.update(FIRMS).predict_proba(ROWS), other.update(huge).predict_proba(ROWS)
    )


def test_text_and_batches(tmp_path):
    (path := tmp_path / "a.csv").write_text(FIRMS.to_csv(index=False).replace("-inf", "-Infinity"))
    expected = str(bw.fit(FIRMS, "failed", "nb"))
    assert str(bw.fit(path, "failed", "nb")) == str(bw.fit(path, "failed", "nb", memory=1))
    assert str(bw.fit(path, "failed", "nb")) == expected


def test_evaluating_validating_and_describing_agree():
    model = bw.fit(FIRMS, "failed", "cart")
    assert bw.evaluate(FIRMS, "failed", "cart").accuracy > 0.9
    assert not bw.validate(model, FIRMS.sample(300, random_state=0)).problems
    assert str(model.report())
    cover = bw.describe(FIRMS, "failed").to_dict()["columns"][0]
    assert cover["missing_share"] == pytest.approx(FIRMS["cover"].isna().mean())


@pytest.mark.parametrize("values", [[np.inf], [-np.inf, np.inf], [2.0, np.inf], [-np.inf, 0.0]])
@pytest.mark.parametrize("method", ["nb", "c45", "cart", "refined-nb", "card"])
@pytest.mark.filterwarnings("ignore::bayeswood.BayeswoodWarning")
def test_a_column_of_little_else(method, values, tmp_path):
    rows = {"x": values * 60, "y": [*"ab"[: len(values)]] * 60}
    bw.fit(rows, "y", method).save(tmp_path / "m.json")
    assert bw.load(tmp_path / "m.json").predict(rows).tolist() == rows["y"]


def test_networks():
    net = network.fit(FIRMS.dropna(), [("cover", "failed")], bins=10)
    assert net.predict(ROWS, "failed").tolist() == CLASSES
    assert net.query("failed", {"cover": np.inf})["yes"] > 0.9


def test_no_curve_takes_it():
    finite = FIRMS[~np.isinf(FIRMS["cover"])].assign(failed=lambda rows: rows["luck"] > 0.5)
    model = bw.fit(finite.drop(columns="luck"), "failed", "nb", density="gaussian")
    with pytest.raises(bw.BayeswoodError, match="'cover' has an infinite value"):
        model.update([{"cover": np.inf, "failed": True}])
    with pytest.raises(bw.BayeswoodError, match="'cover' has an infinite value"):
        network.learn(FIRMS, gaussian=True, ignore="failed")


@pytest.mark.parametrize("target", [*PROGRAMS, *DATABASES, *FORMATS])
def test_exports(target, request):
    jobs = [(bw.fit(FIRMS, "failed", method), ROWS) for method in ("nb", "c45", "card")]
    for (model, _), found in zip(jobs, run_jobs(target, jobs, request), strict=True):
        assert_allclose([each[1:3] for each in found], model.predict_proba(ROWS), atol=1e-9)
