"""The figures that any predictions of known classes have, from sums over them."""

from collections.abc import Callable, Iterable
from functools import cached_property, partial
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.base.messages import BayeswoodError
from bayeswood.cells.values import Level
from bayeswood.metrics.intervals import ratio
from bayeswood.metrics.risks import (
    AtThreshold,
    Coefficient,
    Influences,
    Risks,
    RiskSetting,
    no_event,
)
from bayeswood.metrics.roc import ThresholdCurve, threshold_curve
from bayeswood.metrics.tally import CalibrationBin, Tally
from bayeswood.models.decisions import DecisionOptions, cost_matrix
from bayeswood.schema.columns import Column, Schema
from bayeswood.schema.finders import class_code
from bayeswood.schema.roles import Roles

ByClass = dict[Level, float | None]

FIGURES = (
    *("accuracy", "accuracy_interval", "baseline", "kappa", "log_loss", "brier"),
    *("calibration_error", "mean_roc_auc", "mean_roc_auc_interval", "baseline_log_loss"),
    *("accuracy_is_informative", "mcc", "event", "calibration_slope", "calibration_intercept"),
    *("calibration_slope_interval", "calibration_intercept_interval"),
)
CLASS_FIGURES = ("precision", "recall", "f1", "roc_auc", "pr_auc")
DECISION_FIGURES = ("coverage", "decided_accuracy", "cost", "total_cost")
_UNEVEN = 2 / 3  # the share of the commonest class from which the others count as rare
_FEW_ERRORS_SAVED = 0.1  # of those that the baseline makes


class Performance:
    """`target` has the classes of the `trained` schema, and then any that only these rows have.

    `decisions` is true class by decision, with a last column for the undetermined rows. A subclass
    adds what depends on how the rows were drawn, or on their order.
    """

    method: str
    _roles: Roles  # how the rows are weighted
    _repeats = 1  # of which the sums are the mean

    def __init__(
        self,
        trained: Schema,
        target: Column,
        tally: Tally,
        decisions: Floats,
        deciding: DecisionOptions,
        risk: RiskSetting,
    ) -> None:
        self.classes: list[Level] = list(target.levels or ())
        self._trained, self._class_names = trained, target.labels
        self._tally, self._decisions, self._deciding = tally, decisions, deciding
        self._decides = deciding != type(deciding)()
        self._risk = risk

    @cached_property
    def accuracy_interval(self) -> tuple[float, float]:
        raise NotImplementedError

    @cached_property
    def mean_roc_auc_interval(self) -> tuple[float, float] | None:
        raise NotImplementedError

    @cached_property
    def calibration_bands(self) -> list[CalibrationBin]:
        raise NotImplementedError

    def _risks_of(self, code: int) -> Risks:
        raise NotImplementedError

    def _n_cases_behind(self, code: int, influences: Influences) -> float:
        """How many independent cases all the rows are worth, for a figure of a class's risks."""
        raise NotImplementedError

    def _n_cases_at(self, code: int, threshold: float, hit: int, miss: int) -> float:
        """How many independent cases the rows in two cells of the two-by-two table are worth."""
        raise NotImplementedError

    @property
    def accuracy(self) -> float:
        """The share of rows whose most probable class is the true one."""
        return self._tally.accuracy

    @property
    def baseline(self) -> float:
        """The accuracy of always answering with the commonest class of the tested rows."""
        return self._tally.baseline

    @cached_property
    def accuracy_is_informative(self) -> bool:
        """False if accuracy is hardly above `baseline`, and a class is rare or ranking is good."""
        least = self.baseline + _FEW_ERRORS_SAVED * (1 - self.baseline)
        if (self._beats_by_accuracy and self.accuracy >= least) or self.mean_roc_auc is None:
            return True
        return self.baseline < _UNEVEN and not self._beats_by_ranking

    @property
    def kappa(self) -> float | None:
        """Cohen's kappa: 0 is agreement by chance and 1 is perfect."""
        return self._tally.kappa

    @property
    def mcc(self) -> float:
        """Matthews' correlation coefficient: 0 is chance and 1 is perfect."""
        return self._tally.mcc

    @property
    def event(self) -> Level | None:
        """The class whose risk is judged. Of more than two, there is none unless it was named."""
        return None if self._risk.event is None else self.classes[self._risk.event]

    @property
    def calibration_slope(self) -> float | None:
        """That of the outcome on the event's log odds: below 1, the risks are too extreme."""
        return None if self._slope is None else self._slope.value

    @cached_property
    def calibration_slope_interval(self) -> tuple[float, float] | None:
        """Wald's 95% interval, widened for groups and survey weights."""
        return self._interval(self._slope)

    @property
    def calibration_intercept(self) -> float | None:
        """With the slope held at 1: above 0, the event comes more often than its risks say."""
        return None if self._intercept is None else self._intercept.value

    @cached_property
    def calibration_intercept_interval(self) -> tuple[float, float] | None:
        """Wald's 95% interval, widened for groups and survey weights."""
        return self._interval(self._intercept)

    def at_threshold(self, threshold: float, *, event: Level | None = None) -> AtThreshold:
        """The figures of treating each row whose risk of the `event` is at least `threshold`.

        They are `sensitivity`, `specificity`, `ppv` and `npv`, each with an interval such as
        `ppv_interval`; `net_benefit`; and the share of the rows that are `positive`.
        """
        if not isinstance(threshold, Real) or not 0 <= float(threshold) <= 1:
            raise BayeswoodError(
                "A threshold is a risk from 0 to 1, such as 0.2, not {threshold!r}.",
                threshold=threshold,
            )
        code = self._risk.event if event is None else class_code(self._trained, event)
        if code is None:
            raise no_event(self._trained)
        risk = float(threshold)
        return self._risks(code).at(risk, partial(self._n_cases_at, code, risk))

    @property
    def log_loss(self) -> float:
        """The mean of minus the natural logarithm of the true class's probability."""
        return self._tally.log_loss

    @property
    def baseline_log_loss(self) -> float:
        """The log loss of giving every row the classes' shares of the tested rows."""
        return float(self._shares @ self._baseline_losses) + 0.0

    @property
    def brier(self) -> float:
        """The mean squared error of the probabilities, halved if there are two classes."""
        return self._tally.brier

    @property
    def calibration(self) -> list[CalibrationBin]:
        """(weight, predicted, observed) for each tenth of probability that has rows."""
        return self._tally.calibration

    @property
    def calibration_error(self) -> float:
        """The mean gap between predicted and observed in `calibration`."""
        return self._tally.calibration_error

    @property
    def confusion(self) -> Floats:
        """Weights by true class and predicted class; with repeats, their mean."""
        return self._tally.confusion

    @cached_property
    def precision(self) -> ByClass:
        """Of the rows given a class, the share that have it."""
        return self._by_class(self._tally.precision)

    @cached_property
    def recall(self) -> ByClass:
        """Of the rows that have a class, the share that were given it."""
        return self._by_class(self._tally.recall)

    @cached_property
    def f1(self) -> ByClass:
        """The harmonic mean of precision and recall."""
        return self._by_class(self._tally.f1)

    @cached_property
    def roc_auc(self) -> ByClass:
        """The area under the ROC curve of each class against the rest, with the folds pooled."""
        return self._by_class(roc for roc, _ in self._areas)

    @cached_property
    def pr_auc(self) -> ByClass:
        """The area under each class's precision-recall curve, as average precision."""
        return self._by_class(pr for _, pr in self._areas)

    @property
    def mean_roc_auc(self) -> float | None:
        """The plain mean of the ROC areas that are defined."""
        areas = [area for area in self.roc_auc.values() if area is not None]
        return ratio(sum(areas), len(areas))

    @property
    def coverage(self) -> float:
        """The share of rows that were not left undetermined."""
        return 1 - float(self._decisions[:, -1].sum() / self._decisions.sum())

    @property
    def decided_accuracy(self) -> float | None:
        """The share of the decided rows whose decision is the true class."""
        return ratio(self._decisions[:, :-1].trace(), self._decisions[:, :-1].sum())

    @property
    def cost(self) -> float | None:
        """The mean cost of a decided row."""
        return ratio(self.total_cost, self._decisions[:, :-1].sum())

    @property
    def total_cost(self) -> float:
        """The cost of all the decided rows; with repeats, its mean."""
        known = cost_matrix(self._trained, self._deciding)
        # Any decision on a row of a class that training never saw costs 1.
        costs = np.pad(known, [(0, len(self.classes) - len(known)), (0, 0)], constant_values=1)
        return float((self._decisions[:, :-1] * costs).sum())

    @cached_property
    def _event_risks(self) -> Risks | None:
        return None if self._risk.event is None else self._risks_of(self._risk.event)

    @property
    def _slope(self) -> Coefficient | None:
        return None if self._event_risks is None else self._event_risks.calibration_slope

    @property
    def _intercept(self) -> Coefficient | None:
        return None if self._event_risks is None else self._event_risks.calibration_intercept

    def _interval(self, of: Coefficient | None) -> tuple[float, float] | None:
        if of is None or self._risk.event is None:
            return None
        return of.interval(self._n_cases_behind(self._risk.event, of.influences))

    def _risks(self, code: int) -> Risks:
        return (self._event_risks if code == self._risk.event else None) or self._risks_of(code)

    def _curve(self, code: int) -> ThresholdCurve:
        return threshold_curve(self._risks(code).counts)

    @cached_property
    def _at_thresholds(self) -> list[dict[str, Any]]:
        return [self.at_threshold(each)._asdict() for each in self._risk.thresholds]

    @cached_property
    def _at_totals(self) -> list[dict[str, Any]]:
        """Those that some row has."""
        lines = [
            t._asdict() | self.at_threshold(t.threshold)._asdict() for t in self._risk.totals()
        ]
        higher = [*(line["positive"] for line in lines[1:]), 0]
        return [
            line
            for line, rest in zip(lines, higher, strict=False)
            if line["positive"] > rest + 1e-12
        ]

    @property
    def _shares(self) -> Floats:
        return self.confusion.sum(axis=1) / self._tally.weight

    @property
    def _baseline_losses(self) -> Floats:
        return -np.log(np.where(self._shares > 0, self._shares, 1))

    @cached_property
    def _areas(self) -> list[tuple[float | None, float | None]]:
        curves = map(self._curve, range(len(self.classes)))
        return [(curve.roc_area, curve.average_precision) for curve in curves]

    @property
    def _commonest(self) -> str:
        return self._class_names[self.confusion.sum(axis=1).argmax()]

    def _by_class(self, figures: Iterable[float | None]) -> ByClass:
        return dict(zip(self.classes, figures, strict=True))

    @property
    def _beats_by_accuracy(self) -> bool:
        return bool(self.accuracy_interval[0] > self.baseline)

    @property
    def _beats_by_ranking(self) -> bool:
        return self.mean_roc_auc_interval is not None and self.mean_roc_auc_interval[0] > 0.5


class PerformanceFacts(NamedTuple):
    """What a document needs besides the public figures. `decisions` is None if none were asked."""

    labels: tuple[str, ...]
    commonest: str
    decisions: Floats | None
    roles: Roles
    repeats: int
    curve: Callable[[int], ThresholdCurve]
    risk: RiskSetting
    risks: Callable[[int], Risks]


def performance_facts(of: Performance) -> PerformanceFacts:
    decisions = of._decisions if of._decides else None
    return PerformanceFacts(
        of._class_names,
        of._commonest,
        decisions,
        of._roles,
        of._repeats,
        of._curve,
        of._risk,
        of._risks,
    )


def plain_figures(of: Performance) -> dict[str, Any]:
    """The figures, as JSON has them."""
    return {
        **{name: getattr(of, name) for name in FIGURES},
        **{name: getattr(of, name) for name in DECISION_FIGURES if of._decides},
        "classes": of.classes,
        "confusion": of.confusion.tolist(),
        **{
            name: {str(label): each for label, each in getattr(of, name).items()}
            for name in CLASS_FIGURES
        },
        "calibration": [each._asdict() for each in of.calibration],
        "calibration_bands": [each._asdict() for each in of.calibration_bands],
        **threshold_lines(of),
    }


def threshold_lines(of: Performance) -> dict[str, list[dict[str, Any]]]:
    """The figures at the thresholds that were asked for, and at a risk score's totals, if any."""
    found = {"at_thresholds": of._at_thresholds, "at_totals": of._at_totals}
    return {name: lines for name, lines in found.items() if lines}
