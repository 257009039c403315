"""`bayeswood show`."""

from typing import Any

import click

import bayeswood as bw
from bayeswood.api.models.fit import fitted_of
from bayeswood.base.language import SPOKEN
from bayeswood.base.phrases import Message
from bayeswood.cards.model.scale import ScaleOptions
from bayeswood.cli import flags
from bayeswood.cli.flags import report_flag
from bayeswood.cli.language import UsageError
from bayeswood.documents.blocks import Document
from bayeswood.documents.shown import document_of


@click.command()
@click.argument("model")
@click.option("--importance", is_flag=True, help="Rank its attributes and interactions.")
@click.option("--rules", is_flag=True, help="Print a tree as one rule per leaf.")
@click.option("--scorecard", is_flag=True, help="Print a card or a two-class model as points.")
@flags.flags_for(ScaleOptions)
@flags.as_json
@report_flag
def show(
    model: str,
    importance: bool,
    rules: bool,
    scorecard: bool,
    as_json: bool,
    report: str | None,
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
        raise UsageError(Message("Choose one view of the model at a time."))
    loaded = bw.load(model)
    if importance or rules:
        view, fitted = loaded.importance() if importance else loaded.rules(), fitted_of(loaded)
        text = Document([*fitted.edit_notices, *document_of(view).blocks])
        flags.print_result(view.to_dict() | fitted.edit_keys if as_json else text, as_json)
    elif report is not None:
        loaded.report(report, lang=SPOKEN.get().code)
        flags.print_result(
            loaded if as_json else Message("Wrote the report to {path}.", path=report), as_json
        )
    elif scorecard or scale:
        flags.print_view(loaded, loaded.scorecard(**scale), as_json)
    else:
        flags.print_view(loaded, loaded, as_json)
