"""Which rows are tested, and which are trained on meanwhile."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from bayeswood.base.arrays import Floats, Indices, Ints, Mask
from bayeswood.base.messages import BayeswoodError, warn
from bayeswood.base.phrases import Message, Remedy, counted, listed
from bayeswood.cells.values import Level
from bayeswood.datasets.source import Cases, Source, draws
from bayeswood.evaluation.folds import (
    Parts,
    cases_in,
    counted_parts,
    drawn_parts,
    group_folds,
    split_fold,
    weka_folds,
)
from bayeswood.evaluation.grouping import RowGroups, copies_in, grouping_of
from bayeswood.evaluation.overlap import training_share
from bayeswood.evaluation.protocol import DEFAULT_FOLDS, Kind, ProtocolOptions, kind_of

MOST_FOLDS_IN_BATCHES = 100  # each takes its own passes over the rows
_MOST_DEALT = 200_000  # cases of a table of counts; with more, their folds are drawn


class Folds(NamedTuple):
    """The fold in which each row is tested, in each repeat.

    The rows or groups with the rising `keys` have been `dealt`, shape (repeats, keys), where -1 is
    no fold. Any other gets a seeded draw, whose place among the `edges` is its fold. If it
    `has_counts`, each case of a row in no group gets its own.
    """

    keys: Indices
    dealt: Indices
    edges: Floats
    seed: int
    has_counts: bool = False

    def of(self, cases: Cases, repeat: int) -> Indices:
        places = np.searchsorted(self.keys, cases.keys)
        is_dealt = np.append(self.keys, 0)[places] == cases.keys
        is_dealt &= places < len(self.keys)
        if is_dealt.all():
            return self.dealt[repeat, places]
        folds = np.searchsorted(self.edges, draws(self.seed + repeat, 1, cases.keys), "right") - 1
        folds[is_dealt] = self.dealt[repeat, places[is_dealt]]
        return folds

    def parts(self, cases: Cases, repeat: int) -> Parts:
        """What is tested, in the order of the rows."""
        folds, weights = self.of(cases, repeat), cases.table.weights
        is_shared = (cases.keys >= 0) & self.has_counts
        rows = np.flatnonzero((folds >= 0) & ~is_shared)
        whole = Parts(rows, folds[rows], weights[rows])
        if not self.has_counts:
            return whole
        shared = np.flatnonzero(is_shared)
        drawn = drawn_parts(cases.keys[shared], weights[shared], self.edges, self.seed + repeat)
        both = zip(whole, drawn._replace(rows=shared[drawn.rows]), strict=True)
        parts = Parts._make(map(np.concatenate, both))
        order = np.argsort(parts.rows, kind="stable")
        return Parts(parts.rows[order], parts.folds[order], parts.weights[order])


@dataclass(frozen=True, eq=False)
class Plan:
    """`held` is `training` itself, unless there is a test table; that may have further classes.

    A prediction is listed for each entry of `tested`, one of its rows in memory, of `folds` and of
    `weights`. `n_counted` is the number of all the rows tested, once they have been. With a test
    table, `training_share` is the share of it that was trained on, if that is not chance.
    """

    kind: Kind
    options: ProtocolOptions
    grouping: RowGroups
    held: Source
    dealing: Folds
    per_repeat: int
    tested: Indices
    folds: Indices
    weights: Floats
    training_share: float = 0.0
    n_counted: int = 0

    @property
    def training(self) -> Source:
        return self.grouping.source

    @property
    def n_folds(self) -> int:
        """The folds of all the repeats."""
        return self.per_repeat * self.options.repeats

    @property
    def classes(self) -> tuple[Level, ...]:
        return self.held.schema.classes

    @property
    def class_names(self) -> tuple[str, ...]:
        """How the classes are shown: by their labels, if they are labelled codes."""
        return self.held.schema.class_column.labels

    @cached_property
    def truth(self) -> tuple[Ints, Floats]:
        """The class and the weight of each listed prediction."""
        return self.held.rows().labels[self.tested], self.weights

    @property
    def n_tested(self) -> int:
        """The rows that one repeat tests."""
        return round(self.n_counted / self.options.repeats)

    @property
    def is_by_case(self) -> bool:
        """Whether every unit of weight is an independent case."""
        return not self.grouping.is_grouped and self.held.roles.survey_weight is None

    @property
    def are_cases(self) -> Mask:
        """The same, for each row in memory."""
        return (self.held.held.keys >= 0) & (self.is_by_case or self.grouping.has_counts)

    def trained_without(self, fold: int) -> Source:
        """What is learnt from while a fold is tested."""
        if self.kind == "test":
            return self.training
        if self.training.is_sampled:
            weigh = partial(_outside, self.dealing, *divmod(fold, self.per_repeat))
            return self.training.reweighted(weigh)
        rows, weights = self.tested[self.folds == fold], self.weights[self.folds == fold]
        if self.kind == "leave-one-out" and self.grouping.has_counts:
            # One model serves for all the cases of a row, since each leaves the same others.
            weights = np.where(self.are_cases[rows], weights / cases_in(weights), weights)
        return self.training.reweighted(partial(_less, rows, weights))


def _outside(dealing: Folds, repeat: int, fold: int, cases: Cases) -> Floats:
    rows, folds, weights = dealing.parts(cases, repeat)
    return _less(rows[folds == fold], weights[folds == fold], cases)


def _less(rows: Indices, weights: Floats, cases: Cases) -> Floats:
    left = cases.table.weights.copy()
    left[rows] = np.where(np.isclose(left[rows], weights, 1e-14, 0), 0, left[rows] - weights)
    return left


def listed_predictions(dealing: Folds, per_repeat: int, cases: Cases) -> Parts:
    """The row, the fold and the weight of each prediction for the cases, repeat after repeat."""
    return _in_turn([dealing.parts(cases, k) for k in range(len(dealing.dealt))], per_repeat)


def _in_turn(repeats: list[Parts], per_repeat: int) -> Parts:
    numbered = (own._replace(folds=own.folds + k * per_repeat) for k, own in enumerate(repeats))
    return Parts(*map(np.concatenate, zip(*numbered, strict=True)))


def plan_for_test(options: ProtocolOptions, training: Source, held: Source) -> Plan:
    """Train once on everything, and test on `held`."""
    dealing = Folds(np.empty(0, np.intp), np.empty((1, 0), np.intp), np.zeros(1), 0)
    parts, share = listed_predictions(dealing, 1, held.held), training_share(training, held)
    return Plan("test", options, RowGroups(training), held, dealing, 1, *parts, share)


class _TooFewError(BayeswoodError):
    """There is only one row or group."""


def unasked_plan(options: ProtocolOptions, source: Source) -> Plan | None:
    """For a report's figures: fewer folds if the rows are few, and None if none can be held out."""
    try:
        return plan_within(kind_of(options), options, source, may_fold_less=True)
    except _TooFewError:
        return None


def plan_within(
    kind: Kind,
    options: ProtocolOptions,
    source: Source,
    own_folds: Any = None,
    may_fold_less: bool = False,
) -> Plan:
    """Hold out rows of the training table itself."""
    if source.is_sampled and kind == "leave-one-out":
        raise BayeswoodError(
            "Leave-one-out needs all the rows in memory. Allow more, as in {allowance}, or use "
            "folds.",
            allowance=source.allowance(),
        )
    parts = None
    if own_folds is not None:
        keys, dealt = _own_folds(source, own_folds)
        apart = dealt[0, np.searchsorted(keys, source.held.keys)]
        grouping = RowGroups(source, flattering=copies_in(source, apart))
        n_folds = int(dealt.max()) + 1
    else:
        grouping = grouping_of(source, options)
        source, dealer = grouping.source, _Dealer(kind, options, grouping, may_fold_less)
        n_folds = dealer.n_folds
        keys, dealt = dealer.dealt()
        parts = dealer.dealt_cases()
    if source.is_sampled and kind == "folds" and not 2 <= n_folds <= MOST_FOLDS_IN_BATCHES:
        raise BayeswoodError(
            "Cannot make {folds} of rows that go in batches. There must be from 2 to {most}; or "
            "allow more memory, as in {allowance}.",
            folds=counted(n_folds, "fold", "folds"),
            most=MOST_FOLDS_IN_BATCHES,
            allowance=source.allowance(),
        )
    edges = [options.percentage / 100] if kind == "split" else np.arange(n_folds) / n_folds
    is_drawn = grouping.has_counts and kind != "leave-one-out"
    dealing = Folds(keys, dealt, np.asarray(edges), source.seed, is_drawn)
    parts = parts or listed_predictions(dealing, n_folds, source.held)
    if not np.bincount(parts.folds, minlength=n_folds * options.repeats).all():
        raise BayeswoodError("Too few rows are held out. Try {split}.", split=Remedy("split", 90))
    if found := grouping.flattering:
        warn(
            "{copies:,} of {rows:,} rows repeat another, more than chance explains, and the folds "
            "that you asked for part them. A model is then tested on copies of its training rows, "
            "which flatters its figures.",
            copies=found.copies,
            rows=found.rows,
        )
    return Plan(kind, options, grouping, source, dealing, n_folds, *parts)


class _Dealer:
    """Deals the rows, groups or cases in memory as Weka would."""

    def __init__(
        self, kind: Kind, options: ProtocolOptions, grouping: RowGroups, may_fold_less: bool
    ) -> None:
        self.kind, self.options, self.grouping = kind, options, grouping
        source = grouping.source
        self.keys, self.labels = source.held.keys, source.rows().labels
        self.units = self.first_rows = np.arange(len(self.keys))
        if grouping.is_grouped:
            self.keys, self.first_rows, numbers = np.unique(self.keys, True, True)
            # Numbered by first row, so that the folds do not depend on how the column is stored.
            self.units = self.first_rows.argsort().argsort()[numbers]
        if options.group is not None and (self.keys >= 0).any():
            (alone,) = source.total_of_cases(lambda cases: [int((cases.keys >= 0).sum())])
            warn(
                "The group {group!r} is missing in {rows}, kept apart.",
                group=options.group,
                rows=counted(alone, "row", "rows"),
            )
        self.is_shared = (source.held.keys >= 0) & grouping.has_counts & (kind != "leave-one-out")
        self.sizes = np.where(self.is_shared, cases_in(source.rows().weights), 1)
        n_units = len(self.keys) + int((self.sizes - 1).sum())
        if n_units < 2:
            raise _TooFewError(
                Message(
                    "There is only one {noun}, so none can be held out. Add more data.",
                    noun=Message("group") if grouping.is_grouped else Message("row"),
                )
            )
        self.n_folds = n_units if kind == "leave-one-out" else 1
        if kind == "folds":
            may_fold_less = may_fold_less or grouping.is_grouped
            usual = min(DEFAULT_FOLDS, n_units) if may_fold_less else DEFAULT_FOLDS
            self.n_folds = usual if options.folds is None else options.folds
            if grouping.is_grouped or not source.is_sampled:
                self._check_folds(n_units)

    def dealt(self) -> tuple[Indices, Indices]:
        """The keys of the rows or groups that are held out whole, and their folds."""
        is_drawn = self.grouping.source.is_sampled and not self.grouping.is_grouped
        if is_drawn or self.is_shared.any():
            return self.keys[:0], np.empty((self.options.repeats, 0), np.intp)
        return self.keys, np.stack(self._folds(self.units, self.labels))[:, self.first_rows]

    def dealt_cases(self) -> Parts | None:
        """For a small table of counts, the very folds that its rows would get if written out."""
        source = self.grouping.source
        if not self.is_shared.any() or source.is_sampled or self.sizes.sum() > _MOST_DEALT:
            return None
        rows = np.repeat(np.arange(len(self.sizes)), self.sizes.astype(np.intp))
        is_case = self.is_shared[rows]
        first = np.searchsorted(rows, np.unique(self.units, return_index=True)[1])[self.units[rows]]
        units = np.unique(np.where(is_case, np.arange(len(rows)), first), return_inverse=True)[1]
        each = source.rows().weights / self.sizes
        parts = [counted_parts(rows, folds) for folds in self._folds(units, self.labels[rows])]
        weighed = [own._replace(weights=own.weights * each[own.rows]) for own in parts]
        return _in_turn(weighed, self.n_folds)

    def _folds(self, units: Indices, labels: Ints) -> list[Indices]:
        first = self.grouping.source.seed
        seeds = range(first, first + self.options.repeats)
        if self.kind == "leave-one-out":
            return [units]
        if self.kind == "split":
            return [_split(units, self.options.percentage, seed, self.grouping) for seed in seeds]
        deal = partial(group_folds, units) if self.grouping.is_grouped else weka_folds
        return [deal(labels, self.n_folds, seed) for seed in seeds]

    def _check_folds(self, n_units: int) -> None:
        source, n_folds = self.grouping.source, self.n_folds
        if not 2 <= n_folds <= n_units:
            raise BayeswoodError(
                "Cannot make {n_folds} of {count}. There must be at least 2, and no more than the "
                "{units}, as in {folds}.",
                n_folds=counted(n_folds, "fold", "folds"),
                count=_counted(n_units, self.grouping),
                units=Message("groups") if self.grouping.is_grouped else Message("rows"),
                folds=Remedy("folds", 2),
            )
        sizes, classes = np.bincount(self.labels, self.sizes), source.schema.classes
        rare = [classes[label] for label in np.flatnonzero((sizes > 0) & (sizes < n_folds))]
        if rare and not source.is_sampled:
            warn(
                "There are fewer rows of {rare} than the {n_folds} folds, so some folds test none "
                "of them. The figures for such a class are rough.",
                rare=listed(rare),
                n_folds=n_folds,
            )


def _own_folds(source: Source, folds: Any) -> tuple[Indices, Indices]:
    given = np.asarray(folds)
    if given.dtype.kind not in "iu" or given.shape != (source.n_input,):
        raise BayeswoodError(
            "folds must be a whole number, or one whole number for each of the {rows}.",
            rows=counted(source.n_input, "row", "rows"),
        )
    keys = np.arange(len(given)) if source.is_sampled else source.held.keys
    numbers = np.unique(given[keys], return_inverse=True)[1]
    if not numbers.any():
        raise BayeswoodError("Every row is in the same fold. Give at least two folds.")
    return keys, numbers[None]


def _counted(n_units: int, grouping: RowGroups) -> str:
    return (
        counted(n_units, "group", "groups")
        if grouping.is_grouped
        else counted(n_units, "row", "rows")
    )


def _split(units: Indices, percentage: float, seed: int, grouping: RowGroups) -> Indices:
    folds = split_fold(units, percentage, seed)
    if folds.min() == folds.max():
        raise BayeswoodError(
            "A split at {percentage:g}% of {count} leaves none to {use}. Try {split}.",
            percentage=percentage,
            count=_counted(int(units.max()) + 1, grouping),
            use=Message("test on") if folds[0] else Message("train on"),
            split=Remedy("split", 50),
        )
    return folds
