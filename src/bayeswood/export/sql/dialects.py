"""What differs among SQL engines: quoting, types, and how a value is judged and compared."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from bayeswood.base.messages import BayeswoodError, unknown
from bayeswood.base.phrases import Message
from bayeswood.export.formulas import SPACE, WHITE_SPACE
from bayeswood.export.sql import text as sql
from bayeswood.formats.databases.names import MYSQL_UNFIT

DIGITS = "0123456789"
_DECIMAL = "^[+-]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][+-]?[0-9]+)?$"
_MOST_GROUPS = 6  # of three digits
_ON_SQLITE = f"CAST(0.1 AS REAL) = CAST(0.1 AS {sql.DOUBLE})"  # whose REAL alone is a double


@dataclass(frozen=True)
class Dialect:
    """This base is the SQL that SQLite, PostgreSQL and DuckDB all read. Each may be named, too.

    In a pattern, `{0}` is an expression.
    """

    title: str
    most_name_bytes: int | None = None
    ignores_case: bool = False  # of the names of columns
    unfit: str = ""  # matches what the name of a column cannot have
    text: str = "CAST({0} AS TEXT)"
    exact: str = "{0} || ''"  # text, without the collation that its column has
    exact_key: str = "{0}"  # what that is compared with
    whole: str = "BIGINT"
    trim: str = "TRIM({0}, {1})"  # `{1}` holds `spaces`
    has_date_styles: bool = False  # a setting changes the text of a date

    @property
    def double(self) -> str:
        return sql.DOUBLE

    @property
    def spaces(self) -> str:
        """What `trim` takes off. The engines share no function that makes a character.

        To SQLite, E is a column and the text is its new name. To the others it opens escapes.
        """
        narrow = "".join(filter(str.isascii, WHITE_SPACE))
        escaped = "".join(f"\\x{ord(each):02x}" for each in narrow)
        column = f"SELECT CAST(X'{narrow.encode().hex()}' AS TEXT) AS E"
        wide = self.string(WHITE_SPACE.removeprefix(narrow))
        return f"(SELECT E'{escaped}'\n  FROM ({column}) AS s) || {wide}"

    def name(self, text: str) -> str:
        return sql.name(text)

    def string(self, text: str) -> str:
        return sql.string(text)

    def number(self, value: float) -> str:
        return sql.number(value)

    def moment_text(self, value: str) -> str:
        """The text of a value that may be a date or a time."""
        return self.text.format(value)

    def in_iso_style(self, value: str) -> str:
        """A value that may be a date, whose text starts 2024-01-31 whatever the `DateStyle`."""
        if not self.has_date_styles:
            return value
        text, sample = self.text.format(value), "CAST(CAST('2001-02-03' AS DATE) AS TEXT)"
        day = f"CAST(CAST({text} AS DATE) AS TEXT)"
        month_at = f"CASE WHEN {sample} LIKE '02%' THEN 1 ELSE 4 END"
        # The literal takes the column's type, and gets a century only as a date.
        is_date = f"CAST(COALESCE(NULLIF({value}, {value}), '010203') AS TEXT) LIKE '%2001%'"
        return sql.flat(
            f"CASE WHEN {sample} LIKE '2001%' THEN {text}"
            f"\nWHEN {is_date} AND {text} NOT LIKE '%nf%'"
            f"\nTHEN SUBSTR({day}, 7, 4) || '-' || SUBSTR({day}, {month_at}, 2)"
            f"\n|| '-' || SUBSTR({day}, 5 - {month_at}, 2)\nELSE {text} END"
        )

    def bit_in(self, text: str) -> list[str]:
        """Any line of a CASE for a truth value whose text is no word or digit."""
        return []

    def part(self, text: str, start: int, length: int) -> str:
        return f"SUBSTR({text}, {start}, {length})"

    def joined(self, texts: Sequence[str]) -> str:
        return " || ".join(texts)

    def number_text(self, number: str) -> str:
        """The digits of a double that is not whole."""
        return self.text.format(number)

    def is_made_of(self, text: str, letters: str) -> str:
        """A test that `text` has no other letters. A hyphen must come first among them."""
        return f"LTRIM({text}, '{letters}') = ''"

    def is_decimal(self, text: str) -> str:
        """A test that trimmed `text` is a plain number."""
        return (
            f"(LTRIM(RTRIM(LTRIM({text}, '+-'), '{DIGITS}'), '.{DIGITS}') "
            "IN ('', 'e', 'E', 'e+', 'E+', 'e-', 'E-')\n"
            f"  AND {Dialect.may_be_decimal(self, text)} AND {text} NOT LIKE '%.%.%'\n"
            f"  AND RTRIM({text}, 'eE+-') = {text})"
        )

    def is_grouped(self, text: str, decimal: str, thousands: str) -> str:
        """A test that trimmed `text` is a number with these marks, or some of them."""
        unsigned = f"LTRIM({text}, '+-')"
        whole = (
            f"CASE WHEN {text} LIKE '%{decimal}%' THEN "
            f"RTRIM(RTRIM({unsigned}, '{DIGITS}'), '{decimal}') ELSE {unsigned} END"
        )
        n_groups = f"(LENGTH({text}) - LENGTH(REPLACE({text}, '{thousands}', '')))"
        groups = f"SUBSTR('{(thousands + '___') * _MOST_GROUPS}', 1, 4 * {n_groups})"
        return (
            f"(SUBSTR({unsigned}, 1, 1) BETWEEN '0' AND '9'\n"
            f"  AND {self.is_made_of(f'SUBSTR({text}, 2)', f'.,{DIGITS}')}\n"
            f"  AND {text} NOT LIKE '%{decimal}%{decimal}%' "
            f"AND {text} NOT LIKE '%{decimal}%{thousands}%'\n"
            f"  AND ({text} NOT LIKE '%{thousands}%' OR {unsigned} NOT LIKE '0%'\n"
            f"    AND {whole}\n      LIKE '_%' || {groups}\n"
            f"    AND {whole}\n      NOT LIKE '____%' || {groups}))"
        )

    def is_text(self, value: str) -> str:
        """A test that a known value is stored as text. The engines share no function for it.

        In SQLite any number is below any text. The others read a literal as the column's type.
        """
        return (
            f"(CAST({value} AS TEXT) LIKE ' %' OR CASE WHEN {_ON_SQLITE}\n"
            f"  THEN COALESCE({value}, {value}) > ' 0' OR CAST({value} AS TEXT) < '!'\n"
            f"  ELSE CAST(COALESCE(NULLIF({value}, {value}), ' 0') AS TEXT) = ' 0' END)"
        )

    def is_number(self, text: str) -> str:
        """A test that trimmed `text` is a plain number, or one with commas between thousands."""
        return f"({self.is_decimal(text)}\n  OR {self.is_grouped(text, '.', ',')})"

    def may_be_decimal(self, text: str) -> str:
        """A quicker test, for trimmed `text` that is known to be a number or to mean missing."""
        return f"SUBSTR(LTRIM({text}, ' +-.'), 1, 1) BETWEEN '0' AND '9'"

    def parsed(self, text: str) -> str:
        """The number that a text spells."""
        return f"CAST({text} AS {self.double})"

    def ungrouped(self, text: str) -> str:
        """The number that a text spells, with or without commas between its thousands."""
        return self.parsed(f"REPLACE({text}, ',', '')")

    def number_in(self, value: str, text: str) -> str:
        """The number that a value is. By its text, a REAL 0.1 is 0.1, as it is to the library.

        SQLite's text has only 15 digits.
        """
        is_bare = f"CAST({value} AS TEXT) = REPLACE({text}, ',', '')"
        return (
            f"CASE WHEN {_ON_SQLITE} AND {is_bare} THEN {self.parsed(value)} "
            f"ELSE {self.ungrouped(text)} END"
        )

    def code_in(self, value: str, text: str) -> str:
        """The number that a level is, in a column that may be of any type."""
        return self.parsed(text)


@dataclass(frozen=True, kw_only=True)
class Warehouse(Dialect):
    """An engine that gets a query with no joins. sqlglot, in which it is `key`, spells for it."""

    key: str
    matches: str = ""  # a test of `{0}` against the regular expression `{1}`
    stores_text: str  # a test of the type of `{0}`
    cast: str = "CAST"
    prints_doubles: bool = False  # the text of a number has all its digits
    most_columns: int | None = None
    most_characters: int = 1_000_000
    # Each keeps a step from being worked out anew wherever its columns are used.
    barrier: str = ""  # after its FROM
    top: str = ""  # after its SELECT
    most_terms: int | None = None  # names and constants in one expression
    ignores_case: bool = True

    @property
    def double(self) -> str:
        return _double_type(self.key)

    @property
    def spaces(self) -> str:
        return self.string(WHITE_SPACE)

    def name(self, text: str) -> str:
        sql.name(text)  # refuses what no engine can name
        if self.unfit and re.search(self.unfit, text):
            raise BayeswoodError(
                "{title} cannot have the name {text!r}. Rename it and refit.",
                title=self.title,
                text=text,
            )
        return sql.unbroken(_expressions().to_identifier(text, quoted=True).sql(self.key))

    def string(self, text: str) -> str:
        sql.string(text)
        return sql.unbroken(_expressions().Literal.string(text).sql(self.key))

    def part(self, text: str, start: int, length: int) -> str:
        return f"SUBSTRING({text}, {start}, {length})"

    def joined(self, texts: Sequence[str]) -> str:
        return f"CONCAT({', '.join(texts)})"

    def is_made_of(self, text: str, letters: str) -> str:
        return self.matches.format(text, f"'^[{letters}]*$'")

    def is_decimal(self, text: str) -> str:
        return self.matches.format(text, f"'{_DECIMAL}'")

    def is_grouped(self, text: str, decimal: str, thousands: str) -> str:
        whole = f"[1-9][0-9]{{0,2}}([{thousands}][0-9]{{3}})+|[0-9]+"
        return self.matches.format(text, f"'^[+-]?({whole})([{decimal}][0-9]*)?$'")

    def is_text(self, value: str) -> str:
        return self.stores_text.format(value)

    def may_be_decimal(self, text: str) -> str:
        return self.is_number(text)

    def parsed(self, text: str) -> str:
        return f"{self.cast}({text} AS {self.double})"

    def number_in(self, value: str, text: str) -> str:
        if self.prints_doubles:
            return self.ungrouped(text)
        is_dressed = f"{text} LIKE '%,%' OR {text} <> {self.text.format(value)}"
        return f"CASE WHEN {is_dressed} THEN {self.ungrouped(text)} ELSE {self.parsed(value)} END"

    def greatest(self, values: list[str]) -> str:
        return values[0] if len(values) == 1 else f"GREATEST({', '.join(values)})"


class _Postgres(Dialect):
    @property
    def spaces(self) -> str:
        """A literal would be refused in a database whose encoding lacks some of them."""
        every, latin = WHITE_SPACE.encode().hex(), "090a0b0c0d1c1d1e1f20"
        return (
            f"(SELECT CASE WHEN getdatabaseencoding() = 'UTF8'\n"
            f"  THEN convert_from(decode('{every}', 'hex'), 'UTF8')\n"
            f"  WHEN getdatabaseencoding() ~ '^(LATIN|WIN125)' THEN "
            f"convert_from(decode('{latin}c2a0', 'hex'), 'UTF8')\n"
            f"  ELSE convert_from(decode('{latin}', 'hex'), 'UTF8') END)"
        )


class _MySql(Warehouse):
    @property
    def spaces(self) -> str:
        return self.string(f"^{SPACE}+|{SPACE}+$")

    def number_in(self, value: str, text: str) -> str:
        """A FLOAT's text has six digits. It stands for the shortest decimal that gives it."""
        printed, stored = self.ungrouped(text), self.parsed(value)
        lines = [f"WHEN CHARSET({value}) <> 'binary' OR {printed} = {stored} THEN {printed}"]
        rounded = (f"ROUND({stored}, {n} - FLOOR(LOG10(ABS({stored}))))" for n in (5, 6, 7, 8))
        lines += [f"WHEN CAST({each} AS FLOAT) = {stored} THEN {each}" for each in rounded]
        return sql.case("", [*lines, f"ELSE {printed}"])

    def code_in(self, value: str, text: str) -> str:
        return self.number_in(value, text)

    def bit_in(self, text: str) -> list[str]:
        return [f"WHEN HEX({text}) IN ('00', '01') THEN ASCII({text})"]

    def string(self, text: str) -> str:
        """It says its own encoding, which the connection's may not be."""
        return ("_utf8mb4" if not text.isascii() else "") + super().string(text)


class _Spark(Warehouse):
    def string(self, text: str) -> str:
        """Spark would put a setting's value in place of `${name}`, even in quotes."""
        return super().string(text).replace("${", r"\u0024{")


class _Snowflake(Warehouse):
    def number(self, value: float) -> str:
        """A bare literal would be a decimal of 38 digits, which its neighbours could overflow."""
        text = super().number(value)
        return f"CAST('{text}' AS {self.double})" if "e" in text else text


class _SqlServer(Warehouse):
    def string(self, text: str) -> str:
        """In quotes, a line break could end a batch, or be swallowed by a backslash."""
        pieces = (
            f"NCHAR({ord(piece)})" if piece in ("\r", "\n") else "N" + Warehouse.string(self, piece)
            for piece in re.split("([\r\n])", text)
        )
        return " + ".join(pieces)

    def moment_text(self, value: str) -> str:
        return f"CONVERT(NVARCHAR(MAX), {value}, 121)"  # the style of 2024-01-31 23:59:00

    def is_made_of(self, text: str, letters: str) -> str:
        return f"{text} NOT LIKE '%[^{letters}]%'"

    def is_decimal(self, text: str) -> str:
        return (
            f"({self.is_made_of(text, '-+.eE0-9')} AND {text} LIKE '%[0-9]%'\n"
            f"  AND {text} NOT LIKE '%[-+eE]' AND {self.parsed(text)} IS NOT NULL)"
        )

    def is_grouped(self, text: str, decimal: str, thousands: str) -> str:
        digit, mark = "[0-9]", f"[{thousands}]"
        # With a decimal mark at its end, every group of digits has a mark after it.
        ended = f"CONCAT({text}, '{decimal}')"
        wrong = [
            *("%[^-+.,0-9]%", "%[-+.,0-9][-+]%", f"%[{decimal}]%[.,]%[.,]"),
            *(f"%{mark}{digit * n}[.,]%" for n in range(3)),
            *(f"%{mark}{digit * 4}%", f"%{digit * 4}{mark}%", f"0%{mark}%", f"[-+]0%{mark}%"),
        ]
        starts = f"({text} LIKE '{digit}%' OR {text} LIKE '[-+]{digit}%')"
        tests = "\n  AND ".join(f"{ended} NOT LIKE '{pattern}'" for pattern in wrong)
        return f"({starts}\n  AND {tests})"

    def number_text(self, number: str) -> str:
        """A float's text has six digits. A decimal's has them all, and zeros at its end."""
        lines = []
        for limit, places in (("1e3", 12), ("1e9", 6), ("1e13", 2)):
            digits = self.text.format(f"CAST({number} AS DECIMAL(38, {places}))")
            text = f"REPLACE(RTRIM(REPLACE({digits}, '0', ' ')), ' ', '0')"
            lines.append(f"WHEN ABS({number}) < {limit} THEN {text}")
        return sql.case("", [*lines, f"ELSE {self.text.format(number)}"])

    def code_in(self, value: str, text: str) -> str:
        return self.number_in(value, text)  # a float's text has six digits

    def greatest(self, values: list[str]) -> str:
        """GREATEST came only in 2022."""
        rows = ", ".join(f"({value})" for value in values)
        return f"(SELECT MAX(v) FROM (VALUES {rows}) AS candidates (v))"


def _expressions() -> Any:
    from sqlglot import expressions

    return expressions


@cache
def _double_type(key: str) -> str:
    return _expressions().DataType.build("double").sql(key)


PORTABLE = Dialect("SQLite, PostgreSQL or DuckDB", has_date_styles=True)
DIALECTS = {
    "sqlite": Dialect("SQLite", ignores_case=True),
    "postgresql": _Postgres("PostgreSQL", 63, exact='{0} COLLATE "C"', has_date_styles=True),
    "duckdb": Dialect("DuckDB", ignores_case=True, exact='{0} COLLATE "C"'),
    "mysql": _MySql(
        "MySQL",
        64,
        key="mysql",
        unfit=MYSQL_UNFIT,
        text="CAST({0} AS CHAR CHARACTER SET utf8mb4)",
        exact="CAST({0} AS BINARY)",
        whole="SIGNED",
        trim="REGEXP_REPLACE({0}, {1}, '')",
        matches="{0} REGEXP {1}",
        stores_text="CHARSET({0}) <> 'binary'",
        most_columns=1_000,
        most_characters=16_000_000,
        barrier=f"LIMIT {2**63 - 1}",
    ),
    "sqlserver": _SqlServer(
        "SQL Server",
        128,
        key="tsql",
        text="CAST({0} AS NVARCHAR(MAX))",
        exact="({0} + N'|') COLLATE Latin1_General_BIN2",  # no collation heeds trailing spaces
        exact_key="{0} + N'|'",
        # ISNULL has the type of its first argument, and a number drops the space.
        stores_text="CAST(ISNULL(NULLIF({0}, {0}), ' 0') AS NVARCHAR(MAX)) LIKE ' 0%'",
        cast="TRY_CAST",
        trim="TRIM({1} FROM {0})",
        most_columns=4_096,
        top=f"TOP ({2**63 - 1})",
        most_terms=65_535,
    ),
    "bigquery": Warehouse(
        "BigQuery",
        300,
        key="bigquery",
        unfit=r"""[!"$()*,./;?@[\\\]^`{}~\n\r]""",
        text="CAST({0} AS STRING)",
        exact="COLLATE({0}, '')",
        whole="INT64",
        matches="REGEXP_CONTAINS({0}, {1})",
        stores_text="REGEXP_CONTAINS(TYPEOF({0}), 'STRING|CHAR')",
        cast="SAFE_CAST",
        most_columns=10_000,
    ),
    "snowflake": _Snowflake(
        "Snowflake",
        255,
        key="snowflake",
        ignores_case=False,
        text="COLLATE(CAST({0} AS VARCHAR), '')",  # regular expressions take no collation
        exact="{0}",
        matches="REGEXP_LIKE({0}, {1})",
        # Beside a number, the literal becomes one.
        stores_text="CAST(COALESCE(NULLIF({0}, {0}), '00') AS VARCHAR) = '00'",
    ),
    "spark": _Spark(
        "Spark",
        key="spark",
        unfit=r"\$(?=\{)",
        text="CAST({0} AS STRING)",
        exact="{0}",
        trim="TRIM(BOTH {1} FROM {0})",
        matches="{0} RLIKE {1}",
        stores_text="UPPER(TYPEOF({0})) RLIKE 'STRING|CHAR'",
        cast="TRY_CAST",
        prints_doubles=True,
        most_characters=16_000_000,
    ),
}
_OTHER_NAMES = {
    **{"postgres": "postgresql", "mariadb": "mysql", "databricks": "spark", "sparksql": "spark"},
    **dict.fromkeys(("mssql", "tsql"), "sqlserver"),
}


def dialect_of(typed: str | None) -> Dialect:
    """The dialect of an engine, however its name is spelt."""
    if typed is None:
        return PORTABLE
    name = re.sub(r"[\s_-]", "", typed.lower())
    if (name := _OTHER_NAMES.get(name, name)) not in DIALECTS:
        raise unknown(Message("dialect"), typed, DIALECTS)
    return DIALECTS[name]
