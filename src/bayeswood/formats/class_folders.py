"""A folder with a sub-folder of text files for each class. Each file is a row."""

import codecs
from pathlib import Path

import pyarrow as pa

from bayeswood.base.messages import BayeswoodError
from bayeswood.base.phrases import Remedy
from bayeswood.base.work import check_cancelled
from bayeswood.cells import arrow
from bayeswood.cells.notes import Notes, field_of
from bayeswood.cells.raw import Raw
from bayeswood.cells.words import MOST_CHARACTERS
from bayeswood.formats.reader import Request, known_format, reading_table, suffix_of

_MOST_BYTES = 4 * (MOST_CHARACTERS + 1)  # no more of a file could count
_MARKS = {codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}
_NOT_DOCUMENTS = ("thumbs.db", "desktop.ini")


def texts_in(folder: Path) -> list[Path]:
    """The files, in order of name; none if it is not such a folder."""
    try:
        rooms = [path for path in _shown(folder) if path.is_dir()]
        files = [path for room in rooms for path in _shown(room) if path.is_file()]
    except (OSError, ValueError):  # the reader will say what is wrong
        return []
    suffixes = {suffix_of(path) for path in files} - {"", ".txt"}
    return [] if any(map(known_format, suffixes)) else files


def _shown(folder: Path) -> list[Path]:
    own = (path for path in folder.iterdir() if not path.name.startswith((".", "__")))
    return sorted(path for path in own if path.name.lower() not in _NOT_DOCUMENTS)


def read_texts(folder: Path, files: list[Path], request: Request) -> Raw:
    """The columns `text` and `class`; and `file`, if that is named as an id."""
    columns = {
        "text": [_text(path, request.options.encoding) for path in files],
        "class": [path.parent.name for path in files],
    }
    if "file" in request.verbatim:
        columns["file"] = [path.relative_to(folder).as_posix() for path in files]
    cells = {name: arrow.from_texts(texts) for name, texts in columns.items()}
    fields = [field_of(name, own, Notes(prose=name == "text")) for name, own in cells.items()]
    return Raw(pa.Table.from_arrays([*cells.values()], schema=pa.schema(fields)), {})


def _text(path: Path, encoding: str | None) -> str:
    check_cancelled()
    with reading_table(path), path.open("rb") as file:
        start = file.read(_MOST_BYTES)
    for each in [encoding] if encoding else [_MARKS.get(start[:2], "utf-8-sig"), "cp1252", "l1"]:
        try:
            text = codecs.getincrementaldecoder(each)().decode(start, len(start) < _MOST_BYTES)
        except (UnicodeError, LookupError, TypeError):
            continue
        if isinstance(text, str) and "\0" not in text:
            return text
    raise BayeswoodError(
        "{path} cannot be read as plain text. Take it out of the folder, or give the files' "
        "encoding, as in {encoding}.",
        path=path,
        encoding=Remedy("encoding", "utf-16-le"),
    )
