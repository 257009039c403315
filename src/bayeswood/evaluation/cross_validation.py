"""Carrying out a plan. Everything that is learnt, cuts and selection too, is learnt in a fold.

Whatever is a sum over the predictions comes from every row. Whatever needs them all at hand, such
as a ROC curve, comes from the rows in memory.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from bayeswood.base.arrays import Floats, Indices, Ints, Mask, Sums
from bayeswood.base.messages import quiet
from bayeswood.base.options import Names
from bayeswood.base.work import Advance, Cancelled, parallel_map
from bayeswood.datasets.rare_levels import with_rare_pooled
from bayeswood.datasets.source import Cases
from bayeswood.evaluation.folds import Parts
from bayeswood.evaluation.plan import Folds, Plan, listed_predictions
from bayeswood.methods import Learner
from bayeswood.metrics.tally import Tally, crossed, log_losses, tally
from bayeswood.models.decisions import DecisionOptions, decide
from bayeswood.models.predictor import Predictor, most_probable
from bayeswood.schema.columns import Schema
from bayeswood.schema.table import Table

# Groups that are not all in memory are pooled by their hash. A pool is as independent as a group.
_GROUP_POOLS = 4096


@dataclass(frozen=True, eq=False)
class Totals(Sums):
    """Weighted sums over one method's predictions.

    `decisions` is true class by decision, with a last column for the undetermined rows. `by_fold`
    and `by_group` have two rows: the weight of all the predictions, and that of the right ones.
    `only_right` has the weights where it is right and each method is not, their squares, and
    those of them that are in no group. A row of counts may have several of the `n_predictions`.
    """

    n_predictions: int
    n_rows: int
    squared_weights: float
    tally: Tally
    decisions: Floats
    by_fold: Floats
    by_group: Floats
    only_right: Floats
    log_loss_by_fold: Floats


class Outcome(NamedTuple):
    """A method's listed predictions, each fold's attributes, and its `place` among the methods."""

    probabilities: Floats
    attributes_by_fold: list[list[str]]
    totals: Totals
    place: int


class Entrant(NamedTuple):
    """A method with its options, and the attributes that it is offered."""

    learner: Learner[Any]
    options: Any
    attributes: Names


class Fits(NamedTuple):
    """The listed probabilities, each fold's attributes, and its model if more rows await it."""

    probabilities: Floats
    attributes_by_fold: list[list[str]]
    models: list[Any]


class _Tested(NamedTuple):
    """Some predictions. Those of cases that are in no group have the group `n_groups`."""

    labels: Ints
    parts: Parts
    groups: Indices
    n_groups: int


def outcomes_of(fits: Sequence[Fits], plan: Plan, deciding: DecisionOptions) -> list[Outcome]:
    """The outcome of each method's fits, with the sums that set it against the others."""
    probabilities, attributes, models = zip(*fits, strict=True)
    held, is_grouped = plan.held, plan.grouping.is_grouped
    add_up = partial(_totals, plan.training.schema, deciding, plan.n_folds, plan.per_repeat)
    if held.is_sampled:
        pools = _GROUP_POOLS * is_grouped
        measure = partial(_test, add_up, plan.dealing, plan.per_repeat, models, pools)
        width = 2 * len(models) * plan.options.repeats * (len(plan.classes) + 4)
        width *= plan.per_repeat if plan.grouping.has_counts else 1
        totals = held.total_of_cases(measure, width)
    else:
        parts = Parts(plan.tested, plan.folds, plan.weights)
        totals = add_up(_Tested(plan.truth[0], parts, *groups_tested(plan)), probabilities)
    return list(map(Outcome, probabilities, attributes, totals, range(len(totals))))


def groups_tested(plan: Plan) -> tuple[Indices, int]:
    """The group of each listed prediction, and their number, which also stands for no group."""
    if not plan.grouping.is_grouped:
        return np.zeros(len(plan.tested), np.intp), 0
    keys, places = np.unique(plan.held.held.keys[plan.tested], return_inverse=True)
    return np.where(plan.are_cases[plan.tested], len(keys), places), len(keys)


def fit_folds(
    learners: Mapping[str, Entrant],
    plan: Plan,
    advance: Advance,
    failures: dict[str, Exception] | None = None,
) -> dict[str, Fits]:
    """Fit the labelled methods, with their options, in each fold. Each fit is a unit of progress.

    They share a fold's rows, and so the cuts and trees that those rows remember. With `failures`,
    a method that fails is put there, and the others go on.
    """
    shape, table = (len(plan.tested), len(plan.classes)), plan.training.rows()
    fits = {k: Fits(np.zeros(shape), [[]] * plan.n_folds, [None] * plan.n_folds) for k in learners}

    def fit(fold: int) -> None:
        training, chosen = with_rare_pooled(plan.trained_without(fold)), plan.folds == fold
        tested = plan.held.rows().take(plan.tested[chosen])
        offered = {tuple(training.schema.places): training}
        for label, (learner, options, names) in learners.items():
            if names not in offered:
                offered[names] = training.under(training.schema.select(names))
            try:
                if label not in (failures or ()):
                    model = learner.learn(offered[names], options)
                    _fill(fits[label].probabilities, chosen, model, tested)
                    fits[label].attributes_by_fold[fold] = list(model.schema.places)
                    fits[label].models[fold] = model if plan.held.is_sampled else None
            except Exception as error:
                if failures is None or isinstance(error, Cancelled):
                    raise
                failures[label] = error
            advance(1)

    # A lone fit, or one that makes passes, stays in this thread and shares out its own work.
    is_shared = plan.n_folds > 1 and not plan.training.is_sampled
    cells = len(table) * len(table.schema.columns) * plan.n_folds * is_shared
    with quiet():
        parallel_map(fit, range(plan.n_folds), cells)
    return {label: each for label, each in fits.items() if label not in (failures or ())}


def _fill(probabilities: Floats, chosen: Mask, model: Predictor, tested: Table) -> None:
    """A class that only the test table has keeps the probability 0."""
    answers = model.probabilities(tested)
    probabilities[chosen, : answers.shape[1]] = answers


def _test(
    add_up: Callable[..., list[Totals]],
    dealing: Folds,
    per_repeat: int,
    models: Sequence[Sequence[Predictor]],
    n_pools: int,
    cases: Cases,
) -> list[Totals]:
    table, parts = cases.table, listed_predictions(dealing, per_repeat, cases)
    tested, folds, _ = parts
    probabilities = np.zeros((len(models), len(tested), len(table.schema.classes)))
    for own, by_fold in zip(probabilities, models, strict=True):
        for fold, model in enumerate(by_fold):
            _fill(own, folds == fold, model, table.take(tested[folds == fold]))
    keys = cases.keys[tested]
    pools = np.where((keys >= 0) & dealing.has_counts, n_pools, keys % (n_pools or 1))
    return add_up(_Tested(table.labels[tested], parts, pools, n_pools), probabilities)


def _totals(
    schema: Schema,
    deciding: DecisionOptions,
    n_folds: int,
    per_repeat: int,
    tested: _Tested,
    by_method: Any,
) -> list[Totals]:
    labels, (rows, folds, weights), groups, n_groups = tested
    n_shared = np.count_nonzero((np.diff(rows) == 0) & (np.diff(folds // per_repeat) == 0))
    loose = weights * (groups == n_groups)
    right = [most_probable(probabilities) == labels for probabilities in by_method]
    n_known = len(schema.classes)

    def totals(probabilities: Floats, own: Any) -> Totals:
        def by(places: Indices, size: int) -> Floats:
            sums = (np.bincount(places, each, size)[:size] for each in (weights, weights * own))
            return np.array(list(sums), np.float64)

        decisions = decide(probabilities[:, :n_known], schema, deciding) % (n_known + 1)
        gains = [own > other for other in right]
        losses = weights * log_losses(labels, probabilities)
        return Totals(
            len(labels),
            len(labels) - int(n_shared),
            float((weights**2).sum()),
            tally(labels, probabilities, weights),
            crossed(labels, decisions, weights, (probabilities.shape[1], n_known + 1)),
            by(folds, n_folds),
            by(groups, n_groups),
            np.array([[weights[g].sum(), (weights[g] ** 2).sum(), loose[g].sum()] for g in gains]),
            np.bincount(folds, losses, n_folds).astype(np.float64),
        )

    return list(map(totals, by_method, right))
