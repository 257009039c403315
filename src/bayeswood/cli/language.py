"""`--lang`, which every command takes, and the errors of usage in that language."""

import gettext
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise, takewhile

import click

from bayeswood.base.language import DOMAIN, LANGUAGES, LOCALE, SPOKEN, Language
from bayeswood.base.messages import holding
from bayeswood.base.options import as_flag
from bayeswood.base.phrases import Phrase

VARIABLE = "BAYESWOOD_LANG"


class UsageError(click.UsageError):
    """A mistake in a command's words."""

    def __init__(self, message: Phrase, context: click.Context | None = None) -> None:
        super().__init__(SPOKEN.get().text(message), context)


def language_flag() -> click.Option:
    """Click only checks it and shows it. `speaking` has read it before anything can go wrong."""
    return click.Option(
        ["--lang"],
        type=click.Choice(LANGUAGES, case_sensitive=False),
        default=LANGUAGES[0],
        show_default=True,
        expose_value=False,
        help=f"Language of results, messages, reports and figures; {VARIABLE} sets it too.",
    )


@contextmanager
def speaking(words: Sequence[str]) -> Iterator[None]:
    """Run a command in the language that its words ask for, or else the environment."""
    own = [
        part
        for word in takewhile("--".__ne__, words)
        for part in (word.split("=", 1) if word.startswith("--lang=") else [word])
    ]
    asked = [value for flag, value in pairwise(own) if flag == "--lang"]
    # The variable may be spelt as a locale is: es_PE.UTF-8.
    code = asked[-1].lower() if asked else os.environ.get(VARIABLE, "")[:2].lower()
    language = Language(code if code in LANGUAGES else LANGUAGES[0], word_remedy=as_flag)
    with holding(SPOKEN, language), _click_speaking(language.code):
        yield


@contextmanager
def _click_speaking(code: str) -> Iterator[None]:
    """Click finds its own messages by gettext's default domain and the environment's language."""
    if code == LANGUAGES[0]:
        yield
        return
    domain, earlier = gettext.textdomain(), os.environ.get("LANGUAGE")
    gettext.bindtextdomain(gettext.textdomain(DOMAIN), LOCALE)
    os.environ["LANGUAGE"] = code
    try:
        yield
    finally:
        gettext.textdomain(domain)
        del os.environ["LANGUAGE"]
        os.environ.update({} if earlier is None else {"LANGUAGE": earlier})
