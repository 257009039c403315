"""Files that may be gzipped, or be the one table in a zip archive, whatever they are called."""

import io
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import IO, TYPE_CHECKING, Any

from bayeswood.base.messages import BayeswoodError
from bayeswood.base.phrases import listed
from bayeswood.cells.limits import check_unpacked

if TYPE_CHECKING:
    from zipfile import ZipFile, ZipInfo

_MAGIC = b"\x1f\x8b"
ZIP_MAGIC = b"PK\x03\x04"
_PIECE_BYTES = 1 << 22
_WORKBOOK_PARTS = ("[Content_Types].xml", "mimetype", "content.xml")
# What comes with a table, to describe it.
_PAPERS = (
    r"(?i)(.*/)?((read_?me|l[eé][ea]me|licen[sc]e|index)[^/]*"
    r"|[^/]*\.(pdf|docx?|rtf|md|html?|xml|names|png|jpe?g|do|sps))"
)


def _zipped(file: IO[bytes], name: Any) -> "tuple[ZipFile, ZipInfo] | None":
    """The archive and its table; None for any other file, such as a workbook."""
    is_zip = file.read(4) == ZIP_MAGIC
    file.seek(0)
    if not is_zip:
        return None
    import zipfile

    try:
        archive = zipfile.ZipFile(file)
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        if str(name).lower().endswith(".zip"):
            raise _damaged(name) from None
        return None
    finally:
        file.seek(0)
    if any(n in _WORKBOOK_PARTS or n.startswith("xl/") for n in archive.namelist()):
        return None
    members = [
        member
        for member in archive.infolist()
        if not member.is_dir() and not re.search(r"(^|/)(\.[^./]|__MACOSX/)", member.filename)
    ]
    tables = [member for member in members if not re.fullmatch(_PAPERS, member.filename)] or members
    if len(tables) != 1:
        raise BayeswoodError(
            "{name} should hold one table, but has {files}. Unpack it, and name the file to read.",
            name=name,
            files=listed([member.filename for member in tables], 5) if tables else 0,
        )
    if tables[0].flag_bits & 1:
        raise BayeswoodError(
            "{path} is protected by a password. Open it, and save a copy that has none.", path=name
        )
    return archive, tables[0]


def name_within(path: Path) -> str:
    """The name of the table that a `.zip` holds; for any other file, its own."""
    if path.suffix.lower() == ".zip" and path.is_file():
        with path.open("rb") as file:
            if found := _zipped(file, path):
                return PurePosixPath(found[1].filename).name
    return path.name


def _damaged(name: Any) -> BayeswoodError:
    return BayeswoodError("{name} is cut short or damaged. Get another copy of it.", name=name)


def pieces(
    file: IO[bytes], name: Any, size: int, packed_piece: int, next_piece: Callable[[], int]
) -> Iterator[bytes]:
    """The content of a file of `size` bytes. If not packed, it comes `next_piece` at a time."""
    stream: Any = file
    is_packed = file.read(2) == _MAGIC
    file.seek(0)
    if is_packed:
        import gzip

        stream = gzip.GzipFile(fileobj=file)
    faults: tuple[type[Exception], ...] = (EOFError, zlib.error)
    if zipped := _zipped(file, name):
        from zipfile import BadZipFile

        is_packed, faults = True, (*faults, BadZipFile)
    try:
        stream = zipped[0].open(zipped[1]) if zipped else stream
        while piece := stream.read(packed_piece if is_packed else next_piece()):
            check_unpacked(stream.tell(), size, name)
            yield piece
    except faults:
        raise _damaged(name) from None
    except NotImplementedError:  # Deflate64, with which Windows packs large files
        raise BayeswoodError(
            "{name} is packed in a way that cannot be read. Unpack it first.", name=name
        ) from None


def unpacked(path: Path) -> str | io.BytesIO:
    """A binary file for a library to read: its path or, if it is packed, its content."""
    with path.open("rb") as file:
        if not _zipped(file, path) and file.read(2) != _MAGIC:
            return str(path)
        file.seek(0)
        content = io.BytesIO()
        content.writelines(
            pieces(file, path, path.stat().st_size, _PIECE_BYTES, lambda: _PIECE_BYTES)
        )
    content.seek(0)
    return content


def glance(path: Path, n_bytes: int) -> tuple[bytes, int]:
    """The start of a file's content, and how many of the file's own bytes hold that."""
    with path.open("rb") as file:
        if zipped := _zipped(file, path):
            size, packed_size = zipped[1].file_size, zipped[1].compress_size
            text = next(pieces(file, path, path.stat().st_size, n_bytes, lambda: n_bytes), b"")
            return text, len(text) * packed_size // max(size, 1)
        start = file.read(n_bytes)
    if start.startswith(_MAGIC):
        with suppress(zlib.error):  # reading it will say what is wrong
            packed = zlib.decompressobj(wbits=31)
            text = packed.decompress(start, 4 * n_bytes)
            return text, len(start) - len(packed.unconsumed_tail) - len(packed.unused_data)
    return start, len(start)
