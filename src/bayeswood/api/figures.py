"""Figures, as users ask for them."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from bayeswood.api.conversion import PIXELS_PER_INCH, converter, pdf_of, png_of
from bayeswood.base.files import FileKind, PathLike, file_stem, made_folder, writing
from bayeswood.base.language import Language
from bayeswood.base.messages import BayeswoodError, unknown, warn
from bayeswood.base.phrases import Message, in_sense
from bayeswood.documents.blocks import Drawing
from bayeswood.report import Drawings

FORMATS = ("svg", "png", "pdf")
FIGURE_FILE = FileKind(
    Message("a figure"), tuple(f".{kind}" for kind in FORMATS), needs_ending=True
)
_DOTS_PER_INCH = 300
_MOST_DOTS = 60_000_000  # a larger PNG gets fewer dots to the inch


class Figure:
    """One drawing. Get one from `figure`; a notebook shows it.

    `name` is what it was asked for by, and `svg` is its text, which needs no other file.
    """

    def __init__(self, name: str, canvas: Drawing) -> None:
        self.name, self.svg = name, canvas.svg
        self._n_pixels = canvas.width * canvas.height
        self._dots = min(_DOTS_PER_INCH, PIXELS_PER_INCH * (_MOST_DOTS / self._n_pixels) ** 0.5)

    def save(self, path: PathLike) -> None:
        """Write `.svg`, `.png` or `.pdf`, as the name ends. Only SVG needs no extra."""
        content = self._as(format_of(path))
        with writing(path) as file:
            file.write(content)

    def _as(self, kind: str) -> bytes:
        if kind == "svg":
            return self.svg.encode()
        if kind == "pdf":
            return pdf_of(self.svg)
        if self._dots < PIXELS_PER_INCH:
            raise BayeswoodError(
                "{name} is too large for a PNG. Save it as .svg or .pdf.", name=self.name
            )
        return png_of(self.svg, self._dots, self._n_pixels)

    def _repr_svg_(self) -> str:
        return self.svg

    def __repr__(self) -> str:
        return f"<bayeswood.Figure {self.name!r}>"


class Drawn:
    """Gives a class that can list its `_drawings` the public methods."""

    def _drawings(self, language: Language) -> Drawings:
        raise NotImplementedError

    @property
    def figure_names(self) -> list[str]:
        """The names that `figure` takes."""
        return [name for name, _ in self._drawings(Language(typeset=True))]

    def figure(self, name: str, *, lang: str = "en") -> Figure:
        """One drawing, in English or with `lang="es"` in Spanish."""
        for own, draw in self._drawings(Language(lang, typeset=True)):
            if own == name:
                return Figure(own, draw())
        raise unknown(in_sense("a drawing", "figure"), name, self.figure_names)

    def save_figures(
        self, folder: PathLike, format: str = "svg", *, lang: str = "en"
    ) -> list[Path]:
        """Write every figure into a folder, as `svg`, `png` or `pdf`, and give the files' paths."""
        check_format(format)
        paths, drawings = [], list(self._drawings(Language(lang, typeset=True)))
        folder = made_folder(folder)
        for (name, draw), stem in zip(drawings, _stems(n for n, _ in drawings), strict=True):
            figure, kind = Figure(name, draw()), format
            if kind == "png" and figure._dots < PIXELS_PER_INCH:
                warn("{name} is too large for a PNG, so it is written as SVG.", name=name)
                kind = "svg"
            paths.append(folder / f"{stem}.{kind}")
            figure.save(paths[-1])
        return paths


def _stems(names: Iterable[str]) -> Iterator[str]:
    """Names of files, which differ even where letter case does not count."""
    taken: set[str] = set()
    for name in names:
        stem, copies = file_stem(name), 1
        while stem.casefold() in taken:
            copies += 1
            stem = f"{file_stem(name)}-{copies}"
        taken.add(stem.casefold())
        yield stem


def format_of(path: PathLike) -> str:
    """The format that a figure of this name is written in, if it can be written here."""
    FIGURE_FILE.check(path)
    kind = Path(path).suffix.lower().removeprefix(".")
    check_format(kind)
    return kind


def check_format(kind: str) -> None:
    """Refuse a format that is unknown, or whose converter is not installed."""
    if kind not in FORMATS:
        raise unknown(Message("format of figures"), kind, FORMATS)
    if kind != "svg":
        converter()
