"""`validate` knows the table that a model learnt from, and no other."""

import numpy as np
import pandas as pd
import pytest
from support import run, stored

import bayeswood as bw
from bayeswood import network
from bayeswood.methods import NAMES

pytestmark = pytest.mark.filterwarnings("ignore::bayeswood.BayeswoodWarning")


def loans(n=200, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"debt": random.normal(size=n), "home": random.choice(["own", "rent"], n)})
    frame["children"] = random.integers(3, size=n)
    is_bad = 2 * frame.debt + 2 * (frame.home == "rent") + random.logistic(size=n) > 1
    return frame.assign(risk=np.where(is_bad, "bad", "good")).mask(random.random((n, 4)) < 0.03)


def is_known(model, rows, **options):
    result = bw.validate(model, rows, **options)
    assert ("figures on training rows" in str(result)) == ("on_training_rows" in result.to_dict())
    return "on_training_rows" in result.to_dict()


@pytest.mark.parametrize("method", NAMES)
def test_every_method_knows_its_rows(method, tmp_path):
    bw.fit(rows := loans(), "risk", method).save(path := tmp_path / "m.json")
    assert is_known(path, rows[::-1])
    assert not is_known(path, loans(seed=1))


@pytest.mark.parametrize("form", ["csv", "parquet", "sqlite", "glob"])
def test_in_any_format_and_in_batches(form, tmp_path):
    rows = loans(1500).assign(w=np.arange(1500) % 3)
    path = stored(rows.sample(frac=1, random_state=0), tmp_path, form)
    assert is_known(bw.fit(rows, "risk", "nb", weight="w"), path, memory=1)
    numbering = "column_1" if form == "csv" else ()
    assert is_known(bw.fit(path, "risk", "nb", weight="w", ignore=numbering, memory=1), rows)


def test_few_different_rows_or_other_classes_are_not_mistaken():
    model = bw.fit(loans()[["home", "risk"]], "risk", "nb")
    assert not any(is_known(model, loans(seed=seed)) for seed in range(1, 20))
    assert not is_known(
        bw.fit(loans(), "risk", "nb"), loans().assign(risk=loans().risk[::-1].values)
    )


def test_each_part_of_a_merged_model_and_their_whole():
    parts = [loans(seed=seed) for seed in range(3)]
    first = bw.fit(parts[0], "risk", "nb")
    model = bw.merge(first.update(parts[1]), bw.fit(parts[2], like=first))
    assert all(is_known(model, rows) for rows in (*parts, pd.concat(parts)))
    assert not is_known(model, loans(600, seed=3))
    assert not is_known(bw.fit(parts[1], like=first), parts[0])


def test_a_tiny_table_leaves_no_digest():
    assert not is_known(bw.fit(loans(9), "risk", "nb"), loans(9))


@pytest.mark.parametrize("target", [None, "risk"])
def test_a_network_knows_its_rows(target, tmp_path):
    network.learn(rows := loans(), target=target).save(path := tmp_path / "n.json")
    assert is_known(path, rows[::-1], target="risk")
    assert not is_known(path, loans(seed=1), target="risk")


@pytest.mark.parametrize(
    ("lang", "said"), [("en", "figures on training rows"), ("es", "filas de entrenamiento: espere")]
)
def test_the_report_says_so(lang, said, tmp_path):
    loans().to_csv(rows := tmp_path / "rows.csv", index=False)
    run("fit", rows, "-t", "risk", "-m", "c45", "-o", model := tmp_path / "m.json")
    run("validate", model, rows, "--report", page := tmp_path / "v.html", "--lang", lang)
    assert said in page.read_text("utf-8")
