"""Each row's answer from a model of counts, with that row subtracted from the counts."""

import cython
from cython import double
from cython.cimports.libc.math import INFINITY, log
from cython.cimports.libc.stdlib import calloc, free

# Stands for the logarithm of 0, so that a term can be taken out of a sum again.
RULED_OUT = cython.declare(double, -2e6)
TIE = cython.declare(double, 1e-9)

# One family's tables, each with the class as its last axis. `totals` holds the denominators: its
# axes for the outcome have only a place for known, if there is such a value, and one for missing.
Tables = cython.struct(
    places=cython.p_const_int,
    n_axes=cython.int,
    n_parents=cython.int,
    n_tops=cython.Py_ssize_t,
    n_totals=cython.Py_ssize_t,
    tops=cython.p_double,
    totals=cython.p_double,
    top_of_row=cython.p_int,
    total_of_row=cython.p_int,
)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def log_of(value: double) -> double:
    return log(value) if value > 0 else RULED_OUT


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def sum_into_last(
    table: cython.p_double, size: cython.Py_ssize_t, length: cython.int, step: cython.Py_ssize_t
) -> cython.void:
    """Along the axis whose `length` places are `step` apart, add the others to the last."""
    block: cython.Py_ssize_t
    place: cython.Py_ssize_t
    cell: cython.Py_ssize_t
    first: cython.p_double
    for block in range(size // (length * step)):
        first = table + block * length * step
        for place in range(length - 1):
            for cell in range(step):
                first[(length - 1) * step + cell] += first[place * step + cell]


@cython.final
@cython.cclass
class LeftOut:
    """Coded rows, from each of which one unit of weight, or all that it has, is left out in turn.

    `codes` is (attributes, rows), and an attribute's code for missing is its entry of `sizes`.
    The fractions are those of `Smoothing`, with `k` 0 for the number of cells. A class's prior
    is proportional to `prior[0, class] + prior[1, class] * its weight`. There must be a row.
    Threads may share one of these.
    """

    codes: cython.const[cython.int][:, ::1]
    sizes: cython.const[cython.int][::1]
    labels: cython.const[cython.int][::1]
    weights: cython.const[double][::1]
    prior: cython.const[double][:, ::1]
    alpha: double
    k: double

    def __init__(self, codes, sizes, labels, weights, prior, alpha, k) -> None:
        self.codes = codes
        self.sizes = sizes
        self.labels = labels
        self.weights = weights
        self.prior = prior
        self.alpha = alpha
        self.k = k

    def add_terms(
        self,
        families: cython.const[cython.int][::1],
        scores: double[:, ::1],
        cancel: cython.const[cython.uchar][::1],
    ) -> None:
        """Add each family's log probability to `scores`, of shape (rows, classes).

        A family is its number of attributes, how many of those are parents, and then the
        attributes, parents first. Its table must have fewer than 2**31 cells.
        """
        at: cython.Py_ssize_t = 0
        enough_memory: cython.bint = True
        t = cython.declare(Tables)
        with cython.nogil:
            while at < families.shape[0] and enough_memory and not cancel[0]:
                t.n_axes, t.n_parents = families[at], families[at + 1]
                t.places = cython.address(families[at + 2])
                enough_memory = self.allocate(cython.address(t))
                if enough_memory:
                    self.count(cython.address(t))
                    self.look_up(cython.address(t), cython.address(scores[0, 0]))
                free(t.tops)
                free(t.top_of_row)
                at += 2 + t.n_axes
        if not enough_memory:
            raise MemoryError

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def totals_length(self, t: cython.pointer[Tables], axis: cython.int) -> cython.int:
        size: cython.int = self.sizes[t.places[axis]]
        return 1 + (size if axis < t.n_parents else min(size, 1))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def allocate(self, t: cython.pointer[Tables]) -> cython.bint:
        """Zeros for the tables, with two more of the size of `tops` after it for `look_up`."""
        n_rows: cython.Py_ssize_t = self.labels.shape[0]
        axis: cython.int
        t.n_tops = t.n_totals = self.prior.shape[1]
        for axis in range(t.n_axes):
            t.n_tops *= self.sizes[t.places[axis]] + 1
            t.n_totals *= self.totals_length(t, axis)
        t.tops = cython.cast(
            cython.p_double, calloc(3 * t.n_tops + t.n_totals, cython.sizeof(double))
        )
        t.top_of_row = cython.cast(cython.p_int, calloc(2 * n_rows, cython.sizeof(cython.int)))
        if not t.tops or not t.top_of_row:
            return False
        t.totals = t.tops + 3 * t.n_tops
        t.total_of_row = t.top_of_row + n_rows
        return True

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def count(self, t: cython.pointer[Tables]) -> cython.void:
        """Find each row's cells and count it. A place for missing gets its whole axis's sum."""
        n_rows: cython.Py_ssize_t = self.labels.shape[0]
        top_of_row: cython.p_int = t.top_of_row
        total_of_row: cython.p_int = t.total_of_row
        top_step: cython.int = cython.cast(cython.int, t.n_tops)
        total_step: cython.int = cython.cast(cython.int, t.n_totals)
        has_missing: cython.ulonglong = 0  # a bit for each axis; sharing one only costs time
        any_missing: cython.int
        size: cython.int
        axis: cython.int
        row: cython.Py_ssize_t
        codes: cython.p_const_int
        for axis in range(t.n_axes):
            size, codes = self.sizes[t.places[axis]], cython.address(self.codes[t.places[axis], 0])
            top_step //= size + 1
            total_step //= self.totals_length(t, axis)
            any_missing = 0
            for row in range(n_rows):
                top_of_row[row] += codes[row] * top_step
                any_missing |= codes[row] == size
            if axis < t.n_parents:
                for row in range(n_rows):
                    total_of_row[row] += codes[row] * total_step
            elif any_missing and size:
                for row in range(n_rows):
                    total_of_row[row] += total_step if codes[row] == size else 0
            has_missing |= cython.cast(cython.ulonglong, any_missing) << (axis % 64)
        for row in range(n_rows):
            t.tops[top_of_row[row] + self.labels[row]] += self.weights[row]
            t.totals[total_of_row[row] + self.labels[row]] += self.weights[row]

        top_step, total_step = (
            cython.cast(cython.int, t.n_tops),
            cython.cast(cython.int, t.n_totals),
        )
        for axis in range(t.n_axes):
            top_step //= self.sizes[t.places[axis]] + 1
            total_step //= self.totals_length(t, axis)
            if has_missing >> (axis % 64) & 1:
                sum_into_last(t.tops, t.n_tops, self.sizes[t.places[axis]] + 1, top_step)
                sum_into_last(t.totals, t.n_totals, self.totals_length(t, axis), total_step)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def n_outcomes(self, t: cython.pointer[Tables], row: cython.Py_ssize_t) -> double:
        """The k of the row's fraction, or 0 if all of its outcome is missing."""
        product: double = 0
        axis: cython.int
        for axis in range(t.n_parents, t.n_axes):
            if self.codes[t.places[axis], row] < self.sizes[t.places[axis]]:
                product = max(product, 1) * self.sizes[t.places[axis]]
        return self.k if self.k and product else product

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def log_fraction(self, top: double, total: double, k: double) -> double:
        if not k:
            return 0
        total += self.alpha * k
        return log_of((top + self.alpha) / total if total > 0 else 1 / k)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def look_up(self, t: cython.pointer[Tables], scores: cython.p_double) -> cython.void:
        """Add each row's logarithms to its scores.

        A cell's logarithms are taken when a row first reaches it: `whole` from the counts as they
        are, and `less_one` with one unit left out. Until then `whole` and `less_one` are both 0.
        """
        n_classes: cython.Py_ssize_t = self.prior.shape[1]
        row: cython.Py_ssize_t
        c: cython.Py_ssize_t
        label: cython.int
        k: double
        own: double
        weight: double
        tops: cython.p_double
        totals: cython.p_double
        whole: cython.p_double
        less_one: cython.p_double
        for row in range(self.labels.shape[0]):
            label, weight = self.labels[row], self.weights[row]
            tops, totals = t.tops + t.top_of_row[row], t.totals + t.total_of_row[row]
            whole, less_one = tops + t.n_tops, tops + 2 * t.n_tops
            if whole[0] == 0 and less_one[0] == 0:
                k = self.n_outcomes(t, row)
                for c in range(n_classes):
                    whole[c] = self.log_fraction(tops[c], totals[c], k)
                    # Where there is less than a unit, no row reads it: 1 marks the cell as done.
                    less_one[c] = (
                        self.log_fraction(tops[c] - 1, totals[c] - 1, k) if tops[c] >= 1 else 1
                    )
            own = less_one[label]
            if weight < 1:
                k = self.n_outcomes(t, row)
                own = self.log_fraction(tops[label] - weight, totals[label] - weight, k)
            own += scores[label]
            for c in range(n_classes):
                scores[c] += whole[c]
            scores[label] = own
            scores += n_classes

    def judge(self, scores: cython.const[double][:, ::1], right: cython.uchar[::1]) -> float:
        """Mark the rows that `scores` and the prior classify rightly, and return their weight.

        As in prediction, the first class wins a tie, and the prior decides if all are ruled out.
        """
        n_classes: cython.Py_ssize_t = self.prior.shape[1]
        row: cython.Py_ssize_t
        c: cython.Py_ssize_t
        label: cython.int
        top: double
        own: double
        whole: double
        total: double = 0
        counts: cython.p_double = cython.cast(
            cython.p_double, calloc(4 * n_classes, cython.sizeof(double))
        )
        if not counts:
            raise MemoryError
        priors: cython.p_double = counts + n_classes
        less_one: cython.p_double = priors + n_classes
        sums: cython.p_double = less_one + n_classes
        with cython.nogil:
            for row in range(scores.shape[0]):
                counts[self.labels[row]] += self.weights[row]
            for c in range(n_classes):
                priors[c] = self.log_prior(c, counts[c])
                less_one[c] = self.log_prior(c, counts[c] - 1)
            for row in range(scores.shape[0]):
                label = self.labels[row]
                whole, own = priors[label], less_one[label]
                if self.weights[row] < 1:
                    own = self.log_prior(label, counts[label] - self.weights[row])
                priors[label] = own
                top = -INFINITY
                for c in range(n_classes):
                    sums[c] = scores[row, c] + priors[c]
                    top = max(top, sums[c])
                right[row] = wins(priors if top < RULED_OUT / 2 else sums, n_classes, label)
                priors[label] = whole
                total += right[row] * self.weights[row]
        free(counts)
        return total

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def log_prior(self, label: cython.Py_ssize_t, weight: double) -> double:
        return log_of(self.prior[0, label] + self.prior[1, label] * weight)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def wins(scores: cython.p_double, n_classes: cython.Py_ssize_t, label: cython.int) -> cython.bint:
    """Whether `label` beats every class before it, and none after it beats `label`."""
    c: cython.Py_ssize_t
    beaten: cython.bint = False
    for c in range(n_classes):
        beaten |= scores[c] - scores[label] > TIE * (2 * (c >= label) - 1)
    return not beaten
