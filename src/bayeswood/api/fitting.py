"""`fit` and `load`."""

from typing import Any

import numpy as np

from bayeswood import methods
from bayeswood.api.job import job_of
from bayeswood.api.model import Model
from bayeswood.base.files import PathLike
from bayeswood.base.messages import warn
from bayeswood.base.options import as_dict
from bayeswood.base.work import using_threads
from bayeswood.data.training import Training
from bayeswood.engines.source import MemorySource
from bayeswood.models import file


def fit(data: Any, target: str, method: str = methods.DEFAULT, **options: Any) -> Model:
    """Learn to predict the column `target` from the other columns of `data`.

    `data` is a path, a glob, a database's URL, a pandas or polars frame, an Arrow table or a list
    of dicts. `options` are column roles, reading options, run options and the method's own: see
    `bayeswood methods`.
    """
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
