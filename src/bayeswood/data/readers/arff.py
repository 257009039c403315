"""Weka's ARFF files."""

import re
from pathlib import Path

import numpy as np
import pyarrow as pa

from bayeswood.base.messages import BayeswoodError, listed
from bayeswood.data import arrow
from bayeswood.data.readers import Request
from bayeswood.data.readers.text import utf8_of

_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|%.*|[{}]|[^\s,{}%]+""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


def read(path: Path, request: Request) -> pa.Table:
    """The file's rows. Nominal attributes keep the declared order of their levels."""
    attributes: list[tuple[str, list[str] | None]] = []
    rows: list[list[str]] | None = None
    line_numbers: list[int] = []
    for number, line in enumerate(utf8_of(path, request.options.encoding).decode().split("\n"), 1):
        tokens = [token for token in _TOKEN.findall(line) if token[0] != "%"]
        if not tokens:
            continue
        if rows is not None:
            if len(tokens) != len(attributes):
                raise BayeswoodError(
                    f"Line {number} of {path} has {len(tokens)} values, "
                    f"but the header declares {len(attributes)} attributes."
                )
            rows.append(tokens)
            line_numbers.append(number)
        elif tokens[0].lower() == "@attribute":
            attributes.append(_attribute(tokens, f"Line {number} of {path}"))
        elif tokens[0].lower() == "@data":
            rows = []
    if rows is None:
        raise BayeswoodError(f"{path} has no @data line, so it is not an ARFF file.")
    columns = [
        _column([row[place] for row in rows], name, levels, line_numbers, path)
        for place, (name, levels) in enumerate(attributes)
    ]
    return pa.Table.from_arrays(columns, names=[name for name, _ in attributes])


def _attribute(tokens: list[str], where: str) -> tuple[str, list[str] | None]:
    if len(tokens) > 3 and tokens[2] == "{" and tokens[-1] == "}":
        return _unquoted(tokens[1]), [_unquoted(token) for token in tokens[3:-1]]
    if len(tokens) > 2 and tokens[2].lower() in ("numeric", "real", "integer"):
        return _unquoted(tokens[1]), None
    raise BayeswoodError(f"{where} does not declare a numeric or nominal attribute.")


def _unquoted(token: str) -> str:
    if token[0] not in "'\"":
        return token
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), token[1:-1])


def _column(
    tokens: list[str], name: str, levels: list[str] | None, line_numbers: list[int], path: Path
) -> pa.Array:
    code_of = {level: code for code, level in enumerate(levels or ())}
    meaning: dict[str, float] = {"?": np.nan if levels is None else len(levels)}
    for token in dict.fromkeys(tokens):
        try:
            if token != "?":
                text = _unquoted(token)
                meaning[token] = float(text) if levels is None else code_of[text]
        except (KeyError, ValueError):
            allowed = "a number" if levels is None else f"one of {listed(levels)}"
            raise BayeswoodError(
                f"Line {line_numbers[tokens.index(token)]} of {path} has {token} for {name!r}, "
                f"which must be {allowed}."
            ) from None
    values = np.array([meaning[token] for token in tokens], np.float64)
    if levels is None:
        return arrow.from_numpy(values, np.isnan(values))
    return arrow.from_codes(values.astype(np.int32), arrow.from_texts(levels))
