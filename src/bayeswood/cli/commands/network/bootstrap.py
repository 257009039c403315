"""`bayeswood network bootstrap`."""

from typing import Any

import click

from bayeswood.api import network_bootstrap
from bayeswood.api.job import SHARED_OPTIONS
from bayeswood.api.tables import TABLES_FILE
from bayeswood.base.display import as_text
from bayeswood.cli import flags
from bayeswood.cli.commands.network.learn import expert_flag, target_flag
from bayeswood.cli.outputs import Output
from bayeswood.cli.results import save_tables, write_report
from bayeswood.networks.bootstrap import BootstrapOptions
from bayeswood.networks.files import NETWORK_FILE
from bayeswood.networks.learner import LearnOptions


@click.command()
@click.argument("data")
@flags.flags_for(BootstrapOptions)
@flags.output(NETWORK_FILE, "Save the averaged network. Only .json keeps its strengths.")
@click.option(
    "--arcs",
    type=Output(TABLES_FILE),
    metavar="TABLE",
    help="Write every arc's strength and direction, as .csv, .xlsx, .md or .tex.",
)
@flags.report_flags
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
    lang: str,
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
    found = network_bootstrap.bootstrap(data, target=target, **flags.given(options, settings))
    result, blocks = found.to_dict(), found._blocks()
    save_tables(found, arcs)
    if output or report or as_json:
        net = found.average()
        result["network"] = net.to_dict()
        if output is not None:
            net.save(output)
            blocks.append(f"Saved the averaged network to {output}.")
        write_report(net, report, lang)
    flags.print_result(result if as_json else as_text(blocks), as_json)
