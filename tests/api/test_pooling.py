"""update and merge equal one fit on all the rows."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from support import EXAMPLES, fit_suited, run

import bayeswood as bw
from bayeswood.methods import NAMES, learner_of

pytestmark = pytest.mark.filterwarnings("ignore:Every row has the class")

WINE = pd.read_csv(EXAMPLES / "wine.csv").iloc[:, -5:]  # sorted by class
WINE["cask"] = [f"cask {row // 30}" for row in range(len(WINE))][::-1]
WINE["w"] = np.linspace(1, 9, len(WINE))
WINE["hue"] = WINE["hue"].mask(WINE.index % 9 == 4)
CUTS = bw.fit(WINE, "class", "nb", ignore="w").cuts


def assert_same_model(model, expected):
    assert model.classes == expected.classes
    assert model.to_dict()["n_rows"] == expected.to_dict()["n_rows"]
    assert_allclose(model.predict_proba(WINE), expected.predict_proba(WINE), atol=1e-10)


@given(
    ends=st.sets(st.integers(5, len(WINE) - 1), min_size=1, max_size=3),
    options=st.sampled_from(
        [
            {"method": "nb", "cuts": CUTS, "ignore": "w"},
            {"method": "nb", "cuts": CUTS, "weight": "w", "prior": "uniform"},
            {"method": "nb", "cuts": CUTS, "survey_weight": "w"},
            {"method": "nb", "density": "gaussian", "survey_weight": "w"},
            {"method": "aode", "cuts": CUTS, "ignore": "w"},
        ]
    ),
)
def test_any_split_with_late_levels_and_classes(ends, options):
    first, *rest = (WINE.iloc[rows] for rows in np.split(np.arange(len(WINE)), sorted(ends)))
    whole, updated = bw.fit(WINE, "class", **options), bw.fit(first, "class", **options)
    assert_same_model(bw.merge(updated, *(bw.fit(part, like=updated) for part in rest)), whole)
    for part in rest:
        updated = updated.update(part)
    assert_same_model(updated, whole)


@pytest.mark.parametrize("method", NAMES)
def test_a_method_pools_or_says_that_it_cannot(method):
    whole = fit_suited(WINE, "class", method, ignore="w")
    if learner_of(method).is_made_of_counts:
        sites = [bw.fit(part, like=whole) for part in (WINE[:70], WINE[70:])]
        assert_same_model(bw.merge(sites), whole)
    else:
        assert method not in ("nb", "nb-c45", "tan", "aode", "kdb", "network")
        with pytest.raises(bw.BayeswoodError, match=f"A {method} model is not made of counts"):
            whole.update(WINE)


@pytest.mark.parametrize(
    ("change", "difference"),
    [
        ({"cuts": CUTS | {"hue": [1]}}, "the cuts of 'hue' differ"),
        ({"alpha": 2}, "alpha is 1.0 in one and 2.0 in the other"),
        ({"ignore": ["w", "cask"]}, "only one of them uses 'cask'"),
        ({"method": "tan"}, "one is nb and the other tan"),
        ({"target": "cask", "nominal": "class"}, "targets are 'class' and 'cask'"),
        ({"survey_weight": "w"}, "only one of them has survey weights"),
    ],
)
def test_the_difference_is_named(change, difference):
    options = {"target": "class", "method": "nb", "cuts": CUTS, "ignore": "w"}
    with pytest.raises(bw.BayeswoodError, match=difference):
        bw.merge(bw.fit(WINE, **options), bw.fit(WINE, **options | change))


def test_different_structures_are_refused():
    one, other = (
        bw.fit(rows, "class", "tan", cuts=CUTS, ignore="w") for rows in (WINE, WINE[55:65])
    )
    with pytest.raises(bw.BayeswoodError, match="their tables or densities over"):
        bw.merge(one, other)


def test_what_the_earlier_model_settles_cannot_be_given():
    model = bw.fit(WINE, "class", "nb", weight="w")
    with pytest.raises(bw.BayeswoodError, match="settles 'bins'"):
        bw.fit(WINE, like=model, bins=3)
    with pytest.raises(bw.BayeswoodError, match="no weight column 'w'"):
        model.update(WINE.drop(columns="w"))


def test_files_at_two_sites_on_the_command_line(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = WINE.drop(columns="w")
    rows[:100].to_csv("a.csv", index=False)
    shouted = rows[100:].assign(cask=rows["cask"].replace("cask 2", "CASK 2"))
    shouted.to_csv("b.csv", index=False, sep=";", decimal=",")
    run("fit", "a.csv", "-t", "class", "-m", "nb", "-o", "a.json")
    run("fit", "b.csv", "--like", "a.json", "-o", "b.json")
    run("merge", "a.json", "b.json", "-o", "merged.json")
    assert "3 in 'class'" in run("update", "a.json", "b.csv", "-o", "updated.json").stderr
    whole = bw.fit(rows, "class", "nb", cuts=bw.load("a.json").cuts)
    assert_same_model(bw.load("merged.json"), whole)
    assert_same_model(bw.load("updated.json"), whole)


def months(first, later):
    """A month in which `fee` has one value, and one in which it has many and tells the class."""
    rng = np.random.default_rng(0)
    draws = rng.integers(0, 40, 300)
    left = np.where(draws + rng.normal(0, 5, 300) > 20, "yes", "no")
    rows = pd.DataFrame({"zone": rng.choice(["n", "s"], 300), "left": left})
    return rows[:100].assign(fee=first), rows[100:].assign(fee=later(draws[100:]))


@pytest.mark.parametrize(
    ("first", "later"),
    [
        (0, lambda draws: draws),
        (7.5, lambda draws: draws / 2),
        (0, lambda draws: draws * 0 + 25),
        (np.nan, lambda draws: draws),
        (None, lambda draws: draws + 0.5),
        (np.nan, lambda draws: np.where(draws > 20, "high", "low")),
    ],
)
@pytest.mark.parametrize(
    ("method", "options", "in_files"),
    [("nb", {}, True), ("nb", {"binning": "mdl"}, False), ("aode", {"bins": 4}, False)],
)
def test_a_column_that_began_constant_is_learnt(first, later, method, options, in_files, tmp_path):
    january, february = months(first, later)
    both = pd.concat([each.astype({"fee": object}) for each in (january, february)])
    both = both.reset_index(drop=True).infer_objects()
    both["fee"] = both["fee"].map(lambda fee: np.nan if fee is None else fee)
    whole = bw.fit(both, "left", method, **options)
    if in_files:
        january.to_csv(january := tmp_path / "january.csv", index=False)
        february.to_csv(february := tmp_path / "february.csv", index=False)
    bw.fit(january, "left", method, **options).save(tmp_path / "model.json")
    model = bw.load(tmp_path / "model.json")
    for pooled in (model.update(february), bw.merge(bw.fit(february, like=model), model)):
        assert pooled.cuts == whole.cuts
        assert_allclose(pooled.predict_proba(both), whole.predict_proba(both))
        pooled.save(tmp_path / "both.json")
        assert not bw.validate(bw.load(tmp_path / "both.json"), both).problems


def test_special_codes_and_survey_weights_beside_a_constant():
    january, february = months(np.where(np.arange(100) % 4, 0, -9), lambda draws: draws)
    weighed = [rows.assign(w=np.linspace(1, 2, len(rows))) for rows in (january, february)]
    options = {"special": {"fee": -9}, "survey_weight": "w"}
    pooled = bw.fit(weighed[0], "left", "nb", **options).update(weighed[1])
    whole = bw.fit(both := pd.concat(weighed), "left", "nb", cuts=pooled.cuts, **options)
    assert len(pooled.cuts["fee"]) > 5
    assert_allclose(pooled.predict_proba(both), whole.predict_proba(both))


def test_one_bin_that_was_asked_for_stays():
    january, february = months(0, lambda draws: draws)
    for options in ({"cuts": {"fee": []}}, {"bins": 1}):
        assert not bw.fit(january, "left", "nb", **options).update(february).cuts["fee"]


def test_sites_that_cut_a_former_constant_differently_keep_the_cuts_that_they_share():
    january, february = months(0, lambda draws: draws)
    sites = [
        bw.fit(rows, "left", "nb", cuts={"fee": cuts})
        for rows, cuts in [(february[:100], [10, 20]), (february[100:], [20, 30])]
    ]
    with pytest.warns(bw.BayeswoodWarning, match="only the cuts that they share"):
        pooled = bw.merge(bw.fit(january, "left", "nb"), *sites)
    whole = bw.fit(pd.concat([january, february]), "left", "nb", cuts={"fee": [20]})
    assert_allclose(pooled.predict_proba(february), whole.predict_proba(february))


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_a_table_with_no_rows_adds_nothing(suffix, tmp_path):
    model, same, none = (tmp_path / name for name in ("a.json", "b.json", f"none{suffix}"))
    bw.fit(WINE, "class", "nb", weight="w").save(model)
    getattr(WINE[:0], f"to_{suffix[1:]}")(none, index=False)
    assert "nothing was added" in run("update", model, none, "-o", same).stderr
    assert same.read_bytes() == model.read_bytes()
    for lacking in ("hue", "class", "w"):
        with pytest.raises(bw.BayeswoodError, match=f"'{lacking}'"):
            bw.load(model).update(WINE[:0].drop(columns=lacking))
