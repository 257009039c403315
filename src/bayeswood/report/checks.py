"""What a page has to say about the rows."""

from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from bayeswood.base.phrases import Message, joined, listing
from bayeswood.datasets.rare_levels import with_rare_pooled
from bayeswood.documents.blocks import Block, Bullets
from bayeswood.evaluation.plan import Plan
from bayeswood.evaluation.protocol import DEFAULT_FOLDS
from bayeswood.schema.columns import Column
from bayeswood.stats.copies import Copies
from bayeswood.stats.disclosure import LEAST_ROWS
from bayeswood.stats.findings import findings_in
from bayeswood.stats.findings.finding import Finding

_WITHHELD, _MOST_LISTED = "…", 40


class Checks(NamedTuple):
    """`findings` has the serious ones first. `rare` and `unseen` are labels of classes."""

    findings: list[Finding]
    n_left_out: int
    rare: list[str]
    unseen: tuple[str, ...]
    copies: Copies | None


def _without_rare(finding: Finding, column: Column, n_rows: int) -> Finding:
    """The finding as a page may give it: with dots for any value that too few rows have."""
    details = dict(finding.details)
    if column.pooled:
        common = {*column.own_levels}
        if "words" in details:
            shown = (word if word in common else _WITHHELD for word in details["words"])
            details["words"] = list(dict.fromkeys(shown))
        for key in details.keys() & {"example", "value"}:
            details[key] = details[key] if details[key] in common else _WITHHELD
    elif column.kind.is_quantity and round(details.get("share", 1) * n_rows) < LEAST_ROWS:
        details["value"] = _WITHHELD
    return finding._replace(details=details)


def checks_of(plan: Plan, options: Mapping[str, Any] | None = None) -> Checks:
    """What the method's `options` already deal with, such as a special code, is no finding."""
    training = plan.training
    labels = training.rows().schema.class_column.labels
    # A frequency weight stands for that many rows; a survey weight adds none.
    weights = training.rows().weights if training.roles.survey_weight is None else None
    sizes = np.bincount(training.rows().labels, weights)
    names = {column.name: column.shown for column in training.rows().schema.columns}
    found, given = findings_in(training.rows(), training.declared), SimpleNamespace(**options or {})
    findings = sorted((f for f in found if not f.is_met_by(given)), key=lambda f: not f.serious)
    if findings:
        known = with_rare_pooled(training).schema
        findings = [_without_rare(each, known[each.column], training.n_rows) for each in findings]
    return Checks(
        [each._replace(column=names.get(each.column, each.column)) for each in findings],
        training.n_input - training.n_rows,
        [labels[code] for code in np.flatnonzero((sizes > 0) & (sizes < DEFAULT_FOLDS))],
        plan.class_names[len(labels) :],
        plan.grouping.flattering,
    )


def check_notices(checks: Checks) -> list[str]:
    """What the reader of a summary must know."""
    notices = _copies(checks)
    if suspects := dict.fromkeys(each.column for each in checks.findings if each.serious):
        notices.append(
            Message(
                "These results may mislead until the warnings about {names} are looked into; see "
                "“The data”.",
                names=listing(suspects, 5),
            )
        )
    return notices


def check_list(checks: Checks) -> Block:
    """Everything that was found. A page gives no advice, since its reader may not have the rows."""
    items = _copies(checks)
    if checks.n_left_out:
        items.append(
            Message("Rows left out for having no class or no weight: {n:,}.", n=checks.n_left_out)
        )
    if checks.rare:
        items.append(
            Message(
                "Classes with very few rows, whose figures are unreliable: {labels}.",
                labels=listing(checks.rare),
            )
        )
    if checks.unseen:
        items.append(
            Message(
                "Classes that only the test table has, whose rows count as errors: {labels}.",
                labels=listing(checks.unseen),
            )
        )
    items += (
        joined([each.column, ": ", each.told()[0]]) for each in checks.findings[:_MOST_LISTED]
    )
    if rest := checks.findings[_MOST_LISTED:]:
        items.append(Message("{n:,} more", n=len(rest)))
    if not items:
        return Message(
            "The checks found no identifier, leak of the answer, code for a missing value or "
            "repeated column."
        )
    return Bullets(items, id="warnings")


def _copies(checks: Checks) -> list[str]:
    if (found := checks.copies) is None:
        return []
    return [
        Message(
            "{n:,} of {rows:,} rows repeat another, which flatters these results.",
            n=found.copies,
            rows=found.rows,
        )
    ]
