"""A two-class sum of factors, rescaled to the points of a credit scorecard."""

import math
from itertools import groupby, product
from typing import Any

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.base.display import Block, Grid, Shown
from bayeswood.base.messages import BayeswoodError, as_typed
from bayeswood.base.options import Names
from bayeswood.data.schema import Column
from bayeswood.models.card import ScaleOptions
from bayeswood.models.decisions import class_code
from bayeswood.models.factor import Factor
from bayeswood.models.factor_model import FactorModel
from bayeswood.models.factor_text import MISSING
from bayeswood.models.file import AnyPredictor


class Scorecard(Shown):
    """A row's score is `base` plus one entry of each of the `tables`. Printing rounds them.

    `tables` maps the attributes of a term to its points: an axis for each attribute, with a place
    for each of its levels or bins and a last one for a missing value.
    """

    def __init__(self, predictor: AnyPredictor, scale: ScaleOptions) -> None:
        factors = _factors_of(predictor)
        assert isinstance(predictor, FactorModel)
        self._schema, self._scale = predictor.schema, scale
        good = (
            int(predictor.prior.argmax())
            if scale.good is None
            else class_code(self._schema, scale.good)
        )
        self.good = self._schema.classes[good]
        self._good_label = self._schema.class_column.labels[good]
        per_nat = scale.points_to_double / math.log(2)
        tables: dict[Names, Floats] = {}
        for factor in factors:
            points = per_nat * (factor.log_table[..., good] - factor.log_table[..., 1 - good])
            tables[factor.attributes] = tables.get(factor.attributes, 0) + points
        self.base = float(tables.pop((), 0)) + scale.points - per_nat * math.log(scale.odds)
        self.tables = tables

    def to_dict(self) -> dict[str, Any]:
        """The unrounded points, as `--json` prints them."""
        tables = [
            {
                "attributes": list(names),
                "values": [[*self._schema[name].labels, None] for name in names],
                "points": points.tolist(),
            }
            for names, points in self.tables.items()
        ]
        return {"good": self.good, "base": self.base, "tables": tables}

    def _blocks(self) -> list[Block]:
        scale = self._scale
        heading = (
            f"Start from {self.base:.0f} points and add one line of each table.\n"
            f"At {scale.points:g} points the odds of {self._schema.target} = {self._good_label} "
            f"are {scale.odds:g} to 1; every {scale.points_to_double:g} points more double them."
        )
        return [heading, *(self._grid(names, points) for names, points in self.tables.items())]

    def _grid(self, names: Names, points: Floats) -> Grid:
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
        return Grid([*names, "points"], lines, "", len(names))


def _runs(column: Column, points: Any) -> list[tuple[str, int]]:
    """(label, code) for each line of a column. Neighbouring bins with equal points share one."""
    starts = list(range(column.size))
    if column.cuts:
        runs = groupby(range(column.n_bins), lambda code: points[code].tobytes())
        starts = [next(run) for _, run in runs]
        column = column.binned([column.cuts[code - 1] for code in starts[1:]], column.cuts_going_up)
        starts += range(len(points) - 1 - len(column.special), len(points) - 1)
    return list(zip([*column.labels, MISSING], [*starts, len(points) - 1], strict=True))


def _factors_of(predictor: AnyPredictor) -> list[Factor]:
    n_classes = len(predictor.schema.classes)
    if n_classes != 2:
        raise BayeswoodError(f"A scorecard needs two classes, and this model has {n_classes}.")
    terms = (
        predictor.members[0]
        if isinstance(predictor, FactorModel) and len(predictor.members) == 1
        else None
    )
    factors = [term for term in terms or () if isinstance(term, Factor)]
    if terms is None or len(factors) < len(terms):
        raise BayeswoodError(
            "A scorecard needs a model that is one sum of tables over bins, such as refined-nb "
            f"with {as_typed('max_interactions', 0, of_method=True)}, or nb."
        )
    if not all(np.isfinite(factor.log_table).all() for factor in factors):
        raise BayeswoodError(
            "Some values rule a class out, which no number of points can say. "
            "Fit the model with an alpha above 0."
        )
    return factors
