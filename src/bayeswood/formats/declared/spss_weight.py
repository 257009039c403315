"""The variable that SPSS's WEIGHT BY names. The file keeps it, but pyreadstat leaves it out."""

import io
import struct
from pathlib import Path

_HEADER_BYTES, _LAYOUT_AT, _WEIGHT_AT = 176, 64, 76
_VARIABLE_RECORD = 2


def weight_place(content: str | io.BytesIO) -> int | None:
    """Its place among the numeric variables of a .sav file that has been read without fault.

    The header counts records of variables from 1, and text has one for each 8 bytes.
    """
    with Path(content).open("rb") if isinstance(content, str) else content as file:
        file.seek(0)
        header = file.read(_HEADER_BYTES)
        order = "<" if header[_LAYOUT_AT] else ">"
        n_numeric, width = 0, -1
        for _ in range(struct.unpack_from(f"{order}i", header, _WEIGHT_AT)[0]):
            record, width, has_label, n_missing = struct.unpack(f"{order}4i16x", file.read(32))
            if record != _VARIABLE_RECORD:
                return None
            label_bytes = struct.unpack(f"{order}i", file.read(4))[0] if has_label else 0
            file.seek((label_bytes + 3) // 4 * 4 + 8 * abs(n_missing), io.SEEK_CUR)
            n_numeric += width == 0
    return n_numeric - 1 if width == 0 else None
