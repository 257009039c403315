"""A model, network or workbook file that a release saved opens, whole, and answers as it did."""

import csv
import io
import json
from functools import cache
from itertools import cycle

import pytest
from models.factors.test_missing_parents import enumerated, has_parent_to_sum_out
from numpy.testing import assert_allclose
from support import RELEASES, run

import bayeswood as bw
from bayeswood import network

pytestmark = pytest.mark.filterwarnings("ignore::bayeswood.BayeswoodWarning")

ROUNDING = {"rtol": 0, "atol": 1e-12}  # sums may be taken in another order
# These lines could be read in two ways.
REWORDED = {
    "income: each full 200 above 1400, up to 4400": (
        "income: each full 200 above 1400, at most 15 times"
    ),
    "debt: each full 0.5 above 2, up to 7": "debt: each full 0.5 above 2, at most 10 times",
    "debt is over 4.5 and home is rent": "(debt is over 4.5) and (home is rent)",
}


@cache
def document(path):
    return json.loads(path.read_text("utf-8"))


def answers(path):
    return document(path.with_name("answers.json"))[path.stem]


def each_of(paths):
    return pytest.mark.parametrize("path", paths, ids=lambda p: p.relative_to(RELEASES).as_posix())


def saved(pattern):
    return sorted(path for path in RELEASES.glob(pattern) if path.name != "answers.json")


MODELS = saved("*/models/*/*.json")
every_model, every_network = each_of(MODELS), each_of(saved("*/networks/*"))


def scored(path):
    """The rows to score, as text, and the right probabilities for those that the release gave."""
    lines = list(csv.DictReader(io.StringIO(path.with_name("predictions.csv").read_text("utf-8"))))
    rows = [{name: text or None for name, text in ln.items() if ":" not in name} for ln in lines]
    own = [name for name in lines[0] if name.startswith(f"{path.stem}:")]
    return rows, corrected(bw.load(path), rows, [[float(ln[n]) for n in own] for ln in lines])


def corrected(model, rows, then):
    """The releases summed a missing parent out of each table separately, which was wrong."""
    return [
        enumerated(model, row) if has_parent_to_sum_out(model, row) else answer
        for row, answer in zip(rows, then, strict=False)
    ]


def more_rows(path, model):
    """The rows to score, with made-up classes and weights."""
    roles = document(path)["model"]["roles"]
    weight = {name: 2 for name in (roles["weight"], roles["survey_weight"]) if name}
    pairs = zip(scored(path)[0], cycle(model.classes))
    return [row | weight | {model.target: label} for row, label in pairs]


def assert_holds(now, then, where=""):
    """`now` is `then`, but for keys that were added at any depth."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert key in now, f"{where}.{key} is lost"
            assert_holds(now[key], value, f"{where}.{key}")
    elif isinstance(then, list):
        assert len(now) == len(then), where
        for pair in zip(now, then, strict=True):
            assert_holds(*pair, f"{where}[]")
    else:
        then = REWORDED.get(then, then) if where.endswith(".line") else then
        assert now == then and isinstance(now, bool) == isinstance(then, bool), where


def assert_nothing_lost(copy, path):
    now, then = document(copy), document(path)
    assert now["version"] >= then["version"]
    assert_holds(now, then | {"version": now["version"]})


@every_model
def test_a_model_predicts_as_it_did(path):
    model, (rows, expected), then = bw.load(path), scored(path), answers(path)
    assert_holds(model.to_dict(), then["model"])
    assert_allclose(model.predict_proba(path.with_name("predictions.csv")), expected, **ROUNDING)
    assert_allclose([[*model.predict_one(row).values()] for row in rows], expected, **ROUNDING)
    labels = [
        model.classes[right.argmax()] if has_parent_to_sum_out(model, row) else label
        for row, right, label in zip(rows, expected, then["labels"], strict=True)
    ]
    assert_holds(model.predict(rows).tolist(), labels)


@every_model
def test_a_model_prints_and_explains(path):
    model, (rows, expected) = bw.load(path), scored(path)
    assert model.attributes[0] in run("show", path).stdout
    assert str(model.importance())
    why = model.explain(rows[:3])
    assert str(why) and json.dumps(why.to_dict())
    assert_allclose([[*row.probabilities.values()] for row in why], expected[:3], **ROUNDING)
    for view in answers(path)["views"]:
        assert str(getattr(model, view)())


@every_model
def test_a_model_exports(path):
    model, (rows, expected) = bw.load(path), scored(path)
    # To save time, the many files in `methods` go only to the language that is run here.
    languages = answers(path)["languages"][: 1 if path.parent.name == "methods" else None]
    sources = {language: model.export(language) for language in languages}
    assert all(sources.values())
    if "python" in sources:
        exec(sources["python"], program := {})
        found = [[*program["predict_proba"](row).values()] for row in rows]
        assert_allclose(found, expected, rtol=0, atol=1e-9)  # it has its own arithmetic


@every_model
def test_a_model_is_saved_again_whole(path, tmp_path):
    bw.load(path).save(copy := tmp_path / path.name)
    assert_nothing_lost(copy, path)
    rows, expected = scored(path)
    assert_allclose(bw.load(copy).predict_proba(rows), expected, **ROUNDING)


@each_of([path for path in MODELS if path.parent.name == "many-levels" and path.stem == "nb"])
def test_an_update_pools_the_rare_levels_of_an_old_model(path):
    model = bw.load(path)
    rows = more_rows(path, model)
    before, after = (
        m._predictor.counts_by_scope["employer", m.target] for m in (model, model.update(rows))
    )
    assert len(after.weights) < 50 < len(before.weights)
    assert after.weights.sum() == before.weights.sum() + len(rows)


# Rows of rare levels are pooled, so those alone are not added up as they were.
@each_of(
    [
        p
        for p in MODELS
        if "updated" in answers(p) and (p.parent.name, p.stem) != ("many-levels", "nb")
    ]
)
def test_a_model_of_counts_is_updated_and_merged_as_it_was(path):
    model, then = bw.load(path), answers(path)
    rows = more_rows(path, model)
    # The releases learnt an infinite value as a missing one, so it is given as one.
    learnt = [{k: None if v in ("inf", "-inf") else v for k, v in row.items()} for row in rows]
    for pooled, expected in [
        (model.update(learnt), then["updated"]),
        (bw.merge(path, bw.fit(learnt, like=path)), then["updated"]),
        (bw.merge(path, path), then["merged"]),
    ]:
        right = corrected(pooled, rows, expected)
        assert_allclose(pooled.predict_proba(rows[: len(right)]), right, **ROUNDING)


def assert_answers(net, then):
    assert_holds(json.loads(json.dumps(net.to_dict())), then["network"])
    posteriors = net.posteriors(then["evidence"])
    for node, expected in then["posteriors"].items():
        assert_allclose([*posteriors[node].values()][: len(expected)], expected, **ROUNDING)


@every_network
def test_a_network_answers_as_it_did(path):
    net = network.read(path)
    assert_answers(net, answers(path))
    assert str(net) and net.to_dot() and net.sample(3).column_names == net.nodes
    assert run("network", "show", path, "--tables").exit_code == 0


@every_network
def test_a_network_is_saved_again_whole(path, tmp_path):
    network.read(path).save(copy := tmp_path / path.name)
    assert_answers(network.read(copy), answers(path))
    if path.suffix == ".json":
        assert_nothing_lost(copy, path)


@each_of(saved("*/workbooks/*.xlsx"))
def test_a_workbook_gives_the_card_that_it_gave(path):
    """Each is untouched or has every line locked, so a better refit cannot change its points."""
    then = path.parents[1] / "models" / "cards" / f"{path.stem}.json"
    model, (rows, expected) = bw.fit(path.with_name("training.csv"), edits=path), scored(then)
    assert_holds(model.to_dict(), answers(then)["model"])
    assert_allclose(model.predict_proba(rows), expected, **ROUNDING)
