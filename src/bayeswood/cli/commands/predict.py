"""`bayeswood predict`."""

from typing import Any

import click

import bayeswood as bw
from bayeswood.api.answers import SCORING_OPTIONS
from bayeswood.api.predictions import PredictOptions, write_predictions
from bayeswood.cli import flags
from bayeswood.formats.writers import TABLE_FILE, table_writer
from bayeswood.models.card import ScaleOptions


@click.command()
@click.argument("model")
@click.argument("data")
@flags.output(TABLE_FILE)
@flags.strict
@flags.as_json
@flags.flags_for(PredictOptions, ScaleOptions, *SCORING_OPTIONS)
def predict(
    model: str, data: str, output: str | None, strict: bool, as_json: bool, **options: Any
) -> None:
    """Give each row of DATA a label and the probability of each class, as CSV.

    The flags of the scale apply to the score. A card's defaults are those that it was fitted with.

    \b
    Example:
      bayeswood predict wine.json examples/wine.csv -o scored.csv
    """
    if as_json and output is not None:
        raise click.UsageError("--json prints to standard output, so leave out --output.")
    fitted, given = bw.load(model), flags.given(options)
    if as_json:
        flags.print_result(fitted.predict_table(data, strict=strict, **given).to_pylist(), as_json)
        return
    with table_writer(output) as write:
        write_predictions(fitted._fitted, data, strict, given, write)
