"""The risks of one class against what came true: their calibration, and their use at a threshold.

The calibration slope and intercept are Cox's (1958). Net benefit is Vickers and Elkin's (2006).
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, NamedTuple

import msgspec
import numpy as np

from bayeswood.base.arrays import Floats, Indices, Mask
from bayeswood.base.messages import BayeswoodError
from bayeswood.base.options import option
from bayeswood.base.phrases import Remedy
from bayeswood.cards.model.scale import Scale
from bayeswood.cells.values import Level
from bayeswood.kernels.newton import Features
from bayeswood.metrics.intervals import Z_95, ratio, wilson_interval
from bayeswood.metrics.tally import LEAST_PROBABILITY
from bayeswood.schema.columns import Schema
from bayeswood.schema.good_class import event_class
from bayeswood.stats.logistic import LogisticRegression, risk_of

TRUE_NEGATIVE, FALSE_POSITIVE, FALSE_NEGATIVE, TRUE_POSITIVE = range(4)
# Each share's cell of the two-by-two table, and the other cell of its denominator.
SHARES = {
    "sensitivity": (TRUE_POSITIVE, FALSE_NEGATIVE),
    "specificity": (TRUE_NEGATIVE, FALSE_POSITIVE),
    "ppv": (TRUE_POSITIVE, FALSE_POSITIVE),
    "npv": (TRUE_NEGATIVE, FALSE_NEGATIVE),
}
_ROUNDING = 1e-12  # so that a risk of 1 - 0.8 reaches a threshold of 0.2
_MOST_EXACT_RISKS, _POOLS = 20_000, 2048  # pooling moves a slope in its fifth digit

Interval = tuple[float, float] | None
# Each row's influence on a figure, from its risk and whether it had the event.
Influences = Callable[[Floats, Mask], Floats]


@dataclass(frozen=True)
class RiskOptions:
    """Whose risk is judged, and where it is acted on."""

    event: Level | None = option(
        None,
        "The class whose risk is judged; by default the one called yes, true or 1, else the bad "
        "one, else the rarer.",
    )
    risk_thresholds: tuple[Annotated[float, msgspec.Meta(gt=0, lt=1)], ...] = option(
        (), "A risk, such as 0.2, at which to give sensitivity, specificity and predictive values."
    )


class Total(NamedTuple):
    """A risk score's total, its `risk`, and a `threshold` that parts it from the lower totals."""

    total: int
    risk: float
    threshold: float


def totals_on(scale: Scale, totals: Sequence[int], event: int | None) -> list[Total]:
    """The rising totals of a score, if its points are for the event. Thresholds lie half way."""
    if event is None or scale.good != event or len(totals) < 2:
        return []
    log_odds = scale.origin(2)[event] + scale.unit * np.array(totals)
    between = np.append(-np.inf, (log_odds[1:] + log_odds[:-1]) / 2)
    risks, thresholds = (risk_of(each).tolist() for each in (log_odds, between))
    return list(map(Total, totals, risks, thresholds))


class RiskSetting(NamedTuple):
    """`event` is None if there are not two classes, and none was named."""

    event: int | None = None
    thresholds: tuple[float, ...] = ()
    totals: Callable[[], Sequence[Total]] = tuple


def risk_setting(schema: Schema, weights: Floats, options: RiskOptions) -> RiskSetting:
    """`weights` are those of the classes in training."""
    if len(schema.classes) != 2 and options.event is None:
        if options.risk_thresholds:
            raise no_event(schema)
        return RiskSetting()
    thresholds = tuple(sorted({*options.risk_thresholds}))
    return RiskSetting(event_class(schema, weights, options.event), thresholds)


def no_event(schema: Schema) -> BayeswoodError:
    return BayeswoodError(
        "A threshold is on the risk of one class, and {target!r} does not have just two. Name the "
        "class, as in {event}.",
        target=schema.target,
        event=Remedy("event", schema.classes[-1]),
    )


class AtThreshold(NamedTuple):
    """Treating as positive the rows whose risk is at least `threshold`.

    `positive` is their share of all the rows. The intervals are Wilson's, at 95%.
    """

    threshold: float
    positive: float
    sensitivity: float | None
    sensitivity_interval: Interval
    specificity: float | None
    specificity_interval: Interval
    ppv: float | None
    ppv_interval: Interval
    npv: float | None
    npv_interval: Interval
    net_benefit: float


class Coefficient(NamedTuple):
    """`variance` is what one case would leave."""

    value: float
    variance: float
    influences: Influences

    def interval(self, n_cases: float) -> tuple[float, float]:
        """Wald's, at 95%."""
        half = Z_95 * math.sqrt(self.variance / n_cases)
        return self.value - half, self.value + half


def cells_at(threshold: float, risks: Floats, is_event: Mask) -> Indices:
    """Each row's cell of the two-by-two table."""
    return 2 * is_event.astype(np.intp) + (risks >= threshold - _ROUNDING)


@dataclass(frozen=True, eq=False)
class Risks:
    """`counts` has the weight of the other rows, then of the event's, at each rising risk."""

    risks: Floats
    counts: Floats

    def cells(self, threshold: float) -> Floats:
        """The weights of the two-by-two table."""
        first = np.searchsorted(self.risks, threshold - _ROUNDING)
        sides = self.counts[:, :first].sum(axis=1), self.counts[:, first:].sum(axis=1)
        return np.column_stack(sides).ravel()

    def at(self, threshold: float, n_cases: Callable[[int, int], float]) -> AtThreshold:
        """`n_cases` says how many independent cases a share of `SHARES` rests on."""
        cells = self.cells(threshold)
        figures: list[float | Interval] = []
        for hit, miss in SHARES.values():
            share = ratio(cells[hit], cells[hit] + cells[miss])
            figures += share, None if share is None else wilson_interval(share, n_cases(hit, miss))
        positive = float((cells[TRUE_POSITIVE] + cells[FALSE_POSITIVE]) / cells.sum())
        benefit = float(self.net_benefits(np.array([threshold]))[0])
        return AtThreshold._make([threshold, positive, *figures, benefit])

    @property
    def rate(self) -> float:
        return float(self.counts[1].sum() / self.counts.sum())

    def net_benefits(self, thresholds: Floats) -> Floats:
        """True positives less false ones, which count at the odds of the threshold, per row."""
        above = np.pad(self.counts[:, ::-1].cumsum(axis=1)[:, ::-1], [(0, 0), (0, 1)])
        false, true = above[:, np.searchsorted(self.risks, thresholds - _ROUNDING)]
        odds = thresholds / np.maximum(1 - thresholds, LEAST_PROBABILITY)
        return np.asarray((true - false * odds) / self.counts.sum())

    @cached_property
    def calibration_intercept(self) -> Coefficient | None:
        """What the log odds lack, for the mean risk to be the observed rate."""
        if not self.counts.any(axis=1).all():
            return None
        return self._coefficient(lambda log_odds: np.ones((1, len(log_odds))), has_offset=True)

    @cached_property
    def calibration_slope(self) -> Coefficient | None:
        """It has no finite value unless the risks of the two outcomes overlap."""
        log_odds, outcomes, weights = self._points
        others, events = log_odds[outcomes == 0], log_odds[outcomes == 1]
        if not (len(others) and len(events)):
            return None
        if min(others.max() - events.min(), events.max() - others.min()) < 1e-9:
            return None
        mean = np.average(log_odds, weights=weights)
        return self._coefficient(lambda x: np.stack([np.ones(len(x)), x - mean]), has_offset=False)

    @cached_property
    def _points(self) -> tuple[Floats, Floats, Floats]:
        """Log odds, outcomes and shares of the weight. Very many are pooled, in narrow bins."""
        log_odds, counts = _log_odds(self.risks), self.counts
        sums = counts * log_odds
        if len(log_odds) > _MOST_EXACT_RISKS:
            edges = np.linspace(log_odds[0], log_odds[-1], _POOLS, endpoint=False)
            starts = np.unique(np.searchsorted(log_odds, edges))
            counts, sums = (np.add.reduceat(each, starts, axis=1) for each in (counts, sums))
        used = counts > 0
        outcomes = np.nonzero(used)[0].astype(np.float64)
        return sums[used] / counts[used], outcomes, counts[used] / counts.sum()

    def _coefficient(self, terms_of: Callable[[Floats], Floats], has_offset: bool) -> Coefficient:
        """That of the last term in a logistic regression, which starts from the rate."""
        log_odds, outcomes, weights = self._points
        terms = terms_of(log_odds)
        start = np.zeros((1, len(terms)))
        start[0, 0] = math.log(self.counts[1].sum() / self.counts[0].sum())
        if has_offset:
            start[0, 0] -= np.average(log_odds, weights=weights)
        features, offsets = (
            Features(terms.astype(np.float32)),
            log_odds[None] if has_offset else 0.0,
        )
        fit = LogisticRegression(
            features, outcomes[None], weights, np.zeros(len(terms)), start, offsets
        )

        def factor() -> Floats:
            hessian = np.einsum("an,bn,n->ab", terms, terms, fit.variances[0])
            hessian += np.diag(1e-9 * hessian.diagonal() + 1e-20)
            return np.linalg.inv(np.linalg.cholesky(hessian))

        for _ in range(2):  # the second run starts from the curvature at the optimum
            fit.descend(factor()[None], 1e-16)
        found, last = fit.weights[0], factor()
        covariances = (last.T @ last)[-1]

        def influences(risks: Floats, is_event: Mask) -> Floats:
            own = terms_of(given := _log_odds(risks))
            errors = is_event - risk_of(found @ own + (given if has_offset else 0))
            return np.asarray(covariances @ own * errors)

        return Coefficient(float(found[-1]), float(covariances[-1]), influences)


def _log_odds(risks: Floats) -> Floats:
    risks = risks.clip(LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)
    return np.log(risks / (1 - risks))


def risks_of(is_event: Mask, risks: Floats, weights: Floats) -> Risks:
    """Those of some rows."""
    distinct, places = np.unique(risks, return_inverse=True)
    counts = np.bincount(places + len(distinct) * is_event, weights, 2 * len(distinct))
    return Risks(distinct, counts.astype(np.float64).reshape(2, -1))
