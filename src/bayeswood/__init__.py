"""Readable, fast classifiers for tables: naive Bayes and its relatives, C4.5, Bayesian networks.

The names in `__all__` are public. Everything else is internal, and may change in any release.
"""

from bayeswood.api.evaluating import compare, evaluate
from bayeswood.api.fitting import fit, load
from bayeswood.api.job import read
from bayeswood.api.model import Model
from bayeswood.base.messages import BayeswoodError, BayeswoodWarning
from bayeswood.evaluation.results import Comparison, Evaluation

__version__ = "0.1.0"
__all__ = [
    "BayeswoodError",
    "BayeswoodWarning",
    "Comparison",
    "Evaluation",
    "Model",
    "compare",
    "evaluate",
    "fit",
    "load",
    "read",
]
