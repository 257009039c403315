"""`bayeswood describe`."""

from typing import Any

import click

from bayeswood.api.job import SHARED_OPTIONS
from bayeswood.api.results import description as describing
from bayeswood.cli import flags


@click.command()
@click.argument("data")
@click.option("--target", "-t", metavar="COLUMN", help="Column to predict.")
@flags.as_json
@flags.flags_for(*SHARED_OPTIONS)
def describe(data: str, target: str | None, as_json: bool, **options: Any) -> None:
    """Show how DATA is read, what each column holds, and what looks wrong.

    \b
    Example:
      bayeswood describe examples/hogares.sav --target pobreza
    """
    flags.print_result(describing.describe(data, target, **flags.given(options)), as_json)
