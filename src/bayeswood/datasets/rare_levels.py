"""Pooling the levels that too few of a source's rows have, before anything is learnt from it."""

from functools import partial

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.base.options import Names
from bayeswood.datasets.source import Source
from bayeswood.datasets.words import in_place_of_texts
from bayeswood.models.factors.merge import LevelRows, capped
from bayeswood.schema.columns import Schema
from bayeswood.schema.table import Table
from bayeswood.stats.disclosure import are_counts, is_many_valued, without_rare


def with_rare_pooled(source: Source, kept: Schema | None = None) -> Source:
    """The rows as a model may know them. The levels of the schema `kept` stay, however rare."""
    many = tuple(column.name for column in source.schema.attributes if is_many_valued(column))
    pooled = {}
    for name, n_rows in _rows_by_level(source, many).items():
        spared = kept[name].levels or () if kept and name in kept else ()
        if (column := without_rare(source.schema[name], n_rows, spared)) is not source.schema[name]:
            pooled[name] = column
    return source.under(source.schema.replacing(pooled)) if pooled else source


def _weights_are_counts(source: Source) -> bool:
    """Whether each row stands for as many rows as it weighs."""
    return are_counts(source.rows(), source.roles.survey_weight is not None)


def level_rows(source: Source, schema: Schema) -> LevelRows | None:
    """What a model made of counts must recall, if its counts are not numbers of rows."""
    names = tuple(column.name for column in schema.attributes if column.kind.has_levels)
    if not names or _weights_are_counts(source):
        return None
    source = in_place_of_texts(source, (column for column in schema.attributes if column.source))
    return {name: capped(n_rows) for name, n_rows in _rows_by_level(source, names).items()}


def _rows_by_level(source: Source, names: Names) -> dict[str, Floats]:
    """How many of all the rows have each level of these columns."""
    if not names:
        return {}
    found = source.total(partial(_counted, names, _weights_are_counts(source)))
    return dict(zip(names, found, strict=True))


def _counted(names: Names, by_weight: bool, table: Table) -> list[Floats]:
    weights = table.weights if by_weight else None
    return [
        np.bincount(table.codes(name), weights, table.schema[name].size + 1)[:-1].astype(np.float64)
        for name in names
    ]
