"""`bayeswood network`."""

from collections.abc import Mapping
from typing import Any

import click

from bayeswood.api import network_fit as networks
from bayeswood.api.job import SHARED_OPTIONS
from bayeswood.api.network import Network, from_log
from bayeswood.base.display import Block, as_text
from bayeswood.base.messages import BayeswoodError
from bayeswood.base.shared_options import CellLimit
from bayeswood.base.work import Seed
from bayeswood.cli import flags
from bayeswood.formats.writers import write_table
from bayeswood.networks import text as network_text
from bayeswood.networks.answers import QueryOptions
from bayeswood.networks.files import format_of
from bayeswood.networks.learner import FitOptions, LearnOptions
from bayeswood.stats.scores import Score


def _checked_output(_: click.Context, __: click.Parameter, path: str | None) -> str | None:
    """Refuse a name that gives no format before the work, which may be long."""
    if path is not None:
        format_of(path)
    return path


_output = click.option(
    "--output",
    "-o",
    metavar="FILE",
    callback=_checked_output,
    help="Save the network as .json, .bif, .bifxml or .dot.",
)
_expert = click.option(
    "--expert", metavar="NETWORK", help="A network whose tables are the Dirichlet prior."
)


@click.group()
def network() -> None:
    """Learn a Bayesian network, and ask it questions.

    \b
    Example:
      bayeswood network learn examples/clinic.csv -o clinic.json
    """


@network.command()
@click.argument("data")
@_output
@click.option("--target", "-t", metavar="COLUMN", help="The class, if start or binning needs one.")
@_expert
@flags.flags_for(LearnOptions)
@flags.settings
@flags.strict
@flags.as_json
@flags.flags_for(*SHARED_OPTIONS)
def learn(
    data: str,
    output: str | None,
    target: str | None,
    settings: tuple[str, ...],
    as_json: bool,
    **options: Any,
) -> None:
    """Learn a network's arcs and tables from the table in DATA.

    \b
    Example:
      bayeswood network learn examples/clinic.csv --forbidden '* -> age' -o clinic.json
    """
    _deliver(networks.learn(data, target=target, **flags.given(options, settings)), output, as_json)


@network.command()
@click.argument("structure")
@click.argument("data")
@_output
@_expert
@flags.flags_for(FitOptions)
@flags.settings
@flags.strict
@flags.as_json
@flags.flags_for(*SHARED_OPTIONS)
def fit(
    structure: str,
    data: str,
    output: str | None,
    settings: tuple[str, ...],
    as_json: bool,
    **options: Any,
) -> None:
    """Learn only the tables. STRUCTURE is a network's file, or arcs: 'a -> b -> c; a -> c'.

    \b
    Example:
      bayeswood network fit examples/clinic.bif examples/clinic.csv -o refitted.bif
    """
    given = [arc for arc in structure.split(";") if arc.strip()] if "->" in structure else structure
    _deliver(networks.fit(data, given, **flags.given(options, settings)), output, as_json)


@network.command()
@click.argument("file", metavar="NETWORK")
@click.argument("nodes", nargs=-1)
@click.option(
    "--evidence", "-e", multiple=True, metavar="NODE=VALUE", help="What is known. May be repeated."
)
@click.option("--joint", is_flag=True, help="One distribution over all of NODES together.")
@click.option("--most-probable", is_flag=True, help="The likeliest states of all other nodes.")
@flags.flags_for(QueryOptions)
@flags.as_json
def query(
    file: str,
    nodes: tuple[str, ...],
    evidence: tuple[str, ...],
    joint: bool,
    most_probable: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """The probabilities of NODES, by default all, given the evidence.

    \b
    Example:
      bayeswood network query examples/clinic.bif flu -e fever=high -e cough=yes
    """
    chosen = flags.given(options)
    limit = {key: value for key, value in chosen.items() if key == "max_cells"}
    if most_probable and (nodes or joint or "samples" in chosen):
        raise click.UsageError("--most-probable is exact and covers every node: give it alone.")
    if joint and not nodes:
        raise click.UsageError("--joint needs the nodes to take together. Name them after NETWORK.")
    net = networks.read(file, **limit)
    known, schema = _evidence(evidence, net), net._network.schema
    result: dict[str, Any] = {"evidence": known}
    blocks: list[Block]
    if most_probable:
        result["most_probable"] = net.most_probable(known, **limit)
        blocks = [network_text.most_probable_grid(schema, result["most_probable"])]
    elif joint:
        found = net.query(nodes, known, **chosen)
        result["joint"] = _joint_lines(nodes, found)
        blocks = [network_text.joint_grid(schema, nodes, found)]
    else:
        asked = nodes or [name for name in net.nodes if name not in known]
        posteriors = result["posteriors"] = net.posteriors(known, asked, **chosen)
        blocks = [network_text.posterior_grid(schema[n], each) for n, each in posteriors.items()]
    if known:
        log = result["log_evidence_probability"] = net.log_probability(known, **chosen)
        result["evidence_probability"] = from_log(log)
        word = "Probability" if any(net.states.values()) else "Density"
        blocks.append(f"{word} of the evidence: {result['evidence_probability']:.4g}")
    flags.print_result(result if as_json else as_text(blocks), as_json)


@network.command()
@click.argument("file", metavar="NETWORK")
@click.option(
    "--rows", "-n", default=1000, type=click.IntRange(0), show_default=True, help="Rows to draw."
)
@click.option("--output", "-o", metavar="FILE", help="Write here instead of to standard output.")
@flags.flags_for(Seed, CellLimit)
@flags.as_json
def sample(file: str, rows: int, output: str | None, as_json: bool, **options: Any) -> None:
    """Draw rows from a NETWORK, as CSV.

    \b
    Example:
      bayeswood network sample examples/clinic.bif --rows 500 -o visits.csv
    """
    if as_json and output is not None:
        raise click.UsageError("--json prints to standard output, so leave out --output.")
    seed = flags.given({"seed": options.pop("seed")})
    table = networks.read(file, **flags.given(options)).sample(rows, **seed)
    if as_json:
        flags.print_result(table.to_pylist(), as_json)
    else:
        write_table(table, output)


@network.command()
@click.argument("file", metavar="NETWORK")
@click.argument("nodes", nargs=-1)
@click.option("--tables", is_flag=True, help="Print every node's table.")
@click.option("--data", metavar="DATA", help="Also print the graph's score on this table.")
@_output
@flags.flags_for(CellLimit, Score)
@flags.strict
@flags.as_json
@flags.flags_for(*SHARED_OPTIONS)
def show(
    file: str,
    nodes: tuple[str, ...],
    tables: bool,
    data: str | None,
    output: str | None,
    max_cells: str | None,
    strict: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Print a NETWORK, or the tables of some NODES. With --output, convert it.

    \b
    Example:
      bayeswood network show examples/clinic.bif -o clinic.dot
    """
    for_data = flags.given(options | {"strict": strict or None})
    if for_data and data is None:
        flag = next(iter(for_data)).replace("_", "-")
        raise click.UsageError(f"--{flag} is for scoring the graph on a table. Add --data DATA.")
    net = networks.read(file, **flags.given({"max_cells": max_cells}))
    asked = net.nodes if tables else nodes
    grids = {name: network_text.table_grid(net._network, net._place(name)) for name in asked}
    result, blocks = net.to_dict(), [*([] if nodes else net._blocks()), *grids.values()]
    if grids and as_json:
        result["tables"] = {name: _table_lines(net, name) for name in grids}
    if data is not None:
        score = for_data.get("score", Score.score)
        result["score"] = {score: net.score(data, **for_data)}
        blocks.append(f"{score} on {data}: {result['score'][score]:,.2f}")
    if output is not None:
        net.save(output)
        blocks.append(f"Saved to {output}.")
    flags.print_result(result if as_json else as_text(blocks), as_json)


def _deliver(net: Network, output: str | None, as_json: bool) -> None:
    if output is not None:
        net.save(output)
    saved = [] if output is None else [f"Saved to {output}."]
    flags.print_result(net if as_json else as_text([*net._blocks(), *saved]), as_json)


def _evidence(texts: tuple[str, ...], net: Network) -> dict[str, str]:
    """A node's name and its state may each hold an equals sign, as in CO2=>=7.5."""
    known: dict[str, str] = {}
    for text in texts:
        splits = [(text[:at].strip(), text[at + 1 :]) for at, c in enumerate(text) if c == "="]
        if not splits:
            raise BayeswoodError(f"--evidence takes NODE=VALUE, as in -e fever=high, not {text!r}.")
        name, value = next((each for each in splits if each[0] in net.nodes), splits[0])
        value = value if value in net.states.get(name, ()) else value.strip()
        if known.setdefault(name, value) != value:
            raise BayeswoodError(f"The evidence gives {name!r} two values. Keep one.")
    return known


def _joint_lines(nodes: tuple[str, ...], found: Mapping[Any, Any]) -> Any:
    """A joint distribution for JSON, whose keys cannot be tuples."""
    if "mean" in found:
        return found
    return [
        {"states": dict(zip(nodes, key, strict=True)), "probability": p} for key, p in found.items()
    ]


def _table_lines(net: Network, node: str) -> Any:
    """A node's table for JSON, likewise."""
    table, parents = net.table(node), net.parents(node)
    if not net.states[node]:
        return table
    return [
        {"given": dict(zip(parents, key, strict=True)), "probabilities": line}
        for key, line in (table if parents else {(): table}).items()
    ]
