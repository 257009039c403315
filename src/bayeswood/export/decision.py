"""What an export decides beside the probabilities: the class at a cut-off, and its reasons."""

import math
from typing import Any, NamedTuple

from bayeswood.base.language import SPOKEN
from bayeswood.base.messages import BayeswoodError
from bayeswood.base.phrases import Remedy
from bayeswood.explain.card_reasons import CardReasons, card_reasons, is_card_of_two
from bayeswood.explain.reason_codes import ReasonCode, check_has_reasons, read_reason_codes
from bayeswood.explain.reasons import reason_columns
from bayeswood.export.outline import Outline
from bayeswood.models.decisions import warn_of_probability
from bayeswood.models.saving.file import Fitted
from bayeswood.schema.columns import MISSING, Column


class Decision(NamedTuple):
    """A total of at least `least` gets the class `good`. A row has up to `most` reasons.

    Without a cut-off, `least` is where the more probable class changes.
    """

    good: int
    least: int
    has_cutoff: bool
    most: int
    reasons: CardReasons
    codes: list[ReasonCode] | None  # of each attribute

    @property
    def adverse(self) -> str:
        """What follows a total, in any language, to test whether the row's reasons have codes."""
        return f"{'>=' if self.reasons.adverse_reaches else '<'} {self.least}"

    @property
    def columns(self) -> list[str]:
        """Those of the reasons."""
        return reason_columns(self.most, self.codes is not None)


def decision_of(
    fitted: Fitted, cutoff: float | None, most: int, code_table: Any
) -> Decision | None:
    """None if none is asked for. Only a card of two classes has one."""
    model = fitted.predictor
    check_has_reasons(most, code_table)
    if cutoff is None and not most:
        return None
    if not is_card_of_two(model):
        raise BayeswoodError(
            "An export has a cut-off and reasons only for a card of two classes, and this is a "
            "{method} model of {n} classes. Leave out {option}, or use predict or serve.",
            method=fitted.method,
            n=len(model.schema.classes),
            option=Remedy("reasons", most) if cutoff is None else Remedy("cutoff", cutoff),
        )
    scale = model.scale
    assert scale is not None and scale.good is not None
    warn_of_probability(cutoff, scale)
    least = scale.turning_total if cutoff is None else math.ceil(cutoff)
    by_name = read_reason_codes(code_table, fitted)
    codes = None if by_name is None else list(by_name.values())
    return Decision(scale.good, least, cutoff is not None, most, card_reasons(model), codes)


def with_cutoff(outline: Outline, decision: Decision | None) -> Outline:
    """The outline, whose instructions say so if a cut-off overrules the more probable class."""
    if not (decision and decision.has_cutoff and outline.card):
        return outline
    good, other = outline.classes[decision.good], outline.classes[1 - decision.good]
    said = (
        f"This export decides by a cut-off, whichever class is more probable: "
        f"{good} from {decision.least} points, "
        f"and {other} below."
    )
    return outline._replace(
        card=outline.card._replace(instructions=[*outline.card.instructions, said])
    )


def value_labels(column: Column) -> list[str]:
    """How a reason shows each level, if the column has levels, and last a missing value."""
    return list(map(SPOKEN.get().text, [*(column.labels if column.levels else ()), MISSING]))
