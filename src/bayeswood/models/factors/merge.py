"""Adding up models that are made of counts. The result is the model of all their rows."""

from collections.abc import Iterator, Sequence
from functools import reduce
from operator import add

import numpy as np
from msgspec.structs import replace

from bayeswood.base.arrays import Floats, Indices
from bayeswood.base.messages import BayeswoodError
from bayeswood.base.phrases import Message, listed
from bayeswood.cells.units import is_same_unit
from bayeswood.models.factors.density import Density
from bayeswood.models.factors.factor_model import FactorModel, Tally
from bayeswood.schema.columns import Column, Schema
from bayeswood.schema.finders import LevelFinder, widened
from bayeswood.stats.class_weights import class_units
from bayeswood.stats.counts import Counts, shape_of
from bayeswood.stats.disclosure import LEAST_ROWS, is_many_valued, outwards, without_rare
from bayeswood.stats.words import WordCounts

# For each nominal attribute, the rows that have each level, counted up to `LEAST_ROWS`.
LevelRows = dict[str, tuple[int, ...]]


def differences(model: FactorModel, other: FactorModel) -> Iterator[str]:
    """What keeps two models from being pooled. Their levels and classes may differ."""
    if model.schema.target != other.schema.target:
        yield Message(
            "their targets are {target!r} and {other_target!r}",
            target=model.schema.target,
            other_target=other.schema.target,
        )
        return
    if lone := sorted(model.schema.places.keys() ^ other.schema.places.keys()):
        yield Message("only one of them uses {lone}", lone=listed(lone))
        return
    for column in model.schema.attributes:
        twin = other.schema[column.name]
        if column.kind is not twin.kind:
            yield Message("column {column!r} is of a different type in each", column=column.name)
        elif column.units and twin.units and not is_same_unit(column.units[0], twin.units[0]):
            yield Message(
                "{column!r} is in {units!r} and in {other_units!r}",
                column=column.name,
                units=column.units[0],
                other_units=twin.units[0],
            )
        elif (column.cuts, column.cuts_going_up) != (twin.cuts, twin.cuts_going_up):
            yield Message("the cuts of {column!r} differ", column=column.name)
        elif column.special != twin.special:
            yield Message("the special codes of {column!r} differ", column=column.name)
    if unshared := _structure(model) ^ _structure(other):
        yield Message(
            "their tables or densities over {unshared} differ",
            unshared=listed(min(unshared)[0][:-1]),
        )


def _structure(model: FactorModel) -> set[tuple[tuple[str, ...], str]]:
    return {
        (term.scope, repr((term.distribution, model.moments_by_name[term.scope[0]].grouping)))
        if isinstance(term, Density)
        else (term.scope, repr(term.given))
        for member in model.scoped
        for term in member
    }


def united_schema(
    models: Sequence[FactorModel], level_rows: Sequence[LevelRows | None]
) -> tuple[Schema, LevelRows]:
    """The levels of them all, with those that are still rare pooled; and the rows of each.

    A model with no `level_rows` has them in its counts.
    """
    schema = reduce(_united, (model.schema for model in models))
    found: LevelRows = {}
    for column in (c for c in schema.attributes if c.kind.has_levels):
        name, n_rows = column.name, np.zeros(column.size + 1)
        if not is_many_valued(column) and not any(level_rows):
            continue
        for model, own in zip(models, level_rows, strict=True):
            more = own[name] if own else _weight_by_level(model, name)
            np.add.at(n_rows, places_in(model.schema[name], column)[:-1], more)
        kept = without_rare(column, n_rows)
        schema = schema.replacing({name: kept})
        found[name] = capped(np.bincount(places_in(column, kept), n_rows)[:-1].astype(float))
    return schema, found


def capped(n_rows: Floats) -> tuple[int, ...]:
    """The rows of each level, as far as it matters whether it is rare."""
    return tuple(np.minimum(n_rows, LEAST_ROWS).astype(int).tolist())


def _weight_by_level(model: FactorModel, name: str) -> Floats:
    found = (counts.marginal((name,)).known for counts in model.counts if name in counts.scope)
    return next(found, np.zeros(model.schema[name].size))


def with_round_spans(model: FactorModel) -> FactorModel:
    """The model without its rows' extremes. No probability depends on them."""
    moments = tuple(replace(m, span=m.span and outwards(*m.span)) for m in model.moments)
    return replace(model, moments=moments) if moments else model


def pooled(models: Sequence[FactorModel], scales: Sequence[float], schema: Schema) -> FactorModel:
    """The first model's structure over the tallies of all, each multiplied by its scale."""
    by_key: dict[object, list[Tally]] = {}
    for model, scale in zip(models, scales, strict=True):
        places = {c.name: places_in(c, schema[c.name]) for c in model.schema.columns if c.is_coded}
        for tally in model.tallies:
            by_key.setdefault(_key(tally), []).append(moved(tally, schema, places, scale))
    recalled = [(m.smoothing.class_rows, m.schema) for m in models if m.smoothing]
    class_rows = None
    if all(rows for rows, _ in recalled):
        class_rows = np.array([_by_class(*each, schema, 0) for each in recalled], np.intp).sum(0)
    return remade(models[0], schema, [reduce(add, parts) for parts in by_key.values()], class_rows)


def _key(tally: Tally) -> object:
    if isinstance(tally, WordCounts):
        return tally.attribute
    return tally.scope if isinstance(tally, Counts) else tally.grouping


def _by_class(values: Sequence[float], own: Schema, wider: Schema, otherwise: float) -> Floats:
    """The values of its `own` classes, in the order of the `wider` ones."""
    result = np.full(len(wider.classes), otherwise, np.float64)
    result[places_in(own.class_column, wider.class_column)[:-1]] = values
    return result


def remade(
    model: FactorModel,
    schema: Schema,
    tallies: Sequence[Tally],
    class_rows: Indices | None,
) -> FactorModel:
    """`model.with_counts`, under a schema that may have more classes than its prior names.

    `class_rows` is how many rows of each class are behind the `tallies`, if that is known.
    """
    smoothing = model.smoothing
    assert smoothing is not None
    if smoothing.class_rows and class_rows is not None:
        totals = next(t for t in tallies if isinstance(t, Counts) and len(t.scope) == 1).known
        units = class_units(totals, class_rows)
        scales = () if units is None else tuple(units.tolist())
        smoothing = replace(smoothing, class_scales=scales, class_rows=tuple(class_rows.tolist()))
    elif own := smoothing.class_scales:
        scales = tuple(_by_class(own, model.schema, schema, min(own)).tolist())
        smoothing = replace(smoothing, class_scales=scales, class_rows=())
    else:
        smoothing = replace(smoothing, class_rows=())
    if isinstance(smoothing.prior, tuple) and schema.classes != model.schema.classes:
        if len(set(smoothing.prior)) > 1:
            new = [label for label in schema.classes if label not in model.schema.classes]
            raise BayeswoodError(
                "The model's prior gives no probability for {new}. Fit it again with a prior for "
                "every class.",
                new=listed(new),
            )
        smoothing = replace(smoothing, prior=(1.0,) * len(schema.classes))
    named = model.selector.schema.attributes if model.selector else ()
    if any(c.name in schema and {*c.own_levels} - {*schema[c.name].own_levels} for c in named):
        model = replace(model, selector=None)  # it names levels that have since been pooled
    return with_round_spans(model.with_counts(tallies, schema, smoothing))


def _united(schema: Schema, other: Schema) -> Schema:
    def united(column: Column) -> Column:
        own = schema[column.name]
        if column.tick_box and own.size < 2:  # rows that are all ticked do not show what it is
            own, column = column, own
        labels = dict(zip(column.own_levels, column.level_labels, strict=False))
        wider = widened(own, column.own_levels, labels)
        return wider.pooling(range(wider.size)) if column.pooled else wider

    return schema.replacing({c.name: united(c) for c in other.columns if c.kind.has_levels})


def places_in(column: Column, wider: Column) -> Indices:
    """Where each code of `column`, the one for missing included, is in `wider`."""
    if column.levels is None:
        return np.arange(column.size + 1)
    finder = LevelFinder(wider)
    return np.array([*map(finder.code, column.levels), wider.size], np.intp)


def moved(tally: Tally, schema: Schema, places: dict[str, Indices], scale: float) -> Tally:
    """The tally under `schema`, in which each column's codes have these `places`."""
    if isinstance(tally, Counts):
        weights = np.zeros(shape_of(schema, tally.scope))
        np.add.at(weights, np.ix_(*(places[name] for name in tally.scope)), tally.weights * scale)
        return Counts(tally.scope, weights)

    def by_class(array: Floats) -> Floats:
        wider = np.zeros((len(array), len(schema.classes) + 1))
        wider[:, places[schema.class_column.name][:-1]] = array
        return wider[:, :-1]

    if isinstance(tally, WordCounts):
        return tally._replace(weights=by_class(tally.weights) * scale)
    weights, means, deviations = map(by_class, tally.arrays)
    return replace(tally, weights=weights * scale, means=means, deviations=deviations)
