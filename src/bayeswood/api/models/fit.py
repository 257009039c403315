"""The ways to get a `Model`: by learning, `load` and `merge`."""

from collections.abc import Iterable, Mapping
from typing import Any

from bayeswood import methods
from bayeswood.api.job import job_of
from bayeswood.api.models.edits import fit_edited
from bayeswood.api.models.model import Model
from bayeswood.api.runs import Run, file_name
from bayeswood.base.files import PathLike
from bayeswood.base.messages import BayeswoodError
from bayeswood.base.phrases import Remedy
from bayeswood.base.work import using_threads
from bayeswood.models.saving import file


def fitted_model(
    data: Any,
    target: str | None,
    method: str | None,
    options: Mapping[str, Any],
    like: Model | PathLike | None = None,
    edits: PathLike | None = None,
) -> Model:
    """What `fit` gives with no test table."""
    if edits is not None:
        if like is not None:
            raise BayeswoodError("edits and like each settle the model. Give only one of them.")
        return Model(fit_edited(edits, data, target, method, options))
    if like is not None:
        from bayeswood.api.models.merge import fit_like

        earlier = fitted_of(like)
        settled = earlier.predictor.schema.target, earlier.method
        if (target or settled[0], method or settled[1]) != settled:
            raise BayeswoodError(
                "The earlier model is {settled} for {target!r}, and a model like it must be too. "
                "Leave out the target and the method.",
                settled=settled[1],
                target=settled[0],
            )
        return Model(fit_like(earlier, data, options))
    if target is None:
        raise BayeswoodError(
            "Name the column to predict, as in {target}.", target=Remedy("target", "class")
        )
    return Model(run_of(data, target, method or methods.DEFAULT, options).fit())


def run_of(
    data: Any, target: str, method: str, options: Mapping[str, Any], is_evaluated: bool = False
) -> Run:
    """The method with its rows. If it `is_evaluated`, they are marked with their ids for folds."""
    job, (own,) = job_of(options, methods.learner_of(method).options)
    with using_threads(job.run.threads):
        source = job.source(data, target, methods=[(method, own)], is_evaluated=is_evaluated)
    return Run(job, source, file_name(data), method, own)


def load(path: PathLike) -> Model:
    """Open a model that `Model.save` or `bayeswood fit` wrote."""
    return Model(file.load(path))


def merge(*models: Model | PathLike | Iterable[Model | PathLike]) -> Model:
    """Pool models, or their files, into the one that all their rows would have given.

    They must be made of counts, and have the same cuts and structure: see `like` in `fit`.
    """
    from bayeswood.api.models.merge import merged

    flat = [m for each in models for m in (each if isinstance(each, list | tuple) else [each])]
    if not flat:
        raise BayeswoodError("There is nothing to merge. Give two or more models.")
    return Model(merged([fitted_of(model) for model in flat]))


def fitted_of(model: Any) -> file.Fitted:
    """What a model holds, given the model or its file."""
    return model._fitted if isinstance(model, Model) else file.load(model)
