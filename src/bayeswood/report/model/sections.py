"""What only a page shows of a model."""

from collections.abc import Sequence

from bayeswood.base.numerals import amount, number
from bayeswood.base.phrases import Message, counted, joined, listing, sentences
from bayeswood.cards.explaining.page import CardView
from bayeswood.documents.blocks import Block, Illustration, Panel, Paragraph, ResultTable, figure_of
from bayeswood.models.factors.factor_model import FactorModel
from bayeswood.models.trees.text import tree_blocks
from bayeswood.models.trees.tree import Tree
from bayeswood.report.classes import POINTS_PER_NAT, POINTS_TO_DOUBLE
from bayeswood.report.model.figures import model_drawings
from bayeswood.report.model.nomogram import Nomogram
from bayeswood.report.model.view import MOST_EFFECTS, ModelView
from bayeswood.report.widgets import widget

_MOST_CLASSES_NAMED, _MOST_DROPPED, _EFFECTS_UNFOLDED, _MOST_IN_STAR = 6, 60, 9, 80


class ModelSections:
    """The blocks of each section. One that does not apply has none."""

    def __init__(self, view: ModelView) -> None:
        self._view, self._drawings = view, dict(model_drawings(view))

    def account(self) -> list[str]:
        """What the model predicts, how, and from what."""
        view = self._view
        target, used, labels = view.schema.class_column.shown, len(view.ranked), view.classes.labels
        if not used:
            return [
                Message(
                    "This model uses no attribute to predict {target}: it gives every case the "
                    "same probabilities.",
                    target=target,
                )
            ]
        classes = [*labels[:_MOST_CLASSES_NAMED], *(["…"] if labels[_MOST_CLASSES_NAMED:] else [])]
        texts: list[str] = [
            Message(
                "This model predicts {target} ({classes}) from {used}.",
                target=target,
                classes=joined(classes, " / "),
                used=counted(used, "attribute", "attributes"),
            ),
            self._working(),
        ]
        if view.shares and used > 1:
            strongest = list(view.shares)[: 3 if used > 3 else 1]
            texts.append(
                Message("It relies most on {names}.", names=listing(map(view.named, strongest)))
            )
        return texts

    def _working(self) -> str:
        view = self._view
        model = view.predictor
        if isinstance(model, Tree):
            return Message(
                "It is a decision tree: it asks one question after another, until it reaches one "
                "of {n:,} leaves.",
                n=model.n_leaves,
            )
        if isinstance(model, FactorModel) and view.kind == "average":
            return Message(
                "It averages {n:,} Bayesian classifiers, each with its own view of how the "
                "attributes depend on one another.",
                n=len(model.members),
            )
        return {
            "card": Message(
                "It is a card of whole points: add them up by hand, and you have the model's own "
                "answer."
            ),
            "scores": Message(
                "It adds up points for the values of a case, alone or in combination, and turns "
                "the total into probabilities."
            ),
            "naive": Message(
                "It is naive Bayes: it starts from how common each class is, and weighs each "
                "attribute as separate evidence."
            ),
            "network": Message(
                "It is a Bayesian classifier that weighs each attribute as evidence, allowing for "
                "those that it depends on."
            ),
            "lazy": Message(
                "It keeps its training rows, and for each case fits naive Bayes to those that "
                "resemble it."
            ),
        }[view.kind]

    def card(self, title: str, above: Sequence[str]) -> list[Block]:
        """The `title` and the sentences `above` share its sheet of paper, besides its `account`."""
        view = self._view
        if view.card is None:
            return []
        summary = sentences(*self.account(), *above)
        zoom = view.card.zoom(view.language.text(title), view.language.text(summary))
        page = widget("card", view.language, view=view.card, zoom=zoom)
        return [page._replace(on_paper=_card_blocks(view.card)), *view.card.risks]

    def what_if(self) -> list[Block]:
        view = self._view
        if not view.ranked:
            return []
        if view.form:
            return [widget("what_if", view.language, model=view, POINTS_PER_NAT=POINTS_PER_NAT)]
        text = Message("There is no form for this model: it is too large to fit in a page.")
        if view.kind == "lazy":
            text = Message(
                "There is no form for this model: it learns a new rule from its training rows for "
                "each case, and those rows do not belong in a page."
            )
        return [Paragraph([text], "notice")]

    def tree(self) -> list[Block]:
        view = self._view
        drawings, outline = self._drawings, view.outline
        assert view.tree is not None and outline is not None
        told = [
            Message(
                "Start at the top, and follow the branch that fits the case. A bar shows the "
                "classes of the training cases that got there; a tinted box is a leaf, with its "
                "answer."
            )
        ]
        if "tree-top" in drawings:
            told.append(
                Message(
                    "The drawing has the busiest of the {n:,} nodes, and the outline below has "
                    "the rest.",
                    n=len(view.tree.column),
                )
            )
            blocks = [
                Paragraph(told),
                *figure_of(drawings, "tree-top"),
                widget(
                    "tree", view.language, view=outline, classes=view.classes, words=view.language
                )._replace(on_paper=tree_blocks(view.tree)),
            ]
            if not outline.is_whole:
                blocks.append(
                    Paragraph(
                        [
                            Message(
                                "The lightest branches are left out. To draw them all, run "
                                "bayeswood plot."
                            )
                        ],
                        "note",
                    )
                )
            if view.has_pages:
                blocks.append(
                    Illustration(
                        "tree", drawings["tree"](), link=Message("Download the whole tree")
                    )
                )
        else:
            blocks = [Paragraph(told), *figure_of(drawings, "tree")]
        if "star-before" in drawings:
            before = (
                [] if view.fitted.offered[_MOST_IN_STAR:] else figure_of(drawings, "star-before")
            )
            blocks.append(
                Message("Naive Bayes keeps only the attributes that the tree asks about.")
            )
            blocks.append(Panel([*before, *figure_of(drawings, "star-after")], "drawings"))
        return blocks

    def importance(self) -> list[Block]:
        view = self._view
        blocks: list[Block] = []
        if view.shares:
            told = Message(
                "How far each attribute, or combination, moves the answer for a typical training "
                "row, as a share of the whole."
            )
            if view.kind == "tree":
                told = Message(
                    "Each attribute's part in separating the classes of the training rows."
                )
            blocks += [told, *figure_of(self._drawings, "importance")]
        if view.dropped:
            names = listing((view.named([name]) for name in view.dropped), _MOST_DROPPED)
            blocks.append(
                Paragraph([Message("Not used by the model: {names}.", names=names)], "note")
            )
        return blocks

    def effects(self) -> list[Block]:
        view = self._view
        if not view.effects:
            return []
        figures = [
            f
            for each in view.effects
            for f in figure_of(self._drawings, f"effect-{each.column.name}")
        ]
        rest = figures[_EFFECTS_UNFOLDED:]
        return [
            Paragraph(self._effects_account()),
            Panel(figures[:_EFFECTS_UNFOLDED], "cards"),
            Panel(rest, "cards", Message("More attributes ({n})", n=len(rest))),
            _weaker(len(view.ranked[MOST_EFFECTS:])),
        ]

    def _effects_account(self) -> list[str]:
        view = self._view
        followed = view.classes.followed
        of = (
            Message("each class")
            if followed is None
            else joined(["“", view.classes.labels[followed], "”"])
        )
        if view.kind == "tree":
            return [
                Message(
                    "The share of {label} in the training rows, for each value of an attribute.",
                    label=of,
                ),
                Message("These are associations in the data, not causes."),
            ]
        given = Message(
            "The probability of {label} for each value of an attribute, if nothing else is known "
            "about the case.",
            label=of,
        )
        if view.is_scored:
            given = Message(
                "The probability of {label} for each value of an attribute, in a case that is "
                "otherwise average, and before any combinations.",
                label=of,
            )
        return [
            given,
            Message(
                "These are the model's answers, which can differ from the rates in the rows. They "
                "are not causes."
            ),
        ]

    def nomograms(self) -> list[Block]:
        view = self._view
        if not (charts := view.nomograms):
            return []
        classes = view.classes
        told = [
            Message(
                "The model on paper: find each value on its ruler or in the table below, add up "
                "the points, and look up the total at the foot of the drawing. Every {n} points "
                "double the odds.",
                n=POINTS_TO_DOUBLE,
            )
        ]
        if charts[0].has_curves:
            told.append(Message("A number between two of the table's has points in between."))
        if classes.followed is not None:
            return [Paragraph(told), *self._nomogram(charts[0])]
        told.append(
            Message(
                "Each chart gives the probability for a case known to be of one of its two classes."
            )
        )
        blocks: list[Block] = [Paragraph(told)]
        for chart in charts:
            pair = Message(
                "{winner} against {loser}",
                winner=classes.labels[chart.winner],
                loser=classes.labels[chart.loser],
            )
            blocks.append(Panel(self._nomogram(chart), summary=pair, is_open=chart is charts[0]))
        if classes.ranked[len(charts) + 1 :]:
            blocks.append(
                Paragraph(
                    [Message("Only the {n} commonest classes are shown.", n=len(charts) + 1)],
                    "note",
                )
            )
        return blocks

    def _nomogram(self, chart: Nomogram) -> list[Block]:
        """A long one comes in parts, so that each printed page has the scale."""
        view = self._view
        name, drawings = f"nomogram{view.suffix_of(chart)}", self._drawings
        pages = (f"{name}-page-{n + 1}" for n in range(len(chart.rulers)))
        figures = [each for page in pages for each in figure_of(drawings, page)]
        return [
            *(figures or figure_of(drawings, name)),
            widget("points", view.language, chart=chart)._replace(on_paper=[_points_table(chart)]),
        ]

    def pairs(self) -> list[Block]:
        view = self._view
        maps, n_more = view.pairs
        if not maps:
            return []
        told = [
            Message(
                "The points that each combination of values gives in one of the model's tables."
            )
        ]
        if view.is_scored:
            told = [
                Message(
                    "The points that a combination of values adds to those of each attribute alone."
                )
            ]
        told.append(Message("Every {n} points double the odds.", n=POINTS_TO_DOUBLE))
        if view.classes.followed is None:
            told.append(Message("Each map is of the two classes that its table tells apart best."))
        figures = [
            each for n in range(len(maps)) for each in figure_of(self._drawings, f"pair-{n + 1}")
        ]
        return [Paragraph(told), Panel(figures, "drawings"), _weaker(n_more)]

    def graph(self) -> list[Block]:
        view = self._view
        if not view.graph:
            return []
        told = Message("Attributes in one box are taken together as one.")
        if any(view.graph.parents.values()):
            told = Message(
                "An arrow leads to an attribute from one that it depends on. It need not be a "
                "cause."
            )
        return [told, *figure_of(self._drawings, "graph")]


def _weaker(n_more: int) -> Paragraph:
    return Paragraph(
        [Message("Weaker ones not shown: {n}.", n=amount(n_more))] if n_more else [], "note"
    )


def _points_table(chart: Nomogram) -> ResultTable:
    rows = [
        ["" if place else attribute, mark.label, number(mark.points, 0)]
        for attribute, marks in chart.rulers
        for place, mark in enumerate(marks)
    ]
    header = [Message("attribute"), Message("value"), Message("points")]
    return ResultTable(header, rows, Message("Table of points"), labels=2)


def _card_blocks(card: CardView) -> list[Block]:
    """The card as plain tables."""
    rows = [
        [row.subject if row.opens else "", row.text, *row.points, row.share, row.rate]
        for row in card.rows
    ]
    last = Message("mostly") if card.followed is None else card.followed
    header = [Message("attribute"), Message("when"), *card.heads, Message("rows"), last]
    blocks: list[Block] = [card.instructions, ResultTable(header, rows, labels=2)]
    if card.chances[1:]:
        chance = Message("Probability of “{label}”", label=card.followed)
        blocks.append(ResultTable([Message("Total points"), chance], card.chances, chance))
    return [*blocks, card.notes]
