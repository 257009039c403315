"""`bayeswood network effect`."""

from typing import Any

import click

from bayeswood.api.job import SHARED_OPTIONS
from bayeswood.api.networks.effect import effect as effect_of
from bayeswood.base.phrases import Message
from bayeswood.cli import flags
from bayeswood.cli.language import UsageError
from bayeswood.cli.results import Deliver, result_flags
from bayeswood.networks.effects.analysis import EffectOptions


@click.command()
@click.argument("data")
@click.argument("exposure")
@click.argument("outcome")
@click.argument("columns", nargs=-1, metavar="")
@click.option("--graph", metavar="NETWORK", help="Network in which to find what to adjust for.")
@flags.flags_for(EffectOptions)
@result_flags()
@flags.flags_for(*SHARED_OPTIONS)
def effect(
    data: str,
    exposure: str,
    outcome: str,
    columns: tuple[str, ...],
    deliver: Deliver,
    **options: Any,
) -> None:
    """The effect of EXPOSURE on OUTCOME in DATA, crude and adjusted, with intervals.

    Give --graph, or --adjust and one or more columns.

    \b
    Example:
      bayeswood network effect examples/cohort.csv quit death --adjust age illness
    """
    if columns and not options["adjust"]:
        raise UsageError(Message("Put --adjust before the columns to adjust for."))
    options["adjust"] += columns
    deliver(effect_of(data, exposure, outcome, **flags.given(options)))
