"""What `evaluate` finds. A figure is worked out when it is first asked for."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from bayeswood.base.arrays import Floats, Indices
from bayeswood.cells.values import Level
from bayeswood.evaluation import metrics
from bayeswood.evaluation.cross_validation import Outcome
from bayeswood.evaluation.metrics import Metric
from bayeswood.evaluation.plan import Plan
from bayeswood.evaluation.uncertainty import SIGNIFICANCE, area_interval, effective_size, paired_t
from bayeswood.models.decisions import DecisionOptions, cost_matrix

ByClass = dict[Level, float | None]

_FIGURES = (
    *("accuracy", "accuracy_interval", "baseline", "kappa", "log_loss", "brier"),
    *("calibration_error", "mean_roc_auc", "n_attributes", "correct_by_fold"),
    *("mean_roc_auc_interval", "baseline_log_loss", "accuracy_is_informative"),
    *("metric", "beats_baseline"),
)
_CLASS_FIGURES = ("precision", "recall", "f1", "roc_auc", "pr_auc")
_DECISION_FIGURES = ("coverage", "decided_accuracy", "cost", "total_cost")
_UNEVEN = 2 / 3  # the share of the commonest class from which the others count as rare
_FEW_ERRORS_SAVED = 0.1  # of those that the baseline makes


class Result:
    """The figures of a plan's predictions. The public class prints them, and adds the report."""

    def __init__(
        self,
        method: str,
        plan: Plan,
        outcome: Outcome,
        deciding: DecisionOptions,
        metric: Metric = "accuracy",
    ) -> None:
        self.method, self.metric = method, metric
        self.classes: list[Level] = list(plan.classes)
        self.folds = plan.folds
        self.probabilities = outcome.probabilities
        self.attributes_by_fold = outcome.attributes_by_fold
        self.n_attributes = sum(map(len, outcome.attributes_by_fold)) / plan.n_folds
        self._plan = replace(plan, n_counted=outcome.totals.n_rows)
        self._outcome, self._deciding = outcome, deciding
        self._decides = deciding != DecisionOptions()
        self._tally = outcome.totals.tally / plan.options.repeats
        self._decisions = outcome.totals.decisions / plan.options.repeats

    @cached_property
    def rows(self) -> Indices:
        """The input row, from 0, of each prediction. Rows with no class or weight have none."""
        return self._plan.held.held.numbers[self._plan.tested]

    @property
    def accuracy(self) -> float:
        """The share of rows whose most probable class is the true one."""
        return self._tally.accuracy

    @cached_property
    def accuracy_interval(self) -> tuple[float, float]:
        """Wilson's 95% interval, widened for groups and survey weights."""
        size = effective_size(self._plan, self._outcome.totals)
        return metrics.wilson_interval(self.accuracy, size)

    @property
    def baseline(self) -> float:
        """The accuracy of always answering with the commonest class of the tested rows."""
        return self._tally.baseline

    @cached_property
    def accuracy_is_informative(self) -> bool:
        """False if accuracy is hardly above `baseline`, and a class is rare or ranking is good."""
        least = self.baseline + _FEW_ERRORS_SAVED * (1 - self.baseline)
        if (self._beats("accuracy") and self.accuracy >= least) or self.mean_roc_auc is None:
            return True
        return self.baseline < _UNEVEN and not self._beats("roc_auc")

    @property
    def beats_baseline(self) -> bool:
        """Whether, by `metric`, it is clearly better than knowing only how common each class is."""
        return self._beats(self.metric)

    @property
    def kappa(self) -> float | None:
        """Cohen's kappa: 0 is agreement by chance and 1 is perfect."""
        return self._tally.kappa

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
    def calibration(self) -> list[metrics.CalibrationBin]:
        """(weight, predicted, observed) for each tenth of probability that has rows."""
        return self._tally.calibration

    @cached_property
    def calibration_bands(self) -> list[metrics.CalibrationBin]:
        """As `calibration`, for up to ten bands of about equal weight. These are what is drawn."""
        labels, weights = self._plan.truth
        scaled = weights * (self._tally.weight / weights.sum())
        return metrics.calibration_bands(labels, self.probabilities, scaled)

    @property
    def calibration_error(self) -> float:
        """The mean gap between predicted and observed in `calibration`."""
        return self._tally.calibration_error

    @property
    def confusion(self) -> Floats:
        """Weights by true class and predicted class; with repeats, their mean."""
        return self._tally.confusion

    @cached_property
    def correct_by_fold(self) -> list[float]:
        """The weight of the rows that each fold got right."""
        return self._outcome.totals.by_fold[1].tolist()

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
        return metrics.ratio(sum(areas), len(areas))

    @cached_property
    def mean_roc_auc_interval(self) -> tuple[float, float] | None:
        """DeLong's 95% interval, widened for groups and survey weights."""
        area = self.mean_roc_auc
        return None if area is None else area_interval(self._plan, self.probabilities, area)

    @property
    def coverage(self) -> float:
        """The share of rows that were not left undetermined."""
        return 1 - float(self._decisions[:, -1].sum() / self._decisions.sum())

    @property
    def decided_accuracy(self) -> float | None:
        """The share of the decided rows whose decision is the true class."""
        return metrics.ratio(self._decisions[:, :-1].trace(), self._decisions[:, :-1].sum())

    @property
    def cost(self) -> float | None:
        """The mean cost of a decided row."""
        return metrics.ratio(self.total_cost, self._decisions[:, :-1].sum())

    @property
    def total_cost(self) -> float:
        """The cost of all the decided rows; with repeats, its mean."""
        known = cost_matrix(self._plan.training.schema, self._deciding)
        # Any decision on a row of a class that training never saw costs 1.
        costs = np.pad(known, [(0, len(self.classes) - len(known)), (0, 0)], constant_values=1)
        return float((self._decisions[:, :-1] * costs).sum())

    def to_dict(self) -> dict[str, Any]:
        """The figures, as `--json` prints them."""
        plan = self._plan
        return {
            "method": self.method,
            "protocol": plan.kind,
            "repeats": plan.options.repeats,
            "n_rows": plan.n_tested,
            **{name: getattr(self, name) for name in _FIGURES},
            **{name: getattr(self, name) for name in _DECISION_FIGURES if self._decides},
            "classes": self.classes,
            "confusion": self.confusion.tolist(),
            **{
                name: {str(label): each for label, each in getattr(self, name).items()}
                for name in _CLASS_FIGURES
            },
            "calibration": [each._asdict() for each in self.calibration],
            "calibration_bands": [each._asdict() for each in self.calibration_bands],
        }

    def _figure(self, metric: Metric) -> float:
        figure: float | None = getattr(self, "mean_roc_auc" if metric == "roc_auc" else metric)
        assert figure is not None  # a metric with no definition is refused before the work
        return figure

    @property
    def _leading(self) -> Metric:
        """The metric that a summary opens with."""
        is_misled = self.metric == "accuracy" and not self.accuracy_is_informative
        return "roc_auc" if is_misled else self.metric

    def _beats(self, metric: Metric) -> bool:
        if metric == "accuracy":
            return bool(self.accuracy_interval[0] > self.baseline)
        if metric == "roc_auc":
            return self.mean_roc_auc_interval is not None and self.mean_roc_auc_interval[0] > 0.5
        labels, gap = self._plan.truth[0], self.log_loss - self.baseline_log_loss
        gaps = metrics.log_losses(labels, self.probabilities) - self._baseline_losses[labels]
        n_predictions = self._outcome.totals.n_rows
        return gap < 0 and paired_t(self._plan, gaps, gap, n_predictions) < SIGNIFICANCE

    @property
    def _shares(self) -> Floats:
        return self.confusion.sum(axis=1) / self._tally.weight

    @property
    def _baseline_losses(self) -> Floats:
        return -np.log(np.where(self._shares > 0, self._shares, 1))

    def _curve(self, code: int) -> metrics.ThresholdCurve:
        labels, weights = self._plan.truth
        return metrics.curve(labels == code, self.probabilities[:, code], weights)

    @cached_property
    def _areas(self) -> list[tuple[float | None, float | None]]:
        curves = map(self._curve, range(len(self.classes)))
        return [(curve.roc_area, curve.average_precision) for curve in curves]

    @property
    def _commonest(self) -> str:
        return self._plan.class_names[self.confusion.sum(axis=1).argmax()]

    def _by_class(self, figures: Iterable[float | None]) -> ByClass:
        return dict(zip(self.classes, figures, strict=True))
