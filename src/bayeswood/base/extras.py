"""The extras of `pyproject.toml`, and the one error for an extra that is not installed."""

from collections.abc import Iterator
from contextlib import contextmanager

from bayeswood.base.messages import BayeswoodError
from bayeswood.base.phrases import Message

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
        raise BayeswoodError(
            'To {purpose}, run in the source folder: pip install ".[{extra}]"',
            purpose=_PURPOSES[extra],
            extra=extra,
        ) from None
