"""The files that a command writes. All are checked before its work, which may be long."""

import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from itertools import combinations
from pathlib import Path
from typing import Any

import click

from bayeswood.base.files import SPARED, FileKind, check_writable, is_spared, is_url, spare
from bayeswood.base.messages import BayeswoodError, holding
from bayeswood.base.phrases import Message
from bayeswood.cli.language import UsageError
from bayeswood.datasets.inputs import matches
from bayeswood.formats.databases import file_of, names_database

_INPUTS = ("data", "test", "reference", "edits", "expert")
_MODELS = (
    "model",
    "models",
    "file",
    "structure",
    "like",
    "graph",
)  # a newer model may take their place


class Output(click.types.StringParamType):
    """The type of an option that names a file to write. The command receives the text as typed.

    `kind` may be a function of the command's parameters. Without one, the option names a folder,
    which need not exist yet.
    """

    def __init__(
        self, kind: FileKind | Callable[[Mapping[str, Any]], FileKind | None] | None
    ) -> None:
        self._kind = kind

    def kind(self, given: Mapping[str, Any]) -> FileKind | None:
        """What is written, for these parameters."""
        return self._kind(given) if callable(self._kind) else self._kind


def checking_outputs(command: click.Command) -> click.Command:
    """The command, with a check of every `Output` before it runs."""
    for part in getattr(command, "commands", {}).values():
        checking_outputs(part)
    run = command.callback
    if run is None or hasattr(run, "checks_outputs"):
        return command

    def checked(**given: Any) -> Any:
        with holding(SPARED, {}):
            _check(command, given)
            return run(**given)

    checked.checks_outputs = True  # type: ignore[attr-defined]
    command.callback = checked
    return command


def _check(command: click.Command, given: Mapping[str, Any]) -> None:
    outputs = [
        (max(option.opts, key=len), given[str(option.name)], option.type.kind(given))
        for option in command.params
        if isinstance(option.type, Output) and given.get(str(option.name)) is not None
    ]
    for (flag, path, _), (other_flag, other, _) in combinations(outputs, 2):
        if _is_same(path, other):
            raise UsageError(
                Message(
                    "{flag} and {other_flag} both name {path}. Give each its own.",
                    flag=flag,
                    other_flag=other_flag,
                    path=path,
                )
            )
    if outputs:
        newer = [path for _, path, kind in outputs if kind and kind.is_model]
        kept = (m for m in _inputs(given, _MODELS) if not any(_is_same(m, new) for new in newer))
        for source in (*_inputs(given, _INPUTS), *kept):
            spare(source)
    if any("-" in _typed(given, name) for name in _INPUTS):
        with suppress(AttributeError, OSError, ValueError):
            spare(sys.stdin.fileno())  # the shell may have connected it to a file
    for flag, path, kind in outputs:
        if flag == "--output" and "output_table" in given and names_database(path):
            continue  # its writer tries it, also before the work
        if is_url(path):
            raise UsageError(Message("{flag} takes a path here, not a URL.", flag=flag))
        if is_spared(path):
            raise UsageError(Message("{path} is the input. Write to another file.", path=path))
        if kind:
            kind.check(path)
        check_writable(path, is_folder=kind is None)


def _inputs(given: Mapping[str, Any], names: tuple[str, ...]) -> Iterator[Path]:
    """The files that exist, among those that these parameters name."""
    for pattern in (pattern for name in names for pattern in _typed(given, name)):
        with suppress(BayeswoodError, OSError):  # the reader will say what is wrong
            paths = [file_of(pattern)] if is_url(pattern) else matches(pattern)
            yield from filter(Path.is_file, filter(None, paths))


def _typed(given: Mapping[str, Any], name: str) -> list[str]:
    value = given.get(name) or ()
    return list(map(str, value if isinstance(value, tuple) else [value]))


def _is_same(one: str | Path, other: str | Path) -> bool:
    """Whether writing one would replace the other. A device, such as /dev/null, is not replaced."""
    one, other = (os.path.realpath(os.path.expanduser(path)) for path in (one, other))  # noqa: PTH111
    try:
        return Path(one).samefile(other) and Path(one).is_file()
    except OSError:
        return os.path.normcase(one) == os.path.normcase(other)
