"""A two-class sum of factors, rescaled to the points of a credit scorecard."""

import math
from itertools import groupby, product
from typing import Any

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.base.messages import BayeswoodError
from bayeswood.base.options import Names
from bayeswood.base.phrases import Message, Remedy
from bayeswood.cards.model.scale import Scale
from bayeswood.documents.blocks import Block, Paragraph, ResultTable
from bayeswood.explain.points import DECIMALS, Points
from bayeswood.models.factors.factor import Factor
from bayeswood.models.factors.factor_model import FactorModel
from bayeswood.models.factors.rule_table import RuleTable
from bayeswood.models.saving.file import AnyPredictor
from bayeswood.schema.columns import MISSING, Column


class TablePoints(Points):
    """The points of what `sum_of_tables` gives."""

    def __init__(self, model: FactorModel, scale: Scale) -> None:
        self.model, self.scale = model, scale
        assert scale.good is not None
        self._schema, self._good = model.schema, scale.good
        self._per_nat = scale.points_to_double / math.log(2)
        self._at_even_odds = scale.points - self._per_nat * math.log(scale.odds)
        tables: dict[Names, Floats] = {}
        for factor in (term for term in model.members[0] if isinstance(term, Factor)):
            points = self._points(factor.log_table)
            tables[factor.attributes] = tables.get(factor.attributes, 0) + points
        self._base = float(tables.pop((), 0)) + self._at_even_odds
        self._tables, self._rules = tables, {t.attributes: t for t in model.rule_tables}

    def _points(self, log_scores: Floats) -> Floats:
        return self._per_nat * (log_scores[..., self._good] - log_scores[..., 1 - self._good])

    def of(self, cells: Floats) -> Floats:
        scores = np.zeros((cells.shape[1], 2))
        self.model.fill_log_scores(cells, scores)
        return (self._points(scores) + self._at_even_odds).round(DECIMALS)

    @property
    def base(self) -> float:
        return self._base

    @property
    def tables(self) -> dict[Names, Floats]:
        rules = {}
        for names, table in self._rules.items():
            places = [[*sorted(set(groups[:-1])), groups[-1]] for groups in table.groups]
            rules[names] = self._points(table.log_table)[np.ix_(*places)]
        return self._tables | rules

    def labels(self, names: Names) -> list[list[str]]:
        if table := self._rules.get(names):
            return [list(filter(None, own)) for own in table.labels(self._schema, missing="")]
        return [list(self._schema[name].labels) for name in names]

    def blocks(self) -> list[Block]:
        scale, good = self.scale, self._schema.class_column.labels[self._good]
        heading = Paragraph(
            [
                Message(
                    "Start from {base:.0f} points and add one line of each table.", base=self.base
                ),
                Message(
                    "At {points:g} points the odds of {target} = {good} are {odds:g} to 1; every "
                    "{n:g} points more double them.",
                    points=scale.points,
                    target=self._schema.class_column.shown,
                    good=good,
                    odds=scale.odds,
                    n=scale.points_to_double,
                ),
            ]
        )
        printed = {names: t for names, t in self._tables.items() if not (self._rules and names[1:])}
        blocks: list[Block] = [heading, *(self._table(*table) for table in printed.items())]
        if self._rules:  # such a model runs to thousands of lines
            n_others = len(self._tables) + len(self._rules) - len(printed)
            notice = [
                Message("These tables are only part of the score."),
                Message(
                    "The model has {n:,} more, over several attributes, which are too long to "
                    "print; the scorecard's JSON has them.",
                    n=n_others,
                ),
                Message(
                    "For points to add by hand, fit with {method}.", method=Remedy("method", "card")
                ),
            ]
            blocks.insert(1, Paragraph(notice))
        if self.model.has_parents:
            notice = [
                Message(
                    "A row that lacks a value on which a known one depends cannot be added by hand."
                ),
                Message("Its points come from summing that value out of all the tables together."),
            ]
            blocks.insert(1, Paragraph(notice))
        return blocks

    def _table(self, names: Names, points: Floats) -> ResultTable:
        rounded = points.round().astype(np.int64)
        runs = [
            _runs(self._schema[name], np.moveaxis(rounded, n, 0)) for n, name in enumerate(names)
        ]
        lines = [
            [
                *(label for label, _ in cell),
                f"{rounded[tuple(code for _, code in cell)]:+d}".replace("+0", "0"),
            ]
            for cell in product(*runs)
        ]
        return ResultTable(
            [*(self._schema[name].shown for name in names), Message("points")],
            lines,
            "",
            len(names),
        )


def _runs(column: Column, points: Any) -> list[tuple[str, int]]:
    """(label, code) for each line of a column. Neighbouring bins with equal points share one."""
    starts = list(range(column.size))
    if column.cuts:
        runs = groupby(range(column.n_bins), lambda code: points[code].tobytes())
        starts = [next(run) for _, run in runs]
        column = column.binned([column.cuts[code - 1] for code in starts[1:]], column.cuts_going_up)
        starts += range(len(points) - 1 - len(column.special), len(points) - 1)
    return list(zip([*column.labels, MISSING], [*starts, len(points) - 1], strict=True))


def sum_of_tables(predictor: AnyPredictor) -> FactorModel:
    """The model, if points can say it."""
    n_classes = len(predictor.schema.classes)
    if n_classes != 2:
        raise BayeswoodError(
            "A scorecard needs two classes, and this model has {n_classes}. Only a card has "
            "points for more: fit with {method}.",
            n_classes=n_classes,
            method=Remedy("method", "card"),
        )
    terms = (
        predictor.members[0]
        if isinstance(predictor, FactorModel) and len(predictor.members) == 1
        else None
    )
    factors = [term for term in terms or () if isinstance(term, Factor | RuleTable)]
    for text in predictor.schema.texts[:1]:
        raise BayeswoodError(
            "The words of {name!r} are too many for a table of points. Fit with {method}.",
            name=text.name,
            method=Remedy("method", "card"),
        )
    if terms is None or len(factors) < len(terms):
        raise BayeswoodError(
            "A scorecard needs a model that is one sum of tables over bins, such as card, "
            "refined-nb with {max_interactions}, or nb.",
            max_interactions=Remedy("max_interactions", 0, of_method=True),
        )
    if not all(np.isfinite(factor.log_table).all() for factor in factors):
        raise BayeswoodError(
            "Some values rule a class out, which no number of points can say. "
            "Fit the model with an alpha above 0."
        )
    assert isinstance(predictor, FactorModel)
    return predictor
