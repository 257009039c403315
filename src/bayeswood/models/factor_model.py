"""Every Bayesian classifier: a sum of look-ups, or the average of several such sums."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.base.display import Block
from bayeswood.base.options import Names
from bayeswood.data.schema import Schema
from bayeswood.kernels.scoring import Lookups, normalise
from bayeswood.models.factor import Factor
from bayeswood.models.factor_text import factor_blocks
from bayeswood.models.predictor import Predictor
from bayeswood.models.smoothing import Smoothing
from bayeswood.models.tree import Tree
from bayeswood.stats.counts import Counts, shape_of

Term = Factor


class TermSum:
    """Adds up terms for the cells of rows."""

    def __init__(self, schema: Schema, terms: Sequence[Term]) -> None:
        n_classes = len(schema.classes)
        tables = [factor.log_table.reshape(-1, n_classes) for factor in terms]
        strides = [
            np.prod(factor.log_table.shape[axis + 1 : -1])
            for factor in terms
            for axis in range(len(factor.attributes))
        ]
        self._lookups = Lookups(
            np.concatenate([*tables, np.zeros((0, n_classes))]),
            np.cumsum([0, *map(len, tables)], dtype=np.intp)[:-1],
            np.cumsum([0, *(len(factor.attributes) for factor in terms)], dtype=np.intp),
            np.array([schema.places[name] for f in terms for name in f.attributes], np.intp),
            np.array(strides, np.intp),
        )

    def add_to(self, cells: Floats, scores: Floats) -> None:
        """Add the terms' values to `scores`, of shape (rows, classes)."""
        self._lookups.add_to(cells, scores)


class FactorModel(Predictor, frozen=True, eq=False, tag="factors"):
    """A class's score under a member is the sum of that member's terms, in logarithms.

    The members' scores are averaged as probabilities. A row that they all rule out gets `prior`.
    `counts` holds the training rows over each factor's scope. If the model is made of those
    counts, `smoothing` is what turned them into factors. `selector` is the tree that chose the
    attributes, if one did.
    """

    members: tuple[tuple[Term, ...], ...]
    prior: Floats
    counts: tuple[Counts, ...] = ()
    smoothing: Smoothing | None = None
    selector: Tree | None = None

    def __post_init__(self) -> None:
        n_classes = len(self.schema.classes) if self.schema.target is not None else 0
        if not self.members or self.prior.shape != (n_classes,) or not self.prior.min() >= 0:
            raise ValueError("the model has no members, or no prior for each class")
        for factor in (term for member in self.members for term in member):
            if factor.log_table.shape != (*self._shape(factor.scope)[:-1], n_classes):
                raise ValueError(f"the table over {factor.scope} has the wrong shape")
            if not (factor.log_table < 1e100).all() or set(factor.given or ()) - {*factor.scope}:
                raise ValueError(f"the table over {factor.scope} is not valid")
        for counts in self.counts:
            if counts.weights.shape != self._shape(counts.scope) or not counts.weights.min() >= 0:
                raise ValueError(f"the counts over {counts.scope} are not valid")
        given_prior = self.smoothing.prior if self.smoothing else ""
        if isinstance(given_prior, tuple) and len(given_prior) != n_classes:
            raise ValueError("the given prior does not match the classes")

    def _shape(self, scope: Names) -> tuple[int, ...]:
        coded = all(name in self.schema and self.schema[name].is_coded for name in scope)
        if not coded or scope[-1:] != (self.schema.target,) or len(set(scope)) < len(scope):
            raise ValueError(f"{scope} is not some coded attributes followed by the target")
        return shape_of(self.schema, scope)

    @cached_property
    def _sums(self) -> list[TermSum]:
        return [TermSum(self.schema, member) for member in self.members]

    @cached_property
    def counts_by_scope(self) -> dict[Names, Counts]:
        return {counts.scope: counts for counts in self.counts}

    def score(self, cells: Floats, out: Floats) -> int:
        self._sums[0].add_to(cells, out)
        for member in self._sums[1:]:
            scores = np.zeros_like(out)
            member.add_to(cells, scores)
            np.logaddexp(out, scores, out=out)
        return normalise(out, self.prior)

    def blocks(self) -> list[Block]:
        blocks: list[Block] = []
        if self.selector is not None:
            blocks += ["The tree that chose the attributes:", *self.selector.blocks()]
        for number, member in enumerate(self.members, 1):
            if len(self.members) > 1:
                blocks.append(f"Member {number} of {len(self.members)}")
            for term in member:
                counts = self.counts_by_scope.get(term.scope)
                blocks += factor_blocks(self.schema, term, counts, self.smoothing)
        return blocks
