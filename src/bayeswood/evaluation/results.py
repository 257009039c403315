"""What `evaluate` and `compare` find. A figure is worked out when it is first asked for."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, Generic, TypeVar

import numpy as np

from bayeswood.base.arrays import Floats, Indices
from bayeswood.base.messages import unknown
from bayeswood.cells.values import Level
from bayeswood.evaluation import metrics
from bayeswood.evaluation.cross_validation import Outcome
from bayeswood.evaluation.plan import Plan
from bayeswood.evaluation.uncertainty import Difference, difference, effective_size
from bayeswood.models.decisions import DecisionOptions, cost_matrix

ByClass = dict[Level, float | None]

_FIGURES = (
    *("accuracy", "accuracy_interval", "baseline", "kappa", "log_loss", "brier"),
    *("calibration_error", "mean_roc_auc", "n_attributes", "correct_by_fold"),
)
_CLASS_FIGURES = ("precision", "recall", "f1", "roc_auc", "pr_auc")
_DECISION_FIGURES = ("coverage", "decided_accuracy", "cost", "total_cost")


class Result:
    """The figures of a plan's predictions. The public class prints them, and adds the report."""

    def __init__(
        self, method: str, plan: Plan, outcome: Outcome, deciding: DecisionOptions
    ) -> None:
        self.method = method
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

    @property
    def kappa(self) -> float | None:
        """Cohen's kappa: 0 is agreement by chance and 1 is perfect."""
        return self._tally.kappa

    @property
    def log_loss(self) -> float:
        """The mean of minus the natural logarithm of the true class's probability."""
        return self._tally.log_loss

    @property
    def brier(self) -> float:
        """The mean squared error of the probabilities, halved if there are two classes."""
        return self._tally.brier

    @property
    def calibration(self) -> list[metrics.CalibrationBin]:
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
        }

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


E = TypeVar("E", bound=Result)


class Results(Mapping[str, E], Generic[E]):
    """Evaluations of one plan, by label. The public class prints them, and adds the report."""

    def __init__(self, evaluations: Mapping[str, E]) -> None:
        self._evaluations = dict(evaluations)

    def __getitem__(self, label: str) -> E:
        return self._evaluations[label]

    def __iter__(self) -> Iterator[str]:
        return iter(self._evaluations)

    def __len__(self) -> int:
        return len(self._evaluations)

    @property
    def best(self) -> str:
        """The label of the most accurate method. The first wins a tie."""
        return max(self, key=lambda label: round(self[label].accuracy, 12))

    def difference(self, label: str, other: str) -> Difference:
        """The accuracy of `label` less that of `other`, and whether it is more than noise."""
        for name in (label, other):
            if name not in self:
                raise unknown("compared method", name, self)
        return difference(self[label]._plan, self[label]._outcome, self[other]._outcome)

    def to_dict(self) -> dict[str, Any]:
        """The figures, as `--json` prints them."""
        return {
            "results": [{"label": label} | each.to_dict() for label, each in self.items()],
            "best": self.best,
            "differences": [
                {"label": label, **gap._asdict(), "significant": gap.significant}
                for label, gap in self._behind.items()
            ],
        }

    @cached_property
    def _behind(self) -> dict[str, Difference]:
        return {label: self.difference(label, self.best) for label in self if label != self.best}
