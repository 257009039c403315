"""A term as a textbook prints it: counts beside fractions and probabilities."""

from collections.abc import Sequence

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.base.numerals import amount, number
from bayeswood.base.phrases import Message, counted, joined, sentences
from bayeswood.documents.blocks import Block, Paragraph, ResultTable
from bayeswood.models.factors.density import FLAT, Density
from bayeswood.models.factors.factor import Factor
from bayeswood.models.factors.factor_model import FactorModel, Scoped
from bayeswood.models.factors.rule_table import RuleTable
from bayeswood.models.factors.smoothing import Smoothing
from bayeswood.report.model.odds_ratios import regression_blocks
from bayeswood.report.model.words import word_blocks
from bayeswood.schema.columns import MISSING, Schema
from bayeswood.stats.counts import Counts
from bayeswood.stats.moments import Moments, pooled

MOST_LINES = 200
_MOST_INTERACTION_LINES = 30
_MOST_RULES = 10


def parent_blocks(schema: Schema, terms: Sequence[Scoped]) -> list[Block]:
    """The attributes' parents besides the class, if any has one."""
    rows = [
        [schema.shown(name for name in term.scope if name not in term.given), schema.shown(parents)]
        for term in terms
        if term.given and (parents := [name for name in term.attributes if name in term.given])
    ]
    return (
        [
            ResultTable(
                [Message("attribute"), Message("parents")],
                rows,
                Message("Parents besides the class"),
                2,
            )
        ]
        if rows
        else []
    )


def average_text(n_members: int, n_left_out: int) -> Paragraph:
    """What stands in for the members of an average, which are too many to read."""
    text = Message("The model averages {n:,} members.", n=n_members)
    if not n_left_out:
        return Paragraph([text])
    tables = counted(n_left_out, "table", "tables")
    more = Message(
        "The model file also holds {tables} of one attribute given another.", tables=tables
    )
    return Paragraph([sentences(text, Message("Their tables of one attribute follow.")), more])


def factor_blocks(
    schema: Schema, factor: Factor, counts: Counts | None, smoothing: Smoothing | None
) -> list[Block]:
    """One line per combination of the attributes' values, and one or two columns per class."""
    classes = schema.class_column.labels
    # A score has its own entry for a missing value; a probability just leaves the column out.
    is_plain = smoothing is None and len(factor.scope) == 2 and factor.given == factor.scope[1:]
    was_given_one = is_plain and not np.allclose(factor.log_table[-1], 0)  # by hand
    extra = (MISSING,) if factor.given is None or was_given_one else ()
    labels = [schema[name].labels + extra for name in factor.attributes]
    shape = tuple(map(len, labels))
    places = np.arange(int(np.prod(shape)))
    is_interaction = factor.given is None and len(shape) > 1
    most = _MOST_INTERACTION_LINES if is_interaction else MOST_LINES
    if is_interaction:
        places = np.flatnonzero(factor.log_table.any(axis=-1))
    n_zero, left_out = int(np.prod(shape)) - len(places), max(len(places) - most, 0)
    if left_out and counts is not None:  # the lines that do most for the training rows are kept
        weights = counts.weights.sum(axis=-1)[tuple(map(slice, shape))].ravel()
        if is_interaction:
            weights = weights * np.ptp(factor.log_table.clip(-50), axis=-1).ravel()
        places = places[np.argsort(-weights[places], kind="stable")]
    cells = [tuple(map(int, np.unravel_index(p, shape))) for p in np.sort(places[:most])]

    if factor.given is not None and counts is not None and smoothing is not None:
        tops, totals = smoothing.fractions(counts, factor.given)
        header = [*(f"n({label})" for label in classes), *classes]

        def entries(cell: tuple[int, ...]) -> list[str]:
            fractions = zip(tops[cell], totals[cell], strict=True)
            return [
                *map(amount, counts.known[cell]),
                *(f"{amount(a)}/{amount(b)} = {number(a / b)}" for a, b in fractions),
            ]
    else:
        header = list(classes)
        shown = factor.log_table if factor.given is None else np.exp(factor.log_table)

        def entries(cell: tuple[int, ...]) -> list[str]:
            return list(map(number, shown[cell]))

    rows = [
        [*(each[code] for each, code in zip(labels, cell, strict=True)), *entries(cell)]
        for cell in cells
    ]
    title = "" if factor.given is None and len(shape) == 1 else factor.describe(schema)
    blocks: list[Block] = [
        ResultTable(
            [*(schema[name].shown for name in factor.attributes), *header], rows, title, len(labels)
        )
    ]
    if left_out:
        blocks.append(
            Message("... and {left_out:,} more lines, in the model file.", left_out=left_out)
        )
    if n_zero:
        blocks.append(Message("Every other combination scores 0."))
    return blocks


def rule_blocks(schema: Schema, tables: Sequence[RuleTable]) -> list[Block]:
    """The rules that do most for the training rows, out of all the tables."""
    rules = [
        (share * float(np.ptp(scores)), table, cell, scores)
        for table in tables
        for cell, share, scores in zip(
            table.cell_labels(schema),
            table.shares.ravel().tolist(),
            table.log_table.reshape(table.shares.size, -1),
            strict=True,
        )
    ]
    rules.sort(key=lambda rule: -round(rule[0], 9))
    rows = [
        [schema[name].shown, label, *(number(score) if line == 0 else "" for score in scores)]
        for _, table, cell, scores in rules[:_MOST_RULES]
        for line, (name, label) in enumerate(zip(table.attributes, cell, strict=True))
    ]
    rows = [[Message("if") if row[-1] else Message("and"), *row] for row in rows]
    title = Message(
        "The strongest rules of {tables}; a row meets one in each",
        tables=counted(len(tables), "table", "tables"),
    )
    return [
        ResultTable(
            ["", Message("attribute"), Message("value"), *schema.class_column.labels],
            rows,
            title,
            3,
        ),
        Message("... and {n:,} more rules, in the model file.", n=max(len(rules) - _MOST_RULES, 0)),
    ]


def density_blocks(schema: Schema, density: Density, moments: Moments | None) -> list[Block]:
    """One line per parameter, and one column per class."""
    title = density.describe(schema)
    if (density.deviations == FLAT).all():
        return [Message("{title}: the column never varied, so it favours no class.", title=title)]
    _, means, deviations = pooled(density.shares, density.means, density.deviations)
    lines: dict[str, Floats] = {Message("mean"): means}
    if density.distribution != "poisson":
        lines[Message("standard deviation")] = deviations
    rows = [[name, *(f"{value:z.6g}" for value in values)] for name, values in lines.items()]
    if moments is not None:
        rows.insert(0, ["n", *map(amount, moments.weights.sum(axis=0))])
    kind = {
        "gaussian": Message("normal"),
        "poisson": "Poisson",
        "kernel": Message(
            "kernel density, a mixture of up to {n} normal curves", n=len(density.means)
        ),
        "weka": Message("normal, on values rounded to multiples of {step:.6g}", step=density.step),
    }[density.distribution]
    return [
        ResultTable(
            [schema[density.scope[0]].shown, *schema.class_column.labels],
            rows,
            joined([title, ": ", kind]),
        )
    ]


def sum_blocks(model: FactorModel) -> list[Block]:
    """The tables of a model that is not a card."""
    words = [block for table in model.word_tables for block in word_blocks(model.schema, table)]
    if model.regression is not None:
        return regression_blocks(model, model.regression) + words
    schema, terms = model.schema, model.scoped[0]
    if len(model.members) > 1:
        every = {(term.scope, term.given): term for each in model.scoped for term in each}
        terms = [term for term in every.values() if len(term.attributes) < 2]
        blocks: list[Block] = [average_text(len(model.members), len(every) - len(terms))]
    else:
        blocks = parent_blocks(schema, terms)
    if all(term.given is None for term in terms):
        adding = Message("A class's score is its base score plus one line of each table.")
        blocks.append(
            Paragraph([adding, Message("Its probability is in proportion to exp(score).")])
        )
    for term in terms:
        if isinstance(term, Density):
            blocks += density_blocks(schema, term, model.moments_by_name.get(term.scope[0]))
        elif isinstance(term, Factor):
            blocks += factor_blocks(
                schema, term, model.counts_by_scope.get(term.scope), model.smoothing
            )
    blocks += words
    return blocks + (rule_blocks(schema, model.rule_tables) if model.rule_tables else [])
