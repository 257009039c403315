"""`Model.recalibrate`: the same terms, moved to a population's rate or to later rows."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
from msgspec.structs import replace

from bayeswood.api.job import job_of
from bayeswood.api.models.answers import score
from bayeswood.api.models.scorecard import favoured_by
from bayeswood.base.arrays import Floats
from bayeswood.base.messages import BayeswoodError, unknown
from bayeswood.base.phrases import Message, Remedy, listed
from bayeswood.base.work import using_threads
from bayeswood.datasets.source import Source, source_of
from bayeswood.evaluation.held_out import held_weighing
from bayeswood.models.class_weights import class_weights_of
from bayeswood.models.factors.factor_model import FactorModel
from bayeswood.models.recalibration import Recalibration, can_stretch, shifted, stretched
from bayeswood.models.saving.file import Fitted
from bayeswood.models.saving.profile import with_moved_score
from bayeswood.schema.coder import report_unseen
from bayeswood.schema.columns import Schema
from bayeswood.schema.finders import class_code
from bayeswood.schema.good_class import event_class
from bayeswood.schema.table import Table
from bayeswood.stats.recalibration import fitted_shifts, fitted_slope

_SLACK = 0.011  # shares that were rounded to whole percentages may miss 1 by this much


def recalibrated(
    fitted: Fitted, data: Any, rate: Any, rescale: bool, options: Mapping[str, Any]
) -> Fitted:
    """The model at the `rate`, or else at that of the rows of `data`."""
    model = _sum_of(fitted)
    if isinstance(data, Real | Mapping) and rate is None and _is_rate(data):
        data, rate = None, data
    if (data is None) == (rate is None):
        raise BayeswoodError(
            "Give either later rows or the population's rate, as in {rate}.",
            rate=Remedy("rate", 0.04),
        )
    if data is not None:
        return _to_rows(fitted, model, data, rescale, options)
    job_of(options)
    if idle := [*options, *(["rescale"] if rescale else [])]:
        raise BayeswoodError(
            "Only later rows use {idle}. Give them in place of the rate, or leave it out.",
            idle=listed(idle),
        )
    return at_shares(fitted, *_shares_of(fitted, rate))


def at_shares(fitted: Fitted, shares: Floats, event: int | None) -> Fitted:
    """By Bayes' rule: each class looks as it did, and only its share has changed."""
    model, before = _sum_of(fitted), _present_shares(fitted)
    known = before > 0
    shifts = np.log(np.where(known, shares, 1) / np.where(known, before, 1))
    record = Recalibration(tuple(before.tolist()), tuple(shares.tolist()), event)
    return _recorded(fitted, shifted(model, shifts, shares), record)


def _is_rate(value: Any) -> bool:
    """A dict of columns has lists for its values."""
    values = value.values() if isinstance(value, Mapping) else [value]
    return all(isinstance(each, Real) for each in values)


def _sum_of(fitted: Fitted) -> FactorModel:
    model = fitted.predictor
    if not isinstance(model, FactorModel) or len(model.members) > 1:
        raise BayeswoodError(
            "A {method} model is not one sum, so it has no start to move and cannot be "
            "recalibrated. Fit it again with weights that give the population's rate, or use a "
            "method such as card, refined-nb or nb.",
            method=fitted.method,
        )
    if np.count_nonzero(class_weights_of(model)) < 2:
        raise BayeswoodError("This model learnt from one class only, so it has no odds to move.")
    return model


def _present_shares(fitted: Fitted) -> Floats:
    """Those of the population that it is now made for."""
    model = _sum_of(fitted)
    weights = class_weights_of(model) if model.lines and not fitted.recalibrations else model.prior
    return weights / weights.sum()


def _event(fitted: Fitted) -> int | None:
    """Of two classes, the one whose share is the rate: the bad one, if either is."""
    model = fitted.predictor
    if len(model.schema.classes) != 2:
        return None
    if isinstance(model, FactorModel) and model.scale and model.scale.is_risk:
        return model.scale.followed
    favoured = favoured_by(fitted)
    if favoured.is_good:
        return 1 - favoured.code
    return event_class(model.schema, class_weights_of(model))


def _shares_of(fitted: Fitted, rate: Any) -> tuple[Floats, int | None]:
    """Each class's share, and the one to speak of. Those not named keep their proportions."""
    schema, before, event = fitted.predictor.schema, _present_shares(fitted), _event(fitted)
    labels = schema.class_column.labels
    example = Remedy("rate", {labels[int(np.where(before > 0, before, 2).argmin())]: 0.04})
    if isinstance(rate, Mapping):
        named = {class_code(schema, label): _share(share) for label, share in rate.items()}
        event = next(iter(named)) if event is not None and len(named) == 1 else event
    elif event is None:
        raise BayeswoodError(
            "{target!r} has {n} classes, so name those that the rate is for, as in {rate}.",
            target=schema.target,
            n=len(labels),
            rate=example,
        )
    else:
        named = {event: _share(rate)}
    if absent := [labels[code] for code in named if not before[code]]:
        raise BayeswoodError(
            "The model learnt from no row of {absent}, so it cannot be given a share.",
            absent=listed(absent),
        )
    others, total = before.copy(), sum(named.values())
    others[list(named)] = 0
    if not named or (total >= 1 - 1e-9 if others.any() else abs(total - 1) > _SLACK):
        raise BayeswoodError(
            "The shares add up to {total:.4g}. Those of all the classes must add up to 1, and "
            "none can be 0.",
            total=total,
        )
    shares = others * (1 - total) / (others.sum() or 1)
    shares[list(named)] = list(named.values())
    return shares / shares.sum(), event


def _share(value: Any) -> float:
    try:
        is_percent = isinstance(value, str) and value.rstrip().endswith("%")
        share = float(value.rstrip().removesuffix("%")) / 100 if is_percent else float(value)
    except (TypeError, ValueError):
        share = math.nan
    if not 0 < share < 1:
        raise BayeswoodError(
            "A rate is a share above 0 and below 1, not {value!r}. For 4%, give {rate}.",
            value=value,
            rate=Remedy("rate", 0.04),
        )
    return share


def _to_rows(
    fitted: Fitted, model: FactorModel, data: Any, rescale: bool, options: Mapping[str, Any]
) -> Fitted:
    if rescale and not can_stretch(model):
        raise BayeswoodError(
            "This {method} model has densities, whose scale cannot be refitted. Leave out "
            "{rescale}, or fit it with bins.",
            method=fitted.method,
            rescale=Remedy("rescale"),
        )
    with using_threads(job_of(options)[0].run.threads):
        source = _later_rows(fitted, data, options)
        totals, rows = source.class_weights(), source.rows()
        if np.count_nonzero(totals) < 2:
            raise BayeswoodError(
                "Every row has the same class, so they give no rate to recalibrate to."
            )
        # A sample of a stream stands for all its rows, class by class.
        drawn = np.bincount(rows.labels, rows.weights, len(totals))
        weights = rows.weights * (totals / np.where(drawn > 0, drawn, 1))[rows.labels]
        slope = None
        if rescale:
            model, slope = stretched(model, _slope(model, rows, weights))
        # As when a card is learnt, a class with no rows is taken to have half a row.
        is_known = class_weights_of(model) > 0
        totals = np.where(totals > 0, totals, is_known * totals.sum() / source.n_rows / 2)
        shares = totals / totals.sum()
        shifts = fitted_shifts(_log_scores(model, rows), weights, shares)
    before, after = tuple(_present_shares(fitted).tolist()), tuple(shares.tolist())
    record = Recalibration(before, after, _event(fitted), source.n_rows, slope)
    return _recorded(fitted, shifted(model, shifts, shares), record)


def _later_rows(fitted: Fitted, data: Any, options: Mapping[str, Any]) -> Source:
    """They are read, weighted and checked for a broken feed as any later rows are."""
    schema, own = fitted.predictor.schema, job_of(options)[0].roles
    job, _ = job_of(options, earlier=fitted.roles)
    dataset = job.dataset(data, schema.target, schema)
    names = dataset.synopsis.column_names
    if schema.target not in names:
        raise unknown(Message("column"), schema.target, names)
    if own.weight_column not in (None, *names):
        raise unknown(Message("weight column"), own.weight_column, names)
    unseen = dict(dataset.unseen(schema))
    if new := unseen.pop(schema.class_column.name, None):
        raise BayeswoodError(
            "The model does not know the class {new}, which {target!r} has in these rows. Leave "
            "those rows out, or fit a new model.",
            new=listed(new[0]),
            target=schema.target,
        )
    report_unseen(unseen, strict=False)
    source = source_of(dataset, schema, held_weighing(dataset, Message("The table")), job.run.seed)
    score(fitted, dataset, Schema(schema.attributes), _nothing, _nothing)
    return source


def _nothing(*_: Any) -> None:
    """Rows are scored only for the warning of drift."""


def _log_scores(model: FactorModel, rows: Table) -> Floats:
    return np.log(np.maximum(model.scored(rows)[0], np.finfo(float).tiny))


def _slope(model: FactorModel, rows: Table, weights: Floats) -> float:
    slope = fitted_slope(_log_scores(model, rows), rows.labels, weights)
    if slope is None:
        raise BayeswoodError(
            "These rows give no scale: the scores either do not rank their classes, or part them "
            "perfectly. Leave out {rescale}, or give more rows.",
            rescale=Remedy("rescale"),
        )
    return slope


def _recorded(fitted: Fitted, model: FactorModel, record: Recalibration) -> Fitted:
    slope = record.slope or 1.0
    shift = _some_log_odds(model) - slope * _some_log_odds(_sum_of(fitted))
    profile = fitted.profile and with_moved_score(fitted.profile, slope, shift)
    recalibrations = (*fitted.recalibrations, record)
    return replace(fitted, predictor=model, profile=profile, recalibrations=recalibrations)


def _some_log_odds(model: FactorModel) -> float:
    """Of the second class, in one row. It has first levels, so that no parent is summed out."""
    cells = [0 if c.is_coded else math.nan for c in model.schema.attributes]
    scores = np.zeros((1, len(model.prior)))
    model.fill_log_scores(np.array(cells, np.float64).reshape(-1, 1), scores)
    return float(scores[0, 1]) - float(scores[0, 0])
