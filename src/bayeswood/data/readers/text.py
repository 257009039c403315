"""From a file's bytes to UTF-8."""

import codecs
from pathlib import Path

import chardet
import pyarrow as pa

from bayeswood.base.messages import BayeswoodError, as_typed

# Left unrestricted, detection takes Spanish in Windows-1252 for a Central European encoding.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]


def utf8_of(path: Path, encoding: str | None) -> bytes:
    """The file's text, decompressed if its name ends in `.gz`."""
    with pa.input_stream(path, "gzip" if path.suffix.lower() == ".gz" else None) as stream:
        raw: bytes = stream.read()
    if not raw.strip():
        raise BayeswoodError(f"{path} is empty.")
    encoding = (
        encoding
        or chardet.detect(raw, max_bytes=len(raw), include_encodings=_ENCODINGS)["encoding"]
    )
    if encoding is None:
        raise BayeswoodError(f"{path} is not a text file, nor named as a format that can be read.")
    try:
        if codecs.lookup(encoding).name == "utf-8" and raw.isascii():
            return raw
        return raw.decode(encoding).encode()
    except (LookupError, UnicodeError) as error:
        raise BayeswoodError(
            f"Cannot read {path} as {encoding} ({error}). "
            f"Name its encoding, as in {as_typed('encoding', 'latin-1')}."
        ) from None
