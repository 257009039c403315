"""The `bayeswood` program: settings for a process that does one job, then the command line."""

import gc
import os
import signal
from importlib import import_module


def run() -> None:
    """Run the command in `sys.argv`, and exit."""
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _leave)
    # NumPy's idle threads would otherwise spin for the first tenth of a second.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    # What is imported lives to the end, so searching it for garbage, now or at exit, is wasted.
    gc.disable()
    from bayeswood.cli import main

    import_module("bayeswood.api.models.fit")
    gc.freeze()
    gc.set_threshold(20_000)  # the command has yet to be imported
    gc.enable()
    try:
        main()
    finally:
        gc.freeze()


def _leave(number: int, frame: object) -> None:
    """Ctrl-C before or after the command, when there is nothing to tidy up."""
    os.write(2, b"Interrupted.\n")
    os._exit(128 + number)


if __name__ == "__main__":
    run()
