"""`bayeswood show`."""

from typing import Any

import click

import bayeswood as bw
from bayeswood.cli import flags
from bayeswood.cli.flags import report_flags
from bayeswood.models.card import ScaleOptions


@click.command()
@click.argument("model")
@click.option("--importance", is_flag=True, help="Rank its attributes and interactions.")
@click.option("--rules", is_flag=True, help="Print a tree as one rule per leaf.")
@click.option("--scorecard", is_flag=True, help="Print a card or a two-class model as points.")
@flags.flags_for(ScaleOptions)
@flags.as_json
@report_flags
def show(
    model: str,
    importance: bool,
    rules: bool,
    scorecard: bool,
    as_json: bool,
    report: str | None,
    lang: str,
    **options: Any,
) -> None:
    """Print a saved MODEL: its tables, or its tree.

    The flags of the scale imply --scorecard. A card's defaults are those that it was fitted with.

    \b
    Example:
      bayeswood show wine.json --importance
    """
    scale = flags.given(options)
    if importance + rules + (report is not None) + (scorecard or bool(scale)) > 1:
        raise click.UsageError("Choose one view of the model at a time.")
    loaded = bw.load(model)
    if importance or rules:
        view, fitted = loaded.importance() if importance else loaded.rules(), loaded._fitted
        text = "\n\n".join([*fitted.edit_notices, str(view)])
        flags.print_result(view.to_dict() | fitted.edit_keys if as_json else text, as_json)
    elif report is not None:
        loaded.report(report, lang=lang)
        flags.print_result(loaded if as_json else f"Wrote the report to {report}.", as_json)
    elif scorecard or scale:
        flags.print_view(loaded, loaded.scorecard(**scale), as_json)
    else:
        flags.print_view(loaded, loaded, as_json)
