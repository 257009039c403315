"""All that a page shows of one model."""

from functools import cached_property

import numpy as np

from bayeswood.base.options import Names
from bayeswood.explain.importance import importance
from bayeswood.models.factor_model import FactorModel
from bayeswood.models.file import Fitted
from bayeswood.models.tree import Tree
from bayeswood.report.card_view import CardView
from bayeswood.report.classes import Classes
from bayeswood.report.effects import Effect, effect_of, is_scored
from bayeswood.report.graph_view import Graph, graph_of
from bayeswood.report.heat_maps import HeatMap, heat_maps
from bayeswood.report.language import Language
from bayeswood.report.nomogram import Nomogram, has_nomogram, nomogram
from bayeswood.report.tree_view import DRAWING, OUTLINE, TreeView, tree_view
from bayeswood.report.what_if import Form, form_of
from bayeswood.schema.table import Table

MOST_EFFECTS = 36
_MOST_NOMOGRAMS = 5


class ModelView:
    """`rows` are those that it learnt from, if at hand."""

    def __init__(self, fitted: Fitted, rows: Table | None, language: Language) -> None:
        self.fitted, self._rows, self._missing = fitted, rows, language.say("(missing)")
        self.language = language
        self.predictor = model = fitted.predictor
        self.schema = model.schema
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
        model = self.predictor
        if isinstance(model, Tree):
            weights = model.class_weights[0]
        elif isinstance(model, FactorModel):
            counts = model.counts[0].weights[..., :-1] if model.counts else model.prior
            weights = counts.reshape(-1, len(model.prior)).sum(axis=0)
        else:
            weights = np.bincount(model.labels, model.weights, len(self.schema.classes))
        return Classes(self.schema.class_column.labels, weights)

    @cached_property
    def shares(self) -> dict[Names, float]:
        """The importance of each attribute and interaction, largest first."""
        return importance(self.fitted).shares if self.tree or self._factors else {}

    @cached_property
    def ranked(self) -> list[str]:
        """Every attribute, the most important first. An interaction is shared among its own."""
        totals = dict.fromkeys(self.schema.places, 0.0)
        for names, share in self.shares.items():
            for name in names:
                totals[name] += share / len(names)
        return sorted(totals, key=lambda name: -totals[name])

    @cached_property
    def effects(self) -> list[Effect]:
        found = (effect_of(self.predictor, n, self.classes) for n in self.ranked[:MOST_EFFECTS])
        return [effect for effect in found if effect is not None]

    @cached_property
    def drawing(self) -> TreeView | None:
        return tree_view(self.tree, DRAWING, self._missing) if self.tree else None

    @cached_property
    def outline(self) -> TreeView | None:
        return tree_view(self.tree, OUTLINE, self._missing) if self.tree else None

    @cached_property
    def nomograms(self) -> list[Nomogram]:
        """Each of the commoner classes against the commonest."""
        if self._factors is None or not has_nomogram(self._factors):
            return []
        commonest, *others = self.classes.ranked[: _MOST_NOMOGRAMS + 1]
        return [nomogram(self._factors, other, commonest, self._missing) for other in others]

    @cached_property
    def pairs(self) -> tuple[list[HeatMap], int]:
        return heat_maps(self._factors, self.classes, self._missing) if self._factors else ([], 0)

    @cached_property
    def graph(self) -> Graph | None:
        return graph_of(self._factors, self.ranked) if self._factors else None

    @cached_property
    def form(self) -> Form | None:
        return form_of(self.fitted, self.ranked, self._rows)
