"""Every Bayesian classifier: a sum of look-ups, or the average of several such sums."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property, partial
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from bayeswood.base.arrays import Floats
from bayeswood.base.options import Names
from bayeswood.cards.model.lines import Line
from bayeswood.cards.model.scale import Scale
from bayeswood.kernels.prediction import normalise
from bayeswood.models.factors.density import Density, Distribution, check_unbinned, fit_density
from bayeswood.models.factors.factor import Factor, checked_shape
from bayeswood.models.factors.linear import Linear, Regression
from bayeswood.models.factors.missing_parents import MemberNetwork, parents_of
from bayeswood.models.factors.rule_table import RuleTable
from bayeswood.models.factors.smoothing import Smoothing
from bayeswood.models.factors.term import TermSum
from bayeswood.models.factors.word_table import WordTable
from bayeswood.models.predictor import Predictor
from bayeswood.models.trees.tree import Tree
from bayeswood.schema.columns import Schema
from bayeswood.schema.table import Table
from bayeswood.stats.counts import Counts, count_all
from bayeswood.stats.moments import Grouping, Moments, measure_all
from bayeswood.stats.words import WordCounts

Unbinned = Density | Linear
Scoped = Factor | Unbinned  # a function of the columns in its scope
AnyTerm = Scoped | RuleTable | WordTable | Line
Tally = Counts | Moments | WordCounts


class Family(NamedTuple):
    """One factor: the probability of the rest of `scope`, given `given`. The class comes last."""

    scope: Names
    given: Names


class DensityPlan(NamedTuple):
    """One density: its kind, and how its column is measured."""

    distribution: Distribution
    grouping: Grouping


class WordPlan(NamedTuple):
    """The table of a text column's words."""

    attribute: str


Plan = Family | DensityPlan | WordPlan


class FactorModel(Predictor, frozen=True, eq=False, tag="factors"):
    """A class's score under a member is the sum of that member's terms, in logarithms.

    A missing parent of a known value is summed out of all the member's tables together.
    The members' scores are averaged as probabilities. A row that they all rule out gets `prior`.
    `counts` holds the training rows over each factor's scope, and `moments` those behind each
    density. If the model is made of those counts, `smoothing` is what turned them into factors.
    `selector` is the tree that chose the attributes, if one did.

    A card is one member of lines, the start first, whose points mean what `scale` says.
    """

    members: tuple[tuple[AnyTerm, ...], ...]
    prior: Floats
    counts: tuple[Counts, ...] = ()
    smoothing: Smoothing | None = None
    selector: Tree | None = None
    moments: tuple[Moments, ...] = ()
    scale: Scale | None = None
    regression: Regression | None = None

    def __post_init__(self) -> None:
        n_classes = len(self.schema.classes) if self.schema.target is not None else 0
        if not self.members or self.prior.shape != (n_classes,) or not self.prior.min() >= 0:
            raise ValueError("the model has no members, or no prior for each class")
        for term in (term for member in self.members for term in member):
            if isinstance(term, Line) != (self.scale is not None):
                raise ValueError("a card has a scale, and only lines")
            if isinstance(term, RuleTable) and (len(self.members) > 1 or self.smoothing):
                raise ValueError("rules belong to one sum, which is not made of counts")
            if isinstance(term, WordTable) and len(self.members) > 1:
                raise ValueError("a table of words belongs to one sum")
            term.check(self.schema)
        if self.scale is not None:
            self._check_card(self.scale.good)
        if self.regression is not None:
            self.regression.check(self.members, n_classes)
        for moments in self.moments:
            scope = (moments.grouping.attribute, self.schema.class_column.name)
            check_unbinned(self.schema, scope, moments.means)
        for counts in self.counts:
            if (
                counts.weights.shape != checked_shape(self.schema, counts.scope)
                or not counts.weights.min() >= 0
            ):
                raise ValueError(f"the counts over {counts.scope} are not valid")
        if self.smoothing is not None:
            self.smoothing.check(n_classes)

    def _check_card(self, good: int | None) -> None:
        starts = [place for place, line in enumerate(self.lines) if not line.attributes]
        if len(self.members) > 1 or starts != [0] or self.smoothing is not None:
            raise ValueError("a card is one sum, with one start")
        if good not in ((0, 1) if len(self.prior) == 2 else (None,)) or (
            good is not None and any(line.points[1 - good] for line in self.lines)
        ):
            raise ValueError("on a card of two classes, the good one alone gets points")

    @cached_property
    def _sums(self) -> list[TermSum]:
        return [TermSum(self.schema, member, self.scale) for member in self.members]

    @cached_property
    def has_parents(self) -> bool:
        """Whether some table is conditional on an attribute."""
        return any(parents_of(self.schema, term) for member in self.members for term in member)

    @cached_property
    def networks(self) -> list[MemberNetwork | None]:
        """For each member in which an attribute is a parent, what sums out a missing one."""
        return [
            MemberNetwork(self.schema, member, self.counts, self.smoothing)
            if any(parents_of(self.schema, term) for term in member)
            else None
            for member in self.members
        ]

    @cached_property
    def whole_members(self) -> list[tuple[AnyTerm, ...]]:
        """Each member's terms, and then the tables that its network adds."""
        pairs = zip(self.members, self.networks, strict=True)
        return [(*terms, *network.added) if network else terms for terms, network in pairs]

    @cached_property
    def _missing_codes(self) -> Floats:
        sizes = [column.size if column.is_coded else np.nan for column in self.schema.attributes]
        return np.array(sizes, np.float64)[:, None]

    @cached_property
    def lines(self) -> list[Line]:
        """Those of a card; any other model has none."""
        return [term for term in self.members[0] if isinstance(term, Line)]

    @cached_property
    def scoped(self) -> list[list[Scoped]]:
        """Each member's factors and densities."""
        return [[term for term in each if isinstance(term, Scoped)] for each in self.members]

    @cached_property
    def rule_tables(self) -> list[RuleTable]:
        """Only a model of one member has any."""
        return [term for term in self.members[0] if isinstance(term, RuleTable)]

    @cached_property
    def word_tables(self) -> list[WordTable]:
        """Only a model of one member has any."""
        return [term for term in self.members[0] if isinstance(term, WordTable)]

    @cached_property
    def counts_by_scope(self) -> dict[Names, Counts]:
        return {counts.scope: counts for counts in self.counts}

    @cached_property
    def moments_by_name(self) -> dict[str, Moments]:
        return {moments.grouping.attribute: moments for moments in self.moments}

    @property
    def tallies(self) -> list[Tally]:
        """All that the model keeps of its training rows: counts, moments and words."""
        words = (
            WordCounts(table.scope[0], table.words, table.counts)
            for table in self.word_tables
            if table.counts is not None
        )
        return [*self.counts, *self.moments, *words]

    def tally(self, schema: Schema) -> Callable[[Table], list[Tally]]:
        """A measure for `Source.total`: the counts and moments of other rows, coded by `schema`."""
        groupings = [moments.grouping for moments in self.moments]
        return partial(tally_all, schema, list(self.counts_by_scope), groupings)

    @property
    def is_made_of_counts(self) -> bool:
        """Whether every term follows from the `tallies`, so that `with_counts` can remake it."""
        return (
            self.smoothing is not None
            and (self.schema.target,) in self.counts_by_scope
            and all(table.counts is not None for table in self.word_tables)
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
        plans[0] += [WordPlan(table.scope[0]) for table in self.word_tables]
        model = model_of_tallies(schema, plans, tallies, smoothing)
        return replace(model, selector=self.selector)

    def _plan(self, term: Scoped) -> Plan:
        if isinstance(term, Density):
            return DensityPlan(term.distribution, self.moments_by_name[term.scope[0]].grouping)
        return Family(term.scope, term.given or ())

    def with_terms(self, terms: Sequence[AnyTerm]) -> "FactorModel":
        """A model of one sum, with other terms. They no longer follow from any counts."""
        scopes = {getattr(term, "scope", None) for term in terms}
        counts = tuple(each for each in self.counts if each.scope in scopes)
        return replace(self, members=(tuple(terms),), counts=counts, smoothing=None)

    def score(self, cells: Floats, out: Floats) -> int:
        self.fill_log_scores(cells, out)
        return normalise(out, self.prior)

    def fill_log_scores(self, cells: Floats, out: Floats) -> None:
        """As `score`, but before the scores are made into probabilities."""
        missing = cells == self._missing_codes if self.has_parents else None
        if missing is not None and not np.count_nonzero(missing):
            missing = None
        for place, member in enumerate(self._sums):
            scores = np.zeros_like(out) if place else out
            member.add_to(cells, scores)
            if missing is not None and (network := self.networks[place]):
                network.correct(cells, missing, scores)
            if place:
                np.logaddexp(out, scores, out=out)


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
    words = {each.attribute: each for each in tallies if isinstance(each, WordCounts)}

    @cache
    def term(plan: Plan) -> AnyTerm:
        if isinstance(plan, WordPlan):
            total = float(counts[target,].known.sum())
            return WordTable.of_counts(words[plan.attribute], target, smoothing, total)
        if isinstance(plan, DensityPlan):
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
