"""Every Bayesian classifier: a sum of look-ups, or the average of several such sums."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property, partial
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from bayeswood.base.arrays import Floats
from bayeswood.base.display import Block
from bayeswood.base.options import Names
from bayeswood.data.schema import Schema
from bayeswood.data.table import Table
from bayeswood.kernels.densities import Curves
from bayeswood.kernels.scoring import Lookups, normalise
from bayeswood.models.card import Line, Scale, line_kernel
from bayeswood.models.card_text import CardText, card_blocks
from bayeswood.models.density import Density, Distribution, fit_density
from bayeswood.models.factor import Factor
from bayeswood.models.factor_text import average_text, density_blocks, factor_blocks, parent_blocks
from bayeswood.models.predictor import Predictor
from bayeswood.models.smoothing import Smoothing
from bayeswood.models.tree import Tree
from bayeswood.stats.counts import Counts, count_all, shape_of
from bayeswood.stats.moments import Grouping, Moments, measure_all

Scoped = Factor | Density  # a function of the columns in its scope
Term = Scoped | Line
Tally = Counts | Moments


class Family(NamedTuple):
    """One factor: the probability of the rest of `scope`, given `given`. The class comes last."""

    scope: Names
    given: Names


class Curve(NamedTuple):
    """One density: its kind, and how its column is measured."""

    distribution: Distribution
    grouping: Grouping


Plan = Family | Curve


class TermSum:
    """Adds up terms for the cells of rows."""

    def __init__(self, schema: Schema, terms: Sequence[Term], scale: Scale | None) -> None:
        n_classes = len(schema.classes)
        factors = [term for term in terms if isinstance(term, Factor)]
        tables = [factor.log_table.reshape(-1, n_classes) for factor in factors]
        strides = [
            np.prod(factor.log_table.shape[axis + 1 : -1])
            for factor in factors
            for axis in range(len(factor.attributes))
        ]
        self._lookups = Lookups(
            np.concatenate([*tables, np.zeros((0, n_classes))]),
            np.cumsum([0, *map(len, tables)], dtype=np.intp)[:-1],
            np.cumsum([0, *(len(factor.attributes) for factor in factors)], dtype=np.intp),
            np.array([schema.places[name] for f in factors for name in f.attributes], np.intp),
            np.array(strides, np.intp),
        )
        self._curves = [
            Curves(term, schema.places[term.scope[0]])
            for term in terms
            if isinstance(term, Density)
        ]
        lines = [term for term in terms if isinstance(term, Line)]
        self._lines = line_kernel(schema, lines) if lines else None
        if scale is not None:
            has_start = not all(line.attributes for line in lines)
            self._unit, self._origin = scale.unit, scale.origin(n_classes) * has_start

    def add_to(self, cells: Floats, scores: Floats) -> None:
        """Add the terms' values to `scores`, of shape (rows, classes)."""
        self._lookups.add_to(cells, scores)
        for curves in self._curves:
            curves.add_to(cells, scores)
        if self._lines is not None:  # equal totals get the very same probabilities
            scores += self._lines.totals(cells) * self._unit + self._origin


class FactorModel(Predictor, frozen=True, eq=False, tag="factors"):
    """A class's score under a member is the sum of that member's terms, in logarithms.

    The members' scores are averaged as probabilities. A row that they all rule out gets `prior`.
    `counts` holds the training rows over each factor's scope, and `moments` those behind each
    density. If the model is made of those counts, `smoothing` is what turned them into factors.
    `selector` is the tree that chose the attributes, if one did.

    A card is one member of lines, the start first, whose points mean what `scale` says.
    """

    members: tuple[tuple[Term, ...], ...]
    prior: Floats
    counts: tuple[Counts, ...] = ()
    smoothing: Smoothing | None = None
    selector: Tree | None = None
    moments: tuple[Moments, ...] = ()
    scale: Scale | None = None

    def __post_init__(self) -> None:
        n_classes = len(self.schema.classes) if self.schema.target is not None else 0
        if not self.members or self.prior.shape != (n_classes,) or not self.prior.min() >= 0:
            raise ValueError("the model has no members, or no prior for each class")
        for term in (term for member in self.members for term in member):
            if isinstance(term, Line) != (self.scale is not None):
                raise ValueError("a card has a scale, and only lines")
            if isinstance(term, Line):
                term.check(self.schema)
            elif isinstance(term, Density):
                self._check_unbinned(term.scope, term.means)
            elif term.log_table.shape != (*self._shape(term.scope)[:-1], n_classes):
                raise ValueError(f"the table over {term.scope} has the wrong shape")
            elif not (term.log_table < 1e100).all() or set(term.given or ()) - {*term.scope}:
                raise ValueError(f"the table over {term.scope} is not valid")
        if self.scale is not None:
            self._check_card(self.scale.good)
        for moments in self.moments:
            scope = (moments.grouping.attribute, self.schema.class_column.name)
            self._check_unbinned(scope, moments.means)
        for counts in self.counts:
            if counts.weights.shape != self._shape(counts.scope) or not counts.weights.min() >= 0:
                raise ValueError(f"the counts over {counts.scope} are not valid")
        given_prior = self.smoothing.prior if self.smoothing else ""
        if isinstance(given_prior, tuple) and len(given_prior) != n_classes:
            raise ValueError("the given prior does not match the classes")

    def _check_card(self, good: int | None) -> None:
        starts = [place for place, line in enumerate(self.lines) if not line.attributes]
        if len(self.members) > 1 or starts != [0] or self.smoothing is not None:
            raise ValueError("a card is one sum, with one start")
        if good not in ((0, 1) if len(self.prior) == 2 else (None,)) or (
            good is not None and any(line.points[1 - good] for line in self.lines)
        ):
            raise ValueError("on a card of two classes, the good one alone gets points")

    def _check_unbinned(self, scope: Names, means: Floats) -> None:
        name, target = scope
        if name not in self.schema or self.schema[name].is_coded or target != self.schema.target:
            raise ValueError(f"{scope} is not an unbinned attribute followed by the target")
        if means.shape[1:] != self.prior.shape:
            raise ValueError(f"the density over {scope} does not match the classes")

    def _shape(self, scope: Names) -> tuple[int, ...]:
        coded = all(name in self.schema and self.schema[name].is_coded for name in scope)
        if not coded or scope[-1:] != (self.schema.target,) or len(set(scope)) < len(scope):
            raise ValueError(f"{scope} is not some coded attributes followed by the target")
        return shape_of(self.schema, scope)

    @cached_property
    def _sums(self) -> list[TermSum]:
        return [TermSum(self.schema, member, self.scale) for member in self.members]

    @cached_property
    def lines(self) -> list[Line]:
        """Those of a card; any other model has none."""
        return [term for term in self.members[0] if isinstance(term, Line)]

    @cached_property
    def scoped(self) -> list[list[Scoped]]:
        """The members of any model but a card."""
        return [[term for term in each if not isinstance(term, Line)] for each in self.members]

    @cached_property
    def counts_by_scope(self) -> dict[Names, Counts]:
        return {counts.scope: counts for counts in self.counts}

    @cached_property
    def moments_by_name(self) -> dict[str, Moments]:
        return {moments.grouping.attribute: moments for moments in self.moments}

    @property
    def tallies(self) -> list[Tally]:
        """All that the model keeps of its training rows: the counts, then the moments."""
        return [*self.counts, *self.moments]

    def tally(self, schema: Schema) -> Callable[[Table], list[Tally]]:
        """A measure for `Source.total`: the `tallies` of other rows, coded as `schema` says."""
        groupings = [moments.grouping for moments in self.moments]
        return partial(tally_all, schema, list(self.counts_by_scope), groupings)

    @property
    def is_made_of_counts(self) -> bool:
        """Whether every term follows from the `tallies`, so that `with_counts` can remake it."""
        return (
            self.smoothing is not None
            and (self.schema.target,) in self.counts_by_scope
            and all(
                term.scope[0] in self.moments_by_name
                if isinstance(term, Density)
                else term.given is not None and term.scope in self.counts_by_scope
                for member in self.scoped
                for term in member
            )
        )

    def with_counts(
        self, tallies: Sequence[Tally], schema: Schema, smoothing: Smoothing
    ) -> "FactorModel":
        """The same structure, with every term remade from other `tallies`.

        `schema` is theirs, and may have levels or classes that this model's lacks.
        """
        plans = [list(map(self._plan, member)) for member in self.scoped]
        model = model_of_tallies(schema, plans, tallies, smoothing)
        return replace(model, selector=self.selector)

    def _plan(self, term: Scoped) -> Plan:
        if isinstance(term, Density):
            return Curve(term.distribution, self.moments_by_name[term.scope[0]].grouping)
        return Family(term.scope, term.given or ())

    def score(self, cells: Floats, out: Floats) -> int:
        self._sums[0].add_to(cells, out)
        for member in self._sums[1:]:
            scores = np.zeros_like(out)
            member.add_to(cells, scores)
            np.logaddexp(out, scores, out=out)
        return normalise(out, self.prior)

    def blocks(self) -> list[Block]:
        if self.scale is not None:
            return [*card_blocks(CardText(self.schema, self.lines, self.scale))]
        blocks: list[Block] = []
        if self.selector is not None:
            blocks += ["The tree that chose the attributes:", *self.selector.blocks()]
        terms = self.scoped[0]
        if len(self.members) > 1:
            every = {(term.scope, term.given): term for each in self.scoped for term in each}
            terms = [term for term in every.values() if len(term.attributes) < 2]
            blocks.append(average_text(len(self.members), len(every) - len(terms)))
        else:
            blocks += parent_blocks(terms)
        if all(term.given is None for term in terms):
            blocks.append(
                "A class's score is its base score plus one line of each table.\n"
                "Its probability is in proportion to exp(score)."
            )
        for term in terms:
            blocks += self.term_blocks(term)
        return blocks

    def term_blocks(self, term: Scoped) -> list[Block]:
        """One term as it is printed."""
        if isinstance(term, Density):
            return density_blocks(self.schema, term, self.moments_by_name.get(term.scope[0]))
        counts = self.counts_by_scope.get(term.scope)
        return factor_blocks(self.schema, term, counts, self.smoothing)


def model_of_tallies(
    schema: Schema,
    members: Sequence[Sequence[Plan]],
    tallies: Sequence[Tally],
    smoothing: Smoothing,
) -> FactorModel:
    """The model whose terms are made from `tallies`, which include the counts of the class."""
    target = schema.class_column.name
    counts = {each.scope: each for each in tallies if isinstance(each, Counts)}
    moments = {each.grouping: each for each in tallies if isinstance(each, Moments)}

    @cache
    def term(plan: Plan) -> Term:
        if isinstance(plan, Curve):
            return fit_density(plan.distribution, moments[plan.grouping], target)
        return smoothing.factor(counts[plan.scope], plan.given)

    return FactorModel(
        schema,
        tuple(tuple(map(term, member)) for member in members),
        np.exp(smoothing.factor(counts[target,], ()).log_table),
        tuple(counts.values()),
        smoothing,
        moments=tuple(moments.values()),
    )


def tally_all(
    schema: Schema, scopes: Sequence[Names], groupings: Sequence[Grouping], table: Table
) -> list[Tally]:
    """The counts of the table's rows over each scope, then their moments under each grouping."""
    return [*count_all(schema, scopes, table), *measure_all(groupings, table.under(schema))]
