cimport cython

from bayeswood.kernels.family_scores cimport Family, FamilyScores
from bayeswood.kernels.parent_limits cimport ParentLimits

cdef struct Candidate:
    double steps  # its gain, in steps of the tolerance
    int node


@cython.final
cdef class Draws:
    cdef object rng
    cdef const unsigned int[::1] words
    cdef Py_ssize_t used
    cdef Py_ssize_t below(self, Py_ssize_t end) except -1 nogil
    cdef int shuffle(self, Py_ssize_t* items, Py_ssize_t n_items) except -1 nogil


@cython.final
cdef class Order:
    cdef FamilyScores scores
    cdef ParentLimits limits
    cdef Draws draws
    cdef const unsigned char[::1] cancel
    cdef readonly long long passes_left
    cdef Py_ssize_t n_nodes
    cdef Py_ssize_t[::1] nodes
    cdef Py_ssize_t[::1] places  # by node
    cdef Family** required
    cdef Family** chosen
    # A node's choice stands until one of those that it watches changes sides.
    cdef unsigned char[:, ::1] watched
    # The rest is scratch. The `targets` are where a node may go, each with one of the `gains`.
    cdef unsigned char[::1] watched_on_the_way
    cdef Py_ssize_t[::1] targets, turns
    cdef double[::1] gains, additions
    cdef Candidate* candidates
    cdef int improve(self) except -1 nogil
    cdef int shake(self) except -1 nogil
    cdef Py_ssize_t list_blanket(self, Py_ssize_t centre) noexcept nogil
    cdef Py_ssize_t find_targets(self, Py_ssize_t node) except -1 nogil
    cdef int move(self, Py_ssize_t node, Py_ssize_t target) except -1 nogil
    cdef int choose_again(self, Py_ssize_t node) except -1 nogil
    cdef Family* choose(
        self, Py_ssize_t child, Py_ssize_t end, Py_ssize_t crossed, unsigned char* watched
    ) except NULL nogil
    cdef int* helpful(self, Family* family) except NULL nogil
    cdef Family* shrink(self, Family* family) except NULL nogil
