"""The parts of refined naive Bayes, against slow and obvious versions."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.special import log_softmax

from bayeswood.bayes.refined import weights as weight_fit
from bayeswood.bayes.refined.grid import Sample, balanced_rows, cells_of
from bayeswood.bayes.refined.pieces import corrections, naive_piece, trend
from bayeswood.bayes.refined.residuals import Residuals
from bayeswood.bayes.refined.tables import as_model, collapse, readable_model
from bayeswood.datasets.source import Source
from bayeswood.kernels.cell_sums import screen
from bayeswood.kernels.newton import Features
from bayeswood.schema.columns import Column, Schema
from bayeswood.schema.table import Table
from bayeswood.stats import logistic
from bayeswood.stats.counts import count

class_counts = pytest.mark.parametrize("n_classes", [2, 3, 5])


def sample_of(n_classes, n_rows=301):
    """Two binned columns and a nominal one, with survey weights."""
    rng = np.random.default_rng(n_classes)
    labels = rng.integers(0, n_classes, n_rows, np.int32)
    arrays = {name: rng.normal(labels / n_classes) for name in "ab"}
    arrays |= {"c": rng.integers(0, 4, n_rows, np.int32), "y": labels}
    numeric = (Column(name).binned([-1, 0, 0.5, 1, 2]) for name in "ab")
    schema = Schema((*numeric, Column("c", (0, 1, 2)), Column("y", tuple(range(n_classes)))), "y")
    table = Table(schema, arrays, rng.uniform(0.5, 2, n_rows))
    own = table.weights if (table.weights % 1).any() else np.ones(len(table))
    return Sample(table, count(table, ("y",)).known, own, np.ones(len(table.schema.classes)))


def naive(sample, place, table):
    return naive_piece(sample, place, count(table, (*sample.names((place,)), "y")).weights[:, :-1])


def residuals_of(sample):
    shape = (len(sample.logits), len(sample.table))
    return Residuals(sample, np.random.default_rng(0).normal(size=shape))


def all_pieces(sample):
    residuals = residuals_of(sample)
    pieces = [naive(sample, place, sample.table) for place in range(3)] + [trend(sample, 1)]
    for scope in [(0,), (0, 1), (1, 2), (0, 1, 2)]:
        pieces += corrections(sample, residuals, scope, None)
    return pieces


@class_counts
def test_a_naive_feature_is_the_table_made_without_that_row(n_classes):
    sample = sample_of(n_classes)
    feature = naive(sample, 0, sample.table).feature
    for row in range(10):
        without = naive(sample, 0, sample.table.take(np.arange(len(sample.table)) != row))
        assert_allclose(feature[:, row], without.table[sample.axes[0].codes[row]], atol=1e-6)


@class_counts
@pytest.mark.parametrize("scope", [(0,), (2,), (0, 2), (0, 1, 2)])
def test_a_correction_feature_is_the_table_made_without_that_row(n_classes, scope):
    sample = sample_of(n_classes)
    pieces = corrections(sample, residuals_of(sample), scope, None)
    for row, cell in enumerate(cells_of(sample.table, sample.names(scope))[:5]):
        residuals = residuals_of(sample)
        residuals.weighted[row] = 0
        for piece, without in zip(pieces, corrections(sample, residuals, scope, None), strict=True):
            assert_allclose(piece.feature[:, row], without.table[cell], atol=1e-6)


@class_counts
def test_the_weights_reach_the_minimum_that_scipy_finds(n_classes, monkeypatch):
    monkeypatch.setattr(weight_fit, "LEAST_GAIN", 1e-9)
    monkeypatch.setattr(weight_fit, "MOST_SWEEPS", 1000)
    sample = sample_of(n_classes)
    pieces, biases = all_pieces(sample), sample.log_prior.copy()
    features = np.array([np.ones_like(pieces[0].feature), *(p.feature for p in pieces)], float)

    def loss(flat):
        weights = flat.reshape(features.shape[:2])
        scores = np.einsum("tk,tkn->kn", weights, features)
        logs = log_softmax(np.vstack([0 * scores, scores]) if n_classes == 2 else scores, axis=0)
        return (weights[1:] ** 2).sum() / 2 - sample.weights @ np.choose(sample.labels, logs)

    floors = np.repeat([-np.inf, *(-np.inf if p.signed else 0 for p in pieces)], len(biases))
    best = minimize(loss, np.zeros(len(floors)), bounds=[(floor, None) for floor in floors])
    weight_fit.fit_weights(sample, pieces, biases)
    ours = np.concatenate([biases, *(piece.weights for piece in pieces)])
    assert (ours >= floors).all()
    assert loss(ours) == pytest.approx(best.fun, abs=1e-3)


@class_counts
def test_making_the_tables_readable_changes_no_prediction(n_classes):
    sample, rng = sample_of(n_classes), np.random.default_rng(1)
    pieces = all_pieces(sample)
    for piece in pieces:
        piece.weights = rng.random(len(sample.logits))
    tables = collapse(sample, pieces, sample.log_prior)
    readable = readable_model(Source.of(sample.table, 1), sample, tables, ())
    expected = as_model(sample, tables).probabilities(sample.table)
    assert_allclose(readable.probabilities(sample.table), expected, atol=1e-5)


@pytest.mark.parametrize("n_logits", [1, 3, 5])
def test_the_screening_score(n_logits):
    rng = np.random.default_rng(2)
    codes, values = rng.integers(0, 4, (3, 200), np.int32), rng.random((200, 3 * n_logits))
    sums = np.zeros((4, 4, 3 * n_logits))
    np.add.at(sums, (codes[0], codes[2]), values)
    g, h, squares = np.split(sums, 3, axis=-1)
    expected = ((g**2 - squares) / (h + 3)).sum() / np.sqrt(
        2 * n_logits * ((h / (h + 3)) ** 2).sum()
    )
    scopes = np.array([[0, 1], [0, 2]], np.intp)
    assert screen(codes, np.full(3, 4, np.intp), scopes, values, 3)[1] == pytest.approx(expected)


@pytest.mark.parametrize(("size", "n_rows"), [(1, 1), (7, 301), (40, 20_003)])
def test_the_gram_matrix(size, n_rows):
    rng = np.random.default_rng(3)
    vectors, weights = rng.random((size, n_rows), np.float32), rng.integers(-1, 4, n_rows) / 3
    assert_allclose(logistic.gram(Features(vectors), size, weights), vectors * weights @ vectors.T)


def test_only_the_larger_classes_are_thinned():
    labels = np.repeat(np.arange(4, dtype=np.int32), [500, 10, 0, 90])
    schema = Schema((Column("y", (0, 1, 2, 3)),), "y")
    table = Table(schema, {"y": labels}, np.ones(600))
    assert np.bincount(table.labels[balanced_rows(table, 300, 1)]).tolist() == [200, 10, 0, 90]
    assert np.bincount(table.labels[balanced_rows(table, 100, 1)]).tolist() == [45, 10, 0, 45]
