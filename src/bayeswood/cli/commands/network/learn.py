"""`bayeswood network learn` and `fit`."""

from typing import Any

import click

from bayeswood.api.job import SHARED_OPTIONS
from bayeswood.api.networks import fit as networks
from bayeswood.cli import flags
from bayeswood.cli.commands.network.output import output_flag, save_and_print
from bayeswood.networks.learner import FitOptions, LearnOptions

target_flag = click.option(
    "--target", "-t", metavar="COLUMN", help="The class, if start or binning needs one."
)
expert_flag = click.option(
    "--expert", metavar="NETWORK", help="A network whose tables are the Dirichlet prior."
)


@click.command()
@click.argument("data")
@output_flag
@flags.report_flag
@target_flag
@expert_flag
@flags.flags_for(LearnOptions)
@flags.settings
@flags.strict
@flags.as_json
@flags.flags_for(*SHARED_OPTIONS)
def learn(
    data: str,
    output: str | None,
    report: str | None,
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
    net = networks.learn(data, target=target, **flags.given(options, settings))
    save_and_print(net, output, as_json, report)


@click.command()
@click.argument("structure")
@click.argument("data")
@output_flag
@flags.report_flag
@expert_flag
@flags.flags_for(FitOptions)
@flags.settings
@flags.strict
@flags.as_json
@flags.flags_for(*SHARED_OPTIONS)
def fit(
    structure: str,
    data: str,
    output: str | None,
    report: str | None,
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
    net = networks.fit(data, given, **flags.given(options, settings))
    save_and_print(net, output, as_json, report)
