"""The profile, the stability index, and what is said of drift."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace
from numpy.testing import assert_allclose
from support import run

import bayeswood as bw
from bayeswood.models.saving import file, profile

pytestmark = pytest.mark.filterwarnings("ignore:Values not seen in training")

BROKEN = {
    "'income' has gone blank.* 100%": lambda f: f.assign(income=np.nan),
    "'home' has gone blank": lambda f: f.assign(home=None),
    "'income' has moved out of range: 100% of the rows are above": lambda f: f.assign(
        income=f["income"] * 1000
    ),
    "'income' has moved out of range.* below": lambda f: f.assign(income=f["income"] / 1000),
    "'ratio' has shifted": lambda f: f.assign(ratio=0.5),
    "'home' has new levels in 100%.*'own!'": lambda f: f.assign(home=f["home"] + "!"),
}


def psi(then, now):
    p, q = (each.value_counts(normalize=True, dropna=False) for each in (then, now))
    return ((q - p) * np.log(q / p)).sum()


def by_deciles(then, now, kept):
    """At the cuts of the profile, which are within a hundredth of the rows of the deciles."""
    cuts, known = kept["cuts"], then[~np.isnan(then)]
    shares = [(known <= cut).mean() for cut in cuts]
    assert_allclose(shares, np.arange(1, 10) / 10, atol=0.01 + 1 / len(known))
    return psi(*(pd.Series(pd.cut(each, [-np.inf, *cuts, np.inf])) for each in (then, now)))


def profile_of(model):
    return json.loads(file.dumps(model._fitted))["model"]["profile"]


@pytest.fixture(scope="module")
def saved(model, later, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    model.save(folder / "model.json")
    file.save(replace(model._fitted, profile=None), folder / "old.json")
    later.to_csv(folder / "later.csv", index=False)
    later.assign(income=later["income"] * 1000).to_csv(folder / "broken.csv", index=False)
    return folder


def test_the_indexes_by_hand(earlier, later):
    then, now = (
        f.assign(ratio=f["ratio"].mask(f.index % k == 0)) for f, k in [(earlier, 9), (later, 7)]
    )
    now["income"] *= 1.3
    model = bw.fit(then, "y", "nb", density="gaussian")
    found = bw.validate(model, now)
    kept = profile_of(model)
    expected = {n: by_deciles(then[n], now[n], kept["attributes"][n]) for n in ("income", "ratio")}
    assert found.psi == pytest.approx(expected | {"home": psi(then["home"], now["home"])})
    assert found.score_psi == pytest.approx(
        by_deciles(*(model.predict_proba(f)[:, 1] for f in (then, now)), kept["score"])
    )
    assert found.problems[0].startswith("'income' has shifted (stability index 0.2")
    assert bw.validate(model, then).psi == dict.fromkeys(model.attributes, 0)


def test_a_value_that_is_very_common_hides_no_change():
    rows = pd.DataFrame({"x": [*range(30), *[50] * 970], "y": ["a", "b"] * 500})
    model = bw.fit(rows, "y", "nb", density="gaussian")
    assert "'x' has shifted" in bw.validate(model, rows[:70]).problems[0]


def test_a_code_that_has_gone_is_named():
    rows = pd.DataFrame({"x": [*range(900), *[-9] * 100], "y": ["a", "b"] * 500})
    model = bw.fit(rows, "y", "nb", special={"x": [-9]})
    said = bw.validate(model, rows[:900]).problems[0]
    assert "'special code -9' has 0% of the rows, against 10% before" in said


@pytest.mark.parametrize("said", BROKEN)
def test_a_broken_feed_is_named(said, model, later):
    rows = BROKEN[said](later)
    assert re.match(said, bw.validate(model, rows).problems[0])
    with pytest.raises(bw.BayeswoodError, match=said):
        model.predict_table(rows[:40], fail_on_drift=True)
    if "new levels" not in said:  # which have a warning of their own
        for predict in (model.predict, model.predict_proba, model.decide, model.predict_table):
            with pytest.warns(bw.BayeswoodWarning, match=said):
                predict(rows)
    model.predict_table(rows[:8], fail_on_drift=True)  # any warning would be an error
    assert bw.validate(model, rows[:8]).problems == []


def test_prediction_lets_a_mild_shift_and_one_segment_pass(model, later):
    for rows in (later.assign(income=later["income"] * 1.4), later[later["home"] == "other"]):
        model.predict_table(rows, fail_on_drift=True)
        assert bw.validate(model, rows).problems


def test_prediction_sees_every_part_of_a_large_file(model, loans, tmp_path, monkeypatch):
    monkeypatch.setattr("bayeswood.datasets.inputs.BATCH_CELLS", 9000)
    rows = loans(9000, 4)
    rows.assign(income=rows["income"].where(rows.index < 3600)).to_parquet(
        path := tmp_path / "a.parquet"
    )
    for memory in ("1GB", 1):
        with pytest.warns(bw.BayeswoodWarning, match="missing in 60% of the rows"):
            model.predict(path, memory=memory)


def test_stable_batches_raise_no_alarm(loans):
    """A column of many rare levels is the hard case. benchmarks/validation.py has more."""

    def rows(n_rows, seed):
        branch = np.random.default_rng(seed).integers(150, size=n_rows).astype(str)
        return loans(n_rows, seed).assign(branch=np.char.add("b", branch))

    raised = []
    for seed in range(10):
        model = bw.fit(rows(400, seed), "y", "nb")
        for k, size in enumerate([200, 200, 200, 200, 1000, 5000]):
            raised += bw.validate(model, rows(size, (seed, k, 1))).problems[:1]
    assert len(raised) < 0.05 * 60, raised


def test_an_overfitted_model_is_not_drift():
    def rows(n_rows, seed):
        return pd.DataFrame(np.random.default_rng(seed).choice(list("abcdefgh"), (n_rows, 7)))

    def named(frame):
        return frame.rename(columns=str).assign(y=frame[6] < "d").drop(columns="6")

    found = bw.validate(bw.fit(named(rows(300, 0)), "y", "kdb"), named(rows(2000, 1)))
    assert found.score_psi > 0.5 and found.problems == []
    assert "no attribute has" in str(found) and "no attribute has" in found.report().html


def test_a_shift_in_the_score_is_named_beside_its_cause(model, later):
    problems = bw.validate(model, later.assign(ratio=later["ratio"] * 1.4)).problems
    assert [text.split(" has ")[0] for text in problems][-2:] == ["'ratio'", "The score"]


def test_an_older_model_takes_a_reference(saved, earlier, later, model):
    with pytest.warns(bw.BayeswoodWarning, match="keeps no profile.*reference="):
        found = bw.validate(saved / "old.json", later)
    assert (found.psi, found.score_psi, found.problems) == ({}, None, []) and found.gini > 0
    found = bw.validate(saved / "old.json", later, reference=earlier.drop(columns="y"))
    assert found.to_dict() == bw.validate(model, later).to_dict()
    assert bw.validate(model, saved / "broken.csv", reference=saved / "broken.csv").problems == []
    for command in ("validate", "predict"):
        result = run(command, saved / "old.json", saved / "later.csv", "--fail-on-drift")
        assert result.exit_code not in (0, 3) and "nothing to compare with" in result.stderr


@pytest.mark.filterwarnings("ignore:Cuts and structure")
def test_the_profile_is_the_same_wherever_the_rows_live(loans, tmp_path, monkeypatch):
    loans(4000, 5).to_parquet(path := tmp_path / "rows.parquet")
    options = {"ignore": "region", "survey_weight": "w", "density": "gaussian"}
    for size in (500, 2000, 20_000):  # within the sample in memory, beyond it, and every row
        monkeypatch.setattr(profile, "_MOST_ROWS", size)
        held, spilled = (
            profile_of(bw.fit(path, "y", "nb", memory=memory, **options)) for memory in ("1GB", 1)
        )
        assert list(held["attributes"]) == ["income", "ratio", "home"]
        for name, own in held["attributes"].items():
            other = spilled["attributes"][name]
            assert_allclose(own.pop("weights"), other.pop("weights"))
            assert own == other


def test_an_update_adds_to_the_profile(model, earlier, later):
    more = later.assign(home=later["home"].replace("own", "boat"), income=later["income"] * 3)
    both, updated = pd.concat([earlier, more]), model.update(more)
    found = bw.validate(updated, both)
    assert_allclose(list(found.psi.values()), 0, atol=1e-12)
    assert found.problems == [] and "(score) (approximate)" in str(found)
    assert (both["income"].min(), both["income"].max()) == (3135, 431_244)
    assert updated._fitted.profile.span("income") == (3000, 440_000)
    assert updated._fitted.profile.n_cases == pytest.approx(len(both))
    apart = bw.merge(model, bw.fit(more[list(earlier)], "y", "nb", density="gaussian"))
    assert max(bw.validate(apart, both).psi.values()) < 0.05
    assert bw.merge(model, bw.Model(replace(model._fitted, profile=None)))._fitted.profile is None


def test_a_scheduled_job(saved, tmp_path):
    model, out = saved / "model.json", tmp_path / "out.csv"
    for more in (["-o", out], [], ["--json"]):
        result = run("predict", model, saved / "broken.csv", "--fail-on-drift", *more)
        assert (result.exit_code, result.stdout, out.exists()) == (3, "", False)
    result = run("predict", model, saved / "broken.csv")
    assert result.exit_code == 0 and "Warning: These rows are unlike" in result.stderr
    assert run("validate", model, saved / "later.csv", "--fail-on-drift").exit_code == 0
    assert run("validate", model, saved / "broken.csv").exit_code == 0
    result = run("validate", model, saved / "broken.csv", "--fail-on-drift", "--json", "-o", out)
    printed = json.loads(result.stdout)
    assert result.exit_code == 3 and "'income'" in printed["problems"][0]
    assert pd.read_csv(out)["gini"][0] == pytest.approx(printed["gini"])


def test_the_report_and_figures(saved, model, later, tmp_path):
    page, figures = tmp_path / "page.html", tmp_path / "figures"
    flags = ["--by", "region", "--report", page, "--lang", "es", "--figures", figures]
    run("validate", saved / "model.json", saved / "broken.csv", *flags)
    assert "se ha salido de rango" in page.read_text("utf-8")
    names = {"roc", "ks", "bands", "cutoffs", "groups", "stability"}
    assert names <= {path.stem for path in figures.iterdir()}
    hostile = later.assign(region=later["region"] + "<script>", home=later["home"] + "<img>")
    for rows in (hostile, hostile.drop(columns="y")):
        found = bw.validate(model, rows, by="region")
        html = found.report().html.rpartition("<script>")[0]
        assert "<script>" not in html and "<img>" not in html and "North&lt;script&gt;" in html
        assert not re.search(r"\b(nan|inf|None)\b", html)
        assert ("Gini" in html) == ("y" in rows) and f"{found.score_psi:.3f}" in html
