"""A logistic regression as a paper prints it."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.base.numerals import interval, number, numeral, p_value
from bayeswood.base.phrases import Message
from bayeswood.documents.blocks import Block, Field, Paragraph, as_it_is, table_of
from bayeswood.metrics.intervals import Z_95, two_sided
from bayeswood.models.factors.factor import Factor
from bayeswood.models.factors.factor_model import FactorModel
from bayeswood.models.factors.linear import Linear, Regression
from bayeswood.schema.columns import MISSING
from bayeswood.schema.kinds import DATE, TIME_OF_DAY

_READABLE = 0.005, 5.0  # log odds ratios that print well


class Coefficient(NamedTuple):
    """Each class's score, and its standard error if there is one. A reference level has neither."""

    attribute: str | None
    value: str
    scores: Floats | None
    errors: Floats | None = None


def odds_ratios(model: FactorModel, regression: Regression) -> list[dict[str, Any]]:
    """A record for each class but the reference and each coefficient, the intercept last."""
    coefficients, classes = list(_coefficients(model, regression)), model.schema.classes
    records = []
    for code in (code for code in range(len(classes)) if code != regression.reference):
        for attribute, value, scores, errors in coefficients:
            log = 0.0 if scores is None else float(scores[code] - scores[regression.reference])
            error = None if errors is None else float(errors[code]) or None
            ends = error and [_exp(log - Z_95 * error), _exp(log + Z_95 * error)]
            records.append(
                {
                    "class": classes[code],
                    "attribute": attribute,
                    "value": value,
                    "coefficient": log,
                    "standard_error": error,
                    "odds_ratio": _exp(log),
                    "interval": ends,
                    "p_value": error and two_sided(log, error**2),
                }
            )
    return records


def regression_blocks(model: FactorModel, regression: Regression) -> list[Block]:
    """A table for each class but the reference."""
    schema, records = model.schema, odds_ratios(model, regression)
    target, labels = schema.class_column, schema.class_column.labels
    fields = [
        Field("attribute", Message("attribute"), as_it_is),
        Field("value", Message("value"), as_it_is),
        Field("coefficient", Message("coefficient"), lambda log: number(log, 4)),
        Field("odds_ratio", Message("odds ratio"), _ratio),
    ]
    if regression.errors:
        fields += [
            Field("interval", Message("95% interval"), lambda x: interval(x, _ratio) if x else ""),
            Field("p_value", "p", lambda p: "" if p is None else p_value(p)),
        ]
    blocks: list[Block] = []
    for level, label in zip(schema.classes, labels, strict=True):
        lines = [
            record | {"attribute": schema[name].shown if (name := record["attribute"]) else ""}
            for record in records
            if record["class"] == level
        ]
        title = Message(
            "Odds of {target} = {label}, against {reference}",
            target=target.shown,
            label=label,
            reference=labels[regression.reference],
        )
        if lines:
            blocks.append(table_of(fields, lines, title, labels=2))
    notes = [Message("The intercept is for the reference levels, with every number at 0.")]
    if any(isinstance(term, Linear) and term.missing_share for term in model.members[0]):
        notes.append(Message("A missing number is compared with its column's mean."))
    if regression.ridge:
        notes.append(
            Message(
                "A ridge penalty of {ridge:g} shrinks these odds ratios towards 1, so they have "
                "no intervals.",
                ridge=regression.ridge,
            )
        )
    return [*blocks, Paragraph(notes)]


def _coefficients(model: FactorModel, regression: Regression) -> Iterator[Coefficient]:
    intercept, base_errors = np.zeros(len(model.prior)), None
    for place, term in enumerate(model.members[0]):
        errors = regression.errors[place] if place < len(regression.errors) else None
        if isinstance(term, Linear):
            intercept -= term.slopes * term.mean
            yield from _of_line(model, term, errors)
        elif isinstance(term, Factor) and not term.attributes:
            intercept += term.log_table
            base_errors = None if errors is None else errors[0]
        elif isinstance(term, Factor) and len(term.attributes) == 1:
            name, counts = term.scope[0], model.counts_by_scope.get(term.scope)
            labels = (*model.schema[name].labels, MISSING)
            weights = counts.weights.sum(axis=1) if counts else np.ones(len(labels))
            first, *others = np.flatnonzero(weights).tolist() or [0]
            intercept += term.log_table[first]
            yield Coefficient(name, Message("{level} (reference)", level=labels[first]), None)
            for code in others:
                scores = term.log_table[code] - term.log_table[first]
                own = None if errors is None else errors[code]
                yield Coefficient(name, labels[code], scores, own)
    yield Coefficient(None, Message("intercept"), intercept, base_errors)


def _of_line(model: FactorModel, term: Linear, errors: Floats | None) -> Iterator[Coefficient]:
    """A slope is for one unit, unless that would print as 1.00, or as a huge number."""
    name, kind = term.scope[0], model.schema[term.scope[0]].kind
    if term.deviation:
        step, size = 1.0, float(np.ptp(term.slopes))
        if (size < _READABLE[0] and term.deviation > 1) or size > _READABLE[1] > 5 * term.deviation:
            step = 10.0 ** round(math.log10(term.deviation))
        words = Message("each {step:,.12g} more", step=step)
        if kind is DATE:
            step, words = 365.25, Message("each year later")
        elif kind is TIME_OF_DAY:
            step, words = 1 / 24, Message("each hour later")
        own = None if errors is None else errors[0] * step
        yield Coefficient(name, words, term.slopes * step, own)
    if term.missing_share:
        yield Coefficient(name, MISSING, term.if_missing, None if errors is None else errors[1])


def _exp(log: float) -> float:
    return math.exp(min(log, 700))


def _ratio(value: float) -> str:
    return number(value, 3) if 0.001 <= value < 1e5 else numeral(f"{value:.2e}", value)
