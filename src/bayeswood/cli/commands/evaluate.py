"""`bayeswood evaluate`."""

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
@flags.method
@flags.settings
@result_flags()
@flags.flags_for(*EVALUATION_OPTIONS, *CLINICAL_OPTIONS, *SHARED_OPTIONS, but=("score_columns",))
def evaluate(
    data: str,
    target: str,
    method: str,
    settings: tuple[str, ...],
    deliver: Deliver,
    **options: Any,
) -> None:
    """Test a method on held-out rows of DATA; by default, on Weka's 10 folds.

    \b
    Example:
      bayeswood evaluate examples/iris.csv --target class --method c45
    """
    deliver(bw.evaluate(data, target, method, **flags.given(options, settings)))
