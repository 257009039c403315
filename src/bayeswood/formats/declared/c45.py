"""C4.5's own files: `.names` declares the columns of `.data` and `.test`, which have no header.

Many files have these endings and no such declaration. They are ordinary delimited text.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from bayeswood.base.files import spare
from bayeswood.base.messages import BayeswoodError, warn
from bayeswood.cells.raw import Raw
from bayeswood.formats.reader import Reader, Request, suffix_of
from bayeswood.formats.text import delimited
from bayeswood.formats.text.decoding import Text, utf8_of

SUFFIXES = (".names", ".data", ".test")
_COMMENT = rb"(?<!\\)\|[^\r\n]*"
_FINAL_DOT = rb"\.(?<!\\\.)[ \t]*(?=[\r\n])"
_ESCAPED_CELL = rb"(?<![^,\r\n])[ \t]*+((?:[^,\\\r\n]*+\\.)++[^,\r\n]*)"
_NOT_NOMINAL = ("continuous", "date", "time", "timestamp")
_NOT_LEARNT_FROM = ("ignore", "label")


class Declared(NamedTuple):
    """The columns in order, and those among them that are nominal or are to be left out."""

    names: list[str]
    nominal: tuple[str, ...]
    ignored: tuple[str, ...]


class _Cases(Text):
    """The text as CSV: without comments or closing dots, and with quotes in place of escapes."""

    def blocks(self) -> Iterator[bytes]:
        for block in super().blocks():
            block = re.sub(
                _FINAL_DOT, b"", re.sub(_COMMENT, b"", block) if b"|" in block else block
            )
            yield re.sub(_ESCAPED_CELL, _quoted, block) if b"\\" in block else block

    def is_plain(self) -> bool:
        return False


def _quoted(cell: re.Match[bytes]) -> bytes:
    return b'"%s"' % re.sub(rb"\\(.)", rb"\1", cell[1]).replace(b'"', b'""')


class _DeclaredRows(delimited.Delimited):
    def __init__(self, path: Path, request: Request, text: Text, declared: Declared) -> None:
        options = replace(request.options, header_row=0, delimiter=",", decimal=".")
        as_text = request.as_text.union(declared.nominal)
        super().__init__(
            path, request._replace(options=options, names=declared.names, as_text=as_text), text
        )
        self._declared = declared

    def raw(self, table: pa.Table) -> Raw:
        raw = super().raw(table)
        facts = {"format": "C4.5", "encoding": raw.facts["encoding"]}
        return raw._replace(
            facts=facts, nominal=self._declared.nominal, unusable=self._declared.ignored
        )


def _reader(path: Path, request: Request) -> Reader:
    """Given `.names`, it reads the `.data` beside it."""
    names, options = _beside(path, ".names"), request.options
    declared = names and _declared(utf8_of(names, options.encoding))
    if suffix_of(path) == ".names":
        if not (rows := _beside(path, ".data")):
            raise BayeswoodError(
                "{path} describes columns and has no rows. Put the .data file of the same name "
                "beside it.",
                path=path,
            )
        path = rows
    spare(path)
    spare(names or path)
    # A program or a model may know the columns by the names that they get without a header.
    used = [request.target or "", *request.codes, *(request.expected or ())]
    is_numbered = any(re.fullmatch("column_[0-9]+", name) for name in used)
    if declared and not (is_numbered or options.header_row or options.delimiter not in (None, ",")):
        text = _Cases(path, options.encoding)
        first = next(filter(str.strip, text.lines()), "")
        cells = [cell.strip() for cell in re.sub('"[^"]*"', "", first).split(",")]
        if cells[0] == declared.names[0] and options.header_row is None:
            return delimited.READER(path, request)  # it has a header of its own
        if len(cells) == len(declared.names):
            return _DeclaredRows(path, request, text, declared)
        warn(
            "{names} declares {n} columns, which {path} does not have, so it was not used.",
            names=names,
            n=len(declared.names),
            path=path,
        )
    return delimited.READER(path, request)


READER = _reader


def _beside(path: Path, suffix: str) -> Path | None:
    """The file with the same stem and this ending."""
    stem = path.with_suffix("") if path.suffix.lower() == ".gz" else path
    found = (stem.with_suffix(own + end) for own in (suffix, suffix.upper()) for end in ("", ".gz"))
    return next(filter(Path.is_file, found), None)


def _declared(content: bytes) -> Declared | None:
    """None if the text is a description in prose, as most files of this ending are."""
    text = re.sub(_COMMENT, b"", content).decode()
    # An entry ends at a dot before a space, or with its line unless a list runs on.
    text = re.sub(r"(?<=[,:])\s+", " ", text)
    entries = [part.strip() for part in re.split(r"(?<!\\)\.(?=\s|$)|[\r\n]", text) if part.strip()]
    pairs = [re.split(r"(?<!\\):", entry, maxsplit=1) for entry in entries[1:]]
    if not pairs or any(len(pair) != 2 for pair in pairs):
        return None
    kinds = {re.sub(r"\\(.)", r"\1", name.strip()): kind.strip() for name, kind in pairs}
    kinds = {name: kind for name, kind in kinds.items() if kind[:1] != "="}  # C5.0's formulas
    if entries[0] not in kinds:  # C5.0 may name an attribute where C4.5 lists the classes
        if "," not in entries[0]:
            return None
        kinds["class_" if "class" in kinds else "class"] = entries[0]
    ignored = tuple(name for name, kind in kinds.items() if kind in _NOT_LEARNT_FROM)
    nominal = (name for name, kind in kinds.items() if kind not in _NOT_NOMINAL + _NOT_LEARNT_FROM)
    return Declared(list(kinds), tuple(nominal), ignored)
