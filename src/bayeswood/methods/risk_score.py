"""A risk score: a few items of a few points each, taught by refined naive Bayes."""

from bayeswood.base.phrases import Message
from bayeswood.cards.learning.risk.learner import RiskScoreOptions, learn_risk_score
from bayeswood.methods import Learner

LEARNER = Learner(
    Message("For two classes: a few items, whose small points add up to a risk."),
    RiskScoreOptions,
    learn_risk_score,
    needs="counts",
    corrected=True,
    class_weights="itself",
    holds_rows_out=True,
)
