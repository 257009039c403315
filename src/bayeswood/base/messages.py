"""How the user is told things: errors, warnings and notes."""

import logging
import re
import shlex
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, Literal, TypeVar

T = TypeVar("T")
LOGGER = logging.getLogger("bayeswood")
ON_COMMAND_LINE: ContextVar[bool] = ContextVar("on_command_line", default=False)
# For a front that lacks some options: what its users type in their place, or None if they have it.
SUBSTITUTES: ContextVar[Callable[[str, Any], str | None]] = ContextVar(
    "substitutes", default=lambda option, value: None
)
Listener = Callable[[Literal["Warning", "Note"], str], object]
_LISTENER: ContextVar[Listener | None] = ContextVar("listener", default=None)
_PACKAGE = str(Path(__file__).parent.parent)
_PASSWORD = re.compile(
    r"""(?i)(\b(?:password|pwd)\s*=\s*|://[^\s/:@]*:(?=\S*@))"""
    r"""(?:(?<=:)\S*(?=@)|\{.*?\}|'.*?'|".*?"|[^\s;&]+)"""
)


class BayeswoodError(ValueError):
    """A mistake that the user can mend. The message names the cause and the remedy."""


class DriftError(BayeswoodError):
    """The rows have drifted, and the user asked for that to be an error."""


class BayeswoodWarning(UserWarning):
    """Something that the user should know about a result."""


def warn(message: str) -> None:
    """Issue a `BayeswoodWarning` that points at the user's own line."""
    if listener := _LISTENER.get():
        listener("Warning", message)
    else:
        warnings.warn(message, BayeswoodWarning, stacklevel=_first_outside_frame())


def _first_outside_frame() -> int:
    level, frame = 1, sys._getframe(1)
    while frame.f_back and frame.f_code.co_filename.startswith(_PACKAGE):
        level, frame = level + 1, frame.f_back
    return level


def note(message: str) -> None:
    """Say what was detected or decided. The command line prints it; a program can log it."""
    if listener := _LISTENER.get():
        listener("Note", message)
    else:
        LOGGER.info(message)


@contextmanager
def holding(variable: ContextVar[T], value: T) -> Iterator[None]:
    """Set the variable inside the block: for this job and its threads, and for no other."""
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def listening(listener: Listener) -> AbstractContextManager[None]:
    """Hand the block's warnings and notes to `listener`, in place of the process's channels."""
    return holding(_LISTENER, listener)


def quiet() -> AbstractContextManager[None]:
    """Hold back warnings and notes, as inside a fold of a cross-validation."""
    return listening(lambda kind, message: None)


def as_typed(option: str, value: Any = True, *, of_method: bool = False) -> str:
    """An option as this user would type it: `id="folio"` in Python, `--id folio` in a shell."""
    if not ON_COMMAND_LINE.get():
        return SUBSTITUTES.get()(option, value) or f"{option}={value!r}"
    if of_method:
        return "--set " + shlex.quote(f"{option}={value}")
    flag = option.replace("_", "-")
    if isinstance(value, bool):
        return f"--{flag}" if value else f"--no-{flag}"
    return f"--{flag} {shlex.quote(str(value))}"


def without_passwords(text: str) -> str:
    """Another library's message, which may quote a database's address."""
    return _PASSWORD.sub(r"\1***", text)


def listed(values: Iterable[Any], most: int = 8) -> str:
    """The values quoted, with a count in place of those past `most`."""
    items = list(values)
    text = ", ".join(_shortened(repr(item)) for item in items[:most])
    return text + (f" and {len(items) - most:,} more" if len(items) > most else "")


def _shortened(text: str) -> str:
    return text if len(text) <= 80 else text[:77] + "..."


def counted(number: float, noun: str) -> str:
    """`1 row`, `2,500 rows`."""
    return f"{number:,} {noun}" + ("" if number == 1 else "es" if noun.endswith("s") else "s")


def unknown(kind: str, name: Any, choices: Iterable[Any]) -> BayeswoodError:
    """The error for a name that is not among `choices`. It suggests the nearest."""
    import difflib

    by_text = {str(choice).casefold(): choice for choice in choices}
    nearest = difflib.get_close_matches(str(name).casefold(), by_text, n=1)
    if nearest:
        remedy = f" Did you mean {by_text[nearest[0]]!r}?"
    else:
        remedy = f" Choose from {listed(by_text.values(), 25)}." if by_text else ""
    return BayeswoodError(f"There is no {kind} {name!r}.{remedy}")
