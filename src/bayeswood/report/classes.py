"""How a page treats the classes: their colours, the one that it follows, and points."""

import math

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.base.language import Language
from bayeswood.base.phrases import Message
from bayeswood.cards.model.scale import ScaleOptions
from bayeswood.explain.evidence import bounded
from bayeswood.schema.roles import Roles

POINTS_TO_DOUBLE = ScaleOptions().points_to_double
POINTS_PER_NAT = POINTS_TO_DOUBLE / math.log(2)

# Dark and light take turns, so that neighbours differ in grey too.
_COLOURS = (
    *("#1f5596", "#e5841f", "#23876d", "#cf94d3", "#6d4526"),
    *("#6cc0e2", "#b5304a", "#cdb433", "#45407f", "#93b64a"),
)
_GREY, NEUTRAL = "#9aa3ad", "#53687e"


def colour(place: int) -> str:
    """The colours run out before the eye does: later places are grey."""
    return _COLOURS[place] if place < len(_COLOURS) else _GREY


class Classes:
    """`ranked` has the codes of the classes that occur, commonest first.

    With two classes a page speaks of the rarer, `followed`, as that is usually the event.
    """

    def __init__(self, labels: tuple[str, ...], weights: Floats) -> None:
        self.labels = labels
        self.shares = weights / weights.sum()
        order = np.argsort(-self.shares.round(9), kind="stable")
        self.ranked: list[int] = [code for code in order.tolist() if weights[code]]
        self.colours = [colour(place) for place in order.argsort()]
        self.followed: int | None = int(order[1]) if len(labels) == 2 else None

    def legend(self, words: Language) -> list[tuple[str, str]]:
        """(colour, what it stands for) for every colour of `parts`."""
        named = [(self.colours[k], self.labels[k]) for k in self.ranked[: len(_COLOURS) + 1]]
        if (n_rest := len(self.ranked) - len(_COLOURS)) > 1:
            named[-1] = _GREY, words.say("the other {n} classes", n=words.amount(n_rest))
        return named

    def parts(self, weights: Floats) -> list[tuple[str, float]]:
        """(colour, share) for each visible part of a stacked bar."""
        total = weights.sum()
        shown = [k for k in self.ranked[: len(_COLOURS)] if weights[k] > total * 0.002]
        parts = [(self.colours[k], float(weights[k] / total)) for k in shown]
        rest = weights[self.ranked[len(_COLOURS) :]].sum()
        return [*parts, (_GREY, float(rest / total))] if rest else parts


def points(log_scores: Floats, winner: int, loser: int) -> Floats:
    """How far scores, with the class as their last axis, favour one class over another."""
    return POINTS_PER_NAT * (bounded(log_scores[..., winner]) - bounded(log_scores[..., loser]))


def weight_notes(roles: Roles) -> list[str]:
    """What a number of cases is, if it is not a count of rows."""
    if (column := roles.weight_column) is None:
        return []
    if roles.survey_weight is None:
        return [Message("Cases are weighted by {column}.", column=column)]
    return [Message("Cases are weighted by {column}, scaled to a mean weight of 1.", column=column)]
