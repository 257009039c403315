"""Whether a table fits in the budget. The answer depends on the input alone, not on the machine."""

import zlib
from contextlib import suppress
from pathlib import Path

from bayeswood.data.readers import FORMATS, suffix_of
from bayeswood.data.reading import reading_table

CELL_BYTES = 20  # a cell as it is parsed, as it is learnt from, and its bin
SAMPLE_SHARE = 1 / 4  # of the budget; the rest is for the learner and the batches
_GLANCE_BYTES = 1 << 18


def format_of(path: Path) -> str:
    """The name of the module that reads a file."""
    return FORMATS.get(suffix_of(path), "delimited")


def size_text(size: float) -> str:
    """A round value of the option `memory` that is above `size` bytes."""
    return f"{size // 10**6 + 1:.0f}MB" if size < 10**9 else f"{size // 10**9 + 1:.0f}GB"


def memory_needed(path: Path) -> float:
    """Roughly the bytes that the rows of a text or Parquet file take in memory."""
    with reading_table(path) as path:
        if format_of(path) == "parquet":
            from pyarrow.parquet import read_metadata

            about = read_metadata(path)
            return CELL_BYTES * about.num_rows * about.num_columns
        with path.open("rb") as file:
            text = start = file.read(_GLANCE_BYTES)
        used = len(start)
        if start.startswith(b"\x1f\x8b"):
            with suppress(zlib.error):  # the reader will say what is wrong
                gzip = zlib.decompressobj(wbits=31)
                text = gzip.decompress(start, 4 * _GLANCE_BYTES)
                used -= len(gzip.unconsumed_tail) + len(gzip.unused_data)
        cells = text.count(b"\n") + max(map(text.count, b",;\t|"))
        return max(CELL_BYTES * cells, 2 * len(text)) * path.stat().st_size / max(used, 1)
