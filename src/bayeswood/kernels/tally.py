"""Sums over predictions. `bayeswood.metrics.tally` says what they are."""

import cython
from cython import Py_ssize_t, double
from cython.cimports.libc.math import log


def add_predictions(
    labels: cython.const[cython.int][::1],
    probabilities: cython.const[double][:, ::1],
    weights: cython.const[double][::1],
    tie: double,
    least: double,
    edges: cython.const[double][::1],
    confusion: double[:, ::1],
    bins: double[:, ::1],
) -> tuple:
    """Add to `confusion` and `bins`, and give the total log loss and squared error.

    A probability counts as no less than `least` in the log loss. One on an edge is in the bin
    below. A row whose label is past the last class is left out.
    """
    row: Py_ssize_t
    k: Py_ssize_t
    label: Py_ssize_t
    predicted: Py_ssize_t
    followed: Py_ssize_t
    place: Py_ssize_t
    n_classes: Py_ssize_t = probabilities.shape[1]
    own: cython.p_const_double
    top: double
    squares: double
    weight: double
    loss: double = 0
    error: double = 0
    with cython.nogil:
        for row in range(labels.shape[0]):
            own, label, weight = cython.address(probabilities[row, 0]), labels[row], weights[row]
            if label >= n_classes:
                continue
            top, squares, predicted, place = 0, 0, 0, 0
            for k in range(n_classes):
                top = max(top, own[k])
                squares += own[k] * own[k]
            while own[predicted] < top - tie:
                predicted += 1
            followed = 1 if n_classes == 2 else predicted
            while place < edges.shape[0] and edges[place] < own[followed]:
                place += 1
            confusion[label, predicted] += weight
            bins[0, place] += weight
            bins[1, place] += weight * own[followed]
            bins[2, place] += weight * (label == followed)
            loss -= weight * log(min(max(own[label], least), 1.0))
            error += weight * max(squares - 2 * own[label] + 1, 0.0)
    return loss, error
