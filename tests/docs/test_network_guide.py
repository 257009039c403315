"""The network guide's figures and claims are those of the library, and of the generator."""

import csv
import runpy

import pytest
from support import EXAMPLES, ROOT

from bayeswood import BayeswoodWarning, network

DATA = EXAMPLES / "cohort.csv"
TIERS = [["age", "sex"], ["illness", "breathless", "exercise"], ["quit"], ["weight_gain", "death"]]


def risk(net, state):
    return net.do({"quit": state}).query("death")["yes"]


def test_the_study():
    generator = runpy.run_path(str(EXAMPLES / "make_cohort.py"))
    assert list(csv.DictReader(DATA.read_text("utf-8").splitlines())) == generator["people"]()
    guide = (ROOT / "docs" / "network-guide.md").read_text("utf-8")
    truth, net = generator["truth"](), network.learn(DATA, tiers=TIERS)
    assert {*net.arcs} == {*truth.arcs}
    assert f"| from the network | {net.query('illness')['yes']:.1%} |" in guide
    points = 100 * (risk(truth, "no") - risk(truth, "yes"))
    assert f"the truth, which is \N{MINUS SIGN}{points:.1f}." in guide


@pytest.mark.filterwarnings("ignore:No directed path")
def test_the_caveats():
    tiers = [TIERS[0], ["exercise"], *TIERS[2:]]
    blind = network.learn(DATA, tiers=tiers, ignore=["illness", "breathless"])
    low, high = network.effect(DATA, "quit", "death", graph=blind).difference_interval
    assert -0.05 < low < 0 < high
    with pytest.warns(BayeswoodWarning, match="rests on the direction"):
        risk(network.learn(DATA), "yes")
