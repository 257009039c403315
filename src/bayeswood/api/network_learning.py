"""The ways to get a `Network`: `learn`, `fit`, `build` and `read`."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import msgspec
from msgspec.structs import replace

from bayeswood.api.job import Job, job_of
from bayeswood.api.network import Network
from bayeswood.api.network_rows import complete_rows, new_rows, rows_under
from bayeswood.base.arrays import Floats
from bayeswood.base.files import PathLike
from bayeswood.base.limits import CellLimit
from bayeswood.base.messages import BayeswoodError
from bayeswood.base.options import Names, NonNegative, declared, option, parse
from bayeswood.base.work import using_threads
from bayeswood.bayes.parameters import SmoothingOptions
from bayeswood.data.schema import Schema
from bayeswood.data.table import Table
from bayeswood.graphs import files
from bayeswood.graphs.constraints import families_from
from bayeswood.graphs.declared import by_hand
from bayeswood.graphs.discrete import Discrete, fit_discrete
from bayeswood.graphs.elimination import joint
from bayeswood.graphs.files.native import Stored
from bayeswood.graphs.gaussian import Gaussian, Spread
from bayeswood.graphs.learning import SearchOptions, Structure, learn_discrete, learn_gaussian
from bayeswood.graphs.rows import CodedRows, distinct_rows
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
    alpha: NonNegative = option(1.0, declared(SmoothingOptions)["alpha"].help)


@dataclass(frozen=True)
class LearnOptions(FitOptions, SearchOptions):
    """The options of `learn`."""


def learn(
    data: Any,
    *,
    target: str | None = None,
    expert: Network | PathLike | None = None,
    strict: bool = False,
    **options: Any,
) -> Network:
    """Learn a network's arcs and tables from `data`, a path or a table. Every column is a node.

    `options` are column roles, reading options, run options and those of
    `bayeswood network learn --help`, such as `search`, `score`, `required` and `forbidden`.
    `target` names the class for a naive Bayes `start` or a supervised `binning`. The tables of an
    `expert` network become a Dirichlet prior, and its nodes and states are the ones used.
    """
    start = options.get("start", "empty")
    if not (isinstance(start, str) and start in ("empty", "naive-bayes")):
        start = _opened(start)
        is_listed = isinstance(start, Network | str)
        options["start"] = getattr(start, "arcs", [start]) if is_listed else start
    job, (chosen,) = job_of(options, LearnOptions)
    prior = _expert(expert, options, chosen)
    with using_threads(job.run.threads):
        table = _table(job, data, None if chosen.gaussian else target, prior, chosen, strict)
        schema = prior.schema if prior else Schema(table.schema.columns)
        if chosen.gaussian:
            spread = Spread(complete_rows(table))
            found = learn_gaussian(spread, chosen, job.run.seed, target)
            return _network(spread.fit(found.families), found)
        rows = distinct_rows(table)
        found = learn_discrete(schema, rows, chosen, job.run.seed, target)
        return _network(_tables(schema, found.families, rows, chosen, prior), found)


def fit(
    data: Any,
    structure: Any,
    *,
    expert: Network | PathLike | None = None,
    strict: bool = False,
    **options: Any,
) -> Network:
    """Learn only the tables. `structure` is a list of arcs, a `Network`, or a network's file.

    Given arcs, every column is a node. Given a network, its nodes, states and cuts are kept.
    """
    job, (chosen,) = job_of(options, FitOptions)
    structure = _opened(structure)
    prior = _expert(expert, options, chosen)
    known = structure._network if isinstance(structure, Network) else None
    if known and prior and {*known.names} != {*prior.names}:
        raise BayeswoodError("The expert and the structure must have the same nodes.")
    if known and (
        unused := sorted({"gaussian", "binning", "bins", "cuts", "special"} & {*options})
    ):
        raise BayeswoodError(
            f"A network keeps its own nodes, so {unused[0]} has no effect. Leave it out, or give "
            "the network's arcs as the structure."
        )
    nodes = prior or known
    with using_threads(job.run.threads):
        table = _table(job, data, None, nodes, chosen, strict)
        schema = nodes.schema if nodes else table.schema
        families = families_from(structure.arcs if known else structure, tuple(schema.places))
        if not schema.columns[0].is_coded:
            fitted = Spread(complete_rows(table)).fit(families)
            return Network(Stored(replace(fitted, schema=schema)))
        return Network(Stored(_tables(schema, families, distinct_rows(table), chosen, prior)))


def build(
    states: Mapping[str, Sequence[Any]], arcs: Any, tables: Mapping[str, Any], **options: Any
) -> Network:
    """A network written by hand.

    `states` is `{node: [state, ...]}`. A node's table is `{parents' states: probabilities}`, with
    the parents in the order of `arcs`, or just the probabilities if it has none. Probabilities
    are a list in the order of the states, or `{state: probability}`.
    """
    (limit,) = parse(options, CellLimit)
    return Network(Stored(by_hand(states, arcs, tables, limit.max_cells)))


def read(path: PathLike, *, encoding: str | None = None, **options: Any) -> Network:
    """Open a `.bif`, `.bifxml` (or `.xml`) or `.json` network. It also takes `max_cells`."""
    (limit,) = parse(options, CellLimit)
    if not isinstance(path, str | os.PathLike):
        raise BayeswoodError(f"Give the path of a network file, not a {type(path).__name__}.")
    return Network(files.read(path, encoding, limit.max_cells))


def _opened(given: Any) -> Any:
    """The network, if `given` is the name of a file and not an arc."""
    is_path = isinstance(given, os.PathLike) or (isinstance(given, str) and "->" not in given)
    return read(given, max_cells=MOST_CELLS) if is_path else given


def _expert(expert: Any, given: Mapping[str, Any], options: FitOptions) -> Discrete | None:
    """The expert's network. Options that would be silently without effect are refused here."""
    parameters = given.get("parameters", "laplace" if expert is None else "dirichlet")
    if "alpha" in given and parameters != "laplace":
        raise BayeswoodError(f"alpha is for laplace parameters, not {parameters}. Leave it out.")
    if expert is None:
        return None
    network = getattr(_opened(expert), "_network", None)
    if not isinstance(network, Discrete) or options.gaussian or parameters != "dirichlet":
        raise BayeswoodError(
            "An expert is a network with states, or its file, and gives dirichlet parameters. "
            "Leave out expert, or else gaussian and parameters."
        )
    return network


def _table(
    job: Job,
    data: Any,
    target: str | None,
    nodes: Discrete | Gaussian | None,
    options: FitOptions,
    strict: bool,
) -> Table:
    if nodes is not None:
        return rows_under(job, data, nodes.schema, strict)
    if options.gaussian and options.special:
        raise BayeswoodError(
            "Special codes need bins, and a Gaussian network has none. Leave out special or "
            "gaussian, or declare the codes missing."
        )
    return new_rows(job, data, target, None if options.gaussian else options)


def _tables(
    schema: Schema,
    families: list[Names],
    rows: CodedRows,
    options: FitOptions,
    expert: Discrete | None,
) -> Discrete:
    def prior(family: Names, cells: int) -> Floats | float:
        if expert is not None:
            return options.equivalent_sample_size * joint(expert, family, {}, MOST_CELLS)
        if options.parameters == "dirichlet":
            return options.equivalent_sample_size / cells
        return options.alpha if options.parameters == "laplace" else 0.0

    return fit_discrete(schema, families, rows, prior, options.max_cells)


def _network(network: Discrete | Gaussian, found: Structure) -> Network:
    if found.pattern is None:
        return Network(Stored(network))
    stored, places = Stored(network), network.places

    def among(edges: Sequence[tuple[int, int]]) -> tuple[tuple[str, str], ...]:
        ends = set(map(frozenset, edges))
        return tuple((a, b) for a, b in stored.arcs if frozenset((places[a], places[b])) in ends)

    return Network(Stored(network, among(found.pattern.edges), among(found.conflicts)))
