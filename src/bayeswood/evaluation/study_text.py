"""A study as it is printed, and as a spreadsheet holds it."""

import json
from typing import Any

from bayeswood.base.display import Block, Grid, number
from bayeswood.base.messages import counted
from bayeswood.evaluation.sheets import sheet
from bayeswood.evaluation.study import Cell, Contender, StudyResults
from bayeswood.evaluation.text import METRIC_NAMES, grouping_text, p_text
from bayeswood.evaluation.uncertainty import SIGNIFICANCE

_MARKS = {"win": " +", "loss": " -"}
_FEWEST_TABLES = 6  # with fewer, Wilcoxon's two-sided p-value cannot be below 0.05


def value_text(value: Any) -> str:
    """A varied setting's value, as the command line takes it."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def study_blocks(study: StudyResults[Any]) -> list[Block]:
    """The table of means, what its marks mean, and the contenders over all the tables."""
    blocks: list[Block] = [_means(study)]
    if legend := _legend(study):
        blocks.append(legend)
    plans = {table: next(iter(results.values()))._plan for table, results in study.items()}
    if grouped := [f"{k}{text}." for k, plan in plans.items() if (text := grouping_text(plan))]:
        blocks.append("\n".join(grouped))
    if len(study.labels) > 1:
        blocks += [_overall(study), *_rank_test(study)]
    errors = dict.fromkeys(
        f"Failed: {f'{label} on {table}' if table in study else table}. {error}"
        for table, failed in study._errors.items()
        for label, error in failed.items()
    )
    return [*blocks, "\n".join(errors)] if errors else blocks


def _means(study: StudyResults[Any]) -> Grid:
    """A column for each method and a line for each table and setting, which fits on a page."""
    contenders = study._contenders
    methods = list(dict.fromkeys(each.method for each in contenders.values()))
    varied = list(dict.fromkeys(name for each in contenders.values() for name in each.settings))
    choices: list[dict[str, Any]] = [{}]
    for name in varied:
        having = (each.settings for each in contenders.values() if name in each.settings)
        values = {value_text(settings[name]): settings[name] for settings in having}.values()
        choices = [choice | {name: value} for choice in choices for value in values]

    def label_of(method: str, choice: dict[str, Any]) -> str:
        return next(k for k, c in contenders.items() if c.method == method and agrees(c, choice))

    columns = [(choice, [label_of(method, choice) for method in methods]) for choice in choices]
    lines = [
        [table, *map(value_text, choice.values()), *(_cell(study, row[k]) for k in labels)]
        for table, row in study.cells.items()
        for choice, labels in columns
    ]
    return Grid(["table", *varied, *methods], lines, _title(study), 1 + len(varied))


def agrees(contender: Contender, settings: dict[str, Any]) -> bool:
    """Whether it has the same value for each of the settings that it takes."""
    shared = contender.settings.keys() & settings.keys()
    return all(value_text(contender.settings[k]) == value_text(settings[k]) for k in shared)


def _title(study: StudyResults[Any]) -> str:
    plan = next(iter(next(iter(study.values())).values()))._plan
    name, options = METRIC_NAMES[study.metric], plan.options
    name = name[0].upper() + name[1:] + " in %" * (study.metric == "accuracy")
    if plan.kind == "leave-one-out":
        return f"{name} by leave-one-out: mean ± standard deviation"
    if plan.kind == "folds":
        times = f"{options.repeats} times " * (options.repeats > 1)
        return f"{name}: mean ± standard deviation over {times}{plan.per_repeat} folds"
    if options.repeats == 1:
        return f"{name} after training on {options.percentage:g}%"
    splits = f"{options.repeats} splits at {options.percentage:g}%"
    return f"{name}: mean ± standard deviation over {splits}"


def _cell(study: StudyResults[Any], cell: Cell) -> str:
    if cell.mean is None:
        return "failed  "
    scale, digits = (100, 2) if study.metric == "accuracy" else (1, 4)
    parts = (each for each in (cell.mean, cell.deviation) if each is not None)
    text = " ± ".join(number(scale * each, digits) for each in parts)
    return text + _MARKS.get(cell.verdict or "", "  ")


def _legend(study: StudyResults[Any]) -> str:
    tests = dict.fromkeys(
        results.difference(label, rival).test
        for results in study.values()
        for label, rival in list(study._rivals.items())
        if label in results and rival in results
    )
    if not tests:
        return ""
    first, *others = dict.fromkeys(study._rivals.values())
    rival = f"{study._contenders[first].method} with the same settings" if others else first
    return (
        f"A + marks better than {rival}, and a - worse "
        f"({' or '.join(tests)}, {SIGNIFICANCE:.0%} level)."
    )


def _overall(study: StudyResults[Any]) -> Grid:
    def line(label: str) -> list[str]:
        rank = number(study.mean_ranks[label], 2) if label in study.mean_ranks else ""
        if (record := study.records.get(label)) is None:
            return [label, rank, "", "", "", ""]
        p_value = "" if record.p_value is None else p_text(record.p_value)
        return [label, rank, *map(str, record[1:4]), p_value]

    header = ["method", "mean rank", "wins", "ties", "losses", "Wilcoxon p"]
    return Grid(header, list(map(line, study.labels)), f"Over {counted(len(study), 'table')}")


def _rank_test(study: StudyResults[Any]) -> list[str]:
    test, n_tables = study.test, len(study._merits(study._ranked))
    if test is None:
        return []
    verdict = "differ by more than noise" if test.p_value < SIGNIFICANCE else "cannot be told apart"
    lines = [
        f"{test.name}'s test on {counted(n_tables, 'table')}: statistic "
        f"{number(test.statistic, 2)}, p-value {p_text(test.p_value)}. The methods {verdict}."
    ]
    if n_tables < _FEWEST_TABLES:
        lines.append(f"With fewer than {_FEWEST_TABLES} tables, a test of ranks can show little.")
    return ["\n".join(lines)]


def study_sheets(study: StudyResults[Any]) -> list[Grid]:
    """A line for each table and contender, a line for each contender, and the test."""
    found = study.to_dict()
    varied = dict.fromkeys((name for cell in found["cells"] for name in cell["settings"]), None)
    cells = (
        {name: cell[name] for name in ("table", "label", "method")}
        | varied
        | {name: value_text(value) for name, value in cell["settings"].items()}
        | {"metric": study.metric}
        | {name: cell[name] for name in ("mean", "deviation", "against", *Cell._fields[2:])}
        for cell in found["cells"]
    )
    overall = (
        {"label": label, "mean_rank": study.mean_ranks.get(label)} | found["records"].get(label, {})
        for label in study.labels
    )
    sheets = [sheet("Means", cells), sheet("Methods", overall)]
    return [*sheets, sheet("Test", [found["test"]])] if study.test else sheets
