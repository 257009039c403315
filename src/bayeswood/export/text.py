"""Source text: templates, and comments in which users' text must stay text."""

import re
from collections.abc import Callable, Mapping
from importlib.resources import files
from typing import Any

from jinja2 import Environment, StrictUndefined

from bayeswood.export import normal
from bayeswood.export.outline import Curves, Lookup, Outline
from bayeswood.models.predictor import TIE

_LONGEST_COMMENT = 240
# What could end a comment or a <script>, join the next line to this, or end a statement.
_NOT_IN_COMMENTS = re.compile(r"(?<=<)(?=[/!a-zA-Z])|(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)")
_PLAIN = str.maketrans({"\\": "/", ";": ","})


def comment_text(text: str) -> str:
    """`text` as one harmless line of a comment, in any of the languages."""
    if len(text) > _LONGEST_COMMENT:
        text = text[: _LONGEST_COMMENT - 3] + "..."
    if not text.isprintable():
        text = "".join(letter if letter.isprintable() else " " for letter in text)
    return _NOT_IN_COMMENTS.sub(" ", text.translate(_PLAIN)).rstrip()


def rendered(
    language: str, outline: Outline, filters: Mapping[str, Callable[..., str]], **parts: Any
) -> str:
    """The template of a language, filled with `parts`. Its lines that start `%%` are jinja's."""
    environment = Environment(
        line_statement_prefix="%%", keep_trailing_newline=True, undefined=StrictUndefined
    )
    environment.filters |= filters
    template = files(__package__).joinpath("templates", f"{language}.jinja").read_text("utf-8")
    terms = [term for member in outline.members for term in member]
    return environment.from_string(template).render(
        title=comment_text(outline.title),
        is_tree=bool(outline.nodes),
        card=outline.card,
        instructions=list(map(comment_text, outline.card.instructions if outline.card else [])),
        distributions={term.distribution for term in terms if isinstance(term, Curves)},
        has_rules=any(isinstance(term, Lookup) and term.groups for term in terms),
        has_word_tables=any(isinstance(term, Lookup) and term.of_words for term in terms),
        has_parents=bool(outline.arcs),
        normal=normal,
        tie=TIE,
        **parts,
    )
