"""One module per method, named after it, with a `LEARNER`. Adding a file adds the method."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Generic, Literal, TypeVar

from bayeswood.base.messages import BayeswoodError, unknown
from bayeswood.datasets.source import Source
from bayeswood.models.file import AnyPredictor

DEFAULT = "refined-nb"
COMPARED = ("refined-nb", "nb", "nb-c45", "c45")
NAMES = tuple(sorted(module.name.replace("_", "-") for module in pkgutil.iter_modules(__path__)))

Options = TypeVar("Options")


@dataclass(frozen=True)
class Learner(Generic[Options]):
    """A method. The command line, its help and the reference derive from this declaration.

    `needs` says what its tables are made from: `counts` of every row, though cuts or structure
    may come from a sample; a `sample`, when the rows do not fit in memory; or all `rows`.
    `corrected` marks tables that are more than smoothed counts, so that rows cannot be added later.
    """

    summary: str
    options: Callable[..., Options]
    learn: Callable[[Source, Options], AnyPredictor]
    needs: Literal["counts", "sample", "rows"]
    corrected: bool = False

    @property
    def is_made_of_counts(self) -> bool:
        """Whether its models can be updated and merged."""
        return self.needs == "counts" and not self.corrected


def learner_of(method: str) -> Learner[Any]:
    """The learner of a method. Only its own module is imported."""
    if not isinstance(method, str) or method not in NAMES:
        if str(method).lower() == "j48":
            raise BayeswoodError("Weka's J48 is the method 'c45'. Use that name.")
        if "," in str(method):
            raise BayeswoodError(f"{method!r} names several methods. Give each on its own.")
        raise unknown("method", method, NAMES)
    return import_module(f"{__name__}.{method.replace('-', '_')}").LEARNER
