"""Logistic regression."""

from bayeswood.base.phrases import Message
from bayeswood.methods import Learner
from bayeswood.regression.learner import LogisticOptions, learn_logistic

LEARNER = Learner(
    Message("Logistic regression with a ridge penalty, read as odds ratios."),
    LogisticOptions,
    learn_logistic,
    needs="sample",
    class_weights="itself",
    holds_rows_out=True,
    reads_text=True,
)
