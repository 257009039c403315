"""A sheet to draw on, which grows to hold whatever is drawn, so that nothing is ever cut off.

Its SVG has no style sheet and no ids. It therefore looks the same in a page, in a file of its own
and in a word processor, and any number of drawings can share a page.
"""

import cmath
import math
import re
from collections.abc import Iterable, Sequence
from html import escape
from typing import NamedTuple, TypeAlias

from bayeswood.documents.fitting import clipped, width_of, wrapped

PAGE_WIDTH, PAGE_HEIGHT = 660, 930  # as the text block of an A4 page, 12 pixels are 8 points
INK, SOFT, RULE, GRID, WHITE = "#1d2733", "#4d5966", "#76828f", "#dfe4e9", "#fff"
SMALL = 11
LEADING = 1.25  # the height of a line of text, in sizes

Point: TypeAlias = tuple[float, float]
Paint: TypeAlias = str | float | None

_MARGIN = 6
_FONTS = "Arial, Helvetica, 'Liberation Sans', sans-serif"
_NOT_XML = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")
_ANCHORS = {"start": 0.0, "middle": 0.5, "end": 1.0}
_DASHES = (None, "7 3", "2 3", "9 3 2 3", "4 4")
# The number of corners and their turn; a circle has many.
_MARKERS = ((16, 0), (4, 45), (3, -90), (4, 0), (3, 90), (5, -90), (3, 0))


class Pen(NamedTuple):
    """How a line is told from the others. Its `number` picks dashes and a marker, for print."""

    colour: str
    number: int = 0


class Canvas:
    """Coordinates are pixels, with y downwards, and may be negative.

    `paint` is SVG's attributes, with `_` for `-`. A `tip` is shown when a pointer rests on a shape.
    `title` names the drawing to a screen reader. A narrow screen opens it at the x of `focus`.
    """

    def __init__(self, title: str) -> None:
        self.title, self.focus = title, -math.inf
        self.left = self.top = math.inf
        self.right = self.bottom = -math.inf
        self._parts: list[str] = []

    def text(
        self,
        words: str,
        x: float,
        y: float,
        *,
        size: float = 12,
        anchor: str = "start",
        bold: bool = False,
        fill: str = INK,
        width: float | None = None,
        angle: float = 0,
    ) -> None:
        """One line, whose middle is at the height `y`. Past `width` it is shortened."""
        words = _NOT_XML.sub(" ", words).strip()
        shown = words if width is None else clipped(words, width, size, bold)
        if not shown:
            return
        length = width_of(shown, size, bold)
        start, turn = -length * _ANCHORS[anchor], cmath.rect(1, math.radians(angle))
        corners = (complex(a, b * size) for a in (start, start + length) for b in (-0.6, 0.6))
        self.hold((x + (at * turn).real, y + (at * turn).imag) for at in corners)
        # A stated length keeps the layout true on a machine that has only a wider font.
        is_fitted = len(shown) > 2
        self._add(
            "text",
            words if shown != words else "",
            escape(shown),
            x=x,
            y=y + 0.35 * size,
            fill=None if fill == INK else fill,
            font_size=None if size == 12 else size,
            font_weight="bold" if bold else None,
            text_anchor=None if anchor == "start" else anchor,
            transform=f"rotate({angle:g} {x:.1f} {y:.1f})" if angle else None,
            textLength=length if is_fitted else None,
            lengthAdjust="spacingAndGlyphs" if is_fitted else None,
        )

    def lines(
        self,
        lines: Sequence[str],
        x: float,
        top: float,
        *,
        size: float = 12,
        anchor: str = "start",
        bold: bool = False,
        fill: str = INK,
    ) -> float:
        """Lines of text from `top` down. Gives the height at which they end."""
        for number, line in enumerate(lines):
            y = top + (number + 0.5) * size * LEADING
            self.text(line, x, y, size=size, anchor=anchor, bold=bold, fill=fill)
        return top + len(lines) * size * LEADING

    def heading(self, words: str, width: float | None = None) -> None:
        """Bold words above all that is drawn so far."""
        lines = wrapped(words, width or self._room, 13, True, most=3)
        self.lines(lines, self.left, self.top - 6 - len(lines) * 13 * LEADING, size=13, bold=True)

    def note(self, words: str, width: float | None = None) -> None:
        """Small print below all that is drawn so far."""
        lines = wrapped(words, width or self._room, SMALL)
        self.lines(lines, self.left, self.bottom + 6, size=SMALL, fill=SOFT)

    def legend(self, entries: Iterable[tuple[str | Pen, str]], width: float | None = None) -> None:
        """Below all that is drawn so far: a patch of a colour, or a pen's line, and its meaning."""
        width, left = width or self._room, self.left
        x, y = left, self.bottom + 14
        for key, words in entries:
            indent = 36 if isinstance(key, Pen) else 15
            lines = wrapped(words, width - indent, most=3)
            length = indent + max(map(width_of, lines))
            if x > left and x + length > left + width:
                x, y = left, self.bottom + 9
            if isinstance(key, Pen):
                self.curve([(x, y), (x + 30, y)], key)
                self.marker(x + 15, y, key)
            else:
                self.rect(x, y - 5, 10, 10, fill=key)
            self.lines(lines, x + indent, y - 6 * LEADING)
            x += length + 16

    def rect(
        self, x: float, y: float, width: float, height: float, tip: str = "", **paint: Paint
    ) -> None:
        self.hold([(x, y), (x + width, y + height)])
        self._add("rect", tip, x=x, y=y, width=width, height=height, **paint)

    def circle(self, x: float, y: float, radius: float, tip: str = "", **paint: Paint) -> None:
        self.hold([(x - radius, y - radius), (x + radius, y + radius)])
        self._add("circle", tip, cx=x, cy=y, r=radius, **paint)

    def line(self, points: Sequence[Point], stroke: str = RULE, **paint: Paint) -> None:
        """Straight pieces through the points."""
        self.hold(points)
        self._add("polyline", "", points=_joined(points), fill="none", stroke=stroke, **paint)

    def polygon(self, points: Sequence[Point], tip: str = "", **paint: Paint) -> None:
        self.hold(points)
        self._add("polygon", tip, points=_joined(points), **paint)

    def bezier(self, points: Sequence[Point], stroke: str = RULE, **paint: Paint) -> None:
        """From the first point, cubic pieces of two control points and an end each."""
        self.hold(points)
        path = f"M{_joined(points[:1])}C{_joined(points[1:])}"
        self._add("path", "", d=path, fill="none", stroke=stroke, **paint)

    def arrowhead(self, start: Point, end: Point, fill: str = SOFT, size: float = 8) -> None:
        """The head of an arrow that reaches `end` from the direction of `start`."""
        tip = complex(*end)
        back = cmath.rect(size, cmath.phase(complex(*start) - tip))
        corners = (tip, tip + back * (1 + 0.38j), tip + back * (1 - 0.38j))
        self.polygon([(at.real, at.imag) for at in corners], fill=fill)

    def curve(self, points: Sequence[Point], pen: Pen) -> None:
        """A line of data."""
        dashes = _DASHES[pen.number % len(_DASHES)]
        self.line(
            points, pen.colour, stroke_width=2, stroke_linejoin="round", stroke_dasharray=dashes
        )

    def marker(self, x: float, y: float, pen: Pen, radius: float = 4) -> None:
        """The pen's own shape."""
        n_corners, turn = _MARKERS[pen.number % len(_MARKERS)]
        paint: dict[str, Paint] = {"fill": pen.colour, "stroke": WHITE, "stroke_width": 0.6}
        if n_corners > 8:
            return self.circle(x, y, radius, "", **paint)
        angles = (math.radians(turn + 360 * k / n_corners) for k in range(n_corners))
        corners = (cmath.rect(1.3 * radius, angle) for angle in angles)
        self.polygon([(x + at.real, y + at.imag) for at in corners], "", **paint)

    def place(self, other: "Canvas", x: float, y: float) -> None:
        """Another drawing, with its top left corner at (x, y)."""
        self.hold([(x, y), (x + other.right - other.left, y + other.bottom - other.top)])
        shift = _joined([(x - other.left, y - other.top)])
        self._add("g", "", "".join(other._parts), transform=f"translate({shift})")

    def hold(self, points: Iterable[Point]) -> None:
        """Make room for the points, though nothing may be drawn there."""
        xs, ys = zip(*points, strict=True)
        self.left, self.right = min(self.left, *xs), max(self.right, *xs)
        self.top, self.bottom = min(self.top, *ys), max(self.bottom, *ys)

    @property
    def width(self) -> int:
        """With the margins, as is `height`."""
        return math.ceil(self.right - self.left) + 2 * _MARGIN

    @property
    def height(self) -> int:
        return math.ceil(self.bottom - self.top) + 2 * _MARGIN

    @property
    def svg(self) -> str:
        """The whole drawing, on white."""
        size = f'width="{self.width}" height="{self.height}"'
        shift = _joined([(_MARGIN - self.left, _MARGIN - self.top)])
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" role="img" aria-label="{_safe(self.title)}" '
            f'{size} viewBox="0 0 {self.width} {self.height}" font-family="{_FONTS}" '
            f'font-size="12" fill="{INK}"><rect {size} fill="{WHITE}"/>'
            f'<g transform="translate({shift})">{"".join(self._parts)}</g></svg>'
        )

    @property
    def _room(self) -> float:
        return max(self.right - self.left, 260)

    def _add(self, tag: str, tip: str, content: str = "", /, **attributes: Paint) -> None:
        written = "".join(
            f' {name.replace("_", "-")}="{_safe(v) if isinstance(v, str) else _short(v)}"'
            for name, v in attributes.items()
            if v is not None
        )
        content += f"<title>{_safe(tip)}</title>" if tip else ""
        self._parts.append(
            f"<{tag}{written}>{content}</{tag}>\n" if content else f"<{tag}{written}/>\n"
        )


def tiled(title: str, panels: Sequence[Canvas], width: float = PAGE_WIDTH) -> Canvas:
    """Drawings side by side in equal columns, as many to a row as fit the width."""
    canvas, step = Canvas(title), max(panel.width for panel in panels)
    across = max(int((width + 12) // step), 1)
    for start in range(0, len(panels), across):
        top = canvas.bottom + 18 if start else 0
        for column, panel in enumerate(panels[start : start + across]):
            canvas.place(panel, column * step, top)
    return canvas


def _safe(text: str) -> str:
    return escape(_NOT_XML.sub(" ", text))


def _short(number: float) -> str:
    return f"{number:z.2f}".rstrip("0").removesuffix(".")


def _joined(points: Iterable[Point]) -> str:
    return " ".join(f"{_short(round(x, 1))},{_short(round(y, 1))}" for x, y in points)
