"""What a command says on standard error: notes, warnings, progress and its one error."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import click

from bayeswood.base.messages import (
    ON_COMMAND_LINE,
    BayeswoodError,
    holding,
    listening,
)
from bayeswood.base.work import PROGRESS_DISPLAY, Advance

_SECONDS_BEFORE_BAR = 0.5


@contextmanager
def terminal() -> Iterator[None]:
    """Run a command. A user's mistake becomes one message and a non-zero exit."""
    warned: set[str] = set()

    def tell(kind: str, message: str) -> None:
        if kind == "Note" or message not in warned:
            warned.add(message)
            click.echo(f"{kind}: {message}", err=True)

    bar = _progress_bar if sys.stderr.isatty() else None
    with holding(ON_COMMAND_LINE, True), holding(PROGRESS_DISPLAY, bar), listening(tell):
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
