"""From a file's bytes to UTF-8, a block of whole lines at a time."""

import codecs
import io
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import IO

from bayeswood.base.messages import BayeswoodError
from bayeswood.base.phrases import Message, Remedy
from bayeswood.cells.limits import MOST_LINE_BYTES
from bayeswood.formats.packing import pieces
from bayeswood.formats.reader import STANDARD_INPUT

BLOCK_BYTES = 1 << 22
# Left unrestricted, detection takes Spanish in Windows-1252 for a Central European encoding.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]


class Text:
    """A text file, gzipped or not, that can be gone through any number of times."""

    def __init__(self, path: Path, encoding: str | None, piped: bytes | None = None) -> None:
        self.name = Message("standard input") if path == STANDARD_INPUT else str(path)
        self.encoding = encoding  # None for as long as nothing but ASCII has been seen
        self.position = 0  # bytes of the file that have been gone through
        self._path = path
        if piped is None and path == STANDARD_INPUT:
            piped = sys.stdin.buffer.read()
        elif piped is None and not path.is_file():
            piped = path.read_bytes()
        self.piped, self.is_piped = piped, piped is not None
        self.size = path.stat().st_size if piped is None else len(piped)

    def blocks(self) -> Iterator[bytes]:
        """The text in blocks, each of which ends where a line does."""
        rest = b""
        for number, piece in enumerate(self._utf8()):
            if not number:
                piece = piece.removeprefix(codecs.BOM_UTF8)
            if b"\0" in piece:
                raise self._not_text()
            end = (piece.rfind(b"\n") + 1) or (piece.rfind(b"\r") + 1)
            if end:
                yield b"".join([rest, memoryview(piece)[:end]]) if rest else piece[:end]
                rest = b""
            rest += piece[end:]
            if len(rest) > MOST_LINE_BYTES:
                raise BayeswoodError(
                    "{name} has a line longer than the limit of {most_line_bytes} MB. A table "
                    "needs one line for each row.",
                    name=self.name,
                    most_line_bytes=MOST_LINE_BYTES // 10**6,
                )
        if rest := rest.removesuffix(b"\x1a"):  # the end-of-file mark of DOS
            yield rest + b"\n"

    def is_plain(self) -> bool:
        """Whether any of the file's lines can be decoded without those before it."""
        with self._path.open("rb") as file:
            start = file.read(1000)
        return not start.startswith(b"\x1f\x8b") and b"\0" not in start

    def lines(self) -> Iterator[str]:
        """Each line, with its ending."""
        for block in self.blocks():
            yield from lines_of(block)

    def _utf8(self) -> Iterator[bytes]:
        decoder = None
        pieces = self._pieces()
        try:
            for piece in pieces:
                if self.encoding is None and (not piece.isascii() or b"\0" in piece):
                    piece += next(pieces, b"")  # so that one letter at its end does not decide
                    self.encoding = detected_encoding(piece)
                    if self.encoding is None:
                        raise self._not_text()
                if self.encoding is not None and decoder is None:
                    "".encode(self.encoding)  # refuses a codec that is not for text
                    decoder = codecs.getincrementaldecoder(self.encoding)()
                yield piece if decoder is None else decoder.decode(piece).encode()
            if decoder is not None:
                decoder.decode(b"", final=True)
        except (LookupError, UnicodeError) as error:
            raise BayeswoodError(
                "Cannot read {name} as {encoding} ({error}). Name its encoding, as in {remedy}.",
                name=self.name,
                encoding=self.encoding,
                error=error,
                remedy=Remedy("encoding", "latin-1"),
            ) from None

    def _not_text(self) -> BayeswoodError:
        return BayeswoodError(
            "{name} is not a text file, nor named as a format that can be read, such as .xlsx or "
            ".sav. If it is text, name its encoding: {encoding}.",
            name=self.name,
            encoding=Remedy("encoding", "utf-16"),
        )

    def _pieces(self) -> Iterator[bytes]:
        with self._path.open("rb") if self.piped is None else io.BytesIO(self.piped) as file:
            for piece in pieces(
                file, self.name, self.size, BLOCK_BYTES, partial(_to_line_end, file)
            ):
                self.position = file.tell()
                yield piece


def _to_line_end(file: IO[bytes]) -> int:
    """The size of a next piece that is likely to be whole lines, and so needs no copying."""
    start = file.tell()
    file.seek(start + BLOCK_BYTES)
    more = len(file.readline(BLOCK_BYTES // 64))
    file.seek(start)
    return BLOCK_BYTES + more


def detected_encoding(sample: bytes) -> str | None:
    """The encoding of some text, or None if it is not text."""
    import chardet

    found = chardet.detect(sample, max_bytes=len(sample), include_encodings=_ENCODINGS)
    return found["encoding"] and found["encoding"].lower()


def utf8_of(path: Path, encoding: str | None) -> bytes:
    """The whole text of a file."""
    return b"".join(Text(path, encoding).blocks())


def lines_of(block: bytes) -> Iterator[str]:
    """The lines of a block, with their endings."""
    return io.TextIOWrapper(io.BytesIO(block), "utf-8", newline="")
