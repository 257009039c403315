"""`merge`, `Model.update` and `fit(like=...)`: models made of counts can be added up."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from bayeswood.api.job import JobOptions, job_of
from bayeswood.api.models.constant_columns import aligned, constants_of, with_first_cuts
from bayeswood.base.messages import BayeswoodError, note, unknown
from bayeswood.base.phrases import Message, Remedy, first_few, joined, listed
from bayeswood.base.work import using_threads
from bayeswood.cells.values import in_order
from bayeswood.datasets.dataset import Dataset
from bayeswood.datasets.inputs import open_dataset
from bayeswood.datasets.rare_levels import level_rows, with_rare_pooled
from bayeswood.datasets.source import training_source
from bayeswood.datasets.weights import is_whole
from bayeswood.datasets.words import word_counts
from bayeswood.methods import learner_of
from bayeswood.models.factors.factor_model import FactorModel
from bayeswood.models.factors.merge import differences, pooled, remade, united_schema
from bayeswood.models.saving.digest import joined_digests
from bayeswood.models.saving.file import Fitted
from bayeswood.models.saving.profile import pooled_profile
from bayeswood.schema.columns import Schema
from bayeswood.schema.detection import learnable_column
from bayeswood.schema.interpretation import Reading
from bayeswood.schema.roles import roles_of

_SMOOTHING_OPTIONS = ("alpha", "smoothing_k", "prior")


def merged(parts: Sequence[Fitted]) -> Fitted:
    """The model that all their rows would have given."""
    parts = aligned(parts, [_counted(part).schema for part in parts])
    for number, part in enumerate(parts[1:], 2):
        if found := _differences(parts[0], part):
            raise BayeswoodError(
                "Models 1 and {number} cannot be merged: {found}. Fit each like one shared "
                "model, as in {like}.",
                number=number,
                found=first_few(found, 3),
                like=Remedy("like", "first.json"),
            )
    n_rows = sum(part.n_rows for part in parts)
    scales, mean = _on_one_scale(parts, n_rows)
    models, recalled = list(map(_counted, parts)), [part.level_rows for part in parts]
    schema, rows = united_schema(models, recalled)
    predictor = pooled(models, scales, schema)
    profiles = [(p.profile, p.predictor.schema, s) for p, s in zip(parts, scales, strict=True)]
    return replace(
        parts[0],
        predictor=predictor,
        changed_by_hand=any(part.changed_by_hand for part in parts),
        n_rows=n_rows,
        mean_survey_weight=mean,
        digests=joined_digests(part.digests for part in parts),
        profile=pooled_profile(profiles, predictor.schema),
        level_rows=rows if any(recalled) else None,
    )


def _on_one_scale(parts: Sequence[Fitted], n_rows: int) -> tuple[list[float], float | None]:
    """What each part's counts are multiplied by, and the mean survey weight of them all."""
    means, first = [part.mean_survey_weight or 1.0 for part in parts], parts[0].mean_survey_weight
    if any(map(_has_shares, parts)):  # they say nothing of how one table weighs against another
        return [1.0] * len(parts), first and first * parts[0].n_rows / n_rows
    # Each site's survey weights were rescaled to its own rows; now they are rescaled to all.
    mean = sum(own * part.n_rows for own, part in zip(means, parts, strict=True)) / max(n_rows, 1)
    return [own / mean for own in means], first and mean


def _has_shares(part: Fitted) -> bool:
    return is_whole((part.mean_survey_weight or 1.0) * part.n_rows, part.n_rows)


def updated(fitted: Fitted, data: Any, options: Mapping[str, Any]) -> Fitted:
    """The model with the rows of `data` added."""
    job = _job_like(fitted, options)
    with using_threads(job.run.threads):
        dataset, known = _read_like(fitted, job, data)
        if dataset.n_rows:
            return merged([fitted, _counted_like(fitted, job, dataset, known, is_added=True)])
    dataset.unseen(known)  # refuses the wrong columns
    if (weight := job.roles.weight_column) not in (None, *dataset.synopsis.column_names):
        raise unknown(Message("weight column"), weight, dataset.synopsis.column_names)
    note("The table has no rows, so nothing was added to the model.")
    return fitted


def fit_like(like: Fitted, data: Any, options: Mapping[str, Any]) -> Fitted:
    """A model of `data` alone, with the columns, cuts, structure and options of `like`."""
    job = _job_like(like, options)
    with using_threads(job.run.threads):
        return _counted_like(like, job, *_read_like(like, job, data), is_added=False)


def _job_like(like: Fitted, options: Mapping[str, Any]) -> JobOptions:
    _counted(like)
    if fixed := [name for name in options if name in like.options]:
        raise BayeswoodError(
            "The earlier model settles {fixed}. Leave that out.", fixed=listed(fixed)
        )
    return job_of(options, earlier=like.roles)[0]


def _read_like(like: Fitted, job: JobOptions, data: Any) -> tuple[Dataset, Schema]:
    """The rows, and the model's schema. These rows settle the type of a column that was blank."""
    schema = like.predictor.schema
    blank = tuple(
        name
        for name, value in constants_of(like).items()
        if math.isnan(value) and not schema[name].special
    )
    reading = Reading(job.reading, job.roles, schema.select(schema.places.keys() - blank))
    dataset = open_dataset(data, reading._replace(untyped=blank), job.run, schema.target, blank)
    rows = dataset.synopsis
    present = [name for name in blank if dataset.n_rows and name in rows.column_names]
    typed = {name: learnable_column(rows, name, roles_of(rows), None) for name in present}
    return dataset, schema.replacing(typed)


def _counted_like(
    like: Fitted, job: JobOptions, dataset: Dataset, known: Schema, is_added: bool
) -> Fitted:
    """If the result `is_added` to `like` at once, what is rare is judged then, on both."""
    model, constants = _counted(like), constants_of(like)
    source = training_source(dataset, known.target, job.run.seed, known)
    source = with_rare_pooled(source, model.schema if is_added else None)
    nominal = {c.name: c for c in source.schema.columns if c.kind.has_levels}
    schema = with_first_cuts(like, source, constants).replacing(nominal)
    tallies = source.total(model.tally(schema))
    for table in model.word_tables:
        tallies.append(word_counts(source, table.scope[0], table.words if is_added else ()))
    predictor = remade(model, schema, tallies, source.class_rows())
    rows = level_rows(source, schema)
    earlier = like.profile and replace(
        like.profile,
        attributes={n: each for n, each in like.profile.attributes.items() if n not in constants},
    )
    profile = source.profile(predictor, earlier)
    _note_new_levels(model.schema, schema)
    return replace(
        like,
        predictor=predictor,
        profile=profile,
        digests=source.digests(schema),
        roles=source.roles,
        n_rows=source.n_rows,
        mean_survey_weight=source.mean_survey_weight,
        level_rows=rows,
    )


def _note_new_levels(earlier: Schema, schema: Schema) -> None:
    """They may be no more than another spelling, which only the user can tell."""
    new = {c.name: set(c.own_levels) - set(earlier[c.name].own_levels) for c in schema.columns}
    if found := [
        Message("{levels} in {name!r}", levels=listed(in_order(new[name]), 5), name=name)
        for name in new
        if new[name]
    ]:
        note("Added levels that the earlier model lacks: {found}.", found=joined(found, "; "))


def _counted(fitted: Fitted) -> FactorModel:
    if fitted.recalibrations:
        raise BayeswoodError(
            "This model was recalibrated, and adding rows would undo that. Add them to the model "
            "as it was fitted, and recalibrate the result."
        )
    if isinstance(fitted.predictor, FactorModel) and fitted.predictor.is_made_of_counts:
        return fitted.predictor
    if fitted.changed_by_hand and learner_of(fitted.method).needs == "counts":
        raise BayeswoodError(
            "This {method} model was edited by hand, and its tables do not follow from its "
            "counts, so adding rows would undo the edits. Add them to the model as it was fitted, "
            "and edit the result.",
            method=fitted.method,
        )
    raise BayeswoodError(
        "A {method} model is not made of counts, so rows cannot be added to it. Fit it again on "
        "all the rows, or use a method that is, such as nb, nb-c45 or tan.",
        method=fitted.method,
    )


def _differences(first: Fitted, other: Fitted) -> list[str]:
    models = _counted(first), _counted(other)
    if first.method != other.method:
        return [
            Message(
                "one is {method} and the other {other_method}",
                method=first.method,
                other_method=other.method,
            )
        ]
    ours, theirs = first.plain_options, other.plain_options
    found = [
        Message(
            "{name} is {one!r} in one and {other!r} in the other",
            name=name,
            one=ours.get(name),
            other=theirs.get(name),
        )
        for name in _SMOOTHING_OPTIONS
        if ours.get(name) != theirs.get(name)
    ]
    is_mixed = (first.mean_survey_weight is None) != (other.mean_survey_weight is None)
    if is_mixed and not (_has_shares(first) or _has_shares(other)):
        found.append(Message("only one of them has survey weights"))
    return [*found, *differences(*models)]
