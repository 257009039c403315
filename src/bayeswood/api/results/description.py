"""`describe`: a table as the learners will see it."""

from typing import Any, Unpack

import numpy as np
import pyarrow as pa

from bayeswood.api.job import job_of
from bayeswood.api.keywords import JobKeywords
from bayeswood.base.messages import BayeswoodError
from bayeswood.base.phrases import Message
from bayeswood.base.work import using_threads
from bayeswood.cells.arrow import holds_numbers
from bayeswood.cells.notes import notes_of
from bayeswood.cells.words import FoundWords
from bayeswood.datasets.dataset import Dataset
from bayeswood.datasets.source import Source, training_source
from bayeswood.datasets.words import most_telling
from bayeswood.documents.blocks import Document
from bayeswood.documents.shown import Shown
from bayeswood.evaluation.grouping import copies_in
from bayeswood.schema.columns import Schema
from bayeswood.schema.detection import column_of, learnable_column
from bayeswood.schema.interpretation import facts_of
from bayeswood.schema.roles import Roles, roles_of
from bayeswood.schema.table import Table
from bayeswood.stats.column_summary import ColumnSummary
from bayeswood.stats.disclosure import LEAST_ROWS
from bayeswood.stats.findings import findings_in
from bayeswood.stats.findings.finding import Finding
from bayeswood.stats.findings.leaks import binned, information_beyond_chance
from bayeswood.stats.information import entropy

_LEVELS_LISTED, _WORDS_LISTED = 100, 12


class Description(Shown):
    """How a table was read, what each column holds, and what looks wrong. Print it to read it."""

    def __init__(self, summary: dict[str, Any]) -> None:
        self._summary = summary

    def to_dict(self) -> dict[str, Any]:
        """The description as plain data, as `--json` prints it."""
        return self._summary

    def _document(self) -> Document:
        from bayeswood.report.description import description_document

        return description_document(self._summary)


def describe(data: Any, target: str | None = None, **options: Unpack[JobKeywords]) -> Description:
    """Describe `data` as `fit` would read it. It takes the column roles and the reading options."""
    job, _ = job_of(options)
    with using_threads(job.run.threads):
        return described(job.dataset(data, target), target, job.run.seed)[0]


def described(dataset: Dataset, target: str | None, seed: int) -> tuple[Description, Table]:
    """The description, and the rows that a learner would hold."""
    rows, roles = dataset.synopsis, roles_of(dataset.synopsis)
    summaries, problems = _summaries(dataset, roles, target)
    if roles.weight_column in problems:
        raise BayeswoodError(problems[roles.weight_column])
    source = training_source(dataset, target, seed, left_out=tuple(problems))
    for box in (column for column in source.schema.columns if column.tick_box):
        summaries[box.name] = ColumnSummary(box, np.append(summaries[box.name].uses, 0))
    warnings = [
        {**Finding("unreadable", name, {}, True)._asdict(), "text": problem}
        for name, problem in problems.items()
    ]
    warnings += [
        f.to_dict()
        for f in findings_in(source.rows(), source.declared)
        if not source.is_sampled or _holds(f, summaries[f.column])
    ]
    if copies := copies_in(source):
        about = Finding("copies", "", {"copies": copies.copies, "rows": copies.rows}, True)
        text = Message(
            "{copies:,} of the {rows:,} rows repeat another, more than chance explains. If that "
            "is a mistake, remove the copies, since a model counts each of them.",
            **about.details,
        )
        warnings.append(about._asdict() | {"text": text})
    columns = [
        _column(rows, name, roles, target)
        | _contents(summaries.get(name), "not read" if name in dataset.unread else "unreadable")
        | _information(source.rows(), name)
        | _words(source, name)
        for name in rows.column_names
    ]
    summary = {"n_rows": dataset.n_rows, "target": target, "reading": facts_of(rows)}
    if source.is_sampled:
        summary["sample_size"] = len(source.rows())
    warnings.sort(key=lambda warning: not warning["serious"])
    return Description(summary | {"columns": columns, "warnings": warnings}), source.rows()


def _column(rows: pa.Table, name: str, roles: Roles, target: str | None) -> dict[str, Any]:
    having = {
        "target": [target],
        "weight": [roles.weight],
        "survey_weight": [roles.survey_weight],
        "id": roles.id,
        "ignore": roles.ignore,
    }
    return {
        "name": name,
        "label": notes_of(rows.field(name)).title,
        "role": next((role for role, names in having.items() if name in names), "attribute"),
    }


def _summaries(
    dataset: Dataset, roles: Roles, target: str | None
) -> tuple[dict[str, ColumnSummary], dict[str, str]]:
    """What each column holds; and what would stop `fit`, so that the rest can still be seen."""
    rows, columns, problems = dataset.synopsis, [], {}
    for name in (name for name in rows.column_names if name not in dataset.unread):
        try:
            column = column_of(rows, name, roles, target)
            if column.kind.is_quantity and not holds_numbers(rows[name].type):
                dataset.unseen(Schema((column,)))
            columns.append(column)
            if name not in (*roles.id, *roles.ignore, target):
                learnable_column(rows, name, roles, target)
        except BayeswoodError as error:
            problems[name] = notes_of(rows.field(name)).problem or error.message
    summaries: dict[str, ColumnSummary] = {}

    def add(more: list[ColumnSummary]) -> None:
        for column, own in zip(columns, more, strict=True):
            summaries[column.name] = (
                summaries[column.name] + own if column.name in summaries else own
            )

    if dataset.n_rows:
        dataset.each(Message("Describing"), Schema(tuple(columns)), _summarised, add)
    learnt = (n for n in rows.column_names if n not in (*roles.id, *roles.ignore, target))
    return summaries, {name: problems[name] for name in learnt if name in problems}


def _summarised(rows: pa.Table, table: Table, start: int) -> list[ColumnSummary]:
    return [ColumnSummary.of(column, table.arrays[column.name]) for column in table.schema.columns]


def _holds(finding: Finding, held: ColumnSummary) -> bool:
    """Whether all the rows bear out a finding, which may come from a sample of them."""
    if finding.kind == "empty":
        return not held.uses[:-1].any()
    return finding.kind != "constant" or held.is_constant


def _contents(held: ColumnSummary | None, otherwise: str) -> dict[str, Any]:
    if held is None:
        return {"type": otherwise, "missing_share": None}
    column, uses = held.column, held.uses.tolist()
    described = {
        "type": column.kind.name,
        "missing_share": 1 - sum(uses[:-1]) / sum(uses),
        "missing_codes": list(column.missing),
        "missing_ranges": list(map(list, column.missing_ranges)),
    }
    if column.kind.has_levels:
        levels = zip((column.levels or ())[:_LEVELS_LISTED], column.labels, uses, strict=False)
        listed = [{"value": level, "label": label, "n_rows": n} for level, label, n in levels]
        return described | {"n_levels": column.size, "levels": listed}
    if column.kind.is_text:
        return described
    show = column.quantity.plain
    ends = [show(held.low), show(held.high)] if held.low <= held.high else None
    return described | {"range": ends}


def _information(table: Table, name: str) -> dict[str, float | None]:
    schema = table.schema
    if schema.target is None or name not in schema.places or schema[name].kind.is_text:
        return {"information_share": None, "information_bits": None}
    codes = binned(table.numbers(name), 10) if schema[name].kind.is_quantity else table.codes(name)
    share = information_beyond_chance(table, codes)
    bits = share * float(entropy(np.bincount(table.labels, table.weights).astype(np.float64)))
    return {"information_share": share, "information_bits": bits}


def _words(source: Source, name: str) -> dict[str, list[str]]:
    """A text column's most telling words; with no target, its commonest."""
    if name not in source.schema or not source.schema[name].kind.is_text:
        return {}
    if source.schema.target is not None:
        return {"words": most_telling(source, name, _WORDS_LISTED)}
    found = FoundWords(source.rows().texts(name))
    n_rows = found.sets.totals(len(found), np.ones(found.sets.n_rows))
    common = found.in_order(np.flatnonzero((n_rows >= LEAST_ROWS) & ~found.are_pairs))
    words = found.spelt(common[np.argsort(-n_rows[common], kind="stable")])
    return {"words": [word for word in words if word.isalnum()][:_WORDS_LISTED]}
