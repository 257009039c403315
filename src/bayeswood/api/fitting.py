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
from bayeswood.data.large.sizing import size_text
from bayeswood.data.training import Training
from bayeswood.engines.source import MemorySource, Source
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
        return fit_source(*job.source(data, target), method, method_options)


def fit_table(training: Training, method: str, options: Any, seed: int) -> Model:
    """`fit`, once the rows are in memory and the options are checked."""
    return fit_source(MemorySource(training.table, seed), training, method, options)


def fit_source(source: Source, training: Training, method: str, options: Any) -> Model:
    """`fit`, given what `Job.source` gives."""
    learner, schema, n_rows = methods.learner_of(method), source.schema, source.n_rows
    sample_size = sample_size_of(source, method)
    present = np.flatnonzero(source.class_weights())
    if len(present) == 1:
        only = schema.classes[present[0]]
        warn(f"Every row has the class {only!r}, so the model gives every row the same answer.")
        if learner.needs != "counts":  # a model made of counts can still be updated
            source = MemorySource(source.rows().under(schema.select(())), source.seed)
    predictor = learner.learn(source, options)
    fields = (method, as_dict(options), source.seed, training.roles, n_rows, tuple(schema.places))
    return Model(file.Fitted(*fields, predictor, sample_size, training.mean_survey_weight))


def sample_size_of(source: Source, method: str) -> int | None:
    """The rows in memory, if they are only a sample. The user is told what that means."""
    size, needs = len(source.rows()), methods.learner_of(method).needs
    if size == source.n_rows:
        return None
    more = as_typed("memory", size_text(source.memory_needed))
    if needs == "rows":
        raise BayeswoodError(
            f"{method} keeps all its rows, and these {source.n_rows:,} do not fit in the memory "
            f"allowed. Use another method, or allow more, as in {more}."
        )
    sample = f"a random sample of {size:,} of the {source.n_rows:,} rows"
    what = f"The {method} model is learnt from {sample}."
    if needs == "counts":
        what = f"Cuts and structure are learnt from {sample}; the tables count every row."
    warn(f"{what} To use every row throughout, allow {more}.")
    return size


def load(path: PathLike) -> Model:
    """Open a model that `Model.save` or `bayeswood fit` wrote."""
    return Model(file.load(path))
