"""What reads a file. It finds the cells; what their text means is decided afterwards.

A format is a module of this package with its `SUFFIXES`, and either `read(path, request)`, which
returns `Raw` rows, or a `READER` class if its files can be read a batch at a time. It imports its
library only when it reads. A text format may add `OPENING`, a pattern by which it is known where
there is no suffix to go by.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import pyarrow as pa

from bayeswood.base.files import reading, spare
from bayeswood.base.messages import BayeswoodError
from bayeswood.cells.raw import Raw, ReadOptions
from bayeswood.cells.values import Level
from bayeswood.formats.packing import name_within

_ROOMS = ("text", "spreadsheets", "declared")
STANDARD_INPUT = Path("-")
CELL_BYTES = 20  # a cell as it is parsed, as it is learnt from, and its bin


class Request(NamedTuple):
    """What a reader is told about the columns."""

    options: ReadOptions
    verbatim: frozenset[str] = frozenset()  # to be kept exactly as they are written
    as_text: frozenset[str] = frozenset()  # to be left as text, even if plainly numbers
    codes: frozenset[str] = frozenset()  # whose numbers say nothing about the decimal mark
    weight: str | None = None
    alone: bool = True  # it is the only file, so if it is small, all the work is
    expected: Mapping[str, Sequence[Level]] | None = None  # those that are known, with any levels
    target: str | None = None
    scored: bool = False  # each row gets an answer, so a blank one keeps its place
    names: Sequence[str] = ()  # of the columns, if another file gives them
    keys: Mapping[str, pa.Array] = {}  # columns of one value each, which its folders name
    piped: bytes | None = None  # its content, if that could be read only once and has been


class Batch(NamedTuple):
    """Some rows, and their share of `Reader.size`. `signs` are for `Reader.filler`."""

    table: pa.Table
    size: float = 0
    signs: Any = None


Part = Callable[[], Batch]


class RereadNeeded(Exception):
    """A file must be read again, once its reader has been told to `adapt`."""


class Unsplittable(Exception):
    """The file can only be read from its start."""


class Reader:
    """One input. This base reads it whole, with its format's `read`."""

    size: int = 1  # in any unit, for progress

    def __init__(self, path: Path, request: Request, format: ModuleType | None = None) -> None:
        self.path, self.request, self._format = path, request, format

    def memory_needed(self) -> float | None:
        """Roughly the bytes that its rows take: 0 if it is read whole anyway, None if unknown."""
        return 0

    def parts(self, most_cells: int | None) -> Iterator[Part]:
        """At least one, in order. Each may be called on any thread."""
        raw = (self._format or format_of(self.path)).read(self.path, self.request)
        self._raw = raw._replace(table=None)
        yield lambda: Batch(raw.table, 1)

    def shared_parts(self) -> Iterator[Part]:
        """Parts that can be sent to other machines."""
        raise Unsplittable(self.path)

    def adapt(self, reread: RereadNeeded) -> None:
        """Make parts that will not need to be read again."""
        raise reread

    def filler(self, signs: Sequence[Any]) -> list[str]:
        """The columns that are not data, by the signs of all the batches."""
        return []

    def raw(self, table: pa.Table) -> Raw:
        """The table, with what is known about how the input was read."""
        return self._raw._replace(table=table)


def suffix_of(path: Path) -> str:
    """The suffix that names a file's format."""
    return Path(name_within(path).lower().removesuffix(".gz")).suffix


def format_of(path: Path) -> ModuleType:
    """The module for a file's suffix. Anything unknown is taken to be delimited text."""
    return known_format(suffix_of(path)) or import_module(f"{__package__}.text.delimited")


@cache
def known_format(suffix: str) -> ModuleType | None:
    """The module that has this suffix."""
    return next(
        (each for each in formats(suffix[1:]) if suffix in getattr(each, "SUFFIXES", ())), None
    )


def formats(likeliest: str = "") -> Iterator[ModuleType]:
    """The modules of this package and of its rooms, each imported in its turn."""
    packages = [__package__, *(f"{__package__}.{room}" for room in _ROOMS)]
    found = [
        (path.stem, package)
        for package in packages
        for folder in import_module(package).__path__
        for path in Path(folder).glob("[!_]*.py")
    ]
    found.sort(key=lambda each: (each[0] != likeliest, each[0] != "delimited", each))
    return (import_module(f"{package}.{name}") for name, package in found)


def reader_for(path: Path, request: Request) -> Reader:
    """The reader of a file, or of standard input."""
    with reading_table(path) as path:
        return getattr(format_of(path), "READER", Reader)(path, request)


@contextmanager
def reading_table(path: Path | None) -> Iterator[Any]:
    """Turn the errors of the system and of Arrow inside the block into messages about `path`."""
    if path in (None, STANDARD_INPUT):
        yield path
        return
    with reading(path) as path:
        spare(path)
        try:
            yield path
        except pa.ArrowException as error:
            raise BayeswoodError("Cannot read {path}: {error}", path=path, error=error) from None
