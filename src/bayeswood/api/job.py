"""The options that every job takes, whatever its method."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, Unpack

import pyarrow as pa

from bayeswood.api.keywords import ReadKeywords
from bayeswood.base.messages import BayeswoodError, warn
from bayeswood.base.options import Names, parse
from bayeswood.base.work import RunOptions
from bayeswood.cells.notes import notes_of
from bayeswood.cells.raw import ReadOptions
from bayeswood.datasets.dataset import Dataset
from bayeswood.datasets.inputs import open_dataset, read_whole
from bayeswood.datasets.source import Source, training_source
from bayeswood.methods import learner_of
from bayeswood.schema.columns import Schema
from bayeswood.schema.interpretation import Reading
from bayeswood.schema.roles import Roles
from bayeswood.stats.findings import findings_in

SHARED_OPTIONS = (Roles, ReadOptions, RunOptions)


@dataclass(frozen=True)
class JobOptions:
    """Roles, reading options and run options."""

    roles: Roles
    reading: ReadOptions
    run: RunOptions

    def dataset(
        self,
        data: Any,
        target: str | None,
        like: Schema | None = None,
        also: Names = (),
        scored: bool = False,
    ) -> Dataset:
        """The rows of `data`, wherever they are. With `like`, they are read as it knows them."""
        if not isinstance(target, str | None):
            raise BayeswoodError(
                "The target must be the name of a column, not a {name}. For X and y apart, use "
                "the classifiers of bayeswood.estimators.",
                name=type(target).__name__,
            )
        reading = Reading(self.reading, self.roles, like, scored)
        return open_dataset(data, reading, self.run, target, also)

    def source(
        self,
        data: Any,
        target: str | None,
        like: Schema | None = None,
        group: str | None = None,
        methods: Collection[tuple[str, Any]] = (),
        is_evaluated: bool = False,
    ) -> Source:
        """`data` as learners see it, with a warning of what may spoil a classifier.

        With `like`, it has the columns of that model, widened by any new levels. `methods` are
        those that will learn from it, each with its options. If it `is_evaluated`, its ids are
        marked.
        """
        dataset = self.dataset(data, target, like)
        marks_ids = is_evaluated or any(learner_of(name).holds_rows_out for name, _ in methods)
        source = training_source(dataset, target, self.run.seed, like, (), group, marks_ids)
        if like is None and target is not None:
            for finding in findings_in(source.rows(), source.declared, duplicates=False):
                is_met = methods and all(finding.is_met_by(options) for _, options in methods)
                if finding.serious and not is_met:
                    warn(finding.text)
        return source


def job_of(
    options: Mapping[str, Any], *more: Any, earlier: Roles | None = None
) -> tuple[JobOptions, list[Any]]:
    """The job's options, over any `earlier` roles, and an instance of each of the `more`."""
    roles, read_options, run, *rest = parse(options, *SHARED_OPTIONS, *more)
    return JobOptions(roles.over(earlier) if earlier else roles, read_options, run), rest


def read(data: Any, **options: Unpack[ReadKeywords]) -> pa.Table:
    """Read a file or frame as an Arrow table. It takes the reading options and the column roles.

    The table carries what was said about it, so `fit(read(path))` equals `fit(path)`.
    """
    roles, read_options = parse(options, Roles, ReadOptions)
    table = read_whole(data, Reading(read_options, roles))
    for field in table.schema:
        if problem := notes_of(field).problem:
            warn(problem)
    return table
