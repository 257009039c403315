"""From rows to a logistic regression."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

import msgspec
import numpy as np

from bayeswood.base.arrays import Floats, Indices
from bayeswood.base.messages import BayeswoodError
from bayeswood.base.options import option
from bayeswood.base.phrases import Remedy
from bayeswood.bayes.refined.rounds import learnable_rows
from bayeswood.bayes.words import telling_texts, without_texts
from bayeswood.cells.values import Level
from bayeswood.datasets.source import Source
from bayeswood.kernels.newton import inverse_factor
from bayeswood.models.factors.factor import Factor
from bayeswood.models.factors.factor_model import FactorModel
from bayeswood.models.factors.linear import Linear, Regression
from bayeswood.regression.design import Columns, LevelColumns, NumberColumns, TextColumns
from bayeswood.regression.likelihood import maximum_likelihood
from bayeswood.schema.columns import Schema
from bayeswood.schema.good_class import event_class
from bayeswood.schema.table import Table
from bayeswood.stats.ridge import Vector, indicators, ridge_path

# Falling by a factor of about two.
PENALTIES = [float(f"{n}e{power}") for power in range(4, -3, -1) for n in (5, 2, 1)]
MOST_LEVELS = 100  # of one attribute, with a ridge; the rarer ones share an effect
MOST_EXACT = 2000  # weights, without one
_NEAR, _EXACT = 1e-6, 1e-14  # in log loss per row


@dataclass(frozen=True)
class LogisticOptions:
    """The options of a logistic regression."""

    ridge: Literal["auto"] | Annotated[float, msgspec.Meta(ge=0, le=1e12)] = option(
        "auto", 'The penalty on standardised weights; "auto" chooses it, and 0 gives intervals.'
    )
    event: Level | None = option(
        None, "The class whose risk is given; by default the yes, else the bad, else the rarer one."
    )


def learn_logistic(source: Source, options: LogisticOptions) -> FactorModel:
    """With a given `ridge`, every row and column counts as it stands, as in any textbook."""
    table, totals = source.rows(), source.class_weights()
    reference = _reference(source.schema, totals, options.event)
    if options.ridge == "auto":  # copies of a row are no more evidence than the row
        table = learnable_rows(source).table
    sampled = np.bincount(table.labels, table.weights, len(totals))
    present, is_exact = np.flatnonzero(sampled), options.ridge == 0
    if is_exact and table.schema.texts:
        raise BayeswoodError(
            "The words of the text column {name!r} need a penalty. Use {auto}, or {ignore}.",
            name=table.schema.texts[0].name,
            auto=Remedy("ridge", "auto", of_method=True),
            ignore=Remedy("ignore", table.schema.texts[0].name),
        )
    texts = [TextColumns(each) for each in telling_texts(source, table, present)]
    parts = _parts(without_texts(table), is_exact) if len(present) > 1 else []
    names = [name for part in parts for name in part.names]
    targets = indicators(table.labels, present)
    if is_exact and len(names) * (len(present) - 1) > MOST_EXACT:
        raise BayeswoodError(
            "Without a penalty there would be {n:,} odds ratios, and the limit is {most:,}. "
            "Leave out the columns of many levels, or use {auto}.",
            n=len(names) * (len(present) - 1),
            most=MOST_EXACT,
            auto=Remedy("ridge", "auto", of_method=True),
        )
    vectors = [vector for part in parts for vector in part.vectors()]
    vectors += [vector for text in texts for vector in text.vectors]
    offsets = sum((text.words.held_out for text in texts), 0.0)
    weights, errors, ridge = np.zeros((1 + len(vectors), len(totals))), list[Floats](), 0.0
    logits, found = present[-len(targets) :], weights.T
    if len(present) > 1:
        if is_exact:
            is_survey = source.roles.survey_weight is not None
            found, spread = maximum_likelihood(vectors, names, targets, table.weights, is_survey)
            errors = _errors(parts, spread, logits, reference, len(totals))
        else:
            found, ridge = _penalised(vectors, targets, table.weights, options.ridge, offsets)
        weights[:, logits] = found.T
        weights[:, present] -= weights[:, present].mean(axis=1, keepdims=True)
    # The classes get back the weights that copies, or the luck of a sample, took from them.
    base = weights[0]
    base[present] += np.log(totals[present] / totals.sum() * sampled.sum() / sampled[present])
    base[sampled == 0] = base[present].max() + np.log(0.5 / max(totals.sum(), 1))
    target, terms = source.schema.class_column.name, list[Factor | Linear]()
    for part, own in zip(parts, _spans(parts), strict=True):
        term, shift = part.term(weights[own], target)
        terms.append(term)
        base = base + shift
    schema = source.schema.select(part.column.name for part in parts)
    counts = source.counts(schema, [term.scope for term in terms if isinstance(term, Factor)])
    model = FactorModel(
        schema,
        ((Factor((target,), base - base.mean()), *terms),),
        (totals + 0.5) / (totals + 0.5).sum(),
        tuple(counts),
        regression=Regression(ridge, reference, tuple(errors)),
    )
    rest = found.T[1 + len(names) :]
    for text in texts:
        of_text, rest = np.split(rest, [len(text.vectors)])
        model = text.words.added_to(model, source.schema, logits, *text.mixing(of_text))
    return model


def _reference(schema: Schema, totals: Floats, event: Level | None) -> int:
    """The class that the odds are against."""
    if len(totals) == 2:
        return 1 - event_class(schema, totals, event)
    if event is not None:
        raise BayeswoodError(
            "{scale} needs two classes, and {target!r} has {n}. Leave it out.",
            scale="event",
            target=schema.target,
            n=len(totals),
        )
    return int(np.flatnonzero(totals)[0])


def _parts(table: Table, is_exact: bool) -> list[Columns]:
    """Those of the attributes that vary."""
    parts = (
        NumberColumns(table, column)
        if column.kind.is_quantity
        else LevelColumns(table, column, is_exact, MOST_EXACT + 1 if is_exact else MOST_LEVELS)
        for column in table.schema.attributes
    )
    return [part for part in parts if part.names]


def _spans(parts: Sequence[Columns]) -> list[slice]:
    """Where each part's weights lie, after the constant's."""
    ends = np.cumsum([1, *(len(part.names) for part in parts)]).tolist()
    return list(map(slice, ends[:-1], ends[1:]))


def _penalised(
    vectors: list[Vector],
    targets: Floats,
    weights: Floats,
    ridge: float | Literal["auto"],
    offsets: Floats | float,
) -> tuple[Floats, float]:
    """The weights and the penalty: that given, or else the one with the most evidence."""
    basis = None
    if len(vectors) > 2 * len(weights):  # the weights lie in the span of the rows, which is smaller
        matrix = np.array(vectors, np.float64)
        products = np.einsum("ca,cb->ab", matrix, matrix)
        factor = inverse_factor(products + np.eye(len(weights)) * 1e-9 * products.diagonal().max())
        basis = np.einsum("ab,cb->ac", factor, matrix)
        vectors = list(np.einsum("ab,bc->ac", factor, products).astype(np.float32))
    penalties = PENALTIES[: None if vectors else 1] if ridge == "auto" else [float(ridge)]
    path = ridge_path(vectors, targets, weights, penalties, _NEAR * weights.sum(), offsets)
    best = max(path, key=lambda fit: round(fit.evidence, 6))
    (best,) = ridge_path(
        vectors, targets, weights, [best.penalty], _EXACT * weights.sum(), offsets, best.weights
    )
    if basis is None:
        return best.weights, best.penalty
    own = np.einsum("ka,ac->kc", best.weights[:, 1:], basis)
    return np.column_stack([best.weights[:, 0], own]), best.penalty


def _errors(
    parts: Sequence[Columns], covariance: Floats, logits: Indices, reference: int, n_classes: int
) -> list[Floats]:
    """The standard errors of the base score and of each part, against the `reference` class."""
    origin = np.concatenate([[1], *(part.at_origin() for part in parts)])
    spans = [slice(None), *_spans(parts)]
    found = []
    for own, contrasts in zip(spans, [origin[None], *(p.contrasts() for p in parts)], strict=True):
        block = np.einsum("kakb->kab", covariance)[:, own, own]
        variances = np.einsum("kea,ea->ek", np.einsum("eb,kab->kea", contrasts, block), contrasts)
        errors = np.zeros((len(contrasts), n_classes))
        errors[:, [1 - reference] if n_classes == 2 else logits] = np.sqrt(variances.clip(0))
        found.append(errors)
    return found
