"""Pruning that needs only the nodes' own costs. Children must come after their parent.

A node becomes a leaf when its `n_children` is set to 0.
"""

import cython
from cython import double


def cut_back(
    first_child: cython.const[cython.int][::1],
    n_children: cython.int[::1],
    costs: double[::1],
    slack: double,
    as_grown: cython.bint,
) -> None:
    """Make a leaf of each subtree whose leaves do not cost `slack` less than its root alone.

    `costs` holds each node's cost as a leaf, and is overwritten. A subtree is judged `as_grown`,
    or else as it stands once its own parts have been cut back.
    """
    node: cython.Py_ssize_t
    child: cython.int
    below: double
    with cython.nogil:
        for node in range(costs.shape[0] - 1, -1, -1):
            if n_children[node]:
                below = 0
                for child in range(first_child[node], first_child[node] + n_children[node]):
                    below += costs[child]
                if below >= costs[node] - slack:
                    n_children[node] = 0
                if as_grown or n_children[node]:
                    costs[node] = below
