"""The log loss of some scores against hard or soft targets, and its two derivatives."""

import cython
import numpy as np
from cython import Py_ssize_t, double
from cython.cimports.libc.math import exp, fabs, log

BLOCK = cython.declare(Py_ssize_t, 256)  # rows that stay in the cache from one loop to the next


def loss_and_derivatives(scores, targets, weights):
    """The weighted loss, and each row's weight times t - p, and times p (1 - p).

    All but the weights have the shape (logits, rows). Two classes share one logit.
    """
    measure = _of_softmax if len(scores) > 1 else _of_one_logit
    return measure(*map(np.ascontiguousarray, (scores, targets, weights)))


def _of_one_logit(
    scores: cython.const[double][:, ::1],
    targets: cython.const[double][:, ::1],
    weights: cython.const[double][::1],
):
    """Measured from the class that its score favours, a row's loss keeps every digit."""
    errors: double[:, ::1] = np.empty((1, scores.shape[1]))
    variances: double[:, ::1] = np.empty((1, scores.shape[1]))
    odds = cython.declare(double[256])
    logs = cython.declare(double[256])
    loss: double = 0
    block: Py_ssize_t
    at: Py_ssize_t
    with cython.nogil:
        for block in range((scores.shape[1] + BLOCK - 1) // BLOCK):
            first: Py_ssize_t = block * BLOCK
            size: Py_ssize_t = min(BLOCK, scores.shape[1] - first)
            for at in range(size):
                odds[at] = exp(-fabs(scores[0, first + at]))
            for at in range(size):
                logs[at] = log(1 + odds[at])
            part: double = 0
            for at in range(size):
                row: Py_ssize_t = first + at
                favoured: double = scores[0, row] > 0
                likelier: double = 1 / (1 + odds[at])
                gap: double = targets[0, row] - favoured
                # What adding 1 rounded away is put back, as log1p would, but sooner.
                lost: double = (odds[at] - ((1 + odds[at]) - 1)) * likelier
                part += weights[row] * (logs[at] + lost - gap * scores[0, row])
                errors[0, row] = weights[row] * (gap + (2 * favoured - 1) * odds[at] * likelier)
                variances[0, row] = weights[row] * odds[at] * likelier * likelier
            loss += part
    return loss, np.asarray(errors), np.asarray(variances)


def _of_softmax(
    scores: cython.const[double][:, ::1],
    targets: cython.const[double][:, ::1],
    weights: cython.const[double][::1],
):
    errors: double[:, ::1] = np.empty((scores.shape[0], scores.shape[1]))
    variances: double[:, ::1] = np.empty((scores.shape[0], scores.shape[1]))
    tops = cython.declare(double[256])
    totals = cython.declare(double[256])
    losses = cython.declare(double[256])
    loss: double = 0
    block: Py_ssize_t
    k: Py_ssize_t
    at: Py_ssize_t
    with cython.nogil:
        for block in range((scores.shape[1] + BLOCK - 1) // BLOCK):
            first: Py_ssize_t = block * BLOCK
            size: Py_ssize_t = min(BLOCK, scores.shape[1] - first)
            for at in range(size):
                tops[at], totals[at], losses[at] = scores[0, first + at], 0, 0
            for k in range(1, scores.shape[0]):
                for at in range(size):
                    tops[at] = max(tops[at], scores[k, first + at])
            for k in range(scores.shape[0]):
                odds: cython.p_double = cython.address(errors[k, first])
                for at in range(size):
                    odds[at] = scores[k, first + at] - tops[at]
                    losses[at] -= targets[k, first + at] * odds[at]
                for at in range(size):
                    odds[at] = exp(odds[at])
                    totals[at] += odds[at]
            part: double = 0
            for at in range(size):
                part += weights[first + at] * (losses[at] + log(totals[at]))
                totals[at] = 1 / totals[at]
            loss += part
            for k in range(scores.shape[0]):
                for at in range(size):
                    chance: double = errors[k, first + at] * totals[at]
                    errors[k, first + at] = weights[first + at] * (targets[k, first + at] - chance)
                    variances[k, first + at] = weights[first + at] * chance * (1 - chance)
    return loss, np.asarray(errors), np.asarray(variances)
