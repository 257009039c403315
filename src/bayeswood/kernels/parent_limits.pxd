cimport cython


@cython.final
cdef class ParentLimits:
    cdef const unsigned char[:, ::1] allowed
    cdef const unsigned char[:, ::1] required
    cdef const Py_ssize_t[::1] sizes
    cdef Py_ssize_t most_cells, most_parents, most_counted, exempt
    cdef void mark(self, const Py_ssize_t* scope, Py_ssize_t n_parents, double* marks) noexcept nogil
