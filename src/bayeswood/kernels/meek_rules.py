"""Meek's (1995) four rules, which direct an edge that could not point the other way."""

import cython
import numpy as np
from cython import Py_ssize_t, uchar

# How one node is joined to another, as bits.
PARENT = cython.declare(uchar, 1)
CHILD = cython.declare(uchar, 2)
UNDIRECTED = cython.declare(uchar, 4)


def compelled(parents: list, undirected: list) -> list:
    """Each (a, b) whose undirected edge a rule turns into a -> b.

    The arguments hold a set for each node, as an integer with a bit for each member.
    """
    links: uchar[:, ::1] = np.zeros((len(parents), len(parents)), np.uint8)
    a: Py_ssize_t
    b: Py_ssize_t
    for b in range(links.shape[0]):
        mark(links, b, parents[b], PARENT, CHILD)
        mark(links, b, undirected[b], UNDIRECTED, UNDIRECTED)
    arcs = []
    for a in range(links.shape[0]):
        for b in range(links.shape[0]):
            if links[a, b] & UNDIRECTED and follows(links, a, b):
                arcs.append((a, b))
    return arcs


@cython.cfunc
def mark(links: uchar[:, ::1], node: Py_ssize_t, others, link: uchar, back: uchar) -> cython.void:
    while others:
        other: Py_ssize_t = others.bit_length() - 1
        links[other, node] |= link
        links[node, other] |= back
        others ^= 1 << cython.cast(object, other)


@cython.cfunc
@cython.exceptval(check=False)
def follows(links: uchar[:, ::1], a: Py_ssize_t, b: Py_ssize_t) -> cython.bint:
    c: Py_ssize_t
    d: Py_ssize_t
    for c in range(links.shape[0]):
        if links[a, c] & CHILD and not links[b, c]:  # c -> a, and c and b are apart
            return True
        if not (links[b, c] & CHILD and links[a, c]):
            continue
        if links[a, c] & PARENT:  # a -> c -> b
            return True
        for d in range(links.shape[0]):
            if not links[a, d] & UNDIRECTED or d == b or d == c:
                continue
            if links[a, c] & UNDIRECTED and links[b, d] & CHILD and not links[c, d]:
                return True  # a - c -> b and a - d -> b, and c and d are apart
            if links[c, d] & CHILD and not links[b, d]:
                return True  # a - d -> c -> b, and d and b are apart
    return False
