"""What a command says on standard error: notes, warnings, progress and its one error."""

import logging
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import click

from bayeswood.base.messages import LOGGER, ON_COMMAND_LINE, BayeswoodError, BayeswoodWarning
from bayeswood.base.work import PROGRESS_DISPLAY, Advance

_SECONDS_BEFORE_BAR = 0.5


@contextmanager
def terminal() -> Iterator[None]:
    """Run a command. A user's mistake becomes one message and a non-zero exit."""
    with ExitStack() as stack:
        stack.callback(ON_COMMAND_LINE.reset, ON_COMMAND_LINE.set(True))
        if sys.stderr.isatty():
            stack.callback(PROGRESS_DISPLAY.reset, PROGRESS_DISPLAY.set(_progress_bar))
        stack.enter_context(warnings.catch_warnings())
        warnings.simplefilter("default", BayeswoodWarning)
        warnings.showwarning = _show_warning
        notes = logging.StreamHandler()
        notes.setFormatter(logging.Formatter("Note: %(message)s"))
        stack.callback(LOGGER.setLevel, LOGGER.level)
        stack.callback(LOGGER.removeHandler, notes)
        LOGGER.setLevel(logging.INFO)
        LOGGER.addHandler(notes)
        try:
            yield
        except BayeswoodError as error:
            raise click.ClickException(str(error)) from None
        except MemoryError:
            raise click.ClickException("The job ran out of memory.") from None
        except KeyboardInterrupt:
            click.echo("Interrupted. No file was changed.", err=True)
            sys.exit(130)
        except BrokenPipeError:
            raise  # click ends quietly when the reader of a pipe has had enough
        except OSError as error:
            raise click.ClickException(f"Cannot write the output: {error.strerror}.") from None


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    click.echo(f"Warning: {message}", err=True)


@contextmanager
def _progress_bar(label: str, total: float) -> Iterator[Advance]:
    """A bar that appears only if the work lasts, so that short jobs never pay to import rich."""
    done = [0.0]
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
