"""The document of a study."""

import math
from typing import Any

from bayeswood.base.numerals import number, p_value
from bayeswood.base.options import to_text
from bayeswood.base.phrases import Message, any_of, capitalised, counted, joined, sentences
from bayeswood.documents.blocks import (
    Block,
    Data,
    Document,
    Field,
    Paragraph,
    Records,
    ResultTable,
    as_it_is,
    table_of,
)
from bayeswood.evaluation.plan import Plan
from bayeswood.evaluation.results import result_facts
from bayeswood.evaluation.study import Cell, StudyResults, study_facts
from bayeswood.metrics.intervals import SIGNIFICANCE
from bayeswood.report.evaluation.comparison import name_of_test
from bayeswood.report.evaluation.performance import METRIC_NAMES
from bayeswood.report.evaluation.protocol import grouping_texts

_MARKS = {"win": " +", "loss": " -"}
_FEWEST_TABLES = 6  # with fewer, Wilcoxon's two-sided p-value cannot be below 0.05


def study_document(study: StudyResults[Any]) -> Document:
    """The table of means, what its marks mean, and the contenders over all the tables."""
    plans = {
        table: result_facts(next(iter(results.values()))).plan for table, results in study.items()
    }
    grouped = [
        joined([joined([k, *texts], ", "), "."])
        for k, plan in plans.items()
        if (texts := grouping_texts(plan))
    ]
    errors = dict.fromkeys(
        Message("Failed: {label} on {table}. {error}", label=label, table=table, error=error)
        if table in study
        else Message("Failed: {table}. {error}", table=table, error=error)
        for table, failed in study_facts(study).errors.items()
        for label, error in failed.items()
    )
    overall = _overall(study)
    assert overall.records is not None
    blocks: list[Block] = [
        _means(study, next(iter(plans.values()))),
        _legend(study),
        Paragraph(grouped),
        overall if len(study.labels) > 1 else Data(overall.records, overall.name),
        *_rank_test(study),
        Paragraph(list(errors)),
    ]
    return Document(blocks)


def _means(study: StudyResults[Any], plan: Plan) -> ResultTable:
    """A column for each method and a line for each table and setting, which fits on a page."""
    contenders = study_facts(study).contenders
    methods = list(dict.fromkeys(each.method for each in contenders.values()))
    varied = list(dict.fromkeys(name for each in contenders.values() for name in each.settings))
    choices: list[dict[str, Any]] = [{}]
    for name in varied:
        having = (each.settings for each in contenders.values() if name in each.settings)
        values = {to_text(settings[name]): settings[name] for settings in having}.values()
        choices = [choice | {name: value} for choice in choices for value in values]

    def label_of(method: str, choice: dict[str, Any]) -> str:
        return next(k for k, c in contenders.items() if c.method == method and c.agrees(choice))

    columns = [(choice, [label_of(method, choice) for method in methods]) for choice in choices]
    rows = [
        [table, *map(to_text, choice.values()), *(_cell(study, row[k]) for k in labels)]
        for table, row in study.cells.items()
        for choice, labels in columns
    ]
    header, title = [Message("table"), *varied, *methods], _title(study, plan)
    return ResultTable(
        header, rows, title, 1 + len(varied), Message("Means"), _cells(study, varied)
    )


def _cells(study: StudyResults[Any], varied: list[str]) -> Records:
    """A line for each table and contender."""
    fields = [
        Field("table", Message("table")),
        Field("label", Message("label")),
        Field("method", Message("method")),
        *(Field(name, name) for name in varied),
        Field("metric", Message("metric")),
        Field("mean", Message("mean")),
        Field("deviation", Message("standard deviation")),
        Field("against", Message("against")),
        Field("p_value", Message("p-value")),
        Field("verdict", Message("verdict")),
        Field("error", Message("error")),
    ]
    verdicts = {"win": Message("win"), "tie": Message("tie"), "loss": Message("loss")}
    lines = [
        cell
        | {name: to_text(value) for name, value in cell["settings"].items()}
        | {"metric": study.metric, "verdict": verdicts.get(cell["verdict"])}
        for cell in study.to_dict()["cells"]
    ]
    return Records(fields, lines)


def _title(study: StudyResults[Any], plan: Plan) -> str:
    name, options = METRIC_NAMES[study.metric], plan.options
    figure = capitalised(
        Message("{metric} in %", metric=name) if study.metric == "accuracy" else name
    )
    if plan.kind == "leave-one-out":
        return Message("{figure} by leave-one-out: mean ± standard deviation", figure=figure)
    if plan.kind == "folds" and options.repeats == 1:
        parts = Message("{n} folds", n=plan.per_repeat)
    elif plan.kind == "folds":
        parts = Message("{repeats} times {n} folds", repeats=options.repeats, n=plan.per_repeat)
    elif options.repeats == 1:
        return Message(
            "{figure} after training on {percentage:g}%",
            figure=figure,
            percentage=options.percentage,
        )
    else:
        parts = Message(
            "{repeats} splits at {percentage:g}%",
            repeats=options.repeats,
            percentage=options.percentage,
        )
    return Message("{figure}: mean ± standard deviation over {parts}", figure=figure, parts=parts)


def _cell(study: StudyResults[Any], cell: Cell) -> str:
    if cell.mean is None:
        return joined([Message("failed"), "  "])
    scale, digits = (100, 2) if study.metric == "accuracy" else (1, 4)
    parts = (each for each in (cell.mean, cell.deviation) if each is not None)
    text = " ± ".join(number(scale * each, digits) for each in parts)
    return text + _MARKS.get(cell.verdict or "", "  ")


def _legend(study: StudyResults[Any]) -> Paragraph:
    facts = study_facts(study)
    tests = dict.fromkeys(
        name_of_test(results.difference(label, rival).test)
        for results in study.values()
        for label, rival in facts.rivals.items()
        if label in results and rival in results
    )
    if not tests:
        return Paragraph([])
    rival, *others = dict.fromkeys(facts.rivals.values())
    if others:
        rival = Message("{method} with the same settings", method=facts.contenders[rival].method)
    return Paragraph(
        [
            Message(
                "A + marks better than {rival}, and a - worse ({tests}, {level:.0%} level).",
                rival=rival,
                tests=any_of(tests),
                level=SIGNIFICANCE,
            )
        ]
    )


def _overall(study: StudyResults[Any]) -> ResultTable:
    fields = [
        Field("label", Message("method"), as_it_is),
        Field(
            "mean_rank", Message("mean rank"), lambda rank: "" if rank is None else number(rank, 2)
        ),
        Field("against", Message("against")),
        Field("wins", Message("wins"), str),
        Field("ties", Message("ties"), str),
        Field("losses", Message("losses"), str),
        Field("p_value", Message("Wilcoxon p"), lambda p: "" if p is None else p_value(p)),
    ]
    lines = [
        {"label": label, "mean_rank": study.mean_ranks.get(label)}
        | (study.records[label]._asdict() if label in study.records else {})
        for label in sorted(study.labels, key=lambda label: study.mean_ranks.get(label, math.inf))
    ]
    title = Message("Over {tables}", tables=counted(len(study), "table", "tables"))
    return table_of(fields, lines, title, name=Message("Methods"))


def _rank_test(study: StudyResults[Any]) -> list[Block]:
    test, n_tables = study.test, study_facts(study).n_ranked
    if test is None:
        return []
    found = Message(
        "{name}'s test on {tables}: statistic {statistic}, p-value {p}.",
        name=test.name,
        tables=counted(n_tables, "table", "tables"),
        statistic=number(test.statistic, 2),
        p=p_value(test.p_value),
    )
    verdict = Message("The methods cannot be told apart.")
    if test.p_value < SIGNIFICANCE:
        verdict = Message("The methods differ by more than noise.")
    lines: list[str] = [sentences(found, verdict)]
    if n_tables < _FEWEST_TABLES:
        lines.append(
            Message(
                "With fewer than {n} tables, a test of ranks can show little.", n=_FEWEST_TABLES
            )
        )
    fields = [
        Field("name", Message("test")),
        Field("statistic", Message("statistic")),
        Field("p_value", Message("p-value")),
    ]
    return [Paragraph(lines), Data(Records(fields, [test._asdict()]), Message("Test"))]
