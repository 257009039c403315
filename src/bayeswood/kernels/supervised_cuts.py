"""Cuts that follow the class. Gap `i` lies between the sorted groups of rows `i` and `i + 1`.

Group `g` holds the entries from `starts[g]` up to `starts[g + 1]`, each a class and its weight.
"""

import cython
from cython import Py_ssize_t, double
from cython.cimports.libc.math import INFINITY, log2

TIE = cython.declare(double, 1e-10)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def n_log_n(weight: double) -> double:
    return weight * log2(weight) if weight > 0 else 0


def running_entropy(
    starts: cython.const[Py_ssize_t][::1],
    labels: cython.const[Py_ssize_t][::1],
    weights: cython.const[double][::1],
    backwards: cython.bint,
    totals: double[::1],
    terms: double[::1],
    bits: double[::1],
) -> None:
    """Set `bits[g]` to weight times entropy of the groups up to `g`, or from `g` on.

    `totals` and `terms` start as zeros, one for each class.
    """
    step: Py_ssize_t
    group: Py_ssize_t
    entry: Py_ssize_t
    k: Py_ssize_t
    term: double
    weight: double = 0
    sum_of_terms: double = 0
    with cython.nogil:
        for step in range(bits.shape[0]):
            group = bits.shape[0] - 1 - step if backwards else step
            for entry in range(starts[group], starts[group + 1]):
                k = labels[entry]
                weight += weights[entry]
                totals[k] += weights[entry]
                term = n_log_n(totals[k])
                sum_of_terms += term - terms[k]
                terms[k] = term
            bits[group] = n_log_n(weight) - sum_of_terms


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def leads(weight: double, k: Py_ssize_t, top_weight: double, top: Py_ssize_t) -> cython.bint:
    """Whether class `k` takes the majority from `top`. The first class wins a tie."""
    return weight > top_weight * (1 - TIE if k < top else 1 + TIE)


def one_r_buckets(
    starts: cython.const[Py_ssize_t][::1],
    labels: cython.const[Py_ssize_t][::1],
    weights: cython.const[double][::1],
    least: double,
    bucket: double[::1],
    majority: Py_ssize_t[::1],
) -> None:
    """Set `majority[g]` to the class of the bucket that ends with group `g`, if one does.

    `bucket` starts as zeros, one for each class.
    """
    group: Py_ssize_t
    entry: Py_ssize_t
    best: Py_ssize_t
    k: Py_ssize_t
    opened: Py_ssize_t = 0
    top: Py_ssize_t = 0
    with cython.nogil:
        for group in range(majority.shape[0]):
            best = starts[group]
            for entry in range(starts[group] + 1, starts[group + 1]):
                if leads(weights[entry], labels[entry], weights[best], labels[best]):
                    best = entry
            if bucket[top] >= least * (1 - TIE) and labels[best] != top:
                majority[group - 1] = top
                for entry in range(starts[opened], starts[group]):
                    bucket[labels[entry]] = 0
                opened = group
            for entry in range(starts[group], starts[group + 1]):
                k = labels[entry]
                bucket[k] += weights[entry]
                if leads(bucket[k], k, bucket[top], top):
                    top = k
            if group == majority.shape[0] - 1:
                majority[group] = top


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def chi_square(first: cython.p_double, second: cython.p_double, n_classes: Py_ssize_t) -> double:
    padding: double = 1e-4  # keeps empty cells defined, as in R's package discretization
    k: Py_ssize_t
    gap: double
    total: double = 0
    n_first: double = 0
    n_second: double = 0
    for k in range(n_classes):
        n_first += first[k] + padding
        n_second += second[k] + padding
    for k in range(n_classes):
        gap = (first[k] + padding) / n_first - (second[k] + padding) / n_second
        total += gap * gap / (first[k] + second[k] + 2 * padding)
    return total * n_first * n_second


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def put(least: cython.p_double, node: Py_ssize_t, value: double) -> cython.int:
    """Set a leaf of the tree in which each node holds the lesser of its two children."""
    while node and least[node] != value:
        least[node] = value
        value = min(value, least[node ^ 1])
        node //= 2
    return 0


def chi_merge(
    counts: double[:, ::1],
    threshold: double,
    before: Py_ssize_t[::1],
    after: Py_ssize_t[::1],
    least: double[::1],
    cancel: cython.const[cython.uchar][::1],
) -> None:
    """Merge neighbouring rows of `counts` until every pair's statistic is above `threshold`.

    `before` and `after` link each group to its neighbours. `least` starts as infinities, twice a
    power of two in number; its second half ends up finite for each group that opens an interval
    other than the first.
    """
    n_groups: Py_ssize_t = counts.shape[0]
    n_classes: Py_ssize_t = counts.shape[1]
    leaves: Py_ssize_t = least.shape[0] // 2
    rows: cython.p_double = cython.address(counts[0, 0])
    tree: cython.p_double = cython.address(least[0])
    group: Py_ssize_t
    node: Py_ssize_t
    low: Py_ssize_t
    high: Py_ssize_t
    k: Py_ssize_t
    kept: cython.p_double
    with cython.nogil:
        for group in range(1, n_groups):
            kept = rows + group * n_classes
            put(tree, leaves + group, chi_square(kept - n_classes, kept, n_classes))
        while tree[1] <= threshold and not cancel[0]:
            node = 1
            while node < leaves:  # down to the lowest pair that ties for the least statistic
                node = 2 * node + (not tree[2 * node] <= tree[1] + TIE)
            put(tree, node, INFINITY)
            group = node - leaves
            low, high = before[group], after[group]
            kept = rows + low * n_classes
            for k in range(n_classes):
                kept[k] += counts[group, k]
            after[low] = high
            if low > 0:
                put(tree, leaves + low, chi_square(rows + before[low] * n_classes, kept, n_classes))
            if high < n_groups:
                before[high] = low
                put(tree, leaves + high, chi_square(kept, rows + high * n_classes, n_classes))
