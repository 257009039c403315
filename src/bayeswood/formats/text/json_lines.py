"""JSON with one object on each line, or one array of objects."""

import json
from pathlib import Path
from typing import Any

from bayeswood.base.messages import BayeswoodError
from bayeswood.base.phrases import Message
from bayeswood.cells.raw import Raw
from bayeswood.formats.frames import from_records
from bayeswood.formats.reader import Request
from bayeswood.formats.text.decoding import Text

SUFFIXES = (".jsonl", ".ndjson", ".json")
OPENING = rb'\s*(?:\[\s*)?\{\s*["}]'


def read(path: Path, request: Request) -> Raw:
    """The file's rows. An absent key is a missing value, and text means what it does in CSV."""
    text = Text(path, request.options.encoding, request.piped)
    if next(filter(str.strip, text.lines()), "").lstrip().startswith("["):
        rows = _objects("".join(text.lines()), text.name)
    else:
        lines = ((number, line) for number, line in enumerate(text.lines(), 1) if line.strip())
        rows = [
            row
            for n, line in lines
            for row in _objects(
                line, Message("Line {number} of {source}", number=n, source=text.name)
            )
        ]
    if not rows:
        raise BayeswoodError("{name} is empty.", name=text.name)
    if rows[0].get("format") in ("bayeswood-model", "bayeswood-network"):
        raise BayeswoodError(
            "{name} is a saved model, where a table is needed. To test it on a table, use "
            "validate; to label one, use predict.",
            name=text.name,
        )
    facts = {"format": "JSON", "encoding": text.encoding or "utf-8"}
    return Raw(from_records(rows, request.verbatim), facts, written=True, decimal=".")


def _objects(text: str, where: str) -> list[dict[str, Any]]:
    try:
        found = json.loads(text)
        rows = found if isinstance(found, list) else [found]
        if all(isinstance(row, dict) for row in rows):
            return rows
        reason = Message("it holds something else")
    except (ValueError, RecursionError) as error:
        reason = getattr(error, "msg", Message("it is too long or too deeply nested"))
    raise BayeswoodError(
        '{where} must be JSON rows such as {{"age": 31}} ({reason}).', where=where, reason=reason
    )
