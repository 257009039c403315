"""`validate`."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Unpack

from bayeswood.api.figures import Drawn
from bayeswood.api.job import JobOptions
from bayeswood.api.keywords import ValidateKeywords
from bayeswood.api.models.fit import fitted_of
from bayeswood.api.models.model import Model
from bayeswood.api.models.scorecard import (
    CutoffOptions,
    Decider,
    Scorecard,
    favoured_by,
    split_scale,
)
from bayeswood.api.reports import Reported
from bayeswood.api.runs import file_name
from bayeswood.api.tables import Tabled
from bayeswood.base.arrays import Floats, Indices
from bayeswood.base.files import PathLike
from bayeswood.base.language import Language
from bayeswood.base.messages import BayeswoodError, note, unknown, warn
from bayeswood.base.options import declared, option, parse
from bayeswood.base.phrases import Message, Remedy
from bayeswood.base.work import RunOptions, using_threads
from bayeswood.cards.model.scale import ScaleOptions
from bayeswood.cells.raw import ReadOptions
from bayeswood.documents.blocks import Document
from bayeswood.metrics.risks import RiskOptions, RiskSetting, risk_setting, totals_on
from bayeswood.models.class_weights import class_weights_of
from bayeswood.models.saving.file import Fitted
from bayeswood.models.saving.profile import with_own_score
from bayeswood.report import Drawings
from bayeswood.schema.roles import Roles
from bayeswood.schema.table import Table
from bayeswood.validation.mean_points import card_in
from bayeswood.validation.review import Review, Subject, expected_shares, with_reference

if TYPE_CHECKING:
    from bayeswood.api.networks.network import Network


@dataclass(frozen=True)
class ValidateOptions(CutoffOptions):
    """How rows are decided and weighted. A weight takes the place of the model's own."""

    weight: str | None = option(None, declared(Roles)["weight"].help)
    survey_weight: str | None = option(None, declared(Roles)["survey_weight"].help)

    def __post_init__(self) -> None:
        # Beside a cutoff, costs do not decide: they only price the decisions.
        CutoffOptions(self.min_confidence, self.min_margin, cutoff=self.cutoff)

    @property
    def deciding(self) -> "ValidateOptions":
        return replace(self, weight=None, survey_weight=None)


VALIDATION_OPTIONS = (ValidateOptions, RiskOptions, ReadOptions, RunOptions)


class Validation(Reported, Tabled, Drawn, Review):
    """A model's results on later rows. Every figure honours the rows' weights.

    It also has the figures of an `Evaluation` that need no folds, such as `accuracy`, `log_loss`,
    `roc_auc` and `confusion`. With no target they are None, as is any figure with no definition.
    `groups` has the same figures for each value of the column `by`, and under None for the rows
    that lack one.
    """

    _names: tuple[str | None, str | None]  # of the data and of the reference, if there is one

    def _document(self) -> Document:
        from bayeswood.report.validation.document import validation_document

        return validation_document(self, *self._names)

    def _drawings(self, language: Language) -> Drawings:
        from bayeswood.report.validation.figures import validation_drawings
        from bayeswood.report.validation.view import ValidationView

        return validation_drawings(ValidationView(self), language)


def validate(
    model: "Model | Network | PathLike",
    data: Any,
    *,
    target: str | None = None,
    by: str | None = None,
    reference: Any = None,
    **options: Unpack[ValidateKeywords],
) -> Validation:
    """Test a model, or its file, on later rows, and say how they differ from its training rows.

    If `data` lacks the target, only the second is done. `by` names a column, such as a region or
    a month, for each value of which the figures are repeated. `reference` is a table to compare
    with in place of the training rows. `options` are those of `Model.decide`, `weight` or
    `survey_weight`, and the run options; here `costs` may go with a `cutoff`. `event` and
    `risk_thresholds` are as in `evaluate`.

    A network, or its file, is tested on the node `target`. It keeps no profile of its rows.
    """
    scale, rest = split_scale(options)
    wanted, risk, reading, run = parse(rest, *VALIDATION_OPTIONS)
    if not isinstance(by, str | None):
        raise BayeswoodError(
            "by must be the name of one column, not a {name}.", name=type(by).__name__
        )
    from bayeswood.api.networks.fit import network_in
    from bayeswood.api.networks.network import Network  # slow to import
    from bayeswood.api.networks.validation import node_subject

    if not isinstance(model, Model | Network | str | os.PathLike):
        raise BayeswoodError(
            "validate takes a model or its file, and then the data, not a {name}.",
            name=type(model).__name__,
        )

    weighing = Roles(weight=wanted.weight, survey_weight=wanted.survey_weight)
    job, also = JobOptions(weighing, reading, run), () if by is None else (by,)
    with using_threads(run.threads):
        if (net := network_in(model)) is not None:
            subject, dataset = node_subject(net, target, data, job, also, wanted.deciding, scale)
            fitted, schema = None, subject.model.schema
        else:
            fitted = fitted_of(model)
            subject, schema = _subject(fitted, wanted.deciding, scale), fitted.predictor.schema
            if target not in (None, schema.target):
                raise BayeswoodError(
                    "This model predicts {target!r}, not {other_target!r}. Leave out the target.",
                    target=schema.target,
                    other_target=target,
                )
            subject = subject._replace(digests=fitted.digests)
            job = replace(job, roles=weighing.over(fitted.roles))
            dataset = job.dataset(data, schema.target, schema, also)
        if weighing.weight_column not in (None, *(names := dataset.synopsis.column_names)):
            raise unknown(Message("weight column"), weighing.weight_column, names)
        if reference is not None:
            earlier = job.dataset(reference, None, schema)
            subject = with_reference(subject, earlier, run.seed)
        elif fitted is None:
            example = Remedy("reference", "training.csv")
            note(
                "A network's drift is checked only against a table, as in {example}.",
                example=example,
            )
        elif fitted.profile is not None:
            subject = subject._replace(profile=with_own_score(fitted.profile, fitted.predictor))
        else:
            warn(
                "This model keeps no profile of its training rows, so drift is not checked. Give "
                "those rows, as in {reference}.",
                reference=Remedy("reference", "training.csv"),
            )
        subject = subject._replace(risk=_risk_setting(subject, fitted, risk))
        result = Validation(subject, dataset, by, reading.fold_levels)
    result._names = file_name(data), None if reference is None else file_name(reference) or ""
    return result


def _subject(fitted: Fitted, deciding: CutoffOptions, scale: Mapping[str, Any]) -> Subject:
    """Any model of two classes favours one, though only a sum of tables has points."""
    schema, points, favoured = fitted.predictor.schema, None, None
    decider = Decider(fitted, deciding, scale)
    if len(schema.classes) == 2:
        favoured = favoured_by(fitted, parse(scale, ScaleOptions)[0].good)
        try:
            # A card keeps the totals of its page, whichever class is counted as bad.
            is_card = card_in(fitted.predictor) is not None
            asked = {k: v for k, v in scale.items() if k != "good" or not is_card}
            points = (decider.card or Scorecard(fitted, asked))._points.scale
        except BayeswoodError:
            if scale.keys() - {"good"}:
                raise
    elif scale:
        raise BayeswoodError(
            "{scale} needs two classes, and {target!r} has {n}. Leave it out.",
            scale=next(iter(scale)),
            target=schema.target,
            n=len(schema.classes),
        )
    decide = partial(_decisions, decider)
    subject = Subject(fitted.method, fitted.predictor, None, deciding, decide, favoured, points)
    return subject._replace(notices=fitted.edit_notices, notice_keys=fitted.edit_keys)


def _risk_setting(subject: Subject, fitted: Fitted | None, wanted: RiskOptions) -> RiskSetting:
    """The event is the model's own, however common it has become."""
    if fitted is None:
        return risk_setting(subject.model.schema, expected_shares(subject.model), wanted)
    if wanted.event is None:
        wanted = replace(wanted, event=fitted.options.get("event"))
    risk = risk_setting(subject.model.schema, class_weights_of(fitted.predictor), wanted)
    if fitted.method != "risk-score":
        return risk
    card = Scorecard(fitted, {})
    highest = round(card.base + sum(points.max() for points in card.tables.values()))
    return risk._replace(
        totals=partial(totals_on, card._points.scale, range(highest + 1), risk.event)
    )


def _decisions(decider: Decider, table: Table, probabilities: Floats) -> Indices:
    return decider(table, probabilities)[0]
