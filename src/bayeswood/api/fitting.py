"""`fit` and `load`."""

from typing import Any

import numpy as np

from bayeswood import methods
from bayeswood.api.job import job_of
from bayeswood.api.model import Model
from bayeswood.api.pooling import fit_like, fitted_of
from bayeswood.base.files import PathLike
from bayeswood.base.messages import BayeswoodError, as_typed, warn
from bayeswood.base.options import as_dict
from bayeswood.base.work import using_threads
from bayeswood.data.training import Training
from bayeswood.engines.source import MemorySource
from bayeswood.models import file


def fit(
    data: Any,
    target: str | None = None,
    method: str | None = None,
    *,
    like: Model | PathLike | None = None,
    **options: Any,
) -> Model:
    """Learn to predict the column `target` from the other columns of `data`.

    `data` is a path, a glob, a database's URL, a pandas or polars frame, an Arrow table or a list
    of dicts. `options` are column roles, reading options, run options and the method's own: see
    `bayeswood methods`. The default method is `refined-nb`.

    `like` is a model made of counts, or its file. The new model then has its target, method, cuts
    and structure, and the counts of `data` alone, so that the two can be merged.
    """
    if like is not None:
        earlier = fitted_of(like)
        settled = earlier.predictor.schema.target, earlier.method
        if (target or settled[0], method or settled[1]) != settled:
            raise BayeswoodError(
                f"The earlier model is {settled[1]} for {settled[0]!r}, and a model like it must "
                "be too. Leave out the target and the method."
            )
        return fit_like(earlier, data, options)
    if target is None:
        raise BayeswoodError(f"Name the column to predict, as in {as_typed('target', 'class')}.")
    method = method or methods.DEFAULT
    job, (method_options,) = job_of(options, methods.learner_of(method).options)
    with using_threads(job.run.threads):
        return fit_table(job.training(data, target), method, method_options, job.run.seed)


def fit_table(training: Training, method: str, options: Any, seed: int) -> Model:
    """`fit`, once the rows are in memory and the options are checked."""
    table = training.table
    learner = methods.learner_of(method)
    present = np.flatnonzero(np.bincount(table.labels))
    if len(present) == 1:
        only = table.schema.classes[present[0]]
        warn(f"Every row has the class {only!r}, so the model gives every row the same answer.")
        if learner.needs != "counts":  # a model made of counts can still be updated
            table = table.under(table.schema.select(()))
    predictor = learner.learn(MemorySource(table, seed), options)
    offered = tuple(training.table.schema.places)
    fields = (method, as_dict(options), seed, training.roles, len(table), offered, predictor)
    return Model(file.Fitted(*fields, mean_survey_weight=training.mean_survey_weight))


def load(path: PathLike) -> Model:
    """Open a model that `Model.save` or `bayeswood fit` wrote."""
    return Model(file.load(path))
