"""A command's surroundings: its streams, signals, notes, warnings, progress and one error."""

import io
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import click

from bayeswood.base.language import SPOKEN
from bayeswood.base.messages import (
    BayeswoodError,
    DriftError,
    holding,
    listening,
    system_reason,
    without_passwords,
)
from bayeswood.base.phrases import Message
from bayeswood.base.work import PROGRESS_DISPLAY, STOP_SIGNALS, Advance
from bayeswood.documents.text import printable

_SECONDS_BEFORE_BAR = 0.5


class _Drifted(click.ClickException):
    exit_code = 3  # so that a scheduled job can tell drift from a failure


@contextmanager
def terminal() -> Iterator[None]:
    """Run a command. A user's mistake becomes one message and a non-zero exit."""
    warned: set[str] = set()
    language = SPOKEN.get()

    def tell(kind: str, message: str) -> None:
        if kind == "Note" or message not in warned:
            warned.add(message)
            told = (
                Message("Note: {text}", text=message)
                if kind == "Note"
                else Message("Warning: {text}", text=message)
            )
            click.echo(printable(language.text(told)), err=True)

    bar = _progress_bar if sys.stderr.isatty() else None
    with holding(PROGRESS_DISPLAY, bar), listening(tell):
        try:
            with _stopping(), _standard_streams():
                yield
        except BayeswoodError as error:
            failure = _Drifted if isinstance(error, DriftError) else click.ClickException
            raise failure(printable(language.text(error.message))) from None
        except click.UsageError as error:  # it quotes the words that it did not expect
            if (masked := without_passwords(error.format_message())) == error.format_message():
                raise
            raise click.UsageError(masked, error.ctx) from None
        except MemoryError:
            raise click.ClickException(language.say("The job ran out of memory.")) from None
        except BrokenPipeError:
            raise  # click ends quietly when the reader of a pipe has had enough
        except OSError as error:
            raise click.ClickException(
                language.say("Cannot write the output: {reason}.", reason=system_reason(error))
            ) from None


@contextmanager
def _stopping() -> Iterator[None]:
    """Every signal to stop unwinds the job, as Ctrl-C does, so that its drafts are removed."""
    received: list[int] = []

    def stop(number: int, frame: object) -> None:
        received.append(number)
        # A closing terminal sends its signal twice, and the second must not cut the tidying short.
        if len(received) == 1 or number == signal.SIGINT:
            raise KeyboardInterrupt

    ours = STOP_SIGNALS if threading.current_thread() is threading.main_thread() else []
    heeded = (each for each in ours if signal.getsignal(each) not in (signal.SIG_IGN, None))
    before = {each: signal.signal(each, stop) for each in heeded}
    try:
        yield
    except BaseException as error:  # a library that is being imported raises an error of its own
        if not received and not isinstance(error, KeyboardInterrupt):
            raise
        with suppress(OSError):
            click.echo(SPOKEN.get().say("Interrupted. No file was changed."), err=True)
        sys.exit(128 + (received or [signal.SIGINT])[0])
    finally:
        for each, handler in before.items():
            signal.signal(each, handler)


class _Screen(io.BufferedWriter):
    """A terminal's bytes, in which no row of data can command it."""

    def write(self, data: Any) -> int:
        text = bytes(data).decode(errors="surrogateescape")
        super().write(printable(text).encode(errors="surrogateescape"))
        return len(data)


@contextmanager
def _standard_streams() -> Iterator[None]:
    """Redirected text is UTF-8 on every system, and output that is cut short is an error."""
    given = sys.stdout
    for stream in (given, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            encoding = None if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    binary = getattr(given, "buffer", None)
    raw = getattr(binary, "raw", binary)
    if not isinstance(raw, io.FileIO):
        yield
        return
    # Python's own stream may be unbuffered, and then takes a short write for a whole one.
    buffered = _Screen if given.isatty() else io.BufferedWriter
    own = buffered(io.FileIO(raw.fileno(), "w", closefd=False))
    sys.stdout = text = io.TextIOWrapper(own, given.encoding, given.errors, line_buffering=True)
    try:
        yield
        text.flush()
    finally:
        sys.stdout = given
        with suppress(OSError):
            text.close()


@contextmanager
def _progress_bar(label: str, total: float) -> Iterator[Advance]:
    """A bar that appears only if the work lasts, so that short jobs never pay to import rich."""
    done, label = [0.0], SPOKEN.get().text(label)
    finished = threading.Event()

    def show() -> None:
        if finished.wait(_SECONDS_BEFORE_BAR):
            return
        from rich.console import Console
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(label, total=total or None)  # 0 is a size that is not known
            while not finished.wait(0.1):
                bar.update(task, completed=sum(done))

    thread = threading.Thread(target=show, daemon=True)
    thread.start()
    try:
        yield done.append
    finally:
        finished.set()
        thread.join()
