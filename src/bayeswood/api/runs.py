"""A method with its rows and options: what is evaluated, and what a report must repeat."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bayeswood.api.fitting import fit_source
from bayeswood.api.job import Job
from bayeswood.api.model import Model
from bayeswood.base.work import using_threads
from bayeswood.data.reading import source_name
from bayeswood.data.table import Table
from bayeswood.data.training import Training
from bayeswood.engines.source import MemorySource, Source
from bayeswood.methods import learner_of
from bayeswood.models.predictor import Predictor


@dataclass(frozen=True, eq=False)
class Run:
    """`options` are the method's, and `more_options` those of the evaluation.

    `in_memory` names the arguments that were objects, which no command can spell.
    """

    job: Job
    source: Source
    training: Training
    data_name: str | None
    method: str
    options: Any
    more_options: tuple[Any, ...] = ()
    in_memory: tuple[str, ...] = ()

    def learn(self, table: Table) -> Predictor:
        """Fit on some of the rows."""
        if table is self.training.table:  # which may be a sample that stands for them all
            return self.learn_from(self.source)
        return self.learn_from(MemorySource(table, self.job.run.seed))

    def learn_from(self, source: Source) -> Predictor:
        """Fit on the rows of a source."""
        return learner_of(self.method).learn(source, self.options)

    def fit(self) -> Model:
        """Fit on all of them."""
        with using_threads(self.job.run.threads):
            return fit_source(self.source, self.training, self.method, self.options)


def file_name(data: Any) -> str | None:
    """A report is sent to others, so it gets no folder, nor an address that may hold a password."""
    name = source_name(data)
    return name if isinstance(data, str | os.PathLike) and name == Path(data).name else None
