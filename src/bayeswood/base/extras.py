"""The extras of `pyproject.toml`, and the one error for an extra that is not installed."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from bayeswood.base.messages import BayeswoodError
from bayeswood.base.phrases import Message
from bayeswood.base.shell import shell_line

_PURPOSES = {
    "dask": Message("use Dask"),
    "figures": Message("write PNG or PDF in place of SVG"),
    "onnx": Message("export to ONNX"),
    "sql": Message("reach this database"),
    "web": Message("start a server"),
    "word": Message("write Word files"),
}


@contextmanager
def importing_extra(extra: str) -> Iterator[None]:
    """Put around the imports of an extra's libraries: a failure gives the line to install it."""
    try:
        yield
    except ImportError:
        # This Python's pip has bayeswood, and adds only the extra. Another would seek it on PyPI.
        command = shell_line([sys.executable, "-m", "pip", "install", f"bayeswood[{extra}]"])
        raise BayeswoodError(
            "To {purpose}, run: {command}", purpose=_PURPOSES[extra], command=command
        ) from None
