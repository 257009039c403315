"""The words and marks of a network file that is written in a language of blocks."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from bayeswood.base.messages import BayeswoodError
from bayeswood.base.phrases import Message, any_of, listed


class Token(NamedTuple):
    text: str
    is_mark: bool
    line: int


class Tokens:
    """`pattern` has the groups word, quoted, mark, remark and open (what is never closed)."""

    def __init__(self, text: str, pattern: re.Pattern[str]) -> None:
        self.remarks: list[str] = []
        self.line = 1
        self._tokens = self._scan(text, pattern)

    def _scan(self, text: str, pattern: re.Pattern[str]) -> Iterator[Token]:
        line = 1
        for match in pattern.finditer(text):
            kind = match.lastgroup or ""
            if kind == "open":
                raise BayeswoodError(
                    "line {line}: {match} is never closed.", line=line, match=match[0]
                )
            if kind == "remark":
                self.remarks.append(match[kind].strip())
            elif kind in ("quoted", "mark", "word"):
                self.line = line
                yield Token(match[kind], kind == "mark", line)
            line += match[0].count("\n")

    def __iter__(self) -> Iterator[Token]:
        return self._tokens

    def error(self, wanted: str, found: Token | None) -> BayeswoodError:
        seen = Message("the end of the file") if found is None else listed([found.text])
        return BayeswoodError(
            "line {line}: Expected {wanted}, but found {seen}.",
            line=self.line,
            wanted=wanted,
            seen=seen,
        )

    def expect(self, *texts: str) -> Token:
        token = next(self._tokens, None)
        if token is None or token.text not in texts:
            raise self.error(any_of(map(repr, texts)), token)
        return token

    def words(self, end: str, skipped: str = "") -> list[str]:
        """The words up to the mark `end`."""
        words = []
        for token in self._tokens:
            if not token.is_mark:
                words.append(token.text)
            elif token.text == end:
                return words
            elif token.text not in skipped:
                raise self.error(repr(end), token)
        raise self.error(repr(end), None)
