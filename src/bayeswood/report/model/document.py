"""The document of a model. `sections` has what only a page shows, and is slow to import."""

import textwrap
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING

from bayeswood.base.language import Language
from bayeswood.base.phrases import Message, counted, joined, transformed
from bayeswood.cards.editing.account import edit_blocks, edit_headline
from bayeswood.cards.model.text import WIDTH, CardText
from bayeswood.documents.blocks import (
    Block,
    Detail,
    Document,
    Panel,
    Paragraph,
    Section,
)
from bayeswood.models.factors.factor_model import FactorModel
from bayeswood.models.factors.lazy_rules import LazyRules
from bayeswood.models.saving.file import Fitted
from bayeswood.models.trees.text import tree_blocks
from bayeswood.models.trees.tree import Tree
from bayeswood.report.model.tables import sum_blocks
from bayeswood.schema.columns import Schema
from bayeswood.schema.table import Table

if TYPE_CHECKING:
    from bayeswood.report.model.sections import ModelSections

_ROOM_FOR_TRANSLATION = 4  # characters


def model_document(fitted: Fitted) -> Document:
    """With no rows at hand, so with no figures of how good it is."""
    parts = ModelParts(fitted, None)
    untested = Message(
        "This page was made from the model alone, with no rows to test it on, so it cannot say "
        "how good the model is. To find out, run bayeswood evaluate with --report."
    )

    def closing(language: Language) -> list[Block]:
        from bayeswood.report.closing import closing_sections
        from bayeswood.report.recipe import model_recipe

        return [Paragraph([untested], "notice"), *closing_sections(model_recipe(fitted), fitted)]

    is_tree = isinstance(fitted.predictor, Tree)
    blocks: list[Block] = [
        Detail(
            lambda _: parts.opening(), fitted.edit_notices if is_tree else [model_summary(fitted)]
        ),
        *parts.sections([untested]),
        Detail(closing, whole_page=True),
    ]
    return Document(blocks, title_of(fitted.predictor.schema), [fitted.method])


class ModelParts:
    """What any document says of a model. `rows` are those that it learnt from, if at hand."""

    def __init__(self, fitted: Fitted, rows: Table | None) -> None:
        self.fitted, self._rows, self._page = fitted, rows, cache(self._page_in)

    def opening(self) -> list[Block]:
        """What the model is, in plain sentences."""
        return [self._detail(lambda page: [Paragraph(page.account())]), self._edited()]

    def sections(self, above: Sequence[str]) -> list[Block]:
        """`above` are the other sentences of the page's summary, for which a card leaves room."""
        model, detail = self.fitted.predictor, self._detail
        tree = model if isinstance(model, Tree) else getattr(model, "selector", None)
        card: list[Block] = []
        if isinstance(model, FactorModel) and model.scale is not None:
            from bayeswood.cards.explaining.printed import printed_blocks

            card = printed_blocks(CardText(model.schema, model.lines, model.scale))
        chooser = Message("The tree that chose the attributes")
        above = [*self._edited().sentences, *above]
        return [
            Section(
                "card",
                Message("The card"),
                [detail(lambda page: page.card(title_of(model.schema), above), card)],
            ),
            Section(
                "what-if",
                Message("What if?"),
                [detail(lambda page: page.what_if())._replace(whole_page=True)],
            ),
            Section(
                "tree",
                Message("The tree"),
                [detail(lambda page: page.tree(), tree_blocks(model))]
                if isinstance(model, Tree)
                else [],
            ),
            Section(
                "importance", Message("What matters"), [detail(lambda page: page.importance())]
            ),
            Section("effects", Message("Effects"), [detail(lambda page: page.effects())]),
            Section("nomogram", Message("Nomogram"), [detail(lambda page: page.nomograms())]),
            Section("pairs", Message("Pairs"), [detail(lambda page: page.pairs())]),
            Section("graph", Message("Graph"), [detail(lambda page: page.graph())]),
            Section(
                "selector",
                chooser,
                [detail(lambda page: page.tree(), [joined([chooser, ":"]), *tree_blocks(tree)])]
                if tree and tree is not model
                else [],
            ),
            Section(
                "tables",
                Message("The model's tables"),
                [Panel(self._tables(), summary=Message("Show them"))],
            ),
            Section(
                "edits",
                Message("The edits"),
                [Detail(lambda _: edit_blocks(self.fitted), whole_page=True)],
            ),
        ]

    def _tables(self) -> list[Block]:
        model = self.fitted.predictor
        if isinstance(model, LazyRules):
            rows = counted(len(model.weights), "training row", "training rows")
            told = [
                Message(
                    "The model keeps its {rows}, and finds a rule for each row that it classifies.",
                    rows=rows,
                ),
                Message("Where no rule does better, it uses these tables."),
            ]
            return [Paragraph(told), *sum_blocks(model.without_rules)]
        return sum_blocks(model) if isinstance(model, FactorModel) and model.scale is None else []

    def _edited(self) -> Paragraph:
        return Paragraph(self.fitted.edit_notices, "notice", "edited")

    def _detail(
        self, build: Callable[["ModelSections"], Iterable[Block]], brief: Sequence[Block] = ()
    ) -> Detail:
        return Detail(lambda language: build(self._page(language)), brief)

    def _page_in(self, language: Language) -> "ModelSections":
        from bayeswood.report.model.sections import ModelSections
        from bayeswood.report.model.view import ModelView

        return ModelSections(ModelView(self.fitted, self._rows, language))


def model_summary(fitted: Fitted) -> Paragraph:
    """What the model is made of, in a few lines."""
    model, schema = fitted.predictor, fitted.predictor.schema
    dropped = [name for name in fitted.offered if name not in schema]
    heading = Message(
        "{method} model of {target}, from {rows}, using {n} of {offered}",
        method=fitted.method,
        target=schema.class_column.shown,
        rows=counted(fitted.n_rows, "row", "rows"),
        n=len(schema.inputs.attributes),
        offered=counted(len(fitted.offered), "attribute", "attributes"),
    )
    notices = fitted.edit_notices
    if fitted.edits:
        notices = [edit_headline(fitted), *fitted.recalibration_notices]
    if getattr(model, "scale", None):
        return Paragraph([*_card_summary(heading, fitted.sample_size, dropped), *notices])
    lines = [heading, *notices]
    if size := fitted.sample_size:
        lines.append(
            Message(
                "Sampled, for what needs rows in memory: {rows}", rows=counted(size, "row", "rows")
            )
        )
    if dropped:
        kept = ", ".join(schema.inputs.places) or Message("none, so the prior decides")
        lines += [
            Message("Kept: {names}", names=kept),
            Message("Dropped: {names}", names=", ".join(dropped)),
        ]
    if bins := [f"{c.name} {len(c.cuts) + 1}" for c in schema.attributes if c.cuts is not None]:
        lines.append(Message("Bins made: {bins}", bins=", ".join(bins)))
    if isinstance(model, Tree):
        lines.append(
            Message(
                "Leaves: {leaves:,}. Size of the tree: {nodes:,}.",
                leaves=model.n_leaves,
                nodes=len(model.column),
            )
        )
    return Paragraph(lines)


def _card_summary(heading: str, sample_size: int | None, dropped: list[str]) -> list[str]:
    """At most two lines, so that the card stays on its page."""
    if sample_size:
        heading = Message(
            "{heading}; lines chosen on a sample of {n:,}", heading=heading, n=sample_size
        )
    heading = transformed(heading, partial(textwrap.shorten, width=WIDTH, placeholder=" ..."))
    names = [" ".join(name.split()) for name in dropped[:WIDTH]]
    for n_named in range(len(names), -1, -1) if names else ():
        text: str = ", ".join(names[:n_named]) or counted(len(dropped), "attribute", "attributes")
        if 0 < n_named < len(dropped):
            text = Message("{some} and {n:,} more", some=text, n=len(dropped) - n_named)
        if len(line := Message("Dropped: {names}", names=text)) <= WIDTH - _ROOM_FOR_TRANSLATION:
            return [heading, line]
    return [heading]


def title_of(schema: Schema) -> str:
    return Message("Predicting {target}", target=schema.class_column.shown)
