"""Files that may be gzipped, whatever they are called."""

import io
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from bayeswood.base.messages import BayeswoodError
from bayeswood.cells.limits import check_unpacked

_MAGIC = b"\x1f\x8b"
_PIECE_BYTES = 1 << 22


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
    try:
        while piece := stream.read(packed_piece if is_packed else next_piece()):
            check_unpacked(stream.tell(), size, name)
            yield piece
    except (EOFError, zlib.error):
        raise BayeswoodError(
            "{name} is cut short or damaged. Get another copy of it.", name=name
        ) from None


def unpacked(path: Path) -> str | io.BytesIO:
    """A binary file for a library to read: its path or, if it is gzipped, its content."""
    with path.open("rb") as file:
        if file.read(2) != _MAGIC:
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
        start = file.read(n_bytes)
    if start.startswith(_MAGIC):
        with suppress(zlib.error):  # reading it will say what is wrong
            packed = zlib.decompressobj(wbits=31)
            text = packed.decompress(start, 4 * n_bytes)
            return text, len(start) - len(packed.unconsumed_tail) - len(packed.unused_data)
    return start, len(start)
