"""The rules of refined naive Bayes: their search, and everything that is done with them."""

import json
import re
from functools import cache
from operator import ge, gt, le, lt

import numpy as np
import pytest
from methods.test_laws import households
from numpy.testing import assert_allclose

import bayeswood as bw
from bayeswood.kernels.rule_search import best_conditions

pytestmark = pytest.mark.filterwarnings("ignore::bayeswood.BayeswoodWarning")


def deep_households(n_rows=1200, seed=0):
    """Each of four conditions matters only where those before it hold."""
    rows = households(n_rows, seed)
    a, b, c = rows["income"] > 0.6, rows["size"] > 2, rows["roof"] != "a"
    d, e = rows["luck"] > 0.5, rows["area"] == "urban"
    poor = np.where(a, np.where(b, np.where(c, d != e, ~d), e), c)
    flipped = np.random.default_rng(seed).random(n_rows) < 0.02
    return rows.assign(welfare=np.where(poor != flipped, "low", "high"))


NEW = deep_households(1500, seed=1)


@cache
def model():
    return bw.fit(deep_households(), "welfare")


def log_loss(fitted):
    is_true = NEW["welfare"].to_numpy()[:, None] == np.array(fitted.classes)
    return -np.log(fitted.predict_proba(NEW)[is_true]).mean()


@pytest.mark.parametrize("n_logits", [1, 3])
def test_each_condition_is_the_best_of_all(n_logits):
    rng = np.random.default_rng(n_logits)
    sizes, n_bins = np.array([7, 4, 6], np.intp), np.array([5, 0, 5], np.intp)
    codes = rng.integers(0, sizes[:, None], (3, 200)).astype(np.uint8)
    errors = np.hstack([rng.normal(size=(200, n_logits)), rng.random((200, n_logits))])
    cells = np.zeros(200, int)

    def split(place, code):
        return 2 * cells + (codes[place] <= code if code < n_bins[place] else codes[place] == code)

    def gain(condition):
        sums = np.array([errors[split(*condition) == c].sum(axis=0) for c in range(16)])
        return (sums[:, :n_logits] ** 2 / (sums[:, n_logits:] + 1.5)).sum()

    offered = np.tile(np.arange(3, dtype=np.intp), (4, 1))
    every = [(place, code) for place in range(3) for code in range(sizes[place])]
    for found in best_conditions(codes, sizes, n_bins, offered, errors, 1.5):
        assert gain(found) == pytest.approx(max(map(gain, every)))
        cells = split(*found)


def test_rules_find_what_pairs_and_triples_cannot():
    without = bw.fit(deep_households(), "welfare", max_interactions=1000)
    assert model()._predictor.rule_tables and not without._predictor.rule_tables
    assert log_loss(model()) < 0.9 * log_loss(without)


def test_the_file_alone_gives_the_probabilities(tmp_path):
    model().save(tmp_path / "m.json")
    stored = json.loads((tmp_path / "m.json").read_text())["model"]["predictor"]
    columns = {column["name"]: column for column in stored["schema"]["columns"]}

    def code(column, value):
        if "levels" in column:
            return column["levels"].index(value) if value == value else -1
        return sum(cut < value for cut in column["cuts"]) if value == value else -1

    for row, expected in zip(NEW[:30].to_dict("records"), model().predict_proba(NEW), strict=False):
        scores = np.zeros(2)
        for term in stored["members"][0]:
            cell = [code(columns[name], row[name]) for name in term["scope"][:-1]]
            if term["kind"] == "rules":
                cell = [groups[own] for groups, own in zip(term["groups"], cell, strict=True)]
            table = term["log_table"]
            scores += np.reshape(table["values"], table["shape"])[tuple(cell)]
        assert_allclose(np.exp(scores) / np.exp(scores).sum(), expected)
    assert_allclose(bw.load(tmp_path / "m.json").predict_proba(NEW), model().predict_proba(NEW))


@pytest.mark.parametrize("damage", [lambda g: g[0].pop(), lambda g: g[0].__setitem__(0, 99)])
def test_damaged_groups_are_refused(tmp_path, damage):
    model().save(path := tmp_path / "m.json")
    stored = json.loads(path.read_text())
    damage(stored["model"]["predictor"]["members"][0][-1]["groups"])
    path.write_text(json.dumps(stored))
    with pytest.raises(bw.BayeswoodError, match="the rules over"):
        bw.load(path)


def test_weights_equal_repeats():
    rows = deep_households().assign(n=lambda t: np.arange(len(t)) % 3 + 1)
    weighted = bw.fit(rows, "welfare", weight="n")
    repeated = bw.fit(rows.loc[rows.index.repeat(rows["n"])].drop(columns="n"), "welfare")
    assert weighted._predictor.rule_tables
    assert_allclose(weighted.predict_proba(NEW), repeated.predict_proba(NEW), atol=1e-5)


def test_they_are_explained_printed_and_scored(tmp_path):
    probabilities, working = model().predict_proba(NEW), model().explain(NEW)[0]
    scores = np.sum([list(term.log_scores.values()) for term in working.terms], axis=0)
    assert_allclose(np.exp(scores) / np.exp(scores).sum(), probabilities[0])
    assert "weaker rules" in str(working) and "The strongest rules" in str(model())
    assert sum(model().importance().shares.values()) == pytest.approx(1)
    card = model().scorecard(good="high", points=0, odds=1, points_to_double=1)
    assert_allclose(card.score(NEW), np.log2(probabilities[:, 0] / probabilities[:, 1]), atol=1e-6)
    for table in card.to_dict()["tables"]:
        assert np.shape(table["points"]) == tuple(map(len, table["values"]))
    model().report(tmp_path / "m.html")


def holds(label, value):
    """Whether a value meets a rule's condition, as a reader takes its words."""
    if label == "any" or label.startswith("not "):
        return ("(missing)" if value != value else value) not in label[4:].split(", ")
    if value != value or isinstance(value, str):
        return ("(missing)" if value != value else value) in label.split(" or ")
    for part in label.split(" or "):
        if ends := re.fullmatch(r"([(\[])(.+), (.+)([)\]])", part):
            low, high = float(ends[2]), float(ends[3])
            if (
                low < value < high
                or (value, ends[1]) == (low, "[")
                or (value, ends[4]) == (high, "]")
            ):
                return True
        side = re.fullmatch("([<>]=?) (.+)", part)
        if side and {"<": lt, "<=": le, ">": gt, ">=": ge}[side[1]](value, float(side[2])):
            return True
    return False


def test_a_row_meets_the_words_of_just_the_rule_that_scores_it():
    schema, rows = model()._predictor.schema, NEW[:12]
    for row, working in zip(rows.to_dict("records"), model().explain(rows), strict=True):
        scored = {tuple(term.attributes): term.log_scores for term in working.terms}
        for table in model()._predictor.rule_tables:
            values = [row[name] for name in table.attributes]
            met = [all(map(holds, cell, values)) for cell in table.cell_labels(schema)]
            assert table.log_table.reshape(-1, 2)[met].tolist() == [
                [*scored[table.attributes].values()]
            ]


def test_an_explanation_names_the_rules_met_and_its_printed_scores_add_up():
    row, working = NEW.iloc[0], model().explain(NEW)[0]
    rules = [term for term in working.terms if term.rule]
    assert len(rules) == len(model()._predictor.rule_tables)
    assert all(all(map(holds, term.rule, row[term.attributes])) for term in rules)
    *terms, total, _ = map(float, re.findall(r"  (-?\d\.\d{4})$", str(working), re.M))
    assert sum(terms) == pytest.approx(total, abs=1e-4 * len(terms))
    assert len(terms) == len(working.terms) - len(rules) + 4


def test_no_reason_is_another_in_a_new_order():
    for row in model().predict_table(NEW[:20], reasons=30).to_pylist():
        given = [text for name, text in row.items() if name.startswith("reason") and text]
        assert len({frozenset(text.split(" and ")) for text in given}) == len(given)


def test_the_printed_scorecard_is_short_and_says_that_it_is_a_part():
    text = str(model().scorecard())
    assert "only part of the score" in text and text.count("\n") < 150
