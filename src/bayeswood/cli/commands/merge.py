"""`bayeswood merge`."""

import click

import bayeswood as bw
from bayeswood.cli import flags


@click.command()
@click.argument("models", nargs=-1, required=True, metavar="MODEL MODEL...")
@click.option(
    "--output", "-o", required=True, metavar="MODEL.json", help="Where to save the result."
)
@flags.as_json
def merge(models: tuple[str, ...], output: str, as_json: bool) -> None:
    """Pool models that were fitted on different rows with the same cuts and structure.

    `bayeswood fit --like` gives each site those.

    \b
    Example:
      bayeswood merge lima.json cusco.json -o pooled.json
    """
    flags.save_model(bw.merge(*models), output, as_json)
