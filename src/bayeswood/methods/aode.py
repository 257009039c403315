"""Averaged one-dependence estimators (Webb, Boughton and Wang, 2005)."""

from itertools import compress

from bayeswood.base.phrases import Message
from bayeswood.bayes.augmented import AugmentedOptions, allowed_pairs, augmented_model, binned_rows
from bayeswood.datasets.source import Source
from bayeswood.methods import Learner
from bayeswood.models.factors.factor_model import FactorModel

MOST_ATTRIBUTES = 300  # the model holds a table for every ordered pair


def learn(source: Source, options: AugmentedOptions) -> FactorModel:
    schema = binned_rows(source, options, MOST_ATTRIBUTES).schema
    allowed = allowed_pairs(schema, options.max_cells)
    structures = [
        dict.fromkeys(compress(schema.places, allowed[place]), (parent,))
        for parent, place in schema.places.items()
    ]
    return augmented_model(source, schema, structures or [{}], options)


LEARNER = Learner(
    Message("The average of the models in which one attribute is a parent of all the others."),
    AugmentedOptions,
    learn,
    needs="counts",
)
