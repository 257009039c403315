"""A card as a scorecard, on its own scale or on another."""

import math
from functools import cached_property, reduce
from typing import Any

import numpy as np
from msgspec.structs import replace

from bayeswood.base.arrays import Floats
from bayeswood.base.options import Names
from bayeswood.base.phrases import Message, listing
from bayeswood.cards.explaining.printed import printed_blocks
from bayeswood.cards.explaining.weight_of_evidence import (
    Characteristic,
    all_characteristics,
    candidate_blocks,
    detail_blocks,
)
from bayeswood.cards.model.bins import Bins
from bayeswood.cards.model.lines import Line, line_kernel
from bayeswood.cards.model.scale import Scale
from bayeswood.cards.model.text import CardText
from bayeswood.documents.blocks import Block
from bayeswood.explain.points import DECIMALS, Points
from bayeswood.models.factors.factor_model import FactorModel
from bayeswood.models.saving.file import Fitted

_DECIMALS_PRINTED = 4


def line_points(card: FactorModel, scale: Scale) -> Floats:
    """Each line's points on a scale; with more than two classes, by class."""
    assert card.scale is not None
    fitted = card.scale
    stretch = scale.points_to_double / fitted.points_to_double
    points: Floats = np.array([line.points for line in card.lines], np.float64) * stretch
    if fitted.good is not None:
        points = points[:, fitted.good]
        doublings = math.log2(fitted.odds) - math.log2(scale.odds)
        points[0] += scale.points - stretch * fitted.points + scale.points_to_double * doublings
    return points


class CardPoints(Points):
    """A `detailed` card has only ranges, and shows the training rows in each."""

    def __init__(self, fitted: Fitted, scale: Scale, detailed: bool) -> None:
        card = fitted.predictor
        assert isinstance(card, FactorModel)
        self._fitted, self.model, self.scale = fitted, card, scale
        self._detailed = detailed and all(len(line.clauses) == 1 for line in card.lines[1:])
        self._points = line_points(card, scale)
        self._is_whole = bool(((self._points % 1 == 0) & (abs(self._points) < 1e13)).all())

    def of(self, cells: Floats) -> Any:
        times = line_kernel(self.model.schema, self.model.lines).times(cells)
        return self._tidy(np.einsum("lr,l...->r...", times, self._points))

    @property
    def base(self) -> Any:
        return self._tidy(self._points[0]) if self.scale.good is None else self._plain(0)

    @cached_property
    def tables(self) -> dict[Names, Floats]:
        tables: dict[Names, Floats] = {}
        for line, points in zip(self.model.lines[1:], self._points[1:], strict=True):
            axes = [bins.times(line) for bins in self._bins[line.attributes]]
            own = reduce(np.multiply.outer, [*axes, points])
            tables[line.attributes] = tables.get(line.attributes, 0) + own
        return tables

    @cached_property
    def _bins(self) -> dict[Names, list[Bins]]:
        """The axes of each table. Those of a rule are spared the many steps of the slopes."""
        schema, lines = self.model.schema, self.model.lines
        conditions = [line for line in lines if line.clauses]
        return {
            names: [Bins(schema[name], conditions if names[1:] else lines) for name in names]
            for names in dict.fromkeys(line.attributes for line in lines[1:])
        }

    def labels(self, names: Names) -> list[list[str]]:
        return [
            [self._text.condition(clause) for clause in bins.conditions[:-1]]
            if bins.column.kind.is_quantity
            else list(bins.column.labels)
            for bins in self._bins[names]
        ]

    def details(self) -> dict[str, Any]:
        lines = [
            {
                "text": self._text.line(line),
                "attributes": list(line.attributes),
                "points": self._plain(number),
            }
            for number, line in enumerate(self.model.lines)
        ]
        pairs = list(zip(self.model.lines, lines, strict=True))
        more = {
            "averages": [told for line, told in pairs if line.is_average],
            "characteristics": [each.to_dict() for each in self._characteristics],
        }
        learnt = [told for line, told in pairs if not line.is_average]
        return {"lines": learnt, **{key: found for key, found in more.items() if found}}

    def blocks(self) -> list[Block]:
        blocks = detail_blocks(self._text) if self._detailed else printed_blocks(self._text)
        if not self._is_whole:
            blocks.append(
                Message("These points are rescaled. For whole ones, fit the card on this scale.")
            )
        return [*blocks, *self.candidates(self._detailed)]

    def candidates(self, follows_detail: bool = False) -> list[Block]:
        """Every attribute that it was offered, with its weight of evidence."""
        if not self._fitted.candidates:
            return []
        blocks = candidate_blocks(self._text, self._characteristics, follows_detail)
        # Free text has no bins: only its words that are on the card are counted.
        columns = [*(each.column for each in self._fitted.candidates), *self.model.schema.columns]
        shown = {(column.source or column).name for column in columns}
        if texts := [name for name in self._fitted.offered if name not in shown]:
            blocks.append(Message("Not used by the model: {names}.", names=listing(texts)))
        return blocks

    @cached_property
    def _characteristics(self) -> list[Characteristic]:
        return all_characteristics(self._fitted, self._text, self._detailed)

    @cached_property
    def _text(self) -> CardText:
        lines = [self._printed(*pair) for pair in zip(self.model.lines, self._points, strict=True)]
        return CardText(self.model.schema, lines, self.scale)

    def _printed(self, line: Line, points: Floats) -> Line:
        if self.scale.good is not None:
            points = points * (np.arange(2) == self.scale.good)
        rounded = np.round(points, _DECIMALS_PRINTED).tolist()
        return replace(line, points=tuple(p if p % 1 else int(p) for p in rounded))

    def _tidy(self, points: Floats) -> Any:
        return points.astype(np.int64) if self._is_whole else points.round(DECIMALS)

    def _plain(self, number: int) -> Any:
        return self._tidy(self._points[number]).tolist()
