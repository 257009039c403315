"""`bayeswood compare`."""

from typing import Any

import click

import bayeswood as bw
from bayeswood.api.job import SHARED_OPTIONS
from bayeswood.api.results.experiment import CLINICAL_OPTIONS, EVALUATION_OPTIONS
from bayeswood.cli import flags
from bayeswood.cli.results import Deliver, result_flags


@click.command()
@click.argument("data")
@flags.target
@flags.methods
@flags.settings
@result_flags()
@flags.flags_for(*EVALUATION_OPTIONS, *CLINICAL_OPTIONS, *SHARED_OPTIONS)
def compare(
    data: str,
    target: str,
    methods: tuple[str, ...],
    settings: tuple[str, ...],
    deliver: Deliver,
    **options: Any,
) -> None:
    """Test several methods on the same folds of DATA, and say which differences are noise.

    \b
    Example:
      bayeswood compare examples/wine.csv --target class
    """
    deliver(bw.compare(data, target, methods, **flags.given(options, settings)))
