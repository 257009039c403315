"""The numbers behind the drawings, against the model's own predictions."""

import re
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace
from support import EXAMPLES

import bayeswood as bw
from bayeswood.base.language import Language
from bayeswood.report.drawings.layers import layout
from bayeswood.report.evaluation.view import ResultView
from bayeswood.report.model.effects import merged_bins
from bayeswood.report.model.tree_view import Limits, tree_view
from bayeswood.report.model.view import ModelView
from bayeswood.schema.columns import Column

LENSES = bw.read(EXAMPLES / "lentes.csv").to_pylist()
TARGET = "Tipo de lente"


def view_of(model):
    return ModelView(model._fitted, None, Language("en"))


def points(model, row, winner, loser):
    p = list(model.predict_one(row).values())
    return 20 * np.log2(p[winner] / p[loser])


@pytest.mark.parametrize(
    ("method", "options"), [("nb", {}), ("refined-nb", {"max_interactions": 0})]
)
def test_a_nomogram_adds_up_to_the_prediction(method, options):
    model = bw.fit(LENSES * 5, TARGET, method, **options)
    charts = view_of(model).nomograms
    assert len(charts) == 2
    for chart, row in zip(charts, LENSES[5::9], strict=False):
        total = sum(m.points for name, marks in chart.rulers for m in marks if m.label == row[name])
        for p, at, _ in chart.totals:
            read = 20 * np.log2(p / (1 - p)) + total - at
            assert read == pytest.approx(points(model, row, chart.winner, chart.loser))


@pytest.mark.parametrize("method", ["nb", "tan", "aode", "lbr"])
def test_an_effect_is_the_prediction_from_one_value(method):
    model = bw.fit(LENSES, TARGET, method)
    effects = view_of(model).effects
    assert {effect.column.name for effect in effects} == set(model.attributes)
    for effect in effects:
        name = effect.column.name
        for label, answer in zip(effect.labels, effect.probabilities, strict=True):
            assert answer == pytest.approx(list(model.predict_one({name: label}).values()))


def histories(n_rows=2000):
    """A poor history is mostly found with a low income, which a tree tests first."""
    rng = np.random.default_rng(0)
    income = rng.integers(0, 100, n_rows)
    is_poor = rng.random(n_rows) < np.where(income < 30, 0.6, 0.05)
    is_bad = rng.random(n_rows) < np.where(income < 30, 0.3 + 0.65 * is_poor, 0.05)
    history = np.where(is_poor, "poor", "fine").astype(object)
    history[:2], history[2:60] = "rare", None
    columns = {"income": income, "history": history, "w": 1 + is_poor}
    return pd.DataFrame(columns | {"y": np.where(is_bad, "bad", "good")})


@pytest.mark.parametrize("method", ["c45", "id3", "cart", "chaid"])
def test_a_trees_effect_is_the_rate_in_its_training_rows(method, tmp_path):
    rows = histories()
    rows.loc[:1, "w"] = 1
    bw.fit(rows, "y", method, weight="w").save(tmp_path / "tree.json")
    model, repeated = bw.load(tmp_path / "tree.json"), rows.loc[rows.index.repeat(rows["w"])]
    effects = {effect.column.name: effect for effect in view_of(model).effects}
    is_bad, history, income = repeated["y"] == "bad", effects["history"], effects["income"]
    assert history.labels == ["fine", "poor"]  # two rows are too few to show
    rates = is_bad.groupby(repeated["history"]).mean()[history.labels]
    assert history.probabilities[:, 0] == pytest.approx(rates.to_numpy())
    rates = is_bad.groupby(income.column.edges.searchsorted(repeated["income"])).mean()
    drawn = income.probabilities[:: 1 if income.labels else 2, 0]
    assert drawn == pytest.approx(rates.to_numpy())
    assert "“bad” in the training rows" in model.report().html
    without = replace(model._fitted.predictor, value_counts=None)  # as earlier releases saved it
    assert view_of(bw.Model(replace(model._fitted, predictor=without))).effects == []


def test_a_level_that_no_row_has_is_not_drawn(tmp_path):
    header = "@relation r\n@attribute x {a,never,b}\n@attribute y {p,q}\n@data\n"
    (tmp_path / "r.arff").write_text(header + "a,p\nb,q\n" * 5)
    view = view_of(bw.fit(tmp_path / "r.arff", "y", "nb"))
    assert view.effects[0].labels == ["a", "b"]
    assert [m.label for m in view.nomograms[0].rulers[0].marks if m.is_seen] == ["a", "b"]


def test_a_heat_map_has_each_cell_under_its_labels():
    rows = [
        {"long name": a, "b": b, "y": (a == "second level") != (b == "q")}
        for a in ("first level", "second level", "third level")
        for b in "pq"
    ]
    model = bw.fit(rows * 40, "y", "refined-nb")
    (chart,), _ = view_of(model).pairs
    for i, j in np.ndindex(3, 2):
        row = {chart.down.name: chart.down.labels[i], chart.across.name: chart.across.labels[j]}
        favoured = chart.winner if chart.points[i, j] > 0 else chart.loser
        assert model.classes[favoured] == model.predict([row])[0]


@pytest.mark.parametrize("method", ["tan", "kdb"])
def test_a_graph_has_every_arc_and_no_boxes_overlap(method):
    model = bw.fit(EXAMPLES / "wine.csv", "class", method)
    graph = view_of(model).graph
    assert sorted(graph.parents) == sorted(model.attributes)
    n_arcs = sum(map(len, graph.parents.values()))
    assert n_arcs == sum(len(t.attributes[1:]) for t in model._predictor.members[0])
    layer, x, routes = layout(graph.parents, dict.fromkeys(graph.parents, 100))
    for a, b in combinations(graph.parents, 2):
        assert layer[a] != layer[b] or abs(x[a] - x[b]) >= 100
    for (parent, child), route in routes.items():
        for depth, at in zip(range(layer[parent] + 1, layer[child]), route, strict=True):
            assert all(abs(x[node] - at) > 50 for node in layer if layer[node] == depth)


def test_a_cut_down_tree_loses_no_rows():
    rows = [{"x": f"v{k % 30}", "y": k % 30 % 4} for k in range(300)]
    drawing = tree_view(bw.fit(rows, "y", "id3")._predictor, Limits(18, 4, 8), Language("en"))
    ends = [branch for branch in drawing.branches if not branch.children]
    assert not drawing.is_whole
    assert sum(branch.class_weights.sum() for branch in ends) == 300


@pytest.mark.parametrize("rare", ["a", "z"])
def test_plots_follow_the_rarer_class(rare):
    rows = [{"x": k % 4, "y": rare if k % 4 == 0 and k % 3 else "m"} for k in range(240)]
    result = bw.evaluate(rows, "y", "nb")
    view = ResultView(result)
    (roc,), (calibration,) = view.curves[0], view.calibration
    assert roc.label == calibration.label == rare
    xs, ys = np.array(roc.points).T
    assert np.trapezoid(ys, xs) == pytest.approx(result.roc_auc[rare], abs=0.01)  # it is thinned
    likely = np.array(calibration.points)[:, 0] > 0.5  # the bands of the rows with x = 0
    weights = np.array(result.calibration_bands)[likely, 0]
    mean = np.average(np.array(calibration.points)[likely], axis=0, weights=weights)
    assert (weights.sum(), *mean) == pytest.approx((60, 2 / 3, 2 / 3), abs=0.05)


@pytest.mark.parametrize("method", ["nb", "c45"])
def test_the_steps_of_an_effect_are_at_their_own_numbers(method):
    rows = [{"x": k**2, "y": "ab"[k // 20 % 2]} for k in range(180)]
    model = bw.fit(rows, "y", method)
    (effect,) = view_of(model).effects
    steps = zip(effect.numbers.reshape(-1, 2), effect.probabilities[::2], strict=True)
    for ends, answer in steps:
        assert answer == pytest.approx(list(model.predict_one({"x": ends.mean()}).values()))
    ticks = re.findall(r'<text x="([\d.]+)"[^>]*>(\d+)<', model.figure("effect-x").svg)
    places, numbers = np.array(ticks, float).T
    assert len(ticks) > 2 and np.corrcoef(places, numbers)[0, 1] == pytest.approx(1)


def test_bins_that_differ_in_nothing_are_one():
    column = Column("x", special=(-9.0,)).binned([1, 2, 3], going_up=[2])
    merged, starts = merged_bins(column, np.array([5, 5, 7, 7, 7, 7]))
    assert merged.labels == ("< 2", ">= 2", "special code -9") and starts.tolist() == [0, 2, 4, 5]
