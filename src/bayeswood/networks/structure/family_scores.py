"""A network's score is the sum of its families' scores, which are worked out once each."""

import math
from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np

from bayeswood.base.arrays import Floats, Indices
from bayeswood.base.work import check_cancelled
from bayeswood.kernels.families import Extensions
from bayeswood.networks.dag import Graph, members
from bayeswood.networks.rows import CodedRows, Unusual
from bayeswood.stats.scores import Score

_MOST_CELLS_IN_ONE_PASS = 4_000_000


class FamilyScores(ABC):
    """What a search knows of the rows. Scores that differ by less than `tolerance` are tied."""

    def __init__(self, score: Score, total_weight: float, cells: int) -> None:
        self.score, self.total_weight, self.cells = score, total_weight, cells
        self.tolerance = 1e-10 * total_weight
        self._known: dict[tuple[int, int], float] = {}

    def of(self, child: int, parents: int) -> float:
        """The score of one family."""
        known = self._known.get((child, parents))
        if known is None:
            check_cancelled()
            known = self._known[child, parents] = self._compute(child, members(parents))
        return known

    def total(self, graph: Graph) -> float:
        return sum(self.of(child, parents) for child, parents in enumerate(graph))

    @abstractmethod
    def _compute(self, child: int, parents: list[int]) -> float: ...

    @abstractmethod
    def extended(self, child: int, parents: int, candidates: Indices) -> Floats:
        """The family's score with each candidate as one more parent."""


class CountScores(FamilyScores):
    """The scores of complete, coded rows. Resamples, which differ in weights, share `unusual`."""

    def __init__(self, rows: CodedRows, score: Score, unusual: Unusual | None = None) -> None:
        super().__init__(score, float(rows.weights.sum()), rows.codes.size)
        self._rows, self._unusual = rows, unusual
        self._n_slots, self._sizes = int(rows.sizes.sum()), rows.sizes.tolist()
        self._last: dict[int, tuple[list[int], Floats]] = {}  # by child

    @cached_property
    def _extensions(self) -> Extensions:
        return (self._unusual or self._rows.unusual()).extensions(self._rows.weights)

    def _compute(self, child: int, parents: list[int]) -> float:
        return self.score.of(self._counts([*parents, child]), self.total_weight)

    def _counts(self, scope: list[int]) -> Floats:
        """A search next asks about the family that it has just extended, and it less a parent."""
        last, counts = self._last.get(scope[-1], ([], np.empty(0)))
        if not {*scope} <= {*last}:
            return self._rows.counts(scope)
        gone = tuple(axis for axis, node in enumerate(last) if node not in scope)
        return counts.sum(axis=gone) if gone else counts

    def extended(self, child: int, parents: int, candidates: Indices) -> Floats:
        sizes, scope = self._rows.sizes, [*members(parents), child]
        shape = [self._sizes[node] for node in scope]
        cells = math.prod(shape)
        if len(candidates) < 2 or cells * self._n_slots > _MOST_CELLS_IN_ONE_PASS:
            return np.array([self.of(child, parents | 1 << new) for new in candidates.tolist()])
        check_cancelled()
        counts = np.zeros((cells, self._n_slots + 1))
        self._extensions.count(np.array(scope, np.intp), counts)
        self._last[child] = scope, counts[:, -1].copy().reshape(shape)
        new_cells = sizes[candidates].astype(np.float64) * cells
        scores = new_cells * (self.score.price(self.total_weight) * (1 / shape[-1] - 1))
        pseudos = self.score.pseudo_count(new_cells)
        self._extensions.score(counts, shape[-1], candidates, pseudos, scores)
        return scores
