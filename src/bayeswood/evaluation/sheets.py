"""Results as a spreadsheet holds them: one figure to a cell, under the names that JSON has."""

from collections.abc import Iterable, Mapping
from typing import Any

from bayeswood.base.display import Grid, number
from bayeswood.evaluation.comparison import Results
from bayeswood.evaluation.results import Result
from bayeswood.evaluation.text import class_grids


def sheet(title: str, records: Iterable[Mapping[str, Any]]) -> Grid:
    """A line for each record. A cell is empty where the record lacks the key."""

    def cell(value: Any) -> str:
        if isinstance(value, bool):
            return "yes" if value else "no"
        return value if isinstance(value, str) else number(value)

    records = list(records)
    header = list(dict.fromkeys(name for record in records for name in record))
    return Grid(header, [[cell(record.get(name)) for name in header] for record in records], title)


def flattened(figures: Mapping[str, Any]) -> dict[str, Any]:
    """The figures that fit one line, with a cell for each end of an interval."""
    record: dict[str, Any] = {}
    for name, value in figures.items():
        if name.endswith("_interval"):
            ends = (name.replace("interval", end) for end in ("low", "high"))
            record |= dict(zip(ends, value or (None, None), strict=True))
        elif not isinstance(value, list | dict):
            record[name] = value
    return record


def evaluation_sheets(result: Result) -> list[Grid]:
    """One line of overall figures, then the tables by class."""
    by_class = (grid._replace(title=name) for name, grid in class_grids(result).items())
    return [sheet("Figures", [flattened(result.to_dict())]), *by_class]


def comparison_sheets(results: Results[Any]) -> list[Grid]:
    """A line for each method, with its test against the best."""
    lines = {label: {"label": label} | flattened(each.to_dict()) for label, each in results.items()}
    for label, gap in results._standing.gaps.items():
        lines[label] |= {"against": results.best, "gap": gap.gap, "test": gap.test}
        lines[label] |= {"p_value": gap.p_value, "significant": gap.significant}
    return [sheet("Methods", lines.values())]
