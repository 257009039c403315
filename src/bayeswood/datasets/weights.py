"""Whether a column of weights holds counts of rows, or shares of them."""

from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from bayeswood.base.messages import note
from bayeswood.base.phrases import Message
from bayeswood.datasets.dataset import Dataset
from bayeswood.schema.coder import weights_of
from bayeswood.schema.columns import Column, Schema
from bayeswood.schema.detection import learnable_column
from bayeswood.schema.roles import Roles
from bayeswood.schema.table import Table

_ROUNDING = 0.03  # how far from 1, or from 100%, shares may add up once a file has rounded them
_MOST_MEAN_SHARE = 0.9  # above this, a hundred rows of about 1 each would pass for percentages
_LEAST_COUNT = 0.25  # a row may be part of a case, but not every row a smaller part than this


def is_whole(total: float, n_rows: int) -> bool:
    """Whether the weights of so many rows add up to 1, or are percentages that add up to 100."""
    is_near = min(abs(total - 1), abs(total / 100 - 1)) <= _ROUNDING
    return is_near and total < _MOST_MEAN_SHARE * n_rows


def with_shares(dataset: Dataset, roles: Roles, adds_to_counts: bool = False) -> Roles:
    """The roles, with a `weight` that cannot be counts of rows made the survey weight.

    Rows that are added to earlier counts may all be light, so theirs must add up to a whole.
    """
    if roles.weight is None:
        return roles
    column = learnable_column(dataset.synopsis, roles.weight, roles, None)
    batches: list[tuple[int, float, float]] = []
    dataset.each(
        Message("Adding up the weights"), Schema(()), partial(_summed, column), batches.append
    )
    n_rows, total = sum(each[0] for each in batches), sum(each[1] for each in batches)
    are_light = 0 < max((each[2] for each in batches), default=0) < _LEAST_COUNT
    if not (is_whole(total, n_rows) or (are_light and not adds_to_counts)):
        return roles
    note(
        "The weights in {weight!r} add up to {total:.4g}, so they are taken as shares of the rows.",
        weight=roles.weight,
        total=total,
    )
    return replace(roles, weight=None, survey_weight=roles.weight)


def _summed(column: Column, rows: pa.Table, _: Table, start: int) -> tuple[int, float, float]:
    """How many rows have some weight, their total, and the largest."""
    weights = weights_of(rows, column, start)
    return int(np.count_nonzero(weights)), float(weights.sum()), float(weights.max(initial=0))
