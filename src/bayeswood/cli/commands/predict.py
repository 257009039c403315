"""`bayeswood predict`."""

from typing import Any

import click

import bayeswood as bw
from bayeswood.api.models.answers import SCORING_OPTIONS
from bayeswood.api.models.fit import fitted_of
from bayeswood.api.models.predictions import PredictOptions, write_predictions
from bayeswood.cards.model.scale import ScaleOptions
from bayeswood.cli import flags
from bayeswood.cli.rows import row_flags, row_writer
from bayeswood.explain.reason_codes import CodeOptions


@click.command()
@click.argument("model")
@click.argument("data")
@row_flags
@flags.strict
@flags.as_json
@flags.flags_for(PredictOptions, CodeOptions, ScaleOptions, *SCORING_OPTIONS)
def predict(
    model: str, data: str, output: str | None, strict: bool, as_json: bool, **options: Any
) -> None:
    """Give each row of DATA a label and the probability of each class, as CSV.

    The flags of the scale apply to the score. A card's defaults are those that it was fitted with.

    \b
    Example:
      bayeswood predict wine.json examples/wine.csv -o scored.csv
    """
    given = flags.given(options)
    writer = row_writer(output, as_json, given)
    fitted = fitted_of(bw.load(model))
    with writer as write:
        write_predictions(fitted, data, strict, given, write)
