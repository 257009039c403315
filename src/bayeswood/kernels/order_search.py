"""An order of a network's nodes, in which each node chooses its parents among those before it."""
# The structs are declared in order_search.pxd.
# ruff: noqa: F821

import cython
import numpy as np
from cython import Py_ssize_t, bint, double
from cython.cimports.bayeswood.kernels.families import zeroed
from cython.cimports.bayeswood.kernels.family_scores import Family, FamilyScores
from cython.cimports.libc.math import rint
from cython.cimports.libc.stdlib import free, qsort
from cython.cimports.libc.string import memcpy, memset

MOST_SHAKEN = cython.declare(Py_ssize_t, 8)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def best_first(one: cython.p_const_void, other: cython.p_const_void) -> cython.int:
    a: Candidate = cython.cast(cython.pointer[Candidate], one)[0]
    b: Candidate = cython.cast(cython.pointer[Candidate], other)[0]
    if a.steps == b.steps:
        return a.node - b.node
    return -1 if a.steps > b.steps else 1


@cython.cclass
class Draws:
    """What a `RandomState` would draw, from its 32-bit words, which are fetched in blocks."""

    def __init__(self, rng) -> None:
        self.rng = rng
        self.fetch()

    def fetch(self) -> None:
        self.words, self.used = self.rng.randint(2**32, size=4096, dtype=np.uint32), 0

    def below(self, end):
        """`randint(end)`."""
        mask: Py_ssize_t = 0
        drawn: Py_ssize_t = end if end > 1 else 0
        while mask < end - 1:
            mask = 2 * mask + 1
        while drawn >= end:
            if self.used == self.words.shape[0]:
                with cython.gil:
                    self.fetch()
            drawn = self.words[self.used] & mask
            self.used += 1
        return drawn

    def shuffle(self, items, n_items):
        last: Py_ssize_t
        for last in range(n_items - 1, 0, -1):
            other: Py_ssize_t = self.below(last + 1)
            items[last], items[other] = items[other], items[last]
        return 0


@cython.cclass
class Order:
    """`passes_left` counts down with each pass over the rows. At 0, no more is improved."""

    def __init__(self, scores: FamilyScores, limits, required, passes, rng, cancel) -> None:
        self.scores, self.limits, self.draws, self.cancel = scores, limits, Draws(rng), cancel
        self.passes_left = passes
        self.n_nodes = n_nodes = scores.n_nodes
        self.required, self.chosen = scores.families_of(required), scores.families_of(required)
        self.places, self.targets, self.turns = np.empty((3, n_nodes), np.intp)
        self.watched = np.empty((n_nodes, n_nodes), np.uint8)
        self.watched_on_the_way = np.empty(n_nodes, np.uint8)
        self.gains, self.additions = np.empty((2, n_nodes))
        self.candidates = cython.cast(
            cython.pointer[Candidate], zeroed(n_nodes, cython.sizeof(Candidate))
        )

    def __dealloc__(self):
        free(self.required)
        free(self.chosen)
        free(self.candidates)

    def improved(self, nodes, shaken: bint) -> tuple:
        """The score, the order and the graph that come of improving the order `nodes`."""
        node: Py_ssize_t
        score: double = 0
        self.nodes = nodes = np.array(nodes, np.intp)
        with cython.nogil:
            for node in range(self.n_nodes):
                self.places[self.nodes[node]] = node
            for node in range(self.n_nodes):
                self.choose_again(node)
            if shaken:
                self.shake()
            self.improve()
            for node in range(self.n_nodes):
                score += self.chosen[node].score
        return score, nodes, self.scores.graph_of(self.chosen)

    def improve(self):
        """Move each node to one of its best places, until a whole round gains nothing."""
        turn: Py_ssize_t
        target: Py_ssize_t
        improved: bint = True
        while improved:
            improved = False
            for turn in range(self.n_nodes):
                self.turns[turn] = turn
            self.draws.shuffle(cython.address(self.turns[0]), self.n_nodes)
            for turn in range(self.n_nodes):
                if self.passes_left <= 0 or self.cancel[0]:
                    return 0
                n_targets: Py_ssize_t = self.find_targets(self.turns[turn])
                n_best: Py_ssize_t = 0
                top: double = 0
                for target in range(n_targets):
                    top = max(top, self.gains[target])
                for target in range(n_targets):
                    self.targets[n_best] = self.targets[target]
                    n_best += self.gains[target] >= top - self.scores.tolerance / 4
                self.move(self.turns[turn], self.targets[self.draws.below(n_best)])
                improved |= top > self.scores.tolerance
        return 0

    def shake(self):
        """Send a random node and some of its Markov blanket to random places."""
        centre: Py_ssize_t = self.draws.below(self.n_nodes)
        n_around: Py_ssize_t = self.list_blanket(centre)
        turn: Py_ssize_t
        self.draws.shuffle(cython.address(self.turns[0]), n_around)
        for turn in range(-1, min(n_around, MOST_SHAKEN)):
            node: Py_ssize_t = centre if turn < 0 else self.turns[turn]
            target: Py_ssize_t = self.draws.below(self.find_targets(node))
            self.move(node, self.targets[target])
        return 0

    def list_blanket(self, centre):
        """Put in `turns` the nodes that share a family with this one, and return how many."""
        node: Py_ssize_t
        place: Py_ssize_t
        member: Py_ssize_t
        n_around: Py_ssize_t = 0
        self.turns[:] = False
        for node in range(self.n_nodes):
            family: cython.pointer[Family] = self.chosen[node]
            for place in range(family.n_parents + 1):
                if family.scope[place] == centre:
                    for member in range(family.n_parents + 1):
                        self.turns[family.scope[member]] = True
        for node in range(self.n_nodes):
            if self.turns[node] and node != centre:
                self.turns[n_around] = node
                n_around += 1
        return n_around

    def find_targets(self, node):
        """Fill `targets` with the places that the required arcs allow, and return how many."""
        watched: cython.p_uchar = cython.address(self.watched_on_the_way[0])
        n_targets: Py_ssize_t = 1
        step: Py_ssize_t
        self.targets[0], self.gains[0] = self.places[node], 0
        for step in range(-1, 2, 2):
            own: cython.pointer[Family] = self.chosen[node]
            place: Py_ssize_t = self.places[node] + step
            gain: double = 0
            memcpy(watched, cython.address(self.watched[node, 0]), self.n_nodes)
            while 0 <= place < self.n_nodes:
                other: Py_ssize_t = self.nodes[place]
                if self.limits.required[node, other] or self.limits.required[other, node]:
                    break
                if watched[other]:
                    gain -= own.score
                    own = self.choose(node, place + (step > 0), -1, watched)
                    gain += own.score
                if self.watched[other, node]:
                    theirs: cython.pointer[Family] = self.choose(other, place, node, cython.NULL)
                    gain += theirs.score - self.chosen[other].score
                self.targets[n_targets], self.gains[n_targets] = place, gain
                n_targets += 1
                place += step
        return n_targets

    def move(self, node, target):
        step: Py_ssize_t = 1 if target > self.places[node] else -1
        while self.places[node] != target:
            here: Py_ssize_t = self.places[node]
            other: Py_ssize_t = self.nodes[here + step]
            self.nodes[here], self.nodes[here + step] = other, node
            self.places[other], self.places[node] = here, here + step
            if self.watched[other, node]:
                self.choose_again(other)
        return self.choose_again(node)

    def choose_again(self, node):
        watched: cython.p_uchar = cython.address(self.watched[node, 0])
        self.chosen[node] = self.choose(node, self.places[node], -1, watched)
        return 0

    def choose(self, child, end, crossed, watched):
        """Take the best parent on offer while that helps, then drop any that no longer helps.

        On offer are the nodes before the place `end`, but that `crossed` has changed sides.
        """
        family: cython.pointer[Family] = self.required[child]
        candidate: cython.p_int = self.helpful(family)
        if watched:
            memset(watched, 0, self.n_nodes)
        while candidate[0] >= 0 and not self.cancel[0]:
            if watched:
                watched[candidate[0]] = True
            if (self.places[candidate[0]] < end) != (candidate[0] == crossed):
                family = self.scores.switched(family, candidate[0])
                candidate = self.helpful(family)
            else:
                candidate += 1
        if not family.shrunk:
            family.shrunk = self.shrink(family)
        return family.shrunk

    def helpful(self, family):
        node: cython.int
        n_helpful: Py_ssize_t = 0
        place: Py_ssize_t
        if family.helpful:
            return family.helpful
        self.passes_left -= 1
        self.scores.find_gains(
            family, self.limits, cython.address(self.additions[0]), cython.address(self.cancel[0])
        )
        for node in range(cython.cast(cython.int, self.n_nodes)):
            steps: double = rint(self.additions[node] / self.scores.tolerance)
            self.candidates[n_helpful] = Candidate(steps=steps, node=node)
            n_helpful += steps > 0
        qsort(self.candidates, n_helpful, cython.sizeof(Candidate), best_first)
        family.helpful = cython.cast(cython.p_int, zeroed(n_helpful + 1, cython.sizeof(cython.int)))
        for place in range(n_helpful):
            family.helpful[place] = self.candidates[place].node
        family.helpful[n_helpful] = -1
        return family.helpful

    def shrink(self, family):
        place: Py_ssize_t
        best: cython.pointer[Family] = family
        top: double = self.scores.score_of(family)
        for place in range(family.n_parents):
            if not (self.limits.required[family.child, family.scope[place]] or self.cancel[0]):
                smaller: cython.pointer[Family] = self.scores.switched(family, family.scope[place])
                if self.scores.score_of(smaller) > top + self.scores.tolerance:
                    best, top = smaller, smaller.score
        return family if best == family else self.shrink(best)
