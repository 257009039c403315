"""`bayeswood recalibrate`."""

from typing import Any

import click

import bayeswood as bw
from bayeswood.api.job import SHARED_OPTIONS
from bayeswood.base.options import from_text
from bayeswood.cli import flags
from bayeswood.models.saving.file import MODEL_FILE


@click.command()
@click.argument("model")
@click.argument("data", required=False)
@click.option(
    "--rate",
    metavar="SHARE",
    help='The population\'s share of the bad class, such as 0.04; or by class, {"late": 0.1}.',
)
@click.option("--rescale", is_flag=True, help="With DATA, refit the scale too.")
@flags.output(MODEL_FILE, "Where to save the result.", "MODEL.json", required=True)
@flags.as_json
@flags.flags_for(*SHARED_OPTIONS)
def recalibrate(
    model: str,
    data: str | None,
    rate: str | None,
    rescale: bool,
    output: str,
    as_json: bool,
    **options: Any,
) -> None:
    """Move a MODEL to a population's rate, or to that of the later rows in DATA. Its lines stay.

    \b
    Example:
      bayeswood recalibrate balanced.json --rate 0.04 -o card.json
    """
    share = None if rate is None else from_text(rate)
    moved = bw.load(model).recalibrate(data, rate=share, rescale=rescale, **flags.given(options))
    flags.save_model(moved, output, as_json)
