"""From rows to a risk score."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Annotated, Literal

import msgspec
import numpy as np

from bayeswood.base.messages import BayeswoodError, warn
from bayeswood.base.options import Names, declared, option
from bayeswood.base.phrases import Message, Remedy, counted, listed
from bayeswood.base.work import progress
from bayeswood.cards.learning.constraints import no_line_for
from bayeswood.cards.learning.lesson import Lesson, counted_lines, has_share
from bayeswood.cards.learning.options import CardOptions, Direction
from bayeswood.cards.learning.risk.items import Items
from bayeswood.cards.learning.risk.scale import with_risks
from bayeswood.cards.learning.risk.search import ScoreSearch
from bayeswood.cards.model.lines import Line
from bayeswood.cards.model.scale import Scale
from bayeswood.cards.model.words import with_counts_marked
from bayeswood.cells.values import Level
from bayeswood.datasets.source import Source
from bayeswood.models.factors.factor_model import FactorModel
from bayeswood.regression.learner import LogisticOptions
from bayeswood.schema.good_class import event_class
from bayeswood.stats.binning import Special
from bayeswood.stats.disclosure import are_counts

LEAST_EVENTS, FEW_EVENTS = 5, 20
MOST_BY_LUCK = 2  # items
# What a search through useless attributes may gain, for each logarithm of their number; and what
# it may gain with several steps on one or two of them.
LUCK, LUCK_OF_FEW = 2.0, 6.0
_CARD = declared(CardOptions)


@dataclass(frozen=True)
class RiskScoreOptions:
    """The options of a risk score."""

    lines: Annotated[int, msgspec.Meta(ge=1, le=30)] = option(8, _CARD["lines"].help)
    max_points: Annotated[int, msgspec.Meta(ge=1, le=100)] = option(5, "Most points of one item.")
    event: Level | None = option(None, declared(LogisticOptions)["event"].help)
    monotone: Literal["auto"] | dict[str, Direction | list[Level]] | None = option(
        None, _CARD["monotone"].help
    )
    min_share: Annotated[float, msgspec.Meta(ge=0, le=1)] | None = option(
        None, _CARD["min_share"].help
    )
    keep: Names = option((), _CARD["keep"].help)
    cuts: dict[str, list[float | str]] | None = option(None, _CARD["cuts"].help)
    special: Special | None = option(None, _CARD["special"].help)

    def as_card(self) -> CardOptions:
        """Those that the two share."""
        return CardOptions(**{name: value for name, value in vars(self).items() if name in _CARD})


def learn_risk_score(source: Source, options: RiskScoreOptions) -> FactorModel:
    """The score that comes nearest to refined naive Bayes, within the constraints."""
    totals = source.class_weights()
    _check_classes(source)
    event = event_class(source.schema, totals, options.event)
    with progress(Message("Making the card"), 2) as advance:
        lesson = Lesson(source, options.as_card())
        advance(1)
        is_taught, least = bool(lesson.schema.attributes), lesson.least
        signs = _signs(lesson, event) if is_taught else {}
        while True:
            lines = [Line((0, 0), np.zeros((2, 2)))]
            if is_taught:
                items = Items(lesson.attributes, lesson.soft_labels, event, signs, least)
                lines += _lines(items, lesson.kept, options, len(source.schema.attributes))
            schema = lesson.schema.select(name for line in lines for name in line.attributes)
            schema = with_counts_marked(schema, source.rows())
            member = tuple(counted_lines(source, schema, lines))
            prior = (totals + 0.5) / (totals.sum() + 1)
            card = FactorModel(schema, (member,), prior, scale=Scale(event, 0, 1, 1))
            if has_share(card, options.min_share or 0):
                soft_labels = lesson.soft_labels if is_taught else None
                return with_risks(card, event, source, soft_labels, lesson.rows.units)
            least *= 1.1  # the pool was a sample, in which some item had more than its share


def _check_classes(source: Source) -> None:
    schema = source.schema
    if len(schema.classes) > 2:
        raise BayeswoodError(
            "A risk score is for two classes, and {target!r} has {n:,}. Join them into the event "
            "and the rest, or use {method}.",
            target=schema.target,
            n=len(schema.classes),
            method=Remedy("method", "card"),
        )
    is_counted = are_counts(source.rows(), source.roles.survey_weight is not None)
    sizes = source.class_weights() if is_counted else source.class_rows()
    n_events, label = round(sizes.min()), schema.class_column.labels[int(sizes.argmin())]
    if len(sizes) < 2:
        raise BayeswoodError(
            "A risk score is for two classes, and every row has {label!r}. Give it rows with the "
            "event and rows without.",
            label=label,
        )
    said = {"rows": counted(n_events, "row", "rows"), "label": label, "target": schema.target}
    if n_events < LEAST_EVENTS:
        raise BayeswoodError(
            "There are too few events to learn a risk score from: {target!r} is {label!r} in "
            "{rows}, and each class needs at least {least}. Gather more rows.",
            least=LEAST_EVENTS,
            **said,
        )
    if n_events < FEW_EVENTS:
        warn(
            "There are few events to learn a risk score from: {target!r} is {label!r} in {rows}. "
            "Other rows would give other items; evaluate with {bootstrap} shows how much.",
            bootstrap=Remedy("bootstrap", 200),
            **said,
        )


def _signs(lesson: Lesson, event: int) -> dict[int, int]:
    """The way of the risk along some attributes: as `monotone` says, or else as is plain to see."""
    toward = 1 if event else -1
    signs, against = lesson.signs(toward)
    if against:
        warn(
            "The data go against monotone for {names}, so the score loses what they say there. "
            '"up" gives higher values more risk. Check the direction.',
            names=listed(against),
        )
    steady = dict(enumerate(lesson.trends.steady))
    return {place: toward * sign for place, sign in (steady | signs).items()}


def _lines(
    items: Items, kept: Collection[int], options: RiskScoreOptions, n_offered: int
) -> list[Line]:
    """In the order of the table, and an attribute's steps from the widest."""
    attributes, event = items.attributes, items.event
    for place in kept:
        if place not in items.places:
            raise no_line_for(attributes[place], items.least)
    if not items.conditions:
        return []
    search = ScoreSearch(items, kept)
    chosen, most = search.best(options.lines), max(MOST_BY_LUCK, len(kept))
    luck = LUCK if len({*items.places[list(chosen)]}) > MOST_BY_LUCK else LUCK_OF_FEW
    if len(chosen) > most and search.gain(chosen) < luck * np.log(n_offered + 1):
        chosen = search.best(most)
    points = search.points(chosen, options.max_points) if chosen else []
    conditions = (items.conditions[item] for item in chosen)
    found = sorted(
        zip(conditions, points, strict=True),
        key=lambda each: (
            each[0].place,
            0 not in each[0].bins,
            -len(each[0].bins),
            min(each[0].bins),
        ),
    )
    return [
        Line((n * (1 - event), n * event), np.zeros((2, 2)), (attributes[place].clause(bins),))
        for (place, bins), n in found
        if n
    ]
