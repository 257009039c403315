"""The form that runs the model's JavaScript export."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from bayeswood.explain.evidence import subjects_of
from bayeswood.export import export
from bayeswood.models.factor_model import FactorModel
from bayeswood.models.file import Fitted
from bayeswood.models.tree import Tree
from bayeswood.report.labels import titled
from bayeswood.schema.columns import Column, Schema
from bayeswood.schema.table import Table
from bayeswood.stats.disclosure import SortedValues

_MOST_NUMBERS = 1_000_000  # in the model; each takes some twenty bytes of the page


class FormInput(NamedTuple):
    """`start` is a level's code, or a number as text; None leaves the value missing.

    `span` holds the numbers of the training rows, if the model recalls it.
    """

    column: Column
    start: int | str | None
    span: tuple[float, float] | None


class Form(NamedTuple):
    """`settings` is what the page's script needs to know, as JSON can hold it."""

    source: str
    fields: list[FormInput]
    settings: dict[str, Any]


def form_of(fitted: Fitted, ranked: Sequence[str], rows: Table | None) -> Form | None:
    """A field for each of the `ranked` attributes. None if the model cannot go in a page."""
    model = fitted.predictor
    if not isinstance(model, Tree | FactorModel) or _size(model) > _MOST_NUMBERS:
        return None
    columns = [model.schema[name] for name in ranked]
    span_of = fitted.profile.span if fitted.profile else lambda name: None
    fields = [
        FormInput(c, None if rows is None else _typical(rows, c), span_of(c.name)) for c in columns
    ]
    settings = {
        "fields": list(map(_described, fields)),
        "subjects": subjects_of(model) if isinstance(model, FactorModel) else [],
    }
    return Form(export(fitted, "javascript"), fields, settings)


def _described(field: FormInput) -> dict[str, Any]:
    """A date's span is in the form that its field gives, which sorts as dates do."""
    column, _, span = field
    return {
        "name": column.name,
        "title": titled(column),
        "levels": _levels(column),
        "span": list(map(column.text, span)) if span and (column.date or column.clock) else span,
        "codes": [code for code in (*column.special, *column.missing) if column.is_numeric],
        "decimalComma": column.decimal_comma,
    }


def _size(model: Tree | FactorModel) -> int:
    if isinstance(model, Tree):
        return model.class_weights.size + 8 * len(model.column)
    return sum(np.size(getattr(t, "log_table", 0)) for member in model.members for t in member)


def _levels(column: Column) -> list[Any] | None:
    """An integer that JavaScript would round goes as text."""
    if column.levels is None:
        return None
    return [v if isinstance(v, str) or abs(v) < 2**53 else str(v) for v in column.levels]


def _typical(rows: Table, column: Column) -> int | str | None:
    """The commonest level, or a round number near the median."""
    if not column.is_numeric:
        codes = rows.under(Schema((column,))).codes(column.name)
        weights = np.bincount(codes, rows.weights, column.size + 1)[: len(column.own_levels)]
        return int(weights.argmax()) if weights.any() else None
    numbers = rows.numbers(column.name)
    known = ~np.isnan(numbers) & ~np.isin(numbers, column.special)
    if not known.any():
        return None
    order = np.flatnonzero(known)[numbers[known].argsort()]
    values = SortedValues(column, numbers[order], rows.weights[order], 0)
    if values.is_rare(median := values.round_cut(values.median())):
        return None
    return column.text(median) if column.date or column.clock else f"{median:.10g}"
