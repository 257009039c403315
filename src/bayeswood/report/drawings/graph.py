"""Boxes and arrows: any directed graph without cycles, and the star of naive Bayes."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import accumulate, count, pairwise

from bayeswood.documents.fitting import width_of, wrapped
from bayeswood.report.drawings.canvas import INK, LEADING, RULE, SOFT, WHITE, Canvas, Point
from bayeswood.report.drawings.layers import Arc, layout

_LINE, _PADDING = 12 * LEADING, 9
_BETWEEN_LAYERS, _HEAD = 40, 8
_MARKED, _BAND = "#fbe3c4", "#eef1f5"


def graph_drawing(
    title: str,
    parents: Mapping[str, Sequence[str]],
    *,
    labels: Mapping[str, str] | None = None,
    boxes: Mapping[str, Canvas] | None = None,
    marked: Collection[str] = (),
    undirected: Collection[Arc] = (),
    dashed: Collection[Arc] = (),
    strengths: Mapping[Arc, float] | None = None,
    tiers: Mapping[str, Sequence[str]] | None = None,
) -> Canvas:
    """Every node is a key of `parents`, and is labelled with its name unless it is in `labels`.

    `marked` nodes stand out, and `undirected` arcs have no head. An arc's strength, from 0 to 1,
    sets its thickness. `boxes` has a drawing for each node, to stand in place of its label. Each of
    the `tiers`, by its label, is a band.
    """
    canvas = Canvas(title)
    pages = 1.8 if boxes else 1  # tall boxes need fewer and wider layers
    boxes = boxes or _labelled({node: (labels or {}).get(node, node) for node in parents}, marked)
    widths = {node: box.right - box.left for node, box in boxes.items()}
    layer, x, routes = layout(parents, widths, pages, [*(tiers or {}).values()])
    heights = [0.0] * (max(layer.values()) + 1)
    for node, box in boxes.items():
        heights[layer[node]] = max(heights[layer[node]], box.bottom - box.top)
    tops = [0.0, *accumulate(height + _BETWEEN_LAYERS for height in heights)]
    sides = [x[node] + side * (widths[node] / 2 + 10) for node in parents for side in (-1, 1)]
    sides += [at + side for route in routes.values() for at in route for side in (-10, 10)]
    left = min(sides) - max(map(width_of, tiers or ()), default=0) - 12
    for label, nodes in (tiers or {}).items():
        depths = {layer[node] for node in nodes}
        for first in sorted(depth for depth in depths if depth - 1 not in depths):
            top, past = tops[first] - 10, next(d for d in count(first) if d not in depths)
            height = tops[past] - _BETWEEN_LAYERS + 10 - top
            canvas.rect(left, top, max(sides) - left, height, rx=6, fill=_BAND)
            canvas.text(label, left + 8, top + 14, fill=SOFT)
    ways = {arc: [x[arc[0]], *route, x[arc[1]]] for arc, route in routes.items()}
    leaving, arriving = _ports(ways, widths, 0), _ports(ways, widths, -1)
    for arc, way in ways.items():
        points: list[Point] = []
        for depth, at in enumerate([leaving[arc], *way[1:-1], arriving[arc]], layer[arc[0]]):
            points += [(at, tops[depth]), (at, tops[depth] + heights[depth])]
        (*points, end), head = points[1:-1], 0 if arc in undirected else _HEAD
        points.append((end[0], end[1] - head + 1))
        if (own := boxes[arc[0]].bottom - boxes[arc[0]].top) < heights[layer[arc[0]]]:
            points.insert(0, (leaving[arc], tops[layer[arc[0]]] + own))
        path = points[:1]
        for (x0, y0), (x1, y1) in pairwise(points):
            path += [(x0, (y0 + y1) / 2), (x1, (y0 + y1) / 2), (x1, y1)]
        thickness = 1.2 if strengths is None else 0.5 + 2.5 * strengths.get(arc, 0)
        dashes = "5 4" if arc in dashed else None
        canvas.bezier(path, SOFT, stroke_width=thickness, stroke_dasharray=dashes)
        if head:
            canvas.arrowhead(points[-1], end, size=_HEAD + thickness - 1)
    for node in parents:
        canvas.place(boxes[node], x[node] - widths[node] / 2, tops[layer[node]])
    canvas.focus = x[min(parents, key=layer.__getitem__)]
    return canvas


def _labelled(labels: Mapping[str, str], marked: Collection[str]) -> dict[str, Canvas]:
    """A box for each node, all of one height."""
    words = {node: wrapped(label, 112, most=4) for node, label in labels.items()}
    height = max(map(len, words.values())) * _LINE + 12
    boxes = {node: Canvas(node) for node in labels}
    for node, lines in words.items():
        _box(boxes[node], lines, 0, 0, _box_width(lines, node in marked), height, node in marked)
    return boxes


def _ports(
    ways: Mapping[Arc, list[float]], widths: Mapping[str, float], end: int
) -> dict[Arc, float]:
    """Where each arc meets the box at its first or last end: side by side, in order of heading."""
    shared: dict[str, list[Arc]] = defaultdict(list)
    for arc in sorted(ways, key=lambda arc: ways[arc][-2 if end else 1]):
        shared[arc[end]].append(arc)
    return {
        arc: ways[arc][end] + (k - (len(arcs) - 1) / 2) * min(12, (widths[node] - 18) / len(arcs))
        for node, arcs in shared.items()
        for k, arc in enumerate(arcs)
    }


def star_drawing(title: str, centre: str, names: Sequence[str]) -> Canvas:
    """The class in the middle, with an arrow to each attribute, down the left, then the right."""
    canvas, middle = Canvas(title), wrapped(centre, 100, bold=True, most=4)
    words = [wrapped(name, 170, most=3) for name in names]
    width = max((_box_width(lines) for lines in words), default=0)
    half, height = _box_width(middle, True) / 2, len(middle) * _LINE + 20
    reach = half + min(50 + 2 * len(names), 85)
    n_left = len(names) // 2
    for side, column in ((-1, words[:n_left]), (1, words[n_left:])):
        heights = [len(lines) * _LINE + 7 for lines in column]
        total = sum(heights) + 4 * (len(column) - 1)
        top = -total / 2
        for lines, own in zip(column, heights, strict=True):
            y = top + own / 2
            start = (side * half, y / total * (height - 12))
            bend, end = (side * (reach - 14), y), (side * reach, y)
            canvas.line([start, bend, (side * (reach - 4), y)], SOFT, stroke_linejoin="round")
            canvas.arrowhead(bend, end)
            _box(canvas, lines, side * (reach + width / 2), y, width, own)
            top += own + 4
    _box(canvas, middle, 0, 0, 2 * half, height, marked=True)
    canvas.focus = 0
    return canvas


def _box_width(lines: Sequence[str], bold: bool = False) -> float:
    return max(24, *(width_of(line, bold=bold) for line in lines)) + 2 * _PADDING


def _box(
    canvas: Canvas,
    lines: Sequence[str],
    x: float,
    y: float,
    width: float,
    height: float,
    marked: bool = False,
) -> None:
    fill, stroke, thickness = (_MARKED, INK, 2) if marked else (WHITE, RULE, 1)
    left, top = x - width / 2, y - height / 2
    canvas.rect(left, top, width, height, rx=10, fill=fill, stroke=stroke, stroke_width=thickness)
    canvas.lines(lines, x, y - len(lines) * _LINE / 2, anchor="middle", bold=marked)
