"""`bayeswood evaluate`."""

from typing import Any

import click

import bayeswood as bw
from bayeswood.api.evaluation import EVALUATION_OPTIONS
from bayeswood.api.job import SHARED_OPTIONS
from bayeswood.cli import flags
from bayeswood.cli.flags import report_flags


@click.command()
@click.argument("data")
@flags.target
@flags.method
@flags.settings
@flags.table_output
@report_flags
@flags.figure_flags
@flags.as_json
@flags.flags_for(*EVALUATION_OPTIONS, *SHARED_OPTIONS)
def evaluate(
    data: str,
    target: str,
    method: str,
    settings: tuple[str, ...],
    output: str | None,
    report: str | None,
    lang: str,
    figures: str | None,
    figure_format: str,
    as_json: bool,
    **options: Any,
) -> None:
    """Test a method on held-out rows of DATA; by default, on Weka's 10 folds.

    \b
    Example:
      bayeswood evaluate examples/iris.csv --target class --method c45
    """
    result = bw.evaluate(data, target, method, **flags.given(options, settings))
    flags.print_result(result, as_json)
    if output is not None:
        result.save(output)
    if report is not None:
        result.report(report, lang=lang)
    flags.save_figures(result, figures, figure_format, lang)
