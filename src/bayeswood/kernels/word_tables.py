"""Tables with a line for each word. Row `r` has the words `words[starts[r] : starts[r + 1]]`."""

import cython
import numpy as np
from cython import Py_ssize_t, double
from cython.cimports.libc.math import exp, fabs


def renumbered(
    starts: cython.const[Py_ssize_t][::1],
    words: cython.const[cython.int][::1],
    numbers: cython.const[cython.int][::1],
):
    """The sets with each word's new number, and without those whose number is negative."""
    row: Py_ssize_t
    place: Py_ssize_t
    count: Py_ssize_t = 0
    found = np.empty(words.shape[0], np.int32)
    kept: cython.int[::1] = found
    ends: Py_ssize_t[::1] = np.zeros(starts.shape[0], np.intp)
    with cython.nogil:
        for row in range(starts.shape[0] - 1):
            for place in range(starts[row], starts[row + 1]):
                kept[count] = numbers[words[place]]
                count += kept[count] >= 0
            ends[row + 1] = count
    return np.asarray(ends), found[:count]


def count_words(
    starts: cython.const[Py_ssize_t][::1],
    words: cython.const[cython.int][::1],
    labels: cython.const[cython.int][::1],
    weights: cython.const[double][::1],
    counts: double[:, ::1],
) -> None:
    """Add each row's weight to `counts`, of shape (words, classes)."""
    row: Py_ssize_t
    place: Py_ssize_t
    with cython.nogil:
        for row in range(starts.shape[0] - 1):
            if weights[row]:
                for place in range(starts[row], starts[row + 1]):
                    counts[words[place], labels[row]] += weights[row]


def add_lines(
    starts: cython.const[Py_ssize_t][::1],
    words: cython.const[cython.int][::1],
    table: cython.const[double][:, ::1],
    scores: double[:, ::1],
) -> None:
    """Add to each row's `scores` the lines of its words."""
    row: Py_ssize_t
    place: Py_ssize_t
    k: Py_ssize_t
    with cython.nogil:
        for row in range(starts.shape[0] - 1):
            for place in range(starts[row], starts[row + 1]):
                for k in range(table.shape[1]):
                    scores[row, k] += table[words[place], k]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def dual_step(margin: double, reach: double, error: double) -> double:
    """The `e` that is the logistic function of -(margin + reach * (e - error)), by Newton's rule.

    Each step is kept within what is known to bracket the root.
    """
    low: double = margin - reach * error
    high: double = low + reach
    at: double = margin
    found: double = 0
    excess: double
    for _ in range(60):
        found = 1 / (1 + exp(at))
        excess = at - margin - reach * (found - error)
        if fabs(excess) < 0.01:
            break
        if excess > 0:
            high = at
        else:
            low = at
        at -= excess / (1 + reach * found * (1 - found))
        if not low < at < high:
            at = (low + high) / 2
    return found


def dual_sweep(
    starts: cython.const[Py_ssize_t][::1],
    words: cython.const[cython.int][::1],
    order: cython.const[Py_ssize_t][::1],
    labels: cython.const[cython.int][::1],
    costs: cython.const[double][::1],
    variances: cython.const[double][:, ::1],
    errors: double[:, ::1],
    table: double[:, ::1],
) -> None:
    """One sweep of dual coordinate descent for a ridge logistic regression of each class.

    `table` has the weights, and `variances` those of their priors; the last line of each is the
    constant's. `errors`, of shape (rows, classes), are the dual variables over the rows' `costs`.
    Both start at 0. A label that is no column's is of the rest.
    """
    n: Py_ssize_t = table.shape[1]
    last: Py_ssize_t = table.shape[0] - 1
    room: double[:, ::1] = np.empty((2, n))
    sums: cython.p_double = cython.address(room[0, 0])
    reaches: cython.p_double = cython.address(room[1, 0])
    line: cython.p_double
    spread: cython.p_const_double
    turn: Py_ssize_t
    row: Py_ssize_t
    place: Py_ssize_t
    k: Py_ssize_t
    sign: double
    error: double
    with cython.nogil:
        for turn in range(order.shape[0]):
            row = order[turn]
            for k in range(n):
                sums[k], reaches[k] = table[last, k], variances[last, k]
            for place in range(starts[row], starts[row + 1]):
                line = cython.address(table[words[place], 0])
                spread = cython.address(variances[words[place], 0])
                for k in range(n):
                    sums[k] += line[k]
                    reaches[k] += spread[k]
            for k in range(n):
                sign = 1 if labels[row] == k else -1
                error = dual_step(sign * sums[k], costs[row] * reaches[k], errors[row, k])
                sums[k] = sign * costs[row] * (error - errors[row, k])
                errors[row, k] = error
                table[last, k] += sums[k] * variances[last, k]
            for place in range(starts[row], starts[row + 1]):
                line = cython.address(table[words[place], 0])
                spread = cython.address(variances[words[place], 0])
                for k in range(n):
                    line[k] += sums[k] * spread[k]
