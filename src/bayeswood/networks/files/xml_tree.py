"""The elements of a network file in XML, each with its line. Tags match in either case."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any
from xml.parsers import expat

from bayeswood.base.messages import BayeswoodError
from bayeswood.base.phrases import Message

_MOST_DEPTH = 20


@dataclass
class Element:
    tag: str
    line: int
    dialect: str
    attributes: dict[str, str]
    pieces: list[str] = field(default_factory=list)
    children: list["Element"] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "".join(self.pieces).strip()

    def all(self, tag: str) -> list["Element"]:
        return [child for child in self.children if child.tag == tag.lower()]

    def within(self, tag: str) -> Iterator["Element"]:
        """Like `all`, at any depth."""
        for child in self.children:
            yield from [child] if child.tag == tag.lower() else child.within(tag)

    def attribute(self, name: str) -> str:
        if name not in self.attributes:
            raise BayeswoodError(
                "line {line}: <{tag}> needs the attribute {name}.",
                line=self.line,
                tag=self.tag,
                name=name,
            )
        return self.attributes[name]

    def texts(self, tag: str) -> list[str]:
        return [child.text for child in self.all(tag)]

    def one(self, tag: str) -> "Element":
        found = self.all(tag)
        if len(found) != 1:
            raise BayeswoodError(
                "line {line}: {dialect} needs one <{tag}> here, and there are {n}.",
                line=self.line,
                dialect=self.dialect,
                tag=tag,
                n=len(found),
            )
        return found[0]


def parse(text: str, dialect: str) -> Element:
    parser = expat.ParserCreate()
    path = [Element("", 1, dialect, {})]

    def start(tag: str, attributes: dict[str, str]) -> None:
        if len(path) > _MOST_DEPTH:
            refuse(
                Message(
                    "The elements are nested over {most} deep, far more than {dialect} needs.",
                    most=_MOST_DEPTH,
                    dialect=dialect,
                )
            )
        element = Element(tag.lower(), parser.CurrentLineNumber, dialect, attributes)
        path[-1].children.append(element)
        path.append(element)

    def refuse(reason: str) -> None:
        raise BayeswoodError(
            "line {line}: {reason}",
            line=parser.CurrentLineNumber,
            reason=reason,
        )

    def refuse_entity(*_: Any) -> None:
        refuse(
            Message("XML entities of the file's own are not read. Write out their text instead.")
        )

    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: path.pop()
    parser.CharacterDataHandler = lambda piece: path[-1].pieces.append(piece)
    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse_entity
    parser.specified_attributes = True  # a long default would be copied into every element
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        raise BayeswoodError(
            "line {line}: The XML is broken ({reason}).",
            line=error.lineno,
            reason=expat.ErrorString(error.code),
        ) from None
    return path[0]


def tidy(text: str) -> str:
    """XML cannot hold control characters, and its readers tidy white space."""
    return " ".join(re.sub("[\0-\x1f\ufffe\uffff]", " ", text).split()) or "_"
