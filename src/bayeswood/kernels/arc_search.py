"""Searches for a graph that change one arc at a time.

Among tied moves, an addition comes before a deletion and that before a reversal; then the arc
whose parent is first; then the one whose child is.
"""

import cython
import numpy as np
from cython import Py_ssize_t, bint, double, longlong, uchar
from cython.cimports.bayeswood.kernels.family_scores import Family, FamilyScores
from cython.cimports.bayeswood.kernels.parent_limits import ParentLimits
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.stdlib import free
from cython.cimports.libc.string import memcpy, memset

ADD = cython.declare(cython.int, 0)
DELETE = cython.declare(cython.int, 1)
REVERSE = cython.declare(cython.int, 2)

Move = cython.struct(gain=double, kind=cython.int, parent=Py_ssize_t, child=Py_ssize_t)


@cython.final
@cython.cclass
class Climber:
    """A graph, with the gain of adding or deleting each arc. Call `score` first.

    A tie between additions goes to the parent with the lowest of the `ranks`.
    """

    scores: FamilyScores
    limits: ParentLimits
    ranks: cython.const[Py_ssize_t][::1]
    add_only: bint
    n_nodes: Py_ssize_t
    families: cython.pointer[cython.pointer[Family]]
    best: cython.pointer[cython.pointer[Family]]  # the best that tabu search has met
    additions = cython.declare(double[:, ::1], visibility="readonly")  # by child, then parent
    top_additions: double[::1]  # by child
    deletions: double[:, ::1]  # by child, then the parent's place in the family
    ancestors: uchar[:, ::1]  # by descendant; a node is among its own
    barred_until: longlong[:, ::1]  # the last move at which each pair of nodes is left alone

    def __init__(self, scores: FamilyScores, limits, start, ranks, add_only) -> None:
        self.scores, self.limits, self.ranks, self.add_only = scores, limits, ranks, add_only
        self.n_nodes = n_nodes = scores.n_nodes
        self.families, self.best = scores.families_of(start), scores.families_of(start)
        self.additions, self.top_additions = np.empty((n_nodes, n_nodes)), np.empty(n_nodes)
        self.deletions = np.empty((n_nodes, self.limits.most_parents))
        self.ancestors = np.empty((n_nodes, n_nodes), np.uint8)

    def __dealloc__(self):
        free(self.families)
        free(self.best)

    def graph(self) -> list:
        return self.scores.graph_of(self.families)

    def score(
        self, children: cython.const[Py_ssize_t][::1], cancel: cython.const[uchar][::1]
    ) -> None:
        """Find the gains of these nodes. Other threads may have the rest."""
        place: Py_ssize_t
        with cython.nogil:
            for place in range(children.shape[0]):
                if not cancel[0]:
                    self.rescore(children[place], cython.address(cancel[0]))

    def grow(
        self, children: cython.const[Py_ssize_t][::1], cancel: cython.const[uchar][::1]
    ) -> None:
        """Give each of these nodes its best parent, while that helps.

        The limits must rule out cycles. Other threads may have the other nodes.
        """
        place: Py_ssize_t
        parent: Py_ssize_t
        chosen: Py_ssize_t
        top: double
        with cython.nogil:
            for place in range(children.shape[0]):
                child: Py_ssize_t = children[place]
                gains: cython.p_double = cython.address(self.additions[child, 0])
                while not cancel[0] and self.top_additions[child] > self.scores.tolerance:
                    top, chosen = self.top_additions[child], -1
                    for parent in range(self.n_nodes):
                        if gains[parent] >= top - self.scores.tolerance:
                            if chosen < 0 or self.ranks[parent] < self.ranks[chosen]:
                                chosen = parent
                    self.switch(chosen, child, cython.address(cancel[0]))

    def climb(self, cancel: cython.const[uchar][::1]) -> None:
        """Make the best move, while that helps."""
        move: Move
        with cython.nogil:
            self.find_ancestors()
            while not cancel[0]:
                move = self.best_move(0)
                if move.gain <= self.scores.tolerance:
                    break
                self.make(move, cython.address(cancel[0]))

    def wander(self, length: longlong, cancel: cython.const[uchar][::1]) -> None:
        """After `climb`, go on by the best moves that leave the last `length` changed pairs alone.

        After ten times `length` moves that find no better graph, go back to the best.
        """
        move: Move
        size: cython.size_t = self.n_nodes * cython.sizeof(cython.p_void)
        lead: double = 0
        now: longlong = 0
        last_record: longlong = 0
        self.barred_until = np.zeros((self.n_nodes, self.n_nodes), np.longlong)
        with cython.nogil:
            memcpy(self.best, self.families, size)
            while (now - last_record) // 10 < length and not cancel[0]:
                now += 1
                move = self.best_move(0)
                # A barred move is allowed if it sets a record.
                if lead + move.gain <= self.scores.tolerance:
                    move = self.best_move(now)
                if move.gain == -INFINITY:
                    break
                self.make(move, cython.address(cancel[0]))
                self.barred_until[move.parent, move.child] = now + length
                self.barred_until[move.child, move.parent] = now + length
                lead += move.gain
                if lead > self.scores.tolerance:
                    memcpy(self.best, self.families, size)
                    lead, last_record = 0, now
            memcpy(self.families, self.best, size)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def rescore(self, child: Py_ssize_t, cancel: cython.p_const_uchar) -> cython.int:
        family: cython.pointer[Family] = self.families[child]
        place: Py_ssize_t
        self.scores.find_gains(
            family, self.limits, cython.address(self.additions[child, 0]), cancel
        )
        top: double = -INFINITY
        for place in range(self.n_nodes):
            top = max(top, self.additions[child, place])
        self.top_additions[child] = top
        for place in range(family.n_parents):
            self.deletions[child, place] = -INFINITY
            if not (self.add_only or self.limits.required[child, family.scope[place]]):
                smaller: cython.pointer[Family] = self.scores.switched(family, family.scope[place])
                self.deletions[child, place] = self.scores.score_of(smaller) - family.score
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def switch(
        self, parent: Py_ssize_t, child: Py_ssize_t, cancel: cython.p_const_uchar
    ) -> cython.int:
        """Add the arc if it is absent, and delete it if it is present."""
        self.families[child] = self.scores.switched(self.families[child], parent)
        return self.rescore(child, cancel)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def make(self, move: Move, cancel: cython.p_const_uchar) -> cython.int:
        self.switch(move.parent, move.child, cancel)
        if move.kind == REVERSE:
            self.switch(move.child, move.parent, cancel)
        self.find_ancestors()
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def find_ancestors(self) -> cython.void:
        node: Py_ssize_t
        memset(cython.address(self.ancestors[0, 0]), 0, self.n_nodes * self.n_nodes)
        for node in range(self.n_nodes):
            self.ancestors_of(node)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def ancestors_of(self, node: Py_ssize_t) -> cython.p_uchar:
        """The node's line of `ancestors`, which is filled in if it is empty."""
        own: cython.p_uchar = cython.address(self.ancestors[node, 0])
        place: Py_ssize_t
        other: Py_ssize_t
        if not own[node]:
            own[node] = True
            for place in range(self.families[node].n_parents):
                above: cython.p_uchar = self.ancestors_of(self.families[node].scope[place])
                for other in range(self.n_nodes):
                    own[other] |= above[other]
        return own

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def best_move(self, now: longlong) -> Move:
        """The best move that is not barred `now`. At 0, none is barred."""
        best: Move = self.best_of_kind(ADD, now)
        kind: cython.int
        for kind in range(DELETE, REVERSE + 1):
            rival: Move = self.best_of_kind(kind, now)
            if rival.gain > best.gain + self.scores.tolerance:
                best = rival
        return best

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def best_of_kind(self, kind: cython.int, now: longlong) -> Move:
        """One pass finds the top gain, and a second the first move that ties with it."""
        best: Move = Move(gain=-INFINITY, kind=kind, parent=-1, child=-1)
        least: double = -INFINITY
        is_second: cython.int
        child: Py_ssize_t
        place: Py_ssize_t
        parent: Py_ssize_t
        gain: double
        for is_second in range(2):
            for child in range(self.n_nodes):
                if kind == ADD and self.top_additions[child] < least:
                    continue
                family: cython.pointer[Family] = self.families[child]
                for place in range(self.n_nodes if kind == ADD else family.n_parents):
                    if kind == ADD:
                        parent, gain = place, self.additions[child, place]
                    else:
                        parent, gain = family.scope[place], self.deletions[child, place]
                        if kind == REVERSE:
                            gain += self.additions[parent, child]
                    if gain < least or gain == -INFINITY or self.closes_cycle(kind, parent, child):
                        continue
                    if now and now <= self.barred_until[child, parent]:
                        continue
                    if not is_second:
                        least = gain
                    elif best.parent < 0 or self.rank(kind, parent) < self.rank(kind, best.parent):
                        best.gain, best.parent, best.child = gain, parent, child
            least -= self.scores.tolerance
        return best

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def rank(self, kind: cython.int, parent: Py_ssize_t) -> Py_ssize_t:
        return self.ranks[parent] if kind == ADD else parent

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def closes_cycle(self, kind: cython.int, parent: Py_ssize_t, child: Py_ssize_t) -> bint:
        place: Py_ssize_t
        if kind == REVERSE:
            for place in range(self.families[child].n_parents):
                other: Py_ssize_t = self.families[child].scope[place]
                if other != parent and self.ancestors[other, parent]:
                    return True
        return kind == ADD and self.ancestors[parent, child]
