"""What a page has to say about the rows."""

from typing import NamedTuple

import numpy as np

from bayeswood.evaluation.plan import Plan
from bayeswood.evaluation.protocol import DEFAULT_FOLDS
from bayeswood.report.labels import titled
from bayeswood.stats.copies import Copies
from bayeswood.stats.findings import Finding, findings_in


class Checks(NamedTuple):
    """`findings` has the serious ones first. `rare` and `unseen` are labels of classes."""

    findings: list[Finding]
    n_left_out: int
    rare: list[str]
    unseen: tuple[str, ...]
    copies: Copies | None


def checks_of(plan: Plan) -> Checks:
    training = plan.training
    labels = training.rows().schema.class_column.labels
    # A frequency weight stands for that many rows; a survey weight adds none.
    weights = training.rows().weights if training.roles.survey_weight is None else None
    sizes = np.bincount(training.rows().labels, weights)
    names = {column.name: titled(column) for column in training.rows().schema.columns}
    findings = sorted(findings_in(training.rows(), training.declared), key=lambda f: not f.serious)
    return Checks(
        [each._replace(column=names.get(each.column, each.column)) for each in findings],
        training.n_input - training.n_rows,
        [labels[code] for code in np.flatnonzero((sizes > 0) & (sizes < DEFAULT_FOLDS))],
        plan.class_names[len(labels) :],
        plan.copies,
    )
