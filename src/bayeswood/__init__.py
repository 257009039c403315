"""Readable, fast classifiers for tables: naive Bayes and its relatives, C4.5, Bayesian networks.

The names in `__all__` are public. Everything else is internal, and may change in any release.
"""

from bayeswood.api.describing import Description, describe
from bayeswood.api.evaluating import Comparison, Evaluation, compare, evaluate
from bayeswood.api.fitting import fit, load
from bayeswood.api.job import read
from bayeswood.api.model import Model
from bayeswood.api.pooling import merge
from bayeswood.base.messages import BayeswoodError, BayeswoodWarning

__version__ = "0.1.0"
__all__ = [
    "BayeswoodError",
    "BayeswoodWarning",
    "Comparison",
    "Description",
    "Evaluation",
    "Model",
    "compare",
    "describe",
    "evaluate",
    "fit",
    "load",
    "merge",
    "read",
]
