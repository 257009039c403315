"""The words of a query, as its engine splits them, and the check that it only reads.

It is not parsed, so syntax that only the engine knows gets through. The engine's read-only mode is
the second guard, and the only one against what a view or a stored function does.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from bayeswood.base.messages import BayeswoodError

_OPENINGS = {"select", "with", "values", "table", "from", "show", "describe", "desc"}
_OPENINGS |= {"summarize", "pivot", "unpivot"}
_CHANGES = {"insert", "update", "delete", "merge"}
# Engines such as SQL Server need no semicolon between statements, and have no read-only mode.
_UNGUARDED = {*_CHANGES, "drop", "create", "alter", "truncate", "grant", "revoke", "deny", "commit"}
_UNGUARDED |= {"exec", "execute", "nextval", "backup", "restore", "dbcc", "shutdown", "kill"}
# Functions whose effects a rollback does not undo, or that read-only modes let by.
_EFFECTS = {
    "sqlite": r"load_extension|writefile|edit|pragma_optimize",
    "duckdb": r"nextval|setval|(force_)?checkpoint|(en|dis)able_(logging|profiling)|write_log"
    r"|truncate_duckdb_logs|dbgen|dsdgen|json_execute_serialized_sql"
    r"|(postgres|mysql|sqlite)_execute|\w+_(external_resource(_type)?|grammar_extension)",
    "postgresql": r"nextval|setval|set_config|dblink(_exec|_open|_send_query)?|query_to_xml\w*"
    r"|lo_(creat|create|import|export|unlink|put|from_bytea|truncate(64)?)|lowrite|ts_stat"
    r"|brin_(de)?summarize_\w+|gin_clean_pending_list|pg_(terminate|cancel|reload|rotate|switch"
    r"|create|drop|copy|promote|notify|import|backup|start|stop|advisory|try_advisory|file_write"
    r"|file_rename|file_unlink|wal_replay|logical_emit|logical_slot_get|replication_origin"
    r"|replication_slot|stat_reset|stat_statements_reset)(_\w+)?",
    "mysql": r"nextval|setval|get_lock|sys_exec|sys_eval|spider_(bg_)?direct_sql",
}
_LITERALS = ("text", "number", "comment")
_LETTER = r"A-Za-z_\x80-\U0010ffff"
_MYSQL_HINT = re.compile(r"(?i)/\*!\d*\s*(sql_\w+|straight_join|high_priority)\s*\*/")


class Lexis(NamedTuple):
    """An engine, and the quotes inside which its session takes a backslash for an escape."""

    engine: str
    escaping: str = ""


class SqlToken(NamedTuple):
    """`kind` is comment, text, name (in quotes), number, word or sign."""

    kind: str
    written: str
    end: int

    @property
    def value(self) -> str:
        """Without its quotes."""
        if self.kind not in ("text", "name"):
            return self.written
        return self.written[1:-1].replace(self.written[-1] * 2, self.written[-1])


def tokens(sql: str, dialect: Lexis) -> Iterator[SqlToken]:
    """All but white space."""
    place, pattern = 0, _pattern(dialect)
    while found := pattern.search(sql, place):
        place = found.end()
        if found[0] == "/*":
            place = _comment_end(sql, place, nests=dialect.engine not in ("sqlite", "mysql"))
        yield SqlToken(str(found.lastgroup), sql[found.start() : place], place)


@cache
def _pattern(dialect: Lexis) -> re.Pattern[str]:
    def quoted(mark: str) -> str:
        inner = rf"[^{mark}\\]|\\." if mark in dialect.escaping else f"[^{mark}]"
        return f"{mark}(?:{inner}|{mark}{mark})*+{mark}"

    comment, text, name = r"--[^\n\r]*", quoted("'"), quoted('"')
    if dialect.engine in ("postgresql", "duckdb"):
        goes_on = r"'(?:[\t\f ]|--[^\n\r]*+)*+[\n\r](?:\s|--[^\n\r]*+)*+'"  # on another line
        text += rf"|[eE]'(?:[^'\\]|\\.|''|{goes_on})*+'"
        text += rf"|(?P<tag>\$(?:[{_LETTER}][{_LETTER}0-9]*)?\$).*?(?P=tag)"
    elif dialect.engine == "mysql":
        comment, name = r"(?:\#|--(?=[\x00-\x20\x7f]|\Z))[^\n]*", f"{name}|{quoted('`')}"
        text += "|" + quoted('"') if '"' in dialect.escaping else ""
    elif dialect.engine == "sqlite":
        comment, name = r"--[^\n]*", rf"{name}|{quoted('`')}|\[[^\]]*\]"
    elif dialect.engine == "mssql":
        name += r"|\[(?:[^\]]|\]\])*+\]"
    else:
        name += f"|{quoted('`')}"
    return re.compile(
        rf"(?P<comment>{comment}|/\*)|(?P<text>{text})|(?P<name>{name})"
        r"|(?P<number>\d+\.?\d*(?:[eE][-+]?\d+)?)"
        rf"|(?P<word>(?!\ufeff)[{_LETTER}][{_LETTER}0-9$]*)|(?P<sign>\\N|[^\s\ufeff])",
        re.ASCII | re.DOTALL,
    )


def _comment_end(sql: str, start: int, nests: bool) -> int:
    depth = 1
    for mark in re.compile(r"/\*|\*/" if nests else r"\*/").finditer(sql, start):
        if not (depth := depth + (1 if mark[0] == "/*" else -1)):
            return mark.end()
    return len(sql)


def names_in(sql: str, dialect: Lexis) -> set[str]:
    """Whatever might name a table, in lower case. SQLite and DuckDB take a text for one."""
    return {t.value.lower() for t in tokens(sql, dialect) if t.kind in ("word", "name", "text")}


def tables_named(sql: str, dialect: Lexis, within: str) -> set[tuple[str, str]]:
    """The schemas and names of the tables and functions in a query, or in a routine's code.

    If it cannot be parsed, that is every name in it.
    """
    import sqlglot
    from sqlglot import expressions
    from sqlglot.optimizer.scope import Scope, traverse_scope

    code = [token for token in tokens(sql, dialect) if token.kind != "comment"]
    named, called = set(), set()
    for place, token in enumerate(code):
        is_within = place > 1 and code[place - 1].written == "."
        name = (code[place - 2].value if is_within else within, token.value)
        named.add(name)
        if [after.written for after in code[place + 1 : place + 2]] == ["("]:
            called.add(name)
    if not code or code[0].written.lower() not in ("select", "with", "("):
        return named
    try:
        tree = sqlglot.parse_one(sql, read={"mssql": "tsql"}.get(dialect.engine, dialect.engine))
        scopes = traverse_scope(tree)
    except (sqlglot.errors.SqlglotError, ValueError, RecursionError):
        return named
    clauses = {  # the names that stand for a WITH clause
        id(table)
        for scope in scopes
        for table in scope.tables
        if not table.db and isinstance(scope.cte_sources.get(table.name), Scope)
    }
    tables = (table for table in tree.find_all(expressions.Table) if id(table) not in clauses)
    return called | {(table.db or within, table.name) for table in tables}


def without_literals(names: Sequence[str], query: str, dialect: Lexis) -> list[str]:
    """A query's column names, with ? for each text or number in one that spells out its formula.

    Most engines so name a column that has no AS, and a name goes into every model and report.
    """
    found, squeezed = list(tokens(query, dialect)), "".join(query.lower().split())
    literals = {token.written for token in found if token.kind in _LITERALS}
    chosen = {token.value for token in found}

    def masked(name: str) -> str:
        parts = list(tokens(name, dialect))
        if name in chosen or literals.isdisjoint(part.written for part in parts):
            return name
        is_respelt = dialect.engine == "duckdb" and re.match(r'[\w."]*\(|CASE ', name)
        if not is_respelt and "".join(name.lower().split()) not in squeezed:
            return name
        for part in reversed(parts):
            start = part.end - len(part.written)
            if part.written in ("'", '"'):  # the engine has cut the name short, inside a text
                name = name[:start] + "?"
            elif part.kind in _LITERALS:
                name = name[:start] + ("" if part.kind == "comment" else "?") + name[part.end :]
        return name.strip()

    new, uses = list[str](), Counter[str]()
    for name in names:
        if (plain := masked(name)) != name:
            uses[plain] += 1
        new.append(f"{plain} ({uses[plain]})" if plain != name and uses[plain] > 1 else plain)
    return new


def reading_statement(query: str, dialect: Lexis) -> str:
    """The query without its closing semicolon, if it is one statement and does not write."""
    code = []
    for token in tokens(query, dialect):
        if token.kind != "comment":
            code.append(token)
        elif dialect.engine == "mysql" and _is_run(token.written):
            raise BayeswoodError("The query has a comment that the server would run. Remove it.")
    while code and code[-1].written == ";":
        code.pop()
    words = [token.written.lower() for token in code]
    if ";" in words or next((word for word in words if word != "("), "") not in _OPENINGS:
        raise BayeswoodError("The query must be one SELECT.")
    for place, token in enumerate(code):
        before = words[max(place - 2, 0) : place]
        if _writes(token, before, words[place + 1 : place + 3], dialect):
            raise _could_change(token)
        if dialect.engine == "duckdb" and before == ["query", "("] and token.kind == "text":
            reading_statement(token.value, dialect)
    return query[: code[-1].end].removeprefix("\ufeff")


def check_stored(sql: str, dialect: Lexis) -> None:
    """Refuse the code of a view or routine that writes, for when the engine cannot be made to."""
    code = [token for token in tokens(sql, dialect) if token.kind != "comment"]
    for token, following in pairwise(code):
        if following.written == "(":
            writes = bool(re.fullmatch(_EFFECTS[dialect.engine], token.value.lower()))
        else:
            word, after = token.written.lower(), following.written.lower()
            writes = dialect.engine == "mysql" and word in (*_CHANGES, "replace", "call")
            writes |= (word, after) == ("next", "value")
        if writes:
            raise _could_change(token)


def _could_change(token: SqlToken) -> BayeswoodError:
    return BayeswoodError(
        "The query could change the database, with {written}. Give a SELECT that only reads.",
        written=token.written,
    )


def _is_run(comment: str) -> bool:
    return comment.startswith(("/*!", "/*M!")) and not _MYSQL_HINT.fullmatch(comment)


def _writes(token: SqlToken, before: list[str], after: list[str], dialect: Lexis) -> bool:
    word, is_called = token.written.lower(), after[:1] == ["("]
    if word == "into" or [word, *after] == ["next", "value", "for"]:
        return True
    if dialect.engine not in _EFFECTS:
        return word in _UNGUARDED and (not is_called or word.startswith("exec"))
    if is_called:  # MySQL has a function INSERT
        return bool(re.fullmatch(_EFFECTS[dialect.engine], token.value.lower()))
    # Anywhere else but in or after a WITH clause, such a word names a column.
    begins = before[-1:] in ([")"], ["describe"], ["desc"], ["analyze"])
    begins |= before in (["as", "("], ["materialized", "("])
    return word in _CHANGES and begins
