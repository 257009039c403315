"""From the rows of some nodes to a network: its structure, and then its parameters."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import msgspec
from msgspec.structs import replace

from bayeswood.base.arrays import Floats
from bayeswood.base.options import Names, NonNegative, declared, option
from bayeswood.base.shared_options import CellLimit
from bayeswood.models.smoothing import ALPHA_HELP
from bayeswood.networks.constraints import families_from
from bayeswood.networks.discrete import Discrete, fit_discrete
from bayeswood.networks.elimination import joint
from bayeswood.networks.files.native import Stored
from bayeswood.networks.gaussian import Covariance, Gaussian
from bayeswood.networks.node_rows import NodeRows
from bayeswood.networks.structure import SearchOptions, Structure, learn_discrete, learn_gaussian
from bayeswood.schema.columns import Schema
from bayeswood.stats.binning import BinningOptions
from bayeswood.stats.counts import MOST_CELLS
from bayeswood.stats.scores import PriorWeight


@dataclass(frozen=True)
class FitOptions(BinningOptions, CellLimit, PriorWeight):
    """How columns become nodes, and counts become tables."""

    # A table grows with the product of its nodes' bins, so a network wants fewer than a classifier.
    bins: Annotated[int, msgspec.Meta(ge=1, le=100_000)] = option(
        4, declared(BinningOptions)["bins"].help
    )
    gaussian: bool = option(False, "Model every column as a number, linear in its parents.")
    parameters: Literal["laplace", "frequency", "dirichlet"] = option(
        "laplace",
        "Added to the counts: alpha (laplace), nothing (frequency) or a prior (dirichlet).",
    )
    alpha: NonNegative = option(1.0, ALPHA_HELP)


@dataclass(frozen=True)
class LearnOptions(FitOptions, SearchOptions):
    """The options of `learn`."""


def learnt(
    rows: NodeRows, options: LearnOptions, target: str | None, expert: Discrete | None
) -> Stored:
    """The structure from the rows in memory, and the tables from all of them."""
    if options.gaussian:
        covariance = Covariance(rows.complete_numbers())
        found = learn_gaussian(covariance, options, rows.source.seed, target)
        return _stored(covariance.fit(found.families), found)
    if rows.source.is_sampled:
        rows.source.warn_of_sample()
    schema = expert.schema if expert else Schema(rows.schema.columns)
    found = learn_discrete(schema, rows.coded, options, rows.source.seed, target)
    return _stored(_tables(schema, found.families, rows, options, expert), found)


def fitted(
    rows: NodeRows, schema: Schema, arcs: Any, options: FitOptions, expert: Discrete | None
) -> Stored:
    """The parameters for the given arcs between the nodes of `schema`."""
    families = families_from(arcs, schema.names)
    if not schema.columns[0].is_coded:
        return Stored(replace(Covariance(rows.complete_numbers()).fit(families), schema=schema))
    return Stored(_tables(schema, families, rows, options, expert))


def _tables(
    schema: Schema,
    families: list[Names],
    rows: NodeRows,
    options: FitOptions,
    expert: Discrete | None,
) -> Discrete:
    def prior(family: Names, cells: int) -> Floats | float:
        if expert is not None:
            return options.equivalent_sample_size * joint(expert, family, {}, MOST_CELLS)
        if options.parameters == "dirichlet":
            return options.equivalent_sample_size / cells
        return options.alpha if options.parameters == "laplace" else 0.0

    return fit_discrete(schema, families, rows.counts, prior, options.max_cells)


def _stored(network: Discrete | Gaussian, found: Structure) -> Stored:
    if found.pattern is None:
        names = network.names
        return Stored(network, reversible=tuple((names[a], names[b]) for a, b in found.reversible))
    stored, places = Stored(network), network.places

    def among(edges: Sequence[tuple[int, int]]) -> tuple[tuple[str, str], ...]:
        ends = set(map(frozenset, edges))
        return tuple((a, b) for a, b in stored.arcs if frozenset((places[a], places[b])) in ends)

    return Stored(network, among(found.pattern.edges), among(found.conflicts))
