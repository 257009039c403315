"""Every attribute that a card was offered: its bins and their counts, and why it was left out."""

from collections.abc import Mapping
from typing import Any, get_args

import numpy as np
from msgspec.structs import replace

from bayeswood.base.phrases import Message, counted
from bayeswood.cards.model.words import with_counts_marked
from bayeswood.datasets.source import Source
from bayeswood.datasets.words import in_place_of_texts
from bayeswood.models.factors.factor_model import FactorModel
from bayeswood.models.saving.candidates import Candidate, Flaw
from bayeswood.models.saving.file import Fitted
from bayeswood.models.saving.profile import distribution_of, profiled_rows
from bayeswood.schema.columns import Column, Schema
from bayeswood.schema.table import Table
from bayeswood.stats.binning import with_special
from bayeswood.stats.disclosure import LEAST_ROWS, are_counts
from bayeswood.stats.findings import findings_in
from bayeswood.stats.independence import count_test

LEAST_INFORMATION = 0.02  # by custom, an attribute of less information value is useless
_MOST_LEVELS = 30
_SIGNIFICANCE = 0.05


def candidates_of(source: Source, model: object, special: Any) -> tuple[Candidate, ...]:
    """Only a card of two classes has them. `special` is its option."""
    if not isinstance(model, FactorModel) or model.scale is None or model.scale.good is None:
        return ()
    source = in_place_of_texts(source, (c for c in model.schema.attributes if c.source))
    rows, target = source.rows(), source.schema.class_column
    sample = source.sample(profiled_rows(len(source.schema.columns)))
    is_counted = are_counts(rows, source.roles.survey_weight is not None)
    columns = [
        _binned(column, sample, is_counted)
        if column.kind.is_quantity
        else _pooled(column, rows, is_counted, column.name in model.schema)
        for column in with_counts_marked(with_special(source.schema, special), rows).attributes
    ]
    flaws: dict[str, Any] = {
        finding.column: finding.kind
        for finding in findings_in(rows, source.declared)
        if finding.kind in get_args(Flaw) and finding.column not in model.schema
    }
    # Where every value was too rare to be named, only their pool is left.
    flaws |= {c.name: "identifier" for c in source.schema.attributes if c.pooled and c.size == 1}
    schema = Schema((*columns, target), target.name)
    counts = source.counts(schema, [(column.name, target.name) for column in columns])
    return tuple(
        Candidate(column, np.ascontiguousarray(own.weights[:, :-1]), flaws.get(column.name))
        for column, own in zip(columns, counts, strict=True)
    )


def _binned(column: Column, rows: Table, is_counted: bool) -> Column:
    """Cut near its deciles, as in the profile."""
    values = rows.arrays[column.name]
    found = distribution_of(values, column, rows.weights, rows_per_weight=float(is_counted))
    return column.binned(found.cuts or ())


def _pooled(column: Column, rows: Table, is_counted: bool, is_on_card: bool) -> Column:
    """With only its commoner levels. A rare one of a column that is left out may name a person."""
    weights = rows.weights if is_counted else None
    sizes = np.bincount(rows.codes(column.name), weights, column.size)[: len(column.own_levels)]
    commonest = np.argsort(-sizes, kind="stable")[:_MOST_LEVELS]
    kept = sorted(int(k) for k in commonest if is_on_card or sizes[k] >= LEAST_ROWS)
    return replace(column if len(kept) == len(sizes) else column.pooling(kept), aliases=())


def why_left_out(fitted: Fitted, candidate: Candidate, information_value: float) -> Message | None:
    """None for an attribute that is on the card."""
    name, card = candidate.column.name, fitted.predictor
    assert isinstance(card, FactorModel)
    if name in card.schema:
        return None
    if fitted.edits and name in fitted.edits.learnt.schema:
        return Message("its lines were deleted in the workbook")
    if candidate.flaw is not None:
        return {
            "empty": Message("it is always missing"),
            "constant": Message("it has only one value"),
            "identifier": Message("it looks like an identifier"),
            "duplicate": Message("it repeats another column"),
        }[candidate.flaw]
    if information_value < LEAST_INFORMATION:
        return Message("its information value is under {least}", least=LEAST_INFORMATION)
    if count_test(candidate.counts, "g2-adjusted").p_value > _SIGNIFICANCE:
        return Message("its ranges differ no more than by chance")
    if isinstance(monotone := fitted.options.get("monotone"), Mapping) and name in monotone:
        return Message("it adds too little in the direction that monotone allows")
    learnt = fitted.edits.learnt if fitted.edits else card
    if len(learnt.lines) > (most := fitted.options.get("lines", np.inf)):
        return Message(
            "others add more, within the limit of {lines}", lines=counted(most, "line", "lines")
        )
    return Message("it adds too little beside the attributes on the card")
