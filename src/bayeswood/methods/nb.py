"""Naive Bayes."""

from bayeswood.bayes.naive import NaiveOptions, naive_bayes
from bayeswood.methods import Learner

LEARNER = Learner(
    "Naive Bayes on every attribute.",
    NaiveOptions,
    naive_bayes,
    needs="counts",
    class_weights="survey",
)
