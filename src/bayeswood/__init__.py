"""Readable, fast classifiers for tables: naive Bayes and its relatives, C4.5, Bayesian networks.

The names in `__all__` are public. Everything else is internal, and may change in any release.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from bayeswood import kernels as kernels  # fails at once if they are not compiled
from bayeswood.base.messages import BayeswoodError, BayeswoodWarning

# A name is imported when it is first used, so that a short job pays only for what it needs.
_MODULES = {
    "describing": ("Description", "describe"),
    "evaluating": ("Comparison", "Evaluation", "compare", "evaluate"),
    "fitting": ("fit", "load"),
    "job": ("read",),
    "model": ("Model",),
    "pooling": ("merge",),
}

if TYPE_CHECKING:
    from bayeswood.api.describing import Description, describe
    from bayeswood.api.evaluating import Comparison, Evaluation, compare, evaluate
    from bayeswood.api.fitting import fit, load
    from bayeswood.api.job import read
    from bayeswood.api.model import Model
    from bayeswood.api.pooling import merge
else:

    def __getattr__(name: str) -> Any:
        for module, names in _MODULES.items():
            if name in names:
                globals()[name] = getattr(import_module(f"bayeswood.api.{module}"), name)
                return globals()[name]
        raise AttributeError(f"module 'bayeswood' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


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
