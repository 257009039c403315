"""A model's answers for the rows of a dataset, a slice at a time."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import numpy as np
import numpy.typing as npt
import pyarrow as pa

from bayeswood.base.arrays import Floats
from bayeswood.base.messages import BayeswoodError, DriftError, warn
from bayeswood.base.phrases import Message, Remedy
from bayeswood.base.work import BatchOptions
from bayeswood.cells.raw import ReadOptions
from bayeswood.datasets.dataset import Dataset
from bayeswood.datasets.inputs import open_dataset
from bayeswood.models.predictor import Predictor, warn_of_impossible
from bayeswood.models.saving.file import Fitted
from bayeswood.models.saving.profile import Profile
from bayeswood.schema.coder import report_unseen
from bayeswood.schema.columns import Schema
from bayeswood.schema.interpretation import Reading
from bayeswood.schema.table import Table
from bayeswood.validation.feed_check import FeedCheck, drift_text, negatives_in, warn_of_negatives
from bayeswood.validation.problems import LEAST_CASES
from bayeswood.validation.stability import CellCounts, added

R = TypeVar("R")
Answer = Callable[[pa.Table, Table, Floats], R]  # given rows, their codes and their probabilities

SCORING_OPTIONS = (ReadOptions, BatchOptions)


def rows_for(fitted: Fitted, data: Any, strict: bool, options: Any) -> tuple[Dataset, Schema]:
    """The rows, and the model's attributes. Whatever is wrong with the input is raised here."""
    schema = Schema(fitted.predictor.schema.attributes)
    reading = Reading(options[0], fitted.roles, fitted.predictor.schema, scored=True)
    dataset = open_dataset(data, reading, options[1])
    report_unseen(dataset.unseen(schema), strict)
    return dataset, schema


def refuse_drift(fitted: Fitted, dataset: Dataset, schema: Schema) -> None:
    """Raise if the rows look like a broken feed. It takes a pass of its own, before any answer."""
    if fitted.profile is None:
        raise BayeswoodError(
            "This model keeps no profile of its training rows, so {fail_on_drift} has nothing to "
            "compare with. Fit it again, or validate the rows against a reference.",
            fail_on_drift=Remedy("fail_on_drift"),
        )
    if check := _feed_check(fitted, dataset, schema):
        found: dict[str, CellCounts] = {}
        dataset.each(
            Message("Checking"), schema, check, lambda more: found.update(added(found, more))
        )
        if problems := check.problems(schema, found):
            raise DriftError(
                "{drift} Nothing was predicted. Mend the data, or leave out {fail_on_drift}.",
                drift=drift_text(problems),
                fail_on_drift=Remedy("fail_on_drift"),
            )


def score(
    fitted: Fitted,
    dataset: Dataset,
    schema: Schema,
    answer: Answer[R],
    receive: Callable[[R], object],
) -> None:
    """Hand `receive` the `answer` for each slice of what `rows_for` gave, in order."""
    predictor, check, impossible = fitted.predictor, _feed_check(fitted, dataset, schema), []
    found: dict[str, CellCounts] = {}
    negatives: dict[str, float] = {}

    def pass_on(done: tuple[R, int, dict[str, CellCounts], dict[str, float]]) -> None:
        negatives.update({n: min(x, negatives.get(n, 0)) for n, x in done[3].items()})
        found.update(added(found, done[2]))
        receive(done[0])
        impossible.append(done[1])

    lines = getattr(predictor, "lines", ())
    width = 2 * len(predictor.schema.classes) + len(lines)
    work = partial(_on_slice, predictor, answer, check, fitted.profile if lines else None)
    dataset.each(Message("Predicting"), schema, work, pass_on, width)
    warn_of_impossible(sum(impossible))
    warn_of_negatives(negatives)
    # New levels have had a warning of their own.
    if check and (problems := [p for p in check.problems(schema, found) if not p.is_of_new_levels]):
        warn(
            "{drift} Check the data before trusting these predictions.",
            drift=drift_text(problems),
        )


def answers(
    fitted: Fitted,
    data: Any,
    strict: bool,
    options: Any,
    answer: Callable[[Table, Floats], npt.NDArray[Any]],
) -> npt.NDArray[Any]:
    """One array for all the rows, from the `answer` to the codes and probabilities of some."""
    dataset, schema = rows_for(fitted, data, strict, options)
    warn_of_order(dataset)
    result: Any = None
    done = 0

    def keep(part: npt.NDArray[Any]) -> None:
        nonlocal result, done
        if len(part) == dataset.n_rows:
            result = part
            return
        if result is None:
            result = np.empty((dataset.n_rows, *part.shape[1:]), part.dtype)
        result[done : (done := done + len(part))] = part

    score(fitted, dataset, schema, lambda _, table, p: answer(table, p), keep)
    return result


def warn_of_order(dataset: Dataset) -> None:
    """Say if answers cannot be lined up with their rows by their places."""
    if not dataset.is_in_order:
        warn(
            "This Dask frame is shuffled, as by a merge, so its rows may come in another order "
            "each time it is computed, and the answers may not line up with them. Give "
            "frame.persist(), or use predict_table with an id column."
        )


def _feed_check(fitted: Fitted, dataset: Dataset, schema: Schema) -> FeedCheck | None:
    if fitted.profile is None or dataset.n_rows < LEAST_CASES:
        return None
    return FeedCheck(fitted.profile, dataset.n_rows, dataset.unseen(schema))


def _on_slice(
    predictor: Predictor,
    answer: Answer[R],
    check: FeedCheck | None,
    card_profile: Profile | None,
    rows: pa.Table,
    table: Table,
    start: int,
) -> tuple[R, int, dict[str, CellCounts], dict[str, float]]:
    probabilities, impossible = predictor.scored(table)
    found = check(rows, table, start) if check else {}
    negatives = negatives_in(table, card_profile) if card_profile else {}
    return answer(rows, table, probabilities), impossible, found, negatives
