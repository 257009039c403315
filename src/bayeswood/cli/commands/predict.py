"""`bayeswood predict`."""

import sys
from typing import Any

import click

import bayeswood as bw
from bayeswood.api.predictions import PredictOptions, prediction_table
from bayeswood.cli import flags
from bayeswood.data.readers import ReadOptions
from bayeswood.data.writers import write_csv, write_table


@click.command()
@click.argument("model")
@click.argument("data")
@click.option("--output", "-o", metavar="FILE", help="Write here instead of to standard output.")
@flags.strict
@flags.as_json
@flags.flags_for(PredictOptions, ReadOptions)
def predict(
    model: str, data: str, output: str | None, strict: bool, as_json: bool, **options: Any
) -> None:
    """Give each row of DATA a label and the probability of each class, as CSV.

    \b
    Example:
      bayeswood predict wine.json examples/wine.csv -o scored.csv
    """
    if as_json and output is not None:
        raise click.UsageError("--json prints to standard output, so leave out --output.")
    table = prediction_table(bw.load(model), data, strict, flags.given(options))
    if as_json:
        flags.print_result(table.to_pylist(), as_json)
    elif output is None:
        write_csv(table, sys.stdout.buffer)
    else:
        write_table(table, output)
