"""What pairs of attributes tell about each other, given the class."""

import cython
from cython import Py_ssize_t, double
from cython.cimports.bayeswood.kernels.counts import scatter
from cython.cimports.libc.math import log2

# Most cells hold a small whole number, whose logarithm is looked up.
_SMALL = cython.declare(cython.int, 1024)
_N_LOG_N = cython.declare(double[1024])
for _n in range(1, _SMALL):
    _N_LOG_N[_n] = _n * log2(_n)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def taken(cell: cython.p_double) -> double:
    """The cell's weight times its logarithm. The cell is left at zero."""
    weight: double = cell[0]
    cell[0] = 0
    if weight < _SMALL and weight == cython.cast(cython.int, weight):
        return _N_LOG_N[cython.cast(cython.int, weight)]
    return weight * log2(weight)


@cython.cclass
class Pairs:
    """Rows sorted by class: class `k` has those from `starts[k]` up to `starts[k + 1]`.

    `codes` has shape (attributes, rows); the code `sizes[a]` is a missing value of attribute `a`.
    """

    codes: cython.const[cython.int][:, ::1]
    sizes: cython.const[Py_ssize_t][::1]
    starts: cython.const[Py_ssize_t][::1]
    weights: cython.const[double][::1]

    def __init__(self, codes, sizes, starts, weights) -> None:
        self.codes = codes
        self.sizes = sizes
        self.starts = starts
        self.weights = weights

    def information(
        self,
        first: Py_ssize_t,
        others: cython.const[Py_ssize_t][::1],
        scratch: double[::1],
        bits: double[::1],
        cancel: cython.const[cython.uchar][::1],
    ) -> None:
        """Add to `bits` each pair's information times the weight of the rows that have both values.

        `scratch` is zeros, with room for (size + 2) * (size + 2) of the largest pair.
        """
        place: Py_ssize_t
        k: Py_ssize_t
        with cython.nogil:
            for place in range(others.shape[0]):
                if cancel[0]:
                    break
                for k in range(self.starts.shape[0] - 1):
                    if self.starts[k] < self.starts[k + 1]:
                        bits[place] += self.in_class(
                            first, others[place], k, cython.address(scratch[0])
                        )

    @cython.cfunc
    @cython.final
    @cython.nogil
    @cython.exceptval(check=False)
    def in_class(
        self, first: Py_ssize_t, second: Py_ssize_t, k: Py_ssize_t, joint: cython.p_double
    ) -> double:
        n_rows: Py_ssize_t = self.starts[k + 1] - self.starts[k]
        a: cython.p_const_int = cython.address(self.codes[first, self.starts[k]])
        b: cython.p_const_int = cython.address(self.codes[second, self.starts[k]])
        weights: cython.p_const_double = cython.address(self.weights[self.starts[k]])
        height: Py_ssize_t = self.sizes[first] + 1
        width: Py_ssize_t = self.sizes[second] + 1
        by_first: cython.p_double = joint + height * width
        by_second: cython.p_double = by_first + height
        row: Py_ssize_t
        i: Py_ssize_t
        j: Py_ssize_t
        cell: cython.p_double
        bits: double = 0
        total: double = 0
        scatter(a, b, weights, n_rows, joint, width)
        # Visit the cells in order, or by way of the rows if those are fewer.
        by_rows: cython.bint = n_rows < height * width
        for row in range(n_rows if by_rows else height * width):
            i = a[row] if by_rows else row // width
            j = b[row] if by_rows else row % width
            cell = joint + i * width + j
            if i < height - 1 and j < width - 1:
                by_first[i] += cell[0]
                by_second[j] += cell[0]
                total += cell[0]
                bits += taken(cell)
            cell[0] = 0
        for i in range(height + width):
            bits -= taken(by_first + i)
        return bits + taken(cython.address(total))
