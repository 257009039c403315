"""Telling free text from categories, names, addresses and codes."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from bayeswood.cells import arrow
from bayeswood.cells.values import MISSING_TEXTS, skeleton

JUDGED_ROWS = 20_000  # the first that are not null
_FIRST_LOOK, _MOST_READ, _LONGEST_READ = 200, 500, 1000
_LEAST_VALUES = 20
_LEAST_RARE = 0.3  # the share of the rows whose value is too rare to be a level
_RECURS = 3
_LEAST_WORDS, _SENTENCE = 1.8, 7  # in a value, on average; no name is as long as a sentence
_MOST_NUMBERS = 0.35  # of the parts between spaces
_LEAST_RECURRING = 0.15  # of the words that are met
_LETTERS = re.compile(r"[^\W\d_]{2}")
_OUTER_SIGNS = "\"'.,;:!?¡¿()[]“”«»"
_CALLED_TEXT = (
    r"te?xt|subject|asunto|titl|titul|headline|com+ent|descri|mes+age|mensaje|summary|resumen"
    r"|purpose|proposito|reason|motivo|review|resena|note|nota|observa|remark|question|pregunta"
)
_CALLED_NAME = (
    r"\b((full|first|last|sur)?name|nombres?|apellidos?|ad+res+|direccion|domicilio|street|calle)\b"
)
_IN_ADDRESSES = (
    r"\b(street|st|avenue|ave|road|rd|lane|ln|drive|dr|boulevard|blvd|way|court|ct|suite|apt|box"
    r"|calle|avenida|avda|av|carrera|cra|paseo|plaza|camino|pasaje|jiron|calzada|piso|rua|rue)\b"
)
_IN_NAMES = (
    r"\b(mrs?|miss|sra?|james|john|robert|michael|william|david|mary|jennifer|linda|sarah|smith"
    r"|johnson|williams|jones|miller|davis|maria|jose|juan|luis|carlos|ana|carmen|garcia|gonzalez"
    r"|rodriguez|martinez|hernandez|lopez|perez|sanchez|fernandez|gomez)\b"
)


def holds_strings(field: pa.Field, is_written: bool) -> bool:
    """Whether the cells are strings that declare no levels. A file that `is_written` has none."""
    return arrow.holds_text(
        getattr(field.type, "value_type", field.type) if is_written else field.type
    )


def holds_prose(cells: pa.ChunkedArray, name: str) -> bool:
    """`is_prose`, for a column of strings."""
    glance = [text for text in arrow.as_list(cells.slice(0, _FIRST_LOOK)) if text]
    if len(glance) > _FIRST_LOOK / 2 and not any(" " in text for text in glance):
        return False
    first = cells.slice(0, 50 * JUDGED_ROWS if cells.null_count else JUDGED_ROWS)
    if first.null_count:
        first = first.cast(pa.large_string()) if first.type == pa.string_view() else first
        first = first.drop_null().slice(0, JUDGED_ROWS)
    values, places = arrow.distinct(first, name)
    if len(values) < _LEAST_VALUES:
        return False
    uses = np.bincount(places, minlength=len(values))[: len(values)]
    met = np.flatnonzero(uses).tolist()
    return is_prose([values[place] for place in met], uses[met].tolist(), name)


def is_prose(values: Sequence[Any], uses: Sequence[int], name: str) -> bool:
    """Whether a column's different `values`, in so many rows each, are texts to read by word."""
    known = [
        (value, n)
        for value, n in zip(values, uses, strict=False)
        if isinstance(value, str) and value.strip() not in MISSING_TEXTS
    ]
    n_rare = sum(n for _, n in known if n < _RECURS)
    read = [text[:_LONGEST_READ].split() for text, _ in known[:: len(known) // _MOST_READ + 1]]
    words = [[p.strip(_OUTER_SIGNS) for p in parts if _is_word(p)] for parts in read]
    n_words, n_parts = sum(map(len, words)), sum(map(len, read))
    if len(known) < _LEAST_VALUES or n_words < _LEAST_WORDS * len(read):
        return False
    # Sentences that were copied many times are still no categories, if there are many of them.
    is_long = n_words >= _SENTENCE * len(read)
    if n_rare < _LEAST_RARE * sum(n for _, n in known) and not (
        is_long and len(known) > _MOST_READ
    ):
        return False
    n_numbers = sum(any(map(str.isdigit, part)) for parts in read for part in parts)
    n_values = Counter(word for own in words for word in {word.lower() for word in own})
    n_recurring = sum(n for n in n_values.values() if n >= _RECURS)
    if n_numbers > _MOST_NUMBERS * n_parts or n_recurring < _LEAST_RECURRING * n_values.total():
        return False
    return not _name_things(read, words, re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name))


def _is_word(part: str) -> bool:
    """Two characters will do outside ASCII, where a vowel may be a mark and no letter."""
    has_letters = _LETTERS.search(part) or (len(part) > 1 and not part.isascii())
    return bool(has_letters) and not any(map(str.isdigit, part))


def _name_things(read: list[list[str]], words: list[list[str]], heading: str) -> bool:
    """Whether the values are names or addresses, by their heading, capitals or telltale words."""
    heading, mean_words = skeleton(heading), sum(map(len, words)) / len(words)
    if re.search(_CALLED_TEXT, heading) or mean_words > 2 * _SENTENCE:
        return False
    plain = [skeleton(" ".join(parts)) for parts in read]
    numbered = [text for text in plain if any(map(str.isdigit, text))]
    if re.search(_CALLED_NAME, heading) or _n_with(_IN_ADDRESSES, numbered) > 0.3 * len(plain):
        return True
    if mean_words >= _SENTENCE:
        return False
    later = [word for own in words for word in own[1:]]
    are_capitalised = sum(word[:1].isupper() and not word.isupper() for word in later)
    are_codes = sum(word.isupper() and len(word) < 4 for word in later) > 0.7 * len(later)
    return (
        are_codes
        or are_capitalised > 0.6 * len(later)
        or (_n_with(_IN_NAMES, plain) > 0.1 * len(plain))
    )


def _n_with(pattern: str, texts: list[str]) -> int:
    return sum(re.search(pattern, text) is not None for text in texts)
