"""The strongest words of a table of word weights."""

import textwrap

from bayeswood.base.numerals import number
from bayeswood.base.phrases import Message, counted
from bayeswood.documents.blocks import Block, ResultTable
from bayeswood.models.factors.word_table import WordTable
from bayeswood.schema.columns import MISSING, Schema

_MOST_LINES, _MOST_EACH = 48, 12
_MOST_CLASSES_BY_LINE = 8  # with more, a class has one line, which lists its words
_LIST_WIDTH = 60


def word_blocks(schema: Schema, table: WordTable) -> list[Block]:
    """Each class's strongest words, with what they add to each class's score."""
    labels, name = schema.class_column.labels, schema[table.scope[0]].shown
    title = Message(
        "The strongest words of {name}, out of {words}",
        name=name,
        words=counted(len(table.words), "word or pair", "words and pairs"),
    )
    if not table.words:
        return [Message("No word of {name} is in three rows, so it favours no class.", name=name)]
    if len(labels) > _MOST_CLASSES_BY_LINE:
        lists = (
            ", ".join(table.words[n] for n in table.strongest(k, 6)) for k in range(len(labels))
        )
        rows = [
            [label, textwrap.shorten(words, _LIST_WIDTH, placeholder=" ...")]
            for label, words in zip(labels, lists, strict=True)
        ]
        return [ResultTable([Message("class"), Message("words")], rows, title, 2)]
    most = min(_MOST_LINES // len(labels), _MOST_EACH)
    lines = table.log_table if table.counts is None else table.effects
    rows = [
        [label, table.words[word], *map(number, lines[word])]
        for code, label in enumerate(labels)
        for word in table.strongest(code, most)
    ]
    if table.if_missing is not None:
        rows.append(["", MISSING, *map(number, table.if_missing)])
    return [
        ResultTable([Message("speaks for"), Message("word"), *labels], rows, title, 2),
        Message("Each different word or pair in a text adds its line to the classes' log scores."),
    ]
