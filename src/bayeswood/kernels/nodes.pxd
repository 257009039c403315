# What a split rule and the grower share.

cdef struct Entry:  # some weight of one class at one value of a column
    int rank
    int label
    double weight

cdef struct Key:  # a row of a node, in a list sorted by one column
    int rank
    int place

cdef struct Node:
    int number
    int depth
    int size
    bint whole  # every weight is a whole number
    double* weights
    int* labels
    Key* keys  # `size` keys for each sorted column
    unsigned char* small_ranks  # for each row, its rank in each of the other columns

cdef struct Route:
    int rank
    int branch

cdef struct Split:
    int column
    int n_branches
    int low  # for a threshold, the ranks of the node's values on either side; otherwise -1
    int high
    int n_routes  # 0 for a threshold, or for one branch per code
    Route* routes  # a code that is not among them is shared


cdef class Columns:
    cdef readonly int n_columns, n_classes, n_rows, most_levels
    cdef const int[:, ::1] ranks
    cdef const int[::1] sizes
    cdef const unsigned char[::1] numeric
    cdef const int[::1] labels
    cdef const double[::1] weights
    cdef const double[::1] values
    cdef const Py_ssize_t[::1] first_value
    cdef int n_sorted, n_small, small_width, n_cells
    cdef int[::1] slot
    cdef unsigned char[::1] is_small
    cdef int[::1] first_cell


cdef class NodeView:
    cdef Columns columns
    cdef Node* node
    cdef double weight
    cdef double[::1] class_weights
    cdef int[::1] present
    cdef int n_present
    cdef double[::1] histogram
    cdef Entry* entries
    cdef void look_at(self, Node* node) noexcept nogil
    cdef int tally(self, int column, bint with_missing) noexcept nogil


cdef class SplitRule:
    cdef bint choose(self, NodeView view, Split* split) noexcept nogil


cdef class Sprout:
    cdef Node* node


cdef Node* new_node(Py_ssize_t size, Columns columns) noexcept nogil
