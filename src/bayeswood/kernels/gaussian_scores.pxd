cdef double* residuals(
    const double[:, ::1] correlations,
    const Py_ssize_t* nodes,
    Py_ssize_t n_nodes,
    Py_ssize_t n_given,
) except NULL nogil
