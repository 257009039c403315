"""A table that is a folder of parts, as Spark, Hive, Dask and Arrow write one."""

import re
from collections.abc import Mapping, Sequence
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa

from bayeswood.base.messages import BayeswoodError
from bayeswood.cells.values import as_code
from bayeswood.formats.frames import array_of
from bayeswood.formats.reader import Request, known_format, suffix_of

_MARKER = re.compile(r"_(?:SUCCESS|(?:common_)?metadata|(?:committed|started)_.*)|.*\.crc")
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


def is_marker(path: Path) -> bool:
    """Whether the file is one that such programs leave beside the parts."""
    return bool(_MARKER.fullmatch(path.name))


def parts_in(folder: Path) -> list[Path]:
    """The parts, in order of name; none if the folder is not a table."""
    if (folder / "_delta_log").is_dir() or (folder / ".hoodie").is_dir():
        raise BayeswoodError(
            "{folder} is a Delta or Hudi table, whose files may hold rows that were since changed "
            "or deleted. Export it as Parquet, or read it into a frame.",
            folder=folder,
        )
    files, waiting = list[Path](), [folder]
    while waiting:
        for path in waiting.pop().iterdir():
            if path.is_dir() and "=" in path.name:
                waiting.append(path)
            elif path.is_file() and not path.name.startswith(("_", ".")):
                files.append(path)
    parquet = [path for path in files if known_format(suffix_of(path)) is known_format(".parquet")]
    is_marked = (folder / "_SUCCESS").exists() or all(path.parent != folder for path in files)
    if is_marked or len(parquet) == len(files):
        return sorted(parquet or files)
    return []


def keys_of(paths: Sequence[Path], request: Request, are_parts: bool) -> list[dict[str, pa.Array]]:
    """For each file, the values that folders such as `year=2024` give to all its rows.

    A file that was named by itself gets only those that are asked for.
    """
    asked, found = {request.target, *request.codes, *(request.expected or ())}, []
    for path in paths:
        folders = takewhile(lambda name: "=" in name[1:], reversed(path.parent.parts))
        pairs = (map(unquote, name.split("=", 1)) for name in reversed(list(folders)))
        found.append({key: value for key, value in pairs if are_parts or key in asked})
    keys: list[dict[str, pa.Array]] = [{} for _ in paths]
    for name in dict.fromkeys(name for own in found for name in own):
        texts = [None if (text := own.get(name)) == _NO_VALUE else text for own in found]
        numbers = [text and as_code(text) for text in texts]
        is_plain = all(
            text is None or (not isinstance(number, str) and text in (str(number), f"{number}.0"))
            for text, number in zip(texts, numbers, strict=True)
        )
        values = array_of(numbers if is_plain and name not in request.verbatim else texts)
        for place, own in enumerate(keys):
            own[name] = values.slice(place, 1)
    return keys


def with_keys(table: pa.Table, keys: Mapping[str, pa.Array]) -> pa.Table:
    """The rows with the columns that their folders name, unless they have those already."""
    for name, value in keys.items():
        if name not in table.column_names:
            table = table.append_column(name, pa.repeat(value[0], len(table)))
    return table
