"""Nothing that leaves the machine holds a rare level, or one row's extreme or quantile."""

import base64
import html
import io
import json
import pickle
import re
import struct
import zipfile
import zlib
from contextlib import suppress
from urllib.parse import unquote

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from support import run

import bayeswood as bw
from bayeswood import network
from bayeswood.export import BACK_ENDS
from bayeswood.methods import NAMES, learner_of
from bayeswood.models.saving.profile import distribution_of
from bayeswood.schema.columns import Column
from bayeswood.web.openapi import description

pytestmark = pytest.mark.filterwarnings("ignore:.*(sample of|holds the .* training rows|own value)")

MARK = "zq"  # it is in each rare level, with a number after it, and in nothing else
HIGHEST, LOWEST = 987654.32, -87654.321
COUNTED = [method for method in NAMES if learner_of(method).is_made_of_counts]


def members(n=240, seed=0):
    random, rows = np.random.default_rng(seed), np.arange(n)
    kind = random.integers(0, 3, n)
    rare = [f"{MARK}{seed}{row // 2} ltd" for row in rows]  # some have two rows
    income = (random.lognormal(10, 0.4, n) + 4000 * kind).round(2)
    income[:2] = HIGHEST, LOWEST
    return pd.DataFrame(
        {
            "ref": [f"{MARK}9{row}" for row in rows],
            "email": [f"{MARK}{seed}{row}@example.org" for row in rows],
            "message": [f"please call {MARK}{row} back today" for row in rows],
            "weight": [f"{MARK}1" if row == 5 else str(row) for row in rows],  # a stray word
            "employer": np.choose(kind, ["mill", "port", rare]),
            "income": income,
            "left": np.where(random.random(n) < np.choose(kind, [0.9, 0.1, 0.6]), "yes", "no"),
        }
    )


ROWS = members()
# A cut of C4.5 is a row's value, which its arithmetic needs.
QUANTILES = np.quantile(ROWS["income"], np.arange(1, 10) / 10, method="inverted_cdf").tolist()


def unpacked(content):
    """The bytes, and whatever is zipped, deflated or escaped inside them."""
    yield content
    if zipfile.is_zipfile(io.BytesIO(content)):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            for name in archive.namelist():
                yield from unpacked(archive.read(name))
        return
    if b"data:" in content:
        yield unquote(html.unescape(content.decode())).encode()
    for text in re.findall(rb"[A-Za-z0-9+/]{200,}={0,2}", content):
        for start in (0, 1):  # a cell's text may have a letter before it
            with suppress(ValueError, zlib.error):
                yield from unpacked(zlib.decompress(base64.b64decode(text[start:])))


def leaks(artefacts, numbers=(HIGHEST, LOWEST)):
    """What is found in each artefact that has any marked value."""
    forms = [rf"{MARK}\d+(?![A-Za-z0-9+/]{{12}})(?<![A-Za-z0-9+/]{{16}})".encode()]
    for number in numbers:
        forms += [re.escape(f"{abs(number):{way}}".encode()) for way in ("", ",")]
        forms += [re.escape(struct.pack(way, number)) for way in ("<d", ">d", "<f")]
    pattern, found = re.compile(b"|".join(forms)), {}
    for name, content in artefacts.items():
        parts = unpacked(content if isinstance(content, bytes) else str(content).encode())
        if hits := [hit for part in parts for hit in pattern.findall(part)]:
            found[name] = hits[:3]
    return found


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def artefacts_of(model, folder, in_full=False):
    model.save(folder / "model.json")
    found = {"pickle": pickle.dumps(model), "print": model, "dict": model.to_dict()}
    found["service"] = description(model, "1", needs_token=False)
    if in_full:
        model.report(folder / "report.html")
        model.save_figures(folder / "figures")
        for language in BACK_ENDS:
            with suppress(bw.BayeswoodError):  # not every model has every export
                found[language] = model.export(language)
    return found | files_in(folder)


def test_the_search_finds_what_is_there(tmp_path):
    common = ROWS[["left"]].assign(email=np.where(ROWS["left"] == "yes", f"{MARK}1", f"{MARK}2"))
    found = artefacts_of(bw.fit(common, "left", "card"), tmp_path, in_full=True)
    assert leaks(found).keys() >= {*BACK_ENDS, "model.json", "pickle", "report.html"}
    assert len(leaks({"double": struct.pack("<d", HIGHEST), "text": f"{LOWEST:,}"})) == 2
    assert any(b"bayeswood-model" in part for part in unpacked(found["xlsx"]))


@pytest.mark.parametrize("method", NAMES)
def test_no_artefact_of_any_method(method, tmp_path):
    model = bw.fit(ROWS, "left", method, id="ref")
    found = artefacts_of(model, tmp_path, in_full=True)
    assert not leaks(found, [HIGHEST, LOWEST, *([] if "c45" in method else QUANTILES)])
    assert method == "lbr" or "javascript" in found
    # Common levels keep their effects, and the training rows raise no warning.
    rates = pd.Series(model.predict_proba(ROWS, strict=True)[:, 1]).groupby(ROWS["employer"]).mean()
    assert rates["mill"] > 0.7 and rates["port"] < 0.3


@pytest.mark.parametrize("density", ["gaussian", "kernel", "weka"])
def test_nor_of_a_density(density, tmp_path):
    model = bw.fit(ROWS, "left", "nb", density=density)
    assert not leaks(artefacts_of(model, tmp_path, in_full=True), [HIGHEST, LOWEST, *QUANTILES])
    assert not leaks(artefacts_of(model.update(members(seed=1)), tmp_path))


@pytest.mark.parametrize("method", ["nb", "card", "cart"])
def test_nor_any_report_on_rows(method, tmp_path):
    ROWS.to_csv(data := tmp_path / "rows.csv", index=False)
    (out := tmp_path / "out").mkdir()
    saved = out / "model.json"
    options = ("-t", "left", "-m", method, "--nominal", "weight")
    done = run("fit", data, *options, "-o", saved, "--report", out / "fit.html")
    assert done.exit_code == 0, done.output
    checked = bw.validate(saved, data, by="email")
    checked.report(out / "validation.html")
    checked.save_figures(out / "figures")
    assert checked.problems == [] and list(checked.groups) == ["(other)"]
    assert not leaks(files_in(out) | {"json": checked.to_dict()}, [HIGHEST, LOWEST, *QUANTILES])


def test_nor_a_comparison(tmp_path):
    bw.compare(ROWS, "left", ["nb", "c45"], folds=2).report(tmp_path / "comparison.html")
    assert not leaks(files_in(tmp_path))


@pytest.mark.filterwarnings("ignore:Values not seen in training")
def test_a_validation_names_no_one_among_new_levels(tmp_path):
    model = bw.fit(ROWS[ROWS["employer"].str.len() == 4], "left", "nb")
    (checked := bw.validate(model, members(seed=1))).report(tmp_path / "validation.html")
    assert "'employer' has new levels" in " ".join(checked.problems)
    assert not leaks(files_in(tmp_path) | {"json": checked.to_dict()})


def test_no_artefact_of_a_network(tmp_path):
    net = network.learn(ROWS, id="ref")
    assert net.states["employer"] == ["mill", "port", "(other)"]
    assert net.query("left", {"employer": "new"}) == net.query("left", {"employer": "(other)"})
    with pytest.warns(bw.BayeswoodWarning):  # of names that a format cannot spell
        for ending in ("json", "bif", "bifxml", "xdsl", "net", "dot"):
            net.save(tmp_path / f"network.{ending}")
    net.report(tmp_path / "network.html")
    net.save_figures(tmp_path / "figures")
    found = files_in(tmp_path) | {
        "pickle": pickle.dumps(net),
        "sample": net.sample(500).to_pylist(),
    }
    assert not leaks(found, [HIGHEST, LOWEST, *QUANTILES])
    assert net.predict_proba(ROWS, "left")[ROWS["employer"] == "mill", 1].mean() > 0.7


@pytest.mark.parametrize("method", ["nb", "tan", "refined-nb", "cart"])
def test_batches_are_pooled_once_by_all_their_rows(method, tmp_path):
    rows = members(3000)[["email", "employer", "income", "left"]]
    rows.loc[[10, 1500, 2990], "employer"] = "thrice"  # once in each of three partitions
    rows.to_parquet(path := tmp_path / "rows.parquet", row_group_size=500)
    (out := tmp_path / "out").mkdir()
    for data in (path, dd.from_pandas(rows, npartitions=5)):
        model = bw.fit(data, "left", method, memory=1)
        assert model._schema["employer"].levels == ("mill", "port", "thrice", "(other)")
        assert not leaks(artefacts_of(model, out))
    assert "thrice" in network.learn(path, memory=1).states["employer"]


@pytest.mark.parametrize("method", COUNTED)
def test_updates_and_merges_obey_it(method, tmp_path):
    rows = ROWS[["email", "employer", "income", "left"]]
    model = first = bw.fit(rows[:30], "left", method)
    for start in range(30, len(rows), 30):
        model = model.update(rows[start : start + 30])
    sites = [bw.fit(rows[start : start + 20], like=first) for start in range(0, len(rows), 20)]
    whole = bw.fit(rows, like=first)
    for each in (model, bw.merge(sites), whole):
        assert not leaks(artefacts_of(each, tmp_path))
        assert_allclose(each.predict_proba(rows), whole.predict_proba(rows), atol=1e-12)


def levels_kept(model):
    return set(model._schema["employer"].own_levels) - {"mill", "port"}


@pytest.mark.parametrize(
    ("role", "weight", "is_kept"),
    [
        ("weight", 3, True),
        ("weight", 2, False),
        ("weight", 3.5, False),
        ("survey_weight", 50, False),
    ],
)
def test_only_a_whole_frequency_weight_is_rows(role, weight, is_kept):
    rows = ROWS[["employer", "left"]].assign(w=1.0)
    rows.loc[0, ["employer", "w"]] = "heavy", weight
    rows.loc[1:3, "employer"] = "light"
    rows.loc[1:3, "w"] = 1 if weight in (2, 3) else 0.3
    few = bw.fit(rows[:30], "left", "nb", **{role: "w"})
    for model in (bw.fit(rows, "left", "nb", **{role: "w"}), few.update(rows[30:])):
        assert levels_kept(model) == ({"light", "heavy"} if is_kept else {"light"})


def test_a_weight_that_follows_the_class_is_not_rows(tmp_path):
    rows = ROWS.assign(w=np.where(ROWS["left"] == ROWS["left"][0], 20, 1))
    model = bw.fit(rows, "left", "nb", weight="w")
    assert not leaks(artefacts_of(model, tmp_path))


def test_the_common_levels_keep_their_order():
    random = np.random.default_rng(0)
    grades = np.array([*random.integers(0, 55, 900), 56, 57])
    rows = pd.DataFrame({"grade": grades, "passed": grades + random.normal(0, 9, 902) > 28})
    rows["grade"] = pd.Categorical(grades, ordered=True)
    for order in ("up", sorted({*grades.tolist()})):
        card = bw.fit(rows, "passed", "card", monotone={"grade": order}, good=True)
        passing = card.predict_proba(pd.DataFrame({"grade": range(55)}))[:, 1]
        assert (np.diff(passing) >= 0).all() and passing[0] < 0.1 < 0.9 < passing[-1]


def test_lbr_says_what_it_keeps(tmp_path):
    with pytest.warns(bw.BayeswoodWarning, match="holds the 240 training rows.*rare levels pooled"):
        bw.fit(ROWS, "left", "lbr").save(tmp_path / "model.json")


@pytest.mark.parametrize(("n_levels", "n_kept"), [(50, 48), (51, 0)])
def test_up_to_fifty_levels_are_categories(n_levels, n_kept):
    employers = [*["mill", "port"] * 20, *(f"firm {n}" for n in range(n_levels - 2))]
    rows = [{"employer": each, "left": each < "g"} for each in employers]
    assert len(levels_kept(bw.fit(rows, "left", "nb"))) == n_kept


def test_declared_levels_and_their_labels_go_too(tmp_path):
    pyreadstat = pytest.importorskip("pyreadstat")
    rows = pd.DataFrame({"employer": [*[1, 2] * 20, *range(3, 20)], "left": np.arange(57) % 2})
    labels = {1: "mill", 2: "port"} | {code: f"{MARK}{code}" for code in range(3, 80)}
    pyreadstat.write_sav(
        rows, path := str(tmp_path / "rows.sav"), variable_value_labels={"employer": labels}
    )
    model = bw.fit(path, "left", "nb")
    assert model._schema["employer"].labels == ("mill", "port", "(other)")
    some = ROWS[["email", "left"]].astype("category")[:20]
    assert not leaks({"print": bw.fit(pa.table(some), "left", "nb")})


@pytest.mark.parametrize("method", ["nb", "c45"])
def test_a_fold_has_the_model_that_fit_would_give(method):
    rows = ROWS[["employer", "left"]].copy()
    rows.loc[:29, "employer"] = [f"shop {row // 3}" for row in range(30)]  # rare only in a fold
    folds = np.arange(len(rows)) % 2
    result = bw.evaluate(rows, "left", method, folds=folds)
    for fold in (0, 1):
        train, test = rows[folds != fold], rows[folds == fold]
        train = train.astype({"employer": pd.CategoricalDtype(sorted({*rows["employer"]}))})
        expected = bw.fit(train, "left", method).predict_proba(test)
        assert_allclose(result.probabilities[folds == fold], expected)
        assert_allclose(bw.evaluate(train, "left", method, test=test).probabilities, expected)


def test_pooled_levels_are_drift_only_if_they_grow():
    def shops(seed):  # about three rows each, so that chance decides which are kept
        random = np.random.default_rng(seed)
        codes = random.integers(0, 700, 2000)
        return pd.DataFrame({"shop": [f"s{n}" for n in codes], "left": random.random(2000) < 0.5})

    model = bw.fit(shops(0), "left", "nb")
    assert not [each for each in bw.validate(model, shops(1)).problems if "shop" in each]
    model = bw.fit(ROWS[["employer", "left"]], "left", "nb")
    with pytest.warns(bw.BayeswoodWarning, match="'employer' has new or rare levels in 100%"):
        model.predict(ROWS.assign(employer=ROWS["employer"] + "!"))


@given(
    st.lists(st.integers(-20, 20) | st.floats(-1e9, 1e9).map(lambda x: round(x, 4)), min_size=1),
    st.sampled_from([{}, {"date": "ymd"}, {"clock": True}]),
)
def test_a_profile_s_numbers_are_no_row_s_own(values, kind):
    values = np.array(values, float)
    found = distribution_of(values, Column("x", **kind), None)
    low, high = found.span
    assert low <= values.min() and values.max() <= high and (low >= 0 or values.min() < 0)
    assert list(found.cuts) == sorted({*found.cuts}) and all(found.weights[:-1])
    for number in (*found.cuts, *(end for end in found.span if end)):
        assert np.count_nonzero(values == number) not in (1, 2), json.dumps(found.cuts)
