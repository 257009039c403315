"""`bayeswood update`."""

from typing import Any

import click

import bayeswood as bw
from bayeswood.api.job import SHARED_OPTIONS
from bayeswood.cli import flags
from bayeswood.models.saving.file import MODEL_FILE


@click.command()
@click.argument("model")
@click.argument("data")
@flags.output(MODEL_FILE, "Where to save the result.", "MODEL.json", required=True)
@flags.as_json
@flags.flags_for(*SHARED_OPTIONS)
def update(model: str, data: str, output: str, as_json: bool, **options: Any) -> None:
    """Add the rows of DATA to a MODEL that is made of counts. Its cuts and structure stay.

    \b
    Example:
      bayeswood update january.json february.csv -o both.json
    """
    flags.save_model(bw.load(model).update(data, **flags.given(options)), output, as_json)
