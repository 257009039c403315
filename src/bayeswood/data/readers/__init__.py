"""One reader per format. Each has `read(path, request)`, which returns an Arrow table.

A column with declared levels is a dictionary column, whose dictionary gives their order.
"""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from bayeswood.base.options import option
from bayeswood.data.roles import Roles
from bayeswood.data.schema import Schema

_MODULES = {".arff": "arff", ".parquet": "parquet", ".pq": "parquet"}


@dataclass(frozen=True)
class ReadOptions:
    """How a file is read."""

    encoding: str | None = option(None, "Encoding of a text file; by default it is detected.")


class Request(NamedTuple):
    """What a reader is told. `schema` is a model's, when the rows are to be scored."""

    options: ReadOptions
    roles: Roles
    schema: Schema | None


def reader_for(path: Path) -> Callable[[Path, Request], pa.Table]:
    """The reader for a file's suffix. Anything unknown is taken to be delimited text."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    return import_module(f"{__name__}.{_MODULES.get(suffix, 'delimited')}").read
