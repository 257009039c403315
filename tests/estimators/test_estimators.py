import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import AdaBoostClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks
from support import EXAMPLES

import bayeswood as bw
from bayeswood.base.work import thread_count
from bayeswood.estimators import (
    BayeswoodClassifier,
    C45Classifier,
    CardClassifier,
    Discretizer,
    NaiveBayesClassifier,
    NBC45Classifier,
    RefinedNBClassifier,
    TreeSelector,
)

CLASSIFIERS = {
    "refined-nb": RefinedNBClassifier(),
    "card": CardClassifier(),
    "nb": NaiveBayesClassifier(),
    "nb-c45": NBC45Classifier(),
    "c45": C45Classifier(),
    "tan": BayeswoodClassifier("tan"),
}
TRANSFORMERS = [Discretizer(), TreeSelector()]
ALL = [*CLASSIFIERS.values(), *TRANSFORMERS]

pytestmark = [
    pytest.mark.filterwarnings("ignore::bayeswood.BayeswoodWarning"),
    pytest.mark.filterwarnings("ignore:No features were selected"),
    pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names"),
]


@pytest.fixture
def wine():
    X = pd.read_csv(EXAMPLES / "wine.csv")
    y = X.pop("class")
    X["shade"] = np.where(X.pop("hue") > 1, "light", "dark")
    return X.mask(np.random.default_rng(0).random(X.shape) < 0.05), y


@pytest.mark.parametrize("estimator", ALL, ids=repr)
def test_scikit_learns_checks(estimator):
    results = estimator_checks.check_estimator(estimator, on_fail=None, on_skip=None)
    assert not {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    estimator_checks.check_dataframe_column_names_consistency(repr(estimator), estimator)


@pytest.mark.parametrize("transformer", TRANSFORMERS, ids=repr)
@pytest.mark.parametrize(
    "check",
    [
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
        "check_set_output_transform",
        "check_set_output_transform_pandas",
        "check_global_output_transform_pandas",
        "check_set_output_transform_polars",
    ],
)
def test_the_checks_that_check_estimator_leaves_out(transformer, check):
    assert getattr(estimator_checks, check)(repr(transformer), transformer) is None


@pytest.mark.parametrize("method", CLASSIFIERS)
def test_a_frame_with_text_and_gaps_gives_the_librarys_model(method, wine):
    X, y = wine
    expected = bw.fit(X.assign(y=y), "y", method).predict_proba(X)
    for rows in (X, pl.from_pandas(X), X.to_numpy()):
        fitted = pickle.loads(pickle.dumps(CLASSIFIERS[method].fit(rows, y)))
        assert_allclose(fitted.predict_proba(rows), expected, atol=1e-12)


def test_classes_are_sorted_whatever_the_declared_order(wine):
    X, y = wine
    declared = pd.Series(pd.Categorical(y.map({1: "z", 2: "a", 3: "m"}), categories=list("zma")))
    fitted = NaiveBayesClassifier().fit(X, declared)
    assert fitted.classes_.tolist() == fitted.model_.classes == ["a", "m", "z"]
    assert fitted.score(X, declared) > 0.9


def test_integer_categories_stay_categories():
    X = pd.DataFrame({"region": pd.Categorical([1, 2, 3] * 4), "rooms": [1, 2, 3] * 4})
    assert list(NaiveBayesClassifier().fit(X, [0, 1, 0] * 4).model_.cuts) == ["rooms"]
    assert NaiveBayesClassifier(nominal=["rooms"]).fit(X, [0, 1, 0] * 4).model_.cuts == {}


def test_partial_fit_equals_one_fit_with_the_same_cuts(wine):
    X, y = wine
    whole = NaiveBayesClassifier().fit(X, y)
    batched = NaiveBayesClassifier(cuts=whole.model_.cuts)
    for start in range(0, len(X), 40):  # sorted by class, so the first batch has only one
        batched.partial_fit(X[start : start + 40], y[start : start + 40], classes=[1, 2, 3])
    assert_allclose(batched.predict_proba(X), whole.predict_proba(X), atol=1e-12)
    assert not hasattr(C45Classifier(), "partial_fit")


def test_selector_then_naive_bayes_is_nb_c45(wine):
    X, y = wine
    pipeline = make_pipeline(TreeSelector(), NaiveBayesClassifier()).fit(X, y)
    assert_allclose(pipeline.predict_proba(X), NBC45Classifier().fit(X, y).predict_proba(X))


def test_discretizer_numbers_the_librarys_bins(wine):
    X, y = wine
    cuts = bw.fit(X.assign(y=y), "y", "nb", binning="mdl").cuts
    discretizer = Discretizer(binning="mdl").set_output(transform="pandas").fit(X, y)
    binned = discretizer.transform(X)
    assert (
        discretizer.cuts_ == cuts
        and binned["shade"].dropna().tolist() == X["shade"].dropna().tolist()
    )
    assert_array_equal(
        binned["ash"].astype(float), pd.cut(X["ash"], [-np.inf, *cuts["ash"], np.inf], labels=False)
    )


def test_in_a_search_a_calibration_and_a_pipeline(wine):
    X, y = wine
    search = GridSearchCV(C45Classifier(), {"max_depth": np.array([1, 4])}, cv=3).fit(X, y)
    assert search.best_params_ == {"max_depth": 4}
    any_method = GridSearchCV(BayeswoodClassifier(), {"method": ["nb", "aode"]}, cv=3).fit(X, y)
    assert any_method.best_score_ > 0.85
    assert CalibratedClassifierCV(NaiveBayesClassifier(), cv=3).fit(X, y).score(X, y) > 0.9
    numbers = X.drop(columns="shade").fillna(0)
    pipeline = make_pipeline(TreeSelector(), Discretizer(bins=4), LogisticRegression())
    assert pipeline.fit(numbers, y).score(numbers, y) > 0.8


def test_weights_that_add_up_to_one_are_shares(wine):
    X, y = wine
    for estimator in (C45Classifier(), NaiveBayesClassifier()):
        expected = estimator.fit(X[1:], y[1:]).predict_proba(X)
        for kind in (np.float64, np.float32):
            shares = np.array([0, *[1 / 177] * 177], kind)
            assert_array_equal(estimator.fit(X, y, shares).predict_proba(X), expected)
    numbers = X.drop(columns="shade").fillna(0)
    boosted = AdaBoostClassifier(C45Classifier(max_depth=2), n_estimators=5).fit(numbers, y)
    assert boosted.score(numbers, y) > 0.95


def test_warnings_name_what_an_estimator_has(wine):
    X, y = wine
    with pytest.warns(bw.BayeswoodWarning, match=r"as sample_weight / sample_weight\.sum"):
        C45Classifier(min_leaf=50).fit(X, y, np.full(len(X), 0.3))
    with pytest.warns(bw.BayeswoodWarning, match=r"X\.drop\(columns='leak'\)"):
        C45Classifier().fit(X.assign(leak=y.map({1: "a", 2: "b", 3: "c"})), y)


def test_seeds_and_jobs_are_read_as_scikit_learn_reads_them(wine):
    for seed in (np.int32(3), np.uint8(3), np.int64(2**31 + 3)):
        assert C45Classifier(random_state=seed).fit(*wine).model_._fitted.seed == 3
    C45Classifier(random_state=np.random.default_rng(0), n_jobs=np.int32(1)).fit(*wine)
    threads = [C45Classifier(n_jobs=n)._threads() for n in (-1, -2, -999)]
    assert threads == [thread_count(), max(thread_count() - 1, 1), 1]


def test_discretizer_keeps_each_columns_type():
    X = pd.DataFrame({"x": [1.0, 2.0, 3.0, 4.0], "text": [*"abab"], "flag": [True, False] * 2})
    X = X.assign(code=pd.Categorical([7, 8, 7, 8])).set_axis([9, 7, 5, 3])
    binned = Discretizer(bins=2).set_output(transform="pandas").fit_transform(X)
    pd.testing.assert_frame_equal(binned, X.assign(x=[0.0, 0.0, 1.0, 1.0]))
    X = X.drop(columns="code")
    binned = Discretizer(bins=2).set_output(transform="polars").fit_transform(pl.from_pandas(X))
    assert binned.dtypes == [pl.Float64, pl.String, pl.Boolean]
    assert Discretizer(nominal=["x1"]).fit_transform([[1.5, 7], [2.5, 8]]).dtype == np.float64
