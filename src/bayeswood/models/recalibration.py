"""Moving a sum of terms to other base rates, or to another scale, and the record of it."""

import math
from typing import Annotated, Any

import msgspec
import numpy as np
from msgspec.structs import replace

from bayeswood.base.arrays import Floats
from bayeswood.base.numerals import numeral
from bayeswood.base.options import AtLeastOne, AtLeastZero, Positive
from bayeswood.base.phrases import Message, counted, first_few, joined
from bayeswood.cards.model.scale import Scale
from bayeswood.models.factors.density import Density
from bayeswood.models.factors.factor import Factor
from bayeswood.models.factors.factor_model import AnyTerm, FactorModel
from bayeswood.models.factors.linear import Linear
from bayeswood.models.factors.rule_table import RuleTable
from bayeswood.models.factors.word_table import WordTable
from bayeswood.schema.columns import Saved, Schema

Share = Annotated[float, msgspec.Meta(ge=0, le=1)]

# Log odds that rounding a card's start may lose: at most half a percentage point of risk. Half a
# point on the usual scale is just under it.
_MOST_LOST = 0.02
_MOST_NAMED = 4


class Recalibration(Saved, frozen=True):
    """Each class's share `before` and `after`. Of two classes, `event` is the one to speak of.

    If it was fitted to `n_rows` later rows, every log odds may have been multiplied by a `slope`.
    """

    before: tuple[Share, ...]
    after: tuple[Share, ...]
    event: AtLeastZero | None = None
    n_rows: AtLeastOne | None = None
    slope: Positive | None = None

    def check(self, schema: Schema) -> None:
        sizes = {len(self.before), len(self.after)}
        if sizes != {len(schema.classes)} or (self.event or 0) >= len(schema.classes):
            raise ValueError("a recalibration does not match the classes")

    def to_dict(self, schema: Schema) -> dict[str, Any]:
        classes = [str(label) for label in schema.classes]
        return {
            "before": dict(zip(classes, self.before, strict=True)),
            "after": dict(zip(classes, self.after, strict=True)),
            "n_rows": self.n_rows,
            "slope": self.slope,
        }

    def rates(self, schema: Schema) -> str:
        """The shares that it moved to, as in "status = bad: 4%"."""
        labels = schema.class_column.labels
        shown = range(len(labels)) if self.event is None else [self.event]
        each = (joined([labels[code], ": ", _share_text(self.after[code])]) for code in shown)
        return joined([schema.class_column.name, " = ", first_few(each, _MOST_NAMED)])

    def notice(self, schema: Schema) -> Message:
        rates = self.rates(schema)
        if self.n_rows is None:
            return Message(
                "This model was recalibrated to a population's rate ({rates}).", rates=rates
            )
        rows = counted(self.n_rows, "row", "rows")
        if self.slope is None:
            return Message(
                "This model was recalibrated on {rows} ({rates}).", rows=rows, rates=rates
            )
        return Message(
            "This model was recalibrated on {rows} ({rates}), and its log odds multiplied by "
            "{slope:.3g}.",
            rows=rows,
            rates=rates,
            slope=self.slope,
        )


def _share_text(share: float) -> str:
    return numeral(f"{100 * share:.4g}%", share)


def can_stretch(model: FactorModel) -> bool:
    """A density's form is fixed, so it cannot be raised to a power."""
    return not any(isinstance(t, Density) for t in model.members[0])


def stretched(model: FactorModel, slope: float) -> tuple[FactorModel, float]:
    """The sum with its log odds multiplied by `slope`, give or take a constant; and that slope.

    A card keeps its points, and gets another number of them to double the odds.
    """
    if scale := model.scale:
        double = _short(scale.points_to_double / slope)
        card = replace(model, scale=replace(scale, points_to_double=double))
        return card, scale.points_to_double / double
    terms = tuple(_stretched_term(term, slope) for term in model.members[0])
    if regression := model.regression:  # so that each term is as many errors from 0 as it was
        regression = replace(regression, errors=tuple(each * slope for each in regression.errors))
    return replace(model, members=(terms,), smoothing=None, regression=regression), slope


def _stretched_term(term: AnyTerm, slope: float) -> AnyTerm:
    if isinstance(term, Linear):
        return replace(term, slopes=term.slopes * slope, if_missing=term.if_missing * slope)
    if isinstance(term, WordTable):
        if_missing = None if term.if_missing is None else term.if_missing * slope
        return replace(term, log_table=term.log_table * slope, counts=None, if_missing=if_missing)
    assert isinstance(term, Factor | RuleTable)
    term = replace(term, log_table=term.log_table * slope)
    return replace(term, given=None) if isinstance(term, Factor) else term


def shifted(model: FactorModel, shifts: Floats, shares: Floats) -> FactorModel:
    """The sum with `shifts` added to the classes' log scores, for a population with `shares`."""
    if model.scale:
        return replace(_moved_card(model, model.scale, shifts), prior=shares)
    terms, smoothing = list(model.members[0]), model.smoothing
    place = next((at for at, term in enumerate(terms) if not term.attributes), None)
    if place is None:  # the class has parents
        terms.insert(0, Factor((model.schema.class_column.name,), shifts))
        return replace(model, members=(tuple(terms),), prior=shares)
    base = terms[place]
    assert isinstance(base, Factor)
    logs = base.log_table + shifts
    if base.given is not None:
        logs -= np.logaddexp.reduce(logs)
        smoothing = smoothing and replace(smoothing, prior=tuple(np.exp(logs).tolist()))
    terms[place] = replace(base, log_table=logs)
    return replace(model, members=(tuple(terms),), prior=shares, smoothing=smoothing)


def _moved_card(card: FactorModel, scale: Scale, shifts: Floats) -> FactorModel:
    """The start takes whole points. Where those are too coarse, the scale's odds take the rest."""
    start, *lines = card.lines
    if scale.is_risk:  # its totals start at 0
        rise = float(shifts[scale.followed] - shifts[1 - scale.followed])
        return replace(card, scale=replace(scale, odds=float(f"{scale.odds * math.exp(rise):.6g}")))
    if scale.good is None:
        points = ((shifts - shifts[start.counts[1].argmax()]) / scale.unit).round()
    else:
        shifts = shifts - shifts[1 - scale.good]
        points = (shifts / scale.unit).round()
        if abs(lost := float((shifts - points * scale.unit).sum())) > _MOST_LOST:
            scale = replace(scale, odds=_short(scale.odds * math.exp(lost)))
    start = replace(start, points=tuple(int(each) for each in start.points + points))
    return replace(card, members=((start, *lines),), scale=scale)


def _short(number: float) -> float:
    """To the digits that a page can print, so that the page is still the model."""
    return float(f"{number:.3g}")
