"""Adding up models that are made of counts. The result is the model of all their rows."""

from collections.abc import Iterator, Sequence
from functools import reduce
from operator import add

import numpy as np
from msgspec.structs import replace

from bayeswood.base.arrays import Floats, Indices
from bayeswood.base.messages import BayeswoodError, listed
from bayeswood.models.density import Density
from bayeswood.models.factor_model import FactorModel, Tally
from bayeswood.schema.columns import Column, Schema
from bayeswood.schema.finders import LevelFinder, widened
from bayeswood.stats.counts import Counts, shape_of


def differences(model: FactorModel, other: FactorModel) -> Iterator[str]:
    """What keeps two models from being pooled. Their levels and classes may differ."""
    if model.schema.target != other.schema.target:
        yield f"their targets are {model.schema.target!r} and {other.schema.target!r}"
        return
    if lone := sorted(model.schema.places.keys() ^ other.schema.places.keys()):
        yield f"only one of them uses {listed(lone)}"
        return
    for column in model.schema.attributes:
        twin = other.schema[column.name]
        if len({(c.is_numeric, c.date is None, c.clock) for c in (column, twin)}) > 1:
            yield f"column {column.name!r} is of a different type in each"
        elif (column.cuts, column.cuts_going_up) != (twin.cuts, twin.cuts_going_up):
            yield f"the cuts of {column.name!r} differ"
        elif column.special != twin.special:
            yield f"the special codes of {column.name!r} differ"
    if unshared := _structure(model) ^ _structure(other):
        yield f"their tables or densities over {listed(min(unshared)[0][:-1])} differ"


def _structure(model: FactorModel) -> set[tuple[tuple[str, ...], str]]:
    return {
        (term.scope, repr((term.distribution, model.moments_by_name[term.scope[0]].grouping)))
        if isinstance(term, Density)
        else (term.scope, repr(term.given))
        for member in model.scoped
        for term in member
    }


def pooled(models: Sequence[FactorModel], scales: Sequence[float]) -> FactorModel:
    """The first model's structure over the tallies of all, each multiplied by its scale."""
    schema = reduce(_united, (model.schema for model in models))
    by_key: dict[object, list[Tally]] = {}
    for model, scale in zip(models, scales, strict=True):
        places = {c.name: places_in(c, schema[c.name]) for c in model.schema.columns if c.is_coded}
        for tally in model.tallies:
            key = tally.scope if isinstance(tally, Counts) else tally.grouping
            by_key.setdefault(key, []).append(_moved(tally, schema, places, scale))
    return remade(models[0], schema, [reduce(add, parts) for parts in by_key.values()])


def remade(model: FactorModel, schema: Schema, tallies: Sequence[Tally]) -> FactorModel:
    """`model.with_counts`, under a schema that may have more classes than its prior names."""
    smoothing = model.smoothing
    assert smoothing is not None
    if isinstance(smoothing.prior, tuple) and schema.classes != model.schema.classes:
        if len(set(smoothing.prior)) > 1:
            new = [label for label in schema.classes if label not in model.schema.classes]
            raise BayeswoodError(
                f"The model's prior gives no probability for {listed(new)}. Fit it again with a "
                "prior for every class."
            )
        smoothing = replace(smoothing, prior=(1.0,) * len(schema.classes))
    return model.with_counts(tallies, schema, smoothing)


def _united(schema: Schema, other: Schema) -> Schema:
    nominal = [column for column in other.columns if column.levels is not None]
    return schema.replacing(
        {
            c.name: widened(
                schema[c.name],
                c.levels or (),
                dict(zip(c.levels or (), c.level_labels, strict=False)),
            )
            for c in nominal
        }
    )


def places_in(column: Column, wider: Column) -> Indices:
    """Where each code of `column`, the one for missing included, is in `wider`."""
    if column.levels is None:
        return np.arange(column.size + 1)
    finder = LevelFinder(wider)
    return np.array([*map(finder.find, column.levels), wider.size], np.intp)


def _moved(tally: Tally, schema: Schema, places: dict[str, Indices], scale: float) -> Tally:
    if isinstance(tally, Counts):
        weights = np.zeros(shape_of(schema, tally.scope))
        np.add.at(weights, np.ix_(*(places[name] for name in tally.scope)), tally.weights * scale)
        return Counts(tally.scope, weights)

    def by_class(array: Floats) -> Floats:
        wider = np.zeros((len(array), len(schema.classes) + 1))
        wider[:, places[schema.class_column.name][:-1]] = array
        return wider[:, :-1]

    weights, means, deviations = map(by_class, tally.arrays)
    return replace(tally, weights=weights * scale, means=means, deviations=deviations)
