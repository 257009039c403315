"""The searches against slow versions that refit for every row, and on planted cases."""

import logging
from itertools import combinations, islice
from math import prod

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from refitting import random_rows, table_of, weight_right

import bayeswood as bw
from bayeswood.bayes import leave_one_out
from bayeswood.bayes.leave_one_out import Move, Search, SearchOptions
from bayeswood.bayes.parameters import count_model, family, prior_family
from bayeswood.bayes.subsamples import samples_by_weight
from bayeswood.datasets.source import Source
from bayeswood.models.predictor import most_probable

SEARCHES = ["forward-nb", "fssj", "bsej", "sp-tan"]
seeds = pytest.mark.parametrize("seed", range(4))


def structure(model):
    """Each factor but the prior, as (parents, outcome)."""
    return {(f.given[:-1], f.scope[len(f.given) - 1 : -1]) for f in model._predictor.members[0][1:]}


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"alpha": 0.0},
        {"alpha": 0.0, "prior": "empirical", "smoothing_k": 2.0},
        {"alpha": 0.3, "smoothing_k": 7.0, "prior": "uniform"},
        {"prior": {0: 0.0, 1: 1.0, 2: 3.0}},
    ],
)
@seeds
@pytest.mark.parametrize("is_joined", [True, False])
def test_leaving_out_equals_refitting_the_real_model(seed, settings, is_joined):
    """A model joins attributes or gives them parents. A search does not sum out a parent."""
    rows = random_rows(seed, 40, missing=0.2).assign(e=None)
    table = table_of(rows if is_joined else rows.fillna({"a": "p"}))
    schema, options = table.schema, SearchOptions(**settings)
    if is_joined:
        families = [family(schema, names) for names in [("a", "b"), ("c",), ("d",)]]
    else:
        families = [family(schema, (name,), ("a",)) for name in "bc"]
        families += [family(schema, (name,)) for name in "ad"]
    expected = 0
    for row, weight in enumerate(table.weights):
        rest = table.take(np.arange(len(table)))
        rest.weights[row] -= min(weight, 1)
        members = [[prior_family(schema), *families]]
        model = count_model(Source.of(rest, 1), schema, members, options)
        out = np.zeros((1, 3))
        model.score(table.under(model.schema).take(slice(row, row + 1)).cells(), out)
        expected += weight * (most_probable(out)[0] == table.labels[row])

    search = Search(Source.of(table, 1), options, 10)
    other = family(schema, ("b", "c", "d"))
    search.make(Move([other]))
    assert search.right_after(Move(families, [other])) == pytest.approx(expected)


def slow_search(method, frame):
    names = list("abcd")

    def score(model):
        return round(weight_right(frame, model), 8)

    def group(*members):
        return (), tuple(sorted(members))

    def ordered(model):
        return sorted(model, key=lambda each: each[1])

    def neighbours(model):
        unused = [n for n in names if not any(n in outcome for _, outcome in model)]
        if method in ("forward-nb", "fssj"):
            yield from (model | {group(n)} for n in unused)
        if method == "fssj":
            yield from (model - {g} | {group(*g[1], n)} for g in ordered(model) for n in unused)
        if method == "bsej":
            for g in ordered(model):
                yield from (model - {g} | {group(*{*g[1]} - {n})} - {group()} for n in g[1])
            for g, h in combinations(ordered(model), 2):
                yield model - {g, h} | {group(*g[1], *h[1])}
        if method == "sp-tan":

            def above(name):
                return {name}.union(*(above(p[0]) for p, o in model if p and o == (name,)))

            def adopting(parent, children):
                return model - set(map(group, children)) | {((parent,), (n,)) for n in children}

            orphans = {
                p: [n for n in names if group(n) in model and n not in above(p)] for p in names
            }
            if parents := [p for p in names if orphans[p]]:
                parent = max(parents, key=lambda p: score(adopting(p, orphans[p])))
                yield from (adopting(parent, [n]) for n in orphans[parent])

    model = set(map(group, names)) if method in ("bsej", "sp-tan") else set()
    while (best := max(neighbours(model), key=score, default=None)) is not None:
        if score(best) < score(model) or (score(best) == score(model) and method != "forward-nb"):
            break
        model = best
    return model


@pytest.mark.parametrize("method", SEARCHES)
@seeds
def test_a_search_takes_the_steps_of_a_slow_one(method, seed):
    frame = random_rows(seed, 70)
    assert structure(bw.fit(frame, "y", method, weight="w")) == slow_search(method, frame)


def xor(n_rows=600):
    """The class is a XOR b. The skew lets a forward search find its first attribute."""
    rng = np.random.default_rng(0)
    a, b = rng.random(n_rows) < 0.5, rng.random(n_rows) < 0.4
    return pd.DataFrame({"noise": rng.choice(list("pqr"), n_rows), "a": a, "b": b, "y": a != b})


@pytest.mark.parametrize("method", ["fssj", "bsej", "kononenko", "sp-tan", "lbr"])
def test_xor_is_solved(method):
    frame = xor()
    assert (bw.fit(frame, "y", "nb").predict(frame) == frame["y"]).mean() < 0.8
    assert (bw.fit(frame, "y", method).predict(frame) == frame["y"]).all()


def duplicated(n_rows=3000, seed=0, copies=2):
    """Three good attributes, and a weak one that has its copy's help to outvote them."""
    rng = np.random.default_rng(seed)
    y = rng.random(n_rows) < 0.5
    *good, weak = (y != (rng.random(n_rows) < noise) for noise in (0.15, 0.15, 0.15, 0.25))
    columns = {f"good{i}": each for i, each in enumerate(good)}
    return pd.DataFrame(columns | {f"copy{i}": weak for i in range(copies)} | {"y": y})


@pytest.mark.parametrize("method", ["sbc", "forward-nb", "fssj", "bsej"])
def test_a_duplicated_column_stops_outvoting_the_others(method):
    train, test = duplicated(), duplicated(seed=1)
    naive, model = (bw.fit(train, "y", each) for each in ("nb", method))
    assert (naive.predict(test) == test["y"]).mean() < 0.91  # in theory 0.901
    assert (model.predict(test) == test["y"]).mean() > 0.92  # a vote of the three gets 0.939
    assert {"good0", "good1", "good2"} <= {*model.attributes}
    assert {"copy0", "copy1"} & {*model.dropped}


def slow_kononenko(frame, threshold=0.5):
    """Each row's probabilities, with a joined pair's probability in place of its two values'."""
    rows, classes = frame.to_dict("records"), sorted(set(frame["y"]))
    levels = {name: sorted(frame[name].dropna().unique()) for name in "abcd"}

    def weight(*values, known=()):
        return sum(
            row["w"]
            for row in rows
            if all(row[n] == v for n, v in values) and all(row[n] in levels[n] for n in known)
        )

    def share(c, *values):
        return weight(("y", c), *values) / weight(*values)

    passing = []
    for one, other in combinations("abcd", 2):
        for a, b in (((one, u), (other, v)) for u in levels[one] for v in levels[other]):
            if weight(a, b):
                gap = sum(
                    abs(share(c) * share(c, a, b) - share(c, a) * share(c, b)) for c in classes
                )
                if 1 - 1 / (4 * gap**2 * weight(a, b)) >= threshold:
                    passing.append((-(gap**2) * weight(a, b), a, b))
    partner, joined = {}, []
    for _, a, b in sorted(passing):
        if partner.get(a, b[0]) == b[0] and partner.get(b, a[0]) == a[0]:
            partner[a], partner[b] = b[0], a[0]
            joined.append((a, b))

    def smoothed(c, values):
        names = [name for name, _ in values]
        k = prod(len(levels[name]) for name in names)
        return (weight(("y", c), *values) + 1) / (weight(("y", c), known=names) + k)

    def answer(row):
        present = [(name, row[name]) for name in "abcd" if row[name] in levels[name]]
        parts = [pair for pair in joined if set(pair) <= set(present)]
        parts += [(value,) for value in present if not any(value in pair for pair in parts)]
        scores = [(weight(("y", c)) + 1) * prod(smoothed(c, p) for p in parts) for c in classes]
        return np.divide(scores, sum(scores))

    assert joined
    return [answer(row) for row in rows[:30]]


@seeds
def test_kononenko_uses_joined_values_in_place_of_separate_ones(seed):
    frame = random_rows(seed, 250)
    model = bw.fit(frame, "y", "kononenko", weight="w")
    assert_allclose(model.predict_proba(frame[:30]), slow_kononenko(frame))


def test_kononenko_never_counts_many_copies_as_evidence_against():
    frame = duplicated(copies=5).filter(regex="copy|y")
    assert (bw.fit(frame, "y", "kononenko").predict(frame) == frame["copy0"]).all()


def test_kononenko_without_smoothing_gives_probabilities():
    frame = xor().assign(copy=lambda f: f["y"])
    model = bw.fit(frame, "y", "kononenko", alpha=0)
    assert_allclose(model.predict_proba(frame)[:, 1], frame["y"])


def test_a_sample_has_its_share_of_the_weight_and_favours_no_row():
    weights = np.tile([0.5, 1, 1, 7.5], 10)
    table = table_of(pd.DataFrame({"a": np.arange(40.0), "y": [0, 1] * 20, "w": weights}))
    drawn = np.zeros(40)
    for sample in islice(samples_by_weight(table, 0.1, 1), 2000):
        assert sample.weights.sum() == 10
        drawn[sample.numbers("a").astype(int)] += sample.weights
    assert_allclose(drawn / 2000, weights / 10, atol=0.04)  # four standard errors


def test_a_sample_does_not_depend_on_the_order_or_the_packing_of_the_rows():
    frame = random_rows(0, 200).assign(w=lambda f: np.ceil(f["w"]), x=[0.5, np.nan] * 100)
    repeated = frame.loc[frame.index.repeat(frame["w"])].assign(w=1)[::-1]
    first, second = (next(samples_by_weight(table_of(f), 0.1, 3)) for f in (frame, repeated))
    assert_array_equal(first.cells(), second.cells())
    assert_array_equal(first.weights, second.weights)


@pytest.mark.parametrize("levels", [1, 2, 3])
def test_sbc_keeps_what_the_top_of_the_printed_tree_tests(levels):
    frame = duplicated()
    lines = [line.split(" = ")[0] for line in str(bw.fit(frame, "y", "c45")).splitlines()]
    tested = {line.split()[-1] for line in lines if line and line.count("|") < levels}
    kept = [name for name in frame if name in tested]
    model = bw.fit(frame, "y", "sbc", sample_fraction=1, trees=1, top_levels=levels)
    assert model.attributes == kept
    assert_allclose(
        model.predict_proba(frame), bw.fit(frame[[*kept, "y"]], "y", "nb").predict_proba(frame)
    )


def test_sbc_says_when_its_samples_are_too_small(caplog):
    with caplog.at_level(logging.INFO, "bayeswood"):
        assert bw.fit(xor(15), "y", "sbc").attributes == []
    assert "sample_fraction=1" in caplog.text


@pytest.mark.parametrize("method", ["fssj", "bsej", "kononenko", "sp-tan"])
def test_no_table_passes_the_cell_limit(method):
    model = bw.fit(xor(), "y", method, max_cells=26)  # a x b x y has 27, with the missing places
    assert max(len(factor.scope) for factor in model._predictor.members[0]) == 2
    with pytest.raises(bw.BayeswoodError, match="'noise' has 3 values.*ignore='noise'"):
        bw.fit(xor(), "y", method, max_cells=11)


@pytest.mark.parametrize(
    ("method", "most"),
    [
        ("forward-nb", 1000),
        ("fssj", 200),
        *((m, 200) for m in ("bsej", "kononenko", "sp-tan", "lbr")),
    ],
)
def test_too_wide_a_table_is_refused(method, most):
    rows = [{f"x{i}": "ab"[y] for i in range(most + 1)} | {"y": y} for y in (0, 1, 0, 1)]
    with pytest.raises(bw.BayeswoodError, match=f"at most {most:,} attributes"):
        bw.fit(rows, "y", method)


def test_a_search_on_a_sample_still_counts_every_row(monkeypatch):
    monkeypatch.setattr(leave_one_out, "_MOST_TERMS", 600)
    model = bw.fit(xor(), "y", "bsej")
    assert ((), ("a", "b")) in structure(model)
    assert {counts.weights.sum() for counts in model._predictor.counts} == {600}
