"""The document of an evaluation."""

from collections.abc import Callable
from functools import cache, partial

from bayeswood.base.language import Language
from bayeswood.base.numerals import amount, interval, number, percent
from bayeswood.base.phrases import Message, counted, joined, transformed
from bayeswood.documents.blocks import (
    Block,
    Detail,
    Document,
    Field,
    Paragraph,
    Section,
    Tiles,
    figures_table,
    showing,
)
from bayeswood.documents.fitting import clipped
from bayeswood.evaluation.results import Result, result_facts
from bayeswood.metrics.performance import threshold_lines
from bayeswood.models.saving.file import Fitted
from bayeswood.report.checks import check_notices, checks_of
from bayeswood.report.closing import closing_sections
from bayeswood.report.evaluation.performance import (
    DECIDING,
    FOR_A_PAPER,
    OVERALL,
    accuracy_caveat,
    curve_blocks,
    performance_blocks,
    performance_fields,
    training_rows_notice,
)
from bayeswood.report.evaluation.protocol import protocol_account, protocol_text
from bayeswood.report.evaluation.risks import refit_blocks, threshold_blocks
from bayeswood.report.evaluation.view import ResultView, evaluation_view
from bayeswood.report.model.document import ModelParts, title_of
from bayeswood.report.recipe import Recipe


def evaluation_document(result: Result, fitted: Callable[[], Fitted], recipe: Recipe) -> Document:
    """Only a whole page describes the model, so it is `fitted` only for that."""
    facts, view = result_facts(result), evaluation_view(result)
    plan = facts.plan
    model = cache(lambda: ModelParts(fitted(), plan.training.rows()))
    checks = cache(lambda: checks_of(plan, model().fitted.options))
    shown = [*OVERALL, "n_attributes", *DECIDING]
    if facts.bootstrap or threshold_lines(result):
        shown += FOR_A_PAPER
    figures = figures_table(showing(result_fields(view), shown), [result.to_dict()])
    on_training, verdict = training_rows_notice(plan.training_share), _verdict(result)

    def about_model(language: Language) -> list[Block]:
        notices = check_notices(checks())
        above = [*on_training.sentences, *verdict, *_account(result, view), *notices]
        return [
            *(Paragraph([each], "notice") for each in notices),
            _tiles(view, model().fitted),
            *model().sections(above),
        ]

    def curves(language: Language) -> list[Block]:
        from bayeswood.report.evaluation.figures import result_drawings

        return curve_blocks(dict(result_drawings(view, language)))

    quality = [
        Detail(lambda _: [protocol_account(plan)]),
        *performance_blocks(view, figures),
        *threshold_blocks({result.method: result}, plan.kind != "test"),
        *refit_blocks({result.method: result}, result_fields(view)),
        Detail(curves),
    ]
    if facts.is_sampled:
        sample = counted(len(result.rows), "prediction", "predictions")
        quality.append(Message("The areas are from a sample of {predictions}.", predictions=sample))
        if result.event is not None:
            quality.append(
                Message(
                    "So are the calibration slope and intercept, and the figures at any threshold."
                )
            )
    blocks: list[Block] = [
        Detail(
            lambda _: model().opening(), [joined([result.method, ": ", protocol_text(plan)])], True
        ),
        on_training,
        Detail(lambda _: [Paragraph([*verdict, *_account(result, view)])], [Paragraph(verdict)]),
        Detail(about_model, whole_page=True),
        Section("quality", Message("How good it is"), quality),
        Detail(lambda _: closing_sections(recipe, model().fitted, plan, checks()), whole_page=True),
    ]
    return Document(blocks, title_of(plan.training.schema), recipe.kicker)


def result_fields(view: ResultView) -> list[Field]:
    """All that an evaluation's line of a spreadsheet has."""
    return [
        Field("method", Message("method")),
        Field("protocol", Message("protocol")),
        Field("repeats", Message("repeats")),
        Field("n_rows", Message("rows")),
        *performance_fields(view),
        Field("metric", Message("metric")),
        Field("beats_baseline", Message("beats the baseline")),
        Field("copies_together", Message("copies kept together")),
        Field("on_training_rows", Message("on training rows")),
        Field("training_share", Message("share of training rows")),
    ]


def _verdict(result: Result) -> list[str]:
    """By the leading metric, unless that is accuracy."""
    facts, texts = result_facts(result), list[str]()
    is_better = facts.beats(facts.leading)
    verdict = Message("clearly better") if is_better else Message("not clearly better")
    if facts.leading == "roc_auc":
        area, ends = number(result.mean_roc_auc), interval(result.mean_roc_auc_interval)
        texts.append(
            Message(
                "ROC area {area} (95% interval {ends}): its ranking is {verdict} than chance.",
                area=area,
                ends=ends,
                verdict=verdict,
            )
        )
    elif facts.leading == "log_loss":
        loss, baseline = number(result.log_loss), number(result.baseline_log_loss)
        texts.append(
            Message(
                "Log loss {loss}: {verdict} than the {baseline} of giving every row the classes' "
                "shares.",
                loss=loss,
                verdict=verdict,
                baseline=baseline,
            )
        )
    return [*texts, *accuracy_caveat(result)]


def _account(result: Result, view: ResultView) -> list[str]:
    """What the tables say of accuracy and of the rarer class, in sentences."""
    facts, accuracy = result_facts(result), percent(result.accuracy)
    if facts.plan.training_share:
        return [Message("It was right {accuracy} of the time.", accuracy=accuracy)]
    low, high = result.accuracy_interval
    texts: list[str] = [
        Message(
            "On rows that it had not learnt from, it was right {accuracy} of the time (95% "
            "interval: {low} to {high}).",
            accuracy=accuracy,
            low=percent(low),
            high=percent(high),
        )
    ]
    if result.accuracy_is_informative or not facts.beats("roc_auc"):
        values = {"baseline": percent(result.baseline), "label": view.facts.commonest}
        if low > result.baseline:
            texts.append(
                Message(
                    "That is clearly better than the {baseline} of always answering “{label}”.",
                    **values,
                )
            )
        elif high < result.baseline:
            texts.append(
                Message(
                    "That is worse than the {baseline} of always answering “{label}”.", **values
                )
            )
        else:
            texts.append(
                Message(
                    "That cannot be told apart from the {baseline} of always answering “{label}”.",
                    **values,
                )
            )
    if (followed := view.classes.followed) is not None:
        level, label = result.classes[followed], view.classes.labels[followed]
        precision, recall = result.precision[level], result.recall[level]
        if precision is None:
            texts.append(Message("It never answered “{label}”.", label=label))
        elif recall is not None:
            texts.append(
                Message(
                    "It found {recall} of the cases of “{label}”, and when it answered “{label}” "
                    "it was right {precision} of the time.",
                    label=label,
                    recall=percent(recall, 0),
                    precision=percent(precision, 0),
                )
            )
    return texts


def _tiles(view: ResultView, fitted: Fitted) -> Tiles:
    result, used = view.result, len(fitted.predictor.schema.attributes)
    always = Message(
        "always “{label}”", label=transformed(view.facts.commonest, partial(clipped, width=110))
    )
    return Tiles(
        [
            (
                Message("accuracy"),
                percent(result.accuracy),
                interval(result.accuracy_interval, percent),
            ),
            (Message("baseline"), percent(result.baseline), always),
            (
                Message("ROC area"),
                number(result.mean_roc_auc),
                Message("0.5 is chance, 1 is perfect"),
            ),
            (Message("attributes used"), amount(used), Message("of {n:,}", n=len(fitted.offered))),
        ]
    )
