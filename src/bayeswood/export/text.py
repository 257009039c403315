"""Users' text in source code, where it must stay text."""

import re

_LONGEST_COMMENT = 120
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
