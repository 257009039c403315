"""SuperParent TAN (Keogh and Pazzani, 1999). An orphan is an attribute with no other as parent."""

from bayeswood.base.phrases import Message
from bayeswood.bayes.leave_one_out import MOST_PAIRED, Move, Search, SearchOptions
from bayeswood.bayes.parameters import family
from bayeswood.datasets.source import Source
from bayeswood.methods import Learner
from bayeswood.models.factors.factor_model import FactorModel


def learn(source: Source, options: SearchOptions) -> FactorModel:
    search = Search(source, options, MOST_PAIRED)
    alone = {name: search.group(name) for name in search.unused}
    search.make(Move(list(alone.values())))

    def arcs_of_the_superparent() -> list[Move]:
        parents = {f.scope[1]: f.scope[0] for f in search.families if len(f.given) > 1}
        orphans = [name for name in search.schema.places if name not in parents]
        adoptions = []
        for parent in search.schema.places:
            root = parent  # the one orphan that it cannot adopt without closing a cycle
            while root in parents:
                root = parents[root]
            arcs = (family(search.schema, (name,), (parent,)) for name in orphans if name != root)
            if added := list(filter(search.fits, arcs)):
                adoptions.append(Move(added, [alone[arc.scope[1]] for arc in added], parent))
        found = search.best(adoptions)
        return [Move([arc], [alone[arc.scope[1]]]) for arc in found[0].added] if found else []

    return search.climb(arcs_of_the_superparent)


LEARNER = Learner(
    Message("Naive Bayes with arcs between attributes, added while accuracy rises (SuperParent)."),
    SearchOptions,
    learn,
    needs="counts",
)
