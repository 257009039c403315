"""What a study reads off a network: its paths, directions, cuts, tiers and hidden nodes."""

import json
import re
from collections import Counter
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from support import EXAMPLES, run

import bayeswood as bw
from bayeswood import network
from bayeswood.networks.structure.bootstrap import Votes

COHORT, WINE = EXAMPLES / "cohort.csv", EXAMPLES / "wine.csv"
TIERS = [["age", "sex"], ["illness", "breathless", "exercise"], ["quit"], ["weight_gain", "death"]]


@pytest.fixture(scope="module")
def rows():
    return pd.read_csv(COHORT).dropna()


def test_an_effect_that_the_graph_rules_out_is_said_to_be(rows, tmp_path):
    net = network.fit(rows, ["age -> exercise", "age -> death", "quit -> death"])
    with pytest.warns(bw.BayeswoodWarning, match="No directed path leads from exercise to death"):
        assert net.do({"exercise": "yes"}).query("death") == pytest.approx(net.query("death"))
    net.do({"quit": "yes"}).query("death")
    net.do({"quit": "yes"}).query("age", {"death": "yes"})  # it explains the death away
    net.save(path := tmp_path / "net.json")
    words = ["network", "query", path, "death", "--do"]
    assert run(*words, "exercise=yes").output.count("0 by construction") == 1
    assert json.loads(run(*words, "exercise=no", "--json").stdout)["no_path"] == {
        "exercise": ["death"]
    }
    assert "construction" not in run(*words, "quit=yes").output


@pytest.mark.parametrize(("forward", "is_open"), [(53, True), (70, True), (95, False)])
def test_only_a_clear_majority_settles_a_direction(forward, is_open):
    votes = Votes(100, Counter({(0, 1): forward, (1, 0): 100 - forward}), Counter())
    assert votes.is_open(0, 1) == is_open


@pytest.mark.parametrize("seed", range(1, 6))
@pytest.mark.parametrize("lean", [0.5, 0.6])
def test_em_finds_a_hidden_cause_from_any_start(lean, seed):
    rng = np.random.default_rng(0)
    is_ill = rng.random(4000) < 0.3
    tests = {t: np.where(is_ill ^ (rng.random(4000) < 0.1), "yes", "no") for t in "abc"}
    table = {"no": [lean, 1 - lean], "yes": [1 - lean, lean]}
    start = network.build(
        {node: ["no", "yes"] for node in ("ill", *tests)},
        [("ill", each) for each in tests],
        {"ill": [0.5, 0.5]} | dict.fromkeys(tests, table),
    )
    with pytest.warns(bw.BayeswoodWarning, match="what its states mean"):
        net = network.fit(pd.DataFrame(tests).assign(ill=None), start, seed=seed)
    ill = "yes" if lean > 0.5 else min(shares := net.query("ill"), key=shares.get)
    assert net.query("ill")[ill] == pytest.approx(0.3, abs=0.03)
    assert net.query("a", {"ill": ill})["yes"] == pytest.approx(0.9, abs=0.03)


@pytest.mark.parametrize("name", ["wine", "breast-cancer"])
def test_default_cuts_are_round_and_a_label_gives_its_bin(name):
    rows = pd.read_csv(EXAMPLES / f"{name}.csv")
    net = network.fit(rows, [], parameters="frequency")
    for node, cuts in net.cuts.items():
        assert all(float(f"{cut:.3g}") == cut for cut in cuts), node
        assert not re.search(r"\[|\)|< |>=", " ".join(net.states[node]))
        by_hand = pd.cut(rows[node], [-np.inf, *cuts, np.inf]).value_counts(True, sort=False)
        assert list(net.query(node).values()) == pytest.approx(list(by_hand))
        assert 0.17 < by_hand.min() < by_hand.max() < 0.33


def test_the_users_own_cuts_stay():
    cuts = network.fit(WINE, [], cuts={"ash": [2.345]}).cuts
    assert cuts["ash"] == [2.345] and [round(c, 1) for c in cuts["alcohol"]] == cuts["alcohol"]


def tops_in(svg):
    """How far down each text is."""
    found = {}

    def walk(element, y):
        y += float(m[1]) if (m := re.search(r"([-\d.]+)\)", element.get("transform", ""))) else 0
        if element.tag.endswith("text"):
            found["".join(element.itertext())] = y + float(element.get("y", 0))
        for child in element:
            walk(child, y)

    walk(ElementTree.fromstring(svg), 0)
    return found


@pytest.mark.parametrize("tiers", [TIERS, [TIERS[0], TIERS[3]]], ids=["all", "some"])
def test_tiers_are_bands_in_their_order_and_outlast_saving(rows, tiers, tmp_path):
    asked = {"tiers": tiers, "search": "hill-climbing"}
    for net in (network.learn(rows, **asked), network.bootstrap(rows, 4, **asked).average()):
        net.save(tmp_path / "net.json")
        tops = tops_in(network.read(tmp_path / "net.json").figure("structure").svg)
        for number, tier in enumerate(tiers, 1):
            later = [tops[node] for each in tiers[number:] for node in each]
            assert max(tops[node] for node in tier) < min(later, default=np.inf)
            assert f"Tier {number}" in tops
