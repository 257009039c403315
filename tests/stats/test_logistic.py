"""The one logistic regression, against scikit-learn's and SciPy's solvers."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit, log_expit, log_softmax, softmax
from sklearn.linear_model import LogisticRegression as Peer

from bayeswood.kernels.log_loss import loss_and_derivatives
from bayeswood.kernels.newton import Features
from bayeswood.stats.logistic import LogisticRegression


def problem(n_classes, is_soft):
    rng = np.random.default_rng(n_classes)
    x = rng.normal(size=(300, 3)).astype(np.float32)
    chances = softmax(x @ rng.normal(size=(3, n_classes)), axis=1)
    targets = chances if is_soft else rng.multinomial(1, chances).astype(float)
    return x, targets, rng.uniform(0.5, 2, 300)


def unfitted(x, targets, weights):
    n_logits = 1 if targets.shape[1] == 2 else targets.shape[1]
    own = np.ascontiguousarray(targets.T[-n_logits:])
    return LogisticRegression(
        Features(x.T.copy()), own, weights, np.ones(3), np.zeros((n_logits, 3))
    )


@pytest.mark.parametrize("is_soft", [False, True])
@pytest.mark.parametrize("n_classes", [2, 4])
def test_weights_equal_scikit_learns(n_classes, is_soft):
    x, targets, weights = problem(n_classes, is_soft)
    fit = unfitted(x, targets, weights)
    fit.descend(np.array([np.eye(3) / 10] * fit.n_logits), 1e-12)
    # A soft target is a row of each class, weighted by its share.
    rows, labels = x.astype(float).repeat(n_classes, axis=0), np.tile(np.arange(n_classes), len(x))
    peer = Peer(fit_intercept=False, tol=1e-10).fit(
        rows, labels, (targets * weights[:, None]).ravel()
    )
    assert fit.weights == pytest.approx(peer.coef_, abs=1e-4)


@pytest.mark.parametrize("is_soft", [False, True])
@pytest.mark.parametrize("n_classes", [2, 4])
def test_the_loss_and_its_derivatives_equal_scipys(n_classes, is_soft):
    _, targets, weights = problem(n_classes, is_soft)
    scores = np.random.default_rng(0).normal(size=(n_classes, 300)) * np.geomspace(0.1, 2000, 300)
    own = slice(n_classes == 2, None)
    scores[: own.start] = 0
    logs = log_softmax(scores, axis=0)
    loss, errors, variances = loss_and_derivatives(scores[own], targets.T[own], weights)
    assert loss == pytest.approx(-(weights * targets.T * logs).sum(), rel=1e-12)
    assert errors == pytest.approx((weights * (targets.T - np.exp(logs)))[own])
    assert variances == pytest.approx((weights * np.exp(logs) * -np.expm1(logs))[own])


@pytest.mark.parametrize("score", [-300.0, -30.0, 30.0, 300.0])
def test_a_sure_and_right_row_keeps_every_digit(score):
    loss, errors, _ = loss_and_derivatives(np.array([[score]]), [[float(score > 0)]], [1.0])
    assert loss == pytest.approx(-log_expit(abs(score)), rel=1e-12, abs=0)
    assert abs(errors[0, 0]) == pytest.approx(expit(-abs(score)), rel=1e-12, abs=0)


def test_weights_with_floors_equal_scipys():
    x, targets, weights = problem(2, is_soft=False)
    fit, floors = unfitted(x, targets, weights), np.array([0, 0, -np.inf])
    for _ in range(20):
        fit.step_above(floors, 1e-9, np.zeros(len(x)))

    def loss(w):
        return weights @ (np.logaddexp(0, x @ w) - targets[:, 1] * (x @ w)) + w @ w / 2

    best = minimize(loss, np.zeros(3), bounds=[(low, None) for low in floors], tol=1e-12)
    assert (best.x == 0).any() and fit.weights[0] == pytest.approx(best.x, abs=1e-4)
    assert fit.loss == pytest.approx(best.fun)
