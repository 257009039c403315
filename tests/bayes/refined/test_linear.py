"""The linear part of refined-nb."""

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.metrics import log_loss

import bayeswood as bw
from bayeswood.bayes.refined import linear


def weak_effects(n_rows, seed):
    """Twelve attributes, each too weak to pass a test alone on a few hundred rows."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(n_rows, 12))
    y = random.random(n_rows) < expit(x[:, 0] + 0.25 * x[:, 1:].sum(axis=1))
    return pd.DataFrame(x).add_prefix("x").assign(y=y)


def test_weak_attributes_count_on_a_small_table(monkeypatch):
    later = weak_effects(3000, 9)

    def loss():
        models = (bw.fit(weak_effects(250, seed), "y") for seed in range(3))
        return np.mean([log_loss(later["y"], model.predict_proba(later)) for model in models])

    with_it = loss()
    monkeypatch.setattr(linear, "MOST_ROWS", 0)
    assert with_it < loss() - 0.015


def test_it_keeps_to_max_attributes():
    assert len(bw.fit(weak_effects(250, 0), "y", max_attributes=2).attributes) <= 2
