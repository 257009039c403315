"""`bayeswood show`."""

import click

import bayeswood as bw
from bayeswood.cli import flags


@click.command()
@click.argument("model")
@flags.as_json
def show(model: str, as_json: bool) -> None:
    """Print a saved MODEL: its tables, or its tree.

    \b
    Example:
      bayeswood show wine.json
    """
    flags.print_result(bw.load(model), as_json)
