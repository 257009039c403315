"""How well a choice of parents explains a node, in natural logarithms; larger is better."""

import math
from dataclasses import dataclass
from typing import Literal

from bayeswood.base.arrays import Floats
from bayeswood.base.options import Positive, option
from bayeswood.kernels.families import table_score

ScoreName = Literal["bic", "mdl", "aic", "loglik", "bdeu", "k2", "bdj"]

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

    @property
    def pseudo_counts(self) -> tuple[float, float]:
        """The weight that the prior spreads over a whole table, and what it adds to each cell."""
        spread = self.equivalent_sample_size if self.score == "bdeu" else 0.0
        return spread, _PER_CELL.get(self.score, 0.0)

    def price(self, total_weight: float) -> float:
        """What one free parameter costs."""
        if self.score in ("bic", "mdl"):
            return math.log(max(total_weight, 1)) / 2
        return float(self.score == "aic")

    def of(self, counts: Floats, total_weight: float) -> float:
        """The score of a family's counts, which have the node on their last axis."""
        lines = counts.reshape(-1, counts.shape[-1])
        per_table, per_cell = self.pseudo_counts
        fit = table_score(lines, per_table / counts.size + per_cell)
        return fit - self.price(total_weight) * (counts.size - len(lines))
