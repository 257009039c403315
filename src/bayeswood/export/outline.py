"""A model in terms that belong to no language: all that an export has to write down."""

from functools import partial
from itertools import product
from typing import Literal, NamedTuple

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.base.messages import BayeswoodError, note
from bayeswood.base.phrases import counted, listed
from bayeswood.cards.model.conditions import Condition, Slope
from bayeswood.cards.model.lines import Line
from bayeswood.cards.model.text import CardText
from bayeswood.cells.values import Level
from bayeswood.export.attributes import Attribute, attribute_of
from bayeswood.models.factors.density import Density
from bayeswood.models.factors.factor import Factor
from bayeswood.models.factors.factor_model import AnyTerm, FactorModel
from bayeswood.models.factors.linear import Linear
from bayeswood.models.factors.missing_parents import MemberNetwork, parents_of
from bayeswood.models.factors.rule_table import RuleTable
from bayeswood.models.factors.word_table import WordTable
from bayeswood.models.predictor import most_probable
from bayeswood.models.saving.file import Fitted
from bayeswood.models.trees.text import branch_texts
from bayeswood.models.trees.tree import Tree
from bayeswood.schema.columns import MISSING, Schema

CLASS = -1


class Lookup(NamedTuple):
    """A term that is looked up: `scores` has a row per cell and a log score per class.

    A row's cell is the sum of its `attributes`' codes, each times its stride. In a table of rules,
    `groups` has for each attribute what stands in for each of its codes.

    In a network, `family` is the places of the table's parents and then of their child, which is
    `CLASS` for the class. A parent's table has a lower `rank` than its child's.

    In a table `of_words` the labels are words, and a row adds up the lines of all those it has.
    """

    title: str
    attributes: list[int]
    strides: list[int]
    scores: Floats
    cell_labels: list[str]
    groups: tuple[tuple[int, ...], ...] = ()
    family: tuple[int, ...] = ()
    rank: int = 0
    of_words: bool = False
    if_missing: tuple[float, ...] = ()  # the line of a missing text


class Straight(NamedTuple):
    """A value is held from `low` to `high`, and scores `slope` times its excess over `mean`."""

    slope: float
    mean: float
    low: float
    high: float
    if_missing: float


class Curve(NamedTuple):
    """One class's density, with an entry in each list for each of its parts; or its line."""

    label: str
    means: list[float]
    deviations: list[float]
    log_heights: list[float]
    straight: Straight | None = None

    @property
    def if_missing(self) -> float:
        return self.straight.if_missing if self.straight else 0


class Curves(NamedTuple):
    """A term that is a density, with a curve per class. `models.density` has the formulas."""

    title: str
    attribute: int
    distribution: Literal["normal", "poisson", "weka", "linear"]
    step: float
    curves: list[Curve]


class CardLine(NamedTuple):
    """A term that gives each class whole `points`, as often as the product of its `parts` says.

    `title` is the line as the page words it. `cards.model` says what a part means.
    """

    title: str
    points: tuple[int, ...]
    parts: list[tuple[Attribute, int, Condition | Slope]]  # each with its attribute's place
    line: Line


class Card(NamedTuple):
    """A class's log score is its total of points times `unit`, plus its `origin`.

    With two classes, only `good` gets points.
    """

    good: int | None
    unit: float
    origin: list[float]
    instructions: list[str]


Member = list[Lookup | Curves | CardLine]


class Node(NamedTuple):
    """A tree's node. `when` is the test that leads to it, and `share` its part of its parent.

    A test has `children`. On numbers, those up to `threshold` take the first. On codes, a code
    takes the child at its own place, or at `routes[code]`; -1 or a missing value takes them all.
    """

    when: str
    depth: int
    share: float
    attribute: int | None = None
    threshold: float | None = None
    children: list[int] | None = None
    routes: list[int] | None = None
    probabilities: list[float] | None = None
    verdict: str | None = None


class Outline(NamedTuple):
    """A tree has `nodes`, depth first. Any other model has `members` and a `prior`.

    A `card` is one member of lines, the start first.
    """

    title: str
    classes: tuple[Level, ...]
    attributes: list[Attribute]
    nodes: list[Node]
    members: list[Member]
    prior: list[float]
    card: Card | None = None

    @property
    def arcs(self) -> dict[int, list[int]]:
        """The children of each parent. A row with a known child of a missing parent is not a sum
        of look-ups, and `CLASS` counts as known.
        """
        children: dict[int, set[int]] = {}
        for term in (term for member in self.members for term in member):
            if isinstance(term, Lookup):
                for parent in term.family[:-1]:
                    children.setdefault(parent, set()).add(term.family[-1])
        return {p: [CLASS] if CLASS in own else sorted(own) for p, own in sorted(children.items())}


def outline_of(fitted: Fitted) -> Outline:
    """The outline of a model. One that cannot be exported is refused."""
    model, schema = fitted.predictor, fitted.predictor.schema
    rows = counted(fitted.n_rows, "row", "rows")
    title = f"{fitted.method} model of {schema.target}, from {rows}"
    if fitted.recalibrations:
        title = f"Recalibrated ({fitted.recalibrations[-1].rates(schema)}): {title}"
    if fitted.edited:  # first, since a long title is cut short
        title = f"{fitted.edited.capitalize()}: {title}"
    attributes = [attribute_of(column) for column in schema.attributes]
    heading = (title, schema.classes, attributes)
    if isinstance(model, Tree):
        return Outline(*heading, _nodes(model), [], [])
    if isinstance(model, FactorModel) and (scale := model.scale):
        text, origin = CardText(schema, model.lines, scale), scale.origin(len(schema.classes))
        lines: Member = [_line(text, attributes, line) for line in model.lines]
        card = Card(scale.good, scale.unit, origin.tolist(), text.instructions())
        return Outline(*heading, [], [lines], model.prior.tolist(), card)
    if isinstance(model, FactorModel):
        members = list(map(partial(_terms, schema), model.whole_members, model.networks))
        return Outline(*heading, [], members, model.prior.tolist())
    raise BayeswoodError(
        "A model of the method {method} cannot be exported: it keeps its training rows, and "
        "learns a new rule from them for each row that it predicts. Fit bsej or sp-tan instead.",
        method=fitted.method,
    )


def note_unanswered_rows(outline: Outline) -> None:
    """For a format that cannot sum out."""
    if parents := [outline.attributes[place].column.name for place in outline.arcs]:
        note(
            "This export gives no answer for a row that lacks one of {parents} and has a value "
            "that depends on it. Those to python, javascript, csharp and c do.",
            parents=listed(parents),
        )


def _terms(schema: Schema, member: tuple[AnyTerm, ...], network: MemberNetwork | None) -> Member:
    """In the order in which the library adds them up, and with at least one look-up."""
    lookups = {n: _lookup(schema, t) for n, t in enumerate(member) if isinstance(t, Factor)}
    for rank, (node, place) in enumerate(network.places.items() if network else ()):
        family = (schema.places.get(n, CLASS) for n in (*parents_of(schema, member[place]), node))
        lookups[place] = lookups[place]._replace(family=tuple(family), rank=rank)
    nothing = Factor((schema.class_column.name,), np.zeros(len(schema.classes)))
    return [
        *(lookups.values() or [_lookup(schema, nothing)]),
        *(_rules(schema, term) for term in member if isinstance(term, RuleTable)),
        *(_words(schema, term) for term in member if isinstance(term, WordTable)),
        *(_curves(schema, term) for term in member if isinstance(term, Density)),
        *(_straight(schema, term) for term in member if isinstance(term, Linear)),
    ]


def _line(text: CardText, attributes: list[Attribute], line: Line) -> CardLine:
    parts = line.clauses if line.slope is None else (line.slope,)
    placed = ((text.schema.places[part.attribute], part) for part in parts)
    return CardLine(
        text.line(line), line.points, [(attributes[n], n, part) for n, part in placed], line
    )


def _curves(schema: Schema, density: Density) -> Curves:
    arrays, kind = (density.means, density.deviations, density.log_heights), density.distribution
    curves = [
        Curve(label, *(array[density.shares[:, k] > 0, k].tolist() for array in arrays))
        for k, label in enumerate(schema.class_column.labels)
    ]
    name = density.scope[0]
    shape = kind if kind == "poisson" or kind == "weka" else "normal"
    return Curves(name, schema.places[name], shape, density.step, curves)


def _straight(schema: Schema, term: Linear) -> Curves:
    each = schema.class_column.labels, term.slopes.tolist(), term.if_missing.tolist()
    curves = [
        Curve(label, [], [], [], Straight(slope, term.mean, term.low, term.high, if_missing))
        for label, slope, if_missing in zip(*each, strict=True)
    ]
    return Curves(term.scope[0], schema.places[term.scope[0]], "linear", 0, curves)


def _lookup(schema: Schema, factor: Factor) -> Lookup:
    names, shape = factor.attributes, factor.log_table.shape
    labels = ([*schema[name].labels, MISSING] for name in names)
    return Lookup(
        " x ".join(names) or "Before any attribute",
        [schema.places[name] for name in names],
        [int(np.prod(shape[axis + 1 : -1])) for axis in range(len(names))],
        factor.log_table.reshape(-1, shape[-1]),
        [" | ".join(cell) for cell in product(*labels)],
    )


def _words(schema: Schema, table: WordTable) -> Lookup:
    return Lookup(
        table.describe(schema),
        [schema.places[table.scope[0]]],
        [],
        table.log_table,
        list(table.words),
        of_words=True,
        if_missing=() if table.if_missing is None else tuple(table.if_missing.tolist()),
    )


def _rules(schema: Schema, table: RuleTable) -> Lookup:
    return Lookup(
        table.describe(schema),
        [schema.places[name] for name in table.attributes],
        table.strides,
        table.log_table.reshape(table.shares.size, -1),
        [" | ".join(cell) for cell in table.cell_labels(schema)],
        table.groups,
    )


def _nodes(tree: Tree) -> list[Node]:
    order, waiting = [], [(0, "", 0, 1.0)]
    while waiting:
        order.append(waiting.pop())
        node, _, depth, _ = order[-1]
        if children := tree.children(node):
            weights = tree.weights[children.start : children.stop]
            shares = (weights / weights.sum()).tolist()
            branches = zip(children, branch_texts(tree, node), shares, strict=True)
            waiting += [(child, when, depth + 1, share) for child, when, share in branches][::-1]
    numbers = {node: number for number, (node, *_) in enumerate(order)}
    verdicts = [tree.schema.class_column.labels[best] for best in most_probable(tree.answers)]

    def described(node: int, when: str, depth: int, share: float) -> Node:
        if not tree.n_children[node]:
            answer = tree.answers[node].tolist()
            return Node(when, depth, share, probabilities=answer, verdict=verdicts[node])
        place, start = int(tree.column[node]), tree.first_route[node]
        column = tree.schema.attributes[place]
        return Node(
            when,
            depth,
            share,
            attribute=place,
            threshold=None if column.is_coded else float(tree.threshold[node]),
            children=[numbers[child] for child in tree.children(node)],
            routes=None if start < 0 else tree.routes[start : start + column.size + 1].tolist(),
        )

    return [described(*each) for each in order]
