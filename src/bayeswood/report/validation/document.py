"""The document of a validation."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

from bayeswood.base.language import Language
from bayeswood.base.numerals import amount, interval, number, numeral, percent
from bayeswood.base.phrases import (
    Message,
    Remedy,
    capitalised,
    counted,
    in_sense,
    joined,
    listed,
)
from bayeswood.base.version import VERSION
from bayeswood.documents.blocks import (
    Block,
    Bullets,
    Data,
    Detail,
    Document,
    Drawing,
    Field,
    Paragraph,
    Records,
    Section,
    Tiles,
    as_it_is,
    figure_of,
    figures_table,
    showing,
    table_of,
)
from bayeswood.metrics.performance import threshold_lines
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
from bayeswood.report.evaluation.risks import threshold_blocks
from bayeswood.report.validation.stability import change_blocks, mean_point_blocks, stability_blocks
from bayeswood.report.validation.view import ValidationView
from bayeswood.validation.cohorts import FEW_OF_A_CLASS, SMALL_GROUP, Cohort
from bayeswood.validation.problems import LEAST_CASES
from bayeswood.validation.review import Review

_RANKING = (
    "gini",
    "gini_interval",
    "ks",
    "ks_interval",
    "bad_rate",
    "predicted_bad_rate",
    "accepted",
)
_SHORT, _POINTS = partial(number, digits=3), partial(number, digits=0)


def validation_document(review: Review, data: str | None, reference: str | None) -> Document:
    """`data` and `reference` are the tables' names; a reference that has none is the empty text."""
    view = ValidationView(review)

    @cache
    def drawings(language: Language) -> dict[str, Callable[[], Drawing]]:
        from bayeswood.report.validation.figures import validation_drawings

        return dict(validation_drawings(view, language))

    def figure(name: str, caption: str = "") -> Detail:
        return Detail(lambda language: figure_of(drawings(language), name, caption))

    curves = Detail(lambda language: curve_blocks(drawings(language)))
    gap = figure("ks", Message("KS is the widest gap between the two lines."))
    blocks: list[Block] = [
        _heading(view),
        Detail(lambda _: [_compared_with(view, reference)]),
        *validation_findings(view),
        Section("quality", Message("How good it is"), [*_quality(view), curves, gap]),
        Section("bands", Message("Score bands"), [*_bands(view), figure("bands")]),
        Section("cutoffs", Message("Cut-offs"), [*_cutoffs(view), figure("cutoffs")]),
        Section(
            "groups", Message("By {column}", column=view.by), [*_groups(view), figure("groups")]
        ),
        Section(
            "stability",
            Message("Stability"),
            [
                *stability_blocks(view),
                figure("stability"),
                *mean_point_blocks(view),
                Detail(lambda _: change_blocks(view)),
            ],
        ),
    ]
    if review.problems:
        lines = [{"problem": text} for text in review.problems]
        blocks.append(
            Data(Records([Field("problem", Message("problem"))], lines), Message("Problems"))
        )
    title = Message("Validating the model of {target}", target=view.target.shown)
    return Document(blocks, title, [data, review.method, f"bayeswood {VERSION}"])


def validation_findings(view: ValidationView) -> list[Block]:
    """The headline figures, and what needs attention."""
    return [
        Detail(lambda _: [_tiles(view)]),
        training_rows_notice(view.facts.is_training),
        *_problems(view),
    ]


def _heading(view: ValidationView) -> Paragraph:
    review, facts = view.review, view.facts
    values = {
        "method": review.method,
        "target": view.target.shown,
        "rows": counted(review.n_rows, "row", "rows"),
    }
    first = Message("{method} model of {target}, on {rows}", **values)
    if not review.n_labelled:
        first = Message("{method} model of {target}, on {rows} with no class", **values)
    parts = [first]
    if 0 < review.n_labelled < review.n_rows:
        parts.append(Message("{n:,} with a class", n=review.n_labelled))
    if facts.check.weight is not None:
        parts.append(Message("weighted by {column}", column=facts.check.weight.shown))
    lines: list[str] = [joined(parts, ", ")]
    if facts.ids:
        lines.append(
            Message("Intervals and drift allow for rows that share {ids}.", ids=listed(facts.ids))
        )
    lines += facts.notices
    if review.good is not None:
        lines.append(Message("Good: {good}. Bad: {bad}.", good=view.good, bad=view.bad))
    elif review.points_for is not None:
        lines.append(Message("Points for {one}, against {other}.", one=view.good, other=view.bad))
    return Paragraph(lines, "lines")


def _compared_with(view: ValidationView, reference: str | None) -> Paragraph:
    texts: list[str] = []
    if not view.tested:
        texts.append(
            Message(
                "The rows' classes are not known, so this page cannot say how good the model is."
            )
        )
    if reference is not None:
        texts += [
            Message("The rows are compared with a reference table."),
            f"({reference})" if reference else "",
        ]
    elif view.facts.check.profile is not None:
        texts.append(Message("The rows are compared with the training rows."))
    return Paragraph(texts)


def _problems(view: ValidationView) -> list[Block]:
    problems, blocks = view.review.problems, list[Block]()
    if problems:
        title = joined([counted(len(problems), "problem", "problems"), ":"])
        blocks.append(Bullets(problems, title, "problems"))
    if view.facts.check.profile is None:
        text = Message(
            "Drift was not checked. For that, give {reference}.",
            reference=Remedy("reference", "training.csv"),
        )
        blocks.append(Paragraph([text], "notice"))
    elif not view.facts.is_judged:
        text = Message("Drift was not judged, since there are fewer than {n} cases.", n=LEAST_CASES)
        blocks.append(Paragraph([text], "notice"))
    return blocks or [Message("No drift found.")]


def _tiles(view: ValidationView) -> Tiles:
    review, headings, tiles = view.review, view.headings, list[tuple[str, str, str]]()
    if review.gini is not None:
        tiles.append(("Gini", number(review.gini), interval(review.gini_interval)))
        tiles.append(("KS", number(review.ks), interval(review.ks_interval)))
    predicted = percent(review.predicted_bad_rate)
    if view.tested and view.bad:
        tiles.append(
            (
                headings["bad_rate"],
                percent(review.bad_rate),
                Message("predicted: {share}", share=predicted),
            )
        )
    elif view.bad:
        tiles += [
            (headings["predicted_bad_rate"], predicted, ""),
            (headings["accepted"], percent(review.accepted), ""),
        ]
    elif view.tested:
        tiles.append(
            (
                Message("accuracy"),
                percent(review.accuracy),
                interval(review.accuracy_interval, percent),
            )
        )
        tiles.append(
            (
                Message("ROC area"),
                number(review.mean_roc_auc),
                Message("0.5 is chance, 1 is perfect"),
            )
        )
    if review.score_psi is not None:
        tiles.append((Message("score PSI"), number(review.score_psi), Message("0 is no change")))
    return Tiles(tiles)


def cohort_fields(view: ValidationView) -> list[Field]:
    """The figures of all the rows, or of a group."""
    return [
        Field("group", view.by or Message("group"), as_it_is),
        Field("n_rows", Message("rows"), amount),
        Field("n_labelled", Message("rows with a class"), amount),
        Field("gini", "Gini", number),
        Field("gini_interval", Message("Gini, 95% interval"), interval),
        Field("ks", "KS", number),
        Field("ks_interval", Message("KS, 95% interval"), interval),
        *(view.field(key) for key in ("bad_rate", "predicted_bad_rate", "accepted")),
        Field("error_rate", Message("errors"), percent),
        *(view.field(key) for key in ("good_declined", "bad_accepted")),
        Field("score_psi", Message("score PSI"), number),
        Field("small", Message("small")),
        *performance_fields(view.tested),
    ]


def _lines(view: ValidationView) -> list[dict[str, Any]]:
    parts: list[tuple[str, Cohort]] = [(Message("(all)"), view.review), *view.groups]
    return [{"group": name} | Cohort.to_dict(part) for name, part in parts]


def _quality(view: ValidationView) -> list[Block]:
    """A spreadsheet has a line of figures for all the rows, and one for each group."""
    if view.tested is None:
        return [
            Data(
                Records(cohort_fields(view), _lines(view)),
                in_sense("numbers", "Figures"),
                main=True,
            )
        ]
    shown = (*(_RANKING if view.bad else ()), *OVERALL, *DECIDING)
    if threshold_lines(view.tested.result):
        shown += FOR_A_PAPER
    told: list[str] = []
    if (cutoff := view.facts.cutoff) is not None:
        idle = ("coverage", "decided_accuracy") if view.facts.has_costs else DECIDING
        shown = tuple(key for key in shown if key not in idle)
        told.append(Message("The answers are those of the cut-off, {score:g}.", score=cutoff))
    figures = figures_table(showing(cohort_fields(view), shown), _lines(view), main=True)
    return [
        Paragraph(told),
        *performance_blocks(view.tested, figures),
        Paragraph(accuracy_caveat(view.tested.result)),
        *threshold_blocks({view.review.method: view.tested.result}),
    ]


def _bands(view: ValidationView) -> list[Block]:
    fields = [
        Field("lowest_score", Message("score from"), _POINTS),
        Field("highest_score", Message("score to"), _POINTS),
        Field("low", Message("probability from"), _probability),
        Field("high", Message("to"), _probability),
        Field("rows", Message("rows"), amount),
        Field("predicted", Message("predicted"), percent),
        Field("observed", Message("observed"), percent),
    ]
    title: str = Message("Bands, by the probability of the answer")
    told = Message("The rows are in bands of about equal size, by the probability of the answer.")
    if view.bad:
        title = capitalised(Message("{rate} by band", rate=view.headings["bad_rate"]))
        told = Message(
            "The rows are in bands of about equal size, by the probability of “{label}”.",
            label=view.bad,
        )
    lines = [band._asdict() for band in view.review.bands]
    return [
        Detail(lambda _: [told]),
        table_of(fields, lines, title, labels=0, name=Message("Bands")),
    ]


def _cutoffs(view: ValidationView) -> list[Block]:
    cutoffs, headings, best = view.review.cutoffs, view.headings, view.facts.cheapest
    if not cutoffs:
        return []
    scale = view.facts.scale
    is_below = scale is not None and scale.good != view.facts.check.good
    fields = [
        Field("score", Message("score below") if is_below else Message("score at least"), _score),
        Field("probability", headings["probability"], _probability),
        view.field("accepted"),
        view.field("predicted_bad_rate", "predicted_bad"),
        view.field("bad_rate"),
        view.field("bad_declined"),
        Field("cost", Message("cost per row"), number),
    ]
    told = Message("Each line accepts the safest rows, up to its cut-off, and declines the rest.")
    if view.review.good is None:
        told = Message(
            "Each line calls the rows “{one}” up to its cut-off, and the rest “{other}”.",
            one=view.good,
            other=view.bad,
        )
    asked = view.facts.cutoff
    marked = [
        n
        for n, each in enumerate(cutoffs)
        if each == best or (asked is not None and each.score == asked)
    ]
    lines = [each._asdict() for each in cutoffs]
    table = table_of(
        fields, lines, Message("Cut-offs"), labels=0, name=Message("Cutoffs"), marked=marked
    )
    blocks: list[Block] = [Detail(lambda _: [told]), table]
    if best:
        rule = Message("a score of {score}", score=best.score)
        if best.score is None:
            rule = Message(
                "a probability of {probability}", probability=_probability(best.probability)
            )
        blocks.append(
            Message(
                "The cheapest cut-off is {rule}, which accepts {share}.",
                rule=rule,
                share=percent(best.accepted),
            )
        )
    return blocks


def _groups(view: ValidationView) -> list[Block]:
    if not view.groups:
        return []
    fields = {field.key: field for field in cohort_fields(view)}
    fields |= {
        key: fields[key]._replace(form=_SHORT)
        for key in ("gini", "ks", "score_psi", "mean_roc_auc")
    }
    fields["gini_interval"] = Field(
        "gini_interval", Message("95% interval"), partial(interval, form=_SHORT)
    )
    fields["predicted_bad_rate"] = view.field("predicted_bad_rate")._replace(
        heading=Message("predicted")
    )
    ranking = [
        "n_rows",
        "bad_rate",
        "predicted_bad_rate",
        "gini",
        "gini_interval",
        "ks",
        "score_psi",
    ]
    ranking += [] if view.bad else ["mean_roc_auc"]
    deciding = ["accepted", "error_rate", "good_declined", "bad_accepted", "log_loss"]
    deciding += ["cost"] if view.facts.has_costs else []
    by = Message("By {column}", column=view.by)
    tables = {by: ranking + deciding}
    if view.bad and view.tested:
        tables = {by: ranking, Message("Decisions by {column}", column=view.by): deciding}
    lines = [
        dict.fromkeys(fields)
        | line
        | {"group": joined([line["group"], " *" if line["small"] else ""])}
        for line in _lines(view)[1:]
    ]
    blocks: list[Block] = [
        table_of([fields[key] for key in ("group", *keys)], lines, title)
        for title, keys in tables.items()
    ]
    if any(group.small for _, group in view.groups):
        told = Message("* A small group: under {n} cases. Its figures are rough.", n=SMALL_GROUP)
        if view.review.gini is not None:
            told = Message(
                "* A small group: under {n} cases, or under {few} of either class. Its figures "
                "are rough.",
                n=SMALL_GROUP,
                few=FEW_OF_A_CLASS,
            )
        blocks.append(Paragraph([told], "note"))
    return blocks


def _score(value: float) -> str:
    return numeral(f"{value:g}", value) if value % 1 else _POINTS(value)


def _probability(value: float) -> str:
    return numeral(f"{value:.2e}", value) if 0 < value < 1e-3 else number(value, 4)
