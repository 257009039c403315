"""One HTML page about a model, an evaluation or a comparison, and each of its drawings.

The views work out what to show, as plain data. `drawings/` draws it, and `templates/` has the
markup and the rest of the wording.
"""

import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    from bayeswood.report.drawings.canvas import Canvas

LANGUAGES = ("en", "es")

# The name of each figure of something, and how to draw it. None is drawn until it is asked for.
Drawings: TypeAlias = Iterator[tuple[str, Callable[[], "Canvas"]]]


def file_stem(name: str) -> str:
    """The name of a figure, which may hold a column's, as that of a file on any system."""
    return re.sub(r"[^\w-]+", "_", name)[:60]
