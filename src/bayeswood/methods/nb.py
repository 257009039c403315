"""Naive Bayes."""

from bayeswood.base.phrases import Message
from bayeswood.bayes.naive import NaiveOptions, naive_bayes
from bayeswood.methods import Learner

LEARNER = Learner(
    Message("Naive Bayes on every attribute."),
    NaiveOptions,
    naive_bayes,
    needs="counts",
    class_weights="survey",
    reads_text=True,
)
