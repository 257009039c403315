"""The ways to get a `Network`: `learn`, `fit`, `build` and `read`."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Unpack

from msgspec.structs import replace

from bayeswood.api.file_kinds import what_file_holds
from bayeswood.api.job import JobOptions, job_of
from bayeswood.api.keywords import LearnKeywords, LimitKeywords, TablesKeywords
from bayeswood.api.networks.network import Network, content_of, node_rows
from bayeswood.base.files import PathLike
from bayeswood.base.messages import BayeswoodError
from bayeswood.base.options import parse
from bayeswood.base.shared_options import CellLimit
from bayeswood.base.work import using_threads
from bayeswood.networks import files
from bayeswood.networks.arc_tables import arcs_in, is_table
from bayeswood.networks.declaration import by_hand
from bayeswood.networks.discrete import Discrete
from bayeswood.networks.files.native import Stored
from bayeswood.networks.gaussian import Gaussian
from bayeswood.networks.learner import FitOptions, Fitter, LearnOptions, learnt
from bayeswood.networks.node_rows import NodeRows, new_rows
from bayeswood.networks.structure.constraints import families_from
from bayeswood.schema.columns import Schema
from bayeswood.stats.counts import MOST_CELLS


def learn(
    data: Any,
    *,
    target: str | None = None,
    expert: Network | PathLike | None = None,
    strict: bool = False,
    **options: Unpack[LearnKeywords],
) -> Network:
    """Learn a network's arcs and tables from `data`, a path or a table. Every column is a node.

    `options` are column roles, reading options, run options and those of
    `bayeswood network learn --help`, such as `search`, `score`, `required` and `forbidden`.
    `target` names the class for a naive Bayes `start` or a supervised `binning`. The tables of an
    `expert` network become a Dirichlet prior, and its nodes and states are the ones used.
    """
    with learning(data, target, expert, strict, options) as (fitter, chosen, _):
        return Network(learnt(fitter, chosen, target))


@contextmanager
def learning(
    data: Any,
    target: str | None,
    expert: Any,
    strict: bool,
    given: Mapping[str, Any],
    marks_ids: bool = False,
) -> Iterator[tuple[Fitter, LearnOptions, int | None]]:
    """The rows and options of `learn`, and the threads to which the block is limited."""
    options = dict(given)
    start = options.get("start", "empty")
    if not (isinstance(start, str) and start in ("empty", "naive-bayes")):
        start = _opened(start)
        is_listed = isinstance(start, Network | str)
        options["start"] = getattr(start, "arcs", [start]) if is_listed else start
    for name in ("required", "forbidden"):
        if is_table(options.get(name)):
            options[name] = arcs_in(options[name])
    job, (chosen,) = job_of(options, LearnOptions)
    prior = _expert(expert, options, chosen)
    with using_threads(job.run.threads):
        rows = _rows(
            job, data, None if chosen.gaussian else target, prior, chosen, strict, marks_ids
        )
        schema = prior.schema if prior else Schema(rows.schema.columns)
        yield Fitter(rows, schema, chosen, prior), chosen, job.run.threads


def fit(
    data: Any,
    structure: Any,
    *,
    expert: Network | PathLike | None = None,
    strict: bool = False,
    **options: Unpack[TablesKeywords],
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
            "A network keeps its own nodes, so {unused} has no effect. Leave it out, or give the "
            "network's arcs as the structure.",
            unused=unused[0],
        )
    nodes = prior or known
    with using_threads(job.run.threads):
        rows = _rows(job, data, None, nodes, chosen, strict)
        schema = (nodes or rows).schema
        families = families_from(structure.arcs if known else structure, schema.names)
        guess = known if isinstance(known, Discrete) and not prior else None
        stored = Fitter(rows, schema, chosen, prior).fit(families, guess)
    # New tables do not settle a direction that the search left open.
    unsettled = structure._stored.of_unknown_direction if known else ()
    tiers = structure._stored.tiers if known else ()
    return Network(replace(stored, reversible=unsettled, tiers=tiers))


def build(
    states: Mapping[str, Sequence[Any]],
    arcs: Any,
    tables: Mapping[str, Any],
    **options: Unpack[LimitKeywords],
) -> Network:
    """A network written by hand.

    `states` is `{node: [state, ...]}`. A node's table is `{parents' states: probabilities}`, with
    the parents in the order of `arcs`, or just the probabilities if it has none. Probabilities
    are a list in the order of the states, or `{state: probability}`.
    """
    (limit,) = parse(options, CellLimit)
    return Network(Stored(by_hand(states, arcs, tables, limit.max_cells)))


def read(
    path: PathLike, *, encoding: str | None = None, **options: Unpack[LimitKeywords]
) -> Network:
    """Open a `.bif`, `.bifxml`, `.xdsl`, `.net` or `.json` network. It also takes `max_cells`."""
    (limit,) = parse(options, CellLimit)
    if not isinstance(path, str | os.PathLike):
        raise BayeswoodError(
            "Give the path of a network file, not a {name}.", name=type(path).__name__
        )
    return Network(files.read(path, encoding, limit.max_cells))


def network_in(given: Any) -> Network | None:
    """The network, if `given` is one or the file of one."""
    if not isinstance(given, str | os.PathLike) or not Path(given).is_file():
        return given if isinstance(given, Network) else None
    return read(given) if what_file_holds(given) == "network" else None


def _opened(given: Any) -> Any:
    """The network, if `given` is the name of a file and not an arc."""
    is_path = isinstance(given, os.PathLike) or (isinstance(given, str) and "->" not in given)
    return read(given, max_cells=MOST_CELLS) if is_path else given


def _expert(expert: Any, given: Mapping[str, Any], options: FitOptions) -> Discrete | None:
    """The expert's network. Options that would be silently without effect are refused here."""
    parameters = given.get("parameters", "laplace" if expert is None else "dirichlet")
    if "alpha" in given and parameters != "laplace":
        raise BayeswoodError(
            "alpha is for laplace parameters, not {parameters}. Leave it out.",
            parameters=parameters,
        )
    if expert is None:
        return None
    opened = _opened(expert)
    network = content_of(opened) if isinstance(opened, Network) else None
    if not isinstance(network, Discrete) or options.gaussian or parameters != "dirichlet":
        raise BayeswoodError(
            "An expert is a network with states, or its file, and gives dirichlet parameters. "
            "Leave out expert, or else gaussian and parameters."
        )
    return network


def _rows(
    job: JobOptions,
    data: Any,
    target: str | None,
    nodes: Discrete | Gaussian | None,
    options: FitOptions,
    strict: bool,
    marks_ids: bool = False,
) -> NodeRows:
    if nodes is not None:
        return node_rows(job, data, nodes.schema, strict, marks_ids)
    if options.gaussian and options.special:
        raise BayeswoodError(
            "Special codes need bins, and a Gaussian network has none. Leave out special or "
            "gaussian, or declare the codes missing."
        )
    source = job.source(data, target, is_evaluated=marks_ids)
    return new_rows(source, None if options.gaussian else options)
