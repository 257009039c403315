"""The scores of linear-Gaussian families, and partial correlations, from a correlation matrix."""

import cython
import numpy as np
from cython import Py_ssize_t, double, p_double
from cython.cimports.bayeswood.kernels.families import zeroed, zeros
from cython.cimports.bayeswood.kernels.family_scores import Family, FamilyScores
from cython.cimports.libc.math import M_E, M_PI, isnan, log, sqrt
from cython.cimports.libc.stdlib import free
from cython.cimports.libc.string import memcpy

# Added to the variance of each node that is given, in case it is a function of the others.
RIDGE = 1e-13
# The share of its variance that a node keeps, even if it is an exact function of its parents.
LEAST_RESIDUAL = 1e-9
_RIDGE = cython.declare(double, RIDGE)
_LEAST_RESIDUAL = cython.declare(double, LEAST_RESIDUAL)


def residuals(correlations, nodes, n_nodes, n_given):
    """Regress the first `n_given` nodes out, by Gaussian elimination.

    Returns each node's variance, and then each one's covariance with the first that is not given,
    in memory that the caller must free.
    """
    variances: p_double = zeros((n_given + 2) * n_nodes)
    own: Py_ssize_t
    earlier: Py_ssize_t
    place: Py_ssize_t
    for place in range(n_nodes):
        variances[place] = 1
    for own in range(n_given + 1):
        line: p_double = variances + (n_given + 1 - own) * n_nodes  # the last comes first
        for place in range(own, n_nodes):
            line[place] = correlations[nodes[own], nodes[place]]
        for earlier in range(own):
            pivot: p_double = line + (own - earlier) * n_nodes
            slope: double = pivot[own] / pivot[earlier]
            for place in range(own, n_nodes):
                line[place] -= slope * pivot[place]
        if own < n_given:
            line[own] += _RIDGE
            for place in range(n_given, n_nodes):
                variances[place] -= line[place] / line[own] * line[place]
    for place in range(n_nodes):
        variances[place] = max(variances[place], _LEAST_RESIDUAL)
    return variances


def partial_correlations(
    correlations: cython.const[double][:, ::1], scopes: cython.const[Py_ssize_t][:, ::1]
):
    """The correlation of each scope's last two nodes, given the others."""
    found: double[::1] = np.empty(len(scopes))
    size: Py_ssize_t = scopes.shape[1]
    test: Py_ssize_t
    with cython.nogil:
        for test in range(scopes.shape[0]):
            left: p_double = residuals(
                correlations, cython.address(scopes[test, 0]), size, size - 2
            )
            found[test] = left[2 * size - 1] / sqrt(left[size - 2] * left[size - 1])
            free(left)
    return np.asarray(found)


@cython.final
@cython.cclass
class GaussianScores(FamilyScores):
    """The normal log-likelihood, less the price of each slope, intercept and variance."""

    correlations: cython.const[double][:, ::1]
    sds: cython.const[double][::1]

    def __init__(self, correlations, sds, total_weight, price) -> None:
        super().__init__(len(sds), total_weight, price)
        self.correlations, self.sds = correlations, sds

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def score(self, child: Py_ssize_t, variance: double, n_parents: Py_ssize_t) -> double:
        logs: double = log(2 * M_PI * M_E * variance) + 2 * log(self.sds[child])
        return -self.total_weight / 2 * logs - self.price * (n_parents + 2)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def compute(self, family: cython.pointer[Family]) -> cython.int:
        own: Py_ssize_t = family.n_parents
        variances: p_double = residuals(self.correlations, family.scope, own + 1, own)
        family.score = self.score(family.child, variances[own], own)
        free(variances)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def extend(self, family: cython.pointer[Family], scores: p_double) -> cython.int:
        own: Py_ssize_t = family.n_parents
        size: Py_ssize_t = own + 1
        place: Py_ssize_t
        nodes: cython.pointer[Py_ssize_t] = cython.cast(
            cython.pointer[Py_ssize_t], zeroed(self.n_nodes, cython.sizeof(Py_ssize_t))
        )
        memcpy(nodes, family.scope, size * cython.sizeof(Py_ssize_t))
        for place in range(self.n_nodes):
            if isnan(scores[place]):
                nodes[size] = place
                size += 1
        variances: p_double = residuals(self.correlations, nodes, size, own)
        covariances: p_double = variances + size
        for place in range(own + 1, size):
            left: double = variances[own] - covariances[place] ** 2 / variances[place]
            # Near an exact relation the short cut loses its digits, and would disagree with `of`.
            if min(left, variances[place]) >= 1e-4:
                scores[nodes[place]] = self.score(family.child, left, own + 1)
        free(variances)
        free(nodes)
        return 0
