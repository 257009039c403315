"""The extras of `pyproject.toml`, and the one error for an extra that is not installed."""

from collections.abc import Iterator
from contextlib import contextmanager

from bayeswood.base.messages import BayeswoodError

_PURPOSES = {
    "dask": "use Dask",
    "figures": "write PNG or PDF in place of SVG",
    "onnx": "export to ONNX",
    "sql": "reach this database",
    "web": "start a server",
}


@contextmanager
def importing_extra(extra: str) -> Iterator[None]:
    """Put around the imports of an extra's libraries: a failure gives the line to install it."""
    try:
        yield
    except ImportError:
        raise BayeswoodError(
            f'To {_PURPOSES[extra]}, run in the source folder: pip install ".[{extra}]"'
        ) from None
