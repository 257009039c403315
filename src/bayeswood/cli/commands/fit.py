"""`bayeswood fit`."""

from typing import Any

import click

import bayeswood as bw
from bayeswood.api.job import SHARED_OPTIONS
from bayeswood.base.language import SPOKEN
from bayeswood.base.phrases import Message
from bayeswood.cli import flags
from bayeswood.cli.flags import report_flag
from bayeswood.documents.blocks import Document
from bayeswood.methods import DEFAULT
from bayeswood.models.saving.file import MODEL_FILE


@click.command()
@click.argument("data")
@click.option("--target", "-t", metavar="COLUMN", help="Column to predict.")
@click.option("--method", "-m", help=f"See `bayeswood methods`.  [default: {DEFAULT}]")
@flags.settings
@click.option("--like", metavar="MODEL.json", help="Take this model's cuts and structure.")
@click.option("--edits", metavar="EDITED.xlsx", help="Refit the card in this workbook.")
@click.option(
    "--test", metavar="DATA", help="Test on these later rows; --report is then the whole document."
)
@click.option("--by", metavar="COLUMN", help="Compare the later rows by each value of this column.")
@click.option("--cutoff", type=float, metavar="SCORE", help="Decide the later rows at this score.")
@flags.output(MODEL_FILE, "Save the model instead of printing it.", "MODEL.json")
@flags.as_json
@report_flag
@flags.flags_for(*SHARED_OPTIONS)
def fit(
    data: str,
    target: str | None,
    method: str | None,
    settings: tuple[str, ...],
    like: str | None,
    edits: str | None,
    test: str | None,
    by: str | None,
    cutoff: float | None,
    output: str | None,
    as_json: bool,
    report: str | None,
    **options: Any,
) -> None:
    """Learn a model from the table in DATA.

    \b
    Example:
      bayeswood fit examples/wine.csv --target class -o wine.json
    """
    chosen = flags.given(options, settings)
    if cutoff is not None and cutoff.is_integer():
        cutoff = int(cutoff)
    more = flags.given({"like": like, "edits": edits, "test": test, "by": by, "cutoff": cutoff})
    if report is None or more or target is None:
        model = bw.fit(data, target, method, **(chosen | more))
        page = None if report is None else model.report(lang=SPOKEN.get().code)
    else:
        from bayeswood.api.results.evaluation import EvaluatedFit

        tested = EvaluatedFit(data, target, method or DEFAULT, chosen)
        model, page = tested.model, tested.report(lang=SPOKEN.get().code)
    if page is not None and report is not None:
        page.save(report)
    if output is not None:
        flags.save_model(model, output, as_json)
        if test is not None and not as_json:
            from bayeswood.api.results.development import tested_blocks

            click.echo()
            flags.print_result(Document(tested_blocks(model)), as_json)
    elif as_json or report is None:
        flags.print_view(model, model, as_json)
    if model.edits and not as_json:
        click.echo()
        flags.print_result(model.edits, as_json)
    if report is not None and not as_json:
        flags.print_result(Message("Wrote the report to {path}.", path=report), as_json)
