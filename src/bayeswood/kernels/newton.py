"""The linear algebra of a Newton step.

Every sum is taken in a fixed order. A BLAS would choose one by processor and number of threads.
"""

import cython
import numpy as np
from cython import Py_ssize_t, double
from cython.cimports.libc.math import sqrt

Numbers = cython.typedef(cython.pointer[cython.const[cython.float]])

BLOCK = cython.declare(Py_ssize_t, 128)  # rows whose features stay in the cache together


@cython.final
@cython.cclass
class Features:
    """Some float32 vectors of one length, as the columns of a matrix. They are not copied."""

    vectors: object
    starts: cython.size_t[::1]

    def __init__(self, vectors) -> None:
        self.vectors = tuple(vectors)
        self.starts = np.empty(len(self.vectors), np.uintp)
        place: Py_ssize_t
        vector: cython.const[cython.float][::1]
        for place, vector in enumerate(self.vectors):
            self.starts[place] = cython.cast(cython.size_t, cython.address(vector[0]))

    def products(self, values: cython.const[double][:, ::1], first: Py_ssize_t, last: Py_ssize_t):
        """The product of each row of `values` with each feature from `first` up to `last`."""
        result: double[:, ::1] = np.empty((values.shape[0], last - first))
        n_rows: Py_ssize_t = values.shape[1]
        lanes = cython.declare(double[8])
        k: Py_ssize_t
        place: Py_ssize_t
        row: Py_ssize_t
        lane: Py_ssize_t
        with cython.nogil:
            for k in range(values.shape[0]):
                own: cython.p_const_double = cython.address(values[k, 0])
                for place in range(first, last):
                    feature: Numbers = cython.cast(Numbers, self.starts[place])
                    for lane in range(8):
                        lanes[lane] = 0
                    for row in range(n_rows // 8):
                        for lane in range(8):
                            lanes[lane] += feature[8 * row + lane] * own[8 * row + lane]
                    total: double = 0
                    for row in range(n_rows - n_rows % 8, n_rows):
                        total += feature[row] * own[row]
                    for lane in range(8):
                        total += lanes[lane]
                    result[k, place - first] = total
        return np.asarray(result)

    def combination(self, weights: cython.const[double][:, :], first: Py_ssize_t, last: Py_ssize_t):
        """The sum of the features under each row of `weights`, from row `first` up to `last`."""
        result: double[:, ::1] = np.zeros((weights.shape[0], last - first))
        four = cython.declare(Numbers[4])
        own = cython.declare(double[4])
        k: Py_ssize_t
        place: Py_ssize_t
        row: Py_ssize_t
        with cython.nogil:
            for k in range(weights.shape[0]):
                waiting: Py_ssize_t = 0
                for place in range(weights.shape[1]):
                    if weights[k, place]:
                        four[waiting] = cython.cast(Numbers, self.starts[place]) + first
                        own[waiting] = weights[k, place]
                        waiting += 1
                    if waiting == 4:  # in one pass over the result, and still in their order
                        for row in range(last - first):
                            result[k, row] = (
                                result[k, row]
                                + own[0] * four[0][row]
                                + own[1] * four[1][row]
                                + own[2] * four[2][row]
                                + own[3] * four[3][row]
                            )
                        waiting = 0
                for place in range(waiting):
                    for row in range(last - first):
                        result[k, row] += own[place] * four[place][row]
        return np.asarray(result)

    def weighted_rows(
        self, residuals: cython.const[double][::1], variances: cython.const[double][::1]
    ):
        """Each row's residual, its features times its variance, and zeros up to a multiple of 4."""
        size: Py_ssize_t = self.starts.shape[0]
        width: Py_ssize_t = size // 4 * 4 + 4
        values: cython.float[:, ::1] = np.empty((residuals.shape[0], width), np.float32)
        row: Py_ssize_t
        at: Py_ssize_t
        with cython.nogil:
            for row in range(residuals.shape[0]):
                into: cython.p_float = cython.address(values[row, 0])
                variance: cython.float = cython.cast(cython.float, variances[row])
                for at in range(4):
                    into[width - 4 + at] = 0
                into[0] = cython.cast(cython.float, residuals[row])
                for at in range(size):
                    into[1 + at] = cython.cast(Numbers, self.starts[at])[row] * variance
        return np.asarray(values)

    def gram(self, weights: cython.const[double][::1], first: Py_ssize_t, last: Py_ssize_t):
        """The products of every two features over those rows, under weights of either sign.

        A row whose weight is 0 costs nothing.
        """
        rows = cython.declare(Py_ssize_t[128])
        scales = cython.declare(double[128])
        size: Py_ssize_t = self.starts.shape[0]
        n_panels: Py_ssize_t = (size + 3) // 4
        panels: double[:, :, ::1] = np.zeros((n_panels, BLOCK, 4))
        result: double[:, ::1] = np.zeros((4 * n_panels, 4 * n_panels))
        sign: cython.int
        a: Py_ssize_t
        b: Py_ssize_t
        row: Py_ssize_t
        with cython.nogil:
            for sign in range(-1, 2, 2):
                start: Py_ssize_t = first
                while start < last:
                    n_rows: Py_ssize_t = 0
                    while start < last and n_rows < BLOCK:
                        rows[n_rows] = start
                        n_rows += sign * weights[start] > 0
                        start += 1
                    for row in range(n_rows):
                        scales[row] = sqrt(sign * weights[rows[row]])
                    for a in range(size):
                        feature: Numbers = cython.cast(Numbers, self.starts[a])
                        for row in range(n_rows):
                            panels[a // 4, row, a % 4] = feature[rows[row]] * scales[row]
                    for a in range(n_panels):
                        for b in range(a + 1):
                            _add_tile(
                                cython.address(panels[a, 0, 0]),
                                cython.address(panels[b, 0, 0]),
                                n_rows,
                                sign,
                                cython.address(result[4 * a, 4 * b]),
                                4 * n_panels,
                            )
            for a in range(size):
                for b in range(a):
                    result[b, a] = result[a, b]
        return np.ascontiguousarray(result[:size, :size])


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _add_tile(
    left: cython.p_double,
    right: cython.p_double,
    n_rows: Py_ssize_t,
    sign: double,
    into: cython.p_double,
    stride: Py_ssize_t,
) -> cython.void:
    """Add the products of two panels of four features. The sixteen sums fit in registers."""
    tile = cython.declare(double[16])
    row: Py_ssize_t
    a: Py_ssize_t
    b: Py_ssize_t
    for a in range(16):
        tile[a] = 0
    for row in range(n_rows):
        for a in range(4):
            for b in range(4):
                tile[4 * a + b] += left[4 * row + a] * right[4 * row + b]
    for a in range(4):
        for b in range(4):
            into[a * stride + b] += sign * tile[4 * a + b]


def inverse_factor(matrix):
    """The inverse of a positive definite matrix's lower Cholesky factor."""
    return inverse_factors(matrix[None], np.zeros(len(matrix)))[0]


def inverse_factors(matrices: cython.const[double][:, :, ::1], ridge: cython.const[double][::1]):
    """The `inverse_factor` of each matrix, with the `ridge` added to its diagonal."""
    size: Py_ssize_t = ridge.shape[0]
    lower: double[:, ::1] = np.empty((size, size))
    inverses: double[:, :, ::1] = np.zeros((matrices.shape[0], size, size))
    k: Py_ssize_t
    a: Py_ssize_t
    b: Py_ssize_t
    c: Py_ssize_t
    total: double
    with cython.nogil:
        for k in range(matrices.shape[0]):
            for a in range(size):
                diagonal: double = matrices[k, a, a] + ridge[a]
                for b in range(a + 1):
                    total = matrices[k, a, b] if b < a else diagonal
                    for c in range(b):
                        total -= lower[a, c] * lower[b, c]
                    if b < a:
                        lower[a, b] = total / lower[b, b]
                    else:
                        lower[a, a] = sqrt(max(total, 1e-12 * diagonal))
                for b in range(a + 1):
                    total = a == b
                    for c in range(b, a):
                        total -= lower[a, c] * inverses[k, c, b]
                    inverses[k, a, b] = total / lower[a, a]
    return np.asarray(inverses)


def bounded_step(
    curvature: cython.const[double][:, ::1],
    slope: cython.const[double][::1],
    lowest: cython.const[double][::1],
    tolerance: double,
):
    """The step of at least `lowest` that most lowers a quadratic, and by how much it does.

    Coordinate descent, until a sweep gains less than `tolerance`.
    """
    size: Py_ssize_t = slope.shape[0]
    step: double[::1] = np.zeros(size)
    left: double[::1] = np.array(slope)
    gain: double = 0
    _sweep: Py_ssize_t
    a: Py_ssize_t
    b: Py_ssize_t
    with cython.nogil:
        for _sweep in range(1000):
            gained: double = 0
            for a in range(size):
                moved: double = max(step[a] - left[a] / curvature[a, a], lowest[a])
                change: double = moved - step[a]
                if change:
                    gained -= change * (left[a] + change * curvature[a, a] / 2)
                    step[a] = moved
                    for b in range(size):
                        left[b] += change * curvature[a, b]
            gain += gained
            if gained < tolerance:
                break
    return np.asarray(step), gain
