"""From real weights to whole points. The weights still free make up for each rounding."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.cards.learning.candidates import Feature, Numbers
from bayeswood.cards.learning.constraints import CardConstraints
from bayeswood.cards.learning.regression import CONSTANT, LogisticFit
from bayeswood.cards.learning.search import least_gain
from bayeswood.cards.model.conditions import Slope
from bayeswood.cards.model.lines import Line, line_kernel
from bayeswood.schema.columns import Schema
from bayeswood.schema.table import Table

_CHARGE_PER_STEP = 0.002  # as a share of a line's least gain: fewer steps are easier to count
_CHARGE_OF_QUARTERS = 0.1


class Rounded(NamedTuple):
    """A feature's whole points for each logit, and the steps that it got if it is a ramp."""

    points: Floats
    slope: Slope | None = None


def rounded(
    fit: LogisticFit, constraints: CardConstraints, unit: float, origin: Floats
) -> dict[Feature, Rounded]:
    """Each feature's points, where a point is `unit` in log odds and no points are `origin`."""
    rows, result = fit.soft_labels.rows, dict[Feature, Rounded]()
    required = {next(f for f in fit.features if f.places == (p,)) for p in constraints.kept}
    columns = dict(fit.columns)
    for feature, ramp in ((f, f.ramp) for f in fit.features if f.ramp):
        attribute = constraints.attributes[ramp.place]
        assert isinstance(attribute, Numbers)
        heights = attribute.heights(ramp, rows.numbers(attribute.column.name))
        columns[feature] = heights.astype(np.float32)
    fit = fit.refitted(columns)

    def whole(feature: Feature, points: Floats, precisions: Floats) -> Floats:
        is_needed = feature in required and feature not in constraints.special
        return _whole(points, precisions, constraints.sign(feature) or 0, is_needed)

    while ramps := [at for at, feature in enumerate(fit.features) if feature.ramp]:
        at = max(ramps, key=lambda at: round(float(np.abs(fit.weights[:, at]).sum()), 6))
        feature = fit.features[at]
        assert feature.ramp
        attribute = constraints.attributes[feature.ramp.place]
        assert isinstance(attribute, Numbers)
        slopes = attribute.slopes(feature.ramp, constraints.least)
        choices = []
        for slope, steps in zip(slopes, _steps(rows, slopes), strict=True):
            per_step, noise = _stepped(fit, at, steps)
            precisions = (unit / per_step) ** 2 / fit.covariances[:, at, at]
            ideal = fit.weights[:, at] * per_step / unit
            points = whole(feature, ideal, precisions)
            charge = _CHARGE_PER_STEP * slope.n_steps + _CHARGE_OF_QUARTERS * (
                "25" in f"{slope.step:g}".replace(".", "")
            )
            cost = (noise + _cost(points, ideal, precisions)) / least_gain(fit) + charge
            choices.append((round(cost, 5), Rounded(points, slope), steps))
        _, result[feature], steps = min(choices, key=lambda choice: choice[0])
        change = _centred(result[feature].points)[:, None] * unit * steps
        fit = fit.refitted(
            {f: v for f, v in fit.columns.items() if f != feature}, fit.offsets + change
        )

    weights, covariances, offsets = fit.weights / unit, fit.covariances.copy(), fit.offsets
    for at in (
        np.argsort(covariances.diagonal(axis1=1, axis2=2).sum(axis=0)[1:].round(9), kind="stable")
        + 1
    ):
        feature, variances = fit.features[at], covariances[:, at, at].copy()
        result[feature] = Rounded(whole(feature, weights[:, at], 1 / variances))
        pull = covariances[:, at] / variances[:, None]
        weights += pull * (_centred(result[feature].points) - _centred(weights[:, at]))[:, None]
        covariances -= pull[:, :, None] * covariances[:, None, at]
        offsets = offsets + _centred(result[feature].points)[:, None] * unit * fit.columns[feature]
    fit = fit.refitted({CONSTANT: fit.columns[CONSTANT]}, offsets)
    start = (fit.weights[:, 0] - origin) / unit
    return {CONSTANT: Rounded(_whole(start, 1 / fit.covariances[:, 0, 0], 0, False))} | result


def _steps(rows: Table, slopes: Sequence[Slope]) -> Floats:
    """How many steps each row has on each slope, which are all on one attribute."""
    schema = Schema((rows.schema[slopes[0].attribute],))
    lines = [Line((), np.zeros(0), slope=slope) for slope in slopes]
    return line_kernel(schema, lines).times(rows.under(schema).cells())


def _stepped(fit: LogisticFit, at: int, steps: Floats) -> tuple[float, float]:
    """How much of a ramp one step stands for, and the loss from what the steps leave out."""
    weights = fit.variances.sum(axis=0) + 1e-300
    heights = fit.columns[fit.features[at]].astype(np.float64)
    heights -= np.average(heights, weights=weights)
    steps = steps - np.average(steps, weights=weights)
    per_step = max((weights * heights * steps).sum(), 1e-100) / max(
        (weights * steps**2).sum(), 1e-100
    )
    left = np.einsum("kn,n->k", fit.variances, (heights - per_step * steps) ** 2)
    return float(per_step), float((left * fit.weights[:, at] ** 2).sum() / 2)


def _centred(points: Floats) -> Floats:
    """With a logit for each class, adding the same to all changes nothing."""
    return points - points.mean() if len(points) > 1 else points


def _cost(points: Floats, ideal: Floats, precisions: Floats) -> float:
    errors = points - ideal
    if len(points) > 1:
        errors -= np.average(errors, weights=precisions)
    return float((precisions * errors**2).sum() / 2)


def _whole(ideal: Floats, precisions: Floats, sign: int, is_needed: bool) -> Floats:
    """The nearest whole points that have the `sign`, and are not all equal if `is_needed`."""
    shifts = np.arange(8) / 8 if len(ideal) > 1 else [0]
    points = min(
        ((ideal + shift).round() for shift in shifts),
        key=lambda points: np.float32(_cost(points, ideal, precisions)),
    )
    points = points * (points * sign >= 0)
    if is_needed and not _centred(points).any():
        points[ideal.argmax()] += sign or (1 if _centred(ideal).max() >= 0 else -1)
    return points + 0.0
