"""All that a page shows of one model."""

from collections.abc import Iterable
from functools import cached_property

from bayeswood.base.language import Language
from bayeswood.base.options import Names
from bayeswood.cards.explaining.page import CardView
from bayeswood.explain.importance import importance
from bayeswood.models.class_weights import class_weights_of
from bayeswood.models.factors.factor_model import FactorModel
from bayeswood.models.saving.file import Fitted
from bayeswood.models.trees.tree import Tree
from bayeswood.report.classes import Classes
from bayeswood.report.drawings.tree import TreeRow, tree_rows
from bayeswood.report.model.effects import Effect, effect_of, is_scored
from bayeswood.report.model.graph_view import DependenceGraph, graph_of
from bayeswood.report.model.heat_maps import HeatMap, heat_maps
from bayeswood.report.model.nomogram import Nomogram, has_nomogram, nomogram
from bayeswood.report.model.tree_view import OUTLINE, WHOLE, TreeView, tree_view
from bayeswood.report.model.what_if import Form, form_of
from bayeswood.schema.table import Table

MOST_EFFECTS = 36
_MOST_NOMOGRAMS = 5
_MOST_PRINTED_NODES = 3000


class ModelView:
    """`rows` are those that it learnt from, if at hand."""

    def __init__(self, fitted: Fitted, rows: Table | None, language: Language) -> None:
        self.fitted, self._rows, self.language = fitted, rows, language
        self.predictor = model = fitted.predictor
        self.schema = model.schema
        self._columns = {c.name: c for c in (model if rows is None else rows).schema.columns}
        self.dropped = [name for name in fitted.offered if name not in self.schema]
        self.is_scored = is_scored(model)
        self._factors = model if isinstance(model, FactorModel) else None
        self.tree = model if isinstance(model, Tree) else getattr(model, "selector", None)
        scale = self._factors and self._factors.scale
        self.card = CardView(self._factors, scale, language) if self._factors and scale else None

    @cached_property
    def kind(self) -> str:
        """Which account of its working is true of it."""
        if self._factors is None:
            return "tree" if isinstance(self.predictor, Tree) else "lazy"
        if self.card:
            return "card"
        if len(self._factors.members) > 1:
            return "average"
        return "scores" if self.is_scored else "naive" if self.graph is None else "network"

    @cached_property
    def classes(self) -> Classes:
        return Classes(self.schema.class_column.labels, class_weights_of(self.predictor))

    @cached_property
    def shares(self) -> dict[Names, float]:
        """The importance of each attribute and interaction, largest first."""
        return importance(self.fitted).shares if self.tree or self._factors else {}

    @cached_property
    def ranked(self) -> list[str]:
        """Every attribute, in the order of `shares`: at its own place, or its combination's."""
        named = (
            n for names in self.shares for n in names if not names[1:] or (n,) not in self.shares
        )
        return list(dict.fromkeys([*named, *self.schema.places]))

    def named(self, names: Iterable[str]) -> str:
        """What a page calls an attribute, or a combination."""
        return " × ".join(self._columns[n].shown if n in self._columns else n for n in names)

    @cached_property
    def effects(self) -> list[Effect]:
        names = self.ranked[:MOST_EFFECTS]
        found = (effect_of(self.fitted, name, self.classes, self.language) for name in names)
        return [effect for effect in found if effect is not None]

    @cached_property
    def outline(self) -> TreeView | None:
        return tree_view(self.tree, OUTLINE, self.language) if self.tree else None

    @cached_property
    def tree_rows(self) -> list[TreeRow]:
        assert self.tree is not None
        return tree_rows(tree_view(self.tree, WHOLE, self.language), self.classes)

    @property
    def has_pages(self) -> bool:
        """Whether its tree is small enough that a person might print all of it."""
        return self.tree is not None and len(self.tree.column) <= _MOST_PRINTED_NODES

    @cached_property
    def nomograms(self) -> list[Nomogram]:
        """Each of the commoner classes against the commonest."""
        if self._factors is None or not has_nomogram(self._factors):
            return []
        commonest, *others = self.classes.ranked[: _MOST_NOMOGRAMS + 1]
        charts = (nomogram(self._factors, k, commonest, self.ranked, self.language) for k in others)
        return [chart for chart in charts if chart.rulers]

    def suffix_of(self, chart: Nomogram) -> str:
        """What tells the names of a nomogram's figures from those of the first's."""
        return "" if chart is self.nomograms[0] else f"-{self.classes.labels[chart.winner]}"

    @cached_property
    def pairs(self) -> tuple[list[HeatMap], int]:
        if self._factors is None:
            return [], 0
        return heat_maps(self._factors, self.shares, self.classes, self.language)

    @cached_property
    def graph(self) -> DependenceGraph | None:
        return graph_of(self._factors, self.ranked) if self._factors else None

    @cached_property
    def form(self) -> Form | None:
        return form_of(self.fitted, self.ranked, self._rows, self.language)
