"""Rows that share an id are worth fewer cases than they are rows."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest, norm

import bayeswood as bw
from bayeswood.validation import design_effects

INTERVALS = ("accuracy_interval", "gini_interval", "ks_interval", "mean_roc_auc_interval")


def visits(n_people, seed, most=9, shift=0.0):
    """Each person comes 1 to `most` times, and mostly has the same class."""
    rng = np.random.default_rng(seed)
    who = rng.permutation(np.repeat(np.arange(n_people), rng.integers(1, most + 1, n_people)))
    level, luck = rng.normal(size=(2, n_people))[:, who]
    noise = rng.normal(size=(3, len(who)))
    return pd.DataFrame(
        {
            "who": [f"p{each}" for each in who],
            "x": level + 0.3 * noise[0] + shift,
            "z": noise[1],
            "town": rng.choice([*"abcdef"], n_people)[who],
            "y": np.where(level + luck + 0.3 * noise[2] > 0.5, "bad", "good"),
        }
    )


def intervals(result):
    return np.array([getattr(result, name) for name in INTERVALS])


@pytest.fixture(scope="module")
def fitted():
    return bw.fit(visits(150, 0), "y", "nb", density="gaussian", id="who")


def test_accuracy_and_area_have_their_variances_by_person(fitted):
    rows = visits(200, 1)
    found, n = bw.validate(fitted, rows), 200
    scores = np.asarray(fitted.predict_proba(rows))[:, fitted.classes.index("bad")]
    is_bad, who = (rows["y"] == "bad").to_numpy(), rows["who"].to_numpy()
    right = pd.Series((scores > 0.5) == is_bad)
    # Cochran's variance of a ratio, as a number of cases for Wilson's interval.
    variance = ((right - right.mean()).groupby(who).sum() ** 2).sum() / len(rows) ** 2 * n / (n - 1)
    size = round(right.var(ddof=0) / variance)
    wilson = binomtest(round(size * right.mean()), size).proportion_ci(method="wilson")
    assert found.accuracy_interval == pytest.approx(wilson, abs=0.002)  # whole cases
    # Obuchowski (1997), from every pair of rows.
    wins = scores[is_bad][:, None] > scores[~is_bad]
    area, parts = wins.mean(), np.zeros(len(rows))
    parts[is_bad] = (wins.mean(axis=1) - area) / is_bad.sum()
    parts[~is_bad] = (wins.mean(axis=0) - area) / (~is_bad).sum()
    error = np.sqrt((pd.Series(parts).groupby(who).sum() ** 2).sum() * n / (n - 1))
    ends = np.log(area / (1 - area)) + norm.ppf([0.025, 0.975]) * error / (area * (1 - area))
    assert found.gini_interval == pytest.approx(2 / (1 + np.exp(-ends)) - 1, abs=0.001)
    assert "rows that share 'who'" in str(found)


@pytest.mark.parametrize("weighing", [{}, {"survey_weight": "w"}])
def test_copies_of_a_person_add_nothing(fitted, weighing):
    once = visits(900, 2, most=1).assign(w=np.arange(900) % 3 + 1)
    alone, copied = (
        bw.validate(fitted, rows, by="town", **weighing) for rows in (once, pd.concat([once] * 6))
    )
    # The corrections for few cases differ a little.
    assert intervals(copied) == pytest.approx(intervals(alone), abs=0.001)
    for town, group in alone.groups.items():
        assert intervals(copied.groups[town]) == pytest.approx(intervals(group), abs=0.005)


def test_an_id_that_never_repeats_changes_nothing(fitted):
    rows = visits(300, 3, most=1)
    rows.loc[:50, "who"] = None
    plain = bw.validate(fitted, rows.drop(columns="who"))
    assert bw.validate(fitted, rows).to_dict() == plain.to_dict()


def test_a_month_in_which_each_comes_once_is_not_widened(fitted):
    rows = pd.concat([visits(200, month, most=1).assign(month=month) for month in (1, 2)])
    found, plain = (bw.validate(fitted, r, by="month") for r in (rows, rows.drop(columns="who")))
    assert intervals(found.groups[2]) == pytest.approx(intervals(plain.groups[2]))


def test_batches_and_samples_give_the_same_intervals(fitted, tmp_path, monkeypatch):
    (rows := visits(4000, 4)).to_csv(path := tmp_path / "visits.csv", index=False)
    whole = intervals(bw.validate(fitted, rows))
    assert intervals(bw.validate(fitted, path, memory="100KB")) == pytest.approx(whole)
    monkeypatch.setattr(design_effects, "MOST_EXACT_ROWS", len(rows) // 4)
    assert np.diff(intervals(bw.validate(fitted, rows))) == pytest.approx(np.diff(whole), rel=0.1)


def test_other_people_are_not_drift_but_a_shift_is(fitted):
    batches = [visits(60, seed, most=20) for seed in range(10, 20)]
    assert sum(bool(bw.validate(fitted, b.drop(columns="who")).problems) for b in batches) >= 8
    assert not any(bw.validate(fitted, batch).problems for batch in batches)
    moved = visits(150, 5, shift=1.2).drop(columns="y")
    found = bw.validate(fitted, moved)
    assert any("'x'" in problem for problem in found.problems)
    assert found.psi == pytest.approx(bw.validate(fitted, moved.drop(columns="who")).psi)
