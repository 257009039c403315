"""What a clinical paper asks for: figures at thresholds, optimism, and the choice of items."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from bayeswood.base.numerals import interval, number, percent
from bayeswood.base.phrases import Message, counted, joined
from bayeswood.documents.blocks import (
    Block,
    Detail,
    Field,
    Paragraph,
    ResultTable,
    as_it_is,
    table_of,
)
from bayeswood.evaluation.results import Result, result_facts
from bayeswood.metrics.performance import Performance, performance_facts, threshold_lines
from bayeswood.metrics.risks import SHARES

_MOST_ATTRIBUTES = 30
_METHOD = Field("label", Message("method"), as_it_is)
_SHARE_NAMES = {
    "sensitivity": Message("sensitivity"),
    "specificity": Message("specificity"),
    "ppv": Message("PPV"),
    "npv": Message("NPV"),
}


def event_label(result: Performance) -> str:
    facts = performance_facts(result)
    return "" if facts.risk.event is None else facts.labels[facts.risk.event]


def threshold_blocks(results: Mapping[str, Performance], has_folds: bool = False) -> list[Block]:
    """A line for each threshold that was asked for, and for each total of a risk score."""
    label, blocks = event_label(next(iter(results.values()))), list[Block]()
    if lines := _lines(results, "at_thresholds"):
        first = Field("threshold", Message("risk from"), _threshold)
        benefit = Field("net_benefit", Message("net benefit"), partial(number, digits=3))
        title = Message("At each threshold on the risk of “{label}”", label=label)
        blocks.append(
            _shares_table(results, [first], [benefit], lines, title, Message("Thresholds"))
        )
    if lines := _lines(results, "at_totals"):
        total = Field("total", Message("total from"), partial(number, digits=0))
        risk = Field("risk", Message("risk"), partial(percent, digits=1))
        title = Message("At each total of the score")
        blocks.append(_shares_table(results, [total, risk], [], lines, title, Message("Totals")))
        if has_folds:
            told = Message(
                "A held-out row has its own fold's score, and counts under the total whose risk is "
                "nearest to its own."
            )
            blocks.append(Paragraph([told], "note"))
    if blocks:
        told = Message(
            "In brackets are 95% intervals. PPV and NPV are the positive and negative predictive "
            "values."
        )
        blocks.append(Paragraph([told], "note"))
    return blocks


def _lines(results: Mapping[str, Performance], name: str) -> list[dict[str, Any]]:
    return [
        ({"label": label} if len(results) > 1 else {}) | line
        for label, result in results.items()
        for line in threshold_lines(result).get(name, ())
    ]


def _threshold(risk: float) -> str:
    return percent(risk, len(f"{100 * risk:.4f}".rstrip("0").partition(".")[2]))


def _shares_table(
    results: Mapping[str, Performance],
    first: Sequence[Field],
    last: Sequence[Field],
    lines: Sequence[Mapping[str, Any]],
    title: str,
    name: str,
) -> ResultTable:
    """A share and its interval are one cell, as journals print them. A sheet parts them."""
    first, whole = [_METHOD, *first] if len(results) > 1 else first, partial(percent, digits=0)
    fields = [*first]
    for key, heading in _SHARE_NAMES.items():
        ends = Message("{figure}, 95% interval", figure=heading)
        fields += Field(key, heading, whole), Field(f"{key}_interval", ends)
    fields += *last, Field("positive", Message("share positive"))
    table = table_of(fields, lines, title, with_empty=True, labels=int(len(results) > 1), name=name)
    rows = [list(row) for row in table.rows]
    for row, line in zip(rows, lines, strict=True):
        for place, key in enumerate(SHARES, len(first)):
            if ends_found := line[f"{key}_interval"]:
                between = interval(ends_found, lambda end: number(100 * end, 0))
                row[place] = joined([row[place], " (", between, ")"])
    return table._replace(rows=rows)


def refit_blocks(results: Mapping[str, Result], fields: Sequence[Field]) -> list[Block]:
    """What repeating the fit shows. `fields` have the names of the figures."""
    names = {field.key: field.heading for field in fields}
    names["roc_auc"] = names["mean_roc_auc"]
    lines = [
        ({"label": label} if len(results) > 1 else {})
        | {"figure": names[key], "apparent": found.apparent[key]}
        | {"optimism": found.optimism[key], "corrected": corrected}
        for label, result in results.items()
        if (found := result_facts(result).bootstrap)
        for key, corrected in found.corrected.items()
    ]
    selection = _selection(results)
    if not lines:
        is_score = any(result.method == "risk-score" for result in results.values())
        return selection if is_score else [Detail(lambda _: selection)]
    own = [
        Field("figure", Message("figure"), as_it_is),
        Field("apparent", Message("apparent"), number),
        Field("optimism", Message("optimism"), number),
        Field("corrected", Message("corrected"), number),
    ]
    own = [_METHOD, *own] if len(results) > 1 else own
    title = Message("On the training rows, corrected by {resamples}", resamples=_fits(results))
    more = {"labels": len(own) - 3, "name": Message("Optimism")}
    return [table_of(own, lines, title, with_empty=True, **more), *selection]


def _fits(results: Mapping[str, Result]) -> str:
    found = [result_facts(result).bootstrap for result in results.values()]
    if n_resamples := max((len(each.attributes) for each in found if each), default=0):
        return counted(n_resamples, "resample", "resamples")
    return counted(result_facts(next(iter(results.values()))).plan.n_folds, "fold", "folds")


def _selection(results: Mapping[str, Result]) -> list[Block]:
    """Of the methods that choose. One fit alone shows nothing of how a choice varies."""
    facts = result_facts(next(iter(results.values())))
    shares = {k: v.selection for k, v in results.items() if {*v.selection.values()} - {1}}
    if not shares or not (facts.bootstrap or facts.plan.n_folds > 1):
        return []
    used = list(dict.fromkeys(name for own in shares.values() for name in own if own[name]))
    schema = facts.plan.training.schema
    rows = [
        [schema[name].shown, *(percent(own.get(name, 0), 0) for own in shares.values())]
        for name in used[:_MOST_ATTRIBUTES]
    ]
    title = Message("How often each attribute was chosen, in {fits}", fits=_fits(results))
    header = [Message("attribute"), *(shares if len(results) > 1 else [Message("chosen")])]
    blocks: list[Block] = [ResultTable(header, rows, title, name=Message("Selection"))]
    if len(rows) < len(used):
        blocks.append(Paragraph([Message("Only the {n} largest are shown.", n=len(rows))], "note"))
    return blocks if rows else []
