"""Which nodes may become one more parent of a node, cycles aside."""

import cython
import numpy as np
from cython import Py_ssize_t, double
from cython.cimports.libc.math import INFINITY, NAN


@cython.cclass
class ParentLimits:
    """`allowed` and `required` are by child, then parent.

    A node has at most `most_parents`, and at most `most_counted` besides the node `exempt`.
    """

    def __init__(
        self, allowed, required, sizes, most_cells, most_parents, most_counted, exempt
    ) -> None:
        self.allowed, self.required = allowed.view(np.uint8), required.view(np.uint8)
        self.sizes, self.most_cells = sizes, most_cells
        self.most_parents, self.most_counted, self.exempt = most_parents, most_counted, exempt

    def mark(self, scope, n_parents, marks):
        """NaN for each node that may join `scope`, some parents and their child; else -inf."""
        child: Py_ssize_t = scope[n_parents]
        room: Py_ssize_t = self.most_cells // self.sizes[child]
        counted: Py_ssize_t = 0
        place: Py_ssize_t
        node: Py_ssize_t
        for place in range(n_parents):
            room //= self.sizes[scope[place]]
            counted += scope[place] != self.exempt
        for node in range(self.sizes.shape[0]):
            may: cython.bint = (
                self.allowed[child, node]
                and self.sizes[node] <= room
                and n_parents < self.most_parents
                and (counted < self.most_counted or node == self.exempt)
            )
            marks[node] = NAN if may else -INFINITY
        for place in range(n_parents):
            marks[scope[place]] = -INFINITY

    def candidates(self, scope: cython.const[Py_ssize_t][::1]):
        """The nodes that may join `scope`."""
        marks: double[::1] = np.empty(len(self.sizes))
        self.mark(cython.address(scope[0]), len(scope) - 1, cython.address(marks[0]))
        return np.flatnonzero(np.isnan(marks))
