"""One module per method, named after it, with a `LEARNER`. Adding a file adds the method."""

import pkgutil
from importlib import import_module
from typing import Any

from bayeswood.base.messages import BayeswoodError, unknown
from bayeswood.engines.learner import Learner

DEFAULT = "refined-nb"
COMPARED = ("refined-nb", "nb", "nb-c45", "c45")
NAMES = tuple(sorted(module.name.replace("_", "-") for module in pkgutil.iter_modules(__path__)))


def learner_of(method: str) -> Learner[Any]:
    """The learner of a method. Only its own module is imported."""
    if not isinstance(method, str) or method not in NAMES:
        if str(method).lower() == "j48":
            raise BayeswoodError("Weka's J48 is the method 'c45'. Use that name.")
        if "," in str(method):
            raise BayeswoodError(f"{method!r} names several methods. Give each on its own.")
        raise unknown("method", method, NAMES)
    return import_module(f"{__name__}.{method.replace('-', '_')}").LEARNER
