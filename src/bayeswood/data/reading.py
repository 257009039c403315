"""The one way in: whatever the user has becomes an Arrow table that carries its roles."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
import pyarrow as pa

from bayeswood.base.files import reading
from bayeswood.base.messages import BayeswoodError, listed, note
from bayeswood.data.interpreting import interpreted
from bayeswood.data.limits import check_columns
from bayeswood.data.readers import STANDARD_INPUT, Raw, ReadOptions, Request, reader_for
from bayeswood.data.readers.frames import read_object
from bayeswood.data.roles import Roles, roles_of, with_roles
from bayeswood.data.schema import Schema

_FACTS_KEY = b"bayeswood.reading"
_USUAL = {"encoding": "utf-8", "delimiter": "comma", "header_row": 1}


def read(data: Any, options: ReadOptions, roles: Roles, schema: Schema | None = None) -> pa.Table:
    """Read `data`. With a model's `schema`, its columns are read as the model knows them."""
    request = Request(options, roles, schema)
    return understood(_raw(data, request), request, source_name(data))


def understood(raw: Raw, request: Request, source: str) -> pa.Table:
    """What a reader found in `source`, checked and given its meaning."""
    options, roles, schema, _ = request
    names = raw.table.column_names
    check_names(names)
    roles = roles.over(roles_of(raw.table))
    if schema is None:
        roles.check(set(names))
    table, facts = interpreted(raw, Request(options, roles, schema))
    unusual = {k: v for k, v in facts.items() if k != "format" and _USUAL.get(k) != v}
    if unusual:
        note(f"Read {source} with {facts_text(unusual)}.")
    metadata = {_FACTS_KEY: msgspec.json.encode(facts)} if facts else {}
    return with_roles(
        table.replace_schema_metadata((table.schema.metadata or {}) | metadata), roles
    )


def check_names(names: list[str]) -> None:
    """Refuse too many columns, or two with one name."""
    check_columns(len(names), "The table")
    repeated = [name for name, count in Counter(names).items() if count > 1]
    if repeated:
        raise BayeswoodError(f"More than one column is named {listed(repeated)}. Rename them.")


def facts_of(table: pa.Table) -> dict[str, Any]:
    """How the table was read: its format, encoding, delimiter and so on."""
    return msgspec.json.decode((table.schema.metadata or {}).get(_FACTS_KEY, b"{}"))


def facts_text(facts: dict[str, Any]) -> str:
    """Facts about reading, as a phrase."""
    words = {",": "comma", "dmy": "day first", "mdy": "month first"}
    return ", ".join(f"{k.replace('_', ' ')} {words.get(v, v)}" for k, v in facts.items())


def source_name(data: Any) -> str:
    """What to call `data` in a message or report. It never holds a password."""
    if is_url(data):
        return "the database"
    if isinstance(data, str | os.PathLike):
        return "standard input" if Path(data) == STANDARD_INPUT else Path(data).name
    return "the table"


def is_url(data: Any) -> bool:
    """Whether `data` is a database's address."""
    if not isinstance(data, str):
        return hasattr(data, "render_as_string")  # SQLAlchemy's own URL class
    return bool(re.match(r"\s*[\w+.-]{2,}:(/|.*@)", data)) and not os.path.exists(data)  # noqa: PTH110


def _raw(data: Any, request: Request) -> Raw:
    if isinstance(data, Raw):
        return data
    if is_url(data):
        from bayeswood.data.readers.sql import read_url

        return read_url(data, request)
    if not isinstance(data, str | os.PathLike):
        return Raw(read_object(data, request.schema), {})
    paths = matches(os.fspath(data))
    parts = [_from_file(path, request) for path in paths]
    return parts[0] if len(parts) == 1 else _joined(parts, paths, request)


def matches(pattern: str) -> list[Path]:
    """The files that a glob names, in order of name; or the one path that is not a glob."""
    pattern = os.path.expanduser(pattern)  # noqa: PTH111
    if not re.search(r"[*?[]", pattern) or os.path.exists(pattern):  # noqa: PTH110
        return [Path(pattern)]
    import glob

    found = map(Path, sorted(glob.glob(pattern, recursive=True)))  # noqa: PTH207
    if paths := [path for path in found if path.is_file()]:
        return paths
    raise BayeswoodError(f"No file matches {pattern}. Check the folder and the pattern.")


def _from_file(path: Path, request: Request) -> Raw:
    if path == STANDARD_INPUT:
        return reader_for(path)(path, request)
    with reading_table(path) as path:
        return reader_for(path)(path, request)


@contextmanager
def reading_table(path: Path) -> Iterator[Path]:
    """Turn the errors of the system and of Arrow inside the block into messages about `path`."""
    with reading(path) as path:
        try:
            yield path
        except pa.ArrowException as error:
            raise BayeswoodError(f"Cannot read {path}: {error}") from None


def check_same_columns(names: list[str], others: list[str], first: object, other: object) -> None:
    """Refuse to read two files together if their columns differ."""
    if different := sorted(set(names) ^ set(others)):
        raise BayeswoodError(
            f"Only one of {first} and {other} has {listed(different)}. "
            "Files that are read together need the same columns."
        )


def different_types(names: Iterable[str]) -> BayeswoodError:
    """The error for files whose columns have types that cannot be reconciled."""
    return BayeswoodError(
        f"The files hold different types in {listed(sorted(names))}. Save them alike."
    )


def _joined(parts: list[Raw], paths: list[Path], request: Request) -> Raw:
    """Several files as one, so that each column gets one meaning in all of them."""
    names = parts[0].table.column_names
    for part, path in zip(parts, paths, strict=True):
        check_same_columns(names, part.table.column_names, paths[0], path)
    mixed = frozenset(n for n in names if len({part.table[n].type for part in parts}) > 1)
    if mixed and parts[0].written:
        parts = [_from_file(path, request._replace(as_text=mixed)) for path in paths]
    try:
        tables = [part.table.select(names) for part in parts]
        table = pa.concat_tables(tables, promote_options="permissive")
    except pa.ArrowException:
        raise different_types(mixed) from None

    def place(row: int) -> str:
        for part, path in zip(parts, paths, strict=True):
            if row < part.table.num_rows:
                return f"{part.place(row)} of {path}"
            row -= part.table.num_rows
        raise IndexError(row)

    marks = {part.decimal for part in parts} - {None}
    facts = {**parts[0].facts, "files": len(parts)}
    return Raw(table, facts, parts[0].written, marks.pop() if len(marks) == 1 else None, place)
