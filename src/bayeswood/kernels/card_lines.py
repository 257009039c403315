"""Scoring the lines of a card. `bayeswood.cards.model.lines` says what they mean."""

import cython
import numpy as np
from cython import Py_ssize_t, double
from cython.cimports.libc.math import floor

# A clause on levels has a `first_member`. A slope has `n_steps`, and its numbers are `WholeSlope`.
Test = cython.struct(
    line=Py_ssize_t,
    column=Py_ssize_t,
    first_member=Py_ssize_t,
    first_special=Py_ssize_t,
    last_special=Py_ssize_t,
    low=double,
    high=double,
    step=double,
    divisor=double,
    n_steps=double,
    if_missing=double,
)


@cython.final
@cython.cclass
class LineKernel:
    """A line counts as often as the product of its tests says. They come in the lines' order."""

    room: bytearray
    tests: cython.pointer[Test]
    n_tests: Py_ssize_t
    members: cython.const[cython.uchar][::1]
    specials: cython.const[double][::1]
    n_lines: Py_ssize_t

    def __init__(self, tests, members, specials, n_lines) -> None:
        self.n_tests = len(tests)
        self.room = bytearray(self.n_tests * cython.sizeof(Test))
        self.tests = cython.cast(cython.pointer[Test], cython.cast(cython.p_char, self.room))
        place: Py_ssize_t
        for place in range(self.n_tests):
            self.tests[place] = tests[place]
        self.members = members
        self.specials = specials
        self.n_lines = n_lines

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def result(self, test: cython.pointer[Test], value: double) -> double:
        place: Py_ssize_t
        if test.first_member >= 0:
            return self.members[test.first_member + cython.cast(Py_ssize_t, value)]
        if value != value:
            return test.if_missing
        for place in range(test.first_special, test.last_special):
            if value == self.specials[place]:
                return 0
        if not test.n_steps:
            return (test.low <= value) & (value <= test.high)
        nearest: double = (value * test.divisor - test.low) / test.step + 0.5
        nearest = floor(min(max(nearest, 1.0), test.n_steps))
        return nearest - (value < (test.low + nearest * test.step) / test.divisor)

    def times(self, cells: cython.const[double][:, ::1]):
        """How often each row gets each line's points, shape (lines, rows)."""
        times: double[:, ::1] = np.ones((self.n_lines, cells.shape[1]))
        place: Py_ssize_t
        row: Py_ssize_t
        with cython.nogil:
            for place in range(self.n_tests):
                test: cython.pointer[Test] = self.tests + place
                for row in range(cells.shape[1]):
                    times[test.line, row] *= self.result(test, cells[test.column, row])
        return np.asarray(times)
