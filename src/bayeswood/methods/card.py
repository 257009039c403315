"""A card: a page of whole points, taught by refined naive Bayes."""

from bayeswood.base.phrases import Message
from bayeswood.cards.learning.learner import learn_card
from bayeswood.cards.learning.options import CardOptions
from bayeswood.methods import Learner

LEARNER = Learner(
    Message("One page of whole points to add up, taught by refined-nb."),
    CardOptions,
    learn_card,
    needs="counts",
    corrected=True,
    class_weights="itself",
    holds_rows_out=True,
)
