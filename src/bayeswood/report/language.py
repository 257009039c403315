"""The languages of a page. Templates are in English, which `templates/es.toml` translates."""

import tomllib
from collections.abc import Iterable
from functools import cached_property
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import Any

from bayeswood.base.messages import unknown
from bayeswood.report import LANGUAGES
from bayeswood.report.messages import Catalogue, by_place


class Language:
    """Words and numbers. Every language has the decimal point that the model's own labels have."""

    def __init__(self, code: str, *more: Traversable) -> None:
        """`more` are other folders of templates, each with a catalogue of its own."""
        if code not in LANGUAGES:
            raise unknown("language", code, LANGUAGES)
        self.code = code
        self.thousands = "," if code == "en" else "\u202f"
        self._texts: dict[str, str] = {}
        for folder in () if code == "en" else (files("bayeswood.report") / "templates", *more):
            self._texts |= tomllib.loads((folder / f"{code}.toml").read_text(encoding="utf-8"))

    def say(self, text: str, /, **values: Any) -> str:
        """The text in this language, with any `values` in their places."""
        translated: str = self._texts.get(text, text)
        return translated.format(**values) if values else translated

    def message(self, text: str) -> str:
        """One of the library's messages in this language; unchanged if it has no translation."""
        if self.code == "en" or text in self._texts:
            return self.say(text)
        return self._messages.translated(text)

    @cached_property
    def _messages(self) -> Catalogue:
        catalogue = files("bayeswood.report") / "templates" / f"{self.code}-messages.toml"
        # Some sentences of the pages, such as those about drift, are warnings too.
        shared = dict(by_place(*pair) for pair in self._texts.items() if pair[0].endswith("."))
        own = tomllib.loads(catalogue.read_text(encoding="utf-8"))
        return Catalogue(shared | own, self.thousands)

    def count(self, number: float, one: str, many: str) -> str:
        """`1 row`, `2,500 rows`."""
        return f"{self.amount(number)} {self.say(one if round(number, 1) == 1 else many)}"

    def amount(self, value: float) -> str:
        """A count or weight, with a decimal only while it is small."""
        text = f"{value:z,.{1 if abs(value) < 100 else 0}f}".removesuffix(".0")
        return text.replace(",", self.thousands)

    def number(self, value: float | None, digits: int = 3) -> str:
        return self.say("undefined") if value is None else f"{value:z.{digits}f}".replace("-", "−")

    def percent(self, share: float | None, digits: int = 1) -> str:
        return self.say("undefined") if share is None else f"{100 * share:z.{digits}f}%"

    def listing(self, names: Iterable[str], most: int = 12) -> str:
        """`a, b and c`, with a count in place of those past `most`."""
        items = list(names)
        if len(items) > most:
            items[most:] = [self.say("{n} more", n=self.amount(len(items) - most))]
        if len(items) < 2:
            return "".join(items)
        return self.say("{first} and {last}", first=", ".join(items[:-1]), last=items[-1])
