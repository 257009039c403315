"""The binning rules against slow, obvious versions, and on awkward columns."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import bayeswood as bw
from bayeswood.base.options import choices, declared
from bayeswood.schema.columns import Column, Schema
from bayeswood.schema.table import Table
from bayeswood.stats.binning import BinningOptions, binned_schema, supervised

every_binning = pytest.mark.parametrize(
    "binning", choices(declared(BinningOptions)["binning"].type)
)


def cuts_of(values, labels, weights=None, **options):
    schema = Schema((Column("x"), Column("y", tuple(range(max(labels) + 1)))), "y")
    arrays = {"x": np.array(values, float), "y": np.array(labels, np.int32)}
    table = Table(schema, arrays, np.ones(len(values)) if weights is None else weights * 1.0)
    return list(binned_schema(table, BinningOptions(**options))["x"].cuts)


def noisy_steps(seed, n_rows=120):
    rng = np.random.default_rng(seed)
    values = rng.integers(0, rng.choice([8, 40, 400]), n_rows)
    n_classes = rng.integers(2, 5)
    labels = (values * 5 // values.max()) % n_classes
    return values, np.where(rng.random(n_rows) < 0.25, rng.integers(0, n_classes, n_rows), labels)


def slow_mdl(counts, first=0):
    def bits(part):
        return stats.entropy(part.sum(axis=0), base=2)

    def present(part):
        return int(np.count_nonzero(part.sum(axis=0)))

    if len(counts) < 2:
        return []
    n = counts.sum()
    after = [
        sum(p.sum() * bits(p) for p in np.split(counts, [i])) / n for i in range(1, len(counts))
    ]
    at = 1 + np.argmin(np.round(after, 11))
    low, high = counts[:at], counts[at:]
    cost = np.log2(n - 1) + np.log2(3 ** present(counts) - 2) - present(counts) * bits(counts)
    cost += present(low) * bits(low) + present(high) * bits(high)
    if bits(counts) - min(after) <= max(cost / n, 0):
        return []
    return [*slow_mdl(low, first), first + at, *slow_mdl(high, first + at)]


def slow_one_r(counts):
    starts = [0]
    for place in range(1, len(counts)):
        bucket = counts[starts[-1] : place].sum(axis=0)
        if bucket.max() >= 6 and bucket.argmax() != counts[place].argmax():
            starts.append(place)
    classes = np.add.reduceat(counts, starts).argmax(axis=1)
    return [start for start, (a, b) in zip(starts[1:], pairwise(classes), strict=True) if a != b]


def slow_chimerge(counts):
    def statistic(pair):
        table = np.array(pair) + 1e-4
        expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
        return ((table - expected) ** 2 / expected).sum()

    starts, threshold = list(range(len(counts))), stats.chi2.ppf(0.95, counts.shape[1] - 1)
    while len(starts) > 1:
        found = np.array(list(map(statistic, pairwise(np.add.reduceat(counts, starts)))))
        if found.min() > threshold:
            break
        del starts[1 + np.argmax(found <= found.min() + 1e-10)]
    return starts[1:]


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize(
    ("binning", "slow"), [("mdl", slow_mdl), ("1r", slow_one_r), ("chimerge", slow_chimerge)]
)
def test_rules_that_follow_the_class(binning, slow, seed):
    values, labels = noisy_steps(seed)
    table = pd.crosstab(values, labels)
    expected = [(table.index[at - 1] + table.index[at]) / 2 for at in slow(table.to_numpy())]
    assert cuts_of(values, labels, binning=binning) == expected


@every_binning
@pytest.mark.parametrize("seed", range(5))
def test_weights_equal_repeated_rows_and_missing_values_are_ignored(binning, seed):
    values, labels = noisy_steps(seed)
    times = np.random.default_rng(seed).integers(1, 4, len(values))
    repeated = [*values.repeat(times), np.nan, np.nan], [*labels.repeat(times), 0, 1]
    assert cuts_of(values, labels, times, binning=binning) == cuts_of(*repeated, binning=binning)


@every_binning
@pytest.mark.parametrize("values", [[np.nan] * 4, [3.0] * 4, [np.nan, 1, np.nan, np.nan]])
def test_a_column_that_does_not_vary_has_one_bin(binning, values):
    assert cuts_of(values, [0, 1, 0, 1], binning=binning) == []


@every_binning
@pytest.mark.parametrize("pair", [(-1.7e308, 1.7e308), (1.0, np.nextafter(1.0, 2))])
def test_the_farthest_and_the_nearest_values_are_kept_apart(binning, pair):
    (cut,) = cuts_of(np.repeat(pair, 10), np.repeat([0, 1], 10), binning=binning, bins=2)
    assert pair[0] <= cut < pair[1]


@pytest.mark.parametrize("heavy", [0, 3.5, 9])
def test_a_value_that_fills_most_rows_gets_its_own_bin(heavy):
    values = np.array([heavy] * 95 + [1, 2, 3, 4, 5])
    model = bw.fit(pd.DataFrame({"x": values, "y": np.arange(100) % 2}), "y", "nb")
    bins = np.searchsorted(model.cuts["x"], values)
    assert np.bincount(bins).min() > 0 and np.bincount(bins)[bins[0]] == 95
    assert f"Bins made: x {bins.max() + 1}" in str(model)


@pytest.mark.parametrize("scale", [0.1, 0.7, 1 / 3, 300.3])
def test_equal_frequency_does_not_depend_on_the_scale_of_the_weights(scale):
    for n_rows in range(20, 120):
        values, weights = np.arange(n_rows), 0.5 + np.arange(n_rows) % 3
        assert cuts_of(values, values % 2, weights * scale) == cuts_of(values, values % 2, weights)


def test_mdl_finds_planted_steps_among_many_distinct_values():
    rng = np.random.default_rng(0)
    values = rng.random(100_000)
    labels = rng.random(len(values)) < np.where((values > 0.3) & (values < 0.6), 0.9, 0.2)
    cuts = cuts_of(values, labels.astype(int), binning="mdl")
    # The few rows between a cut and the true step can pay for a second cut beside the first.
    assert set(np.round(cuts, 3)) == {0.3, 0.6}


@pytest.mark.parametrize("binning", ["mdl", "chimerge", "1r"])
def test_a_rule_that_follows_the_class_needs_a_target(binning):
    table = Table(Schema((Column("x"),)), {"x": np.arange(3.0)}, np.ones(3))
    with pytest.raises(bw.BayeswoodError, match="there is no target"):
        binned_schema(table, BinningOptions(binning=binning))


def test_chimerge_refuses_a_table_past_the_limit(monkeypatch):
    monkeypatch.setattr(supervised, "MOST_CELLS", 10)
    with pytest.raises(bw.BayeswoodError, match="12 cells for the 6 values of 'x'"):
        cuts_of(range(6), [0, 1] * 3, binning="chimerge")
