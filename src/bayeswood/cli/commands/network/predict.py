"""`bayeswood network predict`."""

from typing import Any

import click

from bayeswood.api.job import SHARED_OPTIONS
from bayeswood.api.networks import fit as networks
from bayeswood.api.networks.network import predictor_of
from bayeswood.base.phrases import Message
from bayeswood.cli import flags
from bayeswood.cli.language import UsageError
from bayeswood.cli.rows import row_flags, row_writer
from bayeswood.networks.inference.answers import SamplingOptions


@click.command()
@click.argument("file", metavar="NETWORK")
@click.argument("data")
@click.argument("node", required=False)
@click.option("--target", "-t", metavar="NODE", help="The node to predict, in place of NODE.")
@row_flags
@flags.flags_for(SamplingOptions)
@flags.strict
@flags.as_json
@flags.flags_for(*SHARED_OPTIONS)
def predict(
    file: str,
    data: str,
    node: str | None,
    target: str | None,
    output: str | None,
    strict: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Give each row of DATA the likeliest state of NODE and each state's probability, as CSV.

    \b
    Example:
      bayeswood network predict examples/clinic.bif examples/clinic.csv flu -o scored.csv
    """
    if (name := node or target) is None or (node and target):
        raise UsageError(Message("Name one node to predict, after DATA or as --target NODE."))
    given = flags.given(options)
    writer = row_writer(output, as_json, given)
    net = networks.read(file, **flags.given({"max_cells": options["max_cells"]}))
    with writer as write:
        predictor_of(net, name).write(data, strict, given, write)
