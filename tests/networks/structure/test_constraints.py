"""Tiers, and arcs that come from a table."""

import json

import pandas as pd
import pytest
from support import EXAMPLES, run

import bayeswood as bw
from bayeswood import BayeswoodError, network

FILE = EXAMPLES / "clinic.csv"
DATA = bw.read(FILE)
# Against the truth and the order of the columns, so that each search is tempted.
TIERS = [["cough", "fever"], ["flu"], ["vaccinated", "age"]]
ARCS = [("fever", "smokes"), ("wheeze", "age")]


@pytest.mark.parametrize("search", ["orders", "hill-climbing", "tabu", "b", "k2", "pc"])
@pytest.mark.filterwarnings("ignore:The tests disagree")
def test_no_arc_leads_to_an_earlier_tier(search):
    rank = {node: rank for rank, tier in enumerate(TIERS) for node in tier}
    net = network.learn(DATA, tiers=TIERS, search=search)
    assert all(rank[a] <= rank[b] for a, b in net.arcs if a in rank and b in rank)
    assert ("fever", "flu") in net.arcs
    if search != "k2":  # which also takes its order from the tiers
        pairs = [(a, b) for a in rank for b in rank if rank[a] > rank[b]]
        assert net.arcs == network.learn(DATA, forbidden=pairs, search=search).arcs


def test_typed_tiers():
    def arcs(*tiers):
        flags = [word for tier in tiers for word in ("--tier", tier)]
        learnt = run("network", "learn", FILE, "--search", "b", "--json", *flags)
        return [tuple(arc) for arc in json.loads(learnt.stdout)["arcs"]]

    expected = network.learn(DATA, tiers=TIERS, search="b").arcs
    assert arcs("cough, fever", "flu", "vaccinated,age") == expected
    assert not [arc for arc in arcs("*", "flu") if arc[0] == "flu"]
    rows = DATA.select(["flu", "fever"]).rename_columns(["flu", "fever, high"])
    assert network.learn(rows, tiers=["fever, high", "flu"]).arcs == [("fever, high", "flu")]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tiers": [["agee"], ["flu"]]}, "Did you mean 'age'"),
        ({"tiers": ["age,flu", "flu"]}, "'flu' twice"),
        ({"tiers": TIERS, "required": "flu -> fever"}, "against the tiers"),
        ({"required": "arcs.csv"}, "not an arc, nor a file"),
        ({"required": pd.DataFrame({"a": ["flu"], "b": [None]})}, "has only 'flu'"),
        ({"required": FILE}, "has 8 columns"),
    ],
)
def test_wrong_knowledge(options, message):
    with pytest.raises(BayeswoodError, match=message):
        network.learn(DATA, **options)


@pytest.mark.parametrize(
    "text",
    [
        "from,to\nfever,smokes\nwheeze,age\n",
        "fever,smokes\nwheeze,age\n",
        "Var1;Var2\r\nfever; smokes\r\n;\r\nwheeze;age\r\n",
        "Hijo,Padre\nsmokes,fever\nage,wheeze\n",
        '"","from","to"\n"1","fever","smokes"\n"2","wheeze","age"\n',
    ],
)
def test_arcs_from_a_file(tmp_path, text):
    (tmp_path / "arcs.csv").write_text(text)
    assert sorted(network.fit(DATA, [str(tmp_path / "arcs.csv")]).arcs) == ARCS
    assert {*ARCS} <= {*network.learn(DATA, required=tmp_path / "arcs.csv", search="b").arcs}


def test_arcs_from_a_frame_and_on_the_command_line(tmp_path):
    frame = pd.DataFrame([("*", "flu"), ("flu", "*")], columns=["parent", "child"])
    frame.to_csv(tmp_path / "no.csv", index=False, header=False)
    net = network.learn(DATA, forbidden=frame, required=pd.DataFrame(ARCS), search="b")
    assert net.markov_blanket("flu") == [] and {*ARCS} <= {*net.arcs}
    learnt = run("network", "learn", FILE, "--forbidden", tmp_path / "no.csv", "--json")
    assert not [arc for arc in json.loads(learnt.stdout)["arcs"] if "flu" in arc]
