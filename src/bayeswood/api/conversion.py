"""An SVG as a PNG or a PDF."""

import json
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from types import ModuleType

from bayeswood.base.extras import importing_extra
from bayeswood.base.messages import BayeswoodError
from bayeswood.base.phrases import Message
from bayeswood.base.work import check_cancelled, progress

PIXELS_PER_INCH, _POINTS_PER_INCH = 96, 72
_QUICK_CHARACTERS, _QUICK_DOTS = 200_000, 20_000_000  # well under a second
_CONVERT = """import json, sys
folder, name, more = json.loads(sys.argv[1])
sys.path.append(folder)
import vl_convert
sys.stdout.buffer.write(getattr(vl_convert, name)(sys.stdin.buffer.read().decode(), *more))
"""


def converter() -> ModuleType:
    """vl-convert, which carries its own renderer and font."""
    with importing_extra("figures"):
        import vl_convert
    return vl_convert


def pdf_of(svg: str) -> bytes:
    return _converted("svg_to_pdf", svg, (), len(svg) < _QUICK_CHARACTERS)


def png_of(svg: str, dots_per_inch: float, n_pixels: int = 0) -> bytes:
    """At the drawing's own size, which is `n_pixels` on a screen."""
    n_dots = n_pixels * (dots_per_inch / PIXELS_PER_INCH) ** 2
    is_quick = len(svg) < _QUICK_CHARACTERS and n_dots < _QUICK_DOTS
    scale = _POINTS_PER_INCH / PIXELS_PER_INCH
    return _converted("svg_to_png", svg, (scale, dots_per_inch), is_quick)


def _converted(name: str, svg: str, more: tuple[float, ...], is_quick: bool) -> bytes:
    """The converter holds Python's lock, so a long job gets a process that can be ended."""
    library = converter()
    if is_quick:
        return bytes(getattr(library, name)(svg, *more))
    job = json.dumps([str(Path(str(library.__file__)).parents[1]), name, more])
    with TemporaryFile() as given, TemporaryFile() as made:
        given.write(svg.encode())
        given.seek(0)
        command = [sys.executable, "-P", "-c", _CONVERT, job]
        with subprocess.Popen(
            command, stdin=given, stdout=made, stderr=subprocess.DEVNULL
        ) as child:
            try:
                _wait_for(child)
            finally:
                child.kill()
        if child.returncode:
            raise BayeswoodError("The figure could not be converted. Save it as .svg.")
        made.seek(0)
        return made.read()


def _wait_for(child: subprocess.Popen[bytes]) -> None:
    with progress(Message("Converting"), 1) as advance:
        left = 1.0
        while child.poll() is None:
            check_cancelled()
            with suppress(subprocess.TimeoutExpired):
                child.wait(0.1)
            advance(step := left / 60)  # how much remains cannot be known
            left -= step
