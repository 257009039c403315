"""`bayeswood compare`."""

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
@flags.methods
@flags.settings
@flags.table_output
@report_flags
@flags.figure_flags
@flags.as_json
@flags.flags_for(*EVALUATION_OPTIONS, *SHARED_OPTIONS)
def compare(
    data: str,
    target: str,
    methods: tuple[str, ...],
    settings: tuple[str, ...],
    output: str | None,
    report: str | None,
    lang: str,
    figures: str | None,
    figure_format: str,
    as_json: bool,
    **options: Any,
) -> None:
    """Test several methods on the same folds of DATA, and say which differences are noise.

    \b
    Example:
      bayeswood compare examples/wine.csv --target class
    """
    result = bw.compare(data, target, methods, **flags.given(options, settings))
    flags.print_result(result, as_json)
    if output is not None:
        result.save(output)
    if report is not None:
        result.report(report, lang=lang)
    flags.save_figures(result, figures, figure_format, lang)
