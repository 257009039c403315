"""What the classifiers share in which an attribute may depend on others, besides the class."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import compress

import numpy as np

from bayeswood.base.arrays import Floats, Mask
from bayeswood.base.messages import BayeswoodError, warn
from bayeswood.base.options import Names
from bayeswood.base.phrases import Message, Remedy, counted, listed
from bayeswood.base.shared_options import CellLimit
from bayeswood.base.work import cancel_flag, check_cancelled, parallel_map, progress
from bayeswood.bayes.naive import CountOptions
from bayeswood.bayes.parameters import count_model, family, prior_family
from bayeswood.datasets.source import Source
from bayeswood.kernels.pairs import Pairs
from bayeswood.models.factors.factor_model import FactorModel
from bayeswood.schema.columns import Schema
from bayeswood.schema.table import Table
from bayeswood.stats.binning import binned_schema

MOST_ATTRIBUTES = 5000
MOST_MODEL_CELLS = 20_000_000
TIE = 1e-11  # in bits; wider than rounding, so that the order of the columns settles a tie


@dataclass(frozen=True)
class AugmentedOptions(CellLimit, CountOptions):
    """The options of every method that gives attributes further parents."""


def binned_rows(source: Source, options: AugmentedOptions, most: int = MOST_ATTRIBUTES) -> Table:
    """The rows to learn a structure from. More than `most` attributes are refused."""
    if len(source.schema.attributes) > most:
        raise BayeswoodError(
            "This method works on every pair of attributes, so it takes at most {most:,}, and the "
            "table has {n:,}. Leave some out with {ignore}, or use {method}.",
            most=most,
            n=len(source.schema.attributes),
            ignore=Remedy("ignore", "COLUMN"),
            method=Remedy("method", "nb"),
        )
    rows = source.rows()
    schema = binned_schema(rows, options)
    for name in schema.places:
        if (cells := cells_of(schema, (name,))) > options.max_cells:
            raise BayeswoodError(
                "The table of {name!r} given the class alone would have {cells:,} cells, and "
                "max_cells is {max_cells:,}. Raise that, or leave the column out with {ignore}.",
                name=name,
                cells=cells,
                max_cells=options.max_cells,
                ignore=Remedy("ignore", name),
            )
    return rows.under(schema)


def cells_of(schema: Schema, names: Iterable[str]) -> int:
    """The size of a factor over these attributes and the class, with places for missing values."""
    return math.prod(schema[name].size + 1 for name in names) * len(schema.classes)


def allowed_pairs(schema: Schema, max_cells: int) -> Mask:
    """Which two attributes may share a table, shape (attributes, attributes)."""
    sizes = np.array([column.size + 1 for column in schema.attributes], np.int64)
    allowed = sizes[:, None] <= max_cells // len(schema.classes) // sizes
    np.fill_diagonal(allowed, True)
    if refused := int((~allowed).sum()) // 2:
        involved = compress(schema.attributes, (~allowed).sum(axis=1).tolist())
        largest = [column.name for column in sorted(involved, key=lambda column: -column.size)]
        warn(
            "No arc can join {pairs} of attributes, whose table would have over {max_cells:,} "
            "cells. Those with most levels are {largest}. Raise max_cells to allow it.",
            pairs=counted(refused, "pair", "pairs"),
            max_cells=max_cells,
            largest=listed(largest, 3),
        )
    np.fill_diagonal(allowed, False)
    return allowed


def pair_information(rows: Table, max_cells: int) -> Floats:
    """Bits that each two attributes share, given the class; -inf if they may not share a table.

    A row that lacks either value counts as telling nothing, so a pair that is seldom known
    together cannot win on a few rows.
    """
    schema, order = rows.schema, np.argsort(rows.labels.astype(np.int16), kind="stable")
    names = list(schema.places)
    allowed = allowed_pairs(schema, min(max_cells, MOST_MODEL_CELLS))
    sizes = np.array([schema[name].size for name in names], np.intp)
    codes = np.empty((len(names), len(rows)), np.int32)
    parallel_map(
        lambda place: rows.codes(names[place]).take(order, out=codes[place], mode="clip"),
        range(len(names)),
        codes.size,
    )
    starts = np.cumsum([0, *np.bincount(rows.labels)], dtype=np.intp)
    pairs, total = Pairs(codes, sizes, starts, rows.weights[order]), rows.weights.sum()
    information = np.full(allowed.shape, -np.inf)

    def with_earlier(place: int) -> None:
        others = np.flatnonzero(allowed[place, :place])
        scratch = np.zeros((sizes[place] + 2) * (sizes[others].max(initial=0) + 2))
        bits = np.zeros(len(others))
        pairs.information(place, others, scratch, bits, cancel_flag())
        check_cancelled()
        information[place, others] = information[others, place] = bits / total
        advance(place)

    with progress(Message("Comparing attributes"), math.comb(len(names), 2)) as advance:
        parallel_map(with_earlier, range(len(names))[::-1], codes.size * len(names))
    return information


def first_best(scores: Floats) -> int:
    """The first place whose score ties for the top."""
    return int(np.argmax(scores >= scores.max() - TIE))


def augmented_model(
    source: Source,
    schema: Schema,
    structures: Iterable[Mapping[str, Names]],
    options: AugmentedOptions,
) -> FactorModel:
    """One member for each structure, which gives attributes their parents besides the class."""
    members = [
        [
            prior_family(schema),
            *(family(schema, (name,), parents.get(name, ())) for name in schema.places),
        ]
        for parents in structures
    ]
    cells = {each: cells_of(schema, each.scope[:-1]) for member in members for each in member}
    if sum(cells.values()) > MOST_MODEL_CELLS:
        largest = max(cells, key=cells.__getitem__)
        raise BayeswoodError(
            "The model's tables would have {total:,} cells in all, and the limit is {most:,}. The "
            "largest, over {scope}, has {cells:,}. Lower max_cells, use fewer bins, or leave out "
            "some columns.",
            total=sum(cells.values()),
            most=MOST_MODEL_CELLS,
            scope=listed(largest.scope),
            cells=cells[largest],
        )
    return count_model(source, schema, members, options)
