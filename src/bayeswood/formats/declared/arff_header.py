"""The declarations at the top of an ARFF file."""

import re
from collections.abc import Iterator
from datetime import datetime
from math import isnan
from typing import NamedTuple

from bayeswood.base.messages import BayeswoodError, warn
from bayeswood.base.phrases import Message, listed
from bayeswood.cells.dates import date_readings, days_of
from bayeswood.cells.limits import check_columns
from bayeswood.cells.numbers import PLAIN

_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|%.*|[{}]|['"].*|[^\s,{}%]+""")
_CLOSED = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|[^'"].*""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
# Java's date patterns, as strptime spells them.
_DATE_PARTS = {
    **{"yy": "%y", "MMM": "%b", "MMMM": "%B", "EEEE": "%A", "y": "%Y", "M": "%m", "d": "%d"},
    **{"D": "%j", "E": "%a", "H": "%H", "h": "%I", "m": "%M", "s": "%S", "S": "%f", "a": "%p"},
    **{"Z": "%z", "X": "%z", "z": "%Z"},
}


class ArffAttribute(NamedTuple):
    """`kind` is numeric, nominal, string, date or relational."""

    name: str
    kind: str
    levels: dict[str, int]
    date_format: str = ""
    omitted: str = ""  # the text of a string that a sparse row leaves out

    def value_of(self, text: str) -> float:
        """A cell's number, code or day. Raises ValueError if the attribute does not allow it."""
        if self.kind == "numeric":
            if PLAIN.fullmatch(text) or text.lstrip("+-") in ("NaN", "Infinity"):
                return float(text)
        elif self.kind == "date":
            if self.date_format:
                return days_of(datetime.strptime(text, self.date_format))
            if re.match(r"\d{4}-", text) and not isnan(day := date_readings(text)[0]):
                return day
        elif self.kind != "nominal":  # a string's levels are gathered as they come
            return self.levels.setdefault(text, len(self.levels))
        elif text in self.levels:
            return self.levels[text]
        raise ValueError(text)

    @property
    def allowed(self) -> str:
        """What its values must be."""
        words = {"numeric": Message("a number"), "date": Message("a date in the declared format")}
        return words.get(self.kind) or Message("one of {levels}", levels=listed(self.levels))


def tokens_of(line: str, where: str) -> list[str]:
    """A line's words, quoted texts and braces, without its comment."""
    tokens = _TOKEN.findall(line.rstrip("\r\n"))
    if tokens and tokens[-1][0] == "%":
        tokens.pop()
    if tokens and not _CLOSED.fullmatch(tokens[-1]):
        raise BayeswoodError("{where} has a quotation mark that is never closed.", where=where)
    return tokens


def unquoted(token: str) -> str:
    """The text that a token stands for."""
    if token[0] not in "'\"":
        return token
    return re.sub(r"\\(u[0-9a-fA-F]{4}|[0-3][0-7]{2}|.)", _unescaped, token[1:-1])


def _unescaped(match: re.Match[str]) -> str:
    code = match[1]
    if len(code) == 1:
        return _ESCAPES.get(code, code)
    letter = chr(int(code[1:], 16) if code[0] == "u" else int(code, 8))
    return letter.encode(errors="replace").decode()


def attributes_of(lines: Iterator[str], source: str) -> tuple[list[ArffAttribute], int]:
    """The declared attributes, and the number of the @data line."""
    attributes: list[ArffAttribute] = []
    depth = 0  # of relational attributes, whose own attributes are not columns
    for number, line in enumerate(lines, 1):
        where = Message("Line {number} of {source}", number=number, source=source)
        tokens = tokens_of(line, where)
        keyword = tokens[0].lower() if tokens else "@relation"
        if keyword == "@attribute":
            attribute = _attribute(tokens, where)
            if not depth:
                attributes.append(attribute)
                check_columns(len(attributes), source)
            depth += attribute.kind == "relational"
        elif keyword == "@end" and depth:
            depth -= 1
        elif keyword == "@data" and attributes and not depth:
            return attributes, number
        elif keyword != "@relation":
            raise BayeswoodError(
                "{where} starts with {tokens}, where an ARFF header needs @relation, @attribute "
                "or, after those, @data.",
                where=where,
                tokens=listed(tokens[:1]),
            )
    raise BayeswoodError(
        "{source} has no @data line, so it is not a whole ARFF file.", source=source
    )


def _attribute(tokens: list[str], where: str) -> ArffAttribute:
    if len(tokens) > 5 and tokens[-3] == "{" and tokens[-1] == "}":
        warn("{where} gives the attribute a weight. No method uses attribute weights.", where=where)
        tokens = tokens[:-3]
    name, kind = (unquoted(tokens[1]), tokens[2].lower()) if len(tokens) > 2 else ("", "")
    if kind == "{" and tokens[-1] == "}":
        levels = {unquoted(token): code for code, token in enumerate(tokens[3:-1])}
        if len(levels) < len(tokens[3:-1]):
            raise BayeswoodError("{where} declares a level twice. Remove one.", where=where)
        return ArffAttribute(name, "nominal", levels)
    if kind in ("numeric", "real", "integer"):
        return ArffAttribute(name, "numeric", {})
    if kind == "date" and len(tokens) > 3:
        pattern = " ".join(map(unquoted, tokens[3:]))
        return ArffAttribute(
            name, kind, {}, re.sub(r"'[^']*'|([a-zA-Z])\1*|%", _date_part, pattern)
        )
    if kind in ("string", "date", "relational"):
        return ArffAttribute(name, kind, {})
    raise BayeswoodError(
        "{where} needs a name and a type: numeric, string, date, or levels in braces. Quote a "
        "name that has spaces.",
        where=where,
    )


def _date_part(match: re.Match[str]) -> str:
    part = match[0]
    if not match[1]:
        return part.strip("'").replace("%", "%%") or "'"
    return _DATE_PARTS.get(part) or _DATE_PARTS.get(part[0], part)
