"""From rows to a card: the teacher, the search, the rounding and the page."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from bayeswood.base.arrays import Floats, Indices
from bayeswood.base.messages import warn
from bayeswood.base.phrases import Message, listed
from bayeswood.base.work import Advance, progress
from bayeswood.cards.explaining.printed import fits_page
from bayeswood.cards.learning.averages import average_lines, averaged, without_idle_averages
from bayeswood.cards.learning.calibration import calibrated
from bayeswood.cards.learning.candidates import Feature
from bayeswood.cards.learning.constraints import CardConstraints
from bayeswood.cards.learning.distillation import SoftLabels
from bayeswood.cards.learning.gains import Candidates
from bayeswood.cards.learning.layout import laid_out
from bayeswood.cards.learning.lesson import Lesson, counted_lines, has_share
from bayeswood.cards.learning.options import CardOptions
from bayeswood.cards.learning.regression import CONSTANT, LogisticFit
from bayeswood.cards.learning.search import CardSearch
from bayeswood.cards.learning.whole_points import Rounded, rounded
from bayeswood.cards.model.lines import Line
from bayeswood.cards.model.scale import Scale
from bayeswood.cards.model.text import CardText
from bayeswood.datasets.source import Source
from bayeswood.models.factors.factor_model import FactorModel
from bayeswood.schema.columns import Schema
from bayeswood.schema.good_class import favoured_class

PAGE = (30, 10)  # a card of so many lines and classes fits a page


def learn_card(source: Source, options: CardOptions) -> FactorModel:
    """The card that comes nearest to refined naive Bayes, within the constraints."""
    totals = source.class_weights()
    good = favoured_class(source.schema, totals, options.good).code if len(totals) == 2 else None
    scale = Scale(
        good,
        float(options.points),
        float(options.odds),
        float(options.points_to_double),
    )
    with progress(Message("Making the card"), 2) as advance:
        lesson = Lesson(source, options)
        advance(1)
        fitter = _CardFitter(source, lesson.schema, scale, totals, lesson.rows.units)
        if not lesson.schema.attributes or len(fitter.present) < 2:
            return fitter.constant()
        signs, against = lesson.signs(1 if good else -1)
        if against:
            warn(
                "The data go against monotone for {names}, so the card loses what they say there. "
                'monotone is the way of the score, not of the risk: "up" gives higher values more '
                "points. Check the direction.",
                names=listed(against),
            )
        least = lesson.least
        while True:
            constraints = CardConstraints(
                lesson.attributes, lesson.pool, least, signs, lesson.kept, lesson.trends
            )
            card = fitter.card(lesson.soft_labels, constraints, options, advance)
            if has_share(card, options.min_share or 0):
                _warn_of_idle(card, options.keep)
                return card
            least *= 1.1  # the pool was a sample, in which some line had more than its share


def _warn_of_idle(card: FactorModel, kept: Sequence[str]) -> None:
    scoring = {name for line in card.lines if any(line.points) for name in line.attributes}
    if idle := [name for name in kept if name not in scoring]:
        warn(
            "keep: the card gains nothing from {names}, and gives no points there.",
            names=listed(idle),
        )


class _CardFitter:
    """Makes cards over `schema`. Only the `present` classes take part in the search."""

    def __init__(
        self, source: Source, schema: Schema, scale: Scale, totals: Floats, units: Floats
    ) -> None:
        self._source, self._schema, self._scale, self._totals = source, schema, scale, totals
        self.present: Indices = np.flatnonzero(totals)
        # The lesson counts each class in its own unit. The start gives them their weights back.
        logs = np.log(units / units.max())[self.present]
        self._base_rates = np.diff(logs) if len(logs) == 2 else logs - logs.mean()

    def constant(self) -> FactorModel:
        """The card that has only its start."""
        logs = np.log(np.maximum(self._totals, min(0.5, self._totals.sum() / 1000)))
        points = ((logs - self._scale.origin(len(logs))) / self._scale.unit).round()
        base = points.max() if self._scale.good is None else points[1 - self._scale.good]
        return self._counted(laid_out([], {CONSTANT: Rounded(points - base)}))

    def card(
        self,
        soft_labels: SoftLabels,
        constraints: CardConstraints,
        options: CardOptions,
        advance: Advance,
    ) -> FactorModel:
        """The best card within `lines`, or a shorter one if long names would overrun the page."""
        start = LogisticFit.constant(soft_labels)
        candidates = Candidates(soft_labels, constraints, options)
        search = CardSearch(start, candidates, constraints)
        search.run(options.lines, advance)
        fits = [fit for size, fit in search.best.items() if size <= options.lines]
        # A card that gains no more than three attributes might by luck gets at most two.
        luck = (len(self.present) - 1) * np.log(len(self._source.schema.attributes))
        if start.loss - min(fit.loss for fit in fits) < 3 * luck:
            fits = [
                f
                for f in fits
                if f is fits[0] or len({*chain(*(x.places for x in f.features))}) < 3
            ]
        is_bound = options.lines <= PAGE[0] and len(self._totals) <= PAGE[1]
        for fit in sorted(fits, key=lambda fit: fit.loss):
            points = self._points(fit, candidates, constraints)
            card = self._counted(laid_out(constraints.attributes, points, constraints.kept))
            if not is_bound or fits_page(CardText(card.schema, card.lines, self._scale)):
                break
        return card

    def _points(
        self, fit: LogisticFit, candidates: Candidates, constraints: CardConstraints
    ) -> dict[Feature, Rounded]:
        """Whole points for every class. One with no rows is taken to have half a row."""
        scale, n_classes = self._scale, len(self._totals)
        origin = np.diff(scale.origin(n_classes))[0] - self._base_rates
        result = {}
        for feature, (logits, slope) in rounded(
            fit, candidates, constraints, scale.unit, origin
        ).items():
            points = np.zeros(n_classes)
            points[self.present[-len(logits) :]] = logits
            if scale.good is not None:
                points -= points[1 - scale.good]
            elif len(self.present) < n_classes:  # it follows the commonest class, far behind
                behind = np.log(2 * self._totals.max() + 1) / scale.unit * (feature == CONSTANT)
                points[self._totals == 0] = points[self._totals.argmax()] - round(behind)
            result[feature] = Rounded(points, slope)
        return result

    def _counted(self, lines: Sequence[Line]) -> FactorModel:
        schema = self._schema.select(name for line in lines for name in line.attributes)
        lines = counted_lines(self._source, schema, [*lines, *average_lines(schema, lines)])
        lines = calibrated(self._source, schema, averaged(lines), self._scale)
        member = tuple(without_idle_averages(averaged(lines)))
        prior = (self._totals + 0.5) / (self._totals + 0.5).sum()
        return FactorModel(schema, (member,), prior, scale=self._scale)
