"""Cuts that follow the class. Gap `i` lies between the sorted groups of rows `i` and `i + 1`.

Group `g` holds the entries from `starts[g]` up to `starts[g + 1]`, each a class and its weight.
"""

import cython
from cython import Py_ssize_t, double
from cython.cimports.libc.math import INFINITY, log2, pow

TIE = cython.declare(double, 1e-10)
MDL_TIE = cython.declare(double, 1e-12)  # in bits per row


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def n_log_n(weight: double) -> double:
    return weight * log2(weight) if weight > 0 else 0


def group_rows(
    values: cython.const[double][::1],
    row_labels: cython.const[cython.int][::1],
    row_weights: cython.const[double][::1],
    joins_runs: cython.bint,
    entry_of: Py_ssize_t[::1],
    lows: double[::1],
    highs: double[::1],
    starts: Py_ssize_t[::1],
    labels: Py_ssize_t[::1],
    weights: double[::1],
) -> Py_ssize_t:
    """Make a group of each of the rising `values`, and return how many there are.

    With `joins_runs`, neighbours that have the same one class share a group. `entry_of` starts as
    -1 for each class. The arrays after it have room for one more than the rows.
    """
    row: Py_ssize_t = 0
    group: Py_ssize_t = 0
    n_entries: Py_ssize_t = 0
    k: Py_ssize_t = 0
    with cython.nogil:
        while row < values.shape[0]:
            starts[group] = n_entries
            lows[group] = values[row]
            highs[group] = values[row]
            while row < values.shape[0] and values[row] == lows[group]:
                k = row_labels[row]
                if entry_of[k] < starts[group]:
                    entry_of[k], labels[n_entries], weights[n_entries] = n_entries, k, 0
                    n_entries += 1
                weights[entry_of[k]] += row_weights[row]
                row += 1
            if (
                joins_runs
                and group
                and starts[group - 1] + 2 == n_entries
                and labels[n_entries - 2] == k
            ):
                n_entries -= 1
                entry_of[k] = n_entries - 1
                weights[n_entries - 1] += weights[n_entries]
                highs[group - 1] = highs[group]
            else:
                group += 1
        starts[group] = n_entries
    return group


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def running_entropy(
    starts: cython.const[Py_ssize_t][::1],
    labels: cython.const[Py_ssize_t][::1],
    weights: cython.const[double][::1],
    first: Py_ssize_t,
    end: Py_ssize_t,
    backwards: cython.bint,
    by_class: double[:, ::1],
    sums: double[:, ::1],
) -> cython.int:
    """Set `sums[g]` for the groups from `first` up to `g`, or from `g` on to before `end`.

    They are the weight times the entropy, the weight, and the number of classes. `by_class` has two
    zeros for each class, and is left so.
    """
    step: Py_ssize_t
    group: Py_ssize_t
    entry: Py_ssize_t
    k: Py_ssize_t
    term: double
    weight: double = 0
    sum_of_terms: double = 0
    n_classes: double = 0
    for step in range(end - first):
        group = end - 1 - step if backwards else first + step
        for entry in range(starts[group], starts[group + 1]):
            k = labels[entry]
            n_classes += by_class[k, 0] == 0 and weights[entry] > 0
            weight += weights[entry]
            by_class[k, 0] += weights[entry]
            term = n_log_n(by_class[k, 0])
            sum_of_terms += term - by_class[k, 1]
            by_class[k, 1] = term
        sums[group, 0] = n_log_n(weight) - sum_of_terms
        sums[group, 1] = weight
        sums[group, 2] = n_classes
    for entry in range(starts[first], starts[end]):
        by_class[labels[entry], 0] = 0
        by_class[labels[entry], 1] = 0
    return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def entropy_of(sums: double[:, ::1], group: Py_ssize_t) -> double:
    return max(sums[group, 0] / sums[group, 1], 0) if sums[group, 1] > 0 else 0


def mdl_openings(
    starts: cython.const[Py_ssize_t][::1],
    labels: cython.const[Py_ssize_t][::1],
    weights: cython.const[double][::1],
    by_class: double[:, ::1],
    below: double[:, ::1],
    above: double[:, ::1],
    opens: cython.uchar[::1],
    cancel: cython.const[cython.uchar][::1],
) -> None:
    """Set `opens[g]`, which starts as 0, for each group that Fayyad and Irani's rule cuts below.

    `by_class` starts as two zeros for each class. `below` and `above` have three cells a group.
    """
    n_groups: Py_ssize_t = opens.shape[0]
    first: Py_ssize_t = 0
    end: Py_ssize_t = n_groups
    middle: Py_ssize_t
    least: double
    n: double
    k: double
    cost: double
    with cython.nogil:
        while first < n_groups and not cancel[0]:
            if end - first > 1:
                running_entropy(starts, labels, weights, first, end, False, by_class, below)
                running_entropy(starts, labels, weights, first, end, True, by_class, above)
                n, k, least = below[end - 1, 1], below[end - 1, 2], INFINITY
                for middle in range(first + 1, end):
                    least = min(least, (below[middle - 1, 0] + above[middle, 0]) / n)
                middle = first + 1
                while (below[middle - 1, 0] + above[middle, 0]) / n > least + MDL_TIE:
                    middle += 1
                # The 2 is lost beside a power long before the power would overflow.
                cost = log2(max(n - 1, 1)) + (log2(pow(3, k) - 2) if k < 100 else k * log2(3))
                cost += below[middle - 1, 2] * entropy_of(below, middle - 1)
                cost += above[middle, 2] * entropy_of(above, middle)
                cost -= k * entropy_of(below, end - 1)
                if entropy_of(below, end - 1) - least > max(cost / n, MDL_TIE):
                    opens[middle], end = 1, middle
                    continue
            first, end = end, end + 1  # on to the next interval, which an earlier cut has ended
            while end < n_groups and not opens[end]:
                end += 1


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
