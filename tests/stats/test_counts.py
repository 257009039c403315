"""Counts and moments, their algebra, and the probabilities that are made from counts."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose

import bayeswood as bw
from bayeswood.models.factors.smoothing import Smoothing
from bayeswood.schema.columns import Column, Schema
from bayeswood.schema.table import Table
from bayeswood.stats.counts import count
from bayeswood.stats.moments import Grouping, measure

SIZES = {"a": 2, "b": 3, "c": 4, "y": 2}
SCOPE = tuple(SIZES)


def random_table(n_rows=200):
    rng = np.random.default_rng(0)
    columns = [Column(name, tuple(range(size))) for name, size in SIZES.items()]
    arrays = {n: rng.integers(0, s + (n != "y"), n_rows, np.int32) for n, s in SIZES.items()}
    arrays["x"] = np.where(rng.random(n_rows) < 0.1, np.nan, rng.normal(size=n_rows))
    return Table(Schema((*columns, Column("x")), "y"), arrays, rng.uniform(0.1, 3, n_rows))


TABLE = random_table()


def weight_where(**codes):
    return TABLE.weights @ np.all([TABLE.codes(name) == c for name, c in codes.items()], axis=0)


def test_each_cell_holds_the_weight_of_its_rows():
    counts = count(TABLE, SCOPE)
    for cell in np.ndindex(counts.weights.shape):
        assert counts.weights[cell] == pytest.approx(
            weight_where(**dict(zip(SCOPE, cell, strict=True)))
        )
    assert counts.known.shape == tuple(SIZES.values())


def test_counts_add_subtract_and_sum_out():
    whole, head, tail = (count(TABLE.take(slice(*s)), SCOPE) for s in [(200,), (70,), (70, 200)])
    assert_allclose((head + tail).weights, whole.weights)
    assert_allclose((whole - head).weights, tail.weights, atol=1e-12)
    for scope in [("y",), ("c", "a"), ("y", "a", "c", "b")]:
        assert_allclose(whole.marginal(scope).weights, count(TABLE, scope).weights)


def test_an_enormous_table_is_refused_before_it_is_made():
    schema = Schema(tuple(Column(name, tuple(range(999))) for name in "abc"))
    table = Table(schema, dict.fromkeys("abc", np.zeros(1, np.int32)), np.ones(1))
    with pytest.raises(bw.BayeswoodError, match="'a', 'b', 'c' would have 1,000,000,000 cells"):
        count(table, ("a", "b", "c"))


@pytest.mark.parametrize("k", [None, 7.0])
@pytest.mark.parametrize("given", [("y",), ("a", "y"), ("a", "b", "y"), ()])
def test_a_missing_value_is_answered_as_if_its_column_were_not_there(given, k):
    found = np.exp(Smoothing(0.5, k).factor(count(TABLE, SCOPE), given).log_table)
    for cell in np.ndindex(found.shape):
        known = {name: code for name, code in zip(SCOPE, cell, strict=True) if code < SIZES[name]}
        outcome = [name for name in known if name not in given]
        rivals = [
            weight_where(**known | dict(zip(outcome, codes, strict=True)))
            for codes in product(*(range(SIZES[name]) for name in outcome))
        ]
        expected = (weight_where(**known) + 0.5) / (sum(rivals) + 0.5 * (k or len(rivals)))
        assert found[cell] == pytest.approx(expected if outcome else 1)


def test_moments_are_the_weighted_mean_and_deviation_of_each_group_and_class():
    moments, x = measure(TABLE, Grouping("x", (0.0,))), TABLE.numbers("x")
    assert moments.span == (np.nanmin(x), np.nanmax(x))
    for (group, inside), label in product(enumerate([x <= 0, x > 0]), range(2)):
        rows = inside & (TABLE.labels == label)
        weights = TABLE.weights[rows]
        deviation = np.cov(x[rows], aweights=weights, ddof=0) ** 0.5
        expected = weights.sum(), np.average(x[rows], weights=weights), deviation
        assert_allclose([array[group, label] for array in moments.arrays], expected)


@pytest.mark.parametrize("at", [0, 1, 70])
@pytest.mark.parametrize(
    "grouping", [Grouping("x"), Grouping("x", (-1, 2.2)), Grouping("x", (), 0.3)]
)
def test_moments_add(grouping, at):
    head, tail = (measure(TABLE.take(rows), grouping) for rows in (slice(at), slice(at, None)))
    whole = measure(TABLE, grouping)
    assert_allclose((head + tail).arrays, whole.arrays, atol=1e-14)
    assert (head + tail).span == whole.span
