"""Figures as files: what they show, that they can be read, and the commands that write them."""

import json
import re
import struct
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from support import EXAMPLES, data_set, run

import bayeswood as bw
from bayeswood.report.drawings.canvas import PAGE_HEIGHT, PAGE_WIDTH, Canvas

IRIS, WINE = EXAMPLES / "iris.csv", EXAMPLES / "wine.csv"
LEGIBILITY = Path(__file__).with_name("legibility.js").read_text("utf-8")
WIDEST = 1.15 * PAGE_WIDTH  # at which the smallest type is 6.5 points in a text block of 16 cm


def texts(figure):
    found = ElementTree.fromstring(figure.svg).iter("{http://www.w3.org/2000/svg}text")
    return [text.text for text in found]


def size_of(svg):
    return tuple(map(int, re.search(r'width="(\d+)" height="(\d+)"', svg).groups()))


def assert_legible(tab, paths):
    figures = [(path.name, path.read_text("utf-8")) for path in paths]
    assert tab.evaluate(LEGIBILITY, figures) == []
    for name, svg in figures:
        assert size_of(svg)[0] <= WIDEST, name
        assert "-page-" not in name or size_of(svg)[1] <= 1.1 * PAGE_HEIGHT, name


def test_the_check_of_legibility_sees_overlaps_and_cuts(tab):
    canvas = Canvas("faulty")
    canvas.text("across", 0, 0)
    canvas.text("slanted", 10, 20, angle=-45)
    cut = canvas.svg.replace(f"0 0 {canvas.width}", "0 0 20")
    assert any("is on" in fault for fault in tab.evaluate(LEGIBILITY, [("a", canvas.svg)]))
    assert any("cut off" in fault for fault in tab.evaluate(LEGIBILITY, [("a", cut)]))


@pytest.mark.filterwarnings("ignore::bayeswood.BayeswoodWarning")
@pytest.mark.parametrize(
    ("name", "lang", "methods"),
    [
        ("iris", "es", ["nb-c45", "tan"]),
        ("credit-g", "en", ["nb-c45", "refined-nb"]),
        ("soybean", "es", ["nb-c45", "tan"]),
        ("adult", "en", ["nb-c45", "tan"]),
    ],
)
def test_every_figure_is_legible_from_its_file_alone(tab, tmp_path, name, lang, methods):
    compared = bw.compare(data_set(name), "class", methods, split=66)
    paths = []
    for place, drawn in enumerate([compared, *compared.values()]):
        paths += drawn.save_figures(tmp_path / str(place), lang=lang)
    assert {"roc", "tree", "star", "nomogram", "pair-1", "confusion"} <= {p.stem for p in paths}
    assert_legible(tab, paths)
    assert not [path.name for path in paths if "…" in path.read_text("utf-8")]


@pytest.mark.parametrize("method", ["nb-c45", "kdb"])
def test_long_and_hostile_names_stay_legible_text(tab, tmp_path, method):
    random = np.random.default_rng(0)
    names = [
        "../a/b",
        "../A/B",
        "<b>&\x00\n",
        "¿Cuántas personas viven en el hogar? " * 4,
        "x" * 90,
    ]
    levels = [f"<i>{'nivel muy largo ' * k}{k}" for k in range(7)]
    codes = random.integers(7, size=(600, 5))
    rows = [dict(zip(names, (levels[k] for k in row), strict=True)) for row in codes]
    rows = [row | {"y": levels[sum(k) // 9 + 3]} for row, k in zip(rows, codes, strict=True)]
    result = bw.evaluate(rows, "y", method, folds=2)
    paths = result.save_figures(tmp_path)
    assert {path.parent for path in paths} == {tmp_path}
    assert len({path.name.casefold() for path in paths}) == len(result.figure_names)
    assert_legible(tab, paths)


def test_the_whole_tree_has_every_leaf_however_deep(tab, tmp_path):
    rows = [{"x": k, "y": "ab"[k % 2]} for k in range(130)]
    model = bw.fit(rows, "y", "cart", min_leaf=1, cost_complexity=0)
    printed = str(model).splitlines()
    assert max(line.count("|") for line in printed) > 100
    leaves = [f"→ {line.split(': ')[1][0]}" for line in printed if ": " in line]
    assert [text for text in texts(model.figure("tree")) if "→" in text] == leaves
    pages = [model.figure(name) for name in model.figure_names if name.startswith("tree-page")]
    assert [text for page in pages for text in texts(page) if "→" in text] == leaves
    assert_legible(tab, model.save_figures(tmp_path))


def test_a_small_tree_is_quinlans():
    drawn = texts(bw.fit(data_set("weather.nominal"), "play", "c45").figure("tree"))
    tests = ["= sunny", "= overcast", "= rainy", "= high", "= normal", "= TRUE", "= FALSE"]
    assert [text for text in drawn if text.startswith("=")] == tests
    assert drawn[:2] == ["outlook", "14"] and sum("100%" in text for text in drawn) == 5


def test_the_star_before_and_after_the_trees_choice():
    model = bw.fit(WINE, "class", "nb-c45")
    before, after, both = (
        set(texts(model.figure(n))) for n in ("star-before", "star-after", "star")
    )
    assert model.dropped and {*model.dropped} <= before - after
    assert {"class", *model.attributes} <= before & after and both == before | after


def test_roc_curves_of_several_methods_with_three_classes():
    compared = bw.compare(IRIS, "class", ["nb", "c45"], folds=3)
    labels = np.array(bw.read(IRIS)["class"].to_pylist())
    for method, result in compared.items():
        truth = labels[result.rows, None] == np.array(result.classes)
        areas = roc_auc_score(truth, result.probabilities, average=None)
        assert f"{method}: area {areas.mean():.3f}" in texts(compared.figure("roc"))
        assert f"{method}: area {areas[1]:.3f}" in texts(
            compared.figure(f"roc-{result.classes[1]}")
        )
    # In grey, the dashes tell the methods apart.
    lines = re.findall(r'<polyline[^>]*stroke-width="2"[^>]*>', compared.figure("roc").svg)
    assert {"dasharray" in line for line in lines} == {True, False}


def test_png_and_pdf_carry_their_own_font(tmp_path):
    figure = bw.fit(EXAMPLES / "lentes.csv", "Tipo de lente", "c45").figure("tree", lang="es")
    figure.save(tmp_path / "tree.PNG")
    figure.save(tmp_path / "tree.pdf")
    png, pdf = (tmp_path / "tree.PNG").read_bytes(), (tmp_path / "tree.pdf").read_bytes()
    dots = np.array(size_of(figure.svg)) * 300 / 96
    assert png[1:4] == b"PNG" and struct.unpack(">II", png[16:24]) == pytest.approx(dots, abs=1)
    assert pdf.startswith(b"%PDF") and b"/FontFile" in pdf and b"/Subtype /Image" not in pdf


def test_plot_lists_and_draws_models_and_networks(tmp_path):
    model, out = bw.fit(IRIS, "class", "c45"), tmp_path / "out.svg"
    model.save(path := tmp_path / "iris.json")
    assert run("plot", path).stdout.splitlines() == model.figure_names
    assert json.loads(run("plot", path, "--json").stdout) == model.figure_names
    run("plot", path, "importance", "--lang", "es", "-o", out)
    assert out.read_text("utf-8") == model.figure("importance", lang="es").svg
    assert "'tree'" in run("plot", path, "-o", out).stderr
    run("plot", path, "--figures", tmp_path / "a" / "b", "--figure-format", "pdf")
    assert {p.name for p in (tmp_path / "a" / "b").iterdir()} == {
        f"{n}.pdf" for n in model.figure_names
    }

    from bayeswood import network

    clinic = network.read(EXAMPLES / "clinic.bif")
    clinic.save(tmp_path / "clinic.json")
    for file in EXAMPLES / "clinic.bif", tmp_path / "clinic.json":
        assert run("plot", file, "-o", out).exit_code == 0
        assert out.read_text("utf-8") == clinic.figure(clinic.figure_names[0]).svg


@pytest.mark.parametrize("command", ["evaluate", "compare"])
def test_figures_go_into_a_folder(tmp_path, command):
    done = run(
        command, IRIS, "-t", "class", "-m", "nb", "--lang", "es", "--figures", tmp_path, "--json"
    )
    assert json.loads(done.stdout) and "Curva ROC" in (tmp_path / "roc.svg").read_text("utf-8")


def test_mistakes_with_figures_are_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    bw.fit(IRIS, "class", "c45").save("m.json")
    monkeypatch.setitem(sys.modules, "vl_convert", None)
    for arguments, message in [
        ("m.json tre -o t.svg", "Did you mean 'tree'?"),
        ("m.json tree -o t.jpg", ".svg, .png or .pdf"),
        ("m.json tree", "-o tree.svg"),
        ("m.json --figures m.json/all", "Not a directory"),
        ("m.json --figure-format svg", "Add --figures"),
        ("m.json tree -o t.png", "pip install 'bayeswood[figures]'"),
        ("m.json --figures all --figure-format pdf", "pip install 'bayeswood[figures]'"),
        ("absent.json", "There is no file"),
    ]:
        done = run("plot", *arguments.split())
        assert done.exit_code and message in done.stderr, arguments
    assert [path.name for path in tmp_path.iterdir()] == ["m.json"]
