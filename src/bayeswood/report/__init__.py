"""One HTML page about a model, an evaluation or a comparison, and each of its drawings.

The views work out what to show, as plain data. `drawings/` draws it, and `templates/` has the
markup and the rest of the wording.
"""

import re
from collections.abc import Callable, Iterator
from typing import Protocol, TypeAlias

LANGUAGES = ("en", "es")


class Drawing(Protocol):
    """What a figure needs of a `drawings.canvas.Canvas`. Sizes are in pixels."""

    @property
    def svg(self) -> str: ...
    @property
    def width(self) -> int: ...
    @property
    def height(self) -> int: ...


# The name of each figure of something, and how to draw it. None is drawn until it is asked for.
Drawings: TypeAlias = Iterator[tuple[str, Callable[[], Drawing]]]


def file_stem(name: str) -> str:
    """The name of a figure, which may hold a column's, as that of a file on any system."""
    return re.sub(r"[^\w-]+", "_", name)[:60]
