cimport cython

from bayeswood.kernels.buffers cimport Buffer
from bayeswood.kernels.nodes cimport Columns

cdef struct Row:
    int row
    int label
    double weight

cdef struct Visit:
    int node
    int next_branch  # -1 until the rows have been sorted by branch
    Py_ssize_t start  # the node's rows, in `Descent.rows`
    Py_ssize_t size
    Py_ssize_t first_part  # its branches, in `Descent.parts`
    Py_ssize_t rows_mark  # how many rows were in use once its own were in place

cdef struct Part:
    Py_ssize_t start
    Py_ssize_t size
    double share


@cython.final
cdef class Descent:
    cdef Columns columns
    cdef int[::1] column, cut, first_child, n_children
    cdef bint complete  # no value is missing, so no share depends on which rows pass
    cdef Buffer rows, visits, parts, spare_rows, taken
    cdef int* find_branches(self) except NULL nogil
    cdef int sort_by_branch(self) except -1 nogil
    cdef int push(self, int node, Py_ssize_t start, Py_ssize_t size) except -1 nogil
    cdef int push_child(self, int branch) except -1 nogil
    cdef int push_others(self, int branch) except -1 nogil
    cdef void restart(self) noexcept nogil
    cdef void pop(self) noexcept nogil
    cdef Visit* top(self) noexcept nogil
    cdef Py_ssize_t depth(self) noexcept nogil
    cdef Py_ssize_t n_rows(self) noexcept nogil
    cdef Row* row(self, Py_ssize_t place) noexcept nogil
    cdef Part* part(self, Py_ssize_t place) noexcept nogil
    cdef void count_rows(self, double* class_weights) noexcept nogil
