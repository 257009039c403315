"""`bayeswood network show`."""

from typing import Any

import click

from bayeswood.api.job import SHARED_OPTIONS
from bayeswood.api.networks import fit as networks
from bayeswood.api.networks.network import Network, content_of
from bayeswood.base.phrases import Message
from bayeswood.base.shared_options import CellLimit
from bayeswood.cli import flags
from bayeswood.cli.commands.network.output import output_flag
from bayeswood.cli.language import UsageError
from bayeswood.cli.results import write_report
from bayeswood.datasets.inputs import source_name
from bayeswood.documents.blocks import Document
from bayeswood.documents.shown import document_of
from bayeswood.networks.structure.constraints import place_of
from bayeswood.report.network import tables as network_text
from bayeswood.stats.scores import Score


@click.command()
@click.argument("file", metavar="NETWORK")
@click.argument("nodes", nargs=-1)
@click.option("--tables", is_flag=True, help="Print every node's table.")
@click.option("--data", metavar="DATA", help="Also print the graph's score on this table.")
@output_flag
@flags.report_flag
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
        raise UsageError(
            Message("--{flag} is for scoring the graph on a table. Add --data DATA.", flag=flag)
        )
    net = networks.read(file, **flags.given({"max_cells": max_cells}))
    asked = net.nodes if tables else nodes
    printed = {
        name: network_text.node_table(content_of(net), place_of(name, content_of(net).places))
        for name in asked
    }
    result, blocks = (
        net.to_dict(),
        [*([] if nodes else list(document_of(net).blocks)), *printed.values()],
    )
    if printed and as_json:
        result["tables"] = {name: _table_lines(net, name) for name in printed}
    if data is not None:
        score = for_data.get("score", Score.score)
        result["score"] = {score: net.score(data, **for_data)}
        blocks.append(
            Message(
                "{score} on {source}: {value:,.2f}",
                score=score,
                source=source_name(data),
                value=result["score"][score],
            )
        )
    if output is not None:
        net.save(output)
        blocks.append(Message("Saved to {path}.", path=output))
    write_report(net, report)
    flags.print_result(result if as_json else Document(blocks), as_json)


def _table_lines(net: Network, node: str) -> Any:
    """A node's table for JSON, whose keys cannot be tuples."""
    table, parents = net.table(node), net.parents(node)
    if not net.states[node]:
        return table
    return [
        {"given": dict(zip(parents, key, strict=True)), "probabilities": line}
        for key, line in (table if parents else {(): table}).items()
    ]
