"""The form that runs the model's JavaScript export."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from bayeswood.base.language import Language
from bayeswood.explain.card_reasons import is_card_of_two
from bayeswood.explain.evidence import subjects_of
from bayeswood.export import export
from bayeswood.models.factors.factor_model import FactorModel
from bayeswood.models.saving.file import Fitted
from bayeswood.models.trees.branch_tests import branch_tests
from bayeswood.models.trees.tree import Tree
from bayeswood.schema.columns import Column, Schema
from bayeswood.schema.table import Table
from bayeswood.stats.disclosure import SortedValues

_REASONS = 4  # of a card, as many as a notice of a decline lists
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


def form_of(
    fitted: Fitted, ranked: Sequence[str], rows: Table | None, language: Language
) -> Form | None:
    """A field for each of the `ranked` attributes. None if the model cannot go in a page."""
    model = fitted.predictor
    if not isinstance(model, Tree | FactorModel) or _size(model) > _MOST_NUMBERS:
        return None
    columns = dict.fromkeys(model.schema[name].source or model.schema[name] for name in ranked)
    span_of = fitted.profile.span if fitted.profile else lambda name: None
    fields = [
        FormInput(c, None if rows is None else _typical(rows, c), span_of(c.name)) for c in columns
    ]
    settings = {
        "fields": list(map(_described, fields)),
        "subjects": subjects_of(model) if isinstance(model, FactorModel) else [],
        "tests": _tests(model, language) if isinstance(model, Tree) else {},
    }
    reasons = _REASONS if is_card_of_two(model) else None
    return Form(export(fitted, "javascript", reasons=reasons), fields, settings)


def _described(field: FormInput) -> dict[str, Any]:
    """A date's span is in the form that its field gives, which sorts as dates do."""
    column, _, span = field
    return {
        "name": column.name,
        "title": column.shown,
        "levels": _levels(column),
        **({"isText": True} if column.kind.is_text else {}),
        "span": span and list(map(column.quantity.plain, span)),
        "codes": [code for code in (*column.special, *column.missing) if column.kind.is_quantity],
        "decimalComma": column.decimal_comma,
    }


def _tests(tree: Tree, language: Language) -> dict[str, str]:
    """The page's words for each branch's test, by the export's, where they differ."""
    tests = (
        each
        for node in np.flatnonzero(tree.n_children).tolist()
        for each in branch_tests(tree, node)
    )
    pairs = ((str(test.text()), language.text(test.text(test.column.shown))) for test in tests)
    return {exported: shown for exported, shown in pairs if exported != shown}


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
    if column.kind.is_text:  # any would be some row's own
        return None
    if column.kind.has_levels:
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
    return column.quantity.short_text(median)
