"""The options that every job takes, whatever its method."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa

from bayeswood.base.messages import warn
from bayeswood.base.options import parse
from bayeswood.base.work import RunOptions
from bayeswood.data import reading
from bayeswood.data.notes import notes_of
from bayeswood.data.readers import ReadOptions
from bayeswood.data.roles import Roles
from bayeswood.data.schema import Schema
from bayeswood.data.training import Training, training_table
from bayeswood.stats.findings import findings_in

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

    def training(self, data: Any, target: str | None, like: Schema | None = None) -> Training:
        """`data` as a table in memory, with warnings of what may spoil a classifier.

        With `like`, it has the columns of that model, widened by any new levels.
        """
        training = training_table(reading.read(data, self.reading, self.roles, like), target, like)
        for finding in findings_in(training) if target is not None and like is None else ():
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
