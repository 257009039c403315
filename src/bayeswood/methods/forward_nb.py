"""Forward selection for naive Bayes (Langley and Sage, 1994), scored by leave-one-out."""

from bayeswood.base.phrases import Message
from bayeswood.bayes.leave_one_out import MOST_ATTRIBUTES, Move, Search, SearchOptions
from bayeswood.datasets.source import Source
from bayeswood.methods import Learner
from bayeswood.models.factors.factor_model import FactorModel


def learn(source: Source, options: SearchOptions) -> FactorModel:
    search = Search(source, options, MOST_ATTRIBUTES)
    return search.climb(lambda: (Move([search.group(n)]) for n in search.unused), on_level=True)


LEARNER = Learner(
    Message("Naive Bayes on attributes added one by one until accuracy would fall."),
    SearchOptions,
    learn,
    needs="counts",
)
