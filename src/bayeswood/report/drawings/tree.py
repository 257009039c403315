"""A tree: top down in boxes while it fits a page, and otherwise as a line for each branch."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from bayeswood.base.language import Language
from bayeswood.documents.fitting import width_of, wrapped
from bayeswood.report.classes import Classes
from bayeswood.report.drawings.canvas import (
    GRID,
    INK,
    LEADING,
    PAGE_WIDTH,
    RULE,
    SMALL,
    SOFT,
    WHITE,
    Canvas,
)
from bayeswood.report.model.tree_view import Branch, TreeView

_LINE, _SMALL_LINE = 12 * LEADING, SMALL * LEADING
_GAP, _PADDING, _TEXT = 8, 6, 112
_DEEP = 12
_INDENT, _MOST_INDENT, _FIGURES = 16, 320, 128


class _Box(NamedTuple):
    """`when` goes above the box; `head` and `figures` go in it."""

    when: list[str]
    head: list[str]
    figures: str
    width: float
    footprint: float


def tree_boxes(view: TreeView, classes: Classes, words: Language) -> Canvas:
    """Each node is a box, below the test that leads to it."""
    canvas, root = Canvas(words.say("The tree")), view.branches[0]
    boxes = {id(branch): _box(branch, classes, words) for branch in view.branches}
    x = {id(root): 0.0}
    _contour(root, boxes, x)
    level, top = [root], 0.0
    while level:
        n_when = max(len(boxes[id(branch)].when) for branch in level)
        height = max(len(boxes[id(branch)].head) for branch in level) * _LINE + _SMALL_LINE + 17
        start = top + (n_when * _SMALL_LINE + 14 if n_when else 0)
        for branch in level:
            box, at = boxes[id(branch)], x[id(branch)]
            if box.when:
                words_at = start - 6 - len(box.when) * _SMALL_LINE
                canvas.line([(at, top), (at, words_at - 1)])
                canvas.lines(box.when, at, words_at, size=SMALL, anchor="middle")
                canvas.line([(at, start - 5), (at, start)])
            elif branch is not root:
                canvas.line([(at, top), (at, start)])
            _draw_box(canvas, branch, box, at - box.width / 2, start, height, classes)
            for child in branch.children:
                x[id(child)] += at
            if branch.children:
                ends, y = (branch.children[0], branch.children[-1]), start + height + 8
                canvas.line([(at, start + height), (at, y)])
                canvas.line([(x[id(end)], y) for end in ends])
        level, top = [child for branch in level for child in branch.children], start + height + 8
    canvas.legend(classes.legend(words))
    canvas.note(
        words.say("A box has its training cases, and a leaf the probability of its answer.")
    )
    if not view.is_whole:
        canvas.note(words.say("A dashed box has more nodes behind it."))
    canvas.focus = 0
    return canvas


def _box(branch: Branch, classes: Classes, words: Language) -> _Box:
    figures = words.amount(branch.class_weights.sum())
    if branch.n_merged:
        head = words.say("{n} other values", n=words.amount(branch.n_merged))
    elif branch.asks is not None:
        head = branch.asks
    else:
        head = classes.labels[branch.answer]
        figures += f" · {words.percent(branch.confidence, 0)}" if branch.class_weights.any() else ""
    when = wrapped(branch.when, _TEXT, SMALL, most=6) if branch.when else []
    lines = wrapped(head, _TEXT, bold=branch.is_leaf, most=4)
    inside = max(width_of(figures, SMALL), *(width_of(t, bold=branch.is_leaf) for t in lines))
    width = max(inside, 36) + 2 * _PADDING
    return _Box(when, lines, figures, width, max([width, *(width_of(t, SMALL) for t in when)]))


def _contour(
    branch: Branch, boxes: dict[int, _Box], x: dict[int, float]
) -> list[tuple[float, float]]:
    """The left and right edge of each level of a subtree (Reingold and Tilford, 1981).

    It packs the children side by side, and notes in `x` how far each is from its parent.
    """
    edges: list[tuple[float, float]] = []
    for child in branch.children:
        own = _contour(child, boxes, x)
        needs = (right - left + _GAP for (_, right), (left, _) in zip(edges, own, strict=False))
        x[id(child)] = shift = max(needs, default=0)
        own = [(left + shift, right + shift) for left, right in own]
        shared = [(left, right) for (left, _), (_, right) in zip(edges, own, strict=False)]
        edges = [*shared, *edges[len(shared) :], *own[len(shared) :]]
    middle = x[id(branch.children[-1])] / 2 if branch.children else 0
    for child in branch.children:
        x[id(child)] -= middle
    half = boxes[id(branch)].footprint / 2
    return [(-half, half), *((left - middle, right - middle) for left, right in edges)]


def _draw_box(
    canvas: Canvas, branch: Branch, box: _Box, x: float, y: float, height: float, classes: Classes
) -> None:
    if branch.is_leaf:
        colour = classes.colours[branch.answer]
        canvas.rect(x, y, box.width, height, fill=colour, fill_opacity=0.16, stroke=INK)
    middle = x + box.width / 2
    top = y + (height - 9 - _SMALL_LINE - len(box.head) * _LINE) / 2
    canvas.lines(box.head, middle, top, anchor="middle", bold=branch.is_leaf)
    canvas.text(box.figures, middle, y + height - 19, size=SMALL, anchor="middle", fill=SOFT)
    left, length = x + _PADDING, box.width - 2 * _PADDING
    for colour, share in classes.parts(branch.class_weights):
        canvas.rect(left, y + height - 11, share * length, 6, fill=colour)
        left += share * length
    if not branch.is_leaf:
        # It lies on top, so that a page can tell a click anywhere in it.
        cut = {} if branch.children else {"stroke_dasharray": "4 3", "data_node": str(branch.node)}
        canvas.rect(
            x, y, box.width, height, "", rx=9, fill=WHITE, fill_opacity=0, stroke=RULE, **cut
        )


class TreeRow(NamedTuple):
    """A branch in words, `x` from the left. `parent` is its parent's place among the rows."""

    branch: Branch
    parent: int | None
    x: float
    test: list[str]
    answer: list[str]
    shares_a_line: bool

    @property
    def height(self) -> float:
        return (len(self.test) + len(self.answer) - self.shares_a_line) * _LINE + 2


def tree_rows(view: TreeView, classes: Classes) -> list[TreeRow]:
    """Every branch, depth first. A deeper tree is indented less, so that it keeps to the page."""
    indent = min(_INDENT, _MOST_INDENT / max(1, *(branch.depth for branch in view.branches)))
    rows: list[TreeRow] = []
    waiting: list[tuple[Branch, int | None]] = [(c, None) for c in view.branches[0].children[::-1]]
    while waiting:
        branch, parent = waiting.pop()
        x = (branch.depth - 1) * indent + 12
        room = PAGE_WIDTH - _FIGURES - x
        test = wrapped(f"{branch.asked} {branch.when}", room, most=40)
        label = f"→ {classes.labels[branch.answer]}"
        answer = wrapped(label, room, bold=True, most=3) if branch.is_leaf else []
        fits = bool(answer) and width_of(f"{test[-1]} ") + width_of(label, bold=True) <= room
        waiting += [(child, len(rows)) for child in branch.children[::-1]]
        rows.append(TreeRow(branch, parent, x, test, answer, fits))
    return rows


def tree_lines(rows: Sequence[TreeRow], shown: range, words: Language) -> Canvas:
    """The `shown` rows, below the last tests that lead to the first of them."""
    canvas, y = Canvas(words.say("The tree")), 0.0
    above = [shown[0]]
    while len(above) <= _DEEP and (parent := rows[above[-1]].parent) is not None:
        above.append(parent)
    columns = PAGE_WIDTH - 84, PAGE_WIDTH - 12
    for head, right in zip((words.say("cases"), words.say("probability")), columns, strict=True):
        canvas.text(head, right, -11, size=SMALL, anchor="end", fill=SOFT)
    canvas.text(rows[0].branch.asked or "", 0, -11, bold=True, width=PAGE_WIDTH - _FIGURES - 20)
    # Many indents are hard to count, so a deep tree has its depths written.
    is_deep = max(row.branch.depth for row in rows) > _DEEP
    if is_deep:
        canvas.text(words.say("depth"), -8, -11, size=SMALL, anchor="end", fill=SOFT)
    joints: dict[int | None, float] = defaultdict(float)  # where each parent's line down has got to
    for place in [*above[:0:-1], *shown]:
        row, middle = rows[place], y + _LINE / 2
        canvas.line([(row.x - 9, joints[row.parent]), (row.x - 9, middle), (row.x - 3, middle)])
        if is_deep:
            canvas.text(str(row.branch.depth), -8, middle, size=SMALL, anchor="end", fill=SOFT)
        fill = INK if place in shown else RULE
        end = canvas.lines(row.test, row.x, y, fill=fill)
        joints[row.parent], joints[place] = middle, end
        if row.answer:
            x = row.x + width_of(f"{row.test[-1]} ") * row.shares_a_line
            end = canvas.lines(row.answer, x, end - _LINE * row.shares_a_line, bold=True)
            y = end - _LINE / 2
            canvas.line(
                [(x + width_of(row.answer[-1], bold=True) + 4, y), (columns[0] - 44, y)], GRID
            )
            weight = row.branch.class_weights.sum()
            canvas.text(words.amount(weight), columns[0], y, size=SMALL, anchor="end")
            share = words.percent(row.branch.confidence, 0) if round(weight, 1) else ""
            canvas.text(share, columns[1], y, size=SMALL, anchor="end")
        y = end + 2
    return canvas
