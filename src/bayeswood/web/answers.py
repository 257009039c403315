"""A model's answers for rows that came as JSON. Each row has its own warnings."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

import msgspec
import numpy as np
from msgspec.structs import replace

from bayeswood.api.models.fit import fitted_of
from bayeswood.api.models.model import Model
from bayeswood.api.models.predictions import PredictOptions
from bayeswood.api.models.scorecard import CutoffOptions, Decider, split_scale
from bayeswood.base.arrays import Floats
from bayeswood.base.messages import BayeswoodError, listening, quiet
from bayeswood.base.options import declared, option, parse
from bayeswood.base.phrases import Message
from bayeswood.base.work import check_cancelled
from bayeswood.cells.values import MissingCodes, skeleton
from bayeswood.cells.words import as_texts
from bayeswood.explain.reason_codes import ReasonCodes
from bayeswood.explain.reasons import reasons
from bayeswood.explain.rows import Explanation
from bayeswood.models.decisions import UNDETERMINED, cost_matrix
from bayeswood.models.predictor import TIE, most_probable
from bayeswood.schema.coder import RowCoder
from bayeswood.schema.columns import Schema
from bayeswood.schema.table import Table

Answer = dict[str, Any]

_OF_PREDICT = declared(PredictOptions)
_KEYS = {"prediction", "probabilities", "warnings", "decision", "score"}
_KEYS |= {"reasons", "reason_codes", "reason_texts"}
_NESTED = frozenset({dict, list})
_JSON_NAMES = {
    dict: Message("an object"),
    list: Message("a list"),
    str: Message("a text"),
    bool: Message("true or false"),
    type(None): "null",
}


@dataclass(frozen=True)
class AnswerOptions(CutoffOptions):
    """What is answered beside the prediction."""

    with_score: bool = option(False, _OF_PREDICT["with_score"].help)
    reasons: Annotated[int, msgspec.Meta(ge=0, le=100)] = option(0, _OF_PREDICT["reasons"].help)
    strict: bool = option(False, "Refuse a level that training never saw.")


def id_keys(model: Model) -> dict[str, str]:
    """The key under which each id comes back: its name, unless an answer has another use for it."""
    return {name: f"id_{name}" if name in _KEYS else name for name in fitted_of(model).roles.id}


def _until_cancelled(rows: Iterable[Any]) -> Iterator[Any]:
    for row in rows:
        check_cancelled()
        yield row


class Answerer:
    """One model under one set of options, which are checked when it is made."""

    def __init__(
        self, model: Model, options: Mapping[str, Any], codes: ReasonCodes | None = None
    ) -> None:
        self._codes = codes
        scale, rest = split_scale(options)
        (wanted,) = parse(rest, AnswerOptions)
        self._model, self._wanted, self._schema = model, wanted, fitted_of(model).predictor.schema
        self._classes, self._labels = model.classes, list(map(str, model.classes))
        self._decider = Decider(fitted_of(model), wanted, scale, wanted.with_score or bool(scale))
        self._decides = any(getattr(wanted, name) is not None for name in declared(CutoffOptions))
        self._id_keys = id_keys(model)
        if wanted.costs is not None:
            cost_matrix(self._schema, wanted)

    def predict(self, rows: Sequence[Any]) -> list[Answer]:
        """The prediction and the probabilities of each row, and whatever else was asked for."""
        answers: list[Answer] = []
        try:
            for row in _until_cancelled(rows):
                answers.append(self._answer(row))
        except BayeswoodError as error:
            if len(rows) == 1:
                raise
            raise BayeswoodError("Row {n}: {error}", n=len(answers) + 1, error=error) from None
        if answers and (self._decides or self._decider.card or self._wanted.reasons):
            probabilities = np.array([[*answer["probabilities"].values()] for answer in answers])
            for name, values in self._extras(self._table(rows), probabilities).items():
                for answer, value in zip(answers, values, strict=True):
                    answer[name] = value
        return answers

    def explain(self, rows: Sequence[Any]) -> list[Answer]:
        """What `predict` gives, with the working that `explain --json` prints."""
        answers = self.predict(rows)
        with quiet():
            workings = (
                Explanation(fitted_of(self._model).predictor, self._table(rows)) if rows else ()
            )
            pairs = zip(workings, _until_cancelled(answers), strict=True)
            return [working.to_dict() | answer for working, answer in pairs]

    def _answer(self, row: Any) -> Answer:
        """For one row, plain Python is several times as quick as NumPy."""
        self._check_types(row)
        warnings: list[str] = []
        with listening(lambda kind, message: warnings.append(message)):
            found = self._model.predict_one(row, strict=self._wanted.strict)
        least = max(found.values()) - TIE
        return {
            **{key: row[name] for name, key in self._id_keys.items() if name in row},
            "prediction": next(label for label, chance in found.items() if chance >= least),
            "probabilities": dict(zip(self._labels, found.values(), strict=True)),
            "warnings": warnings,
        }

    def _check_types(self, row: Any) -> None:
        if not isinstance(row, dict):
            kind = _JSON_NAMES.get(type(row), Message("a number"))
            raise BayeswoodError(
                "A row must be a JSON object of attribute and value, not {kind}.", kind=kind
            )
        if _NESTED.isdisjoint(map(type, row.values())):
            return
        for name in self._schema.inputs.places:
            if (nested := type(row.get(name))) in _NESTED:
                raise BayeswoodError(
                    "{name!r} is {kind}. Give one number or text, or null if it is missing. Send "
                    "several rows as a list of objects.",
                    name=name,
                    kind=_JSON_NAMES[nested],
                )
        if self._schema.places and self._spellings.isdisjoint(map(skeleton, row)):
            raise BayeswoodError(
                "This object has none of the model's attributes, and {key!r} wraps something. "
                "Send a row as an object of attribute and value, or a bare list of such rows.",
                key=next(key for key, value in row.items() if type(value) in _NESTED),
            )

    @cached_property
    def _spellings(self) -> set[str]:
        return {skeleton(column.name) for column in self._schema.inputs.attributes}

    def _extras(self, table: Table, probabilities: Floats) -> dict[str, list[Any]]:
        decisions, scores = self._decider(table, probabilities)
        extras: dict[str, list[Any]] = {}
        if self._decides:
            extras["decision"] = np.array([*self._classes, None], object)[decisions].tolist()
        if card := self._decider.card:
            extras["score"] = [
                dict(zip(self._labels, own, strict=True)) if scores.ndim > 1 else own
                for own in scores.tolist()
            ]
        if most := self._wanted.reasons:
            chosen = np.where(decisions == UNDETERMINED, most_probable(probabilities), decisions)
            points = self._decider.points if card and self._wanted.cutoff is not None else None
            model = fitted_of(self._model).predictor
            found = reasons(model, table, probabilities, chosen, most, points, self._codes)
            for key, ranks in zip(("reasons", "reason_codes", "reason_texts"), found, strict=True):
                if ranks:
                    extras[key] = [list(filter(None, own)) for own in zip(*ranks, strict=True)]
        return extras

    @cached_property
    def _unbinned(self) -> RowCoder:
        """Its cells are what a `Table` holds: the codes of levels, and plain numbers."""
        columns = (replace(c, cuts=None, cuts_going_up=()) for c in self._schema.attributes)
        return RowCoder(Schema(tuple(columns)))

    def _table(self, rows: Sequence[Any]) -> Table:
        with quiet():
            cells = np.hstack([self._unbinned.cells(row, False) for row in _until_cancelled(rows)])
        columns = self._schema.attributes
        arrays = {
            column.name: own.astype(np.int32) if column.kind.has_levels else own
            for column, own in zip(columns, cells, strict=True)
        }
        for text in self._schema.texts:
            missing = MissingCodes(text.missing, text.missing_ranges)
            arrays[text.name] = as_texts((row.get(text.name) for row in rows), missing)
        return Table(Schema(columns), arrays, np.ones(len(rows)))
