"""Backward sequential elimination and joining (Pazzani, 1996)."""

from collections.abc import Iterator
from itertools import combinations

from bayeswood.base.phrases import Message
from bayeswood.bayes.leave_one_out import MOST_PAIRED, Move, Search, SearchOptions
from bayeswood.datasets.source import Source
from bayeswood.methods import Learner
from bayeswood.models.factors.factor_model import FactorModel


def learn(source: Source, options: SearchOptions) -> FactorModel:
    search = Search(source, options, MOST_PAIRED)
    search.make(Move([search.group(name) for name in search.unused]))

    def moves() -> Iterator[Move]:
        for group in search.families:
            names = group.scope[:-1]
            for gone in names:
                rest = [name for name in names if name != gone]
                yield Move([search.group(*rest)] if rest else [], [group])
        for one, other in combinations(search.families, 2):
            yield Move([search.group(*one.scope[:-1], *other.scope[:-1])], [one, other])

    return search.climb(moves)


LEARNER = Learner(
    Message("Naive Bayes that starts whole, and drops or joins attributes while accuracy rises."),
    SearchOptions,
    learn,
    needs="counts",
)
