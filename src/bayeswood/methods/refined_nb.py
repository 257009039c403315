"""Refined naive Bayes."""

from bayeswood.base.phrases import Message
from bayeswood.bayes.refined.rounds import RefinedOptions, refined_naive_bayes
from bayeswood.methods import Learner

LEARNER = Learner(
    Message("Naive Bayes, reweighted and corrected for dependent attributes."),
    RefinedOptions,
    refined_naive_bayes,
    needs="counts",
    corrected=True,
    class_weights="itself",
    holds_rows_out=True,
    reads_text=True,
)
