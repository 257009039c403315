"""How the user is told things: errors, warnings and notes."""

import errno
import logging
import re
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, Literal, TypeVar

from bayeswood.base.phrases import Message, Phrase, listed, sentences

T = TypeVar("T")
LOGGER = logging.getLogger("bayeswood")
Listener = Callable[[Literal["Warning", "Note"], Phrase], object]
_LISTENER: ContextVar[Listener | None] = ContextVar("listener", default=None)
_PACKAGE = str(Path(__file__).parent.parent)
_PASSWORD = re.compile(
    r"""(?i)(\b(?:password|pwd)\s*=\s*|://[^\s/:@]*:(?=\S*@))"""
    r"""(?:(?<=:)\S*(?=@)|\{.*?\}|'.*?'|".*?"|[^\s;&]+)"""
)


class BayeswoodError(ValueError):
    """A mistake that the user can mend. The message names the cause and the remedy."""

    def __init__(self, message: str = "", /, **values: Any) -> None:
        super().__init__(_as_phrase(message, values))

    @property
    def message(self) -> Phrase:
        phrase: Phrase = self.args[0]
        return phrase


class DriftError(BayeswoodError):
    """The rows have drifted, and the user asked for that to be an error."""


class BayeswoodWarning(UserWarning):
    """Something that the user should know about a result."""


def _as_phrase(message: str, values: dict[str, Any]) -> Phrase:
    """Errors, warnings and notes take a phrase, or the template and the values of a `Message`."""
    return message if isinstance(message, Phrase) else Message(message, **values)


def warn(message: str, /, **values: Any) -> None:
    """Issue a `BayeswoodWarning` that points at the user's own line."""
    message = _as_phrase(message, values)
    if listener := _LISTENER.get():
        listener("Warning", message)
    else:
        warnings.warn(BayeswoodWarning(message), stacklevel=_first_outside_frame())


def _first_outside_frame() -> int:
    level, frame = 1, sys._getframe(1)
    while frame.f_back and frame.f_code.co_filename.startswith(_PACKAGE):
        level, frame = level + 1, frame.f_back
    return level


def note(message: str, /, **values: Any) -> None:
    """Say what was detected or decided. The command line prints it; a program can log it."""
    message = _as_phrase(message, values)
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


def without_passwords(text: str) -> str:
    """Another library's message, which may quote a database's address."""
    return _PASSWORD.sub(r"\1***", text)


def unknown(kind: str, name: Any, choices: Iterable[Any]) -> BayeswoodError:
    """The error for a name that is not among `choices`. It suggests the nearest."""
    import difflib

    by_text = {str(choice).casefold(): choice for choice in choices}
    nearest, remedy = difflib.get_close_matches(str(name).casefold(), by_text, n=1), None
    if nearest:
        remedy = Message("Did you mean {name!r}?", name=by_text[nearest[0]])
    elif by_text:
        remedy = Message("Choose from {names}.", names=listed(by_text.values(), 25))
    return BayeswoodError(
        sentences(Message("There is no {kind} {name!r}.", kind=kind, name=name), remedy)
    )


def system_reason(error: OSError) -> str:
    """Why the system refused. The commonest reasons are in the catalogue."""
    reasons = {
        errno.EACCES: Message("Permission denied"),
        errno.EPERM: Message("Operation not permitted"),
        errno.ENOENT: Message("No such file or directory"),
        errno.EISDIR: Message("Is a directory"),
        errno.ENOTDIR: Message("Not a directory"),
        errno.ENOSPC: Message("No space left on device"),
        errno.EFBIG: Message("File too large"),
        errno.EROFS: Message("Read-only file system"),
        errno.ENAMETOOLONG: Message("File name too long"),
        errno.EADDRINUSE: Message("Address already in use"),
    }
    return reasons.get(error.errno or 0) or error.strerror or str(error)
