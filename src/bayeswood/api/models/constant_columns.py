"""Columns that were constant, or blank, in a model's rows, and that later rows can still teach.

All the earlier values were one, so their counts are known under any later cuts or levels.
"""

import math
from collections.abc import Sequence
from dataclasses import fields

import numpy as np
from msgspec.structs import replace

from bayeswood.base.arrays import Floats, Indices
from bayeswood.base.messages import warn
from bayeswood.datasets.source import Source
from bayeswood.models.factors.factor_model import FactorModel
from bayeswood.models.factors.merge import moved, places_in
from bayeswood.models.saving.file import Fitted
from bayeswood.models.saving.profile import Distribution, weights_in
from bayeswood.schema.columns import Column, Schema
from bayeswood.schema.table import Table, bins_of
from bayeswood.stats.binning import BinningOptions, binned_schema
from bayeswood.stats.disclosure import LEAST_ROWS


def constants_of(fitted: Fitted) -> dict[str, float]:
    """The one number of each attribute that has only had one; NaN for one that has had no value."""
    found, given = {}, fitted.options.get("cuts") or ()
    for column in _model(fitted).schema.attributes:
        if not column.is_coded or column.cuts or column.levels or column.name in given:
            continue
        known = _by_class(fitted, column.name).sum()
        span = fitted.profile.span(column.name) if fitted.profile else None
        if not known:
            found[column.name] = math.nan
        elif span and (span[0] == span[1] or known < LEAST_ROWS):  # a rare value is kept roughly
            found[column.name] = span[0] / 2 + span[1] / 2
    return found


def with_first_cuts(fitted: Fitted, source: Source, constants: dict[str, float]) -> Schema:
    """The model's schema, with those of its `constants` that are numbers cut as one fit would."""
    schema, rows, target = _model(fitted).schema, source.rows(), source.schema.class_column
    labels = places_in(schema.class_column, target)[:-1].astype(np.int32)

    def cut(name: str) -> Column:
        earlier = _by_class(fitted, name) * len(rows) / source.n_rows
        arrays = {
            name: np.append(rows.numbers(name), np.full(len(labels), constants[name])),
            target.name: np.append(rows.labels, labels),
        }
        weights = np.append(rows.weights, earlier)
        return _cut(fitted, Table(source.schema.select([name]), arrays, weights))

    return schema.replacing({n: cut(n) for n in constants if source.schema[n].kind.is_quantity})


def _cut(fitted: Fitted, rows: Table) -> Column:
    """The one attribute of the rows, cut by the model's rule."""
    own = {field.name for field in fields(BinningOptions)} - {"cuts", "special"}
    options = BinningOptions(**{k: v for k, v in fitted.options.items() if k in own})
    return binned_schema(rows.take(rows.weights > 0), options).attributes[0]


def aligned(parts: Sequence[Fitted], schemas: Sequence[Schema]) -> list[Fitted]:
    """The models, with a column that is constant in some of them coded alike in all."""
    result, constants = list(parts), list(map(constants_of, parts))
    for name in dict.fromkeys(name for each in constants for name in each):
        if not all(name in schema and schema[name].is_coded for schema in schemas):
            continue
        columns, values = [each[name] for each in schemas], [each.get(name) for each in constants]
        varied = [column for column, value in zip(columns, values, strict=True) if value is None]
        shared = _shared(varied) if varied else _between(parts, name, [c[name] for c in constants])
        profiled = [part.profile.attributes.get(name) for part in parts if part.profile]
        deciles = max((each.cuts or () for each in profiled if each), key=len, default=())
        for place, (own, value) in enumerate(zip(columns, values, strict=True)):
            if value is not None and math.isnan(value) and not own.special:
                result[place] = _recoded(result[place], shared, value, deciles)
            elif own.kind.is_quantity and shared.kind.is_quantity:
                column = own.binned(shared.cuts or (), shared.cuts_going_up)
                result[place] = _recoded(result[place], column, value, deciles)
    return result


def _between(parts: Sequence[Fitted], name: str, values: list[float]) -> Column:
    """The column of models in each of which it is constant, cut as one fit would."""
    known = [(part, v) for part, v in zip(parts, values, strict=True) if not math.isnan(v)]
    if not known:
        return _model(parts[0]).schema[name]
    labels = [label for part, _ in known for label in _model(part).schema.classes]
    code_of = {label: code for code, label in enumerate(dict.fromkeys(labels))}
    schema = _model(known[0][0]).schema
    target = Column(schema.class_column.name, tuple(code_of))
    arrays = {
        name: np.array([value for part, value in known for _ in _model(part).schema.classes]),
        target.name: np.array([code_of[label] for label in labels], np.int32),
    }
    weights = np.concatenate([_by_class(part, name) for part, _ in known])
    return _cut(parts[0], Table(Schema((schema[name], target), target.name), arrays, weights))


def _shared(varied: list[Column]) -> Column:
    """The column that all can count in, given those of the models in which it varies."""
    first = varied[0]
    if not all(column.kind.is_quantity for column in varied) or len({c.cuts for c in varied}) == 1:
        return first
    warn(
        "Column {name!r} was constant in one model, and the others cut it differently, so only "
        "the cuts that they share are kept. Fit each like a model in which it varies.",
        name=first.name,
    )
    return first.binned(sorted(set.intersection(*({*(c.cuts or ())} for c in varied))))


def _recoded(
    fitted: Fitted, column: Column, value: float | None, deciles: tuple[float, ...]
) -> Fitted:
    """Its counts in `column`, which has their one `value`, or else no cut that they lack."""
    model, name = _model(fitted), column.name
    if (own := model.schema[name]) == column:
        return fitted
    schema = model.schema.replacing({name: column})
    places = {c.name: np.arange(c.size + 1) for c in model.schema.columns if c.is_coded}
    places[name] = _places(own, column, value)
    tallies = [moved(tally, schema, places, 1.0) for tally in model.tallies]
    assert model.smoothing is not None
    profile, rows = fitted.profile, fitted.level_rows
    if value is not None and profile and name in profile.attributes:
        found = _distribution(profile.attributes[name], column, value, deciles)
        profile = replace(profile, attributes={**profile.attributes, name: found})
    if rows is not None:
        nominal = (c for c in schema.attributes if c.kind.has_levels)
        rows = {c.name: (0,) * c.size if c is column else rows[c.name] for c in nominal}
    predictor = model.with_counts(tallies, schema, model.smoothing)
    return replace(fitted, predictor=predictor, profile=profile, level_rows=rows)


def _places(own: Column, column: Column, value: float | None) -> Indices:
    if not (
        own.kind.is_quantity and column.kind.is_quantity
    ):  # every row is in the cell for missing
        return np.full(own.size + 1, column.size)
    in_bins = [*own.edges, math.inf] if value is None else [value]
    real = bins_of(np.array(in_bins), replace(column, special=())).clip(max=column.n_bins - 1)
    apart = bins_of(np.array([*own.special, math.nan]), column)
    return np.append(real, apart).astype(np.intp)


def _distribution(
    own: Distribution, column: Column, value: float, cuts: tuple[float, ...]
) -> Distribution:
    """In its profile too, a constant takes the cuts of a model in which the column varies."""
    if column.kind.has_levels:
        return Distribution((*[0.0] * column.size, sum(own.weights)))
    numbers = np.array([value, *column.special, math.nan])
    weights = np.append(np.zeros(len(numbers)), own.weights)[-len(numbers) :]
    found = weights_in(numbers, column.binned(cuts), weights)
    return Distribution(tuple(found.tolist()), cuts, own.span)


def _by_class(fitted: Fitted, name: str) -> Floats:
    """The weight of the rows of each class that have a real value in the column."""
    model = _model(fitted)
    counts = next(each for each in model.counts if name in each.scope)
    known = counts.marginal((name, model.schema.class_column.name)).known
    return known[: model.schema[name].n_bins].sum(axis=0)


def _model(fitted: Fitted) -> FactorModel:
    assert isinstance(fitted.predictor, FactorModel)
    return fitted.predictor
