"""The `Document` of each result, and its drawings.

A result's room has its `document`; the views that work out what to show, as plain data; and its
`figures`. `drawings/` draws, and `templates/` has what only HTML can show, such as forms.
"""

from collections.abc import Callable, Iterator
from typing import TypeAlias

from bayeswood.documents.blocks import Drawing

# The name of each figure of something, and how to draw it. None is drawn until it is asked for.
Drawings: TypeAlias = Iterator[tuple[str, Callable[[], Drawing]]]
