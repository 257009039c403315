"""`bayeswood network show`."""

from typing import Any

import click

from bayeswood.api import network_fit as networks
from bayeswood.api.job import SHARED_OPTIONS
from bayeswood.api.network import Network
from bayeswood.base.display import as_text
from bayeswood.base.shared_options import CellLimit
from bayeswood.cli import flags
from bayeswood.cli.commands.network.output import output_flag
from bayeswood.cli.results import write_report
from bayeswood.datasets.inputs import source_name
from bayeswood.networks import text as network_text
from bayeswood.stats.scores import Score


@click.command()
@click.argument("file", metavar="NETWORK")
@click.argument("nodes", nargs=-1)
@click.option("--tables", is_flag=True, help="Print every node's table.")
@click.option("--data", metavar="DATA", help="Also print the graph's score on this table.")
@output_flag
@flags.report_flags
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
    report: str | None,
    lang: str,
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
        blocks.append(f"{score} on {source_name(data)}: {result['score'][score]:,.2f}")
    if output is not None:
        net.save(output)
        blocks.append(f"Saved to {output}.")
    write_report(net, report, lang)
    flags.print_result(result if as_json else as_text(blocks), as_json)


def _table_lines(net: Network, node: str) -> Any:
    """A node's table for JSON, whose keys cannot be tuples."""
    table, parents = net.table(node), net.parents(node)
    if not net.states[node]:
        return table
    return [
        {"given": dict(zip(parents, key, strict=True)), "probabilities": line}
        for key, line in (table if parents else {(): table}).items()
    ]
