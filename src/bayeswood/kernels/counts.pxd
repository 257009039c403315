cdef void scatter(
    const int* cells,
    const int* codes,
    const double* weights,
    Py_ssize_t n_rows,
    double* counts,
    Py_ssize_t width,
) noexcept nogil
