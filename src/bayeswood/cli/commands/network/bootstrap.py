"""`bayeswood network bootstrap`."""

from typing import Any

import click

from bayeswood.api.job import SHARED_OPTIONS
from bayeswood.api.networks.bootstrap import bootstrap as resampled
from bayeswood.api.tables import tables_kind
from bayeswood.base.phrases import Message
from bayeswood.cli import flags
from bayeswood.cli.commands.network.learn import expert_flag, target_flag
from bayeswood.cli.outputs import Output
from bayeswood.cli.results import save_tables, write_report
from bayeswood.documents.blocks import Document
from bayeswood.documents.shown import document_of
from bayeswood.networks.files import NETWORK_FILE
from bayeswood.networks.learner import LearnOptions
from bayeswood.networks.structure.bootstrap import BootstrapOptions


@click.command()
@click.argument("data")
@flags.flags_for(BootstrapOptions)
@flags.output(NETWORK_FILE, "Save the averaged network. Only .json keeps its strengths.")
@click.option(
    "--arcs",
    type=Output(lambda given: tables_kind(given["arcs"])),
    metavar="TABLE",
    help="Write every arc's strength and direction, as .csv, .xlsx, .docx, .md or .tex.",
)
@flags.report_flag
@target_flag
@expert_flag
@flags.flags_for(LearnOptions)
@flags.settings
@flags.strict
@flags.as_json
@flags.flags_for(*SHARED_OPTIONS)
def bootstrap(
    data: str,
    output: str | None,
    arcs: str | None,
    report: str | None,
    target: str | None,
    settings: tuple[str, ...],
    as_json: bool,
    **options: Any,
) -> None:
    """How sure DATA is of each arc, and the network of the strong ones.

    \b
    Example:
      bayeswood network bootstrap examples/clinic.csv --repeats 20 -o averaged.json
    """
    found = resampled(data, target=target, **flags.given(options, settings))
    result, blocks = found.to_dict(), list(document_of(found).blocks)
    save_tables(found, arcs)
    if output or report or as_json:
        net = found.average()
        result["network"] = net.to_dict()
        if output is not None:
            net.save(output)
            blocks.append(Message("Saved the averaged network to {path}.", path=output))
        write_report(net, report)
    flags.print_result(result if as_json else Document(blocks), as_json)
