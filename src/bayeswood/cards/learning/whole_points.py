"""From real weights to whole points. The weights still free make up for each rounding."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.cards.learning.candidates import Feature, Numbers
from bayeswood.cards.learning.constraints import CardConstraints
from bayeswood.cards.learning.gains import Candidates
from bayeswood.cards.learning.regression import CONSTANT, LogisticFit, Values
from bayeswood.cards.learning.search import LEAST_GAIN, least_gain
from bayeswood.cards.model.conditions import Slope
from bayeswood.cards.model.lines import Line, line_kernel
from bayeswood.schema.columns import Schema
from bayeswood.schema.table import Table

_CHARGE_PER_STEP = 0.002  # as a share of a line's least gain: fewer steps are easier to count
_CHARGE_OF_QUARTERS = 0.1
_SIGNIFICANT_GAIN = 1.92  # half of chi-squared at 5%


class Rounded(NamedTuple):
    """A feature's whole points for each logit, and the steps that it got if it is a ramp."""

    points: Floats
    slope: Slope | None = None


def rounded(
    fit: LogisticFit,
    candidates: Candidates,
    constraints: CardConstraints,
    unit: float,
    origin: Floats,
) -> dict[Feature, Rounded]:
    """Each feature's points, where a point is `unit` in log odds and no points are `origin`.

    The line of a neutral bin has all that the bin gets, the other lines' means included.
    """
    rows, result = fit.soft_labels.rows, dict[Feature, Rounded]()
    idle = {f for f in constraints.required(fit.features) if _is_idle(fit, f, constraints)}
    if idle:  # a kept attribute that adds nothing is listed with no points
        fit = fit.refitted({f: v for f, v in fit.columns.items() if f not in idle})
    for feature in idle:
        slopes = _slopes(feature, constraints) if feature.ramp else [None]
        result[feature] = Rounded(np.zeros(fit.n_logits), slopes[0])
    columns = dict(fit.columns)
    for feature, ramp in ((f, f.ramp) for f in fit.features if f.ramp):
        attribute = constraints.attributes[ramp.place]
        assert isinstance(attribute, Numbers)
        heights = attribute.heights(ramp, rows.numbers(attribute.column.name))
        columns[feature] = candidates.completed(feature, heights.astype(np.float32))[0]
    fit = fit.refitted(columns)

    def whole(feature: Feature, points: Floats, precisions: Floats) -> Floats:
        return _whole(points, precisions, constraints.sign(feature) or 0)

    means: dict[Feature, dict[int, float]] = {}
    while ramps := [at for at, feature in enumerate(fit.features) if feature.ramp]:
        at = max(ramps, key=lambda at: round(float(np.abs(fit.weights[:, at]).sum()), 6))
        feature = fit.features[at]
        slopes = _slopes(feature, constraints)
        choices = []
        for slope, counted in zip(slopes, _steps(rows, slopes), strict=True):
            steps, mean = candidates.completed(feature, counted.astype(np.float32))
            per_step, noise = _stepped(fit, at, steps)
            precisions = (unit / per_step) ** 2 / fit.covariances[:, at, at]
            ideal = fit.weights[:, at] * per_step / unit
            points = whole(feature, ideal, precisions)
            charge = _CHARGE_PER_STEP * slope.n_steps + _CHARGE_OF_QUARTERS * (
                "25" in f"{slope.step:g}".replace(".", "")
            )
            cost = (noise + float(_cost(points, ideal, precisions))) / least_gain(fit) + charge
            choices.append((round(cost, 5), Rounded(points, slope), steps, mean))
        _, result[feature], steps, means[feature] = min(choices, key=lambda choice: choice[0])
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
        means[feature] = candidates.completed(feature, candidates.met(feature))[1]
        pull = covariances[:, at] / variances[:, None]
        weights += pull * (_centred(result[feature].points) - _centred(weights[:, at]))[:, None]
        covariances -= pull[:, :, None] * covariances[:, None, at]
        offsets = offsets + _centred(result[feature].points)[:, None] * unit * fit.columns[feature]
    fit = fit.refitted({CONSTANT: fit.columns[CONSTANT]}, offsets)
    start = (fit.weights[:, 0] - origin) / unit
    result = {CONSTANT: Rounded(_whole(start, 1 / fit.covariances[:, 0, 0], 0))} | result
    return result | {
        feature: Rounded(_with_means(feature, result, means))
        for feature in result
        if any(bins <= constraints.attributes[at].neutral for at, bins in feature.conditions)
    }


def _with_means(
    own: Feature, points: Mapping[Feature, Rounded], means: Mapping[Feature, Mapping[int, float]]
) -> Floats:
    others = (points[f].points * means[f].get(own.places[0], 0) for f in means if f != own)
    return sum(others, points[own].points).round(4).round()


def _is_idle(fit: LogisticFit, feature: Feature, constraints: CardConstraints) -> bool:
    """Whether it gains nothing, is forbidden, or goes against its attribute on slight evidence."""
    at, place = fit.features.index(feature), feature.places[0]
    weight, gain = fit.weights[0, at], fit.gains[at]
    rise = 1 if feature.ramp else constraints.attributes[place].rise(feature.conditions[0].bins)
    is_forbidden = weight * (constraints.sign(feature) or 0) < 0
    is_contrary = weight * rise * constraints.trends.z[place] < 0 and gain < _SIGNIFICANT_GAIN
    return bool(is_forbidden or is_contrary or gain < LEAST_GAIN)


def _slopes(feature: Feature, constraints: CardConstraints) -> list[Slope]:
    attribute = constraints.attributes[feature.places[0]]
    assert feature.ramp and isinstance(attribute, Numbers)
    return attribute.slopes(feature.ramp, constraints.least)


def _steps(rows: Table, slopes: Sequence[Slope]) -> Floats:
    """How many steps each row has on each slope, which are all on one attribute."""
    schema = Schema((rows.schema[slopes[0].attribute],))
    lines = [Line((), np.zeros(0), slope=slope) for slope in slopes]
    return line_kernel(schema, lines).times(rows.under(schema).cells())


def _stepped(fit: LogisticFit, at: int, counted: Values) -> tuple[float, float]:
    """How much of a ramp one step stands for, and the loss from what the steps leave out."""
    weights = fit.hessians.variances.sum(axis=0) + 1e-300
    heights = fit.columns[fit.features[at]].astype(np.float64)
    heights -= np.average(heights, weights=weights)
    steps = counted - np.average(counted, weights=weights)
    per_step = max((weights * heights * steps).sum(), 1e-100) / max(
        (weights * steps**2).sum(), 1e-100
    )
    left = np.einsum("kn,n->k", fit.hessians.variances, (heights - per_step * steps) ** 2)
    return float(per_step), float((left * fit.weights[:, at] ** 2).sum() / 2)


def _centred(points: Floats) -> Floats:
    """With a logit for each class, adding the same to all changes nothing."""
    return points - points.mean() if len(points) > 1 else points


def _cost(points: Floats, ideal: Floats, precisions: Floats) -> Floats:
    """The loss from each choice of `points`, whose last axis is the logits."""
    errors = points - ideal
    if len(ideal) > 1:
        errors -= (errors * precisions).sum(axis=-1, keepdims=True) / precisions.sum()
    return (precisions * errors**2).sum(axis=-1) / 2


def _whole(ideal: Floats, precisions: Floats, sign: int) -> Floats:
    """The nearest whole points that have the `sign`."""
    tried = (ideal + np.arange(8 if len(ideal) > 1 else 1)[:, None] / 8).round()
    points = tried[_cost(tried, ideal, precisions).astype(np.float32).argmin()]
    return points * (points * sign >= 0) + 0.0
