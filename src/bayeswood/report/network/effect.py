"""The document of an effect, and its figure."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from bayeswood.base.language import Language
from bayeswood.base.numerals import interval, number, percent
from bayeswood.base.phrases import Message, any_of, counted, listing
from bayeswood.base.version import VERSION
from bayeswood.documents.blocks import (
    Block,
    Detail,
    Document,
    Field,
    Paragraph,
    Section,
    as_it_is,
    figure_of,
    table_of,
)
from bayeswood.networks.effects.analysis import Analysis
from bayeswood.report import Drawings


def effect_document(analysis: Analysis, warnings: Sequence[str], method: Sequence[str]) -> Document:
    """`method` are more sentences on how it was estimated."""
    title = Message(
        "Effect of {exposure} on {outcome}",
        exposure=analysis.exposed.column.shown,
        outcome=analysis.outcome.shown,
    )
    figure = Detail(lambda language: figure_of(dict(effect_drawings(analysis, language)), "effect"))
    blocks: list[Block] = [
        Detail(lambda _: [], [title]),
        Paragraph(_compared(analysis)),
        Detail(lambda _: [Paragraph([each], "notice") for each in warnings]),
        Section("effect", Message("The effect"), [_table(analysis), figure]),
        Section(
            "method",
            Message("How it was estimated"),
            [Paragraph(_method(analysis, method)), Paragraph(_gaps(analysis))],
        ),
    ]
    return Document(blocks, title, [f"bayeswood {VERSION}"])


def effect_drawings(analysis: Analysis, language: Language) -> Drawings:
    def draw() -> Any:
        from bayeswood.report.drawings.bars import interval_chart

        scale = 100 if analysis.event else 1
        rows: list[Any] = [
            (
                language.text(line["estimate"]),
                *(scale * v for v in (line["difference"], *line["difference_interval"])),
            )
            for line in _lines(analysis)
        ]
        measure = Message("Difference in means")
        if analysis.event:
            measure = Message("Risk difference, in percentage points")
        label = language.say("{measure}, with its 95% interval", measure=measure)
        return interval_chart(label, rows, lambda value: f"{value:.3g}".replace("-", "−"), label, 0)

    yield "effect", draw


def _compared(analysis: Analysis) -> list[str]:
    side, event = analysis.exposed, analysis.event
    exposed = Message(
        "Exposed: {exposure} = {level}, in {n:,} of {rows}. Unexposed: {others}.",
        exposure=side.column.name,
        level=side.label,
        n=analysis.n_exposed,
        rows=counted(analysis.n_compared, "row", "rows"),
        others=any_of(side.others),
    )
    name = analysis.outcome.name
    if event is None:
        return [exposed, Message("The figures are means of {outcome}.", outcome=name)]
    risks = Message(
        "The figures are risks of {outcome} = {level}.", outcome=name, level=event.label
    )
    return [exposed, risks]


def _lines(analysis: Analysis) -> list[dict[str, Any]]:
    lines = [{"estimate": Message("crude")} | analysis.crude._asdict()]
    if analysis.covariates:
        lines.append({"estimate": Message("adjusted")} | analysis.adjusted._asdict())
    return lines


def _table(analysis: Analysis) -> Block:
    scale, (low, high) = 100 if analysis.event else 1, analysis.adjusted.difference_interval
    exponent = int(f"{scale * (high - low):e}".partition("e")[2])
    digits = min(max((1 if analysis.event else 2) - exponent, 1), 8)  # as the interval warrants

    def gap(difference: float) -> str:
        return number(scale * difference, digits)

    mean: Callable[[float], str] = partial(percent, digits=digits) if analysis.event else gap
    heading = Message("difference, in points") if analysis.event else Message("difference")
    ratio = partial(number, digits=2)
    fields = [
        Field("estimate", Message("estimate"), as_it_is),
        Field("exposed", Message("exposed"), mean),
        Field("unexposed", Message("unexposed"), mean),
        Field("difference", heading, gap),
        Field("difference_interval", Message("95% interval"), partial(interval, form=gap)),
        Field("ratio", Message("risk ratio"), ratio),
        Field("ratio_interval", Message("95% interval"), partial(interval, form=ratio)),
    ]
    return table_of(fields, _lines(analysis), name=Message("The effect"), main=True)


def _method(analysis: Analysis, more: Sequence[str]) -> list[str]:
    if not analysis.covariates:
        nothing = Message(
            "Nothing was adjusted for, which assumes that the two have no common cause."
        )
        return [nothing, *more]
    names = listing((column.shown for column in analysis.covariates), len(analysis.covariates))
    return [
        Message("Adjusted for {names}.", names=names),
        *more,
        Message(
            "The adjusted figures are for everyone exposed, and for no one, by a doubly robust "
            "method."
        ),
        Message(
            "They assume that no common cause is left out, and that none of these follows the "
            "exposure."
        ),
    ]


def _gaps(analysis: Analysis) -> list[str]:
    if not analysis.gaps:
        return [Message("No row has a gap in these columns.")]
    counts = (Message("{n:,} in {name}", n=n, name=name) for name, n in analysis.gaps.items())
    texts: list[str] = [
        Message(
            "{n:,} of {rows} have a gap: {counts}.",
            n=analysis.n_rows - analysis.n_complete,
            rows=counted(analysis.n_rows, "row", "rows"),
            counts=listing(counts),
        )
    ]
    if analysis.n_compared < analysis.n_rows:
        texts.append(Message("The crude figures leave out the rows with no exposure or outcome."))
    if analysis.covariates:
        texts.append(
            Message(
                "The adjusted figures use the other {n:,}, weighted to resemble all the rows.",
                n=analysis.n_complete,
            )
        )
        texts.append(Message("That assumes that a gap does not depend on the outcome."))
    return texts
