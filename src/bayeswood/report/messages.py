"""Translating a finished message, by finding the English template that it was made from.

The library so stays free of languages, and a message that has no translation stays in English.
"""

import re
from collections.abc import Mapping
from itertools import count

# A text as `repr` writes it. It is the user's, so it is neither split nor translated.
QUOTED = r"""(?<!\w)(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")(?!\w)"""
_VALUE = rf"((?>{QUOTED}|.)*?)"
_SENTENCE = re.compile(rf"(?=\S)(?>{QUOTED}|.)+?\.(?= |$)")
_PLACE = re.compile(r"\{(\d?)(!?)\}")
_NAMED = re.compile(r"\{(\w+)\}")
_LISTS = ("{}; {}", "{}, or {}", "{}, {}", "{} and {} more", "{} and others", "{} and {}")
_LONGEST, _DEEPEST = 3000, 30


class Catalogue:
    """`catalogue` maps templates, which have `{}` for each value, to their translations."""

    def __init__(self, catalogue: Mapping[str, str], thousands: str) -> None:
        self._catalogue, self._thousands = catalogue, thousands
        # The more words a template has, the less likely it is to fit by chance.
        ranked = sorted(catalogue, key=lambda template: -len(template.replace("{}", "")))
        self._whole = [each for each in ranked if each[0].isupper() or each[-1] in ".?"]
        lists = [each for each in _LISTS if each in catalogue]
        self._any = list(dict.fromkeys([*self._whole, *lists, *ranked]))

    def translated(self, text: str, depth: int = 0) -> str:
        """A whole message or, at some `depth`, a value in one, which may be a phrase or a list."""
        if depth and re.fullmatch(r"\d{1,3}(,\d{3})+", text):
            return text.replace(",", self._thousands)
        if len(text) > _LONGEST or depth > _DEEPEST:
            return text
        if depth and len(sentences := _SENTENCE.findall(text)) > 1 and " ".join(sentences) == text:
            each = [self.translated(sentence) for sentence in sentences]
            if {*each}.isdisjoint(sentences):
                return " ".join(each)
        for template in self._any if depth else self._whole:
            if (values := _values_in(text, template)) is not None:
                return self._filled(self._catalogue[template], values, depth + 1)
        return text

    def _filled(self, translation: str, values: tuple[str, ...], depth: int) -> str:
        following = count()

        def value_for(place: re.Match[str]) -> str:
            value = values[int(place[1]) if place[1] else next(following)]
            return value if place[2] else self.translated(value, depth)

        return _PLACE.sub(value_for, translation)


def _values_in(text: str, template: str) -> tuple[str, ...] | None:
    pieces = template.split("{}")
    if not all(piece in text for piece in pieces):
        return None
    found = re.fullmatch(_VALUE.join(map(re.escape, pieces)), text, re.DOTALL)
    return found.groups() if found else None


def by_place(english: str, translation: str) -> tuple[str, str]:
    """A text of the pages and its translation, with places for values instead of names."""
    places = {name: place for place, name in enumerate(_NAMED.findall(english))}
    return _NAMED.sub("{}", english), _NAMED.sub(lambda m: f"{{{places[m[1]]}!}}", translation)
