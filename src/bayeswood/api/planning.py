"""From an evaluation's data and protocol to its plan, in memory or in batches."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeAlias

import pyarrow as pa

from bayeswood.api.job import Job, checked
from bayeswood.data.training import Training
from bayeswood.engines.source import Source
from bayeswood.evaluation.held_out import groups_of, held_table, without_learning
from bayeswood.evaluation.protocol import (
    Kind,
    Plan,
    ProtocolOptions,
    Whole,
    kind_of,
    plan_for_test,
    plan_within,
)

if TYPE_CHECKING:  # imported only for a large input, to keep start-up short
    from bayeswood.evaluation.streamed import StreamedPlan

AnyPlan: TypeAlias = "Plan | StreamedPlan"


def planned(
    job: Job,
    data: Any,
    target: str,
    protocol: ProtocolOptions,
    own_folds: Any,
    test: Any,
    n_methods: int,
) -> tuple[AnyPlan, Source, Training]:
    """The plan, and what `Job.source` gives for the training rows."""
    kind = kind_of(protocol, own_folds is not None, test is not None)
    needing_rows = {
        "A comparison of methods": n_methods > 1,
        "Leave-one-out": kind == "leave-one-out",
        "Keeping groups together": protocol.group is not None,
        "A fold for each row": own_folds is not None,
    }
    in_memory = next((name for name, asked in needing_rows.items() if asked), None)
    rows = job.opened(data, target, only_in_memory=in_memory)
    if protocol.group is not None:
        rows = without_learning(rows, protocol.group)
    source, training = job.source_of(rows, target)
    checked(training)
    if test is not None:
        job = replace(job, roles=training.roles)
        held = job.opened(test, target, source.schema, only_in_memory=in_memory)
        return _for_test(job, protocol, source, training, held), source, training
    if protocol.group is None and own_folds is None:
        return within(kind, protocol, source, training), source, training
    groups = None if protocol.group is None else groups_of(rows, protocol.group, training)
    return plan_within(kind, protocol, training, source.seed, own_folds, groups), source, training


def within(kind: Kind, protocol: ProtocolOptions, source: Source, training: Training) -> AnyPlan:
    """The plan for folds or a split of the training rows."""
    if len(training.table) == source.n_rows:
        return plan_within(kind, protocol, training, source.seed)
    from bayeswood.engines.stream import StreamSource
    from bayeswood.evaluation import streamed

    assert isinstance(source, StreamSource)
    return streamed.plan_within(kind, protocol, source, training)


def _for_test(
    job: Job, protocol: ProtocolOptions, source: Source, training: Training, held: Any
) -> AnyPlan:
    if isinstance(held, pa.Table):
        plan = plan_for_test(protocol, training, held_table(held, training))
        return replace(plan, whole=Whole(source.n_rows, plan.n_tested))
    from bayeswood.evaluation import streamed

    return streamed.plan_for_test(protocol, source, training, held, job.run)
