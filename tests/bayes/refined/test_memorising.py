"""What the default model and the card must not learn: copies of rows, identifiers and free text."""

import numpy as np
import pandas as pd
import pytest
from bayes.refined.test_refined import additive, drawn, regret
from numpy.testing import assert_allclose
from sklearn.naive_bayes import GaussianNB
from support import shared

import bayeswood as bw

both = pytest.mark.parametrize("method", ["refined-nb", "card"])
pytestmark = pytest.mark.filterwarnings("ignore::bayeswood.BayeswoodWarning")
ROWS = drawn(additive, 300)


@both
def test_the_seedlings_twice_give_what_they_give_once(method):
    once, twice, fresh = (shared(f"awkward/01-{name}.csv") for name in ("once", "twice", "fresh"))
    losses = [bw.evaluate(rows, "sprouted", method, test=fresh).log_loss for rows in (once, twice)]
    assert losses[1] == pytest.approx(losses[0], abs=1e-6) and losses[0] < 0.62


@both
def test_uneven_copies_are_not_memorised_and_equal_their_weights(method):
    rows = ROWS.assign(n=np.random.default_rng(0).integers(1, 12, len(ROWS)))
    copies = rows.loc[rows.index.repeat(rows["n"])].drop(columns="n").sample(frac=1, random_state=0)
    model = bw.fit(copies, "y", method)
    assert regret(model, additive) < regret(bw.fit(ROWS, "y", method), additive) + 0.03
    weighted = bw.fit(rows, "y", method, weight="n")
    assert_allclose(model.predict_proba(ROWS), weighted.predict_proba(ROWS), atol=1e-5)


def test_copies_that_differ_only_in_an_identifier_are_copies():
    copies = pd.concat([ROWS] * 3).assign(ticket=[f"t{n}" for n in range(900)])
    expected = bw.fit(ROWS, "y").predict_proba(ROWS)
    assert_allclose(bw.fit(copies, "y").predict_proba(ROWS), expected, atol=1e-5)


def test_rows_that_repeat_by_chance_keep_their_weight():
    rng = np.random.default_rng(0)
    codes = rng.integers(0, 3, (20_000, 4))
    true = 1 / (1 + np.exp(-0.3 * (codes[:, 0] == codes[:, 1]) - 0.2 * codes[:, 2]))
    rows = pd.DataFrame(codes.astype(str), columns=list("abcd")).map("v{}".format)
    model = bw.fit(rows.assign(y=rng.random(20_000) < true), "y")
    assert np.abs(model.predict_proba(rows)[:, 1] - true).mean() < 0.015


@both
@pytest.mark.parametrize(
    "values",
    [
        np.arange(300),
        [f"C-{n}" for n in range(300)],
        [f"printer on floor {n // 3} will not start" for n in range(300)],
    ],
    ids=["row numbers", "codes", "free text"],
)
@pytest.mark.parametrize("times", [1, 2])
def test_a_column_that_names_the_rows_stays_out(method, values, times):
    rows = pd.concat([ROWS.sort_values("y").assign(subject=values)] * times)
    model = bw.fit(rows, "y", method)
    assert "subject" not in model.attributes and "x0" in model.attributes


def test_such_a_column_is_learnt_from_if_its_type_is_given():
    rows = ROWS.sort_values("y").assign(day=np.arange(300))
    assert "day" in bw.fit(rows, "y", numeric="day").attributes


def test_many_weak_columns_enter_together():
    rng = np.random.default_rng(0)
    labels = rng.integers(0, 2, 3000)
    means = 0.07 * rng.choice([-1, 1], 300)
    values = rng.normal(size=(3000, 300)) + means * (2 * labels[:, None] - 1)
    rows = pd.DataFrame(values).add_prefix("x").assign(y=labels)
    peer = GaussianNB().fit(values[:1000], labels[:1000]).score(values[1000:], labels[1000:])
    ours = (bw.fit(rows[:1000], "y").predict(rows[1000:]) == labels[1000:]).mean()
    assert ours > peer - 0.02  # two standard errors
