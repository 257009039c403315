"""From the rows of some nodes to a network: its structure, and then its parameters."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Annotated, Literal

import msgspec
import numpy as np
from msgspec.structs import replace

from bayeswood.base.arrays import Floats
from bayeswood.base.messages import note
from bayeswood.base.options import Names, NonNegative, declared, option
from bayeswood.base.phrases import Remedy
from bayeswood.base.shared_options import CellLimit
from bayeswood.models.factors.smoothing import ALPHA_HELP
from bayeswood.networks.discrete import Discrete, fit_discrete
from bayeswood.networks.files.native import Stored
from bayeswood.networks.gaussian import Covariance
from bayeswood.networks.inference.elimination import joint
from bayeswood.networks.node_rows import NodeRows, Scopes
from bayeswood.networks.parameters.expected_counts import expected_counts
from bayeswood.networks.parameters.normal_em import equivalent_rows
from bayeswood.networks.structure.search import GraphOptions, GraphSearch, Structure
from bayeswood.schema.columns import Schema
from bayeswood.schema.table import Table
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
    em: bool = option(
        True, "Learn from rows with missing cells by EM. Otherwise, count only what is known."
    )


@dataclass(frozen=True)
class LearnOptions(FitOptions, GraphOptions):
    """The options of `learn`."""


def learnt(fitter: "Fitter", options: LearnOptions, target: str | None) -> Stored:
    """The structure from the rows in memory, and the tables from all of them."""
    rows, search = fitter.rows, GraphSearch(fitter.schema, options, target)
    if options.gaussian:
        found = search.of_covariance(fitter.covariance, rows.source.seed)
    else:
        if rows.source.is_sampled:
            rows.source.warn_of_sample()
        found = search.of_rows(rows.coded, rows.source.seed, options.em)
    stored = replace(fitter.fit(found.families), tiers=search.constraints.named_tiers)
    return _with_directions(stored, found)


class Fitter:
    """Fits the parameters of any graph over the nodes of `schema` to the rows."""

    def __init__(
        self, rows: NodeRows, schema: Schema, options: FitOptions, expert: Discrete | None
    ) -> None:
        self.rows, self.schema, self._options, self._expert = rows, schema, options, expert
        self._n_missing = int(rows.n_missing.sum()) if options.em else 0
        if self._n_missing:
            cells = rows.source.n_rows * len(schema.columns)
            note(
                "Missing: {n_missing:,} of the {cells:,} cells. EM uses every row, and assumes "
                "that why a cell is missing depends only on the cells that are known. To count "
                "only what is known, use {em}.",
                n_missing=self._n_missing,
                cells=cells,
                em=Remedy("em", False),
            )

    @cached_property
    def numbers(self) -> Table:
        """The rows that a Gaussian network learns from."""
        return self.rows.numbers() if self._n_missing else self.rows.complete_numbers()

    @cached_property
    def covariance(self) -> Covariance:
        return self.covariance_of(self.numbers)

    def covariance_of(self, numbers: Table) -> Covariance:
        return Covariance(equivalent_rows(numbers) if self._n_missing else numbers)

    def fit(self, families: list[Names], guess: Discrete | None = None) -> Stored:
        """Where the rows give EM no start, it takes the tables of `guess`, which has this graph."""
        if not self.schema.columns[0].is_coded:
            lines = replace(self.covariance.fit(families), schema=self.schema)
            return Stored(lines, n_missing=self._n_missing)
        prior, max_cells = cache(self._prior), self._options.max_cells

        def expected(scopes: Scopes) -> list[Floats]:
            priors = [prior(f, math.prod(self.schema[name].size for name in f)) for f in families]
            guesses = None if guess is None else [np.exp(f.log_table) for f in guess.factors]
            return expected_counts(self.rows, scopes, priors, guesses, max_cells)

        counts = expected if self._n_missing else self.rows.counts
        tables = fit_discrete(self.schema, families, counts, prior, max_cells)
        digests = self.rows.source.digests(self.schema)
        return Stored(tables, n_missing=self._n_missing, digests=digests)

    def _prior(self, family: Names, cells: int) -> Floats | float:
        options = self._options
        if self._expert is not None:
            return options.equivalent_sample_size * joint(self._expert, family, {}, MOST_CELLS)
        if options.parameters == "dirichlet":
            return options.equivalent_sample_size / cells
        return options.alpha if options.parameters == "laplace" else 0.0


def _with_directions(stored: Stored, found: Structure) -> Stored:
    names, places = stored.network.names, stored.network.places
    if found.pattern is None:
        return replace(stored, reversible=tuple((names[a], names[b]) for a, b in found.reversible))

    def among(edges: Sequence[tuple[int, int]]) -> tuple[tuple[str, str], ...]:
        ends = set(map(frozenset, edges))
        return tuple((a, b) for a, b in stored.arcs if frozenset((places[a], places[b])) in ends)

    return replace(stored, undirected=among(found.pattern.edges), conflicts=among(found.conflicts))
