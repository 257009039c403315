"""Which rows are tested, and which are trained on meanwhile."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from bayeswood.base.arrays import Floats, Indices, Ints
from bayeswood.base.messages import BayeswoodError, as_typed, counted, listed, note, warn
from bayeswood.cells.values import Level
from bayeswood.datasets.source import Cases, Source, draws
from bayeswood.evaluation.folds import group_folds, split_fold, weka_folds
from bayeswood.evaluation.protocol import DEFAULT_FOLDS, Kind, ProtocolOptions
from bayeswood.stats.copies import Copies, copies_in

MOST_FOLDS_IN_BATCHES = 100  # each takes its own passes over the rows


class Folds(NamedTuple):
    """Each row's fold in each repeat, or -1 if it is only trained on.

    The rows or groups with the rising `keys` have been `dealt`, shape (repeats, keys). Any other
    gets a seeded draw, whose place among the `edges` is its fold.
    """

    keys: Indices
    dealt: Indices
    edges: Floats
    seed: int

    def of(self, cases: Cases, repeat: int) -> Indices:
        places = np.searchsorted(self.keys, cases.keys)
        is_dealt = np.append(self.keys, 0)[places] == cases.keys
        is_dealt &= places < len(self.keys)
        if is_dealt.all():
            return self.dealt[repeat, places]
        folds = np.searchsorted(self.edges, draws(self.seed + repeat, 1, cases.keys), "right") - 1
        folds[is_dealt] = self.dealt[repeat, places[is_dealt]]
        return folds


@dataclass(frozen=True, eq=False)
class Plan:
    """`held` is `training` itself, unless there is a test table; that may have further classes.

    A prediction is listed for each entry of `tested`, one of its rows in memory, and of `folds`.
    `n_counted` is the number of all the predictions, once they have been made.
    """

    kind: Kind
    options: ProtocolOptions
    training: Source
    held: Source
    dealing: Folds
    per_repeat: int
    tested: Indices
    folds: Indices
    has_own_folds: bool = False
    n_counted: int | None = None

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
        """The class and the weight of each listed prediction's row."""
        return self.held.rows().labels[self.tested], self.held.rows().weights[self.tested]

    @property
    def n_tested(self) -> int:
        """The rows that one repeat tests."""
        return round((self.n_counted or len(self.tested)) / self.options.repeats)

    @property
    def is_by_case(self) -> bool:
        """Whether every unit of weight is an independent case."""
        return not self.options.is_grouped and self.held.roles.survey_weight is None

    @cached_property
    def copies(self) -> Copies | None:
        """The repeated rows, if they flatter the figures."""
        if self.kind == "test" or self.options.group_copies:
            return None
        cases = self.training.held
        apart = self.dealing.of(cases, 0) if self.has_own_folds else None
        return copies_in(cases.table, apart if self.options.group is None else cases.keys)

    def trained_without(self, fold: int) -> Source:
        """What is learnt from while a fold is tested."""
        if self.kind == "test":
            return self.training
        # A row of frequency 3 is three cases, of which leave-one-out takes one.
        most = 1 if self.kind == "leave-one-out" and self.is_by_case else np.inf
        return self.training.reweighted(
            partial(_outside, self.dealing, *divmod(fold, self.per_repeat), most)
        )


def _outside(dealing: Folds, repeat: int, fold: int, most: float, cases: Cases) -> Floats:
    weights = cases.table.weights
    return np.where(dealing.of(cases, repeat) == fold, np.maximum(weights - most, 0), weights)


def listing(dealing: Folds, per_repeat: int, cases: Cases) -> tuple[Indices, Indices]:
    """The row and the fold of each prediction for the cases, repeat after repeat."""
    folds = np.stack([dealing.of(cases, repeat) for repeat in range(len(dealing.dealt))])
    repeat, tested = np.nonzero(folds >= 0)
    return tested, folds[repeat, tested] + repeat * per_repeat


def plan_for_test(options: ProtocolOptions, training: Source, held: Source) -> Plan:
    """Train once on everything, and test on `held`."""
    dealing = Folds(np.empty(0, np.intp), np.empty((1, 0), np.intp), np.zeros(1), 0)
    return Plan("test", options, training, held, dealing, 1, *listing(dealing, 1, held.held))


def plan_within(
    kind: Kind, options: ProtocolOptions, source: Source, own_folds: Any = None
) -> Plan:
    """Hold out rows of the training table itself."""
    source = source.grouping_copies() if options.group_copies else source
    n_folds = 1 if kind == "split" else DEFAULT_FOLDS if options.folds is None else options.folds
    if source.is_sampled and kind == "leave-one-out":
        raise BayeswoodError(
            "Leave-one-out needs all the rows in memory. Allow more, as in "
            f"{source.allowance()}, or use folds."
        )
    if own_folds is not None:
        keys, dealt = _own_folds(source, own_folds)
    elif source.is_sampled and not options.is_grouped:
        keys, dealt = np.empty(0, np.intp), np.empty((options.repeats, 0), np.intp)
    else:
        keys, dealt = _dealt(kind, options, source, n_folds)
    if own_folds is not None or kind == "leave-one-out":
        n_folds = int(dealt.max()) + 1
    if source.is_sampled and kind == "folds" and not 2 <= n_folds <= MOST_FOLDS_IN_BATCHES:
        raise BayeswoodError(
            f"Cannot make {counted(n_folds, 'fold')} of rows that go in batches. There must be "
            f"from 2 to {MOST_FOLDS_IN_BATCHES}; or allow more memory, as in {source.allowance()}."
        )
    edges = [options.percentage / 100] if kind == "split" else np.arange(n_folds) / n_folds
    dealing = Folds(keys, dealt, np.asarray(edges), source.seed)
    tested, folds = listing(dealing, n_folds, source.held)
    if not np.bincount(folds, minlength=n_folds * options.repeats).all():
        raise BayeswoodError(f"Too few rows are held out. Try {as_typed('split', 90)}.")
    if kind != "leave-one-out" and not options.is_grouped and source.rows().weights.mean() >= 2:
        note(
            "A row is held out with all its weight. If the rows are counts of identical cases, "
            f"use {as_typed('leave_one_out')}, which holds out one case at a time."
        )
    plan = Plan(
        kind, options, source, source, dealing, n_folds, tested, folds, own_folds is not None
    )
    if plan.copies:
        warn(copies_text(plan.copies, source, not options.is_grouped and own_folds is None))
    return plan


def copies_text(found: Copies, source: Source, can_be_grouped: bool = True) -> str:
    """The warning about rows that repeat, with its remedy."""
    rows = f"a sample of {found.rows:,}" if source.is_sampled else f"the {found.rows:,}"
    remedy = f"by {as_typed('group_copies')}" if can_be_grouped else "by your groups or folds"
    return (
        f"{found.copies:,} of {rows} rows repeat another, more than chance explains. A model is "
        "then tested on copies of its training rows, which flatters its figures. Remove the "
        f"copies, or evaluate with them kept in one fold, {remedy}."
    )


def _dealt(
    kind: Kind, options: ProtocolOptions, source: Source, n_folds: int
) -> tuple[Indices, Indices]:
    """The keys of the rows or groups in memory, and their folds as Weka would deal them."""
    keys, labels, noun = source.held.keys, source.rows().labels, "row"
    units = first_rows = np.arange(len(keys))
    if options.is_grouped:
        if (keys >= 0).any():
            (alone,) = source.total_of_cases(lambda cases: [int((cases.keys >= 0).sum())])
            warn(f"The group {options.group!r} is missing in {counted(alone, 'row')}, kept apart.")
        keys, first_rows, numbers = np.unique(keys, return_index=True, return_inverse=True)
        # Numbered by first row, so that the folds do not depend on how the column is stored.
        units, noun = first_rows.argsort().argsort()[numbers], "group"
    if len(keys) < 2:
        raise BayeswoodError(f"There is only one {noun}, so none can be held out. Add more data.")
    seeds = range(source.seed, source.seed + options.repeats)
    if kind == "leave-one-out":
        dealt = [units]
    elif kind == "split":
        dealt = [_split(units, options.percentage, seed, noun) for seed in seeds]
    else:
        _check_folds(source, n_folds, len(keys), noun)
        deal = partial(group_folds, units) if options.is_grouped else weka_folds
        dealt = [deal(labels, n_folds, seed) for seed in seeds]
    return keys, np.stack(dealt)[:, first_rows]


def _own_folds(source: Source, folds: Any) -> tuple[Indices, Indices]:
    given = np.asarray(folds)
    if given.dtype.kind not in "iu" or given.shape != (source.n_input,):
        raise BayeswoodError(
            "folds must be a whole number, or one whole number for each of the "
            f"{counted(source.n_input, 'row')}."
        )
    keys = np.arange(len(given)) if source.is_sampled else source.held.keys
    numbers = np.unique(given[keys], return_inverse=True)[1]
    if not numbers.any():
        raise BayeswoodError("Every row is in the same fold. Give at least two folds.")
    return keys, numbers[None]


def _split(units: Indices, percentage: float, seed: int, noun: str) -> Indices:
    folds = split_fold(units, percentage, seed)
    if folds.min() == folds.max():
        raise BayeswoodError(
            f"A split at {percentage:g}% of {counted(int(units.max()) + 1, noun)} leaves none to "
            f"{'test' if folds[0] else 'train'} on. Try {as_typed('split', 50)}."
        )
    return folds


def _check_folds(source: Source, n_folds: int, n_units: int, noun: str) -> None:
    if not 2 <= n_folds <= n_units:
        raise BayeswoodError(
            f"Cannot make {counted(n_folds, 'fold')} of {counted(n_units, noun)}. There must be "
            f"at least 2, and no more than the {noun}s, as in {as_typed('folds', 2)}."
        )
    sizes, classes = np.bincount(source.rows().labels), source.schema.classes
    rare = [classes[label] for label in np.flatnonzero((sizes > 0) & (sizes < n_folds))]
    if rare and not source.is_sampled:
        warn(
            f"There are fewer rows of {listed(rare)} than the {n_folds} folds, so some folds test "
            "none of them. The figures for such a class are rough."
        )
