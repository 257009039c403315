"""The options that every job takes, whatever its method."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from bayeswood.base.messages import BayeswoodError, warn
from bayeswood.base.options import parse
from bayeswood.base.work import RunOptions
from bayeswood.data import reading
from bayeswood.data.notes import notes_of
from bayeswood.data.readers import ReadOptions, Request
from bayeswood.data.roles import Roles
from bayeswood.data.schema import Schema
from bayeswood.data.training import Training, training_table
from bayeswood.engines.opening import opened
from bayeswood.engines.source import MemorySource, Source
from bayeswood.stats.findings import findings_in

if TYPE_CHECKING:
    from bayeswood.data.large.outline import Outline

SHARED_OPTIONS = (Roles, ReadOptions, RunOptions)


@dataclass(frozen=True)
class Job:
    """Roles, reading options and run options."""

    roles: Roles
    reading: ReadOptions
    run: RunOptions

    def under(self, earlier: Roles) -> "Job":
        """The same job, with a model's roles wherever its own say nothing."""
        return replace(self, roles=self.roles.over(earlier))

    def opened(
        self,
        data: Any,
        target: str | None,
        like: Schema | None = None,
        only_in_memory: str | None = None,
    ) -> "pa.Table | Outline":
        """The rows of `data` or, if they do not fit in memory, their outline.

        `only_in_memory` names work that cannot go in batches, for which they are refused.
        """
        if not isinstance(target, str | None):
            raise BayeswoodError(
                f"The target must be the name of a column, not a {type(target).__name__}. For X "
                "and y apart, use the classifiers of bayeswood.estimators."
            )
        request = Request(self.reading, self.roles, like)
        return opened(data, request, self.run, target, only_in_memory)

    def source(
        self, data: Any, target: str | None, like: Schema | None = None
    ) -> tuple[Source, Training]:
        """`data` as learners see it, wherever it is, and the rows of it that are in memory.

        With `like`, it has the columns of that model, widened by any new levels.
        """
        source, training = self.source_of(self.opened(data, target, like), target, like)
        return source, checked(training) if like is None else training

    def source_of(
        self, rows: "pa.Table | Outline", target: str | None, like: Schema | None = None
    ) -> tuple[Source, Training]:
        """`source` for what `opened` gave, with no warnings about the columns."""
        if isinstance(rows, pa.Table):
            training = training_table(rows, target, like)
            return MemorySource(training.table, self.run.seed), training
        from bayeswood.engines.stream import streamed

        return streamed(rows, target, like, self.run)

    def training(self, data: Any, target: str | None) -> Training:
        """All of `data` in memory, for work that cannot go in batches."""
        rows = self.opened(data, target, only_in_memory="This job")
        return checked(training_table(rows, target))


def checked(training: Training) -> Training:
    """Warn of what may spoil a classifier."""
    for finding in findings_in(training) if training.table.schema.target is not None else ():
        if finding.serious:
            warn(finding.text)
    return training


def job_of(options: Mapping[str, Any], *more: Any) -> tuple[Job, list[Any]]:
    """The job's options, and an instance of each of the `more` options classes."""
    roles, read_options, run, *rest = parse(options, *SHARED_OPTIONS, *more)
    return Job(roles, read_options, run), rest


def read(data: Any, **options: Any) -> pa.Table:
    """Read a file or frame as an Arrow table. It takes the reading options and the column roles.

    The table carries what was said about it, so `fit(read(path))` equals `fit(path)`.
    """
    roles, read_options = parse(options, Roles, ReadOptions)
    table = reading.read(data, read_options, roles)
    for field in table.schema:
        if problem := notes_of(field).problem:
            warn(problem)
    return table
