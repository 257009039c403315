"""What `validate` finds in some rows: all of them, or those of one group."""

from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from bayeswood.base.arrays import Floats, Mask
from bayeswood.base.messages import BayeswoodError
from bayeswood.cards.model.scale import Scale
from bayeswood.cells.values import Level
from bayeswood.metrics.intervals import kish_size, ratio, wilson_interval
from bayeswood.metrics.kolmogorov_smirnov import Separation, separation
from bayeswood.metrics.performance import (
    CLASS_FIGURES,
    DECISION_FIGURES,
    FIGURES,
    Performance,
    plain_figures,
)
from bayeswood.metrics.ranking import Band, Cutoff, CutPoints
from bayeswood.metrics.risks import AtThreshold, Influences, Risks, RiskSetting, cells_at
from bayeswood.metrics.roc import RocArea, ThresholdCurve, roc_area
from bayeswood.metrics.tally import CalibrationBin
from bayeswood.models.decisions import DecisionOptions, cost_matrix
from bayeswood.models.saving.profile import Distribution, Profile, score_column
from bayeswood.schema.columns import Column
from bayeswood.schema.good_class import Favoured
from bayeswood.validation.design_effects import DesignEffects
from bayeswood.validation.mean_points import MeanPoints, card_in, mean_points
from bayeswood.validation.stability import CellCounts, Shift
from bayeswood.validation.totals import Check, CohortSums

SMALL_GROUP, FEW_OF_A_CLASS = 100, 10  # cases
_EVALUATIONS = (
    *(*FIGURES, *CLASS_FIGURES, *DECISION_FIGURES),
    *("confusion", "calibration", "calibration_bands"),
)
_OWN_FIGURES = (
    *("n_rows", "n_labelled", "gini", "gini_interval", "ks", "ks_interval", "bad_rate"),
    *("predicted_bad_rate", "accepted", "error_rate", "good_declined", "bad_accepted"),
    *("score_psi", "psi"),
)


class Setting(NamedTuple):
    """What all the groups share. `scale` turns a probability into points, if the model has any.

    `reference_uses` are the `line_uses` of a card in the reference table.
    """

    method: str
    check: Check
    deciding: DecisionOptions
    scale: Scale | None
    favoured: Favoured | None
    risk: RiskSetting
    reference_uses: Floats | None = None

    @property
    def cutoff(self) -> float | None:
        return getattr(self.deciding, "cutoff", None)


class Labelled(Performance):
    """The figures of an evaluation, for the rows that have a class. A cutoff gives the answers."""

    def __init__(
        self, setting: Setting, totals: CohortSums, steps: CutPoints, effects: DesignEffects
    ) -> None:
        check, tally, decisions = setting.check, totals.tally, totals.decisions[:-1]
        if setting.cutoff is not None:
            n_new = len(decisions) - len(check.model.schema.classes)
            tally = replace(tally, confusion=np.pad(decisions[:, :-1], [(0, 0), (0, n_new)]))
        super().__init__(
            check.model.schema, check.target, tally, decisions, setting.deciding, setting.risk
        )
        self.method, self._roles = setting.method, check.weighing
        self._check, self._totals, self._steps, self._effects = check, totals, steps, effects

    @cached_property
    def accuracy_interval(self) -> tuple[float, float]:
        n_cases = _cases(self._check, self._totals.sizes[:, 0]) / self._effects.accuracy
        return wilson_interval(self.accuracy, n_cases)

    @cached_property
    def mean_roc_auc_interval(self) -> tuple[float, float] | None:
        """With more than two classes it errs wide, as if the areas' errors all went one way."""
        if not (areas := [area for area in self.areas if area is not None]):
            return None
        area, variance, size = np.array(areas).T
        return RocArea(float(area.mean()), np.sqrt(variance).mean() ** 2, size.min()).interval

    @cached_property
    def calibration_bands(self) -> list[CalibrationBin]:
        bands = [(b.rows, b.predicted, b.observed or 0.0) for b in self._steps.bands()]
        if self._check.good == 1:  # an evaluation follows the second class
            bands = [(rows, 1 - predicted, 1 - seen) for rows, predicted, seen in bands[::-1]]
        return list(map(CalibrationBin._make, bands))

    @cached_property
    def areas(self) -> list[RocArea | None]:
        """That of the bad class; with more than two, that of each."""
        good, found = self._check.good, list[RocArea | None]()
        for code, ranking in enumerate(self._totals.rankings[good is None :]):
            own = roc_area(ranking.counts, ranking.squares)
            effect = self._effects.areas.get(code if good is None else 1 - good, 1.0)
            found.append(own and RocArea(own.area, own.variance * effect, own.size / effect))
        return found

    def _curve(self, code: int) -> ThresholdCurve:
        if code >= len(self._trained.classes):
            return ThresholdCurve(np.zeros(1), np.zeros(1))
        return super()._curve(code)

    def _risks_of(self, code: int, squared: bool = False) -> Risks:
        good = self._check.good
        ranking = self._totals.rankings[code + 1 if good is None else 0]
        counts = ranking.squares if squared and ranking.squares is not None else ranking.counts
        if code == good:  # the ranking is that of the other class
            return Risks(1 - ranking.scores[::-1], counts[::-1, ::-1])
        return Risks(ranking.scores, counts)

    def _n_cases_behind(self, code: int, influences: Influences) -> float:
        return _cases(self._check, self._totals.sizes[:, 0]) / self._effect(code, influences)

    def _n_cases_at(self, code: int, threshold: float, hit: int, miss: int) -> float:
        hits, misses = self._risks(code).cells(threshold)[[hit, miss]].tolist()
        size: float = hits + misses

        def influences(risks: Floats, is_event: Mask) -> Floats:
            cells = cells_at(threshold, risks, is_event)
            if not (hits and misses):  # which cannot show how alike an id's rows are
                return ((cells == hit) | (cells == miss)).astype(np.float64)
            return np.asarray(misses * (cells == hit) - hits * (cells == miss))

        if self._check.is_survey:
            size = kish_size(size, self._risks_of(code, True).cells(threshold)[[hit, miss]].sum())
        return size / self._effect(code, influences)

    def _effect(self, code: int, influences: Influences) -> float:
        return 1.0 if self._effects.of_risks is None else self._effects.of_risks(code, influences)


def _cases(check: Check, sizes: Floats) -> float:
    """How many independent cases some rows are worth."""
    _, weight, squares = sizes.tolist()
    return kish_size(weight, squares) if check.is_survey else float(weight)


class Cohort:
    """A figure that has no definition is None, as are those that need a target if there is none."""

    def __init__(self, setting: Setting, totals: CohortSums, effects: DesignEffects) -> None:
        self._setting, self._check, self._totals = setting, setting.check, totals
        self._ranking, self._effects = totals.rankings[0], effects
        are_for_bad = setting.scale is not None and setting.scale.good != setting.check.good
        self._steps = CutPoints(self._ranking, setting.scale, setting.cutoff, are_for_bad)
        self._labelled = (
            Labelled(setting, totals, self._steps, effects) if self.n_labelled else None
        )

    def __getattr__(self, name: str) -> Any:
        if name not in _EVALUATIONS:
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        return self._labelled and getattr(self._labelled, name)

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *_EVALUATIONS})

    def at_threshold(self, threshold: float, *, event: Level | None = None) -> AtThreshold:
        """As in an `Evaluation`."""
        if self._labelled is None:
            raise BayeswoodError("The rows' classes are not known, so no threshold can be judged.")
        return self._labelled.at_threshold(threshold, event=event)

    @property
    def classes(self) -> list[Level]:
        """The model's classes, and then any that only these rows have."""
        return list(self._check.target.levels or ())

    @property
    def good(self) -> Level | None:
        """`points_for`, if it is known to be the good class. The other is then the bad one."""
        favoured = self._setting.favoured
        return self.points_for if favoured and favoured.is_good else None

    @property
    def points_for(self) -> Level | None:
        """The class of two that is accepted. The figures named `bad` are of the other."""
        return None if self._check.good is None else self.classes[self._check.good]

    @property
    def n_rows(self) -> int:
        """The rows whose weight is above zero."""
        return int(self._totals.sizes[0].sum())

    @property
    def n_labelled(self) -> int:
        """Those of them that have a class."""
        return int(self._totals.sizes[0, 0])

    @property
    def small(self) -> bool:
        """Whether there are under 100 cases, or under 10 that are good or that are bad."""
        n_cases, sizes = self._n_cases, self._totals.sizes
        if self._labelled is None:
            return n_cases < SMALL_GROUP
        n_cases, counts = _cases(self._check, sizes[:, 0]), self._ranking.counts.sum(axis=1)
        n_cases /= self._effects.accuracy
        is_lopsided = self._check.good is not None and (
            counts.min() * n_cases / sizes[1, 0] < FEW_OF_A_CLASS
        )
        return bool(n_cases < SMALL_GROUP or is_lopsided)

    @property
    def gini(self) -> float | None:
        """Twice the ROC area, less 1: 0 is chance and 1 is a perfect ranking."""
        return None if self._area is None else 2 * self._area.area - 1

    @property
    def gini_interval(self) -> tuple[float, float] | None:
        """DeLong's 95% interval."""
        if self._area is None:
            return None
        low, high = self._area.interval
        return 2 * low - 1, 2 * high - 1

    @property
    def ks(self) -> float | None:
        """The widest gap between the shares of the good and of the bad rows below a score."""
        return None if self._separation is None else self._separation.gap

    @property
    def ks_interval(self) -> tuple[float, float] | None:
        """Its 95% interval, which allows for the widest gap being too wide on average."""
        return None if self._separation is None else self._separation.interval

    @property
    def bad_rate(self) -> float | None:
        """The share of the rows with a class that are bad."""
        good, bad = self._ranking.counts.sum(axis=1)
        return None if self._check.good is None else ratio(bad, good + bad)

    @property
    def predicted_bad_rate(self) -> float | None:
        """The mean probability of the bad class in those rows; with no target, in all."""
        if self._check.good is None:
            return None
        return float(np.average(self._ranking.scores, weights=self._ranking.weights))

    @property
    def accepted(self) -> float | None:
        """The share of all the rows whose decision is the good class."""
        good, decisions = self._check.good, self._totals.decisions
        return None if good is None else float(decisions[:, good].sum() / decisions.sum())

    @property
    def error_rate(self) -> float | None:
        """The share of the decided rows whose decision is not the true class."""
        right = self.decided_accuracy
        return None if right is None else 1 - right

    @property
    def good_declined(self) -> float | None:
        """The share of the good rows that are decided to be bad."""
        return None if self._check.good is None else self._mistaken(self._check.good)

    @property
    def bad_accepted(self) -> float | None:
        """The share of the bad rows that are decided to be good."""
        return None if self._check.good is None else self._mistaken(1 - self._check.good)

    @cached_property
    def bands(self) -> list[Band]:
        """Up to ten bands of about equal weight, by the probability of the bad class.

        Each has `low`, `high`, `lowest_score`, `highest_score`, `rows`, `predicted` and `observed`.
        With more than two classes, they follow the probability of the answer.
        """
        return self._steps.bands()

    @cached_property
    def cutoffs(self) -> list[Cutoff]:
        """For two classes, a cut-off at about every 5% of the rows; with `costs`, the cheapest too.

        Any `cutoff` is among them. Each has `score`, `probability`, `accepted`,
        `predicted_bad_rate`, `bad_rate`, `bad_declined` and `cost`.
        """
        good, deciding = self._check.good, self._setting.deciding
        if good is None:
            return []
        order = np.ix_([good, 1 - good], [good, 1 - good])
        costs = cost_matrix(self._check.model.schema, deciding)[order]
        return self._steps.cutoffs(None if deciding.costs is None else costs)

    @cached_property
    def psi(self) -> dict[str, float]:
        """The population stability index of each attribute that the model uses."""
        return {shift.known.name: shift.psi for shift in self._shifts}

    @property
    def score_psi(self) -> float | None:
        """That of the score; with more than two classes, of the most probable class."""
        return None if self._score_shift is None else self._score_shift.psi

    @cached_property
    def mean_points(self) -> list[MeanPoints]:
        """For a card of two classes: the mean points of its start, its attributes and its rules.

        Each has `attributes`, `before`, `now` and `change`. They add up to the mean score's.
        """
        card, setting, uses = card_in(self._check.model), self._setting, self._totals.line_uses
        if card is None or setting.scale is None or uses is None:
            return []
        return mean_points(card, setting.scale, setting.reference_uses, uses)

    def to_dict(self) -> dict[str, Any]:
        """The figures, as `--json` prints them."""
        return {
            **{name: getattr(self, name) for name in _OWN_FIGURES},
            "small": self.small,
            **(plain_figures(self._labelled) if self._labelled else {"classes": self.classes}),
            "bands": [band._asdict() for band in self.bands],
            "cutoffs": [cutoff._asdict() for cutoff in self.cutoffs],
            "mean_points": [
                each._asdict() | {"attributes": list(each.attributes)} for each in self.mean_points
            ],
        }

    @property
    def _n_cases(self) -> float:
        return _cases(self._check, self._totals.sizes.sum(axis=1))

    @property
    def _cheapest(self) -> Cutoff | None:
        priced = [cutoff for cutoff in self.cutoffs if cutoff.cost is not None]
        return min(priced, key=lambda cutoff: cutoff.cost or 0.0, default=None)

    @property
    def _area(self) -> RocArea | None:
        return self._labelled.areas[0] if self._labelled and self._check.good is not None else None

    @cached_property
    def _separation(self) -> Separation | None:
        counts, squares = self._ranking.counts, self._ranking.squares
        squares = (counts if squares is None else squares) * self._effects.ks
        return self._area and separation(counts, squares)

    @cached_property
    def _shifts(self) -> list[Shift]:
        profile, schema, effects = self._check.profile, self._check.schema, self._effects.attributes
        return [
            self._shift(
                schema[name], profile.attributes[name], found, profile, effects.get(name, 1.0)
            )
            for name, found in self._totals.attributes.items()
            if profile is not None
        ]

    @cached_property
    def _score_shift(self) -> Shift | None:
        profile, found = self._check.profile, self._totals.score
        if profile is None or profile.score is None or found is None:
            return None
        column = score_column(self._check.model.schema)
        return self._shift(column, profile.score, found, profile, self._effects.score)

    def _shift(
        self,
        column: Column,
        earlier: Distribution,
        found: CellCounts,
        whole: Profile,
        effect: float,
    ) -> Shift:
        """A profile knows no ids, so its rows are taken to be as alike as these are."""
        n_cases = self._n_cases if self._check.weight else float(found.weights.sum())  # if sampled
        return Shift(column, earlier, found, whole.n_cases / effect, n_cases / effect, effect)

    def _mistaken(self, true: int) -> float | None:
        decisions = self._totals.decisions[true]
        return ratio(decisions[1 - true], decisions.sum())


class Group(Cohort):
    """The rows that have one value of the column `by`. `name` is how that value is shown."""

    def __init__(
        self, setting: Setting, totals: CohortSums, effects: DesignEffects, name: str | None
    ) -> None:
        super().__init__(setting, totals, effects)
        self.name = name

    def __repr__(self) -> str:
        return f"<bayeswood group {self.name!r}: {self.n_rows:,} rows>"
