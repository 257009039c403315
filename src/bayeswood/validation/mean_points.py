"""Which attributes moved a card's mean score, and which way."""

from typing import NamedTuple

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.base.options import Names
from bayeswood.cards.explaining.points import line_points
from bayeswood.cards.model.lines import line_kernel
from bayeswood.cards.model.scale import Scale
from bayeswood.models.factors.factor_model import FactorModel
from bayeswood.schema.columns import Schema
from bayeswood.schema.table import Table


class MeanPoints(NamedTuple):
    """What the lines on one attribute, or the rules on several, give the average row.

    With no `attributes`, it is the start.
    """

    attributes: Names
    before: float
    now: float
    change: float


def card_in(model: object) -> FactorModel | None:
    """The model, if it is a card with one score."""
    if isinstance(model, FactorModel) and model.scale is not None and model.scale.good is not None:
        return model
    return None


def line_uses(card: FactorModel, table: Table) -> Floats:
    """The weighted number of times that the rows get each line. The start's is their weight."""
    cells = table.under(Schema(card.schema.attributes)).cells()
    return np.einsum("lr,r->l", line_kernel(card.schema, card.lines).times(cells), table.weights)


def mean_points(
    card: FactorModel, scale: Scale, earlier: Floats | None, later: Floats
) -> list[MeanPoints]:
    """From the `line_uses` of two tables. By default the `earlier` is the training table."""
    if earlier is None:
        earlier = np.array([c.counts.sum(axis=1) @ np.arange(len(c.counts)) for c in card.lines])
    means = line_points(card, scale) * np.array([earlier / earlier[0], later / later[0]])
    sums: dict[Names, Floats] = {}
    for line, pair in zip(card.lines, means.T, strict=True):
        names = tuple(sorted(line.attributes, key=card.schema.places.__getitem__))
        sums[names] = sums.get(names, 0) + pair
    pairs = ((names, pair.tolist()) for names, pair in sums.items())
    return [MeanPoints(names, before, now, now - before) for names, (before, now) in pairs]
