"""A network's picture, and its page in headless Chromium."""

import itertools
from xml.etree import ElementTree

import numpy as np
import pytest
from msgspec.structs import replace
from report.test_browser import HOSTILE
from support import EXAMPLES, run

from bayeswood import BayeswoodError, network

FILE = EXAMPLES / "clinic.bif"
CLINIC = network.read(FILE)
SVG = "{http://www.w3.org/2000/svg}"


def made_up(arcs, sizes, seed=0):
    rng = np.random.default_rng(seed)
    states = {node: [f"s{k}" for k in range(size)] for node, size in sizes.items()}
    tables = {
        node: rng.dirichlet(np.ones(size), [sizes[a] for a, b in arcs if b == node])
        for node, size in sizes.items()
    }
    return network.build(states, arcs, tables)


def row(page, net, node, state):
    return page.locator(f'[data-row="{net.nodes.index(node)} {net.states[node].index(state)}"]')


def assert_page_agrees(page, net, evidence):
    rows = page.eval_on_selector_all(
        "[data-row]",
        "rows => rows.map(r => [Number(r.dataset.value), r.previousElementSibling.textContent])",
    )
    expected = [p for each in net.posteriors(evidence).values() for p in each.values()]
    assert [value for value, _ in rows] == pytest.approx(expected, abs=1e-9)
    if any(net.states.values()):
        shown = [float(text.removesuffix("%")) / 100 for _, text in rows]
        assert shown == pytest.approx(expected, abs=0.000501)


def test_clicks_give_the_librarys_answers(visit):
    rng = np.random.default_rng(1)
    sizes = {f"n{k}": [2, 3, 4][k % 3] for k in range(14)}
    arcs = [arc for arc in itertools.combinations(sizes, 2) if rng.random() < 0.25]
    net = made_up([*arcs, ("one", "n5")], sizes | {"one": 1, "apart": 2})
    page, seen = visit(net.report().html), {}
    assert_page_agrees(page, net, seen)
    for node, state in [("n13", "s1"), ("n2", "s0"), ("apart", "s1"), ("n2", "s3")]:
        row(page, net, node, state).click()
        seen[node] = state
        assert_page_agrees(page, net, seen)
    row(page, net, "n2", "s1").click(modifiers=["Shift"])
    row(page, net, "n13", "s1").press("Enter")
    seen = {"n2": ["s1", "s3"], "apart": "s1"}
    assert_page_agrees(page, net, seen)
    assert float(page.inner_text("#known").split()[-1]) == pytest.approx(
        net.probability(seen), 1e-3
    )
    page.get_by_role("button", name="Clear all").click()
    assert_page_agrees(page, net, {})


def test_a_page_opens_with_evidence_and_refuses_what_is_impossible(visit):
    net, seen = CLINIC.do({"flu": "no"}), {"cough": {"yes": 0.8, "no": 0.1}, "age": "old"}
    page = visit(net.report(lang="es", evidence=seen).html)
    assert "flu = no" in page.inner_text("#summary")
    row(page, net, "flu", "yes").click()
    assert "flu = yes es imposible" in page.inner_text("#known")
    assert_page_agrees(page, net, seen)


def test_typed_values_in_a_gaussian_network(visit):
    net = network.learn(EXAMPLES / "iris.csv", ignore="class", gaussian=True)
    page = visit(net.report().html)
    page.get_by_label("petal_width").fill("0")
    page.get_by_label("sepal_length").fill("6.5")
    assert_page_agrees(page, net, {"petal_width": 0, "sepal_length": 6.5})
    page.get_by_label("sepal_length").fill("5,5")
    assert_page_agrees(page, net, {"petal_width": 0, "sepal_length": 5.5})
    page.get_by_label("sepal_length").fill("5,5,5")
    assert_page_agrees(page, net, {"petal_width": 0})
    assert page.locator("small:visible").all_inner_texts() == ["Not a number, so it is not used."]


def test_odd_names_stay_text_on_a_telephone_and_in_a_notebook(visit):
    states = dict.fromkeys(HOSTILE, HOSTILE[:2])
    tables = {name: [[0.2, 0.8], [0.6, 0.4]] for name in HOSTILE[1:]} | {HOSTILE[0]: [0.5, 0.5]}
    net = network.build(states, list(itertools.pairwise(HOSTILE)), tables)
    page = visit(net.report().html + net._repr_html_().split("<p>")[0], width=375)
    row(page, net, HOSTILE[1], HOSTILE[0]).first.click()
    assert HOSTILE[0] in page.text_content("#known") and page.title() == "Bayesian network"
    assert (page.locator("script").count(), page.locator("#made").count()) == (2, 0)
    assert page.evaluate("document.documentElement.scrollWidth") == 375

    frame = visit("<meta charset=utf-8>" + CLINIC.report()._repr_html_()).frame_locator("iframe")
    row(frame, CLINIC, "fever", "high").click()
    found = float(row(frame, CLINIC, "flu", "yes").get_attribute("data-value"))
    assert found == pytest.approx(CLINIC.query("flu", {"fever": "high"})["yes"])


def test_the_picture_has_bars_and_arcs_by_strength():
    arcs = CLINIC.arcs
    strengths = tuple((*arc, (k + 1) / len(arcs)) for k, arc in enumerate(arcs))
    net = network.Network(replace(CLINIC._stored, strengths=strengths, reversible=(arcs[0],)))
    picture = ElementTree.fromstring(net.figure("graph").svg)
    paths = list(picture.iter(f"{SVG}path"))
    widths = [float(path.get("stroke-width")) for path in paths]
    assert len({*widths}) == len(arcs) and widths == sorted(widths)
    assert [bool(path.get("stroke-dasharray")) for path in paths] == [a == arcs[0] for a in arcs]
    rects = list(picture.iter(f"{SVG}rect"))
    shares = [
        float(bar.get("width")) / float(track.get("width"))
        for track, bar, cover in zip(rects, rects[1:], rects[2:], strict=False)
        if cover.get("data-row")
    ]
    expected = [p for each in net.posteriors().values() for p in each.values()]
    assert shares == pytest.approx(expected, abs=1e-3)
    assert "data-row" not in net.figure("structure").svg and "<svg" in net._repr_html_()
    assert "discontinuo" in net.figure("graph", lang="es").svg
    with pytest.raises(BayeswoodError, match="no language"):
        net.report(lang="fr")


@pytest.mark.parametrize("kind", ["many nodes", "a wide grid"])
def test_a_network_too_large_gets_the_picture_alone(kind):
    if kind == "many nodes":
        sizes = {f"n{k}": 2 for k in range(151)}
        arcs = [(f"n{k // 3}", f"n{k}") for k in range(1, 151)]
    else:
        sizes = {f"{a}{b}": 6 for a in range(8) for b in range(8)}
        arcs = [(n, m) for n in sizes for m in sizes if int(m) - int(n) in (1, 10)]
    html = made_up(arcs, sizes).report().html
    assert "so here is the picture alone" in html and "<svg" in html
    assert "data-row=" not in html and "NETWORK" not in html


def test_the_commands_write_it(tmp_path):
    page, data = tmp_path / "n.html", EXAMPLES / "clinic.csv"
    for command in (["learn", data], ["fit", FILE, data], ["show", FILE]):
        run("network", *command, "--report", page, "--lang", "es")
        assert "Red bayesiana" in page.read_text("utf-8")
        page.unlink()
    run("network", "query", FILE, "--do", "flu=no", "-e", "age=old", "--report", page)
    assert page.read_text("utf-8") == CLINIC.do({"flu": "no"}).report(evidence={"age": "old"}).html
    CLINIC.save(tmp_path / "n.xdsl")
    run("plot", tmp_path / "n.xdsl", "-o", tmp_path / "n.svg")
    assert (tmp_path / "n.svg").read_text("utf-8") == CLINIC.figure("graph").svg
