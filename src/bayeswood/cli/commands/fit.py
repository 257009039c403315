"""`bayeswood fit`."""

from typing import Any

import click

import bayeswood as bw
from bayeswood.api.job import SHARED_OPTIONS
from bayeswood.base.display import as_text
from bayeswood.cli import flags


@click.command()
@click.argument("data")
@flags.target
@flags.method
@flags.settings
@click.option("--output", "-o", metavar="MODEL.json", help="Save the model instead of printing it.")
@flags.as_json
@flags.flags_for(*SHARED_OPTIONS)
def fit(
    data: str,
    target: str,
    method: str,
    settings: tuple[str, ...],
    output: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Learn a model from the table in DATA.

    \b
    Example:
      bayeswood fit examples/wine.csv --target class -o wine.json
    """
    model = bw.fit(data, target, method, **flags.given(options, settings))
    if output is not None:
        model.save(output)
    if as_json or output is None:
        flags.print_result(model, as_json)
    else:
        click.echo(as_text([*model._summary(), f"Saved to {output}."]))
