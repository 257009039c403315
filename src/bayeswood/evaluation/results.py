"""What `evaluate` finds. A figure is worked out when it is first asked for."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

from bayeswood.base.arrays import Indices
from bayeswood.base.options import Names
from bayeswood.evaluation.bootstrap import Bootstrap
from bayeswood.evaluation.cross_validation import Outcome
from bayeswood.evaluation.plan import Plan
from bayeswood.evaluation.uncertainty import (
    area_interval,
    effective_size,
    paired_t,
    size_behind,
    size_of_share,
)
from bayeswood.metrics.choice import Metric
from bayeswood.metrics.intervals import SIGNIFICANCE, wilson_interval
from bayeswood.metrics.performance import Performance, plain_figures
from bayeswood.metrics.risks import Influences, Risks, RiskSetting, cells_at, risks_of
from bayeswood.metrics.tally import CalibrationBin, calibration_bands, log_losses
from bayeswood.models.decisions import DecisionOptions

_OWN_FIGURES = ("n_attributes", "correct_by_fold", "metric", "beats_baseline", "selection")


class Result(Performance):
    """The figures of a plan's predictions. The public class prints them, and adds the report."""

    _bootstrap: Bootstrap | None = None

    def __init__(
        self,
        method: str,
        plan: Plan,
        outcome: Outcome,
        deciding: DecisionOptions,
        metric: Metric,
        risk: RiskSetting,
        offered: Names,
    ) -> None:
        totals, repeats = outcome.totals, plan.options.repeats
        sums = totals.tally / repeats, totals.decisions / repeats
        super().__init__(plan.training.schema, plan.held.schema.class_column, *sums, deciding, risk)
        self.method, self.metric, self._offered = method, metric, offered
        self.folds, self.weights = plan.folds, plan.weights
        self.probabilities = outcome.probabilities
        self.attributes_by_fold = outcome.attributes_by_fold
        self.n_attributes = sum(map(len, outcome.attributes_by_fold)) / plan.n_folds
        self._plan = replace(plan, n_counted=outcome.totals.n_rows)
        self._outcome, self._roles, self._repeats = outcome, plan.held.roles, repeats

    @cached_property
    def rows(self) -> Indices:
        """The input row, from 0, of each prediction. Rows with no class or weight have none."""
        return self._plan.held.held.numbers[self._plan.tested]

    @cached_property
    def accuracy_interval(self) -> tuple[float, float]:
        """Wilson's 95% interval, widened for groups and survey weights."""
        size = effective_size(self._plan, self._outcome.totals)
        return wilson_interval(self.accuracy, size)

    @property
    def beats_baseline(self) -> bool:
        """Whether, by `metric`, it is clearly better than knowing only how common each class is."""
        return self._beats(self.metric)

    @cached_property
    def calibration_bands(self) -> list[CalibrationBin]:
        """As `calibration`, for up to ten bands of about equal weight. These are what is drawn."""
        labels, weights = self._plan.truth
        scaled = weights * (self._tally.weight / weights.sum())
        return calibration_bands(labels, self.probabilities, scaled)

    @cached_property
    def correct_by_fold(self) -> list[float]:
        """The weight of the rows that each fold got right."""
        return self._outcome.totals.by_fold[1].tolist()

    @cached_property
    def mean_roc_auc_interval(self) -> tuple[float, float] | None:
        """DeLong's 95% interval, widened for groups and survey weights."""
        area = self.mean_roc_auc
        return None if area is None else area_interval(self._plan, self.probabilities, area)

    @property
    def corrected(self) -> dict[str, float | None] | None:
        """With `bootstrap`: the figures of `model` on its own rows, less their `optimism`."""
        return self._bootstrap and self._bootstrap.corrected

    @property
    def optimism(self) -> dict[str, float | None] | None:
        """With `bootstrap`: each figure on the training rows, less the `corrected` one."""
        return self._bootstrap and self._bootstrap.optimism

    @cached_property
    def selection(self) -> dict[str, float]:
        """The share of the resamples' models, or else of the folds', that used each attribute."""
        fits = self._bootstrap.attributes if self._bootstrap else self.attributes_by_fold
        uses = Counter(name for used in fits for name in used)
        return {
            name: uses[name] / len(fits) for name in sorted(self._offered, key=lambda n: -uses[n])
        }

    def to_dict(self) -> dict[str, Any]:
        """The figures, as `--json` prints them."""
        plan = self._plan
        return {
            "method": self.method,
            "protocol": plan.kind,
            "repeats": plan.options.repeats,
            "n_rows": plan.n_tested,
            **_how_held_out(plan),
            **plain_figures(self),
            **{name: getattr(self, name) for name in _OWN_FIGURES},
            **({"optimism": self.optimism, "corrected": self.corrected} if self._bootstrap else {}),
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
            return self._beats_by_accuracy
        if metric == "roc_auc":
            return self._beats_by_ranking
        labels, gap = self._plan.truth[0], self.log_loss - self.baseline_log_loss
        gaps = log_losses(labels, self.probabilities) - self._baseline_losses[labels]
        n_predictions = self._outcome.totals.n_predictions
        return gap < 0 and paired_t(self._plan, gaps, gap, n_predictions) < SIGNIFICANCE

    def _risks_of(self, code: int) -> Risks:
        labels, weights = self._plan.truth
        return risks_of(labels == code, self.probabilities[:, code], weights)

    def _n_cases_behind(self, code: int, influences: Influences) -> float:
        risks, labels = self.probabilities[:, code], self._plan.truth[0]
        return size_behind(self._plan, lambda: influences(risks, labels == code))

    def _n_cases_at(self, code: int, threshold: float, hit: int, miss: int) -> float:
        cells = cells_at(threshold, self.probabilities[:, code], self._plan.truth[0] == code)
        return size_of_share(self._plan, (cells == hit) | (cells == miss), cells == hit)


class ResultFacts(NamedTuple):
    """What a document needs besides the public figures. A summary opens with the `leading` one."""

    plan: Plan
    leading: Metric
    beats: Callable[[Metric], bool]
    is_sampled: bool
    bootstrap: Bootstrap | None


def result_facts(of: Result) -> ResultFacts:
    is_sampled = len(of.rows) < of._outcome.totals.n_predictions
    return ResultFacts(of._plan, of._leading, of._beats, is_sampled, of._bootstrap)


def _how_held_out(plan: Plan) -> dict[str, Any]:
    """Only what applies."""
    facts = {
        "grouped_by": list(plan.grouping.columns),
        "copies_together": plan.grouping.are_copies,
        "on_training_rows": bool(plan.training_share),
        "training_share": plan.training_share,
    }
    return {name: value for name, value in facts.items() if value}
