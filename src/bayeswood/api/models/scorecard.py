"""A model as the points of a scorecard, and decisions by a cut-off on them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
import numpy.typing as npt
from msgspec.structs import replace

from bayeswood.api.keywords import ScoringKeywords
from bayeswood.api.models.answers import SCORING_OPTIONS, answers
from bayeswood.base.arrays import Floats, Indices
from bayeswood.base.messages import BayeswoodError, warn
from bayeswood.base.options import Names, as_dict, declared, option, parse
from bayeswood.base.phrases import Message, Remedy, listed
from bayeswood.cards.editing.record import overlaps
from bayeswood.cards.model.scale import Scale, ScaleOptions, Score
from bayeswood.cells.values import Level
from bayeswood.documents.blocks import Block, Document
from bayeswood.documents.shown import Shown
from bayeswood.models.class_weights import class_weights_of
from bayeswood.models.decisions import DecisionOptions, decide, warn_of_probability
from bayeswood.models.factors.factor_model import FactorModel
from bayeswood.models.saving.file import Fitted
from bayeswood.schema.columns import Schema
from bayeswood.schema.finders import class_code
from bayeswood.schema.good_class import Favoured, favoured_class, good_by_words
from bayeswood.schema.table import Table

if TYPE_CHECKING:  # imported when used, to keep start-up short
    from bayeswood.explain.points import Points


@dataclass(frozen=True)
class CutoffOptions(DecisionOptions):
    """Deciding by the probabilities, or by the score."""

    cutoff: Score | None = option(
        None, "Give the good class to a row with at least this score, and the other to the rest."
    )

    def __post_init__(self) -> None:
        others = [name for name in declared(DecisionOptions) if getattr(self, name) is not None]
        if self.cutoff is not None and others:
            raise BayeswoodError(
                "cutoff decides by the score alone, so it cannot go with {others}. Leave out one "
                "or the other.",
                others=listed(others),
            )


class Scorecard(Shown):
    """A row's `score` is `base` plus one entry of each of the `tables`.

    A card prints as itself. Any other model's points are rounded for printing.
    """

    def __init__(self, fitted: Fitted, options: Mapping[str, Any]) -> None:
        self._fitted, self._points = fitted, _points_of(fitted, options)
        self._schema, code = fitted.predictor.schema, self._points.scale.good
        self._favoured = None if code is None else favoured_by(fitted, options.get("good"))
        if self._favoured and self._favoured.code != code and not self._points.scale.is_risk:
            good = self._schema.class_column.labels[self._favoured.code]
            warn(
                "This card gives points for {labels!r}, so a higher total is worse. Fit it again "
                "for points that favour {good!r}.",
                labels=self._schema.class_column.labels[code or 0],
                good=good,
            )

    @property
    def points_for(self) -> Level | None:
        """The class that points favour; None if there are more than two, each with its own."""
        code = self._points.scale.good
        return None if code is None else self._schema.classes[code]

    @property
    def good(self) -> Level | None:
        """That class, if it is known to be the good one."""
        return self.points_for if self._favoured == (self._points.scale.good, True) else None

    @property
    def base(self) -> Any:
        """The points that every row starts with; with more than two classes, an array by class."""
        return self._points.base

    @property
    def tables(self) -> dict[Names, Floats]:
        """The points of each term, by its attributes.

        There is an axis for each attribute, with a place for each of its levels or bins and a last
        one for a missing value; `to_dict` names them. Each step of a card's slope is a bin. With
        more than two classes, the class is a further axis.
        """
        return self._points.tables

    def score(
        self, data: Any, *, strict: bool = False, **options: Unpack[ScoringKeywords]
    ) -> npt.NDArray[Any]:
        """Each row's points: shape (rows,) for two classes, otherwise (rows, classes).

        On a card they are the whole numbers that a pencil gives.
        """
        how = parse(options, *SCORING_OPTIONS)
        return answers(self._fitted, data, strict, how, lambda table, _: self._scores(table))

    def to_dict(self) -> dict[str, Any]:
        """The unrounded points, as `--json` prints them."""
        tables = [
            {
                "attributes": list(names),
                "values": [[*labels, None] for labels in self._points.labels(names)],
                "points": points.tolist(),
            }
            for names, points in self.tables.items()
        ]
        base = np.asarray(self.base).tolist()
        return (
            {"good": self.good, "points_for": self.points_for, "base": base, "tables": tables}
            | self._points.details()
            | self._fitted.edit_keys
        )

    def _scores(self, table: Table) -> npt.NDArray[Any]:
        return self._points.of(table.under(Schema(self._schema.attributes)).cells())

    def _document(self) -> Document:
        blocks = self._points.blocks()
        if self._favoured and self.good is None and self._points.model.scale is None:
            label = self._schema.class_column.labels[self._favoured.code]
            blocks.insert(
                0, Message("These are points for {label}.", label=label)
            )  # a card's page says so itself
        return Document([*self._fitted.edit_notices, *blocks])


def favoured_by(fitted: Fitted, named: Level | None = None) -> Favoured:
    """The good class of a model of two, or else the one that its points are for.

    A card keeps its points, so one from an earlier release may give them to the other class.
    """
    model = fitted.predictor
    if isinstance(model, FactorModel) and model.scale and model.scale.is_risk:
        _refuse_scale({"good": named} if named is not None else {})
        event = model.scale.followed
        return Favoured(1 - event, good_by_words(model.schema.class_column) == 1 - event)
    found = favoured_class(model.schema, class_weights_of(model), named)
    if named is not None or not isinstance(model, FactorModel) or model.scale is None:
        return found
    own = model.scale.good or 0
    if fitted.options.get("good") is not None:
        return Favoured(own, True)
    if found.code == own or good_by_words(model.schema.class_column) is not None:
        return found
    return Favoured(own, False)


def candidates_in(fitted: Fitted) -> list[Block]:
    """The weight of evidence of what a card of two classes was offered; otherwise nothing."""
    from bayeswood.cards.explaining.points import CardPoints

    points = _points_of(fitted, {}) if fitted.candidates else None
    return points.candidates() if isinstance(points, CardPoints) else []


def split_scale(options: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The options of the scale, and the rest. A card has its own defaults for the first."""
    scale = {name: value for name, value in options.items() if name in declared(ScaleOptions)}
    return scale, {name: value for name, value in options.items() if name not in scale}


class Decider:
    """Decides by the probabilities or by a cut-off. It has a `card` if scores are needed."""

    def __init__(
        self, fitted: Fitted, wanted: CutoffOptions, scale: Any, scored: bool = False
    ) -> None:
        self._schema, self._wanted = (schema := fitted.predictor.schema), wanted
        if wanted.cutoff is not None and len(schema.classes) != 2:
            raise BayeswoodError(
                "cutoff needs two classes, since it is about one score, and {target!r} has {n}. "
                "Leave it out, or decide by costs.",
                target=schema.target,
                n=len(schema.classes),
            )
        self.card = Scorecard(fitted, scale) if scored or wanted.cutoff is not None else None
        if self.card:
            warn_of_probability(wanted.cutoff, self.card._points.scale)

    @property
    def points(self) -> "Points | None":
        """Those of the `card`."""
        return self.card._points if self.card else None

    def __call__(self, table: Table, probabilities: Floats) -> tuple[Indices, npt.NDArray[Any]]:
        """Each row's decision, and its scores."""
        scores = np.zeros((len(table), 0)) if self.card is None else self.card._scores(table)
        if self.card is None or self._wanted.cutoff is None:
            return decide(probabilities, self._schema, self._wanted), scores
        good = self.card._points.scale.good or 0
        return np.where(scores >= self._wanted.cutoff, good, 1 - good), scores


def _points_of(fitted: Fitted, given: Mapping[str, Any]) -> "Points":
    from bayeswood.cards.explaining.points import CardPoints
    from bayeswood.explain.table_points import TablePoints, sum_of_tables

    model, options = fitted.predictor, parse(given, ScaleOptions)[0]
    asked = {name: value for name, value in as_dict(options).items() if name in given}
    if not isinstance(model, FactorModel) or model.scale is None:
        model = sum_of_tables(model)
        usual = ScaleOptions()
        scale = Scale(favoured_by(fitted).code, usual.points, usual.odds, usual.points_to_double)
        return TablePoints(model, _changed(scale, asked, model.schema))
    if model.scale.is_risk:
        _refuse_scale(asked)
    is_classic = (fitted.options.get("max_conditions"), fitted.options.get("slopes")) == (1, False)
    is_classic &= not any(overlaps(model.lines))  # as an expert's lines may
    scale = _changed(model.scale, asked, model.schema)
    if scale.good != model.scale.good:
        raise BayeswoodError(
            "This card gives points for {label!r}, and its totals are those of its page. For "
            "points that favour the other class, fit it again with {good}.",
            label=model.schema.class_column.labels[model.scale.good or 0],
            good=Remedy("good", model.schema.classes[scale.good or 0], of_method=True),
        )
    return CardPoints(fitted, scale, is_classic)


def _refuse_scale(asked: Mapping[str, Any]) -> None:
    if given := [name for name, value in asked.items() if value is not None]:
        raise BayeswoodError(
            "A risk score counts its own points from 0 towards its event, so it takes no "
            "{options}. Leave that out; the option event names the class when the score is fitted.",
            options=listed(given),
        )


def _changed(scale: Scale, asked: dict[str, Any], schema: Schema) -> Scale:
    if scale.good is None:
        idle = [n for n in ("good", "points", "odds") if asked.pop(n, None) is not None]
        if idle:
            warn(
                "Each class has its own points on this card, so {idle} is not used.",
                idle=listed(idle),
            )
    if (good := asked.pop("good", None)) is not None:
        asked["good"] = class_code(schema, good)
    return replace(scale, **asked)
