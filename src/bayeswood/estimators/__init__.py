"""scikit-learn estimators. They take arrays, and frames with text and missing values."""

from bayeswood.estimators.classifiers import (
    BayeswoodClassifier,
    C45Classifier,
    CardClassifier,
    NaiveBayesClassifier,
    NBC45Classifier,
    RefinedNBClassifier,
)
from bayeswood.estimators.transformers import Discretizer, TreeSelector

__all__ = [
    "BayeswoodClassifier",
    "C45Classifier",
    "CardClassifier",
    "Discretizer",
    "NBC45Classifier",
    "NaiveBayesClassifier",
    "RefinedNBClassifier",
    "TreeSelector",
]
