"""Levels that files of format versions 1 and 2 spell otherwise than they are read today."""

import re

from msgspec.structs import replace

from bayeswood.cells.values import Level, as_printed, bytes_in
from bayeswood.schema.columns import Schema

_STORED_INTERVAL = re.compile(r"\{'left': (\S+), 'right': (\S+)\}")


def with_aliases(schema: Schema) -> Schema:
    """The schema, in which such a level keeps its spelling and is found by today's too."""
    aliases = {
        column.name: tuple((now, level) for level in column.levels or () for now in _as_read(level))
        for column in schema.columns
    }
    return schema.replacing(
        {k: replace(schema[k], aliases=own) for k, own in aliases.items() if own}
    )


def _as_read(level: Level) -> list[Level]:
    """The other forms of a float32, of a pandas interval and of a UUID."""
    if isinstance(level, float):
        return [as_printed(level)] if as_printed(level) != level else []
    if isinstance(level, str) and (ends := _STORED_INTERVAL.fullmatch(level)):
        return [f"({ends[1]}, {ends[2]}]", f"[{ends[1]}, {ends[2]})"]
    if isinstance(level, str) and len(stored := bytes_in(level) or b"") == 16:
        return [re.sub("(.{8})(.{4})(.{4})(.{4})", r"\1-\2-\3-\4-", stored.hex(), count=1)]
    return []
