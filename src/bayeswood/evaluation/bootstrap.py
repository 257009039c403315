"""How much a model's figures on its own rows flatter it (Harrell, Lee and Mark, 1996).

The whole fit is repeated on each resample. The optimism is the mean of what that fit scores on its
resample, less what it scores on the original rows.
"""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import msgspec
import numpy as np

from bayeswood.base.arrays import Floats, Indices, Ints
from bayeswood.base.messages import BayeswoodError, quiet, warn
from bayeswood.base.options import option
from bayeswood.base.phrases import Message
from bayeswood.base.work import parallel_map, progress
from bayeswood.datasets.rare_levels import with_rare_pooled
from bayeswood.datasets.source import Source
from bayeswood.evaluation.cross_validation import Entrant
from bayeswood.metrics.risks import risks_of
from bayeswood.metrics.roc import threshold_curve
from bayeswood.metrics.tally import tally
from bayeswood.stats.resampling import resampler

Figures = dict[str, float | None]

_BY_CHANCE = {"roc_auc": 0.5, "kappa": 0.0, "mcc": 0.0, "calibration_slope": 0.0}


@dataclass(frozen=True)
class OptimismOptions:
    """The bootstrap of a whole fit."""

    bootstrap: Annotated[int, msgspec.Meta(ge=0, le=100_000)] = option(
        0, "Resamples, such as 200, on which to repeat the whole fit and measure its optimism."
    )


class Bootstrap(NamedTuple):
    """`attributes` has those of each resample's model."""

    apparent: Figures
    corrected: Figures
    attributes: list[list[str]]

    @property
    def optimism(self) -> Figures:
        return {name: _less(self.apparent[name], each) for name, each in self.corrected.items()}


def check_bootstrap(source: Source) -> None:
    if source.is_sampled:
        raise BayeswoodError(
            "The bootstrap needs all the rows in memory. Allow more, as in {allowance}, or leave "
            "it out: with so many rows, the folds tell as much.",
            allowance=source.allowance(),
        )


def bootstrapped(
    label: str,
    entrant: Entrant,
    source: Source,
    keys: Indices | None,
    event: int | None,
    n_resamples: int,
) -> Bootstrap:
    """Rows that share one of `keys` are drawn together. Every method gets the same resamples."""
    table, is_survey = source.rows(), source.roles.survey_weight is not None
    resampled = resampler(table.weights, np.arange(len(table)), is_survey, keys)

    def fitted(rows: Source) -> tuple[Floats, list[str]]:
        model = entrant.learner.learn(with_rare_pooled(rows), entrant.options)
        return model.probabilities(table), list(model.schema.places)

    def repeat(number: int) -> tuple[Figures, list[str]] | BayeswoodError:
        weights = resampled(np.random.RandomState([source.seed, number]))
        try:
            probabilities, used = fitted(source.reweighted(lambda _: weights))
        except BayeswoodError as error:  # such as too few events
            return error
        finally:
            advance(1)
        own = _figures(table.labels, probabilities, weights, event)
        tested = _figures(table.labels, probabilities, table.weights, event)
        return {name: _less(own[name], tested[name]) for name in own}, used

    with progress(Message("Resampling"), n_resamples) as advance, quiet():
        apparent = _figures(table.labels, fitted(source)[0], table.weights, event)
        cells = len(table) * len(table.schema.columns) * n_resamples
        found = parallel_map(repeat, range(n_resamples), cells)
    fits = [each for each in found if not isinstance(each, BayeswoodError)]
    if errors := [each for each in found if isinstance(each, BayeswoodError)]:
        if not fits:
            raise errors[0]
        warn(
            "{method} could not be fitted on {n} of the {total} resamples, which are left out. "
            "{error}",
            method=label,
            n=len(errors),
            total=n_resamples,
            error=errors[0].message,
        )
    corrected = {name: _corrected(name, apparent, [gaps for gaps, _ in fits]) for name in apparent}
    return Bootstrap(apparent, corrected, [used for _, used in fits])


def _figures(labels: Ints, probabilities: Floats, weights: Floats, event: int | None) -> Figures:
    sums, n_classes = tally(labels, probabilities, weights), probabilities.shape[1]
    codes = [event] if n_classes == 2 and event is not None else range(n_classes)
    risks = {code: risks_of(labels == code, probabilities[:, code], weights) for code in codes}
    found = (threshold_curve(each.counts).roc_area for each in risks.values())
    areas = [area for area in found if area is not None]
    figures: Figures = {"roc_auc": sum(areas) / len(areas) if areas else None}
    if event is not None:
        for name in ("calibration_slope", "calibration_intercept"):
            coefficient = getattr(risks[event], name)
            figures[name] = coefficient and coefficient.value
    return figures | {
        n: getattr(sums, n) for n in ("brier", "log_loss", "accuracy", "kappa", "mcc")
    }


def _corrected(name: str, apparent: Figures, gaps: list[Figures]) -> float | None:
    """A correction stops at chance, as in Efron and Tibshirani's .632+ rule (1997).

    A resample's repeated rows pass for patterns, so its fit may claim far more than the model that
    found little or nothing in the original rows, which would then seem worse than guessing.
    """
    known = [gap for each in gaps if (gap := each[name]) is not None]
    if (figure := apparent[name]) is None or not known:
        return None
    return max(figure - float(np.mean(known)), min(figure, _BY_CHANCE.get(name, -np.inf)))


def _less(one: float | None, other: float | None) -> float | None:
    return None if one is None or other is None else one - other
