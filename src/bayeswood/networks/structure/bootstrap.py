"""Confidence in arcs: learn again on resampled rows, count the arcs, and average the graphs.

The method is Friedman, Goldszmidt and Wyner's (1999).
"""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import msgspec
import numpy as np

from bayeswood.base.arrays import Indices
from bayeswood.base.messages import BayeswoodError, quiet
from bayeswood.base.options import option
from bayeswood.base.phrases import Message
from bayeswood.base.work import check_cancelled, parallel_map, progress, thread_count
from bayeswood.networks.dag import Arc, Graph, arcs_of, members
from bayeswood.networks.learner import Fitter, LearnOptions
from bayeswood.networks.rows import grouped_rows
from bayeswood.networks.structure.constraints import Constraints
from bayeswood.networks.structure.equivalence import Pattern
from bayeswood.networks.structure.family_scores import count_scores
from bayeswood.networks.structure.search import GraphSearch, Structure
from bayeswood.schema.table import Table
from bayeswood.stats.resampling import resampler

_CLEAR_MAJORITY = 0.8


@dataclass(frozen=True)
class BootstrapOptions:
    """How often, and which arcs are kept."""

    repeats: Annotated[int, msgspec.Meta(ge=1, le=100_000)] = option(
        200, "Times that the rows are resampled and the graph is learnt."
    )
    threshold: Annotated[float, msgspec.Meta(ge=0, le=1)] | None = option(
        None, "The least strength of an arc in the averaged network; by default it is estimated."
    )


class Votes(NamedTuple):
    """In how many of the `repeats` each arc was `directed`, and each pair joined `undirected`.

    An undirected pair counts under both its orders.
    """

    repeats: int
    directed: Counter[Arc]
    undirected: Counter[Arc]

    def add(self, found: Structure) -> None:
        """Count one repeat's arcs."""
        if found.pattern is None:
            arcs, edges = {*arcs_of(found.graph)} - {*found.reversible}, [*found.reversible]
        else:
            arcs, edges = {*arcs_of(found.pattern.parents)}, found.pattern.edges
        self.directed.update(arcs)
        self.undirected.update([*edges, *((b, a) for a, b in edges)])

    def joined(self, a: int, b: int) -> int:
        return self.directed[a, b] + self.directed[b, a] + self.undirected[a, b]

    def strength(self, a: int, b: int) -> float:
        return self.joined(a, b) / self.repeats

    def direction(self, a: int, b: int) -> float:
        return (self.directed[a, b] + self.undirected[a, b] / 2) / self.joined(a, b)

    def is_open(self, a: int, b: int) -> bool:
        """Whether no clear majority of the repeats that joined the two directed them a to b."""
        return self.directed[a, b] < _CLEAR_MAJORITY * self.joined(a, b)

    def ranked(self) -> list[Arc]:
        """Each pair that was ever joined, in its commoner direction, the strongest first."""
        pairs = {(min(arc), max(arc)) for arc in (*self.directed, *self.undirected)}
        arcs = [(a, b) if self.direction(a, b) >= 0.5 else (b, a) for a, b in pairs]
        return sorted(arcs, key=lambda arc: (-self.joined(*arc), -self.direction(*arc), arc))

    def threshold(self) -> float:
        """Where the strengths part best into those near 0 and those near 1.

        Scutari and Nagarajan (2013) take the step function nearest to their distribution in the L1
        norm, which puts the parting in the gap around one half. This is the middle of that gap.
        """
        strengths = [self.strength(*arc) for arc in self.ranked()]
        below = max((each for each in strengths if each <= 0.5), default=0.0)
        return (below + min((each for each in strengths if each > 0.5), default=1.0)) / 2


def votes_of(
    fitter: Fitter, search: GraphSearch, options: LearnOptions, repeats: int, keys: Indices | None
) -> Votes:
    """Each repeat has a seed of its own, so threads do not change the result.

    If there are `keys`, the rows in memory that share one are drawn together.
    """
    source = fitter.rows.source
    learn, waiting = _learner(fitter, options, keys), iter(range(repeats))

    def some_votes(_: int) -> Votes:
        """A repeat can take a millisecond, so each thread fetches its own and keeps a generator."""
        own, rng = Votes(repeats, Counter(), Counter()), np.random.RandomState()
        for number in waiting:
            check_cancelled()
            rng.seed([source.seed, number])
            with quiet():
                # An accident of the columns' order would otherwise recur, and pass for strength.
                own.add(learn(search.shuffled(rng), rng, rng.randint(2**30)))
            advance(1)
        return own

    with progress(Message("Resampling"), repeats) as advance:
        votes, *others = parallel_map(some_votes, range(min(thread_count(), repeats)))
    for other in others:
        votes.directed.update(other.directed)
        votes.undirected.update(other.undirected)
    return votes


def _learner(
    fitter: Fitter, options: LearnOptions, keys: Indices | None
) -> Callable[[GraphSearch, np.random.RandomState, int], Structure]:
    is_survey = fitter.rows.source.roles.survey_weight is not None
    if options.gaussian:
        table, _ = fitter.numbers, fitter.covariance  # which refuses what no repeat could use
        if keys is not None and len(table) < len(keys):
            keys = keys[fitter.rows.are_complete()]
        resampled = resampler(table.weights, np.arange(len(table)), is_survey, keys)

        def of_numbers(search: GraphSearch, rng: np.random.RandomState, seed: int) -> Structure:
            weights = resampled(rng)
            drawn = Table(table.schema, table.arrays, weights).take(weights > 0)
            try:
                return search.of_covariance(fitter.covariance_of(drawn), seed)
            except BayeswoodError as error:
                raise BayeswoodError("In one resample of the rows: {error}", error=error) from None

        return of_numbers
    table = fitter.rows.held()
    rows, groups = grouped_rows(table)
    resampled = resampler(table.weights, groups, is_survey, keys)
    is_plain = options.search != "pc" and not rows.missing.any()
    unusual = rows.unusual() if is_plain else None

    def of_codes(search: GraphSearch, rng: np.random.RandomState, seed: int) -> Structure:
        drawn = rows._replace(weights=resampled(rng))
        if unusual is not None:
            return search.of_scores(count_scores(drawn, options, unusual), seed)
        return search.of_rows(drawn.take(np.flatnonzero(drawn.weights)), seed, options.em)

    return of_codes


def averaged(votes: Votes, constraints: Constraints, threshold: float) -> tuple[Graph, list[Arc]]:
    """The arcs that are strong enough, and those of them that a cycle or a limit leaves out."""
    strong = [arc for arc in votes.ranked() if votes.strength(*arc) >= threshold]
    wanted, graph, left_out = _oriented(votes, strong, constraints), list(constraints.required), []
    for a, b in strong:
        parent, child = (b, a) if wanted[a] >> b & 1 else (a, b)
        if graph[child] >> parent & 1:
            continue
        if wanted[child] >> parent & 1 and parent in constraints.candidates(child, graph[child]):
            graph[child] |= 1 << parent
        else:
            left_out.append((a, b))
    return graph, left_out


def _oriented(votes: Votes, arcs: Iterable[Arc], constraints: Constraints) -> Graph:
    """Direct first the arcs that most repeats directed, and then the rest with no new collider.

    Following a slight majority on each of those would make colliders that no repeat had.
    """
    required = constraints.required
    pattern = Pattern([0] * len(required), [0] * len(required))
    firm = [*arcs_of(required), *(arc for arc in arcs if not votes.is_open(*arc))]
    for a, b in firm:
        pattern.orient(a, b)
    loose = [arc for arc in arcs if votes.is_open(*arc)]
    for a, b in loose:
        pattern.undirected[a] |= 1 << b
        pattern.undirected[b] |= 1 << a
    pattern = Pattern(pattern.parents, pattern.undirected)
    pattern.propagate()
    for a, b in sorted(loose, key=lambda arc: -votes.direction(*arc)):
        if b in members(pattern.undirected[a]):
            _ = pattern.orient(a, b) or pattern.orient(b, a)
            pattern.propagate()
    return pattern.parents
