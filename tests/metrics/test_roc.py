"""The ROC area and DeLong's variance, against the table of all pairs."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from bayeswood.metrics.roc import roc_area, score_counts


def sample(seed, n_rows=120):
    random = np.random.default_rng(seed)
    in_class = random.random(n_rows) < 0.3
    return in_class, (in_class + random.normal(size=n_rows)).round(1), random


def by_pairs(in_class, scores):
    """The paper's formulas, on its table of every pair of rows."""
    pairs = (np.sign(scores[in_class, None] - scores[~in_class]) + 1) / 2
    parts = (pairs.mean(axis=axis) for axis in (0, 1))
    return pairs.mean(), sum(part.var(ddof=1) / len(part) for part in parts)


def test_ties_count_half_and_frequency_weights_are_repeated_rows():
    in_class, scores, random = sample(0)
    weights = random.integers(1, 4, len(scores))
    found = roc_area(score_counts(in_class, scores, weights))
    assert found[:2] == pytest.approx(by_pairs(in_class.repeat(weights), scores.repeat(weights)))
    assert found.area == pytest.approx(roc_auc_score(in_class, scores, sample_weight=weights))


def test_equal_survey_weights_add_no_cases():
    in_class, scores, _ = sample(1)
    counts = [score_counts(in_class, scores, np.full(len(scores), w)) for w in (300.0, 300.0**2)]
    assert roc_area(*counts)[:2] == pytest.approx(by_pairs(in_class, scores))


@pytest.mark.parametrize("spread", [0, 0.7])
def test_the_interval_covers_the_true_area(spread):
    truth, covered = 0.7602, []  # Phi(1 / sqrt(2)), for unit normals one apart
    for seed in range(1000):
        in_class, scores, random = sample(seed, 300)
        weights = random.lognormal(0, spread, 300)
        low, high = roc_area(*(score_counts(in_class, scores, weights**k) for k in (1, 2))).interval
        covered.append(low <= truth <= high)
    assert 0.93 <= np.mean(covered) <= 0.97


def test_edges():
    assert roc_area(np.array([[3.0, 2], [0, 0]])) is None
    assert roc_area(np.array([[3.0, 2], [0, 1]])).interval == (0, 1)
    assert roc_area(np.array([[30.0], [5]])).interval == (0.5, 0.5)
    assert roc_area(np.array([[30.0, 0], [0, 5]])).interval == pytest.approx((0.5655, 1), abs=1e-4)
