"""Results as they are printed."""

from collections.abc import Mapping
from typing import Any

from bayeswood.base.display import Block, Grid, amount, number, numeral, percent
from bayeswood.base.messages import as_typed, counted
from bayeswood.evaluation.comparison import Results, Standing
from bayeswood.evaluation.performance import Performance
from bayeswood.evaluation.plan import Plan
from bayeswood.evaluation.results import Result
from bayeswood.evaluation.uncertainty import SIGNIFICANCE

METRIC_NAMES = {"accuracy": "accuracy", "log_loss": "log loss", "roc_auc": "ROC area"}
_VERDICTS = {True: "yes", False: "no"}
_BEST = {
    "accuracy": "the most accurate",
    "log_loss": "with the lowest log loss",
    "roc_auc": "with the largest ROC area",
}


def protocol_text(plan: Plan) -> str:
    """Such as `10-fold cross-validation on 150 rows`."""
    options, n_rows = plan.options, plan.training.n_rows
    rows, tested = counted(n_rows, "row"), counted(plan.n_tested, "row")
    match plan.kind:
        case "folds":
            words = f"{plan.n_folds // options.repeats}-fold cross-validation on {rows}"
        case "leave-one-out":
            words = f"leave-one-out on {rows}"
        case "split":
            words = f"a {options.percentage:g}% split of {rows}, tested on {tested}"
        case "test" if plan.training_share:
            words = f"trained on {rows}, tested on {tested}"
        case "test":
            words = f"trained on {rows}, tested on another {tested}"
    words += grouping_text(plan)
    if options.repeats > 1:
        words += f", repeated {options.repeats} times"
    weight = plan.held.roles.weight_column
    return words if weight is None else f"{words}, weighted by {weight}"


def grouping_text(plan: Plan) -> str:
    """What follows the protocol if rows stay together, such as `, grouped by person`."""
    columns = plan.grouping.columns
    words = f", grouped by {' and '.join(columns)}" if columns else ""
    return f"{words}, copies kept together" if plan.grouping.are_copies else words


def training_rows_text(share: float) -> list[str]:
    """The sentence that goes with figures on rows that the model learnt from; otherwise none."""
    if share == 1:
        return ["These are figures on training rows: expect worse on new ones."]
    if share:
        return [
            f"These are partly figures on training rows, which make up {share:.0%} of the test "
            "table: expect worse on new ones."
        ]
    return []


def p_text(p_value: float) -> str:
    return numeral("<0.001", p_value) if p_value < 0.001 else number(p_value, 3)


def _interval(result: Performance) -> str:
    return " to ".join(map(percent, result.accuracy_interval))


def _decision_figures(result: Performance) -> dict[str, str]:
    if not result._decides:
        return {}
    return {
        "coverage": percent(result.coverage),
        "accuracy when decided": percent(result.decided_accuracy),
        "cost per decided row": number(result.cost),
        "total cost": amount(result.total_cost),
    }


def accuracy_caveat(result: Performance) -> str:
    return (
        f"Accuracy says little here: always answering {result._commonest} is right for "
        f"{percent(result.baseline)}."
    )


def _lead(result: Result) -> list[str]:
    """The verdict by the leading metric, unless that is accuracy."""
    metric, lines = result._leading, []
    verdict = "clearly better" if result._beats(metric) else "not clearly better"
    if metric == "roc_auc":
        ends = " to ".join(map(number, result.mean_roc_auc_interval or ()))
        lines.append(
            f"ROC area {number(result.mean_roc_auc)} (95% interval {ends}): its ranking is "
            f"{verdict} than chance."
        )
    elif metric == "log_loss":
        lines.append(
            f"Log loss {number(result.log_loss)}: {verdict} than the "
            f"{number(result.baseline_log_loss)} of giving every row the classes' shares."
        )
    if not result.accuracy_is_informative:
        lines.append(accuracy_caveat(result))
    return ["\n".join(lines)] if lines else []


def overall_figures(result: Performance, more: Mapping[str, str] = {}) -> dict[str, str]:
    """As they are printed, by name. `more` go before those of the decisions."""
    return {
        "accuracy": percent(result.accuracy),
        "95% interval": _interval(result),
        f"baseline (always {result._commonest})": percent(result.baseline),
        "kappa": number(result.kappa),
        "log loss": number(result.log_loss),
        "Brier score": number(result.brier),
        "calibration error": number(result.calibration_error),
        **more,
        **_decision_figures(result),
    }


def evaluation_blocks(result: Result) -> list[Block]:
    """The overall figures, the confusion matrix, and each class's figures."""
    figures = overall_figures(result, {"attributes used": number(result.n_attributes, 1)})
    blocks: list[Block] = [
        f"{result.method}: {protocol_text(result._plan)}",
        *training_rows_text(result._plan.training_share),
        *_lead(result),
        Grid(["figure", "value"], list(figures.items())),
        *class_grids(result).values(),
    ]
    if (listed := len(result.rows)) < result._outcome.totals.n_predictions:
        blocks.append(f"The areas are from a sample of {counted(listed, 'prediction')}.")
    return blocks


def class_grids(result: Performance) -> dict[str, Grid]:
    """The tables that have a line for each class, by name."""
    classes = result._class_names
    by_class = (result.precision, result.recall, result.f1, result.roc_auc, result.pr_auc)

    def counts(header: list[str], weights: Any) -> Grid:
        rows = zip(classes, weights.tolist(), strict=True)
        return Grid(header, [[label, *map(amount, row)] for label, row in rows])

    grids = {
        "Confusion": counts(["true \\ predicted", *classes], result.confusion),
        "By class": Grid(
            ["class", "precision", "recall", "F1", "ROC area", "PR area"],
            [
                [name, *(number(each[level]) for each in by_class)]
                for name, level in zip(classes, result.classes, strict=True)
            ],
        ),
    }
    if result._decides:
        weights = result._decisions
        header = ["true \\ decided", *classes[: weights.shape[1] - 1], "undetermined"]
        grids["Decisions"] = counts(header, weights)
    return grids


def comparison_blocks(results: Results[Any]) -> list[Block]:
    """A line for each method, and then how far each is behind the best."""
    best = results[results.best]
    protocol = protocol_text(best._plan)
    header = ["method", "accuracy", "95% interval", "log loss", "ROC area", "attributes"]
    lines = [
        [
            *(label, percent(each.accuracy), _interval(each), number(each.log_loss)),
            *(number(each.mean_roc_auc), number(each.n_attributes, 1)),
        ]
        for label, each in results.items()
    ]
    blocks: list[Block] = [
        *training_rows_text(best._plan.training_share),
        Grid(header, lines, protocol[0].upper() + protocol[1:]),
        f"Always answering {best._commonest} is right for {percent(best.baseline)}.",
    ]
    if best._leading != results.metric:
        choices = " or ".join(as_typed("metric", each) for each in ("roc_auc", "log_loss"))
        blocks[-1] = f"{accuracy_caveat(best)}\nJudge by {choices}."
    if best._decides:
        lines = [[label, *_decision_figures(each).values()] for label, each in results.items()]
        blocks.append(Grid(["method", *_decision_figures(best)], lines))
    return [*blocks, *(_against(each) for each in results._standings if each.gaps)]


def _against(standing: Standing) -> Grid:
    metric, name = standing.metric, METRIC_NAMES[standing.metric]
    header, scale, digits = ("points", 100, 2) if metric == "accuracy" else (name, 1, 4)
    lines = [
        [label, number(scale * gap.gap, digits), p_text(gap.p_value), _VERDICTS[gap.significant]]
        for label, gap in standing.gaps.items()
    ]
    place = f"tied in {name} with {', '.join(standing.level)}" if standing.level else _BEST[metric]
    test = next(iter(standing.gaps.values())).test
    title = f"Against {standing.best}, {place} ({test}, {SIGNIFICANCE:.0%} level)"
    return Grid(["method", header, "p-value", "more than noise?"], lines, title)
