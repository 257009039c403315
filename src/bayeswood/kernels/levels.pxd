from bayeswood.kernels.nodes cimport Entry

cdef struct Level:  # the entries of one code
    int rank
    int start
    int end
    int group
    double weight
    double key  # what levels are sorted by

cdef int find_levels(Entry* entries, int count, Level* levels) noexcept nogil
cdef void sort_levels(Level* levels, int count) noexcept nogil
cdef int pool_levels(Level* levels, int count, int most) noexcept nogil
