"""An outline as named constants, in shapes that every programming language can spell."""

import math
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from bayeswood.base.arrays import Floats
from bayeswood.cards.model.conditions import Condition, Slope
from bayeswood.cells.values import MISSING_TEXTS
from bayeswood.cells.words import MOST_CHARACTERS
from bayeswood.explain.card_reasons import Strength, Sum
from bayeswood.export import characters
from bayeswood.export.attributes import Attribute
from bayeswood.export.decision import Decision, value_labels
from bayeswood.export.outline import CardLine, Curves, Lookup, Member, Node
from bayeswood.schema.kinds import DATE, TIME_OF_DAY

_DEEPEST_INDENT = 12


class Word(NamedTuple):
    """A member of an enumeration."""

    type: str
    name: str


class Record(NamedTuple):
    """A value of a named type. It has a comment above it, and is set in by `indent` steps."""

    type: str
    fields: dict[str, Any]
    comment: str = ""
    indent: int = 0


class Series(NamedTuple):
    """A list. `type` is that of its items: double, int, string or a record's."""

    type: str
    items: Sequence[Any]


class ScoreRows(NamedTuple):
    """One flat list of doubles, written a row to a line, each with its comment."""

    values: Floats
    comments: Sequence[str]


class Codes(NamedTuple):
    """A look-up from keys of `type`, string or double, to integers."""

    type: str
    codes: dict[Any, int]


def record(type: str, comment: str = "", indent: int = 0, **fields: Any) -> Record:
    """A record of the fields that are not None."""
    present = {name: value for name, value in fields.items() if value is not None}
    return Record(type, present, comment, indent)


def attributes_of(attributes: list[Attribute]) -> Series:
    """How each attribute is read."""
    return Series("Attribute", [_attribute(*each) for each in enumerate(attributes)])


def members_of(members: list[Member], has_parents: bool) -> Series:
    """Each member's terms and, if any has parents, their order with parents first."""

    def described(member: Member) -> Record:
        ranks = [term.rank if isinstance(term, Lookup) else 0 for term in member]
        order = sorted(range(len(member)), key=ranks.__getitem__) if has_parents else None
        terms = Series("Term", list(map(_term, member)))
        return record("Member", order=_series("int", order), terms=terms)

    return Series("Member", list(map(described, members)))


def nodes_of(nodes: list[Node], explained: bool) -> Series:
    """The tree. If it is to be `explained`, the words of a test are data and not a comment."""
    return Series("Node", [_node(*each, explained) for each in enumerate(nodes)])


def counted_of(decision: Decision, attributes: list[Attribute]) -> Series:
    """What the strengths of the reasons count, each as a line of one point."""
    places, terms = decision.reasons.schema.places, []
    for parts in decision.reasons.counted:
        tests = [_test(attributes[places[x.attribute]], places[x.attribute], x) for x in parts]
        terms.append(record("Term", points=Series("double", [1.0]), tests=Series("Test", tests)))
    return Series("Term", terms)


def reasons_of(decision: Decision) -> Series:
    """For each attribute, its words and its strengths."""
    reasons = decision.reasons
    places = {parts: place for place, parts in enumerate(reasons.counted)}

    def total(each: Sum) -> Record:
        counts = Series("int", [places[parts] for parts in each.weights])
        weights = Series("double", list(map(float, each.weights.values())))
        return record("Sum", start=float(each.start), counts=counts, weights=weights)

    def strength(each: Strength) -> Record:
        gains, guards = (Series("Sum", list(map(total, sums))) for sums in each)
        return record("Strength", gains=gains, guards=guards)

    described = [
        record(
            "Reason",
            column.name,
            labels=Series("string", value_labels(column)),
            **(decision.codes[place]._asdict() if decision.codes else {}),
            below=strength(reasons.below[place]),
            reaches=strength(reasons.reaches[place]),
        )
        for place, column in enumerate(reasons.schema.attributes)
    ]
    return Series("Reason", described)


def token_rule(with_unicode: bool) -> dict[str, Any]:
    """What it takes to find a text's words, and Unicode's tables if the language needs them."""
    rule = {
        "most_characters": MOST_CHARACTERS,
        "no_texts": Series("string", MISSING_TEXTS),
    }
    if not with_unicode:
        return rule
    tables: dict[str, Iterable[Sequence[int]]] = {
        "kinds": characters.kind_runs(),
        "lower_cases": characters.lower_cases().items(),
        "combining": characters.combining_classes().items(),
        "decompositions": characters.decompositions(),
    }
    return rule | {
        name: Series("int", [int(number) for row in rows for number in row])
        for name, rows in tables.items()
    }


def _series(type: str, items: Sequence[Any] | None) -> Series | None:
    return Series(type, items) if items else None


def _attribute(place: int, attribute: Attribute) -> Record:
    column, kind = attribute.column, attribute.kind
    return record(
        "Attribute",
        str(place),
        name=column.name,
        kind=Word("Kind", kind),
        source=column.source.name if column.source else None,
        words=_series("string", column.words),
        size=column.size if column.is_coded else None,
        fold=True if column.fold and kind == "levels" else None,
        tick_box=True if column.tick_box else None,
        pooled=True if column.pooled else None,
        texts=Codes("string", attribute.texts) if attribute.texts and not column.source else None,
        numbers=Codes("double", attribute.numbers) if attribute.numbers else None,
        edges=Series("double", column.edges.tolist()) if kind == "bins" else None,
        is_date=True if column.kind is DATE else None,
        is_time=True if column.kind is TIME_OF_DAY else None,
        decimal_comma=True if column.decimal_comma and kind != "levels" else None,
        missing_texts=_series("string", attribute.missing_texts),
        missing_from=_series("double", [low for low, _ in attribute.missing_ranges]),
        missing_to=_series("double", [high for _, high in attribute.missing_ranges]),
    )


def _density(term: Curves) -> Record:
    curves = [
        record(
            "Curve",
            curve.label,
            **(curve.straight._asdict() if curve.straight else {}),
            means=_series("double", curve.means),
            deviations=_series("double", curve.deviations * (term.distribution != "poisson")),
            log_heights=_series("double", curve.log_heights * (term.distribution == "normal")),
        )
        for curve in term.curves
    ]
    return record(
        "Term",
        term.title,
        attributes=Series("int", [term.attribute]),
        distribution=Word("Distribution", term.distribution),
        step=term.step or None,
        curves=Series("Curve", curves),
    )


def _test(attribute: Attribute, place: int, part: Condition | Slope) -> Record:
    column, special = attribute.column, list(map(float, attribute.column.special))
    fields: dict[str, Any]
    if isinstance(part, Slope):
        fields = {name: float(number) for name, number in part.whole._asdict().items()}
        fields |= {"n_steps": part.n_steps, "if_missing": part.if_missing or None}
    elif column.kind.is_quantity:
        low, high = map(float, part.span or (math.inf, -math.inf))
        special = [x for x in special if low <= x <= high and x != part.special]
        fields = {"low": low} if part.above is None else {"low": float(part.above), "over": True}
        fields |= {"high": high, "if_missing": 1 if part.missing else None}
    else:
        fields = {"codes": Series("int", [*part.codes, *([column.size] if part.missing else [])])}
    return record("Test", attribute=place, **fields, special=_series("double", special))


def _term(term: Lookup | Curves | CardLine) -> Record:
    if isinstance(term, CardLine):
        tests = Series("Test", [_test(*part) for part in term.parts])
        points = Series("double", list(map(float, term.points)))
        return record("Term", term.title, points=points, tests=tests)
    if isinstance(term, Curves):
        return _density(term)
    if term.of_words:
        words = term.cell_labels
        return record(
            "Term",
            term.title,
            attributes=Series("int", term.attributes),
            words=Codes("string", {word: line for line, word in enumerate(words)}),
            if_missing=Series("double", term.if_missing or [0.0] * term.scores.shape[1]),
            scores=ScoreRows(term.scores, words) if words else None,
        )
    return record(
        "Term",
        term.title,
        attributes=Series("int", term.attributes),
        strides=Series("int", term.strides),
        family=_series("int", term.family),
        groups=_series("int", [group for groups in term.groups for group in groups]),
        starts=_series("int", [*accumulate(map(len, term.groups), initial=0)][:-1]),
        scores=ScoreRows(term.scores, term.cell_labels),
    )


def _node(number: int, node: Node, explained: bool) -> Record:
    words = [str(number), None if explained else node.when, node.verdict]
    return record(
        "Node",
        ": ".join(filter(None, words)),
        min(node.depth, _DEEPEST_INDENT),
        when=node.when if explained and number else None,
        attribute=node.attribute,
        threshold=node.threshold,
        routes=_series("int", node.routes),
        children=_series("int", node.children),
        probabilities=_series("double", node.probabilities),
        share=node.share if number else None,
    )
