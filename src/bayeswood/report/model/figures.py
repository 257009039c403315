"""The figures of a model, by name. The one that says most about the model comes first."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from bayeswood.base.phrases import counted
from bayeswood.report import Drawings
from bayeswood.report.classes import weight_notes
from bayeswood.report.drawings import rulers, tree
from bayeswood.report.drawings.bars import bar_chart
from bayeswood.report.drawings.canvas import PAGE_HEIGHT, PAGE_WIDTH, Canvas, tiled
from bayeswood.report.drawings.effect import effect_drawing
from bayeswood.report.drawings.graph import graph_drawing, star_drawing
from bayeswood.report.drawings.grid import heat_map
from bayeswood.report.model.graph_view import DependenceGraph
from bayeswood.report.model.nomogram import Nomogram
from bayeswood.report.model.tree_view import Limits, tree_view
from bayeswood.report.model.view import ModelView

_MOST_RANKED, _EFFECTS_ON_A_PAGE = 30, 6
_WIDEST_TREE = 1.12 * PAGE_WIDTH
_WHOLE_IN_BOXES = Limits(ends=40, depth=9, branches=40)


def model_drawings(view: ModelView) -> Drawings:
    classes, words = view.classes, view.language
    if view.kind == "tree":
        yield from _trees(view)
    if view.shares:
        yield "importance", partial(_importance, view)
    if view.kind == "naive":
        yield from _stars(view)
    if view.tree and view.kind != "tree":
        yield from _trees(view)
    if view.graph:
        yield "graph", partial(_graph, view, view.graph)
    for chart in view.nomograms:
        yield from _nomograms(view, chart)
    if view.effects:
        yield "effects", partial(_effects, view)
    for effect in view.effects:
        yield f"effect-{effect.column.name}", partial(effect_drawing, effect, classes, words)
    for number, pair in enumerate(view.pairs[0], 1):
        yield f"pair-{number}", partial(heat_map, pair, classes, words)


def _importance(view: ModelView) -> Canvas:
    words, ranked = view.language, list(view.shares.items())
    rows = [(view.named(names), share, words.percent(share)) for names, share in ranked]
    canvas = bar_chart(
        words.say("What matters"), rows[:_MOST_RANKED], words.say("Share of the importance")
    )
    if rest := rows[_MOST_RANKED:]:
        canvas.note(words.say("Weaker ones not shown: {n}.", n=words.amount(len(rest))))
    return canvas


def _effects(view: ModelView) -> Canvas:
    words, shown = view.language, view.effects[:_EFFECTS_ON_A_PAGE]
    canvas = tiled(words.say("Effects"), [effect_drawing(e, view.classes, words) for e in shown])
    if n_more := len(view.ranked) - len(shown):
        canvas.note(words.say("Weaker ones not shown: {n}.", n=words.amount(n_more)))
    return canvas


def _graph(view: ModelView, graph: DependenceGraph) -> Canvas:
    words, target = view.language, view.schema.class_column.shown
    canvas = graph_drawing(words.say("Graph"), graph.parents, marked=[target])
    if graph.class_is_implied:
        canvas.note(
            words.say(
                "Every attribute also depends on {target}, which is not drawn.", target=target
            )
        )
    if view.kind == "average":
        canvas.note(words.say("This is the first of the classifiers that are averaged."))
    if graph.n_more:
        canvas.note(words.say("Weaker ones not shown: {n}.", n=words.amount(graph.n_more)))
    return canvas


def _stars(view: ModelView) -> Drawings:
    """If attributes were chosen, `star` has the model before and after the choice."""
    words = view.language

    def star(title: str, names: Sequence[str]) -> Canvas:
        size = counted(len(names), "attribute", "attributes")
        title = f"{title}: {words.text(size)}"
        labels = [view.named([name]) for name in names]
        canvas = star_drawing(title, view.schema.class_column.shown, labels)
        canvas.heading(title, PAGE_WIDTH)
        return canvas

    kept = list(view.schema.places)
    if not view.tree and not view.dropped:
        yield "star", partial(star, words.say("Naive Bayes"), kept)
        return
    before = partial(star, words.say("Before the choice"), view.fitted.offered)
    after = partial(star, words.say("After the choice"), kept)
    yield "star", lambda: tiled(words.say("Naive Bayes"), [before(), after()])
    yield "star-before", before
    yield "star-after", after


def _trees(view: ModelView) -> Drawings:
    """The whole tree; and if that is too large for boxes, its top in boxes too."""
    assert view.tree is not None
    model, classes, words = view.tree, view.classes, view.language

    def noted(canvas: Canvas) -> Canvas:
        for note in weight_notes(view.fitted.roles):
            canvas.note(words.text(note))
        return canvas

    small = tree_view(model, _WHOLE_IN_BOXES, words)
    if small.is_whole:
        whole = noted(tree.tree_boxes(small, classes, words))
        if whole.width <= _WIDEST_TREE and whole.height <= PAGE_HEIGHT:
            yield "tree", lambda: whole
            return

    def top() -> Canvas:
        for ends in range(18, 1, -1):
            shown = tree_view(model, Limits(ends, depth=5, branches=min(ends, 6)), words)
            if (canvas := tree.tree_boxes(shown, classes, words)).width <= _WIDEST_TREE:
                break
        return noted(canvas)

    def lines(shown: range) -> Canvas:
        return noted(tree.tree_lines(view.tree_rows, shown, words))

    yield "tree", lambda: lines(range(len(view.tree_rows)))
    yield "tree-top", top
    if view.has_pages:
        yield from _pages("tree", [row.height for row in view.tree_rows], 230, lines)


def _nomograms(view: ModelView, chart: Nomogram) -> Drawings:
    classes, words = view.classes, view.language
    rows, suffix = rulers.ruler_rows(chart, words), view.suffix_of(chart)

    def draw(shown: range) -> Canvas:
        return rulers.rulers(chart, rows[shown.start : shown.stop], classes, words)

    yield f"nomogram{suffix}", partial(draw, range(len(rows)))
    yield from _pages(f"nomogram{suffix}", [row.height for row in rows], rulers.FRAME, draw)
    yield f"points{suffix}", partial(rulers.points_table, chart, classes, words)


def _pages(
    name: str, heights: Sequence[float], frame: float, draw: Callable[[range], Canvas]
) -> Drawings:
    """A drawing of rows in parts that each fit a page, if it needs more than one."""
    parts = list(_runs(heights, PAGE_HEIGHT - frame))
    for number, part in enumerate(parts if parts[1:] else (), 1):
        yield f"{name}-page-{number}", partial(draw, part)


def _runs(heights: Sequence[float], room: float) -> Iterator[range]:
    start, used = 0, 0.0
    for place, height in enumerate(heights):
        if used and used + height > room:
            yield range(start, place)
            start, used = place, 0
        used += height
    yield range(start, len(heights))
