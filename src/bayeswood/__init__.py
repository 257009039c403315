"""Readable, fast classifiers for tables: naive Bayes and its relatives, C4.5, Bayesian networks.

The names in `__all__` are public. Everything else is internal, and may change in any release.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from bayeswood import kernels as kernels  # fails at once if they are not compiled
from bayeswood.base.messages import BayeswoodError, BayeswoodWarning
from bayeswood.base.version import VERSION

# A name is imported when it is first used, so that a short job pays only for what it needs.
_MODULES = {
    "results.description": ("Description", "describe"),
    "results.evaluation": ("Comparison", "Evaluation"),
    "results.experiment": ("compare", "evaluate"),
    "figures": ("Figure",),
    "fit": ("fit",),
    "models.fit": ("load", "merge"),
    "job": ("read",),
    "models.model": ("Model",),
    "results.validation": ("Validation", "validate"),
    "results.study": ("Study", "study"),
}

if TYPE_CHECKING:
    from bayeswood.api.figures import Figure
    from bayeswood.api.fit import fit
    from bayeswood.api.job import read
    from bayeswood.api.models.fit import load, merge
    from bayeswood.api.models.model import Model
    from bayeswood.api.results.description import Description, describe
    from bayeswood.api.results.evaluation import Comparison, Evaluation
    from bayeswood.api.results.experiment import compare, evaluate
    from bayeswood.api.results.study import Study, study
    from bayeswood.api.results.validation import Validation, validate
else:

    def __getattr__(name: str) -> Any:
        for module, names in _MODULES.items():
            if name in names:
                globals()[name] = getattr(import_module(f"bayeswood.api.{module}"), name)
                return globals()[name]
        raise AttributeError(f"module 'bayeswood' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


__version__ = VERSION
__all__ = [
    "BayeswoodError",
    "BayeswoodWarning",
    "Comparison",
    "Description",
    "Evaluation",
    "Figure",
    "Model",
    "Study",
    "Validation",
    "compare",
    "describe",
    "evaluate",
    "fit",
    "load",
    "merge",
    "read",
    "study",
    "validate",
]
