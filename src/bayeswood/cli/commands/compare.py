"""`bayeswood compare`."""

from typing import Any

import click

import bayeswood as bw
from bayeswood.api.job import SHARED_OPTIONS
from bayeswood.cli import flags
from bayeswood.methods import COMPARED


@click.command()
@click.argument("data")
@flags.target
@click.option(
    "--method",
    "-m",
    "methods",
    multiple=True,
    default=COMPARED,
    show_default=True,
    help="A method to compare. May be repeated.",
)
@flags.settings
@click.option("--folds", default=10, show_default=True, help="Number of folds.")
@flags.as_json
@flags.flags_for(*SHARED_OPTIONS)
def compare(
    data: str,
    target: str,
    methods: tuple[str, ...],
    settings: tuple[str, ...],
    folds: int,
    as_json: bool,
    **options: Any,
) -> None:
    """Cross-validate several methods on the same folds of DATA.

    \b
    Example:
      bayeswood compare examples/wine.csv --target class
    """
    result = bw.compare(data, target, methods, folds=folds, **flags.given(options, settings))
    flags.print_result(result, as_json)
