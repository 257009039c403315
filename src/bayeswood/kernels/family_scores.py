"""A network's score is the sum of its families' scores, which are worked out once each.

In Python a set of parents is an integer with a bit for each, and a graph lists such sets.
"""
# The structs are declared in family_scores.pxd.
# ruff: noqa: F821

import cython
from cython import Py_ssize_t, ulonglong
from cython.cimports.bayeswood.kernels.families import zeroed
from cython.cimports.libc.math import NAN, isnan
from cython.cimports.libc.stdlib import free
from cython.cimports.libc.string import memcmp

MIXER = cython.declare(ulonglong, 0x9E3779B97F4A7C15)


@cython.cclass
class FamilyScores:
    """What a search knows of the rows. Scores that differ by less than `tolerance` are tied.

    A free parameter costs `price`. Threads may work on different children at once.
    """

    def __init__(self, n_nodes, total_weight, price) -> None:
        self.n_nodes, self.total_weight, self.price = n_nodes, total_weight, price
        self.tolerance = 1e-10 * total_weight
        self.orphans = new_families(n_nodes)
        child: Py_ssize_t
        for child in range(n_nodes):
            self.orphans[child] = new_family(child, 0)

    def __dealloc__(self):
        child: Py_ssize_t
        if self.orphans:
            for child in range(self.n_nodes):
                free_tree(self.orphans[child])
            free(self.orphans)

    def of(self, child: Py_ssize_t, parents) -> float:
        """The score of one family."""
        return self.score_of(self.family_of(child, parents))

    def total(self, graph: list) -> float:
        return sum([self.of(child, parents) for child, parents in enumerate(graph)])

    def compute(self, family):
        """Set the family's score."""
        raise NotImplementedError

    def extend(self, family, scores):
        """For each NaN, put the family's score with that node as one more parent.

        Those that have no short cut may be left.
        """
        return 0

    def score_of(self, family):
        if isnan(family.score):
            self.compute(family)
        return family.score

    def find_gains(self, family, limits, gains, cancel):
        """The gain of each node as one more parent; -inf where the limits forbid it."""
        node: Py_ssize_t
        limits.mark(family.scope, family.n_parents, gains)
        self.extend(family, gains)
        present: cython.double = self.score_of(family)
        for node in range(self.n_nodes):
            if isnan(gains[node]) and not cancel[0]:
                gains[node] = self.score_of(self.switched(family, node))
            gains[node] -= present
        return 0

    def switched(self, family, parent):
        """The family with this parent if it lacks it, and otherwise without."""
        place: Py_ssize_t
        below: Py_ssize_t = 0
        while below < family.n_parents and family.scope[below] < parent:
            below += 1
        change: Py_ssize_t = -1 if family.scope[below] == parent else 1
        new: cython.pointer[Family] = new_family(family.child, family.n_parents + change)
        for place in range(new.n_parents):
            if place < below:
                new.scope[place] = family.scope[place]
            elif place == below and change > 0:
                new.scope[place] = parent
            else:
                new.scope[place] = family.scope[place - change]
            new.key = (new.key ^ (new.key >> 32) ^ (new.scope[place] + 1)) * MIXER
        link: cython.pointer[cython.pointer[Family]] = self.orphans + family.child
        while link[0]:
            side: cython.int = compare(new, link[0])
            if not side:
                free(new)
                return link[0]
            link = cython.address(link[0].lower) if side < 0 else cython.address(link[0].higher)
        link[0] = new
        return new

    def family_of(self, child, parents):
        family: cython.pointer[Family] = self.orphans[child]
        while parents:
            family = self.switched(family, (parents & -parents).bit_length() - 1)
            parents &= parents - 1
        return family

    def families_of(self, graph):
        """Each node's family, in memory that the caller must free."""
        families: cython.pointer[cython.pointer[Family]] = new_families(self.n_nodes)
        child: Py_ssize_t
        for child in range(self.n_nodes):
            families[child] = self.family_of(child, graph[child])
        return families

    def graph_of(self, families):
        child: Py_ssize_t
        place: Py_ssize_t
        graph = [0] * self.n_nodes
        for child in range(self.n_nodes):
            for place in range(families[child].n_parents):
                graph[child] |= 1 << cython.cast(object, families[child].scope[place])
        return graph


def new_families(n_nodes):
    return cython.cast(
        cython.pointer[cython.pointer[Family]], zeroed(n_nodes, cython.sizeof(cython.p_void))
    )


def new_family(child, n_parents):
    """The parents are left to be filled in."""
    size: cython.size_t = cython.sizeof(Family) + (n_parents + 1) * cython.sizeof(Py_ssize_t)
    family: cython.pointer[Family] = cython.cast(cython.pointer[Family], zeroed(1, size))
    family.child, family.n_parents, family.score = child, n_parents, NAN
    family.scope = cython.cast(cython.pointer[Py_ssize_t], family + 1)
    family.scope[n_parents] = child
    return family


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def compare(one: cython.pointer[Family], other: cython.pointer[Family]) -> cython.int:
    if one.key != other.key:
        return -1 if one.key < other.key else 1
    if one.n_parents != other.n_parents:
        return -1 if one.n_parents < other.n_parents else 1
    return memcmp(one.scope, other.scope, one.n_parents * cython.sizeof(Py_ssize_t))


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def free_tree(family: cython.pointer[Family]) -> cython.void:
    if family:
        free_tree(family.lower)
        free_tree(family.higher)
        free(family.helpful)
        free(family)
