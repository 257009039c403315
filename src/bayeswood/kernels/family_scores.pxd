from bayeswood.kernels.parent_limits cimport ParentLimits

cdef struct Family:
    Py_ssize_t child
    Py_ssize_t n_parents
    Py_ssize_t* scope  # the parents in rising order, and then the child
    double score  # NaN until it is asked for
    # The child's families form a binary search tree, which their scrambled keys keep shallow.
    unsigned long long key
    Family* lower
    Family* higher
    # What the order search has found out, or NULL.
    int* helpful  # the nodes that would raise the score, the best first, and then -1
    Family* shrunk  # the family without the parents that do not help


cdef class FamilyScores:
    cdef readonly Py_ssize_t n_nodes
    cdef readonly double tolerance
    cdef double total_weight, price
    cdef Family** orphans
    cdef int compute(self, Family* family) except -1 nogil
    cdef int extend(self, Family* family, double* scores) except -1 nogil
    cdef Family* switched(self, Family* family, Py_ssize_t parent) except NULL nogil
    cdef double score_of(self, Family* family) except? -1 nogil
    cdef int find_gains(
        self, Family* family, ParentLimits limits, double* gains, const unsigned char* cancel
    ) except -1 nogil
    cdef Family* family_of(self, Py_ssize_t child, object parents) except NULL
    cdef Family** families_of(self, list graph) except NULL
    cdef list graph_of(self, Family** families)


cdef Family** new_families(Py_ssize_t n_nodes) except NULL
cdef Family* new_family(Py_ssize_t child, Py_ssize_t n_parents) except NULL nogil
