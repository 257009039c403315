"""`bayeswood evaluate`."""

from typing import Any

import click

import bayeswood as bw
from bayeswood.api.job import SHARED_OPTIONS
from bayeswood.cli import flags


@click.command()
@click.argument("data")
@flags.target
@flags.method
@flags.settings
@click.option("--folds", default=10, show_default=True, help="Number of folds.")
@flags.as_json
@flags.flags_for(*SHARED_OPTIONS)
def evaluate(
    data: str,
    target: str,
    method: str,
    settings: tuple[str, ...],
    folds: int,
    as_json: bool,
    **options: Any,
) -> None:
    """Cross-validate a method on DATA, with the folds that Weka uses.

    \b
    Example:
      bayeswood evaluate examples/iris.csv --target class --method c45
    """
    result = bw.evaluate(data, target, method, folds=folds, **flags.given(options, settings))
    flags.print_result(result, as_json)
