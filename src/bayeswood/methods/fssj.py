"""Forward sequential selection and joining (Pazzani, 1996)."""

from collections.abc import Iterator

from bayeswood.base.phrases import Message
from bayeswood.bayes.leave_one_out import MOST_PAIRED, Move, Search, SearchOptions
from bayeswood.datasets.source import Source
from bayeswood.methods import Learner
from bayeswood.models.factors.factor_model import FactorModel


def learn(source: Source, options: SearchOptions) -> FactorModel:
    search = Search(source, options, MOST_PAIRED)

    def moves() -> Iterator[Move]:
        unused = search.unused
        for name in unused:
            yield Move([search.group(name)])
        for group in search.families:
            for name in unused:
                yield Move([search.group(*group.scope[:-1], name)], [group])

    return search.climb(moves)


LEARNER = Learner(
    Message("Naive Bayes that starts empty, and adds or joins attributes while accuracy rises."),
    SearchOptions,
    learn,
    needs="counts",
)
