"""One HTML page about a model, an evaluation or a comparison.

The modules work out what to draw, as plain data; `templates/` has all the markup and wording.
"""

LANGUAGES = ("en", "es")
