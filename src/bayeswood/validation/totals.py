"""One pass over the rows, which leaves sums that add: for all of them, and for each group."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np
import pyarrow as pa

from bayeswood.base.arrays import Floats, Indices, Ints, Mask
from bayeswood.base.messages import BayeswoodError
from bayeswood.base.phrases import Message
from bayeswood.base.work import parallel_map, progress
from bayeswood.cells import arrow
from bayeswood.cells.values import Level, in_order
from bayeswood.datasets.dataset import Dataset
from bayeswood.datasets.source import draws, marks_of
from bayeswood.metrics.ranking import UNKNOWN, Ranking, ranking_of
from bayeswood.metrics.tally import Tally, crossed, tally
from bayeswood.models.decisions import UNDETERMINED
from bayeswood.models.predictor import most_probable, warn_of_impossible
from bayeswood.models.saving.profile import Profile, score_column, scores_of
from bayeswood.schema.coder import Unseen, weights_of
from bayeswood.schema.columns import OTHER, Column, Schema
from bayeswood.schema.roles import Roles
from bayeswood.schema.table import Table
from bayeswood.stats.disclosure import FEW_LEVELS, LEAST_ROWS
from bayeswood.validation.groups import Grouper
from bayeswood.validation.mean_points import card_in, line_uses
from bayeswood.validation.stability import (
    CellCounts,
    Rows,
    added,
    attribute_counts,
    cell_counts,
    new_in,
    spread_sample,
)

MOST_EXACT_ROWS = 250_000  # beyond, scores are ranked by their rounded odds
_MOST_EXACT_SCORES = 5_000_000
_BINNED_ROWS = 100_000  # of more than the most that are exact; five times as many as a profile has
_BLOCK_ROWS = 60_000  # few enough to stay in the processor's cache
# Of n rows, so many times the root of n are searched for an id that repeats. If one row in twenty
# shares its id, they hold 22 such pairs on average; fewer such rows hardly widen an interval.
_SEARCHED = 30
_BLOCKS_FOR_GROUPS = 4  # are joined, since each group costs something in each block


class Classifier(Protocol):
    """Whatever gives probabilities for rows, as `Predictor` does. It must pickle."""

    @property
    def schema(self) -> Schema: ...

    def scored(self, table: Table) -> tuple[Floats, int]: ...


@dataclass(frozen=True, eq=False)
class CohortSums:
    """`sizes` has the number of rows, their weight and their squared weights; its first column
    is for those with a class, and its second for the rest.

    `decisions` is true class by decision, with a last row for no class and a last column for no
    decision. `rankings` is that of the bad class; with more than two classes, that of the answer
    being right, and then that of each class. A card has `line_uses`.
    """

    sizes: Floats
    tally: Tally
    decisions: Floats
    rankings: list[Ranking]
    attributes: dict[str, CellCounts]
    score: CellCounts | None
    line_uses: Floats | None

    def __add__(self, other: "CohortSums") -> "CohortSums":
        uses, more_uses = self.line_uses, other.line_uses
        return CohortSums(
            self.sizes + other.sizes,
            self.tally + other.tally,
            self.decisions + other.decisions,
            [one + more for one, more in zip(self.rankings, other.rankings, strict=True)],
            added(self.attributes, other.attributes),
            self.score and other.score and self.score + other.score,
            None if uses is None or more_uses is None else uses + more_uses,
        )

    def rescaled(self, mean_weight: float) -> "CohortSums":
        """With every weight divided. What only gives shares is left as it is."""
        return replace(
            self,
            sizes=self.sizes / np.array([[1], [mean_weight], [mean_weight**2]]),
            tally=self.tally / mean_weight,
            decisions=self.decisions / mean_weight,
            rankings=[ranking / mean_weight for ranking in self.rankings],
        )


@dataclass(frozen=True, eq=False)
class _Slice:
    """`groups` has the spelling and the totals of each, by its key.

    `marks` has, for each batch, those of each id in the rows that are searched.
    """

    whole: CohortSums | None
    groups: dict[Level | None, tuple[Level | None, CohortSums]]
    n_impossible: int
    marks: tuple[tuple[Indices, ...], ...] = ()

    def __add__(self, other: "_Slice") -> "_Slice":
        groups = self.groups | other.groups
        for key in self.groups.keys() & other.groups.keys():
            (level, own), (spelling, more) = self.groups[key], other.groups[key]
            groups[key] = min(level, spelling, key=str), own + more
        both = self.whole + other.whole if self.whole and other.whole else self.whole or other.whole
        return _Slice(
            both, groups, self.n_impossible + other.n_impossible, self.marks + other.marks
        )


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
    grouping: Grouper | None
    n_rows: int
    ids: tuple[Column, ...]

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

    def totals(self, dataset: Dataset) -> tuple[CohortSums, dict[Level | None, CohortSums], bool]:
        """Those of all the rows and of each group in order, and whether an id repeats.

        Survey weights get a mean of 1.
        """
        done = _Slice(None, {}, 0)

        def add(more: _Slice) -> None:
            nonlocal done
            done += more
            if self.grouping:
                self.grouping.check(len(done.groups))

        dataset.each(Message("Validating"), self.schema, self._on_slice, add, 2 * self.target.size)
        warn_of_impossible(done.n_impossible)
        if done.whole is None:
            raise BayeswoodError("No row has a weight above zero.")
        n_rows, weight, _ = done.whole.sizes[:, 0 if done.whole.sizes[0, 0] else 1]
        mean = weight / n_rows if self.is_survey else 1.0
        by_level = dict(done.groups.values())
        if len(by_level) - (None in by_level) > FEW_LEVELS:
            by_level = self._with_rare_pooled(by_level)
        order = [*in_order(level for level in by_level if level is not None), None]
        groups = {level: by_level[level].rescaled(mean) for level in order if level in by_level}
        ids = (marks[marks < 0] for marks in map(np.concatenate, zip(*done.marks, strict=True)))
        return done.whole.rescaled(mean), groups, any(len(np.unique(m)) < len(m) for m in ids)

    def drawn_ids(
        self, share: float, rows: pa.Table, start: int
    ) -> tuple[Indices, tuple[Indices, ...]]:
        """A random share of a batch's rows, whatever the batches are, and each id's marks there."""
        chosen = np.flatnonzero(draws(0, 0, np.arange(start, start + len(rows))) < share)
        cells = rows.select([column.name for column in self.ids]).take(arrow.from_numpy(chosen))
        return chosen, tuple(marks_of(cells, column) for column in self.ids)

    def _with_rare_pooled(
        self, groups: dict[Level | None, CohortSums]
    ) -> dict[Level | None, CohortSums]:
        kept: dict[Level | None, CohortSums] = {}
        for level, sums in groups.items():
            n_rows = sums.sizes[0].sum()
            key = OTHER if level is not None and n_rows < LEAST_ROWS else level
            kept[key] = kept[key] + sums if key in kept else sums
        return kept

    def _on_slice(self, rows: pa.Table, table: Table, start: int) -> _Slice:
        if self.weight is not None:
            table = Table(table.schema, table.arrays, weights_of(rows, self.weight, start))
        step = _BLOCK_ROWS * (_BLOCKS_FOR_GROUPS if self.grouping else 1)

        def on_block(first: int) -> _Slice:
            block = table.take(slice(first, first + step))
            done = self._on_block(rows.slice(first, step), block, start + first)
            advance(len(block))
            return done

        with progress(Message("Validating"), len(table)) as advance:
            starts = range(0, len(table), step)
            blocks = parallel_map(on_block, starts, len(table) * (len(starts) > 1))
        marks = (self.drawn_ids(_SEARCHED / self.n_rows**0.5, rows, start)[1],) if self.ids else ()
        return sum(blocks, _Slice(None, {}, 0, marks))

    def _on_block(self, rows: pa.Table, table: Table, start: int) -> _Slice:
        new = new_in(rows, table, self.unseen)
        probabilities, n_impossible = self.model.scored(table)
        decisions = self.decide(table, probabilities)
        counts = None if self.weight is None or table.weights.all() else table.weights > 0

        def of(chosen: Any, sample: Rows | None = None) -> CohortSums | None:
            if counts is not None:
                chosen = np.arange(len(table))[chosen][counts[chosen]]
            if not len(table.weights[chosen]):
                return None
            return self._totals(table, new, probabilities, decisions[chosen], chosen, sample)

        parts = self.grouping.split(rows) if self.grouping else ()
        groups = {key: (level, own) for key, level, chosen in parts if (own := of(chosen))}
        sample = None
        if self.n_rows > MOST_EXACT_ROWS and self.weight is None:
            sample = spread_sample(_BINNED_ROWS, self.n_rows, start, len(table))
        return _Slice(of(slice(None), sample), groups, n_impossible)

    def _totals(
        self,
        table: Table,
        new: dict[str, Mask],
        probabilities: Floats,
        decisions: Indices,
        chosen: Rows,
        sample: Rows | None,
    ) -> CohortSums:
        """Of the `chosen` rows. If there is a `sample`, only its numbers are put in bins."""
        weights, n_known = np.ascontiguousarray(table.weights[chosen]), probabilities.shape[1]
        n_classes = self.target.size
        labels = np.full(len(weights), n_classes, np.int32)
        if self.schema.target is not None:
            labels = table.labels[chosen]
        is_known, sizes = labels < n_classes, np.zeros((3, 2))
        if self.weight is None:
            sizes[:] = (n_labelled := np.count_nonzero(is_known)), len(labels) - n_labelled
        else:
            parts = weights[is_known], weights[~is_known]
            sizes.T[:] = [[len(part), part.sum(), (part * part).sum()] for part in parts]
        attributes, score, binned = {}, None, chosen if sample is None else sample
        if self.profile is not None:
            attributes = attribute_counts(self.profile, table, new, chosen, binned)
            if earlier := self.profile.score:
                scores, column = scores_of(probabilities[binned]), score_column(self.model.schema)
                score = cell_counts(scores, column, earlier, table.weights[binned].copy())
        card, probabilities = card_in(self.model), probabilities[chosen]
        decisions = decisions.astype(np.int32)
        decisions[decisions == UNDETERMINED] = n_known
        padded = probabilities  # a class that is new has the probability 0
        if n_classes > n_known:
            padded = np.pad(probabilities, [(0, 0), (0, n_classes - n_known)])
        return CohortSums(
            sizes,
            tally(labels, padded, weights),
            crossed(labels, decisions, weights, (n_classes + 1, n_known + 1)),
            self._rankings(labels, probabilities, weights),
            attributes,
            score,
            None if card is None else line_uses(card, table.take(binned)),
        )

    def _rankings(self, labels: Ints, probabilities: Floats, weights: Floats) -> list[Ranking]:
        # A class that a two-class model never saw is neither good nor bad.
        is_unknown = labels >= (self.target.size if self.good is None else 2)

        def ranking(scores: Floats, event: int | Indices) -> Ranking:
            outcomes = (labels == event).astype(np.int32)
            outcomes[is_unknown] = UNKNOWN
            return ranking_of(scores, outcomes, weights, self.is_rounded, self.is_survey)

        if self.good is not None:
            return [ranking(np.ascontiguousarray(probabilities[:, 1 - self.good]), 1 - self.good)]
        answers = most_probable(probabilities)
        by_class = probabilities.T if self.schema.target is not None else ()
        return [
            ranking(probabilities[np.arange(len(labels)), answers], answers),
            *(ranking(scores, code) for code, scores in enumerate(by_class)),
        ]
