"""A card's reasons as PMML's formulas.

A Scorecard's own reason codes rank each characteristic by itself, and so cannot charge a rule to
its attributes as `card_reasons` does.
"""

from functools import cache
from itertools import product
from xml.etree.ElementTree import Element

from bayeswood.explain.card_reasons import Parts, Strength, Sum
from bayeswood.export.decision import Decision
from bayeswood.export.outline import CardLine, Outline
from bayeswood.export.pmml.fields import Fields
from bayeswood.export.pmml.scorecard import count


def reason_texts(f: Fields, outline: Outline, decision: Decision) -> list[Element]:
    """The expression for each of `decision.columns`. A reason is its attribute's name."""
    places, n = decision.reasons.schema.places, len(outline.attributes)

    @cache
    def counted(parts: Parts) -> Element:
        own = ((places[part.attribute], part) for part in parts)
        return f.kept(f("product", *(count(f, outline.attributes[p], p, x) for p, x in own)))

    def total(each: Sum) -> Element:
        return f("sum", each.start, *(f("*", w, counted(p)) for p, w in each.weights.items()))

    def strength(each: Strength) -> Element:
        gain = f("max", *map(total, each.gains))
        if not each.guards:
            return gain
        return f("if", f("greaterThan", f("max", *map(total, each.guards)), 0), gain, 0)

    lines = [term.line for term in outline.members[0] if isinstance(term, CardLine)]
    points = (
        f("*", x.points[decision.good], counted((*x.parts,)) if x.parts else 1) for x in lines
    )
    score = f.kept(f("sum", *points), "total for the reasons")
    keys = []  # no two are equal: the first attribute wins a tie
    for name, place in places.items():
        below, reaches = decision.reasons.below[place], decision.reasons.reaches[place]
        own = strength(below)
        if reaches != below:
            own = f("if", f("lessThan", score, decision.least), own, strength(reaches))
        keys.append(f.kept(f("-", f("*", own, n), place), f"{name} (strength)"))
    ranked, top = [], None
    for rank in range(1, decision.most + 1):
        rest = keys if top is None else [f("if", f("lessThan", key, top), key, 0) for key in keys]
        top = f.kept(f("max", 0, *rest))
        place_of_top = f("-", f("*", f("ceil", f("/", top, n or 1)), n), top)
        ranked.append(f.kept(f("if", f("greaterThan", top, 0), place_of_top, n), f"place {rank}"))
    answers = [list(places)]
    if decision.codes is not None:
        answers += [[each.code for each in decision.codes], [each.text for each in decision.codes]]
    side = "greaterOrEqual" if decision.reasons.adverse_reaches else "lessThan"

    def answer(place: Element, own: list[str]) -> Element:
        if own is not answers[0]:
            place = f.kept(f("if", f(side, score, decision.least), place, n))
        return f.mapped(place, dict(enumerate([*own, ""])), "string")

    return [answer(*each) for each in product(ranked, answers)]
