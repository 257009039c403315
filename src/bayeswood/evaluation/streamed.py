"""Evaluation on rows that go by in batches.

Whatever is a sum over the predictions comes from every row. Whatever needs them all at hand, such
as a ROC curve, comes from the sample.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from bayeswood.base.arrays import Floats, Indices, Mask
from bayeswood.base.messages import BayeswoodError, as_typed, counted, quiet
from bayeswood.base.work import RunOptions, progress
from bayeswood.data.large.coding import Coder, column_coder, scoring_coder
from bayeswood.data.large.outline import Outline
from bayeswood.data.roles import Roles
from bayeswood.data.schema import Schema
from bayeswood.data.table import Table
from bayeswood.data.training import Training, learnable_column, schema_of
from bayeswood.engines.source import Source
from bayeswood.engines.stream import Rows, StreamSource, draws
from bayeswood.evaluation.decided import decided_among
from bayeswood.evaluation.held_out import held_classes, held_roles
from bayeswood.evaluation.metrics import Totals, tally
from bayeswood.evaluation.protocol import DEFAULT_FOLDS, Kind, Plan, ProtocolOptions, Whole
from bayeswood.models.decisions import DecisionOptions
from bayeswood.models.predictor import Predictor

MOST_FOLDS = 100  # each takes its own passes over the rows


class Fold(NamedTuple):
    """The rows whose draws are from `low` up to `high`."""

    seed: int
    low: float
    high: float

    def holds(self, numbers: Indices) -> Mask:
        drawn = draws(self.seed, 1, numbers)
        return (self.low <= drawn) & (drawn < self.high)

    def lacks(self, numbers: Indices) -> Mask:
        return ~self.holds(numbers)


@dataclass(frozen=True, eq=False)
class StreamedPlan:
    """`held` has the rows to test. `plan` is that of the predictions for its sample."""

    plan: Plan
    source: Source
    held: StreamSource
    folds: list[Fold]

    def validate(
        self, label: str, learn: Callable[[Source], Predictor], deciding: DecisionOptions
    ) -> tuple[Plan, Floats, list[list[str]], list[Totals]]:
        """The plan, the probabilities of its predictions, and each fold's attributes and sums."""
        plan, models = self.plan, []
        probabilities = np.zeros((len(plan.tested), len(plan.classes)))
        sums: list[list[Totals]] = []

        def add(more: list[Totals]) -> None:
            sums.append([a + b for a, b in zip(sums.pop(), more, strict=True)] if sums else more)

        with progress(f"Evaluating {label}", len(self.folds)) as advance, quiet():
            for number, fold in enumerate(self.folds):
                models.append(
                    learn(self.source if plan.kind == "test" else self.held.only(fold.lacks))
                )
                places = np.flatnonzero(plan.folds == number)
                rows = plan.held.table.take(plan.tested[places])
                probabilities[places] = _probabilities(models[-1], rows)
                advance(1)
        work = partial(_tested, self.held.maker, self.folds, models, deciding)
        self.held.batches.each(f"Testing {label}", work, add)
        n_tested = round(sum(fold.n_rows for fold in sums[0]) / plan.options.repeats)
        plan = replace(plan, whole=Whole(self.source.n_rows, n_tested))
        return plan, probabilities, [list(model.schema.places) for model in models], sums[0]


def _probabilities(model: Predictor, table: Table) -> Floats:
    """With a column of zeros for each class that only the table has."""
    unseen = len(table.schema.classes) - len(model.schema.classes)
    return np.pad(model.probabilities(table), [(0, 0), (0, unseen)])


def _tested(
    rows: Rows,
    folds: list[Fold],
    models: list[Predictor],
    deciding: DecisionOptions,
    batch: pa.Table,
    start: int,
) -> list[Totals]:
    table, numbers = rows(batch, start)
    totals = []
    for fold, model in zip(folds, models, strict=True):
        held = table.take(np.flatnonzero(fold.holds(numbers)))
        answers = (held.labels, _probabilities(model, held), held.weights)
        decisions = decided_among(model.schema, *answers, deciding).weights
        totals.append(Totals(len(held), float((held.weights**2).sum()), tally(*answers), decisions))
    return totals


def plan_within(
    kind: Kind, options: ProtocolOptions, source: StreamSource, training: Training
) -> StreamedPlan:
    """Hold out rows by a seeded draw for each, which needs no list of the rows."""
    seeds = range(source.seed, source.seed + options.repeats)
    n_folds = DEFAULT_FOLDS if options.folds is None else options.folds
    if kind == "split":
        folds = [Fold(seed, options.percentage / 100, 1) for seed in seeds]
    elif 2 <= n_folds <= MOST_FOLDS:
        folds = [Fold(s, n / n_folds, (n + 1) / n_folds) for s in seeds for n in range(n_folds)]
    else:
        raise BayeswoodError(
            f"Cannot make {counted(n_folds, 'fold')} of rows that go in batches. There must be "
            f"from 2 to {MOST_FOLDS}; or raise memory, as in {as_typed('memory', '8GB')}."
        )
    return _planned(kind, options, source, training, source, training, folds)


def plan_for_test(
    options: ProtocolOptions, source: Source, training: Training, test: Outline, run: RunOptions
) -> StreamedPlan:
    """Train once on everything, and test on a large table."""
    schema, known = source.schema, source.schema.class_column
    roles = held_roles(test.rows, known)
    found, codes = learnable_column(test.rows, known.name, roles, known.name)
    schema_of([found], known.name)
    uses = test.uses[known.name].rows
    used = np.setdiff1d(codes[: len(uses)][uses > 0], found.size)
    classes, class_codes = held_classes(known, found, used)
    coders = scoring_coder(test, Schema(schema.attributes)).columns
    coders.append(column_coder(test, classes, np.append(class_codes, classes.size)[codes]))
    weight = None
    if roles.weight_column is not None:
        weight = column_coder(test, *learnable_column(test.rows, roles.weight_column, roles, None))
    rows = Rows(Coder(schema.replacing({known.name: classes}), coders, weight))
    held = StreamSource(test.batches, rows, run.seed, run.budget, bool(roles.survey_weight))
    sample = held.training(Roles(weight=roles.weight, survey_weight=roles.survey_weight))
    return _planned("test", options, source, training, held, sample, [Fold(run.seed, 0, 1)])


def _planned(
    kind: Kind,
    options: ProtocolOptions,
    source: Source,
    training: Training,
    held: StreamSource,
    sample: Training,
    folds: list[Fold],
) -> StreamedPlan:
    members = [np.flatnonzero(fold.holds(held.numbers)) for fold in folds]
    if not all(map(len, members)):
        raise BayeswoodError(f"Too few rows are held out. Try {as_typed('split', 90)}.")
    tested = np.concatenate(members)
    numbers = np.repeat(np.arange(len(folds)), list(map(len, members)))
    order = np.lexsort((tested, numbers // (len(folds) // options.repeats)))
    plan = Plan(kind, options, training, sample, tested[order], numbers[order])
    return StreamedPlan(plan, source, held, folds)
