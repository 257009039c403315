"""PostgreSQL's own types, read so that the library and exported SQL see the same values."""

import re
from collections.abc import Callable
from contextlib import closing
from typing import Any

from bayeswood.formats.reader import Request

# The numbers of types in `pg_type`, which never change.
_CHARACTER = 1042
_NATIVE = {
    *(16, 17, 25, _CHARACTER, 1043, 2950),  # boolean, bytea, text, char, varchar, uuid
    *(20, 21, 23, 700, 701, 1700),  # the numbers
    *(1082, 1083, 1114, 1184, 1186),  # date, time, the timestamps, interval
}
_END = re.compile(r";(?:\s|;|--[^\n']*)*+\Z")


def as_exports_see_it(
    query: str, request: Request, run: Callable[[str], Any], quoted: Callable[[str], str]
) -> str:
    """The query, with the server's text in place of a value that each driver spells its own way."""
    inner = f"(\n{_END.sub('', query)}\n) AS given"
    with closing(run(f"SELECT * FROM {inner} LIMIT 0")) as empty:
        columns = [(each[0], each[1]) for each in empty.cursor.description]

    def is_cast(name: str, kind: int) -> bool:
        # A cast drops the padding of char(n), which a model that was fitted elsewhere never saw.
        if kind == _CHARACTER and name not in request.verbatim:
            levels = (request.expected or {}).get(name)
            return bool(levels) and not any(str(level).endswith(" ") for level in levels or ())
        return kind not in _NATIVE

    if not any(is_cast(*column) for column in columns):
        return query
    places = [f"c{place}" for place in range(len(columns))]
    selected = (
        f"{f'CAST({place} AS TEXT)' if is_cast(name, kind) else place} AS {quoted(name)}"
        for place, (name, kind) in zip(places, columns, strict=True)
    )
    return f"SELECT {', '.join(selected)} FROM {inner} ({', '.join(places)})"
