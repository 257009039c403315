"""The figures of a model, by name."""

from functools import partial

from bayeswood.report import Drawings
from bayeswood.report.drawings.bars import bar_chart
from bayeswood.report.drawings.canvas import Canvas
from bayeswood.report.drawings.graph import graph_drawing
from bayeswood.report.graph_view import Graph
from bayeswood.report.model_view import ModelView


def model_drawings(view: ModelView) -> Drawings:
    if view.shares:
        rows = [(" × ".join(k), v, view.language.percent(v)) for k, v in view.shares.items()]
        yield "importance", partial(bar_chart, view.language.say("What matters"), rows)
    if view.graph:
        yield "graph", partial(_graph, view, view.graph)


def _graph(view: ModelView, graph: Graph) -> Canvas:
    words, target = view.language, view.schema.class_column.name
    canvas = graph_drawing(words.say("Graph"), graph.parents, marked=[target])
    if graph.class_is_implied:
        note = words.say(
            "Every attribute also depends on {target}, which is not drawn.", target=target
        )
        canvas.note(note)
    if view.kind == "average":
        canvas.note(words.say("This is the first of the classifiers that are averaged."))
    if graph.n_more:
        canvas.note(words.say("Weaker ones not shown: {n}.", n=words.amount(graph.n_more)))
    return canvas
