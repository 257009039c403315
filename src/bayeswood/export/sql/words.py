"""The token rule in SQL, for PostgreSQL and DuckDB, which have Unicode and regular expressions.

A text becomes its tokens with a space on each side of each, in which a word is easily found.
"""

from collections.abc import Sequence
from itertools import pairwise

from bayeswood.cells.values import MISSING_TEXTS
from bayeswood.cells.words import MOST_CHARACTERS
from bayeswood.export.attributes import Attribute
from bayeswood.export.characters import LETTER, MARK, SIGN, SPACES, kind_runs, lower_cases
from bayeswood.export.sql import text as sql
from bayeswood.export.sql.dialects import DIALECTS, Dialect
from bayeswood.schema.columns import Column

WORD_DIALECTS = (DIALECTS["postgresql"], DIALECTS["duckdb"])


def with_words(table: str, attributes: Sequence[Attribute], dialect: Dialect) -> str:
    """The table, and the column `words_alias` for each attribute that asks for words."""
    asking = {place: each for place, each in enumerate(attributes) if each.column.source}
    if not asking:
        return table
    tokens, answers = [], []
    for n, source in enumerate(dict.fromkeys(each.column.source for each in asking.values())):
        assert source is not None
        own = {place: each for place, each in asking.items() if each.column.source == source}
        tokens.append(f"{_tokens(source, [*own.values()], dialect)} AS bw_tokens{n}")
        answers += [
            f"{_answer(f'bw_tokens{n}', each.column)} AS {words_alias(place)}"
            for place, each in own.items()
        ]
    # OFFSET keeps PostgreSQL from finding the tokens anew for each word.
    inner = f"SELECT *,\n  {sql.listed(tokens, 2)}\nFROM {table} AS t OFFSET 0"
    outer = f"SELECT *,\n  {sql.listed(answers, 2)}\nFROM (\n  {sql.hanging(inner, 2)}\n) AS t"
    return f"(\n    {sql.hanging(outer, 4)}\n    OFFSET 0\n  )"


def words_alias(place: int) -> str:
    """The column that says yes or no."""
    return f"bw_words{place}"


def _answer(tokens: str, column: Column) -> str:
    no, yes = (sql.string(str(level)) for level in column.levels or ())
    tests = (f"STRPOS({tokens}, {sql.string(f' {word} ')}) > 0" for word in column.words)
    found = "\n  OR ".join(tests)
    return sql.case("", [f"WHEN {found} THEN {yes}", f"WHEN {tokens} IS NOT NULL THEN {no}"])


def _tokens(source: Column, asking: Sequence[Attribute], dialect: Dialect) -> str:
    text = f"({dialect.exact.format(dialect.text.format(f't.{dialect.name(source.name)}'))})"
    start = f"SUBSTR({text}, 1, {MOST_CHARACTERS})"
    if dialect is DIALECTS["duckdb"]:
        compose = "NFC_NORMALIZE"
        composed = f"{compose}(REPLACE({start}, CHR(0), ' '))"
        token = r"[\pL\pN][\pL\pN\pM]*|[\pP\pS]"
    else:  # its own classes of characters follow the locale
        # It would drop the vowel U+11A7 after a Hangul syllable, so a space parts them meanwhile.
        compose, vowel, parted = "NORMALIZE", "CHR(4519)", "' ' || CHR(4519)"
        composed = f"REPLACE({compose}(REPLACE({start}, {vowel}, {parted})), {parted}, {vowel})"
        token = f"{_class_of(LETTER)}{_class_of(LETTER, MARK)}*|{_class_of(SIGN)}"
    spaces = sql.wrapped(" || ".join(f"CHR({ord(space)})" for space in SPACES))
    trimmed = f"TRIM({text}, {sql.hanging(spaces, 4)})"
    gaps = [f"{trimmed} IN (\n    {sql.packed(map(sql.string, MISSING_TEXTS), 4)})"]
    if codes := asking[0].missing_texts:
        folded = _lowered(f"{compose}(REPLACE({trimmed}, CHR(160), ' '))", codes)
        gaps.append(f"{folded} IN ({', '.join(map(sql.string, codes))})")
    for low, high in asking[0].missing_ranges:
        number = f"CASE WHEN {dialect.is_decimal(trimmed)} THEN {dialect.parsed(trimmed)} END"
        gaps.append(f"{number} BETWEEN {sql.number(low)} AND {sql.number(high)}")
    lowered = _lowered(composed, [w for each in asking for w in each.column.words])
    spaced = f"REGEXP_REPLACE({lowered},\n    '(?s)({token})|.',\n    '\\1 ', 'g')"
    lines = [f"WHEN {gap} THEN NULL" for gap in gaps]
    return sql.case("", [*lines, f"ELSE REGEXP_REPLACE(' ' || {spaced}, ' +', ' ', 'g')"])


def _lowered(text: str, words: Sequence[str]) -> str:
    """Only the letters of the words matter, and LOWER would follow the locale."""
    letters = {ord(letter) for word in words for letter in word}
    pairs = {old: new for old, new in lower_cases().items() if new in letters}
    old, new = (sql.string("".join(map(chr, points))) for points in (pairs, pairs.values()))
    return f"TRANSLATE({text}, {old}, {new})"


def _class_of(*kinds: int) -> str:
    def spelt(point: int) -> str:
        return f"\\u{point:04x}" if point <= 0xFFFF else f"\\U{point:08x}"

    spans = ((first, end) for (first, kind), (end, _) in pairwise(kind_runs()) if kind in kinds)
    return f"[{''.join(f'{spelt(first)}-{spelt(end - 1)}' for first, end in spans)}]"
