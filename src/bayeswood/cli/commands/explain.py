"""`bayeswood explain`."""

from functools import partial
from typing import Any

import click
import msgspec

import bayeswood as bw
from bayeswood.api.models.answers import SCORING_OPTIONS, rows_for
from bayeswood.base.messages import BayeswoodError
from bayeswood.base.options import parse
from bayeswood.base.phrases import Message, counted
from bayeswood.cli import flags
from bayeswood.datasets.inputs import source_name
from bayeswood.explain.rows import Explanation
from bayeswood.models.saving import file
from bayeswood.schema.table import Table


@click.command()
@click.argument("model")
@click.argument("data")
@click.option("--row", type=int, metavar="N", help="Explain only this row; the first is 1.")
@flags.strict
@flags.as_json
@flags.flags_for(*SCORING_OPTIONS)
def explain(
    model: str, data: str, row: int | None, strict: bool, as_json: bool, **options: Any
) -> None:
    """Show why MODEL gives rows of DATA their predictions.

    \b
    Example:
      bayeswood explain wine.json examples/wine.csv --row 1
    """
    if as_json and row is None:
        _stream(file.load(model), data, strict, parse(flags.given(options), *SCORING_OPTIONS))
        return
    why = bw.load(model).explain(data, strict=strict, **flags.given(options))
    if row is not None and not 1 <= row <= len(why):
        raise BayeswoodError(
            "There is no row {row}: {source} has {rows}, counted from 1.",
            row=row,
            source=source_name(data),
            rows=counted(len(why), "row", "rows"),
        )
    flags.print_result(why if row is None else why[row - 1], as_json)


def _stream(fitted: file.Fitted, data: str, strict: bool, options: Any) -> None:
    """Every row's working as one JSON document, which is never all in memory."""
    (dataset, schema), predictor = rows_for(fitted, data, strict, options), fitted.predictor
    n_members = len(getattr(predictor, "members", [None]))
    width = 200 * n_members * (len(schema.columns) + 1) * len(predictor.schema.classes)
    click.echo('{\n  "rows": [', nl=False)
    dataset.each(
        Message("Explaining"),
        schema,
        partial(_as_json, predictor),
        partial(click.echo, nl=False),
        width,
    )
    click.echo("\n  ]\n}")


def _as_json(predictor: file.AnyPredictor, rows: Any, table: Table, start: int) -> bytes:
    texts = (msgspec.json.encode(each.to_dict()) for each in Explanation(predictor, table, start))
    text = b"".join(b",\n" + msgspec.json.format(each) for each in texts).replace(b"\n", b"\n    ")
    return text if start else text[1:]
