"""The table that `bayeswood predict` writes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

import msgspec
import numpy as np
import numpy.typing as npt
import pyarrow as pa
from msgspec.structs import replace

from bayeswood.api.models.answers import (
    SCORING_OPTIONS,
    refuse_drift,
    rows_for,
    score,
    warn_of_order,
)
from bayeswood.api.models.scorecard import CutoffOptions, Decider, split_scale
from bayeswood.base.arrays import Floats, Indices
from bayeswood.base.messages import BayeswoodError, unknown
from bayeswood.base.options import Names, declared, option, parse
from bayeswood.base.phrases import Message
from bayeswood.cells import arrow
from bayeswood.cells.values import Level, folded
from bayeswood.explain.reason_codes import (
    CodeOptions,
    ReasonCodes,
    check_has_reasons,
    read_reason_codes,
)
from bayeswood.models.decisions import UNDETERMINED
from bayeswood.models.predictor import most_probable
from bayeswood.models.saving.file import Fitted
from bayeswood.schema.roles import Roles
from bayeswood.schema.table import Table


@dataclass(frozen=True)
class PredictOptions(CutoffOptions):
    """What is written beside the predictions."""

    id: Names = option((), declared(Roles)["id"].help)
    with_score: bool = option(False, "Add each row's points on the model's scorecard.")
    with_label: bool = option(False, "Add the label of each predicted class, beside its code.")
    with_row: bool = option(False, "Start each row with its number, from 1.")
    reasons: Annotated[int, msgspec.Meta(ge=0, le=100)] = option(
        0, "Add this many of the strongest reasons to each row."
    )
    fail_on_drift: bool = option(
        False, "Predict nothing if a column has gone blank, out of range, or to new levels."
    )


def write_predictions(
    fitted: Fitted,
    data: Any,
    strict: bool,
    options: Mapping[str, Any],
    write: Callable[[pa.Table], object],
) -> None:
    """Write `Model.predict_table`, in batches if it is large."""
    scale, rest = split_scale(options)
    code_table = rest.pop("reason_codes", None)  # it may be a frame, which no option holds
    wanted, _, reading, batching = parse(rest, PredictOptions, CodeOptions, *SCORING_OPTIONS)
    check_has_reasons(wanted.reasons, code_table)
    codes = read_reason_codes(code_table, fitted)
    deciding = Decider(fitted, wanted, scale, wanted.with_score or bool(scale))
    fitted = replace(fitted, roles=Roles(id=wanted.id).over(fitted.roles))
    dataset, schema = rows_for(fitted, data, strict, (reading, batching))
    present = dataset.synopsis.column_names
    for name in (name for name in wanted.id if not _namesake(name, present)):
        raise unknown(Message("column"), name, present)
    if not any(_namesake(name, present) for name in fitted.roles.id):
        warn_of_order(dataset)
    if wanted.fail_on_drift:
        refuse_drift(fitted, dataset, schema)
    if wanted.with_row:
        write = _numbering(write)
    score(fitted, dataset, schema, partial(_predictions, fitted, deciding, wanted, codes), write)


def _numbering(write: Callable[[pa.Table], object]) -> Callable[[pa.Table], None]:
    n_written = 0

    def numbered(batch: pa.Table) -> None:
        nonlocal n_written
        write(batch.add_column(0, "row", arrow.from_numpy(np.arange(len(batch)) + n_written + 1)))
        n_written += len(batch)

    return numbered


def _namesake(name: str, present: list[str]) -> str | None:
    """The column of this name, in whatever letter case."""
    return (
        name if name in present else next((n for n in present if folded(n) == folded(name)), None)
    )


def _predictions(
    fitted: Fitted,
    deciding: Decider,
    wanted: PredictOptions,
    codes: ReasonCodes | None,
    rows: pa.Table,
    table: Table,
    probabilities: Floats,
) -> pa.Table:
    classes = fitted.predictor.schema.classes
    decisions, scores = deciding(table, probabilities)
    ids = ((name, _namesake(name, rows.column_names)) for name in fitted.roles.id)
    columns = [(name, rows[own]) for name, own in ids if own]
    may_abstain = bool(wanted.min_confidence or wanted.min_margin)
    columns.append(("prediction", label_column(classes, decisions, may_abstain)))
    if wanted.with_label:
        labels = fitted.predictor.schema.class_column.labels
        columns.append(("prediction_label", label_column(labels, decisions, may_abstain)))
    for label, column in zip(classes, probabilities.T, strict=True):
        columns.append((f"p_{label}", arrow.from_numpy(column)))
    if scores.ndim == 1:
        columns.append(("score", arrow.from_numpy(scores)))
    else:
        by_class = zip(classes, scores.T, strict=False)
        columns += [(f"score_{label}", arrow.from_numpy(own)) for label, own in by_class]
    if wanted.reasons:
        from bayeswood.explain.reasons import reasons

        chosen = np.where(decisions == UNDETERMINED, most_probable(probabilities), decisions)
        points = deciding.points if wanted.cutoff is not None else None
        model = fitted.predictor
        found = reasons(model, table, probabilities, chosen, wanted.reasons, points, codes)
        columns += [(name, arrow.from_texts(texts)) for name, texts in found.columns().items()]
    names = [name for name, _ in columns]
    for name in (name for name in fitted.roles.id if names.count(name) > 1):
        raise BayeswoodError(
            "The id {name!r} has the name of a column of results. Rename it.", name=name
        )
    return pa.Table.from_arrays([cells for _, cells in columns], names=names)


def label_array(classes: Sequence[Level]) -> npt.NDArray[Any]:
    """The classes, as numbers if they are all of one such type."""
    kinds = set(map(type, classes))
    return np.array(classes, object if str in kinds or len(kinds) > 1 else None)


def label_column(classes: Sequence[Level], decisions: Indices, may_abstain: bool) -> pa.Array:
    """The label of each decision, as an Arrow column."""
    if (labels := label_array(classes)).dtype.kind in "if" and not may_abstain:
        return arrow.from_numpy(labels[decisions])
    texts = arrow.from_texts([*map(str, classes), "undetermined"])
    return texts.take(arrow.from_numpy((decisions % len(texts)).astype(np.int32)))
