"""`describe`: a table as the learners will see it."""

from typing import Any

import numpy as np
import pyarrow as pa

from bayeswood.api.job import job_of
from bayeswood.base.display import Block, Grid, Shown
from bayeswood.base.messages import BayeswoodError, counted
from bayeswood.base.work import using_threads
from bayeswood.cells.arrow import holds_numbers
from bayeswood.cells.notes import notes_of
from bayeswood.datasets.dataset import Dataset
from bayeswood.datasets.source import training_source
from bayeswood.evaluation.grouping import copies_in
from bayeswood.schema.columns import Schema
from bayeswood.schema.detection import column_of, learnable_column
from bayeswood.schema.interpretation import facts_of, facts_text
from bayeswood.schema.roles import Roles, roles_of
from bayeswood.schema.table import Table
from bayeswood.stats.column_summary import ColumnSummary
from bayeswood.stats.findings import Finding, binned, findings_in, information_beyond_chance
from bayeswood.stats.information import entropy

_LEVELS_LISTED = 100
_SHOWN_WIDTH = 44


class Description(Shown):
    """How a table was read, what each column holds, and what looks wrong. Print it to read it."""

    def __init__(self, summary: dict[str, Any]) -> None:
        self._summary = summary

    def to_dict(self) -> dict[str, Any]:
        """The description as plain data, as `--json` prints it."""
        return self._summary

    def _blocks(self) -> list[Block]:
        summary = self._summary
        columns, facts = summary["columns"], dict(summary["reading"])
        lines = [f"{counted(summary['n_rows'], 'row')}, {counted(len(columns), 'column')}"]
        if facts:
            lines.append(
                ", ".join(filter(None, [f"Read as {facts.pop('format')}", facts_text(facts)]))
            )
        shown = {
            "column": [c["name"] for c in columns],
            "label": [_cut(c["label"]) for c in columns],
            "type": [c["type"] for c in columns],
            "role": [c["role"].replace("attribute", "").replace("_", " ") for c in columns],
            "values": [_cut(_values_text(c)) for c in columns],
            "missing": [_share_text(c["missing_share"]) for c in columns],
            "information": [_share_text(c["information_share"]) for c in columns],
        }
        shown = {heading: cells for heading, cells in shown.items() if any(cells)}
        n_labels = len(shown.keys() - {"missing", "information"})
        grid = Grid(list(shown), list(zip(*shown.values(), strict=True)), labels=n_labels)
        blocks: list[Block] = ["\n".join(lines), grid]
        if "information" in shown:
            blocks.append(
                f"Information is the share of the doubt about {summary['target']} that a column "
                "removes by itself."
            )
        if size := summary.get("sample_size"):
            blocks.append(f"Information and warnings are from a sample of {counted(size, 'row')}.")
        if declared := [f"{c['name']} {_codes_text(c)}" for c in columns if _codes_text(c)]:
            blocks.append(f"Declared missing: {'; '.join(declared)}")
        if summary["warnings"]:
            blocks.append("\n".join(["Warnings", *(f"- {w['text']}" for w in summary["warnings"])]))
        return blocks


def describe(data: Any, target: str | None = None, **options: Any) -> Description:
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
        text = (
            f"{copies.copies:,} of the {copies.rows:,} rows repeat another, more than chance "
            "explains. If that is a mistake, remove the copies, since a model counts each of them."
        )
        warnings.append(about._asdict() | {"text": text})
    columns = [
        _column(rows, name, roles, target)
        | _contents(summaries.get(name), "not read" if name in dataset.unread else "unreadable")
        | _information(source.rows(), name)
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
            if column.is_numeric and not holds_numbers(rows[name].type):
                dataset.unseen(Schema((column,)))
            columns.append(column)
            if name not in (*roles.id, *roles.ignore, target):
                learnable_column(rows, name, roles, target)
        except BayeswoodError as error:
            problems[name] = notes_of(rows.field(name)).problem or str(error)
    summaries: dict[str, ColumnSummary] = {}

    def add(more: list[ColumnSummary]) -> None:
        for column, own in zip(columns, more, strict=True):
            summaries[column.name] = (
                summaries[column.name] + own if column.name in summaries else own
            )

    if dataset.n_rows:
        dataset.each("Describing", Schema(tuple(columns)), _summarised, add)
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
    quantity = "date" if column.date else "time" if column.clock else "numeric"
    described = {
        "type": quantity if column.is_numeric else "nominal",
        "missing_share": 1 - sum(uses[:-1]) / sum(uses),
        "missing_codes": list(column.missing),
        "missing_ranges": list(map(list, column.missing_ranges)),
    }
    if not column.is_numeric:
        levels = zip((column.levels or ())[:_LEVELS_LISTED], column.labels, uses, strict=False)
        listed = [{"value": level, "label": label, "n_rows": n} for level, label, n in levels]
        return described | {"n_levels": column.size, "levels": listed}
    show: Any = column.text if column.date or column.clock else float
    ends = [show(held.low), show(held.high)] if held.low <= held.high else None
    return described | {"range": ends}


def _information(table: Table, name: str) -> dict[str, float | None]:
    schema = table.schema
    if schema.target is None or name not in schema.places:
        return {"information_share": None, "information_bits": None}
    codes = binned(table.numbers(name), 10) if schema[name].is_numeric else table.codes(name)
    share = information_beyond_chance(table, codes)
    bits = share * float(entropy(np.bincount(table.labels, table.weights).astype(np.float64)))
    return {"information_share": share, "information_bits": bits}


def _values_text(column: dict[str, Any]) -> str:
    if "levels" in column:
        labels = ", ".join(level["label"] for level in column["levels"][:_SHOWN_WIDTH])
        return f"{column['n_levels']:,}: {labels}" if labels else ""
    ends = column.get("range") or ()
    return " to ".join(end if isinstance(end, str) else f"{end:.10g}" for end in ends)


def _codes_text(column: dict[str, Any]) -> str:
    spans = (f"{low:.10g} to {high:.10g}" for low, high in column.get("missing_ranges", ()))
    return ", ".join([*map(str, column.get("missing_codes", ())), *spans])


def _share_text(share: float | None) -> str:
    return "" if share is None else "<0.1%" if 0 < share < 0.0005 else f"{share:.1%}"


def _cut(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _SHOWN_WIDTH else text[: _SHOWN_WIDTH - 3] + "..."
