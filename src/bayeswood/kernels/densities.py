"""Log densities of a numeric column. `bayeswood.models.factors.density` gives the formulas."""

import cython
from cython import double
from cython.cimports.libc.math import INFINITY, erfc, exp, fabs, log, rint, sqrt


@cython.cclass
class DensityKernel:
    """One curve per class, over row `column` of the cells. Arrays have shape (parts, classes)."""

    column: cython.Py_ssize_t
    is_poisson: cython.bint
    step: double
    means: cython.const[double][:, ::1]
    deviations: cython.const[double][:, ::1]
    log_heights: cython.const[double][:, ::1]

    def __init__(self, density, column) -> None:
        self.column = column
        self.is_poisson = density.distribution == "poisson"
        self.step = density.step
        self.means = density.means
        self.deviations = density.deviations
        self.log_heights = density.log_heights

    def add_to(self, cells: cython.const[double][:, ::1], scores: double[:, ::1]) -> None:
        """Add each row's log density to `scores`, of shape (rows, classes), unless it is NaN."""
        row: cython.Py_ssize_t
        k: cython.Py_ssize_t
        value: double
        with cython.nogil:
            for row in range(scores.shape[0]):
                value = cells[self.column, row]
                if value != value:
                    continue
                for k in range(scores.shape[1]):
                    if self.is_poisson:
                        scores[row, k] += self.poisson(value, k)
                    elif self.step > 0:
                        scores[row, k] += self.rounded_normal(value, k)
                    else:
                        scores[row, k] += self.mixture(value, k)

    @cython.cfunc
    @cython.final
    @cython.nogil
    @cython.exceptval(check=False)
    def poisson(self, value: double, k: cython.Py_ssize_t) -> double:
        return min(max(value, 0.0), 1e100) * log(self.means[0, k]) - self.means[0, k]

    @cython.cfunc
    @cython.final
    @cython.nogil
    @cython.exceptval(check=False)
    def rounded_normal(self, value: double, k: cython.Py_ssize_t) -> double:
        distance: double = rint(value / self.step) * self.step - self.means[0, k]
        upper: double = normal_below((distance + self.step / 2) / self.deviations[0, k])
        lower: double = normal_below((distance - self.step / 2) / self.deviations[0, k])
        # Far above the mean this cancels to 0. Weka's does too, and its answers depend on that.
        return log(max(upper - lower, 1e-75))

    @cython.cfunc
    @cython.final
    @cython.nogil
    @cython.exceptval(check=False)
    def mixture(self, value: double, k: cython.Py_ssize_t) -> double:
        part: cython.Py_ssize_t
        z: double
        term: double
        top: double = -INFINITY
        others: double = 0  # the sum of the lesser terms, in units of the greatest
        for part in range(self.means.shape[0]):
            z = (value - self.means[part, k]) / self.deviations[part, k]
            term = self.log_heights[part, k] - z * z / 2
            if term > top:
                others = (others + 1) * exp(top - term) if top > term - 40 else 0
                top = term
            elif term > top - 40:  # anything less is lost in rounding
                others += exp(term - top)
        return top + log(1 + others) if others else top


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def normal_below(z: double) -> double:
    tail: double = erfc(fabs(z) * sqrt(0.5)) / 2
    return 1 - tail if z > 0 else tail
