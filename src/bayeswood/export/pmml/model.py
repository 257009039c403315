"""A model as PMML 4.4.

A card of two classes is a Scorecard. Any other model is a RegressionModel over derived fields.
NaiveBayesModel holds counts and cannot hold any table of scores, and evaluators disagree on a
TreeModel that shares a row among branches.
"""

import math
import re
from typing import Any
from xml.etree.ElementTree import Element, indent, tostring

from bayeswood.base.messages import BayeswoodError, warn
from bayeswood.export import formulas
from bayeswood.export.decision import Decision, with_cutoff
from bayeswood.export.outline import (
    CardLine,
    Curve,
    Curves,
    Lookup,
    Outline,
    note_unanswered_rows,
    outline_of,
)
from bayeswood.export.pmml.fields import Fields, element
from bayeswood.export.pmml.reasons import reason_texts
from bayeswood.export.pmml.scorecard import characteristics, count
from bayeswood.models.predictor import TIE
from bayeswood.models.saving.file import Fitted

_NAMESPACE = "http://www.dmg.org/PMML-4_4"
_PATTERN = re.compile(r'(<Constant dataType="string">)([^<]*\][^<]*)')
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def write(fitted: Fitted, language: str, options: Any, decision: Decision | None) -> str:
    """The document. Its outputs are named as the columns of `bayeswood predict`."""
    outline = with_cutoff(outline_of(fitted), decision)
    labels = list(map(str, outline.classes))
    if len(labels) < 2:
        raise BayeswoodError(
            "This model has only the class {labels!r}, and a classifier in PMML needs two. Fit it "
            "on rows of at least two classes.",
            labels=labels[0],
        )
    names = _output_names(outline, decision)
    f = Fields(outline.attributes, names.values())
    sizes = [attribute.column.size for attribute in outline.attributes]
    f.readable += formulas.gap_free(f, outline, lambda n: f("equal", f.values[n], sizes[n]))
    note_unanswered_rows(outline)
    target = f.new_name(fitted.predictor.schema.target or "class")
    is_scorecard = outline.card is not None and outline.card.good is not None
    if decision and options.cutoff is None and options.reasons is None:
        # Its user applies a cut-off afterwards, so any row may turn out to be declined.
        decision = decision._replace(
            reasons=decision.reasons._replace(reaches=decision.reasons.below)
        )
    if is_scorecard:
        model, outputs = _scorecard(f, outline, names, decision)
    else:
        model, outputs = _regression(f, outline, names)
    inputs = [each.column for each in outline.attributes]
    schema = [element("MiningField", name=column.name) for column in inputs]
    model[:0] = [
        element("MiningSchema", *schema, element("MiningField", name=target, usageType="target")),
        element("Output", *outputs),
        *([element("LocalTransformations", *f.derived)] if f.derived else []),
    ]
    fields = [_data_field(c.name, formulas.takes_text(c), c.title or None) for c in inputs]
    fields.append(_data_field(target, not is_scorecard))
    fields[-1].extend(element("Value", value=label) for label in labels * (not is_scorecard))
    notes = [element("Annotation") for _ in outline.card.instructions] if outline.card else []
    for note, text in zip(notes, outline.card.instructions if outline.card else [], strict=True):
        note.text = text
    application = element("Application", name="bayeswood")
    header = element("Header", application, *notes, description=outline.title)
    dictionary = element("DataDictionary", *fields, numberOfFields=len(fields))
    return _text(element("PMML", header, dictionary, model, xmlns=_NAMESPACE, version="4.4"))


def _text(document: Element) -> str:
    indent(document, " ")
    text = tostring(document, "unicode")
    if found := _NOT_XML.search(text):
        start = max(text.rfind(mark, 0, found.start()) for mark in '">') + 1
        raise BayeswoodError(
            "A name or level that starts {text!r} has a control character, which XML cannot hold. "
            "Remove it and fit again, or export source code.",
            text=text[start : found.end()],
        )
    # Outside CDATA, PMML4S cuts a text short at a bracket.
    text = _PATTERN.sub(r"\1<![CDATA[\2]]>", text)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'


def _data_field(name: str, is_text: bool, title: str | None = None) -> Element:
    optype, kind = ("categorical", "string") if is_text else ("continuous", "double")
    return element("DataField", name=name, displayName=title, optype=optype, dataType=kind)


def _output_names(outline: Outline, decision: Decision | None) -> dict[str, str]:
    """The name of each output. Inputs and outputs share one set of names."""
    wanted = ["prediction", *(f"p_{label}" for label in outline.classes)]
    if outline.card and outline.card.good is None:
        wanted += [f"score_{label}" for label in outline.classes]
    elif outline.card:
        wanted += ["score", *(decision.columns if decision else ())]
    inputs = {attribute.column.name for attribute in outline.attributes}
    names = dict(zip(wanted, wanted, strict=True))
    for name in filter(inputs.__contains__, wanted):
        free = name
        while free in inputs or free in names.values():
            free += "_"
        warn(
            "The output {name!r} is named {free!r}, since an attribute has that name.",
            name=name,
            free=free,
        )
        names[name] = free
    return names


def _output(f: Fields, name: str, expression: Element, kind: str = "double") -> Element:
    """It is missing for a row with a date or time that cannot be read, or a parent to sum out."""
    if f.readable:
        expression = f("if", f("and", *f.readable), expression)
    optype = "continuous" if kind == "double" else "categorical"
    described = {"name": name, "optype": optype, "dataType": kind}
    return element("OutputField", expression, **described, feature="transformedValue")


def _result(f: Fields, name: str, **feature: Any) -> tuple[list[Element], Element]:
    """A number that the model type itself provides, and a reference to it."""
    own = f.new_name(f"{name} (unchecked)") if f.readable else name
    field = element("OutputField", name=own, optype="continuous", dataType="double", **feature)
    reference = element("FieldRef", field=own)
    if not f.readable:
        return [field], reference
    field.set("isFinalResult", "false")
    return [field, _output(f, name, reference)], reference


def _most_probable(f: Fields, probabilities: list[Element]) -> Element:
    """The first class wins a tie, which the standard leaves open."""
    least = f("-", f("max", *probabilities), TIE)
    size = len(probabilities)
    places = (f("if", f("lessThan", p, least), size, k) for k, p in enumerate(probabilities))
    return f("min", *places)


def _prediction(f: Fields, outline: Outline, name: str, chosen: Element) -> list[Element]:
    """The label of the class whose place is `chosen`."""
    place = f.new_name("place of the prediction")
    first = _output(f, place, chosen)
    first.set("isFinalResult", "false")
    label = f.mapped(element("FieldRef", field=place), dict(enumerate(outline.classes)), "string")
    return [first, _output(f, name, label, "string")]


def _scorecard(
    f: Fields, outline: Outline, names: dict[str, str], decision: Decision | None
) -> tuple[Element, list[Element]]:
    card, lines = outline.card, [t for t in outline.members[0] if isinstance(t, CardLine)]
    assert card and card.good is not None
    found = characteristics(f, lines, card.good)
    nothing = element("Attribute", element("True"), partialScore=0)
    model = element(
        "Scorecard",
        element("Characteristics", *found or [element("Characteristic", nothing, name="none")]),
        functionName="regression",
        initialScore=sum(line.points[card.good] for line in lines if not line.parts),
        useReasonCodes="false",
    )
    outputs, score = _result(f, names["score"], feature="predictedValue")
    probabilities = []
    for k, label in enumerate(outline.classes):
        sign = -1 if k == card.good else 1
        against = f("+", f("*", score, sign * card.unit), sign * card.origin[card.good])
        name = names[f"p_{label}"]
        outputs.append(_output(f, name, f("/", 1, f("+", 1, f("exp", f("min", against, 709))))))
        probabilities.append(element("FieldRef", field=name))
    if decision and decision.has_cutoff:
        place = f("if", f("lessThan", score, decision.least), 1 - card.good, card.good)
    else:
        place = _most_probable(f, probabilities)
    outputs += _prediction(f, outline, names["prediction"], place)
    if decision and decision.most:
        texts = zip(decision.columns, reason_texts(f, outline, decision), strict=True)
        outputs += [_output(f, names[name], text, "string") for name, text in texts]
    return model, outputs


def _regression(
    f: Fields, outline: Outline, names: dict[str, str]
) -> tuple[Element, list[Element]]:
    """Each class's table is a weighted sum of fields, and `simplemax` makes the sums add to 1."""
    labels, totals = list(map(str, outline.classes)), []
    if outline.nodes:
        leaves = _leaves(f, outline)
        sums = [[(leaf, p[k]) for leaf, p in leaves if p[k]] for k in range(len(labels))]
    else:
        members = [_member(f, member, labels) for member in outline.members]
        if card := outline.card:
            totals = members[0]
            pairs = zip(totals, card.origin, strict=True)
            members = [[f.kept(f("+", f("*", total, card.unit), start)) for total, start in pairs]]
        sums = [[(odds, 1.0)] for odds in _odds(f, outline, members)]
    model = element("RegressionModel", functionName="classification")
    model.set("normalizationMethod", "simplemax")
    outputs, probabilities = [], []
    for label, terms in zip(labels, sums, strict=True):
        rows = (element("NumericPredictor", name=x.get("field"), coefficient=w) for x, w in terms)
        model.append(element("RegressionTable", *rows, intercept=0.0, targetCategory=label))
        fields, probability = _result(f, names[f"p_{label}"], feature="probability", value=label)
        outputs += fields
        probabilities.append(probability)
    outputs += _prediction(f, outline, names["prediction"], _most_probable(f, probabilities))
    outputs += [_output(f, names[f"score_{c}"], t) for c, t in zip(labels, totals, strict=False)]
    return model, outputs


def _odds(f: Fields, outline: Outline, members: list[list[Element]]) -> list[Element]:
    """A row that every class rules out gets the prior."""
    top = f.kept(f("max", *(score for member in members for score in member)))
    is_ruled_out = f("equal", top, -math.inf)
    shift = f.kept(f("if", is_ruled_out, 0, top))
    return [
        f.kept(
            f("if", is_ruled_out, prior, f("sum", *(f("exp", f("-", s, shift)) for s in scores))),
            f"odds of {label}",
        )
        for label, prior, *scores in zip(outline.classes, outline.prior, *members, strict=True)
    ]


def _member(f: Fields, terms: list[Lookup | Curves | CardLine], labels: list[str]) -> list[Element]:
    """Each class's log score, or its points."""
    each = zip(*(_term(f, term) for term in terms), strict=True)
    return [f.kept(f("sum", *row), words=label) for label, row in zip(labels, each, strict=True)]


def _term(f: Fields, term: Lookup | Curves | CardLine) -> list[Any]:
    if isinstance(term, CardLine):
        if not term.parts:
            return list(term.points)
        times = f.kept(f("product", *(count(f, *part) for part in term.parts)), words=term.title)
        return [f("*", times, points) for points in term.points]
    if isinstance(term, Curves):
        value = f.values[term.attribute]
        is_missing = f("isMissing", value)
        known = f.kept(f("if", is_missing, 0, value), words=term.title)
        return [f("if", is_missing, c.if_missing, _density(f, term, c, known)) for c in term.curves]
    if not term.attributes:
        return term.scores[0].tolist()
    cell, *others = codes = [f.values[place] for place in term.attributes]
    for n, groups in enumerate(term.groups):
        codes[n] = f.kept(f.mapped(codes[n], dict(enumerate(groups))))
    if others or term.groups:
        places = (f("*", code, stride) for code, stride in zip(codes, term.strides, strict=True))
        cell = f.kept(f("sum", *places), words=term.title)
    return [f.mapped(cell, dict(enumerate(scores))) for scores in term.scores.T.tolist()]


def _density(f: Fields, term: Curves, curve: Curve, value: Element) -> Element:
    if term.distribution != "normal":
        return formulas.count_density(f, term, curve, value)
    parts = []
    for mean, deviation, height in zip(*curve[1:4], strict=True):
        z = f("/", f("-", value, mean), deviation)
        parts.append(f.kept(f("-", height, f("/", f("*", z, z), 2))))
    if len(parts) == 1:
        return parts[0]
    top = f.kept(f("max", *parts))
    shift = f.kept(f("if", f("equal", top, -math.inf), 0, top))
    total = f("sum", *(f("exp", f("-", part, shift)) for part in parts))
    return f("+", top, f("ln", f("max", total, 1)))


def _leaves(f: Fields, outline: Outline) -> list[tuple[Element, list[float]]]:
    """For each leaf, the field that has the row's weight in it, and its probabilities."""
    nodes, weights = outline.nodes, {0: f.kept(1, "node 0")}
    for number, node in enumerate(nodes):
        if not node.children or node.attribute is None:
            continue
        value = f.values[node.attribute]
        if node.threshold is None:
            branch = f.mapped(value, dict(enumerate(formulas.routes(outline, node))))
        else:
            branch = f.binned(value, [node.threshold], "openClosed", -1)
        branch = f.kept(branch, f"branch at node {number}")
        for n, child in enumerate(node.children):
            otherwise = f("if", f("equal", branch, -1), nodes[child].share, 0)
            weight = f("*", weights[number], f("if", f("equal", branch, n), 1, otherwise))
            weights[child] = f.kept(weight, f"node {child}", words=nodes[child].when)
    return [(weights[n], node.probabilities) for n, node in enumerate(nodes) if node.probabilities]
