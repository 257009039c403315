"""Which rows are tested, and which are trained on meanwhile."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Literal, NamedTuple

import msgspec
import numpy as np

from bayeswood.base.arrays import Floats, Indices, Ints
from bayeswood.base.messages import BayeswoodError, as_typed, counted, listed, note, warn
from bayeswood.base.options import option
from bayeswood.data.schema import Level
from bayeswood.data.table import Table
from bayeswood.data.training import Training
from bayeswood.evaluation.folds import group_folds, split_fold, weka_folds

DEFAULT_FOLDS = 10
Kind = Literal["folds", "leave-one-out", "split", "test"]


@dataclass(frozen=True)
class ProtocolOptions:
    """How rows are held out. Python also takes a fold for each row, and any table as `test`."""

    folds: int | None = option(None, f"Number of folds; by default {DEFAULT_FOLDS}.")
    repeats: Annotated[int, msgspec.Meta(ge=1, le=1000)] = option(
        1, "Times to repeat the folds or the split, each with the next seed."
    )
    leave_one_out: bool = option(False, "Test each row, or each group, on its own.")
    split: Annotated[float, msgspec.Meta(gt=0, lt=100)] | None = option(
        None, "Percentage of the rows to train on, such as 66. The rest are tested."
    )
    test: str | None = option(None, "File of rows to test on, after training on all the data.")
    group: str | None = option(
        None, "Column, such as a household, whose rows stay together. It is not learnt from."
    )

    @property
    def percentage(self) -> float:
        """`split`, which below 1 can only be meant as a share."""
        assert self.split is not None
        return self.split * 100 if self.split < 1 else self.split


def kind_of(options: ProtocolOptions, own_folds: bool = False, own_test: bool = False) -> Kind:
    """The one protocol that was asked for. Options that it would ignore are refused."""
    asked: dict[Kind, bool] = {
        "folds": own_folds or options.folds is not None,
        "leave-one-out": options.leave_one_out,
        "split": options.split is not None,
        "test": own_test,
    }
    kinds = [kind for kind, is_asked in asked.items() if is_asked] or ["folds"]
    if len(kinds) > 1:
        raise BayeswoodError(f"Give only one of {' and '.join(kinds)}: each holds out other rows.")
    fixed = "a fold for each row" if own_folds else "a test table" if own_test else None
    if options.repeats > 1 and (fixed or options.leave_one_out):
        raise BayeswoodError(
            f"With {fixed or 'leave-one-out'} every repeat would be the same. "
            f"Leave out {as_typed('repeats', options.repeats)}."
        )
    if options.group is not None and fixed:
        raise BayeswoodError(
            f"With {fixed} there are no rows to deal. "
            f"Use {as_typed('ignore', options.group)} in place of group."
        )
    return kinds[0]


class Whole(NamedTuple):
    """The rows that are trained on and tested in all, where a plan holds only a sample of them."""

    n_rows: int
    n_tested: int


@dataclass(frozen=True, eq=False)
class Plan:
    """The predictions to make: one for each entry of `tested`, a row of `held`, and of `folds`.

    `held` is `training` itself, unless there is a test table; that may have further classes.
    `groups` numbers the group of each of its rows.
    """

    kind: Kind
    options: ProtocolOptions
    training: Training
    held: Training
    tested: Indices
    folds: Indices
    groups: Indices | None = None
    whole: Whole | None = None

    @cached_property
    def n_folds(self) -> int:
        """The folds of all the repeats."""
        return int(self.folds.max()) + 1

    @property
    def classes(self) -> tuple[Level, ...]:
        return self.held.table.schema.classes

    @property
    def class_names(self) -> tuple[str, ...]:
        """How the classes are shown: by their labels, if they are labelled codes."""
        return self.held.table.schema.class_column.labels

    @cached_property
    def labels(self) -> Ints:
        return self.held.table.labels[self.tested]

    @cached_property
    def weights(self) -> Floats:
        return self.held.table.weights[self.tested]

    @property
    def n_rows(self) -> int:
        """The rows of the training table."""
        return self.whole.n_rows if self.whole else len(self.training.table)

    @property
    def n_tested(self) -> int:
        """The rows that one repeat tests."""
        return self.whole.n_tested if self.whole else round(len(self.tested) / self.options.repeats)

    @cached_property
    def units(self) -> Indices | None:
        """Each prediction's independent unit; None if every unit of weight is one."""
        if self.groups is not None:
            return self.groups[self.tested]
        return self.tested if self.held.roles.survey_weight is not None else None

    def trained_without(self, rows: Indices) -> Table:
        """What is learnt from while these rows of `held` are tested."""
        table = self.training.table
        if self.kind == "test":
            return table
        weights = table.weights.copy()
        # A row of frequency 3 is three cases, of which leave-one-out takes one.
        one_case = self.kind == "leave-one-out" and self.units is None
        weights[rows] = np.maximum(weights[rows] - 1, 0) if one_case else 0
        left = weights > 0
        if self.training.roles.survey_weight is not None:
            weights /= weights[left].mean()
        return Table(table.schema, table.arrays, weights).take(left)


def plan_for_test(options: ProtocolOptions, training: Training, held: Training) -> Plan:
    """Train once on everything, and test on `held`."""
    rows = np.arange(len(held.table))
    return Plan("test", options, training, held, rows, np.zeros_like(rows))


def plan_within(
    kind: Kind,
    options: ProtocolOptions,
    training: Training,
    seed: int,
    own_folds: Any = None,
    groups: Indices | None = None,
) -> Plan:
    """Hold out rows of the training table itself."""
    units = np.arange(len(training.table)) if groups is None else groups
    noun = "row" if groups is None else "group"
    seeds = range(seed, seed + options.repeats)
    if not units.any():
        raise BayeswoodError(f"There is only one {noun}, so none can be held out. Add more data.")
    if own_folds is not None:
        dealt = [_own_folds(training, own_folds)]
    elif kind == "leave-one-out":
        dealt = [units]
    elif kind == "split":
        dealt = [_split(units, options.percentage, each, noun) for each in seeds]
    else:
        n_folds = DEFAULT_FOLDS if options.folds is None else options.folds
        _check_folds(training, n_folds, int(units.max()) + 1, noun)
        labels = training.table.labels
        dealt = [
            weka_folds(labels, n_folds, each)
            if groups is None
            else group_folds(groups, labels, n_folds, each)
            for each in seeds
        ]
    if kind != "leave-one-out" and groups is None and training.table.weights.mean() >= 2:
        note(
            "A row is held out with all its weight. If the rows are counts of identical cases, "
            f"use {as_typed('leave_one_out')}, which holds out one case at a time."
        )
    folds = np.stack(dealt)
    repeat, tested = np.nonzero(folds >= 0)
    numbers = folds[repeat, tested] + repeat * (folds.max() + 1)
    return Plan(kind, options, training, training, tested, numbers, groups)


def _own_folds(training: Training, folds: Any) -> Indices:
    given = np.asarray(folds)
    if given.dtype.kind not in "iu" or given.shape != training.kept.shape:
        raise BayeswoodError(
            "folds must be a whole number, or one whole number for each of the "
            f"{counted(len(training.kept), 'row')}."
        )
    numbers = np.unique(given[training.kept], return_inverse=True)[1]
    if not numbers.any():
        raise BayeswoodError("Every row is in the same fold. Give at least two folds.")
    return numbers


def _split(units: Indices, percentage: float, seed: int, noun: str) -> Indices:
    folds = split_fold(units, percentage, seed)
    if folds.min() == folds.max():
        raise BayeswoodError(
            f"A split at {percentage:g}% of {counted(int(units.max()) + 1, noun)} leaves none to "
            f"{'test' if folds[0] else 'train'} on. Try {as_typed('split', 50)}."
        )
    return folds


def _check_folds(training: Training, n_folds: int, n_units: int, noun: str) -> None:
    if not 2 <= n_folds <= n_units:
        raise BayeswoodError(
            f"Cannot make {counted(n_folds, 'fold')} of {counted(n_units, noun)}. There must be "
            f"at least 2, and no more than the {noun}s, as in {as_typed('folds', 2)}."
        )
    sizes, classes = np.bincount(training.table.labels), training.table.schema.classes
    rare = [classes[label] for label in np.flatnonzero((sizes > 0) & (sizes < n_folds))]
    if rare:
        warn(
            f"There are fewer rows of {listed(rare)} than the {n_folds} folds, so some folds test "
            "none of them. The figures for such a class are rough."
        )
