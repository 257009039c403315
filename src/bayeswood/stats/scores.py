"""How well a choice of parents explains a node, in natural logarithms; larger is better."""

import math
from dataclasses import dataclass
from typing import Literal, TypeVar

from bayeswood.base.arrays import Floats
from bayeswood.base.options import Positive, option
from bayeswood.kernels.families import table_score

ScoreName = Literal["bic", "mdl", "aic", "loglik", "bdeu", "k2", "bdj"]
Cells = TypeVar("Cells", float, Floats)

# Cooper and Herskovits put 1 in each cell; Jeffreys's prior, which Weka uses, puts a half.
_PER_CELL = {"k2": 1.0, "bdj": 0.5}


@dataclass(frozen=True)
class PriorWeight:
    """The strength of a Dirichlet prior, on the graph's score or on the tables."""

    equivalent_sample_size: Positive = option(
        1.0, "How many rows a Dirichlet prior is worth, as in the bdeu score."
    )


@dataclass(frozen=True)
class Score(PriorWeight):
    """A score is a likelihood, under a Dirichlet prior or none, less a price per parameter."""

    score: ScoreName = option(
        "bic", "What a network is judged by: bic, mdl, aic, loglik, bdeu, k2 or bdj."
    )

    @property
    def is_bayesian(self) -> bool:
        return self.score == "bdeu" or self.score in _PER_CELL

    def pseudo_count(self, cells: Cells) -> Cells:
        """The prior's weight in each cell of a table of so many; 0 if there is no prior."""
        if self.score == "bdeu":
            return self.equivalent_sample_size / cells
        return 0 * cells + _PER_CELL.get(self.score, 0.0)

    def price(self, total_weight: float) -> float:
        """What one free parameter costs."""
        if self.score in ("bic", "mdl"):
            return math.log(max(total_weight, 1)) / 2
        return float(self.score == "aic")

    def of(self, counts: Floats, total_weight: float) -> float:
        """The score of a family's counts, which have the node on their last axis."""
        lines = counts.reshape(-1, counts.shape[-1])
        fit = table_score(lines, self.pseudo_count(float(counts.size)))
        return fit - self.price(total_weight) * (counts.size - len(lines))
