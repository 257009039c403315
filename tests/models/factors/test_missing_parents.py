"""The law of missing parents: the answer is the sum over every way of filling them in."""

from functools import cache
from itertools import product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support import fit_suited

import bayeswood as bw
from bayeswood import network
from bayeswood.methods import NAMES
from bayeswood.models.factors import missing_parents
from bayeswood.models.factors.factor import Factor

pytestmark = pytest.mark.filterwarnings("ignore::bayeswood.BayeswoodWarning")

WITH_PARENTS = ("aode", "kdb", "network", "sp-tan", "tan")
# The class has two parents, and its child d has a parent s that descends from its child c.
ARCS = [("a", "b"), ("a", "y"), ("b", "y"), ("y", "c"), ("c", "s"), ("s", "d"), ("y", "d")]
ARCS += [("y", "e"), ("d", "e")]


def drawn(n_rows=600, gaps=0.0, seed=0):
    rng, columns = np.random.default_rng(seed), {}
    for name, size in zip("abycsde", [2, 3, 3, 3, 2, 3, 2], strict=True):
        leaning = sum(columns[parent] for parent, child in ARCS if child == name) % size
        noise = rng.integers(0, size, n_rows)
        columns[name] = np.where(rng.random(n_rows) < 0.6, leaning, noise)
    frame = pd.DataFrame(columns).map("v{}".format)
    return frame.mask((rng.random(frame.shape) < gaps) & (frame.columns != "y"))


def only(arcs, names="abycsde"):
    others = [(a, b) for a, b in product(names, repeat=2) if a != b and (a, b) not in arcs]
    return {"required": arcs, "forbidden": others}


@cache
def models():
    train = drawn(gaps=0.05)
    fitted = {method: bw.fit(train, "y", method) for method in WITH_PARENTS}
    return fitted | {
        "given arcs": bw.fit(train, "y", "network", **only(ARCS)),
        "unsmoothed": bw.fit(train[:25], "y", "kdb", alpha=0),
        "one k": bw.fit(train, "y", "aode", smoothing_k=5),
    }


every_model = pytest.mark.parametrize("name", [*WITH_PARENTS, "given arcs", "unsmoothed", "one k"])
ROWS = pd.concat([drawn(15, gaps, seed=1) for gaps in (0.2, 0.5, 0.8)]).drop(columns="y")
ROWS = [{k: v for k, v in row.items() if v == v} for row in ROWS.to_dict("records")]
ROWS += [{}, {"a": "unseen", "d": "unseen", "e": "v0", "b": "v1"}]


def has_parent_to_sum_out(model, row):
    """Whether a table of a known value, or of the class, is conditional on a missing one."""
    schema, cells = model._schema, model._coder.cells(row, False)[:, 0]
    missing = {
        c.name for c, x in zip(schema.attributes, cells, strict=True) if c.is_coded and x == c.size
    }
    members = getattr(model._predictor, "whole_members", ())
    tables = (t for member in members for t in member if isinstance(t, Factor) and t.given)
    return any(set() < missing & {*table.scope} <= {*table.given} for table in tables)


def enumerated(model, row):
    """The posterior, from every combination of the missing values that a known one depends on."""
    predictor = model._predictor
    schema, joint = predictor.schema, 0
    codes = dict(zip(schema.places, model._coder.cells(row, False)[:, 0].astype(int), strict=True))
    for member in predictor.whole_members:
        tables = {next(n for n in t.scope if n not in t.given): t for t in member}
        needed = [schema.target, *(n for n, code in codes.items() if code < schema[n].size)]
        for name in needed:
            needed += [parent for parent in tables[name].given if parent not in needed]
        gaps = [name for name in needed[1:] if codes[name] == schema[name].size]
        for states in product(*(range(schema[name].size) for name in gaps)):
            filled = codes | dict(zip(gaps, states, strict=True))
            cells = (tables[n].log_table[*map(filled.get, tables[n].attributes)] for n in needed)
            joint = joint + np.exp(sum(cells))
    return joint / joint.sum() if joint.any() else predictor.prior


def test_these_are_all_the_methods_whose_attributes_have_parents():
    rows = drawn(150)
    others = (fit_suited(rows, "y", name)._predictor for name in {*NAMES} - {*WITH_PARENTS})
    assert not any(getattr(predictor, "has_parents", False) for predictor in others)
    assert all(model._predictor.has_parents for model in models().values())


@every_model
def test_the_answer_is_the_sum_over_the_missing_values(name, tmp_path):
    model = models()[name]
    expected = [enumerated(model, row) for row in ROWS]
    model.save(tmp_path / "model.json")
    assert_allclose(bw.load(tmp_path / "model.json").predict_proba(ROWS), expected, atol=1e-12)
    assert_allclose([[*model.predict_one(row).values()] for row in ROWS], expected, atol=1e-12)


@every_model
def test_the_terms_add_up_to_the_answer(name):
    model = models()[name]
    for row, why in zip(ROWS, model.explain(ROWS), strict=True):
        terms = [[[*t.log_scores.values()] for t in member.terms] for member in why.members]
        joint = sum(np.exp(np.sum(each, axis=0)) for each in terms)
        if joint.any():
            assert_allclose(joint / joint.sum(), enumerated(model, row), atol=1e-12)
        assert str(why)


@pytest.mark.parametrize("updated", [False, True])
def test_the_blanket_answers_as_the_whole_network_does(updated):
    train = drawn()
    model = bw.fit(train[: 300 if updated else None], "y", "network", **only(ARCS))
    model = model.update(train[300:]) if updated else model
    whole = network.fit(train, ARCS, alpha=1)
    expected = [[*whole.query("y", row).values()] for row in ROWS[:-1]]
    assert_allclose(model.predict_proba(ROWS[:-1]), expected, atol=1e-12)


def test_a_node_outside_the_blanket_still_links_those_inside():
    rng = np.random.default_rng(0)

    def copy(values):
        return values ^ (rng.random(len(values)) < 0.1)

    cause = rng.random(20_000) < 0.5
    rows = pd.DataFrame({"h": cause, "a": copy(cause), "s": copy(cause)})
    rows["y"] = rows["a"] ^ (rng.random(len(rows)) < 0.4)
    rows["d"] = copy(rows["y"] ^ rows["s"])
    arcs = [("h", "a"), ("h", "s"), ("a", "y"), ("y", "d"), ("s", "d")]
    model = bw.fit(rows, "y", "network", **only(arcs, "hasyd"))
    share = rows["y"][rows["a"] & rows["d"]].mean()
    assert "h" not in model.attributes
    assert model.predict_one({"a": True, "d": True})[True] == pytest.approx(share, abs=0.02)


@pytest.mark.parametrize("method", ["tan", "kdb"])
def test_signs_of_one_missing_cause_count_once(method):
    rng = np.random.default_rng(0)
    ill = rng.random(20_000) < 0.3
    fever = rng.random(len(ill)) < np.where(ill, 0.8, 0.25)
    signs = {name: fever ^ (rng.random(len(ill)) < 0.05) for name in "uvw"}
    rows, case = pd.DataFrame({"fever": fever, **signs, "ill": ill}), dict.fromkeys("uvw", True)
    model = bw.fit(rows, "ill", method)
    share = ill[rows[[*"uvw"]].all(axis=1)].mean()
    assert model.predict_one(case)[True] == pytest.approx(share, abs=0.01)
    why = model.explain([case | {"fever": None}])[0]
    assert "summed out of all the tables together: fever" in str(why)
    first, *rest = sorted((np.ptp([*t.log_scores.values()]) for t in why.terms[2:]), reverse=True)
    assert max(rest) < first / 5


def test_a_parent_with_no_levels_is_no_parent():
    rows = drawn()
    model = bw.fit(rows.assign(z=None)[["z", *rows]], "y", "tan", nominal="z")
    probabilities = model.predict_proba([row | {"z": None} for row in ROWS])
    assert np.isfinite(probabilities).all() and probabilities.std(axis=0).all()


def test_a_row_has_the_same_answer_in_evaluation_and_validation():
    train, test = drawn(), drawn(200, 0.3, seed=2)
    model = bw.fit(train, "y", "kdb")
    rows = [{k: v for k, v in row.items() if v == v} for row in test.to_dict("records")]
    loss = -np.mean([np.log(enumerated(model, r)[model.classes.index(r["y"])]) for r in rows])
    assert bw.evaluate(train, "y", "kdb", test=test).log_loss == pytest.approx(loss)
    assert bw.validate(model, test).log_loss == pytest.approx(loss)


def test_a_model_whose_rows_are_too_costly_is_still_fitted_and_reported(monkeypatch, tmp_path):
    monkeypatch.setattr(missing_parents, "MOST_CELLS_SUMMED", 12)
    model = bw.fit(drawn(gaps=0.2), "y", "kdb")
    model.report(tmp_path / "report.html")
    assert len(model.predict(drawn(5))) == 5


def test_a_scorecard_has_the_points_of_the_answer():
    model = bw.fit(drawn().replace({"y": {"v2": "v1"}}), "y", "tan")
    points = np.asarray(model.scorecard().score(ROWS))
    log_odds = np.diff(np.log(model.predict_proba(ROWS)))[:, 0]
    assert abs(np.corrcoef(points, log_odds)[0, 1]) == pytest.approx(1, abs=1e-9)


def test_a_row_that_is_too_costly_is_refused(monkeypatch):
    monkeypatch.setattr(missing_parents, "MOST_CELLS_SUMMED", 12)
    with pytest.raises(bw.BayeswoodError, match=r"lacks \d values that depend on each other"):
        models()["kdb"].predict(ROWS)
