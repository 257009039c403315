"""The declaration of a method."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from bayeswood.engines.source import Source
from bayeswood.models.file import AnyPredictor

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
