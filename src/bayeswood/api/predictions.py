"""The table that `bayeswood predict` writes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

import msgspec
import numpy as np
import pyarrow as pa

from bayeswood.api.model import Model
from bayeswood.api.scorecard import CutoffOptions, Scorecard, check_cutoff, split_scale
from bayeswood.api.scoring import SCORING_OPTIONS, score
from bayeswood.base.arrays import Floats, Indices
from bayeswood.base.options import option, parse
from bayeswood.data import arrow
from bayeswood.data.table import Table
from bayeswood.models.decisions import UNDETERMINED, decide
from bayeswood.models.predictor import most_probable


@dataclass(frozen=True)
class PredictOptions(CutoffOptions):
    """What is written beside the predictions."""

    with_score: bool = option(False, "Add each row's points on the model's scorecard.")
    reasons: Annotated[int, msgspec.Meta(ge=0, le=100)] = option(
        0, "Add this many of the strongest reasons to each row."
    )


def write_predictions(
    model: Model,
    data: Any,
    strict: bool,
    options: Mapping[str, Any],
    write: Callable[[pa.Table], object],
) -> None:
    """Write `prediction_table`, in batches if the input is large."""
    scale, rest = split_scale(options)
    wanted, reading, batching = parse(rest, PredictOptions, *SCORING_OPTIONS)
    if wanted.cutoff is not None:
        check_cutoff(model._schema)
    is_scored = wanted.with_score or wanted.cutoff is not None or scale
    answer = partial(_predictions, model, model.scorecard(**scale) if is_scored else None, wanted)
    score(model._fitted, data, strict, (reading, batching), answer, write)


def prediction_table(model: Model, data: Any, strict: bool, options: Mapping[str, Any]) -> pa.Table:
    """The id columns that `data` has, `prediction`, each `p_<class>`, any score and any reasons."""
    batches: list[pa.Table] = []
    write_predictions(model, data, strict, options, batches.append)
    return pa.concat_tables(batches)


def _predictions(
    model: Model,
    card: Scorecard | None,
    wanted: PredictOptions,
    rows: pa.Table,
    table: Table,
    probabilities: Floats,
) -> pa.Table:
    scores = np.zeros((len(table), 0)) if card is None else card._scores(table)
    points = None
    if card is None or wanted.cutoff is None:
        decisions = decide(probabilities, model._schema, wanted)
    else:
        decisions, points = card._decisions(scores, wanted.cutoff), card._points
    columns = [(name, rows[name]) for name in model._fitted.roles.id if name in rows.column_names]
    may_abstain = bool(wanted.min_confidence or wanted.min_margin)
    columns.append(("prediction", _labels(model, decisions, may_abstain)))
    for label, column in zip(model.classes, probabilities.T, strict=True):
        columns.append((f"p_{label}", arrow.from_numpy(column)))
    if scores.ndim == 1:
        columns.append(("score", arrow.from_numpy(scores)))
    else:
        by_class = zip(model.classes, scores.T, strict=False)
        columns += [(f"score_{label}", arrow.from_numpy(own)) for label, own in by_class]
    if wanted.reasons:
        from bayeswood.explain.reasons import reasons

        chosen = np.where(decisions == UNDETERMINED, most_probable(probabilities), decisions)
        found = reasons(model._predictor, table, probabilities, chosen, wanted.reasons, points)
        columns += [(f"reason_{n}", arrow.from_texts(texts)) for n, texts in enumerate(found, 1)]
    return pa.Table.from_arrays([c for _, c in columns], names=[name for name, _ in columns])


def _labels(model: Model, decisions: Indices, may_abstain: bool) -> pa.Array:
    if model._labels.dtype.kind in "if" and not may_abstain:
        return arrow.from_numpy(model._labels[decisions])
    texts = arrow.from_texts([*map(str, model.classes), "undetermined"])
    return texts.take(arrow.from_numpy((decisions % len(texts)).astype(np.int32)))
