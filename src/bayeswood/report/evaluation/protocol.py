"""How the rows were held out, in words."""

from bayeswood.base.phrases import Message, all_of, capitalised, counted, joined
from bayeswood.documents.blocks import Paragraph
from bayeswood.evaluation.plan import Plan


def protocol_text(plan: Plan) -> str:
    """Such as `10-fold cross-validation on 150 rows`."""
    options = plan.options
    rows, tested = (
        counted(plan.training.n_rows, "row", "rows"),
        counted(plan.n_tested, "row", "rows"),
    )
    match plan.kind:
        case "folds":
            way = Message(
                "{n}-fold cross-validation on {rows}", n=plan.n_folds // options.repeats, rows=rows
            )
        case "leave-one-out":
            way = Message("leave-one-out on {rows}", rows=rows)
        case "split":
            way = Message(
                "a {percentage:g}% split of {rows}, tested on {tested}",
                percentage=options.percentage,
                rows=rows,
                tested=tested,
            )
        case "test" if plan.training_share:
            way = Message("trained on {rows}, tested on {tested}", rows=rows, tested=tested)
        case "test":
            way = Message("trained on {rows}, tested on another {tested}", rows=rows, tested=tested)
    parts = [way, *grouping_texts(plan)]
    if options.repeats > 1:
        parts.append(Message("repeated {n} times", n=options.repeats))
    if (weight := plan.held.roles.weight_column) is not None:
        parts.append(Message("weighted by {column}", column=weight))
    return joined(parts, ", ")


def grouping_texts(plan: Plan) -> list[str]:
    """Which rows stay together, such as `grouped by person`."""
    texts: list[str] = []
    if columns := plan.grouping.columns:
        texts.append(Message("grouped by {columns}", columns=all_of(columns)))
    if plan.grouping.are_copies:
        texts.append(Message("copies kept together"))
    return texts


def protocol_account(plan: Plan) -> Paragraph:
    """The same, for a reader to whom the terms are new."""
    ways = {
        "folds": Message("Each fold was predicted by a model learnt afresh from the others."),
        "leave-one-out": Message("Each case was predicted by a model learnt afresh without it."),
        "split": Message("The rows to learn from were chosen at random, and the rest were tested."),
        "test": Message("The tested rows are a table of their own."),
    }
    texts = [joined([capitalised(protocol_text(plan)), "."]), ways[plan.kind]]
    texts += (
        Message("Rows with the same {group} were kept together.", group=name)
        for name in plan.grouping.columns
    )
    if plan.grouping.are_copies:
        texts.append(Message("Rows that agree in every attribute were kept together."))
    if plan.grouping.has_counts:
        texts.append(
            Message(
                "Each row counts as many cases as its weight, and they were held out one by one."
            )
        )
    return Paragraph(texts)
