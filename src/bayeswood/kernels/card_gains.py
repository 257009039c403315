"""The sums behind the search for a card's lines.

`bins` is (attributes, rows). In a histogram, attribute `a` has the places from `offsets[a]` up to
`offsets[a + 1]`.
"""

import cython
import numpy as np
from cython import Py_ssize_t, double, uchar
from cython.cimports.libc.math import fabs

Singles = cython.typedef(cython.pointer[cython.const[cython.float]])

# Levels are split in the order of a class. Trying every class would cost their number squared.
MOST_ORDERS = cython.declare(Py_ssize_t, 4)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _add_fours(values: Singles, into: cython.p_float, width: Py_ssize_t) -> cython.void:
    """Copied first, four numbers cannot overlap their sums, and are added as one vector."""
    four = cython.declare(cython.float[4])
    start: Py_ssize_t
    lane: Py_ssize_t
    for start in range(width // 4):
        for lane in range(4):
            four[lane] = values[4 * start + lane] + into[4 * start + lane]
        for lane in range(4):
            into[4 * start + lane] = four[lane]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _add_rows(
    values: Singles,
    starts: cython.pointer[Py_ssize_t],
    n_rows: Py_ssize_t,
    into: cython.p_double,
    width: Py_ssize_t,
) -> cython.void:
    """Add up to sixteen columns of the rows at `starts`. Their sums stay in registers."""
    part = cython.declare(cython.float[16])
    row: Py_ssize_t
    lane: Py_ssize_t
    for lane in range(width):
        part[lane] = 0
    for row in range(n_rows):
        _add_fours(values + starts[row], part, width)
    for lane in range(width):
        into[lane] += part[lane]


def large_changes(
    before: cython.const[double][:, ::1],
    after: cython.const[double][:, ::1],
    weights: cython.const[double][::1],
    most: double,
):
    """`after` less `before`, where that is over `most` of the smaller; otherwise 0.

    So that rows which hardly count are left alone, the smaller gains 1% of the usual size.
    """
    changes: double[:, ::1] = np.empty((before.shape[0], before.shape[1]))
    k: Py_ssize_t
    row: Py_ssize_t
    weight: double = 0
    with cython.nogil:
        for row in range(before.shape[1]):
            weight += weights[row]
        for k in range(before.shape[0]):
            total: double = 0
            for row in range(before.shape[1]):
                total += after[k, row]
            least: double = 0.01 * total / weight
            for row in range(before.shape[1]):
                change: double = after[k, row] - before[k, row]
                size: double = min(before[k, row], after[k, row]) + least * weights[row]
                changes[k, row] = change * (fabs(change) > most * size)
    return np.asarray(changes)


def histograms(
    bins: cython.const[uchar][:, ::1],
    offsets: cython.const[Py_ssize_t][::1],
    groups: cython.const[uchar][::1],
    n_groups: Py_ssize_t,
    values: cython.const[cython.float][:, ::1],
):
    """The sums of the rows' `values`, whose width is a multiple of 4: (groups, bins, width)."""
    width: Py_ssize_t = values.shape[1]
    n_bins: Py_ssize_t = offsets[bins.shape[0]]
    sums: cython.float[:, :, ::1] = np.zeros((n_groups, n_bins, width), np.float32)
    attribute: Py_ssize_t
    row: Py_ssize_t
    with cython.nogil:
        first: Singles = cython.address(values[0, 0])
        for attribute in range(bins.shape[0]):
            into: cython.p_float = cython.address(sums[0, offsets[attribute], 0])
            own: cython.p_const_uchar = cython.address(bins[attribute, 0])
            if width == 4:
                for row in range(bins.shape[1]):
                    _add_fours(first + 4 * row, into + 4 * (groups[row] * n_bins + own[row]), 4)
            else:
                for row in range(bins.shape[1]):
                    place: Py_ssize_t = groups[row] * n_bins + own[row]
                    _add_fours(first + width * row, into + width * place, width)
    return np.asarray(sums, np.float64)


def masked_sums(masks: cython.const[uchar][:, ::1], values: cython.const[cython.float][:, ::1]):
    """The sums of `values` over the rows that each mask marks, shape (masks, width)."""
    width: Py_ssize_t = values.shape[1]
    sums: double[:, ::1] = np.zeros((masks.shape[0], width))
    marked = cython.declare(Py_ssize_t[256])
    block: Py_ssize_t
    mask: Py_ssize_t
    row: Py_ssize_t
    with cython.nogil:
        for block in range((masks.shape[1] + 255) // 256):
            for mask in range(masks.shape[0]):
                found: Py_ssize_t = 0
                for row in range(256 * block, min(256 * block + 256, masks.shape[1])):
                    marked[found] = row * width
                    found += masks[mask, row]
                column: Py_ssize_t = 0
                while column < width:
                    first: Singles = cython.address(values[0, column])
                    into: cython.p_double = cython.address(sums[mask, column])
                    if column + 16 <= width:
                        _add_rows(first, marked, found, into, 16)
                        column += 16
                    elif column + 8 <= width:
                        _add_rows(first, marked, found, into, 8)
                        column += 8
                    else:
                        _add_rows(first, marked, found, into, 4)
                        column += 4
    return np.asarray(sums)


def candidate_sums(
    starts: cython.const[Py_ssize_t][::1],
    places: cython.const[Py_ssize_t][::1],
    heights: cython.const[double][::1],
    sums: cython.const[double][:, ::1],
    factor: cython.const[double][:, ::1],
):
    """For each candidate f: the sum of g f, that of h f², and the part of it already explained.

    A candidate is a row of a sparse matrix over the bins. A bin's `sums` are those of g and then
    of h times each feature in use, the constant first. `factor` whitens those features.
    """
    size: Py_ssize_t = factor.shape[0]
    white: double[:, ::1] = np.zeros((sums.shape[0], size))
    result: double[:, ::1] = np.zeros((3, starts.shape[0] - 1))
    mixed: double[::1] = np.zeros(size)
    candidate: Py_ssize_t
    entry: Py_ssize_t
    a: Py_ssize_t
    b: Py_ssize_t
    total: double
    with cython.nogil:
        for entry in range(sums.shape[0]):
            for a in range(size):
                total = 0
                for b in range(a + 1):
                    total += factor[a, b] * sums[entry, 1 + b]
                white[entry, a] = total
        into: cython.p_double = cython.address(mixed[0])
        for candidate in range(result.shape[1]):
            for entry in range(starts[candidate], starts[candidate + 1]):
                height: double = heights[entry]
                own: cython.p_double = cython.address(white[places[entry], 0])
                result[0, candidate] += height * sums[places[entry], 0]
                result[1, candidate] += height * height * sums[places[entry], 1]
                for a in range(size):
                    into[a] += height * own[a]
            total = 0
            for a in range(size):
                total += into[a] * into[a]
                into[a] = 0
            result[2, candidate] = total
    return np.asarray(result)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _split_gain(
    side: cython.p_double,
    whole: cython.p_double,
    n_logits: Py_ssize_t,
    ridge: double,
    least: double,
) -> double:
    k: Py_ssize_t
    gain: double = 0
    if side[2 * n_logits] < least or whole[2 * n_logits] - side[2 * n_logits] < least:
        return 0
    for k in range(n_logits):
        rest: double = whole[k] - side[k]
        gain += side[k] * side[k] / (side[n_logits + k] + ridge)
        gain += rest * rest / (max(whole[n_logits + k] - side[n_logits + k], 0.0) + ridge)
        gain -= whole[k] * whole[k] / (whole[n_logits + k] + ridge)
    return gain


def best_splits(
    by_group: cython.const[double][:, :, ::1],
    parents: cython.const[uchar][:, ::1],
    offsets: cython.const[Py_ssize_t][::1],
    n_plain: cython.const[Py_ssize_t][::1],
    is_ordered: cython.const[uchar][::1],
    may_range: cython.const[uchar][::1],
    range_charge: double,
    n_logits: Py_ssize_t,
    ridge: double,
    least: double,
    most_levels: Py_ssize_t,
):
    """Each attribute's best split of the rows of each parent, which is some of the groups.

    A bin's sums are g and h for each logit, and then the weight. Only an attribute's first
    `n_plain` bins are split, and one that `may_range` may be cut twice. Returns the gains,
    (parents, attributes), and the bins on one side.
    """
    width: Py_ssize_t = 2 * n_logits + 1
    gains: double[:, ::1] = np.zeros((parents.shape[0], n_plain.shape[0]))
    sides: uchar[:, ::1] = np.zeros((parents.shape[0], by_group.shape[1]), np.uint8)
    sums: double[:, ::1] = np.zeros((258, width))
    spreads: double[::1] = np.zeros(n_logits)
    order = cython.declare(Py_ssize_t[256])
    _order: Py_ssize_t
    keys = cython.declare(double[256])
    parent: Py_ssize_t
    attribute: Py_ssize_t
    group: Py_ssize_t
    at: Py_ssize_t
    other: Py_ssize_t
    k: Py_ssize_t
    c: Py_ssize_t
    with cython.nogil:
        whole: cython.p_double = cython.address(sums[256, 0])
        side: cython.p_double = cython.address(sums[257, 0])
        for parent in range(parents.shape[0]):
            for attribute in range(n_plain.shape[0]):
                first: Py_ssize_t = offsets[attribute]
                size: Py_ssize_t = offsets[attribute + 1] - first
                plain: Py_ssize_t = n_plain[attribute]
                for c in range(width):
                    whole[c] = 0
                    for at in range(size):
                        sums[at, c] = 0
                for group in range(parents.shape[1]):
                    if parents[parent, group]:
                        for at in range(size):
                            for c in range(width):
                                sums[at, c] += by_group[group, first + at, c]
                for at in range(size):
                    for c in range(width):
                        whole[c] += sums[at, c]
                for k in range(n_logits):
                    spreads[k] = 0
                    for at in range(0 if is_ordered[attribute] else plain):
                        spreads[k] += sums[at, k] * sums[at, k] / (sums[at, n_logits + k] + 1)
                for _order in range(1 if is_ordered[attribute] else min(n_logits, MOST_ORDERS)):
                    k = 0
                    for c in range(n_logits):
                        if spreads[c] > spreads[k] * (1 + 1e-6):
                            k = c
                    spreads[k] = -1
                    for at in range(plain):
                        key: double = sums[at, k] / (sums[at, n_logits + k] + 1)
                        other = at
                        while not is_ordered[attribute] and other and keys[other - 1] > key:
                            keys[other], order[other] = keys[other - 1], order[other - 1]
                            other -= 1
                        keys[other], order[other] = key, at
                    for c in range(width):
                        side[c] = 0
                    taken: Py_ssize_t = 0
                    for at in range(plain - 1):
                        for c in range(width):
                            side[c] += sums[order[at], c]
                        if is_ordered[attribute] or min(at + 1, plain - at - 1) <= most_levels:
                            gain: double = _split_gain(side, whole, n_logits, ridge, least)
                            if gain > gains[parent, attribute] * (1 + 1e-6):
                                gains[parent, attribute], taken = gain, at + 1
                    low: Py_ssize_t = 0
                    high: Py_ssize_t = taken
                    if taken and may_range[attribute]:  # a second cut, on either side of the first
                        best: double = gains[parent, attribute] * range_charge
                        for other in range(2):
                            for c in range(width):
                                side[c] = 0
                            for at in range(plain - taken - 1 if other else taken - 1):
                                for c in range(width):
                                    side[c] += sums[taken + at if other else taken - 1 - at, c]
                                gain = _split_gain(side, whole, n_logits, ridge, least)
                                if gain > best * (1 + 1e-6):
                                    best, gains[parent, attribute] = gain, gain / range_charge
                                    low = taken if other else taken - 1 - at
                                    high = taken + at + 1 if other else taken
                    if taken:
                        for at in range(plain):
                            sides[parent, first + order[at]] = low <= at < high
    return np.asarray(gains), np.asarray(sides)


def nearest_rows(
    ranks: cython.const[uchar][:, ::1],
    levels: cython.const[uchar][:, ::1],
    rows: cython.const[Py_ssize_t][::1],
    starts: cython.const[Py_ssize_t][::1],
    n_tried: Py_ssize_t,
    mismatch: cython.int,
):
    """For each of `rows`, the nearest other among the `n_tried` rows from its start on.

    The distance adds the differences in `ranks`, and `mismatch` for each of `levels` that differs.
    """
    nearest: Py_ssize_t[::1] = np.array(rows)
    place: Py_ssize_t
    tried: Py_ssize_t
    at: Py_ssize_t
    with cython.nogil:
        for place in range(rows.shape[0]):
            row: Py_ssize_t = rows[place]
            least: cython.int = 1 << 30
            for tried in range(n_tried):
                other: Py_ssize_t = starts[place] + tried
                other -= ranks.shape[0] * (other >= ranks.shape[0])
                distance: cython.int = 0
                differing: cython.int = 0
                for at in range(ranks.shape[1]):
                    distance += abs(
                        cython.cast(cython.int, ranks[row, at])
                        - cython.cast(cython.int, ranks[other, at])
                    )
                for at in range(levels.shape[1]):
                    differing += levels[row, at] != levels[other, at]
                distance += mismatch * differing
                if distance < least and other != row:
                    least, nearest[place] = distance, other
    return np.asarray(nearest)
