"""What every result on rows of known classes shows: its figures, its classes and its curves."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from bayeswood.base.arrays import Floats
from bayeswood.base.language import Language
from bayeswood.base.numerals import amount, interval, number, percent
from bayeswood.base.phrases import Message, sentences
from bayeswood.documents.blocks import (
    Block,
    Decorated,
    Detail,
    Field,
    Illustration,
    Panel,
    Paragraph,
    ResultTable,
    figure_of,
)
from bayeswood.metrics.performance import Performance, performance_facts
from bayeswood.report.evaluation.risks import event_label
from bayeswood.report.evaluation.view import ResultView

METRIC_NAMES = {
    "accuracy": Message("accuracy"),
    "log_loss": Message("log loss"),
    "roc_auc": Message("ROC area"),
}
OVERALL = (
    "accuracy",
    "accuracy_interval",
    "baseline",
    "kappa",
    "mcc",
    "log_loss",
    "brier",
    "calibration_error",
    "calibration_slope",
    "calibration_intercept",
)
# Shown with thresholds or a bootstrap, which are for a paper.
FOR_A_PAPER = (
    *("calibration_slope_interval", "calibration_intercept_interval"),
    *("mean_roc_auc", "mean_roc_auc_interval"),
)
DECIDING = ("coverage", "decided_accuracy", "cost", "total_cost")
_NONE = amount(0)
_RIGHT, _WRONG, _UNDECIDED = "42,148,121", "200,68,90", "120,130,140"  # red, green and blue


def performance_fields(view: ResultView | None) -> list[Field]:
    """There is no view of rows whose classes are not known."""
    commonest, event = (view.facts.commonest, event_label(view.result)) if view else ("", "")
    of_event = [
        Field("calibration_slope", Message("calibration slope"), number, Message("1 is ideal")),
        Field("calibration_slope_interval", Message("slope, 95% interval"), interval),
        Field(
            "calibration_intercept",
            Message("calibration intercept ({label})", label=event),
            number,
            Message("0 is ideal"),
        ),
        Field("calibration_intercept_interval", Message("intercept, 95% interval"), interval),
    ]
    lower = Message("lower is better")
    return [
        Field("accuracy", METRIC_NAMES["accuracy"], percent),
        Field("accuracy_interval", Message("95% interval"), partial(interval, form=percent)),
        Field("baseline", Message("baseline (always {label})", label=commonest), percent),
        Field("kappa", Message("kappa"), number, Message("0 is chance, 1 is perfect")),
        Field("mcc", Message("Matthews' coefficient"), number),
        Field("log_loss", METRIC_NAMES["log_loss"], number, lower),
        Field("brier", Message("Brier score"), number, lower),
        Field("calibration_error", Message("calibration error"), number),
        *(of_event if event else ()),
        Field("mean_roc_auc", METRIC_NAMES["roc_auc"], number),
        Field("mean_roc_auc_interval", Message("ROC area, 95% interval"), interval),
        Field("baseline_log_loss", Message("log loss of the baseline"), number),
        Field("accuracy_is_informative", Message("accuracy is informative")),
        Field("n_attributes", Message("attributes used"), partial(number, digits=1)),
        Field("coverage", Message("coverage"), percent, Message("rows that got a decision")),
        Field("decided_accuracy", Message("accuracy when decided"), percent),
        Field("cost", Message("cost per decided row"), number),
        Field("total_cost", Message("total cost"), amount),
    ]


def performance_blocks(view: ResultView, figures: ResultTable) -> list[Block]:
    """The table of overall `figures`, the confusion matrix, and each class's figures."""
    result, every = view.result, range(len(view.classes.labels))

    def tables(codes: Sequence[int]) -> list[Block]:
        confusion = _matrix(
            view, codes, result.confusion, Message("true \\ predicted"), Message("Confusion")
        )
        blocks: list[Block] = [Panel([figures, confusion], "columns"), _by_class(view, codes)]
        if (decisions := view.facts.decisions) is not None:
            blocks.append(
                _matrix(
                    view, codes, decisions, Message("true \\ decided"), Message("Decisions"), True
                )
            )
        return blocks

    def notes(language: Language) -> list[Block]:
        from bayeswood.report.evaluation.figures import confusion_drawing

        told = [
            Message(
                "Precision is the share of the answers of a class that were right. Recall is the "
                "share of its cases that were found."
            ),
            *view.what_is_counted,
        ]
        if len(view.shown) < len(every):
            told.append(Message("Only the {n} commonest classes are shown.", n=len(view.shown)))
        link = Message("Download the confusion matrix")
        return [
            Illustration("confusion", confusion_drawing(view, language), sentences(*told), link)
        ]

    return [Detail(lambda language: [*tables(view.shown), *notes(language)], tables(every))]


def _matrix(
    view: ResultView,
    codes: Sequence[int],
    weights: Floats,
    corner: str,
    name: str,
    has_undecided: bool = False,
) -> ResultTable:
    """True class by answer. Each cell is tinted by its share of its row."""
    labels, n_answers = view.classes.labels, weights.shape[1] - has_undecided
    answers = [code for code in codes if code < n_answers]
    header = [corner, *(labels[code] for code in answers)]
    if has_undecided:
        answers, header = [*answers, n_answers], [*header, Message("undetermined")]

    def cell(true: int, answer: int, line: list[float], total: float) -> str:
        if not line[answer]:
            return _NONE
        colour = _UNDECIDED if answer == n_answers else _RIGHT if answer == true else _WRONG
        strength = 0.55 * (line[answer] / total) ** 0.7
        return Decorated(amount(line[answer]), tint=f"rgb({colour},{strength:.2f})")

    lines = [(code, weights[code].tolist(), float(weights[code].sum())) for code in codes]
    rows = [
        [labels[true], *(cell(true, k, line, total) for k in answers)]
        for true, line, total in lines
    ]
    return ResultTable(header, rows, name=name, style="matrix")


def _by_class(view: ResultView, codes: Sequence[int]) -> ResultTable:
    result, classes = view.result, view.classes
    columns = {
        Message("precision"): result.precision,
        Message("recall"): result.recall,
        "F1": result.f1,
        METRIC_NAMES["roc_auc"]: result.roc_auc,
        Message("PR area"): result.pr_auc,
    }
    rows = [
        [
            Decorated(classes.labels[code], swatch=classes.colours[code]),
            *(number(each[result.classes[code]]) for each in columns.values()),
        ]
        for code in codes
    ]
    return ResultTable([Message("class"), *columns], rows, name=Message("By class"))


def curve_blocks(drawings: Mapping[str, Any]) -> list[Block]:
    """The plots among some drawings."""
    captions = {
        "roc": Message(
            "Each point is one choice of threshold. The nearer to the top left corner, the "
            "better; the diagonal is guessing."
        ),
        "precision-recall": Message("What finding more of the cases costs in wrong answers."),
        "calibration": Message(
            "On the diagonal, the probabilities can be taken at face value. The dots are bands of "
            "about equal size; a larger one has more rows."
        ),
        "decision-curve": Message(
            "Net benefit is the share of true positives, less that of false ones weighed by the "
            "odds of the threshold. A model is of use where it is above both plain strategies."
        ),
    }
    plots = [each for name, text in captions.items() for each in figure_of(drawings, name, text)]
    by_class = Message("ROC curve of each class against the rest")
    return [Panel(plots, "cards"), Panel(figure_of(drawings, "rocs"), summary=by_class)]


def accuracy_caveat(result: Performance) -> list[str]:
    """The sentence that goes with an accuracy that tells nothing; otherwise none."""
    if result.accuracy_is_informative:
        return []
    label = performance_facts(result).commonest
    return [
        Message(
            "Accuracy says little here: always answering {label} is right for {share}.",
            label=label,
            share=percent(result.baseline),
        )
    ]


def training_rows_notice(share: float) -> Paragraph:
    """What goes with figures on rows that the model learnt from. It is empty if none were."""
    text = Message("These are figures on training rows: expect worse on new ones.")
    if share < 1:
        text = Message(
            "These are partly figures on training rows, which make up {share:.0%} of the test "
            "table: expect worse on new ones.",
            share=share,
        )
    return Paragraph([text] if share else [], "notice")
