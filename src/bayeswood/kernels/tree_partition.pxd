from bayeswood.kernels.nodes cimport Columns, Key, Node

cdef struct Move:  # where a row of the node being split goes
    int branch  # -1 if it is shared
    int place  # among the rows of that branch, or among the shared rows

cdef struct Branch:
    int known  # rows whose value leads here
    int step  # of `keys`: 0 if the branch ends in a leaf
    double weight
    double share  # of each row whose value is missing
    Node* node  # NULL if the branch ends in a leaf
    Key* keys  # where the next key goes
    Branch* next_sharing

cdef void note_ranks(Columns columns, Node* node, int column, Move* moves) noexcept nogil
cdef void hand_down(
    Columns columns, Node* node, Move* moves, Branch* branches, int n_branches
) noexcept nogil
