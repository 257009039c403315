"""The words for which a text is a reason."""

import numpy as np

from bayeswood.base.arrays import Indices
from bayeswood.base.options import Names
from bayeswood.base.phrases import Message
from bayeswood.models.factors.factor_model import FactorModel
from bayeswood.models.factors.word_table import WordTable
from bayeswood.models.saving.file import AnyPredictor
from bayeswood.schema.table import Table

_MOST_WORDS = 3


def word_reasons(
    model: AnyPredictor, rows: Table, chosen: Indices, rivals: Indices
) -> dict[Names, list[str]]:
    """For each table of words, each row's reason; empty where its text is missing."""
    found = {}
    for table in model.word_tables if isinstance(model, FactorModel) else ():
        texts = rows.texts(table.scope[0])
        sets = table.vocabulary.sets(texts)
        found[table.attributes] = [
            _reason(table, sets.of(row).astype(np.intp), chosen[row], rivals[row]) if text else ""
            for row, text in enumerate(texts)
        ]
    return found


def _reason(table: WordTable, words: Indices, chosen: int, rival: int) -> str:
    """It names those that most favour the class, and none that repeats a part of another."""
    leads = (table.effects[words, chosen] - table.effects[words, rival]).round(9)
    named: list[str] = []
    for word in words[np.argsort(-leads, kind="stable")[: np.count_nonzero(leads > 0)]]:
        if set(table.words[word].split(" ")).isdisjoint(" ".join(named).split(" ")):
            named.append(table.words[word])
        if len(named) == _MOST_WORDS:
            break
    if not named:
        return Message("the words of {name}", name=table.scope[0])
    quoted = ", ".join(f'"{word}"' for word in named)
    return Message("{name} has {words}", name=table.scope[0], words=quoted)
