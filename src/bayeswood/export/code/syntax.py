"""How each programming language spells the shapes of `constants`."""

import math
import re
from collections.abc import Iterable, Sequence
from typing import Any

from bayeswood.export.code.constants import Codes, Record, ScoreRows, Series, Word
from bayeswood.export.text import comment_text

_WIDTH = 88
_MOST_COMMENTED = 400  # scores in a table that somebody might read
_DECIMALS = 12  # of a log score in a larger one, which is far within the 1e-9 of an answer
_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t"}
Brackets = tuple[str, str]


class Syntax:
    """The layout that the languages share. A subclass gives the brackets and the words."""

    step = "    "
    comment_mark = "//"
    infinity: str
    truth = ("false", "true")
    # Letters that are printable, but would be misread inside a string.
    risky = re.compile(r'["\\]')

    def spell(self, value: Any) -> str:
        """`value` as an expression, of one line or many."""
        match value:
            case bool():
                return self.truth[value]
            case int():
                return str(value)
            case float():
                return self.number(value)
            case str():
                return self.string(value)
            case Word():
                return self.word(value)
            case Record():
                return self.record(value)
            case Series():
                return self.series(value)
            case ScoreRows():
                return self.rows(value)
            case _:
                return self.codes(value)

    def number(self, value: float) -> str:
        """The shortest digits that give back the same double."""
        if math.isinf(value):
            return ("-" if value < 0 else "") + self.infinity
        return repr(value + 0.0).removesuffix(".0") if abs(value) < 1e9 else repr(value)

    def string(self, text: str) -> str:
        text = self.risky.sub(lambda found: self._escaped(found[0]), text)
        if not text.isprintable():
            text = "".join(each if each.isprintable() else self._escaped(each) for each in text)
        return f'"{text}"'

    def _escaped(self, letter: str) -> str:
        return _ESCAPES.get(letter) or self.escape(letter)

    def escape(self, letter: str) -> str:
        return f"\\u{ord(letter):04x}" if ord(letter) <= 0xFFFF else f"\\U{ord(letter):08x}"

    def comment(self, text: str) -> str:
        return f"{self.comment_mark} {comment_text(text)}"

    def word(self, word: Word) -> str:
        return self.string(word.name)

    def record(self, record: Record) -> str:
        fields = [self.field(name, self.spell(value)) for name, value in record.fields.items()]
        brackets = self.record_brackets(record.type)
        # A tree is easiest to follow at one node to a line.
        width = 2 * _WIDTH if record.type == "Node" else _WIDTH
        return _on_one_line(brackets, fields, width) or self.block(
            brackets, (f"{field}," for field in fields)
        )

    def series(self, series: Series) -> str:
        return self.items(self.series_brackets(series.type, len(series.items)), series.items)

    def items(self, brackets: Brackets, items: Sequence[Any]) -> str:
        if items and isinstance(items[0], Record):
            return self.block(brackets, map(self._entry, items))
        return self.filled(brackets, list(map(self.spell, items)))

    def _entry(self, record: Record) -> str:
        above = f"{self.comment(record.comment)}\n" if record.comment else ""
        return _indented(f"{above}{self.record(record)},", "  " * record.indent)

    def dense(self, numbers: list[float]) -> str:
        texts = list(map(self.number, numbers))
        lines = (",".join(texts[n : n + 32]) + "," for n in range(0, len(texts), 32))
        return self.block(self.series_brackets("double", len(texts)), lines)

    def rows(self, rows: ScoreRows) -> str:
        if rows.values.size > _MOST_COMMENTED:
            return self.dense([round(x, _DECIMALS) for x in rows.values.ravel().tolist()])
        lines = [", ".join(map(self.number, row)) + "," for row in rows.values.tolist()]
        width = max(map(len, lines))
        return self.block(
            self.series_brackets("double", rows.values.size),
            (
                f"{line:{width}}  {self.comment(comment)}" if comment else line
                for line, comment in zip(lines, rows.comments, strict=True)
            ),
        )

    def codes(self, codes: Codes) -> str:
        pairs = [self.pair(self.spell(key), code) for key, code in codes.codes.items()]
        return self.filled(self.codes_brackets(codes.type, len(pairs)), pairs)

    def filled(self, brackets: Brackets, items: list[str]) -> str:
        """The items between brackets, as many to a line as fit."""
        if short := _on_one_line(brackets, items, _WIDTH):
            return short
        lines = [""]
        for item in items:
            if lines[-1] and len(lines[-1]) + len(item) > _WIDTH:
                lines.append("")
            lines[-1] += f"{item}, "
        return self.block(brackets, map(str.rstrip, lines))

    def block(self, brackets: Brackets, lines: Iterable[str]) -> str:
        inside = _indented("\n".join(lines), self.step)
        return f"{brackets[0].rstrip()}\n{inside}\n{brackets[1].lstrip()}"

    def field(self, name: str, value: str) -> str:
        raise NotImplementedError

    def pair(self, key: str, code: int) -> str:
        return f"{{{key}, {code}}}"

    def record_brackets(self, type: str) -> Brackets:
        raise NotImplementedError

    def series_brackets(self, type: str, length: int) -> Brackets:
        return "[", "]"

    def codes_brackets(self, type: str, length: int) -> Brackets:
        raise NotImplementedError


def _indented(text: str, margin: str) -> str:
    return margin + text.replace("\n", "\n" + margin)


def _pascal_case(name: str) -> str:
    return name.title().replace("_", "")


def _on_one_line(brackets: Brackets, items: list[str], width: int) -> str | None:
    inside = ", ".join(items)
    fits = len(inside) <= width and "\n" not in inside
    return brackets[0] + inside + brackets[1] if fits else None


class Python(Syntax):
    comment_mark = "#"
    infinity = "math.inf"
    truth = ("False", "True")

    def field(self, name: str, value: str) -> str:
        return f"{name}={value}"

    def pair(self, key: str, code: int) -> str:
        return f"{key}: {code}"

    def record_brackets(self, type: str) -> Brackets:
        return f"{type}(", ")"

    def codes_brackets(self, type: str, length: int) -> Brackets:
        return "{", "}"


class JavaScript(Syntax):
    step = "  "
    infinity = "Infinity"
    risky = re.compile(r'["\\]|<(?=[/!a-zA-Z])')  # a tag could end the <script> that holds it

    def dense(self, numbers: list[float]) -> str:
        """A web page must load it, and whole millionths are shorter."""
        if not all(abs(x) < 1e3 and round(x * 1e6) / 1e6 == x for x in numbers):
            return super().dense(numbers)
        return super().dense([float(round(x * 1e6)) for x in numbers]) + ".map((n) => n / 1e6)"

    def escape(self, letter: str) -> str:
        return f"\\u{{{ord(letter):x}}}"

    def field(self, name: str, value: str) -> str:
        return f"{name[0]}{_pascal_case(name)[1:]}: {value}"

    def pair(self, key: str, code: int) -> str:
        return f"[{key}, {code}]"

    def record_brackets(self, type: str) -> Brackets:
        return "{ ", " }"

    def codes_brackets(self, type: str, length: int) -> Brackets:
        return "new Map([", "])"


class CSharp(Syntax):
    infinity = "double.PositiveInfinity"
    # A constructor call is code, and .NET cannot compile one method that has very many.
    most_per_method = 400

    def number(self, value: float) -> str:
        return "double.NegativeInfinity" if value == -math.inf else super().number(value)

    def word(self, word: Word) -> str:
        return f"{word.type}.{word.name.title()}"

    def field(self, name: str, value: str) -> str:
        return f"{_pascal_case(name)} = {value}"

    def series(self, series: Series) -> str:
        parts = self._parts(series)
        if len(parts) < 2:
            return super().series(series)
        lists = (Syntax.series(self, Series(series.type, part)) for part in parts)
        return self.block(("Join(", ")"), [",\n".join(f"() => {each}" for each in lists)])

    def _parts(self, series: Series) -> list[list[Any]]:
        """The items, in runs that each fit in a method."""
        parts: list[list[Any]] = []
        room = 0.0
        for item in series.items if series.type not in ("int", "double") else ():
            if (cost := self._cost(item)) > room:
                parts.append([])
                room = self.most_per_method
            parts[-1].append(item)
            room -= cost
        return parts

    def _cost(self, value: Any) -> float:
        """Roughly the constructor calls that a value adds to the method that it is written in."""
        match value:
            case Record():
                return 1 + sum(map(self._cost, value.fields.values()))
            case Series():
                parts = self._parts(value)
                inside = (self._cost(item) for part in parts for item in part)
                return len(parts) if len(parts) > 1 else 1 + sum(inside)
            case Codes():
                return 1 + self._cost(Series(value.type, [*value.codes]))
        return 0.2 if isinstance(value, str) else 0

    def codes(self, codes: Codes) -> str:
        keys, values = Series(codes.type, [*codes.codes]), Series("int", [*codes.codes.values()])
        parts = [self.series(keys), self.series(values)]
        brackets = ("Codes(", ")")
        return _on_one_line(brackets, parts, _WIDTH) or self.block(brackets, [",\n".join(parts)])

    def record_brackets(self, type: str) -> Brackets:
        return f"new {type} {{ ", " }"

    def series_brackets(self, type: str, length: int) -> Brackets:
        return f"new {type}[] {{ ", " }"


class C(Syntax):
    """A list is its length and a pointer. A look-up is sorted by key, for `bsearch`."""

    infinity = "INFINITY"
    risky = re.compile(r'["\\]|(?<=\?)\?')  # two question marks begin a trigraph

    def escape(self, letter: str) -> str:
        return "".join(f"\\{byte:03o}" for byte in letter.encode())

    def array(self, series: Series) -> str:
        """The initialiser of a plain array, which has no length beside it."""
        return self.items(("{", "}"), series.items)

    def word(self, word: Word) -> str:
        return word.name.upper()

    def field(self, name: str, value: str) -> str:
        return f".{name} = {value}"

    def codes(self, codes: Codes) -> str:
        return super().codes(Codes(codes.type, dict(sorted(codes.codes.items()))))

    def record_brackets(self, type: str) -> Brackets:
        return "{", "}"

    def series_brackets(self, type: str, length: int) -> Brackets:
        return (f"{{{length}, (const {type}[]){{", "}}") if length else ("{0, NULL", "}")

    def codes_brackets(self, type: str, length: int) -> Brackets:
        return self.series_brackets("TextCode" if type == "string" else "NumberCode", length)
