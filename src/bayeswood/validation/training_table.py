"""Whether the rows of a validation are those that the model learnt from."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from bayeswood.base.phrases import Message
from bayeswood.datasets.dataset import Dataset
from bayeswood.models.saving.digest import Digest, digest_of, tables_of
from bayeswood.schema.coder import weights_of
from bayeswood.schema.columns import Column, Schema
from bayeswood.schema.table import Table


def is_training_table(
    parts: Sequence[Digest], dataset: Dataset, schema: Schema, weight: Column | None
) -> bool:
    """Whether it is one of the model's `parts`, or a run of them. Its size mostly settles it."""
    candidates = tables_of(parts, dataset.n_rows)
    if not candidates or schema.target is None:
        return False
    target = candidates[0].target
    if target is not None and (target not in schema or schema[target].kind.is_quantity):
        return False
    names = [name for name in schema.places if any(name in each.sums for each in candidates)]
    found: list[Digest] = []
    dataset.each(
        Message("Comparing"), schema, partial(_digest, names, target, weight), found.append
    )
    return any(map(sum(found[1:], found[0]).agrees, candidates))


def _digest(
    names: Sequence[str],
    target: str | None,
    weight: Column | None,
    rows: pa.Table,
    table: Table,
    start: int,
) -> Digest:
    table = table.under(Schema(table.schema.select([*names, target or ""]).columns, target))
    counts = np.ones(len(table), bool) if weight is None else weights_of(rows, weight, start) > 0
    if target is not None:
        counts &= table.labels < table.schema.class_column.size
    return digest_of(table if counts.all() else table.take(counts), names, len(table))
