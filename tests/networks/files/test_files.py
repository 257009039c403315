import pickle
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from support import EXAMPLES

from bayeswood import BayeswoodError, BayeswoodWarning, network

BIF = (EXAMPLES / "clinic.bif").read_text()
CLINIC = network.read(EXAMPLES / "clinic.bif")
NAMES = [
    "año",
    "a b",
    "a_b",
    'say "hi"',
    "<5",
    "5-12",
    "table",
    "1.5",
    "",
    " x\n\\",
    "]]>&\0",
    "日本",
]
XDSL = """<?xml version="1.0" encoding="ISO-8859-1"?>
<smile version="1.0" id="Network1" numsamples="10000">
<nodes>
  <cpt id="A"><state id="yes" /><state id="no" />
    <probabilities>0.2 0.8</probabilities></cpt>
  <cpt id="B"><state id="yes" label="Yes" /><state id="no" />
    <parents>A</parents>
    <probabilities>0.9 0.1 0.25 0.75</probabilities>
    <property id="note">any</property></cpt>
  <deterministic id="C"><state id="on" /><state id="off" />
    <parents>A B</parents>
    <resultingstates>on on on off</resultingstates></deterministic>
</nodes>
<extensions><genie version="1.0" name="Network1">
  <submodel id="S"><node id="C"><name>Señal de alarma</name></node></submodel>
</genie></extensions></smile>"""
NET = """class example {
  inputs = (); node_size = (80 40);
  % a remark; with marks (
  node a { label = "A"; states = ("<12%" "say \\"no\\""); HR_Desc = "a; b }"; }
  discrete node b { subtype = interval; states = ("" ""); state_values = (0 1.5 infinity); }
  potential (b | a) { model_nodes = (); data = ((0.1 0.9) (0.6 0.4)); experience = (5 5); }
  potential (a |) { data = ( 0.25 0.75 ); }
} % class example"""


def odd_network():
    tables = {name: [[0.25, 0.75], [1e-9, 1 - 1e-9]] for name in NAMES}
    return network.build(
        {"all": NAMES, "codes": [-1, 2]} | {name: [True, False] for name in NAMES},
        [("codes", name) for name in NAMES],
        {"all": np.full(12, 1 / 12), "codes": [1, 0]} | tables,
    )


def numbers(net):
    tables = [net.table(n) if net.parents(n) else {(): net.table(n)} for n in net.nodes]
    return [p for table in tables for line in table.values() for p in line.values()]


@pytest.mark.parametrize("suffix", [".bif", ".bifxml", ".xdsl", ".net", ".json"])
def test_everything_survives_a_file(tmp_path, suffix):
    for net in (CLINIC, odd_network(), network.learn(EXAMPLES / "iris.csv")):
        net.save(tmp_path / f"net{suffix}")
        for copy in (network.read(tmp_path / f"net{suffix}"), pickle.loads(pickle.dumps(net))):
            assert repr(copy.to_dict()) == repr(net.to_dict())
            assert numbers(copy) == pytest.approx(numbers(net), rel=1e-12)


@pytest.mark.parametrize("suffix", [".bif", ".bifxml", ".xdsl", ".net"])
def test_pyagrum_opens_ours_and_we_open_its(tmp_path, suffix, random_network):
    gum = pytest.importorskip("pyagrum")
    ours, theirs = tmp_path / f"ours{suffix}", tmp_path / f"theirs{suffix}"
    for net in (odd_network(), network.learn(EXAMPLES / "iris.csv")):
        net.save(ours)
        opened = gum.loadBN(str(ours))
        assert (opened.size(), opened.sizeArcs()) == (len(net.nodes), len(net.arcs))
    for net in (CLINIC, random_network(3, fewest_states=2)[0]):
        net.save(ours)
        opened = gum.loadBN(str(ours))
        gum.saveBN(opened, str(theirs))
        evidence = {net.nodes[-1]: net.states[net.nodes[-1]][0]}
        for node in net.nodes[:-1]:
            # pyAgrum reads BIF in single precision, and writes XMLBIF to six digits.
            expected = pytest.approx(
                gum.getPosterior(opened, target=node, evs=evidence).tolist(), abs=1e-5
            )
            assert [*net.query(node, evidence).values()] == expected
            assert [*network.read(theirs).query(node, evidence).values()] == expected


def test_a_node_of_one_state(tmp_path):
    gum, net = pytest.importorskip("pyagrum"), network.build({"a": ["only"]}, [], {"a": [1]})
    with pytest.warns(BayeswoodWarning, match="save it as .bifxml"):
        net.save(tmp_path / "n.bif")
    assert network.read(tmp_path / "n.bif").query("a") == {"only": 1}
    net.save(tmp_path / "n.bifxml")
    assert gum.loadBN(str(tmp_path / "n.bifxml")).names() == {"a"}


def test_genies_deterministic_nodes_and_names(tmp_path):
    (tmp_path / "n.xdsl").write_text(XDSL, "latin-1")
    found = network.read(tmp_path / "n.xdsl").query("Señal de alarma")
    assert found == pytest.approx({"on": 0.2 + 0.8 * 0.25, "off": 0.8 * 0.75})


def test_hugins_classes_intervals_and_quotes(tmp_path):
    (tmp_path / "n.net").write_text(NET)
    found = network.read(tmp_path / "n.net").query("b", {"a": 'say "no"'})
    assert found == pytest.approx({"0 - 1.5": 0.6, "1.5 - infinity": 0.4})


@pytest.mark.parametrize("suffix", [".xdsl", ".net"])
def test_pyagrums_ranges_intervals_and_signs(tmp_path, suffix):
    gum = pytest.importorskip("pyagrum")
    theirs = gum.fastBN("a{<5|>=5}->c[3]<-b[1,3];d[0,1.5,3]->c")
    gum.saveBN(theirs, str(tmp_path / f"n{suffix}"), allowModificationWhenSaving=True)
    net = network.read(tmp_path / f"n{suffix}")
    assert net.states == {name: [*theirs.variable(name).labels()] for name in theirs.names()}
    expected = gum.getPosterior(theirs, target="b", evs={"c": 1, "a": 0}).tolist()
    assert [*net.query("b", {"c": "1", "a": "<5"}).values()] == pytest.approx(expected, abs=1e-5)


def test_xdsl_tables_are_in_genies_order(tmp_path):
    """SMILE's manual: the first parent is the most significant coordinate, the node the least."""
    CLINIC.save(tmp_path / "n.xdsl")
    node = ElementTree.parse(tmp_path / "n.xdsl").find("nodes/cpt[@id='bronchitis']")
    assert [each.text.split() for each in node.iter("parents")] == [CLINIC.parents("bronchitis")]
    expected = [p for line in CLINIC.table("bronchitis").values() for p in line.values()]
    assert [*map(float, node.findtext("probabilities").split())] == pytest.approx(expected)

    (tmp_path / "n.xdsl").write_text(XDSL.replace("on on on off", "on off on on"), "latin-1")
    assert network.read(tmp_path / "n.xdsl").table("Señal de alarma")["yes", "no"]["off"] == 1
    (tmp_path / "n.xdsl").write_text(XDSL.replace("<genie", '<genie app="aGrUM 9.0"'), "latin-1")
    with pytest.warns(BayeswoodWarning, match="from a newer version"):
        network.read(tmp_path / "n.xdsl")


def test_genie_gets_identifiers_and_parents_first(tmp_path):
    network.learn(EXAMPLES / "iris.csv", order=["class", "sepal_length"]).save(tmp_path / "n.xdsl")
    seen = set()
    for node in ElementTree.parse(tmp_path / "n.xdsl").find("nodes"):
        assert seen >= {*node.findtext("parents", "").split()}
        seen.add(node.get("id"))
        assert all(re.fullmatch(r"[A-Za-z]\w*", each.get("id")) for each in node.iter("state"))


def test_the_older_dialect_of_bif_in_a_windows_file(tmp_path):
    text = """network "n" { property "a; b"; } /* two
    lines */ probability ( "mañana fría" "b" ) { table 0.6 0.05 0.4 0.95 ; }
    variable "mañana fría" { type discrete[2] { "sí" "no" }; property position = (1, 2); }
    variable b { type discrete[2] {<5, a/b}; } probability (b) { default 0.5, 0.5; }"""
    (tmp_path / "n.bif").write_text(text, "cp1252", newline="\r\n")
    found = network.read(tmp_path / "n.bif").query("mañana fría", {"b": "a/b"})
    assert found == pytest.approx({"sí": 0.05, "no": 0.95})


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "(old) 0.25, 0.75",
            "(old) 0.25, 0.7",
            r"line 37: P\(vaccinated \| age=old\) sums to 0.95",
        ),
        ("(old) 0.25, 0.75", "(odl) 0.25, 0.75", "line 37: .*Did you mean 'old'"),
        ("(old) 0.25, 0.75", "(old) -0.25, 1.25", "line 37: .*not between 0 and 1"),
        ("(old) 0.25, 0.75", "(old) 0.25, x", "line 37: .*only numbers"),
        ("(old) 0.25, 0.75", "(old) 1", "line 37: .*1 number where it needs 2"),
        ("(old) 0.25, 0.75", "(young) 0.25, 0.75", "line 37: .*given twice"),
        ("(old) 0.25, 0.75;", "(old) 0.25, 0.75", "line 38: Expected ';'"),
        ("(old) 0.25, 0.75;", "", r"line 34: .*age=old\) is not given"),
        ("vaccinated | age", "vaccinated | aeg", "line 34: .*Did you mean 'age'"),
        ("[ 3 ] { young", "[ 4 ] { young", "line 5: .*declares 4 states"),
        ("variable smokes", "variable age", "line 7: .*declared twice"),
        ("variable smokes", "/* variable smokes", "line 7: .*never closed"),
        ("flu | vaccinated", "flu | cough", "cycle: flu -> cough -> flu"),
        ("probability ( smokes ) {\n  table 0.7, 0.3;\n}", "", "no table for 'smokes'"),
    ],
)
def test_a_broken_bif(tmp_path, old, new, message):
    (tmp_path / "n.bif").write_text(BIF.replace(old, new))
    with pytest.raises(BayeswoodError, match=message):
        network.read(tmp_path / "n.bif")


@pytest.mark.parametrize("suffix", [".bif", ".bifxml", ".xdsl", ".net", ".json"])
def test_any_damage_gives_a_message_or_a_sound_network(tmp_path, suffix):
    path, rng = tmp_path / f"n{suffix}", np.random.default_rng(0)
    network.learn(EXAMPLES / "iris.csv", bins=2).save(path)
    pieces, refused = re.split(r"(\W)", path.read_text()), 0
    for _ in range(200):
        damaged = list(pieces)
        damaged[rng.integers(len(pieces))] = pieces[rng.integers(len(pieces))]
        path.write_text("".join(damaged))
        try:
            found = network.read(path).posteriors()
        except BayeswoodError:
            refused += 1
        else:
            assert [sum(each.values()) for each in found.values()] == pytest.approx([1] * 5)
    assert refused > 50


def test_an_enormous_table_is_refused_before_it_is_made(tmp_path):
    names = [f"p{i}" for i in range(25)]
    text = "".join(f"variable {n} {{ type discrete [3] {{a, b, c}}; }}\n" for n in ["x", *names])
    text += f"probability (x | {', '.join(names)}) {{ default 1, 0, 0; }}"
    (tmp_path / "n.bif").write_text(text)
    with pytest.raises(BayeswoodError, match=f"line 27: .*'x', given 'p0'.*{3**26:,} cells"):
        network.read(tmp_path / "n.bif")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("n.xml", '<!DOCTYPE BIF [<!ENTITY a "aa">]><BIF>&a;</BIF>', "line 1: XML entities"),
        ("n.xml", "<a>" * 100_000, "nested over 20 deep"),
        ("n.xml", "<BIF>\n<NETWORK>\n</BIF>", "line 3: The XML is broken"),
        ("n.json", '{"a":' * 100_000, "damaged"),
        ("n.json", '{"format": "bayeswood-network", "version": 4}', "Upgrade"),
        ("n.json", '{"format": "bayeswood-model", "version": 1}', "bayeswood.load"),
        ("n.xdsl", '<!DOCTYPE smile [<!ENTITY a "aa">]><smile/>', "line 1: XML entities"),
        ("n.xdsl", "<a>" * 100_000, "nested over 20 deep"),
        ("n.xdsl", XDSL.replace("deterministic", "noisymax"), "line 10: .*general chance node"),
        ("n.xdsl", XDSL.replace("deterministic", "decision"), "line 10: .*'decision'"),
        ("n.xdsl", XDSL.replace("on on on off", "on on on of"), "line 12: .*Did you mean 'off'"),
        ("n.xdsl", XDSL.replace("on on on off", "on"), "needs 4 resulting states"),
        ("n.xdsl", XDSL.replace(">A B<", ">A D<"), "line 10: There is no node 'D'"),
        ("n.xdsl", XDSL.replace('cpt id="B"', 'cpt id="A"'), "declared twice"),
        ("n.net", NET.replace("discrete node", "continuous node"), "line 5: .*'continuous'"),
        ("n.net", NET.replace("data = ( 0.25 0.75 );", ""), "line 7: .*has no data"),
        ("n.net", NET.replace("0.25 0.75", "0.25 0.7"), r"line 7: P\(a\) sums to 0.95"),
        ("n.net", NET.replace('label = "A";', 'label = "A"'), "line 4: Expected ';'"),
        ("n.net", "node a { states = " + "(" * 100_000, "Expected ';'"),
        ("n.txt", "x", "Cannot tell the format"),
    ],
    ids=lambda text: text[:20],
)
def test_other_bad_files(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(BayeswoodError, match=message):
        network.read(tmp_path / name)


def test_dot_keeps_names_as_text_and_undecided_edges_undirected():
    assert '"codes" -> "say \\"hi\\"";' in odd_network().to_dot()
    assert '  " x\\n\\\\";' in odd_network().to_dot()
    drawn = network.learn(CLINIC.sample(20_000), search="pc", significance=0.001).to_dot()
    assert '"age" -> "vaccinated" [dir=none];' in drawn and '"flu" -> "cough";' in drawn
