"""HTML's own extras, which have templates: forms, folding outlines and a card's sheet of paper."""

from functools import cache
from typing import Any

import jinja2

from bayeswood.base.language import Language
from bayeswood.base.options import to_text
from bayeswood.base.phrases import Phrase, counted, listing
from bayeswood.documents.blocks import Widget
from bayeswood.documents.fitting import width_of


def widget(template: str, language: Language, **values: Any) -> Widget:
    """A template's blocks `html`, `style` and `script`."""
    loaded = _environment(language.code).get_template(f"{template}.html")
    context = loaded.new_context(values)
    return Widget(**{name: "".join(block(context)) for name, block in loaded.blocks.items()})


@cache
def _environment(lang: str) -> jinja2.Environment:
    return environment_for(Language(lang, typeset=True), "bayeswood.report")


def environment_for(language: Language, package: str) -> jinja2.Environment:
    """A package's templates. Any phrase that they print is put into the language."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(package),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: language.text(value) if isinstance(value, Phrase) else value,
    )
    environment.filters.update(
        amount=language.amount,
        number=language.number,
        percent=language.percent,
        listing=listing,
        said=language.text,
        width_of=width_of,
        typed=to_text,
    )
    environment.globals.update(
        _=language.say,
        counted=lambda *count: language.text(counted(*count)),
        lang=language.code,
        zip=zip,
    )
    return environment
