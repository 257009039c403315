cimport cython


@cython.final
cdef class Rows:
    cdef const int[:, ::1] codes
    cdef const Py_ssize_t[::1] sizes
    cdef const double[::1] weights
    cdef Py_ssize_t n_cells(self, const Py_ssize_t* scope, Py_ssize_t n_axes) noexcept nogil
    cdef void find_cells(
        self,
        const Py_ssize_t* scope,
        Py_ssize_t n_axes,
        Py_ssize_t first,
        Py_ssize_t n_rows,
        int* cells,
    ) noexcept nogil
    cdef void count(self, const Py_ssize_t* scope, Py_ssize_t n_axes, double* counts) noexcept nogil


cdef void* zeroed(Py_ssize_t n_items, size_t size) except NULL nogil
cdef double* zeros(Py_ssize_t size) except NULL nogil
cdef double line_score(
    const double* counts, Py_ssize_t n_states, Py_ssize_t stride, double pseudo
) noexcept nogil
