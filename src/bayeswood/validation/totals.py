"""One pass over the rows, which leaves sums that add: for all of them, and for each group."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol

import numpy as np
import pyarrow as pa

from bayeswood.base.arrays import Floats, Indices, Ints, Mask
from bayeswood.base.messages import BayeswoodError
from bayeswood.cells.values import Level, in_order
from bayeswood.datasets.dataset import Dataset
from bayeswood.evaluation.metrics import Tally, crossed, tally
from bayeswood.models.predictor import most_probable, warn_of_impossible
from bayeswood.models.profile import Profile, score_column, scores_of
from bayeswood.schema.coder import Unseen, weights_of
from bayeswood.schema.columns import Column, Schema
from bayeswood.schema.roles import Roles
from bayeswood.schema.table import Table
from bayeswood.validation.groups import Grouping
from bayeswood.validation.ranking import UNKNOWN, Ranking, ranking_of
from bayeswood.validation.stability import Found, added, attributes_found, found_in, new_in

MOST_EXACT_ROWS = 250_000  # beyond, scores are ranked by their rounded log odds
_MOST_EXACT_SCORES = 5_000_000
_BLOCK_CELLS = 32_000  # small enough to stay in the processor's cache


class Classifier(Protocol):
    """Whatever gives probabilities for rows, as `Predictor` does. It must pickle."""

    @property
    def schema(self) -> Schema: ...

    def scored(self, table: Table) -> tuple[Floats, int]: ...


@dataclass(frozen=True, eq=False)
class Totals:
    """`sizes` has the number of rows, their weight and their squared weights; its first column
    is for those with a class, and its second for the rest.

    `decisions` is true class by decision, with a last row for no class and a last column for no
    decision. `rankings` is that of the bad class; with more than two classes, that of the answer
    being right, and then that of each class.
    """

    sizes: Floats
    tally: Tally
    decisions: Floats
    rankings: list[Ranking]
    attributes: dict[str, Found]
    score: Found | None

    def __add__(self, other: "Totals") -> "Totals":
        return Totals(
            self.sizes + other.sizes,
            self.tally + other.tally,
            self.decisions + other.decisions,
            [one + more for one, more in zip(self.rankings, other.rankings, strict=True)],
            added(self.attributes, other.attributes),
            self.score and other.score and self.score + other.score,
        )

    def rescaled(self, mean_weight: float) -> "Totals":
        """With every weight divided. What only gives shares is left as it is."""
        return replace(
            self,
            sizes=self.sizes / np.array([[1], [mean_weight], [mean_weight**2]]),
            tally=self.tally / mean_weight,
            decisions=self.decisions / mean_weight,
            rankings=[ranking / mean_weight for ranking in self.rankings],
        )


class _Slice(NamedTuple):
    whole: Totals | None
    groups: dict[Level | None, tuple[Level | None, Totals]]
    n_impossible: int


@dataclass(frozen=True, eq=False)
class Check:
    """What is measured. `schema` codes the rows: it has the target if they do, with any new class.

    `decide` gives each row's decision. `good` is the accepted class, if there are two.
    """

    model: Classifier
    schema: Schema
    decide: Callable[[Table, Floats], Indices]
    good: int | None
    profile: Profile | None
    unseen: Unseen
    weight: Column | None
    weighing: Roles
    grouping: Grouping | None
    n_rows: int

    @property
    def target(self) -> Column:
        return (self.model.schema if self.schema.target is None else self.schema).class_column

    @property
    def is_survey(self) -> bool:
        return self.weighing.survey_weight is not None

    @property
    def is_rounded(self) -> bool:
        n_scores = self.n_rows * len(self.model.schema.classes)
        return self.n_rows > MOST_EXACT_ROWS or n_scores > _MOST_EXACT_SCORES

    def totals(self, dataset: Dataset) -> tuple[Totals, dict[Level | None, Totals]]:
        """Those of all the rows, and of each group in order. Survey weights get a mean of 1."""
        done = _Slice(None, {}, 0)

        def add(more: _Slice) -> None:
            nonlocal done
            groups = done.groups
            for key, (level, own) in more.groups.items():
                if key in groups:
                    level, own = min(groups[key][0], level, key=str), groups[key][1] + own
                groups[key] = level, own
            if self.grouping:
                self.grouping.check(len(groups))
            both = done.whole + more.whole if done.whole and more.whole else None
            done = _Slice(both or done.whole or more.whole, groups, done[2] + more[2])

        width = 3 * self.target.size + 6 + len(getattr(self.model, "lines", ()))
        dataset.each("Validating", self.schema, self._on_slice, add, width)
        warn_of_impossible(done.n_impossible)
        if done.whole is None:
            raise BayeswoodError("No row has a weight above zero.")
        n_rows, weight, _ = done.whole.sizes[:, 0 if done.whole.sizes[0, 0] else 1]
        mean = weight / n_rows if self.is_survey else 1.0
        by_level = dict(done.groups.values())
        order = [*in_order(level for level in by_level if level is not None), None]
        groups = {level: by_level[level].rescaled(mean) for level in order if level in by_level}
        return done.whole.rescaled(mean), groups

    def _on_slice(self, rows: pa.Table, table: Table, start: int) -> _Slice:
        new = new_in(rows, table, self.unseen)
        if self.weight is not None:
            table = Table(table.schema, table.arrays, weights_of(rows, self.weight, start))
        probabilities, n_impossible = self.model.scored(table)
        decisions = self.decide(table, probabilities)
        counts = None if self.weight is None or table.weights.all() else table.weights > 0

        def of(chosen: Any) -> Totals | None:
            if counts is not None:
                chosen = np.arange(len(table))[chosen][counts[chosen]]
            if not len(table.weights[chosen]):
                return None
            return self._totals(table, new, probabilities[chosen], decisions[chosen], chosen)

        parts = self.grouping.split(rows) if self.grouping and len(table) else ()
        groups = {key: (level, own) for key, level, chosen in parts if (own := of(chosen))}
        return _Slice(of(slice(None)), groups, n_impossible)

    def _totals(
        self,
        table: Table,
        new: dict[str, Mask],
        probabilities: Floats,
        decisions: Indices,
        chosen: Indices | slice,
    ) -> Totals:
        weights, n_known = np.ascontiguousarray(table.weights[chosen]), probabilities.shape[1]
        n_classes = self.target.size
        labels = np.full(len(weights), n_classes, np.int32)
        if self.schema.target is not None:
            labels = table.labels[chosen]
        known = weights * (labels < n_classes)
        sizes = [[np.count_nonzero(w), w.sum(), w @ w] for w in (known, weights - known)]
        attributes, score = {}, None
        if self.profile is not None:
            attributes = attributes_found(self.profile, table, new, chosen)
            if earlier := self.profile.score:
                column = score_column(self.model.schema)
                score = found_in(scores_of(probabilities), column, earlier, weights)
        decisions = np.where(decisions < 0, n_known, decisions)
        return Totals(
            np.array(sizes, np.float64).T,
            _tally(labels, probabilities, known, n_classes),
            crossed(labels, decisions, weights, (n_classes + 1, n_known + 1)),
            self._rankings(labels, probabilities, weights),
            attributes,
            score,
        )

    def _rankings(self, labels: Ints, probabilities: Floats, weights: Floats) -> list[Ranking]:
        # A class that a two-class model never saw is neither good nor bad.
        is_known = labels < (self.target.size if self.good is None else 2)

        def ranking(scores: Floats, event: int | Indices) -> Ranking:
            outcomes = np.where(is_known, labels == event, UNKNOWN)
            return ranking_of(scores, outcomes, weights, self.is_rounded, self.is_survey)

        if self.good is not None:
            return [ranking(np.ascontiguousarray(probabilities[:, 1 - self.good]), 1 - self.good)]
        answers = most_probable(probabilities)
        by_class = probabilities.T if self.schema.target is not None else ()
        return [
            ranking(probabilities[np.arange(len(labels)), answers], answers),
            *(ranking(scores, code) for code, scores in enumerate(by_class)),
        ]


def _tally(labels: Ints, probabilities: Floats, weights: Floats, n_classes: int) -> Tally:
    """A row with no class has no weight here. A class that is new has the probability 0."""
    if n_new := n_classes - probabilities.shape[1]:
        probabilities = np.pad(probabilities, [(0, 0), (0, n_new)])
    labels, step = np.minimum(labels, n_classes - 1), max(_BLOCK_CELLS // n_classes, 4 * n_classes)
    blocks = (slice(at, at + step) for at in range(0, len(labels) if weights.any() else 1, step))
    parts = (tally(labels[rows], probabilities[rows], weights[rows]) for rows in blocks)
    return sum(parts, next(parts))
