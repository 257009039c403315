"""The k-dependence Bayesian classifier (Sahami, 1996)."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.base.options import AtLeastZero, Names
from bayeswood.base.phrases import Message
from bayeswood.base.shared_options import max_parents_option
from bayeswood.bayes.augmented import (
    AugmentedOptions,
    augmented_model,
    binned_rows,
    cells_of,
    first_best,
    pair_information,
)
from bayeswood.datasets.source import Source
from bayeswood.methods import Learner
from bayeswood.models.factors.factor_model import FactorModel
from bayeswood.stats.counts import count
from bayeswood.stats.information import mutual_information


@dataclass(frozen=True)
class Options(AugmentedOptions):
    max_parents: AtLeastZero = max_parents_option(2)


def learn(source: Source, options: Options) -> FactorModel:
    rows = binned_rows(source, options)
    schema, names = rows.schema, list(rows.schema.places)
    tables = [count(rows, (name, schema.class_column.name)) for name in names]
    # As for pairs, a row that lacks the value tells nothing.
    gains = [mutual_information(t.known) * t.known.sum() / t.weights.sum() for t in tables]
    shared = pair_information(rows, options.max_cells)
    earlier = np.zeros(len(names), bool)
    parents: dict[str, Names] = {}
    for child in _best_first(np.array(gains)):
        name, chosen = names[child], list[str]()
        for parent in _best_first(np.where(earlier, shared[child], -np.inf)):
            if len(chosen) == options.max_parents:
                break
            if cells_of(schema, (name, *chosen, names[parent])) <= options.max_cells:
                chosen.append(names[parent])
        parents[name] = tuple(chosen)
        earlier[child] = schema[name].size > 1  # a constant has nothing to tell its children
    return augmented_model(source, schema, [parents], options)


def _best_first(scores: Floats) -> Iterator[int]:
    for _ in range(np.isfinite(scores).sum()):
        yield (place := first_best(scores))
        scores[place] = -np.inf


LEARNER = Learner(
    Message("Naive Bayes in which each attribute also depends on up to max_parents others."),
    Options,
    learn,
    needs="counts",
)
