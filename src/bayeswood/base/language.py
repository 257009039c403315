"""Saying phrases in a language, from the one catalogue in `locale/`."""

from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bayeswood.base import numerals
from bayeswood.base.messages import unknown
from bayeswood.base.phrases import Message, Phrase, Remedy, in_sense

if TYPE_CHECKING:
    from gettext import NullTranslations

LANGUAGES = ("en", "es")
DOMAIN, LOCALE = "bayeswood", Path(__file__).parent.parent / "locale"


@cache
def _catalogue(code: str) -> "NullTranslations":
    import gettext

    return gettext.translation(DOMAIN, LOCALE, [code])


@dataclass(eq=False)
class Language:
    """Words and numbers. Every language has the decimal point that the model's own labels have.

    What is `typeset` is for a page or a drawing. `word_remedy` is how its reader gives an option.
    """

    code: str = "en"
    typeset: bool = False
    word_remedy: Callable[[Remedy], str] = str

    def __post_init__(self) -> None:
        if self.code not in LANGUAGES:
            raise unknown(in_sense("of people", "language"), self.code, LANGUAGES)
        self.thousands = "," if self.code == "en" else "\u202f"

    def translation(self, template: str, sense: str = "") -> str:
        if self.code == "en":
            return template
        catalogue = _catalogue(self.code)
        return catalogue.pgettext(sense, template) if sense else catalogue.gettext(template)

    def noun(self, one: str, many: str, number: float) -> str:
        """The form of a noun that goes with the number."""
        if self.code == "en":
            return one if number == 1 else many
        whole = int(number) if float(number).is_integer() else 2
        return _catalogue(self.code).npgettext("counted", one, many, whole)

    def parts(self, text: str) -> Iterator[str]:
        """The text as plain strings in this language, and the remedies that stand among them."""
        if isinstance(text, Phrase) and not isinstance(text, Remedy):
            for part in text.parts(self):
                yield from self.parts(part)
        else:
            yield text

    def text(self, text: str) -> str:
        """A phrase in this language. Any other text is the user's, and stays as it is."""
        if not isinstance(text, Phrase):
            return text
        return "".join(
            self.word_remedy(p) if isinstance(p, Remedy) else p for p in self.parts(text)
        )

    def say(self, template: str, /, **values: Any) -> str:
        """The text of a `Message`."""
        return self.text(Message(template, **values))

    def amount(self, value: float) -> str:
        return self.text(numerals.amount(value))

    def number(self, value: float | None, digits: int | None = None) -> str:
        return self.text(numerals.number(value, digits))

    def percent(self, share: float | None, digits: int | None = None) -> str:
        return self.text(numerals.percent(share, digits))


ENGLISH = Language()
# That of the command which is running, for the text that a result holds as data, such as reasons.
SPOKEN: ContextVar[Language] = ContextVar("spoken", default=ENGLISH)
