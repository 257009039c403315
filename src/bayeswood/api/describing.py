"""`describe`: a table as the learners will see it."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from bayeswood.api.job import job_of
from bayeswood.base.display import Block, Grid, Shown
from bayeswood.base.messages import BayeswoodError, counted
from bayeswood.base.work import using_threads
from bayeswood.data import reading
from bayeswood.data.dates import date_text
from bayeswood.data.notes import notes_of
from bayeswood.data.roles import Roles, roles_of, with_roles
from bayeswood.data.schema import Column
from bayeswood.data.table import Table
from bayeswood.data.training import column_of, learnable_column
from bayeswood.stats.findings import Finding, binned, findings_in, information_share
from bayeswood.stats.information import entropy
from bayeswood.stats.spread import Spread

if TYPE_CHECKING:
    from bayeswood.data.large.coding import ColumnCoder
    from bayeswood.data.large.outline import Outline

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
                ", ".join(
                    filter(None, [f"Read as {facts.pop('format')}", reading.facts_text(facts)])
                )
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
        found = job.opened(data, target)
        rows = found if isinstance(found, pa.Table) else found.rows
        roles = roles_of(rows)
        # What would stop `fit` is here a warning, so that the rest can still be seen.
        problems = {
            name: problem
            for name in rows.column_names
            if name not in (*roles.id, *roles.ignore, target)
            and (problem := _problem(rows, name, roles))
        }
        if roles.weight_column in problems:
            raise BayeswoodError(problems[roles.weight_column])
        readable = with_roles(rows, Roles(ignore=(*roles.ignore, *problems)).over(roles))
        held = {name: _values(rows, name, roles, target) for name in rows.column_names}
        if isinstance(found, pa.Table):
            n_rows, training = rows.num_rows, job.source_of(readable, target)[1]
            spreads = {name: Spread.of(*each) for name, each in held.items() if each}
        else:
            found.rows = readable
            n_rows, training = found.batches.n_rows, job.source_of(found, target)[1]
            unread = {*roles.id, *roles.ignore, *problems}
            spreads = _spreads(found, {n: v for n, v in held.items() if v and n not in unread})
        warnings = [
            {**Finding("unreadable", name, {}, True)._asdict(), "text": problem}
            for name, problem in problems.items()
        ]
        warnings += [
            f.to_dict()
            for f in findings_in(training)
            if training.numbers is None or _holds(f, spreads[f.column])
        ]
        columns = [
            _column(rows, name, roles, target)
            | _contents(
                spreads.get(name),
                "not read" if held[name] and name not in problems else "unreadable",
            )
            | _information(training.table, name)
            for name in rows.column_names
        ]
    summary = {"n_rows": n_rows, "target": target, "reading": reading.facts_of(rows)}
    if training.numbers is not None:
        summary["sample_size"] = len(training.table)
    warnings.sort(key=lambda warning: not warning["serious"])
    return Description(summary | {"columns": columns, "warnings": warnings})


def _problem(rows: pa.Table, name: str, roles: Roles) -> str:
    try:
        learnable_column(rows, name, roles, None)
    except BayeswoodError as error:
        return str(error)
    return ""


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


def _values(
    rows: pa.Table, name: str, roles: Roles, target: str | None
) -> tuple[Column, Any] | None:
    try:
        return column_of(rows, name, roles, target)
    except BayeswoodError:
        return None


def _spreads(outline: "Outline", columns: dict[str, tuple[Column, Any]]) -> dict[str, Spread]:
    """The spread of each column over all the batches."""
    from bayeswood.data.large.coding import column_coder

    spreads: dict[str, Spread] = {}

    def add(more: list[Spread]) -> None:
        for name, spread in zip(columns, more, strict=True):
            spreads[name] = spreads[name] + spread if name in spreads else spread

    coders = [column_coder(outline, *each) for each in columns.values()]
    outline.batches.each("Describing", partial(_spreads_in, coders), add)
    return spreads


def _spreads_in(coders: list["ColumnCoder"], batch: pa.Table, start: int) -> list[Spread]:
    return [Spread.of(coder.column, coder(batch)) for coder in coders]


def _holds(finding: Finding, spread: Spread) -> bool:
    """Whether all the rows bear out a finding, which may come from a sample of them."""
    if finding.kind == "empty":
        return not spread.uses[:-1].any()
    return finding.kind != "constant" or spread.is_constant


def _contents(spread: Spread | None, otherwise: str) -> dict[str, Any]:
    if spread is None:
        return {"type": otherwise, "missing_share": None}
    column, uses = spread.column, spread.uses.tolist()
    described = {
        "type": "date" if column.date else "numeric" if column.is_numeric else "nominal",
        "missing_share": 1 - sum(uses[:-1]) / sum(uses),
        "missing_codes": list(column.missing),
        "missing_ranges": list(map(list, column.missing_ranges)),
    }
    if not column.is_numeric:
        levels = zip((column.levels or ())[:_LEVELS_LISTED], column.labels, uses, strict=False)
        listed = [{"value": level, "label": label, "n_rows": n} for level, label, n in levels]
        return described | {"n_levels": column.size, "levels": listed}
    show: Any = date_text if column.date else float
    ends = [show(spread.low), show(spread.high)] if spread.low <= spread.high else None
    return described | {"range": ends}


def _information(table: Table, name: str) -> dict[str, float | None]:
    schema = table.schema
    if schema.target is None or name not in schema.places:
        return {"information_share": None, "information_bits": None}
    codes = binned(table.numbers(name), 10) if schema[name].is_numeric else table.codes(name)
    share = information_share(table, codes)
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
