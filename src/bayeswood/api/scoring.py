"""A model's answers for rows that are in memory, or that go by in batches."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import numpy.typing as npt
import pyarrow as pa

from bayeswood.base.arrays import Floats
from bayeswood.base.work import BatchOptions
from bayeswood.data.encoding import encode
from bayeswood.data.readers import ReadOptions, Request
from bayeswood.data.schema import Schema
from bayeswood.data.table import Table
from bayeswood.engines.opening import opened
from bayeswood.models.file import Fitted
from bayeswood.models.predictor import Predictor, warn_of_impossible

if TYPE_CHECKING:
    from bayeswood.data.large.coding import Coder

R = TypeVar("R")
Answer = Callable[[pa.Table, Table, Floats], R]  # given rows, their codes and their probabilities

SCORING_OPTIONS = (ReadOptions, BatchOptions)


def score(
    fitted: Fitted,
    data: Any,
    strict: bool,
    options: tuple[ReadOptions, BatchOptions],
    answer: Answer[R],
    receive: Callable[[R], object],
) -> None:
    """Hand `receive` the `answer` for all the rows or, in order, for each batch of them.

    Whatever is wrong with the input is raised before the first answer.
    """
    predictor = fitted.predictor
    schema = Schema(predictor.schema.attributes)
    rows = opened(data, Request(options[0], fitted.roles, predictor.schema), options[1])
    if isinstance(rows, pa.Table):
        table = encode(rows, schema, strict)
        receive(answer(rows, table, predictor.probabilities(table)))
        return
    from bayeswood.data.large.coding import scoring_coder

    impossible = []

    def pass_on(done: tuple[R, int]) -> None:
        receive(done[0])
        impossible.append(done[1])

    work = partial(_on_batch, predictor, scoring_coder(rows, schema, strict), answer)
    rows.batches.each("Predicting", work, pass_on)
    warn_of_impossible(sum(impossible))


def answers(
    fitted: Fitted,
    data: Any,
    strict: bool,
    options: Any,
    answer: Callable[[Table, Floats], npt.NDArray[Any]],
) -> npt.NDArray[Any]:
    """One array for all the rows, from the `answer` to the codes and probabilities of some."""
    parts: list[npt.NDArray[Any]] = []
    score(fitted, data, strict, options, lambda _, table, p: answer(table, p), parts.append)
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def _on_batch(
    predictor: Predictor, coder: "Coder", answer: Answer[R], batch: pa.Table, start: int
) -> tuple[R, int]:
    table = coder(batch, start)
    probabilities, impossible = predictor.scored(table)
    return answer(batch, table, probabilities), impossible
