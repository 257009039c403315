"""A network's answers about one node, for all the rows of a table."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import numpy as np
import numpy.typing as npt
import pyarrow as pa

from bayeswood.api.job import JobOptions, job_of
from bayeswood.api.models.answers import warn_of_order
from bayeswood.api.models.predictions import label_array, label_column
from bayeswood.base.arrays import Floats
from bayeswood.base.messages import BayeswoodError, note, warn
from bayeswood.base.phrases import Message, Remedy, listed
from bayeswood.base.work import using_threads
from bayeswood.cells import arrow
from bayeswood.datasets.dataset import Dataset
from bayeswood.models.predictor import most_probable, warn_of_impossible
from bayeswood.networks.discrete import Discrete, states_of
from bayeswood.networks.gaussian import Gaussian
from bayeswood.networks.inference.answers import QueryOptions, SamplingOptions
from bayeswood.networks.inference.prediction import NodeClassifier, normal_posteriors
from bayeswood.networks.node_rows import as_written, settled_part
from bayeswood.schema.coder import report_unseen
from bayeswood.schema.columns import Column, Schema
from bayeswood.schema.roles import roles_of
from bayeswood.schema.table import Table

R = TypeVar("R")


@dataclass(frozen=True)
class NodePredictor:
    """The node `target` of a network, in which an intervention may have `fixed` some others."""

    network: Discrete | Gaussian
    target: str
    fixed: Mapping[str, Any]

    @property
    def others(self) -> Schema:
        """The nodes that a row can tell."""
        return self.network.schema.select({*self.network.names} - {self.target, *self.fixed})

    def probabilities(self, data: Any, strict: bool, options: Mapping[str, Any]) -> Floats:
        self._need_states(Message("Use predict for its expected value."))
        return self._joined(data, strict, options, _posteriors)

    def predictions(self, data: Any, strict: bool, options: Mapping[str, Any]) -> npt.NDArray[Any]:
        if isinstance(self.network, Gaussian):
            return self._joined(data, strict, options, _posteriors)[:, 0]
        labels = label_array(states_of(self.network.schema[self.target]))
        return labels[self._joined(data, strict, options, _likeliest)]

    def write(
        self, data: Any, strict: bool, options: Mapping[str, Any], write: Callable[[pa.Table], Any]
    ) -> None:
        """Write `Network.predict_table`, in batches if it is large."""
        job, query = _job(options)
        work = partial(_table, self.network.schema[self.target], job.roles.id)
        self._each(data, strict, job, query, work, write)

    def classifier(
        self, dataset: Dataset, strict: bool, options: QueryOptions, aside: Collection[str]
    ) -> NodeClassifier:
        """The network as a classifier for these rows, whose columns `aside` have other uses."""
        network = self._need_states(Message("Only a node with states can be validated."))
        own = network.schema[self.target]
        target = own if own.levels is not None else Column(own.name, own.labels)
        schema = Schema((*self._evidence(dataset, strict, aside).columns, target), self.target)
        return NodeClassifier(network, schema, self.fixed, options)

    def _need_states(self, remedy: str) -> Discrete:
        if isinstance(self.network, Gaussian):
            raise BayeswoodError(
                "{target!r} is a Gaussian node, with no states. {remedy}",
                target=self.target,
                remedy=remedy,
            )
        return self.network

    def _evidence(self, dataset: Dataset, strict: bool, aside: Collection[str]) -> Schema:
        """The other nodes that the rows have. One that they lack is unobserved."""
        columns, others = dataset.synopsis.column_names, self.others
        ignored = roles_of(dataset.synopsis).ignore
        present = others.select({*columns} - {*ignored})
        if absent := [name for name in others.names if name not in columns]:
            lacks = Message("The data lacks {absent}", absent=listed(absent))
            expected = {*aside, *self.network.names}
            strange = [name for name in columns if name not in expected]
            if strict or not present.columns:
                remedy = Message("Add them")
                if present.columns:
                    remedy = Message("Add them, or leave out {strict}", strict=Remedy("strict"))
                raise BayeswoodError(
                    "{lacks}, and has {columns}. {remedy}.",
                    lacks=lacks,
                    columns=listed(columns),
                    remedy=remedy,
                )
            if strange:
                warn(
                    "{lacks}, taken as unobserved, and has {strange}, which the network does not "
                    "know. Check the spelling of the columns.",
                    lacks=lacks,
                    strange=listed(strange),
                )
            else:
                note("{lacks}, taken as unobserved.", lacks=lacks)
        return as_written(dataset, present)

    def _joined(
        self,
        data: Any,
        strict: bool,
        options: Mapping[str, Any],
        answer: Callable[[pa.Table, Floats], npt.NDArray[Any]],
    ) -> npt.NDArray[Any]:
        parts: list[npt.NDArray[Any]] = []
        self._each(data, strict, *_job(options), answer, parts.append)
        return np.concatenate(parts)

    def _each(
        self,
        data: Any,
        strict: bool,
        job: JobOptions,
        query: QueryOptions,
        answer: Callable[[pa.Table, Floats], R],
        receive: Callable[[R], object],
    ) -> None:
        impossible = []

        def pass_on(done: tuple[R, int]) -> None:
            receive(done[0])
            impossible.append(done[1])

        with using_threads(job.run.threads):
            known = settled_part(self.others)
            dataset = job.dataset(data, None, known, self.others.names, scored=True)
            job.roles.check(dataset.synopsis.column_names)
            score: Callable[[Table], tuple[Floats, int]]
            if isinstance(self.network, Gaussian):
                schema = self._evidence(dataset, strict, job.roles.set_aside)
                score = partial(_normal, self.network, self.target)
            else:
                model = self.classifier(dataset, strict, query, job.roles.set_aside)
                schema, score = Schema(model.schema.attributes), model.scored
            report_unseen(dataset.unseen(schema), strict)
            if not job.roles.id:
                warn_of_order(dataset)
            width = 2 * self.network.schema[self.target].size + 2 * len(self.network.names)
            dataset.each(
                Message("Predicting"), schema, partial(_on_slice, score, answer), pass_on, width
            )
        warn_of_impossible(sum(impossible))


def _job(options: Mapping[str, Any]) -> tuple[JobOptions, QueryOptions]:
    job, (how,) = job_of(options, SamplingOptions)
    return job, QueryOptions(seed=job.run.seed, samples=how.samples, max_cells=how.max_cells)


def _normal(network: Gaussian, target: str, table: Table) -> tuple[Floats, int]:
    return normal_posteriors(network, target, table), 0


def _on_slice(
    score: Callable[[Table], tuple[Floats, int]],
    answer: Callable[[pa.Table, Floats], R],
    rows: pa.Table,
    table: Table,
    start: int,
) -> tuple[R, int]:
    posteriors, impossible = score(table)
    return answer(rows, posteriors), impossible


def _posteriors(rows: pa.Table, posteriors: Floats) -> Floats:
    return posteriors


def _likeliest(rows: pa.Table, posteriors: Floats) -> npt.NDArray[Any]:
    return most_probable(posteriors)


def _table(target: Column, ids: tuple[str, ...], rows: pa.Table, posteriors: Floats) -> pa.Table:
    names, columns = [*ids, "prediction"], [rows[name] for name in ids]
    if target.is_coded:
        columns.append(label_column(states_of(target), most_probable(posteriors), False))
        names += [f"p_{state}" for state in states_of(target)]
    else:
        names.append("sd")
    return pa.Table.from_arrays([*columns, *map(arrow.from_numpy, posteriors.T)], names=names)
