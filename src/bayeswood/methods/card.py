"""A card: a page of whole points, taught by refined naive Bayes."""

from msgspec.structs import replace

from bayeswood.base.phrases import Message
from bayeswood.cards.learning.learner import learn_card
from bayeswood.cards.learning.options import CardOptions, check_classes
from bayeswood.cards.learning.word_lists import learn_with_word_lists
from bayeswood.cards.model.words import with_counts_marked
from bayeswood.datasets.source import Source
from bayeswood.methods import Learner
from bayeswood.models.factors.factor_model import FactorModel


def learn(source: Source, options: CardOptions) -> FactorModel:
    check_classes(source.schema)
    card = (learn_with_word_lists if source.schema.texts else learn_card)(source, options)
    return replace(card, schema=with_counts_marked(card.schema, source.rows()))


LEARNER = Learner(
    Message("One page of whole points to add up, taught by refined-nb."),
    CardOptions,
    learn,
    needs="counts",
    corrected=True,
    class_weights="itself",
    holds_rows_out=True,
    reads_text=True,
)
