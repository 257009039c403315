"""The document of a comparison."""

from functools import cache, partial
from typing import Any

from bayeswood.base.language import Language
from bayeswood.base.numerals import number, p_value, percent
from bayeswood.base.phrases import Message, Remedy, any_of, capitalised, listing, yes_or_no
from bayeswood.documents.blocks import (
    Block,
    Decorated,
    Detail,
    Document,
    Field,
    Panel,
    Paragraph,
    ResultTable,
    Section,
    as_it_is,
    figures_table,
    showing,
    table_of,
)
from bayeswood.evaluation.comparison import Results, Standing
from bayeswood.evaluation.results import result_facts
from bayeswood.metrics.intervals import SIGNIFICANCE
from bayeswood.metrics.performance import Performance, performance_facts
from bayeswood.report.checks import check_notices, checks_of
from bayeswood.report.closing import closing_sections
from bayeswood.report.evaluation.document import result_fields
from bayeswood.report.evaluation.performance import (
    DECIDING,
    METRIC_NAMES,
    OVERALL,
    accuracy_caveat,
    curve_blocks,
    performance_blocks,
    training_rows_notice,
)
from bayeswood.report.evaluation.protocol import protocol_account, protocol_text
from bayeswood.report.evaluation.risks import event_label, refit_blocks, threshold_blocks
from bayeswood.report.evaluation.view import ComparisonView
from bayeswood.report.recipe import Recipe

_SHOWN = ("label", "accuracy", "accuracy_interval", "log_loss", "mean_roc_auc", "n_attributes")
_OF_RISKS = {  # with a shorter heading, where the table needs one
    "label": "",
    "mean_roc_auc_interval": "",
    "brier": "",
    "calibration_slope": "",
    "calibration_intercept": Message("intercept"),
    "mcc": "MCC",
}


def comparison_document(results: Results[Any], recipe: Recipe) -> Document:
    """A line for each method, and then how far each is behind the best."""
    view, best = ComparisonView(results), results[results.best]
    plan, checks = result_facts(best).plan, cache(partial(checks_of, result_facts(best).plan))
    fields = [
        Field("label", Message("method"), as_it_is),
        *result_fields(view.best),
        *_gap_fields(),
    ]
    lines = _lines(view)
    methods = _with_colours(
        view, table_of(showing(fields, _SHOWN), lines, capitalised(protocol_text(plan)))
    )
    deciding: list[Block] = []
    if view.best.facts.decisions is not None:
        own = [f for f in fields if f.key in ("label", *DECIDING) and f.key in lines[0]]
        deciding.append(table_of(own, lines, name=Message("Decisions"), with_empty=True))
    risks: list[Block] = []
    if event := event_label(best):
        by_key = {field.key: field for field in fields}
        own = [
            by_key[k]._replace(heading=short or by_key[k].heading) for k, short in _OF_RISKS.items()
        ]
        title = Message("The risk of “{label}”", label=event)
        risks.append(table_of(own, lines, title, name=Message("Risks"), with_empty=True))

    def curves(language: Language) -> list[Block]:
        from bayeswood.report.evaluation.figures import comparison_drawings

        return curve_blocks(dict(comparison_drawings(view, language)))

    def each_method(language: Language) -> list[Block]:
        folds: list[Block] = []
        for label, own in view.views.items():
            figures = figures_table(
                showing(result_fields(own), (*OVERALL, *DECIDING)), [results[label].to_dict()]
            )
            folds.append(Panel(performance_blocks(own, figures), summary=label, is_open=not folds))
        notices = (Paragraph([each], "notice") for each in check_notices(checks()))
        closing = closing_sections(recipe, None, plan, checks())
        return [*notices, Section("methods", Message("Each method"), folds), *closing]

    comparison: list[Block] = [
        Detail(lambda _: [Paragraph(protocol_account(plan).sentences[1:])]),
        methods._replace(name=Message("Methods")),
        Detail(lambda _: [], [training_rows_notice(plan.training_share), _baseline(results)]),
        *deciding,
        *(_against(each) for each in view.standings if each.gaps),
        Detail(
            lambda _: [
                Paragraph(
                    [Message("The p-values are not adjusted for the number of methods.")], "note"
                )
            ]
        ),
        *risks,
        *threshold_blocks(results, plan.kind != "test"),
        *refit_blocks(results, fields),
        Detail(curves),
    ]
    blocks: list[Block] = [
        Detail(lambda _: [training_rows_notice(plan.training_share), _summary(view)]),
        Section("comparison", Message("Comparison"), comparison),
        Detail(each_method, whole_page=True),
    ]
    target = plan.training.schema.class_column.shown
    return Document(
        blocks, Message("Methods for predicting {target}", target=target), recipe.kicker
    )


def name_of_test(test: str) -> str:
    """What a person calls a test that JSON names."""
    names = {
        "paired t-test": Message("paired t-test"),
        "corrected resampled t-test": Message("corrected resampled t-test"),
    }
    return names.get(test, test)


def _gap_fields() -> list[Field]:
    return [
        Field("against", Message("against")),
        Field("gap", Message("gap")),
        Field("test", Message("test")),
        Field("p_value", Message("p-value")),
        Field("significant", Message("more than noise?")),
    ]


def _lines(view: ComparisonView) -> list[dict[str, Any]]:
    """Each method's figures, with its test against the best."""
    lines = {label: {"label": label} | each.to_dict() for label, each in view.results.items()}
    for label, gap in view.standings[-1].gaps.items():
        lines[label] |= {
            "against": view.results.best,
            "gap": gap.gap,
            "test": name_of_test(gap.test),
        }
        lines[label] |= {"p_value": gap.p_value, "significant": gap.significant}
    return list(lines.values())


def _with_colours(view: ComparisonView, table: ResultTable) -> ResultTable:
    """Each method has the colour of its curves, and its interval is drawn."""
    ends = [end for each in view.results.values() for end in each.accuracy_interval]
    low, width, rows = min(ends), max(ends) - min(ends) or 1, []
    for (label, result), (_, accuracy, between, *rest) in zip(
        view.results.items(), table.rows, strict=True
    ):
        colour, (start, end) = view.colours[label], result.accuracy_interval
        span = (start - low) / width, (result.accuracy - low) / width, (end - low) / width
        rows.append(
            [
                Decorated(label, swatch=colour),
                accuracy,
                Decorated(between, swatch=colour, span=span),
                *rest,
            ]
        )
    return table._replace(rows=rows)


def _baseline(results: Results[Any]) -> Paragraph:
    best = results[results.best]
    if result_facts(best).leading == results.metric:
        label, share = performance_facts(best).commonest, percent(best.baseline)
        return Paragraph(
            [Message("Always answering {label} is right for {share}.", label=label, share=share)]
        )
    choices = any_of(Remedy("metric", each) for each in ("roc_auc", "log_loss"))
    return Paragraph([*accuracy_caveat(best), Message("Judge by {choices}.", choices=choices)])


def _against(standing: Standing) -> ResultTable:
    metric, name = standing.metric, METRIC_NAMES[standing.metric]
    heading, scale, digits = (
        (Message("points"), 100, 2) if metric == "accuracy" else (name, 1, None)
    )
    rows = [
        [label, number(scale * gap.gap, digits), p_value(gap.p_value), yes_or_no(gap.significant)]
        for label, gap in standing.gaps.items()
    ]
    place = {
        "accuracy": Message("the most accurate"),
        "log_loss": Message("with the lowest log loss"),
        "roc_auc": Message("with the largest ROC area"),
    }[metric]
    if standing.level:
        place = Message(
            "tied in {metric} with {methods}", metric=name, methods=", ".join(standing.level)
        )
    test = name_of_test(next(iter(standing.gaps.values())).test)
    title = Message(
        "Against {best}, {place} ({test}, {level:.0%} level)",
        best=standing.best,
        place=place,
        test=test,
        level=SIGNIFICANCE,
    )
    return ResultTable(
        [Message("method"), heading, Message("p-value"), Message("more than noise?")], rows, title
    )


def _summary(view: ComparisonView) -> Paragraph:
    standing = view.standings[0]
    best = view.results[standing.best]
    if result_facts(best).plan.training_share:
        return Paragraph([Message("They favour the methods that memorise their rows.")])
    texts = [_lead(standing, best)]
    behind = {label: gap for label, gap in standing.gaps.items() if label not in standing.level}
    if beaten := [label for label, gap in behind.items() if gap.significant]:
        texts.append(
            Message("The lead over {methods} is more than noise.", methods=listing(beaten))
        )
    if close := [label for label, gap in behind.items() if not gap.significant]:
        texts.append(Message("The lead over {methods} may be noise.", methods=listing(close)))
    return Paragraph([*texts, *accuracy_caveat(view.best.result)])


def _lead(standing: Standing, best: Performance) -> str:
    values: dict[str, str] = {"method": listing([standing.best, *standing.level])}
    if standing.metric == "roc_auc":
        values["area"] = number(best.mean_roc_auc)
        if standing.level:
            return Message(
                "On unseen rows, {method} tied in ranking, with a ROC area of {area}; chance "
                "gives 0.5.",
                **values,
            )
        return Message(
            "On unseen rows, {method} ranked the cases best, with a ROC area of {area}; chance "
            "gives 0.5.",
            **values,
        )
    if standing.metric == "log_loss":
        values |= {"loss": number(best.log_loss), "baseline": number(best.baseline_log_loss)}
        if standing.level:
            return Message(
                "On unseen rows, {method} tied at a log loss of {loss}; knowing only how common "
                "each class is gives {baseline}.",
                **values,
            )
        return Message(
            "On unseen rows, {method} had the lowest log loss, {loss}; knowing only how common "
            "each class is gives {baseline}.",
            **values,
        )
    values |= {"accuracy": percent(best.accuracy), "baseline": percent(best.baseline)}
    values["label"] = performance_facts(best).commonest
    if standing.level:
        return Message(
            "On unseen rows, {method} tied at an accuracy of {accuracy}; always answering "
            "“{label}” gives {baseline}.",
            **values,
        )
    return Message(
        "On rows that it had not learnt from, {method} was the most accurate, at {accuracy}; "
        "always answering “{label}” gives {baseline}.",
        **values,
    )
