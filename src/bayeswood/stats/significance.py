"""The option that every method with a statistical test shares."""

from dataclasses import dataclass
from typing import Annotated

import msgspec

from bayeswood.base.options import option


@dataclass(frozen=True)
class SignificanceOptions:
    """The level of a test."""

    significance: Annotated[float, msgspec.Meta(gt=0, lt=1)] = option(
        0.05, "A test finds a difference when its p-value is below this."
    )
