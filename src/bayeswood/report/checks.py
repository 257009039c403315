"""What a page has to say about the rows."""

from typing import NamedTuple

import numpy as np

from bayeswood.evaluation.protocol import DEFAULT_FOLDS, Plan
from bayeswood.stats.findings import Finding, findings_in


class Checks(NamedTuple):
    """`findings` has the serious ones first. `rare` and `unseen` are labels of classes."""

    findings: list[Finding]
    n_left_out: int
    rare: list[str]
    unseen: tuple[str, ...]


def checks_of(plan: Plan) -> Checks:
    training = plan.training
    labels = training.table.schema.class_column.labels
    # A frequency weight stands for that many rows; a survey weight adds none.
    weights = training.table.weights if training.roles.survey_weight is None else None
    sizes = np.bincount(training.table.labels, weights)
    return Checks(
        sorted(findings_in(training), key=lambda finding: not finding.serious),
        int((~training.kept).sum()),
        [labels[code] for code in np.flatnonzero((sizes > 0) & (sizes < DEFAULT_FOLDS))],
        plan.class_names[len(labels) :],
    )
