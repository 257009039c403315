"""Refined naive Bayes."""

from bayeswood.bayes.refined.learning import RefinedOptions, refined_naive_bayes
from bayeswood.engines.learner import Learner

LEARNER = Learner(
    "Naive Bayes, reweighted and corrected for dependent attributes.",
    RefinedOptions,
    refined_naive_bayes,
    needs="counts",
    corrected=True,
)
